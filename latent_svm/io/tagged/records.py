"""Records of tagged text, made into columns.

A record is a sentence with its lists of tokens and tags, a text with spans, or one token.
"""

from collections.abc import Collection, Sequence
from typing import Any

from latent_svm.io.tagged.character_spans import KEEPS, tagged_sentences
from latent_svm.io.tagged.clues import TARGET_NAME, is_tag_list, word_key
from latent_svm.io.tagged.column_file import ColumnFile, Rows
from latent_svm.io.tagged.numbering import words_and_sentences
from latent_svm.io.tagged.span_records import Record, span_keys, text_key

_ENOUGH = 200  # records, which show what the keys hold


def parse_records(
    path: str, expected_names: Collection[str], answers: bool, format: str, records: Sequence[Any]
) -> ColumnFile:
    """Make columns of the records. Spans are looked at only if the `answers` are wanted."""
    for number, record in enumerate(records, 1):
        if not isinstance(record, dict):
            raise ValueError(
                f"{path}, record {number}: {record!r:.40} is not a JSON object such as "
                '{"tokens": [...], "tags": [...]}.'
            )
    if not records:
        return ColumnFile(path, format, (), 1, [], [])
    records = _with_lists(records)
    text = text_key(records)
    spans = span_keys(records) if text else []
    lists = [key for key, value in records[0].items() if _are_cells(value)]
    word = word_key(lists) or next((k for k in expected_names if k in lists and not spans), None)

    if word and (len(lists) > 1 or not spans):
        return _from_lists(path, format, records, word)
    if not spans and _is_a_token_each(records):
        return _from_tokens(path, format, records)
    if not text:
        raise ValueError(
            f"{path} has records with the keys {', '.join(records[0]):.80}. In JSON or Parquet, "
            'give each sentence its lists "tokens" and "tags", or its "text" and "spans".'
        )
    key = _one_of(path, spans, expected_names) if answers and spans else None
    keep = next((name for name in expected_names if name in KEEPS), None)
    sentences, faults = tagged_sentences(path, records, text, key, keep, key in expected_names)
    names = ("word", keep or key) if key else ("word",)
    return ColumnFile(path, format, names, len(names), sentences, faults)


def _with_lists(records: Sequence[Record]) -> Sequence[Record]:
    """Where a sentence has a tag for each word, cut any text of its words or tags at the spaces."""
    keys = {key for record in records[:_ENOUGH] for key in record if is_tag_list(record[key])}
    if not keys or not (word := word_key(records[0])):
        return records
    keys.add(word)
    return [
        {k: v.split() if k in keys and isinstance(v, str) else v for k, v in record.items()}
        for record in records
    ]


def _one_of(path: str, keys: list[str], expected_names: Collection[str]) -> str:
    named = [key for key in keys if key in expected_names] or keys
    if len(named) > 1:
        raise ValueError(
            f"{path} has spans under {' and '.join(named)}; name one, as in --column "
            f"tag={named[0]} (in Python, tag={named[0]!r})."
        )
    return named[0]


def _are_cells(value: Any) -> bool:
    return isinstance(value, list) and not any(isinstance(item, list | dict) for item in value)


def _cell(value: Any) -> str:
    return "" if value is None else str(value).strip(" ") or str(value)


def _is_a_token_each(records: Sequence[Record]) -> bool:
    key = word_key(records[0])
    words = [record.get(key) for record in records[:_ENOUGH]] if key else []
    return 2 * sum(isinstance(word, str) and " " not in word for word in words) > len(words) > 1


def _from_tokens(path: str, format: str, records: Sequence[Record]) -> ColumnFile:
    names = tuple(records[0])
    columns = [[_cell(record.get(name)) for record in records] for name in names]
    word, sentences = words_and_sentences(names, Rows([*range(1, len(records) + 1)], columns), {0})
    return ColumnFile(path, format, names, len(names), sentences, [], word)


def _from_lists(path: str, format: str, records: Sequence[Record], word: str) -> ColumnFile:
    """The columns are the words, and then each list that is as long as they are, or is of tags."""

    def is_column(key: str) -> bool:
        given = [r for r in records[:_ENOUGH] if _are_cells(r.get(key)) and _are_cells(r.get(word))]
        alike = sum(len(record[key]) == len(record[word]) for record in given)
        return bool(given) and (2 * alike > len(given) or bool(TARGET_NAME.fullmatch(key)))

    keys = dict.fromkeys(key for record in records[:_ENOUGH] for key in record if key != word)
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
    return ColumnFile(path, format, names, len(names), sentences, faults)
