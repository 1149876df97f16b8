"""Dual steps for the multiclass objective.

Sample i shares C_i among the classes, its true one included, and class k's weights are the sum of
x_i (C_i [k = y_i] - share_ik). With g = cost + score for each class, the best shares for one sample
are those nearest to share + g / |x_i|^2. Its part of the duality gap is C_i max g - share . g.
Each sample lists only the classes that have a share or may soon get one.
"""

import math
from typing import Any

import numpy as np

from latent_svm.kernels.arrays import Array, Floats, Ints
from latent_svm.kernels.jit import inner, leaf, prefetch
from latent_svm.solver.blocks import LONG
from latent_svm.solver.multiclass.passes import (
    MARGIN,
    Pace,
    Weights,
    extrapolate_weights,
    mean_rate,
    momentum_after,
    renew_mean,
    review_sweep,
)
from latent_svm.solver.multiclass.row_products import (
    FEW,
    add_row,
    add_row_to_all,
    prefetch_row,
    prefetch_weights,
    score_all,
    scores_in,
)
from latent_svm.solver.multiclass.samples import LINE, TrainingRows
from latent_svm.solver.pairwise import shuffle

# A sample's list is `length` entries from `first` on, and may grow to `room`.
# `bound` is C_i, and `reach` is 1 / |x_i|^2.
SAMPLE = np.dtype(
    [("first", "i8"), ("length", "i4"), ("room", "i4"), ("bound", "f8"), ("reach", "f8")]
)
# An entry is a class in a list. `last` is its share after the last sweep.
ENTRY = np.dtype([("label", "i8"), ("cost", "f8"), ("share", "f8"), ("last", "f8")])


@leaf
def copy_held(samples: Array, old: Array, new: Array, classes: int) -> None:
    """Move the classes that have a share to `new`, with room for as many again and two more.

    `new` may be `old` if each list has room for every class already.
    """
    to = 0
    for i in range(len(samples)):
        sample, held = samples[i], 0
        for e in range(sample["first"], sample["first"] + sample["length"]):
            new[to + held] = old[e]
            held += old[e]["share"] > 0
        room = 2 * held + 2 if 2 * held + 2 < classes else classes
        sample["first"], sample["length"], sample["room"] = to, held, room
        to += room


@leaf
def add_up(rows: TrainingRows, samples: Array, entries: Array, y: Ints, w: Floats) -> float:
    """Add what the shares make of the weights to w. Returns the sum of share times cost."""
    earned = 0.0
    for i in range(len(samples)):
        rivals = 0.0
        for e in range(samples[i]["first"], samples[i]["first"] + samples[i]["length"]):
            entry = entries[e]
            if entry["label"] != y[i] and entry["share"] > 0:
                add_row(rows, i, w, entry["label"], -entry["share"])
                earned, rivals = earned + entry["share"] * entry["cost"], rivals + entry["share"]
        if rivals > 0:
            add_row(rows, i, w, y[i], rivals)
    return earned


@leaf
def search(
    rows: TrainingRows,
    samples: Array,
    entries: Array,
    y: Ints,
    cost: Floats,
    w: Floats,
    order: Ints,
    margin: float,
    scratch: Floats,
    slacks: Floats,
) -> float:
    """Score all classes, and fill each list's room with those within `margin` of earning a share.

    Writes the samples' slacks. If `slacks` is empty, it takes a step at each sample instead, and
    returns the rise in the sum of share times cost. `scratch` has two rows of classes + LINE.
    """
    scores, g, earned = scratch[0], scratch[1], 0.0
    by_rival = 1 if cost.shape[1] > 1 else 0
    for position in range(len(order)):
        if position + 4 < len(order):
            prefetch(samples, order[position + 4])
            prefetch(rows.indptr, order[position + 4])
            prefetch(entries, samples[order[position + 2]]["first"])
            prefetch_row(rows, order[position + 2])
            for k in range(0, rows.classes if len(w) >= LONG else 0, LINE):
                prefetch_weights(rows, order[position + 1], w, k)
        i = order[position]
        score_all(rows, i, w, scores)
        sample, truth = samples[i], y[i]
        at, held, room = sample["first"], sample["length"], sample["room"]
        true_score, top, floor = scores[truth], -np.inf, np.inf
        for a in range(held):
            entry = entries[at + a]
            value = g[a] = scores[entry["label"]] + entry["cost"]
            scores[entry["label"]] = -np.inf
            top, floor = value if value > top else top, value if value < floor else floor
        n, floor = held, floor - margin
        for k in range(rows.classes):
            price = 0.0 if k == truth else cost[truth, k * by_rival]
            value = scores[k] + price
            if value > floor:  # insert it among the new ones, which are kept in order
                n += n < room
                a = n - 1
                while a > held and value > g[a - 1]:
                    g[a], entries[at + a] = g[a - 1], entries[at + a - 1]
                    a -= 1
                entry, g[a] = entries[at + a], value
                entry["label"], entry["cost"], entry["share"], entry["last"] = k, price, 0.0, 0.0
                top, floor = value if value > top else top, g[n - 1] if n == room else floor
        sample["length"] = n
        if len(slacks):
            slacks[i] = top - true_score
        elif n > 1:
            earned += _step(rows, i, sample, entries, g, top, w)
    return earned


@leaf
def ascend(
    rows: TrainingRows,
    samples: Array,
    entries: Array,
    weights: Weights,
    order: Ints,
    g: Floats,
    pace: Pace,
    earned: float,
) -> tuple[float, int, float, float]:
    """Sweep over the lists of `order`. A sample drops out once it lists one class.

    A class leaves a list if it has had no share lately, and trails by more than a margin. Returns
    the sum of share times cost, the visits, the gap that seems left, and that margin.
    """
    w, active, seed, margin = weights.now, len(order), pace.seed, np.inf
    sweeps, visits, since_mean, streak = 0, 0, 0, 0
    left, last_gap, last_dual = 0.0, 0.0, np.inf
    while active:
        seed, visits = shuffle(order, active, pace.run, seed), visits + active
        rate, sweeps = mean_rate(pace, sweeps, active), sweeps + 1
        gap, squared, moved, kept = 0.0, 0.0, 1e-9, 0
        for position in range(active):
            if position + 4 < active:  # each stage of these requests needs the one before
                prefetch(samples, order[position + 4])
                prefetch(rows.indptr, order[position + 4])
                prefetch(entries, samples[order[position + 2]]["first"])
                prefetch(entries, samples[order[position + 2]]["first"] + 2)
                prefetch_row(rows, order[position + 2])
                if len(w) >= LONG:
                    coming = samples[order[position + 1]]
                    for a in range(coming["length"] if rows.classes > LINE else 1):
                        label = entries[coming["first"] + a]["label"]
                        prefetch_weights(rows, order[position + 1], w, label)
            i = order[position]
            sample = samples[i]
            at, n = sample["first"], sample["length"]
            _score_list(rows, i, w, entries, at, n, g)
            top, floor, mean = -np.inf, np.inf, 0.0
            for a in range(n):
                entry = entries[at + a]
                value = g[a] = g[a] + entry["cost"]
                top, mean = value if value > top else top, mean + entry["share"] * value
                floor = value if (value < floor) & (entry["share"] > 0) else floor
            for a in range(n - 1, -1, -1):
                if g[a] < floor - margin and (rate == 0 or entries[at + a]["last"] == 0):
                    n -= 1
                    g[a], entries[at + a] = g[n], entries[at + n]
            sample["length"] = n
            if top > floor:
                gap += sample["bound"] * top - mean
                squared, moved = squared + (top - floor) * (top - floor), moved + 1
                earned += _step(rows, i, sample, entries, g, top, w)
            order[kept] = i
            kept, since_mean = kept + (n > 1), since_mean + 1
            if since_mean == pace.mean_every:
                renew_mean(weights, rate)
                since_mean = 0
        active, margin = kept, MARGIN * math.sqrt(squared / moved)
        dual = earned - 0.5 * inner(w, w)
        (left, stop), last_gap = review_sweep(pace, gap, last_gap, dual, visits), gap
        if stop:
            break
        if pace.mean_every:
            streak, last_dual = streak + 1 if dual > last_dual else 0, dual
            beta = momentum_after(streak)
            extrapolate_weights(weights, beta)
            for position in range(active):
                i = order[position]
                earned += _extrapolate(rows, i, samples[i], entries, g, beta, w)
    if visits < 4 * pace.mean_every:
        renew_mean(weights, 1.0)
    return earned, visits, left, margin if visits else 0.0


@leaf
def _score_list(
    rows: TrainingRows, i: int, w: Floats, entries: Array, at: int, n: int, out: Floats
) -> None:
    """Score row i in the n classes from entry `at` on. `out` needs a line of spare places."""
    if _are_side_by_side(rows):
        scores = out[FEW:]
        score_all(rows, i, w, scores)
        for a in range(n):
            out[a] = scores[entries[at + a]["label"]]
        return
    for a in range(0, n, 4):
        k0, k1 = entries[at + a]["label"], entries[at + a + (a + 1 < n)]["label"]
        if n - a <= 2:
            out[a], out[a + 1] = scores_in(rows, i, w, (k0, k1))
        else:
            k2, k3 = entries[at + a + 2]["label"], entries[at + a + 2 + (a + 3 < n)]["label"]
            out[a], out[a + 1], out[a + 2], out[a + 3] = scores_in(rows, i, w, (k0, k1, k2, k3))


@leaf
def _extrapolate(
    rows: TrainingRows, i: int, sample: Array, entries: Array, g: Floats, beta: float, w: Floats
) -> float:
    """Repeat `beta` of the last move, as in Nesterov's method, and mend shares that go below 0."""
    earned, negative = 0.0, False
    for a in range(sample["length"]):
        entry = entries[sample["first"] + a]
        change, entry["last"] = beta * (entry["share"] - entry["last"]), entry["share"]
        entry["share"] += change
        earned, negative, g[a] = earned + change * entry["cost"], negative | (entry["share"] < 0), 0
    return earned + _step(rows, i, sample, entries, g, 0.0, w) if negative else earned


@leaf
def _step(
    rows: TrainingRows, i: int, sample: Array, entries: Array, g: Floats, top: float, w: Floats
) -> float:
    """Give sample i its best shares (by Michelot's method), and update w. This overwrites g."""
    at, n, bound = sample["first"], sample["length"], sample["bound"]
    above: Any = n
    total, level = 0.0, 0.0
    for a in range(n):
        g[a] = entries[at + a]["share"] + (g[a] - top) * sample["reach"]
        total += g[a]
    while True:
        level = (total - bound) / above
        total, still = 0.0, 0
        for a in range(n):
            total, still = total + (g[a] if g[a] > level else 0.0), still + (g[a] > level)
        if still >= above or still == 0:
            break
        above = still
    earned, together, amounts = 0.0, _are_side_by_side(rows), g[FEW:]
    for k in range(FEW if together else 0):
        amounts[k] = 0.0
    for a in range(n):
        entry = entries[at + a]
        new = (g[a] - level if above > 1 else bound) if g[a] > level else 0.0
        change, entry["share"] = new - entry["share"], new
        earned += change * entry["cost"]
        if together:
            amounts[entry["label"]] = -change
        elif change != 0:
            add_row(rows, i, w, entry["label"], -change)
    if together:
        add_row_to_all(rows, i, w, amounts)
    return earned


@leaf
def _are_side_by_side(rows: TrainingRows) -> bool:
    """Tell whether the rows are sparse and the classes few, so that all are handled at once."""
    return rows.class_step == 1 and rows.classes <= FEW
