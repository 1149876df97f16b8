"""The titles and the header above a file's tokens.

A row is left out only if it cannot be a token. One that may be either stays, with a doubt.
"""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from difflib import get_close_matches
from itertools import islice, takewhile
from typing import NamedTuple

from latent_svm.io.tagged.clues import LAYER_NAME, SENTENCE_NAME, is_span_tag, mark_spans, word_name
from latent_svm.io.tagged.column_file import Fault
from latent_svm.io.tagged.layouts import Layout, ends_sentence, read_rows
from latent_svm.text.schemes import is_tag, marks_typed_spans, standard

_DECLARED_NAMES = re.compile(r"#\s*global\.columns\s*=(.*)")  # as in CoNLL-U Plus
_COMMENT = re.compile(r"#(?!\t)")  # a header may call its first column #
_MOST_ABOVE = 8  # rows that may be titles or the header
_ENOUGH = 2000  # rows, which show what the columns hold
_FEW = 20  # rows, which do not show how a file's labels are written


class Top(NamedTuple):
    """The number of lines above the tokens, of which the last may be a header."""

    lines: int = 0
    header: int | None = None  # its line
    doubts: Sequence[Fault] = ()


def declared_names(lines: Sequence[str]) -> tuple[str, ...]:
    """Give the names of the columns, if a comment at the top lists them."""
    found = next(filter(None, map(_DECLARED_NAMES.match, lines[:50])), None)
    return tuple(found[1].split()) if found else ()


def find_top(lines: Sequence[str], layout: Layout, expected_names: Collection[str]) -> Top:
    """Find the titles and the header. A row with one of `expected_names` is the header."""
    filled = ((n, line) for n, line in enumerate(lines, 1) if not ends_sentence(line))
    rows = list(islice((row for row in filled if not _COMMENT.match(row[1])), _ENOUGH))
    endings = Counter(line.split()[-1] for _, line in rows)
    for number, line in rows[:_MOST_ABOVE]:
        if _names_columns(layout.cells(line), layout, expected_names):
            return Top(number, header=number)
        if line[0] != "#" and _is_token(line, endings):
            break

    rows = [(number, line) for number, line in rows if line[0] != "#"]
    titles = dict(takewhile(lambda row: _may_be_title(row[1], layout, endings), rows[:_MOST_ABOVE]))
    above = max(titles, default=0)
    if len(titles) == len(rows) or not _are_surely_titles(titles.values(), lines[above], layout):
        return Top()
    (number, line), *below = rows[len(titles) :]
    cells, columns = layout.cells(line), read_rows(below, layout)[0].columns
    if len(cells) != layout.width or len(cells) == 1 or _is_token(line, endings):
        return Top(above)
    return _by_what_is_below(number, cells, columns) or Top(above)


def _names_columns(cells: list[str], layout: Layout, expected_names: Collection[str]) -> bool:
    names = {cell.casefold() for cell in cells}
    if len(cells) != layout.width or is_tag(cells[-1]):
        return False
    if names & {name.casefold() for name in expected_names}:
        return True
    if any(map(SENTENCE_NAME.fullmatch, names - {"sent", "sentence"})):  # which are also words
        return True
    has_other = any(LAYER_NAME.fullmatch(cell) or SENTENCE_NAME.fullmatch(cell) for cell in cells)
    return has_other and word_name(cells) is not None


def _is_token(line: str, endings: Counter[str]) -> bool:
    """A token has the tag of a span, or ends as another row does."""
    parts = line.split()
    return endings[parts[-1]] > 1 or any(p == "O" or marks_typed_spans([p]) for p in parts[1:])


def _may_be_title(line: str, layout: Layout, endings: Counter[str]) -> bool:
    """A title has several words, and does not fill the columns."""
    cells = layout.cells(line)
    is_row = len(cells) == layout.width and (layout.width == 1 or any(cells[1:]))
    return len(line.split()) > 1 and not is_row and not _is_token(line, endings)


def _are_surely_titles(titles: Collection[str], next_line: str, layout: Layout) -> bool:
    """Titles stand apart, or have too many words to be tokens that have lost their tags."""
    if not titles or not next_line.strip():
        return True
    fewest = min(len(title.split()) for title in titles)
    if layout.separator == "\t":
        return fewest > 2
    return fewest > layout.width and "O" in layout.labels


def _by_what_is_below(number: int, cells: list[str], columns: list[list[str]]) -> Top | None:
    """Judge a first row whose cells are no usual names. For a token, give None."""
    layers = [k for k, column in enumerate(columns) if mark_spans(column)]
    if any(is_span_tag(cells[k]) or cells[k] in columns[k] for k in layers):
        return None
    place = max(layers, default=-1)
    name, labels = cells[place], columns[place]
    if not name or not labels:
        return None
    is_numbered = len(cells) > 2 and len(labels) > 2 and all(map(str.isdecimal, columns[0]))
    if is_numbered and not cells[0][:1].isdecimal():
        return Top(number, header=number)
    spans = set(labels) - {"", "-", "_"}
    has_prefixes = bool(layers) and all(map(is_span_tag, spans)) and spans != {"O"}
    is_usual = LAYER_NAME.fullmatch(name) and (has_prefixes or name != "NE")  # a German tag
    if has_prefixes and (is_usual or not _may_be_mistyped(name, labels)):
        return Top(number, header=number)
    are_capitals = len(labels) > _FEW and all(label == label.upper() for label in labels)
    if has_prefixes or is_usual or (are_capitals and name != name.upper()):
        doubt = (
            f"this row may be a header, or a word with the odd tag {name!r}. For a header, add "
            f"--column tag={name} (in Python, tag={name!r}); else correct the tag, or name its "
            "column by number."
        )
        return Top(number - 1, doubts=[(number, doubt)])
    return None


def _may_be_mistyped(cell: str, tags: list[str]) -> bool:
    """A slip such as `BPER`, `Per` or `0` is in capitals, or is close to a tag or to its type."""
    forms = {form.upper() for tag in set(tags) for form in (tag, standard(tag)[2:])}
    return cell.isupper() or cell == "0" or bool(get_close_matches(cell.upper(), forms))
