"""The dual state: each sample's known constraints, their dual weights, and w = sum alpha d."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from latent_svm.arrays import Array, Floats, Ints, Mask
from latent_svm.jit import kernel, leaf
from latent_svm.problem import Constraints, Problem

# A constraint is forgotten once it has had no dual weight at this many additions in a row.
_PATIENCE = 4


class Blocks(NamedTuple):
    """Constraints grouped by sample, in the form that kernels take."""

    first: Ints  # sample i owns constraints first[i] .. first[i + 1]
    cost: Floats
    alpha: Floats
    start: Ints  # constraint c is indices[start[c]:stop[c]], values[start[c]:stop[c]]
    stop: Ints
    indices: Array
    values: Floats
    gram_at: Ints  # where sample i's square table of products d_a . d_b begins
    gram: Floats


class WorkingSet:
    """A feasible point of the dual: alpha >= 0, and sample i's alphas sum to at most bounds[i]."""

    def __init__(self, bounds: Floats, size: int) -> None:
        self.bounds = bounds
        self.w = np.zeros(size)
        self._scratch = np.zeros(size)
        self._clear()

    def _clear(self) -> None:
        edges = np.zeros(len(self.bounds) + 1, dtype=np.int64)
        no_floats, no_ints = np.empty(0), np.empty(0, dtype=np.int64)
        self.blocks = Blocks(
            edges, no_floats, no_floats, no_ints, no_ints,
            np.empty(0, dtype=np.uint32), no_floats, edges, no_floats,
        )  # fmt: skip
        self._keys: Array = no_ints
        self._idle = no_ints
        self._used = 0

    def __len__(self) -> int:
        return len(self.blocks.alpha)

    def owners(self) -> Ints:
        """The sample of each constraint."""
        return np.repeat(np.arange(len(self.bounds)), np.diff(self.blocks.first))

    def dual_value(self) -> float:
        """sum alpha cost - |w|^2 / 2, a lower bound on the optimum."""
        return inner(self.blocks.alpha, self.blocks.cost) - 0.5 * inner(self.w, self.w)

    def slacks(self, w: Floats, samples: Ints) -> Floats:
        """The samples' slacks under the known constraints alone."""
        return _slacks(self.blocks, w, samples)

    def matrix(self) -> sparse.csr_array:
        """The feature differences, a row a constraint."""
        b = self.blocks
        indices, values, start, used = _compact(b.start, b.stop, b.indices, b.values, 0)
        rows = (values[:used], indices[:used].astype(np.int64), np.append(start, used))
        return sparse.csr_array(rows, shape=(len(self), len(self.w)))

    def add(self, samples: Ints, keys: Array, new: Constraints) -> None:
        """Take in constraints at dual weight 0, and forget those that have long been idle."""
        check_constraints(new, len(samples), len(self.w))
        self._reserve(len(new.values))
        b, at = self.blocks, self._used
        self._used += len(new.values)
        b.indices[at : self._used] = new.indices
        b.values[at : self._used] = new.values

        idle = np.where(b.alpha > 0, 0, self._idle + 1)
        first, source = _regroup(b.first, idle <= _PATIENCE, samples)

        def merged(old: Array, added: Array) -> Array:
            joined: Array = np.concatenate([old, added]) if len(old) else added
            return joined.take(source, axis=0)

        start, stop = merged(b.start, at + new.indptr[:-1]), merged(b.stop, at + new.indptr[1:])
        gram_at, gram = _gram(b, first, source, start, stop, self._scratch)
        self._keys = merged(self._keys, keys)
        self._idle = merged(idle, np.zeros(len(samples), dtype=np.int64))
        cost, alpha = merged(b.cost, new.cost), merged(b.alpha, np.zeros(len(samples)))
        self.blocks = Blocks(first, cost, alpha, start, stop, b.indices, b.values, gram_at, gram)

    def _reserve(self, extra: int) -> None:
        b = self.blocks
        if self._used + extra > len(b.values):
            indices, values, start, self._used = _compact(
                b.start, b.stop, b.indices, b.values, extra
            )
            stop = start + b.stop - b.start
            self.blocks = b._replace(start=start, stop=stop, indices=indices, values=values)

    def set_alpha(self, alpha: Floats) -> None:
        """Replace the dual weights, and w with them."""
        self.blocks.alpha[:] = alpha
        combine(self.blocks, self.w)

    def set_bounds(self, bounds: Floats) -> None:
        """Change each C_i. A sample at its bound follows it; the rest move only if pushed."""
        owners = self.owners()
        total = np.bincount(owners, self.blocks.alpha, len(bounds))
        follows = (total > 0) & ((total >= self.bounds * (1 - 1e-9)) | (total > bounds))
        scale = np.divide(bounds, total, out=np.ones(len(bounds)), where=follows)
        self.bounds = bounds
        self.set_alpha(self.blocks.alpha * scale[owners])

    def rebuild(self, problem: Problem, carried: Mask | None = None) -> None:
        """Make every constraint anew from its key, after the latent variables or data changed.

        `carried` is given when the data changed: it has an entry for each sample of `problem`,
        and marks those that keep their constraints.
        """
        owners, alpha, keys = self.owners(), self.blocks.alpha, self._keys
        if carried is not None:
            bounds = np.zeros(problem.n_samples)
            shared = min(len(bounds), len(self.bounds))
            bounds[:shared] = self.bounds[:shared]
            self.bounds = bounds * carried
        keep = owners < len(self.bounds)
        keep[keep] = self.bounds[owners[keep]] > 0
        self._clear()
        if keep.any():
            self.add(owners[keep], keys[keep], problem.constraints(owners[keep], keys[keep]))
        self.set_alpha(alpha[keep])


def check_constraints(new: Constraints, count: int, size: int) -> None:
    """Kernels trust these arrays, and they may come from a user's problem."""
    edges = new.indptr
    if (
        new.cost.shape != (count,)
        or edges.shape != (count + 1,)
        or new.indices.shape != new.values.shape
        or not _rises_to(edges, len(new.values))
    ):
        raise ValueError(f"The model's constraints are not {count} costs and {count} CSR rows.")
    if len(new.values) and not 0 <= new.indices.min() <= new.indices.max() < size:
        raise ValueError(f"The model's features have an index outside 0 .. {size - 1}.")
    if not np.isfinite(inner(new.values, new.values) + new.cost.sum()):
        raise ValueError("The model's features or costs hold NaN, infinity or values too large.")


@kernel
def _rises_to(edges: Ints, end: int) -> bool:
    return bool(edges[0] == 0 and edges[-1] == end and np.all(edges[1:] >= edges[:-1]))


@kernel
def inner(a: Floats, b: Floats) -> float:
    """a . b on one thread: a threaded BLAS would round differently for each thread count."""
    total = 0.0
    for j in range(len(a)):
        total += a[j] * b[j]
    return total


@leaf
def row_dot(indices: Array, values: Floats, start: int, stop: int, w: Floats) -> float:
    total = 0.0
    for j in range(np.uint64(start), np.uint64(stop)):  # unsigned: no wrap-around checks
        total += values[j] * w[indices[j]]
    return total


@leaf
def row_add(indices: Array, values: Floats, start: int, stop: int, by: float, w: Floats) -> None:
    for j in range(np.uint64(start), np.uint64(stop)):
        w[indices[j]] += by * values[j]


@kernel
def _slacks(b: Blocks, w: Floats, samples: Ints) -> Floats:
    first, cost, _, start, stop, indices, values, _, _ = b
    out = np.zeros(len(samples))
    for j, i in enumerate(samples):
        for c in range(first[i], first[i + 1]):
            out[j] = max(out[j], cost[c] - row_dot(indices, values, start[c], stop[c], w))
    return out


@kernel
def combine(b: Blocks, w: Floats) -> None:
    _, _, alpha, start, stop, indices, values, _, _ = b
    w[:] = 0.0
    for c in range(len(alpha)):
        if alpha[c] > 0:
            row_add(indices, values, start[c], stop[c], alpha[c], w)


@kernel
def _compact(
    start: Ints, stop: Ints, indices: Array, values: Floats, extra: int
) -> tuple[Array, Floats, Ints, int]:
    """Copy the live rows to new pools, with room for `extra` entries and as much again."""
    room = 2 * ((stop - start).sum() + extra)
    new_indices, new_values = np.empty(room, np.uint32), np.empty(room)
    new_start = np.empty_like(start)
    used = 0
    for c in range(len(start)):
        new_start[c] = used
        for j in range(start[c], stop[c]):
            new_indices[used], new_values[used] = indices[j], values[j]
            used += 1
    return new_indices, new_values, new_start, used


@kernel
def _regroup(first: Ints, keep: Mask, samples: Ints) -> tuple[Ints, Ints]:
    """New block edges, and each constraint's position among the old followed by the added."""
    n = len(first) - 1
    edges = np.zeros(n + 1, np.int64)
    for i in samples:
        edges[i + 1] += 1
    for i in range(n):
        edges[i + 1] += edges[i]
        for c in range(first[i], first[i + 1]):
            edges[i + 1] += keep[c]
    source = np.empty(edges[n], np.int64)
    free = edges[:n].copy()
    for i in range(n):
        for c in range(first[i], first[i + 1]):
            if keep[c]:
                source[free[i]] = c
                free[i] += 1
    for j, i in enumerate(samples):
        source[free[i]] = len(keep) + j
        free[i] += 1
    return edges, source


@kernel
def _gram(
    old: Blocks, first: Ints, source: Ints, start: Ints, stop: Ints, zeros: Floats
) -> tuple[Ints, Floats]:
    """Each sample's table of products, computing only the rows of added constraints."""
    old_first, old_cost, _, _, _, indices, values, old_at, old_gram = old
    n = len(first) - 1
    gram_at = np.zeros(n + 1, np.int64)
    for i in range(n):
        gram_at[i + 1] = gram_at[i] + (first[i + 1] - first[i]) ** 2
    gram = np.empty(gram_at[n])
    for i in range(n):
        base, k, at = first[i], first[i + 1] - first[i], gram_at[i]
        old_base, old_k = old_first[i], old_first[i + 1] - old_first[i]
        for a in range(k):
            c = base + a
            if source[c] < len(old_cost):
                row = old_at[i] + (source[c] - old_base) * old_k - old_base
                for other in range(a + 1):
                    product = old_gram[row + source[base + other]]
                    gram[at + a * k + other] = gram[at + other * k + a] = product
                continue
            row_add(indices, values, start[c], stop[c], 1.0, zeros)
            for other in range(a + 1):
                product = row_dot(indices, values, start[base + other], stop[base + other], zeros)
                gram[at + a * k + other] = gram[at + other * k + a] = product
            for j in range(start[c], stop[c]):
                zeros[indices[j]] = 0.0
    return gram_at, gram
