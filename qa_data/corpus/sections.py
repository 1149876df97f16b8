"""The sections that corpus readers produce, and their sentences."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from qa_data.files.notation import in_fonts
from qa_data.language.annotation import LONGEST_SENTENCE
from qa_data.language.sentence_ends import ABBREVIATIONS

_LONGEST_SECTION = 30_000  # characters
_NEVER_CUT = 240  # characters, which hold at most 120 words
# Punkt, which passages get, is too slow for a corpus.
_NOTE_MARKS = r"(?:\[[^\[\]]{1,20}\]|[\u00b2\u00b3\u00b9\u2070-\u2079*\u2020\u2021]){0,12}"
_BREAK = re.compile(
    r"(?=[.!?\n])(?:"  # which only saves time
    rf"""[.!?]["'\u201d\u2019)\]]*{_NOTE_MARKS}(?= +[^\sa-z])|(?=\n)"""
    r"|\.(?<=[a-z]{4}\.)\d{1,3}(?= +[A-Z]))"  # a footnote's number that is no longer raised
)
_STOP = re.compile(r"\.(?:$|\[)")  # which may end an abbreviation instead
_LAST_WORD = re.compile(r"[\w.]*$")
_TYPOGRAPHY = {0xAD: "", **dict(enumerate(("ff", "fi", "fl", "ffi", "ffl"), 0xFB00))}
# Office exports the Symbol font's signs as private codes. Wingdings has its bullets among them.
_BULLET = r"(?<!\w)[\uf06c-\uf072\uf075\uf076\uf0a7\uf0a8\uf0d8](?!\w)"
_SYMBOL = re.compile(rf"(?!{_BULLET})[\uf021-\uf0df]")


class Section(NamedTuple):
    """A titled part of a document. Its `text` has a line for each paragraph."""

    title: str
    text: str
    page: int | None = None
    id: str | None = None  # where the file gives one


def tidy(text: str) -> str:
    """Return the text with single spaces, composed accents, and plain ligatures and symbols."""
    if not text.isascii():
        text = unicodedata.normalize("NFC", text).translate(_TYPOGRAPHY)
        text = _SYMBOL.sub(lambda sign: in_fonts(sign[0], "Symbol"), text)
    return " ".join(text.split())


def sections_of(title: str, paragraphs: Iterable[str]) -> Iterator[Section]:
    """Yield one section, or several if it is long. An empty one is kept, to be counted."""
    held: list[str] = []
    size = 0
    for paragraph in filter(None, map(tidy, paragraphs)):
        for piece in _pieces(paragraph):
            if held and size + len(piece) > _LONGEST_SECTION:
                yield Section(title, "\n".join(held))
                held, size = [], 0
            held.append(piece)
            size += len(piece)
    yield Section(title, "\n".join(held))


def under_headings(parts: Iterable[tuple[str, list[str]]]) -> Iterator[Section]:
    """Yield a section for each heading. One with nothing under it joins the next."""
    titles: list[str] = []
    for heading, paragraphs in parts:
        titles += filter(None, [tidy(heading)])
        if any(map(str.strip, paragraphs)):
            yield from sections_of(": ".join(titles), paragraphs)
            titles = []
    if titles:
        yield from sections_of("", titles)


def _pieces(paragraph: str) -> Iterator[str]:
    start = 0
    if len(paragraph) > _LONGEST_SECTION:
        for a, b in sentence_spans(paragraph):
            if b - start > _LONGEST_SECTION and a > start:
                yield paragraph[start:a].rstrip()
                start = a
    yield paragraph[start:]


def sentence_spans(text: str) -> list[tuple[int, int]]:
    ends = [0]
    for found in _BREAK.finditer(text):
        at = found.start()
        last = _LAST_WORD.search(text, max(0, at - 8), at) if _STOP.match(found[0]) else None
        word = last[0] if last else ""
        if word.lower() not in ABBREVIATIONS and not (len(word) == 1 and word.isupper()):
            ends.append(found.end())
    spans = []
    for start, end in zip(ends, [*ends[1:], len(text)], strict=True):
        if end - start > _NEVER_CUT:
            spans += [piece.span() for piece in LONGEST_SENTENCE.finditer(text, start, end)]
        elif sentence := text[start:end].lstrip():
            spans.append((end - len(sentence), end - len(sentence) + len(sentence.rstrip())))
    return spans
