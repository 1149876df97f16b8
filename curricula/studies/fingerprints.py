"""A digest of any object's content, the same in every process."""

import functools
import hashlib
import inspect
import pickle
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any

import numpy as np


def fingerprint(thing: Any, own_module: str | None = None) -> str:
    """Functions and classes count by their name, and those of `own_module` also by their source."""
    digest = hashlib.sha256()
    for piece in _pieces(thing, own_module, {}):
        digest.update(len(piece).to_bytes(8) + piece)
    return digest.hexdigest()[:24]


def _pieces(thing: Any, own: str | None, seen: dict[int, Any]) -> Iterator[bytes]:
    thing = thing.item() if isinstance(thing, np.number | np.bool_ | np.str_) else thing
    if thing is None or isinstance(thing, bool | int | float | str | bytes):
        yield repr(thing).encode()
        return
    if id(thing) in seen:  # inside itself
        return
    seen[id(thing)] = thing
    yield type(thing).__qualname__.encode()
    if isinstance(thing, np.ndarray) and not thing.dtype.hasobject:
        yield f"{thing.dtype} {thing.shape}".encode()
        yield thing.tobytes()
    else:
        for part in _content(thing, own):
            yield from _pieces(part, own, seen)
    del seen[id(thing)]


def _content(thing: Any, own: str | None) -> list[Any]:
    if isinstance(thing, np.ndarray):
        return [thing.tolist()]
    if isinstance(thing, Mapping):
        return [part for pair in thing.items() for part in pair]
    if isinstance(thing, list | tuple):
        return list(thing)
    if isinstance(thing, set | frozenset):
        return sorted(fingerprint(part, own) for part in thing)
    if isinstance(thing, functools.partial):
        return [thing.func, thing.args, thing.keywords]
    if inspect.ismodule(thing):
        return [thing.__name__]
    if inspect.isclass(thing) or inspect.isroutine(thing):
        return [getattr(thing, "__qualname__", ""), _source(thing, own)]
    if hasattr(thing, "detach") and hasattr(thing, "layout"):  # a torch tensor
        plain = thing.detach().cpu().to_dense()
        return [(plain.double() if plain.is_floating_point() else plain).numpy()]
    if hasattr(thing, "to_numpy"):  # a data frame
        return [list(getattr(thing, "columns", ())), thing.to_numpy()]
    if getattr(thing, "__dict__", None):
        return [_source(type(thing), own), vars(thing)]
    with suppress(Exception):  # a lock or a handle, say, which holds no data
        return [pickle.dumps(thing, 4)]
    return []


def _source(code: Any, own: str | None) -> Any:
    if own is None or getattr(code, "__module__", None) != own:
        return None
    with suppress(OSError, TypeError):
        return inspect.getsource(code)
    compiled = getattr(code, "__code__", None)  # typed at a prompt
    return compiled and [compiled.co_code, [c for c in compiled.co_consts if not inspect.iscode(c)]]
