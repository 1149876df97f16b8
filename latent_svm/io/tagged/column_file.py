"""A file of tagged text in columns, whatever its format, which can be written again."""

import csv
import io
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain, pairwise
from typing import Any, NamedTuple

Fault = tuple[int, str]  # the number of a line or a record, and what is wrong with it
Cells = Mapping[int, Sequence[str]]  # by column, a cell for each word of a sentence


@dataclass(frozen=True)
class Sentence:
    """A sentence of a tagged file. `columns[k]` holds the cell of column k for each word."""

    words: list[str]
    tags: list[Any] | None
    columns: list[list[str]] = field(repr=False)


class Rows(NamedTuple):
    """Some tokens: the number of each one's line or record, and the cells of each column."""

    numbers: list[int]
    columns: list[list[str]]

    def split(self, starts: Iterable[int]) -> list["Rows"]:
        """Cut the tokens into sentences that begin at these places."""
        return [
            Rows(self.numbers[a:b], [cells[a:b] for cells in self.columns])
            for a, b in pairwise(sorted({0, *starts, len(self.numbers)}))
        ]


@dataclass(frozen=True, eq=False)
class ColumnFile:
    """A file's sentences, in columns. Columns count from 0, and lines and records from 1."""

    path: str
    format: str
    names: tuple[str, ...]  # of the columns, if the file gives them
    width: int
    sentences: list[Rows]
    faults: list[Fault]
    word_column: int = 0
    doubts: Sequence[Fault] = ()  # rows that may be no tokens; naming the tags settles them
    # These serve to write a file of lines again. A file of records has none.
    lines: Sequence[str] = ()
    separator: str = "\t"
    header: int | None = None  # its line

    @property
    def is_conllu(self) -> bool:
        return self.format == "CoNLL-U"

    @property
    def unit(self) -> str:
        return "line" if self.lines else "record"

    def place(self, number: int) -> str:
        return f"{self.path}, {self.unit} {number}"

    def cells(self, column: int) -> list[list[str]]:
        """Give each sentence's cells of this column."""
        return [rows.columns[column] for rows in self.sentences]

    def all_cells(self, column: int) -> list[str]:
        return list(chain.from_iterable(self.cells(column)))

    def counts(self, column: int) -> Counter[str]:
        return Counter(self.all_cells(column))

    def refuse(self, faults: Iterable[Fault]) -> None:
        """Raise a ValueError for the first of these faults, if there is one."""
        for number, fault in faults:
            raise ValueError(f"{self.place(number)}: {fault}")

    def column(self, which: int | str) -> int:
        """Find the place of a column, from its name or from an index as into a list."""
        path, width = self.path, self.width
        if isinstance(which, str):
            names = [name.casefold() for name in self.names]
            if which.casefold() in names:
                return names.index(which.casefold())
            known = ", ".join(self.names) or "no names"
            raise ValueError(f"{path} has no column {which!r}; its columns have {known}.")
        if not -width <= which < width:
            raise ValueError(f"{path} has no column at index {which}; it has only {width}.")
        return which % width


def rewritten(
    file: ColumnFile, changes: Sequence[tuple[Rows, Cells]], new_name: str = "tag"
) -> Iterator[str]:
    """Yield the file's lines, with these cells in these sentences.

    Comments, multiword tokens and empty nodes stay as they are. The column after the last is a new
    one, which a header row calls `new_name`.
    """
    separator = " " if file.separator == " " else "\t"
    changed: dict[int, str] = {}
    for rows, cells in changes:
        columns = dict(enumerate(rows.columns)) | dict(cells)
        lines = map(separator.join, zip(*columns.values(), strict=True))
        changed.update(zip(rows.numbers, lines, strict=True))
    if file.header is not None and any(file.width in cells for _, cells in changes):
        changed[file.header] = separator.join([*file.names, new_name])
    written = (changed.get(number, line) for number, line in enumerate(file.lines, 1))
    if file.format == "CSV":
        written = (_as_csv(line, file.separator) if line else line for line in written)
    yield from _strictly_spaced(written) if file.is_conllu else written


def _strictly_spaced(lines: Iterable[str]) -> Iterator[str]:
    """The official scorer wants one empty line after each sentence, and no comment at the end."""
    waiting: list[str] = []
    in_sentence = False
    for line in chain(lines, [""]):
        if not line.strip():
            yield from [""] if in_sentence else []
            in_sentence = False
        elif line[0] == "#":
            waiting.append(line)
        else:
            yield from [*waiting, line]
            waiting, in_sentence = [], True


def _as_csv(line: str, delimiter: str) -> str:
    written = io.StringIO()
    csv.writer(written, delimiter=delimiter, lineterminator="").writerow(line.split("\t"))
    return written.getvalue()
