"""Finding or building the index that a model answers from."""

import hashlib
import logging
import os
import shutil
import warnings
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from qa_data import InputError
from qa_data.files import EncodingError, files_under, reading
from qa_data.runtime import cache_folder, digest
from qa_lab.reports import indexing_lines
from retrieval import Index, build_index
from retrieval.lucene import FORMAT_VERSION, check_installed, is_whole, unreadable

_log = logging.getLogger("qa_lab")


def index_of(corpus: Sequence[str], folder: Path | None, n_jobs: int) -> Index | None:
    """Index `corpus`, into `folder` or else the cache, which keeps it by its content."""
    if not corpus:
        return None if folder is None else Index(folder, n_jobs)
    if folder is None:
        folder = cache_folder() / "indexes" / digest(FORMAT_VERSION, _contents(corpus))[:16]
        if is_whole(folder):
            index = Index(folder, n_jobs)
            for failure in unreadable(folder):
                warnings.warn(failure, stacklevel=2)
            return index
        shutil.rmtree(folder, ignore_errors=True)  # if it is there, it is damaged
    try:
        report = build_index(corpus, folder)
    except EncodingError as error:
        raise InputError(
            f"{error} Only lsvm index takes the encoding of a corpus; run that, and name its "
            "folder with --index."
        ) from None
    for line in indexing_lines(report):
        _log.info(line)
    return Index(folder, n_jobs)


def _contents(corpus: Sequence[str]) -> list[tuple[str, str]]:
    contents = []
    for name, path in (entry for place in corpus for entry in files_under(Path(place))):
        with suppress(InputError), reading(path), path.open("rb") as file:  # the build names it
            contents.append((name, hashlib.file_digest(file, "sha256").hexdigest()))
    return contents


def whereabouts(index: Index, model: Path) -> dict[str, Any]:
    """Describe where the index is, so that a saved model finds it even if both are moved."""
    relative = None
    with suppress(ValueError):  # on another drive
        relative = Path(os.path.relpath(index.folder.resolve(), model.resolve())).as_posix()
    cached = index.folder.is_relative_to(cache_folder().absolute())
    return {
        "path": str(index.folder),
        "relative": relative,
        "digest": index.digest,
        "cached": cached,
    }


def find_again(saved: Mapping[str, Any], corpus: Sequence[str], model: Path, n_jobs: int) -> Index:
    places = [Path(saved["path"]), (model / (saved["relative"] or saved["path"])).resolve()]
    check_installed()
    found, cause = [], f"The model's index is no longer at {saved['path']}"
    for place in filter(is_whole if saved["cached"] else Path.exists, dict.fromkeys(places)):
        try:
            found.append(Index(place, n_jobs))
        except InputError as error:
            cause = str(error).partition(";")[0]
    if not found and saved["cached"] and corpus and all(Path(p).exists() for p in corpus):
        _log.info(
            "The model's index is no longer whole in the cache, so its corpus is indexed again."
        )
        found = list(filter(None, [index_of(corpus, None, n_jobs)]))
    if not found:
        raise InputError(f"{cause}; name it, or another, with --index.")
    index = max(found, key=lambda index: index.digest == saved["digest"])
    if index.digest != saved["digest"]:
        warnings.warn(
            f"The index {index.folder} has changed since the model was trained, so its answers "
            "may differ.",
            stacklevel=2,
        )
    return index
