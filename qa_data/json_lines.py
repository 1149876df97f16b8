"""JSON Lines: an object on each line."""

import json
import re
from typing import Any

from qa_data.errors import InputError


class _Decimal(str):
    """A JSON number with a fraction, as it was written: an option 1.50 stays "1.50"."""


def object_of(line: str) -> dict[str, Any]:
    """The line's fields that are not null, with their names in lower case."""
    if line.lstrip().startswith("["):
        raise InputError("this opens a JSON array; write one object on each line, with no array.")
    try:
        row = json.loads(line, parse_float=_Decimal)
    except (ValueError, RecursionError) as error:
        raise InputError(
            f"this is cut short or not JSON ({getattr(error, 'msg', 'too large')}); "
            "write one whole object on each line."
        ) from None
    if not isinstance(row, dict):
        raise InputError("this is not a JSON object; write one object on each line.")
    return {name.strip().lower(): value for name, value in row.items() if value is not None}


def text_of(value: Any, name: str) -> str:
    if not isinstance(value, str | int):
        raise InputError(f'"{name}" must hold text, not {json.dumps(value, default=str)[:40]}.')
    text = json.dumps(value) if isinstance(value, int) else str(value)
    if not text.isascii() and re.search("[\ud800-\udfff]", text):
        raise InputError(f'"{name}" holds half of a Unicode surrogate pair; remove it.')
    return text
