"""The lexical tier beyond MCTest: on a book that it has not seen, on bridges, and on MultiRC."""

import json
import re

import numpy as np
import pytest
from scipy.stats import hmean

import qa_lab
from alignment import AlignmentModel, Language, prepare
from latent_svm import LatentSSVM
from qa_data.questions import clusters
from qa_lab.evaluation import answers_of
from scripts.build_defaults import FOR_INDEXES, babi_questions, train_on_all, with_indexes
from tests.benchmarks.test_reader import found_share
from tests.benchmarks.textbooks import NAMES, percent

pytestmark = pytest.mark.filterwarnings("ignore:MultiRC's questions")


def test_a_textbook_left_out(data, tmp_path, monkeypatch):
    """The weights are made as the shipped ones are, without the book's questions."""
    monkeypatch.setenv("LSVM_DATA", str(data))
    sets, keys, said, chances = list(with_indexes(data)), [], [], []
    settings = FOR_INDEXES["lexical"]
    for book in (one for one in sets if one.name in NAMES):
        train_on_all([one for one in sets if one is not book], settings).save(tmp_path / "m")
        model = qa_lab.load(tmp_path / "m", book.index.folder)
        predictions = model.predict(book.questions)
        keys += answers_of(book.questions).tolist()
        said += [p.choice for p in predictions]
        chances += [model._chooser.curve.probabilities(np.array(p.scores)) for p in predictions]
    right = np.equal(keys, said)
    found = np.mean([found_share(chances, np.array(keys), seed) for seed in range(100)])
    print(f"\nboth books: {percent(right)}; changed keys among the top flags: {found:.1%}")
    assert right.mean() >= 0.62


def test_bridges_on_babi(data):
    train = babi_questions(data, "train") + babi_questions(data, "dev")
    test, language = babi_questions(data, "test"), Language.of("lexical")
    X, model = prepare(train, language), AlignmentModel()
    svm = LatentSSVM(model, 0.1).fit(X, answers_of(train), coef_init=model.prior(X.names))
    right = svm.predict(prepare(test, language)) == answers_of(test)
    print(f"\nbAbI's task 2: {percent(right)}")
    assert right.mean() >= 0.9


def annotated_sentences(path):
    """By question: where its passage's sentences end, and those that its annotators used."""
    used = {}
    for entry in json.loads(path.read_text("utf-8"))["data"]:
        sentences = re.sub("<b>.*?</b>", "", entry["paragraph"]["text"]).split("<br>")
        ends = np.cumsum([len(sentence) + 1 for sentence in sentences])
        for k, asked in enumerate(entry["paragraph"]["questions"], 1):
            used[f"{entry['id']}:{k}"] = ends, set(asked["sentences_used"])
    return used


def test_the_shipped_weights_on_multirc(data):
    """F1 is the harmonic mean of the mean precision and the mean recall of the evidence shown."""
    path = data / "multirc/dev.json"
    questions, used, shares = qa_lab.read_questions(path), annotated_sentences(path), []
    model = qa_lab.load("default", features="lexical")
    for question, prediction in zip(questions, model.predict(questions), strict=True):
        ends, theirs = used[question.id]
        middles = [(e.start + e.end) // 2 for e in prediction.evidence]
        ours = set(np.searchsorted(ends, middles).tolist())
        shares.append([len(ours & theirs) / max(len(some), 1) for some in (ours, theirs)])
    passage = clusters(questions)
    sums = np.array([np.bincount(passage, column) for column in (*np.transpose(shares), None)]).T
    draws = np.random.default_rng(0).choice(sums, (1000, len(sums))).sum(axis=1)
    f1 = hmean(np.mean(shares, axis=0))
    interval = np.percentile(hmean(draws[:, :2] / draws[:, 2:], axis=1), [2.5, 97.5])
    scores = model.evaluate(questions)
    print(f"\naccuracy {scores['accuracy']:.3f} {np.round(scores['interval'], 3)}")
    print(f"evidence F1 {f1:.3f} {interval.round(3)}")
    assert scores["accuracy"] >= 0.64
    assert f1 >= 0.67
