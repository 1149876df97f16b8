"""Chooses the reader of a question file by its suffix and its first lines."""

import json
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, suppress
from dataclasses import replace
from itertools import islice, takewhile
from typing import Any

from qa_data.errors import InputError, at_line
from qa_data.files.json_lines import fields_of, json_rows, object_of, value_of
from qa_data.files.opening import LARGEST_FILE, File, plain_name, read_bytes, suffix_of, too_large
from qa_data.files.text import limited_lines, read_lines
from qa_data.files.word import read_paragraphs
from qa_data.questions import mctest
from qa_data.questions.building import Fields, QuestionFile
from qa_data.questions.layout import QuestionLayout
from qa_data.questions.layouts import (
    data_sets,
    exam_text,
    gift,
    quiz_tools,
    text2qti,
    text2qti_lines,
)
from qa_data.questions.records import Question
from qa_data.questions.tables import Table, read_bare_rows, read_table
from qa_data.runtime import require

Read = tuple[str, list[Question]]  # the format's name, and the questions
Lines = Sequence[tuple[int, str]]
# Each gives the rows that a row of its layout stands for, and None for any other row.
_LAYOUTS = (
    data_sets.race_rows,
    data_sets.multirc_rows,
    data_sets.wrapped_rows,
    data_sets.dream_rows,
    data_sets.medqa_rows,
    quiz_tools.kahoot_rows,
    quiz_tools.quizizz_rows,
    data_sets.sciq_rows,
)
_TOP = 20  # lines
_NAME_IT = "add one, or name yours with --column question=NAME"


_BATCH = 64  # rows


def _usual_rows(row: Fields) -> list[Fields]:
    for rows_of in _LAYOUTS:
        if (rows := rows_of(row)) is not None:
            return [inner for outer in rows for inner in _usual_rows(outer)]
    return [row]


def _json_rows(line: str) -> Iterable[Fields]:
    value = value_of(line)
    if isinstance(value, list) and (rows := data_sets.dream_dialogue_rows(value)) is not None:
        return rows
    return _usual_rows(fields_of(value))


def _from_json(source: QuestionFile, rows: Lines) -> list[Question]:
    if rows and source.layout.columns:
        names: list[str] = []
        for _, row in rows:
            with suppress(InputError):  # reported below, with its line
                names += object_of(row)
        with at_line(source.file, rows[0][0], source.unit):
            source.layout.check_names(names)
    return source.questions(rows, _json_rows)


def _json(source: QuestionFile) -> Read:
    return "JSON", _from_json(source, list(json_rows(source.file, read_lines(source.file))))


def _parquet(source: QuestionFile) -> Read:
    return "Parquet", _from_json(replace(source, unit="row"), list(_parquet_rows(source.file)))


def _gift(source: QuestionFile) -> Read:
    return "GIFT", source.questions(gift.blocks(read_lines(source.file)), gift.rows_of)


def _word(source: QuestionFile) -> Read:
    """Read an exam in Word. Its lines are its paragraphs, with a blank one after each heading."""
    parts = (f"{p.text}\n" if p.is_heading else p.text for p in read_paragraphs(source.file))
    texts = (line for part in parts for line in part.split("\n"))
    return "exam in Word", _exam(source, list(enumerate(texts, 1)))


def _exam(source: QuestionFile, lines: Lines) -> list[Question]:
    """Read a typed exam. A quiz that bends text2qti's rules is one too, without its feedback."""
    entries = text2qti_lines.entries_of(lines)
    if text2qti_lines.is_text2qti(source.file, entries):
        if text2qti_lines.is_well_formed(entries):
            return source.questions(text2qti.questions_in(entries), text2qti.rows_of)
        lines = text2qti_lines.visible_lines(entries)
    typed = exam_text.typed_questions(source.file, lines, source.answers)
    if not typed:
        raise InputError(
            f"{source.file} has no question with options; put those on lines that begin with "
            "A., B. and so on."
        )
    return source.questions(typed, exam_text.rows_of)


def _from_table(source: QuestionFile, table: Table) -> Read:
    def rows_of(cells: Any) -> list[Fields]:
        return _usual_rows(table.named(cells))

    with at_line(source.file, table.header_line):
        source.layout.check_names(table.header)
    return table.form, source.questions(table.rows, rows_of, table.named)


def _table_or_text(source: QuestionFile) -> Read:
    file, layout = source.file, source.layout

    def is_header(cells: list[str]) -> bool:
        return layout.is_header(cells) or quiz_tools.is_kahoot_header(cells)

    if mctest.mctest_variant(file):
        return "MCTest", mctest.read_file(file, source.answers)
    if suffix_of(file) == ".txt" and _opens_as_gift(file):
        return _gift(source)
    if suffix_of(file) == ".txt" and _opens_as_exam(file, is_header):
        return _without_header(source)
    if table := read_table(file, is_header, layout.sheet, layout.any_sheet):
        return _from_table(source, table)
    if suffix_of(file) == ".xlsx":
        raise InputError(f'No sheet of {file} has a header with a column "question"; {_NAME_IT}.')
    return _without_header(source)


def _opens_as_gift(file: File) -> bool:
    with closing(limited_lines(file)) as lines:
        return gift.is_moodle_export(list(islice(lines, _TOP)))


def _opens_as_exam(file: File, is_header: Callable[[list[str]], bool]) -> bool:
    """Tell whether an exam comes first. Its key's heading may pass for a table's header."""
    with closing(limited_lines(file)) as lines:
        top = islice(lines, _TOP)
        above = list(
            takewhile(lambda line: not is_header(re.split("[,\t;|]", line[1], maxsplit=300)), top)
        )
    return exam_text.is_exam(above)


def _without_header(source: QuestionFile) -> Read:
    """Read MCTest, RACE, GIFT, a typed exam, MMLU, or AI2's lines of question, tab, key."""
    file, layout, lines = source.file, source.layout, read_lines(source.file)
    filled = [(number, line) for number, line in lines if line.strip()]
    first, is_text = filled[0][1].rstrip() if filled else "", suffix_of(file) == ".txt"
    tabs, named = first.count("\t"), layout.columns and not layout.any_columns
    if suffix_of(file) != ".csv" and not named and (tabs >= 8 or first.startswith("*" * 10)):
        return "MCTest", mctest.read_file(file, source.answers)
    if suffix_of(file) == ".tsv" and any(mctest.is_story(line) for _, line in filled[:_TOP]):
        return "MCTest", mctest.read_file(file, source.answers)
    if is_text and re.match(r'\s*\{\s*("|$)', first):
        return _json(source)
    if is_text and gift.is_gift(lines) and not exam_text.is_exam(lines):
        return _gift(source)
    if is_text and (exam_text.is_exam(lines) or text2qti_lines.follows_the_rules(lines)):
        return "exam in text", _exam(source, lines)
    other_mark = re.search(r"\(B\).*[;,][A-E]$", first[-1000:])
    if filled and (suffix_of(file) == ".csv" or tabs > 1 or other_mark or named):
        rows = [] if named else read_bare_rows(file, lines, data_sets.is_mmlu_row)
        if header := data_sets.mmlu_header([cells for _, cells in rows]):
            keyed = replace(source, layout=_with_labels(layout))
            return _from_table(keyed, Table("MMLU's table", 1, header, rows))
        raise InputError(f'{file} has no header with a column "question"; {_NAME_IT}.')
    prefix = plain_name(file).stem.rpartition("-")[2].lower() + "."
    keyed = replace(source, layout=_with_labels(layout), id_prefix=prefix)
    return "question, tab, key", data_sets.with_grades(
        file, keyed.questions(filled, _question_and_key)
    )


def _with_labels(layout: QuestionLayout) -> QuestionLayout:
    return QuestionLayout("label" if layout.answer_format == "auto" else layout.answer_format)


def _question_and_key(line: str) -> list[Fields]:
    text, _, key = line.rstrip().partition("\t")
    if text.startswith('"') and text.endswith('"') and '"' not in text[1:-1].replace('""', ""):
        text = text[1:-1].replace('""', '"')  # a spreadsheet's quoting
    return [{"question": text, "answer": key.strip('"')}]


READERS: dict[str, Callable[[QuestionFile], Read]] = {
    ".jsonl": _json,
    ".ndjson": _json,
    ".json": _json,
    ".csv": _table_or_text,
    ".xlsx": _table_or_text,
    ".tsv": _table_or_text,
    ".txt": _table_or_text,
    ".parquet": _parquet,
    ".docx": _word,
    ".gift": _gift,
}


def _parquet_rows(file: File) -> Iterator[tuple[int, str]]:
    """Yield each row as a line of JSON, after its number. Binary data is left out."""
    require("parquet", "pyarrow")
    import pyarrow
    from pyarrow import parquet

    content, size = pyarrow.BufferReader(read_bytes(file)), 0
    try:
        batches = parquet.ParquetFile(content).iter_batches(_BATCH)
        for number, row in enumerate((row for batch in batches for row in batch.to_pylist()), 1):
            line = json.dumps(row, default=lambda v: None if isinstance(v, bytes) else str(v))
            if (size := size + len(line)) > LARGEST_FILE:
                raise too_large(file)
            yield number, line
    except (pyarrow.ArrowException, OSError, UnicodeError):
        raise InputError(f"{file} is damaged or not Parquet; copy or download it again.") from None
