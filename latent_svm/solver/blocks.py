"""Known constraints laid out for the kernels, a block a sample.

A sample's constraints mostly repeat the same few terms, such as its features under the true
label. Each distinct (row, column) is an atom, and is multiplied by w once a visit.
"""

from typing import NamedTuple

import numpy as np

from latent_svm.kernels.arrays import Array, Floats, Ints
from latent_svm.kernels.jit import kernel, leaf, prefetch
from latent_svm.solver.terms import DenseColumns

LONG = 2**18  # entries; a shorter array stays in the cache
LONG_ROW = 40  # entries; such a row is fetched ahead, but not its weights, which would only queue


class ConstraintBlocks(NamedTuple):
    first: Ints  # sample i owns constraints first[i] .. first[i + 1]
    cost: Floats
    alpha: Floats
    first_term: Ints  # by constraint
    sign: Array  # by term
    slot: Array  # by term: its atom, counted from the sample's first
    first_atom: Ints  # by sample; atoms of one row are adjacent
    start: Ints  # by atom: its row is indices[start:stop], values[start:stop]
    stop: Ints
    column: Array  # by atom
    row: Array  # by atom
    indices: Array
    values: Floats
    columns: int
    first_product: Ints  # where sample i's square table of products d_a . d_b begins
    gram: Floats
    dense: DenseColumns


def mean_row_length(b: ConstraintBlocks) -> float:
    """Estimate the number of entries in an atom's row."""
    lengths = b.stop[::61] - b.start[::61]
    return float(lengths.sum()) / max(len(lengths), 1)


@kernel
def find_atoms(
    first: Ints, first_term: Ints, row: Array, column: Array, indptr: Ints
) -> tuple[Array, Ints, Ints, Ints, Array, Array]:
    """Compute the blocks' fields from `slot` to `row`."""
    n, count = len(first) - 1, len(row)
    slot, first_atom = np.empty(count, np.int32), np.zeros(n + 1, np.int64)
    start, stop = np.empty(count, np.int64), np.empty(count, np.int64)
    terms = np.empty(n + 1, np.int64)
    for i in range(n + 1):
        terms[i] = first_term[first[i]]
    place, link = np.empty(count, np.int32), np.empty(longest(terms), np.int64)
    source = np.empty(count, np.int32)
    head = _unset(len(indptr) - 1)  # with `link`, a list of the sample's terms for each row
    owner = _unset(_count_columns(column))  # by column: its latest atom
    used = 0
    for i in range(n):
        base = used
        for t in range(terms[i], terms[i + 1]):
            link[t - terms[i]], head[row[t]] = head[row[t]], t
        for t in range(terms[i], terms[i + 1]):
            r, since = row[t], used
            other, head[r] = head[r], -1
            while other >= 0:
                k = column[other]
                if owner[k] < since:
                    start[used], stop[used], place[used] = indptr[r], indptr[r + 1], k
                    source[used], owner[k] = r, used
                    used += 1
                slot[other] = owner[k] - base
                other = link[other - terms[i]]
        first_atom[i + 1] = used
    return slot, first_atom, start[:used], stop[:used], place[:used], source[:used]


@leaf
def longest(offsets: Ints) -> int:
    """Return the length of the longest group. NumPy's functions take far longer to compile."""
    most = 0
    for i in range(1, len(offsets)):
        most = max(most, offsets[i] - offsets[i - 1])
    return most


@leaf
def _count_columns(column: Array) -> int:
    count = 0
    for t in range(len(column)):
        count = max(count, column[t] + 1)
    return count


@kernel
def _unset(count: int) -> Ints:
    places = np.empty(count, np.int64)
    for j in range(count):
        places[j] = -1
    return places


@kernel
def atom_buffer(b: ConstraintBlocks) -> Floats:
    """Allocate a number for each atom of any one sample, and room for `score_atoms` to overrun."""
    return np.zeros(longest(b.first_atom) + 4)


@leaf
def score_atoms(b: ConstraintBlocks, i: int, w: Floats, out: Floats) -> None:
    """Set out[a] = w . atom a of sample i. One reading of a row serves up to four columns."""
    indices, values, columns = b.indices, b.values, np.uint64(b.columns)
    base, end = b.first_atom[i], b.first_atom[i + 1]
    a = base
    while a < end:
        start, stop, last = b.start[a], b.stop[a], a
        while (
            last + 1 < min(end, a + 4) and b.start[last + 1] == start and b.stop[last + 1] == stop
        ):
            last += 1
        if stop - start > LONG_ROW and last + 3 < end:
            for j in range(b.start[last + 3], b.stop[last + 3] + 7, 8):
                prefetch(indices, j)
                prefetch(values, j)
        k0, k1 = np.uint64(b.column[a]), np.uint64(b.column[min(a + 1, last)])
        k2, k3 = np.uint64(b.column[min(a + 2, last)]), np.uint64(b.column[last])
        s0 = s1 = s2 = s3 = 0.0
        if last == a:
            for j in range(np.uint64(start), np.uint64(stop)):  # unsigned: no wrap-around checks
                s0 += values[j] * w[indices[j] * columns + k0]
        else:
            for j in range(np.uint64(start), np.uint64(stop)):
                at, value = indices[j] * columns, values[j]
                s0 += value * w[at + k0]
                s1 += value * w[at + k1]
                s2 += value * w[at + k2]
                s3 += value * w[at + k3]
        out[a - base], out[a - base + 1], out[a - base + 2], out[a - base + 3] = s0, s1, s2, s3
        a = last + 1
    for a in range(base, end if len(b.dense.values) else base):
        out[a - base] += _dense_product(b, a, w, _dense_weights(b, a))


@leaf
def _dense_weights(b: ConstraintBlocks, a: int) -> int:
    return int(b.dense.first_weight + b.column[a] * b.dense.values.shape[1])


@leaf
def _dense_product(b: ConstraintBlocks, a: int, w: Floats, at: int) -> float:
    """Multiply the dense columns of atom a, if it has any, by the numbers from `w[at]` on."""
    dense, row, total = b.dense.values, np.uint64(b.row[a]), 0.0
    for j in range(np.uint64(dense.shape[1] if row < len(dense) else 0)):
        total += dense[row, j] * w[np.uint64(at) + j]
    return total


@leaf
def _add_dense(b: ConstraintBlocks, a: int, by: float, w: Floats, at: int) -> None:
    dense, row = b.dense.values, np.uint64(b.row[a])
    for j in range(np.uint64(dense.shape[1] if row < len(dense) else 0)):
        w[np.uint64(at) + j] += by * dense[row, j]


@leaf
def sum_terms(b: ConstraintBlocks, c: int, by_atom: Floats) -> float:
    total = 0.0
    for t in range(np.uint64(b.first_term[c]), np.uint64(b.first_term[c + 1])):
        total += b.sign[t] * by_atom[np.uint64(b.slot[t])]
    return total


@leaf
def spread(b: ConstraintBlocks, c: int, by: float, by_atom: Floats) -> None:
    """Add `by` times constraint c to the amounts of its atoms."""
    for t in range(np.uint64(b.first_term[c]), np.uint64(b.first_term[c + 1])):
        by_atom[np.uint64(b.slot[t])] += by * b.sign[t]


@leaf
def add_atoms(b: ConstraintBlocks, i: int, by_atom: Floats, w: Floats) -> None:
    """Add these amounts of sample i's atoms to w, and set the amounts to 0."""
    indices, values, columns = b.indices, b.values, np.uint64(b.columns)
    base, end = b.first_atom[i], b.first_atom[i + 1]
    for a in range(base, end if len(b.dense.values) else base):
        if by_atom[a - base] != 0:
            _add_dense(b, a, by_atom[a - base], w, _dense_weights(b, a))
    for a in range(base, end):
        by, by_atom[a - base] = by_atom[a - base], 0.0
        if by == 0:
            continue
        start, stop, k, other = b.start[a], b.stop[a], np.uint64(b.column[a]), a + 1
        while other < end and b.start[other] == start and by_atom[other - base] == 0:
            other += 1
        if other < end and b.start[other] == start and b.stop[other] == stop:
            by2, by_atom[other - base], k2 = by_atom[other - base], 0.0, np.uint64(b.column[other])
            for j in range(np.uint64(start), np.uint64(stop)):
                at, value = indices[j] * columns, values[j]
                w[at + k] += by * value
                w[at + k2] += by2 * value
        else:
            for j in range(np.uint64(start), np.uint64(stop)):
                w[indices[j] * columns + k] += by * values[j]


@leaf
def prefetch_visits(b: ConstraintBlocks, order: Ints, position: int, end: int, w: Floats) -> None:
    """Ask the memory for what the next visits will read. Each stage needs the one before."""
    if max(len(w), len(b.values)) < LONG or position + 4 >= end:
        return
    i = order[position + 4]
    prefetch(b.first, i)
    prefetch(b.first_atom, i)
    prefetch(b.first_product, i)
    i = order[position + 3]
    for floats in (b.cost, b.alpha):
        prefetch(floats, b.first[i])
    prefetch(b.start, b.first_atom[i])
    prefetch(b.stop, b.first_atom[i])
    prefetch(b.column, b.first_atom[i])
    prefetch(b.first_term, b.first[i])
    prefetch(b.gram, b.first_product[i])
    i = order[position + 2]
    prefetch(b.slot, b.first_term[b.first[i]])
    prefetch(b.sign, b.first_term[b.first[i]])
    if b.first_atom[i] < b.first_atom[i + 1]:
        for j in range(b.start[b.first_atom[i]], b.stop[b.first_atom[i]], 8):
            prefetch(b.indices, j)
            prefetch(b.values, j)
    if len(w) < LONG:
        return
    i = order[position + 1]
    for a in range(b.first_atom[i], b.first_atom[i + 1]):
        if b.stop[a] - b.start[a] > LONG_ROW and a > b.first_atom[i] + 4:
            return
        for j in range(np.uint64(b.start[a]), np.uint64(b.stop[a])):
            prefetch(w, np.int64(b.indices[j]) * b.columns + b.column[a])


@kernel
def slacks(b: ConstraintBlocks, w: Floats, samples: Ints) -> Floats:
    out, scores = np.zeros(len(samples)), atom_buffer(b)
    _slacks(b, w, samples, scores, out)
    return out


@leaf
def _slacks(b: ConstraintBlocks, w: Floats, samples: Ints, scores: Floats, out: Floats) -> None:
    for j in range(len(samples)):
        i = samples[j]
        prefetch_visits(b, samples, j, len(samples), w)
        score_atoms(b, i, w, scores)
        for c in range(b.first[i], b.first[i + 1]):
            out[j] = max(out[j], b.cost[c] - sum_terms(b, c, scores))


@kernel
def combine(b: ConstraintBlocks, w: Floats) -> None:
    """Set w = sum alpha d."""
    w[:] = 0.0
    _combine(b, w, atom_buffer(b))


@leaf
def _combine(b: ConstraintBlocks, w: Floats, amounts: Floats) -> None:
    for i in range(len(b.first) - 1):
        for c in range(b.first[i], b.first[i + 1]):
            spread(b, c, b.alpha[c], amounts)
        add_atoms(b, i, amounts, w)


@kernel
def fill_gram(
    b: ConstraintBlocks, old: ConstraintBlocks, source: Ints, start: int, stop: int, zeros: Floats
) -> None:
    """Copy the products of kept constraints from `old`, and compute those of added ones.

    This serves the samples from `start` to `stop`. `source` is each constraint's position among
    the old followed by the added. `zeros` is as long as the weights, and is left as it was.
    """
    amounts, products = atom_buffer(b), atom_buffer(b)
    columns = _count_columns(b.column[b.first_atom[start] : b.first_atom[stop]])
    head, link = _unset(columns), np.empty(len(amounts), np.int64)
    _fill_gram(b, old, source, start, stop, zeros, amounts, products, head, link)


@leaf
def _fill_gram(
    b: ConstraintBlocks,
    old: ConstraintBlocks,
    source: Ints,
    start: int,
    stop: int,
    zeros: Floats,
    amounts: Floats,
    products: Floats,
    head: Ints,
    link: Ints,
) -> None:
    gram = b.gram
    for i in range(start, stop):
        base, k, at = b.first[i], b.first[i + 1] - b.first[i], b.first_product[i]
        old_base, old_k = old.first[i], old.first[i + 1] - old.first[i]
        for a in range(k):
            added = source[base + a] >= len(old.cost)
            if added:
                spread(b, base + a, 1.0, amounts)
                _atom_products(b, i, amounts, zeros, products, head, link)
            row = old.first_product[i] + (source[base + a] - old_base) * old_k - old_base
            for other in range(a + 1):
                c = base + other
                product = sum_terms(b, c, products) if added else old.gram[row + source[c]]
                gram[at + a * k + other] = gram[at + other * k + a] = product


@leaf
def _atom_products(
    b: ConstraintBlocks, i: int, amounts: Floats, zeros: Floats, out: Floats, head: Ints, link: Ints
) -> None:
    """Set out[a] = atom a . (these amounts of the atoms), by columns, and clear `amounts`."""
    indices, values = b.indices, b.values
    spare = b.dense.first_weight // b.columns  # no entry has the dense columns' numbers
    base, count = b.first_atom[i], b.first_atom[i + 1] - b.first_atom[i]
    for a in range(count):
        link[a], head[b.column[base + a]], out[a] = head[b.column[base + a]], a, 0.0
    for seed in range(count):
        if amounts[seed] == 0:
            continue
        for stage in range(3):  # lay the column out, multiply, and clear it
            a = head[b.column[base + seed]]
            while a >= 0:
                start, stop = np.uint64(b.start[base + a]), np.uint64(b.stop[base + a])
                if stage == 1:
                    total = 0.0
                    for j in range(start, stop):
                        total += values[j] * zeros[indices[j]]
                    out[a] = total + _dense_product(b, base + a, zeros, spare)
                elif amounts[a] != 0 and stage == 0:
                    by = amounts[a]
                    for j in range(start, stop):
                        zeros[indices[j]] += by * values[j]
                    _add_dense(b, base + a, by, zeros, spare)
                elif amounts[a] != 0:
                    amounts[a] = 0.0
                    for j in range(start, stop):
                        zeros[indices[j]] = 0.0
                a = link[a]
        for j in range(np.uint64(b.dense.values.shape[1])):
            zeros[np.uint64(spare) + j] = 0.0
    for a in range(count):
        head[b.column[base + a]] = -1
