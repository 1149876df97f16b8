"""The passes that both solvers make: sweeps over the unsettled samples, then a search of all.

Each step jolts w, and the objective feels that far more than the dual does. So if w is short, or
the ascent slow, the search is made at a running mean of the weights, which certifies much sooner.
For two classes, sweeps may read a rounded copy of X. The certificate still comes from X itself.
"""

import math
from abc import abstractmethod
from collections.abc import Iterator
from itertools import count
from typing import Any, NamedTuple

import numpy as np

from latent_svm.kernels.arrays import Array, Floats, Ints
from latent_svm.kernels.jit import inner, leaf
from latent_svm.protocols import Problem
from latent_svm.solver.blocks import LONG
from latent_svm.solver.cutting_planes import CuttingPlanes
from latent_svm.solver.duals import Duals, DualState, Iterate
from latent_svm.solver.interior_point import MOST_WEIGHTS, newton_is_quicker
from latent_svm.solver.multiclass.samples import (
    TrainingRows,
    as_table,
    rows_of,
    with_rough_copy,
    zero_weights,
)
from latent_svm.solver.penalty import Penalty

MARGIN = 0.5  # how far from moving a share may be and still be swept, in usual violations
_MOST_MOMENTUM = 0.95
_USUAL_SWEEPS, _MOST_SWEEPS = 30, 240  # between two searches, as if every sample were visited
_AIM = 0.05  # sweeps stop at this share of the last search's gap
_SAFETY = 0.8  # or at this share of `tol`
_MEAN_EVERY = 48  # the running mean is renewed once the visits have read so many times w's length
_OVERSHOOT = 1.5  # a warm start may lie so many times as far out as the dual's peak
_OUTDATED = 4  # if a search finds so many times the gap of the sweeps, the mean starts again
_ROUNDS_ON_COPY = 6  # of sweeps and a search, in one pass
_STALLED = 0.7  # if a pass leaves this share of the gap, the copy's rounding may be the cause


class MatrixProblem(Problem):
    """A multiclass problem on the rows of one matrix. Its keys are classes."""

    matrix: Any
    intercept: bool
    y: Ints
    cost: Floats  # by (true, predicted), or one column if it depends on the truth alone
    threads: int


class Weights(NamedTuple):
    """The dual's weights. The other two are the same array, unless momentum is in use."""

    now: Floats
    last: Floats  # after the last sweep, for momentum
    mean: Floats


class Pace(NamedTuple):
    """How the sweeps of one pass go, and when they stop."""

    final_gap: float  # they stop at this gap, relative to the dual,
    rough_gap: float  # or at this one after `fewest_visits`,
    fewest_visits: int
    most_visits: int  # or after these
    mean_every: int  # visits; 0 if there is neither a running mean nor momentum
    run: int  # so many neighbours in memory are visited together, which is cheaper
    seed: int
    window: float  # the sweeps that the running mean spans at first


class MatrixDual(DualState):
    """The dual state of a `MatrixProblem` under the plain penalty. X is read where it lies."""

    penalty = Penalty()
    too_coarse = False

    def __init__(
        self, problem: MatrixProblem, bounds: Floats, duals: Duals | None, vectors: int
    ) -> None:
        self.bounds, self.problem = bounds, problem
        self.rows = rows_of(problem.matrix, problem.intercept, vectors)
        self.swept, self.squares = with_rough_copy(self.rows)
        self._carried = duals is not None and len(duals.alpha) > 0
        self._earned = 0.0  # the sum of share times cost
        self._work = 0.0  # of the sweeps, in entries read
        self._met, self._gap = 0.0, np.inf  # as the last sweep and the last search found it
        self._most_sweeps = _USUAL_SWEEPS
        self._caution = 1.0  # the second over the first
        self.samples = self.changed = np.flatnonzero(bounds)
        self.cold = duals is None or 2 * np.count_nonzero(duals.bounds) < len(self.samples)
        if duals is not None:
            self.changed = np.flatnonzero((bounds > 0) & (duals.bounds != bounds))
        self._half_square = 0.5 * len(problem.cost) / vectors  # the penalty is this times w . w
        # Neighbours that are alike slow the ascent, so they go together only far from the cache.
        entries = len(self.swept.values)
        is_far = entries > 16 * LONG
        self.run = min(16, 1 + 1024 * len(bounds) // entries) if is_far else 1

    @abstractmethod
    def add_shares(self, w: Floats) -> float:
        """Add what the shares make of the weights to w. Returns the sum of share times cost."""

    @abstractmethod
    def scale_shares(self, scale: float) -> None:
        """Multiply each rival's share by a number below 1, before any step has been taken."""

    def first_steps(self, w: Floats, rng: np.random.Generator) -> float:
        """Take any steps that come before the sweeps. Returns the rise in that sum."""
        return 0.0

    @abstractmethod
    def ascend(self, weights: Weights, pace: Pace, earned: float) -> tuple[float, int, float]:
        """Sweep. Returns the new sum of share times cost, the visits and the gap left."""

    @abstractmethod
    def slacks(self, rows: TrainingRows, w: Floats) -> Floats:
        """Compute every slack, and choose what the next sweeps will visit."""

    @abstractmethod
    def write_table(self, held: Floats, table: Floats) -> None:
        """Fill a table that has a column for each class from the columns that are held."""

    @abstractmethod
    def read_table(self, table: Floats) -> Floats:
        """Undo `write_table`."""

    def minimise(
        self,
        problem: Problem,
        backend: Any,
        tol: float,
        rng: np.random.Generator,
        start: Iterate | None = None,
    ) -> Iterator[Iterate]:
        """Take closed-form steps, and end early once Newton steps would be quicker.

        It ends too, with `too_coarse`, if its rounding is not far below the gap that is asked for.
        """
        self._begin(rng)
        n = len(self.bounds)
        best = Iterate(np.empty(0), np.inf, 0.0)
        # A share is rounded at the size of C_i, which moves a margin by that times |x_i|^2.
        rounding = np.finfo(float).eps * (self.bounds * self.squares).max() * self.bounds.sum()
        for passes in count(1):
            if passes > 1 or len(self.changed):
                self._advance(tol, rng)
            before = best.primal - best.dual
            primal, dual = self._judge(self.rows)
            if primal < best.primal:
                solved = primal - dual <= tol * primal
                best = Iterate(self._in_order(self._weights.mean, best.w, solved), primal, dual)
            self.too_coarse = rounding > 0.01 * tol * best.primal
            best = Iterate(best.w, best.primal, 0.0 if self.too_coarse else dual)
            yield best
            if (
                self.too_coarse
                or best.gap <= tol
                or newton_is_quicker(self._work, passes, best.gap, n, problem.size)
            ):
                return
            if best.primal - best.dual > _STALLED * before:
                self.swept = self.rows

    def _begin(self, rng: np.random.Generator) -> None:
        w = zero_weights(self.rows)
        self._weights, self._mean_every = Weights(w, w, w), 0
        if self._carried:
            self._earned = self.add_shares(w)
            # A higher C may have raised the shares too far. The dual is a parabola in their scale.
            square = 2 * self._half_square * inner(w, w)
            if len(self.changed) and square > _OVERSHOOT * self._earned > 0:
                scale = _OVERSHOOT * self._earned / square
                self.scale_shares(scale)
                w *= scale
                self._earned *= scale
        self._earned += self.first_steps(w, rng)
        if 4 * len(w) < len(self.rows.values):
            self._use_momentum()

    def _use_momentum(self) -> None:
        """Make room for momentum and for the running mean."""
        w, entries = self._weights.now, max(len(self.rows.values), 1)
        self._weights = Weights(w, zero_weights(self.rows), zero_weights(self.rows))
        self._weights.mean[:] = w
        self._mean_every = _MEAN_EVERY * len(w) * len(self.bounds) // entries

    def _advance(self, tol: float, rng: np.random.Generator) -> None:
        """Sweep. With a copy, a few searches of that come first, and w is then made exact."""
        if self.swept is self.rows:
            self._sweep(tol, rng)
            return
        for _ in range(_ROUNDS_ON_COPY):
            self._sweep(tol, rng)
            primal, dual = self._judge(self.swept)
            if primal - dual <= tol * primal:
                break
        self._weights.now[:] = 0.0
        self._earned = self.add_shares(self._weights.now)

    def _sweep(self, tol: float, rng: np.random.Generator) -> None:
        n = len(self.bounds)
        goals = _SAFETY * tol / self._caution, _AIM * self._gap / self._caution
        limits, window = (n, self._most_sweeps * n), 2.0
        if self._gap > _OUTDATED * self._met:
            self._weights.mean[:], window = self._weights.now, 0.25
        pace = Pace(*goals, *limits, self._mean_every, self.run, new_seed(rng), window)
        self._earned, visits, self._met = self.ascend(self._weights, pace, self._earned)
        self._work += visits * (150 + 3 * len(self.rows.values) / n)
        if visits >= pace.most_visits:  # the ascent is slow, as with a raw column among sparse ones
            if not self._mean_every:
                self._use_momentum()
            elif self.problem.size > MOST_WEIGHTS:  # Newton steps cannot take over
                self._most_sweeps = min(2 * self._most_sweeps, _MOST_SWEEPS)

    def _judge(self, rows: TrainingRows) -> tuple[float, float]:
        """Search these rows. Returns the objective of the running mean, and the dual's."""
        now, _, mean = self._weights
        penalty = self._half_square * inner(mean, mean)
        primal = penalty + inner(self.bounds, self.slacks(rows, mean))
        dual = self._earned - (penalty if now is mean else self._half_square * inner(now, now))
        self._gap = primal - dual
        if self._met > 0:
            self._caution = min(max(self._gap / self._met, 0.2), 1.0)
        return primal, dual

    def _in_order(self, w: Floats, out: Floats, final: bool) -> Floats:
        """Return w in the problem's order, in `out` if that is not empty."""
        table = as_table(self.rows, w)
        if final and table.shape[1] > 1 and table.flags.c_contiguous:
            return table.ravel()
        out = out if len(out) else np.empty(self.problem.size)
        self.write_table(table, out.reshape(len(table), -1))
        return out

    def objective_at(self, problem: Problem, w: Floats) -> float:
        """Compute the objective from X where it lies, since the general way would copy it."""
        slacks = self.slacks(self.rows, self.read_table(w.reshape(-1, len(self.problem.cost))))
        return 0.5 * inner(w, w) + inner(self.bounds, slacks)

    def feature_values(self, problem: Problem) -> Array:
        return self.rows.values

    def successor(self, problem: Problem) -> DualState:
        """Hand the dual solution to the general solver."""
        state = CuttingPlanes(self.bounds, problem.size, self.penalty)
        state.adopt(problem, self.duals())
        state.stalled = not self.too_coarse
        return state


def rescaled(duals: Duals, bounds: Floats) -> Duals:
    """Adapt a solution to other C_i. Under a new C all shares keep their proportions."""
    both = (duals.bounds > 0) & (bounds > 0)
    if not both.any():
        return duals.under(bounds)
    ratios = bounds[both] / duals.bounds[both]
    usual = np.partition(ratios, len(ratios) // 2)[len(ratios) // 2]
    return duals._replace(alpha=usual * duals.alpha, bounds=usual * duals.bounds).under(bounds)


def new_seed(rng: np.random.Generator) -> int:
    return 1 + int(rng.random() * 2**53)


@leaf
def review_sweep(
    pace: Pace, gap: float, last_gap: float, dual: float, visits: int
) -> tuple[float, bool]:
    """From the gaps met in two sweeps, estimate the gap that is left, and tell whether to stop."""
    fall = gap / last_gap if gap < last_gap else 1.0
    left = gap * math.sqrt(0.1 + 0.9 * fall)  # it went on falling after it was met
    goal = pace.final_gap * dual
    near = left * fall * fall * fall <= goal
    rough = (left <= pace.rough_gap) & (left <= dual) & (visits >= pace.fewest_visits) & (not near)
    return left, (left <= goal) | rough | (visits >= pace.most_visits)


@leaf
def momentum_after(streak: int) -> float:
    """Return the share of the last move to repeat, once the dual has risen in so many sweeps."""
    beta = streak / (streak + 2)
    return beta if beta < _MOST_MOMENTUM else _MOST_MOMENTUM


@leaf
def mean_rate(pace: Pace, sweeps: int, active: int) -> float:
    """Return how far each renewal moves the running mean, which comes to span three sweeps."""
    window = pace.window + 0.25 * sweeps
    return pace.mean_every / (pace.mean_every + (window if window < 3 else 3.0) * active)


@leaf
def renew_mean(weights: Weights, rate: float) -> None:
    """Move the running mean this share of the way to the present weights."""
    for j in range(len(weights.now)):
        weights.mean[j] += rate * (weights.now[j] - weights.mean[j])


@leaf
def extrapolate_weights(weights: Weights, beta: float) -> None:
    """Repeat `beta` of the weights' last move."""
    for j in range(len(weights.now)):
        now = weights.now[j]
        weights.now[j], weights.last[j] = now + beta * (now - weights.last[j]), now
