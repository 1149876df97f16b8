"""A file of tagged text as it was read, whatever its format, and the sentences that users get."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import chain, pairwise
from typing import Any, NamedTuple

Fault = tuple[int, str]  # the number of a line or a record, and what is wrong with it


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
