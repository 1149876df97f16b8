"""Data sets that download on first use, checked against their SHA-256."""

import logging
import os
from dataclasses import dataclass
from pathlib import Path

from qa_data.cache import cache_folder
from qa_data.errors import InputError
from qa_data.progress import bar


@dataclass(frozen=True)
class Download:
    url: str
    sha256: str

    @property
    def name(self) -> str:
        return self.url.rpartition("/")[2]


DATA_SETS: dict[str, tuple[Download, ...]] = {
    "mctest": (
        Download(
            "https://mattr1.github.io/mctest/data/MCTest.zip",
            "31007cfc3a760bc9d3f9aca8579cf5a9408ffc04c34a9c241a26cfb8190ac2d9",
        ),
        Download(
            "https://mattr1.github.io/mctest/data/MCTestAnswers.zip",
            "820639f8fefba60e0c4a739380e372a82c3a1f52ea7374e3fe3d755408546b45",
        ),
    ),
}


def _download_folder(name: str) -> Path:
    return cache_folder() / "data" / name


def _users_copy(name: str) -> Path | None:
    root = os.environ.get("LSVM_DATA")
    return Path(root, name) if root and Path(root, name).is_dir() else None


def staged(name: str) -> Path | None:
    """The data set's folder if it is at hand, under LSVM_DATA or in the cache."""
    folder = _download_folder(name)
    whole = all((folder / download.name).is_file() for download in DATA_SETS[name])
    return _users_copy(name) or (folder if whole else None)


def fetch(name: str) -> Path:
    """The data set's folder, downloaded if it is not at hand or fails its checksum."""
    if copy := _users_copy(name):
        return copy
    import pooch

    pooch.get_logger().setLevel(logging.WARNING)
    folder = _download_folder(name)
    for download in DATA_SETS[name]:
        cure = "get the file another way and name it with --data"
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
