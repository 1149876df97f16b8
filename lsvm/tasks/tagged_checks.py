"""What `lsvm check` does with tagged text: it knows such a file, and reports how it is read."""

import re
import warnings
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain
from pathlib import Path
from typing import Any, NotRequired

from latent_svm.io import UPOS, ColumnFile, read_columns, span_columns, tags_in, word_name, words_in
from latent_svm.tagger import scheme_of
from latent_svm.text import spans_of, tags_of
from lsvm.tasks.base import MOST_SHOWN, FileReport, counts_line
from lsvm.tasks.tagged_files import (
    ColumnChoice,
    ColumnRoles,
    check_not_empty,
    faults_in_cells,
)

_SUFFIX = re.compile(r"(?i)\.(conll[-\w]*|cupt|iob2?|bio|bioes|bmes)")
_MOST_COLUMNS = 15  # of a file that is taken for tagged text by its shape alone
_WORDS_SHOWN = 5


class TaggedFileReport(FileReport):
    """The entries on columns and tags are there only if a column of tags was found."""

    format: str
    sentences: int
    tokens: int
    columns: NotRequired[dict[str, Any]]
    scheme: NotRequired[str | None]
    tags: NotRequired[dict[str, int]]
    illegal_tags: NotRequired[int]


def looks_tagged(path: Path) -> bool:
    """Go by the file's name, or by what its columns are called and what they hold."""
    if not path.is_file() or any(map(_SUFFIX.fullmatch, path.suffixes)):
        return path.is_file()
    for encoding in (None, "latin-1"):
        with suppress(ValueError), warnings.catch_warnings(action="ignore"):
            return _holds_tags(read_columns(path, encoding=encoding))
    return False


def _holds_tags(file: ColumnFile) -> bool:
    """Questions come in the same formats, but have neither words by name nor tags of spans."""
    width = file.width
    if width == 1:
        return False
    if span_columns(file) or (word_name(file.names) or "text").casefold() != "text":
        return True
    labels = file.counts(width - 1)
    are_alike = width <= _MOST_COLUMNS and 4 * len(file.faults) < labels.total()
    are_few = len(labels) <= 0.6 * labels.total() and not any("," in end[1:] for end in labels)
    return file.format == "CoNLL" and are_alike and are_few


def inspect_tagged_file(
    file: ColumnFile, choice: ColumnChoice
) -> tuple[TaggedFileReport, list[str]]:
    """Give the report of `lsvm check`, and lines on what the file holds."""
    check_not_empty(file)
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
    if file.sentences and not choice.named and _lacks_tags(file):
        report["warnings"].append(f"{file.path} holds no tags, so it serves only for predict.")
    elif file.sentences:
        word, tag, others = roles = choice.roles(file, answers=True)
        assert tag is not None
        faults += faults_in_cells(file, word, tag)
        report["columns"] = {"word": word + 1, "tag": tag + 1, "features": [k + 1 for k in others]}
        _inspect_tags(file, tag, report)
        lines += _column_lines(file, roles)
        lines.append(f"  {'scheme':<16}{report['scheme'] or 'none: any tag may follow any'}")
        lines.append(counts_line("tags", report["tags"]))
    report["faults"] = [f"{file.place(number)}: {fault}" for number, fault in sorted(faults)]
    return report, lines if file.sentences else []


def _lacks_tags(file: ColumnFile) -> bool:
    """Tell whether a file has no tags of spans, and ends with its words or with blanks."""
    last = file.width - 1
    is_blank = file.counts(UPOS if file.is_conllu else last).keys() <= {"_", ""}
    is_last = last == file.word_column and not file.names[1:]
    return (is_blank or is_last) and not span_columns(file)


def _column_lines(file: ColumnFile, columns: ColumnRoles) -> Iterator[str]:
    """Say which column is which, and show the first words with their tags."""
    word, tag, others = columns
    assert tag is not None
    places = []
    for role, k in [("words", word), ("tags", tag), *(("a feature", k) for k in others)]:
        name = f" ({file.names[k]})" if file.names and file.names[k] else ""
        places.append(f"{role} in {k + 1}{name}")
    yield f"  {'columns':<16}{', '.join(places)}"
    place = f"{file.unit} {file.sentences[0].numbers[0]}"
    pairs = zip(words_in(file, word)[0][:_WORDS_SHOWN], tags_in(file, tag)[0], strict=False)
    yield f"  {place:<16}{' '.join(map('/'.join, pairs))}"


def _inspect_tags(file: ColumnFile, column: int, report: TaggedFileReport) -> None:
    """Add to the report the counts of the tags, their scheme, and the lines that break it."""
    sentences = tags_in(file, column)
    scheme, illegal = scheme_of(sentences), []
    if scheme:
        for (numbers, _), tags in zip(file.sentences, sentences, strict=True):
            legal = tags_of(spans_of(tags), len(tags), scheme)
            illegal += [n for n, a, b in zip(numbers, tags, legal, strict=True) if a != b]
    report["scheme"], report["illegal_tags"] = scheme, len(illegal)
    report["tags"] = dict(Counter(chain.from_iterable(sentences)).most_common())
    report["warnings"] = [
        f"{file.place(number)}: {scheme} does not allow this tag here, so its span is read "
        "as conlleval reads it."
        for number in illegal[:MOST_SHOWN]
    ]
