"""The words and tags in a file's chosen columns, and the cells that are missing or mistyped."""

import re
from collections import Counter
from collections.abc import Iterator

from latent_svm.io.tagged.clues import blank_for_outside
from latent_svm.io.tagged.column_file import ColumnFile, Fault
from latent_svm.text.schemes import marks_typed_spans, spelling_of

_AFTER_A_LANGUAGE = re.compile(r"[a-z]{2,3}(-[a-z]+)*:.")


def words_in(file: ColumnFile, column: int) -> list[list[str]]:
    """Give each sentence's words, less a language such as `en:` if every word starts with one."""
    sentences = file.cells(column)
    if all(map(_AFTER_A_LANGUAGE.match, file.all_cells(column))):  # as in WikiANN
        return [[word.partition(":")[2] for word in words] for words in sentences]
    return sentences


def tags_in(file: ColumnFile, column: int) -> list[list[str]]:
    """Give each sentence's tags, with O in place of any sign that the file writes for it."""
    sentences = file.cells(column)
    if sign := blank_for_outside(file.counts(column)):
        return [["O" if tag == sign else tag for tag in tags] for tags in sentences]
    return sentences


def cell_faults(file: ColumnFile, word: int, tag: int) -> Iterator[Fault]:
    """Yield each line whose word is missing, or whose tag is missing or mistyped, and the cure."""
    tags, words = file.counts(tag), file.counts(word)
    bad_tags = {} if blank_for_outside(tags) else _mistyped(tags)
    bad_tags |= {cell: "this word has no tag; give it one." for cell in tags if not cell.strip()}
    # In CoNLL, a token of white space may have been trimmed away.
    needs_words = words[""] > (words.total() / 2 if file.format == "CoNLL" else 0)
    for numbers, columns in file.sentences if bad_tags or needs_words else ():
        for number, text, cell in zip(numbers, columns[word], columns[tag], strict=True):
            if needs_words and not text:
                yield number, "this row has no word; give it one, or delete the row."
            elif cell in bad_tags:
                yield number, bad_tags[cell]


def _mistyped(counts: Counter[str]) -> dict[str, str]:
    """Say what is wrong with each cell that is unlike the tags of spans that fill a column."""
    spellings = {cell: spelling_of([cell, "B"]) for cell in counts}
    typed = Counter(way for cell, way in spellings.items() if way and len(cell) > 1)
    if not typed:
        return {}
    ((usual, _),) = typed.most_common(1)
    sound = {cell for cell, way in spellings.items() if way == usual or (way and len(cell) == 1)}
    if not marks_typed_spans(sound) or sum(counts[cell] for cell in sound) < 0.8 * counts.total():
        return {}
    first = usual.replace("PER", "TYPE")
    cure = f"write O, {first} or {first.replace('B', 'I')}"
    return {c: f"{c!r:.40} is not a tag like the others; {cure}." for c in counts.keys() - sound}
