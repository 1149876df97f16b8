"""Reading a file of tagged text in any format, and writing it again with other cells."""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import chain
from os import PathLike
from typing import Any

from latent_svm.io.conll import Sentence, parse_conll
from latent_svm.io.conll_rows import ColumnFile, Rows
from latent_svm.io.conllu import looks_like_conllu, parse_conllu
from latent_svm.io.lines import numbered_lines, text_as_written
from latent_svm.io.record_files import (
    csv_rows,
    has_a_sentence_a_row,
    json_records,
    list_delimiter,
    looks_like_json,
    parquet_records,
    table_records,
)
from latent_svm.io.records import parse_records
from latent_svm.io.spreadsheets import (
    cells_of,
    csv_line,
    find_delimiter,
    unquoted,
    with_tabs,
    workbook_rows,
)
from latent_svm.io.tag_columns import blank_for_outside, cell_faults, tag_column

Cells = Mapping[int, Sequence[str]]  # by column, a cell for each word of a sentence
_AFTER_A_LANGUAGE = re.compile(r"[a-z]{2,3}(-[a-z]+)*:.")


def read_tagged(
    path: str | PathLike[str],
    *,
    word: int | str | None = None,
    tag: int | str | None = None,
    encoding: str | None = None,
) -> list[Sentence]:
    """Read the words and tags of an annotated corpus, as ``lsvm train tagging`` reads them.

    Parameters
    ----------
    path : str or path
        CoNLL, CoNLL-U or CoNLL-U Plus; a table with a token a row; lists of tokens and tags in
        JSON, JSON Lines or Parquet; or texts with spans, as doccano and Label Studio export them.
    word, tag : int or str, optional
        The columns of the words and the tags: an index from 0, or a name. By default they are
        found by the header and by what the columns hold. ``lsvm check`` shows the choice. Of spans
        that overlap, ``tag="longest"`` or ``tag="shortest"`` says which to keep.
    encoding : str, optional
        As for `read_conll`.

    Returns
    -------
    list of sentences
        Each has the lists ``words`` and ``tags``, and ``columns``, with such a list for every
        column. A tag that CoNLL-U gives as ``_`` is None.

    Raises
    ------
    ValueError
        If the file has no tags, two columns that may be the tags, or a bad row, whose line or
        record the message gives.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> path = pathlib.Path(tempfile.mkdtemp(), "train.conll")
    >>> _ = path.write_text("Ada B-PER\\nwrote O\\n")
    >>> [(sentence.words, sentence.tags) for sentence in read_tagged(path)]
    [(['Ada', 'wrote'], ['B-PER', 'O'])]
    """
    file = read_columns(path, [name for name in (word, tag) if isinstance(name, str)], encoding)
    file.check()
    if not file.sentences:
        raise ValueError(f"{path} holds no sentence; check that it is the right file.")
    at_words = file.word_column if word is None else file.column(word)
    at_tags = tag_column(file, at_words, None if tag is None else file.column(tag))
    for number, fault in cell_faults(file, at_words, at_tags):
        raise ValueError(f"{file.place(number)}: {fault}")
    unknown = "_" if file.is_conllu else None
    found = zip(words_in(file, at_words), tags_in(file, at_tags), file.sentences, strict=True)
    return [
        Sentence(words, [None if tag == unknown else tag for tag in tags], rows.columns)
        for words, tags, rows in found
    ]


def words_in(file: ColumnFile, column: int) -> list[list[str]]:
    """Give each sentence's words, less a language such as `en:` if every word starts with one."""
    sentences = file.cells(column)
    if all(map(_AFTER_A_LANGUAGE.match, chain.from_iterable(sentences))):  # as in WikiANN
        return [[word.partition(":")[2] for word in words] for words in sentences]
    return sentences


def tags_in(file: ColumnFile, column: int) -> list[list[str]]:
    """Give each sentence's tags, with O in place of any sign that the file writes for it."""
    sentences = file.cells(column)
    if sign := blank_for_outside(file.counts(column)):
        return [["O" if tag == sign else tag for tag in tags] for tags in sentences]
    return sentences


def read_columns(
    path: str | PathLike[str],
    expected_names: Collection[str] = (),
    encoding: str | None = None,
    answers: bool = True,
) -> ColumnFile:
    """Read any format as columns. Bad rows are listed in the result, whose `check` raises.

    Unless the `answers` are wanted, a text is cut without regard to its spans.
    """
    name = str(path)

    def of_records(format: str, records: list[Any]) -> ColumnFile:
        return parse_records(name, format, records, expected_names, answers)

    if name.lower().endswith((".parquet", ".pq")):
        return of_records("Parquet", parquet_records(name))
    if name.lower().endswith(".xlsx"):
        rows = workbook_rows(name)
        if has_a_sentence_a_row(rows):
            return of_records("spreadsheet", table_records(name, rows))
        return replace(_table_of_tokens(name, rows, expected_names), format="spreadsheet")
    lines = [line for _, line in numbered_lines(path, encoding)]
    if looks_like_json(name, lines):
        return of_records("JSON", json_records(name, lines))
    if delimiter := list_delimiter(lines):
        rows = csv_rows(name, text_as_written(path, encoding), delimiter)
        return of_records("CSV", table_records(name, rows))
    if delimiter := find_delimiter(name, lines):
        rows = [cells_of(line, delimiter) for line in lines]
        table = _table_of_tokens(name, rows, expected_names)
        return replace(table, format="CSV", delimiter=delimiter)
    lines = unquoted(lines)
    if looks_like_conllu(name, lines):
        return parse_conllu(name, lines)
    return parse_conll(name, lines, expected_names)


def _table_of_tokens(path: str, rows: list[list[str]], names: Collection[str]) -> ColumnFile:
    """Read a token a row. A table of whole texts, such as one for classifying them, is refused."""
    table = parse_conll(path, with_tabs(rows), names, is_table=True)
    words = [word for _, columns in table.sentences[:100] for word in columns[table.word_column]]
    if 2 * sum(word.count(" ") > 1 for word in words) > len(words):
        raise ValueError(
            f"The rows of {path} hold whole texts; a table such as CSV needs a token on each "
            "row, or a tag for each word. For prose, add --text."
        )
    return table


def rewritten(
    file: ColumnFile, changes: Sequence[tuple[Rows, Cells]], new_name: str = "tag"
) -> Iterator[str]:
    """Yield the file's lines, with these cells in these sentences.

    Comments, multiword tokens and empty nodes stay as they are. The column after the last is a new
    one, which a header row calls `new_name`.
    """
    separator = "\t" if file.is_conllu else file.layout.separator or "\t"
    changed: dict[int, str] = {}
    for rows, cells in changes:
        columns = dict(enumerate(rows.columns)) | dict(cells)
        lines = map(separator.join, zip(*columns.values(), strict=True))
        changed.update(zip(rows.numbers, lines, strict=True))
    if file.header is not None and any(file.layout.width in cells for _, cells in changes):
        changed[file.header] = separator.join([*file.names, new_name])
    written = (changed.get(number, line) for number, line in enumerate(file.lines, 1))
    if file.delimiter:
        written = (csv_line(line, file.delimiter) for line in written)
    yield from _strictly_spaced(written) if file.is_conllu else written


def _strictly_spaced(lines: Iterable[str]) -> Iterator[str]:
    """The official scorer wants one empty line after each sentence, and no comment at the end."""
    waiting: list[str] = []
    in_sentence = False
    for line in chain(lines, [""]):
        if not line.strip():
            yield from [""] if in_sentence else []
            in_sentence = False
        elif line[0] == "#":
            waiting.append(line)
        else:
            yield from [*waiting, line]
            waiting, in_sentence = [], True
