"""From a file, on disk or in a zip archive, to lines of text."""

import json
import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from qa_data.errors import InputError

File = Path | zipfile.Path


def read_lines(file: File) -> list[tuple[int, str]]:
    """The numbered lines of a UTF-8, UTF-16 or UTF-32 file."""
    try:
        raw = file.read_bytes()
    except FileNotFoundError:
        raise InputError(f"{file} does not exist; check the path.") from None
    except (zipfile.BadZipFile, zlib.error, EOFError):
        raise InputError(f"{file} is damaged inside its archive; download it again.") from None
    except OSError as error:
        raise InputError(f"{file} cannot be read ({error.strerror}); check the path.") from None
    try:
        text = raw.decode(json.detect_encoding(raw))
    except UnicodeDecodeError as error:
        line = raw.count(b"\n", 0, error.start) + 1
        raise InputError(f"{file}, line {line}: the text is not UTF-8; save it as UTF-8.") from None
    return list(enumerate(re.split(r"\r\n|\r|\n", text), 1))


def filled_lines(file: File) -> list[tuple[int, str]]:
    return [(number, line) for number, line in read_lines(file) if line.strip()]


@contextmanager
def at_line(file: File, number: int) -> Iterator[None]:
    """Put the file and line in front of any input error raised inside."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{file}, line {number}: {error}") from None
