"""How kernels are compiled and spread over cores.

Kernels release the GIL and run on plain threads. numba's own thread pools are avoided: they
break after a fork, and their first use resets torch's thread count.
"""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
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


def in_parallel(work: Callable[[int, int], None], n: int, threads: int, grain: int = 64) -> None:
    """Call `work(start, stop)` on ranges that cover `range(n)`, each of at least `grain` items.

    Each range must write only its own outputs; the result then does not depend on `threads`.
    """
    pieces = min(8 * threads, n // grain)
    if threads == 1 or pieces < 2:
        work(0, n)
        return
    offsets = [n * piece // pieces for piece in range(pieces + 1)]
    waiting = iter(list(pairwise(offsets)))

    def drain() -> None:
        for start, stop in waiting:
            work(start, stop)

    with ThreadPoolExecutor(threads - 1) as pool:
        helpers = [pool.submit(drain) for _ in range(min(threads, pieces) - 1)]
        drain()
        for helper in helpers:
            helper.result()
