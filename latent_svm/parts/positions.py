"""What models of sequences share: a feature row for each position, from a matrix or from dicts."""

from numbers import Integral
from typing import Any

import numpy as np
from scipy import sparse

from latent_svm.inputs.dense_columns import (
    all_sparse,
    holds_pairs,
    side_by_side,
    width_of_pairs,
    with_dense_apart,
)
from latent_svm.inputs.dict_rows import forget_rows, learn_vocabulary, rows_of_dicts
from latent_svm.inputs.graphs import GraphWords, read_edge_lists
from latent_svm.inputs.rows import RowGroups, many_rows_each, width_of, with_intercept
from latent_svm.inputs.sentence_rows import SentenceRows
from latent_svm.kernels.arrays import Groups
from latent_svm.parts.labels import one_for_each_part
from latent_svm.parts.model import PartsModel
from latent_svm.solver.terms import CsrRows
from latent_svm.text.dense_vectors import Vectors, vectors_in
from latent_svm.text.dict_features import holds_dict_features
from latent_svm.text.vocabulary import Vocabulary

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
    else:
        model.vocabulary_ = learn_vocabulary(X, model.vectors_)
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
    if model.vocabulary_ is not None:
        forget_rows(model.vocabulary_)  # the next step may write to them
    table = table if isinstance(X, SentenceRows) else with_dense_apart(table)
    return with_intercept(table) if model.fit_intercept else table


def _feature_rows(model: SequenceModel, X: Any) -> RowGroups:
    if isinstance(X, SentenceRows) and X.width == model.n_features_:
        return RowGroups(CsrRows(X.indptr, X.indices, X.values), X.offsets, X.width)
    if model.vocabulary_ is not None:
        return rows_of_dicts(model.vocabulary_, model.vectors_ or {}, X)
    if holds_dict_features(X):
        raise ValueError("X holds dicts or strings, but the model was fitted on matrices.")
    if holds_pairs(X):
        return side_by_side(X, model.n_features_)
    return many_rows_each(X, model.n_features_, False, allow_empty=True)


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
