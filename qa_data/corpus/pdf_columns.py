"""Puts a PDF page's lines in reading order: columns of prose one by one, and tables by row."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby, pairwise
from math import inf
from statistics import fmean, median

from qa_data.corpus.pdf_page import SAME_ROW, Line

_MOST_GUTTERS = 12  # that are tried on a page
_SLACK = 2  # points by which the lines of a column may start out of line
_BAND_GAP = 3.5  # ems of blank space across the page, below which the columns start again
_CELL_GAP = 1.1  # ems between two pieces of a row, which are then parted by a tab
_LINES_A_TURN = 1.6  # if both sides draw more at a time, they are the cells of a table
_SHORTEST_PROSE = 12  # characters in a column's usual line
_FULL_STOP = re.compile(r"\w\w[.!?](?: [^a-z\d]|$)|\u3002")


def in_reading_order(pieces: list[Line]) -> list[Line]:
    """Return the lines as they were drawn, unless that goes to and fro between columns."""
    apart = [(a, b) for a, b in pairwise(pieces) if a.right < b.left or b.right < a.left]
    starts = Counter(round(max(a.left, b.left)) for a, b in apart)
    for start, count in starts.most_common(_MOST_GUTTERS):
        if count > 1:
            gutter = start - _SLACK
            pieces = [one for band in _bands(pieces, gutter) for one in _by_column(band, gutter)]
    return [joined(row) for row in rows_of(pieces)]


def _bands(pieces: list[Line], gutter: float) -> Iterator[list[Line]]:
    """Divide the page where text crosses the gutter, and where it is blank on both sides."""
    for _, group in groupby(pieces, lambda piece: piece.left < gutter < piece.right):
        band, lowest = list[Line](), inf
        for piece in group:
            if band and lowest - piece.base > _BAND_GAP * piece.size:
                yield band
                band = []
            band.append(piece)
            lowest = min(lowest, piece.base)
        yield band


def _by_column(band: list[Line], gutter: float) -> list[Line]:
    """Part two columns of prose that were drawn in turns, about a line at a time."""
    turns = [list(turn) for _, turn in groupby(band, lambda piece: piece.left < gutter)]
    aligned = sum(any(0 <= piece.left - gutter < 2 * _SLACK for piece in turn) for turn in turns)
    if len(turns) < 4 or aligned < max(2, len(turns) / 4):
        return band
    lines_a_turn = [len(rows_of(turn)) for turn in turns[1:-1]]
    if min(fmean(lines_a_turn[::2]), fmean(lines_a_turn[1::2])) > _LINES_A_TURN:
        return band
    left = [piece for piece in band if piece.left < gutter]
    right = [piece for piece in band if piece.left >= gutter]
    return left + right if _is_prose(left) and _is_prose(right) else band


def _is_prose(column: list[Line]) -> bool:
    """Tell whether the lines are long and hold sentences, which often run on to the next line."""
    texts = [joined(row).text for row in rows_of(column)]
    goes_on = [b for a, b in pairwise(texts) if a[-1] not in ".!?"]
    run_on = sum(text[0].isalpha() and not text[0].isupper() for text in goes_on)
    is_long = median(map(len, texts)) >= _SHORTEST_PROSE
    return is_long and run_on >= len(texts) / 4 and any(map(_FULL_STOP.search, texts))


def rows_of(pieces: list[Line]) -> list[list[Line]]:
    """Group each piece with the one before it, if they stand side by side."""
    rows = [pieces[:1]] if pieces else []
    for last, piece in pairwise(pieces):
        if abs(piece.base - last.base) >= SAME_ROW * last.size:
            rows.append([])
        rows[-1].append(piece)
    return rows


def joined(row: list[Line]) -> Line:
    """Return a row as one line, with tabs for its wide gaps."""
    if len(row) == 1:
        return row[0]
    text = row[0].text
    for last, piece in pairwise(row):
        text += ("\t" if piece.left - last.right > _CELL_GAP * last.size else " ") + piece.text
    longest = max(row, key=lambda piece: len(piece.text))
    return replace(longest, text=text, left=row[0].left, right=row[-1].right)
