"""Tables that a spreadsheet or a CSV writer saved.

One with a token a row becomes lines with tabs, and one with a sentence a row becomes records.
"""

import ast
import csv
import io
import json
import re
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from itertools import islice, zip_longest
from pathlib import Path
from typing import Any

from latent_svm.io.tagged.clues import LAYER_NAME, SENTENCE_NAME, is_tag_list, word_key, word_name
from latent_svm.io.tagged.column_file import Fault
from latent_svm.io.workbooks import Sheet, read_sheets

_CSV_SUFFIX = re.compile(r"(?i)\.csv(\.gz|\.bz2|\.xz)?$")
_QUOTED = r'"(?! )(?:[^"\t]|"")*"'  # two columns may each hold a bare quotation mark
_NUMBERS = re.compile(r"\[[\d\s,]*\]")  # which may be a token, such as [1]
_BREAKS = re.compile(r"[\t\r\n]")
_ITEM = re.compile(r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|-?[0-9]++""")
_LIST = re.compile(rf"\[(?:{_ITEM.pattern}|[\s,])*\]")  # NumPy prints no commas


def find_delimiter(path: str, lines: Sequence[str]) -> tuple[str | None, bool]:
    """Find what separates a table's cells, and tell whether it has a sentence a row.

    A file with a token a line, and blanks between its columns, has no delimiter.
    """
    for delimiter in "\t,;":
        with suppress(csv.Error):
            if has_a_sentence_a_row(list(islice(csv.reader(lines, delimiter=delimiter), 20))):
                return delimiter, True
    rows = list(islice((line for line in lines if line.strip() and line[0] != "#"), 200))
    if 2 * sum("\t" in row for row in rows) >= len(rows):
        return None, False
    is_unspaced = 2 * sum(" " in row.strip() for row in rows) < len(rows)
    for delimiter in ";,|":
        table = [cells_of(row, delimiter) for row in rows]
        width, alike = Counter(map(len, table)).most_common(1)[0]
        has_header = len(rows) > 1 and any(word_name(row) for row in table[:5] if len(row) > 1)
        is_declared = (_CSV_SUFFIX.search(path) or has_header) and 2 * alike > len(rows)
        is_regular = is_unspaced and alike >= 0.8 * len(rows) > 2 and delimiter != "|"
        if width > 1 and (is_declared or is_regular):
            return delimiter, False
    return None, False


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


def csv_rows(path: str, text: str, delimiter: str) -> list[list[str]]:
    try:
        return list(csv.reader(io.StringIO(text, newline=""), delimiter=delimiter))
    except csv.Error as error:
        raise ValueError(f"{path} cannot be read as CSV ({error}); save it as JSON.") from None


def unquoted(lines: list[str]) -> list[str]:
    """Undo a CSV writer's quotes among tabs or spaces, if every quotation mark can be its work.

    Such a writer quotes the cells that hold a quotation mark or a separator, or else all text.
    """
    delimiter = "\t" if any("\t" in line for line in lines[:200]) else " "
    cell = f'(?:{_QUOTED}|[^"{delimiter}]*)'
    well_formed = re.compile(f"{cell}(?:{delimiter}{cell})*")
    quoted = [line for line in lines if '"' in line and line[0] != "#"]
    if not quoted or not all(map(well_formed.fullmatch, quoted)):
        return lines
    contents = (found[1:-1] for line in quoted for found in re.findall(_QUOTED, line))
    is_needed = any(re.search(f'[",;{delimiter}]', content) for content in contents)
    if not is_needed and len(quoted) < sum(bool(line.strip()) for line in lines):
        return lines
    return with_tabs([line] if line[:1] == "#" else cells_of(line, delimiter) for line in lines)


def sheet_of_tokens(path: str) -> Sheet:
    """Read the one sheet of an Excel workbook that names a column of words, or holds anything."""
    # B-PER over two rows may mean one name or two.
    sheets = read_sheets(path, Path(path).read_bytes(), repeat_merged=False)
    filled = [sheet for sheet in sheets if any(map(any, sheet.rows))]
    found = [sheet for sheet in filled if any(map(word_name, sheet.rows[:5]))] or filled
    if len(found) > 1:
        raise ValueError(f"{path} has {len(found)} sheets; save the one with the tokens as CSV.")
    return found[0] if found else Sheet("", [], {})


def spoilt_cells(sheet: Sheet, header: Sequence[str], wanted: Collection[str]) -> list[Fault]:
    """List the cells that may not say what was typed, such as dates.

    If the header names some tags, the columns that are neither usual nor `wanted` do not count.
    """
    names = [name.strip().casefold() for name in header]
    read = {word_key(names), *map(str.casefold, wanted), *filter(SENTENCE_NAME.fullmatch, names)}
    layers = set(filter(LAYER_NAME.fullmatch, names))
    return sorted(
        (cell.row, f"the cell {cell.coordinate} holds {cause}.")
        for cause, cells in sheet.doubts.items()
        for cell in cells
        if not layers or read.union(layers).intersection(names[cell.column - 1 : cell.column])
    )


def has_a_sentence_a_row(rows: Sequence[Sequence[str]]) -> bool:
    """Tell whether a table has lists below its header, or has only words and their tags."""
    if not rows or len(rows[0]) < 2:
        return False
    return (word_key(rows[0]) is not None and _has_lists(rows)) or _are_parallel(rows)


def _has_lists(rows: Sequence[Sequence[str]]) -> bool:
    values = (_as_list(cell) for row in rows[1:20] for cell in row if not _NUMBERS.fullmatch(cell))
    return any(isinstance(value, list) or is_tag_list(value) for value in values)


def _are_parallel(rows: Sequence[Sequence[str]]) -> bool:
    """Tell whether most rows have two cells, with several words in one and as many in the other."""
    sizes = [[len(cell.split()) for cell in row] for row in rows[:20] if any(row)]
    return 2 * sum(len(size) == 2 and size[0] == size[1] > 2 for size in sizes) > len(sizes) > 1


def table_records(path: str, rows: Sequence[Sequence[str]]) -> list[dict[str, Any]]:
    """Read a table with a sentence a row."""
    value_of = _as_list if _has_lists(rows) else str.split
    header, *body = rows if word_key(rows[0]) else [("tokens", "tags"), *rows]
    records = []
    for number, row in enumerate(filter(any, body), 1):
        if len(row) > len(header):
            raise ValueError(f"{path}, record {number}: it has more cells than the header.")
        records.append(dict(zip_longest(header, map(value_of, row), fillvalue="")))
    return records


def _as_list(cell: str) -> list[Any] | str:
    """Read a list as JSON, Python or NumPy prints it. Any other cell stays as it is."""
    if cell.startswith("["):
        with suppress(ValueError, RecursionError):
            return list(json.loads(cell))
    if _LIST.fullmatch(cell):
        with suppress(ValueError, SyntaxError):
            return list(map(ast.literal_eval, _ITEM.findall(cell)))
    return cell
