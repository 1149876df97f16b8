"""The dual of a sequence problem as a flow, and the kernels that hold and improve it.

A rival leaves the true path and rejoins it, often many times. Each such detour adds its own cost
and features, whatever the others do. So the dual weight C_i is a flow along the true path, of which
each detour takes alpha. It is feasible if the detours around no position take more than C_i.

Detours that overlap form a cluster. With g = cost - w . d, a step finds the cluster's path of
greatest g, and that of least g among those with flow. Wherever they part, flow moves to the
first (Garber and Meshi 2016). The cluster's share of the gap is C_i max g - sum alpha g.
"""

from typing import NamedTuple

import numpy as np

from latent_svm.kernels.arrays import Array, Floats, Ints, Mask
from latent_svm.kernels.jit import leaf, prefetch

_TRUE_PATH = -1  # in place of a detour's number
_NO_FLOW = 1e-13  # of C_i

# A step's squared length is summed in a table of this size, which stays in the cache. Two weights
# that share a place make that step a little too long or short, but it is still feasible.
PLACES = 2**15

MOST_RIVALS = 64  # of one sample, when its flow is handed on as whole rivals


class Sequences(NamedTuple):
    """Sequences laid end to end. A position has a row of features, and a part of each block.

    The first block's part scores the row. The others have one weight for each state.
    """

    indptr: Ints
    indices: Array
    values: Floats
    first_pair: Array  # by feature: where its weights begin; empty if it has one for every state
    pair_state: Array  # by weight, rising within each feature
    first_weight: Ints  # by block
    first_position: Ints  # by sample
    part: Array  # by position and block: its number within the sample, or -1 if there is none
    truth: Array  # by position and block: the state, or -1
    closes: Mask  # by state of the first block: what follows it is independent of what precedes
    costs: Floats  # by true and rival state of the first block
    cost_factor: Floats  # by position; empty if all are 1


class Detours(NamedTuple):
    """Detours in the order of their first positions."""

    begin: Ints
    first_state: Ints  # detour p has states[first_state[p] : first_state[p + 1]]
    states: Array  # by position and block. It begins with a copy of the truth.
    cost: Floats
    alpha: Floats
    first: Ints  # cluster c has detours first[c] .. first[c + 1]
    owner: Ints  # by cluster: its sample


class Paths(NamedTuple):
    """Whole rivals in the order of their samples, as the states of their parts."""

    owner: Ints
    first_part: Ints
    states: Array
    alpha: Floats


class Scratch(NamedTuple):
    """Room for the work on any one cluster."""

    gain: Floats  # by detour
    spare: Floats  # by position: the flow on the true path
    totals: Floats  # by position: the greatest and the least g from there on
    choices: Ints  # by position: the detours that those two paths take there
    rows: Ints  # by position: the rows of `states` that they have there
    scores: Floats  # by position and state, or NaN if not yet computed
    weights: Ints  # the entries of a step
    amounts: Floats
    zeros: Floats  # `PLACES` of them


@leaf
def merge(s: Sequences, old: Detours, keep: Mask, paths: Paths, new: Detours) -> tuple[int, int]:
    """Write the kept detours and those of the paths to `new`, and count detours and clusters."""
    count, clusters, reach, p, last_path = 0, 0, 0, 0, 0
    for i in range(len(s.first_position) - 1):
        start, stop, first_path = s.first_position[i], s.first_position[i + 1], last_path
        while last_path < len(paths.owner) and paths.owner[last_path] == i:
            last_path += 1
        if first_path == last_path and (p == len(keep) or old.begin[p] >= stop):
            continue
        for t in range(start, stop):
            here = count
            while p < len(keep) and old.begin[p] == t:
                if keep[p]:
                    at, length = new.first_state[count], _length(old, p)
                    for u in range(length):
                        for b in range(len(s.first_weight)):
                            new.states[at + u, b] = old.states[old.first_state[p] + u, b]
                    new.cost[count], new.alpha[count] = old.cost[p], old.alpha[p]
                    new.first_state[count + 1] = at + length
                    count += 1
                p += 1
            for path in range(first_path, last_path):
                first_part = paths.first_part[path] - start
                is_on_truth = t == start or _rejoins(s, t - 1, paths.states[first_part + t - 1])
                if is_on_truth and not _rejoins(s, t, paths.states[first_part + t]):
                    count = _add_detour(s, paths, path, t, stop, new, here, count)
            for added in range(here, count):
                if t >= reach:
                    new.first[clusters], new.owner[clusters] = added, i
                    clusters += 1
                new.begin[added], reach = t, max(reach, t + _length(new, added))
    new.first[clusters] = count
    return count, clusters


@leaf
def _length(d: Detours, p: int) -> int:
    return int(d.first_state[p + 1] - d.first_state[p])


@leaf
def _rejoins(s: Sequences, t: int, state: int) -> bool:
    return bool(state == s.truth[t, 0] and s.closes[state])


@leaf
def _add_detour(
    s: Sequences, paths: Paths, path: int, begin: int, stop: int, d: Detours, here: int, count: int
) -> int:
    """Add a path's detour from `begin`, unless it is the truth or is among those from `here` on."""
    at, length, cost, differs = d.first_state[count], 0, 0.0, False
    for t in range(begin, stop):
        for b in range(len(s.first_weight)):
            part = s.part[t, b]
            d.states[at + length, b] = (
                paths.states[paths.first_part[path] + part] if part >= 0 else -1
            )
        state = d.states[at + length, 0]
        cost += s.costs[s.truth[t, 0], state] * (s.cost_factor[t] if len(s.cost_factor) else 1.0)
        differs |= state != s.truth[t, 0]
        length += 1
        if _rejoins(s, t, state):
            break
    if not differs:
        return count
    for p in range(here, count):
        same = _length(d, p) == length
        for u in range(length if same else 0):
            same &= d.states[d.first_state[p] + u, 0] == d.states[at + u, 0]
        if same:
            d.alpha[p] += paths.alpha[path]
            return count
    d.cost[count], d.alpha[count], d.first_state[count + 1] = cost, paths.alpha[path], at + length
    return count + 1


@leaf
def sweep(s: Sequences, d: Detours, bounds: Floats, order: Ints, w: Floats, x: Scratch) -> float:
    """Take a step in each of these clusters, and return the sum of the gaps that they had."""
    total = 0.0
    for j in range(len(order)):
        _prefetch_visits(s, d, order, j, w)
        first, last = d.first[order[j]], d.first[order[j] + 1]
        bound, begin, length = bounds[d.owner[order[j]]], d.begin[first], 0
        for p in range(first, last):
            length = max(length, d.begin[p] + _length(d, p) - begin)
        earned = _score_detours(s, d, first, last, length, bound, w, x)
        _find_extremes(d, first, last, length, bound, x)
        gap, u = bound * x.totals[0, 0] - earned, 0
        total += gap
        while u < length and gap > _NO_FLOW * bound:
            if x.choices[0, u] != x.choices[1, u]:
                u = _shift_flow(s, d, begin, u, w, x)
            else:
                u += 1 if x.choices[0, u] == _TRUE_PATH else _length(d, x.choices[0, u])
    return total


@leaf
def _prefetch_visits(s: Sequences, d: Detours, order: Ints, j: int, w: Floats) -> None:
    """Ask the memory for what the next visits will read. Each stage needs the one before."""
    if j + 4 < len(order):
        p = d.first[order[j + 4]]
        prefetch(d.begin, p)
        prefetch(d.first_state, p)
        prefetch(d.cost, p)
        prefetch(d.alpha, p)
        p = d.first[order[j + 3]]
        prefetch(s.indptr, d.begin[p])
        prefetch(d.states, d.begin[p] * len(s.first_weight))
        prefetch(d.states, d.first_state[p] * len(s.first_weight))
        t = d.begin[d.first[order[j + 2]]]
        for entry in range(s.indptr[t], s.indptr[t + 1] + 16, 8):
            prefetch(s.indices, entry)
            prefetch(s.values, entry)
        p = d.first[order[j + 1]]
        for u in range(_length(d, p)):
            t = d.begin[p] + u
            true, rival = d.states[t, 0], d.states[d.first_state[p] + u, 0]
            for entry in range(s.indptr[t], s.indptr[t + (true != rival)]):
                prefetch(w, np.int64(s.indices[entry]) * len(s.closes) + true)
                prefetch(w, np.int64(s.indices[entry]) * len(s.closes) + rival)


@leaf
def _weight(s: Sequences, entry: int, state: int) -> int:
    """Find the weight that an entry of a row has in this state, or return -1 if there is none."""
    feature = np.int64(s.indices[entry])
    if not len(s.first_pair):
        return int(feature * len(s.closes) + state)
    low, high = np.int64(s.first_pair[feature]), np.int64(s.first_pair[feature + 1])
    while low < high:
        middle = (low + high) >> 1
        if s.pair_state[middle] == state:
            return int(middle)
        low, high = (middle + 1, high) if s.pair_state[middle] < state else (low, middle)
    return -1


@leaf
def _score_detours(
    s: Sequences,
    d: Detours,
    first: int,
    last: int,
    length: int,
    bound: float,
    w: Floats,
    x: Scratch,
) -> float:
    """Compute each detour's gain and the flow left on the true path. Return sum alpha g."""
    begin, earned = d.begin[first], 0.0
    for u in range(length):
        x.spare[u], x.scores[u, d.states[begin + u, 0]] = bound, np.nan
    for p in range(first, last):
        for u in range(_length(d, p)):
            x.scores[d.begin[p] - begin + u, d.states[d.first_state[p] + u, 0]] = np.nan
    for p in range(first, last):
        gain = d.cost[p]
        for u in range(_length(d, p)):
            t, row = d.begin[p] + u, d.first_state[p] + u
            x.spare[t - begin] -= d.alpha[p]
            if d.states[row, 0] != d.states[t, 0]:
                gain += _score(s, t, d.states[row, 0], w, x.scores, t - begin)
                gain -= _score(s, t, d.states[t, 0], w, x.scores, t - begin)
            for b in range(1, len(s.first_weight)):
                if d.states[row, b] >= 0:
                    gain += w[np.uint64(s.first_weight[b] + d.states[row, b])]
                if d.states[t, b] >= 0:
                    gain -= w[np.uint64(s.first_weight[b] + d.states[t, b])]
        x.gain[p - first] = gain
        earned += d.alpha[p] * gain
    return earned


@leaf
def _score(s: Sequences, t: int, state: int, w: Floats, known: Floats, u: int) -> float:
    """Score position t in this state, unless row u of `known` has it."""
    if np.isnan(known[u, state]):
        total = 0.0
        for entry in range(np.uint64(s.indptr[t]), np.uint64(s.indptr[t + 1])):
            at = _weight(s, entry, state)
            total += s.values[entry] * w[np.uint64(at)] if at >= 0 else 0.0
        known[u, state] = total
    return float(known[u, state])


@leaf
def _find_extremes(
    d: Detours, first: int, last: int, length: int, bound: float, x: Scratch
) -> None:
    """Find, from each position on, the path of greatest gain, and the least of those with flow."""
    x.totals[0, length] = x.totals[1, length] = 0.0
    p = last - 1
    for u in range(length - 1, -1, -1):
        best, up, down = x.totals[0, u + 1], _TRUE_PATH, _TRUE_PATH
        worst = x.totals[1, u + 1] if x.spare[u] > _NO_FLOW * bound else np.inf
        while p >= first and d.begin[p] == d.begin[first] + u:
            gain, end = x.gain[p - first], u + _length(d, p)
            if gain + x.totals[0, end] > best:
                best, up = gain + x.totals[0, end], p
            if gain + x.totals[1, end] < worst and d.alpha[p] > 0:
                worst, down = gain + x.totals[1, end], p
            p -= 1
        x.totals[0, u], x.totals[1, u], x.choices[0, u], x.choices[1, u] = best, worst, up, down


@leaf
def _shift_flow(s: Sequences, d: Detours, begin: int, start: int, w: Floats, x: Scratch) -> int:
    """Move flow from the worst path to the best, from `start` to where they meet. Return that."""
    up, down, slope, most = start, start, 0.0, np.inf
    while up != down or up == start:
        side, u = (0, up) if up <= down else (1, down)
        p, length, row, flow = x.choices[side, u], 1, begin + u, x.spare[u]
        if p != _TRUE_PATH:
            length, row, flow = _length(d, p), d.first_state[p], d.alpha[p]
            slope += -d.cost[p] if side else d.cost[p]
        for k in range(length):
            x.rows[side, u + k] = row + k
        up, down, most = (up, u + length, min(most, flow)) if side else (u + length, down, most)
    used = 0
    for u in range(start, up):
        used = _write_difference(s, d, begin + u, x.rows[1, u], x.rows[0, u], x, used)
    curvature = 0.0
    for e in range(np.uint64(used)):
        at, amount = np.uint64(x.weights[e]), x.amounts[e]
        place = at & np.uint64(PLACES - 1)
        slope -= amount * w[at]
        curvature += amount * (amount + 2 * x.zeros[place])
        x.zeros[place] += amount
    step = 0.0
    if slope > 0 and most > 0:
        step = most if curvature * most <= slope else slope / curvature
    for e in range(np.uint64(used)):
        at = np.uint64(x.weights[e])
        w[at] += step * x.amounts[e]
        x.zeros[at & np.uint64(PLACES - 1)] = 0.0
    for side in range(2):
        u = start
        while u < up:
            p = x.choices[side, u]
            if p != _TRUE_PATH:
                d.alpha[p] += -step if side else step
            u += 1 if p == _TRUE_PATH else _length(d, p)
    return up


@leaf
def _write_difference(
    s: Sequences, d: Detours, t: int, plus: int, minus: int, x: Scratch, used: int
) -> int:
    """List the features of one row of `states` at position t, less those of another."""
    for side in range(2):
        row, sign = (minus, -1.0) if side else (plus, 1.0)
        if d.states[plus, 0] != d.states[minus, 0]:
            state = d.states[row, 0]
            for entry in range(np.uint64(s.indptr[t]), np.uint64(s.indptr[t + 1])):
                at = _weight(s, entry, state)
                if at >= 0:
                    x.weights[np.uint64(used)] = at
                    x.amounts[np.uint64(used)] = sign * s.values[entry]
                    used += 1
        for b in range(1, len(s.first_weight)):
            if d.states[plus, b] != d.states[minus, b] and d.states[row, b] >= 0:
                x.weights[used], x.amounts[used] = s.first_weight[b] + d.states[row, b], sign
                used += 1
    return used


@leaf
def move_towards(start: Floats, end: Floats, share: float, out: Floats) -> tuple[float, float]:
    """Write the point that is this share of the way. Return the penalties of it and of `end`."""
    at_out, at_end = 0.0, 0.0
    for j in range(len(out)):
        weight = end[j] + (1 - share) * (start[j] - end[j])
        at_out, at_end = at_out + weight * weight, at_end + end[j] * end[j]
        out[j] = weight
    return 0.5 * at_out, 0.5 * at_end


@leaf
def combine(s: Sequences, d: Detours, w: Floats, x: Scratch) -> None:
    """Add sum alpha d to w."""
    for p in range(len(d.alpha)):
        for u in range(_length(d, p) if d.alpha[p] else 0):
            t = d.begin[p] + u
            for e in range(_write_difference(s, d, t, t, d.first_state[p] + u, x, 0)):
                w[x.weights[e]] += d.alpha[p] * x.amounts[e]


@leaf
def split_flow(
    s: Sequences, d: Detours, first: Ints, bounds: Floats, rounded: Mask, spare: Floats, out: Paths
) -> None:
    """Write each sample's flow as whole rivals, using up `d.alpha`. Those not needed keep weight 0.

    Sample i has detours first[i] .. first[i + 1]. A rival for each detour with flow is enough. A
    sample whose flow is to be `rounded` has `MOST_RIVALS`, and each takes at least an equal share.
    """
    left, least = 0.0, 0.0
    for path in range(len(out.owner)):
        i = out.owner[path]
        start, stop = s.first_position[i], s.first_position[i + 1]
        if path == 0 or out.owner[path - 1] != i:
            left, least = bounds[i], bounds[i] / MOST_RIVALS if rounded[i] else 0.0
            for t in range(start, stop):
                spare[t] = left
            for p in range(first[i], first[i + 1]):
                for t in range(d.begin[p], d.begin[p] + _length(d, p)):
                    spare[t] -= d.alpha[p]
        flow, leaves = left, False
        for taking in range(2):  # find the path's flow, and then take it
            t, p = start, first[i]
            while t < stop:
                most, chosen = spare[t] if least else _NO_FLOW * bounds[i], _TRUE_PATH
                while p < first[i + 1] and d.begin[p] <= t:
                    if d.begin[p] == t and d.alpha[p] > most:
                        most, chosen = d.alpha[p], p
                    p += 1
                length, row = 1, t
                if chosen != _TRUE_PATH:
                    length, row, leaves = _length(d, chosen), d.first_state[chosen], True
                    flow = flow if taking else min(flow, max(most, least))
                    d.alpha[chosen] -= taking * flow
                else:
                    spare[t] -= taking * flow
                for u in range(length * taking):
                    for b in range(len(s.first_weight)):
                        part = s.part[t + u, b]
                        if part >= 0:
                            out.states[out.first_part[path] + part] = d.states[row + u, b]
                t += length
            flow = flow if leaves else min(left, least)
        out.alpha[path], left = flow if leaves else 0.0, left - flow
