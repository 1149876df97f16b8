"""From a file of text, plain or compressed, to its lines. Every reader decodes here.

No encoding is guessed, since a wrong guess between two of one byte a letter leaves no trace.
"""

import bz2
import codecs
import gzip
import io
import lzma
import re
import zlib
from collections.abc import Iterator
from contextlib import ExitStack
from os import PathLike
from pathlib import Path
from typing import Any, Literal, Protocol

import webencodings

LONGEST_LINE = 20_000_000  # characters
_BLOCK = 1 << 18  # bytes
_COMPRESSIONS: dict[bytes, Any] = {rb"\x1f\x8b": gzip, rb"BZh\d[1\x17]": bz2, rb"\xfd7zXZ": lzma}

# Bad bytes become NUL, which no text holds, so that the error can name their line.
_AS_NUL = "latent_svm.nul"
codecs.register_error(_AS_NUL, lambda error: ("\0", error.end))


class Openable(Protocol):
    """A file that has no path of its own, such as a member of an archive."""

    def open(self, mode: Literal["rb"], /) -> Any: ...


def read_text(path: str | PathLike[str], *, encoding: str | None = None) -> str:
    """Read a file of text.

    Parameters
    ----------
    path : str or path
        The file. It may be compressed by gzip, bzip2 or xz.
    encoding : str, optional
        Python's name for the file's encoding, such as ``"cp1251"``. By default it is UTF-8. A file
        that starts with the byte-order mark of UTF-8 or UTF-16 is always read as the mark says.

    Returns
    -------
    str
        The lines, with a line feed between them and none at the end.

    Raises
    ------
    ValueError
        If a line is not text in that encoding, or has over 20,000,000 characters. The message
        names the file and the line.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> path = pathlib.Path(tempfile.mkdtemp(), "city.txt")
    >>> _ = path.write_text("Gdańsk\\n", "cp1250")
    >>> read_text(path, encoding="cp1250")
    'Gdańsk'
    """
    return "\n".join(line for _, line in numbered_lines(path, encoding))


def numbered_lines(
    file: str | PathLike[str] | Openable, encoding: str | None = None
) -> Iterator[tuple[int, str]]:
    """Yield each line that `read_text` would give, after its number from 1, a block at a time."""
    name = "UTF-8" if encoding is None else encoding
    number = 0
    try:
        texts, used = webencodings.iter_decode(_blocks(file), _codec(name), _AS_NUL)
        name = used.name.upper()
        for number, line in enumerate(_lines(texts), 1):
            if "\0" in line:
                break
            if len(line) > LONGEST_LINE:
                raise ValueError(
                    f"{file}, line {number}: this is over {LONGEST_LINE:,} characters long; "
                    "split it."
                )
            yield number, line.removeprefix("\ufeff")  # joined files have a mark at each joint
        else:
            return
    except UnicodeError:  # the codec "utf-16" refuses a file without a mark outright
        number += 1
    raise _not_text(file, number, name)


def text_as_written(file: str | PathLike[str] | Openable, encoding: str | None = None) -> str:
    """Give a file that `numbered_lines` accepts with its own line ends, for offsets into it."""
    texts, _ = webencodings.iter_decode(_blocks(file), _codec(encoding or "UTF-8"), "strict")
    return "".join(texts)


def _not_text(file: object, number: int, encoding: str) -> UnicodeError:
    return UnicodeError(
        f"{file}, line {number}: this is not text in {encoding}; save the file as UTF-8, or name "
        "its encoding with --encoding (in Python, encoding=), such as cp1252 for Western Europe, "
        "cp1250 for Polish, cp1251 for Russian, cp1253 for Greek or gb18030 for Chinese."
    )


def _codec(name: str) -> Any:
    try:
        "a".encode(name)  # unlike codecs.lookup, this refuses "zip" and the like
    except LookupError:
        raise ValueError(
            f"The encoding {name!r} is unknown; give --encoding a name such as cp1252 or gb18030."
        ) from None
    return webencodings.Encoding(name, codecs.lookup(name))


def _blocks(file: str | PathLike[str] | Openable) -> Iterator[bytes]:
    with ExitStack() as stack:
        raw = (Path(file) if isinstance(file, str | PathLike) else file).open("rb")
        stream: Any = stack.enter_context(io.BufferedReader(raw))
        start = stream.peek(5)
        if start.startswith(b"PK\x03\x04"):
            raise ValueError(
                f"{file} is a zip archive or a workbook; unpack it, or save it as text."
            )
        for magic, module in _COMPRESSIONS.items():
            if re.match(magic, start):
                stream = stack.enter_context(module.open(stream))
        try:
            yield from iter(lambda: stream.read(_BLOCK), b"")
        except (OSError, EOFError, zlib.error, lzma.LZMAError):
            raise ValueError(
                f"{file} is damaged or cut short; copy or download it again."
            ) from None


def _with_single_returns(texts: Iterator[str]) -> Iterator[str]:
    """Python's `csv` ends lines in CR CR LF on Windows, if the file was opened as plain text."""
    held = ""
    for text in texts:
        text = held + text
        if "\r" in text:
            kept = text.removesuffix("\r").removesuffix("\r")
            text, held = kept.replace("\r\r\n", "\r\n"), text[len(kept) :]
        yield text
    yield held


def _lines(texts: Iterator[str]) -> Iterator[str]:
    """Lines end in LF, CRLF, CRCRLF or CR. One that passes the limit is given unfinished."""
    newlines = io.IncrementalNewlineDecoder(None, translate=True)
    unfinished: list[str] = []
    length = 0
    for text in _with_single_returns(texts):
        *ended, rest = newlines.decode(text).split("\n")
        if ended:
            ended[0] = "".join([*unfinished, ended[0]])
            yield from ended
            unfinished, length = [], 0
        unfinished.append(rest)
        length += len(rest)
        if length > LONGEST_LINE:
            break
    if last := "".join(unfinished) + newlines.decode("", final=True):
        yield last.removesuffix("\n")
