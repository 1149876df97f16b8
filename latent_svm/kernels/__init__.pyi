from .arrays import Array, Floats, Ints, Mask, memory_limit, select_groups
from .compiler import recording_compiles
from .interrupts import plain_interrupts
from .jit import in_parallel, kernel, kernels_are_kept, leaf
from .warm_up import always_compiled

__all__ = [
    "Array",
    "Floats",
    "Ints",
    "Mask",
    "always_compiled",
    "in_parallel",
    "kernel",
    "kernels_are_kept",
    "leaf",
    "memory_limit",
    "plain_interrupts",
    "recording_compiles",
    "select_groups",
]
