"""What to train on next, and with what weight: the curricula of Sachan and Xing (2016)."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from curricula.data_maps import DataMap, data_map
from curricula.history import History, Step
from curricula.learners.flipping import flip_labels
from curricula.learners.protocol import Learner
from curricula.learners.torch_learner import TorchLearner
from curricula.sampler import CurriculumSampler
from curricula.selection.compositions import PAPER_ROWS, Curriculum, curriculum, register_heuristic
from curricula.selection.difficulty import text_difficulty
from curricula.studies.api import Study, study
from curricula.training import train, tune_beta

if TYPE_CHECKING:
    from curricula.learners.sklearn_learner import SklearnLearner

__all__ = [
    "PAPER_ROWS",
    "Curriculum",
    "CurriculumSampler",
    "DataMap",
    "History",
    "Learner",
    "SklearnLearner",
    "Step",
    "Study",
    "TorchLearner",
    "curriculum",
    "data_map",
    "flip_labels",
    "register_heuristic",
    "study",
    "text_difficulty",
    "train",
    "tune_beta",
]


def __getattr__(name: str) -> Any:
    """Import `SklearnLearner` on first use, since scikit-learn is slow to load."""
    if name != "SklearnLearner":
        raise AttributeError(f"module 'curricula' has no attribute {name!r}")
    return import_module("curricula.learners.sklearn_learner").SklearnLearner
