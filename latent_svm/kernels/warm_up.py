"""When a kernel is worth its first call, for jobs that NumPy can also do.

That call compiles the kernel, or loads it, and either takes far longer than tagging a sentence. So
a process does such jobs without kernels until it has spent about that long on them. Both ways must
give the same results.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from math import inf
from pathlib import Path
from typing import Any

_TO_LOAD, _TO_COMPILE = 0.1, 2.0  # seconds
_spent = 0.0  # the estimates of all jobs so far


def is_worth_calling(kernel: Any, seconds: float) -> bool:
    """Tell whether to use this kernel for a job that takes about so long without it."""
    global _spent
    if not hasattr(kernel, "overloads"):  # numba is turned off
        return False
    _spent += seconds
    if _spent >= _TO_COMPILE or kernel.overloads:
        return True
    return _spent >= _TO_LOAD and _is_stored(kernel)


@contextmanager
def always_compiled() -> Iterator[None]:
    """Use the kernels for even the smallest job, as is needed to fill their cache."""
    global _spent
    before, _spent = _spent, inf
    try:
        yield
    finally:
        _spent = before


@cache
def _is_stored(kernel: Any) -> bool:
    folder, module = kernel.stats.cache_path, kernel.__module__.rpartition(".")[2]
    return bool(folder) and any(Path(folder).glob(f"{module}.{kernel.__name__}-*.nbc"))
