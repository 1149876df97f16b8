"""Reads a PDF's text layer as a section for each page, with titles from its bookmarks."""

import ctypes
import re
import warnings
from collections import Counter
from collections.abc import Iterator
from contextlib import closing
from itertools import pairwise
from typing import Any

from qa_data.corpus.cut_words import CUT, SOFT, mender
from qa_data.corpus.sections import Section, sentence_spans, tidy
from qa_data.errors import InputError
from qa_data.files.notation import superscript
from qa_data.files.opening import File, read_bytes
from qa_data.runtime import require

_EDGE = 3  # lines at the top and bottom that may be running heads
_ROMAN = re.compile(r"(?=.)x{0,3}(?:ix|iv|v?i{0,3})")  # a page number in front matter
_NOTE = re.compile(r"\^?\d{1,3}\W? ?[A-Z]|[*\u2020\u00a9\u00b9\u00b2\u00b3]|Copyright")
_ENDED = re.compile(r"""[.!?:]["'\u201d\u2019)]*$""")


_AFTER_LIGATURE = re.compile(r"(?:f[fil]|[\ufb00-\ufb04]) (?=[a-z])")
_NUMBER = re.compile(r"[-\u2212]?\d(?:[\d,]*\d)?")


def read_pdf(file: File) -> Iterator[Section]:
    pages, bookmarks = _extract(file)
    blank = [str(k) for k, lines in enumerate(pages, 1) if not lines]
    if len(blank) == len(pages):
        raise InputError(f"{file} has no text layer, so it may be a scan; run OCR on it first.")
    if blank:
        shown = ", ".join([*blank[:10], "..."] if len(blank) > 10 else blank)
        warnings.warn(f"{file} has pages with no text, perhaps scanned: {shown}.", stacklevel=2)
    texts = list(map(_paragraphs, _with_halves_together(list(_without_running_heads(pages)))))
    for k in range(len(texts) - 1):  # a sentence belongs to the page that it starts on
        goes_on = texts[k + 1][:1].islower() or (texts[k + 1] and texts[k].endswith(CUT))
        if texts[k] and not _ENDED.search(texts[k]) and goes_on:
            end = sentence_spans(texts[k + 1])[0][1]
            texts[k] += ("\n" if texts[k].endswith("-") else " ") + texts[k + 1][:end]
            texts[k + 1] = texts[k + 1][end:].lstrip()
    mended = mender(texts)
    title = ""
    for k, text in enumerate(texts):
        title = bookmarks.get(k, title)
        yield Section(title, mended(text), k + 1)


def _extract(file: File) -> tuple[list[list[str]], dict[int, str]]:
    require("retrieval", "pypdfium2")
    import pypdfium2

    try:
        with closing(pypdfium2.PdfDocument(read_bytes(file))) as document:
            texts = [_text_of_page(page) for page in document]
            marks = [(mark.get_dest(), mark.get_title()) for mark in document.get_toc()]
            titles = {place.get_index(): tidy(title) for place, title in marks[::-1] if place}
    except pypdfium2.PdfiumError as error:
        if "password" in str(error).lower():
            raise InputError(f"{file} is encrypted; save a copy without a password.") from None
        raise InputError(f"{file} is damaged or not a PDF; copy it again.") from None
    lines = (text.replace("\u00ad", SOFT).splitlines() for text in texts)
    return [[tidy(line) for line in page if line.strip()] for page in lines], titles


def _without_running_heads(pages: list[list[str]]) -> Iterator[list[str]]:
    """Drop edge lines that recur: the same, or with a number that counts pages.

    It takes three pages, or two that are near each other if the line is no part of a sentence.
    """

    def forms(page: int, k: int) -> set[tuple[str, int | None]]:
        line = pages[page][k]
        if min(k, len(pages[page]) - 1 - k) >= _EDGE:
            return set()
        numbers = re.findall(r"\d{1,5}", line)
        if _ROMAN.fullmatch(line) and k in (0, len(pages[page]) - 1):
            return {("0", 1)}
        return {(line, None), *((re.sub(r"\d+", "0", line), int(n) - page) for n in numbers)}

    found = [[forms(page, k) for k in range(len(lines))] for page, lines in enumerate(pages)]
    on_page = [set().union(*page) for page in found]
    seen = Counter(form for page in on_page for form in page)
    least = 3 if len(pages) > 2 else 2
    seen["0", 1] += least  # the page's own number, alone
    for k, (lines, page) in enumerate(zip(pages, found, strict=True)):
        nearby = set().union(*on_page[max(k - 2, 0) : k], *on_page[k + 1 : k + 3])
        yield [
            line
            for line, of_line in zip(lines, page, strict=True)
            if all(seen[form] < least for form in of_line)
            and not (of_line & nearby and _is_aside(line, lines))
        ]


def _is_aside(line: str, lines: list[str]) -> bool:
    """Tell whether the line is at the edge of a page of prose. On a slide it is content."""
    has_prose = any(_ENDED.search(other) for other in lines)
    return has_prose and line in (lines[0], lines[-1]) and not _ENDED.search(line)


def _with_halves_together(pages: list[list[str]]) -> list[list[str]]:
    """Move a footnote or a heading out from between the two halves of a word cut across pages."""
    for lines, following in pairwise(pages):
        cuts = [k for k, line in enumerate(lines) if line.endswith((CUT, "-"))]
        if not cuts or (lines[cuts[-1] + 1 : cuts[-1] + 2] and lines[cuts[-1] + 1][:1].islower()):
            continue
        rest = next((k for k, line in enumerate(following[:_EDGE]) if line[:1].islower()), None)
        below = lines[cuts[-1] + 1 :]
        if rest is not None and (not below or _NOTE.match(below[0])):
            lines[:] = [*below, *lines[: cuts[-1] + 1]]
            following[:] = [*following[rest:], *following[:rest]]
    return pages


def _paragraphs(lines: list[str]) -> str:
    """Join lines. One well short of full width ends a paragraph, unless its sentence goes on."""
    full = sorted(map(len, lines))[len(lines) * 3 // 4] if lines else 0
    text = ""
    for line, following in zip(lines, [*lines[1:], ""], strict=False):
        ends = len(line) < 0.6 * full and not following[:1].islower() and line[-1:] != CUT
        text += line + ("\n" if ends or line.endswith("-") else " ")
    return text.strip()


def _text_of_page(page: Any) -> str:
    """Return a page's text without unseen spaces, and with raised numbers written out."""
    layer = _TextLayer(page.get_textpage())
    text, changes = layer.text, []
    for found in _AFTER_LIGATURE.finditer(text):
        if layer.touch(found.end() - 2, found.end()):
            changes.append((found.end() - 1, found.end(), ""))
    for found in _NUMBER.finditer(text):
        for at in range(max(found.start(), 1), min(found.end(), found.start() + 12)):
            start = len(text[:at].rstrip()) if text[at - 1].isspace() else at
            if start and layer.is_raised(start - 1, at):
                end = next(
                    (k for k in range(at, found.end()) if not layer.level(at, k)), found.end()
                )
                written = superscript(text[max(start - 4, 0) : start], text[at:end])
                if text[end : end + 2] == "\r\n" and layer.level(start - 1, end + 2):
                    end, written = end + 2, written + " " * (not layer.touch(end - 1, end + 2))
                changes.append((start, end, written))
                break
    for start, end, written in sorted(changes, reverse=True):
        text = text[:start] + written + text[end:]
    return text.replace(CUT, f"{CUT}\n")


class _TextLayer:
    """Where a page's characters stand. Each is named by its place in `text`."""

    def __init__(self, textpage: Any) -> None:
        self._page, self.text = textpage, str(textpage.get_text_range())
        # PDFium counts a character beyond the basic plane as two, so places after one are unsure.
        self._sure = next((k for k, c in enumerate(self.text) if c > "\uffff"), len(self.text))

    def _place(self, at: int) -> tuple[float, float, float, float]:
        """Return the left, the right, the baseline and the height, or NaNs if unknown."""
        from pypdfium2 import raw

        index = raw.FPDFText_GetCharIndexFromTextIndex(self._page, at) if at < self._sure else -1
        x, y = ctypes.c_double(), ctypes.c_double()
        if index < 0 or not raw.FPDFText_GetCharOrigin(self._page, index, x, y):
            return (float("nan"),) * 4
        left, bottom, right, top = self._page.get_charbox(index, loose=True)
        return left, right, y.value, top - bottom

    def touch(self, first: int, second: int) -> bool:
        (_, right, _, height), (left, *_) = self._place(first), self._place(second)
        return abs(left - right) < 0.08 * height

    def level(self, first: int, second: int) -> bool:
        (*_, base, height), (*_, other, _) = self._place(first), self._place(second)
        return abs(base - other) < 0.1 * height

    def is_raised(self, first: int, second: int) -> bool:
        """Tell whether the second is smaller than the first, and just above and after it."""
        (_, right, base, height), (left, _, other, other_height) = (
            self._place(first),
            self._place(second),
        )
        near = abs(left - right) < 0.2 * height
        return near and 0.15 * height < other - base < 0.7 * height and other_height < 0.9 * height
