"""The records of a file: in JSON, JSON Lines or Parquet."""

import json
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from latent_svm.io.tagged.clues import word_key

_JSON_START = re.compile(r'\s*(\[\s*)?(\{\s*"[^"\n]*"\s*:|\[\s*"(?:[^"\\\n]|\\.)*"\s*,\s*\{)')
_JSON_SUFFIX = re.compile(r"(?i)\.(jsonl?|ndjson)(\.gz|\.bz2|\.xz)?$")
_NEXT = re.compile(r"\S")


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
