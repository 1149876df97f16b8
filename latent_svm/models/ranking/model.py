"""One of a varying number of candidates, each a vector or the best one of a bag.

psi(x, y, h) is instance h of candidate y, and any wrong candidate costs 1. With grades in place
of one right candidate, the problem is that of `pairs.py`.
"""

import copy
from typing import Any, Self

import numpy as np
from scipy import sparse

from latent_svm.inference.soft_maxima import output_temperature, soft_maxima
from latent_svm.inputs.grades import is_graded, read_grades, top_is_right
from latent_svm.inputs.rows import (
    RowGroups,
    first_best,
    many_rows_each,
    row_dot,
    score_rows,
    width_of,
)
from latent_svm.inputs.validation import check_indices, count
from latent_svm.kernels.arrays import Floats, Ints
from latent_svm.kernels.jit import in_parallel, inner, kernel
from latent_svm.metrics.ranking import ranking_scores
from latent_svm.models.ranking.pairs import PairsProblem
from latent_svm.models.weight_table import TableProblem, scores_under
from latent_svm.protocols import Annealing, CompiledModel, Measures, Problem
from latent_svm.solver.choices import ChoiceProblem, Choices, padded, zero_one
from latent_svm.solver.terms import CsrRows, Terms, pairs


class Ranking(CompiledModel):
    r"""The best of a varying number of candidates, or their order.

    X is a sequence of matrices with a row for each candidate. ``coef_`` has one weight for each
    feature. `LatentSSVM.predict` gives the index of the best candidate, and
    `LatentSSVM.decision_function` the score of each. The type of ``y[i]`` says what it means:

    - A number is the index of the one right candidate, which should lead all others by 1.
    - A list or array has a grade for each candidate. Higher is better.
    - A set holds the indices of the right candidates. It stands for grades of 1 and 0.

    With grades :math:`g` and scores :math:`s`, a sample's slack is a weighted mean over its pairs:

    .. math::

        \frac{\sum_{g_j > g_k} (g_j - g_k) \max(0, 1 - s_j + s_k)}{\sum_{g_j > g_k} (g_j - g_k)}

    A sample whose grades are all equal has no slack.

    Examples
    --------
    >>> from latent_svm import LatentSSVM, Ranking
    >>> svm = LatentSSVM(Ranking()).fit([[[0, 1], [1, 0]], [[2, 0], [0, 0], [0, 1]]], [1, 0])
    >>> svm.predict([[[0, 2], [0, 0], [3, 0]]]).tolist()
    [2]
    >>> svm = LatentSSVM(Ranking()).fit([[[2, 0], [1, 1], [0, 1]]], [[2, 1, 0]])
    >>> svm.decision_function([[[0, 2], [3, 0], [1, 1]]])[0].argsort().tolist()
    [0, 2, 1]
    """

    def _table(self, X: Any, width: int | None) -> tuple[RowGroups, Ints]:
        """Return the rows grouped by candidate, and the offsets that group candidates by sample."""
        rows, offsets, width, _ = many_rows_each(X, width, False)
        return RowGroups(rows, np.arange(offsets[-1] + 1), width), offsets

    def initialize(self, X: Any, y: Any) -> None:
        self.n_features_ = width_of(X)

    def bind(self, X: Any, y: Any, threads: int) -> Problem:
        table, first = self._table(X, self.n_features_)
        if is_graded(y):
            grades = read_grades(y, np.diff(first))
            return PairsProblem(table, first, grades, isinstance(self, LatentRanking), threads)
        right = check_indices(y, np.diff(first), "y", "one candidate of each sample")
        return _CandidateProblem(table, first, right, isinstance(self, LatentRanking), threads)

    def _scores(self, X: Any, w: Floats) -> tuple[Floats, Ints, Ints]:
        """Return each candidate's score and best instance, and the samples' offsets."""
        table, first = self._table(X, self.n_features_)
        scores = scores_under(w, table.rows, self.n_features_, 1)
        instances = first_best(scores.ravel(), table.offsets)
        return scores[table.offsets[:-1] + instances, 0], instances, first

    def decision_function(self, X: Any, w: Floats, threads: int) -> list[Floats]:
        scores, _, first = self._scores(X, w)
        return np.split(scores, first[1:-1])

    def predict_latent(self, X: Any, w: Floats, threads: int) -> tuple[Ints, Ints | None]:
        scores, instances, first = self._scores(X, w)
        best = first_best(scores, first)
        return best, instances[first[:-1] + best] if isinstance(self, LatentRanking) else None

    def accuracies(self, y: Any, predicted: Ints) -> tuple[Floats, Floats]:
        if is_graded(y):
            return top_is_right(y, predicted)
        right = check_indices(
            y, np.full(len(predicted), np.inf), "y", "a candidate for each sample"
        )
        return 1.0 * (right == predicted), np.ones(len(right))

    def measures(self, X: Any, y: Any, w: Floats, threads: int) -> Measures | None:
        """With grades, add MAP and NDCG, and credit each sample with its average precision."""
        if not is_graded(y):
            return None
        found = ranking_scores(y, self.decision_function(X, w, threads))
        means = {"accuracy": found.accuracy, "map": found.map, "ndcg": found.ndcg}
        return Measures(means, found.by_query["map"])


class LatentRanking(Ranking):
    """The right one of several candidates, each of which is a bag of instances.

    ``X[i][j]`` is candidate j of sample i: a matrix with a row for each instance. A candidate
    scores its best instance, whose index is the latent variable. The rest is as for `Ranking`.

    With grades or sets every candidate's instance matters, so ``latent_init`` and
    ``predict_latent(X, y)`` have an array for each sample, with an index for each candidate.
    """

    def initialize(self, X: Any, y: Any) -> None:
        if sparse.issparse(X):
            raise ValueError("X must hold a list of matrices for each sample.")
        self.n_features_ = self._table([next(iter(X))], None)[0].width

    def _table(self, X: Any, width: int | None) -> tuple[RowGroups, Ints]:
        count(X, "X")
        counts = [count(sample, f"X[{i}]") for i, sample in enumerate(X)]
        names = [f"X[{i}][{j}]" for i, n in enumerate(counts) for j in range(n)]
        bags = [bag for sample in X for bag in sample]
        return many_rows_each(bags, width, False, names), np.cumsum([0, *counts])


class _CandidateProblem(TableProblem, ChoiceProblem):
    """A key is the rival's row, counted from the sample's first.

    As for bags of a class, the right candidate's other instances are not constraints.
    """

    starts = (Annealing(2.0, 0.07, stages=6, steps=8),)

    def __init__(
        self, table: RowGroups, first: Ints, y: Ints, has_latent: bool, threads: int
    ) -> None:
        super().__init__(table._replace(offsets=table.offsets[first]), table.width, 1, threads)
        self.has_latent, self.bags, self.first, self.y = has_latent, table.offsets, first, y
        self.start, self.stop = table.offsets[first[:-1] + y], table.offsets[first[:-1] + y + 1]
        self.imputed = self.start.copy()

    def first_weights(self, bounds: Floats, rng: np.random.Generator) -> Floats:
        """Return the mean instance of the right candidates, less that of all."""
        sizes, at = np.diff(self.offsets), np.arange(self.offsets[-1])
        i = np.repeat(np.arange(self.n_samples), sizes)
        right = (self.start[i] <= at) & (at < self.stop[i])
        share = bounds[i] * (right / (self.stop - self.start)[i] - 1 / sizes[i])
        return self.sum_rows(share, np.zeros_like(i)).ravel()

    def set_latent(self, latent: Any) -> None:
        of = "one instance of each right candidate"
        self.imputed = self.start + check_indices(latent, self.stop - self.start, "latent_init", of)

    def latent(self) -> Ints:
        return np.asarray(self.imputed - self.start)

    def impute(self, w: Floats, samples: Ints) -> int:
        return _impute(self.rows, self.start, self.stop, w, samples, self.imputed)

    def softened(self, w: Floats, temperature: float, bounds: Floats) -> tuple[float, Floats]:
        scores, shares = soft_maxima(self.multiplier @ w, self.bags, temperature)
        right, augmented = self.first[:-1] + self.y, scores + 1
        augmented[right] = scores[right]
        rivals, factors = soft_maxima(augmented, self.first, output_temperature(temperature))
        factors[right] -= 1
        shares *= np.repeat(factors * np.repeat(bounds, np.diff(self.first)), np.diff(self.bags))
        return inner(bounds, rivals - scores[right]), shares @ self.multiplier

    def twin(self) -> Self:
        other = copy.copy(self)
        other.imputed = self.imputed.copy()
        return other

    def most_violated(self, w: Floats, samples: Ints) -> tuple[Floats, Ints]:
        violation, keys = np.empty(len(samples)), np.empty(len(samples), dtype=np.int64)
        data = (self.rows, self.offsets, self.start, self.stop, self.imputed, w)

        def work(a: int, b: int) -> None:
            _most_violated(*data, samples[a:b], violation[a:b], keys[a:b])

        in_parallel(work, len(samples), self.threads, grain=2048)
        return violation, keys

    def choices(self, w: Floats) -> Choices:
        by_row = score_rows(self.rows, w.reshape(-1, 1)).ravel()
        best = self.bags[:-1] + first_best(by_row, self.bags)

        def vectors(samples: Ints, options: Ints) -> sparse.csr_array:
            return self.placed(best[self.first[samples] + options], np.zeros_like(options))

        scores = padded(by_row[best], self.first)
        return Choices(scores, self.y, zero_one(scores), vectors)

    def relabelled(self, sample: int, option: int, w: Floats) -> Problem:
        y = self.y.copy()
        y[sample] = option
        table = RowGroups(self.rows, self.bags, self.height)
        other = _CandidateProblem(table, self.first, y, self.has_latent, self.threads)
        other.imputed = np.where(y == self.y, self.imputed, other.imputed)
        other.impute(w, np.array([sample]))
        return other

    def terms(self, samples: Ints, keys: Ints) -> Terms:
        rival, imputed = self.offsets[samples] + keys, self.imputed[samples]
        # After y has changed, a kept key may name the right candidate: it then constrains nothing.
        wrong = (rival < self.start[samples]) | (rival >= self.stop[samples])
        row = np.column_stack([imputed, np.where(wrong, rival, imputed)])
        return pairs(1.0 * wrong, self.rows, 1, row, np.zeros_like(row))


@kernel
def _impute(rows: CsrRows, start: Ints, stop: Ints, w: Floats, samples: Ints, imputed: Ints) -> int:
    indptr, indices, values = rows
    changes = 0
    for i in samples:
        old = imputed[i]
        best = row_dot(indices, values, indptr[old], indptr[old + 1], w)
        for r in range(start[i], stop[i]):
            score = row_dot(indices, values, indptr[r], indptr[r + 1], w)
            if score > best:
                best, imputed[i] = score, r
        changes += imputed[i] != old
    return changes


@kernel
def _most_violated(
    rows: CsrRows,
    offsets: Ints,
    start: Ints,
    stop: Ints,
    imputed: Ints,
    w: Floats,
    samples: Ints,
    violation: Floats,
    keys: Ints,
) -> None:
    indptr, indices, values = rows
    for j, i in enumerate(samples):
        truth = row_dot(indices, values, indptr[imputed[i]], indptr[imputed[i] + 1], w)
        best, rival = truth, imputed[i]
        for r in range(offsets[i], offsets[i + 1]):
            if not start[i] <= r < stop[i]:
                score = 1 + row_dot(indices, values, indptr[r], indptr[r + 1], w)
                if score > best:
                    best, rival = score, r
        violation[j], keys[j] = best - truth, rival - offsets[i]
