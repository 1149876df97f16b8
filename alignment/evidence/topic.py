"""Decides whether an index is about a question's subject at all.

Both rules are logistic regressions, fitted to tell each of two textbooks from the other by half of
their review questions. Each is cut so that it turns down about a tenth on the right book.
"""

import math
from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise

import numpy as np

from alignment.evidence.gathering import Document, OptionEvidence, Source
from alignment.evidence.question_words import StemShares, content_words, stem_shares, words_of
from alignment.evidence.snippet_source import SnippetSource
from qa_data import Question
from qa_data.language import stem

_VERDICTS = set(map(stem, ("yes", "no", "true", "false")))  # no text needs to hold these


def on_topic(
    questions: Sequence[Question], groups: Sequence[Sequence[OptionEvidence]], source: Source
) -> list[bool]:
    """Tell for each question whether its evidence is on its topic. A passage always is."""
    rows = [k for k, question in enumerate(questions) if not question.has_passage]
    words = [words_of(questions[k].question, [h for h, _ in groups[k]]) for k in rows]
    verdicts = [True] * len(questions)
    reranks = isinstance(source, SnippetSource) and source.reranker is not None
    least = 3.2 if isinstance(source, SnippetSource) else 2.9  # snippets hold more words
    for k, (asked, _), shares in zip(rows, words, stem_shares(words, source), strict=True):
        documents = [d for _, found in groups[k] for d in found]
        if reranks and (odds := [d.relevance.reranked for d in documents if d.relevance]):
            verdicts[k] = bool(max(odds) + 2.5 * math.log1p(len(asked)) >= 5.0)
        else:
            verdicts[k] = _word_score(questions[k], shares, documents) >= least
    return verdicts


@lru_cache(maxsize=4096)
def _stems(text: str) -> tuple[str, ...]:
    return tuple(map(stem, content_words(text)))


def _word_score(question: Question, shares: StemShares, documents: Sequence[Document]) -> float:
    """Judge by the phrases found, and by the most of the question and an option in one text."""
    distinct = {(d.section, d.text, d.sentences): d for d in documents}.values()
    texts = {_stems(" ".join([d.section or "", *d.quoted()])) for d in distinct}
    phrases = {
        pair
        for wording in (question.question, *question.options)
        for pair in pairwise(_stems(wording))
    }
    found = {pair for text in texts for pair in phrases.intersection(pairwise(text))}
    held = np.array([[name in text for name in shares.stems] for text in map(set, texts)], float)
    asked = shares.question * [name not in _VERDICTS for name in shares.stems]
    of_question = held @ asked / asked.sum() if asked.any() else 1.0
    says_more = (
        not {name for name in shares.stems if shares.options[:, shares.stems[name]].any()}
        <= _VERDICTS
    )
    of_option = (held @ shares.options.T).max(axis=1) if says_more else 1.0
    return float(2 * math.log1p(len(found)) + 6 * np.max(of_question * of_option))
