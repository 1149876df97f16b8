"""Against other solvers, one thread each. Times take turns, and the least of each is kept."""

import copy
import time
import tracemalloc
import warnings
from bisect import bisect_left
from dataclasses import dataclass

import numpy as np
import pytest
from scipy.stats import gmean
from sklearn.datasets import make_classification
from sklearn.exceptions import ConvergenceWarning
from sklearn.svm import LinearSVC
from threadpoolctl import threadpool_limits

from latent_svm import Chain, Graph, LatentSSVM, Multiclass
from tests.benchmarks.graph_data import snakes
from tests.benchmarks.problems import (
    crammer_singer,
    digits,
    letters,
    noisy_chains,
    quiz_bowl_sentences,
    synthetic,
)
from tests.benchmarks.timing import best_of, in_turns


@pytest.fixture(autouse=True)
def _one_thread():
    with threadpool_limits(1):
        yield


def ours(X, y, tol, C=1.0, weights=None):
    return (
        LatentSSVM(Multiclass(fit_intercept=False), C, tol=tol, random_state=0)
        .fit(X, y, weights)
        .coef_
    )


def liblinear(X, y, tol, C, weights):
    peer = LinearSVC(
        C=C, multi_class="crammer_singer", fit_intercept=False, tol=tol, random_state=0
    )
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        w = peer.fit(X, y, weights).coef_  # this solver ignores max_iter, yet warns of it
    return w if len(w) > 1 else np.vstack([-w, w]) / 2  # for two classes it gives their difference


@dataclass
class Race:
    load: object
    C: float = 1.0
    weighted: bool = False
    repeats: int = 5


def single_letters(data):
    X, y = letters(data)[0]
    return np.vstack(X), np.concatenate(y)


def four_topics(data):
    X, y = quiz_bowl_sentences(data)
    rows = np.isin(y, np.argsort(-np.bincount(y))[:4])
    return X[rows], np.unique(y[rows], return_inverse=True)[1]


RACES = {
    "digits": Race(lambda data: digits(), repeats=15),
    "digits at C=0.01": Race(lambda data: digits(), C=0.01, repeats=15),
    "digits at C=100": Race(lambda data: digits(), C=100, repeats=3),
    "single letters": Race(single_letters, C=0.1, repeats=3),
    "two classes": Race(lambda data: synthetic(20_000, 50, 2), C=10),
    "3,000 weighted rows": Race(lambda data: synthetic(3000, 80, 7), weighted=True),
    "50,000 rows": Race(lambda data: synthetic(50_000, 100, 10), repeats=3),
    "100 classes": Race(lambda data: synthetic(8000, 200, 100), repeats=2),
    "text, 4 classes": Race(four_topics, C=0.1),
    "text, 52 classes": Race(quiz_bowl_sentences, repeats=2),
}


def run(race, data, tol=1e-3):
    """Our time and LIBLINEAR's. Ours must certify `tol`. LIBLINEAR need only come within `tol` of
    the optimum, at the loosest of its own tolerances that does, found in five steps a decade.
    """
    X, y = race.load(data)
    weights = np.random.default_rng(0).uniform(0.1, 3, len(y)) if race.weighted else np.ones(len(y))

    def objective(w):
        return crammer_singer(w, X, y, race.C * weights)

    def suffices(step):
        return objective(liblinear(X, y, 10 ** (-step / 5), race.C, weights)) <= goal

    goal = objective(ours(X, y, tol / 30, race.C, weights)) / (1 - tol)
    decade = next(step for step in range(0, 45, 5) if suffices(step))
    step = bisect_left(range(decade), True, max(decade - 4, 0), key=suffices)
    (mine, w), (theirs, _) = in_turns(
        race.repeats,
        lambda: ours(X, y, tol, race.C, weights),
        lambda: liblinear(X, y, 10 ** (-step / 5), race.C, weights),
        clock=time.process_time,
    )
    assert objective(w) <= goal
    return mine, theirs


def cpu_seconds(svm, X, y, repeats=3):
    return best_of(repeats, lambda: svm.fit(X, y), time.process_time)[0]


def test_a_dozen_problems(data):
    """LIBLINEAR has no chains or graphs, so those two rows have our time alone."""
    ratios = []
    print("\n| Problem | Ours | LIBLINEAR | Its time over ours |")
    for name, race in RACES.items():
        mine, theirs = run(race, data)
        ratios.append(theirs / mine)
        print(f"| {name} | {mine:.3f} s | {theirs:.3f} s | {theirs / mine:.1f} |")
    for name, model, (X, y) in [
        ("letters as chains", Chain(), letters(data)[0]),
        ("snakes as graphs", Graph(), snakes(data, "train", "direction")),
    ]:
        seconds = cpu_seconds(LatentSSVM(model, 0.1, random_state=0), X, y, 2)
        print(f"| {name} | {seconds:.2f} s | | |")
    print(f"geometric mean {gmean(ratios):.1f}, from {min(ratios):.1f} to {max(ratios):.1f}")
    assert gmean(ratios) >= 3
    assert min(ratios) >= 1.2


@pytest.mark.parametrize(
    ("name", "load", "most"),
    [
        ("digits", lambda data: digits(), 0.8),
        ("letters", lambda data: letters(data)[0], 0.7),
        ("50,000 rows", lambda data: synthetic(50_000, 100, 10), 0.7),
        ("text", quiz_bowl_sentences, 0.9),
    ],
)
def test_refit_after_a_twentieth_of_the_weights_change(name, load, most, data):
    X, y = load(data)
    model, C = (Chain(), 0.1) if name == "letters" else (Multiclass(), 1.0)
    rng = np.random.default_rng(0)
    weights = np.where(rng.random(len(y)) < 0.05, rng.uniform(0, 2, len(y)), 1.0)
    start = LatentSSVM(model, C, warm_start=True, random_state=0).fit(X, y)
    copies = [copy.deepcopy(start) for _ in range(2 if name == "text" else 5)]
    (warm, refit), (cold, fit) = in_turns(
        len(copies),
        lambda: copies.pop().fit(X, y, weights),
        lambda: LatentSSVM(model, C, random_state=0).fit(X, y, weights),
        clock=time.process_time,
    )
    print(f"\n{name}: cold {cold:.3f} s, warm {warm:.3f} s, {warm / cold:.2f}")
    assert refit.objective_ == pytest.approx(fit.objective_, rel=1e-3)
    assert warm <= most * cold


def test_longer_chains():
    svm = LatentSSVM(Chain(), random_state=0)
    times = [cpu_seconds(svm, *noisy_chains(200, length), 2) for length in (20, 200, 2000)]
    print("\n200 chains of 20, 200 and 2,000: {:.2f}, {:.2f} and {:.2f} s".format(*times))
    seconds = cpu_seconds(svm, *noisy_chains(1, 100_000), 1)
    print(f"one of 100,000: {seconds:.1f} s, {svm.n_iter_} passes, gap {svm.duality_gap_:.1e}")
    assert max(times[1] / times[0], times[2] / times[1]) <= 18
    assert svm.duality_gap_ <= svm.tol_


def test_two_threads():
    X, y = synthetic(50_000, 100, 10)
    fits = [LatentSSVM(Multiclass(), n_jobs=jobs, random_state=0) for jobs in (1, 2)]
    (one, a), (two, b) = in_turns(5, *(lambda svm=svm: svm.fit(X, y) for svm in fits))
    print(f"\none thread {one:.2f} s, two {two:.2f} s, {one / two:.2f}x")
    np.testing.assert_array_equal(a.coef_, b.coef_)


def test_ten_times_the_samples():
    X, y = make_classification(
        100_000, 50, n_informative=30, n_classes=10, n_clusters_per_class=1, random_state=0
    )
    X /= np.linalg.norm(X, axis=1, keepdims=True)
    fits = [lambda n=n: ours(X[:n], y[:n], 1e-3) for n in (10_000, 100_000)]
    (small, _), (large, _) = in_turns(3, *fits, clock=time.process_time)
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
