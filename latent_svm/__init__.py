"""A latent structural SVM with per-sample weights, trained by CCCP on compiled kernels."""

from latent_svm.cccp import Round
from latent_svm.estimator import LatentSSVM
from latent_svm.model import BatchModel
from latent_svm.problem import Constraints, Problem

__all__ = ["BatchModel", "Constraints", "LatentSSVM", "Problem", "Round"]
