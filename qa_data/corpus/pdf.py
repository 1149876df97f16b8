"""Reads a PDF's text layer as a section for each page, with titles from its bookmarks."""

import re
import warnings
from collections.abc import Iterator
from contextlib import closing
from itertools import pairwise

from qa_data.corpus.cut_words import CUT, mender
from qa_data.corpus.pdf_page import Line, lines_of
from qa_data.corpus.sections import Section, sentence_spans, tidy
from qa_data.errors import InputError
from qa_data.files.opening import File, read_bytes
from qa_data.runtime import require

_EDGE = 3  # lines at the top and bottom that may be running heads
_ENDED = re.compile(r"""[.!?:]["'\u201d\u2019)]*$""")
_ROMAN = re.compile(r"x{0,3}(?:ix|iv|v?i{0,3})")  # a page number in front matter
_PAGE_NUMBER = "the page's own number, alone"
_NOTE = re.compile(r"\d ?[A-Z][a-z]")  # the start of a footnote


def read_pdf(file: File) -> Iterator[Section]:
    pages, bookmarks = _extract(file)
    blank = [str(k) for k, lines in enumerate(pages, 1) if not lines]
    if len(blank) == len(pages):
        raise InputError(f"{file} has no text layer, so it may be a scan; run OCR on it first.")
    if blank:
        shown = ", ".join([*blank[:10], "..."] if len(blank) > 10 else blank)
        warnings.warn(f"{file} has pages with no text, perhaps scanned: {shown}.", stacklevel=2)
    texts = _page_texts(_paragraphs(list(_without_running_heads(pages))), len(pages))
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
            pages = [lines_of(page, k) for k, page in enumerate(document)]
            marks = [(mark.get_dest(), mark.get_title()) for mark in document.get_toc()]
            titles = {place.get_index(): tidy(title) for place, title in marks[::-1] if place}
    except pypdfium2.PdfiumError as error:
        if "password" in str(error).lower():
            raise InputError(f"{file} is encrypted; save a copy without a password.") from None
        raise InputError(f"{file} is damaged or not a PDF; copy it again.") from None
    return pages, titles


def _without_running_heads(pages: list[list[Line]]) -> Iterator[Line]:
    """Drop the lines at a page's head and foot that recur within two pages of it."""
    upwards = [sorted(lines, key=lambda line: line.base) for lines in pages]
    forms = [set().union(*map(_forms, lines[:_EDGE] + lines[-_EDGE:])) for lines in upwards]
    for k, lines in enumerate(pages):
        nearby = set().union({_PAGE_NUMBER}, *forms[max(k - 2, 0) : k], *forms[k + 1 : k + 3])
        heads = _heads(upwards[k], nearby) + _heads(upwards[k][::-1], nearby)
        yield from (line for line in lines if line not in heads)


def _forms(line: Line, may_vary: bool = True) -> set[object]:
    """Return what stays the same in a running head: its text, or how its number counts pages."""
    text, is_top = line.text, line.base > 0.5
    if _ROMAN.fullmatch(text) or text == str(line.page + 1):
        return {_PAGE_NUMBER}
    forms: set[object] = {(is_top, text)} if abs(line.base - 0.5) > 0.3 else set()
    for number in re.finditer(r"\d{1,5}", text):
        before, after = text[: number.start()], text[number.end() :]
        forms.add((is_top, before, int(number[0]) - line.page, after))
        if may_vary and number[0] in text.split("\t"):  # the rest may name the page's section
            forms.add(int(number[0]) - line.page)
    return forms


def _heads(inwards: list[Line], nearby: set[object]) -> list[Line]:
    """Return the first lines, if they recur. All but the outermost phrase must also stand apart."""
    count = 0
    for k, (line, inner) in enumerate(pairwise([*inwards, *inwards[-1:]][: _EDGE + 1])):
        is_apart = abs(line.base - 0.5) > 0.4 and abs(line.base - inner.base) > 2.2 * line.size
        is_slide_title = len(inwards) < 25 and line.size > 1.2 * inner.size
        wraps = len(line.text) > 25 and inner.text[0].islower() and "\t" not in line.text
        is_prose = wraps or _ENDED.search(line.text)
        if is_slide_title or not _forms(line, may_vary=is_apart and not is_prose) & nearby:
            break
        if is_apart or (k == 0 and not is_prose):
            count = k + 1
    return inwards[:count]


def _paragraphs(lines: list[Line]) -> list[list[Line]]:
    """Join the lines. A paragraph may go on in the next column, past footnotes and captions."""
    paragraphs: list[list[Line]] = []
    for k, line in enumerate(lines):
        recent = paragraphs[:-9:-1]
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
    if line.text[0].islower() and not _ENDED.search(last.text):
        return drop < 1.8 * spacing
    edge = max([last.right, *(near.right for near in around if near.left < last.right)])
    first_word = (line.right - line.left) * len(line.text.split()[0]) / len(line.text)
    is_full = last.right + first_word > edge - 3 * last.size
    is_table = "\t" in last.text and "\t" in line.text
    is_item = is_table or edge - line.left < 10 * last.size or _NOTE.match(line.text)
    return drop < 1.3 * spacing and is_full and not is_item


def _resumes(paragraph: list[Line], line: Line) -> bool:
    """Tell whether a line, in a later column, goes on with the paragraph's last sentence."""
    last, lengths = paragraph[-1], [len(near.text) for near in [*paragraph[-2:], line]]
    is_later = line.page > last.page or line.base > last.base + last.size
    is_open = abs(line.size - last.size) < 0.05 * last.size and not _ENDED.search(last.text)
    is_full = len(paragraph) > 1 and min(lengths) > max(20, 0.7 * max(lengths))
    return is_later and is_open and (is_full or line.text[0].islower())


def _page_texts(paragraphs: list[list[Line]], count: int) -> list[str]:
    """Return each page's paragraphs. A sentence belongs to the page that it starts on."""
    texts = [""] * count
    for lines in paragraphs:
        text = " ".join(line.text for line in lines).replace("\t", " ")
        page_at = [line.page for line in lines for _ in f" {line.text}"] + [-1]
        for start, end in sentence_spans(text):
            page = page_at[start + 1]
            texts[page] += text[start:end] + (" " if page_at[end + 1] == page else "\n")
    return [text.strip() for text in texts]
