"""Reads a PDF's text layer as a section for each page, with titles from its bookmarks."""

import re
import warnings
from collections.abc import Iterator
from contextlib import closing
from itertools import pairwise

from qa_data.corpus.cut_words import CUT, mender
from qa_data.corpus.pdf_columns import in_reading_order
from qa_data.corpus.pdf_heads import ENDS_SENTENCE, without_running_heads
from qa_data.corpus.pdf_page import Line, pieces_of
from qa_data.corpus.sections import Section, sentence_spans, tidy
from qa_data.errors import InputError
from qa_data.files.opening import File, read_bytes
from qa_data.runtime import require

_NOTE = re.compile(r"\d ?[A-Z][a-z]")  # the start of a footnote
_ASIDES = 8  # footnotes and captions that a paragraph may go on past
_PARAGRAPH_GAP, _BLANK_LINE = 1.3, 1.8  # steps between baselines, where the usual one is 1
_RAGGED, _NARROWEST = 3, 10  # ems that a full line may fall short, and that a column of prose has


def read_pdf(file: File) -> Iterator[Section]:
    pages, bookmarks = _extract(file)
    blank = [str(k) for k, pieces in enumerate(pages, 1) if not pieces]
    if len(blank) == len(pages):
        raise InputError(f"{file} has no text layer, so it may be a scan; run OCR on it first.")
    if blank:
        shown = ", ".join([*blank[:10], "..."] if len(blank) > 10 else blank)
        warnings.warn(f"{file} has pages with no text, perhaps scanned: {shown}.", stacklevel=2)
    lines = [line for body in without_running_heads(pages) for line in in_reading_order(body)]
    texts = _page_texts(_paragraphs(lines), len(pages))
    mended = mender(texts)
    title = ""
    for k, text in enumerate(texts):
        title = bookmarks.get(k, title)
        yield Section(title, mended(text), k + 1)


def _extract(file: File) -> tuple[list[list[Line]], dict[int, str]]:
    require("retrieval", "pypdfium2")
    import pypdfium2

    try:
        with closing(pypdfium2.PdfDocument(read_bytes(file))) as document:
            pages = [list(pieces_of(page, k)) for k, page in enumerate(document)]
            marks = [(mark.get_dest(), mark.get_title()) for mark in document.get_toc()]
            titles = {place.get_index(): tidy(title) for place, title in marks[::-1] if place}
    except pypdfium2.PdfiumError as error:
        if "password" in str(error).lower():
            raise InputError(f"{file} is encrypted; save a copy without a password.") from None
        raise InputError(f"{file} is damaged or not a PDF; copy it again.") from None
    return pages, titles


def _paragraphs(lines: list[Line]) -> list[list[Line]]:
    """Join the lines. A paragraph may go on in the next column, past footnotes and captions."""
    paragraphs: list[list[Line]] = []
    for k, line in enumerate(lines):
        recent = paragraphs[-_ASIDES:][::-1]
        cut = [earlier for earlier in recent if earlier[-1].text.endswith(CUT)]
        as_large = [earlier for earlier in recent if earlier[-1].size > 0.95 * line.size]
        follows = k > 0 and _follows(lines[k - 1], line, lines[max(k - 4, 0) : k + 3])
        waiting = cut if follows else cut + as_large[:1]
        if resumed := [earlier for earlier in waiting if _resumes(earlier, line)]:
            current = resumed[0]
        elif not follows:
            current = []
            paragraphs.append(current)
        current.append(line)
    return paragraphs


def _follows(last: Line, line: Line, around: list[Line]) -> bool:
    """Tell whether a line goes on from the one above it, which had no room for more."""
    drop = last.base - line.base
    if drop <= 0 or line.page != last.page:
        return False
    steps = sorted(a.base - b.base for a, b in pairwise(around) if a.base > b.base)
    spacing = steps[len(steps) // 3]
    is_cut = last.text.endswith(CUT) and _same_type(last, line) and not _NOTE.match(line.text)
    if is_cut or (line.text[0].islower() and not ENDS_SENTENCE.search(last.text)):
        return drop < _BLANK_LINE * spacing
    edge = max([last.right, *(near.right for near in around if near.left < last.right)])
    first_word = (line.right - line.left) * len(line.text.split()[0]) / len(line.text)
    is_full = last.right + first_word > edge - _RAGGED * last.size
    is_table = "\t" in last.text and "\t" in line.text
    is_item = is_table or edge - line.left < _NARROWEST * last.size or _NOTE.match(line.text)
    return drop < _PARAGRAPH_GAP * spacing and is_full and not is_item


def _resumes(paragraph: list[Line], line: Line) -> bool:
    """Tell whether a line, in a later column, goes on with the paragraph's last sentence."""
    last, lengths = paragraph[-1], [len(near.text) for near in [*paragraph[-2:], line]]
    is_later = line.page > last.page or line.base > last.base + last.size
    is_open = _same_type(last, line) and not ENDS_SENTENCE.search(last.text)
    is_full = len(paragraph) > 1 and min(lengths) > max(20, 0.7 * max(lengths))
    return is_later and is_open and (is_full or line.text[0].islower())


def _same_type(a: Line, b: Line) -> bool:
    return abs(a.size - b.size) < 0.05 * a.size


def _page_texts(paragraphs: list[list[Line]], count: int) -> list[str]:
    """Return each page's paragraphs. A sentence belongs to the page that it starts on."""
    texts: list[list[str]] = [[] for _ in range(count)]
    for lines in paragraphs:
        text = " ".join(line.text for line in lines).replace("\t", " ")
        page_at = [line.page for line in lines for _ in f" {line.text}"] + [-1]
        for start, end in sentence_spans(text):
            page = page_at[start + 1]
            texts[page] += text[start:end], " " if page_at[end + 1] == page else "\n"
    return ["".join(parts).strip() for parts in texts]
