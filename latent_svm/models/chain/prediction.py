"""A chain's scores and best states, read from `coef_` without the solver's kernels.

Packing a sentence or two as parts would take far longer than tagging them. A process that has
tagged little runs no kernel at all, so that its first answer does not wait for the compiler.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy import sparse

from latent_svm.inference.chains import forward, viterbi
from latent_svm.inputs.dense_columns import all_sparse
from latent_svm.inputs.rows import RowGroups, weights_for
from latent_svm.inputs.validation import check_coef, check_finite_coef
from latent_svm.kernels.arrays import Array, Floats, Groups, Ints
from latent_svm.kernels.jit import leaf
from latent_svm.kernels.warm_up import is_worth_calling
from latent_svm.parts.packing import tables_of
from latent_svm.parts.positions import count_positions, position_rows, row_length
from latent_svm.parts.search import search_is_loaded

_FEW, _LONG = 4, 0.1  # sentences, and seconds
_NO_PAIRS = (np.empty(0, dtype=np.int32),) * 2


def best_of_few(chain: Any, X: Any, coef: Floats) -> Groups | None:
    """Find the best states, or give None if the general search is quicker or must name a fault."""
    k, pairs = len(chain.classes_), chain.pairs_
    seconds = _seconds(count_positions(X), k)
    has_search = seconds >= _LONG and search_is_loaded()  # as it is after any fit
    if not has_search and not is_worth_calling(_score_positions, seconds):
        paths = [_best_path(*tables) for tables in score_tables(chain, X, coef)]
        return None if any(path is None for path in paths) else Groups.of(paths)
    if not isinstance(X, list) or len(X) > _FEW:
        return None
    rows, offsets, *_ = all_sparse(position_rows(chain, X))
    coef = check_coef(coef, k * k + (k * row_length(chain) if pairs is None else pairs.nnz))
    first, state = _NO_PAIRS if pairs is None else (pairs.indptr, pairs.indices)
    scores, states = np.zeros((offsets[-1], k)), np.empty(offsets[-1], np.int64)
    if not _score_positions(rows.indptr, rows.indices, rows.values, coef, first, state, scores):
        return None
    moves = _forbid_steps(chain, scores, offsets, coef[-k * k :].reshape(k, k))
    for positions, path in zip(Groups(scores, offsets), Groups(states, offsets), strict=True):
        if len(path) and viterbi(positions, moves, path) == -np.inf:
            return None
    return Groups(states, offsets)


def score_tables(chain: Any, X: Any, coef: Floats) -> Iterator[tuple[Floats, Floats]]:
    """Yield each sentence's position and transition scores, with -inf where not allowed."""
    blocks = chain.blocks()
    table, k = tables_of(blocks, chain.parts(X))[0], blocks[0].states
    coef = check_coef(coef, sum(block.size for block in blocks))
    scores = check_finite_coef(_position_scores(table, coef[: -k * k], k, chain.pairs_))
    moves = check_finite_coef(coef[-k * k :]).reshape(k, k)
    moves = _forbid_steps(chain, scores, table.offsets, moves)
    return ((positions, moves) for positions in Groups(scores, table.offsets))


def max_marginals(scores: Floats, moves: Floats) -> Floats:
    """Score the best path through each state at each position."""
    is_compiled = is_worth_calling(forward, 2 * _seconds(*scores.shape))
    add_best_paths = forward if is_compiled else _forward
    from_start, to_end = scores.copy(), scores[::-1].copy()
    add_best_paths(from_start, moves)
    add_best_paths(to_end, moves.T.copy())
    return from_start + to_end[::-1] - np.where(scores > -np.inf, scores, 0)


def _seconds(positions: float, states: int) -> float:
    """Estimate the time that NumPy takes to find the best path."""
    return positions * (1e-5 + 2e-9 * states**2)


def _position_scores(table: RowGroups, weights: Floats, states: int, pairs: Any) -> Floats:
    rows, dense = table.rows, table.dense
    if pairs is None:
        by_feature = weights.reshape(states, -1).T
        rows, used = weights_for(rows, by_feature.T)
    else:
        by_feature = used = sparse.csr_array((weights, pairs.indices, pairs.indptr), pairs.shape)
    end = rows.indptr[-1]
    kind = np.int32 if end < 2**31 else np.int64  # or SciPy would widen all of `pairs`
    entries = (rows.values[:end], rows.indices[:end].astype(kind), rows.indptr.astype(kind))
    scores = _as_array(sparse.csr_array(entries, (len(rows.indptr) - 1, used.shape[0])) @ used)
    if dense.values.size:
        run = _as_array(by_feature[dense.first : dense.first + dense.values.shape[1]])
        for sums, vectors in zip(
            Groups(scores, table.offsets), Groups(dense.values, table.offsets), strict=True
        ):
            sums += vectors @ run
    return scores


def _as_array(matrix: Any) -> Floats:
    return np.ascontiguousarray(matrix.toarray() if sparse.issparse(matrix) else matrix)


def _forbid_steps(chain: Any, scores: Floats, offsets: Ints, moves: Floats) -> Floats:
    """Put -inf where a sentence may not start or end, and in a copy of `moves`."""
    if chain.allowed_ is None:
        return moves
    barred = np.where(chain.allowed_, 0.0, -np.inf)
    for positions in filter(len, Groups(scores, offsets)):
        positions[0] += barred[-1, :-1]
        positions[-1] += barred[:-1, -1]
    return moves + barred[:-1, :-1]


def _forward(scores: Floats, moves: Floats) -> None:
    """Do what the kernel `forward` does."""
    for t in range(1, len(scores)):
        scores[t] += (scores[t - 1, :, None] + moves).max(axis=0)


def _best_path(scores: Floats, moves: Floats) -> Ints | None:
    """Do what the kernel `viterbi` does. There is no path if none has a finite score."""
    _forward(scores, moves)
    if not np.isfinite(scores[-1:].max(axis=1)).all():
        return None
    path, onward = np.empty(len(scores), np.int64), np.zeros(len(moves))
    for t in reversed(range(len(scores))):
        path[t] = (scores[t] + onward).argmax()
        onward = moves[:, path[t]]
    return path


@leaf
def _score_positions(
    indptr: Ints,
    indices: Array,
    values: Floats,
    coef: Floats,
    first_pair: Array,
    pair_state: Array,
    scores: Floats,
) -> bool:
    """Add each position's scores, and tell whether they and the transitions' are all finite.

    The two arrays of pairs are empty if every pair has a weight.
    """
    k, total = scores.shape[1], 0.0
    features = len(coef) // k - k
    for t in range(len(scores)):
        for j in range(indptr[t], indptr[t + 1]):
            f, value = np.int64(indices[j]), values[j]
            if len(first_pair):
                for e in range(first_pair[f], first_pair[f + 1]):
                    scores[t, pair_state[e]] += value * coef[e]
            else:
                for state in range(k):
                    scores[t, state] += value * coef[state * features + f]
        for state in range(k):
            total += scores[t, state]
    for e in range(len(coef) - k * k, len(coef)):
        total += coef[e]
    return -np.inf < total < np.inf
