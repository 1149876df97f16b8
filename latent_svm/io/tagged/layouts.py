"""From lines to rows of cells.

Files with a token a line have no specification, so whether tabs or spaces separate the columns, and
how many there are, is decided from the whole file.
"""

import re
import sys
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cache
from operator import itemgetter

from latent_svm.io.tagged.column_file import Fault, Rows
from latent_svm.text.schemes import is_tag

_CELL = re.compile(r"[^ \t]+")  # str.split would also cut at a no-break space within a word
_SPACED_TAG = re.compile(r"[ \t]([BIMESLU]-\S+( (?![BIMESLU]-|O\b)\S+)+)\s*$")  # B-Place Name


@dataclass(frozen=True)
class Layout:
    """How a file's lines are cut into cells."""

    separator: str  # a tab, a space for any run of blanks, or nothing if there is one column
    width: int
    labels: frozenset[str] = frozenset()  # the last cells of the file's rows

    def cells(self, line: str) -> list[str]:
        """Cut a row. One with spaces in place of tabs, or in its tag, is known by its label."""
        if self.separator == "\t":
            cells = [cell.strip(" ") or cell for cell in line.split("\t")]  # a word may be a space
            while len(cells) > self.width and not cells[-1].strip():
                cells.pop()
        else:
            cells = _CELL.findall(line)
        if len(cells) == self.width:
            return cells
        if not self.separator and "\t" not in line.strip() and not is_tag(cells[-1]):
            return [line.strip(" \t")]  # a word with spaces in it
        typed, last = _CELL.findall(line), self.width - 1
        label = " ".join(typed[last:])
        return [*typed[:last], label] if label and label in self.labels else cells


def ends_sentence(line: str) -> bool:
    return not line.strip() or line.startswith("-DOCSTART-")


def find_layout(lines: Iterable[str], is_table: bool = False) -> Layout:
    """Find the layout that suits most lines. In a table, only tabs separate the cells."""
    rows = {row: n for row, n in Counter(lines).items() if not ends_sentence(row) and row[0] != "#"}
    if not rows:
        return Layout(" ", 2)
    by_blanks, by_tabs = Counter[int](), Counter[int]()
    for row, count in rows.items():
        by_blanks[len(_CELL.findall(row))] += count
        by_tabs[row.count("\t") + 1] += count
    width, agreeing = by_blanks.most_common(1)[0]
    tab_width, tab_agreeing = by_tabs.most_common(1)[0]
    filled = max(row.rstrip(" \t").count("\t") + 1 for row in rows)

    # Tabs may only align the columns, or be mixed with spaces, or trail after the last one.
    has_tabs = filled > 1 and 2 * by_tabs[1] <= by_tabs.total()
    blanks_fit = agreeing > tab_agreeing or (agreeing == by_blanks.total() and width > tab_width)
    if is_table or (has_tabs and not blanks_fit):
        return _with_labels(Layout("\t", min(tab_width, filled)), rows)
    # A row whose tag may hold a space has no say in the width, if some other row ends in O.
    if any(row.endswith(" O") for row in rows):
        plain = (row for row in rows if not _SPACED_TAG.search(row))
        width = Counter(len(_CELL.findall(row)) for row in plain).most_common(1)[0][0]
    return _with_labels(Layout(" " if width > 1 else "", width), rows)


def _with_labels(layout: Layout, rows: Mapping[str, int]) -> Layout:
    """Collect the last cells of the well-formed rows, and the tags whose types hold a space.

    One row with more after a tag that is known without it is more likely a slip.
    """
    labels, spaced = set(), []
    for row, count in rows.items():
        if len(cells := layout.cells(row)) == layout.width:
            labels.add(cells[-1])
        elif layout.separator == " " and (found := _SPACED_TAG.search(row)):
            spaced += [found[1]] * count
    types = Counter(tag[2:] for tag in spaced)
    labels |= {tag for tag in spaced if types[tag[2:]] > 1 or tag.split()[0] not in labels}
    return replace(layout, labels=frozenset(labels))


def read_rows(
    lines: Iterable[tuple[int, str]], layout: Layout, usual: str = "most have"
) -> tuple[Rows, set[int], list[Fault]]:
    """Give the rows of these numbered lines, the places of those after a gap, and the bad lines."""

    @cache  # most rows repeat, and so do most cells
    def cells_of(line: str) -> list[str]:
        return [] if ends_sentence(line) else list(map(sys.intern, layout.cells(line)))

    numbers: list[int] = []
    rows, starts, faults = [], {0}, []
    for number, line in lines:
        cells = cells_of(line)
        if len(cells) == layout.width:
            numbers.append(number)
            rows.append(cells)
        elif cells:
            faults.append((number, _width_fault(len(cells), layout, usual)))
        else:
            starts.add(len(numbers))
    columns = [list(map(itemgetter(k), rows)) for k in range(layout.width)]
    return Rows(numbers, columns), starts - {len(numbers)}, faults


def _width_fault(found: int, layout: Layout, usual: str) -> str:
    columns = "1 column" if found == 1 else f"{found} columns"
    cure = "fill in what is missing"
    if found > layout.width:
        cure = "remove what is extra"
        if layout.separator == " ":
            cure += " or, if a word holds a space, separate the columns by tabs"
    return f"this row has {columns} where {usual} {layout.width}; {cure}."
