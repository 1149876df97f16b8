"""Which column of a file holds the tags to learn, by the header and by what the columns hold."""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from itertools import chain
from typing import NoReturn

from latent_svm.io.conll_rows import ColumnFile, Rows
from latent_svm.io.headers import SENTENCE_NAME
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
_MOST_PLAIN = 4  # columns after the words; with more, a file has several layers, as OntoNotes has
_UPOS = 3


def tag_column(
    file: ColumnFile, word: int, named: int | None = None, usual: int | None = None
) -> int:
    """Check the column that was `named` for the tags, or choose one. Doubt raises a ValueError.

    `usual` is where a file of the same form had them. It stands unless it lacks the tags of spans
    that another column has.
    """
    path = file.path
    if file.layout.width == 1 and file.unit == "record":
        raise ValueError(f"{path} has no tags; give each record a list of tags or of spans.")
    if file.layout.width == 1:
        raise ValueError(f"{path} has no tags: it has one column; put a tab before each tag.")
    if named is None and file.doubt:
        raise ValueError(f"{file.place(file.sentences[0].numbers[0])}: {file.doubt}")
    tag = _likeliest(file, word, usual) if named is None else named
    cure = "name the column of the tags with --column tag=NUMBER (in Python, tag=)"
    if tag == word:
        raise ValueError(f"Column {tag + 1} of {path} holds the words; {cure}.")
    if file.counts(tag).keys() <= {"_", ""}:
        raise ValueError(f"Column {tag + 1} of {path} holds no tags; {cure}.")
    words = _cells(_sample(file), word)
    if file.names and SENTENCE_NAME.fullmatch(file.names[word]) and words[0].isdecimal():
        raise ValueError(f"The rows of {path} have no words; add a column of them.")
    if marks_typed_spans(words) or (named is None and _look_swapped(file, word, tag)):
        raise ValueError(
            f"Column {word + 1} of {path} seems to hold tags, and not the words; name both, as in "
            f"--column word={tag + 1} --column tag={word + 1} (in Python, word={tag}, tag={word})."
        )
    return tag


def span_columns(file: ColumnFile) -> list[int]:
    """List the columns that hold tags of spans."""
    sample = _sample(file)
    return [k for k in range(file.layout.width) if sample and _holds_spans(sample, k)]


def cell_faults(file: ColumnFile, word: int, tag: int) -> Iterator[tuple[int, str]]:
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


def blank_for_outside(labels: Collection[str]) -> str | None:
    """Find the sign, such as `-`, that stands for O among tags of spans which have no O."""
    signs = _BLANKS.intersection(labels) - {""}
    if len(signs) == 1 and "O" not in labels and marks_typed_spans(set(labels) - signs):
        return signs.pop()
    return None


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


def _likeliest(file: ColumnFile, word: int, usual: int | None) -> int:
    if file.is_conllu:
        return _UPOS
    width, sample = file.layout.width, _sample(file)
    named = [k for k, name in enumerate(file.names) if k != word and TARGET_NAME.fullmatch(name)]
    spans = [k for k in span_columns(file) if k != word]
    if usual is not None and (usual in spans or not spans):
        return usual
    places = sorted({*named, *range(word + 1, width)})
    if spans:
        chosen = _among_spans(file, sample, spans, named, places)
    elif named or len(places) < 2:
        chosen = (named or places or [word])[-1]
    else:
        chosen = _among_labels(file, sample, word, places)
    if file.unit == "record" and chosen != word and _is_numbered(sample, chosen):
        name = file.names[chosen]
        raise ValueError(
            f"{file.path} gives the tags in {name} as numbers without their names, so no spans can "
            "be found. Use the data set's Parquet file, or write the names in the JSON. To learn "
            f"the numbers as plain labels, add --column tag={name} (in Python, tag={name!r})."
        )
    return chosen


def _among_spans(
    file: ColumnFile, sample: Sequence[Rows], spans: list[int], named: list[int], places: list[int]
) -> int:
    """The last layer is the one to learn, unless it is nested in the one before."""
    if len(both := [k for k in spans if k in named]) == 1:
        return both[0]
    if named and not both and named[-1] > spans[-1]:
        return named[-1]
    for later in (k for k in places if k > spans[-1]):
        is_named_so = file.names and _REMARK_NAME.fullmatch(file.names[later])
        if not is_named_so and not _is_remark(sample, later, spans[-1]):
            _refuse(file, [spans[-1], later])
    *earlier, chosen = both or spans
    for before in reversed(earlier):
        outer, inner = _types(sample, before), _types(sample, chosen)
        if _PHRASES & {*outer.values()} or len(inner.keys() & outer.keys()) < 0.9 * len(inner):
            continue  # chunks, or another kind of span, which serve as a feature
        if not outer or outer == inner:
            continue
        stems = {kind[:3] for kind in outer.values()}  # so that LOCderiv is like LOC
        is_alike = not inner or any(kind[:3] in stems for kind in inner.values())
        if not is_alike or 2 * len(inner) > len(outer):
            _refuse(file, [k for k in spans if _types(sample, k)])
        chosen = before
    return chosen


def _among_labels(file: ColumnFile, sample: Sequence[Rows], word: int, places: list[int]) -> int:
    """The last column is the one to learn, unless it holds lemmas or remarks."""
    left = [k for k in places if not _repeats(sample, k, word)] or places
    if file.names:
        left = [k for k in left if not _REMARK_NAME.fullmatch(file.names[k])] or left
        parts = [k for k in left if _PART_OF_SPEECH.fullmatch(file.names[k])]
        if parts and left[-1] != places[-1]:
            return parts[-1]
    *earlier, last = left
    cells = _cells(sample, last)
    if len(places) > _MOST_PLAIN and 2 * sum(cell in _BLANKS for cell in cells) > len(cells):
        _refuse(file, [k for k in left if not _is_steady(sample, k)] or left)
    is_per_sentence = len(sample) > 2 and not file.names and _is_steady(sample, last)
    if is_per_sentence and earlier and not _is_steady(sample, earlier[-1]):
        _refuse(file, [earlier[-1], last])
    return last


def _look_swapped(file: ColumnFile, word: int, tag: int) -> bool:
    """Words are more varied than their tags, unless they are single letters."""
    words, tags = (_cells(_sample(file), k) for k in (word, tag))
    are_letters = all(len(cell) == 1 for cell in words)
    return not file.names and not are_letters and len(set(tags)) > 2 * len(set(words)) > 2


def _repeats(sample: Sequence[Rows], column: int, word: int) -> bool:
    """Tell whether most of a column's cells begin as their words do, as lemmas do."""
    pairs = zip(_cells(sample, column), _cells(sample, word), strict=True)
    alike = [a[:3].casefold() == b[:3].casefold() for a, b in pairs if len(b) > 2]
    return 2 * sum(alike) > len(alike)


def _sample(file: ColumnFile) -> list[Rows]:
    return file.sentences[:: len(file.sentences) // _ENOUGH + 1]


def _cells(sample: Sequence[Rows], column: int) -> list[str]:
    return list(chain.from_iterable(rows.columns[column] for rows in sample))


def _holds_spans(sample: Sequence[Rows], column: int) -> bool:
    counts = Counter(_cells(sample, column))
    if blank_for_outside(counts):
        return True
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


def _refuse(file: ColumnFile, columns: Sequence[int]) -> NoReturn:
    def shown(column: int) -> str:
        name = f"{file.names[column]}: " if file.names else ""
        commonest = (f"{cell:.20}" for cell, _ in file.counts(column).most_common(3))
        return f"{column + 1} ({name}{', '.join(commonest)})"

    raise ValueError(
        f"The tags of {file.path} may be in column {' or '.join(map(shown, columns))}; name one, "
        f"as in --column tag={columns[0] + 1} (in Python, which counts from 0, tag={columns[0]})."
    )
