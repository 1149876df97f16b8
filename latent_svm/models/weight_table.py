"""Problems whose weights are one table, as those of `Multiclass` and `Ranking` are.

Users see one row of weights for each label. The solver and kernels keep that table transposed, so
that a feature's weights for all labels lie together in memory.
"""

from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse

from latent_svm.inputs.rows import RowGroups, one_row_each, row_matrix, score_rows, weights_for
from latent_svm.inputs.validation import check_coef, check_finite_coef, check_vector
from latent_svm.kernels.arrays import Array, Floats, Ints
from latent_svm.solver.duals import FingerprintedProblem, digest
from latent_svm.solver.terms import CsrRows, FactoredProblem, Terms, as_matrix, expand


class TableProblem(FactoredProblem, FingerprintedProblem):
    """Weights are a table of `height` rows and `columns` columns."""

    def __init__(self, table: RowGroups, height: int, columns: int, threads: int) -> None:
        self.rows, self.offsets, self.threads = table.rows, table.offsets, threads
        self.height, self.columns = height, columns
        self.n_samples, self.size = len(table.offsets) - 1, height * columns

    def table(self, w: Floats) -> Floats:
        return w.reshape(self.height, self.columns)

    @cached_property
    def multiplier(self) -> Any:
        """The rows as a matrix for whole products."""
        return row_matrix(self.rows, self.height)

    def feature_values(self) -> Array:
        return self.rows.values

    def placed(self, row: Ints, column: Ints) -> sparse.csr_array:
        """Place each data row in its column of the weights."""
        ones = np.ones(len(row))
        terms = Terms(ones, np.arange(len(row) + 1), row, column, ones, self.rows, self.columns)
        return as_matrix(expand(terms), self.size)

    def sum_rows(self, weights: Floats, column: Ints) -> Floats:
        """Return a table whose columns are weighted sums of the data rows assigned to them."""
        indptr = self.rows.indptr[: len(weights) + 1]
        lengths, used = np.diff(indptr), slice(indptr[-1])
        places = self.rows.indices[used] * np.int64(self.columns) + np.repeat(column, lengths)
        amounts = self.rows.values[used] * np.repeat(weights, lengths)
        sums = np.bincount(places, amounts, self.height * self.columns)
        return sums.astype(np.float64).reshape(self.height, self.columns)

    def to_coef(self, w: Floats) -> Floats:
        return self.table(w).T.flatten()

    def from_coef(self, coef: Floats) -> Floats:
        return check_vector(coef, self.size, "coef_").reshape(self.columns, -1).T.ravel()

    def fingerprints(self) -> Ints:
        """Fingerprint each sample by its number of rows.

        A key gives a true constraint for any such sample.
        """
        return np.diff(self.offsets) ^ digest(np.array([self.columns]))


def scores_under(coef: Floats, rows: CsrRows, height: int, columns: int) -> Floats:
    """Return each row's score in each column, under a user's (columns, height) weights."""
    rows, W = weights_for(rows, check_coef(coef, height * columns).reshape(columns, height))
    return score_rows(rows, check_finite_coef(W))


def matrix_scores(coef: Floats, matrix: Any, intercept: bool, columns: int) -> Floats:
    """Do as `scores_under` for a whole matrix, with no kernel to compile and no dense copy."""
    n, width = matrix.shape
    table = check_coef(coef, (width + intercept) * columns).reshape(columns, -1)
    if sparse.issparse(matrix):
        (indptr, indices, values), W = weights_for(one_row_each(matrix, None, False).rows, table)
        scores = sparse.csr_array((values, indices, indptr), (n, len(W))) @ check_finite_coef(W)
    else:  # BLAS would round a row differently in each batch, and for each number of threads
        scores = np.einsum("if,kf->ik", matrix, check_finite_coef(table[:, :width]))
    return np.asarray(scores + check_finite_coef(table[:, width]) if intercept else scores)


def column_sizes(coef: Floats, labels: int, features: int) -> Floats:
    """Sum the absolute weights of each feature over the labels, and leave out any intercept."""
    return np.asarray(np.abs(coef.reshape(labels, -1)[:, :features]).sum(axis=0))
