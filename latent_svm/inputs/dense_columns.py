"""Dense columns beside sparse ones, as word vectors are beside one-hot features.

As CSR entries they would take three times the memory, and no loop over them would vectorise. So a
table keeps one run of them apart, in 32 bits. Which features those are changes no weight's place
in `coef_`.
"""

from typing import Any

import numpy as np
from scipy import sparse

from latent_svm.inputs.rows import RowGroups, checked_matrix, many_rows_each
from latent_svm.kernels.arrays import Array, Floats, Ints, offsets_of, select_groups
from latent_svm.kernels.jit import kernel
from latent_svm.solver.terms import NO_DENSE, CsrRows, DenseColumns

_LARGEST = 100.0  # 32 bits round no value up to this by more than 4e-6
_FEWEST_ROWS, _LOOKED_AT = 256, 64
_BREAK_EVEN = 0.3  # the share of non-zeros from which a dense column is quicker
_LEAST_GAIN = 12.0  # in entries a row


def fit_in_32_bits(values: Array) -> bool:
    """Tell whether rounding is harmless to these values. It is not to times or prices, or NaN."""
    return bool(values.min(initial=0) >= -_LARGEST and values.max(initial=0) <= _LARGEST)


def with_dense_apart(table: RowGroups) -> RowGroups:
    """Move the run of mostly filled columns out of the table's own rows, if that saves time."""
    indptr, indices, values = table.rows
    if table.dense.values.size or len(indptr) <= _FEWEST_ROWS:
        return table
    first, width = _fullest_run(table.rows)
    if not width or not fit_in_32_bits(values[: indptr[-1]]):
        return table
    dense = np.zeros((len(indptr) - 1, width), np.float32)
    _move_out(indptr, indices, values, first, dense)
    rows = CsrRows(indptr, indices[: indptr[-1]].copy(), values[: indptr[-1]].copy())
    return table._replace(rows=rows, dense=DenseColumns(dense, first))


def _fullest_run(rows: CsrRows) -> tuple[int, int]:
    """Return the first feature and the width of the run that gains most as a matrix, or zeros."""
    some = np.linspace(0, len(rows.indptr) - 2, _LOOKED_AT).astype(np.int64)
    entries = rows.indices[select_groups(rows.indptr, some)[1]]
    features, counts = np.unique(entries, return_counts=True)
    filled = np.cumsum(counts) / _LOOKED_AT
    before = filled - counts / _LOOKED_AT - _BREAK_EVEN * features
    gains = filled - _BREAK_EVEN * (features + 1.0) - np.minimum.accumulate(before)
    if gains.max(initial=0) < _LEAST_GAIN:
        return 0, 0
    last = gains.argmax()
    first = int(features[before[: last + 1].argmin()])
    return first, int(features[last]) + 1 - first


@kernel
def _move_out(indptr: Ints, indices: Array, values: Floats, first: int, dense: Array) -> None:
    used, start = 0, 0
    for r in range(len(dense)):
        for j in range(start, indptr[r + 1]):
            if first <= indices[j] < first + dense.shape[1]:
                dense[r, indices[j] - first] += values[j]
            else:
                indices[used], values[used] = indices[j], values[j]
                used += 1
        start, indptr[r + 1] = indptr[r + 1], used


def all_sparse(table: RowGroups) -> RowGroups:
    """Put the dense columns back among the others, for code that reads only CSR."""
    if not table.dense.values.size:
        return table
    (indptr, indices, values), dense = table.rows, table.dense.values
    row, j = np.nonzero(dense)
    rows = CsrRows(
        indptr + offsets_of(np.bincount(row, minlength=len(dense))),
        np.insert(indices[: indptr[-1]], indptr[row + 1], j + table.dense.first),
        np.insert(values[: indptr[-1]], indptr[row + 1], dense[row, j]),
    )
    return table._replace(rows=rows, dense=NO_DENSE)


def holds_pairs(X: Any) -> bool:
    """Tell whether these samples are pairs of a sparse matrix and a dense one."""
    return isinstance(X, list | tuple) and any(map(_is_pair, X[:1]))


def _is_pair(sample: Any) -> bool:
    return isinstance(sample, list | tuple) and len(sample) == 2 and sparse.issparse(sample[0])


def width_of_pairs(X: Any) -> int:
    """Return the number of features in the first pair."""
    return sum(checked_matrix(x, "X[0]", allow_empty=True).shape[-1] for x in X[0])


def side_by_side(X: Any, width: int) -> RowGroups:
    """Read pairs of a sparse matrix and a dense one, whose columns follow those of the first."""
    for i, pair in enumerate(X):
        if not _is_pair(pair) or not isinstance(pair[1], np.ndarray) or pair[1].ndim != 2:
            raise ValueError(f"X[{i}] must be a pair of a sparse matrix and a 2-D NumPy array.")
        expected = (pair[0].shape[0], X[0][1].shape[1])
        if pair[1].shape != expected or pair[1].dtype.kind not in "biuf":
            raise ValueError(f"X[{i}][1] must hold numbers in the shape {expected}.")
    dense = np.concatenate([pair[1] for pair in X], dtype=np.float32)
    if not fit_in_32_bits(dense) or width != width_of_pairs(X):  # this way names any fault
        joined = [sparse.hstack([x, vectors.astype(float)], "csr") for x, vectors in X]
        return many_rows_each(joined, width, False, allow_empty=True)
    table = many_rows_each([pair[0] for pair in X], width - dense.shape[1], False, allow_empty=True)
    return table._replace(width=width, dense=DenseColumns(dense, table.width))
