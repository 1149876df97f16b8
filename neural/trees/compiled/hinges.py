"""The WARP loss of each group of nodes, and its gradient."""

from typing import Any, NamedTuple

import torch
from torch import Tensor

from neural.training.jit import Numbers, as_arrays, leaf
from neural.training.tensors import Ints


class Terms(NamedTuple):
    """What the loss depends on, besides the vectors."""

    first_node: Ints  # as in `Layout`
    owner: Ints  # the group of each node, in that order
    column: Ints  # by group and answer: the rival that is that answer itself, or -1
    weights: Numbers  # by whether there is such a rival, and by the number of violators


class Hinges(torch.autograd.Function):
    """By group and answer, the sum over its nodes. `rivals` are the places' scores."""

    @staticmethod
    def forward(context: Any, h: Tensor, rivals: Tensor, answers: Tensor, terms: Terms) -> Tensor:
        context.save_for_backward(h, rivals, answers)
        context.terms, losses = terms, h.new_zeros(answers.shape[:2])
        _sum_losses(terms, *as_arrays(h, rivals, answers, losses))
        return losses

    @staticmethod
    def backward(context: Any, *outer: Tensor) -> tuple[Tensor | None, ...]:
        gradients = [own.new_zeros(own.shape) for own in context.saved_tensors]
        _sum_gradients(context.terms, *as_arrays(*context.saved_tensors, outer[0], *gradients))
        return *gradients, None


@leaf
def _violations(h: Numbers, answer: Numbers, rivals: Numbers, column: int) -> tuple[Any, int, Any]:
    """The score above which a rival violates the margin, how many do, and their summed hinges."""
    zero = h.dtype.type(0)
    bar, count, total = h.dtype.type(-1), zero, zero
    for f in range(len(h)):
        bar += h[f] * answer[f]
    for c in range(len(rivals)):
        count += h.dtype.type(rivals[c] > bar)
        total += zero if rivals[c] <= bar else rivals[c] - bar
    # Taken back afterwards, since a test inside the loop would double its time.
    if column >= 0 and rivals[column] > bar:
        count, total = count - h.dtype.type(1), total - (rivals[column] - bar)
        total = zero if total < 0 else total  # by rounding
    return bar, int(count), total


@leaf
def _sum_losses(t: Terms, h: Numbers, rivals: Numbers, answers: Numbers, losses: Numbers) -> None:
    for p in range(len(h)):
        for group in t.owner[t.first_node[p] : t.first_node[p + 1]]:
            for j in range(answers.shape[1]):
                column = t.column[group, j]
                _, count, total = _violations(h[p], answers[group, j], rivals[p], column)
                losses[group, j] += t.weights[int(column >= 0), count] * total


@leaf
def _sum_gradients(
    t: Terms,
    h: Numbers,
    rivals: Numbers,
    answers: Numbers,
    outer: Numbers,
    of_h: Numbers,
    of_rivals: Numbers,
    of_answers: Numbers,
) -> None:
    zero = h.dtype.type(0)
    for p in range(len(h)):
        own, scores, of_own, of_scores = h[p], rivals[p], of_h[p], of_rivals[p]
        for group in t.owner[t.first_node[p] : t.first_node[p + 1]]:
            for j in range(answers.shape[1]):
                answer, of_answer = answers[group, j], of_answers[group, j]
                column = t.column[group, j]
                bar, count, _ = _violations(own, answer, scores, column)
                weight = outer[group, j] * t.weights[int(column >= 0), count]
                for c in range(len(scores)):
                    of_scores[c] += weight if scores[c] > bar else zero
                if column >= 0 and scores[column] > bar:
                    of_scores[column] -= weight
                pull = weight * h.dtype.type(count)
                for f in range(len(own)):
                    of_own[f] -= pull * answer[f]
                for f in range(len(own)):
                    of_answer[f] -= pull * own[f]
