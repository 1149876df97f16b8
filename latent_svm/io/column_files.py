"""Reading a file of tagged text in any format, and writing it again with other cells."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import chain
from os import PathLike

from latent_svm.io.conll import Sentence, parse_conll
from latent_svm.io.conll_rows import ColumnFile, Rows
from latent_svm.io.conllu import looks_like_conllu, parse_conllu
from latent_svm.io.lines import numbered_lines, text_as_written
from latent_svm.io.records import (
    csv_records,
    has_a_sentence_a_row,
    json_records,
    looks_like_json,
    parquet_records,
    parse_records,
)
from latent_svm.io.spreadsheets import (
    cells_of,
    csv_line,
    find_delimiter,
    unquoted,
    with_tabs,
    workbook_lines,
)
from latent_svm.io.tag_columns import mistyped_tags, tag_column
from latent_svm.text.schemes import marks_typed_spans

Cells = Mapping[int, Sequence[str]]  # by column, a cell for each word of a sentence
_NOT_GIVEN = ("", "_", "?", "-100")  # which a tagger may be told to take as missing tags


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
        found by the header and by what the columns hold. ``lsvm check`` shows the choice.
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
    words = file.word_column if word is None else file.column(word)
    at = tag_column(file, words) if tag is None else file.column(tag)
    counts = Counter(chain.from_iterable(columns[at] for _, columns in file.sentences))
    if at == words or counts.keys() <= {"_", ""}:
        raise ValueError(f"{path} has no tags at index {at}; name their column with tag=.")
    if marks_typed_spans(chain.from_iterable(c[words] for _, c in file.sentences[:100])):
        raise ValueError(f"{path} has tags at index {words}; name the columns with word= and tag=.")
    bad = {cell: fault for cell, fault in mistyped_tags(counts).items() if cell not in _NOT_GIVEN}
    for numbers, columns in file.sentences if bad else ():
        for number, cell in zip(numbers, columns[at], strict=True):
            if cell in bad:
                raise ValueError(f"{file.place(number)}: {bad[cell]}")
    if file.is_conllu:
        return [
            Sentence(columns[words], [None if t == "_" else t for t in columns[at]], columns)
            for _, columns in file.sentences
        ]
    return [Sentence(columns[words], list(columns[at]), columns) for _, columns in file.sentences]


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
    if name.lower().endswith((".parquet", ".pq")):
        return parse_records(name, "Parquet", parquet_records(name), expected_names, answers)
    if name.lower().endswith(".xlsx"):
        table = parse_conll(name, workbook_lines(name), expected_names, is_table=True)
        return _of_tokens(replace(table, format="spreadsheet"))
    lines = [line for _, line in numbered_lines(path, encoding)]
    if looks_like_json(name, lines):
        return parse_records(name, "JSON", json_records(name, lines), expected_names, answers)
    for separator in ",;\t" if lines else "":
        if separator in lines[0] and has_a_sentence_a_row(lines, separator):
            records = csv_records(name, text_as_written(path, encoding), separator)
            return parse_records(name, "CSV", records, expected_names, answers)
    if delimiter := find_delimiter(name, lines):
        lines = with_tabs(cells_of(line, delimiter) for line in lines)
        table = parse_conll(name, lines, expected_names, is_table=True)
        return _of_tokens(replace(table, format="CSV", delimiter=delimiter))
    lines = unquoted(lines)
    if looks_like_conllu(name, lines):
        return parse_conllu(name, lines)
    return parse_conll(name, lines, expected_names)


def _of_tokens(table: ColumnFile) -> ColumnFile:
    """Refuse a table whose rows are whole texts, such as one for classifying them."""
    words = [word for _, columns in table.sentences[:100] for word in columns[table.word_column]]
    if 2 * sum(word.count(" ") > 1 for word in words) > len(words):
        raise ValueError(
            f"The rows of {table.path} hold whole texts; a table such as CSV needs a token on each "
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
