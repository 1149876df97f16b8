"""The margin ranking losses of the hops and the answer, and their gradient."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor

from neural.memory.compiled.sums import add_rows, add_to_entries, add_to_rows, sum_of_entries
from neural.memory.stories import Stories
from neural.training.jit import Numbers, as_arrays, kernel, leaf
from neural.training.tensors import Ints


class Losses(torch.autograd.Function):
    """By run, row and answer. Tensors are by run, and `possible` is False for padded answers."""

    @staticmethod
    def forward(
        context: Any,
        fits: Tensor,
        replies: Tensor,
        answers: Tensor,
        possible: Tensor,
        data: Sequence[Stories],
        rows: Sequence[Ints],
        margin: float,
    ) -> Tensor:
        context.save_for_backward(fits, replies, answers, possible)
        context.questions = [(*_arrays_of(*own), margin) for own in zip(data, rows, strict=False)]
        # With no weight on any loss, no gradient is computed.
        unweighted = fits.new_zeros(answers.shape)
        return _each_run(context.questions, fits, replies, answers, possible, unweighted)[0]

    @staticmethod
    def backward(context: Any, *outer: Tensor) -> tuple[Tensor | None, ...]:
        _, of_fits, of_replies = _each_run(context.questions, *context.saved_tensors, outer[0])
        return of_fits, of_replies, None, None, None, None, None


def _arrays_of(data: Stories, rows: Ints) -> tuple[Ints, ...]:
    rows = np.ascontiguousarray(rows)  # or the kernel would be compiled a second time
    return data.terms.numpy(), data.sentences_on_host, data.sizes, data.supports.numpy(), rows


def _each_run(questions: Sequence[tuple[Any, ...]], *given: Tensor) -> list[Tensor]:
    """The losses; and the gradient of their weighted sum, by `fits` and by `replies`."""
    fits, replies, *_, weights = given
    found = [own.new_zeros(own.shape) for own in (weights, fits, replies)]
    for asked, *own in zip(questions, *as_arrays(*given, *found), strict=True):
        _one_run(*asked, *own)
    return found


@kernel
def _one_run(
    terms: Ints,
    sentences: Ints,
    sizes: Ints,
    supports: Ints,
    rows: Ints,
    margin: float,
    fits: Numbers,
    replies: Numbers,
    answers: Ints,
    possible: Numbers,
    weights: Numbers,
    losses: Numbers,
    of_fits: Numbers,
    of_replies: Numbers,
) -> None:
    """Fill `losses`, and add the gradient of their sum under `weights` to the last two tables."""
    x, of_x = np.empty(fits.shape[2], fits.dtype), np.empty(fits.shape[2], fits.dtype)
    scores, of_scores = np.empty(len(possible), fits.dtype), np.empty(len(possible), fits.dtype)
    if rows.min() < 0 or rows.max() >= len(sizes):
        raise IndexError("A row is not among the questions.")
    if answers.min() < 0 or answers.max() >= len(possible):
        raise IndexError("An answer is not among those seen in training.")
    for i, row in enumerate(rows):
        memory, first = sentences[row, 1 : 1 + sizes[row]], supports[row, 0]
        second = supports[row, 1] if supports.shape[1] > 1 and supports[row, 1] >= 0 else first
        if max(first, second) >= len(memory):
            raise IndexError("A supporting fact is not among its story's.")
        picked = (memory[first], memory[second]) if first >= 0 else (0, 0)
        given, weight = (sentences[row, 0], *picked), weights[i].sum()
        for own in (x, scores, of_scores):
            own.fill(0)
        in_hops = 0.0
        for hop in range(2 if first >= 0 else 0):
            add_rows(fits[hop], terms[given[hop]], x)
            last, true = (first, second) if hop else (-1, first)
            of_x.fill(0)
            in_hops += _hop_loss(x, terms, memory, last, true, margin, weight, of_x)
            for k in range(1 + hop if weight else 0):
                add_to_rows(of_fits[k], terms[given[k]], of_x)
        for k in range(3):
            add_rows(replies[k], terms[given[k]], scores)
        for j, wanted in enumerate(answers[i]):
            in_answer = _answer_loss(scores, possible, wanted, margin, weights[i, j], of_scores)
            losses[i, j] = in_hops + in_answer
        for k in range(3 if weights[i].any() else 0):
            add_to_rows(of_replies[k], terms[given[k]], of_scores)


@leaf
def _hop_loss(
    x: Numbers,
    terms: Ints,
    memory: Ints,
    last: int,
    true: int,
    margin: float,
    weight: float,
    of_x: Numbers,
) -> float:
    """The true memory must beat each other one, in either order. Adds the gradient to `of_x`.

    x ends with the weights of older(x, y), older(x, y') and older(y, y').
    """
    best, own, total = sum_of_entries(x, terms[memory[true]]), np.sign(last - true), 0.0
    for age in range(len(memory)):
        if age == true:
            continue
        other, before, older = terms[memory[age]], np.sign(last - age), np.sign(true - age)
        lead = best - sum_of_entries(x, other) + x[-1] * older
        for a, b in ((own, before), (-before, -own)):
            hinge = margin - lead - x[-3] * a - x[-2] * b
            if hinge <= 0:  # so that NaN is counted
                continue
            total += hinge
            if weight:
                add_to_entries(of_x, other, weight)
                add_to_entries(of_x, terms[memory[true]], -weight)
                of_x[-3] -= weight * a
                of_x[-2] -= weight * b
                of_x[-1] -= weight * older
    return total


@leaf
def _answer_loss(
    scores: Numbers,
    possible: Numbers,
    wanted: int,
    margin: float,
    weight: float,
    of_scores: Numbers,
) -> float:
    """The wanted answer must beat each other one. Adds the gradient to `of_scores`."""
    total = 0.0
    for rival in range(len(scores)):
        hinge = margin + scores[rival] - scores[wanted]
        if hinge <= 0 or rival == wanted or not possible[rival]:
            continue
        total += hinge
        of_scores[rival] += weight
        of_scores[wanted] -= weight
    return total
