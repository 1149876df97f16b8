"""Columns that number the tokens or name the sentences, and the sentences that they mark."""

import re
from collections.abc import Iterator, Sequence
from itertools import accumulate, chain, groupby, pairwise

from latent_svm.io.conll_rows import Rows
from latent_svm.io.headers import SENTENCE_NAME, word_name
from latent_svm.text.schemes import marks_typed_spans

_NUMBER = re.compile(r"[0-9]{1,18}([-.:_][0-9]{1,18})*")
_NO_WORD = re.compile(r"[0-9]+[-.][0-9]+")  # a multiword token's range, or an empty node
_ENOUGH = 2000  # tokens, by which a column is judged


def words_and_sentences(names: Sequence[str], blocks: list[Rows]) -> tuple[int, list[Rows]]:
    """Find the column of the words, and cut the blocks between blank lines into sentences."""
    if not blocks:
        return 0, blocks
    blocks = _without_ranges(_single_spaced(blocks))
    word = _word_column(names, blocks)
    named = [k for k, name in enumerate(names) if SENTENCE_NAME.fullmatch(name)]
    if len(blocks) == 1:
        marks = [*named, *(k for k in range(word) if _is_index(blocks, k, False))]
        return word, list(_cut(blocks[0], marks, named))
    if any(len({*rows.columns[k]} - {""}) > 1 for k in named for rows in blocks):
        return word, list(_cut(_joined(blocks), named, named))  # the blank lines are strays
    return word, blocks


def _word_column(names: Sequence[str], blocks: Sequence[Rows]) -> int:
    """The words follow any columns of numbers, and any of tags."""
    if name := word_name(names):
        return names.index(name)
    width = len(blocks[0].columns)
    of_tags = [k for k in range(width) if _holds_tags(blocks, k)]
    for k in range(width):
        if k not in of_tags and (k == width - 1 or not _is_index(blocks, k, k == width - 2)):
            return k
    return max(of_tags[0] - 1, 0)  # the words are numbers themselves


def _holds_tags(blocks: Sequence[Rows], column: int) -> bool:
    cells = list(chain.from_iterable(_first_cells(blocks, column)))
    return marks_typed_spans(cells) or (set(cells) == {"O"} and len(cells) > 1)


def _first_cells(blocks: Sequence[Rows], column: int) -> list[list[str]]:
    totals = accumulate((len(rows.numbers) for rows in blocks), initial=0)
    count = next((k for k, total in enumerate(totals) if total >= _ENOUGH), len(blocks))
    return [rows.columns[column][:_ENOUGH] for rows in blocks[:count]]


def _is_index(blocks: Sequence[Rows], column: int, digits_only: bool) -> bool:
    """Tell whether a column holds numbers that rise, or a name for each run of tokens."""
    sample = [_filled_down(cells) for cells in _first_cells(blocks, column)]
    steps = [pair for cells in sample for pair in pairwise(cells)]
    if not steps:
        return False
    if all(map(_NUMBER.fullmatch, chain(*sample))):
        keys = ([[int(part) for part in re.split(r"\D", cell)] for cell in pair] for pair in steps)
        return sum(a <= b or (len(blocks) == 1 and b[-1] <= 1) for a, b in keys) >= 0.9 * len(steps)
    if digits_only:
        return False
    runs = [name for cells in sample for name, _ in groupby(cells)]
    is_one_each = len(runs) == len(sample)
    return is_one_each or (len(set(runs)) == len(runs) and 2 * len(runs) <= len(steps))


def _filled_down(cells: Sequence[str]) -> list[str]:
    """A table may name a sentence on its first row alone, and write the number 1 as 1.0."""
    above = ""
    return [above := cell.strip().removesuffix(".0") or above for cell in cells]


def _cut(block: Rows, marks: Sequence[int], named: Sequence[int]) -> Iterator[Rows]:
    """Begin a sentence where its name changes, or where the tokens' numbers begin again."""
    starts = {0, len(block.numbers)}
    for column in marks:
        steps = list(enumerate(pairwise(_filled_down(block.columns[column])), 1))
        changes = [t for t, (a, b) in steps if a != b]
        if column in named or 3 * len(changes) <= 2 * len(steps):
            starts.update(changes)
        else:
            starts.update(t for t, (a, b) in steps if _begins_again(a, b))
    for a, b in pairwise(sorted(starts)):
        yield Rows(block.numbers[a:b], [cells[a:b] for cells in block.columns])


def _begins_again(above: str, cell: str) -> bool:
    last, first = (re.split(r"\D", number)[-1] for number in (above, cell))
    return first in ("0", "1") and (last, first) != ("0", "1")


def _without_ranges(blocks: list[Rows]) -> list[Rows]:
    """Leave out the multiword tokens and empty nodes of a file that numbers as CoNLL-U does."""
    if len(blocks[0].columns) == 1 or not blocks[0].columns[0][0][:1].isdecimal():
        return blocks
    kept = []
    for rows in blocks:
        places = [t for t, cell in enumerate(rows.columns[0]) if not _NO_WORD.fullmatch(cell)]
        if not places or any(rows.columns[0][t] != str(k) for k, t in enumerate(places, 1)):
            return blocks
        if len(places) < len(rows.numbers):
            columns = [[cells[t] for t in places] for cells in rows.columns]
            rows = Rows([rows.numbers[t] for t in places], columns)
        kept.append(rows)
    return kept


def _single_spaced(blocks: list[Rows]) -> list[Rows]:
    """An editor shows CR CR LF as two line ends, and saves it so: a sentence ends at three."""
    if any(len(rows.numbers) > 1 for rows in blocks):
        return blocks
    gaps = [b.numbers[0] - a.numbers[0] for a, b in pairwise(blocks)]
    if not 0.5 * len(gaps) < gaps.count(2) < len(gaps) or any(gap % 2 for gap in gaps):
        return blocks
    starts = [0, *(k for k, gap in enumerate(gaps, 1) if gap > 2), len(blocks)]
    return [_joined(blocks[a:b]) for a, b in pairwise(starts)]


def _joined(blocks: Sequence[Rows]) -> Rows:
    numbers, columns = zip(*blocks, strict=True)
    return Rows([*chain(*numbers)], [[*chain(*parts)] for parts in zip(*columns, strict=True)])
