"""Drops a PDF's running heads and feet: rows that recur, and that are set off from the body."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, pairwise
from statistics import median

from qa_data.corpus.pdf_columns import joined, rows_of
from qa_data.corpus.pdf_page import Line

ENDS_SENTENCE = re.compile(r"""[.!?:]["'\u201d\u2019)]*$""")

_MOST_ROWS, _LONGEST = 3, 250  # a head has no more rows, and each has no more characters
_MARGIN, _OUTSKIRTS = 0.087, 0.2  # shares of the page's height, from its top or its foot
_APART, _FAR_APART = 2.1, 2.8  # ems from a head's baseline to the body's
_WIDE_SPACING, _DOUBLE_SPACING = 1.7, 2.5  # ems between the body's own baselines
_CENTRED = 5  # a row that starts more ems to the right of the body is not just indented
_SIGNS = 2  # that a recurring row needs, to be taken for a head
_SMALL, _LARGE, _HUGE = 0.95, 1.1, 1.3  # sizes of type, where the body's is 1

_UNITS = ["", "i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix"]
_ROMAN = {"x" * (n // 10) + _UNITS[n % 10]: n for n in range(1, 40)}
_NUMBER = re.compile(r"(?<!\d)\d{1,5}(?!\d)|\b[ivx]+\b")
_BARE_NUMBER = re.compile(
    r"[-\u2013\u2014(\[ ]*(?:page |p\. ?)?#(?: ?(?:of|/) ?\d+)?[-\u2013\u2014)\] ]*"
)
_LABEL = re.compile(r"(?!page)[^\W\d]+ #")  # such as "Step 2", which may be on page 2 by chance


@dataclass(frozen=True)
class _Edge:
    """A row near the top or the foot of a page."""

    line: Line
    pieces: list[Line]
    gap: float  # to the next row inwards, in ems
    indent: float  # from the start of that row, in ems
    size: float  # of its type, where the body's is 1
    patterns: set[tuple[str, int]]  # the text with "#" for a number, and that number's offset
    offsets: set[int]  # of the numbers that stand alone; an offset is a number less the page's
    is_number: bool  # as "12" and "Page 3 of 9" are


def without_running_heads(pages: list[list[Line]]) -> Iterator[list[Line]]:
    """Yield the pieces of each page's body."""
    body_size = median(piece.size for piece in chain(*pages) for _ in piece.text.split())
    tops, feet = [], []
    for pieces in pages:
        rows = rows_of(sorted(pieces, key=lambda piece: (-round(piece.base), piece.left)))
        tops.append(list(_edges(rows, body_size)))
        feet.append(list(_edges(rows[::-1], body_size)))
    for k, pieces in enumerate(pages):
        near = [n for n in (k - 2, k - 1, k + 1, k + 2) if 0 <= n < len(pages)]
        above = [edge for n in near for edge in tops[n]]
        below = [edge for n in near for edge in feet[n]]
        heads = _heads(tops[k], above, below) + _heads(feet[k], below, above)
        dropped = {piece for edge in heads for piece in edge.pieces}
        yield [piece for piece in pieces if piece not in dropped]


def _edges(inwards: list[list[Line]], body_size: float) -> Iterator[_Edge]:
    """Yield the first few rows. A gap counts for less where the body is widely spaced."""
    steps = [abs(a[0].base - b[0].base) for a, b in pairwise(inwards)] + [0]
    for k, pieces in enumerate(inwards[:_MOST_ROWS]):
        line, inner = joined(pieces), inwards[min(k + 1, len(inwards) - 1)][0]
        if len(line.text) > _LONGEST:
            return
        spacing = min(median(steps[k + 1 : -1] or [0]), _DOUBLE_SPACING * body_size)
        gap = steps[k] / max(min(line.size, body_size), spacing / _WIDE_SPACING)
        size = line.size / (body_size if line.size < body_size else max(body_size, inner.size))
        patterns = set(_patterns(line))
        bare = {offset for text, offset in patterns if _BARE_NUMBER.fullmatch(text)}
        cells = {offset for text, offset in patterns if "#" in text.split("\t")}
        offsets = set() if ENDS_SENTENCE.search(line.text) else bare | cells  # not a footnote
        indent = (line.left - inner.left) / body_size
        yield _Edge(line, pieces, gap, indent, size, patterns, offsets, bool(bare))


def _patterns(line: Line) -> Iterator[tuple[str, int]]:
    """Yield what stays the same from page to page if one of the line's numbers counts pages."""
    text = line.text.lower()
    for number in _NUMBER.finditer(text):
        if value := int(number[0]) if number[0].isdecimal() else _ROMAN.get(number[0]):
            yield f"{text[: number.start()]}#{text[number.end() :]}", value - (line.page + 1)


def _heads(inwards: list[_Edge], same_end: list[_Edge], other_end: list[_Edge]) -> list[_Edge]:
    """Return the rows of a head or a foot. They recur on pages nearby, and the last is set off."""
    count, needed = 0, _SIGNS
    for k, edge in enumerate(inwards):
        twins = [other for other in same_end if _are_twins(edge, other)]
        # A chapter's first page may have its number at the other end.
        moved = [other for other in other_end if edge.is_number and other.gap > _APART]
        is_numbered = k == 0 and any(edge.offsets & other.offsets for other in same_end + moved)
        is_own_number = edge.is_number and (0 in edge.offsets or edge.line.text in _ROMAN)
        # Beside the page's number, a head may name the section, and so differ on each page.
        counts_on = is_numbered and edge.size < _LARGE
        is_title = edge.size > _HUGE and not is_numbered
        if is_title or not (twins or is_own_number or counts_on):
            break
        if (edge.is_number and counts_on) or _signs(edge, twins) >= needed:
            count = k + 1
            needed = _SIGNS + (edge.gap > _WIDE_SPACING)  # the body is likely to start here
    return inwards[:count]


def _are_twins(a: _Edge, b: _Edge) -> bool:
    is_level = abs(a.line.base - b.line.base) < a.line.size / 2
    return is_level and (a.line.text == b.line.text or bool(a.patterns & b.patterns))


def _signs(edge: _Edge, twins: list[_Edge]) -> int:
    """Count the signs that a row is a running head, less the signs that it is part of the body."""
    line = edge.line
    depth = min(line.base, line.page_height - line.base) / line.page_height
    if not 0 < depth < _OUTSKIRTS:
        return 0
    shared = [text for twin in twins for text, _ in edge.patterns & twin.patterns]
    alternates = {abs(twin.line.page - line.page) for twin in twins} == {2}
    is_sentence, is_small = bool(ENDS_SENTENCE.search(line.text)), edge.size < _SMALL
    opens_page = line.base > line.page_height / 2 and not is_small
    of_head = [
        depth < _MARGIN,
        depth < _MARGIN and (alternates or edge.indent > _CENTRED),
        edge.gap > _APART,
        edge.gap > _FAR_APART,
        is_small,
        any(not _LABEL.match(text) for text in shared),  # a number that counts pages
    ]
    of_body = [
        edge.size > _LARGE,
        is_sentence,
        opens_page and (is_sentence or line.text.isalpha()),  # or a heading of one word
    ]
    return sum(of_head) - sum(of_body)
