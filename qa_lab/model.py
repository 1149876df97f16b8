"""A trained model, as its user holds it."""

import warnings
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np

from alignment.evidence import Document
from alignment.model import Reading
from qa_data.errors import InputError
from qa_data.records import Question, label
from qa_lab import indexes, store
from qa_lab.answerers import answerer_for
from qa_lab.answerers.base import Answerer
from qa_lab.confidence import probabilities
from qa_lab.metrics import TIE, answers_of, summarise
from qa_lab.settings import Settings
from qa_lab.tasks import PathName, Source
from retrieval import Index


@dataclass(frozen=True)
class Evidence:
    """`start` and `end` place `text` in the passage, or in its section of the index."""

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
        readings = self._read(questions)
        choices = list(map(_choice, questions, readings))
        documents = self._answerer.documents(questions, choices)
        return list(map(self._prediction, questions, readings, choices, documents))

    def evaluate(self, questions: Sequence[Question]) -> dict[str, Any]:
        """`accuracy`, its 95% `interval`, `ndcg` and `questions`, and the same `by_category`."""
        if not len(answers_of(questions)):
            raise InputError("There are no questions to evaluate; give at least one.")
        return summarise(questions, [reading.scores for reading in self._read(questions)])

    def save(self, folder: PathName) -> None:
        """Write the model. An earlier model there is replaced, and anything else refused."""
        entries, arrays = self._answerer.state()
        index = self._answerer.index
        head = {
            "index": index and indexes.whereabouts(index, Path(folder)),
            "source": asdict(self._source),
            "settings": asdict(self.settings),
            "temperature": self._temperature,
            "report": self.report,
        }
        store.write(Path(folder), head | entries, arrays)

    def _read(self, questions: Sequence[Question]) -> list[Reading]:
        readings = self._answerer.read(self._answerer.prepare(questions)) if len(questions) else []
        for kind in evidence_kinds(questions) if self._answerer.learns else ():
            if kind not in self.report["evidence"]:
                warnings.warn(
                    f"The model learned no question with evidence from its {kind}, so its answers "
                    "and confidences for those are less sure.",
                    stacklevel=3,
                )
        return readings

    def _prediction(
        self, question: Question, reading: Reading, choice: int, documents: list[Document]
    ) -> Prediction:
        confidence = float(probabilities(reading.scores, self._temperature)[choice])
        own = question.source or "passage"
        spans = [(documents[k], a, b) for k, a, b in reading.snippets[choice].tolist() if k >= 0]
        return Prediction(
            id=question.id,
            answer=question.options[choice],
            choice=choice,
            label=label(choice),
            confidence=confidence,
            abstained=confidence < self.settings.abstain_below,
            scores=reading.scores.tolist(),
            evidence=[
                Evidence(
                    d.text[a:b], d.source or own, d.section, d.page, d.offset + a, d.offset + b
                )
                for d, a, b in spans
            ],
        )


def _choice(question: Question, reading: Reading) -> int:
    tied: list[int] = np.flatnonzero(reading.scores >= reading.scores.max() - TIE).tolist()
    return min(tied, key=question.options.__getitem__)


def evidence_kinds(questions: Sequence[Question]) -> list[str]:
    return sorted({"passage" if (q.passage or "").strip() else "index" for q in questions})


def load(folder: PathName, index: PathName | None = None) -> Model:
    """Open a saved model. It runs on the feature tier that it was trained with, or not at all.

    Questions without a passage are answered from `index`, by default the one it was trained with.
    """
    path = Path(folder)
    entries, arrays = store.read(path)
    try:
        try:
            settings = Settings.of(entries["settings"])
        except InputError as error:
            raise ValueError(str(error).rstrip(".")) from None
        source = Source(**entries["source"])
        found = None if index is None else Index(index, settings.n_jobs)
        if found is None and entries["index"]:
            found = indexes.find_again(entries["index"], source.corpus, path, settings.n_jobs)
        try:
            answerer = answerer_for(settings, found)
        except InputError as error:
            raise InputError(
                f"The model {path} needs the {settings.features} tier: {error}"
            ) from None
        answerer.restore(entries, arrays)
        return Model(answerer, source, float(entries["temperature"]), entries["report"])
    except InputError:  # a resource is missing; the model itself is sound
        raise
    except KeyError as error:
        raise store.damaged(path, f"it lacks {error}") from None
    except (AttributeError, TypeError, ValueError) as error:
        raise store.damaged(path, str(error)) from None
