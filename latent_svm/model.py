"""What the estimator asks of a model that handles whole data sets."""

from abc import ABC, abstractmethod
from typing import Any

import numpy as np

from latent_svm.arrays import Floats
from latent_svm.problem import Problem


class BatchModel(ABC):
    """A structured model that binds data itself, usually to compiled kernels. It holds no data."""

    tabular = False  # X is one matrix, so scikit-learn checks it and records its column names
    classifier = False  # y is one label a sample, and `initialize` sets `classes_`

    @abstractmethod
    def initialize(self, X: Any, y: Any) -> None:
        """Learn the sizes and labels of the training data."""

    @abstractmethod
    def bind(self, X: Any, y: Any, threads: int) -> Problem:
        """Check the data and present it to the solver."""

    @abstractmethod
    def predict_latent(self, X: Any, w: Floats, threads: int) -> tuple[Any, Any]:
        """The best output of each sample, and the latent variables that go with it or None."""

    def weigh(self, y: Any, sample_weight: Floats) -> Floats:
        """The sample weights, after any that the model adds."""
        return sample_weight

    def accuracies(self, y: Any, predicted: Any) -> tuple[Floats, Floats]:
        """For each sample, how many of its parts are right, and how many it has."""
        right = np.array([np.array_equal(a, b) for a, b in zip(y, predicted, strict=True)], float)
        return right, np.ones(len(right))
