"""How the kernels are compiled."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from numpy.typing import NDArray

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
