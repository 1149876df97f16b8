"""The records of a file: in JSON, JSON Lines or Parquet, or a table's rows if they hold lists."""

import ast
import csv
import io
import json
import re
from collections.abc import Sequence
from contextlib import suppress
from itertools import islice, zip_longest
from pathlib import Path
from typing import Any

from latent_svm.io.records import is_tag_list, word_key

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
    records = _records_in(values[0]) if len(values) == 1 else values
    return [_with_keys(record) for record in records if record is not None]


def _records_in(value: Any) -> list[Any]:
    """A file's one value is a list of records, their columns, an object around either, or one."""
    if isinstance(value, list) and isinstance(_with_keys(value), list):
        return value
    if not isinstance(value, dict):
        return [value]
    # pandas writes a column as an object, with the rows' indices as its keys.
    fields = {key: list(v.values()) if isinstance(v, dict) else v for key, v in value.items()}
    lists = {key: items for key, items in fields.items() if items and isinstance(items, list)}
    if (key := word_key(lists)) and isinstance(lists[key][0], list):
        columns = {name: items for name, items in lists.items() if len(items) == len(lists[key])}
        return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]
    inner = [items for items in lists.values() if isinstance(_with_keys(items[0]), dict)]
    is_a_record = word_key(value) or isinstance(value.get("data"), str | dict)
    return inner[0] if len(inner) == 1 and not is_a_record else [value]


def _with_keys(value: Any) -> Any:
    """spaCy pairs a text with its annotations, and NLTK pairs each word with its tag."""
    match value:
        case [str() as text, dict() as annotations]:
            return {"text": text, **annotations}
        case [_, *_] if all(isinstance(v, list) and [*map(type, v)] == [str, str] for v in value):
            return {"tokens": [word for word, _ in value], "tags": [tag for _, tag in value]}
    return value


def parquet_records(path: str) -> list[dict[str, Any]]:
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
    records: list[dict[str, Any]] = table.to_pylist()
    for key, feature in about.get("info", {}).get("features", {}).items():
        feature = feature[0] if isinstance(feature, list) else feature.get("feature", feature)
        if key not in table.column_names or not isinstance(feature.get("names"), list):
            continue
        names = dict(enumerate(feature["names"]))  # -1 stands for a tag that is not given
        for record in records:
            value = record[key]
            record[key] = [*map(names.get, value)] if isinstance(value, list) else names.get(value)
    return records


def list_delimiter(lines: Sequence[str]) -> str | None:
    """Find what separates the cells of a table with a sentence a row, or None for other files."""
    for delimiter in "\t,;":
        with suppress(csv.Error):
            if has_a_sentence_a_row(list(islice(csv.reader(lines, delimiter=delimiter), 20))):
                return delimiter
    return None


def has_a_sentence_a_row(rows: Sequence[Sequence[str]]) -> bool:
    """Tell whether a table has lists below its header, or has only words and their tags."""
    if not rows or len(rows[0]) < 2:
        return False
    has_lists = any(_is_list(cell) or is_tag_list(cell) for row in rows[1:20] for cell in row)
    return (has_lists and word_key(rows[0]) is not None) or _are_parallel(rows)


def _are_parallel(rows: Sequence[Sequence[str]]) -> bool:
    """Tell whether most rows have two cells, with several words in one and as many in the other."""
    first = [row for row in rows[:20] if any(row) and not any(map(_is_list, row))]
    sizes = [[len(cell.split()) for cell in row] for row in first]
    return 2 * sum(len(size) == 2 and size[0] == size[1] > 2 for size in sizes) > len(sizes) > 1


def csv_rows(path: str, text: str, delimiter: str) -> list[list[str]]:
    try:
        return list(csv.reader(io.StringIO(text, newline=""), delimiter=delimiter))
    except csv.Error as error:
        raise ValueError(f"{path} cannot be read as CSV ({error}); save it as JSON.") from None


def table_records(path: str, rows: Sequence[Sequence[str]]) -> list[dict[str, Any]]:
    """Read a table whose cells may hold lists, as JSON, Python or NumPy prints them."""
    are_parallel = _are_parallel(rows)
    header, *body = rows if word_key(rows[0]) else [("tokens", "tags"), *rows]
    records: list[dict[str, Any]] = []
    for number, row in enumerate(filter(any, body), 1):
        if len(row) > len(header):
            raise ValueError(f"{path}, record {number}: it has more cells than the header.")
        records.append(dict(zip_longest(header, row, fillvalue="")))
    for key in set(header):
        are_lists = all(record[key][:1] + record[key][-1:] in ("", "[]") for record in records)
        for record in records if are_lists or are_parallel else ():
            record[key] = _as_list(record[key]) if are_lists else record[key].split()
    return records


def _is_list(cell: str) -> bool:
    return cell.startswith(('["', "['", "[{", "[[")) and isinstance(_as_list(cell), list)


def _as_list(cell: str) -> Any:
    """NumPy prints no commas, so Python would take its items for one string."""
    with suppress(ValueError, SyntaxError):
        if re.fullmatch(r"\[[\s,]*\]", _ITEM.sub("", cell)):
            with suppress(ValueError):
                return json.loads(cell)
            return list(map(ast.literal_eval, _ITEM.findall(cell)))
        return json.loads(cell)
    return cell
