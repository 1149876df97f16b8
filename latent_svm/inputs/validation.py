"""Checks on the estimator's arguments. Each error names the argument."""

from collections.abc import Mapping, Set
from typing import Any, cast

import numpy as np
from scipy import sparse
from sklearn.utils.validation import column_or_1d

from latent_svm.kernels.arrays import Array, Floats, Ints


def count(samples: Any, name: str) -> int:
    """Count the samples, of which there must be at least one."""
    if samples is None:
        if name != "y":
            raise ValueError(f"{name} is None, where samples are expected.")
        raise ValueError("LatentSSVM requires y to be passed, but the target y is None.")
    if isinstance(samples, Mapping | Set) and not hasattr(samples, "tocsr"):  # dok is a dict
        raise ValueError(f"{name} must be a sequence of samples, not a {type(samples).__name__}.")
    shape = getattr(samples, "shape", None)
    if not shape and not hasattr(samples, "__len__") and hasattr(samples, "__array__"):
        shape = np.asarray(samples).shape
    try:
        n = int(shape[0]) if shape else len(samples)
    except TypeError:
        raise ValueError(f"{name} must be a sequence of samples.") from None
    if n == 0:
        raise ValueError(f"{name} is empty: it has 0 samples, and at least 1 is required.")
    return n


def check_lengths(X: Any, y: Any, latent_init: Any = None) -> int:
    n = count(X, "X")
    others = {"y": y} if latent_init is None else {"y": y, "latent_init": latent_init}
    for name, samples in others.items():
        if count(samples, name) != n:
            raise ValueError(f"X has {n} samples but {name} has {count(samples, name)}.")
    return n


def check_finite(X: Any) -> None:
    """Refuse NaN and infinity in those samples that are arrays of floats."""
    listed = isinstance(X, list | tuple)
    for i, part in enumerate(X if listed else [X]):
        if isinstance(part, np.ndarray) and part.dtype.kind == "f" and not np.isfinite(part).all():
            sample = i if listed else np.argwhere(~np.isfinite(part))[0, 0]
            raise ValueError(f"X[{sample}] holds NaN or infinity.")


def as_labels(values: Any, name: str) -> Array:
    """Make an array of labels, and refuse a NaN that NumPy would turn into the string "nan"."""
    try:
        labels = np.asarray(values)
    except ValueError:
        raise ValueError(f"{name} is ragged, where single labels are expected.") from None
    if labels.dtype.kind in "UO" and labels.ndim == 1 and getattr(values, "dtype", "O") == "O":
        missing = any(
            value is None or (isinstance(value, float) and value != value) for value in values
        )
    else:
        missing = labels.dtype.kind == "f" and not np.isfinite(labels).all()
    if missing:
        raise ValueError(f"{name} holds None, NaN or infinity.")
    return labels


def label_column(y: Any, warn: bool = False) -> Array:
    """Call scikit-learn's `column_or_1d` only if needed, since it takes a tenth of a small fit."""
    is_plain = type(y) is np.ndarray and y.ndim == 1 and y.dtype.kind in "biuU"
    return cast(Array, y if is_plain else column_or_1d(y, warn=warn))


def is_plain_matrix(X: Any, dtypes: list[Any], read: bool = True) -> bool:
    """Tell whether scikit-learn's validation would pass X, or its form alone if not `read`."""
    is_matrix = type(X) in (np.ndarray, np.memmap, sparse.csr_array, sparse.csr_matrix)
    if not (is_matrix and X.ndim == 2 and 0 not in X.shape and X.dtype in dtypes):
        return False
    with np.errstate(all="ignore"):
        return not read or bool(np.isfinite((X.data if sparse.issparse(X) else X).sum()))


def check_sparse(matrix: Any, name: str) -> None:
    """Check the index arrays of a sparse matrix, which SciPy's C code trusts unchecked."""
    sound = True
    if matrix.format in ("csr", "csc") and matrix.ndim == 2:
        lines, limit = matrix.shape if matrix.format == "csr" else matrix.shape[::-1]
        offsets, indices = matrix.indptr, matrix.indices
        sound = (
            offsets.shape == (lines + 1,)
            and offsets[0] == 0
            and (offsets[1:] >= offsets[:-1]).all()
            and offsets[-1] <= len(indices) == len(matrix.data)
            and _within(indices[: offsets[-1]], limit)
        )
    elif matrix.format == "coo":
        same_length = all(len(axis) == len(matrix.data) for axis in matrix.coords)
        sound = same_length and all(map(_within, matrix.coords, matrix.shape))
    elif matrix.format in ("bsr", "lil") and matrix.ndim == 2:
        try:
            (matrix.copy() if matrix.format == "bsr" else matrix.tocsr()).check_format()
        except ValueError:
            sound = False
    if not sound:
        raise ValueError(f"{name} is a malformed sparse matrix: its indices do not fit its shape.")


def _within(indices: Any, limit: int) -> bool:
    return not len(indices) or bool(0 <= indices.min() <= indices.max() < limit)


def check_vector(values: Any, length: int, name: str) -> Floats:
    """Return a copy of `values` as `length` finite floats."""
    try:
        vector = np.array(np.asarray(values), dtype=np.float64)
    except (TypeError, ValueError):
        raise ValueError(f"{name} must hold {length} numbers.") from None
    if vector.shape != (length,):
        raise ValueError(f"{name} must have shape ({length},), not {vector.shape}.")
    if not np.isfinite(vector).all():
        raise ValueError(f"{name} holds NaN or infinity.")
    return vector


def check_coef(coef: Any, length: int) -> Floats:
    """Return `coef` as `length` floats. It is neither copied nor read if it is that already."""
    if isinstance(coef, np.ndarray) and coef.dtype == np.float64 and coef.shape == (length,):
        return coef
    return check_vector(coef, length, "coef_")


def check_finite_coef(weights: Floats) -> Floats:
    """Check that the part of `coef_` that a prediction uses is finite."""
    if not np.isfinite(weights).all():
        raise ValueError("coef_ holds NaN or infinity.")
    return weights


def check_weights(sample_weight: Any, n: int, name: str = "sample_weight") -> Floats:
    if sample_weight is None:
        return np.ones(n)
    weights = check_vector(sample_weight, n, name)
    if weights.min() < 0:
        raise ValueError(f"{name} holds a negative weight.")
    if weights.max() == 0:
        raise ValueError(f"{name} is all zero: at least one weight must be non-zero.")
    return weights


def whole_numbers(values: Any) -> Ints | None:
    """Return `values` as an array, or None if they are ragged or not all whole numbers."""
    try:
        array = np.asarray(values)
    except ValueError:
        return None
    whole = array.dtype.kind in "iu" or (
        array.dtype.kind == "f" and ((np.abs(array) < 2**53) & (array == array.round())).all()
    )
    return array.astype(np.int64, copy=False) if whole else None


def check_indices(values: Any, limits: Array, name: str, of: str) -> Ints:
    """Check that `values` holds one whole number below each limit."""
    try:
        indices = np.asarray(values)
    except ValueError:
        indices = np.empty(0)
    if (
        indices.shape != limits.shape
        or indices.dtype.kind not in "biuf"
        or not ((indices >= 0) & (indices < limits) & (indices == np.floor(1.0 * indices))).all()
    ):
        raise ValueError(f"{name} must hold the index of {of}.")
    return indices.astype(np.int64)


def is_frame(part: Any) -> bool:
    """Tell whether `part` is a pandas data frame."""
    return hasattr(part, "iloc") and part.ndim == 2


def is_list(part: Any) -> bool:
    """Tell whether `part` holds further items, as opposed to being a number, string or dict."""
    if sparse.issparse(part):
        return True
    is_item = isinstance(part, str | bytes | Mapping) or getattr(part, "ndim", 1) == 0
    return hasattr(part, "__len__") and not is_item


def first_item(part: Any) -> tuple[Any, int] | None:
    """Find the first number, string or dict in `part`, and how many indices lead to it."""
    if not is_list(part):
        return part, 0
    if sparse.issparse(part) or is_frame(part):
        return 0.0, part.ndim
    for inner in part:
        if found := first_item(inner):
            return found[0], found[1] + 1
    return None


def string_columns(part: Any) -> list[str]:
    """List the column names of a data frame, or none unless all of them are strings."""
    columns = list(getattr(part, "columns", ()))
    return columns if all(isinstance(name, str) for name in columns) else []
