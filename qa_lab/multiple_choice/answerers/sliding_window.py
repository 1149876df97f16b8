"""MCTest's two baselines (Richardson, Burges and Renshaw 2013, with their erratum).

With S the set of words in the question and option, the window score is the greatest sum of
log(1 + 1 / count(word)) over the words of S in any |S| words of the passage. The distance is the
mean, over the question's content words, of the way to the nearest content word of the option,
divided by the passage's length less one; it is 1 if either side has no such word in the passage.
"""

import re
from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from alignment.evidence import gather
from alignment.search import OptionScores
from latent_svm.kernels import Array, Floats, Ints
from qa_data import InputError, Question
from qa_data.language import FUNCTION_WORDS, folded, plain
from qa_lab.multiple_choice.answerers.base import Answerer, Findings


@lru_cache(maxsize=16)
def _tokens(text: str) -> tuple[Array, Ints]:
    """Of the tokenisations tried, this agrees best with the official scores on train and dev."""
    found = list(re.finditer(r"\w(?:['-]?[\w\u0300-\u036f])*", plain(text)))
    words = np.array([folded(word[0]) for word in found], dtype=object)
    return words, np.array([word.span() for word in found], dtype=np.int64).reshape(-1, 2)


def read(question: Question, distance_weight: float) -> tuple[Floats, Ints]:
    """Return each option's score, and its best window as in `OptionScores.snippets`."""
    if not question.has_passage:
        raise InputError(
            f"Question {question.id} has no passage for a window to slide on; add one."
        )
    passage, spans = _tokens(question.passage or "")
    windows = np.full((len(question.options), 1, 3), -1)
    if not len(passage):
        return np.zeros(len(question.options)), windows
    _, kinds, counts = np.unique(passage, return_inverse=True, return_counts=True)
    information = np.log1p(1 / counts)[kinds]
    asked = set(_tokens(question.question)[0])
    scores = []
    for option, window in zip(question.options, windows, strict=True):
        answer = set(_tokens(option)[0])
        width = min(len(asked | answer), len(passage))
        inside = np.array([word in asked or word in answer for word in passage])
        sums = np.convolve(information * inside, np.ones(width), mode="valid")
        at = int(sums.argmax())
        scores.append(sums[at] - distance_weight * _distance(passage, asked, answer - asked))
        if inside.any():
            window[0] = 0, spans[at, 0], spans[at + width - 1, 1]
    return np.array(scores), windows


def _distance(passage: Array, asked: set[str], answer: set[str]) -> float:
    from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS  # slow to import

    def places(words: set[str]) -> list[Ints]:
        content = sorted(words - FUNCTION_WORDS - ENGLISH_STOP_WORDS)
        return [found for word in content if len(found := np.flatnonzero(passage == word))]

    question, option = places(asked), places(answer)
    if not question or not option:
        return 1.0
    targets, ways = np.sort(np.concatenate(option)), []
    for found in question:
        after = np.searchsorted(targets, found).clip(max=len(targets) - 1)
        ways.append(np.abs(targets[[after - 1, after]] - found).min())
    return float(np.mean(ways) / (len(passage) - 1))


class SlidingWindow(Answerer):
    uses_distance = False

    def prepare(self, questions: Sequence[Question]) -> Array:
        weight = self.settings.distance_weight if self.uses_distance else 0.0
        scored = (OptionScores(*read(question, weight)) for question in questions)
        return np.fromiter(scored, dtype=object, count=len(questions))

    def answer(self, questions: Sequence[Question]) -> list[Findings]:
        scored = self.prepare(questions)
        return list(map(Findings, scored, gather(self.items(questions), self.source)))


class SlidingWindowWithDistance(SlidingWindow):
    uses_distance = True
