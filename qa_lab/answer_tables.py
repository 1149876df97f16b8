"""The user's own table, written back with answers, for checking an exam."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from qa_data.annotation import folded, stem
from qa_data.english import BASE_FORMS, FUNCTION_WORDS
from qa_data.errors import InputError
from qa_data.records import Question, label
from qa_data.tables import TABLE_SUFFIXES, read_table, write_table
from qa_lab import wording

if TYPE_CHECKING:
    from qa_lab.choice_model import Choice

_ANSWER = "model_answer"


def check_table(path: Path) -> None:
    if path.suffix.lower() not in TABLE_SUFFIXES:
        raise InputError(
            f"{path} is not named as a table; end it in {' or '.join(TABLE_SUFFIXES)}."
        )
    if path.is_file() and read_table(path, lambda cells: _ANSWER in cells) is None:
        raise InputError(
            f"{path} exists and is not an earlier table of answers; choose another name."
        )


def _stems(text: str) -> set[str]:
    words = set(re.findall(r"\w+", folded(text))) - FUNCTION_WORDS
    return {stem(BASE_FORMS.get(word, word)) for word in words}


def _covered(question: Question, prediction: "Choice") -> bool:
    """Whether the evidence holds half of the answer's own words, and one of the question's."""
    found, asked = _stems(" ".join(e.text for e in prediction.evidence)), _stems(question.question)
    answer = _stems(prediction.answer) - asked
    return 2 * len(answer & found) >= len(answer) and bool((asked or answer) & found)


def answer_rows(
    questions: Sequence[Question], predictions: Sequence["Choice"]
) -> list[dict[str, Any]]:
    rows = []
    for q, p in zip(questions, predictions, strict=True):
        options = {label(k): option for k, option in enumerate(q.options)}
        key = {} if q.answer is None else {"answer": label(q.answer)}
        own = dict(q.cells) or {"id": q.id, "question": q.question} | options | key
        quotes = (f"{e.text} [{wording.place(e.source, e.section, e.page)}]" for e in p.evidence)
        added = {
            _ANSWER: p.label,
            "model_answer_text": p.answer,
            "model_confidence": round(p.confidence, 4),
            "model_abstained": p.abstained,
            **({} if q.answer is None else {"model_agrees": p.choice == q.answer}),
            "model_covered": _covered(q, p),
            "model_evidence": "\n".join(quotes),
        }
        rows.append({name: v for name, v in own.items() if not name.startswith("model_")} | added)
    return rows


def doubts_first(rows: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """Disagreements with the key, the most confident first; then the rest, as they were."""
    return sorted(rows, key=lambda row: 1 if row["model_agrees"] else -row["model_confidence"])


def write_answers(path: Path, rows: Sequence[dict[str, Any]]) -> None:
    check_table(path)
    names = dict.fromkeys(name for row in rows for name in row)
    header = sorted(names, key=lambda name: name.startswith("model_"))
    write_table(path, [header, *([row.get(name, "") for name in header] for row in rows)])
