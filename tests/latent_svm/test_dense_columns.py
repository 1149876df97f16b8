"""Dense columns that are kept apart give what the same numbers give as sparse entries."""

import numpy as np
import pytest
from scipy import sparse

from latent_svm import Chain, LatentChain, LatentSSVM, Segments
from latent_svm.inputs import dense_columns, dict_rows
from latent_svm.parts import positions
from latent_svm.solver.terms import as_matrix
from latent_svm.text import spans_of, tags_of

WORDS, WIDTH = 30, 21
TAGS = ["O", "B-A", "I-A", "B-B", "I-B"]


def sample(seed=0, count=70):
    """Words, their vectors, and tags that depend on both. Two sentences are empty."""
    rng, truth = np.random.default_rng(seed), np.random.default_rng(9)
    by_word, by_vector = truth.normal(size=(WORDS, 5)), truth.normal(size=(WIDTH, 5))
    lengths = [0, *rng.integers(1, 10, count - 2), 0]
    words = [rng.integers(WORDS, size=n) for n in lengths]
    vectors = [(0.3 * rng.normal(size=(n, WIDTH))).astype(np.float32) for n in lengths]
    best = [
        (by_word[w] + v @ by_vector).argmax(axis=1) for w, v in zip(words, vectors, strict=True)
    ]
    y = [tags_of(spans_of([TAGS[k] for k in tags]), len(tags), "BIO") for tags in best]
    return words, vectors, y


def written(form, words, vectors):
    one_hot = [sparse.csr_array(np.eye(WORDS)[w]) for w in words]
    both = list(zip(one_hot, vectors, strict=True))
    if form == "pairs":
        return both
    if form == "stacked":  # the run lies between sparse columns
        return [sparse.hstack([x[:, :9], v, x[:, 9:]], "csr") for x, v in both]
    convert = np.ndarray.tolist if form == "lists" else np.asarray
    return [
        [{"v": convert(v), "word": str(w)} for w, v in zip(*pair, strict=True)]
        for pair in zip(words, vectors, strict=True)
    ]


@pytest.fixture
def entry_by_entry(monkeypatch):
    """Calling this turns the dense path off."""

    def turn_off():
        for module in (dense_columns, dict_rows):
            monkeypatch.setattr(module, "fit_in_32_bits", lambda _: False)

    return turn_off


def bound(model, X, y):
    model.initialize(X, y)
    return model.bind(X, y, 1)


FORMS = ["pairs", "stacked", "arrays", "lists"]
MODELS = [Chain, Segments, lambda: Chain(fit_intercept=False), lambda: Chain(seen_pairs_only=True)]


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("make", MODELS)
def test_the_optimum_and_the_predictions_are_those_of_sparse_entries(form, make, entry_by_entry):
    words, vectors, y = sample()
    X, new = written(form, words, vectors), written(form, *sample(1)[:2])
    y = list(map(spans_of, y)) if make is Segments else y
    quick = LatentSSVM(make(), C=0.3, tol=1e-4, random_state=0).fit(X, y)
    assert positions.position_rows(quick.model_, X).dense.values.shape[1] == WIDTH
    predicted = [list(tags) for tags in quick.predict(new)]
    assert [list(quick.predict([x])[0]) for x in new[1:6]] == predicted[1:6]
    entry_by_entry()
    assert not positions.position_rows(quick.model_, X).dense.values.size
    assert [list(tags) for tags in quick.predict(new)] == predicted
    plain = LatentSSVM(make(), C=0.3, tol=1e-4, random_state=0).fit(X, y)
    assert quick.objective_ == pytest.approx(plain.objective_, rel=2e-4)
    assert np.abs(quick.coef_ - plain.coef_).max() < 0.05


def test_constraints_gradients_and_guesses_are_those_of_sparse_entries(entry_by_entry):
    words, vectors, y = sample()
    X, everyone = written("stacked", words, vectors), np.arange(len(y))

    def measured():
        problem = bound(LatentChain(), X, y)
        coef = np.random.default_rng(0).normal(size=problem.size)
        w, bounds = problem.from_coef(coef), np.ones(len(y))
        assert (problem.to_coef(w) == coef).all()
        problem.impute(w, everyone)
        violation, keys = problem.most_violated(w, everyone)
        rows = as_matrix(problem.constraints(everyone, keys), problem.size).toarray()
        value, gradient = problem.softened(w, 0.5, bounds)
        guess = problem.first_weights(bounds, np.random.default_rng(0))
        vectors = [problem.to_coef(row) for row in (*rows, gradient, guess)]
        return problem.packed.dense.values.shape[1], np.concatenate([violation, [value], *vectors])

    width, quick = measured()
    entry_by_entry()
    assert (width, measured()[0]) == (WIDTH, 0)
    assert quick == pytest.approx(measured()[1], abs=1e-6)


def test_missing_labels_and_scores_by_position(entry_by_entry):
    words, vectors, y = sample()
    X, gaps = written("pairs", words, vectors), [[*tags[:-1], None][: len(tags)] for tags in y]
    quick = LatentSSVM(Chain(), C=0.3, random_state=0).fit(X, gaps)
    scores = np.concatenate(quick.decision_function(X))
    entry_by_entry()
    assert np.concatenate(quick.decision_function(X)) == pytest.approx(scores, abs=1e-6)
    plain = LatentSSVM(Chain(), C=0.3, random_state=0).fit(X, gaps)
    assert quick.objective_ == pytest.approx(plain.objective_, rel=0.01)


def test_large_values_are_not_rounded():
    words, vectors, y = sample()
    vectors = [v.astype(float) + 1e9 for v in vectors]
    for form in FORMS:
        X, model = written(form, words, vectors), Chain()
        model.initialize(X, y)
        table = positions.position_rows(model, X)
        assert not table.dense.values.size
        assert vectors[1][0, 0] in table.rows.values


def test_a_key_named_like_an_entry_adds_to_it():
    words, vectors, y = sample()
    X = written("arrays", words, vectors)
    svm = LatentSSVM(Chain(), random_state=0).fit(X, y)
    moved = [[token | {"v": token["v"] - np.eye(WIDTH)[3], "v[3]": 1.0} for token in x] for x in X]
    assert svm.predict(moved) == svm.predict(X)


@pytest.mark.parametrize(
    ("form", "spoil", "message"),
    [
        ("pairs", lambda v: v * np.nan, r"X\[2\] holds NaN"),
        ("pairs", lambda v: v[:, 1:], r"X\[2\]\[1\] must hold numbers in the shape"),
        (
            "arrays",
            lambda v: v * np.nan,
            r"X\[2\]\[0\] cannot be read: the feature 'v\[0\]' is nan",
        ),
        ("arrays", lambda v: v[:, 1:], r"X\[2\]\[0\] has 20 numbers under 'v'"),
    ],
)
def test_a_bad_vector_is_named(form, spoil, message):
    words, vectors, y = sample()
    svm = LatentSSVM(Chain(), tol=0.1).fit(written(form, words, vectors), y)
    vectors[2] = spoil(vectors[2])
    with pytest.raises(ValueError, match=message):
        svm.predict(written(form, words, vectors))
