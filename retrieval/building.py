"""Streaming a corpus into an index. What must be remembered about it is kept on disk."""

import hashlib
import json
import sqlite3
import warnings
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from os import PathLike
from pathlib import Path
from typing import Any

from qa_data import InputError
from qa_data.corpus import Section, read_corpus, sentence_spans
from qa_data.files import decoding, new_folder
from qa_data.language import warn_if_foreign
from retrieval.lucene.analyser import searchable
from retrieval.lucene.folder import FORMAT_VERSION, UNITS, is_index, write_manifest, write_units
from retrieval.lucene.java import check_installed
from retrieval.small import SmallCopy

PathName = str | PathLike[str]
_BATCH = 2_000_000  # characters
_LONGEST_ID = 1000
_COUNTS = (*UNITS, "duplicates", "empty", "repeated_ids")


def build_index(
    paths: PathName | Sequence[PathName],
    out: PathName,
    *,
    format: str = "auto",
    encoding: str | None = None,
) -> dict[str, Any]:
    """Build a search index of the sections and sentences of some documents.

    The documents are streamed, so a corpus need not fit in memory. A bad file is read up to its
    fault and named in a warning.

    Parameters
    ----------
    paths : path or sequence of paths
        Files, folders and archives.
    out : path
        The folder of the index. An earlier index there stays until the new one is whole.
    format : str
        How the files are read: ``"text"``, ``"markdown"``, ``"html"``, ``"pdf"``, ``"docx"``,
        ``"epub"``, ``"jsonl"``, ``"title-tab-text"``, ``"sentences"`` or ``"wikiextractor"``.
        With ``"auto"``, each file's name and first lines decide.
    encoding : str, optional
        The encoding of the text files that have no byte-order mark, such as ``"cp1252"``. By
        default it is UTF-8.

    Returns
    -------
    dict
        The numbers of ``sections`` and ``sentences`` indexed, of ``duplicates`` and ``empty``
        sections dropped, and of ``repeated_ids`` made unique. ``unreadable`` lists each bad file
        with its fault.

    Raises
    ------
    qa_data.InputError
        If there is no text, or ``out`` holds anything but an index.

    See Also
    --------
    Index : Searches the result, and has an example.
    """
    check_installed()
    places = list(map(Path, [paths] if isinstance(paths, str | PathLike) else paths))
    for place in places:
        if place.is_dir() and Path(out).resolve().is_relative_to(place.resolve()):
            raise InputError(f"{out} is inside the corpus {place}; put the index elsewhere.")
    counts = Counter(dict.fromkeys(_COUNTS, 0))
    digest = hashlib.sha256(b"%d" % FORMAT_VERSION)  # it keys caches, which formats cannot share
    failures: list[str] = []
    sample: list[str] = []
    copy = SmallCopy()
    with new_folder(Path(out), is_index) as draft:
        with closing(_SeenTexts(draft / "seen")) as seen, decoding(encoding):
            sections = _sampled(read_corpus(places, format, failures), sample)
            records = copy.keeping(_records(sections, seen, counts))
            write_units(draft, _batches(records, digest))
        if not counts["sections"]:
            raise InputError(
                failures[0]
                if failures
                else f"There is no text in {', '.join(map(str, places))}; check the path."
            )
        copy.write(draft)
        report = dict(counts) | {"unreadable": failures}
        write_manifest(draft, digest.hexdigest(), report)
    for failure in failures:
        warnings.warn(failure, stacklevel=2)
    warn_if_foreign(", ".join(map(str, places)), sample)
    return report


def _sampled(
    sections: Iterable[tuple[str, Section]], sample: list[str]
) -> Iterator[tuple[str, Section]]:
    """Pass every section on, and add the start of ever fewer of them to `sample`."""
    for count, (name, section) in enumerate(sections):
        if count >= len(sample) ** 2 // 100:
            sample.append(section.text[:500])
        yield name, section


class _SeenTexts:
    """A set of texts, kept on disk as their hashes."""

    def __init__(self, path: Path) -> None:
        self._path, self._database = path, sqlite3.connect(path)
        self._database.executescript(
            "PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; PRAGMA cache_size = -64000;"
            "CREATE TABLE seen (mark BLOB PRIMARY KEY) WITHOUT ROWID"
        )

    def is_new(self, kind: bytes, text: str) -> bool:
        mark = hashlib.blake2b(text.encode(errors="replace"), digest_size=12, person=kind).digest()
        return self._database.execute("INSERT OR IGNORE INTO seen VALUES (?)", (mark,)).rowcount > 0

    def close(self) -> None:
        self._database.close()
        self._path.unlink()


def _records(
    sections: Iterable[tuple[str, Section]], seen: _SeenTexts, counts: Counter[str]
) -> Iterator[tuple[str, dict[str, Any]]]:
    """Yield each unit's name and record. A sentence is indexed only where it first stands."""
    places: Counter[str] = Counter()
    for source, (title, text, page, given) in sections:
        places[source] += 1
        if not any(map(str.isalnum, text)):
            counts["empty"] += 1
            continue
        if not seen.is_new(b"section", text):
            counts["duplicates"] += 1
            continue
        name = (given or f"{source}#{places[source]}")[-_LONGEST_ID:]
        while not seen.is_new(b"id", name):
            if given is not None:
                counts["repeated_ids"] += 1
            name = f"{name}~{counts['sections']}"
        about = {"title": title, "source": source, "page": page}
        counts["sections"] += 1
        yield "sections", {"id": name, "contents": f"{title}\n{text}", "start": 0, **about}
        for start, end in sentence_spans(text):
            if seen.is_new(b"sentence", sentence := text[start:end]):
                counts["sentences"] += 1
                yield (
                    "sentences",
                    {"id": f"{name}@{start}", "contents": sentence, "start": start, **about},
                )


def _batches(
    records: Iterable[tuple[str, dict[str, Any]]], digest: Any
) -> Iterator[dict[str, list[str]]]:
    batch: dict[str, list[str]] = {unit: [] for unit in UNITS}
    size = 0
    for unit, record in records:
        digest.update((line := json.dumps(record)).encode())
        if (contents := searchable(record["contents"])) != record["contents"]:
            # Anserini would index a text under any name, but it only stores a list.
            line = json.dumps(record | {"contents": contents, "as_written": [record["contents"]]})
        batch[unit].append(line)
        if (size := size + len(line)) > _BATCH:
            yield batch
            batch, size = {unit: [] for unit in UNITS}, 0
    yield batch
