"""The sliding-window baselines."""

from collections.abc import Sequence

import numpy as np

from alignment import sliding_window
from alignment.model import Reading
from latent_svm.arrays import Array
from qa_data.records import Question
from qa_lab.answerers.base import Answerer


class SlidingWindow(Answerer):
    uses_distance = False

    def prepare(self, questions: Sequence[Question]) -> Array:
        weight = self.settings.distance_weight * self.uses_distance
        readings = (Reading(*sliding_window.read(question, weight)) for question in questions)
        return np.fromiter(readings, dtype=object, count=len(questions))

    def read(self, prepared: Array) -> list[Reading]:
        return list(prepared)


class SlidingWindowWithDistance(SlidingWindow):
    uses_distance = True
