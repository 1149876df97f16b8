"""Feature vectors as checked CSR rows: the one form, dense or sparse, that model kernels read."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from latent_svm.inputs.validation import check_sparse, count
from latent_svm.kernels.arrays import Array, Floats, Ints, offsets_of
from latent_svm.kernels.jit import kernel, leaf
from latent_svm.solver.terms import NO_DENSE, CsrRows, DenseColumns


class RowGroups(NamedTuple):
    """Rows in groups, such as bags or sequences: group i is rows offsets[i] .. offsets[i + 1]."""

    rows: CsrRows
    offsets: Ints
    width: int
    dense: DenseColumns = NO_DENSE


def checked_matrix(x: Any, name: str, allow_empty: bool = False) -> Any:
    """Return `x` as a sparse matrix or a 2-D array of floats. Errors call it `name`."""
    if sparse.issparse(x):
        check_sparse(x, name)
    else:
        try:
            x = np.asarray(x)
            x = (
                x
                if x.dtype.kind == "c" or x.dtype == np.float32
                else x.astype(np.float64, copy=False)
            )
        except (TypeError, ValueError):
            raise ValueError(f"{name} must be a 2-D array of numbers.") from None
    if x.dtype.kind == "c":
        raise ValueError(f"{name} must hold real numbers, not complex ones.")
    if (x.ndim != 2 or 0 in x.shape) and not (allow_empty and x.shape[:1] == (0,)):
        raise ValueError(f"{name} must be a 2-D array that is not empty, but has shape {x.shape}.")
    return x


def as_matrix_of(X: Any, width: int) -> Any:
    """Check X, and convert it to a dense or sparse matrix of floats unless it is one."""
    matrix = checked_matrix(X, "X")
    _check_width(matrix.shape[1], width)
    return matrix


def _check_width(given: int, width: int | None) -> None:
    if width is not None and given != width:
        raise ValueError(f"X has {given} features, but the model was fitted on {width}.")


def one_row_each(X: Any, width: int | None, intercept: bool) -> RowGroups:
    """Read a matrix that has a row for each sample. `width` is the width seen in training."""
    matrix = checked_matrix(X, "X")
    return _table(matrix, np.arange(matrix.shape[0] + 1), width, intercept)


def many_rows_each(
    X: Any,
    width: int | None,
    intercept: bool,
    names: Sequence[str] | None = None,
    allow_empty: bool = False,
) -> RowGroups:
    """Read a sequence of matrices, which may differ in their number of rows."""
    n = count(X, "X")
    if isinstance(X, np.ndarray) and X.ndim == 3 and X.size:
        matrix = checked_matrix(X.reshape(-1, X.shape[2]), "X")
        return _table(matrix, np.arange(n + 1) * X.shape[1], width, intercept)
    _refuse_one_matrix(X)
    names = names or [f"X[{i}]" for i in range(n)]
    named = {name: checked_matrix(x, name, allow_empty) for x, name in zip(X, names, strict=True)}
    offsets = offsets_of([part.shape[0] for part in named.values()])
    named = {name: part for name, part in named.items() if part.shape[0]}
    parts = list(named.values()) or [np.empty((0, width or 1))]
    for name, part in named.items():
        if part.shape[1] != parts[0].shape[1]:
            raise ValueError(
                f"{name} has {part.shape[1]} features, "
                f"but {next(iter(named))} has {parts[0].shape[1]}."
            )
    if any(map(sparse.issparse, parts)):
        rows = _stacked(parts)
    else:
        rows = _compress(np.ascontiguousarray(np.concatenate(parts)))
    return _checked(RowGroups(rows, offsets, parts[0].shape[1]), width, intercept, names)


def width_of(X: Any, allow_empty: bool = False) -> int:
    """Return the number of features in a sequence of matrices."""
    _refuse_one_matrix(X)
    for i, x in enumerate(X):
        if (matrix := checked_matrix(x, f"X[{i}]", allow_empty)).shape[0]:
            return int(matrix.shape[1])
    raise ValueError("X holds only empty samples.")


def _refuse_one_matrix(X: Any) -> None:
    if sparse.issparse(X) or getattr(X, "ndim", 1) == 2:
        raise ValueError("X must be a sequence of 2-D arrays, one a sample, not a single matrix.")


def _table(matrix: Any, offsets: Ints, width: int | None, intercept: bool) -> RowGroups:
    rows = (
        _stacked([matrix]) if sparse.issparse(matrix) else _compress(np.ascontiguousarray(matrix))
    )
    return _checked(RowGroups(rows, offsets, int(matrix.shape[1])), width, intercept)


def _stacked(matrices: Sequence[Any]) -> CsrRows:
    """Stack the rows of these matrices, copying them only once."""
    pieces = [
        part.tocsr() if sparse.issparse(part) else sparse.csr_array(part) for part in matrices
    ]
    return CsrRows(
        offsets_of(np.concatenate([np.diff(csr.indptr) for csr in pieces])),
        np.concatenate(
            [csr.indices[: csr.nnz] for csr in pieces], dtype=np.uint32, casting="unsafe"
        ),
        np.concatenate([csr.data[: csr.nnz] for csr in pieces], dtype=np.float64),
    )


def _checked(
    table: RowGroups, width: int | None, intercept: bool, names: Sequence[str] = ()
) -> RowGroups:
    _check_width(table.width, width)
    if not (finite := np.isfinite(table.rows.values)).all():
        i = int(np.searchsorted(table.rows.indptr[table.offsets], finite.argmin(), "right")) - 1
        raise ValueError(f"{names[i] if names else f'X[{i}]'} holds NaN or infinity.")
    return with_intercept(table) if intercept else table


def with_intercept(table: RowGroups) -> RowGroups:
    """Add a last feature that is 1 in every row. A first prediction must not wait for a kernel."""
    indptr, indices, values = table.rows
    longer = indptr + np.arange(len(indptr))
    is_old = np.ones(longer[-1], bool)
    is_old[longer[1:] - 1] = False
    rows = CsrRows(longer, np.full(len(is_old), table.width, np.uint32), np.ones(len(is_old)))
    rows.indices[is_old], rows.values[is_old] = indices[: indptr[-1]], values[: indptr[-1]]
    return table._replace(rows=rows)


def _compress(dense: Floats) -> CsrRows:
    total = np.count_nonzero(dense != 0)
    indptr = np.zeros(len(dense) + 1, np.int64)
    indices, values = np.empty(total + 1, np.uint32), np.empty(total + 1)  # NumPy's get huge pages
    frozen = dense.view()
    frozen.flags.writeable = False  # as a memory map is, so that one compiled form serves both
    _copy_non_zeros(frozen, indptr, indices, values)
    return CsrRows(indptr, indices[:total], values[:total])


@kernel
def _copy_non_zeros(dense: Floats, indptr: Ints, indices: Array, values: Floats) -> None:
    used = np.uint64(0)
    for r in range(len(dense)):
        for f in range(dense.shape[1]):
            indices[used], values[used] = f, dense[r, f]  # overwritten if zero: no branch
            used += np.uint64(dense[r, f] != 0)
        indptr[r + 1] = used


def weights_for(rows: CsrRows, table: Floats) -> tuple[CsrRows, Floats]:
    """Transpose a table of weights to a row for each feature, and number `rows` to match.

    A few rows take only the weights that they use, so predicting them costs nothing per weight.
    """
    if len(rows.indices) >= table.shape[1]:
        return rows, np.ascontiguousarray(table.T)
    return renumbered(rows), np.ascontiguousarray(table.take(rows.indices, axis=1).T)


def renumbered(rows: CsrRows) -> CsrRows:
    """Renumber the rows so that each entry is a separate feature."""
    return rows._replace(indices=np.arange(len(rows.indices), dtype=np.uint32))


@leaf
def score_row(
    indptr: Ints,
    indices: Array,
    values: Floats,
    r: int,
    w: Floats,
    first: int,
    stride: int,
    columns: int,
    out: Floats,
    at: int,
) -> None:
    """Set out[at + k] to the sum over row r's features f of value * w[first + f * stride + k].

    A feature's weights lie together, so the inner loop is contiguous. Unsigned indices spare the
    checks for wrapping around.
    """
    base, step, count, to = np.uint64(first), np.uint64(stride), np.uint64(columns), np.uint64(at)
    for k in range(count):
        out[to + k] = 0.0
    j, stop = np.uint64(indptr[r]), np.uint64(indptr[r + 1])
    one, two, three, four = np.uint64(1), np.uint64(2), np.uint64(3), np.uint64(4)
    while j + four <= stop:  # four features at once spare three loads and stores of `out`
        f0, f1 = base + indices[j] * step, base + indices[j + one] * step
        f2, f3 = base + indices[j + two] * step, base + indices[j + three] * step
        v0, v1, v2, v3 = values[j], values[j + one], values[j + two], values[j + three]
        for k in range(count):
            out[to + k] += v0 * w[f0 + k] + v1 * w[f1 + k] + v2 * w[f2 + k] + v3 * w[f3 + k]
        j += four
    while j < stop:
        f0, v0 = base + indices[j] * step, values[j]
        for k in range(count):
            out[to + k] += v0 * w[f0 + k]
        j += one


@kernel
def score_rows(rows: CsrRows, W: Floats) -> Floats:
    """Multiply each row by W, which has a row for each feature."""
    indptr, indices, values = rows
    count, columns = len(indptr) - 1, W.shape[1]
    w, out = W.ravel(), np.empty(count * columns)
    for r in range(count):
        score_row(indptr, indices, values, r, w, 0, columns, columns, out, r * columns)
    return out.reshape(count, columns)


@leaf
def row_dot(indices: Array, values: Floats, start: int, stop: int, w: Floats) -> float:
    total = 0.0
    for j in range(np.uint64(start), np.uint64(stop)):
        total += values[j] * w[indices[j]]
    return total


def row_matrix(rows: CsrRows, width: int) -> Any:
    """Return the rows as a matrix, which is dense if that takes no more than twice their memory."""
    indptr, indices, values = rows
    used, shape = slice(indptr[-1]), (len(indptr) - 1, width)
    matrix = sparse.csr_array((values[used], indices[used], indptr), shape)
    return matrix.toarray() if 3 * matrix.nnz > shape[0] * width else matrix


@kernel
def first_best(scores: Floats, offsets: Ints) -> Ints:
    """Return the position of the greatest score within each group."""
    best = np.zeros(len(offsets) - 1, np.int64)
    for i in range(len(best)):
        for r in range(offsets[i], offsets[i + 1]):
            if scores[r] > scores[offsets[i] + best[i]]:
                best[i] = r - offsets[i]
    return best
