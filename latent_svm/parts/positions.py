"""What models of sequences share: a feature row for each position, from a matrix or from dicts."""

from numbers import Integral
from typing import Any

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
from latent_svm.kernels.arrays import Groups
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
from latent_svm.text.vocabulary import Vocabulary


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
        model.vocabulary_ = Vocabulary.learn([*without_vectors(X, lengths), [entry_names(lengths)]])
    else:
        model.vocabulary_ = Vocabulary.learn(X)
    model.n_features_ = len(model.vocabulary_)
    if not model.n_features_:
        raise ValueError("X holds no feature that is not zero.")


def row_length(model: SequenceModel) -> int:
    """Return the number of features, with the intercept."""
    return model.n_features_ + 1 if model.fit_intercept else model.n_features_


def position_rows(model: SequenceModel, X: Any) -> RowGroups:
    """Build a row for each position of X, which must be of the kind seen in training."""
    if model.vocabulary_ is not None:
        table = _rows_of_dicts(model.vocabulary_, model.vectors_ or {}, X)
    elif holds_dict_features(X):
        raise ValueError("X holds dicts or strings, but the model was fitted on matrices.")
    elif holds_pairs(X):
        table = side_by_side(X, model.n_features_)
    else:
        table = many_rows_each(X, model.n_features_, False, allow_empty=True)
    table = with_dense_apart(table)
    return with_intercept(table) if model.fit_intercept else table


def _rows_of_dicts(vocabulary: Vocabulary, vectors: Vectors, X: Any) -> RowGroups:
    """Long vectors are stacked as they are, unless they can only be read an entry at a time."""

    def table_of(sentences: Any) -> RowGroups:
        indptr, indices, values, offsets = vocabulary.encode(sentences)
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
    (indptr, indices, _), offsets, *_ = all_sparse(position_rows(model, X))
    label = np.repeat(one_for_each_part(labels, offsets, "y").astype(np.int32), np.diff(indptr))
    known = label >= 0
    marks = (np.ones(known.sum(), dtype=bool), (indices[known].astype(np.int32), label[known]))
    seen = sparse.csr_array(marks, shape=(row_length(model), count))
    model.pairs_ = sparse.csr_array(sparse.kron(seen, np.ones((1, substates), bool), format="csr"))
