"""One class a sample (Crammer and Singer 2001), judged by a vector or by the best one of a bag.

psi(x, y, h) puts instance h of x in the weights of class y. A plain sample is a bag of one.
"""

import copy
from functools import cached_property
from typing import Any, Self

import numpy as np
from scipy import sparse
from scipy.special import logsumexp

from latent_svm.inference.shifts import crossed_table, shifted_tables
from latent_svm.inference.soft_maxima import output_temperature, soft_maxima
from latent_svm.inputs.classes import class_weighted, classes_of, encode, in_full, mistake_costs
from latent_svm.inputs.rows import (
    RowGroups,
    as_matrix_of,
    first_best,
    many_rows_each,
    one_row_each,
    score_row,
    score_rows,
    width_of,
)
from latent_svm.inputs.validation import as_labels, check_indices, label_column
from latent_svm.kernels.arrays import Array, Floats, Ints, select_groups
from latent_svm.kernels.jit import in_parallel, inner, kernel
from latent_svm.models.weight_table import TableProblem, column_sizes, matrix_scores, scores_under
from latent_svm.protocols import Annealing, CompiledModel, Problem
from latent_svm.solver.choices import ChoiceProblem, Choices
from latent_svm.solver.multiclass.passes import MatrixProblem
from latent_svm.solver.terms import CsrRows, RankedProblem, Terms, pairs

_LEADERS = 3  # rivals reported a pass
_LARGE_BAG = 12  # instances


class Multiclass(CompiledModel):
    """One class for each sample: the multiclass SVM of Crammer and Singer (2001).

    X is a matrix, dense or sparse, and y holds labels. ``coef_`` reshapes to a row for each class,
    with a weight for each feature and then the intercept.

    Parameters
    ----------
    cost : array-like or dict, optional
        The margin asked of each mistake: a matrix indexed (true, predicted) in the order of
        ``classes_``, or a sequence or dict with a cost for each true label. By default it is 1.
    class_weight : dict or "balanced", optional
        A factor on ``sample_weight`` for each label.
    fit_intercept : bool, default=True
        Add a last feature that is always 1. Its weight is regularised too.

    Examples
    --------
    >>> from latent_svm import LatentSSVM, Multiclass
    >>> svm = LatentSSVM(Multiclass()).fit([[1, 0], [0, 1]], ["left", "right"])
    >>> svm.predict([[0.2, 0.9]]).tolist()
    ['right']
    """

    tabular = True
    classifier = True
    float_types = (np.float64, np.float32)
    checks_finite = True
    takes_classes = True

    def __init__(self, cost: Any = None, class_weight: Any = None, fit_intercept: bool = True):
        self.cost = cost
        self.class_weight = class_weight
        self.fit_intercept = fit_intercept

    def initialize(self, X: Any, y: Any) -> None:
        self.classes_ = classes_of(label_column(as_labels(y, "y"), warn=True))
        self.n_features_ = np.shape(X)[-1] if self.tabular else width_of(X)

    def weigh(self, y: Any, sample_weight: Floats) -> Floats:
        return class_weighted(sample_weight, self.class_weight, y, self.classes_)

    def bind(self, X: Any, y: Any, threads: int) -> Problem:
        codes = encode(label_column(y), self.classes_)
        cost = mistake_costs(self.cost, self.classes_)
        if self.tabular:
            matrix = as_matrix_of(X, self.n_features_)
            return _RowProblem(matrix, bool(self.fit_intercept), codes, cost, threads)
        table = many_rows_each(X, self.n_features_, self.fit_intercept)
        height = self.n_features_ + bool(self.fit_intercept)
        return _BagProblem(table, height, codes, cost, threads)

    def _scores(self, X: Any, w: Floats) -> tuple[Floats, Ints]:
        """Return each row's score in each class, and where each sample's rows begin."""
        matrix = as_matrix_of(X, self.n_features_)
        scores = matrix_scores(w, matrix, bool(self.fit_intercept), len(self.classes_))
        return scores, np.arange(len(scores) + 1)

    def decision_function(self, X: Any, w: Floats, threads: int) -> Floats:
        scores, offsets = self._scores(X, w)
        best: Floats = np.maximum.reduceat(scores, offsets[:-1])
        return best[:, 1] - best[:, 0] if len(self.classes_) == 2 else best

    def predict_latent(self, X: Any, w: Floats, threads: int) -> tuple[Array, Any]:
        return self.classes_[self._scores(X, w)[0].argmax(axis=1)], None

    def accuracies(self, y: Any, predicted: Array) -> tuple[Floats, Floats]:
        return 1.0 * (label_column(as_labels(y, "y")) == predicted), np.ones(len(predicted))

    def feature_importances(self, w: Floats) -> Floats:
        """Sum the sizes of each feature's weights over the classes."""
        return column_sizes(w, len(self.classes_), self.n_features_)


class LatentMulticlass(Multiclass):
    """One class for each bag of instances, such as the rotations or windows of an image.

    X is a sequence of bags, each a matrix with a row for each instance. A class scores its best
    instance, whose index is the latent variable. ``coef_`` is as for `Multiclass`.

    Parameters
    ----------
    cost : array-like or dict, optional
        The margin asked of each mistake: a matrix indexed (true, predicted) in the order of
        ``classes_``, or a sequence or dict with a cost for each true label. By default it is 1.
    class_weight : dict or "balanced", optional
        A factor on ``sample_weight`` for each label.
    fit_intercept : bool, default=True
        Add a last feature that is always 1. Its weight is regularised too.

    Examples
    --------
    >>> from latent_svm import LatentMulticlass, LatentSSVM
    >>> bags = [[[1, 0], [0, 0]], [[0, 0], [0, 1]]]
    >>> svm = LatentSSVM(LatentMulticlass()).fit(bags, ["a", "b"])
    >>> svm.predict_latent(bags).tolist()
    [0, 1]
    """

    tabular = False

    def _scores(self, X: Any, w: Floats) -> tuple[Floats, Ints]:
        table = many_rows_each(X, self.n_features_, self.fit_intercept)
        height = self.n_features_ + bool(self.fit_intercept)
        return scores_under(w, table.rows, height, len(self.classes_)), table.offsets

    def predict_latent(self, X: Any, w: Floats, threads: int) -> tuple[Array, Ints]:
        scores, offsets = self._scores(X, w)
        instances = first_best(scores.max(axis=1), offsets)
        return self.classes_[scores[offsets[:-1] + instances].argmax(axis=1)], instances


class _BagProblem(TableProblem, RankedProblem, ChoiceProblem):
    """A key is `instance * classes + class`.

    The true class's other instances are not constraints. The objective is the same without them,
    and its convex bound is tighter, so the first imputation is less likely to stick.
    """

    has_latent = True

    def __init__(self, table: RowGroups, height: int, y: Ints, cost: Floats, threads: int) -> None:
        super().__init__(table, height, len(cost), threads)
        self.y, self.cost = y, cost
        self.instance = np.zeros(self.n_samples, dtype=np.int64)

    @property
    def starts(self) -> tuple[Annealing, ...]:  # type: ignore[override]
        """Large bags have many local optima, and are cooled more slowly."""
        if self.offsets[-1] < _LARGE_BAG * self.n_samples:
            return (Annealing(1.0, 0.05, stages=6, steps=8),)
        return (Annealing(),)

    def first_weights(self, bounds: Floats, rng: np.random.Generator) -> Floats:
        """Return each class's mean instance, less the mean of all instances."""
        sizes = np.diff(self.offsets)
        share = np.repeat(bounds / sizes, sizes)
        sums = self.sum_rows(share, np.repeat(self.y, sizes))
        totals = np.bincount(self.y, bounds, self.columns).clip(min=1e-300)
        return np.ravel(sums / totals - sums.sum(axis=1, keepdims=True) / bounds.sum())

    def set_latent(self, latent: Any) -> None:
        limits = np.diff(self.offsets)
        self.instance = check_indices(latent, limits, "latent_init", "one instance of each bag")

    def latent(self) -> Ints:
        return self.instance

    def impute(self, w: Floats, samples: Ints) -> int:
        if not self.has_latent:
            return 0
        return _impute(self.rows, self.offsets, self.y, self.table(w), samples, self.instance)

    def softened(self, w: Floats, temperature: float, bounds: Floats) -> tuple[float, Floats]:
        scores = np.ascontiguousarray(self.table(w).T @ self.multiplier.T)
        by_class, shares = soft_maxima(scores, self.offsets, temperature)
        right = (self.y, np.arange(self.n_samples))
        sharper = output_temperature(temperature, float(self.cost.max()) or 1.0)
        augmented = (by_class + self.cost[self.y].T) / sharper
        augmented[right] = by_class[right] / sharper
        rivals = logsumexp(augmented, axis=0)
        factors = np.exp(augmented - rivals)
        factors[right] -= 1
        shares *= np.repeat(bounds * factors, np.diff(self.offsets), axis=1)
        value = inner(bounds, sharper * rivals - by_class[right])
        return value, (shares @ self.multiplier).T.ravel()

    def shifted(self, w: Floats, rng: np.random.Generator) -> list[Floats]:
        tables = shifted_tables(self.multiplier, self.offsets, self.table(w), rng)
        return [W.ravel() for W in tables]

    def crossed(self, candidates: list[Floats], bounds: Floats) -> Floats:
        right = (self.y, np.arange(self.n_samples))
        costs = in_full(self.cost)[self.y].T

        def slack(by_class: Floats) -> float:
            return inner(bounds, (by_class + costs).max(axis=0) - by_class[right])

        tables = [self.table(w) for w in candidates]
        return crossed_table(self.multiplier, self.offsets, tables, slack).ravel()

    def twin(self) -> Self:
        other = copy.copy(self)
        other.instance = self.instance.copy()
        return other

    def leaders(self, w: Floats, samples: Ints) -> tuple[Floats, Ints]:
        shape = (len(samples), _LEADERS)
        violation, keys = np.full(shape, -np.inf), np.zeros(shape, dtype=np.int64)
        data = (self.rows, self.offsets, self.y, self.instance, self.cost, self.table(w))

        def work(a: int, b: int) -> None:
            _most_violated(*data, samples[a:b], violation[a:b], keys[a:b])

        in_parallel(work, len(samples), self.threads, grain=2048)
        return violation, keys

    def choices(self, w: Floats) -> Choices:
        scores = score_rows(self.rows, self.table(w))

        def vectors(samples: Ints, options: Ints) -> sparse.csr_array:
            offsets, rows = select_groups(self.offsets, samples)
            best = first_best(scores[rows, np.repeat(options, np.diff(offsets))], offsets)
            return self.placed(self.offsets[samples] + best, options)

        cost = np.broadcast_to(in_full(self.cost), (self.n_samples, self.columns, self.columns))
        return Choices(np.maximum.reduceat(scores, self.offsets[:-1]), self.y, cost, vectors)

    def relabelled(self, sample: int, option: int, w: Floats) -> Problem:
        other = copy.copy(self)
        other.y, other.instance = self.y.copy(), self.instance.copy()
        other.y[sample] = option
        other.impute(w, np.array([sample]))
        return other

    def terms(self, samples: Ints, keys: Ints) -> Terms:
        instance, rival = np.divmod(keys, self.columns)
        first, y = self.offsets[samples], self.y[samples]
        # After y has changed, a kept key may name the true class: it then constrains nothing.
        instance = np.where(rival == y, self.instance[samples], instance)
        row = np.column_stack([first + self.instance[samples], first + instance])
        cost = np.where(rival == y, 0.0, self.cost[y, np.minimum(rival, self.cost.shape[1] - 1)])
        return pairs(cost, self.rows, self.columns, row, np.column_stack([y, rival]))


class _RowProblem(_BagProblem, MatrixProblem):
    """Bags of one row. `fit` reads them where they lie; other uses make the usual copy."""

    has_latent = False

    def __init__(self, matrix: Any, intercept: bool, y: Ints, cost: Floats, threads: int) -> None:
        self.matrix, self.intercept = matrix, intercept
        self.y, self.cost, self.threads = y, cost, threads
        self.n_samples, self.height, self.columns = len(y), matrix.shape[1] + intercept, len(cost)
        self.size, self.offsets = self.height * self.columns, np.arange(len(y) + 1)
        self.instance = np.zeros(len(y), dtype=np.int64)

    @cached_property
    def rows(self) -> CsrRows:  # type: ignore[override]
        return one_row_each(self.matrix, None, self.intercept).rows


@kernel
def _impute(rows: CsrRows, offsets: Ints, y: Ints, W: Floats, samples: Ints, instance: Ints) -> int:
    indptr, indices, values = rows
    changes = 0
    for i in samples:
        best, old, choice = -np.inf, 0.0, 0
        for r in range(offsets[i], offsets[i + 1]):
            score = 0.0
            for j in range(indptr[r], indptr[r + 1]):
                score += values[j] * W[indices[j], y[i]]
            if r - offsets[i] == instance[i]:
                old = score
            if score > best:
                best, choice = score, r - offsets[i]
        if best > old:
            instance[i] = choice
            changes += 1
    return changes


@kernel
def _most_violated(
    rows: CsrRows,
    offsets: Ints,
    y: Ints,
    instance: Ints,
    cost: Floats,
    W: Floats,
    samples: Ints,
    violation: Floats,
    keys: Ints,
) -> None:
    indptr, indices, values = rows
    classes = W.shape[1]
    w, scores = W.ravel(), np.empty(classes)
    for j, i in enumerate(samples):
        last, truth = violation.shape[1] - 1, 0.0
        for h in range(offsets[i + 1] - offsets[i]):
            score_row(indptr, indices, values, offsets[i] + h, w, 0, classes, classes, scores, 0)
            if h == instance[i]:
                truth = scores[y[i]]
            scores[y[i]] = -np.inf
            for k in range(classes):
                value, at = scores[k] + cost[y[i], min(k, cost.shape[1] - 1)], last
                if value > violation[j, last]:
                    while at and value > violation[j, at - 1]:
                        violation[j, at], keys[j, at] = violation[j, at - 1], keys[j, at - 1]
                        at -= 1
                    violation[j, at], keys[j, at] = value, h * classes + k
        for at in range(last + 1):
            violation[j, at] -= truth
