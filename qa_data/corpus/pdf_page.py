"""Reads a PDF page's lines. PDFium gives the characters, and their places correct its text."""

import re
from collections import Counter
from collections.abc import Iterator
from ctypes import c_double
from dataclasses import dataclass, replace
from itertools import groupby, pairwise
from math import hypot
from statistics import median, mode
from typing import Any

import numpy as np

from qa_data.corpus.cut_words import CUT
from qa_data.corpus.sections import tidy
from qa_data.files.notation import superscript

_ACCENTS = "`\xb4^\u02c6~\u02dc\xaf\u02d8\u02d9\xa8\u02da\u02dd\u02c7\xb8\u02db"
_COMBINING = [chr(0x300 + k) for k in (0, 1, 2, 2, 3, 3, 4, 6, 7, 8, 10, 11, 12, 39, 40)]
_LIGATURES = dict(enumerate(("ff", "fi", "fl", "ffi", "ffl"), 0x1B))  # in TeX's bitmap fonts
_LAST_HYPHEN = re.compile(r"(?<=\w)(?:[-\u2010\xad]$|\x02)")  # PDFium may write it as \x02
_UP = "\ufdd0"  # marks where raised text starts
_RAISED_NUMBER = re.compile(rf"([^{_UP}]{{0,4}}){_UP}([-\u2212]?\d+(?:,\d+)*)?")


@dataclass(frozen=True)
class Line:
    """A line of one column, with tabs for wide gaps. The page's height is the unit of length."""

    text: str
    page: int
    left: float
    right: float
    base: float  # above the foot of the page
    size: float  # of its type


def lines_of(page: Any, number: int) -> list[Line]:
    """Return a page's lines as they were drawn, unless that goes to and fro between columns."""
    lines = list(_lines(*_characters(page), number))
    gutters = Counter(round(b.left - 0.003, 3) for a, b in pairwise(lines) if a.right < b.left)
    for gutter in sorted(x for x, count in gutters.items() if count > 1):
        lines = list(_by_column(lines, gutter))
    rows = lines[:1]
    for last, line in pairwise(lines):  # what is still side by side is one line
        if abs(line.base - last.base) < 0.7 * last.size:
            row, gap = rows.pop(), "\t" if line.left - last.right > 1.1 * last.size else " "
            line = replace(line, text=row.text + gap + line.text, left=row.left)
        rows.append(line)
    return rows


def _characters(page: Any) -> tuple[list[str], Any]:
    """Return the characters, and for each a row of its left, right, baseline and size."""
    from pypdfium2 import raw

    layer = page.get_textpage()
    angles = [raw.FPDFText_GetCharAngle(layer, k) for k in range(0, layer.count_chars(), 11)]
    turns = mode([round(-2 * angle / np.pi) % 4 for angle in angles] or [0])
    if 90 * turns != page.get_rotation():  # PDFium's order is right only for upright text
        page.set_rotation(90 * turns)
        layer = page.get_textpage()
    handle, x, y, box, matrix = layer.raw, c_double(), c_double(), raw.FS_RECTF(), raw.FS_MATRIX()
    chars = [chr(raw.FPDFText_GetUnicode(handle, k)) for k in range(layer.count_chars())]
    points, base = list[float](), None
    for k in range(len(chars)):
        raw.FPDFText_GetCharOrigin(handle, k, x, y)
        raw.FPDFText_GetLooseCharBox(handle, k, box)
        if y.value != base or chars[k - 1] in " \n":  # once a word, to save time
            raw.FPDFText_GetMatrix(handle, k, matrix)
            base, size = y.value, raw.FPDFText_GetFontSize(handle, k) * hypot(matrix.c, matrix.d)
        points += x.value, base, box.left, box.bottom, box.right, box.top, size, 0
    turn = (-1j) ** turns  # points become complex numbers, which this turns upright
    origin, a, b, sizes = (np.array(points).view(complex) * turn).reshape(-1, 4).T
    foot, head = sorted((np.array(page.get_bbox(), float).view(complex) * turn).imag)
    sizes = np.maximum(abs(sizes), 0.7 * abs(a.imag - b.imag))  # bitmap fonts may state no size
    boxes = [origin.real, np.maximum(a.real, b.real), origin.imag - foot, sizes]
    return chars, np.transpose(boxes) / max(head - foot, 1)


def _place_accents(chars: list[str], boxes: Any) -> None:
    """Move each accent that was drawn apart onto the letter that it stands over."""
    left, right, base, size = boxes.T
    for k in (k for k, char in enumerate(chars) if char in _ACCENTS):
        middle, mark = (left[k] + right[k]) / 2, _COMBINING[_ACCENTS.index(chars[k])]
        is_under = (left < middle) & (middle < right) & (abs(base - base[k]) < size / 2)
        for letter in [n for n in np.flatnonzero(is_under) if chars[n].upper().isupper()][:1]:
            chars[letter], chars[k] = chars[letter].replace("\u0131", "i") + mark, " "


def _lines(chars: list[str], boxes: Any, page: int) -> Iterator[Line]:
    """Join the characters into lines, which end at wide gaps too. Gaps are in sizes of type."""
    _place_accents(chars, boxes)
    inked = [k for k, char in enumerate(chars) if char not in " \t\r\n\xa0\0"]
    if not inked:
        return
    left, right, base, size = boxes[inked].T
    unit = np.maximum(size[1:], size[:-1]).clip(np.median(size) + 1e-6)
    gap, rise = (left[1:] - right[:-1]) / unit, np.diff(base) / unit
    # PDFium puts spaces that have no width beside accents and ligatures, and misses some others.
    has_space = np.diff(inked) > 1
    space = np.median(gap[has_space]) if has_space.any() else 0
    has_space &= (gap < -space) | (gap >= 0.2 * space) | (abs(rise) > 0.1)
    has_space |= gap > 0.15 + np.minimum(abs(np.roll(gap, 1)), abs(np.roll(gap, -1)))
    is_raised = (rise > 0.15) & (size[1:] < 0.9 * size[:-1]) & (abs(gap) < 0.2)
    joints = np.select([is_raised, has_space], [_UP, " "], "").tolist()
    pieces = [chars[k] + joint for k, joint in zip(inked, [*joints, ""], strict=True)]
    ends = np.flatnonzero((gap > 0.7) | (gap < -3) | (has_space & (abs(rise) > 0.7))) + 1
    for a, b in pairwise([0, *ends, len(inked)]):
        if text := _written("".join(pieces[a:b])):
            usual = a + np.argsort(size[a:b])[(b - a) * 3 // 4]  # no bracket, and not raised
            yield Line(text, page, left[a], right[b - 1], base[usual], size[usual])


def _written(marked: str) -> str:
    """Write out a line's raised numbers and ligatures, and mark a hyphen at its end."""
    text = marked.encode("utf-16", "surrogatepass").decode("utf-16", "ignore")  # joins surrogates
    text = _RAISED_NUMBER.sub(lambda up: up[1] + superscript(up[1], up[2] or ""), text)
    return tidy(_LAST_HYPHEN.sub(CUT, text.translate(_LIGATURES).rstrip()))


def _by_column(lines: list[Line], gutter: float) -> Iterator[Line]:
    """Part two columns of prose whose lines were drawn in turns. A table stays in its rows."""
    for _, group in groupby(lines, lambda line: line.left < gutter < line.right):
        block = list(group)
        left = [line for line in block if line.left < gutter]
        right = [line for line in block if line.left >= gutter]
        turns = sum((a.left < gutter) != (b.left < gutter) for a, b in pairwise(block))
        take_turns = turns > max(2, 1.2 * min(len(left), len(right)))
        yield from left + right if take_turns and _is_prose(left) and _is_prose(right) else block


def _is_prose(column: list[Line]) -> bool:
    """Tell whether the lines are long and hold sentences, which often run on to the next line."""
    texts = [line.text for line in column]
    run_on = sum(b[0].isalpha() and not b[0].isupper() and a[-1] != "." for a, b in pairwise(texts))
    has_stop = any(re.search(r"\w\w[.!?](?: |$)|\u3002", text) for text in texts)
    return has_stop and median(map(len, texts)) >= 12 and run_on >= len(texts) / 4
