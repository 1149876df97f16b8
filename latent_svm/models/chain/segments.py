"""Labelled spans of a sequence: a semi-Markov model (Sarawagi and Cohen 2004).

The parts are the positions, each segment's label and length, and each pair of neighbouring
segments. With L labels, a position is in state `4 * label + role`, or in state `4 * L` outside.
"""

from numbers import Integral
from operator import index
from typing import Any

import numpy as np

from latent_svm.inference.chains import FIRST, INNER, LAST, ONLY, best_segments
from latent_svm.inputs.classes import encode
from latent_svm.inputs.dense_columns import holds_pairs
from latent_svm.inputs.validation import as_labels
from latent_svm.kernels.arrays import Floats, Groups, Ints, Mask
from latent_svm.kernels.jit import kernel, leaf
from latent_svm.parts.packing import Block
from latent_svm.parts.positions import (
    SequenceModel,
    learn_features,
    learn_pairs,
    loosened,
    position_rows,
    row_length,
)
from latent_svm.protocols import Problem

Span = tuple[int, int, Any]


class Segments(SequenceModel):
    """Labelled spans of a sequence, which do not overlap and need not cover it.

    X is as for `Chain`. ``y[i]`` is a list of ``(start, end, label)``, with the end left out as in
    a slice. A span scores the features of its first, inner and last positions under separate
    weights, and also its length and the label before it. The cost is the number of positions
    whose label, or whose place in their span, is wrong. ``score`` is the F1 of whole spans.

    Parameters
    ----------
    max_length : int, optional
        The most positions in a span. By default it is that of the longest span in y.
    fit_intercept, seen_pairs_only, hash_size
        As for `Chain`.

    Attributes
    ----------
    classes_ : ndarray
        The labels, sorted.
    max_length_ : int
        The limit in use.

    Examples
    --------
    >>> from latent_svm import LatentSSVM, Segments
    >>> X = [[{"word": word} for word in text.split()] for text in ("Ada Byron wrote", "Ada ran")]
    >>> svm = LatentSSVM(Segments()).fit(X, [[(0, 2, "PER")], [(0, 1, "PER")]])
    >>> svm.predict(X[:1])
    [[(0, 2, 'PER')]]
    """

    def __init__(
        self,
        max_length: int | None = None,
        fit_intercept: bool = True,
        *,
        seen_pairs_only: bool = False,
        hash_size: int | None = None,
    ) -> None:
        self.max_length = max_length
        self.fit_intercept = fit_intercept
        self.seen_pairs_only = seen_pairs_only
        self.hash_size = hash_size

    def initialize(self, X: Any, y: Any) -> None:
        limit = self.max_length
        if limit is not None and not (isinstance(limit, Integral) and limit >= 1):
            raise ValueError(f"max_length must be a whole number from 1, not {limit!r}.")
        learn_features(self, X)
        spans = [span for i, given in enumerate(y) for span in _checked(given, i)]
        if not spans:
            raise ValueError("y holds no span, so there is nothing to learn.")
        self.classes_ = np.unique(as_labels([label for _, _, label in spans], "y"))
        self.max_length_ = int(limit or max(end - start for start, end, _ in spans))
        learn_pairs(self, X, self.to_states(X, y), 4 * len(self.classes_) + 1, 1)

    def blocks(self) -> list[Block]:
        labels = len(self.classes_)
        positions = Block(4 * labels + 1, row_length(self), pairs=self.pairs_)
        return [positions, Block(labels * self.max_length_), Block((labels + 1) ** 2)]

    def parts(self, X: Any) -> list[Any]:
        table = position_rows(self, X)
        return [table, np.diff(table.offsets), np.diff(table.offsets)]

    def layout(self, X: Any) -> Ints:
        return np.array([len(self.classes_), self.max_length_])

    def tolerance(self, problem: Problem) -> float:
        return loosened(super().tolerance(problem), self, problem)

    def _closing_states(self) -> Mask:
        ends: Mask = np.append(np.tile(np.isin(range(4), (LAST, ONLY)), len(self.classes_)), True)
        return ends & (type(self) is Segments)  # a subclass may tie distant spans

    def to_states(self, X: Any, y: Any) -> Groups:
        spans = [_checked(given, i) for i, given in enumerate(y)]
        names = as_labels([label for given in spans for _, _, label in given], "y")
        labels, states = iter(encode(names, self.classes_)), []
        for i, (x, given) in enumerate(zip(X, spans, strict=True)):
            x = x[0] if holds_pairs([x]) else x
            length = x.shape[0] if hasattr(x, "shape") else len(x)
            states.append(np.full(length, 4 * len(self.classes_)))
            for start, end, _ in given:
                if end > length:
                    raise ValueError(
                        f"y[{i}] has a span that ends at {end}, past X[{i}]'s {length}."
                    )
                if end - start > self.max_length_:
                    raise ValueError(
                        f"y[{i}] has a span longer than max_length, {self.max_length_}."
                    )
                _mark(states[i], start, end, next(labels))
        return Groups.of(states)

    def from_states(self, X: Any, states: Groups) -> list[list[Span]]:
        names, outputs = self.classes_.tolist(), []
        for sentence in states:
            spans, start = [], 0
            for t, state in enumerate(sentence.tolist()):
                label, role = divmod(state, 4)
                if role in (FIRST, ONLY):
                    start = t
                if role in (LAST, ONLY):
                    spans.append((start, t + 1, names[label]))
            outputs.append(spans)
        return outputs

    @staticmethod
    @kernel
    def decode(scores: Floats, starts: Ints, layout: Ints, states: Ints) -> bool:
        """A length or a transition is the part at its segment's start; the others stay OFF."""
        n, labels, longest = len(states) // 3, layout[0], layout[1]
        positions = scores[starts[0] : starts[0] + n * (4 * labels + 1)].reshape(n, -1)
        inside = positions[:, :-1].copy().reshape(n, labels, 4)
        lengths = scores[starts[n] : starts[n] + labels * longest].reshape(labels, longest)
        moves = scores[starts[2 * n] : starts[2 * n] + (labels + 1) ** 2].reshape(labels + 1, -1)
        before = 0
        for start, end, label in best_segments(inside, positions[:, -1].copy(), lengths, moves):
            states[start] = 4 * labels
            if label < labels:
                _mark(states, start, end, label)
                states[n + start] = label * longest + end - start - 1
            if start > 0:
                states[2 * n + start] = before * (labels + 1) + label
            before = label
        return True

    def accuracies(self, y: Any, predicted: Any) -> tuple[Floats, Floats]:
        """Count twice the spans that are right, and the true plus the predicted.

        Their ratio is F1.
        """
        pairs = [
            (set(_checked(y_i, i)), set(p))
            for i, (y_i, p) in enumerate(zip(y, predicted, strict=True))
        ]
        right = np.array([2.0 * len(true & found) for true, found in pairs])
        return right, np.array([float(len(true) + len(found)) for true, found in pairs])


@leaf
def _mark(states: Ints, start: int, end: int, label: int) -> None:
    for t in range(start, end):
        states[t] = 4 * label + INNER
    states[start] = 4 * label + FIRST
    states[end - 1] = 4 * label + (ONLY if end == start + 1 else LAST)


def _checked(spans: Any, i: int) -> list[Span]:
    """Check one sample's spans, and sort them."""
    try:
        ordered = sorted((index(start), index(end), label) for start, end, label in spans)
    except (TypeError, ValueError):
        raise ValueError(
            f"y[{i}] must be a list of (start, end, label). latent_svm.text.spans_of makes these "
            "from tags."
        ) from None
    reached = 0
    for start, end, label in ordered:
        if not reached <= start < end:
            raise ValueError(f"y[{i}] has a span that is empty or overlaps: {(start, end, label)}.")
        reached = end
    return ordered
