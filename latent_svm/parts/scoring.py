"""The scores of one sample's parts, as a model's `decode` and `marginals` read them."""

from typing import NamedTuple

import numpy as np

from latent_svm.inputs.rows import score_row
from latent_svm.kernels.arrays import Array, Floats, Ints, Mask
from latent_svm.kernels.jit import leaf, prefetch
from latent_svm.parts.packing import (
    COLUMNS,
    DENSE,
    FEATURELESS,
    FIRST_WEIGHT,
    KIND,
    STATES,
    STRIDE,
    PackedParts,
)
from latent_svm.solver.terms import DenseColumns

_UNCACHED = 2**21  # weights; more than this are mostly read from the main memory


class Guide(NamedTuple):
    """What is added to the scores of the first block's parts: `weights[p] * table[labels[p]]`.

    The table's last column is for OFF. If `binding`, its entries are 0 and -1, and are scaled so
    that no score can outweigh them.
    """

    labels: Array  # int32, by part of the first block; empty if nothing is added
    weights: Floats  # the same; empty if all are 1
    table: Floats
    binding: bool


FREE = Guide(np.empty(0, dtype=np.int32), np.empty(0), np.empty((0, 0)), False)


def restricted(labels: Array, allowed: Mask) -> Guide:
    """Make a guide under which each part takes only the states in its label's row of `allowed`."""
    return Guide(
        labels.astype(np.int32, copy=False), np.empty(0), np.where(allowed, 0.0, -1.0), True
    )


@leaf
def room(p: PackedParts, samples: Ints) -> tuple[int, int]:
    """Return the most scores, and the most parts, that any of these samples has."""
    most_scores, most_parts = 0, 0
    for i in samples:
        count = 0
        for b in range(len(p.blocks)):
            rows = p.first_row[b, i + 1] - p.first_row[b, i]
            count += p.blocks[b, COLUMNS] * (1 if p.blocks[b, KIND] == FEATURELESS else rows)
        most_scores = max(most_scores, count)
        most_parts = max(most_parts, p.first_part[i + 1] - p.first_part[i])
    return most_scores, most_parts


@leaf
def copy_featureless(p: PackedParts, w: Floats, scores: Floats) -> int:
    """Copy the weights of featureless blocks to the front of `scores`, once for all parts."""
    at = 0
    for b in range(len(p.blocks)):
        if p.blocks[b, KIND] == FEATURELESS and len(scores):
            for c in range(p.blocks[b, COLUMNS]):
                scores[at + c] = w[p.blocks[b, FIRST_WEIGHT] + c]
            at += p.blocks[b, COLUMNS]
    return at


@leaf
def score_parts(p: PackedParts, w: Floats, i: int, scores: Floats, at: int, starts: Ints) -> int:
    """Write sample i's scores from `at` on, and where each part's begin. Returns their end."""
    part, shared_at = 0, 0
    for b in range(len(p.blocks)):
        rows, states = p.first_row[b, i + 1] - p.first_row[b, i], p.blocks[b, STATES]
        columns = p.blocks[b, COLUMNS]
        per_row = columns // states
        if p.blocks[b, KIND] == FEATURELESS:
            start, step = shared_at, 0
            shared_at += columns
        else:
            _score_rows(p, w, b, i, scores, at)
            start, step = at, columns
            at += rows * columns
        for r in range(rows):
            for k in range(per_row):
                starts[np.uint64(part + k)] = start + r * step + k * states
            part += per_row
    return at


@leaf
def _score_rows(p: PackedParts, w: Floats, b: int, i: int, out: Floats, at: int) -> None:
    first, stride, columns = p.blocks[b, FIRST_WEIGHT], p.blocks[b, STRIDE], p.blocks[b, COLUMNS]
    for r in range(p.first_row[b, i], p.first_row[b, i + 1]):
        if p.blocks[b, KIND] == DENSE and columns == 1:  # the sum can then stay in a register
            total, base, step = 0.0, np.uint64(first), np.uint64(stride)
            for j in range(np.uint64(p.indptr[r]), np.uint64(p.indptr[r + 1])):
                total += p.values[j] * w[base + p.indices[j] * step]
            out[at] = total
        elif p.blocks[b, KIND] == DENSE:
            if len(w) > _UNCACHED and r + 2 < len(p.indptr):  # ask for the next row's weights
                for j in range(p.indptr[r + 1], p.indptr[r + 2]):
                    for c in range(0, min(columns + 7, 32), 8):
                        prefetch(w, first + np.int64(p.indices[j]) * stride + min(c, columns - 1))
            score_row(p.indptr, p.indices, p.values, r, w, first, stride, columns, out, at)
        else:
            for c in range(columns):
                out[at + c] = 0.0
            for j in range(p.indptr[r], p.indptr[r + 1]):
                f, value = np.int64(p.indices[j]), p.values[j]
                for e in range(np.uint64(p.first_pair[f]), np.uint64(p.first_pair[f + 1])):
                    out[np.uint64(at + p.pair_column[e])] += value * w[e]
        at += columns
    if b == 0 and len(p.dense.values):
        start, stop = p.first_row[0, i], p.first_row[0, i + 1]
        _add_dense_scores(p.dense, start, stop, w, columns, out, at - (stop - start) * columns)


@leaf
def _add_dense_scores(
    dense: DenseColumns, start: int, stop: int, w: Floats, columns: int, out: Floats, at: int
) -> None:
    """Take four rows and two columns at once, which spares most of the loads."""
    x, width = dense.values, dense.values.shape[1]
    for r in range(start, stop, 4):
        r0, r1 = np.uint64(r), np.uint64(min(r + 1, stop - 1))
        r2, r3 = np.uint64(min(r + 2, stop - 1)), np.uint64(min(r + 3, stop - 1))
        for c in range(0, columns, 2):
            u = np.uint64(dense.first_weight + c * width)
            v = np.uint64(dense.first_weight + min(c + 1, columns - 1) * width)
            u0 = u1 = u2 = u3 = v0 = v1 = v2 = v3 = 0.0
            for j in range(np.uint64(width)):
                u0, v0 = u0 + x[r0, j] * w[u + j], v0 + x[r0, j] * w[v + j]
                u1, v1 = u1 + x[r1, j] * w[u + j], v1 + x[r1, j] * w[v + j]
                u2, v2 = u2 + x[r2, j] * w[u + j], v2 + x[r2, j] * w[v + j]
                u3, v3 = u3 + x[r3, j] * w[u + j], v3 + x[r3, j] * w[v + j]
            sums = ((u0, v0), (u1, v1), (u2, v2), (u3, v3))
            for k in range(min(4, stop - r)):
                for m in range(min(2, columns - c)):
                    out[at + (r + k - start) * columns + c + m] += sums[k][m]


@leaf
def add_guide(
    p: PackedParts, guide: Guide, i: int, scores: Floats, at: int, used: int, least: float
) -> float:
    """Add the guide to the scores. A binding one acts as if some score were at least `least`.

    OFF always scores 0, so its entry is subtracted from the others. Returns the sum of those
    entries, which the score of every output then lacks.
    """
    states, table = p.blocks[0, STATES], guide.table
    per_row, scale = p.blocks[0, COLUMNS] // states, 1.0
    lacking = 0.0
    if guide.binding:  # finite, so that a decoder need not cope with infinities
        scale = least
        for k in range(used):
            scale = max(scale, abs(scores[k]))
        scale *= 4 * (p.first_part[i + 1] - p.first_part[i])
    for part in range(p.first_row[0, i] * per_row, p.first_row[0, i + 1] * per_row):
        label = guide.labels[part]
        by = guide.weights[part] if len(guide.weights) else scale
        off = table[label, states]
        for s in range(np.uint64(states)):
            scores[np.uint64(at) + s] += by * (table[label, s] - off)
        at, lacking = at + states, lacking + by * off
    return lacking
