"""The command that says what a file of examples holds, and lists its faults."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from pkgutil import resolve_name
from typing import Annotated, Any

from typer import Argument, Context

from lsvm.commands import options
from lsvm.outputs import show
from lsvm.tasks import FILE_TASKS
from qa_data import InputError
from qa_data.files import decoding
from qa_data.questions import QuestionLayout

Inspection = tuple[Mapping[str, Any], Iterable[str]]  # a report, and lines on what the file holds


def check(
    context: Context,
    file: Annotated[Path, Argument(metavar="FILE", help="Examples, or a folder of splits.")],
    answer_format: options.AnswerFormat = None,
    columns: options.Columns = None,
    sheet: options.Sheet = None,
    encoding: options.Encoding = None,
    as_json: options.Json = False,
) -> None:
    """Say what a file of examples holds, and list every bad row."""
    given = options.reading_flags(context.params)
    report, lines = _inspect(file, given, encoding)
    faults, warnings = report["faults"], (f"Warning: {w}" for w in report.get("warnings", ()))
    show(as_json, report, [*lines, *warnings, *(faults or ["No bad rows."])])
    if faults:
        raise InputError(
            faults[0]
            if len(faults) == 1
            else f"{file} has {len(faults):,} faults; mend those listed."
        )


def _inspect(path: Path, given: Mapping[str, Any], encoding: str | None) -> Inspection:
    """Read the file as questions, unless that fails and another task knows its format.

    Questions come first because they need no model, and importing the tasks takes seconds.
    """
    from qa_data.datasets import inspect

    try:
        layout = QuestionLayout(
            given.get("answer_format", "auto"),
            tuple(given.get("columns", ())),
            given.get("sheet", ""),
        )
        with decoding(encoding):
            report = inspect(path, layout)
    except InputError:  # the file's name or its columns may be another task's
        if found := _by_its_task(path, given, encoding):
            return found
        raise
    in_doubt = report["faults"] or _has_spans_too(report, path)
    if in_doubt and (found := _by_its_task(path, given, encoding)):
        return found
    return report, _question_lines(report)


def _has_spans_too(report: Mapping[str, Any], path: Path) -> bool:
    """Prodigy's records have a text and an answer, and so pass for quiz bowl."""
    is_quiz_bowl = report["files"][0]["format"] == "quiz bowl"
    return bool(is_quiz_bowl and resolve_name(FILE_TASKS["tagging"]).recognises(path))


def _by_its_task(path: Path, given: Mapping[str, Any], encoding: str | None) -> Inspection | None:
    from qa_lab.tasks import DataPaths

    kinds = list(map(resolve_name, reversed(FILE_TASKS.values())))
    # Of two tasks that know the format, one that has the given settings comes first.
    kinds.sort(key=lambda kind: not given.keys() <= kind.settings_type.model_fields.keys())
    for kind in kinds:
        if path.exists() and _recognises(kind, path, encoding):
            task = kind.of(DataPaths(encoding=encoding), given)
            try:
                with decoding(encoding):
                    found: Inspection = task.inspect(path)
            except InputError as fault:
                return {"task": task.name, "faults": [str(fault)]}, []
            return found
    return None


def _recognises(kind: Any, path: Path, encoding: str | None) -> bool:
    """Any bytes are Latin-1, so a file in the wrong encoding reaches the reader that says so."""
    for name in (encoding, "latin-1"):
        with decoding(name):
            if kind.recognises(path):
                return True
    return False


def _question_lines(report: Mapping[str, Any]) -> Iterator[str]:
    for part in report["files"]:
        yield f"{part['file']}: {part['format'] or 'not read'}"
        yield f"  {'questions':<16}{part['questions']:,}, {part['answered']:,} with an answer"
        counts = {
            "passages": part["passages"],
            "splits": _counts(part["splits"], "{name} {count:,}"),
            "options": _counts(part["options"], "{count:,} with {name}"),
            "answers": _counts(part["answers"], "{name} {count:,}"),
        }
        yield from (f"  {name:<16}{text}" for name, text in counts.items() if text)
        yield f"  {'duplicates':<16}{_first(['='.join(ids) for ids in part['duplicates']])}"
    for both in report["overlap"]:
        shared = f"{len(both['questions'])} questions, {both['passages']} passages"
        ids = f" ({_first(both['questions'])})" if both["questions"] else ""
        yield f"In both {' and '.join(both['splits'])}: {shared}{ids}"


def _counts(counts: Mapping[str, int], form: str) -> str:
    first = list(counts.items())[:12]
    return ", ".join(form.format(name=name, count=count) for name, count in first)


def _first(names: Sequence[str]) -> str:
    shown = ", ".join(names[:8]) or "none"
    return f"{shown} and {len(names) - 8} more" if len(names) > 8 else shown
