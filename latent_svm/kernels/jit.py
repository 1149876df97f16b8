"""How kernels are compiled and spread over cores.

Kernels release the GIL and run on plain threads. numba's own thread pools are avoided: they
break after a fork, and their first use resets torch's thread count.
"""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager
from contextvars import ContextVar
from itertools import accumulate, pairwise
from typing import Any, TypeVar, cast

import numba
from llvmlite import ir
from numba.extending import intrinsic

from latent_svm.kernels.arrays import Floats
from latent_svm.kernels.compiler import Kernel

F = TypeVar("F", bound=Callable[..., Any])

# Sums may be reordered, so that they vectorise. Infinities keep their meaning.
_FAST_MATH = {"reassoc", "contract", "nsz"}
_OPTIONS = {
    "nopython": True,
    "nogil": True,
    "fastmath": _FAST_MATH,
    "error_model": "numpy",
    "no_cfunc_wrapper": True,
}
_POOL: ContextVar[ThreadPoolExecutor | None] = ContextVar("pool", default=None)
_MOST_THREADS = 1024  # a pool starts one only when none is idle


def kernel(function: F, **options: Any) -> F:
    """Compile `function` on first use and keep the machine code for later processes."""
    if numba.config.DISABLE_JIT:
        return function
    compiled = Kernel(function, options.pop("locals", {}), _OPTIONS | options)
    compiled.enable_caching()
    return cast(F, compiled)


def leaf(function: F) -> F:
    """Compile a kernel for inner loops. It may not allocate, and so need not count references."""
    return kernel(function, _nrt=False, forceinline=True)


@intrinsic  # type: ignore[untyped-decorator]
def _prefetch(_: Any, array: Any, index: Any) -> Any:
    """In a kernel, start loading `array[index]` into the cache. Any index is harmless."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
        address = builder.bitcast(builder.gep(data, [arguments[1]]), ir.IntType(8).as_pointer())
        word = ir.IntType(32)
        shape = ir.FunctionType(ir.VoidType(), [address.type, word, word, word])
        call = builder.module.declare_intrinsic("llvm.prefetch", [address.type], shape)
        builder.call(call, [address, word(0), word(3), word(1)])  # to read, keep close, data

    return numba.void(array, numba.int64), emit


prefetch: Any = (lambda array, index: None) if numba.config.DISABLE_JIT else _prefetch


@kernel
def inner(a: Floats, b: Floats) -> float:
    """Compute a . b on one thread, since BLAS rounds differently for each thread count."""
    total = 0.0
    for j in range(len(a)):
        total += a[j] * b[j]
    return total


def kernels_are_kept() -> bool:
    """Tell whether there is a folder in which compiled kernels outlast this process."""
    return isinstance(inner, Kernel) and inner.stats.cache_path is not None


@contextmanager
def kept_threads() -> Iterator[ThreadPoolExecutor]:
    """Keep the threads of `in_parallel` from one call to the next, until the block ends."""
    if (pool := _POOL.get()) is not None:
        yield pool
        return
    with ThreadPoolExecutor(_MOST_THREADS) as pool:
        token = _POOL.set(pool)
        try:
            yield pool
        finally:
            _POOL.reset(token)


def in_parallel(work: Callable[[int, int], None], n: int, threads: int, grain: int = 64) -> None:
    """Call `work(start, stop)` on ranges that cover `range(n)`, each of at least `grain` items.

    Each range must write only its own outputs; the result then does not depend on `threads`.
    """
    if threads == 1 or n < 2 * grain:
        work(0, n)
        return
    sizes, left, least = [], n, max(grain, n // (32 * threads))
    while left >= 2 * least:
        sizes.append(max(least, left // (2 * threads)))
        left -= sizes[-1]
    sizes = sorted([*sizes, left], reverse=True)  # the longest first, so that threads end together
    waiting = iter(list(pairwise(accumulate(sizes, initial=0))))

    def drain() -> None:
        for start, stop in waiting:
            work(start, stop)

    with kept_threads() as pool:
        helpers = [pool.submit(drain) for _ in range(min(threads, len(sizes)) - 1)]
        try:
            drain()
        finally:
            started = [helper for helper in helpers if not helper.cancel()]
            wait(started)
        for helper in started:
            helper.result()
