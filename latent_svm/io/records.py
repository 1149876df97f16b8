"""Tagged text as records: in JSON, JSON Lines or Parquet, or a sentence a row in CSV.

A record is a sentence with its lists of tokens and tags, a text with spans, or one token.
"""

import ast
import csv
import io
import json
import re
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any

from latent_svm.io.character_spans import span_keys, tagged_sentences, text_of
from latent_svm.io.conll_rows import WORD_NAMES, ColumnFile, Layout, Rows
from latent_svm.io.numbering import words_and_sentences
from latent_svm.io.tag_columns import TARGET_NAME
from latent_svm.text.schemes import is_tag, standard

Record = dict[str, Any]
_Table = tuple[tuple[str, ...], list[Rows], list[tuple[int, str]]]  # names, sentences and faults

_JSON_START = re.compile(r'\s*(\[\s*)?(\{\s*"[^"\n]*"\s*:|\[\s*"(?:[^"\\\n]|\\.)*"\s*,\s*\{)')
_JSON_SUFFIX = re.compile(r"(?i)\.(jsonl?|ndjson)(\.gz|\.bz2|\.xz)?$")
_NEXT = re.compile(r"\S")
_ITEM = re.compile(r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|-?[0-9]+""")


def looks_like_json(path: str, lines: Sequence[str]) -> bool:
    start = "\n".join(line[:10_000] for line in lines[:20]).lstrip()
    has_brackets = re.search(r"(?m)^[\[{]", start)
    return bool(_JSON_START.match(start) or (_JSON_SUFFIX.search(path) and has_brackets))


def json_records(path: str, lines: Sequence[str]) -> list[Any]:
    """Read values that follow each other, or one that holds the records or their columns."""
    text, decoder, at = "\n".join(lines), json.JSONDecoder(), 0
    values: list[Any] = []
    while found := _NEXT.search(text, at):
        try:
            value, at = decoder.raw_decode(text, found.start())
        except json.JSONDecodeError as error:
            raise ValueError(
                f"{path}, line {error.lineno}: this is not JSON ({error.msg}); correct it."
            ) from None
        values.append(value)
    if len(values) == 1 and isinstance(only := values[0], dict) and text_of(only) is None:
        lists = {key: value for key, value in only.items() if value and isinstance(value, list)}
        inner = [value for value in lists.values() if isinstance(value[0], dict)]
        columns = {key: value for key, value in lists.items() if isinstance(value[0], list)}
        if _word_key(columns) and len(set(map(len, columns.values()))) == 1:
            rows = zip(*columns.values(), strict=True)
            values = [dict(zip(columns, row, strict=True)) for row in rows]
        elif len(inner) == 1 and not _word_key(lists):
            values = inner[0]
    elif len(values) == 1 and isinstance(values[0], list) and not _is_pair(values[0]):
        values = values[0]
    return [{"text": value[0], **value[1]} if _is_pair(value) else value for value in values]


def _is_pair(value: Any) -> bool:
    """spaCy's examples are pairs of a text and its annotations."""
    return isinstance(value, list) and list(map(type, value)) == [str, dict]


def parquet_records(path: str) -> list[Record]:
    """Read the rows. Numbered tags get the names that Hugging Face keeps in the metadata."""
    try:
        from pyarrow import ArrowException, parquet
    except ImportError:
        raise ValueError(f"To read {path}, run: pip install 'latent-svm[parquet]'") from None
    with Path(path).open("rb") as file:
        try:
            table = parquet.ParquetFile(file).read()
            about = json.loads((table.schema.metadata or {}).get(b"huggingface", "{}"))
        except (ArrowException, OSError, ValueError):
            raise ValueError(f"{path} is damaged or not Parquet; download it again.") from None
    records: list[Record] = table.to_pylist()
    for key, feature in about.get("info", {}).get("features", {}).items():
        feature = feature[0] if isinstance(feature, list) else feature.get("feature", feature)
        if key not in table.column_names or not isinstance(feature.get("names"), list):
            continue
        names = dict(enumerate(feature["names"]))  # -1 stands for a tag that is not given
        for record in records:
            value = record[key]
            record[key] = [*map(names.get, value)] if isinstance(value, list) else names.get(value)
    return records


def has_a_sentence_a_row(lines: Sequence[str], delimiter: str) -> bool:
    """Tell whether a table with a header has lists in its cells."""
    with suppress(csv.Error):
        header, *rows = islice(csv.reader(lines, delimiter=delimiter), 20)
        cells = (cell for row in rows for cell in row)
        return bool(_word_key(header)) and any(_is_list(c) or _is_tag_list(c) for c in cells)
    return False


def csv_records(path: str, text: str, delimiter: str) -> list[Record]:
    """Read cells that hold lists, as JSON, Python or NumPy prints them, or with spaces between."""
    try:
        rows = list(csv.DictReader(io.StringIO(text, newline=""), delimiter=delimiter, restval=""))
    except csv.Error as error:
        raise ValueError(f"{path} cannot be read as CSV ({error}); save it as JSON.") from None
    if extra := [number for number, row in enumerate(rows, 1) if None in row]:
        raise ValueError(f"{path}, record {extra[0]}: it has more cells than the header.")
    rows = [row for row in rows if any(row.values())]
    records: list[Record] = [{} for _ in rows]
    keys = list(rows[0]) if rows else []
    spaced = [key for key in keys if any(_is_tag_list(row[key]) for row in rows)]
    for key in keys:
        are_lists = all(not row[key] or row[key][0] + row[key][-1] == "[]" for row in rows)
        for record, row in zip(records, rows, strict=True):
            if spaced and (key in spaced or key == _word_key(keys)):
                record[key] = row[key].split()
            else:
                record[key] = _as_list(row[key]) if are_lists else row[key]
    return records


def _is_list(cell: str) -> bool:
    return cell.startswith(('["', "['", "[{", "[[")) and isinstance(_as_list(cell), list)


def _is_tag_list(cell: str) -> bool:
    return " " in cell.strip() and all(is_tag(standard(part)) for part in cell.split())


def _as_list(cell: str) -> Any:
    """NumPy prints no commas, so Python would take its items for one string."""
    with suppress(ValueError, SyntaxError):
        if re.fullmatch(r"\[[\s,]*\]", _ITEM.sub("", cell)):
            with suppress(ValueError):
                return json.loads(cell)
            return list(map(ast.literal_eval, _ITEM.findall(cell)))
        return json.loads(cell)
    return cell


def parse_records(
    path: str, format: str, records: Sequence[Any], expected_names: Collection[str], answers: bool
) -> ColumnFile:
    """Make columns of the records. Spans are looked at only if the `answers` are wanted."""
    for number, record in enumerate(records, 1):
        if not isinstance(record, dict):
            raise ValueError(
                f"{path}, record {number}: {record!r:.40} is not a JSON object such as "
                '{"tokens": [...], "tags": [...]}.'
            )
    first, word = records[0] if records else {}, 0
    lists = [key for key, value in first.items() if _are_cells(value)]
    spans = span_keys(records) if text_of(first) is not None else []
    key = _word_key(lists) or next((k for k in expected_names if k in lists and not spans), None)
    if key and not (spans and len(lists) == 1):
        names, sentences, faults = _from_lists(records, key)
    elif not spans and _is_a_token_each(records):
        names, faults = tuple(first), []
        columns = [[_cell(record.get(name)) for record in records] for name in names]
        word, sentences = words_and_sentences(names, [Rows([*range(1, len(records) + 1)], columns)])
    elif text_of(first) is not None or not records:
        key = _one_of(path, spans, expected_names) if answers and spans else None
        names = ("word", key) if key else ("word",)
        sentences, faults = tagged_sentences(path, records, key)
    else:
        raise ValueError(
            f"{path} has records with the keys {', '.join(first):.80}. In JSON or Parquet, give "
            'each sentence its lists "tokens" and "tags", or its "text" and "spans".'
        )
    layout = Layout("\t", len(names))
    return ColumnFile(path, format, [], layout, names, None, word, sentences, faults, "record")


def _one_of(path: str, keys: list[str], expected_names: Collection[str]) -> str:
    named = [key for key in keys if key in expected_names] or keys
    if len(named) > 1:
        raise ValueError(
            f"{path} has spans under {' and '.join(named)}; name one, as in --column "
            f"tag={named[0]} (in Python, tag={named[0]!r})."
        )
    return named[0]


def _word_key(keys: Collection[str]) -> str | None:
    folded = {key.casefold(): key for key in keys}
    return next((folded[name] for name in (*WORD_NAMES, "sentence") if name in folded), None)


def _are_cells(value: Any) -> bool:
    return isinstance(value, list) and not any(isinstance(item, list | dict) for item in value)


def _cell(value: Any) -> str:
    return "" if value is None else str(value).strip(" ") or str(value)


def _is_a_token_each(records: Sequence[Record]) -> bool:
    key = _word_key(records[0]) if records else None
    words = [record.get(key) for record in records[:200]] if key else []
    return 2 * sum(isinstance(word, str) and " " not in word for word in words) > len(words) > 1


def _from_lists(records: Sequence[Mapping[str, Any]], word: str) -> _Table:
    """The columns are the words, and then each list that is as long as they are, or is of tags."""

    def is_column(key: str) -> bool:
        given = [r for r in records[:200] if _are_cells(r.get(key)) and _are_cells(r.get(word))]
        alike = sum(len(record[key]) == len(record[word]) for record in given)
        return bool(given) and (2 * alike > len(given) or bool(TARGET_NAME.fullmatch(key)))

    keys = dict.fromkeys(key for record in records[:200] for key in record if key != word)
    names = (word, *filter(is_column, keys))
    sentences, faults = [], []
    for number, record in enumerate(records, 1):
        if lacking := [name for name in names if not _are_cells(record.get(name))]:
            faults.append((number, f"it has no list {lacking[0]}; give it one."))
        elif uneven := [name for name in names if len(record[name]) != len(record[word])]:
            counts = f"{len(record[word])} {word} but {len(record[uneven[0]])} {uneven[0]}"
            faults.append((number, f"it has {counts}; give one for each."))
        elif record[word]:
            columns = [list(map(_cell, record[name])) for name in names]
            sentences.append(Rows([number] * len(record[word]), columns))
    return names, sentences, faults
