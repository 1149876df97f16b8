"""CoNLL-U, the format of the Universal Dependencies treebanks.

The library `conllu` serves as the oracle in the tests. It is not used here because it names no
line in its errors, and takes a row that lacks columns without a word.
"""

import re
import sys
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from os import PathLike
from typing import Any, NamedTuple

from latent_svm.io.conll import Sentence
from latent_svm.io.conll_rows import (
    ColumnFile,
    Layout,
    Rows,
    as_sentences,
    find_layout,
    is_blank,
    width_fault,
)
from latent_svm.io.headers import declared_names
from latent_svm.io.lines import numbered_lines
from latent_svm.io.spreadsheets import unquoted

NAMES = ("ID", "FORM", "LEMMA", "UPOS", "XPOS", "FEATS", "HEAD", "DEPREL", "DEPS", "MISC")
_FORM, _UPOS, _HEAD, _DEPREL, _MISC = map(NAMES.index, ("FORM", "UPOS", "HEAD", "DEPREL", "MISC"))
_TEXT = re.compile(r"#\s*text\s*=(.*)")
_RANGE = re.compile(r"([0-9]{1,9})-([0-9]{1,9})")
_NO_WORD = re.compile(r"[0-9]+[-.][0-9]+")  # a multiword token's range, or an empty node
_SUFFIX = re.compile(r"(?i)\.conll-?u(\.gz|\.bz2|\.xz)?$")


class Token(NamedTuple):
    """A piece of a text, the words that it stands for, and whether a space follows it."""

    form: str
    words: tuple[str, ...]
    spaced: bool


class _Words(list[str]):
    """A sentence's words, with the lines that they came from, which show how they were written."""

    lines: list[str]
    layout: Layout


@dataclass(frozen=True)
class ParsedSentence(Sentence):
    """A sentence of a treebank. A head is a word's number from 1, or 0 for the root."""

    heads: list[int | None]
    relations: list[str]


def with_tags(sentence: Any, tags: list[str]) -> Sentence:
    """Copy a sentence that had no tags. If its columns are CoNLL-U's, a blank UPOS is filled."""
    columns = list(getattr(sentence, "columns", ()))
    if len(columns) == len(NAMES) and set(columns[_UPOS]) == {"_"}:
        columns[_UPOS] = tags
    return Sentence(sentence.words, tags, columns)


def with_tree(sentence: Any, heads: list[Any], relations: list[str]) -> ParsedSentence:
    """Copy a sentence with another tree. It keeps its columns only if they are CoNLL-U's."""
    columns = [list(column) for column in getattr(sentence, "columns", ())]
    if len(columns) == len(NAMES):
        columns[_HEAD], columns[_DEPREL] = list(map(str, heads)), list(relations)
    else:
        columns = []
    return ParsedSentence(list(sentence.words), list(sentence.tags), columns, heads, relations)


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
    file = parse_conllu(str(path), unquoted([line for _, line in numbered_lines(path, encoding)]))
    file.check()
    at = file.column(tag)
    return [
        ParsedSentence(
            rows.columns[_FORM],
            rows.columns[at],
            rows.columns,
            heads_of(file.path, rows),
            rows.columns[_DEPREL],
        )
        for rows in file.sentences
    ]


def looks_like_conllu(path: str, lines: Sequence[str]) -> bool:
    """Go by the file's name, or by a first row of ten columns that has the first word's ID."""
    if declared_names(lines) not in ((), NAMES):  # CoNLL-U Plus
        return False
    first = next((line for line in lines if not is_blank(line) and line[0] != "#"), "")
    cells = first.strip().split("\t") if "\t" in first else first.split()
    has_the_form = len(cells) == len(NAMES) and re.fullmatch(r"1|1-[0-9]+|0\.1", cells[0])
    return bool(_SUFFIX.search(path) or has_the_form)


def parse_conllu(path: str, lines: list[str]) -> ColumnFile:
    """Find the sentences and bad lines. Only the IDs are interpreted, and no gold is looked at."""
    rows = [line for line in lines if not is_blank(line) and line[0] != "#"]
    separator = find_layout(Counter(rows)).separator if rows else "\t"
    layout = Layout(separator or "\t", len(NAMES))
    numbers: list[int] = []
    word_rows: list[list[str]] = []
    ends = []
    faults: list[tuple[int, str]] = []
    expected = 1
    for number, line in enumerate(lines, 1):
        if is_blank(line):
            expected = 1
            ends.append(len(numbers))
            continue
        cells = layout.cells(line)
        if line[0] == "#" or _NO_WORD.fullmatch(cells[0]):
            continue
        if len(cells) != layout.width:
            fault = width_fault(len(cells), layout).replace("most have", "CoNLL-U has")
            faults.append((number, fault))
        elif cells[0] != str(expected):
            cure = "put a blank line before it" if cells[0] == "1" else "number the words in order"
            faults.append((number, f"the ID is {cells[0]!r:.20} where {expected} is due; {cure}."))
        else:
            numbers.append(number)
            word_rows.append(list(map(sys.intern, cells)))  # most cells repeat
        expected = int(cells[0]) + 1 if _is_number(cells[0]) else expected + 1
    found = as_sentences(numbers, word_rows, ends)
    for sentence in found:
        first = sentence.numbers[0] - 1
        while first and not is_blank(lines[first - 1]):
            first -= 1
        sentence.columns[_FORM] = words = _Words(sentence.columns[_FORM])
        words.lines, words.layout = lines[first : sentence.numbers[-1]], layout
    return ColumnFile(path, "CoNLL-U", lines, layout, NAMES, None, _FORM, found, faults)


def tokens_of(words: Sequence[str]) -> list[Token] | None:
    """Give the tokens of a list of words that was read from CoNLL-U, and None for any other.

    The spaces are those of the comment `text` if it spells the tokens, and else of `SpaceAfter`.
    """
    if not isinstance(words, _Words):
        return None
    rows = [words.layout.cells(line) for line in words.lines if line[0] != "#"]
    rows = [cells for cells in rows if len(cells) == len(NAMES)]
    if [cells[_FORM] for cells in rows if _is_number(cells[0])] != words:  # the list was edited
        return None
    tokens, done = [], 0
    for cells in rows:
        span = _RANGE.fullmatch(cells[0]) or _RANGE.fullmatch(f"{cells[0]}-{cells[0]}")
        if span and int(span[1]) == done + 1 <= int(span[2]) <= len(words):
            spaced = "SpaceAfter=No" not in cells[_MISC].split("|")
            tokens.append(Token(cells[_FORM], tuple(words[done : int(span[2])]), spaced))
            done = int(span[2])
    text = next((found[1] for line in words.lines if (found := _TEXT.match(line))), "")
    return _spaced_as(" ".join(text.split()), tokens) or tokens


def _spaced_as(text: str, tokens: list[Token]) -> list[Token] | None:
    respaced, at = [], 0
    for form, words, spaced in tokens:
        if not text.startswith(form, at):
            return None
        at += len(form)
        respaced.append(Token(form, words, text[at] == " " if at < len(text) else spaced))
        at += respaced[-1].spaced
    return respaced


def heads_of(path: str, rows: Rows) -> list[int | None]:
    """Read a sentence's HEAD column. A bad cell raises a ValueError that names its line."""
    heads: list[int | None] = []
    for number, cell in zip(rows.numbers, rows.columns[_HEAD], strict=True):
        if cell != "_" and not (_is_number(cell) and int(cell) <= len(rows.numbers)):
            raise ValueError(
                f"{path}, line {number}: the head is {cell!r:.20}; write a word's number up to "
                f"{len(rows.numbers)}, 0 for the root, or _."
            )
        heads.append(None if cell == "_" else int(cell))
    return heads


def _is_number(cell: str) -> bool:
    return cell.isdecimal() and len(cell) < 10
