"""Writing a file of tagged text again, with other cells."""

import csv
import io
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain

from latent_svm.io.tagged.column_file import ColumnFile, Rows

Cells = Mapping[int, Sequence[str]]  # by column, a cell for each word of a sentence


def rewritten(
    file: ColumnFile, changes: Sequence[tuple[Rows, Cells]], new_name: str = "tag"
) -> Iterator[str]:
    """Yield the file's lines, with these cells in these sentences.

    Comments, multiword tokens and empty nodes stay as they are. The column after the last is a new
    one, which a header row calls `new_name`.
    """
    separator = " " if file.separator == " " else "\t"
    changed: dict[int, str] = {}
    for rows, cells in changes:
        columns = dict(enumerate(rows.columns)) | dict(cells)
        lines = map(separator.join, zip(*columns.values(), strict=True))
        changed.update(zip(rows.numbers, lines, strict=True))
    if file.header is not None and any(file.width in cells for _, cells in changes):
        changed[file.header] = separator.join([*file.names, new_name])
    written = (changed.get(number, line) for number, line in enumerate(file.lines, 1))
    if file.format == "CSV":
        written = (_as_csv(line, file.separator) if line else line for line in written)
    yield from _strictly_spaced(written) if file.is_conllu else written


def _strictly_spaced(lines: Iterable[str]) -> Iterator[str]:
    """The official scorer wants one empty line after each sentence, and no comment at the end."""
    waiting: list[str] = []
    in_sentence = False
    for line in chain(lines, [""]):
        if not line.strip():
            yield from [""] if in_sentence else []
            in_sentence = False
        elif line[0] == "#":
            waiting.append(line)
        else:
            yield from [*waiting, line]
            waiting, in_sentence = [], True


def _as_csv(line: str, delimiter: str) -> str:
    written = io.StringIO()
    csv.writer(written, delimiter=delimiter, lineterminator="").writerow(line.split("\t"))
    return written.getvalue()
