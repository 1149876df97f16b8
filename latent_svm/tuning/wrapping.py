"""The learner and the stored parameters of an estimator that has a `LatentSSVM` inside."""

import copy
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from inspect import signature
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from latent_svm.estimator import LatentSSVM
from latent_svm.io.model_folders import (
    SavedModel,
    blaming_damage,
    other_opener,
    read_model,
    write_model,
)
from latent_svm.tuning.search import TunedFit


class OuterLearner:
    """The learner of the inner SVM, which also leaves the outer estimator fitted.

    `adopt` is given each fitted SVM. `estimator` is then a copy of the outer estimator, which
    other learners of that estimator leave alone.
    """

    def __init__(self, inner: Any, estimator: Any, adopt: Callable[[LatentSSVM], object]) -> None:
        self.inner, self.estimator = inner, estimator
        self._outer, self._adopt = estimator, adopt

    def __getattr__(self, name: str) -> Any:
        if name == "inner" or name.startswith("_"):  # a copy is asked before it has a learner
            raise AttributeError(name)
        return getattr(self.inner, name)

    def study_parameters(self) -> dict[str, Any]:
        """Give all that decides a run, from which a study makes its keys."""
        return dict(self.inner.study_parameters())

    def converge(self, weights: Any) -> None:
        with self._adopting():
            self.inner.converge(weights)

    def train_steps(self, *arguments: Any, **options: Any) -> None:
        with self._adopting():
            self.inner.train_steps(*arguments, **options)

    def snapshot(self) -> Callable[[], None]:
        restore: Callable[[], None] = self.inner.snapshot()
        return self._adopting()(restore)

    @contextmanager
    def _adopting(self) -> Iterator[None]:
        before = self.inner.estimator
        try:
            yield
        finally:  # Ctrl-C may have left the best weights so far
            if self.inner.estimator is not before:
                self._adopt(self.inner.estimator)
                self.estimator = copy.copy(self._outer)


def stored_parameters(estimator: Any) -> dict[str, Any]:
    """Give an estimator's parameters in JSON's types. A random generator is stored as None."""
    parameters = estimator.get_params()
    if isinstance(parameters["random_state"], np.random.RandomState):
        parameters["random_state"] = None
    return {name: np.asarray(value).tolist() for name, value in parameters.items()}


def save_as_model(
    folder: str | PathLike[str], task: str, fit: TunedFit, entries: dict[str, Any], arrays: Any
) -> None:
    """Write an estimator's entries and arrays as the folder that `lsvm train` makes for `task`."""
    head = fit.origin or {"source": {"task": task}, "settings": {}, "report": fit.report()}
    write_model(Path(folder), {**head, **entries}, arrays)


@contextmanager
def opened_model(folder: str | PathLike[str], task: str, check: Any) -> Iterator[SavedModel]:
    """Read a model that must be of this task. An error in the block is reported as damage."""
    saved = read_model(Path(folder), check)
    if saved.task != task:
        raise ValueError(other_opener(saved.path, saved.task))
    with blaming_damage(saved.path):
        yield saved


def restored_estimator(kind: Any, saved: SavedModel) -> Any:
    """Make an unfitted estimator from stored parameters, or else from the command's settings."""
    settings = saved.entries["settings"]
    given = saved.entries.get("parameters") or settings | {"random_state": settings["seed"]}
    parameters = {name: given[name] for name in signature(kind).parameters if name in given}
    if isinstance(parameters["C"], list):
        parameters["C"] = tuple(parameters["C"])
    return kind(**parameters)
