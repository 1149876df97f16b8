"""An index as the evidence source of the reader tier: one ranked list of snippets a question.

BM25 finds sections. Their sentences are scored by the words in and near them, and a reranker
then reads the best, each with the question and with the option that it speaks of.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice, repeat
from typing import NamedTuple

import numpy as np

from alignment.evidence.gathering import Document, Relevance
from alignment.evidence.question_words import (
    QuestionWords,
    StemShares,
    covers,
    query_for_all,
    query_of,
    sentence_stems,
    stem_shares,
    words_of,
)
from alignment.hypotheses import Hypothesis, as_asked
from latent_svm.kernels import Floats
from qa_data.pretrained import Reranker
from retrieval import Hit, Index
from retrieval.lucene import METHOD

Asked = tuple[str, Sequence[Hypothesis]]
_SECTIONS, _SECTIONS_ALONE = 5, 15  # found as such; the latter if the index has no sentences
_FOR_ALL, _FOR_QUESTION, _FOR_OPTION = 10, 6, 3  # sentences whose sections are taken
_SPEAKS_OF = 0.4  # the share of an option's words
_WORDS_BESIDE_RERANKER = 3.0

Span = tuple[int, int]
_REFERS_BACK = re.compile(
    r"(?i)\W*(?:\w+,? ){0,2}?(?:he|she|it|they|this|these|those|such|his|her|its|their"
    r"|however|instead|thus|for example|for instance|as a result)\b"
)
_TERM = r"[^\s.?!:]+(?: [^\s.?!:]+){0,5}"
_TERM_ALONE = re.compile(rf"(?!(?:an?|the|to) ){_TERM}:?")  # not a short definition
_DEFINITION = re.compile(rf"{_TERM}: \S")


class _Candidate(NamedTuple):
    document: Document  # its score says how well its words match
    question: float
    options: Floats
    speaks_of: int | None


@dataclass(frozen=True)
class SnippetSource:
    """Gives all options the best `hits` snippets, and besides them the best for each option."""

    index: Index
    hits: int
    reranker: Reranker | None

    def identity(self) -> object:
        ranked_by = self.reranker and [self.reranker.versions(), self.reranker.runtime]
        return [self.index.digest, self.hits, METHOD, ranked_by]

    def idf(self, words: Sequence[str]) -> Sequence[float]:
        return self.index.idf(words)

    def shared_documents(self, asked: Sequence[Asked]) -> list[list[Document]]:
        words = [words_of(*entry) for entry in asked]
        found = [
            list(self._candidates(sections, of_question))
            for sections, of_question in zip(
                self._sections(asked, words), stem_shares(words, self), strict=True
            )
        ]
        odds: Iterator[float] = repeat(0.0)
        if self.reranker:
            entries = zip(asked, found, strict=True)
            pairs = [_pair(*entry, c) for entry, of_question in entries for c in of_question]
            odds = iter(self.reranker.score(pairs).tolist())
        documents = []
        for (_, hypotheses), of_question in zip(asked, found, strict=True):
            documents += _ranked(
                of_question, np.array(list(islice(odds, len(of_question)))), len(hypotheses)
            )
        return documents

    def _sections(self, asked: Sequence[Asked], words: Sequence[QuestionWords]) -> list[list[Hit]]:
        for_all = [query_for_all(*of_question, 0.6) for of_question in words]
        if "sentences" not in self.index.units:
            return self.index.search(for_all, _SECTIONS_ALONE)
        first = self.index.search(for_all, _FOR_ALL, "sentences")
        for_question = [query_for_all(*of_question, 0.01) for of_question in words]
        second = self.index.search(for_question, _FOR_QUESTION, "sentences")
        for_option = [query_of(question, h) for question, of_question in asked for h in of_question]
        third = iter(self.index.search(for_option, _FOR_OPTION, "sentences"))
        sentences = [
            [*a, *b, *chain(*islice(third, len(of_question)))]
            for a, b, (_, of_question) in zip(first, second, asked, strict=True)
        ]
        around = iter(self.index.sections_of(list(chain(*sentences))))
        return [
            sorted(
                {s.id: s for s in chain(of_question, islice(around, len(hits)))}.values(),
                key=lambda s: s.id,
            )
            for of_question, hits in zip(
                self.index.search(for_all, _SECTIONS), sentences, strict=True
            )
        ]

    def _candidates(self, sections: Sequence[Hit], words: StemShares) -> Iterator[_Candidate]:
        places = [(s, k) for s in sections for k in range(len(sentence_stems(s.text)))]
        if not places:
            return
        question, options = covers(sections, words)
        on_topic = question**2 + 1e-6
        match = on_topic * (0.3 + options.max(axis=1))
        for_option = on_topic[:, None] * options
        best = {
            *_first(match, self.hits),
            *_first(on_topic, 3),
            *for_option.argmax(axis=0)[for_option.any(axis=0)],
        }
        taken: set[tuple[str, int] | str] = set()
        for row in sorted(best, key=lambda row: (-match[row], row)):
            section, k = places[row]
            spans = list(sentence_stems(section.text))
            around = [
                n for n in snippet_around(section.text, spans, k) if (section.id, n) not in taken
            ]
            if k not in around or section.text[slice(*spans[k])] in taken:
                continue
            taken |= {section.text[slice(*spans[k])], *((section.id, n) for n in around)}
            start, end = spans[around[0]][0], spans[around[-1]][1]
            rows = slice(row - k + around[0], row - k + around[-1] + 1)
            document = Document(
                section.text[start:end], ((0, end - start),), float(match[row]),
                section.source, section.title or None, section.page, start,
            )  # fmt: skip
            yield _Candidate(
                document, question[rows].max(), options[rows].max(axis=0), _spoken_of(options[row])
            )


def _first(scores: Floats, count: int) -> list[int]:
    return list(np.argsort(-scores, kind="stable")[:count])


def _spoken_of(shares: Floats) -> int | None:
    """Return the option that a sentence holds most of. A tie gives None, so order is no help."""
    best = np.flatnonzero(shares > max(_SPEAKS_OF, shares.max() - 1e-9))
    return int(best[0]) if len(best) == 1 else None


def _pair(question: str, hypotheses: Sequence[Hypothesis], c: _Candidate) -> tuple[str, str]:
    """Return the query and the text that the reranker reads."""
    query = as_asked(question, hypotheses)
    if c.speaks_of is not None:
        h = hypotheses[c.speaks_of]
        query = h.text if "_" in query else f"{query} {h.halves()[1]}"
    return query, f"{(c.document.section or '')[:60]}: {c.document.text}".removeprefix(": ")


def _ranked(found: list[_Candidate], odds: Floats, n_options: int) -> list[list[Document]]:
    match = np.log(np.array([c.document.score for c in found]) + 1e-3)
    order = _first(odds + _WORDS_BESIDE_RERANKER * match, len(found))
    behind = odds - odds.max(initial=-np.inf)

    def document(k: int, option: int) -> Document:
        c, for_option = found[k], found[k].speaks_of == option
        relevance = Relevance(c.question, c.options[option], odds[k], behind[k], for_option)
        return c.document._replace(relevance=relevance)

    return [[document(k, option) for k in order] for option in range(n_options)]


def snippet_around(text: str, sentences: Sequence[Span], k: int) -> range:
    """Return sentence `k`, with each neighbour that is bound to it."""
    start = k - 1 if _bound_to_last(text, sentences, k) else k
    return range(start, k + 2 if _bound_to_last(text, sentences, k + 1) else k + 1)


def _bound_to_last(text: str, sentences: Sequence[Span], k: int) -> bool:
    """Tell whether sentence `k` refers back to the one before, or defines its term."""
    if not 0 < k < len(sentences):
        return False
    (start, end), sentence = sentences[k - 1], text[slice(*sentences[k])]
    opens_line = start == 0 or text[start - 1] == "\n"
    if "\n" in text[end : sentences[k][0]]:
        is_term = opens_line and _TERM_ALONE.fullmatch(text, start, end)
        return bool(is_term) and not _TERM_ALONE.fullmatch(sentence)
    return bool(
        _REFERS_BACK.match(sentence) or (opens_line and _DEFINITION.match(text, start, end))
    )
