"""A copy of a small index as arrays, which are searched without Java.

For a few books, starting Java and calling it cost many times what the search does. The scores are
Lucene's, since the lengths are rounded as it rounds them, and each step has its precision.
"""

import json
import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import lru_cache
from itertools import chain
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import numpy as np
from numpy.typing import NDArray

from qa_data import InputError
from retrieval.lucene.analyser import query_terms, searchable, terms_of
from retrieval.lucene.folder import UNITS, damaged
from retrieval.lucene.searcher import K1, B, Clauses, known_terms

MOST_CHARACTERS = 10_000_000  # of the sections; a textbook has two or three million
FILE = Path("sections", "small.npz")  # under this name, the index's checksum covers it
_EXACT_LENGTHS = 24  # Lucene keeps four bits of the rest of a document's length

Record = dict[str, Any]
Array = NDArray[Any]


class SmallCopy:
    """Keeps the records of an index as it is built, unless they prove too many."""

    def __init__(self) -> None:
        self._sections: list[Record] = []
        self._sentences: list[tuple[Record, int]] = []  # each with the number of its section
        self._characters = 0

    def keeping(self, records: Iterable[tuple[str, Record]]) -> Iterator[tuple[str, Record]]:
        """Pass each unit's name and record on. A section's sentences must follow it."""
        for unit, record in records:
            self._characters += len(record["contents"]) if unit == "sections" else 0
            if self._characters > MOST_CHARACTERS:
                self._sections, self._sentences = [], []
            elif unit == "sections":
                self._sections.append(record)
            else:
                self._sentences.append((record, len(self._sections) - 1))
            yield unit, record

    def write(self, folder: Path) -> None:
        """Write the copy into an index, if it is small. Documents are numbered by their ids."""
        if not self._sections:
            return
        sections = [(record, k) for k, record in enumerate(self._sections)]
        numbers: dict[str, int] = {}
        arrays: dict[str, Any] = {}
        for unit, entries in zip(UNITS, (sections, self._sentences), strict=True):
            entries = sorted(entries, key=lambda entry: entry[0]["id"])
            texts = (terms_of(searchable(record["contents"])) for record, _ in entries)
            terms = [[numbers.setdefault(term, len(numbers)) for term in text] for text in texts]
            places = [(k, record["start"], len(record["contents"])) for record, k in entries]
            for name, array in (_postings(terms) | {"places": np.array(places)}).items():
                arrays[f"{unit}.{name}"] = array.astype(np.int32)
        words = json.dumps([list(numbers), self._sections]).encode()
        np.savez(folder / FILE, words=np.frombuffer(words, np.uint8), **arrays)


def _postings(documents: Sequence[Sequence[int]]) -> dict[str, Array]:
    """Count each term in each document. Term t owns the entries `starts[t] .. starts[t + 1]`."""
    lengths = np.array(list(map(len, documents)))
    terms = np.fromiter(chain.from_iterable(documents), np.int64)
    pairs = terms * len(lengths) + np.repeat(np.arange(len(lengths)), lengths)
    pairs, counts = np.unique(pairs, return_counts=True)
    starts = np.append(0, np.cumsum(np.bincount(pairs // len(lengths))))
    return {"starts": starts, "documents": pairs % len(lengths), "counts": counts, "sizes": lengths}


@contextmanager
def _reading(folder: Path) -> Iterator[Mapping[str, Array]]:
    try:
        with (folder / FILE).open("rb") as file, np.load(file) as arrays:
            yield arrays
    except PermissionError:
        raise
    except (BadZipFile, EOFError, KeyError, OSError, RuntimeError, ValueError):
        raise damaged(folder, f"{FILE.name} cannot be read") from None


def small_searchers(folder: Path) -> dict[str, "SmallSearcher"]:
    """Read an index's copy, and return a searcher for each unit."""
    with _reading(folder) as arrays:
        terms, sections = json.loads(arrays["words"].tobytes())
        for section in sections:
            section["text"] = section.pop("contents").removeprefix(f"{section['title']}\n")
        numbers = {term: k for k, term in enumerate(terms)}
        return {unit: SmallSearcher(folder, unit, arrays, numbers, sections) for unit in UNITS}


class SmallSearcher:
    """Searches one unit of a small index, with the methods and the results of `Searcher`."""

    def __init__(
        self,
        folder: Path,
        unit: str,
        arrays: Mapping[str, Array],
        numbers: Mapping[str, int],
        sections: Sequence[Record],
    ) -> None:
        self._folder, self._unit, self._numbers, self._sections = folder, unit, numbers, sections
        self._by_id = {section["id"]: section for section in sections}
        self._starts: list[int] = arrays[f"{unit}.starts"].tolist()
        self._documents = arrays[f"{unit}.documents"].astype(np.intp)
        self._places = arrays[f"{unit}.places"]
        self._entries = lru_cache(1 << 16)(self._look_up)
        lengths, single = arrays[f"{unit}.sizes"], np.float32
        self._with_terms = int(np.count_nonzero(lengths))
        mean = single(lengths.sum() / self._with_terms if self._with_terms else 1)
        norms = single(K1) * ((single(1) - single(B)) + single(B) * _rounded(lengths) / mean)
        counts = arrays[f"{unit}.counts"].astype(single)
        self._saturation = 1 + counts * (1 / norms)[self._documents]

    def _look_up(self, term: str) -> slice:
        at = self._numbers.get(term, len(self._starts))
        return slice(*self._starts[at : at + 2]) if at + 1 < len(self._starts) else slice(0, 0)

    def _count(self, term: str) -> int:
        entries = self._entries(term)
        return int(entries.stop - entries.start)

    def frequency(self, clauses: Clauses) -> tuple[int, int]:
        terms = (term for clause in clauses for text in clause for term in query_terms(text))
        return min(map(self._count, terms), default=len(self._places)), len(self._places)

    def named(self, clauses: Clauses) -> Record:
        [[name]] = clauses
        if name not in self._by_id:
            raise InputError(f"The index {self._folder} has no section {name!r}; give a sentence.")
        return self._by_id[name]

    def search(self, batch: Sequence[Clauses], k: int, threads: int) -> list[list[Record]]:
        found = (self._best(clauses, k) for clauses in batch)
        return [[self._fields(n) | {"score": score} for n, score in hits] for hits in found]

    def scores(self, batch: Sequence[Clauses], k: int, threads: int) -> list[list[float]]:
        return [[score for _, score in self._best(clauses, k)] for clauses in batch]

    def _best(self, clauses: Clauses, k: int) -> list[tuple[int, float]]:
        """Return the best documents with their scores. Ties go to the lower number."""
        known = known_terms(clauses, self._count)
        if not known:
            return []
        size, sums = len(self._places), []
        allowed = np.ones(size, dtype=bool)
        for terms in known:
            documents, scores = self._term_scores(terms)
            sums.append(np.bincount(documents, scores, size))
            matches = np.zeros(size, dtype=bool)
            matches[documents] = True
            allowed &= matches
        found = allowed.nonzero()[0]
        of_clauses = np.array([total[found] for total in sums], np.float32)
        scores = of_clauses.sum(axis=0, dtype=np.float64).astype(np.float32)
        if len(found) > k:
            good = scores >= np.partition(scores, -k)[-k]
            found, scores = found[good], scores[good]
        order = np.argsort(-scores, kind="stable")[:k]
        return list(zip(found[order].tolist(), scores[order].tolist(), strict=True))

    def _term_scores(self, terms: Sequence[tuple[str, float]]) -> tuple[Array, Array]:
        """Return the documents of each weighted term in turn, and its BM25 score in each."""
        ranges = [self._entries(term) for term, _ in terms]
        counts = [entries.stop - entries.start for entries in ranges]
        idf = [math.log(1 + (self._with_terms - n + 0.5) / (n + 0.5)) for n in counts]
        weights = np.array([weight for _, weight in terms], np.float32) * np.array(idf, np.float32)
        weights = weights.repeat(counts)
        scores = weights - weights / np.concatenate([self._saturation[r] for r in ranges])
        return np.concatenate([self._documents[r] for r in ranges]), scores

    def _fields(self, document: int) -> Record:
        number, start, length = self._places[document].tolist()
        section: Record = self._sections[number]
        if self._unit == "sections":
            return section
        text = section["text"][start : start + length]
        return section | {"id": f"{section['id']}@{start}", "text": text, "start": start}


def _rounded(lengths: Array) -> Array:
    rest = np.maximum(lengths - _EXACT_LENGTHS, 0)
    lost_bits = np.maximum(np.frexp(rest)[1] - 4, 0)
    return np.asarray(lengths - rest % (1 << lost_bits), np.float32)
