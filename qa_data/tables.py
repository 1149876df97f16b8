"""Delimited text and workbooks, as rows of cells under a header."""

import csv
import re
from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from qa_data.errors import InputError
from qa_data.storage import new_file
from qa_data.text_files import LONGEST_LINE, File, read_lines, suffix_of
from qa_data.workbooks import read_sheets, write_sheet

TABLE_SUFFIXES = (".csv", ".xlsx")
_FORMULA = re.compile(r"\s*(?:[=@]|[-+](?![\d.]*$))")
_DELIMITERS = ",\t;|"
_ABOVE_HEADER = 20  # lines of titles and notes


class Table(NamedTuple):
    header: list[str]
    rows: list[tuple[int, list[str]]]  # each after the number of its first line

    def named(self, cells: Sequence[str]) -> dict[str, str]:
        if len(cells) < len(self.header) or any(map(str.strip, cells[len(self.header) :])):
            raise InputError(
                f"this has {len(cells)} cells and the header {len(self.header)}; it is cut short, "
                "or a cell with the separator in it needs quotes."
            )
        return dict(zip(self.header, cells, strict=False))


def read_table(file: File, is_header: Callable[[list[str]], bool]) -> Table | None:
    """None if no header is found. The separator is the one that cuts it into most cells."""
    if suffix_of(file) == ".xlsx":
        for cells in read_sheets(file):
            for at, row in enumerate(cells[:_ABOVE_HEADER]):
                if is_header(row):
                    below = enumerate(cells[at + 1 :], at + 2)
                    rows = [(number, row) for number, row in below if any(map(str.strip, row))]
                    return Table(_header(file, at, row), rows)
        return None
    lines = [line + "\n" for _, line in read_lines(file)]
    csv.field_size_limit(max(csv.field_size_limit(), LONGEST_LINE))
    for at, line in enumerate(lines[:_ABOVE_HEADER]):
        cuts = {mark: next(csv.reader([line], delimiter=mark), []) for mark in _DELIMITERS}
        if fitting := [mark for mark, cells in cuts.items() if is_header(cells)]:
            mark = max(fitting, key=lambda mark: len(cuts[mark]))
            return Table(_header(file, at, cuts[mark]), list(_rows(file, lines, at + 1, mark)))
    return None


def _header(file: File, at: int, cells: list[str]) -> list[str]:
    header = [name.strip() for name in cells]
    while not header[-1]:
        header.pop()
    names = [name.lower() for name in header if name]
    if len(set(names)) < len(names):
        twice = max(names, key=names.count)
        raise InputError(f"{file}, line {at + 1}: two columns are {twice!r}; rename one.")
    return [name or f"(column {k})" for k, name in enumerate(header, 1)]


def write_table(path: Path, rows: Sequence[Sequence[Any]]) -> None:
    """Text stays text: in CSV, what a spreadsheet would run as a formula gets an apostrophe."""
    with new_file(path) as draft:
        if path.suffix.lower() == ".xlsx":
            return write_sheet(draft, rows)
        with draft.open("w", encoding="utf-8-sig", newline="") as file:
            csv.writer(file).writerows(
                ["'" + c if isinstance(c, str) and _FORMULA.match(c) else c for c in row]
                for row in rows
            )


def _rows(file: File, lines: list[str], first: int, mark: str) -> Iterator[tuple[int, list[str]]]:
    reader, number = csv.reader(islice(lines, first, None), delimiter=mark, strict=True), first + 1
    try:
        for cells in reader:
            if any(map(str.strip, cells)):
                yield number, cells
            number = first + reader.line_num + 1
    except csv.Error:
        raise InputError(
            f"{file}, line {number}: a quoted cell is not closed where it ends; double the quotes "
            "inside it, and put quotes around it."
        ) from None
