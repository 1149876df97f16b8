"""The solver for sequences, on samples too long to enumerate. test_models.py has the short ones."""

import numpy as np
import pytest
from scipy import sparse

from latent_svm import Chain, LatentSSVM, Segments
from latent_svm.inference.chains import viterbi
from latent_svm.solver.cutting_planes import CuttingPlanes
from latent_svm.solver.penalty import Penalty
from latent_svm.solver.sequences.detours import MOST_RIVALS
from latent_svm.solver.sequences.flows import FlowDual, SequenceProblem
from latent_svm.text import spans_of

MODELS = {
    "chain": Chain(scheme="none", cost=[1, 2, 0.5]),
    "legal chain": Chain(scheme="BIO"),
    "seen pairs": Chain(scheme="BIO", seen_pairs_only=True),
    "segments": Segments(),
}


def sentences(model, lengths, features=40):
    rng, X, y = np.random.default_rng(0), [], []
    for length in lengths:
        tags = ["O"]
        for _ in range(length):
            tags.append(rng.choice(["B-a", "O", "O" if tags[-1] == "O" else "I-a"]))
        rows = rng.normal(size=(length, features)) * (rng.random((length, features)) < 0.1)
        rows[:, :3] += np.array(tags[1:])[:, None] == ["B-a", "I-a", "O"]
        X.append(sparse.csr_array(rows))
        y.append(spans_of(tags[1:]) if isinstance(model, Segments) else tags[1:])
    return X, y


def solved(model, lengths, tol):
    X, y = sentences(model, lengths)
    model.initialize(X, y)
    problem, bounds = model.bind(X, y, 1), 0.1 * (1 + np.arange(len(X)) % 3)
    state = FlowDual(problem, bounds, None)
    *_, last = state.minimise(problem, None, tol, np.random.default_rng(0))
    return problem, state, last


@pytest.mark.parametrize("model", MODELS.values(), ids=MODELS)
def test_the_general_solver_finds_the_same_optimum(model, monkeypatch):
    X, y = sentences(model, [0, 1, 2, 15, 30, 30, 7, 20])
    weights = [1, 1, 2, 0, 1, 0.5, 1, 3]
    quick = LatentSSVM(model, 0.2, tol=1e-5, random_state=0).fit(X, y, weights)
    monkeypatch.setattr(SequenceProblem, "suits_flows", lambda self: False)
    general = LatentSSVM(model, 0.2, tol=1e-5, random_state=0).fit(X, y, weights)
    assert quick.objective_ == pytest.approx(general.objective_, rel=2e-5)
    np.testing.assert_allclose(quick.coef_, general.coef_, atol=0.02)


@pytest.mark.parametrize("model", MODELS.values(), ids=MODELS)
def test_the_flow_is_a_feasible_mixture_of_whole_rivals(model):
    problem, state, last = solved(model, [0, 1, 25, 30, 12, 28], 0.01)
    duals, general = state.duals(), CuttingPlanes(state.bounds, problem.size, Penalty())
    assert (np.bincount(duals.owners, duals.alpha, 6) <= state.bounds * (1 + 1e-12)).all()
    general.adopt(problem, duals)
    np.testing.assert_allclose(general.w, state.w, atol=1e-9)
    assert general.dual_value() == pytest.approx(last.dual)
    np.testing.assert_allclose(FlowDual(problem, state.bounds, duals).w, state.w, atol=1e-9)


def test_a_long_sample_hands_on_few_rivals_and_nearly_its_dual_value():
    problem, state, last = solved(MODELS["chain"], [1500], 0.01)
    duals, general = state.duals(), CuttingPlanes(state.bounds, problem.size, Penalty())
    assert len(duals.alpha) <= MOST_RIVALS < len(state)
    assert duals.alpha.sum() <= state.bounds[0] * (1 + 1e-12)
    general.adopt(problem, duals)
    assert 0.98 * last.dual < general.dual_value() <= last.primal


@pytest.mark.parametrize("name", ["chain", "segments"])
def test_long_samples_need_no_more_passes(name):
    def passes(length):
        X, y = sentences(MODELS[name], [length] * 10)
        return LatentSSVM(MODELS[name], 0.03, tol=0.01, random_state=0).fit(X, y).n_iter_

    assert passes(300) <= 1.5 * passes(30)


@pytest.mark.parametrize(("features", "share", "suits"), [(4, 1.0, False), (40, 0.1, True)])
def test_a_few_dense_features_are_left_to_the_general_solver(features, share, suits):
    rng, model = np.random.default_rng(0), Chain()
    X = list(rng.normal(size=(20, 200, features)) * (rng.random((20, 200, features)) < share))
    X, y = [sparse.csr_array(x) for x in X], list(rng.integers(3, size=(20, 200)))
    model.initialize(X, y)
    assert model.bind(X, y, 1).suits_flows() == suits


def test_threads_do_not_change_the_weights():
    X, y = sentences(MODELS["chain"], [40] * 300)
    fits = [LatentSSVM(MODELS["chain"], 0.01, tol=0.03, n_jobs=n, random_state=0) for n in (1, 3)]
    np.testing.assert_array_equal(*(svm.fit(X, y).coef_ for svm in fits))


def test_a_corpus_of_dicts_is_solved_less_closely_by_default():
    X, y = [[{"word": str(t % 7)} for t in range(100)]] * 100, [np.arange(100) % 10] * 100
    assert LatentSSVM(Chain(), 0.01).fit(X, y).tol_ == 0.03
    assert LatentSSVM(Chain(), 0.01).fit(X[:9], y[:9]).tol_ == 1e-3
    assert LatentSSVM(Chain(), 0.01, tol=0.005).fit(X, y).duality_gap_ <= 0.005


@pytest.mark.parametrize("share_above_0", [0, 0.01, 0.5])
@pytest.mark.parametrize("share_forbidden", [0, 0.9])
def test_viterbi_among_many_states(share_above_0, share_forbidden):
    rng, k = np.random.default_rng(0), 150
    scores, moves = rng.normal(size=(12, k)), -rng.random((k, k)) * (rng.random((k, k)) < 0.5)
    moves += 5 * (rng.random((k, k)) < share_above_0)
    moves[rng.random((k, k)) < share_forbidden] = -np.inf
    best, path = scores[0], np.empty(12, np.int64)
    for row in scores[1:]:
        best = row + (best[:, None] + moves).max(axis=0)
    assert viterbi(scores.copy(), moves, path) == pytest.approx(best.max())
    total = scores[range(12), path].sum() + moves[path[:-1], path[1:]].sum()
    assert total == pytest.approx(best.max())
