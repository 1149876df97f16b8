"""Paired differences, with intervals over both seeds and test clusters.

Let d[s, k] be an arm's lead under seed s on cluster k. Seeds and clusters are crossed samples, so

    Var(mean d) = Var(seed means) / S + max(0, Var(cluster means) / K - residual / (S K)),

where the residual mean square is taken out once because both terms hold it. The degrees of freedom
are Satterthwaite's, and the level is divided by the number of arms (Bonferroni).
"""

from typing import NamedTuple

import numpy as np
from scipy import stats

from curricula.learner import Floats

ALPHA = 0.05


class Difference(NamedTuple):
    mean: float
    low: float | None  # None with one seed
    high: float | None


def difference(leads: Floats, sizes: Floats, arms: int) -> Difference:
    """`leads` has a row a seed, and for each cluster the lead summed over its `sizes` samples."""
    (seeds, clusters), by_seed = leads.shape, leads.sum(axis=1) / sizes.sum()
    mean = float(by_seed.mean())
    if seeds < 2:
        return Difference(mean, None, None)
    variance = by_seed.var(ddof=1) / seeds
    doubt = variance**2 / (seeds - 1)
    if clusters > 1:
        centred = (leads - by_seed[:, None] * sizes) / sizes.mean()  # a ratio, to first order
        by_cluster = centred.mean(axis=0)
        residual = ((centred - by_cluster) ** 2).sum() / ((seeds - 1) * (clusters - 1))
        own = by_cluster.var(ddof=1) / clusters
        variance += max(0.0, own - residual / (seeds * clusters))
        doubt += own**2 / (clusters - 1)
    if variance < 1e-24:
        return Difference(mean, mean, mean)
    freedom = max(variance**2 / doubt, min(seeds, max(clusters, 2)) - 1)
    half = float(stats.t.ppf(1 - ALPHA / (2 * arms), freedom) * np.sqrt(variance))
    return Difference(mean, mean - half, mean + half)


def verdict(from_none: Difference | None, from_random: Difference | None, sign: int = 1) -> str:
    """`sign` is -1 where lower is better."""

    def side(d: Difference | None) -> int | None:
        if d is None or d.low is None or d.high is None:
            return None
        return sign * ((d.low > 1e-12) - (d.high < -1e-12))

    none, random = side(from_none), side(from_random)
    if none is None:
        return "too few seeds" if from_none else "not compared with none"
    if none < 0:
        return "hurts"
    if none > 0:
        return {1: "helps", None: "beats none"}.get(random, "beats none, not random")
    return {1: "beats random, not none", -1: "worse than random"}.get(
        random or 0, "no clear effect"
    )
