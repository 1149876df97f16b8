"""The probability that a position's label is right, from its lead over the next best label.

An SVM's scores are not probabilities. A logistic curve (Platt 1999) is fitted on held-out data.
"""

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, log_expit

from latent_svm.kernels.arrays import Array, Floats, Groups, Mask, offsets_of
from latent_svm.parts.labels import Labels, one_for_each_part
from latent_svm.parts.packing import UNKNOWN

_LARGEST_LEAD = 1e6  # stands for infinity, where only one label is legal
_FLAT = np.zeros(3)


def fit_calibration(max_marginals: list[Floats], labels: Labels, classes: Array) -> Floats:
    """Fit the curve's parameters to the positions that have a label."""
    scores = np.concatenate(max_marginals)
    offsets = offsets_of([len(sentence) for sentence in max_marginals])
    codes = one_for_each_part(Groups(labels.codes, labels.offsets), offsets, "y")
    scores, truth = scores[codes != UNKNOWN], labels.distinct[codes[codes != UNKNOWN]]
    if not len(truth):
        raise ValueError("y holds no label to calibrate on.")
    return fit_curve(leads(scores), classes[scores.argmax(axis=1)] == truth)


def leads(max_marginals: Floats) -> Floats:
    """Return, for each position, the best label's score less the second best's."""
    second, best = np.sort(max_marginals, axis=1)[:, -2:].T
    return np.asarray(np.minimum(best - second, _LARGEST_LEAD))


def fit_curve(lead: Floats, right: Mask, prior: Floats = _FLAT, pull: float = 0.0) -> Floats:
    """Fit the logistic curve. Platt's soft targets keep it finite if all labels are right.

    With few leads, the curve stays near the `prior` one. `pull` is that prior's precision.
    """
    pull /= len(lead)
    hits, misses = right.sum(), (~right).sum()
    target, terms = np.where(right, (hits + 1) / (hits + 2), 1 / (misses + 2)), _terms(lead)

    def loss_and_gradient(curve: Floats) -> tuple[float, Floats]:
        z = terms @ curve
        loss = -np.mean(target * log_expit(z) + (1 - target) * log_expit(-z))
        away = curve - prior
        gradient = (expit(z) - target) @ terms / len(z) + pull * away
        return float(loss + pull * away @ away / 2), gradient

    rising = [(None, None), (0, None), (0, None)]
    return np.asarray(minimize(loss_and_gradient, prior, jac=True, bounds=rising).x)


def probability(max_marginals: Floats, curve: Floats) -> Floats:
    """Return, for each position of a sentence, the probability that its best label is right."""
    return curve_at(leads(max_marginals), curve)


def curve_at(lead: Floats, curve: Floats) -> Floats:
    """Return the probability that goes with each lead."""
    return np.asarray(expit(_terms(lead) @ curve))


def _terms(lead: Floats) -> Floats:
    return np.column_stack([np.ones(len(lead)), np.log1p(lead), np.minimum(lead, 10)])
