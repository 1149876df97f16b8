"""Chooses the reader of each file of a corpus."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from itertools import islice
from pathlib import Path
from typing import Any

from qa_data.corpus import markup, plain_text
from qa_data.corpus.sections import Section, sentence_spans
from qa_data.errors import EncodingError, InputError
from qa_data.files.opening import File, files_under, members, suffix_of
from qa_data.files.text import stream_lines
from qa_data.runtime import track


def _read_pdf(file: File) -> Iterator[Section]:
    from qa_data.corpus.pdf import read_pdf  # it loads NumPy, which other formats can do without

    return read_pdf(file)


FORMATS: dict[str, Callable[[File], Iterator[Section]]] = {
    "text": plain_text.read_plain_text,
    "markdown": markup.read_markdown,
    "html": markup.read_html,
    "pdf": _read_pdf,
    "docx": markup.read_word,
    "epub": markup.read_epub,
    "jsonl": plain_text.read_json_lines,
    "title-tab-text": plain_text.read_titled_lines,
    "sentences": plain_text.read_sentences,
    "wikiextractor": plain_text.read_wiki,
}
_BY_SUFFIX = {
    ".md": "markdown", ".markdown": "markdown", ".html": "html", ".htm": "html", ".xhtml": "html",
    ".pdf": "pdf", ".jsonl": "jsonl", ".ndjson": "jsonl", ".json": "jsonl",
    ".tsv": "title-tab-text", ".docx": "docx", ".epub": "epub",
}  # fmt: skip
_TEXT = ("", ".txt", ".text", ".rst", ".clean")
_SAMPLE = 200  # lines


def format_of(file: File) -> str:
    if (suffix := suffix_of(file)) in _BY_SUFFIX:
        return _BY_SUFFIX[suffix]
    if suffix not in _TEXT:
        raise InputError(f"{file} is of no known kind; convert it, or name its --format.")
    stream: Any = stream_lines(file)
    with closing(stream):
        head = [line.rstrip() for _, line in islice(stream, _SAMPLE)]
    filled = [line for line in head if line] or [""]

    def most(holds: Callable[[str], object], share: float) -> bool:
        return sum(bool(holds(line)) for line in filled) > share * len(filled)

    if plain_text.WIKI_OPENING.match(filled[0]):
        return "wikiextractor"
    if filled[0].startswith('{"'):
        return "jsonl"
    if most(lambda line: "\t" in line.lstrip(), 0.8):
        return "title-tab-text"
    unbroken = len(filled) >= 0.98 * _SAMPLE and most(lambda line: line[-1] in '.!?"', 0.5)
    return "sentences" if unbroken and most(lambda s: len(sentence_spans(s)) == 1, 0.7) else "text"


def read_corpus(
    paths: Sequence[Path], format: str, failures: list[str]
) -> Iterator[tuple[str, Section]]:
    """Yield each section, after the name of its file. A bad file is read up to its fault.

    The fault is added to `failures`. A document in another encoding is sound, and would lose its
    text, so it stops the reading. A file with no suffix may be no document.
    """
    if format not in ("auto", *FORMATS):
        raise InputError(f"The format {format!r} is unknown; use auto, {', '.join(FORMATS)}.")
    files = [entry for path in paths for entry in files_under(path)]
    for outer, path in track(files, len(files), "Indexing files"):
        try:
            for name, file in members(outer, path):
                try:
                    yield from _read(name, file, format)
                except InputError as error:
                    if isinstance(error, EncodingError) and suffix_of(file):
                        raise
                    failures.append(str(error))
        except EncodingError:
            raise
        except InputError as error:
            failures.append(str(error))


def _read(name: str, file: File, format: str) -> Iterator[tuple[str, Section]]:
    sections = FORMATS[format_of(file) if format == "auto" else format](file)
    yield name, next(sections, Section("", ""))
    yield from ((name, section) for section in sections)
