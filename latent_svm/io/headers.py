"""The titles and the header above a file's tokens, and the names that columns usually have.

A row is left out only if it cannot be a token. One that may be either stays, with a doubt.
"""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from itertools import islice, takewhile

from latent_svm.io.conll_rows import Layout, ends_sentence, is_blank
from latent_svm.text.schemes import is_tag, marks_typed_spans, standard

WORD_NAMES = ("word", "words", "token", "tokens", "form", "text")  # the likeliest first
SENTENCE_NAME = re.compile(r"(?i)sent(ence)?[-_ .]?(#|id|idx|index|no\.?|nr|num|number)?")
_TAG_NAME = re.compile(
    r"(?i)(.*[-_ ])?([ux]?pos|ner?|chunk|tag|label|entity|class|bio|iob2?|lemma)s?([-_ ].*)?"
)
_DECLARED_NAMES = re.compile(r"#\s*global\.columns\s*=(.*)")  # as in CoNLL-U Plus
_MOST_ABOVE = 8  # rows that may be titles or the header
_ENOUGH = 2000  # rows, which show what the columns hold
_FEW = 20  # rows, which do not show how a file's labels are written


@dataclass(frozen=True)
class Top:
    """What stands above the tokens. If there is a header, it is the last of those lines."""

    lines: int = 0
    has_header: bool = False
    doubt: str | None = None  # about the first token, which may really be a header


def declared_names(lines: Sequence[str]) -> tuple[str, ...]:
    """Give the names of the columns, if a comment at the top lists them."""
    found = next(filter(None, map(_DECLARED_NAMES.match, lines[:50])), None)
    return tuple(found[1].split()) if found else ()


def word_name(names: Collection[str]) -> str | None:
    """Find which of these names is a usual one for the words."""
    folded = {name.casefold(): name for name in names}
    return next((folded[name] for name in WORD_NAMES if name in folded), None)


def find_top(lines: Sequence[str], layout: Layout, expected_names: Collection[str]) -> Top:
    """Find the titles and the header. A row with one of `expected_names` is the header."""
    filled = (number for number, line in enumerate(lines, 1) if not ends_sentence(line))
    numbers = (n for n in filled if lines[n - 1][0] != "#" or lines[n - 1].startswith("#\t"))
    rows = {number: layout.cells(lines[number - 1]) for number in islice(numbers, _ENOUGH)}

    def columns_below(number: int) -> list[list[str]]:
        below = (cells for n, cells in rows.items() if n > number and lines[n - 1][0] != "#")
        whole = [cells for cells in below if len(cells) == layout.width]
        return [[cells[k] for cells in whole] for k in range(layout.width)]

    first = list(islice(rows, _MOST_ABOVE))
    for number in first:
        if len(rows[number]) == layout.width and _names_columns(rows[number], expected_names):
            return Top(number, has_header=True)
        if lines[number - 1][0] != "#" and _is_token(rows[number], columns_below(number)):
            break

    def may_be_title(number: int) -> bool:
        cells = rows[number]
        is_row = len(cells) == layout.width and (layout.width == 1 or any(cells[1:]))
        has_words = len(lines[number - 1].split()) > 1
        return has_words and not is_row and not _is_token(cells, columns_below(number))

    first = [number for number in first if lines[number - 1][0] != "#"]
    titles = list(takewhile(may_be_title, first))
    if titles == first or not _are_surely_titles(titles, lines, layout):
        return Top()
    number, above = first[len(titles)], max(titles, default=0)
    cells, columns = rows[number], columns_below(number)
    if len(cells) != layout.width or layout.width == 1 or not columns[0]:
        return Top(above)
    return _by_what_is_below(number, cells, columns) or Top(above)


def _names_columns(cells: list[str], expected_names: Collection[str]) -> bool:
    names = {cell.casefold() for cell in cells}
    if is_tag(cells[-1]):
        return False
    if names & {name.casefold() for name in expected_names}:
        return True
    if any(map(SENTENCE_NAME.fullmatch, names - {"sent", "sentence"})):  # which are also words
        return True
    has_other = any(_TAG_NAME.fullmatch(cell) or SENTENCE_NAME.fullmatch(cell) for cell in cells)
    return has_other and word_name(cells) is not None


def _is_token(cells: list[str], columns: list[list[str]]) -> bool:
    """A token has the tag of a span, or ends as a row below it does."""
    parts = " ".join(cells).split()
    has_tag = any(part == "O" or marks_typed_spans([part]) for part in parts[1:])
    return has_tag or not {*parts[-1:], cells[-1]}.isdisjoint(filter(None, columns[-1]))


def _are_surely_titles(titles: list[int], lines: Sequence[str], layout: Layout) -> bool:
    """A title stands apart, or has too many words to be a token that has lost its tag."""
    if not titles or is_blank(lines[titles[-1]]):
        return True
    fewest = min(len(lines[number - 1].split()) for number in titles)
    if layout.separator == "\t":
        return fewest > 2
    return fewest > layout.width and "O" in layout.endings


def _by_what_is_below(number: int, cells: list[str], columns: list[list[str]]) -> Top | None:
    """Judge a first row whose cells are no usual names. For a token, give None."""
    layers = [k for k, column in enumerate(columns) if _are_tags(set(column) - {"", cells[k]})]
    if _is_token(cells, columns) or any(is_tag(standard(cells[k])) for k in layers):
        return None
    place = max(layers, default=-1)
    name, labels = cells[place], columns[place]
    if not name:
        return None
    is_numbered = len(cells) > 2 and len(labels) > 2 and all(map(str.isdecimal, columns[0]))
    if is_numbered and not cells[0][:1].isdecimal():
        return Top(number, has_header=True)
    if layers and (_TAG_NAME.fullmatch(name) or not _may_be_mistyped(name, labels)):
        return Top(number, has_header=True)
    are_capitals = len(labels) > _FEW and all(label == label.upper() for label in labels)
    if layers or _TAG_NAME.fullmatch(name) or (are_capitals and name != name.upper()):
        doubt = (
            f"this row may be a header, or a word with the odd tag {name!r}. For a header, add "
            f"--column tag={name} (in Python, tag={name!r}); else correct the tag, or name its "
            "column by number."
        )
        return Top(number - 1, doubt=doubt)
    return None


def _are_tags(labels: set[str]) -> bool:
    return marks_typed_spans(labels) or labels == {"B", "I", "O"}


def _may_be_mistyped(cell: str, tags: list[str]) -> bool:
    """A slip such as `BPER`, `Per` or `0` is in capitals, or is close to a tag or to its type."""
    forms = {form.upper() for tag in set(tags) for form in (tag, standard(tag)[2:])}
    return cell.isupper() or cell == "0" or bool(get_close_matches(cell.upper(), forms))
