"""How kernels are compiled and spread over cores.

Kernels release the GIL and run on plain threads. numba's own thread pools are avoided: they
break after a fork, and their first use resets torch's thread count.
"""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from typing import Any, TypeVar, cast

import numba

F = TypeVar("F", bound=Callable[..., Any])

# Sums may be reordered, so that they vectorise. Infinities keep their meaning.
_FAST_MATH = {"reassoc", "contract", "nsz"}


def kernel(function: F, **options: Any) -> F:
    """Compile `function` on first use and keep the machine code for later processes."""
    options |= {"nogil": True, "fastmath": _FAST_MATH, "error_model": "numpy"}
    try:
        return cast(F, numba.njit(cache=True, **options)(function))
    except RuntimeError:  # neither the package's folder nor the user's cache is writable
        return cast(F, numba.njit(**options)(function))


def leaf(function: F) -> F:
    """A kernel for inner loops. It may not allocate, and so need not count references to arrays."""
    return kernel(function, _nrt=False, forceinline=True)


def in_parallel(work: Callable[[int, int], None], n: int, threads: int, grain: int = 64) -> None:
    """Call `work(start, stop)` on ranges that cover `range(n)`, each of at least `grain` items.

    Each range must write only its own outputs; the result then does not depend on `threads`.
    """
    pieces = min(4 * threads, n // grain)
    if threads == 1 or pieces < 2:
        work(0, n)
        return
    edges = [n * piece // pieces for piece in range(pieces + 1)]
    with ThreadPoolExecutor(threads) as pool:
        for job in [pool.submit(work, start, stop) for start, stop in pairwise(edges)]:
            job.result()
