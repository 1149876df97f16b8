"""A file with a token a line and a blank line after each sentence, cut into rows and cells.

Such files have no specification. Whether tabs or spaces separate the columns, how many there are,
and whether a line that starts with # is a comment or a token, are all decided from the whole file.
"""

import re
import sys
import warnings
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from latent_svm.text.schemes import is_tag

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

    def cells(self, line: str) -> list[str]:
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
    """A CoNLL or CoNLL-U file as it was read. Columns count from 0, and lines from 1."""

    path: str
    is_conllu: bool
    lines: list[str]
    layout: Layout
    names: tuple[str, ...]  # of the columns, if the file gives them
    header: int | None  # the line of the header row
    word_column: int
    sentences: list[Rows]
    faults: list[tuple[int, str]]  # each bad line, which no sentence holds, and what is wrong

    def check(self) -> None:
        """Raise a ValueError for the first bad line."""
        if self.faults:
            number, fault = self.faults[0]
            raise ValueError(f"{self.path}, line {number}: {fault}")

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
    return Layout(" " if width > 1 else "", width)


def last_cells(rows: Iterable[str], layout: Layout) -> set[str]:
    """Collect the last cells of the well-formed rows."""
    return {cells[-1] for cells in map(layout.cells, rows) if len(cells) == layout.width}


def mended_cells(line: str, layout: Layout, endings: Collection[str]) -> list[str]:
    """A row that was typed with spaces, among rows with tabs, is known by how it ends."""
    cells = layout.cells(line)
    if len(cells) != layout.width:
        typed = _CELL.findall(line)
        if len(typed) == layout.width and typed[-1] in endings:
            return typed
    return cells


def is_comment(
    line: str, layout: Layout, endings: Collection[str], in_sentence: bool, place: str
) -> bool:
    """Tell whether a line with # first is no token. `endings` are the other rows' last cells."""
    cells = mended_cells(line, layout, endings)
    if layout.width == 1:
        return len(line.split()) > 1
    if len(cells) != layout.width:
        lost_its_tag = _HASHTAG.fullmatch(line.strip()) or (in_sentence and line.strip() == "#")
        return not lost_its_tag
    if "\t" in line and " " not in cells[0]:
        return False
    if _USUAL_COMMENT.match(line) and not is_tag(cells[-1]):
        return True
    last = cells[-1]
    if in_sentence or last in endings or is_tag(last) or last.isupper() or last == "#":
        return False
    warnings.warn(
        f"{place} is read as a comment. If it is a token, separate its columns by tabs.",
        stacklevel=2,
    )
    return True


def width_fault(found: int, layout: Layout) -> str:
    columns = "1 column" if found == 1 else f"{found} columns"
    cure = "fill in what is missing"
    if found > layout.width:
        cure = "remove what is extra"
        if layout.separator == " ":
            cure += " or, if a word holds a space, separate the columns by tabs"
    return f"this row has {columns} where most have {layout.width}; {cure}."


def as_rows(numbered: Sequence[tuple[int, list[str]]]) -> Rows:
    columns = zip(*(cells for _, cells in numbered), strict=True)
    shared = [list(map(sys.intern, column)) for column in columns]  # most cells repeat
    return Rows([number for number, _ in numbered], shared)
