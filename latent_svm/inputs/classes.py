"""Class labels: their codes, their weights, and the cost of each mistake."""

import warnings
from collections.abc import Mapping
from typing import Any

import numpy as np
from sklearn.utils.multiclass import type_of_target
from sklearn.utils.validation import column_or_1d

from latent_svm.inputs.validation import (
    check_weights,
)
from latent_svm.kernels.arrays import Array, Floats, Ints


def check_named(given: Mapping[Any, Any], classes: Array, name: str) -> None:
    """Refuse a setting that misspells a label. A fold of the data may well lack one label."""
    labels = classes.tolist()
    if not (absent := [label for label in given if label not in labels]):
        return
    spellings = {str(label).casefold() for label in labels}
    message = f"{name} names {absent}, which y does not hold"
    if any(str(label).casefold() in spellings for label in absent):
        raise ValueError(f"{message}. Its labels are {labels!r:.200}.")
    warnings.warn(f"{message}, so that part of it is not used.", UserWarning, stacklevel=2)


def classes_of(y: Array) -> Array:
    try:
        classes = np.unique(y) if y.dtype.kind not in "iu" else _distinct_numbers(y)
    except TypeError:
        raise ValueError("y mixes labels of different types.") from None
    if y.dtype.kind not in "biuU" and type_of_target(classes) not in ("binary", "multiclass"):
        raise ValueError("Unknown label type: y must hold class labels, not continuous values.")
    if len(classes) < 2:
        raise ValueError("y holds only one class, and at least 2 classes are needed.")
    return classes


def _distinct_numbers(y: Array) -> Array:
    """Do as `np.unique`, but by counting if the numbers are small, which is far quicker."""
    if len(y) and y.min() >= 0 and y.max() < len(y):
        return np.flatnonzero(np.bincount(y.astype(np.intp))).astype(y.dtype)
    return np.unique(y)


def encode(y: Array, classes: Array) -> Ints:
    are_codes = y.dtype.kind in "iu" and classes.dtype.kind in "iu" and len(y) and classes[0] == 0
    if are_codes and y.min() >= 0 and y.max() <= classes[-1] == len(classes) - 1:
        return y.astype(np.int64)
    try:
        codes = np.searchsorted(classes, y).clip(max=len(classes) - 1)
    except TypeError:
        codes = np.zeros(len(y), dtype=np.int64)
    if len(unseen := y[classes[codes] != y]):
        raise ValueError(f"y holds the label {unseen[0]}, which was not seen in training.")
    return codes


def class_weighted(sample_weight: Floats, class_weight: Any, y: Any, classes: Array) -> Floats:
    """Multiply each sample's weight by the weight of its class."""
    if class_weight is None:
        return sample_weight
    y = column_or_1d(y)
    codes, k = encode(y, classes), len(classes)
    if isinstance(class_weight, dict):
        names = classes.tolist()
        if set(names) - set(class_weight):
            check_named(class_weight, classes, "class_weight")
        factors = np.array([class_weight.get(name, 1.0) for name in names], dtype=float)
    elif isinstance(class_weight, str) and class_weight == "balanced":
        totals = np.bincount(codes, sample_weight, k)
        factors = totals.sum() / k / np.where(totals > 0, totals, np.inf)
    else:
        raise ValueError('class_weight must be a dict from label to weight, or "balanced".')
    return check_weights(sample_weight * factors[codes], len(y), "class_weight")


def cost_matrix(cost: Any, classes: Array) -> Floats:
    """Build the (true, predicted) matrix from None, a cost for each true label, or a matrix."""
    return in_full(mistake_costs(cost, classes))


def in_full(costs: Floats) -> Floats:
    """Return the square matrix that `mistake_costs` stands for."""
    return costs * (1 - np.eye(len(costs)))


def mistake_costs(cost: Any, classes: Array) -> Floats:
    """Build `cost_matrix`, but with one column if a cost depends on the truth alone."""
    k = len(classes)
    if isinstance(cost, Mapping):
        check_named(cost, classes, "cost")
        cost = [cost.get(label, 1.0) for label in classes.tolist()]
    try:
        matrix = np.ones(k) if cost is None else np.array(cost, dtype=np.float64, order="C")
    except (TypeError, ValueError):
        raise ValueError("cost must hold numbers.") from None
    if matrix.shape not in ((k,), (k, k)):
        raise ValueError(f"cost must have shape ({k},) or ({k}, {k}), not {matrix.shape}.")
    costs_truth = matrix.ndim == 2 and matrix.diagonal().any()
    if not np.isfinite(matrix).all() or matrix.min() < 0 or costs_truth:
        raise ValueError("cost must be finite, not negative, and zero for the true label.")
    return matrix.reshape(k, -1)
