"""The questions of a quiz for text2qti, as its students see them."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from qa_data.questions.layouts.shown_text import from_markdown
from qa_data.questions.layouts.text2qti_lines import Entry, with_their_entries
from qa_data.questions.records import NotMultipleChoice, label

_ABOUT_THE_QUIZ = re.compile(r"(?i)\b(?:question|answer|quiz|exam|instruction|direction)s?\b")
_ASKS_TO_READ = re.compile(r"(?i)\bread (?:the|this)\b")
_LONGEST_INSTRUCTION = 60  # words


@dataclass(frozen=True)
class QuizQuestion:
    """A question, its options, and the text region above it. Only a choice has options."""

    text: str
    options: Sequence[Entry] = ()
    region: str = ""


def questions_in(entries: Sequence[Entry]) -> Iterator[tuple[int, QuizQuestion]]:
    """Yield each question, after the number of its first line. A program is not run."""
    region, questions = "", with_their_entries(entries)
    for entry in entries:
        if entry.kind == "region":
            region = "" if "title" in entry.sign.lower() else entry.text
        elif entry.kind == "program":
            yield entry.lines[0][0], QuizQuestion(entry.text)
        elif entry.kind == "question":
            options = [below for below in next(questions)[1] if below.kind in ("choice", "box")]
            yield entry.lines[0][0], QuizQuestion(entry.text, options, region)


def rows_of(question: QuizQuestion) -> list[dict[str, Any]]:
    right = [k for k, option in enumerate(question.options) if "*" in option.sign]
    if len(right) != 1:
        raise NotMultipleChoice
    row = {
        "question": from_markdown(question.text),
        "options": [from_markdown(option.text) for option in question.options],
        "answerlabel": label(right[0]),
    }
    if not _is_instruction(question.region):
        with suppress(NotMultipleChoice):  # a picture alone is no passage
            row["passage"] = from_markdown(question.region)
    return [row]


def _is_instruction(region: str) -> bool:
    is_short = len(region.split()) <= _LONGEST_INSTRUCTION
    return is_short and bool(_ABOUT_THE_QUIZ.search(region)) and not _ASKS_TO_READ.search(region)
