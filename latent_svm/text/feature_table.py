"""The features of `token_features` for many sentences at once, as numbers.

Most features recur, so each name is written only once: those of a word for its type, and those that
join neighbours for each combination that NumPy finds among their numbers.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import chain, count
from typing import NamedTuple

import numpy as np

from latent_svm.kernels.arrays import Array, Ints
from latent_svm.text.token_templates import (
    COLUMN_TEMPLATES,
    END,
    REACH,
    START,
    WINDOW_TEMPLATES,
    WordForm,
    form_of,
    name_features,
    neighbour_features,
    word_features,
)

_LETTERS = "zabcdef"  # of the tokens from three before the word to three after it


class FeatureTable(NamedTuple):
    """Row t of `features` has token t's places in `names`, in the usual order, and -1s."""

    names: list[str]
    features: Array  # int32


class _Values(NamedTuple):
    """Position p of the padded text has the value `texts[codes[p]]`."""

    texts: Array
    codes: Ints


def feature_table(
    sentences: Sequence[Sequence[Sequence[str]]], columns: int, least: int = 1
) -> FeatureTable:
    """Describe sentences that are each their words and other columns, of which so many are read.

    Features that join values of the window may be left out if they occur under `least` times.
    """
    sentences = [sentence for sentence in sentences if len(sentence[0])]
    lengths = np.array([len(sentence[0]) for sentence in sentences], dtype=np.int64)
    at = np.arange(lengths.sum()) + REACH * (1 + 2 * np.repeat(np.arange(len(lengths)), lengths))
    names: list[str] = []

    types = _values(_padded((sentence[0] for sentence in sentences), 0, 1), 0, 1)
    forms = [START, END, *map(form_of, types.texts[2:].tolist())]
    lower, patterns = _values(f.lower for f in forms), _values(f.pattern for f in forms)
    lower = lower._replace(codes=lower.codes[types.codes])
    patterns = patterns._replace(codes=patterns.codes[types.codes])

    own, by_type = _numbered([(), (), *map(word_features, forms[2:])])
    blocks = [_added(names, "word", own, by_type)[types.codes[at]]]
    seen, by_type = _numbered(list(map(neighbour_features, forms)))
    blocks += [_added(names, f"{k:+}", seen, by_type)[types.codes[at + k]] for k in (-1, 1)]

    def add_joined(key: str, templates: Iterable[str], capitals: _Values) -> None:
        for template in templates:
            values = [capitals if letter.isupper() else lower for letter in template]
            places = [at + _LETTERS.index(letter) - 3 for letter in template.lower()]
            blocks.append(_joined(names, f"{key}:{template}=", values, places, least)[:, None])

    add_joined("near", WINDOW_TEMPLATES, patterns)
    blocks.append(_of_names(names, forms, types.codes, lower, at))
    for k in range(1, columns + 1):
        cells = _padded((sentence[k] for sentence in sentences), START.word, END.word)
        add_joined(f"column{k}", COLUMN_TEMPLATES, _values(cells))
    return FeatureTable(names, _side_by_side(blocks))


def first_uses(features: Array, names: int) -> tuple[Ints, Ints]:
    """Give each name's first place in a table's `features`, and how often it occurs there."""
    flat = features.ravel()
    first, counts = np.full(names + 1, len(flat)), np.zeros(names + 1, np.int64)  # -1 is the last
    for start in range(0, len(flat), 2**16):
        some = flat[start : start + 2**16].astype(np.int64)
        np.minimum.at(first, some, np.arange(start, start + len(some)))
        np.add.at(counts, some, 1)
    return first[:-1], counts[:-1]


def _padded(sentences: Iterable[Sequence[str]], start: object, end: object) -> Iterable[object]:
    return chain.from_iterable((*[start] * REACH, *cells, *[end] * REACH) for cells in sentences)


def _values(cells: Iterable[object], *first: object) -> _Values:
    """Number the distinct cells, after the values `first`."""
    numbers = defaultdict[object, int](count().__next__)
    codes = np.fromiter(map(numbers.__getitem__, chain(first, cells)), np.int64)
    return _Values(np.array(list(numbers), dtype=object), codes[len(first) :])


def _numbered(rows: Sequence[Sequence[str]]) -> tuple[Array, Array]:
    """Give the distinct features of these rows, and their places in rows that end with -1s."""
    texts, codes = _values(chain.from_iterable(rows))
    lengths = np.fromiter(map(len, rows), np.int64, len(rows))
    table = np.full((len(rows), lengths.max(initial=0)), -1, np.int32)
    table[np.arange(table.shape[1]) < lengths[:, None]] = codes
    return texts, table


def _added(names: list[str], key: str, texts: Array, table: Array) -> Array:
    """Add what `_numbered` found to `names` under this key, and give the table's places there."""
    first = len(names)
    names += (f"{key}:" + texts).tolist()
    return np.where(table < 0, table, table + first)


def _joined(
    names: list[str], head: str, values: Sequence[_Values], places: Sequence[Ints], least: int
) -> Array:
    """Add a name for each combination of these values, and give each token's place in `names`."""
    sizes = [len(texts) for texts, _ in values]
    codes = [each.codes[at] for each, at in zip(values, places, strict=True)]
    keys = np.ravel_multi_index(codes, sizes)
    if keys.max(initial=0) < 4 * len(keys):  # counting is then quicker than sorting
        counts = np.bincount(keys)
        distinct, inverse = np.arange(len(counts)), keys
    else:
        distinct, inverse, counts = np.unique(keys, return_inverse=True, return_counts=True)
    kept = np.flatnonzero(counts >= least)
    numbers = np.full(len(distinct), -1, np.int32)
    numbers[kept] = len(names) + np.arange(len(kept))
    chosen = zip(values, np.unravel_index(distinct[kept], sizes), strict=True)
    combinations = zip(*(each.texts[k].tolist() for each, k in chosen), strict=True)
    names += [head + text for text in map(" ".join, combinations)]
    return numbers[inverse]


def _of_names(
    names: list[str], forms: list[WordForm], types: Ints, lower: _Values, at: Ints
) -> Array:
    """Give the features of the runs of capitalised words, which the padding keeps apart."""
    found = dict(
        name_features([forms[k] for k in types.tolist()], lower.texts[lower.codes].tolist())
    )
    row = np.zeros(len(types), np.int64)
    row[list(found)] = 1 + np.arange(len(found))
    return _added(names, "name", *_numbered([(), *found.values()]))[row[at]]


def _side_by_side(blocks: Sequence[Array]) -> Array:
    """Join the blocks some rows at a time, which keeps the narrow ones' writes in the cache."""
    table = np.empty((len(blocks[0]), sum(block.shape[1] for block in blocks)), np.int32)
    for start in range(0, len(table), 2048):
        rows = slice(start, start + 2048)
        np.concatenate([block[rows] for block in blocks], axis=1, out=table[rows])
    return table
