"""CoNLL files: a token a line, its tag in the last column, and a blank line after a sentence."""

import re
import warnings
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from os import PathLike
from typing import Any

from latent_svm.io.conll_rows import (
    ColumnFile,
    Layout,
    Rows,
    as_rows,
    find_layout,
    is_blank,
    is_comment,
    last_cells,
    mended_cells,
    width_fault,
)
from latent_svm.io.lines import numbered_lines
from latent_svm.text.schemes import is_tag

_DOCUMENT_START = "-DOCSTART-"
_DECLARED_NAMES = re.compile(r"#\s*global\.columns\s*=(.*)")  # as in CoNLL-U Plus
_WORD_NAMES = ("word", "words", "token", "tokens", "form", "text")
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
    the first column, or the second if the first only numbers them. Comment lines, ``-DOCSTART-``
    lines and a header row are passed over, while ``#`` and ``#hashtag`` are tokens like any other.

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
    lines = [line for _, line in numbered_lines(path, encoding)]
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


def parse_conll(path: str, lines: list[str], expected_names: Collection[str] = ()) -> ColumnFile:
    """Find the sentences and bad lines. A first row with one of `expected_names` is a header."""
    counts = Counter(lines)
    plain = {row: n for row, n in counts.items() if not _ends_sentence(row) and row[0] != "#"}
    layout = find_layout(plain) if plain else Layout(" ", 2)
    endings = last_cells(plain, layout)

    sentences: list[list[tuple[int, list[str]]]] = [[]]
    faults: list[tuple[int, str]] = []
    names: tuple[str, ...] = ()
    known: dict[str, list[str]] = {}  # most rows repeat
    for number, line in enumerate(lines, 1):
        if line in known:
            sentences[-1].append((number, known[line]))
        elif _ends_sentence(line):
            if sentences[-1]:
                sentences.append([])
        elif declared := _DECLARED_NAMES.match(line):
            names = tuple(declared[1].split())
        elif line[0] != "#" or not is_comment(
            line, layout, endings, bool(sentences[-1]), f"{path}, line {number}"
        ):
            cells = mended_cells(line, layout, endings)
            if len(cells) == layout.width:
                sentences[-1].append((number, cells))
                if line[0] != "#":
                    known[line] = cells
            else:
                faults.append((number, width_fault(len(cells), layout)))

    header = None
    if sentences[0] and _is_header(path, *sentences[0][0], endings, expected_names):
        header, cells = sentences[0].pop(0)
        names = tuple(cells)
    found = [as_rows(sentence) for sentence in sentences if sentence]
    names = names if len(names) == layout.width else ()
    word_column = _word_column(names, found)
    return ColumnFile(path, False, lines, layout, names, header, word_column, found, faults)


def _ends_sentence(line: str) -> bool:
    return is_blank(line) or line.startswith(_DOCUMENT_START)


def _is_header(
    path: str, number: int, cells: list[str], endings: set[str], expected_names: Collection[str]
) -> bool:
    names = {cell.casefold() for cell in cells}
    if is_tag(cells[-1]):
        return False
    if names & {name.casefold() for name in expected_names}:
        return True
    if names.intersection(_WORD_NAMES) and any(map(_TAG_NAME.fullmatch, cells)):
        return True
    others = endings - {cells[-1]}
    if len(cells) > 1 and len(others) > 2 and all(map(is_tag, others)):
        warnings.warn(
            f"{path}, line {number} is read as a header, since {cells[-1]!r} is not a tag like "
            "those below it.",
            stacklevel=2,
        )
        return True
    return False


def _word_column(names: Sequence[str], sentences: Sequence[Rows]) -> int:
    for place, name in enumerate(names):
        if name.casefold() in _WORD_NAMES:
            return place
    several = [columns for _, columns in sentences if len(columns) > 1 and len(columns[0]) > 1]
    return 1 if several and all(_counts_up(columns[0]) for columns in several) else 0


def _counts_up(cells: list[str]) -> bool:
    return any(cells == [str(k) for k in range(first, first + len(cells))] for first in (0, 1))
