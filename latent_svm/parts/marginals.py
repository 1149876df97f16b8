"""Sums over all the outputs of each sample, by the model's `marginals`.

With an output's probability in proportion to exp(score), a part's *shares* are the probabilities
of its states. They lie as the sample's scores do. The gradient of log sum exp(score) is the sum of
each part's features, times its shares.
"""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from numba import types

from latent_svm.kernels.arrays import Floats, Groups, Ints, offsets_of
from latent_svm.kernels.jit import in_parallel, kernel
from latent_svm.parts.packing import (
    COLUMNS,
    DENSE,
    FEATURELESS,
    FIRST_WEIGHT,
    KIND,
    STRIDE,
    PackedParts,
)
from latent_svm.parts.scoring import Guide, add_guide, copy_featureless, room, score_parts
from latent_svm.parts.search import as_argument

_FLOATS, _INTS = types.float64[::1], types.int64[::1]
_FORM = types.float64(_FLOATS, _INTS, _INTS, _FLOATS)
_DEMAND = "marginals(scores, starts, layout, shares) must compile with numba, and return a float."

_AT_ONCE = 2**20  # shares
_PER_THREAD = 2**14
_OUTWEIGHS = 10.0  # a forbidden state then loses by 40 or more, and so has no share
_NEGLIGIBLE = 1e-9


def in_batches(packed: PackedParts, samples: Ints) -> Iterator[Ints]:
    """Divide the samples, so that the shares of a batch take little memory."""
    batch = np.cumsum(_score_counts(packed, samples)) // _AT_ONCE
    return iter(np.split(samples, np.flatnonzero(np.diff(batch)) + 1))


def _score_counts(packed: PackedParts, samples: Ints) -> Ints:
    rows = packed.first_row[:, samples + 1] - packed.first_row[:, samples]
    rows[packed.blocks[:, KIND] == FEATURELESS] = 1
    return np.asarray(packed.blocks[:, COLUMNS] @ rows)


def sum_outputs(
    marginals: Callable[..., Any],
    packed: PackedParts,
    w: Floats,
    samples: Ints,
    guide: Guide,
    threads: int,
) -> tuple[Floats, Groups]:
    """Return each sample's log sum exp(score) under `guide`, and its shares."""
    offsets = offsets_of(_score_counts(packed, samples))
    totals, shares = np.empty(len(samples)), np.zeros(offsets[-1])
    shared = (as_argument(marginals, _FORM, _DEMAND), packed, w, guide, shares)

    def work(a: int, b: int) -> None:
        _sum_outputs(*shared, samples[a:b], offsets[a:b], totals[a:b])

    in_parallel(work, len(samples), threads, 1 + _PER_THREAD * len(samples) // (1 + len(shares)))
    if not np.isfinite(totals.sum() + shares.sum()):
        raise ValueError(
            "The model's marginals gave NaN or infinity. Scores can be in the thousands, so "
            "subtract the greatest before taking exp."
        )
    return totals, Groups(shares, offsets)


@kernel
def _sum_outputs(
    marginals: Any,
    p: PackedParts,
    w: Floats,
    guide: Guide,
    shares: Floats,
    samples: Ints,
    offsets: Ints,
    totals: Floats,
) -> None:
    most_scores, most_parts = room(p, samples)
    scores, starts = np.empty(most_scores), np.empty(most_parts, np.int64)
    shared = copy_featureless(p, w, scores)
    for j, i in enumerate(samples):
        parts, totals[j] = p.first_part[i + 1] - p.first_part[i], 0.0
        used = score_parts(p, w, i, scores, shared, starts)
        if len(guide.labels):
            totals[j] = add_guide(p, guide, i, scores, shared, used, _OUTWEIGHS)
        owner = i if len(p.first_layout) > 2 else 0
        layout = p.layout[p.first_layout[owner] : p.first_layout[owner + 1]]
        if parts:
            out = shares[offsets[j] : offsets[j] + used]
            totals[j] += marginals(scores[:used], starts[:parts], layout, out)


@kernel
def add_features(
    p: PackedParts, samples: Ints, shares: Floats, factors: Floats, total: Floats
) -> None:
    """Add each sample's features to `total`, times their shares and the sample's factor."""
    at = 0
    for j, i in enumerate(samples):
        for block in p.blocks:
            if block[KIND] == FEATURELESS:
                for c in range(block[COLUMNS]):
                    total[block[FIRST_WEIGHT] + c] += factors[j] * shares[at + c]
                at += block[COLUMNS]
        for b, block in enumerate(p.blocks):
            first, stride, columns = block[FIRST_WEIGHT], block[STRIDE], np.uint64(block[COLUMNS])
            rows = 0 if block[KIND] == FEATURELESS else p.first_row[b, i + 1] - p.first_row[b, i]
            for r in range(p.first_row[b, i], p.first_row[b, i] + rows):
                row, size, at = np.uint64(at), 0.0, at + block[COLUMNS]
                for c in range(columns):
                    size += abs(shares[row + c])
                if size < _NEGLIGIBLE:
                    continue
                if b == 0 and len(p.dense.values):
                    x, width = p.dense.values[r], np.uint64(p.dense.values.shape[1])
                    for c in range(columns):
                        weight = np.uint64(p.dense.first_weight) + c * width
                        amount = factors[j] * shares[row + c]
                        for k in range(width):
                            total[weight + k] += amount * x[k]
                entries = range(np.uint64(p.indptr[r]), np.uint64(p.indptr[r + 1]))
                if block[KIND] == DENSE and columns == 1:
                    base, step = np.uint64(first), np.uint64(stride)
                    amount = factors[j] * shares[row]
                    for e in entries:
                        total[base + p.indices[e] * step] += amount * p.values[e]
                    continue
                for e in entries:
                    f, value = np.int64(p.indices[e]), factors[j] * p.values[e]
                    if block[KIND] == DENSE:
                        weight = np.uint64(first + f * stride)
                        for c in range(columns):
                            total[weight + c] += value * shares[row + c]
                    else:
                        for pair in range(p.first_pair[f], p.first_pair[f + 1]):
                            total[pair] += value * shares[row + np.uint64(p.pair_column[pair])]
