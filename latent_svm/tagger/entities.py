"""Entities with their offsets, and the probability that each is right.

An entity's lead is the best sequence's score less that of the best sequence without this entity.
A logistic curve, fitted on sentences that the chain has not seen, makes a probability of it.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from latent_svm.estimator import LatentSSVM
from latent_svm.kernels.arrays import Floats
from latent_svm.models.chain.confidence import fit_curve, leads
from latent_svm.text.schemes import Span, spans_of, standard

# It serves where no sentence can be held out, and is the prior of every fitted curve. It was fitted
# on Spanish names and English chunks, with taggers of 25 to 6,000 sentences and several C.
STANDARD_CURVE = np.array([-1.2, 4.4, 0.0])
# The prior's precisions. Sentences held out of train share documents, and so names, with the rest.
# A few hundred of their spans make a tagger look surer than it is on new text.
_PULL_ON_DEV, _PULL_ON_TRAIN = 15.0, 100.0


@dataclass(frozen=True)
class Entity:
    """A span of a text.

    Attributes
    ----------
    start, end : int
        Its place in the text as it was passed, in characters.
    type : str
        Such as ``"PER"``.
    text : str
        The characters from `start` to `end`.
    confidence : float
        The probability that both its bounds and its type are right.
    """

    start: int
    end: int
    type: str
    text: str
    confidence: float


def span_leads(
    svm: LatentSSVM, X: Any, predicted: Sequence[Sequence[str]]
) -> Iterator[dict[Span, float]]:
    """Yield the spans of each sentence's predicted tags, with their leads.

    In BIOES a span is lost just if one of its own tags changes, so its lead is the least of
    theirs. In a scheme that marks no ends, it is also lost if the next word joins it.
    """
    classes = list(map(standard, svm.model_.classes_.tolist()))
    marks_ends = (svm.model_.scheme_ or "").startswith(("BIOES", "BILOU", "BMES"))
    for scores, tags in zip(svm.decision_function(X), predicted, strict=True):
        by_word, found = leads(scores), {}
        for start, end, kind in spans_of(tags):
            lead = by_word[start:end].min()
            inside = f"I-{kind}" if kind else "I"
            if not marks_ends and end < len(tags) and inside in classes:
                lead = min(lead, scores[end].max() - scores[end, classes.index(inside)])
            found[start, end, kind] = float(lead)
        yield found


def fitted_curve(svm: LatentSSVM, X: Any, gold: Sequence[Sequence[Any]], is_dev: bool) -> Floats:
    """Fit the curve to held-out sentences. A span at or beside an unknown tag is left out."""
    predicted = [list(map(str, tags)) for tags in svm.predict(X)]
    lead, right = [], []
    for found, tags in zip(span_leads(svm, X, predicted), gold, strict=True):
        true = set(spans_of([tag or "O" for tag in tags]))
        for span in (s for s in found if None not in tags[max(s[0] - 1, 0) : s[1] + 1]):
            lead.append(found[span])
            right.append(span in true)
    if not lead:
        return STANDARD_CURVE
    pull = _PULL_ON_DEV if is_dev else _PULL_ON_TRAIN
    return fit_curve(np.array(lead), np.array(right), STANDARD_CURVE, pull)
