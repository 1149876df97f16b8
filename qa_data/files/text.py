"""The toolkit's lines of text, for files in archives too, with limits on what is held."""

from collections.abc import Generator, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from latent_svm.io import numbered_lines, text_as_written
from qa_data.errors import EncodingError, InputError
from qa_data.files.opening import LARGEST_FILE, File, locked, reading, too_large

_LINE_OVERHEAD = 100  # bytes that Python needs to hold a line, beside its text
_encoding: ContextVar[str | None] = ContextVar("encoding", default=None)


@contextmanager
def decoding(encoding: str | None) -> Iterator[None]:
    """Read files without a byte-order mark in this encoding, inside the block. None is UTF-8."""
    token = _encoding.set(encoding)
    try:
        yield
    finally:
        _encoding.reset(token)


def stream_lines(file: File) -> Iterator[tuple[int, str]]:
    """Yield the numbered lines of a file of any size."""
    with reading(file):
        try:
            yield from numbered_lines(file, _encoding.get())
        except UnicodeError as error:
            raise EncodingError(str(error)) from None
        except ValueError as error:
            raise InputError(str(error)) from None
        except RuntimeError:
            raise locked(file) from None


def limited_lines(file: File) -> Generator[tuple[int, str], None, None]:
    """Yield the numbered lines of a file that must fit in memory."""
    size = 0
    for number, line in stream_lines(file):
        size += len(line) + _LINE_OVERHEAD
        if size > LARGEST_FILE:
            raise too_large(file)
        yield number, line


def read_lines(file: File) -> list[tuple[int, str]]:
    return list(limited_lines(file))


def read_text(file: File, most: int = LARGEST_FILE, cure: str = "split it") -> str:
    """Return the whole text, with line feeds between lines. `most` limits its characters."""
    lines, size = [], -1
    for _, line in limited_lines(file):
        if (size := size + len(line) + 1) > most:
            raise InputError(f"{file} has more than the limit of {most:,} characters; {cure}.")
        lines.append(line)
    return "\n".join(lines)


def read_verbatim(file: File) -> str:
    """Return the whole text with its own line ends, so that offsets into it hold for the file."""
    read_lines(file)  # which names any fault
    with reading(file):
        return text_as_written(file, _encoding.get())


def filled_lines(file: File) -> list[tuple[int, str]]:
    """Return the numbered lines that are not blank."""
    return [(number, line) for number, line in read_lines(file) if line.strip()]
