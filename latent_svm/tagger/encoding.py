"""From words and tags to the X and y of a chain, and from its predictions back to tags.

Spans are learned as BIOES, which gives their first, last and only words weights of their own.
Predictions are written in the user's scheme.
"""

import copy
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from dataclasses import dataclass, replace
from itertools import chain as joined
from typing import Any, Self

import numpy as np
from scipy import sparse

from latent_svm.estimator import LatentSSVM
from latent_svm.inputs.sentence_rows import SentenceRows
from latent_svm.kernels.arrays import Array, Floats, offsets_of
from latent_svm.models.chain.confidence import curve_at
from latent_svm.models.chain.model import Chain
from latent_svm.models.chain.transitions import find_scheme
from latent_svm.parts.labels import check_minus_one, missing_marks, read_labels
from latent_svm.tagger.deferred import Deferred
from latent_svm.tagger.entities import STANDARD_CURVE, span_leads
from latent_svm.tagger.vectors import ScaledVectors
from latent_svm.text.dense_vectors import entry_names
from latent_svm.text.feature_table import feature_table, first_uses
from latent_svm.text.schemes import spans_of, tags_of
from latent_svm.text.token_templates import token_features
from latent_svm.text.vocabulary import UNSEEN, Vocabulary

Columns = Sequence[Sequence[str]]  # of one sentence: its words, and then any other values of them
Tags = Sequence[Sequence[Any]]  # for each sentence its tags, with None for a missing one

_MOST_TAGS = 1000
_MOST_WEIGHTS = 40_000_000  # of a full table; beyond it, only the pairs seen in training get one
_BATCH = 500  # sentences whose dicts are held at once
_FEWEST_FOR_TABLE = 150  # tokens, below which it is quicker to make a dict for each
_ROWS_IN_CACHE = 1024  # of a feature table
_LARGE = 150_000  # tokens
_VECTOR = "vector"  # the key of an encoder's vector among a word's features
_BESIDE_VECTORS = 0.2  # a template's value in training; at 1, they would crowd the vectors out


@dataclass(frozen=True)
class Tokens:
    """A sentence by its columns, as a file gave them. They need no check."""

    source: Columns


def columns_of(X: Any, name: str = "X") -> list[Columns]:
    """Check sentences whose tokens are words or tuples, and give the columns of each."""
    sentences: list[Columns] = []
    for i, given in enumerate(_listed(X, name, "a list of sentences")):
        if isinstance(given, Tokens):
            sentences.append(given.source)
            continue
        tokens = _listed(given, f"{name}[{i}]", "a list of words")
        if all(isinstance(token, str) for token in tokens):
            # A list from a CoNLL-U file knows its spacing, which the segmenter learns from.
            sentences.append([copy.copy(given) if isinstance(given, list) else tokens])
            continue
        if _are_rows(tokens):
            sentences.append(list(zip(*tokens, strict=True)))
            continue
        for t, token in enumerate(tokens):
            is_row = isinstance(token, list | tuple) and all(isinstance(v, str) for v in token)
            if not isinstance(token, str) and not (is_row and token):
                raise ValueError(
                    f"{name}[{i}][{t}] is {token!r:.40}, where a word is expected: a string, or a "
                    "tuple of strings that begins with the word."
                )
        raise ValueError(f"The tokens of {name}[{i}] differ in their number of values.")
    return sentences


def _are_rows(tokens: list[Any]) -> bool:
    """Tell whether these are tuples or lists of strings, all of one length that is not 0."""
    return (
        all(issubclass(kind, list | tuple) for kind in set(map(type, tokens)))
        and set(map(len, tokens)) == {len(tokens[0]) or 1}
        and all(issubclass(kind, str) for kind in set(map(type, joined(*tokens))))
    )


def tags_for(sentences: Sequence[Columns], y: Any, missing: Any, name: str = "y") -> Tags:
    """Check that each word has a string for its tag or a mark, and give None for the marks."""
    given, marks = _listed(y, name, "a list with each sentence's tags"), missing_marks(missing)
    if len(given) != len(sentences):
        raise ValueError(f"There are {len(sentences)} sentences, but {name} has {len(given)}.")
    checked = []
    for i, (words, *_) in enumerate(sentences):
        tags = _listed(given[i], f"{name}[{i}]", "a list with a tag for each word")
        if len(tags) != len(words):
            raise ValueError(f"{name}[{i}] has {len(tags)} tags for {len(words)} words.")
        if others := [tag for tag in tags if not isinstance(tag, str) and tag not in marks]:
            raise ValueError(
                f"{name}[{i}] holds {others[0]!r:.40}, where a tag is expected: a string such as "
                "'B-PER', or None if it is not known."
            )
        checked.append([None if tag in marks else str(tag) for tag in tags])
    if not (distinct := _distinct(checked)):
        raise ValueError(f"{name} holds no tag.")
    check_minus_one(np.array(distinct), missing)
    return checked


def _listed(items: Any, name: str, expected: str) -> list[Any]:
    is_table = hasattr(items, "columns")  # a frame would give the names of its columns
    if is_table or isinstance(items, str | bytes | Mapping | Set) or not np.iterable(items):
        hint = "; pass its .words" if hasattr(items, "words") else ""
        raise ValueError(f"{name} is a {type(items).__name__}, where {expected} is expected{hint}.")
    return list(items)


def is_large(sentences: Sequence[Columns]) -> bool:
    """Tell whether this is a corpus on which rare features and exact fits hardly matter."""
    return sum(len(words) for words, *_ in sentences) >= _LARGE


def scheme_of(y: Tags, asked: str = "auto") -> str | None:
    """Find the scheme of these tags as `Chain` does. It is None for plain labels."""
    return find_scheme(read_labels(y, None), asked)


@dataclass(frozen=True)
class KnownValues:
    """The values that training saw in each column besides the words, and in the tags.

    A column is known by its values, since a file has no header as a rule. That also keeps a column
    of gold tags from being taken for one of the others.
    """

    others: list[list[str]]
    tags: list[str]

    @classmethod
    def of(cls, sentences: Sequence[Columns], y: Tags) -> Self:
        filled = [(columns, tags) for columns, tags in zip(sentences, y, strict=True) if tags]
        if len({len(columns) for columns, _ in filled}) > 1:
            raise ValueError("The tokens of X differ in their number of values.")
        others = list(zip(*(columns[1:] for columns, _ in filled), strict=True))
        for k, column in enumerate(others, 1):
            if list(map(list, column)) == [list(tags) for _, tags in filled]:
                raise ValueError(
                    f"Column {k} after the words repeats the tags, so nothing would be learned "
                    "from the words; leave it out."
                )
        return cls(list(map(_distinct, others)), _distinct(y))

    def are_in(self, sentences: Sequence[Columns]) -> bool:
        """Tell whether the columns that follow these sentences' words are those of training."""
        filled = [columns for columns in sentences if columns[0]]
        if any(len(columns) <= len(self.others) for columns in filled):
            return False
        for k, values in enumerate(self.others if filled else (), 1):
            column = [columns[k] for columns in filled]
            if _share(column, values) < max(0.25, _share(column, self.tags)):
                return False
        return True

    def look_like_tags(self, column: Sequence[Sequence[str]]) -> bool:
        """Tell whether a column holds tags, or blanks in their place."""
        return _share(column, [*self.tags, "_", "-", "?", ""]) > 0.5

    def foreign_tag(self, y: Tags) -> str | None:
        """Give one of these tags if training saw none of them. A score would then mean nothing."""
        tags = _distinct(y)
        return tags[0] if set(tags).isdisjoint(self.tags) else None

    def check_tags(self, y: Tags, name: str) -> None:
        if tag := self.foreign_tag(y):
            raise ValueError(f"No tag of {name}, such as {tag!r:.40}, occurs in training.")


def _distinct(column: Iterable[Sequence[Any]]) -> list[str]:
    return sorted(set(joined.from_iterable(column)) - {None})


def _share(column: Iterable[Sequence[str]], values: Sequence[str]) -> float:
    counts = Counter(joined.from_iterable(column))
    return sum(counts[value] for value in set(values)) / max(counts.total(), 1)


@dataclass(frozen=True)
class TagEncoding:
    """How sentences become a chain's X and y. It reads the words and `columns` other columns.

    The entries of any `vectors` come last in the vocabulary.
    """

    vocabulary: Vocabulary
    columns: int
    scheme: str | None
    vectors: ScaledVectors | None = None

    @classmethod
    def learned(
        cls,
        sentences: Sequence[Columns],
        columns: int,
        scheme: str | None,
        vectors: ScaledVectors | None = None,
    ) -> tuple[Self, Any]:
        """Give the encoding, and X for these sentences.

        A feature that occurs once, or twice in a large corpus, is dropped unless it is of the word
        itself. That spares most of the weights, and accuracy hardly changes.
        """
        least = 3 if is_large(sentences) else 2
        names, table = feature_table(sentences, columns, least)
        first, counts = first_uses(table, len(names))
        of_word = np.array([name.startswith("word:") for name in names], dtype=bool)
        kept = np.flatnonzero(counts >= np.where(of_word, 1, least))
        kept = kept[np.argsort(first[kept])]  # a sentence's rare features then lie together
        entries = entry_names({_VECTOR: len(vectors.centre)}) if vectors else []
        vocabulary, found = Vocabulary.of([*map(names.__getitem__, kept.tolist()), *entries])
        numbers = np.full(len(names), UNSEEN)
        numbers[kept] = found[: len(kept)]
        encoding = cls(vocabulary, columns, scheme, vectors)
        rows = _rows(table, numbers, sentences, encoding.templates)
        return encoding, encoding._with_vectors(rows, sentences)

    def of_words(self, inputs: Sequence[SentenceRows]) -> tuple[Self, list[SentenceRows]]:
        """Leave the other columns out of each X of an encoding without vectors.

        The features keep their numbers, so that a fit on the words can begin from one on all.
        """
        kept = ~self.vocabulary.start_with(b"column")
        return replace(self, columns=0), [X.with_features(kept) for X in inputs]

    @property
    def templates(self) -> int:
        """The number of features that are not entries of a vector."""
        return len(self.vocabulary) - (len(self.vectors.centre) if self.vectors else 0)

    def _with_vectors(self, X: SentenceRows, sentences: Sequence[Columns]) -> Any:
        if self.vectors is None:
            return X
        dense = self.vectors.of([words for words, *_ in sentences], cached=True)
        return [(x * _BESIDE_VECTORS, rows) for x, rows in zip(X, dense, strict=True)]

    def inputs(self, sentences: Sequence[Columns]) -> Any:
        """Give X for other sentences."""
        names, table = feature_table(sentences, self.columns)
        rows = _rows(table, self.vocabulary.numbers(names), sentences, self.templates)
        return self._with_vectors(rows, sentences)

    def learned_scheme(self, y: Tags) -> str | None:
        """Choose the scheme to train in. Beside a missing tag, the one in BIOES is not known."""
        has_gaps = any(None in tags for tags in y)
        return self.scheme if has_gaps or self.scheme is None else "BIOES"

    def chain(self, y: Tags, scheme: str | None) -> Chain:
        """Make the model for these training tags, which are written in `scheme`."""
        tags = _distinct(y)
        if len(tags) < 2:
            raise ValueError(f"Every word has the tag {tags[0]!r}; give at least two tags.")
        if len(tags) > _MOST_TAGS:
            raise ValueError(
                f"There are {len(tags):,} different tags, and the limit is {_MOST_TAGS:,}; check "
                "that they come from the right column."
            )
        fits_any_length = scheme != "BIOES" or any(tag[0] in "OS" for tag in tags)
        return Chain(
            scheme=scheme if scheme and fits_any_length else "none",
            missing=None,
            seen_pairs_only=len(tags) * len(self.vocabulary) > _MOST_WEIGHTS,
            fit_intercept=False,  # the feature "any" of every word is one
        )


@dataclass(frozen=True)
class TrainedChain:
    """A chain that takes the dicts of `token_features`, for the words and `columns` others.

    Each dict also has the word's vector, if there are `vectors`. `curve` gives a span's confidence.
    """

    svm: LatentSSVM
    columns: int
    curve: Deferred[Floats]
    vectors: ScaledVectors | None

    @classmethod
    def compacted(
        cls, svm: LatentSSVM, encoding: TagEncoding, curve: Deferred[Floats] | None = None
    ) -> Self:
        """Make one from a fit on the encoding's matrices, without unused features and weights."""
        svm = copy.copy(svm)
        svm.__dict__.pop("_warm", None)  # it is never fitted again
        svm.model_ = chain = copy.copy(svm.model_)
        chain.vocabulary_, templates = encoding.vocabulary, encoding.templates
        if chain.pairs_ is None:
            tags = len(chain.classes_)
            table = svm.coef_[: -tags * tags].reshape(tags, -1)
            is_used = np.asarray(table.any(axis=0))
            is_used[0] = is_used[encoding.templates :] = True  # some must stay, and a vector whole
            used = np.flatnonzero(is_used)
            templates -= len(is_used) - len(used)
            chain.vocabulary_, chain.n_features_ = encoding.vocabulary.selected(used), len(used)
            weights = sparse.csr_array(table[:, used]).T.tocsr()
            chain.seen_pairs_only, chain.pairs_ = True, weights.astype(bool)
            svm.coef_ = np.concatenate([weights.data, svm.coef_[-tags * tags :]])
        if encoding.vectors:
            chain.vectors_ = {(_VECTOR,): (len(encoding.vectors.centre), 1.0)}
            svm.coef_ = svm.coef_.copy()
            svm.coef_[: chain.pairs_.indptr[templates]] *= _BESIDE_VECTORS
        if curve is None or encoding.scheme is None:
            curve = Deferred(STANDARD_CURVE)
        return cls(svm, encoding.columns, curve, encoding.vectors)

    def tag(
        self, sentences: Sequence[Columns], scheme: str | None, cached: bool = False
    ) -> list[list[str]]:
        """Give each sentence's tags. With `cached`, an encoder's vectors are kept on disk."""
        batches = self._inputs(sentences, cached)
        return [tags for X in batches for tags in in_scheme(self.svm.predict(X), scheme)]

    def tag_surely(
        self, sentences: Sequence[Columns], scheme: str | None, cached: bool = False
    ) -> list[tuple[list[str], list[float]]]:
        """Give each sentence's tags, and the confidence of each span that they mark."""
        if scheme is None:
            return [(tags, []) for tags in self.tag(sentences, scheme, cached)]
        tagged = []
        for X in self._inputs(sentences, cached):
            predicted = in_scheme(self.svm.predict(X), scheme)
            for tags, found in zip(predicted, span_leads(self.svm, X, predicted), strict=True):
                confidences = curve_at(np.array(list(found.values())), self.curve.get())
                tagged.append((tags, confidences.tolist()))
        return tagged

    def _inputs(self, sentences: Sequence[Columns], cached: bool) -> Iterator[Any]:
        size = _BATCH if self.vectors else 4 * _BATCH  # a table is small, and gains by its size
        for start in range(0, len(sentences), size):
            batch = sentences[start : start + size]
            if not self.vectors and sum(len(words) for words, *_ in batch) >= _FEWEST_FOR_TABLE:
                yield TagEncoding(self.svm.model_.vocabulary_, self.columns, None).inputs(batch)
                continue
            X: list[Any] = [token_features(*sentence[: 1 + self.columns]) for sentence in batch]
            if self.vectors:
                dense = self.vectors.of([words for words, *_ in batch], cached)
                for token, vector in zip(joined(*X), joined(*dense), strict=True):
                    token[_VECTOR] = vector
            yield X


def in_scheme(y: Tags, scheme: str | None) -> list[list[Any]]:
    """Write each sentence's spans in this scheme. Plain labels and gaps are left as they are."""
    listed = (tags.tolist() if isinstance(tags, np.ndarray) else list(tags) for tags in y)
    return [
        tags if scheme is None or None in tags else tags_of(spans_of(tags), len(tags), scheme)
        for tags in listed
    ]


def _rows(table: Array, numbers: Array, sentences: Sequence[Columns], width: int) -> SentenceRows:
    """Make the rows of a `feature_table`, whose names have these numbers or are `UNSEEN`."""
    numbers = np.append(numbers, UNSEEN).astype(np.uint32)
    counts, indices = np.empty(len(table), np.int64), np.empty(table.size, np.uint32)
    filled = 0
    for start in range(0, len(table), _ROWS_IN_CACHE):
        rows = slice(start, start + _ROWS_IN_CACHE)
        features = numbers.take(table[rows])
        counts[rows] = (is_seen := features != UNSEEN).sum(axis=1, dtype=np.int32)
        seen = features[is_seen]
        indices[filled : filled + len(seen)] = seen
        filled += len(seen)
    lengths = [len(words) for words, *_ in sentences]
    return SentenceRows(offsets_of(counts), indices[:filled], offsets_of(lengths), width)
