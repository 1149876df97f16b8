"""Paired differences, with intervals over both seeds and test clusters.

Let d[s, k] be an arm's lead under seed s on cluster k. Seeds and clusters are crossed samples, so

    Var(mean d) = A + max(0, B - E),   A = Var(seed means) / S,   B = Var(cluster means) / K,

where E, the residual mean square over S K, is taken out once because both terms hold it. Each term
gets the t quantile of its own degrees of freedom (Banerjee), as pooling them fails with few seeds.
The level is divided by the number of arms (Bonferroni).
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri, stdtrit

from curricula.learners.protocol import Floats

ALPHA = 0.05
ROUNDING = 1e-12  # a lead smaller than this is no lead


class Difference(NamedTuple):
    """A mean lead, and the ends of its interval."""

    mean: float
    low: float | None  # None with one seed
    high: float | None


def difference(leads: Floats, sizes: Floats, arms: int, step: float = 0.0) -> Difference:
    """Compute a mean lead and its interval.

    `leads` has a row for each seed, with the lead on each cluster summed over its `sizes` samples.
    Scores that come in multiples of `step` can agree by chance, so the variance is at least that of
    rounding to `step`.
    """
    seeds, clusters = leads.shape
    by_seed = leads.sum(axis=1) / sizes.sum()
    mean = float(by_seed.mean())
    if seeds < 2:
        return Difference(mean, None, None)

    def squared_quantile(count: int) -> float:
        return float(stdtrit(count - 1, 1 - ALPHA / (2 * arms))) ** 2

    square = squared_quantile(seeds) * max(by_seed.var(ddof=1), step**2 / 6) / seeds
    if clusters > 1:
        centred = (leads - by_seed[:, None] * sizes) / sizes.mean()  # a ratio, to first order
        by_cluster, quantile = centred.mean(axis=0), squared_quantile(clusters)
        residual = ((centred - by_cluster) ** 2).sum() / ((seeds - 1) * (clusters - 1))
        shared, between = residual / (seeds * clusters), by_cluster.var(ddof=1) / clusters
        square = max(square, quantile * shared) + quantile * max(0.0, between - shared)
    return Difference(mean, mean - float(square) ** 0.5, mean + float(square) ** 0.5)


def standard_error(values: Sequence[float]) -> float | None:
    """Compute the standard error of the values' mean, or give None for a single value."""
    return float(np.std(values, ddof=1) / len(values) ** 0.5) if len(values) > 1 else None


def side_of_zero(lead: Difference | None) -> int | None:
    """Give 1 if the interval is above zero, -1 if below, 0 if across, and None without one."""
    if lead is None or lead.low is None or lead.high is None:
        return None
    if lead.low > ROUNDING:
        return 1
    return -1 if lead.high < -ROUNDING else 0


def findable(low: float, high: float, arms: int) -> float:
    """Compute the least true gain that an interval this wide would show four times in five."""
    return float((high - low) / 2 * (1 + ndtri(0.8) / -ndtri(ALPHA / (2 * arms))))


def verdict(
    from_none: Difference | None,
    from_random: Difference | None,
    from_early_stop: Difference | None,
    sign: int = 1,
) -> str:
    """Say what an arm's leads over the three controls show. `sign` is -1 where lower is better."""
    if from_none is None:
        return "not compared with none"
    better, worse = sign, -sign
    against_none = side_of_zero(from_none)
    against_random = side_of_zero(from_random)
    if against_none is None:
        return "too few seeds"
    if against_none == worse:
        return "hurts"
    if against_none == better:
        if from_early_stop and side_of_zero(from_early_stop) != better:
            return "beats none, not early stopping"
        if against_random is None:
            return "beats none"
        if against_random != better:
            return "beats none, not random"
        return "helps" if from_early_stop else "beats none and random"
    if against_random == better:
        return "beats random, not none"
    return "worse than random" if against_random == worse else "no clear effect"
