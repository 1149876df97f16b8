"""The folder that `lsvm train`, `Tagger.save` and `Parser.save` write.

It holds `model.json`, which names the model's task, and `arrays.npz`. The former has the checksums
of both.
"""

import hashlib
import io
import json
import zipfile
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from importlib.metadata import version
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from latent_svm.io.writing import (
    DAMAGE,
    DestinationError,
    begins_as,
    checksum_of,
    content_of,
    new_folder,
    read_description,
    read_whole,
)

FORMAT = "latent-svm model"
FORMAT_VERSION = 2  # the first only lacks entries, and reads as it is
_TABLE = "out_of_fold.csv"
_FILES = {"model.json", "arrays.npz", _TABLE}
_UNCHECKED = ("source", "index", "report")  # paths may be mended by hand, and a report is a record
_OPENERS = {"tagging": "latent_svm.Tagger.load", "parsing": "latent_svm.Parser.load"}

State = tuple[dict[str, Any], Mapping[str, NDArray[Any]]]  # entries for model.json, and arrays


@dataclass(frozen=True)
class SavedModel:
    """A model's folder as it was read. `entries` is all of `model.json`."""

    path: Path
    task: str
    entries: Mapping[str, Any]
    arrays: Mapping[str, NDArray[Any]]

    @property
    def prefixes(self) -> set[str]:
        """The parts of the model that have arrays, which are named `part.array`."""
        return {name.partition(".")[0] for name in self.arrays if "." in name}


def other_opener(folder: Path, task: str) -> str:
    """Say what opens a model of this task, to someone who has tried something else."""
    opener = _OPENERS.get(task, "lsvm predict or, if it answers questions, qa_lab.load")
    return f"{folder} holds a model of the task {task}; open it with {opener}."


def task_in(folder: Path) -> str | None:
    """Give the task of the model in this folder, or None if there is no such model."""
    entries = read_description(folder / "model.json", FORMAT, FORMAT_VERSION)
    try:
        return None if entries is None else str(entries["source"]["task"])
    except DAMAGE:
        return None


def is_model(folder: Path, task: str) -> bool:
    """Tell whether `folder` is a model and nothing else, so that a new one may replace it.

    A model of another task, or with a table that was edited, raises `DestinationError`.
    """
    names = content_of(folder)
    if "model.json" not in names or not names <= _FILES:
        return False
    text = (folder / "model.json").read_text("utf-8-sig", errors="replace")
    if not begins_as(text, FORMAT, "arrays.npz" in names):
        return False
    try:
        entries = json.loads(text)
        earlier = entries["source"]["task"]
    except DAMAGE:  # it no longer opens, so nothing is lost
        return True
    if task != earlier:
        raise DestinationError(
            f"{folder} holds a model of the task {earlier}, so it is not replaced by one of "
            f"{task}; choose another folder, or delete that one."
        )
    if _TABLE in names and entries.get("table_sha256") != _table_checksum(folder):
        raise DestinationError(
            f"{folder / _TABLE} may have been edited, so the model is not replaced; move that "
            "file elsewhere, or choose another folder."
        )
    return True


def write_model(
    folder: Path,
    entries: Mapping[str, Any],
    arrays: Mapping[str, NDArray[Any]],
    write_beside: Callable[[Path], None] = lambda draft: None,
) -> None:
    """Store a model. `entries` has its `source` with the `task`, its `settings` and `report`."""
    packed = _compressed(arrays)
    head: dict[str, Any] = {
        "format": FORMAT,
        "format_version": FORMAT_VERSION,
        "library_version": version("latent-svm"),
        "arrays_sha256": hashlib.sha256(packed).hexdigest(),
    }
    with new_folder(folder, partial(is_model, task=entries["source"]["task"])) as draft:
        write_beside(draft)
        head |= {"table_sha256": _table_checksum(draft), **entries}
        head["checksum"] = _checksum(head)
        (draft / "arrays.npz").write_bytes(packed)
        (draft / "model.json").write_text(json.dumps(head, indent=1) + "\n", "utf-8")


def _compressed(arrays: Mapping[str, NDArray[Any]]) -> bytes:
    """Do what `np.savez_compressed` does, at the quickest level: weights hardly shrink at any."""
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, array in arrays.items():
            with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                np.save(member, array, allow_pickle=False)
    return packed.getvalue()


def arrays_in(packed: bytes) -> dict[str, NDArray[Any]]:
    """Read the content of an .npz file.

    Under NumPy 2.0 and 2.1, releases up to 0.2.0 stored the option `allow_pickle` as an array.
    """
    with np.load(io.BytesIO(packed), allow_pickle=False) as stored:
        return {name: stored[name] for name in stored if name != "allow_pickle"}


def read_model(folder: Path, check: Callable[[SavedModel], None]) -> SavedModel:
    """Read what `write_model` stored.

    If no checksum vouches for the entries, `check` must raise unless they fit each other and the
    arrays.
    """
    entries, packed = read_whole(folder, _files)
    with blaming_damage(folder):
        saved = SavedModel(folder, str(entries["source"]["task"]), entries, arrays_in(packed))
        if entries.get("checksum") != _checksum(entries):
            check(saved)
            need("checksum" not in entries, "model.json was changed after it was saved")
    return saved


def need(holds: Any, cause: str) -> None:
    """Raise ValueError with this cause, unless a stored model meets the condition."""
    if not holds:
        raise ValueError(cause)


def are_names(values: Any) -> bool:
    """Tell whether a stored entry is a list of different strings."""
    is_text = isinstance(values, list) and all(isinstance(value, str) for value in values)
    return is_text and len(set(values)) == len(values)


def check_sorted(values: Any, name: str) -> None:
    """Refuse a stored list that is not in rising order, since weights know its items by place."""
    rising = isinstance(values, list) and all(a < b for a, b in pairwise(values))
    need(rising, f"its {name} are repeated or out of order")


@contextmanager
def blaming_damage(folder: Path, *passed: type[Exception]) -> Iterator[None]:
    """Word any error from using a model's entries as damage, except those of the `passed` types."""
    try:
        yield
    except passed:
        raise
    except KeyError as error:
        raise _damaged(folder, f"it lacks {error}") from None
    except DAMAGE as error:
        raise _damaged(folder, str(error)) from None


def _files(folder: Path) -> tuple[dict[str, Any], bytes]:
    if not (folder / "model.json").is_file():
        raise ValueError(f"There is no model at {folder}; name a folder that lsvm train wrote.")
    entries = read_description(folder / "model.json", FORMAT, FORMAT_VERSION)
    if entries is None and any(folder.glob("arrays-*.npz")):
        raise ValueError(f"{folder} holds an estimator; open it with latent_svm.LatentSSVM.load.")
    if entries is None:
        raise _damaged(folder, "model.json is cut short or not a model's")
    if not (folder / "arrays.npz").is_file():
        raise _damaged(folder, "arrays.npz is missing")
    packed = (folder / "arrays.npz").read_bytes()
    if hashlib.sha256(packed).hexdigest() != entries.get("arrays_sha256"):
        raise _damaged(folder, "arrays.npz is cut short or belongs to another model")
    return entries, packed


def _table_checksum(folder: Path) -> str | None:
    table = folder / _TABLE
    return hashlib.sha256(table.read_bytes()).hexdigest() if table.is_file() else None


def _checksum(entries: Mapping[str, Any]) -> str:
    return checksum_of({name: entries[name] for name in entries if name not in _UNCHECKED})


def _damaged(folder: Path, cause: str) -> ValueError:
    cause = cause.removeprefix(f"{folder} is damaged: ").rstrip(".")  # as an estimator words it
    return ValueError(f"The model {folder} is damaged ({cause}); copy it again or train anew.")
