"""Gathers each hypothesis's documents, from the question's passage or an evidence source."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple, Protocol, runtime_checkable

from alignment.evidence.narrowing import check_lengths, narrowed, room_for, shortened
from alignment.hypotheses.rewriting import Hypothesis, rewrite
from qa_data import InputError, Question
from qa_data.language import split_sentences


class Relevance(NamedTuple):
    """How well a snippet of an index suits one hypothesis. Words near it count for less."""

    question: float  # the share of the question's words that it holds
    option: float
    reranked: float  # the reranker's log odds that it answers the question
    behind: float  # by how much those trail the best snippet's
    for_option: bool  # whether the reranker was given this option with the question


class ReaderScores(NamedTuple):
    """The reader's log probabilities of one option."""

    own: float  # from the snippet that holds this document; `first` if none does
    first: float  # from the first snippet that it read
    number: int  # of the snippet that holds this document, or -1


class Document(NamedTuple):
    """A passage or a retrieved text, with what retrieval and the pretrained models said of it."""

    text: str
    sentences: tuple[tuple[int, int], ...]  # the spans of `text` that may be aligned to
    score: float = 0.0  # from retrieval; 0 for a passage
    source: str | None = None
    section: str | None = None
    page: int | None = None
    offset: int = 0  # of `text` in its section
    support: float = 0.0  # the mean score of the hypothesis's best sections, whichever they are
    # With the hypothesis, its question half and its option; then of those halves with each other.
    cosines: tuple[float, ...] = ()
    relevance: Relevance | None = None
    reading: ReaderScores | None = None
    unread: frozenset[tuple[int, int]] = (
        frozenset()
    )  # the sentences that the reader had no room for

    def quoted(self) -> tuple[str, ...]:
        """Return the text of each of its `sentences`."""
        return tuple(self.text[start:end] for start, end in self.sentences)


class EvidenceSource(Protocol):
    """Maps hypotheses to scored documents, for questions that have no passage."""

    def identity(self) -> object:
        """Return everything that its answers depend on, in JSON's types."""

    def documents(self, asked: Sequence[tuple[str, Hypothesis]]) -> list[list[Document]]:
        """Return the documents of each question's text and hypothesis, the best first."""

    def idf(self, words: Sequence[str]) -> Sequence[float]:
        """Return how rare each word is among all its documents, in (0, 1]."""


@runtime_checkable
class SharedSource(Protocol):
    """An evidence source that gives all the options of a question the same texts."""

    def identity(self) -> object: ...

    def idf(self, words: Sequence[str]) -> Sequence[float]: ...

    def shared_documents(
        self, asked: Sequence[tuple[str, Sequence[Hypothesis]]]
    ) -> list[list[Document]]:
        """Return each hypothesis's documents in turn, the best first, with `relevance`."""


Source = EvidenceSource | SharedSource
Item = tuple[str | None, str, Sequence[str]]  # passage, question, options
OptionEvidence = tuple[Hypothesis, list[Document]]
NOTHING = Document("", ())


def item_of(question: Question, source: Source | None) -> Item:
    passage = question.passage if question.has_passage else None
    if passage is None and source is None:
        raise InputError(
            f"Question {question.id} has no passage to be answered from; add one, or give an "
            "index with --index."
        )
    return passage, question.question, question.options


@lru_cache(maxsize=8)
def _whole(passage: str) -> Document:
    return Document(passage, tuple(split_sentences(passage)))


def gather(items: Sequence[Item], source: Source | None) -> list[list[OptionEvidence]]:
    """Return each option's hypothesis and documents, by item. With no hit it gets `NOTHING`."""
    items = list(map(shortened_item, items))
    groups = [[rewrite(q, o, text or "", options) for o in options] for text, q, options in items]
    pairs = list(zip(items, groups, strict=True))
    asked = [(q, group) for (text, q, _), group in pairs if text is None]
    found = iter(_retrieved(asked, source) if source and asked else ())

    def documents(passage: str | None) -> list[Document]:
        return [_whole(passage)] if passage is not None else next(found) or [NOTHING]

    return [_narrowed([(h, documents(passage)) for h in group]) for (passage, _, _), group in pairs]


def _retrieved(asked: list[tuple[str, list[Hypothesis]]], source: Source) -> list[list[Document]]:
    if isinstance(source, SharedSource):
        return source.shared_documents(asked)
    return source.documents([(question, h) for question, group in asked for h in group])


def shortened_item(item: Item) -> Item:
    passage, question, options = item
    check_lengths(options)
    return passage, shortened(question, len(options)), options


def _narrowed(group: list[OptionEvidence]) -> list[OptionEvidence]:
    """Narrow the long documents, each in the same way for every option that has it."""
    statements = [h.text for h, _ in group]
    room = room_for([h.text for h, documents in group for _ in documents])
    distinct = {(d.text, d.sentences) for _, documents in group for d in documents}
    kept = {key: narrowed(*key, statements, room) for key in distinct}
    if all(kept[key] == key[1] for key in distinct):
        return group
    return [
        (h, [d._replace(sentences=kept[d.text, d.sentences]) for d in documents])
        for h, documents in group
    ]
