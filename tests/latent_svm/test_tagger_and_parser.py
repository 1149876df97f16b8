"""`Tagger` and `Parser` as scikit-learn estimators."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from seqeval.metrics import f1_score
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV, cross_val_predict, cross_val_score

import curricula
from latent_svm import LatentSSVM, Multiclass, Parser, Tagger
from latent_svm.io import read_conllu, read_tagged
from latent_svm.tagger import TagEncoding, encoding
from latent_svm.tagger.encoding import columns_of
from latent_svm.text import token_features
from lsvm.cli import main
from tests.qa_lab.treebanks import some, treebank

ROOT = Path(__file__).parents[2]
STORED, SAMPLE = ROOT / "tests/stored/format2", ROOT / "qa_lab/sample"


def read(path):
    sentences = read_tagged(path)
    return [s.words for s in sentences], [s.tags for s in sentences]


X, y = read(SAMPLE / "names.train.conll")
X_test, y_test = TEST = read(SAMPLE / "names.test.conll")


@pytest.fixture(scope="module")
def tagger():
    return Tagger().fit(X, y)


@pytest.fixture(scope="module")
def trees(tmp_path_factory):
    return treebank(tmp_path_factory.mktemp("trees") / "a.conllu", some(40))


def command(capsys, *words):
    assert main([*map(str, words), "--json"]) == 0
    return json.loads(capsys.readouterr().out)


def test_the_score_is_span_f1_or_else_accuracy(tagger):
    assert 0.7 < tagger.score(*TEST) == pytest.approx(f1_score(y_test, tagger.predict(X_test)))
    plain, gold = ([[tag[2:] or "none" for tag in tags] for tags in z] for z in (y, y_test))
    labeller = Tagger(C=0.1).fit(X, plain)
    right = np.concatenate(labeller.predict(X_test)) == np.concatenate(gold)
    assert (labeller.scheme_, labeller.score(X_test, gold)) == (None, right.mean())


def test_it_is_the_commands_tagger_and_each_opens_the_others_folder(tagger, tmp_path, capsys):
    a, b, new = tmp_path / "a", tmp_path / "b", SAMPLE / "names.test.conll"
    report = command(capsys, "train", "tagging", "--data", SAMPLE / "names.train.conll", "--out", a)
    assert (report["C"], report["tuning"]) == (tagger.C_, vars(tagger.tuning_))
    tagger.save(b)
    expected = tagger.predict(X_test)
    for folder in (a, b):
        assert Tagger.load(folder).predict(X_test) == expected
        assert Tagger.load(folder).tuning_ == tagger.tuning_
        found = command(capsys, "predict", folder, new)["predictions"]
        assert [row["tags"] for row in found] == expected
    assert command(capsys, "eval", b, "--data", new)["f1"] == tagger.score(*TEST)
    assert Tagger.load(b).get_params() == tagger.get_params()


def test_the_same_for_a_parser(trees, tmp_path, capsys):
    a, b, new = tmp_path / "a", tmp_path / "b", treebank(tmp_path / "c.conllu", some(6, 2, True))
    command(capsys, "train", "parsing", "--data", trees, "--set", "candidates=3", "--out", a)
    parser = Parser(candidates=3).fit(read_conllu(trees))
    parser.save(b)
    expected = parser.predict(read_conllu(new))
    assert [list(map(int, s.columns[6])) for s in expected] == [s.heads for s in expected]
    for folder in (a, b):
        assert Parser.load(folder).predict(read_conllu(new)) == expected
        scores = command(capsys, "eval", folder, "--data", new)
        assert 0.5 < scores["las"] == parser.score(read_conllu(new)) < 1
    assert Parser.load(b).get_params() == parser.get_params()


def test_released_folders_predict_as_they_did():
    stored, sentences = (
        Tagger.load(STORED / "tagging/model"),
        read_tagged(STORED / "tagging/new.conll"),
    )
    with_column, from_words = json.loads((STORED / "tagging/tags.json").read_text())
    tokens = [list(zip(*s.columns[:2], strict=True)) for s in sentences]
    assert list(map(" ".join, stored.predict(tokens))) == with_column
    with pytest.warns(UserWarning, match="words alone"):
        assert list(map(" ".join, stored.predict([s.words for s in sentences]))) == from_words
    parser = Parser.load(STORED / "parsing/model")
    parses = parser.predict(read_conllu(STORED / "parsing/new.conllu"))
    expected = json.loads((STORED / "parsing/parses.json").read_text())
    assert [{name: getattr(s, name) for name in expected[0]} for s in parses] == expected


def test_the_wrong_class_names_the_right_one(tagger, tmp_path):
    LatentSSVM(Multiclass()).fit([[0], [1]], [0, 1]).save(tmp_path)
    folders = {
        Tagger: STORED / "tagging/model",
        Parser: STORED / "parsing/model",
        LatentSSVM: tmp_path,
    }
    for right, folder in folders.items():
        for wrong in folders.keys() - {right}:
            with pytest.raises(ValueError, match=f"open it with latent_svm.{right.__name__}.load"):
                wrong.load(folder)
    with pytest.raises(ValueError, match="not replaced"):
        tagger.save(tmp_path)


def test_model_selection(tagger, trees):
    search = GridSearchCV(Tagger(), {"C": [1e-6, 0.3]}, cv=2, error_score="raise").fit(X, y)
    assert search.best_params_ == {"C": 0.3}
    assert search.score(*TEST) == Tagger(0.3).fit(X, y).score(*TEST)
    assert cross_val_score(Parser(), read_conllu(trees), cv=2).min() > 0.95
    with pytest.raises(NotFittedError):
        clone(tagger).predict(X)


def test_cross_val_predict_joins_sentences_of_any_lengths():
    half = len(X) // 2
    first = Tagger(0.1).fit(X[half:], y[half:]).predict(X[:half])
    second = Tagger(0.1).fit(X[:half], y[:half]).predict(X[half:])
    assert list(cross_val_predict(Tagger(0.1), X, y, cv=2)) == first + second


@pytest.mark.parametrize("options", [{}, {"budget": 12}])
def test_a_curriculum_leaves_them_fitted(options, trees):
    plan = curricula.curriculum("spl-hard", steps=2, **options)
    learner = (trained := Tagger()).learner(X, y, dev=TEST)
    curricula.train(learner, plan)
    assert 0.6 < trained.score(*TEST) == learner.evaluate("dev")["f1"]
    assert len(learner.credits("dev")) == len(X_test)
    curricula.train((parser := Parser()).learner(read_conllu(trees)), plan)
    assert parser.score(read_conllu(trees)) > 0.95


@pytest.mark.parametrize("mark", [None, "", -100])
def test_missing_tags_are_neither_learned_nor_scored(mark, tagger):
    rng = np.random.default_rng(0)
    gaps = [[mark if rng.random() < 0.3 else tag for tag in tags] for tags in y]
    partial = Tagger().fit(X, gaps)
    assert (partial.scheme_, partial.classes_.tolist()) == ("BIO", tagger.classes_.tolist())
    assert partial.score(*TEST) > 0.6
    predicted = tagger.predict(X_test)
    assert tagger.score(X_test, [[mark] * len(predicted[0]), *predicted[1:]]) == 1


def test_empty_sentences(tagger):
    assert tagger.predict([]) == []
    assert tagger.predict([[], X[0]]) == [[], *tagger.predict(X[:1])]
    assert Tagger(C=9).fit([[], *X[:5]], [[], *y[:5]]).predict(X[:5]) == y[:5]


@pytest.mark.parametrize(
    ("words", "tags", "options", "cause"),
    [
        (["Ada ran"], [["B", "O"]], {}, r"X\[0\] is a str"),
        (read_tagged(SAMPLE / "names.test.conll"), y_test, {}, r"pass its \.words"),
        ([[{"w": "Ada"}]], [["O"]], {}, r"X\[0\]\[0\] is .* where a word"),
        ([[("a", "n"), "b"]], [["x", "y"]], {}, "number of values"),
        ([[("a", "x"), ("b", "y")]], [["x", "y"]], {}, "repeats the tags"),
        ([["a", "b"]], [["x"]], {}, "1 tags for 2 words"),
        ([["a", "b"]], [], {}, "1 sentences, but y has 0"),
        ([["a", "b"]], [[0, 1]], {}, "holds 0, where a tag"),
        ([["a", "b"]], [[None, None]], {}, "holds no tag"),
        ([["a", "b"]], [["-1", "x"]], {}, "may be a class"),
        ([["a", "b"]], [["x", "x"]], {}, "at least two tags"),
        (X, y, {"dev": (X[:20], y[:20])}, "also in train"),
        (X, y, {"dev": ([["a"]], [["NOUN"]])}, "No tag of dev"),
    ],
)
def test_a_tagger_names_bad_input(words, tags, options, cause):
    with pytest.raises(ValueError, match=cause):
        Tagger().fit(words, tags, **options)


def test_a_parser_names_bad_input(trees):
    first, *others = read_conllu(trees)
    count = len(first.words)
    for changes, cause in [
        ({"heads": [None] * count}, "word 1: the word has no head"),
        ({"heads": [0] * count}, "second word with the head 0"),
        ({"heads": [2] + [1] * (count - 1)}, "cycle"),
        ({"heads": [99] * count}, "the head is 99"),
        ({"tags": ["_"] * count}, "no part-of-speech tags"),
        ({"relations": []}, "but 0 relations"),
    ]:
        with pytest.raises(ValueError, match=rf"X\[0\] .*{cause}"):
            Parser().fit([replace(first, **changes), *others])
    with pytest.raises(ValueError, match=r"has no list \.words"):
        Parser().fit([first.words])
    with pytest.raises(ValueError, match="also in train"):
        Parser().fit(others, dev=others)
    for name, value in (("C", []), ("relation_C", 0), ("decoder", "greedy")):
        with pytest.raises(ValueError, match=f"^{name} must be"):
            Parser(**{name: value}).fit(others)


@pytest.mark.parametrize("most_weights", [0, 10**9])
def test_the_compact_chain_scores_as_the_trained_one(most_weights, monkeypatch):
    monkeypatch.setattr(encoding, "_MOST_WEIGHTS", most_weights)
    monkeypatch.setattr(encoding, "_BATCH", 7)
    coding, rows = TagEncoding.learned(columns_of(X), 0, "BIO")
    assert not any((a != b).nnz for a, b in zip(rows, coding.inputs(columns_of(X)), strict=True))
    svm = LatentSSVM(coding.chain(y, "BIO"), tol=0.1).fit(rows, y)
    compact = encoding.TrainedChain.compacted(svm, coding).svm
    assert len(compact.coef_) < len(svm.classes_) * len(coding.vocabulary) * 0.7
    got = compact.decision_function(list(map(token_features, X_test)))
    for a, b in zip(got, svm.decision_function(coding.inputs(columns_of(X_test))), strict=True):
        assert a == pytest.approx(b)


def test_the_words_own_rows_are_taken_from_those_with_a_column():
    sentences = [[words, [word[-1] for word in words]] for words in X]
    coding, rows = TagEncoding.learned(sentences, 1, "BIO")
    (taken, [got]), (made, wanted) = (
        coding.of_words([rows]),
        coding.learned(sentences, 0, "BIO"),
    )
    used, indices = np.unique(got.indices, return_inverse=True)
    assert np.array_equal(taken.vocabulary.selected(used).words, made.vocabulary.words)
    assert np.array_equal(indices, wanted.indices) and np.array_equal(got.indptr, wanted.indptr)
    assert not any(
        (a != rows[i]).nnz for a, i in zip(rows.take(np.array([5, 2])), (5, 2), strict=True)
    )


def test_read_tagged_takes_either_format(tmp_path):
    path = treebank(tmp_path / "a.txt", [[("Hi", "INTJ", 0, "root"), ("!", "_", 1, "punct")]])
    assert read(path) == ([["Hi", "!"]], [["INTJ", None]])
    assert read_tagged(path, tag="DEPREL")[0].tags == ["root", "punct"]
    for text, cause in (
        ("a\nb\n", "has no tags"),
        ("", "no sentence"),
        ("a O\nb O\nc\n", "line 3"),
    ):
        path.write_text(text)
        with pytest.raises(ValueError, match=cause):
            read_tagged(path)
