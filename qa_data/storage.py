"""Writing so that a failure leaves what was there before."""

import os
import shutil
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from qa_data.errors import InputError


def _beside(path: Path, ending: str) -> Path:
    return path.with_name(f".{path.name}.{uuid.uuid4().hex[:8]}.{ending}")


@contextmanager
def new_file(path: Path) -> Iterator[Path]:
    """Yield a temporary path, which becomes `path` if the block succeeds."""
    if path.is_dir():
        raise InputError(f"{path} is a folder; name a file to write.")
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = _beside(path, "part")
    try:
        yield draft
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def check_destination(path: Path, is_ours: Callable[[Path], bool]) -> None:
    """Refuse a place that cannot be written, or holds anything that we did not make."""
    if path.exists() and not (path.is_dir() and (not any(path.iterdir()) or is_ours(path))):
        names = ", ".join(sorted(p.name for p in path.iterdir())[:5]) if path.is_dir() else "a file"
        raise InputError(
            f"{path} is not empty or just an earlier result ({names}), so it is not replaced; "
            "choose another folder."
        )
    if path.resolve() == Path.cwd():
        raise InputError(f"{path} is the current folder and cannot be replaced; choose another.")
    parent = next(folder for folder in path.resolve().parents if folder.exists())
    if not parent.is_dir() or not os.access(parent, os.W_OK):
        raise InputError(f"{parent} is not a folder that you can write to; choose another.")


@contextmanager
def new_folder(path: Path, is_ours: Callable[[Path], bool]) -> Iterator[Path]:
    """Yield a temporary folder, which replaces `path` if the block succeeds."""
    check_destination(path, is_ours)
    path = path.resolve()
    draft, old = _beside(path, "part"), _beside(path, "old")
    draft.mkdir(parents=True)
    try:
        yield draft
        if path.exists():
            path.rename(old)
        draft.rename(path)
    finally:
        if old.exists() and not path.exists():
            old.rename(path)
        shutil.rmtree(draft, ignore_errors=True)
        shutil.rmtree(old, ignore_errors=True)
