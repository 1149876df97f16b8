"""A padded batch of sequences, laid end to end, and the paths through it.

Sequence i is the rows `offsets[i] : offsets[i + 1]`, and a path gives each row a state.
"""

import numpy as np

from latent_svm.inference.chains import viterbi
from latent_svm.kernels.arrays import Floats, Ints, Mask
from latent_svm.kernels.jit import kernel


@kernel
def pack_rows(rows: Floats, mask: Mask, start: Floats, end: Floats, offsets: Ints) -> int:
    """Move the rows within the mask to the front, and add the scores of starting and ending.

    Returns the place of the first such row that holds NaN or +inf, or -1.
    """
    (count, length), states, to = mask.shape, np.uint64(len(start)), 0
    offsets[0] = 0
    for i in range(count):
        for t in range(length):
            if mask[i, t]:
                source, target, valid = np.uint64(i * length + t), np.uint64(to), True
                for b in range(states):
                    valid &= rows[source, b] < np.inf
                if not valid:
                    return int(i * length + t)
                if source != target:
                    for b in range(states):
                        rows[target, b] = rows[source, b]
                to += 1
        offsets[i + 1] = to
        if to > offsets[i]:
            for b in range(states):
                rows[offsets[i], b] += start[b]
                rows[to - 1, b] += end[b]
    return -1


@kernel
def unpack_rows(rows: Floats, mask: Mask, start: Floats, end: Floats, offsets: Ints) -> None:
    """Move the rows back, leaving zeros. Add the first rows to `start` and the last to `end`."""
    (count, length), states = mask.shape, np.uint64(len(start))
    for i in range(count - 1, -1, -1):
        at = offsets[i + 1]
        if at > offsets[i]:
            for b in range(states):
                start[b] += rows[offsets[i], b]
                end[b] += rows[at - 1, b]
        for t in range(length - 1, -1, -1):
            if mask[i, t]:
                at -= 1
                source, target = np.uint64(at), np.uint64(i * length + t)
                if source != target:
                    for b in range(states):
                        rows[target, b], rows[source, b] = rows[source, b], 0.0


@kernel
def add_cost(rows: Floats, truth: Ints, cost: float) -> None:
    """Add `cost` to every state but the true one, in each row whose truth is not negative."""
    for t in range(len(truth)):
        if truth[t] >= 0:
            kept = rows[t, truth[t]]
            for b in range(rows.shape[1]):
                rows[t, b] += cost
            rows[t, truth[t]] = kept


@kernel
def viterbi_each(rows: Floats, offsets: Ints, moves: Floats, path: Ints, totals: Floats) -> None:
    """Write each sequence's best path and its score. This overwrites `rows`."""
    for i in range(len(totals)):
        a, b = offsets[i], offsets[i + 1]
        totals[i] = viterbi(rows[a:b], moves, path[a:b]) if b > a else 0.0


@kernel
def score_paths(rows: Floats, offsets: Ints, moves: Floats, path: Ints, totals: Floats) -> None:
    """Write the score of each sequence's path."""
    for i in range(len(totals)):
        total = 0.0
        for t in range(offsets[i], offsets[i + 1]):
            total += rows[t, path[t]] + (moves[path[t - 1], path[t]] if t > offsets[i] else 0.0)
        totals[i] = total


@kernel
def add_paths(
    offsets: Ints, path: Ints, weights: Floats, by_state: Floats, by_move: Floats
) -> None:
    """Add each sequence's weight to the states and the moves of its path."""
    for i in range(len(weights)):
        for t in range(offsets[i], offsets[i + 1]):
            by_state[t, path[t]] += weights[i]
            if t > offsets[i]:
                by_move[path[t - 1], path[t]] += weights[i]
