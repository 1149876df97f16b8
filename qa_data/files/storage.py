"""The toolkit's safe writer and format check, with their refusals as `InputError`."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from latent_svm import io
from qa_data.errors import InputError

_MARK = '<meta name="generator" content="latent-svm">'


@contextmanager
def _as_input_error() -> Iterator[None]:
    try:
        yield
    except io.DestinationError as error:
        raise InputError(str(error)) from None


@contextmanager
def new_file(path: Path) -> Iterator[Path]:
    """Yield a temporary path, which becomes `path` if the block succeeds."""
    with _as_input_error(), io.new_file(path) as draft:
        yield draft


@contextmanager
def new_folder(path: Path, is_ours: Callable[[Path], bool]) -> Iterator[Path]:
    """Yield a temporary folder, whose entries replace those of `path` if the block succeeds."""
    with _as_input_error(), io.new_folder(path, is_ours) as draft:
        yield draft


def check_destination(path: Path, is_ours: Callable[[Path], bool]) -> None:
    """Refuse a place that cannot be written, or holds anything that we did not make."""
    with _as_input_error():
        io.check_destination(path, is_ours)


def check_page(path: Path) -> None:
    """Refuse to write a page over a file that is not one of our pages."""
    if path.is_file() and _MARK.encode() not in path.read_bytes()[:1000]:
        raise InputError(f"{path} exists and is not one of our pages; choose another name.")


def read_description(file: Path, format: str, newest: int) -> dict[str, Any] | None:
    """Read the JSON that describes a folder, or give None. A newer format is refused."""
    try:
        return io.read_description(file, format, newest)
    except ValueError as error:
        raise InputError(str(error)) from None


def recover(folder: Path) -> None:
    """Wait for a save that is under way, or settle one that was killed."""
    io.read_whole(folder, Path.exists)


begins_as = io.begins_as
