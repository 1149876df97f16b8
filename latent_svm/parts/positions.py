"""What models of sequences share: a feature row for each position, from a matrix or from dicts."""

import operator
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from numbers import Integral
from typing import Any, Self
from weakref import WeakKeyDictionary

import numpy as np
from scipy import sparse

from latent_svm.inputs.dense_columns import (
    all_sparse,
    fit_in_32_bits,
    holds_pairs,
    side_by_side,
    width_of_pairs,
    with_dense_apart,
)
from latent_svm.inputs.graphs import GraphWords, read_edge_lists
from latent_svm.inputs.rows import RowGroups, many_rows_each, width_of, with_intercept
from latent_svm.kernels.arrays import Array, Groups, Ints, Mask, offsets_of, select_groups
from latent_svm.parts.labels import one_for_each_part
from latent_svm.parts.model import PartsModel
from latent_svm.solver.terms import CsrRows, DenseColumns
from latent_svm.text.dense_vectors import (
    Vectors,
    check_vectors,
    entry_names,
    long_vectors,
    stacked_vectors,
    vectors_in,
    without_vectors,
)
from latent_svm.text.dict_features import holds_dict_features
from latent_svm.text.vocabulary import Encoded, Vocabulary

# The sentences that a vocabulary was learned from and their rows, until training takes those.
_LEARNED = WeakKeyDictionary[Vocabulary, tuple[list[Any], Encoded]]()


@dataclass(frozen=True, eq=False)
class SentenceRows:
    """Sentences whose features are all 1, as one CSR table. An item is one sentence's matrix.

    It spares a model the stacking of many small matrices, and is not checked.
    """

    indptr: Ints
    indices: Array  # uint32
    offsets: Ints  # of the rows, by sentence
    width: int

    @cached_property
    def values(self) -> Array:
        """The ones, which all fits on these rows share."""
        return np.ones(len(self.indices))

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __getitem__(self, i: int) -> sparse.csr_array:
        i = range(len(self))[i]
        indptr = self.indptr[self.offsets[i] : self.offsets[i + 1] + 1]
        indices = self.indices[indptr[0] : indptr[-1]].astype(np.int32)
        entries = (np.ones(len(indices), np.uint8), indices, (indptr - indptr[0]).astype(np.int32))
        return sparse.csr_array(entries, (len(indptr) - 1, self.width))

    def __iter__(self) -> Iterator[sparse.csr_array]:
        return (self[i] for i in range(len(self)))

    def take(self, sentences: Ints) -> Self:
        """Keep only these sentences."""
        offsets, rows = select_groups(self.offsets, sentences)
        indptr, entries = select_groups(self.indptr, rows)
        return replace(self, indptr=indptr, indices=self.indices[entries], offsets=offsets)

    def with_features(self, kept: Mask) -> Self:
        """Keep only the entries of the marked features. No row may be empty."""
        stays = kept[self.indices]
        indptr = offsets_of(np.add.reduceat(stays, self.indptr[:-1], dtype=np.int32))
        return replace(self, indptr=indptr, indices=self.indices[stays])


_CORPUS = 100_000  # positions times states; less is quick to solve closely


class SequenceModel(PartsModel):
    """A model whose first block has a feature row for each position, arc or pair.

    The defaults here hold for a model that takes no such parameter, or has not learned the value.
    """

    fit_intercept: bool
    hash_size: int | None = None
    seen_pairs_only = False
    vocabulary_: Vocabulary | None = None
    vectors_: Vectors | None = None
    pairs_: Any = None


def learn_features(model: SequenceModel, X: Any) -> None:
    """Set `vocabulary_`, `vectors_` and `n_features_`."""
    size, model.vocabulary_, model.vectors_ = model.hash_size, None, None
    if size is not None and not (isinstance(size, Integral) and 1 <= size < 2**31):
        raise ValueError(f"hash_size must be a whole number from 1 to 2**31 - 1, not {size!r}.")
    if not holds_dict_features(X):
        if size is not None:
            raise ValueError("hash_size is for features given as dicts, but X holds matrices.")
        model.n_features_ = width_of_pairs(X) if holds_pairs(X) else width_of(X, allow_empty=True)
        return
    model.vectors_ = vectors_in(X)
    if size is not None:
        model.vocabulary_ = Vocabulary.hashing(int(size))
    elif lengths := long_vectors(model.vectors_):  # their entries are numbered last, in one run
        sentences = [*without_vectors(X, lengths), [entry_names(lengths)]]
        model.vocabulary_, _ = Vocabulary.learn(sentences)
    else:
        model.vocabulary_, rows = Vocabulary.learn(X)
        _LEARNED[model.vocabulary_] = list(X), rows
    model.n_features_ = len(model.vocabulary_)
    if not model.n_features_:
        raise ValueError("X holds no feature that is not zero.")


def loosened(tol: float, model: SequenceModel, problem: Any) -> float:
    """Allow a wider gap on a corpus of dicts, whose accuracy settles long before the gap shuts."""
    scores = problem.packed.first_row[0, -1] * problem.blocks[0].states
    return 0.03 if model.vocabulary_ is not None and scores >= _CORPUS else tol


def row_length(model: SequenceModel) -> int:
    """Return the number of features, with the intercept."""
    return model.n_features_ + 1 if model.fit_intercept else model.n_features_


def count_positions(X: Any) -> float:
    """Count the positions of X without reading them, or give infinity if that cannot be done."""
    if isinstance(X, SentenceRows):
        return int(X.offsets[-1])
    if isinstance(X, list | tuple) and all(isinstance(x, list | tuple) for x in X):
        return np.inf if holds_pairs(X) else sum(map(len, X))
    return np.inf


def position_rows(model: SequenceModel, X: Any) -> RowGroups:
    """Build a row for each position of X, which must be of the kind seen in training."""
    table = _feature_rows(model, X)
    if _LEARNED and model.vocabulary_ is not None:  # the next step may write to those rows
        _LEARNED.pop(model.vocabulary_, None)
    table = table if isinstance(X, SentenceRows) else with_dense_apart(table)
    return with_intercept(table) if model.fit_intercept else table


def _feature_rows(model: SequenceModel, X: Any) -> RowGroups:
    if isinstance(X, SentenceRows) and X.width == model.n_features_:
        return RowGroups(CsrRows(X.indptr, X.indices, X.values), X.offsets, X.width)
    if model.vocabulary_ is not None:
        return _rows_of_dicts(model.vocabulary_, model.vectors_ or {}, X)
    if holds_dict_features(X):
        raise ValueError("X holds dicts or strings, but the model was fitted on matrices.")
    if holds_pairs(X):
        return side_by_side(X, model.n_features_)
    return many_rows_each(X, model.n_features_, False, allow_empty=True)


def _encoded(vocabulary: Vocabulary, X: Any) -> Encoded:
    """Encode the sentences, unless learning the vocabulary has just done that."""
    if _LEARNED and vocabulary in _LEARNED:
        sentences, rows = _LEARNED[vocabulary]
        if len(X) == len(sentences) and all(map(operator.is_, X, sentences)):
            return rows
    return vocabulary.encode(X)


def _rows_of_dicts(vocabulary: Vocabulary, vectors: Vectors, X: Any) -> RowGroups:
    """Long vectors are stacked as they are, unless they can only be read an entry at a time."""

    def table_of(sentences: Any) -> RowGroups:
        indptr, indices, values, offsets = _encoded(vocabulary, sentences)
        check_vectors(X, vectors)
        return RowGroups(CsrRows(indptr, indices, values), offsets, len(vocabulary))

    if vocabulary.hash_size or not (lengths := long_vectors(vectors)):
        return table_of(X)
    table, features = table_of(without_vectors(X, lengths)), _features_of(vocabulary, lengths)
    dense, others = stacked_vectors(X, lengths), table.rows.indices
    if not features or dense is None or not fit_in_32_bits(dense):
        return table_of(X)
    if ((others >= features.start) & (others < features.stop)).any():  # a key is named "k[0]"
        return table_of(X)
    return table._replace(dense=DenseColumns(dense, features.start))


def _features_of(vocabulary: Vocabulary, lengths: dict[str, int]) -> range:
    """Return the numbers of these vectors' entries, or none if they are not one run."""
    names = entry_names(lengths)
    found = vocabulary.encode([[names]]).indices.tolist()
    run = range(found[0], found[0] + len(names)) if found else range(0)
    return run if found == list(run) else range(0)


def edge_rows(model: SequenceModel, X: Any, words: GraphWords) -> RowGroups:
    """Build a row for each edge of samples that are `(n, edges, edge_features)`."""
    graphs = read_edge_lists(X, words)
    table = position_rows(model, [graph.features for graph in graphs])
    for i, (graph, rows) in enumerate(zip(graphs, np.diff(table.offsets), strict=True)):
        if rows != (count := len(graph.edges)):
            raise ValueError(f"X[{i}] has {count} {words.edge}s, but features for {rows}.")
    return table


def learn_pairs(model: SequenceModel, X: Any, labels: Groups, count: int, substates: int) -> None:
    """Set `pairs_`: if asked, the (feature, state) pairs that occur where a label is known."""
    model.pairs_ = None
    if not model.seen_pairs_only:
        return
    table = all_sparse(_feature_rows(model, X))
    (indptr, indices, _), offsets, *_ = with_intercept(table) if model.fit_intercept else table
    label = np.repeat(one_for_each_part(labels, offsets, "y").astype(np.int32), np.diff(indptr))
    known = label >= 0
    marks = (np.ones(known.sum(), dtype=bool), (indices[known].astype(np.int32), label[known]))
    seen = sparse.csr_array(marks, shape=(row_length(model), count))
    model.pairs_ = sparse.csr_array(sparse.kron(seen, np.ones((1, substates), bool), format="csr"))
