"""The checks on a padded batch: its scores, its mask and its labels."""

from numbers import Integral
from typing import Any

import numpy as np

from latent_svm.kernels.arrays import Array, Floats, Ints, Mask

NO_LABEL = -100  # as torch marks it
_MOST_BEST = 10_000


def as_scores(values: Any, name: str) -> Floats:
    """Copy real numbers into the one form that the kernels take."""
    array = np.asarray(values)
    if array.dtype.kind not in "fiu":
        raise ValueError(f"{name} must hold real numbers, not {array.dtype}.")
    return array.astype(np.float64, order="C")


def as_mask(mask: Any, shape: tuple[int, ...]) -> Mask:
    """Check a mask of booleans, or of 0 and 1. Without one, every position counts."""
    if mask is None:
        return np.ones(shape, dtype=bool)
    given = np.asarray(mask)
    if given.shape != shape:
        raise ValueError(f"mask must have the shape {shape}, to match scores, not {given.shape}.")
    kept: Mask = given.astype(bool, order="C")
    if given.dtype.kind != "b" and (kept != given).any():
        raise ValueError("mask must hold only True and False, or 1 and 0. True keeps a position.")
    return kept


def labels_within(labels: Array, mask: Mask, count: int, name: str) -> tuple[Ints, bool]:
    """Return the labels within the mask, end to end, and whether all of them are known."""
    if labels.shape != mask.shape:
        raise ValueError(
            f"{name} must have the shape {mask.shape}, to match scores, not {labels.shape}."
        )
    if labels.dtype.kind not in "iu":
        raise ValueError(f"{name} must hold whole numbers, not {labels.dtype}.")
    kept = labels[mask].astype(np.int64, copy=False)
    if not len(kept) or 0 <= kept[kept.view(np.uint64).argmax()] < count:  # negatives read as huge
        return kept, True
    if len(wrong := np.flatnonzero((kept >= count) | ((kept < 0) & (kept != NO_LABEL)))):
        i, t = np.argwhere(mask)[wrong[0]]
        raise ValueError(
            f"{name}[{i}, {t}] is {labels[i, t]}, but must be from 0 to {count - 1}, or {NO_LABEL} "
            "if it is unknown. Leave padding out by the mask."
        )
    return kept, False


def check_n(n: int) -> None:
    """Check how many outputs are asked for."""
    if not isinstance(n, Integral) or not 1 <= n <= _MOST_BEST:
        raise ValueError(f"n must be a whole number from 1 to {_MOST_BEST}, not {n!r}.")


def check_totals(totals: Floats, output: str) -> None:
    """Raise unless each sample has an output with a finite score."""
    if np.count_nonzero(finite := np.isfinite(totals)) < len(totals):
        i = finite.argmin()
        if totals[i] == -np.inf:
            raise ValueError(f"Sample {i} has no {output}: each is forbidden or scores -inf.")
        raise ValueError(f"The scores of sample {i} are too large to add up.")
