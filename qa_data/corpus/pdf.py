"""Reads a PDF's text layer as a section for each page, with titles from its bookmarks."""

import re
import warnings
from collections import Counter
from collections.abc import Iterator
from contextlib import closing
from itertools import groupby, pairwise, product
from statistics import median

from qa_data.corpus.cut_words import CUT, mender
from qa_data.corpus.pdf_page import Run, in_reading_order, runs_of
from qa_data.corpus.sections import Section, sentence_spans, tidy
from qa_data.errors import InputError
from qa_data.files.opening import File, read_bytes
from qa_data.runtime import require

_EDGE = 3  # lines at the top and bottom that may be running heads
_MARGIN = 0.2  # the share of a page, at its head and at its foot, in which they stand
_SAME_LEVEL = 0.005  # of a page's height
_OWN_NUMBER = "the page's own number, alone"
_ROMAN = re.compile(r"(?=.)x{0,3}(?:ix|iv|v?i{0,3})")  # a page number in front matter
_COUNT = re.compile(rf"\d|^{_ROMAN.pattern}$")
_NOTE = re.compile(r"\^?\d{1,3}\W? ?[A-Z]|[*\u2020\u00a9\u00b9\u00b2\u00b3]|Copyright")
_ENDED = re.compile(r"""[.!?:]["'\u201d\u2019)]*$""")


def read_pdf(file: File) -> Iterator[Section]:
    pages, bookmarks = _extract(file)
    blank = [str(k) for k, lines in enumerate(pages, 1) if not lines]
    if len(blank) == len(pages):
        raise InputError(f"{file} has no text layer, so it may be a scan; run OCR on it first.")
    if blank:
        shown = ", ".join([*blank[:10], "..."] if len(blank) > 10 else blank)
        warnings.warn(f"{file} has pages with no text, perhaps scanned: {shown}.", stacklevel=2)
    bodies = list(map(in_reading_order, _without_running_heads(pages)))
    texts = list(map(_paragraphs, _with_halves_together(bodies)))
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


def _extract(file: File) -> tuple[list[list[Run]], dict[int, str]]:
    require("retrieval", "pypdfium2")
    import pypdfium2

    try:
        with closing(pypdfium2.PdfDocument(read_bytes(file))) as document:
            pages = [runs_of(page) for page in document]
            marks = [(mark.get_dest(), mark.get_title()) for mark in document.get_toc()]
            titles = {place.get_index(): tidy(title) for place, title in marks[::-1] if place}
    except pypdfium2.PdfiumError as error:
        if "password" in str(error).lower():
            raise InputError(f"{file} is encrypted; save a copy without a password.") from None
        raise InputError(f"{file} is damaged or not a PDF; copy it again.") from None
    return pages, titles


def _without_running_heads(pages: list[list[Run]]) -> Iterator[list[Run]]:
    """Drop the outer lines that recur at one height: the same, or with a number that counts pages.

    It takes three pages, or two that are near each other if the line is no part of a sentence.
    """
    found = [list(_possible_heads(runs, k)) for k, runs in enumerate(pages)]
    on_page = [{form for _, forms, _ in heads for form in forms} for heads in found]
    seen = Counter(form for forms in on_page for form in forms)
    least = 3 if len(pages) > 2 else 2
    seen[_OWN_NUMBER] += least
    for k, (runs, heads) in enumerate(zip(pages, found, strict=True)):
        nearby = set().union(*on_page[max(k - 2, 0) : k], *on_page[k + 1 : k + 3])
        recurring = {
            line
            for line, forms, is_aside in heads
            if any(seen[form] >= least for form in forms) or (is_aside and forms & nearby)
        }
        # A line that lies within the rest of the text is part of it, unless it may count pages.
        body = [run.level for run in runs if run.line not in recurring] + [0]
        foot, head = min(body) + _SAME_LEVEL, max(body) - _SAME_LEVEL
        numbered = {run.line for run in runs if run.line in recurring and _COUNT.search(run.text)}
        dropped = numbered | (recurring - {run.line for run in runs if foot < run.level < head})
        yield [run for run in runs if run.line not in dropped]


def _possible_heads(runs: list[Run], page: int) -> Iterator[tuple[int, set[object], bool]]:
    """Yield each outer line's number, the forms in which it may recur, and if it is an aside.

    An aside is the outermost line of a page of prose. On a slide, that line is content.
    """
    lines = [list(line) for _, line in groupby(runs, lambda run: run.line)]
    lines.sort(key=lambda line: line[0].base)
    has_prose = any(_ENDED.search(run.text) for run in runs)
    for k, line in enumerate(lines):
        if (depth := min(k, len(lines) - 1 - k)) >= _EDGE:
            continue
        first, text = line[0], " ".join(run.text for run in line)
        is_sentence = bool(_ENDED.search(text)) or (k > 0 and _wraps(first, lines[k - 1][0]))
        if is_sentence and not _stands_apart(first, runs):
            continue
        counts = [(re.sub(r"\d+", "0", text), int(n) - page) for n in re.findall(r"\d{1,5}", text)]
        spellings = [*counts, text] if abs(first.level) > 0.5 - _MARGIN else counts
        band = round(first.level * 100)  # with the next band too, so that close heights share one
        forms: set[object] = set(product(spellings, (band, band + 1)))
        if text == str(page + 1) or (depth == 0 and _ROMAN.fullmatch(text)):
            forms.add(_OWN_NUMBER)
        yield first.line, forms, has_prose and depth == 0 and not is_sentence


def _wraps(line: Run, below: Run) -> bool:
    """Tell whether the line is full, and its sentence goes on just below it."""
    is_close = line.base - below.base < 1.6 * line.height
    return is_close and below.text[0].islower() and len(line.text) > max(25, 0.8 * len(below.text))


def _stands_apart(line: Run, runs: list[Run]) -> bool:
    """Tell whether a line is in the margin, in small type or well away from the text within."""
    level = abs(line.level)
    gaps = (abs(run.base - line.base) for run in runs if abs(run.level) < level - _SAME_LEVEL)
    is_small = line.height < 0.9 * median(run.height for run in runs)
    return level > 0.5 - _MARGIN / 2 and (is_small or min(gaps, default=0) > 2.2 * line.height)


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
