"""Pairwise dual ascent over the working set.

Sample i spreads C_i over its constraints and the empty constraint (cost 0, d = 0). With
g = cost - w . d, a step moves weight from the constraint of least g that has any to the one of
greatest g, by (g_up - g_down) / |d_up - d_down|^2. The sample's share of the duality gap is
C_i max g - sum alpha g. Between sweeps the last move is partly repeated, as in Nesterov's method,
with a restart whenever the dual value falls.
"""

import numpy as np

from latent_svm.kernels.arrays import Floats, Ints
from latent_svm.kernels.jit import inner, kernel, leaf, prefetch
from latent_svm.solver.blocks import (
    LONG,
    ConstraintBlocks,
    add_atoms,
    atom_buffer,
    combine,
    longest,
    prefetch_visits,
    score_atoms,
    spread,
    sum_terms,
)
from latent_svm.solver.penalty import Penalty, shrink, shrink_anew
from latent_svm.solver.working_set import WorkingSet

_EMPTY = -1
_MOST_MOMENTUM = 0.95


def ascend(state: WorkingSet, target: float, sweeps: int, rng: np.random.Generator) -> None:
    """Sweep until the gap over known constraints seems under `target`, or `sweeps` are spent."""
    seed = int(rng.integers(1, 2**62))
    target = target if state.penalty.plain else -1.0  # a sweep does not see the penalty's gap
    given = (state.blocks, state.bounds, state.w, state.rest, state.penalty)
    state.work += _ascend(*given, target, sweeps, seed)


@kernel
def _ascend(
    b: ConstraintBlocks,
    bounds: Floats,
    w: Floats,
    rest: Floats,
    penalty: Penalty,
    target: float,
    sweeps: int,
    seed: int,
) -> float:
    """Take the sweeps, and return the work done."""
    visits, entries = 0, len(b.row) * b.dense.values.shape[1] // 8
    for a in range(len(b.start)):
        entries += b.stop[a] - b.start[a]
    order, active = np.empty(len(bounds), np.int64), 0
    for i in range(len(bounds)):
        order[active] = i
        active += b.first[i + 1] > b.first[i] and bounds[i] > 0
    order, settled, most, amounts = order[:active], np.inf, longest(b.first), atom_buffer(b)
    scratch = (np.empty(most), np.empty(most), atom_buffer(b), amounts)
    run = 16 if len(w) < LONG <= len(order) * 32 else 1  # neighbours in memory are cheaper to visit
    # Momentum costs a few passes over w. That pays where w is short, which is also where samples
    # overlap most and plain sweeps crawl.
    momentum = sweeps > 2 and 2 * len(w) < entries
    last_alpha, last_w = (b.alpha.copy(), w.copy()) if momentum else (b.alpha, w)
    if momentum:
        _take_back(last_w, rest)
    last_value, streak, extrapolated = -np.inf, 0, False
    for sweep in range(1, sweeps + 1):
        seed, visited = shuffle(order, active, run, seed), active
        gap, active, settled = _sweep(b, bounds, w, order, active, settled, scratch)
        visits += visited
        shrink(penalty, w, rest)
        if gap <= target or sweep == sweeps:
            break
        if momentum:
            value = inner(b.alpha, b.cost) - 0.5 * inner(w, w)
            streak = streak + 1 if value > last_value else 0
            beta = min(_MOST_MOMENTUM, streak / (streak + 1))
            _take_back(w, rest)
            _extrapolate(b, bounds, w, order[:visited], active, beta, last_alpha, last_w, amounts)
            rest[:] = 0.0
            shrink(penalty, w, rest)
            last_value, extrapolated = value, True
    if extrapolated:  # the certificate needs w = sum alpha d, without accumulated rounding
        combine(b, w)
        shrink_anew(penalty, w, rest)
    return float(visits * (100 + entries / max(len(order), 1)))


@leaf
def _take_back(w: Floats, rest: Floats) -> None:
    for j in range(len(rest)):
        w[j] += rest[j]


@leaf
def _sweep(
    b: ConstraintBlocks,
    bounds: Floats,
    w: Floats,
    order: Ints,
    active: int,
    settled: float,
    scratch: tuple[Floats, Floats, Floats, Floats],
) -> tuple[float, int, float]:
    """Visit `order[:active]`, and move those still unsettled to its front.

    Returns the sum of their gaps when visited, their number, and the largest gap per unit of C.
    """
    first, alpha = b.first, b.alpha
    g, before, scores, amounts = scratch
    gap, worst, kept = 0.0, 0.0, 0
    for position in range(active):
        i = order[position]
        prefetch_visits(b, order, position, active, w)
        prefetch(bounds, order[min(position + 2, active - 1)])
        score_atoms(b, i, w, scores)
        base, k = first[i], first[i + 1] - first[i]
        top, second, spent, gained = 0.0, -np.inf, 0.0, 0.0
        for a in range(k):
            c = base + a
            g[a] = b.cost[c] - sum_terms(b, c, scores)
            second = max(second, min(top, g[a]))
            top = max(top, g[a])
            before[a] = alpha[c]
            spent += alpha[c]
            gained += alpha[c] * g[a]
        share = bounds[i] * top - gained
        if share > 1e-14 * bounds[i]:
            gap += share
            worst = max(worst, share / bounds[i])
            _balance(alpha, base, k, g, b.gram, b.first_product[i], bounds[i] - spent, bounds[i])
            for a in range(k):
                if alpha[base + a] != before[a]:
                    spread(b, base + a, alpha[base + a] - before[a], amounts)
            add_atoms(b, i, amounts, w)
        elif top - second > settled:  # all its weight is on one constraint, by a clear lead
            continue
        order[position], order[kept] = order[kept], i
        kept += 1
    return gap, kept, worst


@leaf
def _extrapolate(
    b: ConstraintBlocks,
    bounds: Floats,
    w: Floats,
    visited: Ints,
    active: int,
    beta: float,
    last: Floats,
    last_w: Floats,
    amounts: Floats,
) -> None:
    """Repeat `beta` of the last move, each sample going only as far as stays feasible.

    Those after `visited[:active]` have just settled, and stay where they are.
    """
    first, alpha = b.first, b.alpha
    for j in range(len(w)):
        w[j], last_w[j] = w[j] + beta * (w[j] - last_w[j]), w[j]
    for position in range(len(visited)):
        i = visited[position]
        reach, total, growth = beta if position < active else 0.0, 0.0, 0.0
        for c in range(first[i], first[i + 1]):
            move = alpha[c] - last[c]
            if alpha[c] + reach * move < 0:
                reach = alpha[c] / -move
            total += alpha[c]
            growth += move
        if growth > 0 and total + reach * growth > bounds[i] * (1 + 1e-13):
            reach = max(0.0, bounds[i] - total) / growth
        for c in range(first[i], first[i + 1]):
            move, last[c] = alpha[c] - last[c], alpha[c]
            alpha[c] = max(0.0, alpha[c] + reach * move)
            if reach < beta and move != 0:
                spread(b, c, (reach - beta) * move, amounts)
        if reach < beta:
            add_atoms(b, i, amounts, w)


@leaf
def _balance(
    alpha: Floats, base: int, k: int, g: Floats, gram: Floats, at: int, spare: float, bound: float
) -> None:
    """Take pairwise steps within one sample; `spare` is the empty constraint's weight."""
    enough = 0.0
    for step_number in range(2 * k):
        up, g_up = _EMPTY, 0.0
        down, g_down = _EMPTY, 0.0 if spare > 1e-14 * bound else np.inf
        for a in range(k):
            if g[a] > g_up:
                up, g_up = a, g[a]
            if g[a] < g_down and alpha[base + a] > 0:
                down, g_down = a, g[a]
        lead = g_up - g_down
        if lead <= enough:
            return
        if step_number == 0:
            enough = 0.1 * lead
        curvature = 0.0
        if up != _EMPTY:
            curvature += gram[at + up * k + up]
        if down != _EMPTY:
            curvature += gram[at + down * k + down]
            if up != _EMPTY:
                curvature -= 2 * gram[at + up * k + down]
        step = spare if down == _EMPTY else alpha[base + down]
        if curvature * step > lead:
            step = lead / curvature
        if up == _EMPTY:
            spare += step
        else:
            alpha[base + up] += step
            for a in range(k):
                g[a] -= step * gram[at + up * k + a]
        if down == _EMPTY:
            spare -= step
        else:
            alpha[base + down] -= step
            for a in range(k):
                g[a] += step * gram[at + down * k + a]


@leaf
def shuffle(order: Ints, n: int, run: int, seed: int) -> int:
    """Shuffle runs of the first `n` entries: Fisher-Yates with a congruential generator."""
    for j in range(n // run - 1, 0, -1):
        seed = seed * 6364136223846793005 + 1442695040888963407
        other = (((seed >> 33) & 0x7FFFFFFF) * (j + 1)) >> 31
        for k in range(run):
            a, b = j * run + k, other * run + k
            order[a], order[b] = order[b], order[a]
    return seed
