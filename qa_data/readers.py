"""Which reader a question file gets."""

from collections.abc import Callable
from os import PathLike
from pathlib import Path

from qa_data import mctest
from qa_data.errors import InputError
from qa_data.jsonl import read_jsonl
from qa_data.records import Question


def _mctest(path: Path, answers: bool, answer_format: str) -> list[Question]:
    return mctest.read_file(path, answers)


Reader = Callable[[Path, bool, str], list[Question]]
READERS: dict[str, Reader] = {
    ".jsonl": read_jsonl,
    ".ndjson": read_jsonl,
    ".json": read_jsonl,
    ".tsv": _mctest,
    ".txt": _mctest,
}


def reader_for(path: Path) -> Reader:
    if not path.exists():
        raise InputError(f"{path} does not exist; check the path.")
    if path.suffix.lower() not in READERS or path.is_dir():
        raise InputError(f"{path} is not a question file; give one of {', '.join(READERS)}.")
    return READERS[path.suffix.lower()]


def read_questions(
    path: str | PathLike[str], *, answers: bool = True, answer_format: str = "auto"
) -> list[Question]:
    """Every question in a file. With `answers=False`, the file's answers are not looked at."""
    questions = reader_for(Path(path))(Path(path), answers, answer_format)
    if not questions:
        raise InputError(f"{path} holds no questions; check that it is the right file.")
    return questions
