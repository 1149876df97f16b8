"""Writes, checks and finds an index on disk: `index.json`, and a Lucene index for each unit."""

import hashlib
import json
import zlib
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

from qa_data import InputError
from qa_data.files import begins_as, read_description, recover
from retrieval.lucene.java import detaching, failure_of, java, using_java

FORMAT = "latent-svm index"
FORMAT_VERSION = 2
UNITS = ("sections", "sentences")
_BUFFER = 96  # MB for each unit. Anserini's own 2,048 is more than the whole heap.


def _entries(folder: Path) -> dict[str, Any] | None:
    """Read `index.json`, or give None if it is missing or damaged. A newer format is refused."""
    entries = read_description(folder / "index.json", FORMAT, FORMAT_VERSION)
    return entries if entries and entries.get("digest") else None


def is_index(folder: Path) -> bool:
    """Tell whether `folder` is one of our indexes and nothing else."""
    names = {path.name for path in folder.glob("[!.]*")}
    if "index.json" not in names or not names <= {"index.json", *UNITS, "lost+found"}:
        return False
    text = (folder / "index.json").read_text("utf-8", errors="replace")
    return begins_as(text, FORMAT, names >= set(UNITS))


def unreadable(folder: Path) -> list[str]:
    """Return the fault of each file that could not be indexed."""
    return list((_entries(folder) or {}).get("unreadable", []))


def ignores_accents(folder: Path) -> bool:
    """Tell whether the index's terms have no accents. Those of format 1 and of Pyserini do."""
    is_unit = folder.name in UNITS and is_index(folder.parent)  # it can be opened alone
    entries = _entries(folder.parent if is_unit else folder)
    return entries is not None and bool(entries.get("format_version") != 1)


def _checksum(folder: Path) -> int:
    checksum = 0
    for path in sorted(path for unit in UNITS for path in (folder / unit).glob("[_s]*")):
        with path.open("rb") as file:
            while piece := file.read(1 << 20):
                checksum = zlib.crc32(piece, checksum)
    return checksum


def is_whole(folder: Path) -> bool:
    """Tell whether the index matches its checksum, by reading every byte."""
    recover(folder)
    entries = _entries(folder)
    return entries is not None and entries.get("checksum") == _checksum(folder)


def write_manifest(folder: Path, digest: str, report: dict[str, Any]) -> None:
    head = {"format": FORMAT, "format_version": FORMAT_VERSION, "digest": digest}
    report = report | {"checksum": _checksum(folder)}
    (folder / "index.json").write_text(json.dumps(head | report, indent=1) + "\n", "utf-8")


def locate(folder: Path) -> tuple[str, dict[str, Path]]:
    """Return a digest of the index's content, and the Lucene folder of each unit that it has."""
    with suppress(InputError):  # a build may be replacing it just now
        return _located(folder)
    return _located(folder)


def _located(folder: Path) -> tuple[str, dict[str, Path]]:
    recover(folder)
    if commits := sorted(folder.glob("segments_*")):  # one of Pyserini's; a commit has a unique id
        content = b"".join(path.read_bytes() for path in commits)
        return hashlib.sha256(content).hexdigest(), {"sections": folder}
    if not (folder / "index.json").is_file():
        raise InputError(f"There is no index at {folder}; make one with lsvm index.")
    entries = _entries(folder)
    if entries is None or not all(any((folder / unit).glob("segments_*")) for unit in UNITS):
        raise damaged(folder, "part of it is missing")
    return str(entries["digest"]), {unit: folder / unit for unit in UNITS}


def damaged(folder: Path, cause: str) -> InputError:
    return InputError(f"The index {folder} is damaged ({cause}); build it again with lsvm index.")


def _not_written(cause: str) -> OSError:
    return OSError(f"Lucene could not write the index ({cause})")


@contextmanager
def _closing(indexer: Any) -> Iterator[Any]:
    """Close the indexer. One that has failed only says that it is closed, so ask for the cause."""
    try:
        yield indexer
    finally:
        if (cause := indexer.writer.getTragicException()) is not None:
            raise failure_of(cause.getClass().getName(), cause.getMessage(), _not_written)
        indexer.close()


def write_units(folder: Path, batches: Iterable[dict[str, list[str]]]) -> None:
    """Write a Lucene index for each unit. Lucene takes one batch while the next is read."""
    with using_java(_not_written), ExitStack() as stack:
        off = java("org.apache.logging.log4j.Level").OFF  # slow to load, and only writing logs
        java("org.apache.logging.log4j.core.config.Configurator").setAllLevels("", off)
        indexers = {}
        for unit in UNITS:
            options = ["-input", "", "-collection", "JsonCollection", "-threads", "1", "-storeRaw"]
            indexer = java("io.anserini.index.SimpleIndexer")(
                [*options, "-index", str(folder / unit)]
            )
            indexer.writer.getConfig().setRAMBufferSizeMB(float(_BUFFER))  # no option sets it
            indexers[unit] = stack.enter_context(_closing(indexer))

        def add(batch: dict[str, list[str]]) -> None:
            for unit, lines in batch.items():
                if lines and indexers[unit].addRawDocuments(lines) != len(lines):
                    raise OSError("Lucene could not write all of the index")

        pool, pending = stack.enter_context(ThreadPoolExecutor(1)), None
        for batch in batches:
            if pending is not None:
                pending.result()
            pending = pool.submit(detaching(add), batch)
        assert pending is not None
        pending.result()
