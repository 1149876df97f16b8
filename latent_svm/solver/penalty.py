"""The regulariser: |w|^2 / 2 + l1 |w|_1, under sign constraints.

The dual's v = sum alpha d is split as w + rest, where w is v shrunk towards 0 by `l1`, and 0 where
its sign is forbidden. The dual value is still sum alpha cost - |w|^2 / 2, so the gap stays true.
"""

from typing import Any, NamedTuple

import numpy as np

from latent_svm.kernels.arrays import Array, Floats
from latent_svm.kernels.jit import inner, kernel


class Penalty(NamedTuple):
    l1: float = 0.0
    signs: Array = np.empty(0, dtype=np.int8)  # 1, -1 or 0 (free) by weight; empty if all are free
    origin: Floats = np.empty(0)  # if not empty, the square is of w - origin, and v starts there

    @property
    def plain(self) -> bool:
        return self.smooth and not len(self.origin)

    @property
    def smooth(self) -> bool:
        return not (self.l1 or len(self.signs))

    def of(self, w: Floats) -> float:
        """Compute the penalty at weights whose signs are allowed."""
        away = w - self.origin if len(self.origin) else w
        return 0.5 * inner(away, away) + (self.l1 * float(np.abs(w).sum()) if self.l1 else 0.0)

    def allowed(self, w: Floats) -> Floats:
        """Return the nearest weights whose signs are allowed."""
        return np.where(self.signs * w < 0, 0.0, w) if len(self.signs) else w


@kernel
def shrink(penalty: Penalty, w: Floats, rest: Floats) -> None:
    """Split w + rest anew. `rest` is empty under a plain penalty."""
    for j in range(len(rest)):
        v, sign = w[j] + rest[j], penalty.signs[j] if len(penalty.signs) else 0
        rest[j] = v if sign * v < 0 else min(max(v, -penalty.l1), penalty.l1)
        w[j] = v - rest[j]


@kernel
def shrink_anew(penalty: Penalty, w: Floats, rest: Floats) -> None:
    """Split w as `shrink` does, when it holds sum alpha d."""
    for j in range(len(rest)):
        rest[j] = penalty.origin[j] if j < len(penalty.origin) else 0.0
    shrink(penalty, w, rest)


def joint_signs(size: int, *demands: Any) -> Array | None:
    """Return the signs that meet each demand: None, one sign for all weights, or one for each."""
    joint = None
    for demand in demands:
        if demand is None:
            continue
        signs = np.asarray(demand)
        if signs.shape not in ((), (size,)) or not np.isin(signs, (-1, 0, 1)).all():
            raise ValueError(f"signs must be 1, -1 or 0, or hold one for each of {size} weights.")
        joint = np.zeros(size) if joint is None else joint
        if len(clashes := np.flatnonzero(joint * signs < 0)):
            raise ValueError(
                f"signs[{clashes[0]}] is the opposite of the sign that the model needs."
            )
        joint = np.sign(joint + signs)
    return joint
