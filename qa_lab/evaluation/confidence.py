"""From option scores to probabilities: p is proportional to exp(-gap ** power / temperature).

The gap is an option's distance from the best. At power 1 this is the softmax. A max-margin model
wants less: small leads mean more than the softmax allows, and large ones less.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from latent_svm.kernels import Floats, Ints
from qa_lab.evaluation.metrics import credit
from qa_lab.reports import Calibration

_BINS, _DRAWS = 10, 1000


class Curve(NamedTuple):
    temperature: float = 1.0
    power: float = 1.0

    def probabilities(self, scores: Floats) -> Floats:
        """Turn the scores along the last axis into probabilities."""
        gaps = scores.max(axis=-1, keepdims=True) - scores
        odds = np.exp(-(gaps**self.power) / self.temperature)
        return np.asarray(odds / odds.sum(axis=-1, keepdims=True))


def fit_curve(scores: Sequence[Floats], answers: Ints, bends: bool = True) -> Curve:
    """Find the likeliest curve for held-out scores. Priors on the logarithms steady small sets."""
    from scipy.optimize import minimize  # slow to import, and only training needs it

    if not len(answers):
        return Curve()
    gaps = np.full((len(scores), max(map(len, scores))), np.inf)
    for row, values in zip(gaps, scores, strict=True):
        row[: len(values)] = values.max() - values

    def loss(logs: Floats) -> float:
        scaled = gaps ** np.exp(logs[1]) / np.exp(logs[0])
        surprise = np.log(np.exp(-scaled).sum(axis=1)) + scaled[np.arange(len(gaps)), answers]
        return float(surprise.sum() + 0.5 * logs[0] ** 2 + 0.5 * (logs[1] / 0.3) ** 2)

    bounds = [(-6, 6), (-1.5, 1) if bends else (0, 0)]
    return Curve(*np.exp(minimize(loss, np.zeros(2), bounds=bounds).x).tolist())


def calibration(scores: Sequence[Floats], answers: Ints, curve: Curve) -> Calibration:
    """Measure how far the confidences can be believed.

    The error is the mean gap between confidence and accuracy in bins of equal mass.
    `error_if_perfect` is its 95% range if every answer were right with just its confidence.
    """
    chances = [curve.probabilities(row) for row in scores]
    confidence, right = np.array([p.max() for p in chances]), credit(scores, answers)[0]
    order = np.argsort(-confidence, kind="stable")
    confidence, right, n = confidence[order], right[order], len(order)
    starts = np.unique(np.arange(_BINS) * n // _BINS)

    def error(outcomes: Any) -> float:
        return float(np.abs(np.add.reduceat(outcomes - confidence, starts)).sum() / n)

    rng = np.random.default_rng(0)
    perfect = [error(rng.random(n) < confidence) for _ in range(_DRAWS)]
    return {
        "error": error(right),
        "error_if_perfect": np.quantile(perfect, [0.025, 0.975]).tolist(),
        "brier": float(
            np.mean([p @ p - 2 * p[k] + 1 for p, k in zip(chances, answers, strict=True)])
        ),
        "accuracy_at_coverage": {
            str(share): float(right[: max(1, round(share * n))].mean()) for share in (0.5, 0.8)
        },
    }
