"""Results kept by the content that they were computed from."""

import hashlib
import json
import os
import sqlite3
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from itertools import islice
from pathlib import Path

import platformdirs

from latent_svm.errors import InputError
from latent_svm.runtime.progress import track

_FORMAT = 1
_BATCH = 256


def cache_folder() -> Path:
    return Path(os.environ.get("LSVM_CACHE") or platformdirs.user_cache_dir("latent-svm"))


def digest(*parts: object) -> str:
    """Return a key for anything that JSON can hold."""
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()


class Cache:
    """Byte strings in one SQLite file, which several processes may use at once.

    `method` names everything but the input that a value depends on, versions included.
    """

    def __init__(self, name: str, *method: object) -> None:
        self._path = cache_folder() / f"{name}.v{_FORMAT}.sqlite"
        self._method = digest(*method)

    def get(
        self, inputs: Sequence[str], compute: Callable[[list[str]], Iterable[bytes]], doing: str
    ) -> list[bytes]:
        """Return a value for each input. `compute` gets the absent or damaged ones, once each."""
        keys = {text: digest(self._method, text) for text in inputs}
        try:
            values = self._read(keys)
        except sqlite3.DatabaseError:  # the file itself is damaged
            self._path.unlink(missing_ok=True)
            values = {}
        missing = [text for text in keys if text not in values]
        if missing:
            fresh = track(zip(missing, compute(missing), strict=True), len(missing), doing)
            while batch := list(islice(fresh, _BATCH)):  # saved as it goes, so a kill loses little
                values.update(batch)
                rows = [(keys[text], zlib.crc32(value), value) for text, value in batch]
                try:
                    self._write(rows)
                except sqlite3.DatabaseError:
                    self._path.unlink(missing_ok=True)
                    self._write(rows)
        return [values[text] for text in inputs]

    def _write(self, rows: list[tuple[str, int, bytes]]) -> None:
        with self._open() as database, database:
            database.executemany("REPLACE INTO entries VALUES (?, ?, ?)", rows)

    def _read(self, keys: dict[str, str]) -> dict[str, bytes]:
        values = {}
        with self._open() as database:
            for text, key in keys.items():
                query = database.execute("SELECT crc, value FROM entries WHERE key = ?", (key,))
                row = query.fetchone()
                if row and isinstance(row[1], bytes) and zlib.crc32(row[1]) == row[0]:
                    values[text] = row[1]
        return values

    @contextmanager
    def _open(self) -> Iterator[sqlite3.Connection]:
        try:
            self._path.parent.mkdir(parents=True, exist_ok=True)
            with closing(sqlite3.connect(self._path, timeout=120)) as database:
                database.execute(
                    "CREATE TABLE IF NOT EXISTS entries (key TEXT PRIMARY KEY, crc INT, value BLOB)"
                )
                yield database
        except UnicodeDecodeError:  # from a damaged schema
            raise sqlite3.DatabaseError from None
        except (OSError, sqlite3.OperationalError) as error:
            code = getattr(error, "sqlite_errorcode", None)
            writable = all(os.access(path, os.W_OK) for path in (self._path, self._path.parent))
            if writable and code in (sqlite3.SQLITE_ERROR, sqlite3.SQLITE_READONLY):
                raise sqlite3.DatabaseError from None  # a damaged header, then
            raise InputError(
                f"The cache {self._path} cannot be used ({error}); "
                "set LSVM_CACHE to a writable folder with free space."
            ) from None
