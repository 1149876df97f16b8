"""CoNLL files: a token a line, its tag in the last column, and a blank line after a sentence."""

import re
import sys
import warnings
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from itertools import islice
from os import PathLike
from typing import Any

from latent_svm.io.conll_rows import (
    WORD_NAMES,
    ColumnFile,
    Layout,
    Rows,
    as_sentences,
    find_layout,
    is_blank,
    is_comment,
    last_cells,
    mended_cells,
    width_fault,
)
from latent_svm.io.lines import numbered_lines
from latent_svm.io.numbering import SENTENCE_NAME, words_and_sentences
from latent_svm.io.spreadsheets import unquoted
from latent_svm.text.schemes import is_tag, marks_typed_spans, standard

_DOCUMENT_START = "-DOCSTART-"
_DECLARED_NAMES = re.compile(r"#\s*global\.columns\s*=(.*)")  # as in CoNLL-U Plus
_MISTYPED = re.compile(r"(?i)[o0]?|[bi]-.*")  # a first row's tag, which makes it no header
_MOST_ABOVE = 8  # rows that may be titles or the header
_TAG_NAME = re.compile(
    r"(?i)(.*[-_ ])?([ux]?pos|ner?|chunk|tag|label|entity|class|bio|iob2?|lemma)s?([-_ ].*)?"
)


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
    the first column that does not number the tokens or the sentences. Comments, ``-DOCSTART-``
    lines, titles and a header are passed over, while ``#`` and ``#hashtag`` are tokens like any
    other. `read_tagged` also finds the column of the tags, and reads other formats.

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


def declared_names(lines: Sequence[str]) -> tuple[str, ...]:
    """Give the names of the columns, if a comment at the top lists them."""
    found = next(filter(None, map(_DECLARED_NAMES.match, lines[:50])), None)
    return tuple(found[1].split()) if found else ()


def parse_conll(
    path: str, lines: list[str], expected_names: Collection[str] = (), is_table: bool = False
) -> ColumnFile:
    """Find the sentences and bad lines. A first row with one of `expected_names` is a header.

    In a table, only tabs separate the cells.
    """
    counts = Counter(lines)
    plain = {row: n for row, n in counts.items() if not _ends_sentence(row) and row[0] != "#"}
    layout = find_layout(plain) if plain else Layout(" ", 2)
    if is_table and plain and layout.separator != "\t":
        widths = Counter(row.rstrip("\t").count("\t") + 1 for row in plain)
        layout = Layout("\t", widths.most_common(1)[0][0])
    endings = last_cells(plain, layout)
    names, top, header = declared_names(lines), 0, None
    if len(names) != layout.width:
        top, header = _find_top(path, lines, layout, endings, expected_names)
        names = tuple(mended_cells(lines[top - 1], layout, endings)) if header else ()
    above = set(lines[:top])
    is_numbered = layout.width > 2 and all(row[0].isdecimal() or row in above for row in plain)

    numbers: list[int] = []
    rows: list[list[str]] = []
    ends = [0]
    faults: list[tuple[int, str]] = []
    known: dict[str, list[str]] = {}  # most rows repeat
    for number, line in enumerate(islice(lines, top, None), top + 1):
        if line in known:
            numbers.append(number)
            rows.append(known[line])
        elif _ends_sentence(line) or (header and line == lines[top - 1]):  # files were joined
            ends.append(len(rows))
        elif line[0] != "#" or not (
            (is_numbered and plain)
            or _DECLARED_NAMES.match(line)
            or is_comment(line, layout, endings, len(rows) > ends[-1], f"{path}, line {number}")
        ):
            cells = mended_cells(line, layout, endings)
            if len(cells) == layout.width:
                numbers.append(number)
                rows.append(list(map(sys.intern, cells)))  # most cells repeat
                if line[0] != "#":
                    known[line] = rows[-1]
            else:
                faults.append((number, width_fault(len(cells), layout)))

    word, found = words_and_sentences(names, as_sentences(numbers, rows, ends))
    if found and _lacks_words(found, word, names):
        faults.append((found[0].numbers[0], "this row and most others have no word; add them."))
    return ColumnFile(path, "CoNLL", lines, layout, names, header, word, found, faults)


def _lacks_words(sentences: Sequence[Rows], word: int, names: Sequence[str]) -> bool:
    cells = [cell for _, columns in sentences[:100] for cell in columns[word]]
    is_id = bool(names and SENTENCE_NAME.fullmatch(names[word])) and cells[0].isdecimal()
    return is_id or 2 * cells.count("") > len(cells)


def _ends_sentence(line: str) -> bool:
    return is_blank(line) or line.startswith(_DOCUMENT_START)


def _find_top(
    path: str, lines: list[str], layout: Layout, endings: set[str], expected_names: Collection[str]
) -> tuple[int, int | None]:
    """Count the lines that titles and the header take, and give the header's line."""
    rows = (
        (number, line)
        for number, line in enumerate(lines, 1)
        if not _ends_sentence(line) and (line[0] != "#" or line.startswith("#\t"))
    )
    titles: list[int] = []
    for number, line in islice(rows, _MOST_ABOVE):
        cells = mended_cells(line, layout, endings)
        is_whole = len(cells) == layout.width
        if is_whole and _names_columns(cells, expected_names):
            return number, number
        if line[0] == "#":
            continue
        others = endings - {cells[-1], ""}
        has_tag = any(is_tag(standard(cell)) for cell in cells[1:] or line.split()[1:])
        is_odd = not has_tag and len(others) > 1 and marks_typed_spans(others)
        if is_whole and is_odd and len(cells) > 1 and not _MISTYPED.fullmatch(cells[-1]):
            warnings.warn(
                f"{path}, line {number} is read as a header, since {cells[-1]!r} is not a tag like "
                "those below it.",
                stacklevel=2,
            )
            return number, number
        is_lone = layout.separator == "\t" and not any(cells[1:])
        if (
            has_tag
            or layout.width == 1
            or (is_whole and not is_lone)
            or line.split()[-1] in endings
        ):
            break
        titles.append(number)
    else:
        return 0, None
    # With no header below it, a title must not look like a word that has lost its tag.
    is_apart = bool(titles) and is_blank(lines[titles[-1]])
    sizes = [len(lines[number - 1].split()) for number in titles]
    is_prose = not layout.separator or len(endings) > 0.6 * len(lines) > 6
    if not titles or is_prose or min(sizes) < 2:
        return 0, None
    is_too_long = min(sizes) > layout.width and "O" in endings
    if not (is_apart or is_too_long or layout.separator == "\t"):
        return 0, None
    warnings.warn(f"{path}, line {titles[0]} is read as a title, and left out.", stacklevel=2)
    return titles[-1], None


def _names_columns(cells: list[str], expected_names: Collection[str]) -> bool:
    names = {cell.casefold() for cell in cells}
    if is_tag(cells[-1]):
        return False
    if names & {name.casefold() for name in expected_names}:
        return True
    if any(map(SENTENCE_NAME.fullmatch, names - {"sent", "sentence"})):  # which are also words
        return True
    has_other = any(_TAG_NAME.fullmatch(cell) or SENTENCE_NAME.fullmatch(cell) for cell in cells)
    return has_other and not names.isdisjoint(WORD_NAMES)
