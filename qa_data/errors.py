"""The errors that are the user's to mend, and the file and line that they name.

The first bad row stops a reader, unless the caller is `collecting` them all.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from latent_svm.runtime import InputError as InputError

_found: ContextVar[list[str] | None] = ContextVar("faults", default=None)


class EncodingError(InputError):
    """A file is not text in the encoding that it was read in."""


@contextmanager
def collecting() -> Iterator[list[str]]:
    """Let readers pass over bad rows, and list their faults and any of the whole file."""
    found: list[str] = []
    token = _found.set(found)
    try:
        yield found
    except InputError as error:
        found.append(str(error))
    finally:
        _found.reset(token)


@contextmanager
def at_line(file: object, number: int, unit: str = "line") -> Iterator[None]:
    """Put the file and line in front of any input error raised inside.

    While faults are collected the error ends only the block, so a row's work belongs inside it.
    """
    try:
        yield
    except InputError as error:
        fault, found = f"{file}, {unit} {number}: {error}", _found.get()
        if found is None:
            raise InputError(fault) from None
        found.append(fault)
