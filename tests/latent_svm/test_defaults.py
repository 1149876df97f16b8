"""What a user gets with default settings: the right result, or a refusal that names the cause."""

import copy
import warnings

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.datasets import load_iris
from sklearn.metrics import balanced_accuracy_score
from sklearn.model_selection import cross_val_score
from sklearn.preprocessing import scale

from latent_svm import (
    Chain,
    Graph,
    LatentChain,
    LatentGraph,
    LatentMulticlass,
    LatentSSVM,
    Motif,
    Multiclass,
    MultiInstance,
    MultiLabel,
    Ranking,
    Segments,
)
from latent_svm.io import copied
from latent_svm.metrics import entity_scores
from latent_svm.text import spans_of, tags_of

pytestmark = pytest.mark.filterwarnings("error", "ignore:The number of unique classes")
SPANS = [[(0, 2, "A")], [(1, 4, "B")], [(0, 1, "A"), (2, 3, "B")], [(1, 3, "A")], [(3, 4, "B")]]


def fitted(model, X, y, **given):
    return LatentSSVM(model, random_state=0).fit(X, y, **given)


def tagged(scheme="BIO", n=30):
    """Sentences of four tokens, as matrices that say a little of their tags."""
    y = [tags_of(SPANS[i % len(SPANS)], 4, scheme) for i in range(n)]
    rng, names = np.random.default_rng(0), np.unique(y)
    return [(np.array(tags)[:, None] == names) + rng.normal(size=(4, len(names))) for tags in y], y


def test_scaled_iris_needs_no_setting():
    X, y = load_iris(return_X_y=True)
    assert cross_val_score(LatentSSVM(Multiclass(), random_state=0), scale(X), y).mean() > 0.94


def test_a_rare_class_in_scaled_data_is_found():
    rng = np.random.default_rng(0)
    y = rng.random(2000) < 0.05
    X = scale(rng.normal(size=(2000, 5)) + 2 * y[:, None])
    assert balanced_accuracy_score(y, fitted(Multiclass(), X, y).predict(X)) > 0.93


@pytest.mark.parametrize(
    ("model", "sample", "output"),
    [
        (Multiclass(), lambda x: [x], int),
        (LatentMulticlass(), lambda x: [[x]], int),
        (MultiLabel(), lambda x: [x], lambda on: [int(on)]),
        (Chain(), lambda x: [[x]], lambda on: [int(on)]),
        (LatentChain(), lambda x: [[x]], lambda on: [int(on)]),
        (Graph(), lambda x: ([[x]], []), lambda on: [int(on)]),
        (LatentGraph(), lambda x: ([[x]], []), lambda on: [int(on)]),
        (Segments(), lambda x: [[x]], lambda on: [(0, 1, "A")] * on),
    ],
)
def test_every_model_can_place_its_threshold(model, sample, output):
    values = [1.0, 2.0, 4.0, 5.0] * 10
    X, y = [sample(x) for x in values], [output(x < 3) for x in values]
    assert fitted(model, X, y).score(X, y) == 1


@pytest.mark.parametrize("mark", [-100, "-100", ""])
def test_the_usual_marks_are_missing_labels(mark):
    X, y = tagged()

    def hidden(value):
        return [
            [value if (i + t) % 3 == 0 else tag for t, tag in enumerate(tags)]
            for i, tags in enumerate(y)
        ]

    marked, plain = fitted(Chain(), X, hidden(mark)), fitted(Chain(), X, hidden(None))
    np.testing.assert_array_equal(marked.coef_, plain.coef_)
    assert marked.score(X, hidden(mark)) == plain.score(X, hidden(None))
    np.testing.assert_equal(
        marked.predict(X, allowed=hidden(mark)), plain.predict(X, allowed=hidden(None))
    )


@pytest.mark.parametrize("kind", [Chain, Graph])
def test_minus_one_must_be_explained(kind):
    rows = np.eye(3)
    X = [rows if kind is Chain else (rows, [(0, 1)])] * 2
    with pytest.raises(ValueError, match=r"missing=-1 .* missing=None"):
        fitted(kind(), X, [[0, 1, -1]] * 2)
    assert fitted(kind(missing=-1), X, [[0, 1, -1]] * 2).classes_.tolist() == [0, 1]
    assert fitted(kind(missing=None), X, [[0, 1, -1]] * 2).classes_.tolist() == [-1, 0, 1]
    assert fitted(kind(), X, [[1, 1, -1]] * 2).classes_.tolist() == [-1, 1]
    assert fitted(kind(), X, [[-2, -1, 3]] * 2).classes_.tolist() == [-2, -1, 3]
    assert fitted(kind(), X, [[0, 1, -100]] * 2).classes_.tolist() == [0, 1]


@pytest.mark.parametrize("scheme", ["BIO", "BIOES", "BILOU", "BMES"])
def test_matrices_get_only_legal_tags(scheme):
    X, y = tagged(scheme)
    svm = fitted(Chain(), X, y)
    noise = list(5 * np.random.default_rng(1).normal(size=(200, *X[0].shape)))
    assert svm.model_.scheme_ == scheme
    for tags in svm.predict(noise):
        assert tags.tolist() == tags_of(spans_of(tags), 4, scheme)


def test_bare_letters_are_spans_only_where_they_can_be():
    X = [np.eye(4)] * 12
    assert fitted(Chain(), X, [list("BMES")] * 12).model_.scheme_ == "BMES"
    sizes = fitted(Chain(), X, [list("SSSS")] * 11 + [list("SSMS")])
    assert (sizes.model_.scheme_, sizes.classes_.tolist()) == (None, ["M", "S"])


def test_bmes_is_scored():
    gold = [["B-ORG", "M-ORG", "E-ORG", "O", "S-PER"]]
    scores = entity_scores(gold, [["B-ORG", "M-ORG", "E-ORG", "O", "O"]])
    assert (scores.precision, scores.recall) == (1, 0.5)


@pytest.mark.parametrize("form", [list, tuple, np.array, pd.Series])
def test_a_weight_of_zero_hides_a_tag_in_any_container(form):
    X, y = tagged()
    weights = [form([1, 1, 0, 1] if i % 2 else [1, 1, 1, 1]) for i in range(len(y))]
    hidden = [[*tags[:2], None, tags[3]] if i % 2 else tags for i, tags in enumerate(y)]
    wrong = [form(["I-C" if tag is None else tag for tag in tags]) for tags in hidden]
    weighted = fitted(Chain(), X, wrong, part_weight=weights)
    np.testing.assert_allclose(weighted.coef_, fitted(Chain(), X, hidden).coef_)


@pytest.mark.parametrize("labels", [("active", "inactive"), (1, 2)])
@pytest.mark.parametrize(
    ("kind", "X"), [(MultiInstance, [[[3.0]], [[0.0]]]), (Motif, ["A" * 12, "C" * 12])]
)
def test_the_positive_class_is_never_guessed(kind, X, labels):
    with pytest.raises(ValueError, match="pos_label"):
        fitted(kind(), X, labels)
    assert fitted(kind(pos_label=labels[0]), X, labels).model_.positive_ == 0
    assert fitted(kind(), X, [True, False]).model_.positive_ == 1


def with_vectors(vector, n=12):
    return [[{"word": word, "deep": {"vector": vector}} for word in "abc"]] * n


@pytest.mark.parametrize("model", [Chain(), Chain(hash_size=64)])
def test_dense_vectors_must_be_as_in_training(model, tmp_path):
    fitted(model, with_vectors(np.ones(3)), [[0, 1, 0]] * 12).save(tmp_path)
    svm = LatentSSVM.load(tmp_path)
    assert svm.predict(with_vectors([1.0, 1.0, 1.0], 1)) == [[0, 1, 0]]
    with pytest.raises(ValueError, match=r"X\[0\]\[0\] has 2 numbers under 'deep:vector'.* with 3"):
        svm.predict(with_vectors([1.0, 1.0]))
    with pytest.raises(ValueError, match="has no numbers under 'deep:vector'"):
        svm.predict([[{"word": "a"}]])


def test_a_vector_may_be_spread_over_keys():
    rows = np.random.default_rng(0).normal(size=(12, 10))
    X = [[{"word": "a"} | {f"emb{j}": value for j, value in enumerate(row)}] for row in rows]
    svm = fitted(Chain(), X, 1 * (rows[:, :1] > 0))
    for size in (0, 6):
        with pytest.raises(ValueError, match="has no numbers under 'emb"):
            svm.predict([[{"word": "a"} | {f"emb{j}": 0.5 for j in range(size)}]])


def test_a_vector_that_some_tokens_lack_may_be_absent_by_chance():
    X = [[{"word": "a", "vector": [1.0, 0.0]}, {"word": "b"}]] * 12
    svm = fitted(Chain(), X, [[0, 1]] * 12)
    assert svm.predict([[{"word": "b"}]]) == [[1]]
    with pytest.raises(ValueError, match="No token of X has the vector 'vector', which 50%"):
        svm.predict([[{"word": "a"}]] * 100)


@pytest.mark.parametrize("weights", [{"1": 5}, {0: 1, "1": 5}])
def test_a_slip_in_naming_a_label_is_refused(weights):
    with pytest.raises(ValueError, match=r"class_weight names .* Its labels are \[0, 1, 2\]"):
        fitted(Multiclass(class_weight=weights), np.eye(3), range(3))


def test_a_learner_leaves_the_fitted_estimator_alone_until_it_trains():
    X, y = load_iris(return_X_y=True, as_frame=True)
    svm = fitted(Multiclass(), X, y)
    before, learner = svm.predict(X), svm.learner(X.iloc[:, :2], y)
    np.testing.assert_array_equal(svm.predict(X), before)
    learner.converge(np.ones(len(y)))
    assert svm.feature_names_in_.tolist() == list(X.columns[:2])
    assert svm.score(X.iloc[:, :2], y) > 0.7


@pytest.mark.parametrize("form", [np.array, sparse.csr_array, pd.DataFrame, np.ndarray.tolist])
def test_held_out_data_that_repeats_train_is_refused(form):
    X, y = load_iris(return_X_y=True)
    svm, train = LatentSSVM(Multiclass()), (form(X[::2]), y[::2])
    with pytest.raises(ValueError, match="25 of the 50 samples of test are also in train"):
        svm.learner(*train, test=(form(X[:50]), y[:50]))
    assert svm.learner(*train, dev=(form(X[1::2]), y[1::2])).splits == ("train", "dev")


def test_copies_within_train_excuse_none_in_dev():
    rng = np.random.default_rng(0)
    oversampled, y = rng.normal(size=(100, 8))[rng.integers(100, size=400)], np.arange(400) % 2
    with pytest.raises(ValueError, match="samples of dev are also in train"):
        LatentSSVM(Multiclass()).learner(oversampled[99:], y[99:], dev=(oversampled[:99], y[:99]))
    assert all(copied([*range(300)] * 2, range(100)))
    categories = rng.integers(2, size=(400, 3))
    assert LatentSSVM(Multiclass()).learner(categories[99:], y[99:], dev=(categories[:99], y[:99]))


def test_sentences_that_repeat_train_are_refused():
    X, y = [[{"word": str(k)}, {"word": "ran"}] for k in range(20)], [["N", "V"]] * 20
    with pytest.raises(ValueError, match="5 of the 5 samples of dev are also in train"):
        LatentSSVM(Chain()).learner(X, y, dev=(copy.deepcopy(X[:5]), y[:5]))


def test_weights_that_cannot_fit_in_memory_are_refused(monkeypatch):
    monkeypatch.setattr("latent_svm.estimator.memory_limit", lambda: 10**9)
    with pytest.raises(ValueError, match=r"100,000,100 weights, which need at least 1.6 GB"):
        fitted(Multiclass(), sparse.eye_array(100, 10**6, format="csr"), np.arange(100))


def test_a_failed_first_batch_leaves_no_trace():
    svm = LatentSSVM(Multiclass())
    with pytest.raises(ValueError, match="one class"):
        svm.partial_fit(np.eye(2), [0, 0])
    assert not hasattr(svm, "n_features_in_")


def test_batches_of_grades_learn_what_batches_of_indices_do():
    """With two candidates, the index 0 and the grades [1, 0] are the same objective."""
    rng = np.random.default_rng(0)
    X = rng.normal(size=(600, 2, 20)) + np.array([0.3, 0])[:, None]
    streams = [LatentSSVM(Ranking(), C=0.01, tol=1e-8, random_state=0) for _ in range(2)]
    for svm, label in zip(streams, (0, [1, 0]), strict=True):
        for batch in np.split(X, 12):
            svm.partial_fit(batch, [label] * len(batch))
    np.testing.assert_allclose(streams[1].coef_, streams[0].coef_, atol=1e-3)


@pytest.mark.parametrize("kind", [Chain, LatentChain])
def test_l1_reaches_its_tolerance_on_small_chains(kind):
    for seed in range(25):
        rng = np.random.default_rng(seed)
        X, y = list(rng.normal(size=(8, 3, 2)).round(1)), list(rng.integers(0, 3, (8, 3)))
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "All weights are 0")
            svm = LatentSSVM(kind(fit_intercept=False), C=10, l1=1, random_state=0).fit(X, y)
        assert svm.duality_gap_ <= svm.tol_
