"""The solver for two classes, whose weights at the optimum are opposite: -w and w.

Sample i gives a share of C_i to its rival, and w is the sum of share_i sign_i x_i. Its shortfall is
g = cost_i - 2 sign_i w . x_i, its best share is share + g / (2 |x_i|^2) within [0, C_i], and its
part of the duality gap is C_i max(g, 0) - share g. The dual is sum share_i cost_i - w . w.
"""

import math

import numpy as np

from latent_svm.kernels.arrays import Array, Floats, Ints, Mask
from latent_svm.kernels.jit import in_parallel, inner, leaf, prefetch
from latent_svm.solver.duals import Duals
from latent_svm.solver.multiclass.passes import (
    MARGIN,
    MatrixDual,
    MatrixProblem,
    Pace,
    Weights,
    extrapolate_weights,
    mean_rate,
    momentum_after,
    renew_mean,
    rescaled,
    review_sweep,
)
from latent_svm.solver.multiclass.row_products import add_row, prefetch_row, scores_in
from latent_svm.solver.multiclass.samples import TrainingRows, as_table, zero_weights
from latent_svm.solver.pairwise import shuffle

# All that a visit reads of a sample lies together. `last` is its share after the last sweep.
_SAMPLE = np.dtype([(name, float) for name in ("share", "last", "bound", "reach", "sign", "cost")])


class TwoClassDual(MatrixDual):
    """A share for each sample. Sweeps skip those that are settled at 0 or at C_i."""

    def __init__(self, problem: MatrixProblem, bounds: Floats, duals: Duals | None) -> None:
        super().__init__(problem, bounds, duals, vectors=1)
        self._records = records = np.zeros(len(bounds), _SAMPLE)
        records["bound"], records["reach"] = bounds, 0.5 / np.maximum(self.squares, 1e-150)
        records["sign"], records["cost"] = 2 * problem.y - 1, problem.cost.max(axis=1)[problem.y]
        if duals is not None:
            owners, keys, alpha, _ = rescaled(duals, bounds)
            shares = np.bincount(owners, alpha * (keys != problem.y[owners]), len(bounds))
            records["share"] = np.minimum(shares, bounds)
        self._unsettled = bounds > 0
        self._margin = float(problem.cost.max()) / (2 if self.cold else 10)

    def __len__(self) -> int:
        return int(np.count_nonzero(self._records["share"]))

    def duals(self) -> Duals:
        owners = np.flatnonzero(self._records["share"])
        rivals = 1 - self.problem.y[owners]
        return Duals(owners, rivals, self._records["share"][owners], self.bounds)

    def add_shares(self, w: Floats) -> float:
        return _add_up(self.rows, self._records, w)

    def scale_shares(self, scale: float) -> None:
        self._records["share"] *= scale

    def ascend(self, weights: Weights, pace: Pace, earned: float) -> tuple[float, int, float]:
        records, order = self._records, np.flatnonzero(self._unsettled)
        records["last"] = records["share"]
        earned, visits, gap, self._margin = _ascend(
            self.swept, records, weights, order, self._margin, pace, earned
        )
        return earned, visits, gap

    def slacks(self, rows: TrainingRows, w: Floats) -> Floats:
        slacks, records = np.zeros(len(self.bounds)), self._records

        def work(a: int, b: int) -> None:
            _search(rows, records, w, self.samples[a:b], self._margin, slacks, self._unsettled)

        in_parallel(work, len(self.samples), self.problem.threads, grain=2048)
        return slacks

    def write_table(self, held: Floats, table: Floats) -> None:
        table[:, 1] = held[:, 0]
        np.subtract(0.0, held[:, 0], out=table[:, 0])

    def read_table(self, table: Floats) -> Floats:
        w = zero_weights(self.rows)
        as_table(self.rows, w)[:, 0] = (table[:, 1] - table[:, 0]) / 2
        return w


@leaf
def _add_up(rows: TrainingRows, records: Array, w: Floats) -> float:
    """Add what the shares make of the weights to w. Returns the sum of share times cost."""
    earned = 0.0
    for i in range(len(records)):
        sample = records[i]
        if sample["share"] > 0:
            add_row(rows, i, w, 0, sample["share"] * sample["sign"])
            earned += sample["share"] * sample["cost"]
    return earned


@leaf
def _search(
    rows: TrainingRows,
    records: Array,
    w: Floats,
    samples: Ints,
    margin: float,
    slacks: Floats,
    unsettled: Mask,
) -> None:
    """Write these samples' slacks, and mark those that are within `margin` of moving."""
    for position in range(len(samples)):
        i = samples[position]
        sample = records[i]
        g = sample["cost"] - 2 * sample["sign"] * scores_in(rows, i, w, (0,))[0]
        slacks[i] = g if g > 0 else 0.0
        may_rise = (sample["share"] < sample["bound"]) & (g >= -margin)
        unsettled[i] = may_rise | ((sample["share"] > 0) & (g <= margin))


@leaf
def _ascend(
    rows: TrainingRows,
    records: Array,
    weights: Weights,
    order: Ints,
    margin: float,
    pace: Pace,
    earned: float,
) -> tuple[float, int, float, float]:
    """Sweep over `order`, from which a sample drops once it rests more than `margin` from moving.

    Returns the sum of share times cost, the visits, the gap that seems left, and the margin.
    """
    w, active, seed = weights.now, len(order), pace.seed
    sweeps, visits, since_mean, streak = 0, 0, 0, 0
    left, last_gap, last_dual = 0.0, 0.0, np.inf
    while active:
        seed, visits = shuffle(order, active, pace.run, seed), visits + active
        rate, sweeps = mean_rate(pace, sweeps, active), sweeps + 1
        gap, squared, moved, kept = 0.0, 0.0, 1e-9, 0
        for position in range(active):
            if position + 4 < active:
                prefetch(records, order[position + 4])
                prefetch(rows.indptr, order[position + 4])
                prefetch_row(rows, order[position + 2])
            i = order[position]
            sample = records[i]
            share, bound = sample["share"], sample["bound"]
            g = sample["cost"] - 2 * sample["sign"] * scores_in(rows, i, w, (0,))[0]
            new = share + g * sample["reach"]
            new = new if new > 0 else 0.0
            new = new if new < bound else bound
            if new != share:
                gap += (bound - share if g > 0 else -share) * g
                squared, moved = squared + g * g, moved + 1
                sample["share"], earned = new, earned + (new - share) * sample["cost"]
                add_row(rows, i, w, 0, (new - share) * sample["sign"])
            order[kept] = i
            kept += (new != share) | (abs(g) <= margin) | ((sample["last"] != new) & (rate > 0))
            since_mean += 1
            if since_mean == pace.mean_every:
                renew_mean(weights, rate)
                since_mean = 0
        active, margin = kept, MARGIN * math.sqrt(squared / moved)
        dual = earned - inner(w, w)
        (left, stop), last_gap = review_sweep(pace, gap, last_gap, dual, visits), gap
        if stop:
            break
        if pace.mean_every:  # repeat some of the last move, as in Nesterov's method
            streak, last_dual = streak + 1 if dual > last_dual else 0, dual
            beta = momentum_after(streak)
            extrapolate_weights(weights, beta)
            for position in range(active):
                i = order[position]
                sample = records[i]
                share = sample["share"]
                wanted = share + beta * (share - sample["last"])
                new = wanted if wanted > 0 else 0.0
                new = new if new < sample["bound"] else sample["bound"]
                sample["share"], sample["last"] = new, share
                earned += (new - share) * sample["cost"]
                if new != wanted:
                    add_row(rows, i, w, 0, (new - wanted) * sample["sign"])
    if visits < 4 * pace.mean_every:
        renew_mean(weights, 1.0)
    return earned, visits, left, margin
