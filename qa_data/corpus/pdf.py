"""PDF with a text layer: a section a page, titled from the bookmarks."""

import re
import warnings
from collections import Counter
from collections.abc import Iterator
from contextlib import closing

from qa_data.corpus.sections import Section, sentence_spans, tidy
from qa_data.errors import InputError
from qa_data.extras import require
from qa_data.text_files import File, read_bytes

_EDGE = 2  # lines at the top and bottom that may be running heads
_CUT_WORD = re.compile(r"\b(\w+)(?:[\x02\ufffe\u00ad]\s*|-\n(?=[a-z]))(\w+)")
_ENDED = re.compile(r"""[.!?:]["'\u201d\u2019)]*$""")
_LIGATURES = str.maketrans({0xFB00 + k: s for k, s in enumerate(("ff", "fi", "fl", "ffi", "ffl"))})


def read_pdf(file: File) -> Iterator[Section]:
    pages, bookmarks = _extract(file)
    blank = [str(k) for k, lines in enumerate(pages, 1) if not lines]
    if len(blank) == len(pages):
        raise InputError(f"{file} has no text layer, so it may be a scan; run OCR on it first.")
    if blank:
        shown = ", ".join(blank[:10]) + ", ..." * (len(blank) > 10)
        warnings.warn(f"{file} has pages with no text, perhaps scanned: {shown}.", stacklevel=2)
    texts = list(map(_paragraphs, _without_running_heads(pages)))
    for k in range(len(texts) - 1):  # a sentence belongs to the page that it starts on
        if texts[k] and not _ENDED.search(texts[k]) and texts[k + 1][:1].islower():
            end = sentence_spans(texts[k + 1])[0][1]
            texts[k] += ("\n" if texts[k].endswith("-") else " ") + texts[k + 1][:end]
            texts[k + 1] = texts[k + 1][end:].lstrip()
    known = set(re.findall(r"\w+-\w+", " ".join(texts).lower()))

    def mended(cut: re.Match[str]) -> str:
        """The hyphen stays only if the document has it elsewhere."""
        return ("-" if f"{cut[1]}-{cut[2]}".lower() in known else "").join(cut.groups())

    title = ""
    for k, text in enumerate(texts):
        title = bookmarks.get(k, title)
        yield Section(title, _CUT_WORD.sub(mended, text), k + 1)


def _extract(file: File) -> tuple[list[list[str]], dict[int, str]]:
    require("retrieval", "pypdfium2")
    import pypdfium2

    try:
        with closing(pypdfium2.PdfDocument(read_bytes(file))) as document:
            texts = [page.get_textpage().get_text_range() for page in document]
            marks = [(mark.get_dest(), mark.get_title()) for mark in document.get_toc()]
            titles = {place.get_index(): tidy(title) for place, title in marks[::-1] if place}
    except pypdfium2.PdfiumError as error:
        if "password" in str(error).lower():
            raise InputError(f"{file} is encrypted; save a copy without a password.") from None
        raise InputError(f"{file} is damaged or not a PDF; copy it again.") from None
    lines = (text.translate(_LIGATURES).splitlines() for text in texts)
    return [[tidy(line) for line in page if line.strip()] for page in lines], titles


def _without_running_heads(pages: list[list[str]]) -> Iterator[list[str]]:
    """Drop bare page numbers, and edge lines that recur on three pages apart from their digits."""

    def edges(lines: list[str]) -> dict[int, str]:
        near = (k for k in range(len(lines)) if min(k, len(lines) - 1 - k) < _EDGE)
        return {k: re.sub(r"\d+", "0", lines[k]) for k in near}

    seen = Counter(form for lines in pages for form in set(edges(lines).values()))
    least = max(2, min(3, len(pages)))
    for lines in pages:
        heads = {k for k, form in edges(lines).items() if seen[form] >= least or form == "0"}
        yield [line for k, line in enumerate(lines) if k not in heads]


def _paragraphs(lines: list[str]) -> str:
    """A line well short of the full width ends a paragraph, unless its sentence goes on."""
    full = sorted(map(len, lines))[len(lines) * 3 // 4] if lines else 0
    text = ""
    for line, following in zip(lines, [*lines[1:], ""], strict=False):
        ends = len(line) < 0.6 * full and not following[:1].islower()
        text += line + ("\n" if ends or line.endswith("-") else " ")
    return text.strip()
