"""CoNLL files: a token a line, its tag in the last column, and a blank line after a sentence."""

import sys
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, field, replace
from itertools import islice
from os import PathLike
from typing import Any

from latent_svm.io.conll_rows import (
    ColumnFile,
    Layout,
    Rows,
    as_sentences,
    ends_sentence,
    find_layout,
    is_comment,
    last_cells,
    width_fault,
)
from latent_svm.io.headers import Top, declared_names, find_top
from latent_svm.io.lines import numbered_lines
from latent_svm.io.numbering import words_and_sentences
from latent_svm.io.spreadsheets import unquoted


@dataclass(frozen=True)
class Sentence:
    """A sentence of a CoNLL file. `columns[k]` holds the cell of column k for each word."""

    words: list[str]
    tags: list[Any] | None
    columns: list[list[str]] = field(repr=False)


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
        last.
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
        If a row has more or fewer columns than the others. The message gives its line.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> path = pathlib.Path(tempfile.mkdtemp(), "train.txt")
    >>> _ = path.write_text("Ada NNP B-PER\\nwrote VBD O\\n")
    >>> (sentence,) = read_conll(path)
    >>> sentence.words, sentence.tags, sentence.columns[1]
    (['Ada', 'wrote'], ['B-PER', 'O'], ['NNP', 'VBD'])
    """
    lines = unquoted([line for _, line in numbered_lines(path, encoding)])
    file = parse_conll(str(path), lines, [tag] if isinstance(tag, str) else [])
    file.check()
    if not file.sentences:
        return []
    at = file.column(-1 if tag is None else tag)
    has_tags = tag is not None or at != file.word_column
    return [
        Sentence(columns[file.word_column], columns[at] if has_tags else None, columns)
        for _, columns in file.sentences
    ]


def parse_conll(
    path: str, lines: list[str], expected_names: Collection[str] = (), is_table: bool = False
) -> ColumnFile:
    """Find the sentences and bad lines. A first row with one of `expected_names` is a header.

    In a table, only tabs separate the cells.
    """
    layout = _layout_of(lines, is_table)
    names, top = declared_names(lines), Top()
    if len(names) != layout.width:
        top = find_top(lines, layout, expected_names)
        names = tuple(layout.cells(lines[top.lines - 1])) if top.has_header else ()
    blocks, faults = _blocks(lines, layout, top)
    word, sentences = words_and_sentences(names, blocks)
    header = top.lines if top.has_header else None
    return ColumnFile(
        path, "CoNLL", lines, layout, names, header, word, sentences, faults, doubt=top.doubt
    )


def _layout_of(lines: list[str], is_table: bool) -> Layout:
    counts = Counter(lines)
    rows = {row: n for row, n in counts.items() if not ends_sentence(row) and row[0] != "#"}
    if not rows:
        return Layout(" ", 2)
    layout = find_layout(rows)
    if is_table and layout.separator != "\t":
        widths = Counter(row.rstrip("\t").count("\t") + 1 for row in rows)
        layout = Layout("\t", widths.most_common(1)[0][0])
    return replace(layout, endings=last_cells(rows, layout))


def _blocks(lines: list[str], layout: Layout, top: Top) -> tuple[list[Rows], list[tuple[int, str]]]:
    """Cut the lines below the top into the blocks of rows between blank lines, and the faults."""
    header = lines[top.lines - 1] if top.has_header else None  # which joined files repeat
    starts = {line[0] for line in set(lines[top.lines :]) if not ends_sentence(line)} - {"#"}
    is_numbered = layout.width > 2 and "".join(starts).isdecimal()  # then no token starts with #

    numbers: list[int] = []
    rows: list[list[str]] = []
    ends = [0]
    faults: list[tuple[int, str]] = []
    known: dict[str, list[str]] = {}  # most rows repeat
    for number, line in enumerate(islice(lines, top.lines, None), top.lines + 1):
        if (cells := known.get(line)) is None:
            if ends_sentence(line) or line == header:
                ends.append(len(rows))
                continue
            if line[0] == "#" and (is_numbered or is_comment(line, layout, len(rows) > ends[-1])):
                continue
            cells = list(map(sys.intern, layout.cells(line)))  # most cells repeat
            if line[0] != "#":
                known[line] = cells
        if len(cells) == layout.width:
            numbers.append(number)
            rows.append(cells)
        else:
            faults.append((number, width_fault(len(cells), layout)))
    return as_sentences(numbers, rows, ends), faults
