"""numba's cache of machine code, made safe against upgrades and damage.

A kernel's machine code contains that of the kernels that it calls, and the constants that it reads,
but numba watches only the kernel's own file. So each entry here carries a checksum of its own bytes
and of all that the kernel reaches. That is read from the loaded code when the kernel is first
called, so it costs nothing at import, and a change elsewhere recompiles nothing.
"""

import hashlib
import multiprocessing
import pickle
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np
from numba import types
from numba.core.caching import FunctionCache, IndexDataCacheFile
from numba.core.serialize import dumps

# numba supplies what a kernel can use of these.
_LIBRARIES = {"llvmlite", "numba", "numpy", *sys.stdlib_module_names}
_NOTICE = (
    "Compiling for this machine, which takes some seconds. This happens once for each kind of "
    "model; `lsvm compile` does them all."
)


class KernelCache(FunctionCache):  # type: ignore[misc]
    """The cache of one kernel. It raises RuntimeError if no folder can be written to."""

    def __init__(self, dispatcher: Any) -> None:
        super().__init__(dispatcher.py_func)
        stamp = self._impl.locator.get_source_stamp()
        self._cache_file = _Entries(dispatcher, self.cache_path, self._impl.filename_base, stamp)

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        found = super().load_overload(sig, target_context)
        if found is None:
            _say_once()
        return found


@cache
def _say_once() -> None:
    """Explain the wait to a person at a terminal or a notebook. Logs and workers stay silent."""
    with suppress(AttributeError, OSError, ValueError):  # the stream is absent or closed
        is_watched = sys.stderr.isatty() or type(sys.stderr).__module__.startswith("ipykernel")
        if is_watched and multiprocessing.parent_process() is None:
            print(_NOTICE, file=sys.stderr, flush=True)


class _Entries(IndexDataCacheFile):  # type: ignore[misc]
    """Each signature has a file, and there is no index, so processes can compile side by side.

    An entry that is stale, damaged or another signature's counts as absent, and is replaced.
    """

    def __init__(self, dispatcher: Any, folder: str, name: str, stamp: Any) -> None:
        super().__init__(folder, name, stamp)
        self._dispatcher, self._stem = dispatcher, name

    def load(self, key: Any) -> Any:
        try:
            checksum, packed = self._load_data(self._file(key))
        except Exception:  # it is absent, or no pickle, and unpickling can raise anything
            return None
        sound = isinstance(packed, bytes) and checksum == self._checksum(key, packed)
        return pickle.loads(packed) if sound else None

    def save(self, key: Any, data: Any) -> None:
        packed = dumps(data)
        with suppress(OSError):  # a full disk costs only the time to compile again
            self._save_data(self._file(key), (self._checksum(key, packed), packed))

    def _file(self, key: Any) -> str:
        signature, processor, (_, enclosed) = key
        return f"{self._stem}.{_digest(signature, processor, enclosed).hex()[:12]}.nbc"

    def _checksum(self, key: Any, packed: bytes) -> bytes:
        about = _digest(*key[:2], self._version, self._source_stamp, self._dispatcher)
        return about + hashlib.sha256(packed).digest()


def _digest(*values: Any) -> bytes:
    return hashlib.sha256(repr([*_describe(values, (), {})]).encode()).digest()


def _describe(value: Any, names: tuple[str, ...], seen: dict[Any, int]) -> Iterator[Any]:
    """Yield what the machine code takes from `value`, in a form that is the same in any process.

    `names` are those that the code at hand uses, and so may look up in a module.
    """
    parts: Any = ()
    if isinstance(value, ModuleType):
        yield value.__name__
        if not _is_library(value.__name__) and (value, names) not in seen:
            seen[value, names] = len(seen)
            parts = [vars(value)[name] for name in names if name in vars(value)]
    elif isinstance(value, FunctionType) and not _is_library(value.__module__):
        yield from _describe_function(value, seen)
    elif hasattr(value, "__wrapped__"):  # a kernel or an intrinsic
        parts = [value.__wrapped__, sorted(getattr(value, "targetoptions", {}).items())]
    elif isinstance(value, CodeType):
        yield value.co_code, value.co_names, value.co_varnames
        parts = value.co_consts
    elif isinstance(value, types.Type | np.dtype):
        yield str(value), getattr(value, "fields", None)  # a record's fields may change places
        parts = value.types if isinstance(value, types.BaseTuple) else ()
    elif isinstance(value, np.ndarray):
        yield str(value.dtype), value.shape, value.tobytes()
    elif isinstance(value, tuple | list):
        yield len(value), getattr(value, "_fields", None)
        parts = value
    elif isinstance(value, set | frozenset):
        yield sorted(map(repr, value))
    elif callable(value):
        yield getattr(value, "__name__", None), getattr(value, "_fields", None)
        parts = getattr(value, "_field_defaults", {}).values()
        parts = [*parts, *map(repr, getattr(value, "__members__", {}).values())]  # of an enum
    else:
        yield repr(value)
    for part in parts:
        yield from _describe(part, names, seen)


def _describe_function(function: Callable[..., Any], seen: dict[Any, int]) -> Iterator[Any]:
    if function in seen:
        yield seen[function]
        return
    seen[function] = len(seen)
    code, scope = function.__code__, function.__globals__
    names = tuple(dict.fromkeys(_names_in(code)))
    read = [scope[name] for name in names if name in scope]
    enclosed = [cell.cell_contents for cell in function.__closure__ or ()]
    yield from _describe([code, function.__defaults__, read, enclosed], names, seen)


def _names_in(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names_in(constant)


def _is_library(module: str | None) -> bool:
    return (module or "").partition(".")[0] in _LIBRARIES
