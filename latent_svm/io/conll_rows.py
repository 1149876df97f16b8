"""A file with a token a line and a blank line after each sentence, cut into rows and cells.

Such files have no specification. Whether tabs or spaces separate the columns, how many there are,
and whether a line that starts with # is a comment or a token, are all decided from the whole file.
"""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, pairwise
from operator import itemgetter
from typing import NamedTuple

from latent_svm.text.schemes import is_tag, standard

_BLANKS = " \t"  # str.split would also cut at a no-break space, which may be part of a word
_CELL = re.compile(r"[^ \t]+")
_USUAL_COMMENT = re.compile(r"#\s*([\w.]+\s*=|(newdoc|newpar|sent_id|id|(begin|end) document)\b)")
_HASHTAG = re.compile(r"#\w+")


class Rows(NamedTuple):
    """One sentence: the number of each token's line, and the cells of each column."""

    numbers: list[int]
    columns: list[list[str]]


@dataclass(frozen=True)
class Layout:
    """How a file's rows are cut into cells."""

    separator: str  # a tab, a space for any run of blanks, or nothing if there is one column
    width: int
    endings: frozenset[str] = frozenset()  # the last cells of the file's rows

    def cells(self, line: str) -> list[str]:
        """Cut a row. One with spaces in place of tabs, or in its tag, is known by how it ends."""
        cells = self._as_separated(line)
        if len(cells) != self.width:
            typed, last = _CELL.findall(line), self.width - 1
            if len(typed) > last and (ending := " ".join(typed[last:])) in self.endings:
                return [*typed[:last], ending]
        return cells

    def _as_separated(self, line: str) -> list[str]:
        if self.separator != "\t":
            cells = _CELL.findall(line)
            if self.separator or len(cells) == 1 or "\t" in line.strip() or is_tag(cells[-1]):
                return cells
            return [line.strip(_BLANKS)]  # a word with spaces in it
        cells = [cell.strip(" ") or cell for cell in line.split("\t")]  # a word may be a space
        while len(cells) > self.width and not cells[-1].strip():
            cells.pop()
        return cells


@dataclass(frozen=True, eq=False)
class ColumnFile:
    """A file of tagged text as it was read. Columns count from 0, and lines from 1."""

    path: str
    format: str
    lines: list[str]  # none if the file holds records
    layout: Layout
    names: tuple[str, ...]  # of the columns, if the file gives them
    header: int | None  # the line of the header row
    word_column: int
    sentences: list[Rows]
    faults: list[tuple[int, str]]  # each bad line, which no sentence holds, and what is wrong
    unit: str = "line"  # or "record": what the rows' and the faults' numbers count
    delimiter: str | None = None  # of a CSV file, whose `lines` have tabs in its place
    doubt: str | None = None  # about the first row, which naming the column of the tags settles

    @property
    def is_conllu(self) -> bool:
        return self.format == "CoNLL-U"

    def place(self, number: int) -> str:
        return f"{self.path}, {self.unit} {number}"

    def cells(self, column: int) -> list[list[str]]:
        """Give each sentence's cells of this column."""
        return [rows.columns[column] for rows in self.sentences]

    def counts(self, column: int) -> Counter[str]:
        return Counter(chain.from_iterable(self.cells(column)))

    def check(self) -> None:
        """Raise a ValueError for the first bad line."""
        if self.faults:
            number, fault = self.faults[0]
            raise ValueError(f"{self.place(number)}: {fault}")

    def column(self, which: int | str) -> int:
        """Find the place of a column, from its name or from an index as into a list."""
        width = self.layout.width
        if isinstance(which, str):
            names = [name.casefold() for name in self.names]
            if which.casefold() in names:
                return names.index(which.casefold())
            known = ", ".join(self.names) or "no names"
            raise ValueError(f"{self.path} has no column {which!r}; its columns have {known}.")
        if not -width <= which < width:
            raise ValueError(f"{self.path} has no column at index {which}; it has only {width}.")
        return which % width


def is_blank(line: str) -> bool:
    return not line.strip()


def ends_sentence(line: str) -> bool:
    return is_blank(line) or line.startswith("-DOCSTART-")


def find_layout(rows: Mapping[str, int]) -> Layout:
    """Find the separator and the width that suit most of these lines, each counted so often."""
    by_blanks, by_tabs = Counter[int](), Counter[int]()
    for row, count in rows.items():
        by_blanks[len(_CELL.findall(row))] += count
        by_tabs[row.count("\t") + 1] += count
    (width, agreeing), total = by_blanks.most_common(1)[0], by_blanks.total()
    with_tabs = [row for row in rows if "\t" in row]
    if 2 * by_tabs[1] <= total:
        tab_width, tab_agreeing = by_tabs.most_common(1)[0]
        filled = max(row.rstrip(_BLANKS).count("\t") + 1 for row in with_tabs)
        # Tabs may only align the columns, or be mixed with spaces, or trail after the last one.
        blanks_fit_better = agreeing > tab_agreeing or (agreeing == total and width > tab_width)
        if not blanks_fit_better and filled > 1:
            return Layout("\t", min(tab_width, filled))
    outside = next((row for row in rows if row.endswith(" O")), "")
    if 1 < (fewer := len(_CELL.findall(outside))) < width:  # most types may hold a space
        wider = (cells for cells in map(_CELL.findall, rows) if len(cells) == width)
        width = fewer if all(_spaced_tag(cells, fewer) for cells in wider) else width
    return Layout(" " if width > 1 else "", width)


def _spaced_tag(cells: Sequence[str], width: int) -> str | None:
    """Join the end of a row that is too long, if it may be one tag, such as `B-Place Name`."""
    first, *rest = cells[width - 1 :] or [""]
    if rest and len(first) > 2 and is_tag(first) and not any(map(is_tag, rest)):
        return " ".join([first, *rest])
    return None


def last_cells(rows: Mapping[str, int], layout: Layout) -> frozenset[str]:
    """Collect the last cells of the well-formed rows, and the tags whose types hold a space.

    One row with more after a tag that is known without it is more likely a slip.
    """
    endings, spaced, width = set(), Counter[str](), layout.width
    for row, cells in zip(rows, map(layout.cells, rows), strict=True):
        if len(cells) == width:
            endings.add(cells[-1])
        elif layout.separator == " " and (tag := _spaced_tag(cells, width)):
            spaced[tag] += rows[row]
    types = Counter(tag[2:] for tag in spaced.elements())
    endings |= {tag for tag in spaced if types[tag[2:]] > 1 or tag.split()[0] not in endings}
    return frozenset(endings)


def is_comment(line: str, layout: Layout, in_sentence: bool) -> bool:
    """Tell whether a line that starts with # is a comment, and not a token such as `#hashtag`."""
    cells = layout.cells(line)
    if layout.width == 1:
        return len(line.split()) > 1
    if len(cells) != layout.width:
        lost_its_tag = _HASHTAG.fullmatch(line.strip()) or (in_sentence and line.strip() == "#")
        return not lost_its_tag
    last = cells[-1]
    has_tag = is_tag(standard(last))
    if "\t" in line and " " not in line.partition("\t")[0]:
        is_bare = cells[0] == "#" and layout.width > 2 and not in_sentence and not has_tag
        return is_bare and _ends_in_spans(layout)
    if not last or (_USUAL_COMMENT.match(line) and (not has_tag or cells[2:3] == ["="])):
        return True
    if in_sentence or last in layout.endings or has_tag or last.isupper() or last == "#":
        return False
    return not _HASHTAG.fullmatch(cells[0]) or _ends_in_spans(layout)


def _ends_in_spans(layout: Layout) -> bool:
    return all(is_tag(standard(ending)) for ending in layout.endings)


def width_fault(found: int, layout: Layout) -> str:
    columns = "1 column" if found == 1 else f"{found} columns"
    cure = "fill in what is missing"
    if found > layout.width:
        cure = "remove what is extra"
        if layout.separator == " ":
            cure += " or, if a word holds a space, separate the columns by tabs"
    return f"this row has {columns} where most have {layout.width}; {cure}."


def as_sentences(numbers: list[int], rows: Sequence[list[str]], ends: list[int]) -> list[Rows]:
    """Group a file's rows, each with its line's number. `ends` counts those before each break."""
    columns = [list(map(itemgetter(k), rows)) for k in range(len(rows[0]) if rows else 0)]
    return [
        Rows(numbers[a:b], [cells[a:b] for cells in columns])
        for a, b in pairwise([0, *ends, len(rows)])
        if a < b
    ]
