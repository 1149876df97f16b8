"""BM25 over one Lucene index, with Anserini's English analyser."""

import json
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache
from itertools import chain
from pathlib import Path
from typing import Any

from qa_data import InputError
from retrieval.lucene.analyser import query_terms
from retrieval.lucene.java import detaching, java, lucene

K1, B = 0.9, 0.4
MOST_TERMS = 16_384  # of one query; each takes some of Java's heap while it is searched for
METHOD = ("bm25", K1, B, 2)  # keys the cache: raise the last number on any other change
_SHARE = 16  # queries for which a thread is attached to Java once
Clauses = Sequence[Mapping[str, float]]


def known_terms(clauses: Clauses, count: Callable[[str], int]) -> list[list[tuple[str, float]]]:
    """Return each clause's terms that the index holds, the rarest first, with their weights.

    A clause of stop words alone is left out. If another has no such term, the list is empty.
    """
    known = []
    for clause in clauses:
        weights: dict[str, float] = defaultdict(float)
        for text, weight in clause.items():
            for term in query_terms(text):
                weights[term] += weight
        if weights:
            counted = sorted((n, term) for term in weights if (n := count(term)))
            known.append([(term, weights[term]) for _, term in counted])
    if not all(known):
        return []
    if (total := sum(map(len, known))) > MOST_TERMS:
        raise InputError(
            f"A query has {total:,} terms that the index holds, and the limit is "
            f"{MOST_TERMS:,}; divide it into shorter ones."
        )
    return known


class Searcher:
    """Searches one Lucene folder. Call it only inside `using_java`."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        directory = lucene("store.FSDirectory").open(java("java.nio.file.Paths").get(str(folder)))
        self._reader = lucene("index.DirectoryReader").open(directory)
        self._searcher = lucene("search.IndexSearcher")(
            self._reader, signature="(Lorg/apache/lucene/index/IndexReader;)V"
        )
        limit = max(MOST_TERMS, lucene("search.IndexSearcher").getMaxClauseCount())
        lucene("search.IndexSearcher").setMaxClauseCount(limit)
        self._searcher.setSimilarity(lucene("search.similarities.BM25Similarity")(K1, B))
        field = lucene("search.SortField")
        by_id = field("id", lucene("search.SortField$Type").STRING_VAL)
        self._order = lucene("search.Sort")(field.FIELD_SCORE, by_id)
        self._term = lru_cache(1 << 16)(self._look_up)
        self._clause = lru_cache(1 << 16)(self._boost)
        self._stored = self._reader.storedFields()
        occur = lucene("search.BooleanClause$Occur")
        self._should, self._must = occur.SHOULD, occur.MUST
        self._fields = lru_cache(1 << 12)(self._load)

    def _look_up(self, text: str) -> tuple[Any, int]:
        term = lucene("index.Term")("contents", text)
        return lucene("search.TermQuery")(term), self._reader.docFreq(term)

    def _boost(self, term: str, weight: float) -> Any:
        """Return a weighted term as a clause. These are cached, since calls into Java are slow."""
        boosted = lucene("search.BoostQuery")(self._term(term)[0], weight)
        return lucene("search.BooleanClause")(boosted, self._should)

    def frequency(self, clauses: Clauses) -> tuple[int, int]:
        """Return how many documents hold the text's rarest term, and how many there are."""
        total = self._reader.numDocs()
        terms = (term for clause in clauses for text in clause for term in query_terms(text))
        return min((self._term(term)[1] for term in terms), default=total), total

    def named(self, clauses: Clauses) -> dict[str, Any]:
        """Return the fields of the document whose id is the only text of `clauses`."""
        [[name]] = clauses
        query = lucene("search.TermQuery")(lucene("index.Term")("id", name))
        if not (found := self._searcher.search(query, 1).scoreDocs):
            raise InputError(f"The index {self._folder} has no section {name!r}; give a sentence.")
        return self._fields(found[0].doc)

    def _query(self, clauses: Clauses) -> Any:
        """Build a query that needs a term of every clause. With none it matches nothing."""
        known = known_terms(clauses, lambda term: self._term(term)[1])
        builder = lucene("search.BooleanQuery$Builder")
        whole = builder()
        for terms in known:
            either = builder()
            for term, weight in terms:
                either.add(self._clause(term, weight))
            whole.add(either.build(), self._must)
        return whole.build()

    def search(self, batch: Sequence[Clauses], k: int, threads: int) -> list[list[dict[str, Any]]]:
        found = self._best(batch, k, threads)
        return [[self._fields(hit.doc) | {"score": hit.score} for hit in hits] for hits in found]

    def scores(self, batch: Sequence[Clauses], k: int, threads: int) -> list[list[float]]:
        return [[hit.score for hit in hits] for hits in self._best(batch, k, threads)]

    def _best(self, batch: Sequence[Clauses], k: int, threads: int) -> list[list[Any]]:
        k, queries = min(k, max(1, self._reader.maxDoc())), list(map(self._query, batch))

        def best(some: list[Any]) -> list[Any]:
            return [self._searcher.search(query, k, self._order, True) for query in some]

        tops = best(queries[:1])  # alone, since it may load classes
        shares = [queries[at : at + _SHARE] for at in range(1, len(queries), _SHARE)]
        with ThreadPoolExecutor(threads) as pool:
            tops += chain(*pool.map(detaching(best), shares))
        return [top.scoreDocs for top in tops]

    def _load(self, number: int) -> dict[str, Any]:
        document = self._stored.document(number)
        name, raw = document.get("id"), document.get("raw")
        try:
            record = dict(json.loads(raw))
        except (TypeError, ValueError):
            record = {}
        text = document.get("contents") or record.get("contents") or record.get("text") or raw
        if text is None:
            raise InputError(
                f"The index {self._folder} stores no text; build it again with --storeContents."
            )
        title = str(record.get("title") or "")
        ours = {"source", "page", "start"} <= record.keys()
        place = record if ours else {"source": name, "page": None, "start": 0}
        [text] = record.get("as_written", [text]) if ours else [text]
        text = str(text).removeprefix(f"{title}\n")
        return {"id": name, "title": title, "text": text} | {
            key: place[key] for key in ("source", "page", "start")
        }
