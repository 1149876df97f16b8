"""The public readers of tagged text, and the choice of a file's format."""

from collections.abc import Collection
from dataclasses import replace
from functools import partial
from os import PathLike

from latent_svm.io.lines import numbered_lines, text_as_written
from latent_svm.io.tagged import record_files, spreadsheets
from latent_svm.io.tagged.cells import cell_faults, tags_in, words_in
from latent_svm.io.tagged.column_file import ColumnFile, Sentence
from latent_svm.io.tagged.conllu import ParsedSentence, looks_like_conllu, parse_conllu, with_heads
from latent_svm.io.tagged.records import parse_records
from latent_svm.io.tagged.tag_columns import span_columns, tag_column
from latent_svm.io.tagged.token_lines import parse_conll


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
    file.refuse(file.faults)
    if not file.sentences:
        raise ValueError(f"{path} holds no sentence; check that it is the right file.")
    word = file.word_column if word is None else file.column(word)
    tag = tag_column(file, word, None if tag is None else file.column(tag))
    file.refuse(cell_faults(file, word, tag))
    unknown = "_" if file.is_conllu else None
    found = zip(words_in(file, word), tags_in(file, tag), file.sentences, strict=True)
    return [
        Sentence(words, [None if cell == unknown else cell for cell in tags], rows.columns)
        for words, tags, rows in found
    ]


def read_conll(
    path: str | PathLike[str], *, tag: int | str | None = None, encoding: str | None = None
) -> list[Sentence]:
    """Read a file with a token on each line and a blank line after each sentence.

    The columns are separated by spaces or by tabs; with tabs, a word may hold spaces. The words are
    the first column that holds neither tags nor the numbers of tokens or sentences. Comments,
    ``-DOCSTART-`` lines, titles and a header are passed over, while ``#`` and ``#hashtag`` are
    tokens like any other. `read_tagged` also finds the tags' column, and reads other formats.

    Parameters
    ----------
    path : str or path
        The file. It may be compressed by gzip, bzip2 or xz.
    tag : int or str, optional
        The column of the tags: an index from 0, or a name in the header row. By default it is the
        last, or one with tags of spans if the words are last.
    encoding : str, optional
        Python's name for the file's encoding, such as ``"latin-1"``. By default it is UTF-8, or
        UTF-16 if the file starts with that byte-order mark.

    Returns
    -------
    list of sentences
        Each has the lists ``words`` and ``tags``, as they are written, and ``columns``, with such a
        list for every column. ``tags`` is None if the file has only words.

    Raises
    ------
    ValueError
        If a row has more or fewer columns than the others, or may be a header or a comment as well
        as a token while `tag` is not given. The message gives its line.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> path = pathlib.Path(tempfile.mkdtemp(), "train.txt")
    >>> _ = path.write_text("Ada NNP B-PER\\nwrote VBD O\\n")
    >>> (sentence,) = read_conll(path)
    >>> sentence.words, sentence.tags, sentence.columns[1]
    (['Ada', 'wrote'], ['B-PER', 'O'], ['NNP', 'VBD'])
    """
    lines = spreadsheets.unquoted(_lines(path, encoding))
    file = parse_conll(str(path), lines, [tag] if isinstance(tag, str) else [])
    file.refuse([*file.faults, *file.doubts] if tag is None else file.faults)
    if not file.sentences:
        return []
    at = file.column(-1 if tag is None else tag)
    if tag is None and at == file.word_column:
        at = max(span_columns(file), default=at)
    has_tags = tag is not None or at != file.word_column
    return [
        Sentence(columns[file.word_column], columns[at] if has_tags else None, columns)
        for _, columns in file.sentences
    ]


def read_conllu(
    path: str | PathLike[str], *, tag: int | str = "UPOS", encoding: str | None = None
) -> list[ParsedSentence]:
    """Read the sentences of a CoNLL-U file.

    A sentence holds its syntactic words, without empty nodes. Its list ``words`` also remembers the
    file's spacing and multiword tokens, from which a `Tagger` or a `Parser` learns to cut text.

    Parameters
    ----------
    path : str or path
        The file. It may be compressed by gzip, bzip2 or xz.
    tag : str or int, default="UPOS"
        The column of the tags: its name, such as ``"XPOS"``, or its index from 0.
    encoding : str, optional
        As for `read_conll`.

    Returns
    -------
    list of sentences
        Each has the lists ``words``, ``tags``, ``heads`` and ``relations``, and ``columns``, with a
        list for each of the ten columns. A head is a word's number from 1, 0 for the root, or None
        where the file has ``_``.

    Raises
    ------
    ValueError
        If a row lacks a column, its word is out of sequence, or its head is not in the sentence.
        The message gives its line.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> path = pathlib.Path(tempfile.mkdtemp(), "train.conllu")
    >>> rows = ["1 Ada _ PROPN _ _ 2 nsubj _ _", "2 wrote _ VERB _ _ 0 root _ _"]
    >>> _ = path.write_text("\\n".join(rows).replace(" ", "\\t"))
    >>> (sentence,) = read_conllu(path)
    >>> sentence.words, sentence.tags, sentence.heads, sentence.relations
    (['Ada', 'wrote'], ['PROPN', 'VERB'], [2, 0], ['nsubj', 'root'])
    """
    file = parse_conllu(str(path), spreadsheets.unquoted(_lines(path, encoding)))
    file.refuse(file.faults)
    at = file.column(tag)
    return [with_heads(file.path, rows, at) for rows in file.sentences]


def read_columns(
    path: str | PathLike[str],
    expected_names: Collection[str] = (),
    encoding: str | None = None,
    answers: bool = True,
) -> ColumnFile:
    """Read any format as columns. Bad rows are listed in the result.

    Unless the `answers` are wanted, a text is cut without regard to its spans.
    """
    name = str(path)
    of_records = partial(parse_records, name, expected_names, answers)
    if name.lower().endswith((".parquet", ".pq")):
        return of_records("Parquet", record_files.parquet_records(name))
    if name.lower().endswith(".xlsx"):
        return _read_workbook(name, expected_names, answers)

    lines = _lines(path, encoding)
    if record_files.looks_like_json(name, lines):
        return of_records("JSON", record_files.json_records(name, lines))
    delimiter, has_sentences = spreadsheets.find_delimiter(name, lines)
    if delimiter and has_sentences:
        rows = spreadsheets.csv_rows(name, text_as_written(path, encoding), delimiter)
        return of_records("CSV", spreadsheets.table_records(name, rows))
    if delimiter:
        rows = [spreadsheets.cells_of(line, delimiter) for line in lines]
        table = _table_of_tokens(name, rows, expected_names)
        return replace(table, format="CSV", separator=delimiter)
    lines = spreadsheets.unquoted(lines)
    if looks_like_conllu(name, lines):
        return parse_conllu(name, lines)
    return parse_conll(name, lines, expected_names)


def _lines(path: str | PathLike[str], encoding: str | None) -> list[str]:
    return [line for _, line in numbered_lines(path, encoding)]


def _read_workbook(path: str, names: Collection[str], answers: bool) -> ColumnFile:
    sheet = spreadsheets.sheet_of_tokens(path)
    if spreadsheets.has_a_sentence_a_row(sheet.rows):
        for number, fault in spreadsheets.spoilt_cells(sheet, sheet.rows[0], names):
            raise ValueError(f"{path}, line {number}: {fault}")
        records = spreadsheets.table_records(path, sheet.rows)
        return parse_records(path, names, answers, "spreadsheet", records)
    table = _table_of_tokens(path, sheet.rows, names)
    words = table.names[table.word_column : table.word_column + 1]
    tokens = {number for rows in table.sentences for number in rows.numbers}
    spoilt = [  # a title or a comment may hold a date, and a row of formulas may look blank
        (number, fault)
        for number, fault in spreadsheets.spoilt_cells(sheet, table.names, [*words, *names])
        if number in tokens or not "".join(table.lines[number - 1 : number]).strip()
    ]
    return replace(table, format="spreadsheet", faults=sorted([*table.faults, *spoilt]))


def _table_of_tokens(path: str, rows: list[list[str]], names: Collection[str]) -> ColumnFile:
    """Read a token a row. A table of whole texts, such as one for classifying them, is refused."""
    table = parse_conll(path, spreadsheets.with_tabs(rows), names, is_table=True)
    words = table.all_cells(table.word_column)
    if 2 * sum(word.count(" ") > 1 for word in words) > len(words):
        raise ValueError(
            f"The rows of {path} hold whole texts; a table such as CSV needs a token on each "
            "row, or a tag for each word. For prose, add --text."
        )
    return table
