"""The spreadsheet templates of the quiz programs Kahoot and Quizizz."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from qa_data.questions.layout import key_of
from qa_data.questions.records import NotMultipleChoice

_KAHOOT_QUESTION = re.compile(r"(?i)\s*question\s*[-\u2013(]\s*max")
_KAHOOT_OPTION = re.compile(r"(?i)\s*answer (\d)\b")


_QUIZIZZ_COLUMNS = {"questiontext", "questiontype", "option1", "correctanswer"}
_QUIZIZZ_GUIDANCE = re.compile(r"(?i)\((?:required|optional)")
_QUIZIZZ_OTHER_TYPES = ("fillintheblank", "openended", "poll", "draw")


def is_kahoot_header(cells: Sequence[str]) -> bool:
    return any(map(_KAHOOT_QUESTION.match, cells))


def kahoot_rows(row: Mapping[str, Any]) -> list[dict[str, Any]] | None:
    """Read a row of Kahoot's template, or return None for another layout.

    Its column names carry instructions, and its unused rows hold only a number and a time limit.
    """
    if not is_kahoot_header(list(row)):
        return None
    fields = {}
    for name, cell in row.items():
        if _KAHOOT_QUESTION.match(name):
            fields["question"] = cell
        elif option := _KAHOOT_OPTION.match(name):
            fields[f"option{option[1]}"] = cell
        elif name.lower().startswith("correct answer"):
            fields["answerlabel"] = cell
    return [fields] if any(str(cell).strip() for cell in fields.values()) else []


def quizizz_rows(row: Mapping[str, Any]) -> list[dict[str, Any]] | None:
    """Read a row of Quizizz's template, or return None for another layout.

    Its first row is guidance, and its questions are of several types.
    """
    keyed = {key_of(name): value for name, value in row.items()}
    if not keyed.keys() >= _QUIZIZZ_COLUMNS or "answerkey" in keyed:
        return None
    if sum(bool(_QUIZIZZ_GUIDANCE.search(str(cell))) for cell in keyed.values()) >= 3:
        return []
    key, kind = str(keyed.pop("correctanswer")), key_of(str(keyed["questiontype"]))
    if kind in _QUIZIZZ_OTHER_TYPES or (kind == "checkbox" and "," in key):
        raise NotMultipleChoice
    return [keyed | {"answerlabel" if key.strip().isdecimal() else "answerkey": key}]
