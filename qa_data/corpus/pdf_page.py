"""Reads a PDF page's lines by where its characters stand, and puts its columns in order."""

import ctypes
import math
import re
import unicodedata
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache
from itertools import groupby, pairwise
from statistics import median, mode
from typing import Any, NamedTuple

from qa_data.corpus.cut_words import CUT, SOFT
from qa_data.corpus.sections import tidy
from qa_data.files.notation import superscript

_ACCENTS = dict(
    zip(
        "`\u00b4^\u02c6~\u02dc\u00af\u02d8\u02d9\u00a8\u02da\u02dd\u02c7\u00b8\u02db",
        "\u0300\u0301\u0302\u0302\u0303\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0327\u0328",
        strict=True,
    )
)
_ACCENT = re.compile(f"[{''.join(_ACCENTS)}]")
_REACH = sorted(range(-100, 101), key=abs)  # an accent may be drawn after the rest of its line
_WORD = re.compile(rf"[^\s{CUT}]+{CUT}?|{CUT}")
_LIGATURE = re.compile(r"(?:f[fil]|[\ufb00-\ufb04]) [a-z]")
_NUMBER = re.compile(r"[-\u2212]?\d(?:[\d,]*\d)?")
_GUTTER = 0.7  # the narrowest, in heights of the type


class _Box(NamedTuple):
    left: float
    right: float
    base: float
    height: float


@dataclass(frozen=True)
class Run:
    """Words on a line with no wide gap between them. Lengths are in points."""

    text: str
    line: int  # in the order of drawing
    left: float
    right: float
    base: float  # above the foot of the page
    height: float
    level: float  # from -0.5 at the foot of the page to 0.5 at its head


def runs_of(page: Any) -> list[Run]:
    """Return a page's text in the order of drawing, with its accents and raised numbers."""
    layer = _upright_layer(page)
    # PDFium counts in UTF-16, so a character beyond the basic plane must take two places.
    units = layer.get_text_range(errors="surrogatepass").encode("utf-16-le", "surrogatepass")
    drawn = "".join(map(chr, memoryview(units).cast("H"))).replace("\u00ad", SOFT)
    box, page_height = _boxes(page, layer)
    written = list(drawn)
    text = _place_accents(drawn, written, box)
    _write_raised_numbers(text, written, box)
    runs = []
    for line, start, end in _spans(text, written, box):
        words = "".join(written[start:end]).encode("utf-16-le", "surrogatepass")
        left, _, base, height = box(start)
        level = base / page_height - 0.5
        shown = tidy(words.decode("utf-16-le", "ignore"))
        runs.append(Run(shown, line, left, box(end - 1).right, base, height, level))
    return [run for run in runs if run.text]


def _upright_layer(page: Any) -> Any:
    """Turn the page so that most of its text is upright, which PDFium's order of text needs."""
    from pypdfium2 import raw

    layer = page.get_textpage()
    angles = (raw.FPDFText_GetCharAngle(layer, k) for k in range(0, layer.count_chars(), 11))
    rotation = mode([round(-angle / math.pi * 2) % 4 * 90 for angle in angles] or [0])
    if rotation == page.get_rotation():
        return layer
    page.set_rotation(rotation)
    return page.get_textpage()


def _boxes(page: Any, layer: Any) -> tuple[Callable[[int], _Box], float]:
    """Return a look-up of each character's box, and the page's height, as the page is shown."""
    from pypdfium2 import raw

    turn = (-1j) ** (page.get_rotation() // 90)  # points are complex numbers, and this turns them
    left, bottom, right, top = page.get_bbox()
    foot, head = sorted((z * turn).imag for z in (complex(left, bottom), complex(right, top)))
    x, y, loose, handle = ctypes.c_double(), ctypes.c_double(), raw.FS_RECTF(), layer.raw

    @cache
    def box(at: int) -> _Box:
        index = raw.FPDFText_GetCharIndexFromTextIndex(handle, at)
        raw.FPDFText_GetCharOrigin(handle, index, x, y)
        raw.FPDFText_GetLooseCharBox(handle, index, loose)
        a, b = complex(loose.left, loose.bottom) * turn, complex(loose.right, loose.top) * turn
        base = (complex(x.value, y.value) * turn).imag - foot
        return _Box(min(a.real, b.real), max(a.real, b.real), base, abs(a.imag - b.imag))

    return box, max(head - foot, 1)


def _place_accents(text: str, written: list[str], box: Callable[[int], _Box]) -> str:
    """Write each accent on the letter that it stands over. Return the text with tabs for them."""
    rest = list(text)
    for found in _ACCENT.finditer(text):
        at, accent = found.start(), box(found.start())
        for k in (at + step for step in _REACH if 0 <= at + step < len(text)):
            if (
                unicodedata.category(text[k]) in ("Ll", "Lu")
                and box(k).left < (accent.left + accent.right) / 2 < box(k).right
                and abs(accent.base - box(k).base) < 0.5 * box(k).height
            ):
                written[k] = written[k].replace("\u0131", "i") + _ACCENTS[found[0]]
                written[at], rest[at] = "", "\t"
                break
    return "".join(rest)


def _write_raised_numbers(text: str, written: list[str], box: Callable[[int], _Box]) -> None:
    """Write out each number that is smaller than the character before it, and just above it."""
    for found in _NUMBER.finditer(text, 1):
        for at in range(found.start(), min(found.end(), found.start() + 12)):
            start = len(text[:at].rstrip()) if text[at - 1].isspace() else at
            (_, right, base, height), number = box(max(start - 1, 0)), box(at)
            is_above = 0.15 * height < number.base - base < 0.7 * height
            is_small = number.height < 0.9 * height
            if is_above and is_small and abs(number.left - right) < 0.2 * height:
                end = at + 1
                while end < found.end() and abs(box(end).base - number.base) < 0.1 * height:
                    end += 1
                written[start:end] = [""] * (end - start)
                written[at] = superscript(text[max(start - 4, 0) : start], text[at:end])
                break


def _spans(
    text: str, written: list[str], box: Callable[[int], _Box]
) -> Iterator[tuple[int, int, int]]:
    """Yield each run's line, start and end, and erase the spaces that cannot be seen.

    PDFium adds spaces and line breaks around accents, raised text and ligatures.
    """
    words = [word.span() for word in _WORD.finditer(text)]
    line, first = 0, words[0][0] if words else 0
    for (_, end), (start, _) in pairwise(words):
        before, after, between = box(end - 1), box(start), text[end:start]
        height = max(before.height, after.height, 0.01)
        gap = (after.left - before.right) / height
        is_next = -0.5 < gap < _GUTTER and abs(after.base - before.base) < 0.7 * height
        breaks = text[end - 1] == CUT or ("\n" in between and not is_next)
        if breaks or abs(gap) >= _GUTTER:
            yield line, first, end
            line, first = line + breaks, start
        elif is_next and gap < 0.08 and (between != " " or _ends_ligature(text, end)):
            written[end:start] = [""] * len(between)
    if words:
        yield line, first, words[-1][1]


def _ends_ligature(text: str, end: int) -> bool:
    return bool(_LIGATURE.search(text, max(end - 2, 0), end + 2))


def in_reading_order(runs: list[Run]) -> list[str]:
    """Return the lines. The order of drawing holds, unless it goes to and fro between columns."""
    for edge in sorted({round(b.left) - 2 for a, b in pairwise(runs) if a.right < b.left}):
        blocks: list[list[Run]] = [[]]  # text across the gutter ends one, as does a wide space
        for before, run in pairwise([*runs[:1], *runs]):
            crosses = before.left < edge < before.right or run.left < edge < run.right
            if crosses or before.base - run.base > 3.5 * run.height:
                blocks.append([])
            blocks[-1].append(run)
        runs = [run for block in blocks for run in _by_column(block, edge)]
    return [" ".join(run.text for run in line) for _, line in groupby(runs, lambda run: run.line)]


def _by_column(block: list[Run], edge: float) -> list[Run]:
    """Part two columns of prose whose lines take turns. A table stays in its rows."""
    turns = sum((a.left < edge) != (b.left < edge) for a, b in pairwise(block))
    if turns < 3:
        return block
    left, right = [r for r in block if r.left < edge], [r for r in block if r.left >= edge]
    take_turns = turns > 1.2 * min(len(left), len(right))
    return left + right if take_turns and _is_prose(left) and _is_prose(right) else block


def _is_prose(column: list[Run]) -> bool:
    """Tell whether the lines are long and hold sentences, which often run on to the next line."""
    texts = [run.text for run in column]
    run_on = sum(b[0].isalpha() and not b[0].isupper() and a[-1] != "." for a, b in pairwise(texts))
    has_stop = any(re.search(r"\w\w[.!?](?: |$)|\u3002", text) for text in texts)
    return has_stop and median(map(len, texts)) >= 12 and run_on >= len(texts) / 4
