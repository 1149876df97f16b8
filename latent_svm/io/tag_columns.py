"""Which column of a file holds the tags to learn, by the header and by what the columns hold."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import chain
from typing import NoReturn

from latent_svm.io.conll_rows import ColumnFile, Rows
from latent_svm.text.schemes import is_tag, marks_typed_spans, spelling_of, standard

TARGET_NAME = re.compile(
    r"(?i)(gold|(gold|true|ner?|bio|iob2?|entity)?[-_ ]?(tag|label)s?|ner?|bio|iob2?|entity)"
)
_REMARK_NAME = re.compile(
    r"(?i)(.*[-_ ])?(annotator|id|comment|note|remark|source|lemma|confidence|score|start|end|"
    r"offset|predicted|prediction|feats|head|deprel|deps|misc|sentence|#|)s?"
)
_PART_OF_SPEECH = re.compile(r"(?i)u?pos([-_ ]?tags?)?")
_PHRASES = {"NP", "VP", "PP", "NC", "VC", "PC"}
_BLANKS = {"", "_", "-", "*"}
_ENOUGH = 1000  # sentences, spread over the file
_UPOS = 3


def tag_column(file: ColumnFile, word: int, usual: int | None = None) -> int:
    """Choose the column of the tags, or raise a ValueError if two are as likely.

    `usual` is where a file of the same form had them. It stands unless it lacks the tags of spans
    that another column has.
    """
    if file.is_conllu:
        return _UPOS
    width = file.layout.width
    named = [k for k, name in enumerate(file.names) if k != word and TARGET_NAME.fullmatch(name)]
    places = sorted({*named, *range(word + 1, width)})
    sample = file.sentences[:: len(file.sentences) // _ENOUGH + 1]
    spans = [k for k in places if _holds_spans(sample, k)] if len(places) > 1 else []
    if usual is not None and (usual in spans or not spans):
        return usual
    if len(places) < 2:
        chosen = places[0] if places else width - 1
    elif spans:
        chosen = _among_spans(file, sample, spans, named)
    else:
        chosen = named[-1] if named else _among_labels(file, sample, places)
    if file.unit == "record" and chosen != word and _is_numbered(sample, chosen):
        name = file.names[chosen]
        raise ValueError(
            f"{file.path} gives the tags in {name} as numbers without their names, so no spans can "
            "be found. Use the data set's Parquet file, or write the names in the JSON. To learn "
            f"the numbers as plain labels, add --column tag={name} (in Python, tag={name!r})."
        )
    return chosen


def mistyped_tags(counts: Counter[str]) -> dict[str, str]:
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


def _among_spans(
    file: ColumnFile, sample: Sequence[Rows], spans: list[int], named: list[int]
) -> int:
    """The last layer is the one to learn, unless it is nested in the one before."""
    if len(both := [k for k in spans if k in named]) == 1:
        return both[0]
    if named and not both and named[-1] > spans[-1]:
        return named[-1]
    for later in range(spans[-1] + 1, file.layout.width):
        is_named_so = file.names and _REMARK_NAME.fullmatch(file.names[later])
        if not is_named_so and not _is_remark(sample, later, spans[-1]):
            _refuse(file, spans[-1], later)
    *earlier, chosen = both or spans
    for before in reversed(earlier):
        outer, inner = _types(sample, before), _types(sample, chosen)
        if _PHRASES & {*outer.values()} or len(inner.keys() & outer.keys()) < 0.9 * len(inner):
            continue  # chunks, or another kind of span, which serve as a feature
        if not outer or outer == inner:
            continue
        is_alike = not inner or {*inner.values()} & {*outer.values()}
        if not is_alike or 2 * len(inner) > len(outer):
            _refuse(file, before, chosen)
        chosen = before
    return chosen


def _among_labels(file: ColumnFile, sample: Sequence[Rows], places: list[int]) -> int:
    if file.names:
        left = [k for k in places if not _REMARK_NAME.fullmatch(file.names[k])] or places
        parts = [k for k in left if _PART_OF_SPEECH.fullmatch(file.names[k])]
        return parts[-1] if parts and left[-1] != places[-1] else left[-1]
    *_, before, last = places
    if len(sample) > 2 and _is_steady(sample, last) and not _is_steady(sample, before):
        _refuse(file, before, last)
    return last


def _cells(sample: Sequence[Rows], column: int) -> list[str]:
    return list(chain.from_iterable(rows.columns[column] for rows in sample))


def _holds_spans(sample: Sequence[Rows], column: int) -> bool:
    counts = Counter(_cells(sample, column))
    tags = [cell for cell in counts if is_tag(standard(cell))]
    is_typed = any(len(tag) > 1 or tag == "O" for tag in tags)
    return is_typed and sum(map(counts.__getitem__, tags)) >= 0.8 * counts.total()


def _types(sample: Sequence[Rows], column: int) -> dict[int, str]:
    """Give the type of each token that lies in a span."""
    cells = _cells(sample, column)
    types = {cell: standard(cell)[2:] for cell in set(cells) - {"O", *_BLANKS}}
    return {t: types[cell] for t, cell in enumerate(cells) if cell in types}


def _is_steady(sample: Sequence[Rows], column: int) -> bool:
    return all(len(set(rows.columns[column])) == 1 for rows in sample)


def _is_numbered(sample: Sequence[Rows], column: int) -> bool:
    cells = set(_cells(sample, column)) - _BLANKS
    return bool(cells) and all(re.fullmatch(r"-?[0-9]+(\.[0-9]+)?", cell) for cell in cells)


def _is_remark(sample: Sequence[Rows], column: int, tags: int) -> bool:
    """Tell whether a column says nothing of the words outside spans, as an annotator's name."""
    outside = (
        {cell for cell, tag in zip(cells[column], cells[tags], strict=True) if tag == "O"}
        for _, cells in sample
    )
    if all(len(cells - _BLANKS) <= 1 for cells in outside):
        return True
    return _is_numbered(sample, column) and any("." in cell for cell in _cells(sample, column))


def _refuse(file: ColumnFile, first: int, second: int) -> NoReturn:
    def shown(column: int) -> str:
        counts = Counter(_cells(file.sentences[:_ENOUGH], column))
        return f"{column + 1} ({', '.join(f'{cell:.20}' for cell, _ in counts.most_common(3))})"

    raise ValueError(
        f"The tags of {file.path} may be in column {shown(first)} or {shown(second)}; name one, as "
        f"in --column tag={first + 1} (in Python, which counts from 0, tag={first})."
    )
