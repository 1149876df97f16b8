"""CoNLL-U, the format of the Universal Dependencies treebanks.

The library `conllu` serves as the oracle in the tests. It is not used here because it names no
line in its errors, and takes a row that lacks columns without a word.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from latent_svm.io.tagged.column_file import ColumnFile, Fault, Rows, Sentence
from latent_svm.io.tagged.headers import declared_names
from latent_svm.io.tagged.layouts import Layout, find_layout, read_rows

NAMES = ("ID", "FORM", "LEMMA", "UPOS", "XPOS", "FEATS", "HEAD", "DEPREL", "DEPS", "MISC")
FORM, UPOS, HEAD, DEPREL, _MISC = map(NAMES.index, ("FORM", "UPOS", "HEAD", "DEPREL", "MISC"))
_TEXT = re.compile(r"#\s*text\s*=(.*)")
_RANGE = re.compile(r"([0-9]{1,9})-([0-9]{1,9})")
_NO_WORD = re.compile(r"#|\s*[0-9]+[-.][0-9]+(\s|$)")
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
    if len(columns) == len(NAMES) and set(columns[UPOS]) == {"_"}:
        columns[UPOS] = tags
    return Sentence(sentence.words, tags, columns)


def with_tree(sentence: Any, heads: list[Any], relations: list[str]) -> ParsedSentence:
    """Copy a sentence with another tree. It keeps its columns only if they are CoNLL-U's."""
    columns = [list(column) for column in getattr(sentence, "columns", ())]
    if len(columns) == len(NAMES):
        columns[HEAD], columns[DEPREL] = list(map(str, heads)), list(relations)
    else:
        columns = []
    return ParsedSentence(list(sentence.words), list(sentence.tags), columns, heads, relations)


def looks_like_conllu(path: str, lines: Sequence[str]) -> bool:
    """Go by the file's name, or by a first row of ten columns that has the first word's ID."""
    if declared_names(lines) not in ((), NAMES):  # CoNLL-U Plus
        return False
    first = next((line for line in lines if line.strip() and line[0] != "#"), "")
    cells = first.strip().split("\t") if "\t" in first else first.split()
    has_the_form = len(cells) == len(NAMES) and re.fullmatch(r"1|1-[0-9]+|0\.1", cells[0])
    return bool(_SUFFIX.search(path) or has_the_form)


def is_no_word(line: str) -> bool:
    """Tell whether a line is a comment, a multiword token's range or an empty node."""
    return _NO_WORD.match(line) is not None


def parse_conllu(path: str, lines: list[str]) -> ColumnFile:
    """Find the sentences and bad lines. Only the IDs are interpreted, and no gold is looked at."""
    layout = Layout(find_layout(lines[:2000]).separator or "\t", len(NAMES))
    of_words = ((n, line) for n, line in enumerate(lines, 1) if not is_no_word(line))
    rows, starts, faults = read_rows(of_words, layout, "CoNLL-U has")
    sentences, bad_lines = [], {number for number, _ in faults}
    for sentence in rows.split(starts):
        if fault := _misnumbered(sentence):
            faults += [] if fault[0] - 1 in bad_lines else [fault]
            continue
        first = sentence.numbers[0] - 1
        while first and lines[first - 1].strip():
            first -= 1
        sentence.columns[FORM] = words = _Words(sentence.columns[FORM])
        words.lines, words.layout = lines[first : sentence.numbers[-1]], layout
        sentences.append(sentence)
    return ColumnFile(
        path, "CoNLL-U", NAMES, len(NAMES), sentences, sorted(faults), FORM, lines=lines
    )


def _misnumbered(rows: Rows) -> Fault | None:
    for due, (number, cell) in enumerate(zip(rows.numbers, rows.columns[0], strict=True), 1):
        if cell != str(due):
            cure = "put a blank line before it" if cell == "1" else "number the words in order"
            return number, f"the ID is {cell!r:.20} where {due} is due; {cure}."
    return None


def with_heads(path: str, rows: Rows, tag: int) -> ParsedSentence:
    """Make a sentence of these rows, with its tags from the column `tag`."""
    cells = rows.columns
    return ParsedSentence(cells[FORM], cells[tag], cells, heads_of(path, rows), cells[DEPREL])


def tokens_of(words: Sequence[str]) -> list[Token] | None:
    """Give the tokens of a list of words that was read from CoNLL-U, and None for any other.

    The spaces are those of the comment `text` if it spells the tokens, and else of `SpaceAfter`.
    """
    if not isinstance(words, _Words):
        return None
    rows = [words.layout.cells(line) for line in words.lines if line[0] != "#"]
    rows = [cells for cells in rows if len(cells) == len(NAMES)]
    if [cells[FORM] for cells in rows if _is_number(cells[0])] != words:  # the list was edited
        return None
    tokens, done = [], 0
    for cells in rows:
        span = _RANGE.fullmatch(cells[0]) or _RANGE.fullmatch(f"{cells[0]}-{cells[0]}")
        if span and int(span[1]) == done + 1 <= int(span[2]) <= len(words):
            spaced = "SpaceAfter=No" not in cells[_MISC].split("|")
            tokens.append(Token(cells[FORM], tuple(words[done : int(span[2])]), spaced))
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
    for number, cell in zip(rows.numbers, rows.columns[HEAD], strict=True):
        if cell != "_" and not (_is_number(cell) and int(cell) <= len(rows.numbers)):
            raise ValueError(
                f"{path}, line {number}: the head is {cell!r:.20}; write a word's number up to "
                f"{len(rows.numbers)}, 0 for the root, or _."
            )
        heads.append(None if cell == "_" else int(cell))
    return heads


def _is_number(cell: str) -> bool:
    return cell.isdecimal() and len(cell) < 10
