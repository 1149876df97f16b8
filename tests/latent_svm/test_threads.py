"""Work that is shared among threads: its ranges, its threads, and the weights that it gives."""

import threading

import numpy as np
import pytest
from scipy import sparse

from latent_svm import Chain, Graph, LatentSSVM, Tree
from latent_svm.kernels.jit import in_parallel, kept_threads


@pytest.mark.parametrize(("n", "threads", "grain"), [(2, 2, 1), (129, 2, 64), (5000, 7, 3)])
def test_the_ranges_cover_each_item_once(n, threads, grain):
    ranges = []
    in_parallel(lambda start, stop: ranges.append(range(start, stop)), n, threads, grain)
    assert sorted(i for some in ranges for i in some) == list(range(n))
    assert len(ranges) > 1
    assert min(map(len, ranges)) >= grain


def test_threads_are_kept_until_the_block_ends_and_pass_on_errors():
    both, helpers = threading.Barrier(2, timeout=30), set()

    def work(start, stop):
        both.wait()
        if threading.current_thread() is not caller:
            helpers.add(threading.current_thread())
            raise KeyError(start)

    caller = threading.current_thread()
    with kept_threads():
        with pytest.raises(KeyError):
            in_parallel(work, 2, 2, grain=1)
        assert [helper.is_alive() for helper in helpers] == [True]
    assert [helper.is_alive() for helper in helpers] == [False]


def chains(rng):
    X = [sparse.csr_array(rng.normal(size=(20, 30))) for _ in range(20)]
    return Chain(), X, [rng.integers(3, size=20) for _ in X]


def graphs(rng, nodes=6, features=20):
    ring = np.column_stack([np.arange(nodes), np.roll(np.arange(nodes), 1)])
    X = [(rng.normal(size=(nodes, features)), ring) for _ in range(20)]
    return Graph(), X, [rng.integers(3, size=nodes) for _ in X]


def images(rng):
    """Their constraints are shorter as plain vectors."""
    return graphs(rng, nodes=40, features=2)


def trees(rng):
    """Their rows are long, and so is w."""
    arcs = [(h, d) for h in range(5) for d in range(1, 5) if h != d]
    shape = (len(arcs), 2**18)
    X = [(5, arcs, sparse.random_array(shape, density=2e-4, rng=rng).tocsr()) for _ in range(20)]
    return Tree(), X, [[-1, 0, *rng.integers([1, 1, 1], [2, 3, 4])] for _ in X]


@pytest.mark.parametrize("problem", [chains, graphs, images, trees])
def test_the_weights_are_the_same_when_every_step_is_shared(problem, monkeypatch):
    for name in (
        "parts.search._PARTS_PER_THREAD",
        "parts.differences._PARTS_PER_THREAD",
        "solver.working_set._ENTRIES_PER_THREAD",
        "solver.working_set._TERMS_PER_THREAD",
    ):
        monkeypatch.setattr(f"latent_svm.{name}", 0)
    model, X, y = problem(np.random.default_rng(0))
    svm = LatentSSVM(model, 0.1, tol=0.01, random_state=0)
    whole = svm.fit(X, y).objective_
    monkeypatch.setattr("latent_svm.solver.sequences.flows._CHUNK", 16)
    one, three = (svm.set_params(n_jobs=jobs).fit(X, y).coef_ for jobs in (1, 3))
    np.testing.assert_array_equal(one, three)
    assert svm.objective_ == pytest.approx(whole, rel=0.01)
