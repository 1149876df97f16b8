"""From option scores to probabilities: a softmax at one fitted temperature."""

from collections.abc import Sequence

import numpy as np
from scipy.optimize import minimize_scalar

from latent_svm.arrays import Floats, Ints


def probabilities(scores: Floats, temperature: float) -> Floats:
    odds = np.exp((scores - scores.max()) / temperature)
    return np.asarray(odds / odds.sum())


def fit_temperature(scores: Sequence[Floats], answers: Ints) -> float:
    """The likeliest on held-out scores. A standard normal prior on its log steadies small sets."""
    if not len(answers):
        return 1.0
    table = np.full((len(scores), max(map(len, scores))), -np.inf)
    for row, values in zip(table, scores, strict=True):
        row[: len(values)] = values - values.max()

    def loss(log_temperature: float) -> float:
        scaled = table / np.exp(log_temperature)
        surprise = np.log(np.exp(scaled).sum(axis=1)) - scaled[np.arange(len(table)), answers]
        return float(surprise.sum() + 0.5 * log_temperature**2)

    return float(np.exp(minimize_scalar(loss, bounds=(-6, 6), method="bounded").x))
