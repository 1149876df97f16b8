"""A constraint as the parts in which a rival differs from the truth."""

from math import gcd

import numpy as np

from latent_svm.kernels.arrays import Array, Floats, Ints, offsets_of
from latent_svm.kernels.jit import in_parallel, kernel
from latent_svm.parts.packing import (
    COLUMNS,
    DENSE,
    FEATURELESS,
    FIRST_WEIGHT,
    KIND,
    OFF,
    PAIRED,
    STATES,
    STRIDE,
    PackedParts,
    join_rows,
)
from latent_svm.parts.scoring import Guide
from latent_svm.solver.terms import CsrRows, Terms, row_constraints

# A sample with this many entries for each weight, such as an image, has constraints that are much
# shorter as plain vectors than as references to its rows.
_LARGE = 2
_PARTS_PER_THREAD = 2**15  # fewer are not worth handing over


def renumbered_blocks(blocks: Ints) -> tuple[Ints, int]:
    """Describe the blocks as `for_the_solver` leaves them, and give their common stride."""
    blocks, dense = blocks.copy(), blocks[:, KIND] == DENSE
    stride = gcd(*blocks[:, FIRST_WEIGHT], *blocks[dense, COLUMNS]) or 1
    blocks[dense, FIRST_WEIGHT], blocks[dense, STRIDE] = 0, stride
    return blocks, stride


def for_the_solver(p: PackedParts) -> tuple[PackedParts, int]:
    """Renumber the features so that any weight is at `feature * stride + column`, for one stride.

    A block without features gets one row, after the data's, that holds a single 1.
    """
    blocks, stride = renumbered_blocks(p.blocks)
    units = blocks[blocks[:, KIND] == FEATURELESS, FIRST_WEIGHT] // stride
    rows = CsrRows(p.indptr, p.indices, p.values)
    if len(units):
        ones = np.ones(len(units), dtype=p.values.dtype)
        rows = join_rows([rows, CsrRows(np.arange(len(units) + 1), units.astype(np.uint32), ones)])
    elif len(blocks) > 1:
        rows = rows._replace(indices=rows.indices.copy())
    for b in np.flatnonzero((blocks != p.blocks).any(axis=1)):
        indices = rows.indices[slice(*rows.indptr[p.first_row[b, [0, -1]]])]
        indices *= np.uint32(p.blocks[b, STRIDE] // stride)
        indices += np.uint32(p.blocks[b, FIRST_WEIGHT] // stride)
    dense_at = p.dense._replace(first_weight=int(p.dense.first * blocks[0, COLUMNS]))
    return p._replace(blocks=blocks, dense=dense_at, **rows._asdict()), stride


def differences(
    p: PackedParts,
    stride: int,
    size: int,
    costs: Guide,
    truth: Array,
    samples: Ints,
    rivals: Array,
    threads: int = 1,
) -> Terms:
    """Build the constraints of `rivals`, the states of these samples' parts laid end to end.

    There are `size` weights.
    """
    is_paired, entries_each = p.blocks[0, KIND] == PAIRED, len(p.values) / (len(p.first_part) - 1)
    if entries_each > _LARGE * size and not p.dense.values.size and not is_paired:
        n, offsets = len(samples), offsets_of(p.first_part[samples + 1] - p.first_part[samples])
        cost, sums, every = np.empty(n), np.zeros((n, size)), np.arange(size, dtype=np.uint32)

        def work(a: int, b: int) -> None:
            found = _differences(p, costs, truth, samples[a:b], rivals[offsets[a] : offsets[b]])
            cost[a:b] = found[0]
            _add_up(p, stride, *found[1:], sums[a:b])

        in_parallel(work, n, threads, 1 + _PARTS_PER_THREAD * n // (1 + len(rivals)))
        vectors = CsrRows(np.arange(n + 1) * size, np.tile(every, n), sums.ravel())
        return row_constraints(cost, vectors)
    cost, indptr, row, column, sign = _differences(p, costs, truth, samples, rivals)
    if is_paired:
        return row_constraints(cost, CsrRows(*_written_out(p, stride, indptr, row, column, sign)))
    rows = CsrRows(p.indptr, p.indices, p.values)
    return Terms(cost, indptr, row, column, sign, rows, stride, dense=p.dense)


@kernel
def _differences(
    p: PackedParts, costs: Guide, truth: Array, samples: Ints, rivals: Array
) -> tuple[Floats, Ints, Array, Array, Array]:
    """Return the first fields of `Terms`."""
    room, at = 0, 0
    for i in samples:
        for part in range(p.first_part[i], p.first_part[i + 1]):
            room += 2 if truth[part] != rivals[at] else 0
            at += 1
    cost, indptr = np.zeros(len(samples)), np.zeros(len(samples) + 1, np.int64)
    row, column = np.empty(room, np.int32), np.empty(room, np.int32)
    sign = np.empty(room, np.float32)
    first_unit = len(p.indptr) - 1 - np.sum(p.blocks[:, KIND] == FEATURELESS)
    used, at = 0, 0
    for j, i in enumerate(samples):
        part, unit = p.first_part[i], first_unit
        for b in range(len(p.blocks)):
            states, featureless = p.blocks[b, STATES], p.blocks[b, KIND] == FEATURELESS
            per_row = p.blocks[b, COLUMNS] // states
            for r in range(p.first_row[b, i], p.first_row[b, i + 1]):
                for k in range(per_row):
                    true, rival = truth[part], rivals[at]
                    part, at = part + 1, at + 1
                    if true == rival:
                        continue
                    if b == 0:
                        weight = costs.weights[r * per_row + k] if len(costs.weights) else 1.0
                        label = costs.labels[r * per_row + k]
                        cost[j] += weight * (costs.table[label, rival] - costs.table[label, true])
                    for state, by in ((true, 1.0), (rival, -1.0)):
                        if state != OFF:
                            row[used] = unit if featureless else r
                            column[used], sign[used] = k * states + state, by
                            used += 1
            unit += 1 if featureless else 0
        indptr[j + 1] = used
    return cost, indptr, row[:used], column[:used], sign[:used]


@kernel
def _add_up(
    p: PackedParts,
    stride: int,
    first_term: Ints,
    row: Array,
    column: Array,
    sign: Array,
    sums: Floats,
) -> None:
    for c in range(len(sums)):
        for t in range(first_term[c], first_term[c + 1]):
            for j in range(np.uint64(p.indptr[row[t]]), np.uint64(p.indptr[row[t] + 1])):
                sums[c, np.uint64(p.indices[j] * stride + column[t])] += sign[t] * p.values[j]


@kernel
def _written_out(
    p: PackedParts, stride: int, first_term: Ints, row: Array, column: Array, sign: Array
) -> tuple[Ints, Array, Floats]:
    """Write each constraint as a row over the weights, without the pairs that have no weight."""
    room = 0
    for r in row:
        room += p.indptr[r + 1] - p.indptr[r]
    indptr = np.zeros(len(first_term), np.int64)
    indices, values = np.empty(room, np.uint32), np.empty(room)
    used = 0
    for c in range(len(first_term) - 1):
        for t in range(first_term[c], first_term[c + 1]):
            for j in range(p.indptr[row[t]], p.indptr[row[t] + 1]):
                f = np.int64(p.indices[j])
                weight = f * stride + column[t]
                if row[t] < p.first_row[0, -1]:
                    weight = -1
                    for e in range(p.first_pair[f], p.first_pair[f + 1]):
                        weight = e if p.pair_column[e] == column[t] else weight
                if weight >= 0:
                    indices[used], values[used] = weight, sign[t] * p.values[j]
                    used += 1
        indptr[c + 1] = used
    return indptr, indices[:used], values[:used]
