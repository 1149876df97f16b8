"""Reading the user's files of tagged text: which column is which, and the sentences."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple, TypedDict

from latent_svm.io import (
    UPOS,
    ColumnFile,
    Rows,
    cell_faults,
    tag_column,
    tags_in,
    word_name,
    words_in,
)
from latent_svm.segmenter import Segmenter
from latent_svm.tagger import Tokens
from latent_svm.text import marks_typed_spans
from qa_data import InputError
from qa_data.files import read_verbatim
from qa_lab.tasks import as_input_error

_ROLES = ("word", "tag", "feature")


class ColumnRoles(NamedTuple):
    """The places, from 0, of a file's columns. `tag` is None if it is not known which has tags."""

    word: int
    tag: int | None
    others: tuple[int, ...]  # that a tagger may read besides the words


class FileForm(TypedDict):
    """Where a training file had its words and tags, counted from 1. A model remembers it."""

    width: int
    word: int
    tag: int
    tag_name: str | None


class Origin(NamedTuple):
    """Where a sentence was read."""

    file: ColumnFile
    columns: ColumnRoles
    rows: Rows

    @property
    def form(self) -> FileForm:
        word, tag, _ = self.columns
        assert tag is not None
        name = self.file.names[tag] if self.file.names else None
        return FileForm(width=self.file.width, word=word + 1, tag=tag + 1, tag_name=name)


@dataclass(frozen=True)
class TaggingSentence:
    """`tags` is empty unless asked for. `others` has the cells of the other columns in use."""

    id: str
    words: list[str]
    tags: list[str] = field(default_factory=list)
    others: list[list[str]] = field(default_factory=list)
    origin: Origin | None = field(default=None, repr=False)
    offsets: list[tuple[int, int]] = field(default_factory=list)  # of each word, in prose
    confidences: list[float] = field(default_factory=list)  # of each predicted span

    @property
    def columns(self) -> list[list[str]]:
        return [self.words, *self.others]

    @property
    def tokens(self) -> Tokens | Sequence[str]:
        """The sentence as a `Tagger` takes it."""
        return Tokens(self.columns) if self.others else self.words


@dataclass(frozen=True)
class ColumnChoice:
    """What the user and a model's training say about a file's columns."""

    named: Sequence[str]  # what `--column` gave, as texts such as `tag=2`
    is_remembered: bool = False  # they were named for another file, so this one may lack some
    form: FileForm | None = None  # that of the training file
    by_position: bool = False  # the model was stored in format 1; see `reads_by_position`

    def header_names(self) -> list[str]:
        """List the names by which a file's first row is known to be a header."""
        names = [*self._named_for("word"), *self._named_for("tag")]
        return [name for name in names if not name.isdecimal()]

    def reads_by_position(self, file: ColumnFile) -> bool:
        """A model of format 1 took the first column or the second for words, the last for tags."""
        return self.by_position and file.format == "CoNLL"

    def roles(self, file: ColumnFile, answers: bool) -> ColumnRoles:
        """Find the columns. That of the tags is sought only if the `answers` are wanted."""
        width, by_position = file.width, self.reads_by_position(file)
        found = _word_by_position(file) if by_position else file.word_column
        word = [found, *self._places(file, "word", not self.is_remembered)][-1]
        tag = [UPOS if file.is_conllu else None, *self._places(file, "tag", answers)][-1]
        usual = self._usual_place(file, word)
        if answers:
            with as_input_error():
                tag = tag_column(
                    file, word, width - 1 if by_position and tag is None else tag, usual
                )
        elif word != found and marks_typed_spans(file.counts(word)):
            raise InputError(
                f"Column {word + 1} of {file.path} holds tags, and not the words; name those with "
                "--column word=NUMBER."
            )
        elif tag is None and usual != width - 1:
            tag = usual
        tag = None if tag == word else tag
        return ColumnRoles(word, tag, self._features(file, word, tag))

    def _features(self, file: ColumnFile, word: int, tag: int | None) -> tuple[int, ...]:
        """Columns after the tags, and CoNLL-U's others, are annotations that new text lacks."""
        if not self._named_for("feature"):
            end = file.width if tag is None else tag
            return () if file.is_conllu else tuple(range(word + 1, end))
        places = self._places(file, "feature", not self.is_remembered)
        if tag is not None and tag in places and not self.is_remembered:
            raise InputError(f"Column {tag + 1} holds the tags, so it cannot be a feature.")
        return tuple(place for place in places if place != tag)

    def _named_for(self, role: str) -> list[str]:
        """List what `--column` gave for this role: names, or numbers from 1."""
        pairs = [[part.strip() for part in entry.split("=", 1)] for entry in self.named]
        for name, column in pairs:
            if name.lower() not in _ROLES or not column:
                raise InputError(
                    f"--column {name}={column} must read FIELD=NUMBER or FIELD=NAME, where FIELD "
                    "is word, tag or feature."
                )
        return [column for name, column in pairs if name.lower() == role]

    def _places(self, file: ColumnFile, role: str, are_needed: bool) -> list[int]:
        width = file.width
        known = {str(k + 1): k for k in range(width)} | _places_by_name(file)
        names = [name for name in self._named_for(role) if name.lower() != "none"]
        if are_needed and (lacking := [name for name in names if name.casefold() not in known]):
            titles = f", or one of {', '.join(file.names)}" if file.names else ""
            raise InputError(
                f"{file.path} has no column {lacking[0]}; give --column {role}= a number from 1 "
                f"to {width}{titles}."
            )
        return [known[name.casefold()] for name in names if name.casefold() in known]

    def _usual_place(self, file: ColumnFile, word: int) -> int | None:
        """Find the column that had the tags in training: by its name, or in a file of that form."""
        if (form := self.form) is None:
            return None
        if file.names and form["tag_name"]:
            return _places_by_name(file).get(form["tag_name"].casefold())
        is_alike = (file.width, word + 1) == (form["width"], form["word"])
        return form["tag"] - 1 if is_alike else None


def _places_by_name(file: ColumnFile) -> dict[str, int]:
    return {name.casefold(): k for k, name in enumerate(file.names)}


def _word_by_position(file: ColumnFile) -> int:
    """The words are where a header says, or come second if the first column counts them."""
    for place, name in enumerate(file.names):
        if word_name([name]):
            return place
    firsts = [rows.columns[0] for rows in file.sentences if len(rows.numbers) > 1]
    count_up = (
        any(cells == [str(start + k) for k in range(len(cells))] for start in (0, 1))
        for cells in firsts
    )
    return 1 if file.width > 1 and firsts and all(count_up) else 0


def sentences_of(file: ColumnFile, choice: ColumnChoice, answers: bool) -> list[TaggingSentence]:
    """Take each sentence's words, tags and features from their columns, or refuse the file."""
    check_not_empty(file)
    if not answers and _is_prose(file):
        place = file.place(file.faults[0][0]) if file.faults else file.path
        raise InputError(
            f"{place}: expected a token a line, each with the same columns; for prose, add --text."
        )
    with as_input_error():
        file.refuse(file.faults)
    columns = choice.roles(file, answers)
    tag = columns.tag if answers else None
    if tag is not None:
        with as_input_error():
            file.refuse(faults_in_cells(file, columns.word, tag))
    as_written = choice.reads_by_position(file)
    words = (ColumnFile.cells if as_written else words_in)(file, columns.word)
    tags = None if tag is None else (ColumnFile.cells if as_written else tags_in)(file, tag)
    return [
        TaggingSentence(
            name,
            words[k],
            tags[k] if tags else [],
            [rows.columns[place] for place in columns.others],
            Origin(file, columns, rows),
        )
        for k, (name, rows) in enumerate(zip(_sentence_ids(file), file.sentences, strict=True))
    ]


def _sentence_ids(file: ColumnFile) -> Iterator[str]:
    """A record of text may hold several sentences."""
    seen = Counter[int]()
    for rows in file.sentences:
        seen[first := rows.numbers[0]] += 1
        yield f"{file.unit} {first}" + (f", sentence {seen[first]}" if seen[first] > 1 else "")


def read_prose(path: Path, segmenter: Segmenter) -> list[TaggingSentence]:
    cut = enumerate(segmenter.split(read_verbatim(path)), 1)
    if found := [TaggingSentence(f"sentence {k}", s.words, offsets=s.offsets) for k, s in cut]:
        return found
    raise InputError(f"{path} is empty; check that it is the right file.")


def check_not_empty(file: ColumnFile) -> None:
    if not file.sentences and not file.faults:
        raise InputError(f"{file.path} holds no sentence; check that it is the right file.")


def faults_in_cells(file: ColumnFile, word: int, tag: int) -> Iterator[tuple[int, str]]:
    """Yield each line whose word or tag is wrong. The commands need a UPOS for every word."""
    yield from cell_faults(file, word, tag)
    for numbers, columns in file.sentences if file.is_conllu and tag == UPOS else ():
        for number, cell in zip(numbers, columns[tag], strict=True):
            if cell == "_":
                yield number, "this word has no UPOS; give it one."


def _is_prose(file: ColumnFile) -> bool:
    """The lines of prose differ in length, or are long and stand alone."""
    if file.is_conllu or file.separator == "\t":
        return False
    rows = sum(len(rows.numbers) for rows in file.sentences)
    return 4 * len(file.faults) > rows or (file.width > 3 and rows == len(file.sentences))
