"""The user's files of tagged text: which column is which, their faults, and writing them back.

`named` is what `--column` gave, as texts such as `tag=2`. `remembered` says that these were given
for another file, so that this one may lack such a column.
"""

import json
import re
import warnings
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple, NotRequired, TypedDict

from latent_svm.io import ColumnFile, Rows, mistyped_tags, read_columns, rewritten, tag_column
from latent_svm.segmenter import Segmenter
from latent_svm.tagger import KnownValues, Tokens, scheme_of
from latent_svm.text import marks_typed_spans, spans_of, tags_of
from lsvm.tasks.base import MOST_SHOWN, FileReport, counts_line
from qa_data import InputError
from qa_data.files import read_verbatim, stream_lines
from qa_lab.tasks import as_input_error

_UPOS = 3
_ROLES = ("word", "tag", "feature")
_SUFFIX = re.compile(r"(?i)\.(conll[-\w]*|iob2?|bio|bioes|bmes)")
_TABLE_SUFFIX = re.compile(r"(?i)\.(csv|jsonl?|ndjson|parquet|pq|xlsx)")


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
        return FileForm(width=self.file.layout.width, word=word + 1, tag=tag + 1, tag_name=name)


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


class TaggedFileReport(FileReport):
    """The entries on columns and tags are there only if a column of tags was found."""

    format: str
    sentences: int
    tokens: int
    columns: NotRequired[dict[str, Any]]
    scheme: NotRequired[str | None]
    tags: NotRequired[dict[str, int]]
    illegal_tags: NotRequired[int]


def sentences_of(
    file: ColumnFile, named: Sequence[str], answers: bool, remembered: bool, form: FileForm | None
) -> list[TaggingSentence]:
    """Take each sentence's words, tags and features from their columns, or refuse the file."""
    _check_not_empty(file)
    path = file.path
    if not answers and _is_prose(file):
        place = f"{path}, line {file.faults[0][0]}" if file.faults else path
        raise InputError(
            f"{place}: expected a token a line, each with the same columns; for prose, add --text."
        )
    with as_input_error():
        file.check()
    columns = _find_columns(file, named, answers, remembered, form)
    tag = columns.tag if answers else None
    for number, fault in () if tag is None else _tag_faults(file, tag):
        raise InputError(f"{file.place(number)}: {fault}")
    return [
        TaggingSentence(
            name,
            rows.columns[columns.word],
            [] if tag is None else rows.columns[tag],
            [rows.columns[k] for k in columns.others],
            Origin(file, columns, rows),
        )
        for name, rows in zip(_sentence_ids(file), file.sentences, strict=True)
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


def header_names(named: Sequence[str]) -> list[str]:
    """List the names by which a file's first row is known to be a header."""
    names = [*_named_for("word", named), *_named_for("tag", named)]
    return [name for name in names if not name.isdecimal()]


def _check_not_empty(file: ColumnFile) -> None:
    if not file.sentences and not file.faults:
        raise InputError(f"{file.path} holds no sentence; check that it is the right file.")


def _named_for(role: str, named: Sequence[str]) -> list[str]:
    """List what `--column` gave for this role: names, or numbers from 1."""
    pairs = [[part.strip() for part in entry.split("=", 1)] for entry in named]
    for name, column in pairs:
        if name.lower() not in _ROLES or not column:
            raise InputError(
                f"--column {name}={column} must read FIELD=NUMBER or FIELD=NAME, where FIELD "
                "is word, tag or feature."
            )
    return [column for name, column in pairs if name.lower() == role]


def _find_columns(
    file: ColumnFile, named: Sequence[str], answers: bool, remembered: bool, form: FileForm | None
) -> ColumnRoles:
    """Columns after the tags, and all others of CoNLL-U, are annotations that new text lacks."""

    def places(role: str, needed: bool) -> list[int]:
        names = [name for name in _named_for(role, named) if name.lower() != "none"]
        found = (_place(file, role, name, needed) for name in names)
        return [place for place in found if place is not None]

    width = file.layout.width
    word = [file.word_column, *places("word", not remembered)][-1]
    tag = [_UPOS if file.is_conllu else None, *places("tag", answers)][-1]
    usual = _usual_place(file, word, form)
    if not answers and tag is None and usual != width - 1:
        tag = usual
    if answers:
        with as_input_error():
            tag = tag_column(file, word, usual) if tag is None else tag
        _check_tags(file, word, tag)
    elif word != file.word_column and marks_typed_spans(_counts(file, word)):
        raise InputError(
            f"Column {word + 1} of {file.path} holds tags, and not the words; name those with "
            "--column word=NUMBER."
        )
    elif tag == word:
        tag = None
    if _named_for("feature", named):
        others = places("feature", not remembered)
        if tag in others and not remembered:
            raise InputError(f"Column {(tag or 0) + 1} holds the tags, so it cannot be a feature.")
    else:
        others = [] if file.is_conllu else list(range(word + 1, width if tag is None else tag))
    return ColumnRoles(word, tag, tuple(k for k in others if k != tag))


def _usual_place(file: ColumnFile, word: int, form: FileForm | None) -> int | None:
    """Find the column that had the tags in training: by its name, or in a file of that form."""
    if form is None:
        return None
    if file.names and form["tag_name"]:
        return _place(file, "tag", form["tag_name"], needed=False)
    is_alike = (file.layout.width, word + 1) == (form["width"], form["word"])
    return form["tag"] - 1 if is_alike else None


def _place(file: ColumnFile, role: str, name: str, needed: bool) -> int | None:
    width = file.layout.width
    known = {str(k + 1): k for k in range(width)}
    known |= {title.casefold(): k for k, title in enumerate(file.names)}
    if name.casefold() not in known and needed:
        names = f", or one of {', '.join(file.names)}" if file.names else ""
        raise InputError(
            f"{file.path} has no column {name}; give --column {role}= a number from 1 to "
            f"{width}{names}."
        )
    return known.get(name.casefold())


def _check_tags(file: ColumnFile, word: int, tag: int) -> None:
    if file.layout.width == 1 and file.unit == "record":
        raise InputError(f"{file.path} has no tags; give each record a list of tags or of spans.")
    if file.layout.width == 1:
        raise InputError(
            f"{file.path} has one column, and so no tags; put a space or a tab before each tag."
        )
    if tag == word:
        raise InputError(
            f"Column {tag + 1} of {file.path} holds the words; name the tags' column, counting "
            "from 1, with --column tag=NUMBER."
        )
    if marks_typed_spans(_counts(file, word)):
        raise InputError(
            f"Column {word + 1} of {file.path} holds tags, where words are expected; name both, as "
            f"in --column word={tag + 1} --column tag={word + 1}."
        )
    if set(_counts(file, tag)) <= {"_", ""}:
        raise InputError(
            f"Column {tag + 1} of {file.path} holds no tags; name theirs with --column tag=NUMBER."
        )


def _tag_faults(file: ColumnFile, tag: int) -> Iterator[tuple[int, str]]:
    """Yield each line whose tag is missing or mistyped, and what is wrong."""
    counts = _counts(file, tag)
    bad = {cell: "this word has no tag; give it one." for cell in counts if not cell.strip()}
    if file.is_conllu and tag == _UPOS and "_" in counts:
        bad["_"] = "this word has no UPOS; give it one."
    bad = mistyped_tags(counts) | bad
    for rows in file.sentences if bad else ():
        for number, cell in zip(rows.numbers, rows.columns[tag], strict=True):
            if cell in bad:
                yield number, bad[cell]


def _counts(file: ColumnFile, column: int) -> Counter[str]:
    return Counter(cell for rows in file.sentences for cell in rows.columns[column])


def _is_prose(file: ColumnFile) -> bool:
    """The lines of prose differ in length, or are long and stand alone."""
    if file.is_conllu or file.layout.separator == "\t":
        return False
    rows = sum(len(rows.numbers) for rows in file.sentences)
    return 4 * len(file.faults) > rows or (file.layout.width > 3 and rows == len(file.sentences))


def looks_tagged(path: Path) -> bool:
    """Go by the file's name, or by first lines that hold tags, or are alike and end in a few."""
    if not path.is_file() or any(map(_SUFFIX.fullmatch, path.suffixes)):
        return path.is_file()
    if any(map(_TABLE_SUFFIX.fullmatch, path.suffixes)) and _holds_tagged_records(path):
        return True
    with suppress(ValueError):
        lines = [line for _, line in islice(stream_lines(path), 200)]
        rows = [line.split() for line in lines if line.strip() and line[0] != "#"]
        outside = sum("O" in re.split(r"[\s,;]", line)[1:] for line in lines)
        if 3 * outside > len(rows) > 3:  # tags of spans, in any column
            return True
        (width, alike), *_ = Counter(map(len, rows)).most_common(1)
        ends = Counter(row[-1] for row in rows)
        is_tagged = len(ends) <= 0.6 * len(rows) and not any("," in end[1:] for end in ends)
        return 2 <= width <= 15 and alike >= 0.8 * len(rows) and is_tagged
    return False


def _holds_tagged_records(path: Path) -> bool:
    """Questions come in the same formats, but have neither tokens by name nor tags of spans."""
    for encoding in (None, "latin-1"):
        with suppress(ValueError), warnings.catch_warnings(action="ignore"):
            file = read_columns(path, encoding=encoding)
            if file.layout.width == 1 or file.format == "CoNLL":
                return False
            if file.unit == "record" or file.names:
                return file.names[file.word_column].lower().startswith(("word", "token", "form"))
            return marks_typed_spans(_counts(file, file.layout.width - 1))
    return False


def inspect_tagged_file(
    file: ColumnFile, named: Sequence[str]
) -> tuple[TaggedFileReport, list[str]]:
    """Give the report of `lsvm check`, and lines on what the file holds."""
    _check_not_empty(file)
    report = TaggedFileReport(
        task="tagging",
        format=file.format,
        sentences=len(file.sentences),
        tokens=sum(len(rows.numbers) for rows in file.sentences),
        warnings=[],
        faults=[],
    )
    faults = list(file.faults)
    lines = ["A {format} file of {sentences:,} sentences and {tokens:,} tokens".format_map(report)]
    if file.sentences and not named:
        with as_input_error():
            tag_column(file, file.word_column)  # which refuses an ambiguous file
    if file.sentences and (file.layout.width > 1 or named):
        try:
            word, tag, others = _find_columns(file, named, True, False, None)
        except InputError as error:
            if named:
                raise
            report["warnings"].append(str(error))  # it may be a file for predict
        else:
            assert tag is not None
            faults += _tag_faults(file, tag)
            features = [place + 1 for place in others]
            report["columns"] = {"word": word + 1, "tag": tag + 1, "features": features}
            _inspect_tags(file, tag, report)
            titles = [f" ({name})" if name else "" for name in file.names] or [
                ""
            ] * file.layout.width
            roles = [("words", word), ("tags", tag), *(("a feature", k) for k in others)]
            places = [f"{role} in {k + 1}{titles[k]}" for role, k in roles]
            lines.append(f"  {'columns':<16}{', '.join(places)}")
            lines.append(f"  {'scheme':<16}{report['scheme'] or 'none: any tag may follow any'}")
            lines.append(counts_line("tags", report["tags"]))
    report["faults"] = [f"{file.place(number)}: {fault}" for number, fault in sorted(faults)]
    return report, lines if file.sentences else []


def _inspect_tags(file: ColumnFile, column: int, report: TaggedFileReport) -> None:
    """Add to the report the counts of the tags, their scheme, and the lines that break it."""
    scheme, illegal = scheme_of([rows.columns[column] for rows in file.sentences]), []
    if scheme:
        for numbers, cells in file.sentences:
            legal = tags_of(spans_of(cells[column]), len(numbers), scheme)
            illegal += [n for n, a, b in zip(numbers, cells[column], legal, strict=True) if a != b]
    report["scheme"], report["illegal_tags"] = scheme, len(illegal)
    report["tags"] = dict(_counts(file, column).most_common())
    report["warnings"] = [
        f"{file.place(number)}: {scheme} does not allow this tag here, so its span is read "
        "as conlleval reads it."
        for number in illegal[:MOST_SHOWN]
    ]


def tagged_lines(
    sentences: Sequence[TaggingSentence],
    predicted: Sequence[list[str]],
    known: KnownValues,
    suffix: str,
) -> Iterator[str]:
    """Give the input's lines with the predicted tags.

    Prose and records become a word and its tag a line, unless the `suffix` asks for another format.
    """
    origin, pairs = sentences[0].origin, zip(sentences, predicted, strict=True)
    if origin is None or origin.file.unit == "record":
        for sentence, tags in pairs:
            yield from _new_lines(sentence, tags, suffix)
        return
    place = _place_of_tags(known, origin, sentences)
    changes = [(s.origin.rows, {place: tags}) for s, tags in pairs if s.origin]
    yield from rewritten(origin.file, changes, "predicted")


def _new_lines(sentence: TaggingSentence, predicted: list[str], suffix: str) -> Iterator[str]:
    """Write one sentence. Any gold tags stay, before the predicted ones."""
    columns = {"tokens": sentence.words, "tags": sentence.tags or predicted}
    columns |= {"predicted": predicted} if sentence.tags else {}
    if suffix in (".json", ".jsonl"):
        yield json.dumps(columns, ensure_ascii=False)
        return
    for k, (word, *tags) in enumerate(zip(*columns.values(), strict=True), 1):
        word = re.sub(r"[\t\r\n]", " ", word)
        cells = [str(k), word, "_", tags[-1], *"______"] if suffix == ".conllu" else [word, *tags]
        yield "\t".join(cells)
    yield ""


def _place_of_tags(known: KnownValues, origin: Origin, sentences: Sequence[TaggingSentence]) -> int:
    """The predictions go in place of the file's own tags, or else after its last column."""
    file, columns, _ = origin
    last = file.layout.width - 1
    if sentences[0].tags and not file.is_conllu:
        return last + 1  # `eval` keeps the gold tags, as conlleval wants them
    if columns.tag is not None:
        return columns.tag
    read = (
        columns.others[: len(known.others)] if known.are_in([s.columns for s in sentences]) else ()
    )
    if last in (columns.word, *read):
        return last + 1
    as_in_training = len(columns.others) == len(known.others) + 1
    cells = [rows.columns[last] for rows in file.sentences]
    return last if as_in_training or known.look_like_tags(cells) else last + 1
