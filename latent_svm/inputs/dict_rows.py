"""Turns sentences of dict features into a table with a row for each token.

A fit first learns the vocabulary and then asks for the rows, and reading the dicts is most of the
cost of both. So the rows that learning gives are kept until `forget_rows`. They lie beside the
vocabulary and not in it, so that no copy or saved model carries the training data.
"""

import operator
from typing import Any
from weakref import WeakKeyDictionary

from latent_svm.inputs.dense_columns import fit_in_32_bits
from latent_svm.inputs.rows import RowGroups
from latent_svm.solver.terms import CsrRows, DenseColumns
from latent_svm.text.dense_vectors import (
    Vectors,
    check_vectors,
    entry_names,
    long_vectors,
    stacked_vectors,
    without_vectors,
)
from latent_svm.text.vocabulary import Encoded, Vocabulary

# The sentences that each vocabulary was learned from, and their rows.
_KEPT_ROWS = WeakKeyDictionary[Vocabulary, tuple[list[Any], Encoded]]()


def learn_vocabulary(X: Any, vectors: Vectors) -> Vocabulary:
    """Number the features of X. The entries of long vectors come last, in one run."""
    if lengths := long_vectors(vectors):
        return Vocabulary.learn([*without_vectors(X, lengths), [entry_names(lengths)]])[0]
    vocabulary, rows = Vocabulary.learn(X)
    _KEPT_ROWS[vocabulary] = list(X), rows
    return vocabulary


def forget_rows(vocabulary: Vocabulary) -> None:
    """Drop the rows that were kept when this vocabulary was learned."""
    _KEPT_ROWS.pop(vocabulary, None)


def rows_of_dicts(vocabulary: Vocabulary, vectors: Vectors, X: Any) -> RowGroups:
    """Build the table. Long vectors become dense columns, where that changes no feature."""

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


def _encoded(vocabulary: Vocabulary, X: Any) -> Encoded:
    """Encode the sentences, unless learning the vocabulary has just done that."""
    if vocabulary in _KEPT_ROWS:
        sentences, rows = _KEPT_ROWS[vocabulary]
        if len(X) == len(sentences) and all(map(operator.is_, X, sentences)):
            return rows
    return vocabulary.encode(X)


def _features_of(vocabulary: Vocabulary, lengths: dict[str, int]) -> range:
    """Return the numbers of these vectors' entries, or none if they are not one run."""
    names = entry_names(lengths)
    found = vocabulary.encode([[names]]).indices.tolist()
    run = range(found[0], found[0] + len(names)) if found else range(0)
    return run if found == list(run) else range(0)
