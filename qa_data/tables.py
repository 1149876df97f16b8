"""Delimited text as rows of cells under a header."""

import csv
from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from qa_data.errors import InputError
from qa_data.text_files import LONGEST_LINE, File, read_lines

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
    lines = [line + "\n" for _, line in read_lines(file)]
    csv.field_size_limit(max(csv.field_size_limit(), LONGEST_LINE))
    for at, line in enumerate(lines[:_ABOVE_HEADER]):
        cuts = {mark: next(csv.reader([line], delimiter=mark), []) for mark in _DELIMITERS}
        if fitting := [mark for mark, cells in cuts.items() if is_header(cells)]:
            mark = max(fitting, key=lambda mark: len(cuts[mark]))
            header = [name.strip() for name in cuts[mark]]
            while not header[-1]:
                header.pop()
            names = [name.lower() for name in header if name]
            if len(set(names)) < len(names):
                twice = max(names, key=names.count)
                raise InputError(f"{file}, line {at + 1}: two columns are {twice!r}; rename one.")
            return Table(header, list(_rows(file, lines, at + 1, mark)))
    return None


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
