"""The training rows, read where they lie, and the place of each weight.

For dense rows w holds each class's weights together, so that a step runs along vector registers.
For sparse rows it holds each feature's weights together, so that a feature costs one trip to
memory. The intercept always has a place after the last feature, which stays 0 if there is none.
"""

import mmap
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from latent_svm.kernels.arrays import Array, Floats, Ints
from latent_svm.kernels.jit import kernel

LINE = 8  # weights in one line of the processor's cache
_SMALL = 500_000  # entries of X
_COPIED = range(2**21, 2**24)  # entries; fewer stay in the cache, and more would cost much memory


class TrainingRows(NamedTuple):
    """The weight of feature f in class k is w[f * feature_step + k * class_step]."""

    indptr: Ints
    indices: Array | None  # uint32, or None if the rows are dense
    values: Array  # float32 or float64
    width: int  # the number of features, not counting the intercept
    intercept: float  # 1 if there is one, else 0
    classes: int  # those that have weights
    feature_step: int
    class_step: int


def rows_of(matrix: Any, intercept: bool, classes: int) -> TrainingRows:
    """Share the memory of a C-ordered or CSR matrix, so that a memory map is not read in."""
    n, width = matrix.shape
    if sparse.issparse(matrix) and n * width <= _SMALL:
        matrix = matrix.toarray()  # so that the weights do not depend on how X was stored
    if not sparse.issparse(matrix) and _suits_dense_rows(matrix, classes):
        indptr, indices, values = np.arange(n + 1) * width, None, matrix.ravel()
        steps = 1, (width // LINE + 1) * LINE
    else:
        csr = matrix.tocsr() if sparse.issparse(matrix) else sparse.csr_array(matrix)
        indptr, values = csr.indptr.astype(np.int64), csr.data
        indices, steps = _read_only(csr.indices, np.int32).view(np.uint32), (classes, 1)
    values = _read_only(values, np.float32 if values.dtype == np.float32 else np.float64)
    return TrainingRows(indptr, indices, values, width, float(intercept), classes, *steps)


def _suits_dense_rows(matrix: Array, classes: int) -> bool:
    """Tell whether dense rows are quicker.

    They are not if most entries are 0, or if there are few features and far more classes.
    """
    some = matrix[:: 1 + len(matrix) // 64] != 0
    return bool(np.count_nonzero(some) > some.size / 12 and matrix.shape[1] >= min(16, classes / 4))


def _read_only(values: Array, dtype: Any) -> Array:
    """Make a read-only view, so that numba need not also compile for writable arrays."""
    view = np.ascontiguousarray(values, dtype).view()
    view.flags.writeable = False
    return view


def zero_weights(rows: TrainingRows) -> Floats:
    """Return w = 0. It begins a line of the cache, and may be read a line past its last weight."""
    size = rows.classes * max(rows.width + 1, rows.class_step) + LINE
    space = np.zeros(size + LINE)
    return space[-space.ctypes.data // space.itemsize % LINE :][:size]


def as_table(rows: TrainingRows, w: Floats) -> Floats:
    """Return a view of w with a row for each feature and any intercept, and a column a class."""
    table = w[:-LINE].reshape(rows.classes, -1).T if rows.indices is None else w[:-LINE]
    return table.reshape(-1, rows.classes)[: rows.width + int(rows.intercept)]


def with_rough_copy(rows: TrainingRows) -> tuple[TrainingRows, Floats]:
    """Return the rows that sweeps should read, and their squared lengths, which must be finite.

    With one weight vector, sweeps wait on memory. They then read a copy in 32 bits if that pays.
    """
    wide = rows.classes == 1 and rows.indices is None and rows.values.dtype == np.float64
    if wide and len(rows.values) in _COPIED and not _is_mapped(rows.values):
        with np.errstate(all="ignore"):
            copy = rows._replace(values=_read_only(rows.values, np.float32))
        if 1e-30 < (squares := _squared_lengths(copy)).max() < 1e30:
            return copy, squares + rows.intercept
    squares = _squared_lengths(rows)
    if not (finite := np.isfinite(squares)).all():
        i = finite.argmin()
        if not np.isfinite(rows.values[rows.indptr[i] : rows.indptr[i + 1]]).all():
            raise ValueError(f"X[{i}] holds NaN or infinity.")
        raise ValueError("X holds values too large to be squared.")
    return rows, squares + rows.intercept


def _is_mapped(array: Any) -> bool:
    while isinstance(array, np.ndarray | memoryview):
        array = array.base if isinstance(array, np.ndarray) else array.obj
    return isinstance(array, mmap.mmap)


def _squared_lengths(rows: TrainingRows) -> Floats:
    squares = np.empty(len(rows.indptr) - 1)
    if rows.indices is None:
        _dense_squares(rows.values.reshape(-1, rows.width), squares)
    else:
        _sparse_squares(rows.indptr, rows.indices, rows.values, np.zeros(rows.width, "i4"), squares)
    return squares


@kernel
def _dense_squares(matrix: Array, out: Floats) -> None:
    for i in range(len(out)):
        total = 0.0
        for j in range(matrix.shape[1]):
            value = np.float64(matrix[i, j])
            total += value * value
        out[i] = total


@kernel
def _sparse_squares(indptr: Ints, indices: Array, values: Array, seen: Array, out: Floats) -> None:
    """Write each squared length. It is too large if a row names a feature twice, which is safe."""
    for i in range(len(out)):
        start, stop, total, most = np.uint64(indptr[i]), np.uint64(indptr[i + 1]), 0.0, 1
        for j in range(start, stop):
            value = np.float64(values[j])
            times = seen[indices[j]] = seen[indices[j]] + 1
            total, most = total + value * value, times if times > most else most
        for j in range(start, stop):
            seen[indices[j]] = 0
        out[i] = total * most
