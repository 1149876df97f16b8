"""A trained model, as its user holds it."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np

from alignment.model import Reading
from qa_data.errors import InputError
from qa_data.records import Question, label
from qa_lab import store
from qa_lab.answerers import answerer_for
from qa_lab.answerers.base import Answerer
from qa_lab.confidence import probabilities
from qa_lab.metrics import TIE, answers_of, summarise
from qa_lab.settings import Settings
from qa_lab.tasks import PathName, Source


@dataclass(frozen=True)
class Evidence:
    """`text` is `passage[start:end]`."""

    text: str
    source: str
    section: str | None
    page: int | None
    start: int
    end: int


@dataclass(frozen=True)
class Prediction:
    id: str
    answer: str
    choice: int
    label: str
    confidence: float
    abstained: bool
    scores: list[float]
    evidence: list[Evidence]


class Model:
    """Made by `train` or `load`. `report` says how training went."""

    def __init__(
        self, answerer: Answerer, source: Source, temperature: float, report: dict[str, Any]
    ) -> None:
        self._answerer, self._source, self._temperature = answerer, source, temperature
        self.report = report

    @property
    def settings(self) -> Settings:
        return self._answerer.settings

    def predict(self, questions: Sequence[Question]) -> list[Prediction]:
        """An answer for each question, in order. Known answers are not looked at."""
        return list(map(self._prediction, questions, self._read(questions)))

    def evaluate(self, questions: Sequence[Question]) -> dict[str, Any]:
        """`accuracy`, its 95% `interval`, `ndcg` and `questions`, and the same `by_category`."""
        if not len(answers_of(questions)):
            raise InputError("There are no questions to evaluate; give at least one.")
        return summarise(questions, [reading.scores for reading in self._read(questions)])

    def save(self, folder: PathName) -> None:
        """Write the model. An earlier model there is replaced, and anything else refused."""
        entries, arrays = self._answerer.state()
        head = {
            "source": asdict(self._source),
            "settings": asdict(self.settings),
            "temperature": self._temperature,
            "report": self.report,
        }
        store.write(Path(folder), head | entries, arrays)

    def _read(self, questions: Sequence[Question]) -> list[Reading]:
        return self._answerer.read(self._answerer.prepare(questions)) if len(questions) else []

    def _prediction(self, question: Question, reading: Reading) -> Prediction:
        tied = np.flatnonzero(reading.scores >= reading.scores.max() - TIE).tolist()
        choice = min(tied, key=question.options.__getitem__)
        confidence = float(probabilities(reading.scores, self._temperature)[choice])
        passage, source = question.passage or "", question.source or "passage"
        return Prediction(
            id=question.id,
            answer=question.options[choice],
            choice=choice,
            label=label(choice),
            confidence=confidence,
            abstained=confidence < self.settings.abstain_below,
            scores=reading.scores.tolist(),
            evidence=[
                Evidence(passage[start:end], source, None, None, start, end)
                for start, end in reading.snippets[choice].tolist()
            ],
        )


def load(folder: PathName) -> Model:
    """Open a saved model. It runs on the feature tier that it was trained with, or not at all."""
    path = Path(folder)
    entries, arrays = store.read(path)
    try:
        try:
            settings = Settings.of(entries["settings"])
        except InputError as error:
            raise ValueError(str(error).rstrip(".")) from None
        try:
            answerer = answerer_for(settings)
        except InputError as error:
            raise InputError(
                f"The model {path} needs the {settings.features} tier: {error}"
            ) from None
        answerer.restore(entries, arrays)
        source, temperature = Source(**entries["source"]), float(entries["temperature"])
        return Model(answerer, source, temperature, entries["report"])
    except InputError:  # a resource is missing; the model itself is sound
        raise
    except KeyError as error:
        raise store.damaged(path, f"it lacks {error}") from None
    except (AttributeError, TypeError, ValueError) as error:
        raise store.damaged(path, str(error)) from None
