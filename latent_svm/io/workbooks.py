"""Reads and writes Excel workbooks through openpyxl, with numbers as their cells show them."""

import datetime
import io
import re
import warnings
import zipfile
from collections.abc import Sequence
from decimal import ROUND_HALF_UP, Decimal, localcontext
from fractions import Fraction
from pathlib import Path
from typing import Any, NamedTuple, Self

from latent_svm.errors import InputError

_FRACTION = re.compile(r"(?P<whole># )?\?+/(?P<below>\?+)")
_DECIMAL = re.compile(
    r"(?P<before>[^#0?.,\[]*)(?P<thousands>#,##)?(?P<digits>0+|(?<=#)#)(?:\.(?P<places>0+))?"
    r"(?P<after>[^#0?,]*)"
)
_SIGN = re.compile(r"[-(\u2212]")
_ESCAPED = re.compile(r"(?i)_x(00[01][\da-f]|005f)_")  # a control character, or an underscore
# A format's currency and locale, its escaped and quoted text, and its colours and padding.
_ORNAMENT = re.compile(r'\[\$([^-\]]*)[^\]]*\]|\\(.)|"([^"]*)"|\[[A-Za-z]+\]|[_*].')

LARGEST_DOCUMENT = 200_000_000  # the XML of a workbook, a Word file or a book
_MEDIA = re.compile(r"(?i)\.(jpe?g|png|gif|tiff?|mp[34]|[ot]tf)$")
MOST_CELLS = 20_000_000  # of a sheet, from A1 to the last that is filled
_MOST_MERGED = 200_000
_MERGED = re.compile(rb'mergeCell ref="([A-Z]{1,3}\d{1,7}:[A-Z]{1,3}\d{1,7})"')
_LONGEST_CELL = 32_767
_DATES = (datetime.date, datetime.time, datetime.timedelta)


class FormattedCell(str):
    """The text that a cell shows. Written to a workbook, it is that cell again."""

    value: Any
    number_format: str

    def __new__(cls, value: Any, number_format: str) -> Self:
        cell = super().__new__(cls, _as_shown(value, number_format))
        cell.value, cell.number_format = value, number_format
        return cell

    def __reduce__(self) -> tuple[type[Self], tuple[Any, str]]:
        return type(self), (self.value, self.number_format)


def _as_shown(value: Any, number_format: str) -> str:
    if isinstance(value, bool) or not isinstance(value, int | float):
        return str(value).removesuffix(" 00:00:00")
    if parts := _FRACTION.fullmatch(number_format):
        return _as_fraction(value, parts)
    exact = Decimal(value if isinstance(value, int) else f"{value:.15g}")
    form, negative, *_ = *number_format.split(";"), ""
    has_own_sign = value < 0 and _SIGN.search(_ORNAMENT.sub(r"\2\3", negative))  # not only red
    form = negative if has_own_sign else form
    if parts := _DECIMAL.fullmatch(_ORNAMENT.sub(r"\1\2\3", form)):
        scaled = abs(exact) * (100 if "%" in _ORNAMENT.sub("", form) else 1)
        shown = _as_decimal(scaled, parts)
        return f"-{shown}" if value < 0 and not has_own_sign else shown
    if isinstance(value, int):
        return str(value)
    return f"{exact:f}" if 1e-9 <= abs(value) < 1 else f"{value:.15g}"


def _as_fraction(value: float, parts: re.Match[str]) -> str:
    exact = Fraction(abs(value)).limit_denominator(10 ** len(parts["below"]) - 1)
    whole, rest = divmod(exact, 1) if parts["whole"] else (0, exact)
    text = " ".join(str(number) for number in (whole, rest) if number) or "0"
    return f"-{text}" if value < 0 else text


def _as_decimal(value: Decimal, parts: re.Match[str]) -> str:
    places = len(parts["places"] or "")
    width = len(parts["digits"]) + (1 + places if places else 0)
    padding = "," if parts["thousands"] else f"0{width}"
    with localcontext(rounding=ROUND_HALF_UP):
        return f"{parts['before']}{value:{padding}.{places}f}{parts['after']}".strip()


class Sheet(NamedTuple):
    name: str
    rows: list[list[str]]  # all of one length
    doubts: dict[str, list[Any]]  # by cause and cure, the cells that may not say what was typed


def check_unpacked_size(file: object, parts: zipfile.ZipFile, cure: str) -> None:
    """Refuse a workbook, or another zip of XML, that unpacks too large.

    Pictures and the like do not count, since they are never unpacked.
    """
    sizes = (part.file_size for part in parts.infolist() if not _MEDIA.search(part.filename))
    if sum(sizes) > LARGEST_DOCUMENT:
        raise InputError(f"{file} unpacks to over {LARGEST_DOCUMENT:,} bytes; {cure}.")


def read_sheets(file: object, content: bytes, repeat_merged: bool) -> list[Sheet]:
    """Read every sheet of the file with this content. A formula gives its stored result.

    With `repeat_merged`, a cell that is merged downwards gives its value in each of its rows.
    """
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as parts:
            check_unpacked_size(file, parts, "save it as CSV")
            if _merged_cells(parts) > _MOST_MERGED:
                raise InputError(f"{file} has over {_MOST_MERGED:,} merged cells; unmerge them.")
            books = (parts.read(name) for name in parts.namelist() if name.endswith("workbook.xml"))
            is_uncalculated = any(b'fullCalcOnLoad="1"' in book for book in books)
        typed = _book(content, results=False)
        has_formulas = any(c.data_type == "f" for sheet in typed for c in sheet._cells.values())
        shown = _book(content, results=True) if has_formulas else typed
    except InputError:
        raise
    except Exception:  # openpyxl passes on whatever its parsers raise
        raise InputError(f"{file} is damaged, cut short or no workbook; save it again.") from None
    pairs = list(zip(shown, typed, strict=True))
    for results, formulas in pairs if has_formulas and is_uncalculated else ():
        for at, cell in results._cells.items():
            if cell.value == 0 and formulas._cells[at].data_type == "f":
                cell.value = None  # XlsxWriter stores 0 for a result that it does not know
    return [_sheet(file, *pair, repeat_merged) for pair in pairs]


def _book(content: bytes, results: bool) -> list[Any]:
    import openpyxl

    with warnings.catch_warnings(action="ignore"):  # of styles that it cannot keep
        return list(openpyxl.load_workbook(io.BytesIO(content), data_only=results).worksheets)


def _merged_cells(parts: zipfile.ZipFile) -> int:
    """Count the merged cells, before openpyxl makes an object of each."""
    from openpyxl.utils import range_boundaries

    sheets = (parts.read(name) for name in parts.namelist() if "worksheets/" in name)
    found = (_MERGED.findall(sheet) for sheet in sheets)
    boxes = (range_boundaries(name.decode()) for names in found for name in names)
    return sum((right - left + 1) * (bottom - top + 1) for left, top, right, bottom in boxes)


def _sheet(file: object, sheet: Any, typed: Any, repeat_merged: bool) -> Sheet:
    # Iterating over a sheet would create every cell up to the last that has a style.
    cells = {at: cell for at, cell in sheet._cells.items() if cell.value is not None}
    for merged in sheet.merged_cells.ranges if repeat_merged else ():
        if (first := cells.get((merged.min_row, merged.min_col))) and merged.size["columns"] == 1:
            cells |= dict.fromkeys(merged.cells, first)
    height, width = (max((at[k] for at in cells), default=0) for k in (0, 1))
    place = f"{file}, sheet {sheet.title}"
    if height * width > MOST_CELLS:
        raise InputError(f"{place} spans over {MOST_CELLS:,} cells; clear those far from the rest.")
    rows = [[""] * width for _ in range(height)]
    for (row, column), cell in cells.items():
        rows[row - 1][column - 1] = _text(cell)
    doubts = {
        "an error such as #NAME?; mend it": [c for c in cells.values() if c.data_type == "e"],
        "a date, which may have been typed as 1/2; format it as text and type it again": [
            cell for cell in cells.values() if isinstance(cell.value, _DATES)
        ],
        "a formula with no result; save the file from a spreadsheet": [
            cell
            for at, cell in typed._cells.items()
            if cell.value and at not in cells and not _is_blank_text(sheet, at)
        ],
    }
    return Sheet(sheet.title, rows, doubts)


def _is_blank_text(sheet: Any, at: tuple[int, int]) -> bool:
    """Tell whether a formula's result is the empty text, which has a type but no value."""
    return at in sheet._cells and sheet._cells[at].data_type == "str"


def _text(cell: Any) -> str:
    if isinstance(cell.value, str):
        return _ESCAPED.sub(lambda code: chr(int(code[1], 16)), cell.value).replace("\r\n", "\n")
    return FormattedCell(cell.value, cell.number_format)


def write_sheet(path: Path, rows: Sequence[Sequence[Any]]) -> None:
    import openpyxl
    from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE

    book = openpyxl.Workbook()
    sheet = book.active
    for number, row in enumerate(rows, 1):
        for column, value in enumerate(row, 1):
            if isinstance(value, FormattedCell):
                sheet.cell(number, column, value.value).number_format = value.number_format
                continue
            if not isinstance(value, str):
                sheet.cell(number, column, value)
                continue
            if len(value) > _LONGEST_CELL:
                raise InputError(f"A text in row {number} is too long for Excel; write a .csv.")
            sheet.cell(number, column, ILLEGAL_CHARACTERS_RE.sub(" ", value)).data_type = "s"
    sheet.freeze_panes = "A2"
    content = io.BytesIO()  # openpyxl would leave its zip open after a failed write
    book.save(content)
    path.write_bytes(content.getvalue())
