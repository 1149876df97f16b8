"""Excel workbooks, through openpyxl."""

import datetime
import io
import re
import warnings
import zipfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from qa_data.errors import InputError
from qa_data.text_files import File, read_bytes, reading

_LONGEST_CELL = 32_767


def read_sheets(file: File) -> Iterator[list[list[str]]]:
    """Each sheet's cells as text, in rows of one length. A formula gives its stored result."""
    import openpyxl

    with reading(file), warnings.catch_warnings(action="ignore"):  # of styles that it cannot keep
        try:
            book = openpyxl.load_workbook(io.BytesIO(read_bytes(file)), data_only=True)
        except (KeyError, SyntaxError):  # a part is missing, or is not XML
            raise zipfile.BadZipFile from None
    for sheet in book.worksheets:
        dates = [c.coordinate for row in sheet for c in row if isinstance(c.value, datetime.date)]
        if dates:
            warnings.warn(
                f"{file}, sheet {sheet.title}: {', '.join(dates[:10])} hold dates; if they were "
                "typed as text such as 1/2, format them as text and type them again.",
                stacklevel=2,
            )
        yield [list(map(_text, row)) for row in sheet]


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
