"""Columns that number the tokens or name the sentences, and the sentences that they mark."""

import re
from collections.abc import Sequence
from itertools import groupby, pairwise

from latent_svm.io.tagged.clues import SENTENCE_NAME, mark_spans, word_name
from latent_svm.io.tagged.column_file import Rows

_NUMBER = re.compile(r"[0-9]{1,18}([-.:_][0-9]{1,18})*")
_ENOUGH = 2000  # tokens, by which a column is judged


def words_and_sentences(
    names: Sequence[str], rows: Rows, starts: set[int]
) -> tuple[int, list[Rows]]:
    """Find the column of the words, and the sentences. `starts` are the rows after blank lines."""
    if not rows.numbers:
        return 0, []
    starts = _single_spaced(rows.numbers, starts)
    word = _word_column(names, rows.columns, starts)
    named = [rows.columns[k] for k, name in enumerate(names) if SENTENCE_NAME.fullmatch(name)]
    by_name = {t for cells in named for t in _changes(cells)}
    if len(starts) > 1:  # if a name also changes elsewhere, the blank lines are strays
        return word, rows.split(starts if by_name <= starts else by_name)
    indices = [cells for cells in rows.columns[:word] if _is_index(cells, starts)]
    return word, rows.split(by_name.union(*map(_starts_by_index, indices)))


def _single_spaced(numbers: list[int], starts: set[int]) -> set[int]:
    """An editor shows CR CR LF as two line ends, and saves it so: a sentence ends at three."""
    if len(starts) < len(numbers):
        return starts
    gaps = [b - a for a, b in pairwise(numbers)]
    if not 0.5 * len(gaps) < gaps.count(2) < len(gaps) or any(gap % 2 for gap in gaps):
        return starts
    return {0, *(t for t, gap in enumerate(gaps, 1) if gap > 2)}


def _word_column(names: Sequence[str], columns: list[list[str]], starts: set[int]) -> int:
    """The words follow any indices, and any columns of tags."""
    if name := word_name(names):
        return names.index(name)
    of_tags = []
    for k, cells in enumerate(columns):
        after = len(columns) - k - 1
        if mark_spans(cells[:_ENOUGH]) and cells != ["O"]:  # which may be a word
            of_tags.append(k)
        elif after == 0 or not _is_index(cells, starts, may_be_names=after > 1):
            return k
    return max(of_tags[0] - 1, 0)  # the words are numbers themselves


def _is_index(column: list[str], starts: set[int], may_be_names: bool = True) -> bool:
    """Tell whether a column holds numbers that rise, or a name for each run of tokens."""
    cells = _filled_down(column[:_ENOUGH])
    steps = [step for t, step in enumerate(pairwise(cells), 1) if t not in starts]
    if not steps:
        return False
    if all(map(_NUMBER.fullmatch, cells)):
        numbers = [(_parts(a), _parts(b)) for a, b in steps]
        rising = sum(a <= b or (len(starts) == 1 and b[-1] <= 1) for a, b in numbers)
        return rising >= 0.9 * len(steps)
    runs = [name for name, _ in groupby(cells)]
    has_runs = len(set(runs)) == len(runs) and 2 * len(runs) <= len(steps)
    return may_be_names and (has_runs or all(a == b for a, b in steps))


def _parts(number: str) -> list[int]:
    return [int(part) for part in re.split(r"\D", number)]


def _filled_down(cells: list[str]) -> list[str]:
    """A table may name a sentence on its first row alone, and write the number 1 as 1.0."""
    above = ""
    return [above := cell.strip().removesuffix(".0") or above for cell in cells]


def _changes(cells: list[str]) -> list[int]:
    return [t for t, (a, b) in enumerate(pairwise(_filled_down(cells)), 1) if a != b]


def _starts_by_index(cells: list[str]) -> list[int]:
    """A sentence begins where its own number changes, or where its tokens' numbers begin again."""
    changes = _changes(cells)
    if 3 * len(changes) <= 2 * (len(cells) - 1):
        return changes
    steps = enumerate(pairwise(re.split(r"\D", cell)[-1] for cell in _filled_down(cells)), 1)
    return [t for t, step in steps if step[1] in ("0", "1") and step != ("0", "1")]
