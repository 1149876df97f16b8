"""The working set: each sample's known constraints, their dual weights, and w = sum alpha d."""

from typing import Self

import numpy as np
from scipy import sparse

from latent_svm.kernels.arrays import Array, Floats, Ints, Mask, offsets_of, select_groups
from latent_svm.kernels.jit import in_parallel, inner, kernel, leaf
from latent_svm.protocols import Problem
from latent_svm.solver.blocks import (
    ConstraintBlocks,
    combine,
    fill_gram,
    find_atoms,
    mean_row_length,
    slacks,
)
from latent_svm.solver.duals import Duals
from latent_svm.solver.penalty import Penalty, shrink_anew
from latent_svm.solver.terms import (
    NO_DENSE,
    CsrRows,
    Terms,
    as_matrix,
    expand,
    terms_of,
    threads_of,
)

# A constraint is forgotten once it has had no dual weight at this many additions in a row.
_PATIENCE = 4
_ENTRIES_PER_THREAD, _TERMS_PER_THREAD = 2**17, 2**14  # fewer are not worth handing over

Fields = tuple[Ints, Array, Array, Array]  # `indptr`, `row`, `column` and `sign` of `Terms`
Atoms = tuple[Array, Ints, Ints, Ints, Array, Array]  # the blocks' fields from `slot` to `row`


class WorkingSet:
    """A feasible point of the dual: alpha >= 0, and sample i's alphas sum to at most bounds[i]."""

    def __init__(self, bounds: Floats, size: int, penalty: Penalty) -> None:
        self.bounds, self.penalty = bounds, penalty
        self.w, self.rest = np.zeros(size), np.zeros(0 if penalty.plain else size)
        shrink_anew(penalty, self.w, self.rest)
        self._zeros: list[Floats] = []  # as long as w; each thread borrows one
        self.sweeps = 1  # between calls of the oracle; adapted by the solver
        self.work = 0.0  # roughly, the entries that sweeps have read
        self.stalled = False  # Newton steps have taken the place of sweeps
        self._clear()

    def _clear(self) -> None:
        offsets, zero = np.zeros(len(self.bounds) + 1, dtype=np.int64), np.zeros(1, dtype=np.int64)
        floats, ints = np.empty(0), np.empty(0, dtype=np.int64)
        rows = CsrRows(zero, np.empty(0, dtype=np.uint32), floats)
        narrow, signs = _narrow(ints), np.empty(0, dtype=np.float32)
        self._terms = Terms(floats, zero, narrow, narrow, signs, rows, 1)
        self.blocks = ConstraintBlocks(
            offsets, floats, floats, zero, signs, narrow, offsets, ints, ints, narrow, narrow,
            rows.indices, floats, 1, offsets, floats, NO_DENSE,
        )  # fmt: skip
        self._keys: Array = ints
        self._idle = ints

    def __copy__(self) -> Self:
        """Make a copy that can be solved without changing this one.

        It shares what is never changed.
        """
        other = object.__new__(type(self))
        vars(other).update(vars(self))
        other.w, other.rest = self.w.copy(), self.rest.copy()
        other.blocks = self.blocks._replace(alpha=self.blocks.alpha.copy())
        return other

    def __len__(self) -> int:
        return len(self.blocks.alpha)

    def owners(self) -> Ints:
        """Return the sample of each constraint."""
        return np.repeat(np.arange(len(self.bounds)), np.diff(self.blocks.first))

    def dual_value(self) -> float:
        """Compute sum alpha cost - |w|^2 / 2, a lower bound on the optimum."""
        earned, origin = inner(self.blocks.alpha, self.blocks.cost), self.penalty.origin
        return earned - 0.5 * (inner(self.w, self.w) - inner(origin, origin))

    def slacks(self, w: Floats, samples: Ints, threads: int) -> Floats:
        """Return the samples' slacks under the known constraints alone."""
        out = np.empty(len(samples))

        def work(start: int, stop: int) -> None:
            out[start:stop] = slacks(self.blocks, w, samples[start:stop])

        in_parallel(work, len(samples), threads, _grain(self.blocks))
        return out

    def holds(self, samples: Ints, keys: Array) -> Mask:
        """Tell whether each key is surely a known constraint.

        Arbitrary objects are not compared.
        """
        held = np.zeros(len(samples), dtype=bool)
        if len(self) and not (keys.dtype.hasobject and {type(key) for key in keys} - {bytes}):
            offsets, at = select_groups(self.blocks.first, samples)
            asked = np.repeat(np.arange(len(samples)), np.diff(offsets))
            same = self._keys[at] == keys[asked]
            held[asked[same.all(axis=tuple(range(1, same.ndim)))]] = True
        return held

    def matrix(self, constraints: Ints) -> sparse.csr_array:
        """Return the feature differences of these constraints, a row each."""
        t = self._terms
        indptr, at = select_groups(t.indptr, constraints)
        chosen = Terms(t.cost[constraints], indptr, t.row[at], t.column[at], t.sign[at], *t[5:])
        return as_matrix(expand(chosen), len(self.w))

    def add(self, problem: Problem, samples: Ints, keys: Array) -> None:
        """Take in constraints at dual weight 0, and forget those that have long been idle."""
        old, new = self.blocks, terms_of(problem, samples, keys)
        idle = np.where(old.alpha > 0, 0, self._idle + 1)
        first, source, first_product = _regroup(old.first, idle <= _PATIENCE, samples)

        def merged(before: Array, added: Array) -> Array:
            joined: Array = np.concatenate([before, added]) if len(before) else added
            return joined.take(source, axis=0)

        terms = _select(self._terms, new, source)
        atoms = _atoms(first, terms, threads_of(problem))
        blocks = ConstraintBlocks(
            first, terms.cost, merged(old.alpha, np.zeros(len(samples))),
            terms.indptr, terms.sign, *atoms, terms.rows.indices, terms.rows.values,
            terms.columns, first_product, np.empty(first_product[-1]), terms.dense,
        )  # fmt: skip

        def fill(start: int, stop: int) -> None:
            try:
                zeros = self._zeros.pop()
            except IndexError:
                zeros = np.zeros(len(self.w))
            fill_gram(blocks, old, source, start, stop, zeros)
            self._zeros.append(zeros)

        in_parallel(fill, len(self.bounds), threads_of(problem), _grain(blocks))
        if not np.isfinite(blocks.gram).all():
            raise ValueError("X, or the model's features, hold values too large to be squared.")
        self.blocks, self._terms = blocks, terms
        self._keys = merged(self._keys, keys)
        self._idle = merged(idle, np.zeros(len(samples), dtype=np.int64))

    def set_alpha(self, alpha: Floats) -> None:
        """Replace the dual weights, and w with them."""
        self.blocks.alpha[:] = alpha
        combine(self.blocks, self.w)
        shrink_anew(self.penalty, self.w, self.rest)

    def set_bounds(self, bounds: Floats) -> None:
        """Change each C_i, and keep the dual weights feasible."""
        alpha, self.bounds = self.duals().under(bounds).alpha, bounds
        self.set_alpha(alpha)

    def duals(self) -> Duals:
        return Duals(self.owners(), self._keys, self.blocks.alpha, self.bounds)

    def adopt(self, problem: Problem, duals: Duals) -> None:
        """Hold these constraints alone, each made anew from its key."""
        self.bounds = duals.bounds
        self._clear()
        if len(duals.alpha):
            self.add(problem, duals.owners, duals.keys)
        self.set_alpha(duals.alpha)

    def rebuild(self, problem: Problem, carried: Mask | None = None) -> None:
        """Rebuild after the latent variables have changed.

        With `carried`, only those samples stay.
        """
        self.adopt(problem, self.duals().of(self.bounds > 0 if carried is None else carried))


def _atoms(first: Ints, t: Terms, threads: int) -> Atoms:
    """Do `find_atoms` on one range of samples for each thread, since a call is dear to set up."""
    found: dict[int, Atoms] = {}

    def work(a: int, b: int) -> None:
        ends = t.indptr[first[a] : first[b] + 1]
        here, starts = slice(ends[0], ends[-1]), (first[a : b + 1] - first[a], ends - ends[0])
        found[a] = find_atoms(*starts, t.row[here], t.column[here], t.rows.indptr)

    n = len(first) - 1
    in_parallel(work, n, threads, max(n // threads, 1 + _TERMS_PER_THREAD * n // (1 + len(t.row))))
    if len(found) == 1:
        return found[0]
    slot, first_atom, *by_atom = zip(*(found[a] for a in sorted(found)), strict=True)
    counts = np.concatenate([np.diff(offsets) for offsets in first_atom])
    start, stop, column, row = map(np.concatenate, by_atom)
    return np.concatenate(slot), offsets_of(counts), start, stop, column, row


def _grain(b: ConstraintBlocks) -> int:
    """Count the samples that are worth handing to a thread."""
    entries = len(b.sign) + int(len(b.row) * (mean_row_length(b) + b.dense.values.shape[1]))
    return 1 + _ENTRIES_PER_THREAD * len(b.first) // (1 + entries)


def _select(old: Terms, new: Terms, source: Ints) -> Terms:
    """Select constraints by their position among the old followed by the new."""
    added = (new.indptr, _narrow(new.row), _narrow(new.column), new.sign.astype(np.float32))
    indptr, row, column, sign = _gather((old.indptr, old.row, old.column, old.sign), added, source)
    rows = new.rows
    if not new.shared:
        rows, row = (
            CsrRows(*_live_rows(old.rows, new.rows, source)),
            _narrow(np.arange(len(source))),
        )
    cost = np.concatenate([old.cost, new.cost])[source]
    return Terms(cost, indptr, row, column, sign, rows, new.columns, new.shared, new.dense)


def _narrow(numbers: Array) -> Array:
    """Convert to four bytes a number, since terms are most of a large working set."""
    return numbers.astype(np.int32, copy=False)


@kernel
def _gather(old: Fields, new: Fields, source: Ints) -> Fields:
    count, indptr = len(old[0]) - 1, np.zeros(len(source) + 1, np.int64)
    for c, k in enumerate(source):
        length = (
            old[0][k + 1] - old[0][k] if k < count else new[0][k - count + 1] - new[0][k - count]
        )
        indptr[c + 1] = indptr[c] + length
    out = (
        indptr,
        np.empty(indptr[-1], np.int32),
        np.empty(indptr[-1], np.int32),
        np.empty(indptr[-1], np.float32),
    )
    _copy_terms(old, 0, source, out)
    _copy_terms(new, count, source, out)
    return out


@leaf
def _copy_terms(given: Fields, first: int, source: Ints, out: Fields) -> None:
    """Copy the terms that come from `given`, whose constraints are numbered from `first`."""
    for c in range(len(source)):
        if 0 <= source[c] - first < len(given[0]) - 1:
            start, to = np.uint64(given[0][source[c] - first]), np.uint64(out[0][c])
            for t in range(np.uint64(out[0][c + 1] - out[0][c])):
                out[1][to + t], out[2][to + t] = given[1][start + t], given[2][start + t]
                out[3][to + t] = given[3][start + t]


@kernel
def _live_rows(old: CsrRows, new: CsrRows, source: Ints) -> tuple[Ints, Array, Floats]:
    count, room = len(old.indptr) - 1, len(old.values) + len(new.values)
    indptr = np.zeros(len(source) + 1, np.int64)
    indices, values = np.empty(room, np.uint32), np.empty(room)
    for c, r in enumerate(source):
        rows, r = (old, r) if r < count else (new, r - count)
        start, length = np.uint64(rows.indptr[r]), rows.indptr[r + 1] - rows.indptr[r]
        at, from_indices, from_values = np.uint64(indptr[c]), rows.indices, rows.values
        for j in range(np.uint64(length)):
            indices[at + j], values[at + j] = from_indices[start + j], from_values[start + j]
        indptr[c + 1] = indptr[c] + length
    return indptr, indices[: indptr[-1]], values[: indptr[-1]]


@kernel
def _regroup(first: Ints, keep: Mask, samples: Ints) -> tuple[Ints, Ints, Ints]:
    """Return `first`, each constraint's place among the old and added, and `first_product`."""
    n = len(first) - 1
    offsets = np.zeros(n + 1, np.int64)
    for i in samples:
        offsets[i + 1] += 1
    for i in range(n):
        offsets[i + 1] += offsets[i]
        for c in range(first[i], first[i + 1]):
            offsets[i + 1] += keep[c]
    source = np.empty(offsets[n], np.int64)
    free = np.empty(n, np.int64)
    for i in range(n):
        free[i] = offsets[i]
        for c in range(first[i], first[i + 1]):
            if keep[c]:
                source[free[i]] = c
                free[i] += 1
    for j, i in enumerate(samples):
        source[free[i]] = len(keep) + j
        free[i] += 1
    first_product = np.zeros(n + 1, np.int64)
    for i in range(n):
        size = offsets[i + 1] - offsets[i]
        first_product[i + 1] = first_product[i] + size * size
    return offsets, source, first_product
