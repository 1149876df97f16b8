"""Pairwise dual ascent over the working set.

Sample i spreads C_i over its constraints and the empty constraint (cost 0, d = 0). With
g = cost - w . d, a step moves weight from the constraint of least g that has any to the one of
greatest g, by (g_up - g_down) / |d_up - d_down|^2. The sample's share of the duality gap is
C_i max g - sum alpha g.
"""

import numpy as np

from latent_svm.arrays import Floats, Ints
from latent_svm.jit import kernel
from latent_svm.working_set import Blocks, WorkingSet, row_add, row_dot

_EMPTY = -1


def ascend(state: WorkingSet, target: float, sweeps: int, rng: np.random.Generator) -> None:
    """Sweep until the gap over known constraints seems under `target`, or `sweeps` are spent."""
    _ascend(state.blocks, state.bounds, state.w, target, sweeps, int(rng.integers(1, 2**62)))


@kernel
def _ascend(b: Blocks, bounds: Floats, w: Floats, target: float, sweeps: int, seed: int) -> None:
    first, cost, alpha, start, stop, indices, values, gram_at, gram = b
    sizes = first[1:] - first[:-1]
    order = np.flatnonzero((sizes > 0) & (bounds > 0))
    g, before = np.empty(sizes.max()), np.empty(sizes.max())
    active, budget = len(order), sweeps * len(order)  # skipped samples cost nothing
    settled = np.inf
    while budget > 0 and active > 0:
        seed = _shuffle(order, active, seed)
        budget -= active
        gap, worst, kept = 0.0, 0.0, 0
        for position in range(active):
            i = order[position]
            base, k = first[i], sizes[i]
            top, second, spent, gained = 0.0, -np.inf, 0.0, 0.0
            for a in range(k):
                c = base + a
                g[a] = cost[c] - row_dot(indices, values, start[c], stop[c], w)
                second = max(second, min(top, g[a]))
                top = max(top, g[a])
                before[a] = alpha[c]
                spent += alpha[c]
                gained += alpha[c] * g[a]
            share = bounds[i] * top - gained
            if share > 1e-14 * bounds[i]:
                gap += share
                worst = max(worst, share / bounds[i])
                _balance(alpha, base, k, g, gram, gram_at[i], bounds[i] - spent, bounds[i])
                for a in range(k):
                    c = base + a
                    if alpha[c] != before[a]:
                        row_add(indices, values, start[c], stop[c], alpha[c] - before[a], w)
            elif top - second > settled:  # all its weight is on one constraint, by a clear lead
                continue
            order[kept] = i
            kept += 1
        active, settled = kept, worst
        if gap <= target:
            break


@kernel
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


@kernel
def _shuffle(order: Ints, n: int, seed: int) -> int:
    """Fisher-Yates on the first `n` entries, from a 64-bit congruential generator."""
    for j in range(n - 1, 0, -1):
        seed = seed * 6364136223846793005 + 1442695040888963407
        other = (((seed >> 33) & 0x7FFFFFFF) * (j + 1)) >> 31
        order[j], order[other] = order[other], order[j]
    return seed
