import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import linear_sum_assignment

from alignment import AlignmentModel
from alignment.search.assignment import assign, matching_for
from alignment.search.scorer import options_of
from alignment.search.scoring import pooled_features
from tests.alignment.random_cases import all_features, best_score, questions, weights_of

seeds = st.integers(0, 10**6)


def search(seed, model):
    """For each hypothesis: the score found, that of the structure found, and the true best."""
    X, _ = questions(seed, 3)
    w = np.random.default_rng(seed).normal(size=90)  # as many negative weights as positive
    question, _, hypotheses, _ = options_of(X, np.arange(3))
    scores, found = model.best(X, question, hypotheses, w, 1)
    psi = pooled_features(X, hypotheses, found, model.snippet_size)
    for j, h in enumerate(hypotheses):
        u = weights_of(w, X.kind[question[j]], model.type_scale)
        every = all_features(X.parts, h, model.snippet_size)
        assert np.abs(every - psi[j]).max(axis=1).min() < 1e-9, "not a legal structure"
        yield scores[j], psi[j] @ u, (every @ u).max()


@given(seeds, st.integers(1, 4))
def test_exact_search_equals_enumeration(seed, size):
    for score, of_structure, best in search(seed, AlignmentModel(size)):
        assert score == pytest.approx(best)
        assert of_structure == pytest.approx(best)


@given(seeds, st.integers(1, 3))
def test_pooling_over_documents_equals_enumeration(seed, pooled):
    (X, _), model = questions(seed, 2, most_documents=4), AlignmentModel(2, pooled=pooled)
    w = np.random.default_rng(seed).normal(size=90)
    question, _, hypotheses, _ = options_of(X, np.arange(2))
    scores, found = model.best(X, question, hypotheses, w, 1)
    for h, psi in enumerate(pooled_features(X, hypotheses, found, 2)):
        u = weights_of(w, X.kind[question[h]], model.type_scale)
        assert [scores[h], psi @ u] == pytest.approx([best_score(model, X, h, u)] * 2)


@given(seeds, st.integers(1, 3))
def test_wide_beam_is_exact(seed, size):
    for score, _, best in search(seed, AlignmentModel(size, "beam", beam_width=400)):
        assert score == pytest.approx(best)


def test_narrow_beam_is_consistent_and_sometimes_worse():
    model = AlignmentModel(3, "beam", beam_width=1)
    score, of_structure, best = np.array([r for s in range(20) for r in search(s, model)]).T
    np.testing.assert_allclose(score, of_structure, atol=1e-9)
    assert (score <= best + 1e-9).all()
    assert (score < best - 1e-3).any()


@given(seeds, st.integers(1, 12), st.integers(1, 12))
def test_assignment_equals_scipy(seed, words, targets):
    table = np.random.default_rng(seed).normal(size=(targets, words)).round(1)  # with ties
    target, word = np.indices(table.shape).reshape(2, -1)
    out = np.empty(words, dtype=np.int64)
    total = assign(
        table.ravel(),
        word,
        target,
        np.array([0, table.size]),
        np.array([0]),
        out,
        matching_for(words, table.size),
    )
    gains = table.clip(min=0)
    assert total == pytest.approx(gains[linear_sum_assignment(gains, maximize=True)].sum())
    assert table.ravel()[out[out >= 0]].sum() == pytest.approx(total)
