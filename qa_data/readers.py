"""Which reader a question file gets."""

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

from qa_data import mctest
from qa_data.errors import InputError
from qa_data.grades import with_grades
from qa_data.json_lines import object_of
from qa_data.records import Question
from qa_data.rows import ANSWER_FORMATS, FIELDS, key_of, question_of
from qa_data.tables import read_table
from qa_data.text_files import at_line, filled_lines, plain_name, suffix_of


def _questions(
    path: Path,
    rows: Iterable[tuple[int, Any]],
    fields: Callable[[Any], Mapping[str, Any]],
    answers: bool,
    answer_format: str,
    prefix: str = "",
) -> list[Question]:
    questions: list[Question] = []
    seen: dict[str, int] = {}
    for position, (number, row) in enumerate(rows, 1):
        with at_line(path, number):
            question = question_of(fields(row), f"{prefix}{position}", answers, answer_format)
            if seen.setdefault(question.id, number) != number:
                raise InputError(
                    f"the id {question.id!r} is also on line {seen[question.id]}; make ids unique."
                )
        questions.append(question)
    return questions


def _json_lines(path: Path, answers: bool, answer_format: str) -> list[Question]:
    return _questions(path, filled_lines(path), object_of, answers, answer_format)


def _is_header(cells: list[str]) -> bool:
    return any(key_of(cell) in FIELDS["question"] for cell in cells)


def _delimited(path: Path, answers: bool, answer_format: str) -> list[Question]:
    """A table with a header, one of MCTest's files, or AI2's lines of question, tab, key."""
    if not mctest.variant_of(path) and (table := read_table(path, _is_header)):
        questions = _questions(path, table.rows, table.named, answers, answer_format)
        rows = (tuple(table.named(cells).items()) for _, cells in table.rows)
        return [replace(q, cells=cells) for q, cells in zip(questions, rows, strict=True)]
    if suffix_of(path) == ".xlsx":
        raise InputError(f'No sheet of {path} has a header with a column "question"; add one.')
    lines = filled_lines(path)
    first = lines[0][1].rstrip() if lines else ""
    tabs, other_mark = first.count("\t"), re.search(r"\(B\).*[;,][A-E]$", first)
    if (
        lines
        and not mctest.variant_of(path)
        and (suffix_of(path) == ".csv" or 1 < tabs < 8 or other_mark)
    ):
        raise InputError(
            f'{path} has no header with a column "question"; add one, or make each line a '
            "question, a tab and its key."
        )
    if mctest.variant_of(path) or tabs > 1 or (suffix_of(path) == ".txt" and not tabs):
        return mctest.read_file(path, answers)
    prefix = plain_name(path).stem.rpartition("-")[2].lower() + "."
    keys = "label" if answer_format == "auto" else answer_format
    return with_grades(path, _questions(path, lines, _question_and_key, answers, keys, prefix))


def _question_and_key(line: str) -> dict[str, str]:
    text, _, key = line.rstrip().partition("\t")
    if text.startswith('"') and text.endswith('"') and '"' not in text[1:-1].replace('""', ""):
        text = text[1:-1].replace('""', '"')  # a spreadsheet's quoting
    return {"question": text, "answer": key.strip('"')}


Reader = Callable[[Path, bool, str], list[Question]]
READERS: dict[str, Reader] = {
    ".jsonl": _json_lines,
    ".ndjson": _json_lines,
    ".json": _json_lines,
    ".csv": _delimited,
    ".xlsx": _delimited,
    ".tsv": _delimited,
    ".txt": _delimited,
}


def reader_for(path: Path) -> Reader:
    if not path.exists():
        raise InputError(f"{path} does not exist; check the path.")
    if suffix_of(path) not in READERS or path.is_dir():
        raise InputError(f"{path} is not a question file; give one of {', '.join(READERS)}.")
    return READERS[suffix_of(path)]


def read_questions(
    path: str | PathLike[str], *, answers: bool = True, answer_format: str = "auto"
) -> list[Question]:
    """Every question in a file. With `answers=False`, the file's answers are not looked at."""
    if answer_format not in ANSWER_FORMATS:
        raise InputError(f"The answer format must be one of {', '.join(ANSWER_FORMATS)}.")
    questions = reader_for(Path(path))(Path(path), answers, answer_format)
    if not questions:
        raise InputError(f"{path} holds no questions; check that it is the right file.")
    return questions
