"""Against other solvers, one thread each. Times take turns, and the least of each is kept."""

import copy
import tracemalloc
import warnings

import numpy as np
import pycrfsuite
import pytest
from sklearn.datasets import make_classification
from sklearn.exceptions import ConvergenceWarning
from sklearn.svm import LinearSVC
from threadpoolctl import threadpool_limits

from latent_svm import Chain, LatentSSVM, Multiclass
from tests.benchmarks.problems import (
    chain_objective,
    crammer_singer,
    digits,
    letters,
    quiz_bowl_sentences,
)
from tests.benchmarks.timing import best_of, in_turns

DIGITS_OPTIMUM = 119.672999


@pytest.fixture(autouse=True)
def _one_thread():
    with threadpool_limits(1):
        yield


def ours(X, y, tol):
    return LatentSSVM(Multiclass(), tol=tol, random_state=0).fit(X, y).coef_


def liblinear(X, y, tol):
    peer = LinearSVC(multi_class="crammer_singer", fit_intercept=False, tol=tol, random_state=0)
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        return peer.fit(X, y).coef_  # this solver ignores max_iter, yet warns of it


def loosest(solve, goal, X, y, start):
    """The first tolerance that reaches the objective, in ten steps a decade."""
    for tol in start * 10 ** (-np.arange(80) / 10):
        if crammer_singer(solve(X, y, tol), X, y) <= goal:
            return tol
    pytest.fail(f"{solve.__name__} never reached {goal}")


def race(X, y, goal, tol, start, repeats):
    """Ours must certify `tol`; LIBLINEAR need only arrive."""
    peer_tol = loosest(liblinear, goal, X, y, start)
    (mine, w), (theirs, _) = in_turns(
        repeats, lambda: ours(X, y, tol), lambda: liblinear(X, y, peer_tol)
    )
    print(
        f"\nours {mine:.3f} s; LIBLINEAR at tol={peer_tol:.2g} {theirs:.3f} s; {theirs / mine:.1f}x"
    )
    assert crammer_singer(w, X, y) <= goal
    return theirs / mine


@pytest.mark.parametrize("error", [1e-3, 1e-5])
def test_digits(error):
    assert race(*digits(), DIGITS_OPTIMUM * (1 + error), error, 0.1, 15) >= 3


def test_digits_with_cvxpy():
    import cvxpy as cp

    X, y = digits()
    W, own = cp.Variable((64, 10)), np.eye(10)[y]
    slack = cp.max(X @ W + 1 - own, axis=1) - cp.sum(cp.multiply(X @ W, own), axis=1)
    program = cp.Problem(cp.Minimize(0.5 * cp.sum_squares(W) + cp.sum(slack)))
    seconds, _ = best_of(1, lambda: program.solve(cp.CLARABEL))
    error = crammer_singer(W.value.T, X, y) / DIGITS_OPTIMUM - 1
    print(f"\ncvxpy with Clarabel {seconds:.1f} s, error {error:.1e}")
    assert abs(error) < 1e-5


def test_digits_with_dlib():
    dlib = pytest.importorskip("dlib", reason="pip install dlib compiles it, which takes long")
    X, y = digits()
    own = np.eye(10)[y]

    class Digits:
        num_samples, num_dimensions = len(y), 640
        max_cache_size = 0
        C = len(y)  # dlib averages the slacks
        epsilon = 1e-3 * DIGITS_OPTIMUM / len(y)  # and its tolerance is in their units

        def psi(self, i, label):
            return dlib.vector(np.outer(np.arange(10) == label, X[i]).ravel().tolist())

        def get_truth_joint_feature_vector(self, i):
            return self.psi(i, y[i])

        def separation_oracle(self, i, w):
            if i == 0:  # dlib asks for the samples in order, at one w
                self.rivals = (X @ np.reshape(list(w), (10, 64)).T + 1 - own).argmax(axis=1)
            return float(self.rivals[i] != y[i]), self.psi(i, self.rivals[i])

    seconds, w = best_of(1, lambda: dlib.solve_structural_svm_problem(Digits()))
    error = crammer_singer(list(w), X, y) / DIGITS_OPTIMUM - 1
    print(f"\ndlib {dlib.__version__} with a Python oracle {seconds:.1f} s, error {error:.1e}")
    assert error < 1e-3


def test_sparse_text(data):
    X, y = quiz_bowl_sentences(data)
    goal = crammer_singer(ours(X, y, 1e-3), X, y)
    print(f"\n{X.shape[0]} sentences, {X.shape[1]} features, {y.max() + 1} classes; to {goal:.1f}")
    assert race(X, y, goal * (1 + 1e-12), 1e-3, 0.16, 5) >= 1


def test_letters_against_crfsuite(data, tmp_path):
    (X, y), (X_test, y_test) = letters(data)
    truth = np.concatenate(y_test)

    def items(x):
        return [[str(j) for j in np.flatnonzero(row)] for row in x]

    trainer = pycrfsuite.Trainer("lbfgs", verbose=False)
    for x, labels in zip(X, y, strict=True):
        trainer.append(items(x), list(map(str, labels)))
    tols = (0.1, 0.03, 0.01, 1e-3)
    (theirs, _), *results = in_turns(
        5,
        lambda: trainer.train(str(tmp_path / "crf")),
        *(
            lambda tol=tol: LatentSSVM(Chain(), 0.1, tol=tol, random_state=0).fit(X, y)
            for tol in tols
        ),
    )
    tagger = pycrfsuite.Tagger()
    tagger.open(str(tmp_path / "crf"))
    tags = np.concatenate([tagger.tag(items(x)) for x in X_test]).astype(int)
    print(f"\nCRFsuite {theirs:.2f} s, {np.mean(tags == truth):.2%}")
    met = []
    for tol, (seconds, svm) in zip(tols, results, strict=True):
        accuracy, objective = svm.score(X_test, y_test), chain_objective(svm.coef_, X, y, 0.1)
        print(
            f"tol={tol}: {seconds:.2f} s, {theirs / seconds:.1f}x, {accuracy:.2%}, {objective:.2f}"
        )
        met.append(accuracy >= 0.785 and seconds <= theirs / 3)
    assert svm.duality_gap_ <= 1e-3
    assert 240.95 <= objective <= 247.02
    assert any(met)


@pytest.mark.parametrize("name", ["digits", "letters", "text"])
def test_refit_with_a_hundredth_more(name, data):
    X, y = {"digits": digits, "letters": lambda: letters(data)[0]}.get(
        name, lambda: quiz_bowl_sentences(data)
    )()
    model, C = (Chain(), 0.1) if name == "letters" else (Multiclass(), 1.0)
    n = round(len(y) / 1.01)
    start = LatentSSVM(model, C, warm_start=True, random_state=0).fit(X[:n], y[:n])
    copies = [copy.deepcopy(start) for _ in range(3 if name == "text" else 9)]
    (warm, refit), (cold, fit) = in_turns(
        len(copies),
        lambda: copies.pop().fit(X, y),
        lambda: LatentSSVM(model, C, random_state=0).fit(X, y),
    )
    print(f"\n{name}: cold {cold:.3f} s, warm {warm:.3f} s, {warm / cold:.2f}")
    assert refit.objective_ == pytest.approx(fit.objective_, rel=1e-3)
    assert warm < cold
    if warm > cold / 5:
        pytest.xfail(f"the aim is 0.20 of a cold fit, and this took {warm / cold:.2f}")


def test_ten_times_the_samples():
    X, y = make_classification(
        100_000, 50, n_informative=30, n_classes=10, n_clusters_per_class=1, random_state=0
    )
    X /= np.linalg.norm(X, axis=1, keepdims=True)
    fits = [lambda n=n: ours(X[:n], y[:n], 1e-3) for n in (10_000, 100_000)]
    (small, _), (large, _) = in_turns(3, *fits)
    peaks = []
    for fit in fits:
        tracemalloc.start()  # sees NumPy's and numba's arrays
        fit()
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    print(f"\n{small:.2f} s and {large:.2f} s, {large / small:.1f}x")
    print(f"{peaks[0] / 1e6:.0f} MB and {peaks[1] / 1e6:.0f} MB, {peaks[1] / peaks[0]:.1f}x")
    assert large <= 15 * small
    assert peaks[1] <= 10 * peaks[0]
