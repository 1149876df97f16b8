"""From the rows of an SVM-light file to the arrays that a model takes, and back to answers."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self, cast

import numpy as np
from scipy import sparse

from latent_svm import LatentSSVM
from latent_svm.io import svmlight_matrix
from latent_svm.kernels import Array, Floats, memory_limit
from lsvm.tasks.svmlight_labels import RowGroup, RowScores, Structure, by_group, rows_of
from qa_data import InputError

_FEWEST_UNKNOWN = 10  # features, none of which training had, that show a file to be the wrong one
_BYTES_A_WEIGHT = 32  # the solver holds at least four vectors of float64
_BYTES_A_LABEL = 17  # in a table of rows by labels: the target, the score and the prediction


@dataclass(frozen=True)
class RowEncoding:
    """Column j is the feature `indices[j]`, divided by `scales[j]`.

    Only the features that training had get a column, so large indices cost no memory.
    """

    structure: Structure
    classes: list[int]
    indices: Array
    scales: Floats

    @classmethod
    def learned(cls, structure: Structure, groups: Sequence[RowGroup], scale: bool) -> Self:
        """With `scale`, a feature that goes beyond 1 is divided by its largest magnitude."""
        _check_labels(structure, groups)
        X = svmlight_matrix(rows_of(groups))
        X.eliminate_zeros()
        if not X.nnz:
            raise InputError(f"{groups[0].path} has no features; write them as in 1 3:0.5 7:1.")
        indices, columns = np.unique(X.indices, return_inverse=True)
        scales = np.ones(len(indices))
        if scale:
            np.maximum.at(scales, columns, abs(X.data))
        classes = structure.classes(groups)
        _check_memory(groups[0].path, X.shape[0], len(indices), len(classes), structure.has_table)
        return cls(structure, classes, indices, scales)

    def inputs(self, groups: Sequence[RowGroup]) -> Any:
        given = svmlight_matrix(rows_of(groups))
        columns = np.searchsorted(self.indices, given.indices).clip(max=len(self.indices) - 1)
        values = np.where(self.indices[columns] == given.indices, given.data, 0.0)
        if np.count_nonzero(given.data) >= _FEWEST_UNKNOWN and not values.any():
            raise InputError(
                f"{groups[0].path} has no feature that training had; number its features as in "
                "the training file."
            )
        # Files with a line of counts always count from 0, however rare that feature is.
        may_be_shifted = self.indices[0] > 0 and not groups[0].rows[0].counts
        if may_be_shifted and given.data[given.indices == 0].any():
            raise InputError(
                f"{groups[0].path} has the index 0, which training lacked, so it may count its "
                "features from 0; add 1 to each index or, if the two count alike, remove index 0."
            )
        X = sparse.csr_array(
            (values / self.scales[columns], columns, given.indptr),
            (given.shape[0], len(self.indices)),
        )
        X.eliminate_zeros()
        return self._shaped(X, groups)

    def labelled(self, groups: Sequence[RowGroup]) -> tuple[Any, Any]:
        _check_labels(self.structure, groups)
        y = self.structure.targets(rows_of(groups), self.classes)
        return self.inputs(groups), self._shaped(y, groups)

    def answers(self, svm: LatentSSVM, groups: Sequence[RowGroup]) -> list[Any]:
        """Predict a label, a list of labels or a score for each row."""
        return self.structure.answers(svm, self.inputs(groups), self.classes)

    def scores(self, svm: LatentSSVM, groups: Sequence[RowGroup]) -> RowScores:
        _check_labels(self.structure, groups)
        scores = self.structure.scores(groups, self.answers(svm, groups), self.classes)
        counts = {self.structure.noun: len(groups), "rows": len(rows_of(groups))}
        return cast(RowScores, {**scores, **counts})

    def _shaped(self, rows: Any, groups: Sequence[RowGroup]) -> Any:
        return by_group(rows, groups) if self.structure.is_grouped else rows


def _check_labels(structure: Structure, groups: Sequence[RowGroup]) -> None:
    for group in groups:
        for row in group.rows:
            if fault := structure.fault(row):
                raise InputError(f"{group.path}, line {row.line}: {fault}")


def _check_memory(path: Path, rows: int, features: int, labels: int, has_table: bool) -> None:
    """With `has_table`, training holds every label of every row at once."""
    needed = labels * (features * _BYTES_A_WEIGHT + has_table * rows * _BYTES_A_LABEL)
    if needed > (most := memory_limit()):
        raise InputError(
            f"{path} has {labels:,} labels, {features:,} features and {rows:,} rows, which need "
            f"at least {needed / 1e9:,.1f} GB of memory, and there are {most / 1e9:,.1f} GB; "
            "leave out the rarest labels or features."
        )
