"""Data sets that download on first use, checked against their SHA-256."""

import json
import logging
import os
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path

from qa_data.errors import InputError
from qa_data.runtime import bar, cache_folder


@dataclass(frozen=True)
class Download:
    url: str
    sha256: str

    @property
    def name(self) -> str:
        return self.url.rpartition("/")[2]


_LISTED = json.loads((files("qa_data.datasets") / "downloads.json").read_text("utf-8"))
DATA_SETS: dict[str, tuple[Download, ...]] = {
    name: tuple(
        Download(f"{address}/{file}", sha256)
        for address, checksums in entry["files"].items()
        for file, sha256 in checksums.items()
    )
    for name, entry in _LISTED.items()
}


def _download_folder(name: str) -> Path:
    return cache_folder() / "data" / name


def users_copy(name: str) -> Path | None:
    root, folder = os.environ.get("LSVM_DATA"), _LISTED.get(name, {}).get("folder", name)
    return Path(root, folder) if root and Path(root, folder).is_dir() else None


def staged_data_set(name: str) -> Path | None:
    """Return the data set's folder if it is at hand, under LSVM_DATA or in the cache."""
    folder = _download_folder(name)
    whole = all((folder / download.name).is_file() for download in DATA_SETS[name])
    return users_copy(name) or (folder if whole else None)


def fetch_data_set(name: str) -> Path:
    """Return the data set's folder, downloading it if it is absent or fails its checksum."""
    if copy := users_copy(name):
        return copy
    import pooch

    pooch.get_logger().setLevel(logging.WARNING)
    folder = _download_folder(name)
    for download in DATA_SETS[name]:
        cure = "get it another way and name it with " + (
            "--corpus" if "corpus" in name else "--data"
        )
        try:
            with bar(f"Downloading {download.name}"):
                pooch.retrieve(download.url, download.sha256, download.name, folder)
        except OSError as error:
            raise InputError(
                f"{download.url} could not be downloaded ({_cause(error)}); "
                f"check the connection, or {cure}."
            ) from None
        except ValueError:
            raise InputError(
                f"{download.url} failed its checksum and was not kept; try again, or {cure}."
            ) from None
    return folder


def _cause(error: OSError) -> str:
    response = getattr(error, "response", None)
    if response is not None:
        return f"the server answered {response.status_code}"
    return error.strerror or "the connection failed"
