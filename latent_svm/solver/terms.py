"""Feature differences as signed references to rows of data.

The weights are read as a table with `columns` columns, and a term puts one row in one column. A
multiclass constraint is then two terms, however long the row. A problem without such structure
has one column, and each constraint is its own row.

A term's weights are at `feature * columns + column`. A column may be `columns` or more, if no two
(feature, column) pairs that occur then name the same weight.
"""

from abc import abstractmethod
from typing import NamedTuple

import numpy as np
from scipy import sparse

from latent_svm.kernels.arrays import Array, Floats, Ints, offsets_of, select_groups
from latent_svm.protocols import Constraints, Problem


class CsrRows(NamedTuple):
    indptr: Ints
    indices: Array  # uint32
    values: Floats


class DenseColumns(NamedTuple):
    """A run of features that the first rows hold as a matrix, and not among their CSR entries.

    Their weights lie a column at a time, so that a row meets them in one vectorised loop: that of
    feature `first + j` in column c is at `first_weight + c * width + j`.
    """

    values: Array  # float32, by row and j
    first: int
    first_weight: int = 0


NO_DENSE = DenseColumns(np.empty((0, 0), dtype=np.float32), 0)


class Terms(NamedTuple):
    """Constraint c is the sum over t in indptr[c] .. indptr[c + 1]."""

    cost: Floats
    indptr: Ints
    row: Array
    column: Array
    sign: Array  # 1 or -1
    rows: CsrRows
    columns: int
    shared: bool = True  # `rows` is the data, the same at every call; else row c is constraint c
    dense: DenseColumns = NO_DENSE


class FactoredProblem(Problem):
    """A problem that gives terms itself. They are trusted to be in range."""

    threads = 1
    many_rivals = False  # far more than a working set can hold, as in a chain

    @abstractmethod
    def terms(self, samples: Ints, keys: Array) -> Terms: ...

    @abstractmethod
    def feature_values(self) -> Array:
        """Return the entries of the data's rows."""

    def constraints(self, samples: Ints, keys: Array) -> Constraints:
        return expand(self.terms(samples, keys))


class RankedProblem(Problem):
    """A problem whose search finds the next most violated constraints too, which saves passes."""

    @abstractmethod
    def leaders(self, w: Floats, samples: Ints) -> tuple[Floats, Array]:
        """Return violations and keys, with a row for each sample and the greatest first."""

    def most_violated(self, w: Floats, samples: Ints) -> tuple[Floats, Array]:
        violation, keys = self.leaders(w, samples)
        return violation[:, 0], keys[:, 0]


def threads_of(problem: Problem) -> int:
    """Return the number of threads that may share the work on this problem's constraints."""
    return problem.threads if isinstance(problem, FactoredProblem) else 1


def leaders_of(problem: Problem, w: Floats, samples: Ints) -> tuple[Floats, Array]:
    """Call `most_violated`, and give its results a second axis for any runners-up."""
    if isinstance(problem, RankedProblem):
        return problem.leaders(w, samples)
    violation, keys = problem.most_violated(w, samples)
    return violation[:, None], keys[:, None]


def terms_of(problem: Problem, samples: Ints, keys: Array) -> Terms:
    if isinstance(problem, FactoredProblem):
        return problem.terms(samples, keys)
    new, n = problem.constraints(samples, keys), len(samples)
    check_constraints(new, n, problem.size)
    values = np.ascontiguousarray(new.values, dtype=np.float64)
    rows = CsrRows(new.indptr.astype(np.int64), new.indices.astype(np.uint32), values)
    return row_constraints(new.cost.astype(np.float64), rows)


def row_constraints(cost: Floats, rows: CsrRows) -> Terms:
    """Make a constraint of each of these rows."""
    n = len(cost)
    zeros = np.zeros(n, dtype=np.int64)
    return Terms(cost, np.arange(n + 1), np.arange(n), zeros, np.ones(n), rows, 1, shared=False)


def check_constraints(new: Constraints, count: int, size: int) -> None:
    """Check constraints that may come from a user's problem, since the kernels trust them."""
    offsets = new.indptr
    if (
        new.cost.shape != (count,)
        or offsets.shape != (count + 1,)
        or new.indices.shape != new.values.shape
        or new.values.shape != (offsets[-1],)
        or offsets[0] != 0
        or (offsets[1:] < offsets[:-1]).any()
    ):
        raise ValueError(f"The model's constraints are not {count} costs and {count} CSR rows.")
    if len(new.values) and not 0 <= new.indices.min() <= new.indices.max() < size:
        raise ValueError(f"The model's features have an index outside 0 .. {size - 1}.")
    if not np.isfinite(new.values.sum() + new.cost.sum()):
        raise ValueError("The model's features or costs hold NaN, infinity or values too large.")


def expand(terms: Terms) -> Constraints:
    offsets, at = select_groups(terms.rows.indptr, terms.row)
    lengths = np.diff(offsets)
    indices = terms.rows.indices[at] * np.int64(terms.columns) + np.repeat(terms.column, lengths)
    values = terms.rows.values[at] * np.repeat(terms.sign, lengths)
    if terms.dense.values.size:
        dense, _, first_weight = terms.dense
        has, width = terms.row < len(dense), dense.shape[1]
        ends = np.repeat(offsets[1:][has], width)
        weights = first_weight + terms.column[has, None] * np.int64(width) + np.arange(width)
        indices = np.insert(indices, ends, weights.ravel())
        values = np.insert(values, ends, (dense[terms.row[has]] * terms.sign[has, None]).ravel())
        offsets = offsets_of(lengths + width * has)
    return Constraints(terms.cost, offsets[terms.indptr], indices, values)


def as_matrix(new: Constraints, size: int) -> sparse.csr_array:
    """Return the feature differences, a row a constraint."""
    return sparse.csr_array((new.values, new.indices, new.indptr), shape=(len(new.cost), size))


def pairs(cost: Floats, rows: CsrRows, columns: int, row: Ints, column: Ints) -> Terms:
    """Make constraints of two terms.

    `row` and `column` have shape (n, 2): the truth, then the rival.
    """
    n = len(cost)
    sign = np.ones(2 * n)
    sign[1::2] = -1
    return Terms(cost, 2 * np.arange(n + 1), row.ravel(), column.ravel(), sign, rows, columns)
