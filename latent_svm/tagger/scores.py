"""A tagger's accuracy and span F1, and the learner that reports them to a curriculum."""

from collections.abc import Callable, Mapping
from itertools import chain
from typing import Any

import numpy as np

from latent_svm.estimator import LatentSSVM
from latent_svm.kernels.arrays import Floats
from latent_svm.metrics import entity_scores
from latent_svm.tagger.encoding import TagEncoding, Tags, in_scheme
from latent_svm.text.schemes import (
    Span,
    marks_typed_spans,
    spans_of,
    spelling_of,
    standard,
    with_prefixes,
)
from latent_svm.tuning import OuterLearner, svm_for

Spans = list[list[Span]]  # for each sentence


def right_tokens(gold: Tags, predicted: Tags) -> Floats:
    """Give 1 or 0 for each token whose tag is known."""
    pairs = zip(chain(*gold), chain(*predicted), strict=True)
    return np.array([true == guess for true, guess in pairs if true is not None], dtype=float)


def scored_spans(gold: Tags, predicted: Tags, scheme: str | None) -> tuple[Spans, Spans] | None:
    """Give the true spans and the predicted ones, or None if the tags are plain labels.

    `scheme` is the tagger's. A token whose tag is not known counts as O on both sides.
    """
    gold, predicted = with_prefixes(gold, predicted)
    tags = set(chain(*gold, *predicted)) - {None}
    if not marks_typed_spans(tags) and not (scheme and spelling_of(map(standard, tags))):
        return None

    def spans(y: Tags) -> Spans:
        return [
            spans_of(["O" if true is None else tag for true, tag in zip(known, tags, strict=True)])
            for known, tags in zip(gold, y, strict=True)
        ]

    return spans(gold), spans(predicted)


def measures(gold: Tags, predicted: Tags, scheme: str | None) -> dict[str, float]:
    """Give the `accuracy` and, if the tags mark spans, the `f1`."""
    found = {"accuracy": float(right_tokens(gold, predicted).mean())}
    if spans := scored_spans(gold, predicted, scheme):
        found["f1"] = entity_scores(*spans).f1
    return found


def main_score(gold: Tags, predicted: Tags, scheme: str | None) -> float:
    """Give F1 if the tags mark spans, and otherwise accuracy."""
    found = measures(gold, predicted, scheme)
    return found.get("f1", found["accuracy"])


class TagLearner(OuterLearner):
    """The chain's learner, scored in the user's scheme and by F1 too.

    `data` has each split's encoded X and its tags. With `credit_tokens`, dev and test have a credit
    for each token and not for each sentence, so that their mean is the accuracy.
    """

    def __init__(
        self,
        tagger: Any,
        encoding: TagEncoding,
        data: Mapping[str, tuple[list[Any], Tags]],
        adopt: Callable[[LatentSSVM], object] = lambda svm: None,
        credit_tokens: bool = False,
    ) -> None:
        self._gold = {split: y for split, (_, y) in data.items()}
        self._scheme, self._credit_tokens = encoding.scheme, credit_tokens
        scheme = encoding.learned_scheme(self._gold["train"])
        others = {split: (X, in_scheme(y, scheme)) for split, (X, y) in data.items()}
        X, y = others.pop("train")
        svm = svm_for(tagger, encoding.chain(y, scheme))
        inner = svm.learner(X, y, dev=others.get("dev"), test=others.get("test"))
        super().__init__(inner, tagger, adopt)

    def predict(self, split: str) -> list[list[str]]:
        return in_scheme(self.inner.predict(split), self._scheme)

    def evaluate(self, split: str) -> dict[str, float]:
        predicted = self.predict(split)  # which refuses an unknown split
        return measures(self._gold[split], predicted, self._scheme)

    def credits(self, split: str) -> Floats:
        if split == "train":
            return np.asarray(self.inner.credits(split))
        predicted = self.predict(split)
        if self._credit_tokens:
            return right_tokens(self._gold[split], predicted)
        pairs = zip(self._gold[split], predicted, strict=True)
        rights = (right_tokens([gold], [tags]) for gold, tags in pairs)
        return np.array([right.mean() if len(right) else 1.0 for right in rights])
