"""What training, evaluation and storage ask of a kind of model."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any

from alignment.model import Reading
from curricula import Learner
from latent_svm.arrays import Array, Ints
from qa_data.records import Question
from qa_lab.settings import Settings


class Answerer(ABC):
    """The defaults suit a model with nothing to learn."""

    learns = False

    def __init__(self, settings: Settings) -> None:
        self.settings = settings

    @abstractmethod
    def prepare(self, questions: Sequence[Question]) -> Any:
        """Do the work that needs no answers. An index array selects from the result."""

    @abstractmethod
    def read(self, prepared: Any) -> list[Reading]:
        """Scores and evidence for each question."""

    def fit(self, prepared: Any, answers: Ints) -> dict[str, Any]:
        """Train afresh, and say how it went."""
        return {}

    def learner(self, prepared: Any, answers: Ints, dev: tuple[Any, Ints] | None) -> Learner:
        """A fresh model for a curriculum to train."""
        raise NotImplementedError

    def adopt(self, learner: Any, prepared: Any) -> dict[str, Any]:
        """Take the weights of a trained `learner`, and say how it went."""
        raise NotImplementedError

    def state(self) -> tuple[dict[str, Any], dict[str, Array]]:
        """What to store: entries for `model.json`, and arrays."""
        return {}, {}

    def restore(self, entries: Mapping[str, Any], arrays: Mapping[str, Array]) -> None:
        """Take back what `state` gave."""
        return
