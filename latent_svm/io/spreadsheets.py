"""Tables that a spreadsheet or a CSV writer saved, turned into lines with tabs and no quotes."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import islice
from zipfile import BadZipFile

from latent_svm.io.headers import word_name

_CSV_SUFFIX = re.compile(r"(?i)\.csv(\.gz|\.bz2|\.xz)?$")
_QUOTED = r'"(?! )(?:[^"\t]|"")*"'  # two columns may each hold a bare quotation mark
_BREAKS = re.compile(r"[\t\r\n]")


def find_delimiter(path: str, lines: Sequence[str]) -> str | None:
    """Find the comma, semicolon or bar between the cells, or None if blanks separate them."""
    rows = list(islice((line for line in lines if line.strip() and line[0] != "#"), 200))
    if 2 * sum("\t" in row for row in rows) >= len(rows):
        return None
    is_unspaced = 2 * sum(" " in row.strip() for row in rows) < len(rows)
    for delimiter in ";,|":
        table = [cells_of(row, delimiter) for row in rows]
        width, alike = Counter(map(len, table)).most_common(1)[0]
        has_header = any(word_name(cells) for cells in table[:5] if len(cells) > 1)
        is_declared = _CSV_SUFFIX.search(path) or (has_header and len(rows) > 1)
        if width > 1 and 2 * alike > len(rows) and is_declared:
            return delimiter
        if width > 1 and alike >= 0.8 * len(rows) > 2 and is_unspaced and delimiter != "|":
            return delimiter
    return None


def cells_of(line: str, delimiter: str) -> list[str]:
    """Cut a line of CSV. A quotation mark that is never closed is a word."""
    if '"' in line:
        try:
            return next(csv.reader([line], delimiter=delimiter, skipinitialspace=True, strict=True))
        except csv.Error:
            pass
    return line.split(delimiter)


def with_tabs(rows: Iterable[Sequence[str]]) -> list[str]:
    """Join each row's cells. A row that holds only its index, as pandas writes it, is blank."""
    return [
        ""
        if len(cells) > 2 and cells[0].isdecimal() and not any(cells[1:])
        else "\t".join(_BREAKS.sub(" ", cell) for cell in cells)
        for cells in rows
    ]


def csv_line(line: str, delimiter: str) -> str:
    """Write a line with tabs as CSV again."""
    if not line:
        return line
    written = io.StringIO()
    csv.writer(written, delimiter=delimiter, lineterminator="").writerow(line.split("\t"))
    return written.getvalue()


def unquoted(lines: list[str]) -> list[str]:
    """Undo a CSV writer's quotes among tabs or spaces, if every quotation mark can be its work.

    Such a writer quotes the cells that hold a quotation mark or a separator, or else all text.
    """
    delimiter = "\t" if any("\t" in line for line in lines[:200]) else " "
    cell = f'(?:{_QUOTED}|[^"{delimiter}]*)'
    well_formed = re.compile(f"{cell}(?:{delimiter}{cell})*")
    quoted, is_needed = 0, False
    for line in lines:
        if '"' in line and line[0] != "#":
            if not well_formed.fullmatch(line):
                return lines
            quoted += 1
            contents = (found[1:-1] for found in re.findall(_QUOTED, line))
            is_needed = is_needed or any(re.search(f'[",;{delimiter}]', c) for c in contents)
    if not quoted or not (is_needed or quoted == sum(bool(line.strip()) for line in lines)):
        return lines
    return with_tabs([line] if line[:1] == "#" else cells_of(line, delimiter) for line in lines)


def workbook_rows(path: str) -> list[list[str]]:
    """Read the one sheet of an Excel workbook that names a column of words, or holds anything."""
    import openpyxl  # slow to load

    try:
        book = openpyxl.load_workbook(path, data_only=True)
    except (BadZipFile, KeyError):
        raise ValueError(f"{path} is damaged or no workbook; save it again.") from None
    sheets = [
        [["" if cell is None else str(cell) for cell in row] for row in sheet.values]
        for sheet in book.worksheets
    ]
    filled = [rows for rows in sheets if any(map(any, rows))]
    found = [rows for rows in filled if any(map(word_name, rows[:5]))] or filled
    if len(found) > 1:
        raise ValueError(f"{path} has {len(found)} sheets; save the one with the tokens as CSV.")
    return found[0] if found else []
