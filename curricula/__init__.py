"""What to train on next, and with what weight: the curricula of Sachan and Xing (2016)."""

from curricula.compositions import PAPER_ROWS, Curriculum, curriculum
from curricula.flipping import flip_labels
from curricula.history import History, Step
from curricula.learner import Learner
from curricula.sampler import CurriculumSampler
from curricula.sklearn_learner import SklearnLearner
from curricula.studies.api import study
from curricula.studies.results import Study
from curricula.torch_learner import TorchLearner
from curricula.training import train, tune_beta

__all__ = [
    "PAPER_ROWS",
    "Curriculum",
    "CurriculumSampler",
    "History",
    "Learner",
    "SklearnLearner",
    "Step",
    "Study",
    "TorchLearner",
    "curriculum",
    "flip_labels",
    "study",
    "train",
    "tune_beta",
]
