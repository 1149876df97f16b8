"""Searching an index: a small one by its arrays, and a large one by Lucene, through a cache."""

import json
import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from numbers import Real
from os import PathLike
from pathlib import Path
from typing import Any

import joblib

from qa_data import InputError
from qa_data.runtime import Cache
from retrieval.lucene.analyser import searchable
from retrieval.lucene.folder import UNITS, damaged, ignores_accents, is_whole, locate
from retrieval.lucene.java import check_installed, using_java
from retrieval.lucene.searcher import METHOD, Searcher
from retrieval.small import FILE, SmallSearcher, small_searchers

Query = str | Sequence[Mapping[str, float]]
_BATCH = 256
_MOST_WEIGHT = 1e20  # Lucene sums scores in 32 bits


@dataclass(frozen=True)
class Hit:
    """A section or a sentence that a search found.

    Parameters
    ----------
    id : str
        Its name, which is unique in the index.
    score : float
        Its BM25 score for the query.
    title : str
        The title of the section.
    text : str
        The text of the section or sentence.
    source : str
        The file that it came from.
    page : int or None
        Its page, if the file was a PDF.
    start : int
        Where a sentence starts in its section's text. It is 0 for a section.
    """

    id: str
    score: float
    title: str
    text: str
    source: str
    page: int | None
    start: int


class Index:
    """A search index.

    One of a few books is searched without Java. A larger one's results are cached, and Java starts
    only when one is missing.

    Parameters
    ----------
    folder : path
        An index made by `build_index`, or by Pyserini with stored text. One of Pyserini's has
        only sections.
    n_jobs : int
        The threads to search with. -1 takes one for each core.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> from retrieval import Index, build_index
    >>> with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
    ...     notes, out = pathlib.Path(folder, "notes.txt"), pathlib.Path(folder, "index")
    ...     _ = notes.write_text("The Moon pulls the sea. The bees make honey.")
    ...     _ = build_index(notes, out)
    ...     hits = Index(out).search(["honey"], k=1, unit="sentences")[0]
    >>> hits[0].text
    'The bees make honey.'
    """

    def __init__(self, folder: str | PathLike[str], n_jobs: int = -1) -> None:
        check_installed()
        self.folder, self._threads = Path(folder).absolute(), joblib.effective_n_jobs(n_jobs)
        self.digest, self._folders = locate(self.folder)
        self.units, self._is_small = tuple(self._folders), (self.folder / FILE).exists()
        self._ignores_accents = ignores_accents(self.folder)

    def search(
        self, queries: Sequence[Query], k: int = 10, unit: str = "sections"
    ) -> list[list[Hit]]:
        """Find the best sections or sentences for each query, by BM25.

        Parameters
        ----------
        queries : sequence
            A query is plain text, in which nothing is syntax. It may also be a list of clauses,
            each a mapping from texts to their weights. A hit must then share a word with every
            clause that has one. A query may have 16,384 terms that the index holds. Accents do
            not count, unless the index is Pyserini's or was built by 0.2.0 or earlier.
        k : int
            The most hits for a query.
        unit : {"sections", "sentences"}
            What is searched.

        Returns
        -------
        list of list of Hit
            For each query, its hits with the best first.
        """
        _check_count(k)
        found = self._ask(unit, queries, k, lambda s, batch: s.search(batch, k, self._threads))
        return [[Hit(**fields) for fields in hits] for hits in found]

    def scores(
        self, queries: Sequence[Query], k: int = 10, unit: str = "sections"
    ) -> list[list[float]]:
        """Return the scores that `search` would give, without reading any text.

        Parameters
        ----------
        queries, k, unit
            As in `search`.

        Returns
        -------
        list of list of float
            For each query, the best scores in falling order.
        """
        _check_count(k)
        return self._ask(unit, queries, ["scores", k], lambda s, b: s.scores(b, k, self._threads))

    def sections_of(self, hits: Sequence[Hit]) -> list[Hit]:
        """Return the section that each sentence stands in.

        Parameters
        ----------
        hits : sequence of Hit
            Sentences that `search` found.

        Returns
        -------
        list of Hit
            A section for each, with a score of 0.
        """
        names = [hit.id.rpartition("@")[0] for hit in hits]
        found = self._ask("sections", names, "named", lambda s, batch: map(s.named, batch))
        return [Hit(**fields, score=0.0) for fields in found]

    def idf(self, words: Sequence[str]) -> list[float]:
        r"""Return how rare each word is, as its scaled inverse document frequency.

        If :math:`n` of the index's :math:`N` sentences hold the word, the value is
        :math:`\log((N + 2) / \max(n, 1)) / \log(N + 2)`. Pyserini's indexes count sections.

        Parameters
        ----------
        words : sequence of str
            The words to look up.

        Returns
        -------
        list of float
            A number above 0 and at most 1 for each word.
        """
        counts = self._ask(
            self.units[-1], words, "counts", lambda s, batch: map(s.frequency, batch)
        )
        return [
            math.log((total + 2) / max(count, 1)) / math.log(total + 2) for count, total in counts
        ]

    def _ask(
        self, unit: str, queries: Sequence[Query], what: object, work: Callable[..., Any]
    ) -> list[Any]:
        if isinstance(queries, str):
            raise InputError("queries must be a list; put a single query in brackets.")
        if unit not in self.units:
            cause = f"{self.folder} has only sections" if unit in UNITS else f"{unit!r} is no unit"
            raise InputError(f"{cause}; search its {' or '.join(self.units)}.")

        asked = list(map(_clauses, queries))
        if self._ignores_accents and what != "named":  # a section's id is not analysed
            asked = [list(map(_without_accents, clauses)) for clauses in asked]
        if self._is_small:  # the cache would take longer than the search
            return list(work(self._searchers[unit], asked))

        def compute(missing: list[str]) -> Iterator[bytes]:
            for at in range(0, len(missing), _BATCH):
                with using_java(lambda cause: damaged(self.folder, cause)):
                    batch = list(map(json.loads, missing[at : at + _BATCH]))
                    results = list(work(self._searchers[unit], batch))
                yield from (json.dumps(result).encode() for result in results)

        texts = list(map(json.dumps, asked))
        stored = Cache("searches", METHOD, self.digest, unit, what).get(texts, compute, "Searching")
        return list(map(json.loads, stored))

    @cached_property
    def _searchers(self) -> Mapping[str, Searcher | SmallSearcher]:
        if locate(self.folder)[0] != self.digest:
            raise InputError(f"The index {self.folder} has changed while in use; open it again.")
        if not self._is_small:
            return {unit: Searcher(folder) for unit, folder in self._folders.items()}
        if not is_whole(self.folder):  # the arrays may no longer say what Lucene's files say
            raise damaged(self.folder, "its files have changed since it was built")
        return small_searchers(self.folder)

    def __getstate__(self) -> dict[str, Any]:
        """Leave the searchers out of a pickle. The copy opens its own."""
        return {name: value for name, value in vars(self).items() if name != "_searchers"}


def _without_accents(clause: Mapping[str, float]) -> dict[str, float]:
    weights: dict[str, float] = {}
    for text, weight in clause.items():
        bare = searchable(text)
        weights[bare] = weights.get(bare, 0.0) + weight
    return weights


def _check_count(k: int) -> None:
    if k < 1:
        raise InputError(f"k must be at least 1, not {k}.")


def _clauses(query: Query) -> list[dict[str, float]]:
    """Check the query and return its clauses. Lucene's refusal would look like a damaged index."""
    if isinstance(query, str):
        return [{query: 1.0}]
    clauses = []
    for clause in query:
        if not isinstance(clause, Mapping):
            raise InputError("A query must be a text, or a list of mappings from texts to weights.")
        for text, weight in clause.items():
            if not isinstance(weight, float | Real) or not 0 <= float(weight) <= _MOST_WEIGHT:
                raise InputError(
                    f"The weight of {text!r} is {weight!r}; give a number from 0 to "
                    f"{_MOST_WEIGHT:g}."
                )
        clauses.append({text: float(weight) for text, weight in clause.items()})
    return clauses
