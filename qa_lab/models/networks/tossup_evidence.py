"""Why a tossup got its guess: the clue that told most, and a known sentence that is like it."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from latent_svm.kernels import Array
from qa_data.corpus import sentence_spans
from qa_data.datasets import Tossup
from qa_lab.models.networks.word_guessers import sentence_scores
from qa_lab.reports import Evidence

_SOURCES = ("training questions", "Wikipedia")
_HEADING = re.compile(r"^ *==.*== *$", re.MULTILINE)  # as Wikipedia writes one


def telling_clue(tossup: Tossup, chances: Array) -> Evidence:
    """The sentence that made the last guess likelier by most. `chances` has a row after each."""
    of_guess = chances[:, chances[-1].argmax()]
    k = int(np.diff(of_guess, prepend=1 / chances.shape[1]).argmax())
    clue, start = tossup.sentences[k], sum(map(len, tossup.sentences[:k])) + k
    return Evidence(clue, "question", None, None, start, start + len(clue))


@dataclass(frozen=True)
class KnownTexts:
    """Each answer's training questions and then its page, end to end in UTF-8."""

    encoded: Array
    starts: Array

    @classmethod
    def of(cls, documents: Sequence[tuple[str, str]]) -> Self:
        texts = [text.encode() for pair in documents for text in pair]
        return cls(np.frombuffer(b"".join(texts), np.uint8), np.cumsum([0, *map(len, texts)]))

    def nearest(self, clue: str, answer: int, name: str) -> list[Evidence]:
        """This answer's best sentence by BM25, unless none shares a word with the clue."""
        found = []
        for k, source in enumerate(_SOURCES, 2 * answer):
            text = self.encoded[self.starts[k] : self.starts[k + 1]].tobytes().decode()
            prose = _HEADING.sub(lambda heading: " " * len(heading[0]), text)
            found += [
                Evidence(text[a:b], source, name, None, a, b) for a, b in sentence_spans(prose)
            ]
        scores = sentence_scores(clue, [own.text for own in found])
        return [found[scores.argmax()]] if scores.any() else []

    def arrays(self) -> dict[str, Array]:
        return {"texts.encoded": self.encoded, "texts.starts": self.starts}

    @classmethod
    def restored(cls, arrays: Mapping[str, Array]) -> Self | None:
        if "texts.encoded" not in arrays:
            return None
        return cls(arrays["texts.encoded"], arrays["texts.starts"])
