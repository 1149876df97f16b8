"""Which column of a file holds the tags to learn, by the header and by what the columns hold."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import NoReturn

from latent_svm.io.tagged.clues import BLANKS, REMARK_NAME, SENTENCE_NAME, TARGET_NAME, mark_spans
from latent_svm.io.tagged.column_file import ColumnFile
from latent_svm.io.tagged.conllu import UPOS
from latent_svm.text.schemes import marks_typed_spans, standard

_PART_OF_SPEECH = re.compile(r"(?i)u?pos([-_ ]?tags?)?")
_NUMBER = re.compile(r"-?[0-9]+(\.[0-9]+)?")
_PHRASES = {"NP", "VP", "PP", "NC", "VC", "PC"}
_ENOUGH = 1000  # sentences, spread over the file
_MOST_PLAIN = 4  # columns after the words; with more, a file has several layers, as OntoNotes has


def tag_column(
    file: ColumnFile, word: int, named: int | None = None, usual: int | None = None
) -> int:
    """Check the column that was `named` for the tags, or choose one. Doubt raises a ValueError.

    `usual` is where a file of the same form had them. It stands unless it lacks the tags of spans
    that another column has.
    """
    path, sample = file.path, _sample(file)
    if file.width == 1 and file.unit == "record":
        raise ValueError(f"{path} has no tags; give each record a list of tags or of spans.")
    if file.width == 1:
        raise ValueError(f"{path} has no tags: it has one column; put a tab before each tag.")
    file.refuse(file.doubts if named is None else ())
    tag = _likeliest(sample, word, usual) if named is None else named

    cure = "name the column of the tags with --column tag=NUMBER (in Python, tag=)"
    if tag == word:
        raise ValueError(f"Column {tag + 1} of {path} holds the words; {cure}.")
    if file.counts(tag).keys() <= {"_", ""}:
        raise ValueError(f"Column {tag + 1} of {path} holds no tags; {cure}.")
    if file.names and SENTENCE_NAME.fullmatch(file.names[word]) and _are_numbers(sample, word):
        raise ValueError(f"The rows of {path} have no words; add a column of them.")
    may_guess = named is None and not file.names
    if marks_typed_spans(sample.counts(word)) or (may_guess and _look_swapped(sample, word, tag)):
        _refuse_words(file, word, "tags", tag, word)
    if may_guess and tag > word + 1 and _may_be_index(file, word):
        _refuse_words(file, word, "numbers", word + 1, tag)
    return tag


def span_columns(file: ColumnFile) -> list[int]:
    """List the columns that hold tags of spans."""
    sample = _sample(file)
    return [k for k in range(file.width) if mark_spans(sample.all_cells(k))]


def _sample(file: ColumnFile) -> ColumnFile:
    return replace(file, sentences=file.sentences[:: len(file.sentences) // _ENOUGH + 1])


def _likeliest(file: ColumnFile, word: int, usual: int | None) -> int:
    if file.is_conllu:
        return UPOS
    named = [k for k, name in enumerate(file.names) if k != word and TARGET_NAME.fullmatch(name)]
    spans = [k for k in span_columns(file) if k != word]
    if usual is not None and (usual in spans or not spans):
        return usual
    if both := [k for k in named if k in spans]:
        return _outer_layer(file, both)
    if named and named[-1] > max(spans, default=-1):
        chosen = named[-1]
    elif spans:
        for later in range(max(spans[-1], word) + 1, file.width):
            if not _is_remark(file, later, spans[-1]):
                _refuse_tags(file, [spans[-1], later])
        return _outer_layer(file, spans)
    else:
        chosen = _last_labels(file, word)
    if file.unit == "record" and chosen != word and _are_numbers(file, chosen):
        name = file.names[chosen]
        raise ValueError(
            f"{file.path} gives the tags in {name} as numbers without their names, so no spans can "
            "be found. Use the data set's Parquet file, or write the names in the JSON. To learn "
            f"the numbers as plain labels, add --column tag={name} (in Python, tag={name!r})."
        )
    return chosen


def _outer_layer(file: ColumnFile, layers: list[int]) -> int:
    """The last layer of spans is the one to learn, unless it is nested in the one before."""
    types = {k: _types(file.all_cells(k)) for k in layers}
    *earlier, chosen = layers
    for before in reversed(earlier):
        outer, inner = types[before], types[chosen]
        lies_within = len(inner.keys() & outer.keys()) >= 0.9 * len(inner)
        if not lies_within or not outer or outer == inner or _PHRASES & {*outer.values()}:
            continue  # chunks, or another kind of span, which serve as a feature
        stems = {kind[:3] for kind in outer.values()}  # so that LOCderiv is like LOC
        is_alike = not inner or any(kind[:3] in stems for kind in inner.values())
        if not is_alike or 2 * len(inner) > len(outer):
            _refuse_tags(file, [k for k in layers if types[k]])
        chosen = before
    return chosen


def _last_labels(file: ColumnFile, word: int) -> int:
    """The last column of plain labels is the one to learn, unless it holds lemmas or remarks."""
    places = list(range(word + 1, file.width)) or [word]
    left = [k for k in places if not _are_lemmas(file, k, word)] or places
    if file.names:
        left = [k for k in left if not REMARK_NAME.fullmatch(file.names[k])] or left
        parts = [k for k in left if _PART_OF_SPEECH.fullmatch(file.names[k])]
        if parts and left[-1] != places[-1]:
            return parts[-1]
    last, cells = left[-1], file.all_cells(left[-1])
    varied = [k for k in left if any(len(set(sentence)) > 1 for sentence in file.cells(k))]
    if len(places) > _MOST_PLAIN and 2 * sum(cell in BLANKS for cell in cells) > len(cells):
        _refuse_tags(file, varied or left)
    if varied and last not in varied and len(file.sentences) > 2 and not file.names:
        _refuse_tags(file, [varied[-1], last])  # the last has one value for each sentence
    return last


def _types(tags: list[str]) -> dict[int, str]:
    """Give the type of each token that lies in a span."""
    types = {tag: standard(tag)[2:] for tag in set(tags) - {"O", *BLANKS}}
    return {t: types[tag] for t, tag in enumerate(tags) if tag in types}


def _is_remark(file: ColumnFile, column: int, tags: int) -> bool:
    """A remark has such a name, is a score, or says nothing of the words outside spans."""
    if file.names and REMARK_NAME.fullmatch(file.names[column]):
        return True
    if _are_numbers(file, column) and any("." in cell for cell in file.all_cells(column)):
        return True
    outside = (
        {cell for cell, tag in zip(cells[column], cells[tags], strict=True) if tag == "O"}
        for _, cells in file.sentences
    )
    return all(len(cells - BLANKS) <= 1 for cells in outside)


def _are_lemmas(file: ColumnFile, column: int, word: int) -> bool:
    """Tell whether most of a column's cells begin as their words do."""
    pairs = zip(file.all_cells(column), file.all_cells(word), strict=True)
    alike = [a[:3].casefold() == b[:3].casefold() for a, b in pairs if len(b) > 2]
    return 2 * sum(alike) > len(alike)


def _are_numbers(file: ColumnFile, column: int) -> bool:
    cells = file.counts(column).keys() - BLANKS
    return bool(cells) and all(map(_NUMBER.fullmatch, cells))


def _look_swapped(file: ColumnFile, word: int, tag: int) -> bool:
    """Words are more varied than their tags, unless they are single letters. A lone O is a tag."""
    words, tags = file.counts(word), file.counts(tag)
    are_letters = all(len(cell) == 1 for cell in words)
    return words == {"O": 1} or (not are_letters and len(tags) > 2 * len(words) > 2)


def _may_be_index(file: ColumnFile, column: int) -> bool:
    """Where each sentence has one token, nothing shows whether small numbers are its words."""
    cells = file.all_cells(column)
    return len(cells) == len(file.sentences) and {*cells} <= {*map(str, range(len(cells) + 1))}


def _refuse_words(file: ColumnFile, column: int, held: str, word: int, tag: int) -> NoReturn:
    raise ValueError(
        f"Column {column + 1} of {file.path} seems to hold {held}, and not the words; name both, "
        f"as in --column word={word + 1} --column tag={tag + 1} (in Python, {word=}, {tag=})."
    )


def _refuse_tags(file: ColumnFile, columns: Sequence[int]) -> NoReturn:
    def shown(column: int) -> str:
        name = f"{file.names[column]}: " if file.names else ""
        commonest = (f"{cell:.20}" for cell, _ in file.counts(column).most_common(3))
        return f"{column + 1} ({name}{', '.join(commonest)})"

    raise ValueError(
        f"The tags of {file.path} may be in column {' or '.join(map(shown, columns[:9]))}; name "
        f"one, as in --column tag={columns[0] + 1} (in Python, which counts from 0, "
        f"tag={columns[0]})."
    )
