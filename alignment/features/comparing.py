"""Turns text into comparisons: rewrites each option, finds its evidence, annotates and compares."""

import math
import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache, lru_cache
from itertools import islice
from typing import TypeVar

import numpy as np

from alignment.evidence.gathering import (
    Document,
    Item,
    OptionEvidence,
    SharedSource,
    Source,
    gather,
)
from alignment.evidence.narrowing import MOST_CELLS
from alignment.evidence.reading import READ_AT_ONCE, read
from alignment.features.registry import GROUPS
from alignment.text.comparison import (
    MOST_SENTENCES,
    ComparedQuestion,
    Comparison,
    Retrieved,
    option_mask,
)
from alignment.text.judging import judged, reranked
from alignment.text.language import Language
from alignment.text.relations import Passage
from alignment.text.words import WordIds, Words
from latent_svm.kernels import Array
from qa_data import InputError
from qa_data.language import Token, accented_stem, folded, stem

_CHUNK = 256  # questions whose text is held at once
_JUDGED_AT_ONCE = 24  # questions whose comparisons are held at once
_CHUNK_CHARACTERS = 1_000_000
_LONG_DOCUMENT = 30_000  # characters of a document, of which only one at a time is kept
_BUNDLE = 4000  # characters of the documents in one comparison
T = TypeVar("T")
Found = list[list[OptionEvidence]]  # by question and option


def find_evidence(
    items: Sequence[Item],
    language: Language,
    without: Sequence[str],
    source: Source | None,
    unread: Found | None = None,
) -> Found:
    """Gather each option's documents, and let the tier's pretrained models rank and read them.

    `unread` is what an earlier call found without the reader. It is not gathered again.
    """
    groups = unread
    if groups is None:
        groups = gather(items, source)
        if language.sentence_vectors:
            groups = reranked(groups, language.sentence_vectors)
    if language.reader and "reader" not in without:
        groups = read(items, groups, language.reader)
    return groups


def compare_items(
    items: Sequence[Item],
    language: Language,
    without: Sequence[str],
    source: Source | None,
    evidence: Found | None = None,
) -> Iterator[ComparedQuestion]:
    """Compare each item's hypotheses with their evidence. No result depends on another item.

    If `evidence` is not given, it is found for a few items at a time.
    """
    if unknown := sorted(set(without) - set(GROUPS)):
        raise InputError(f"{unknown[0]!r} is not a feature group; use {', '.join(GROUPS)}.")
    given, most = iter(evidence or ()), READ_AT_ONCE if language.reader else _CHUNK
    for chunk in _batches(items, most, _characters, _CHUNK_CHARACTERS):
        if evidence is None:
            groups = find_evidence(chunk, language, without, source)
        else:
            groups = list(islice(given, len(chunk)))
        comparer = _Comparer(groups, language, without, source)
        for batch in _batches(groups, _JUDGED_AT_ONCE, _cells, MOST_CELLS):
            some = [comparer.compare(group) for group in batch]
            yield from judged(some, language.cross_encoder) if language.cross_encoder else some
            some.clear()


def _batches(
    entries: Sequence[T], most: int, size_of: Callable[[T], float], room: float
) -> Iterator[list[T]]:
    """Yield batches of at most `most` entries, whose sizes add up to at most `room` if they can."""
    batch, size = list[T](), 0.0
    for entry in entries:
        entry_size = size_of(entry)
        if batch and (len(batch) == most or size + entry_size > room):
            yield batch
            batch, size = [], 0.0
        batch.append(entry)
        size += entry_size
    yield from filter(None, [batch])


def _characters(item: Item) -> int:
    passage, question, options = item
    return len(passage or "") + sum(len(question) + len(option) for option in options)


def _cells(group: Sequence[OptionEvidence]) -> int:
    """Estimate how many pairs of words a question compares, at five characters a word."""
    return sum(len(h.text) * _length(d) for h, documents in group for d in documents) // 25


def _length(document: Document) -> int:
    return sum(end - start for start, end in document.sentences)


def _share_of_bundle(document: Document) -> float:
    """Return how much of a comparison the document fills. Only retrieved ones share one."""
    share = max(len(document.sentences) / MOST_SENTENCES, _length(document) / _BUNDLE)
    return share if document.score else math.inf


def _section_shares(documents: Sequence[Document]) -> Array:
    """Return for each document the share of all their scores that comes from its section."""
    scores: dict[tuple[str | None, str | None], float] = defaultdict(float)
    for d in documents:
        scores[d.source, d.section] += d.score
    total = sum(scores.values()) or 1.0
    return np.array([scores[d.source, d.section] / total for d in documents])


def _with_accents(tokens: list[Token]) -> list[Token]:
    return [token._replace(stem=accented_stem(token.lemma)) for token in tokens]


class _Comparer:
    """Annotates the text of some questions at once, then compares them one by one."""

    def __init__(
        self,
        groups: Sequence[Sequence[OptionEvidence]],
        language: Language,
        without: Sequence[str],
        source: Source | None,
    ) -> None:
        evidence = [entry for group in groups for entry in group]
        documents = {(d.text, d.sentences): d for _, found in evidence for d in found}.values()
        texts = [sentence for d in documents for sentence in d.quoted()]
        texts = list(dict.fromkeys([*texts, *(h.text for h, _ in evidence)]))
        tokens = dict(zip(texts, language.annotator.annotate(texts), strict=True))
        stem_of = accented_stem if language.published_matching else stem
        if language.published_matching:
            tokens |= {text: _with_accents(tokens[text]) for text in texts if not text.isascii()}
        vectors: Mapping[str, Array] | None = None
        if language.vectors and "vectors" not in without:
            lemmas = sorted({token.lemma for parsed in tokens.values() for token in parsed})
            vectors = dict(zip(lemmas, language.vectors.embed(lemmas), strict=True))
        wordnet = None if "wordnet" in without else language.wordnet
        self._parses, vocabulary = language.parses, WordIds()

        # These do not refer to `self`, so that their text is freed without the garbage collector.
        @lru_cache(1 if max(map(_length, documents)) > _LONG_DOCUMENT else 16)
        def passage(quoted: tuple[tuple[str, ...], ...]) -> Passage:
            words, coreference = Words(quoted, tokens, vocabulary), "coreference" not in without
            return Passage(words, wordnet, vectors, coreference, language.published_matching)

        @cache
        def title_stems(title: str) -> frozenset[int]:
            return frozenset(vocabulary(map(stem_of, re.findall(r"\w+", folded(title)))).tolist())

        self._passage, self._title = passage, title_stems
        self._statement = cache(lambda text: Words([[text]], tokens, vocabulary))
        self._shared = isinstance(source, SharedSource)
        self._idf: dict[str, float] | None = None
        if source is not None:
            asked = (self._statement(h.text) for h, found in evidence if found[0].score)
            forms = sorted({form for words in asked for form in words.forms})
            self._idf = dict(zip(forms, source.idf(forms), strict=True))

    def compare(self, group: Sequence[OptionEvidence]) -> ComparedQuestion:
        statements = [self._statement(h.text) for h, _ in group]
        stems = [w.stem[option_mask(h, w)] for (h, _), w in zip(group, statements, strict=True)]
        best = max(d.score for _, documents in group for d in documents)

        def comparisons(k: int) -> Iterator[Comparison]:
            (hypothesis, documents), words = group[k], statements[k]
            rivals, rank = stems[:k] + stems[k + 1 :], 0
            shares = _section_shares(documents)
            for some in _batches(documents, len(documents), _share_of_bundle, 1.0):
                retrieved = None
                if self._idf is not None:
                    titles = [self._title(d.section or "") for d in some]
                    idf = np.array([self._idf[f] for f in words.forms]) if some[0].score else None
                    own = shares[rank : rank + len(some)]
                    retrieved = Retrieved(best, rank, titles, idf, self._shared, own)
                passage = self._passage(tuple(d.quoted() for d in some))
                yield Comparison(hypothesis, words, rivals, some, passage, self._parses, retrieved)
                rank += len(some)

        return ComparedQuestion(group, [list(comparisons(k)) for k in range(len(group))])
