"""How the kernels are compiled, and what they share."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from numpy.typing import NDArray
from torch import Tensor

F = TypeVar("F", bound=Callable[..., Any])
Numbers = NDArray[Any]  # in the network's precision
# Sums may be reordered, so that they vectorise. NaN keeps its meaning, so that it is noticed.
_OPTIONS = {"fastmath": {"reassoc", "contract", "nsz"}, "error_model": "numpy"}


def kernel(function: F, **options: Any) -> F:
    """The machine code is kept for later processes, if some folder can be written to."""
    try:
        return cast(F, numba.njit(cache=True, **_OPTIONS, **options)(function))
    except RuntimeError:
        return cast(F, numba.njit(**_OPTIONS, **options)(function))


def leaf(function: F) -> F:
    """A kernel that may not allocate, and so need not count references to arrays."""
    return kernel(function, _nrt=False, forceinline=True)


def as_arrays(*tensors: Tensor) -> list[Numbers]:
    """For a kernel. That of a contiguous tensor shares its memory, and so can take results."""
    return [own.detach().contiguous().numpy() for own in tensors]


@leaf
def add_to(total: Numbers, values: Numbers) -> None:
    for k in range(len(values)):
        total[k] += values[k]
