"""The text around each piece of evidence, for a person who wants to read on."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from qa_data import Question
from qa_lab.reports import Evidence
from retrieval import Index

_REACH = 700  # characters on either side
_HITS = 10  # among which the search for a piece must find it again
_LINE, _BLANK_LINE = re.compile(r"\n"), re.compile(r"\n\s*\n")


class Surroundings(NamedTuple):
    """What stands before and after a piece of evidence in its paragraph."""

    before: str
    after: str


def surroundings(
    question: Question, pieces: Iterable[Evidence], index: Index | None
) -> dict[Evidence, Surroundings]:
    """Give the surroundings of those pieces that have any."""
    distinct = list(dict.fromkeys(pieces))
    found = {}
    if question.has_passage:  # whose lines may be wrapped, whereas a section's are paragraphs
        found = {e: _around(question.passage or "", e, _BLANK_LINE) for e in distinct}
    elif index is not None:
        found = {e: _around(text, e, _LINE) for e, text in _sections(distinct, index)}
    return {e: around for e, around in found.items() if "".join(around).strip()}


def _sections(pieces: list[Evidence], index: Index) -> Iterator[tuple[Evidence, str]]:
    """Yield each piece with the text of its section, which is found by searching for the piece.

    A search for sentences gives only one copy of a repeated sentence, so sections are searched too.
    """
    found = index.search([f"{e.section or ''} {e.text}" for e in pieces], _HITS)
    if "sentences" in index.units:
        sentences = index.search([e.text for e in pieces], _HITS, "sentences")
        found = [
            [*index.sections_of([h for h in more if e.start <= h.start < e.end]), *hits]
            for e, hits, more in zip(pieces, found, sentences, strict=True)
        ]
    for e, hits in zip(pieces, found, strict=True):
        hits = [h for h in hits if (h.source, h.title or None) == (e.source, e.section)]
        if texts := [h.text for h in hits if h.text[e.start : e.end] == e.text]:
            yield e, texts[0]


def _around(text: str, piece: Evidence, divider: re.Pattern[str]) -> Surroundings:
    """A piece that is a paragraph by itself, as in a list, gets the paragraphs beside it."""
    earlier, later = divider.split(text[: piece.start]), divider.split(text[piece.end :])
    count = 1 if (earlier[-1] + later[0]).strip() else 2
    before, after = "\n".join(earlier[-count:]).lstrip(), "\n".join(later[:count]).rstrip()
    if len(before) > _REACH:
        before = "\u2026 " + re.sub(r"^\S*\s+", "", before[-_REACH:])
    if len(after) > _REACH:
        after = re.sub(r"\s+\S*$", "", after[:_REACH]) + " \u2026"
    return Surroundings(before, after)
