"""Excel workbooks, through openpyxl."""

import datetime
import io
import re
import warnings
import zipfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from qa_data.errors import InputError
from qa_data.text_files import File, read_bytes, reading

LARGEST_WORKBOOK = 200_000_000  # bytes, unpacked
MOST_CELLS = 20_000_000  # of a sheet, from A1 to the last that is filled
_LONGEST_CELL = 32_767
_DATES = (datetime.date, datetime.time, datetime.timedelta)


class Sheet(NamedTuple):
    name: str
    rows: list[list[str]]  # all of one length
    doubts: list[str]  # warnings, for whoever uses the sheet


def read_sheets(file: File) -> list[Sheet]:
    """A formula gives its stored result, and merged cells each give their common value."""
    content = read_bytes(file)
    typed = _book(file, content, results=False)
    has_formulas = any(c.data_type == "f" for sheet in typed for c in sheet._cells.values())
    shown = _book(file, content, results=True) if has_formulas else typed
    return [_sheet(file, *pair) for pair in zip(shown, typed, strict=True)]


def _book(file: File, content: bytes, results: bool) -> list[Any]:
    import openpyxl

    with reading(file), warnings.catch_warnings(action="ignore"):  # of styles that it cannot keep
        with zipfile.ZipFile(io.BytesIO(content)) as parts:
            if sum(part.file_size for part in parts.infolist()) > LARGEST_WORKBOOK:
                raise InputError(
                    f"{file} unpacks to over {LARGEST_WORKBOOK:,} bytes; save it as CSV."
                )
        try:
            return list(openpyxl.load_workbook(io.BytesIO(content), data_only=results).worksheets)
        except Exception:  # openpyxl passes on whatever its parsers raise
            raise zipfile.BadZipFile from None


def _sheet(file: File, sheet: Any, typed: Any) -> Sheet:
    # Iterating over a sheet would create every cell up to the last that has a style.
    cells = {at: cell for at, cell in sheet._cells.items() if cell.value is not None}
    for merged in sheet.merged_cells.ranges:
        if (first := cells.get((merged.min_row, merged.min_col))) and merged.size["columns"] == 1:
            cells |= dict.fromkeys(merged.cells, first)
    height, width = (max((at[k] for at in cells), default=0) for k in (0, 1))
    place = f"{file}, sheet {sheet.title}"
    if height * width > MOST_CELLS:
        raise InputError(f"{place} spans over {MOST_CELLS:,} cells; clear those far from the rest.")
    rows = [[""] * width for _ in range(height)]
    for (row, column), cell in cells.items():
        rows[row - 1][column - 1] = _text(cell)
    dates = [cell.coordinate for cell in cells.values() if isinstance(cell.value, _DATES)]
    unknown = [c.coordinate for at, c in typed._cells.items() if c.value and at not in cells]
    causes = (
        (dates, "dates; if they were typed as text such as 1/2, format them as text and retype"),
        (unknown, "formulas with no result, read as empty; save the file from a spreadsheet"),
    )
    doubts = [f"{place}: {_some(names)} hold {cause}." for names, cause in causes if names]
    return Sheet(sheet.title, rows, doubts)


def _some(names: list[str]) -> str:
    return ", ".join(names[:10]) + f" and {len(names) - 10} more" * (len(names) > 10)


def _text(cell: Any) -> str:
    value, form = cell.value, cell.number_format
    if value is None or isinstance(value, str | bool | datetime.date):
        return "" if value is None else str(value).removesuffix(" 00:00:00")
    if isinstance(value, int | float) and (digits := re.fullmatch(r"(0+)(?:\.(0+))?(%?)", form)):
        places = len(digits[2] or "")  # as shown: 007, 1.50, 25%
        width = len(digits[1]) + places + bool(places)
        return f"{value * (100 if digits[3] else 1):0{width}.{places}f}{digits[3]}"
    return f"{value:.15g}" if isinstance(value, float) else str(value)


def write_sheet(path: Path, rows: Sequence[Sequence[Any]]) -> None:
    import openpyxl
    from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE

    book = openpyxl.Workbook()
    sheet = book.active
    for number, row in enumerate(rows, 1):
        for column, value in enumerate(row, 1):
            if not isinstance(value, str):
                sheet.cell(number, column, value)
                continue
            if len(value) > _LONGEST_CELL:
                raise InputError(f"A text in row {number} is too long for Excel; write a .csv.")
            sheet.cell(number, column, ILLEGAL_CHARACTERS_RE.sub(" ", value)).data_type = "s"
    sheet.freeze_panes = "A2"
    book.save(path)
