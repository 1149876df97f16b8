"""The user's own questions, one JSON object a line."""

import json
import re
from typing import Any

from qa_data.annotation import folded
from qa_data.errors import InputError
from qa_data.records import SPLITS, Question, label
from qa_data.text_files import File, at_line, filled_lines

ANSWER_FORMATS = ("auto", "label", "text")
_SPLIT_ALIASES = {"validation": "dev", "valid": "dev", "val": "dev"}


class _Decimal(str):
    """A JSON number with a fraction, as it was written: an option 1.50 stays "1.50"."""


def read_jsonl(file: File, answers: bool = True, answer_format: str = "auto") -> list[Question]:
    if answer_format not in ANSWER_FORMATS:
        raise InputError(f"The answer format must be one of {', '.join(ANSWER_FORMATS)}.")
    questions: list[Question] = []
    seen: dict[str, int] = {}
    for number, line in filled_lines(file):
        with at_line(file, number):
            question = _question(_fields(line), str(len(questions) + 1), answers, answer_format)
            if seen.setdefault(question.id, number) != number:
                raise InputError(
                    f"the id {question.id!r} is also on line {seen[question.id]}; make ids unique."
                )
        questions.append(question)
    return questions


def _fields(line: str) -> dict[str, Any]:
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


def _question(row: dict[str, Any], default_id: str, answers: bool, answer_format: str) -> Question:
    for name in ("question", "options"):
        if name not in row:
            raise InputError(f'the field "{name}" is missing; add it.')
    if not isinstance(row["options"], list):
        raise InputError('"options" must be a list of texts.')
    options = tuple(_text(option, "options").strip() for option in row["options"])

    def optional(name: str) -> str | None:
        return _text(row.get(name, ""), name).strip() or None

    split = (optional("split") or "").lower()
    split = _SPLIT_ALIASES.get(split, split)
    if split and split not in SPLITS:
        raise InputError(f"the split {split!r} is unknown; use train, dev or test.")
    key = row.get("answer", "") if answers and len(options) > 1 else ""
    return Question(
        id=optional("id") or default_id,
        question=_text(row["question"], "question").strip(),
        options=options,
        passage=_text(row["passage"], "passage") if optional("passage") else None,
        answer=None if key == "" else _answer(key, options, answer_format),
        group=optional("group"),
        source=optional("source"),
        category=optional("category"),
        difficulty=_number(optional("difficulty"), "difficulty"),
        split=split or None,
    )


def _number(text: str | None, name: str) -> float | None:
    if text is not None and not re.fullmatch(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?", text):
        raise InputError(f'"{name}" must hold a number, not {text[:40]!r}.')
    return None if text is None else float(text)


def _text(value: Any, name: str) -> str:
    if not isinstance(value, str | int):
        raise InputError(f'"{name}" must hold text, not {json.dumps(value)[:40]}.')
    text = json.dumps(value) if isinstance(value, int) else str(value)
    if re.search("[\ud800-\udfff]", text):
        raise InputError(f'"{name}" holds half of a Unicode surrogate pair; remove it.')
    return text


def _answer(key: Any, options: tuple[str, ...], answer_format: str) -> int:
    """A JSON integer is an index. Anything else is an option's label or its text."""
    if type(key) is int and answer_format == "auto":
        return key
    text = _text(key, "answer").strip()
    mark = text.strip("().").upper()
    by_label = [i for i in range(len(options)) if mark in (label(i), str(i + 1))]
    by_text = [i for i, option in enumerate(options) if option == text] or [
        i for i, option in enumerate(options) if folded(option) == folded(text)
    ]
    if answer_format != "auto":
        by_label, by_text = (by_label, []) if answer_format == "label" else ([], by_text)
    if by_label and by_text and by_label[0] not in by_text:
        raise InputError(
            f"the answer {text!r} is the label of option {label(by_label[0])} and the text of "
            f"option {label(by_text[0])}; choose with --answer-format label or text."
        )
    if not by_label and len(by_text) != 1:
        cause = "several options" if by_text else "no option"
        raise InputError(f"the answer {text!r} matches {cause}; give the option's label, as B.")
    return (by_label or by_text)[0]
