"""The solver of `Multiclass`, and the Newton steps that end a stall, against cvxpy."""

import tracemalloc

import cvxpy as cp
import numpy as np
import pytest
from scipy import sparse
from sklearn.datasets import load_breast_cancer, load_iris, load_wine
from sklearn.exceptions import ConvergenceWarning

from latent_svm import Chain, LatentMulticlass, LatentSSVM, Multiclass


@pytest.fixture(autouse=True)
def _sparse_stays_sparse(monkeypatch):
    monkeypatch.setattr("latent_svm.solver.multiclass.samples._SMALL", 0)


def objective(coef, X, y, C, cost):
    scores = X @ coef.reshape(len(cost), -1).T
    slacks = (scores + cost[y]).max(axis=1) - scores[np.arange(len(y)), y]
    return 0.5 * coef @ coef + np.sum(C * slacks)


def optimum(X, y, C, cost):
    """cvxpy gets columns of one size, with the penalty changed to match."""
    size = np.abs(X).max(axis=0).clip(min=1)
    V = cp.Variable((X.shape[1], len(cost)))
    scores = (X / size) @ V
    own = cp.sum(cp.multiply(scores, np.eye(len(cost))[y]), axis=1)
    loss = cp.sum(cp.multiply(C, cp.max(scores + cost[y], axis=1) - own))
    penalty = 0.5 * cp.sum_squares(np.diag(1 / size) @ V)
    return cp.Problem(cp.Minimize(penalty + loss)).solve(cp.CLARABEL)


def twice_named(X):
    """Each entry as two halves, out of order."""
    indices = np.tile(np.arange(X.shape[1])[::-1], 2 * len(X))
    values = np.hstack([X[:, ::-1]] * 2).ravel() / 2
    return sparse.csr_array((values, indices, 2 * X.shape[1] * np.arange(len(X) + 1)), X.shape)


@pytest.mark.parametrize("form", [np.asarray, np.asfortranarray, sparse.csr_array, twice_named])
@pytest.mark.parametrize("seed", range(4))
def test_the_optimum_and_a_true_gap(form, seed):
    rng, k = np.random.default_rng(seed), (2, 3, 7, 20)[seed]
    y, C = np.arange(60) % k, 10.0 ** (seed - 2) * rng.integers(3, size=60)
    X = (rng.normal(size=(k, 6))[y] + rng.normal(size=(60, 6))) * (rng.random((60, 6)) < 0.8)
    X[0], cost = 0, rng.uniform(0, 2, (k, k)) * (1 - np.eye(k))
    seen = np.column_stack([X, np.ones(60)]) if seed % 2 else X
    best = optimum(seen, y, C, cost)
    for tol in (0.1, 1e-6):
        svm = LatentSSVM(Multiclass(cost, fit_intercept=seed % 2), tol=tol, random_state=0)
        svm.fit(form(X), y, C)
        assert svm.objective_ == pytest.approx(objective(svm.coef_, seen, y, C, cost))
        assert 1 - best / svm.objective_ - 1e-7 <= svm.duality_gap_ <= tol


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("k", [2, 3, 5, 11])
def test_rows_of_any_length_are_scored_as_numpy_does(k, form, dtype):
    """The lengths lie on either side of those of the vector instructions."""
    rng = np.random.default_rng(k)
    for width in (3, 7, 8, 9, 31, 32, 33, 70):
        X, y = rng.normal(size=(40, width)).astype(dtype), np.arange(40) % k
        svm = LatentSSVM(Multiclass(), 0.1, random_state=0).fit(form(X), y)
        seen = np.column_stack([X, np.ones(40)])
        assert svm.objective_ == pytest.approx(objective(svm.coef_, seen, y, 0.1, 1 - np.eye(k)))
        assert svm.duality_gap_ <= 1e-3
        scores = seen @ svm.coef_.reshape(k, -1).T
        expected = scores if k > 2 else scores[:, 1] - scores[:, 0]
        np.testing.assert_allclose(svm.decision_function(form(X)), expected, atol=1e-12)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("offset", [0, 100])
def test_sweeps_over_a_rounded_copy_leave_the_certificate_exact(offset, monkeypatch):
    monkeypatch.setattr("latent_svm.solver.multiclass.samples._COPIED", range(10**6))
    rng, y, cost = np.random.default_rng(2), np.arange(200) % 2, 1 - np.eye(2)
    X = rng.normal(size=(2, 20))[y] / 3 + rng.normal(size=(200, 20)) + offset
    best = optimum(X, y, 0.1, cost)
    for tol in (1e-2, 1e-7):
        svm = LatentSSVM(Multiclass(fit_intercept=False), 0.1, tol=tol, random_state=0).fit(X, y)
        assert svm.objective_ == pytest.approx(objective(svm.coef_, X, y, 0.1, cost), rel=1e-11)
        assert 1 - best / svm.objective_ - 1e-7 <= svm.duality_gap_ <= tol


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("k", [2, 4, 7])
def test_a_warm_path_over_c_has_true_gaps(k, form):
    rng, y, cost = np.random.default_rng(k), np.arange(90) % k, 1 - np.eye(k)
    X, weights = rng.normal(size=(k, 8))[y] + rng.normal(size=(90, 8)), rng.integers(3, size=90)
    svm = LatentSSVM(Multiclass(fit_intercept=False), warm_start=True, random_state=0)
    for C in (0.01, 0.02, 2, 0.1):
        svm.set_params(C=C).fit(form(X), y, weights)
        assert svm.objective_ == pytest.approx(objective(svm.coef_, X, y, C * weights, cost))
        best = optimum(X, y, C * weights, cost)
        assert 1 - best / svm.objective_ - 1e-7 <= svm.duality_gap_ <= 1e-3


@pytest.mark.parametrize("options", [{}, {"l1": 0.1}])
@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("value", [np.nan, np.inf])
def test_a_row_that_is_not_finite_is_named_whatever_its_weight(value, form, options, monkeypatch):
    monkeypatch.setattr("latent_svm.solver.multiclass.samples._COPIED", range(10**6))
    X = np.ones((4, 3))
    X[2, 1] = value
    with pytest.raises(ValueError, match=r"X\[2\] holds NaN or infinity"):
        LatentSSVM(Multiclass(), **options).fit(form(X), [0, 1, 0, 1], [1, 1, 0, 1])


def with_times(unit):
    X, y = load_iris(return_X_y=True)
    return np.column_stack([X, unit * np.random.default_rng(0).uniform(1.6e9, 1.7e9, 150)]), y


RAW = {
    "wine": (lambda: load_wine(return_X_y=True), 100),
    "cancer": (lambda: load_breast_cancer(return_X_y=True), 1),
    "Unix seconds": (lambda: with_times(1), 1),
    "Unix milliseconds": (lambda: with_times(1000), 1),
}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("bags", [False, True])
@pytest.mark.parametrize("name", RAW)
def test_raw_features_are_solved(name, bags):
    (X, y), C = RAW[name][0](), RAW[name][1]
    cost, model = (
        1 - np.eye(y.max() + 1),
        (LatentMulticlass if bags else Multiclass)(fit_intercept=False),
    )
    svm = LatentSSVM(model, C, random_state=0).fit(X[:, None] if bags else X, y)
    assert svm.objective_ == pytest.approx(objective(svm.coef_, X, y, C, cost), rel=1e-6)
    assert 1 - optimum(X, y, C, cost) / svm.objective_ - 1e-6 <= svm.duality_gap_ <= 1e-3


@pytest.mark.parametrize("model", [Multiclass(), Chain()])
def test_a_fit_that_stops_short_names_the_cause_and_is_no_worse_than_the_start(model):
    X, y = with_times(1)
    X, y = (X, y) if isinstance(model, Multiclass) else (X.reshape(50, 3, 5), y.reshape(50, 3))
    with pytest.warns(ConvergenceWarning, match=r"feature that reaches 1.7e\+09; scale"):
        svm = LatentSSVM(model, max_iter=2, random_state=0).fit(X, y)
    assert svm.objective_ <= 150


@pytest.mark.parametrize("k", [2, 6])
def test_a_raw_column_among_many_sparse_ones_takes_few_passes(k):
    rng = np.random.default_rng(0)
    words = sparse.random(400, 3000, 0.005, random_state=rng)
    X, y = sparse.hstack([words, 100 * rng.random((400, 1))], "csr"), np.arange(400) % k
    svm = LatentSSVM(Multiclass(fit_intercept=False), max_iter=40, random_state=0).fit(X, y)
    assert svm.duality_gap_ <= 1e-3
    assert svm.objective_ == pytest.approx(objective(svm.coef_, X.toarray(), y, 1, 1 - np.eye(k)))
    closer = LatentSSVM(svm.model, tol=1e-6, random_state=0).fit(X, y)
    assert svm.objective_ * (1 - svm.duality_gap_) <= closer.objective_


def peak_of(X, y, **options):
    svm = LatentSSVM(Multiclass(), tol=0.1, random_state=0, **options)
    svm.fit(X, y)  # compiles
    tracemalloc.start()
    svm.fit(X, y)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak, svm


def test_memory_is_linear_in_classes():
    X = np.random.default_rng(0).normal(size=(4000, 5))
    few, many = (peak_of(X[:k], np.arange(k))[0] for k in (400, 4000))
    assert many < 20 * few  # with the square of the classes it would be 100 times


def test_two_copies_of_the_weights_at_most():
    X = sparse.random_array((200, 100_000), density=1e-4, format="csr", rng=0)
    peak, svm = peak_of(X, np.arange(200) % 20)
    assert peak < 2.1 * svm.coef_.nbytes


@pytest.mark.parametrize("k", [2, 3])
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_a_memory_map_is_not_copied(dtype, k, tmp_path):
    X = np.random.default_rng(0).normal(size=(2200, 1000)).astype(dtype)
    np.save(tmp_path / "X.npy", X)
    peak, svm = peak_of(np.load(tmp_path / "X.npy", mmap_mode="r"), y := X[:, :k].argmax(axis=1))
    assert peak < X.nbytes / 8
    with_ones = np.insert(X, X.shape[1], 1, axis=1)
    assert svm.objective_ == pytest.approx(objective(svm.coef_, with_ones, y, 1, 1 - np.eye(k)))
