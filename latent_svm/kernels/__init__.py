"""What compiled code is written with: array types, and how kernels are compiled and threaded."""

from latent_svm.kernels.arrays import Array, Floats, Ints, Mask
from latent_svm.kernels.groups import select_groups
from latent_svm.kernels.jit import in_parallel, kernel, leaf

__all__ = [
    "Array",
    "Floats",
    "Ints",
    "Mask",
    "in_parallel",
    "kernel",
    "leaf",
    "select_groups",
]
