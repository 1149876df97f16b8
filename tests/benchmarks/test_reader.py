"""The reader tier on the textbooks, and in cross-validation. Test is scored with `lsvm eval`."""

from dataclasses import replace

import numpy as np
import pytest

import qa_lab
from alignment.evidence import on_topic
from alignment.features import find_evidence
from qa_data.questions import assign_folds, clusters
from qa_lab.evaluation import answers_of, credit
from qa_lab.multiple_choice.answerers import answerer_for
from qa_lab.multiple_choice.combined_options import combined_options, plain_question
from qa_lab.multiple_choice.indexes import index_of
from qa_lab.multiple_choice.training import out_of_fold
from qa_lab.multiple_choice.weighing import all_scores
from qa_lab.settings import ChoiceSettings
from scripts.build_defaults import FOR_INDEXES, train_on_all, with_indexes
from tests.benchmarks.textbooks import books, paired, percent

WITHOUT_ARC = "HuggingFaceTB/SmolLM2-360M"
ROWS = {
    "ours": {"features": "reader"},
    "with a fixed snippet": {"features": "reader", "search": "fixed"},
    "with no cascade": {"features": "reader", "sure_lead": 0},
    "the reader alone": {"model": "reader"},
    "the reader with no evidence": {"model": "reader-without-evidence"},
}


def training_questions(task, data):
    return [q for split in ("train", "dev") for q in qa_lab.read_split(task, split, data / task)]


def science_index(data):
    return index_of([str(data / "science/corpus")], None, -1)


def show(right, groups=None):
    for name, own in right.items():
        print(f"{name}: {percent(own)}; ours leads by {paired(right['ours'], own, groups)}")


@pytest.mark.parametrize(
    ("task", "reader", "target"),
    [("mctest", {}, 0.91), ("science", {"reader": WITHOUT_ARC}, 0.66)],
    ids=["mctest", "science"],
)
def test_reader_in_cross_validation(task, reader, target, data):
    """The aim for science is 74%, which the docs report as missed."""
    questions, right = training_questions(task, data), {}
    index, folds = science_index(data) if task == "science" else None, assign_folds(questions, 5)
    print()
    for name, settings in ROWS.items():
        answerer = answerer_for(ChoiceSettings.of(settings | reader), index)
        if task == "mctest" and name == "the reader with no evidence":
            some = questions[::5]  # a guess needs no narrow interval
            scores = all_scores(
                answerer, some, answerer.read(answerer.prepare(list(map(plain_question, some))))
            )
            print(f"{name}, every fifth question: {percent(credit(scores, answers_of(some))[0])}")
            continue
        prepared = answerer.prepare(list(map(plain_question, questions)))
        unseen = out_of_fold(answerer, questions, prepared, folds)
        right[name] = credit([own.scores for own in unseen], answers_of(questions))[0]
        if name == "ours":
            asked = answerer.unsure(answerer.cheap.read(prepared.packed))
            print(f"The reader is asked {len(asked) / len(questions):.0%} of them.")
    show(right, clusters(questions))
    assert right["ours"].mean() >= target


def test_the_cheap_model_is_right_where_it_answers_alone(data):
    """Its mistakes are the most that the cascade can cost. It was trained on the train split."""
    questions = training_questions("mctest", data)
    answerer = qa_lab.load("default", features="reader").answerer
    scored = answerer.cheap.read(answerer.cheap.prepare(questions))
    right = credit([options.scores for options in scored], answers_of(questions))[0]
    alone = np.delete(right, answerer.unsure(scored))
    print(f"\nIt answers {len(alone)} of {len(right)}, and {(1 - alone).sum():.0f} wrongly.")
    assert (1 - alone).sum() <= 0.002 * len(right) < len(alone)


def test_reader_on_a_textbook_left_out(data, tmp_path):
    """The weights are made as the shipped ones are, without the book's questions."""
    sets, chances, right = list(with_indexes(data, science=False)), [], {}
    for book in sets:
        [other] = (one for one in sets if one is not book)
        halves = replace(other, folds=np.arange(len(other.questions)) % 2)  # for the confidences
        train_on_all([halves], {"features": "reader", **FOR_INDEXES["reader"]}).save(tmp_path / "m")
        model = qa_lab.load(tmp_path / "m", book.index.folder)
        chances += [
            model._chooser.curve.probabilities(np.array(p.scores))
            for p in model.predict(book.questions)
        ]
        alone = answerer_for(ChoiceSettings.of({"model": "reader"}), book.index)
        alone.fit(None, None)
        always = answerer_for(model.settings.changed(sure_lead=0), book.index)
        always.restore(*model.answerer.state())
        rows = {"ours": model.answerer, "with no cascade": always, "the reader alone": alone}
        for name, answerer in rows.items():
            scored = answerer.read(answerer.prepare(list(map(plain_question, book.questions))))
            scores = all_scores(answerer, book.questions, scored)
            right.setdefault(name, []).extend(credit(scores, answers_of(book.questions))[0])
    keys = answers_of([q for book in sets for q in book.questions])
    found = np.mean([found_share(chances, keys, seed) for seed in range(100)])
    print(f"\nchanged keys among the top flags: {found:.1%}")
    show(right)
    assert np.mean(right["ours"]) >= 0.78


def found_share(chances, keys, seed):
    """Change a tenth of the keys. Of as many least likely ones, the share that were changed."""
    rng, keys = np.random.default_rng(seed), keys.copy()
    changed = rng.permutation(len(keys))[: len(keys) // 10]
    for k in changed:
        keys[k] = (keys[k] + rng.integers(1, len(chances[k]))) % len(chances[k])
    flagged = np.argsort([own[key] for own, key in zip(chances, keys, strict=True)])
    return np.isin(flagged[: len(changed)], changed).mean()


@pytest.mark.parametrize(
    ("tier", "least_right", "least_found"), [("lexical", 0.5, 0.3), ("reader", 0.78, 0.6)]
)
def test_shipped_weights_on_the_textbooks(tier, least_right, least_found, data):
    """They have learned from these questions, so the docs give the figures of a book left out."""
    questions, said = [], []
    print()
    for book in books(data):
        model = qa_lab.load("default", book.index.folder, features=tier)
        said += (own := model.predict(book.questions))
        questions += book.questions
        right = answers_of(book.questions) == [p.choice for p in own]
        print(f"{book.folder.parent.name}: {percent(right)}")
    keys = answers_of(questions)
    right, combined = (
        keys == [p.choice for p in said],
        [bool(combined_options(q.options)) for q in questions],
    )
    chances = [model._chooser.curve.probabilities(np.array(p.scores)) for p in said]
    found = [found_share(chances, keys, seed) for seed in range(100)]
    lengths = [[len(e.text) for e in p.evidence] for p in said]
    print(f"both: {percent(right)}")
    print(f"the {sum(combined)} with combined options: {percent(right[combined])}")
    print(f"mean confidence {np.mean([p.confidence for p in said]):.1%}")
    print(f"changed keys among the top flags: {np.mean(found):.1%}, sd {np.std(found):.1%}")
    print(f"characters of evidence: {np.mean([sum(own) for own in lengths]):.0f}")
    print(f"in its first two pieces: {np.mean([sum(own[:2]) for own in lengths]):.0f}")
    assert right.mean() >= least_right
    assert np.mean(found) >= least_found


@pytest.mark.parametrize(("tier", "least"), [("lexical", 0.75), ("reader", 0.85)])
def test_the_wrong_textbook_is_noticed(tier, least, data):
    """On the questions that the rules were not fitted to. No reader is needed to tell."""
    both, turned_down = books(data), {True: [], False: []}
    print()
    for book in both:
        questions = list(map(plain_question, book.questions[1::2]))
        for indexed in both:
            settings = ChoiceSettings.of(
                {"features": tier, "without": "reader", "retrieve": "snippets"}
            )
            answerer = answerer_for(settings, indexed.index)
            documents = find_evidence(
                answerer.items(questions),
                getattr(answerer, "cheap", answerer).language,
                ["reader"],
                answerer.source,
            )
            own = ~np.array(on_topic(questions, documents, answerer.source))
            turned_down[indexed is book] += own.tolist()
            print(f"{book.folder.parent.name} from {indexed.folder.parent.name}: {own.mean():.0%}")
    print(f"right book {percent(turned_down[True])}, wrong book {percent(turned_down[False])}")
    assert np.mean(turned_down[True]) <= 0.15
    assert np.mean(turned_down[False]) >= least
