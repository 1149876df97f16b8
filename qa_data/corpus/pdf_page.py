"""Reads a PDF page's lines. PDFium gives the characters, and their places correct its text."""

import re
from bisect import bisect
from collections.abc import Iterator
from ctypes import c_double
from dataclasses import dataclass
from itertools import compress, pairwise
from math import hypot
from statistics import mode
from typing import Any

import numpy as np
from numpy.typing import NDArray

from qa_data.corpus.cut_words import CUT
from qa_data.corpus.sections import tidy
from qa_data.files.notation import superscript

_Floats = NDArray[np.float64]

# These distances are in ems, that is, in sizes of the type.
SAME_ROW = 0.7  # baselines that are closer belong to one row
_NEXT_LINE = 1.1  # a step down that is longer than any in text that runs sideways
_RAISED = 0.15  # smaller type that starts this much higher is a power or a footnote's mark
_OVERLAP = 0.3  # letters of one word overlap by less
_NO_SPACE = 0.06  # a narrower gap cannot be seen
_SPACE = 0.15  # a gap that is this much wider than a neighbour parts two words
_THIN_SPACE = 0.21  # a narrower space may only spread the letters of a word
_GUTTER, _WIDEST_SPACE = 0.7, 3  # a gap between these may part columns, or justify a line

_ACCENTS = dict(
    zip(
        "`\xb4^\u02c6~\u02dc\xaf\u02d8\u02d9\xa8\u02da\u02dd\u02c7\xb8\u02db",
        "\u0300\u0301\u0302\u0302\u0303\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0327\u0328",
        strict=True,
    )
)
_LIGATURES = dict(enumerate(("ff", "fi", "fl", "ffi", "ffl"), 0x1B))  # in TeX's bitmap fonts
_LAST_HYPHEN = re.compile(r"[-\u2010\xad]$(?<=\w.)|\x02(?<=\w.)")  # PDFium may write it as \x02
_UP, _THIN = "\ufdd0", "\u2009"  # these mark the start of raised text, and a thin space
_RAISED_TEXT = re.compile(rf"{_UP}([-\u2212]?(?:\d+(?:,\d+)*|[a-z]\b))?")
_SPREAD_WORD = re.compile(rf"\b[^\W\d](?:{_THIN}[^\W\d]\b){{3,}}")


@dataclass(frozen=True)
class Line:
    """A line of text, or a piece of one between wide gaps. Lengths are in points."""

    text: str
    page: int
    left: float
    right: float
    base: float  # above the foot of the page
    size: float  # of its type
    page_height: float


@dataclass(frozen=True)
class _Glyphs:
    """The characters that a page shows, in PDFium's order. Each field has an entry for each."""

    chars: list[str]
    follows_space: NDArray[np.bool_]  # in PDFium's text
    left: _Floats
    right: _Floats
    base: _Floats
    size: _Floats


def pieces_of(page: Any, number: int) -> Iterator[Line]:
    """Yield a page's text as it was drawn, in pieces that end with their line or at a wide gap."""
    layer = _upright_layer(page)
    glyphs = _with_accents_placed(_glyphs(page, layer))
    if not glyphs.chars:
        return
    joints, starts = _joints(glyphs)
    marked = [char + joint for char, joint in zip(glyphs.chars, [*joints, ""], strict=True)]
    height = page.get_height()
    for start, end in pairwise([0, *starts, len(marked)]):
        if text := _written("".join(marked[start:end])):
            by_size = glyphs.size[start:end].argsort()
            usual = start + by_size[len(by_size) * 3 // 4]  # neither a large bracket nor raised
            left, right = float(glyphs.left[start]), float(glyphs.right[end - 1])
            base, size = float(glyphs.base[usual]), max(float(glyphs.size[usual]), 0.1)
            yield Line(text, number, left, right, base, size, height)


def _upright_layer(page: Any) -> Any:
    """Turn the page so that most of its text is upright, which PDFium's order of text needs."""
    from pypdfium2 import raw

    layer = page.get_textpage()
    angles = [raw.FPDFText_GetCharAngle(layer.raw, k) for k in range(0, layer.count_chars(), 11)]
    rotation = mode([round(-2 * angle / np.pi) % 4 * 90 for angle in angles] or [0])
    if rotation == page.get_rotation():
        return layer
    page.set_rotation(rotation)
    return page.get_textpage()


def _glyphs(page: Any, layer: Any) -> _Glyphs:
    """Ask PDFium for each character and its place, and measure that on the page as it is shown."""
    from pypdfium2 import raw

    handle, x, y, box, matrix = layer.raw, c_double(), c_double(), raw.FS_RECTF(), raw.FS_MATRIX()
    text = layer.get_text_range()
    if len(text) != layer.count_chars():  # that quick way has left some characters out
        text = [chr(raw.FPDFText_GetUnicode(handle, k)) for k in range(layer.count_chars())]
    inked = [k for k, char in enumerate(text) if char not in " \t\r\n\xa0\0"]
    measures, span = list[float](), None
    for k in inked:
        raw.FPDFText_GetCharOrigin(handle, k, x, y)
        raw.FPDFText_GetLooseCharBox(handle, k, box)
        if span != (box.bottom, box.top):  # otherwise the size is as before, which saves time
            span = box.bottom, box.top
            raw.FPDFText_GetMatrix(handle, k, matrix)
            size = abs(raw.FPDFText_GetFontSize(handle, k)) * hypot(matrix.c, matrix.d)
        measures += x.value, y.value, box.left, box.bottom, box.right, box.top, size
    table, rotation = np.fromiter(measures, float).reshape(-1, 7).T, page.get_rotation()
    (left, *sides), (base, *ends) = _turned(table[0:6:2], table[1:6:2], rotation)
    stated, height = table[6], np.ptp(ends, axis=0)
    corners = np.array(page.get_bbox())
    page_foot = _turned(corners[::2], corners[1::2], rotation)[1].min()
    return _Glyphs(
        chars=[text[k] for k in inked],
        follows_space=np.diff(inked, prepend=0) > 1,
        left=left,
        right=np.max(sides, axis=0),
        base=base - page_foot,
        size=np.where(stated > height / 5, stated, 0.7 * height),  # bitmap fonts may state none
    )


def _turned(x: _Floats, y: _Floats, degrees: int) -> tuple[_Floats, _Floats]:
    """Turn points clockwise, by a multiple of 90 degrees."""
    for _ in range(degrees // 90):
        x, y = y, -x
    return x, y


def _with_accents_placed(glyphs: _Glyphs) -> _Glyphs:
    """Move each accent that was drawn apart onto the letter that it stands over."""
    if _ACCENTS.keys().isdisjoint(glyphs.chars) or not any(map(_is_letter, glyphs.chars)):
        return glyphs
    chars, left, right, base = list(glyphs.chars), glyphs.left, glyphs.right, glyphs.base
    levels, lefts = base.round().tolist(), left.tolist()
    letters = sorted((levels[k], lefts[k], k) for k, c in enumerate(chars) if _is_letter(c))
    follows_space, stays = glyphs.follows_space.copy(), np.ones(len(chars), bool)
    for k in (k for k, char in enumerate(glyphs.chars) if char in _ACCENTS):
        middle, reach = float(left[k] + right[k]) / 2, int(min(glyphs.size[k] / 2, 50))
        for step in sorted(range(-reach, reach + 1), key=abs):
            level, start, letter = letters[bisect(letters, (levels[k] + step, middle)) - 1]
            if level == levels[k] + step and start < middle < right[letter]:
                chars[letter] = chars[letter].replace("\u0131", "i") + _ACCENTS[chars[k]]
                stays[k], follows_space[k + 1 : k + 2] = False, True
                break
    places = left[stays], right[stays], base[stays], glyphs.size[stays]
    return _Glyphs(list(compress(chars, stays)), follows_space[stays], *places)


def _is_letter(char: str) -> bool:
    return char.upper().isupper()  # unlike isalpha, which takes some accents for letters


def _joints(glyphs: _Glyphs) -> tuple[list[str], list[int]]:
    """Return what stands between each character and the next, and where new pieces start."""
    before, after, is_spaced = glyphs.size[:-1], glyphs.size[1:], glyphs.follows_space[1:]
    em = np.maximum(before, after).clip(np.median(glyphs.size) + 1e-6)
    gap, rise = (glyphs.left[1:] - glyphs.right[:-1]) / em, np.diff(glyphs.base) / em

    # PDFium puts spaces that have no width beside accents and ligatures, and misses some others.
    runs_sideways = (abs(rise) > _RAISED) & np.isclose(before, after)
    is_space = is_spaced & ((gap > _NO_SPACE) | (gap < -_OVERLAP) | runs_sideways)
    widths = np.concatenate([[np.inf], abs(gap), [np.inf]])
    is_space |= gap > _SPACE + np.minimum(widths[:-2], widths[2:])
    is_raised = (rise > _RAISED) & (after < 0.9 * before) & (abs(gap) < _THIN_SPACE)
    joints = np.select([is_raised, ~is_space, gap < _THIN_SPACE], [_UP, "", _THIN], " ")

    spaces = np.flatnonzero(is_space)
    is_even = abs(np.diff(gap[spaces])) < 0.02  # as the spaces of a justified line are
    is_gutter = gap > _GUTTER
    is_gutter[spaces[:-1][is_even]] = is_gutter[spaces[1:][is_even]] = False
    is_new_line = (is_spaced & (abs(rise) > SAME_ROW)) | (rise < -_NEXT_LINE)
    starts = np.flatnonzero(is_gutter | is_new_line | (abs(gap) > _WIDEST_SPACE)) + 1
    return joints.tolist(), starts.tolist()


def _written(marked: str) -> str:
    """Write out a piece's raised text, spread words and ligatures, and mark a hyphen at its end."""
    text = marked.encode("utf-16", "surrogatepass").decode("utf-16", "ignore")  # joins surrogates
    text = _RAISED_TEXT.sub(_as_superscript, text)
    if _THIN in text:
        text = _SPREAD_WORD.sub(lambda word: word[0].replace(_THIN, ""), text)
    return tidy(_LAST_HYPHEN.sub(CUT, text.translate(_LIGATURES).rstrip()))


def _as_superscript(raised: re.Match[str]) -> str:
    before = raised.string[max(raised.start() - 4, 0) : raised.start()]
    return superscript(before, raised[1] or "")
