"""Reads and writes delimited text and workbooks, as rows of cells under a header."""

import csv
import re
import warnings
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing
from itertools import chain, islice
from pathlib import Path
from typing import Any, NamedTuple

from latent_svm.io import Sheet, read_sheets, write_sheet
from qa_data.errors import InputError, at_line
from qa_data.files.opening import File, read_bytes, suffix_of
from qa_data.files.storage import new_file
from qa_data.files.text import limited_lines
from qa_data.questions.layout import FIELDS, key_of
from qa_data.questions.options import OPTION_KEY
from qa_data.questions.records import LONGEST_PASSAGE

TABLE_SUFFIXES = (".csv", ".xlsx")
OWN_COLUMN = "model_answer"  # by which a table that we wrote is known
_FORMULA = re.compile(r"'*\s*(?:[=@]|[-+](?![\d.]*$))")
_DELIMITERS = {",": "commas", "\t": "tabs", ";": "semicolons", "|": "bars"}
_ABOVE_HEADER = 20  # lines of titles and notes


Numbered = tuple[int, str]
_LONGEST_ROW = 2 * LONGEST_PASSAGE + 100_000  # characters, of a row with line breaks in it
_SPEECH = re.compile(r'"[^"]+"')
_QUOTED = re.compile(r'"(?:[^"]|"")*+"')
_PADDED = re.compile(r"(?<=,) [^,]* (?=,)")  # prose has no space before a comma


class Table(NamedTuple):
    form: str
    header_line: int
    header: list[str]
    rows: list[tuple[int, list[str]]]  # each after the number of its first line

    def named(self, cells: Sequence[str]) -> dict[str, str]:
        if [cell.strip() for cell in cells[: len(self.header)]] == self.header:
            raise InputError("this repeats the header; remove it.")
        needed = max(k for k, name in enumerate(self.header, 1) if name != _unnamed(k))
        if len(cells) < needed or any(map(str.strip, cells[len(self.header) :])):
            raise InputError(
                f"this has {len(cells)} cells and the header {len(self.header)}; it is cut short, "
                "or a cell with the separator in it needs quotes."
            )
        if "tabs" in self.form and any(
            "\n" in c and c.count("\t") >= max(2, needed - 1) for c in cells
        ):
            raise InputError("a quote here swallows the next row; double it, inside quotes.")
        pairs = enumerate(zip(self.header, cells, strict=False), 1)
        return {name: cell for k, (name, cell) in pairs if k <= needed or cell}


def _unnamed(column: int) -> str:
    return f"(column {column})"


def read_table(
    file: File, is_header: Callable[[list[str]], bool], sheet: str = "", any_sheet: bool = False
) -> Table | None:
    """Read a table, or return None if it has no header.

    The separator is the one that cuts the header into most cells.

    Of a workbook, `sheet` is read; with `any_sheet`, or with none named, the one with a header.
    """
    if suffix_of(file) == ".xlsx":
        return _from_workbook(file, is_header, sheet, any_sheet)
    lines = limited_lines(file)
    top = list(islice(lines, 2 * _ABOVE_HEADER))
    texts = [line + "\n" for _, line in top]
    for at in range(min(len(texts), _ABOVE_HEADER)):
        readers = {m: _cells_reader(texts[at : at + _ABOVE_HEADER], m, False) for m in _DELIMITERS}
        cuts = {mark: _first_row(reader) for mark, reader in readers.items()}
        if fitting := [mark for mark, cells in cuts.items() if is_header(cells)]:
            mark = max(fitting, key=lambda mark: len(cuts[mark]))
            if _is_title(cuts[mark], texts[at + 1 : _ABOVE_HEADER], is_header):
                continue
            header, below = cuts[mark], at + readers[mark].line_num
            rows = _rows(file, chain(top[below:], lines), mark, below, len(header))
            if OWN_COLUMN in header:
                header, rows = _unguarded(header), [(n, _unguarded(row)) for n, row in rows]
            return Table(f"table with {_DELIMITERS[mark]}", at + 1, _header(file, at, header), rows)
    return None


def read_bare_rows(
    file: File, lines: Sequence[tuple[int, str]], is_row: Callable[[list[str]], bool]
) -> list[tuple[int, list[str]]]:
    """Read delimited text without a header, if some separator makes a row of line one."""
    for mark in _DELIMITERS:
        if is_row(
            _first_row(_cells_reader((t + "\n" for _, t in lines if t.strip()), mark, False))
        ):
            return [(n, cells) for n, cells, _ in _delimited_rows(file, iter(lines), mark)]
    return []


def _first_row(reader: Any) -> list[str]:
    try:
        return next(reader, [])
    except csv.Error:  # a cell of many millions of characters, which is reported with its row
        return []


def _rows(
    file: File, lines: Iterator[tuple[int, str]], mark: str, above: int, width: int
) -> list[tuple[int, list[str]]]:
    if mark == "\t":
        with closing(limited_lines(file)) as again:
            unquoted = _quotes_are_text((line for _, line in islice(again, above, None)), width)
        if unquoted:
            return [(number, line.split("\t")) for number, line in lines if line.strip()]
    rows = []
    for number, cells, text in _delimited_rows(file, lines, mark):
        rows.append((number, cells))
        if mark == "," and len(cells) == width and _has_stray_comma(text):
            with at_line(file, number):
                raise InputError(
                    "a comma has a space after it, unlike the row's others; if it is part of a "
                    "text, put quotes around that, and otherwise remove the space."
                )
    return rows


def _unguarded(cells: list[str]) -> list[str]:
    """Remove the apostrophes that `write_table` added."""
    return [cell.removeprefix("'") if _FORMULA.match(cell) else cell for cell in cells]


def _is_title(cells: list[str], below: list[str], is_header: Callable[[list[str]], bool]) -> bool:
    """Tell whether this is a title such as "Question", and not a header of one column."""
    later = (re.split("[,\t;|]", line) for line in below)
    return sum(map(bool, cells)) == 1 and any(len(row) > 1 and is_header(row) for row in later)


def _from_workbook(
    file: File, is_header: Callable[[list[str]], bool], wanted: str, any_sheet: bool
) -> Table | None:
    sheets = read_sheets(file, read_bytes(file), repeat_merged=True)
    named = [sheet for sheet in sheets if sheet.name.strip().lower() == wanted.strip().lower()]
    if wanted and not named and not any_sheet:
        names = ", ".join(sheet.name for sheet in sheets)
        raise InputError(f"{file} has no sheet {wanted!r}; use one of {names}.")
    found = []
    for sheet in named or sheets:
        places = [at for at, row in enumerate(sheet.rows[:_ABOVE_HEADER]) if is_header(row)]
        wide = [at for at in places if sum(map(bool, sheet.rows[at])) > 1]
        found += [(sheet, at) for at in (wide or places)[:1]]
    if not found:
        return None
    (sheet, at), *others = found
    if others:
        names = ", ".join(candidate.name for candidate, _ in found)
        raise InputError(f"{file} has questions on the sheets {names}; choose with --sheet.")
    _check_cells(file, sheet, at)
    below = enumerate(sheet.rows[at + 1 :], at + 2)
    rows = [(number, row) for number, row in below if any(map(str.strip, row))]
    return Table(f"workbook, sheet {sheet.name}", at + 1, _header(file, at, sheet.rows[at]), rows)


def _check_cells(file: File, sheet: Sheet, at: int) -> None:
    """Refuse a spoilt cell below a question, an option or a key. Elsewhere it may do no harm."""
    vital = {
        name for field in ("question", "options", "answer", "passage") for name in FIELDS[field]
    }
    header = dict(enumerate(map(key_of, sheet.rows[at]), 1))
    for cause, cells in sheet.doubts.items():
        below = [cell for cell in cells if cell.row > at + 1]
        for cell in below:
            name = header.get(cell.column, "")
            if name in vital or OPTION_KEY.fullmatch(name):
                with at_line(file, cell.row):
                    raise InputError(f"the cell {cell.coordinate} holds {cause}.")
        if below:
            message = f"{file}, sheet {sheet.name}: {below[0].coordinate} holds {cause}."
            warnings.warn(message, stacklevel=2)


def _header(file: File, at: int, cells: list[str]) -> list[str]:
    """Give each column a name of its own, and refuse a repeat of one that is read."""
    header, seen = [], Counter[str]()
    for column, name in enumerate(map(str.strip, cells), 1):
        seen[key := key_of(name)] += 1
        if seen[key] > 1 and (OPTION_KEY.fullmatch(key) or any(key in v for v in FIELDS.values())):
            raise InputError(f"{file}, line {at + 1}: two columns are {name!r}; rename one.")
        header.append(f"{name} {_unnamed(column)}".strip() if seen[key] > 1 or not name else name)
    return header


def write_table(path: Path, rows: Sequence[Sequence[Any]]) -> None:
    """Write CSV or xlsx. In CSV, text that would run as a formula gets an apostrophe."""
    with new_file(path) as draft:
        if path.suffix.lower() == ".xlsx":
            return write_sheet(draft, rows)
        with draft.open("w", encoding="utf-8-sig", newline="") as file:
            csv.writer(file).writerows(
                ["'" + c if isinstance(c, str) and _FORMULA.match(c) else c for c in row]
                for row in rows
            )


def _cells_reader(lines: Iterable[str], mark: str, strict: bool = True) -> Any:
    csv.field_size_limit(max(csv.field_size_limit(), 2**31 - 1))  # rows have their own limit
    return csv.reader(lines, delimiter=mark, strict=strict, skipinitialspace=mark != "\t")


def _quotes_are_text(lines: Iterable[str], width: int) -> bool:
    """Tell whether each tabbed line is a whole row, and a cell opens with quoted speech."""
    has_speech = False
    for line in filter(str.strip, lines):
        if len(cells := line.split("\t")) < width or any(map(str.strip, cells[width:])):
            return False
        has_speech |= any(_SPEECH.match(c) and not _QUOTED.fullmatch(c.rstrip()) for c in cells)
    return has_speech


def _delimited_rows(
    file: File, lines: Iterator[Numbered], mark: str
) -> Iterator[tuple[int, list[str], str]]:
    """Yield each filled row: the number of its first line, its cells, and its own text."""
    row: list[Numbered] = []
    again = deque[Numbered]()  # the later lines of a bad row, if those are being collected

    def feed() -> Iterator[str]:
        size = 0
        while line := again.popleft() if again else next(lines, None):
            size = size + len(line[1]) + 1 if row else 0
            row.append(line)
            if size > _LONGEST_ROW:
                raise InputError(
                    f"{file}, line {row[0][0]}: a quoted cell here runs on for over "
                    f"{_LONGEST_ROW:,} characters, and the limit for a passage is "
                    f"{LONGEST_PASSAGE:,}; shorten it, or close its quote."
                )
            yield line[1] + "\n"

    while True:
        try:
            for cells in _cells_reader(feed(), mark):
                if any(map(str.strip, cells)):
                    yield row[0][0], cells, row[0][1] if len(row) == 1 else ""
                row.clear()
            return
        except csv.Error:
            with at_line(file, row[0][0]):
                raise InputError(
                    "a quoted cell is not closed where it ends; double the quotes inside it, "
                    "and put quotes around it."
                ) from None
            again.extendleft(reversed(row[1:]))
            row.clear()


def _has_stray_comma(line: str) -> bool:
    """Tell whether a few commas have a space after them, as in prose, and the rest do not."""
    if ", " not in line:
        return False
    bare = _PADDED.sub("x", _QUOTED.sub("x", line))
    spaced = len(re.findall(r"\w, \w", bare))
    return 0 < spaced == bare.count(", ") and 3 * spaced <= bare.count(",")
