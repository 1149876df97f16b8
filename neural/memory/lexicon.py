"""From questions on stories to numbers."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING, Self

import numpy as np
import torch

from neural.memory.stories import Stories
from neural.training.tensors import Ints, padded

if TYPE_CHECKING:
    from qa_data.datasets import StoryQuestion


_MOSTLY = 0.8

# A text's words, and the same with some of them marked. The second is empty if none is.
Sentence = tuple[tuple[str, ...], tuple[str, ...]]


@lru_cache(1 << 14)
def _words(text: str) -> tuple[str, ...]:
    from qa_data.language import folded

    return tuple(re.findall(r"\w+", folded(text)))


def _sentences(question: "StoryQuestion", facts: Sequence[str], marks: bool) -> list[Sentence]:
    """The question and the facts. A word that is asked once is marked by its place there."""
    asked = _words(question.question)
    mark = {word: f"#{k}" for k, word in enumerate(asked) if marks and asked.count(word) == 1}
    return [(asked, ())] + [
        (words, () if mark.keys().isdisjoint(words) else tuple(mark.get(w, w) for w in words))
        for words in map(_words, facts)
    ]


def _terms(sentence: Sentence, longest: int) -> list[str]:
    plain, marked = (
        [" ".join(own[a : a + n]) for n in range(1, longest + 1) for a in range(len(own) - n + 1)]
        for own in sentence
    )
    return plain + [term for term in marked if "#" in term]


@dataclass(frozen=True)
class Lexicon:
    """The terms and answers of a training set. Any other term is ignored."""

    terms: Sequence[str]
    answers: Sequence[Sequence[str]]
    longest: int  # n-gram
    hops: int  # the most supporting facts
    marks: bool = False  # whether terms also say where a fact repeats the question
    oldest_first: bool = False  # whether supporting facts are put in that order

    @classmethod
    def of(cls, questions: Sequence["StoryQuestion"], longest: int, marks: bool = False) -> Self:
        sentences = {own for q in questions for own in _sentences(q, q.facts, marks)}
        terms = sorted({term for own in sentences for term in _terms(own, longest)})
        answers = sorted({q.answer for q in questions if q.answer})
        return cls(terms, answers, longest, max(len(q.supports) for q in questions), marks)

    @classmethod
    def improved(cls, questions: Sequence["StoryQuestion"], longest: int) -> Self:
        """With marks. If supporting facts mostly come oldest first, the rest are made to."""
        several = [list(q.supports) for q in questions if len(q.supports) > 1]
        mostly = sum(own == sorted(own) for own in several) > _MOSTLY * len(several)
        return replace(cls.of(questions, longest, marks=True), oldest_first=mostly)

    @cached_property
    def words(self) -> list[str]:
        """Those that answers are made of."""
        return sorted({word for answer in self.answers for word in answer})

    def pack(
        self, questions: Sequence["StoryQuestion"], memory: int, device: torch.device
    ) -> Stories:
        """Only the last `memory` facts are kept, and only the supports among them."""
        term = {text: k for k, text in enumerate(self.terms, 1)}
        answer = {tuple(words): k for k, words in enumerate(self.answers)}
        row: dict[Sentence | None, int] = {None: 0}
        kept = (_sentences(q, q.facts[::-1][:memory], self.marks) for q in questions)
        rows = [[row.setdefault(own, len(row)) for own in sentences] for sentences in kept]
        order = sorted if self.oldest_first else list
        ages = [[len(q.facts) - 1 - k for k in order(q.supports)] for q in questions]
        ages = [[age for age in some if age < memory] for some in ages]
        terms = [_terms(own, self.longest) if own else [] for own in row]
        return Stories.of(
            _table([[term[t] for t in own if t in term] for own in terms]),
            np.hstack([[own[:1] for own in rows], _table([own[1:] for own in rows])]),
            _table(ages, -1),
            np.array([answer.get(q.answer or (), -1) for q in questions]),
            device,
        )


def _table(lists: Sequence[Sequence[int]], fill: int = 0) -> Ints:
    rows = [np.array(values, dtype=np.int64) for values in lists]
    return np.asarray(padded(rows, max(1, *map(len, rows)), fill))
