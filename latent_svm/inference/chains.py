"""Decoders of sequences: the best path, marginals, the n best paths and the best segments.

`scores[t, s]` is for state s at position t, and `moves[a, b]` is for a then b. Where
there are `offsets`, several sequences lie end to end.
"""

import numpy as np

from latent_svm.kernels.arrays import Array, Floats, Ints
from latent_svm.kernels.jit import kernel, leaf

FIRST, INNER, LAST, ONLY = range(4)  # a position's role in its segment
_TINY = 1e-100
_MANY = 128  # states; with fewer it is quicker to try every move


@kernel
def viterbi(scores: Floats, moves: Floats, path: Ints) -> float:
    """Write the best states to the front of `path`, and return their score. Overwrites `scores`.

    No back pointers are kept: without them the forward pass vectorises, and finding each step again
    costs only one row.
    """
    length = len(scores)
    forward(scores, moves)
    for t in range(length - 1, -1, -1):
        best, choice = -np.inf, 0
        for a in range(len(moves)):
            through = scores[t, a] + (moves[a, path[t + 1]] if t < length - 1 else 0.0)
            if through > best:
                best, choice = through, a
        path[t] = choice
    return float(scores[length - 1, path[length - 1]])


@kernel
def forward(scores: Floats, moves: Floats) -> None:
    """Add to each score that of the best path that leads to it.

    Among many states, few moves score above 0. Those are taken first, and then the moves from the
    best state. Any other state that is no higher than the lowest one reached can then be skipped.
    """
    states = np.uint64(len(moves))
    reach = np.empty(len(moves))
    rises = np.empty((len(moves) ** 2 // 16 if len(moves) >= _MANY else 0, 2), np.int64)
    listed = _list_rises(moves, rises) if len(rises) and len(scores) > 2 else -1
    for t in range(1, len(scores)):
        for b in range(states):
            reach[b] = -np.inf
        if listed >= 0:
            _reach_by_few(scores[t - 1], moves, rises[:listed], reach)
        else:
            for a in range(states):
                before = scores[t - 1, a]
                for b in range(states):
                    through = before + moves[a, b]
                    reach[b] = through if through > reach[b] else reach[b]
        for b in range(states):
            scores[t, b] += reach[b]


@leaf
def _list_rises(moves: Floats, rises: Ints) -> int:
    """List the moves that score above 0, and count them. Return -1 if they do not all fit."""
    listed = 0
    for a in range(len(moves)):
        for start in range(0, len(moves), 64):  # counting vectorises, and most runs have none
            run, count = range(np.uint64(start), np.uint64(min(start + 64, len(moves)))), 0
            for b in run:
                count += moves[a, b] > 0
            if listed + count > len(rises):
                return -1
            if count:
                for b in run:
                    if moves[a, b] > 0:
                        rises[listed, 0], rises[listed, 1] = a, b
                        listed += 1
    return listed


@leaf
def _reach_by_few(before: Floats, moves: Floats, rises: Ints, reach: Floats) -> None:
    states, top, lowest = np.uint64(len(moves)), 0, -np.inf
    for e in range(len(rises)):
        a, to = np.uint64(rises[e, 0]), np.uint64(rises[e, 1])
        through = before[a] + moves[a, to]
        reach[to] = through if through > reach[to] else reach[to]
    for state in range(len(moves)):
        top = state if before[state] > before[top] else top
    for turn in range(-1, len(moves)):
        a = np.uint64(top if turn < 0 else turn)
        if before[a] > lowest:
            for b in range(states):
                through = before[a] + moves[a, b]
                reach[b] = through if through > reach[b] else reach[b]
            lowest = np.inf
            for b in range(states):
                lowest = reach[b] if reach[b] < lowest else lowest


@kernel
def forbid_steps(scores: Floats, moves: Floats, allowed: Array) -> Floats:
    """Copy `moves`, with -inf where `allowed` is false.

    Its last row is for the first state and its last column for the last; these change `scores`.
    """
    states, masked = len(moves), moves.copy()
    for a in range(states):
        for b in range(states):
            masked[a, b] = moves[a, b] if allowed[a, b] else -np.inf
        if not allowed[states, a]:
            scores[0, a] = -np.inf
        if not allowed[a, states]:
            scores[-1, a] = -np.inf
    return masked


@kernel
def path_shares(scores: Floats, moves: Floats, by_state: Floats, by_move: Floats) -> float:
    """Add the probability of each state at each position, and each move's expected count.

    A path's probability is in proportion to exp(its score). Returns log sum exp(score).
    """
    length, states = scores.shape
    offsets, totals = np.zeros(2, np.int64), np.empty(1)
    offsets[1] = length
    odds, tables = np.empty((states, states)), np.empty((3, length, states))
    sum_paths(scores, offsets, moves, odds, tables, totals)
    add_shares(offsets, moves, odds, tables, np.ones(1), by_state, by_move)
    return float(totals[0])


@kernel
def sum_paths(
    scores: Floats, offsets: Ints, moves: Floats, odds: Floats, tables: Floats, totals: Floats
) -> None:
    """Write each sequence's log sum exp(score) to `totals`: the first half of forward-backward.

    It multiplies rescaled odds, which is quick, and works in logs only for a state whose odds have
    become too small. `odds`, shaped as `moves`, and three `tables`, each shaped as `scores`, are
    filled for `add_shares`.
    """
    states, top = np.uint64(len(moves)), -1e300
    logs, alpha, reach = tables[0], tables[1], tables[2]  # of the paths that end here
    for a in range(states):
        for b in range(states):
            top = moves[a, b] if moves[a, b] > top else top
    for a in range(states):
        for b in range(states):
            odds[a, b] = np.exp(moves[a, b] - top) if moves[a, b] - top > -300 else 0.0
    for i in range(len(totals)):
        first, best, mass = np.uint64(offsets[i]), 0.0, 1.0
        for t in range(first, np.uint64(offsets[i + 1])):
            before = t - np.uint64(1)
            for b in range(states):
                logs[t, b], reach[t, b] = scores[t, b], 0.0
            if t > first:
                for a in range(states):
                    arriving = alpha[before, a]
                    if arriving:
                        for b in range(states):
                            reach[t, b] += arriving * odds[a, b]
                for b in range(states):
                    if reach[t, b] > _TINY:
                        logs[t, b] += best + top + np.log(reach[t, b])
                    else:
                        logs[t, b] += _log_reach(logs, before, moves, b)
            best, mass = -np.inf, 0.0
            for b in range(states):
                best = logs[t, b] if logs[t, b] > best else best
            for b in range(states):
                alpha[t, b] = np.exp(logs[t, b] - best) if logs[t, b] - best > -300 else 0.0
                mass += alpha[t, b]
        totals[i] = best + np.log(mass)


@kernel
def add_shares(
    offsets: Ints,
    moves: Floats,
    odds: Floats,
    tables: Floats,
    weights: Floats,
    by_state: Floats,
    by_move: Floats,
) -> None:
    """Add each sequence's shares, times its weight: the second half of forward-backward."""
    states = np.uint64(len(moves))
    logs, alpha, reach = tables[0], tables[1], tables[2]
    shares, ratio = np.empty(len(moves)), np.empty(len(moves))
    earlier = np.empty(len(moves))
    for i in range(len(weights)):
        length, weight, mass = offsets[i + 1] - offsets[i], weights[i], 0.0
        if length == 0:
            continue
        for b in range(states):
            mass += alpha[offsets[i + 1] - 1, b]
        for b in range(states):
            shares[b] = alpha[offsets[i + 1] - 1, b] / mass
        for step in range(length - 1, -1, -1):
            t, before = np.uint64(offsets[i] + step), np.uint64(offsets[i] + step - 1)
            for b in range(states):
                by_state[t, b] += weight * shares[b]
                earlier[b] = 0.0
            if step == 0:
                break
            for b in range(states):
                ratio[b] = 0.0
                if shares[b] > 1e-14 and reach[t, b] > _TINY:
                    ratio[b] = shares[b] / reach[t, b]
                elif shares[b] > 1e-14:
                    log_reach = _log_reach(logs, before, moves, b)
                    for a in range(states):
                        through = shares[b] * np.exp(logs[before, a] + moves[a, b] - log_reach)
                        by_move[a, b] += weight * through
                        earlier[a] += through
            for a in range(states):
                arriving, leaving = alpha[before, a], 0.0
                if arriving:
                    for b in range(states):
                        through = odds[a, b] * ratio[b]
                        by_move[a, b] += weight * arriving * through
                        leaving += through
                shares[a] = earlier[a] + arriving * leaving


@leaf
def _log_reach(logs: Floats, before: np.uint64, moves: Floats, state: int) -> float:
    top, total = -np.inf, 0.0
    for a in range(len(moves)):
        through = logs[before, a] + moves[a, state]
        top = through if through > top else top
    for a in range(len(moves)):
        behind = logs[before, a] + moves[a, state] - top
        total += np.exp(behind) if behind > -40 else 0.0
    return float(top + np.log(total))


@kernel
def best_paths(scores: Floats, moves: Floats, substates: int, n: int) -> tuple[Ints, Floats]:
    """Find up to n label sequences, a row each, and their scores, the best first.

    State s has the label `s // substates`. Paths with the same labels count once, at their best.
    """
    length, states = scores.shape
    # By position, state and rank. One more position, with one state, collects the ends.
    total = np.full((length + 1, states, n), -np.inf)
    back = np.zeros((length + 1, states, n), np.int64)  # state * n + rank, one position earlier
    digest = np.zeros((length + 1, states, n), np.uint64)  # of the labels so far
    taken, into = np.empty(states, np.int64), np.empty(states)
    for t in range(length + 1):
        for b in range(states if t < length else 1):
            if t == 0:
                total[0, b, 0] = 0.0
            else:
                for a in range(states):
                    into[a] = moves[a, b] if t < length else 0.0
                _merge(
                    total[t - 1], digest[t - 1], into, taken, total[t, b], back[t, b], digest[t, b]
                )
            if t < length:
                total[t, b] += scores[t, b]
                for rank in range(n):
                    mixed = (digest[t, b, rank] + np.uint64(b // substates + 1)) * np.uint64(
                        0x9E3779B97F4A7C15
                    )
                    digest[t, b, rank] = mixed ^ (mixed >> np.uint64(29))
    found = np.sum(total[length, 0] > -np.inf)
    labels = np.empty((found, length), np.int64)
    for path in range(found):
        state, rank = 0, path
        for t in range(length, 0, -1):
            state, rank = divmod(back[t, state, rank], n)
            labels[path, t - 1] = state // substates
    return labels, total[length, 0, :found].copy()


@leaf
def _merge(
    before: Floats,
    digests: Array,
    into: Floats,
    taken: Ints,
    total: Floats,
    back: Ints,
    digest: Array,
) -> None:
    """Fill one ranked list from all those of the position before."""
    n, filled = len(total), 0
    taken[:] = 0
    while filled < n:
        best, choice = -np.inf, -1
        for a in range(len(into)):
            if taken[a] < n and before[a, taken[a]] + into[a] > best:
                best, choice = before[a, taken[a]] + into[a], a
        if choice < 0:
            return
        rank, is_new = taken[choice], True
        taken[choice] += 1
        for earlier in range(filled):
            is_new &= digest[earlier] != digests[choice, rank]
        if is_new:
            total[filled], back[filled], digest[filled] = (
                best,
                choice * n + rank,
                digests[choice, rank],
            )
            filled += 1


@kernel
def best_segments(inside: Floats, outside: Floats, lengths: Floats, moves: Floats) -> Ints:
    """Find the segments as rows (start, end, label), in order, in O(n L (L + longest)) time.

    `inside[t, l, role]` scores position t in a segment with label l, and `outside[t]` in none. Such
    a position is a segment of its own, with the label L. `lengths[l, m - 1]` scores a segment of m
    positions, and `moves[a, b]` a segment with label a that is followed by one with label b.
    """
    n, (labels, longest) = len(outside), lengths.shape
    entry = np.zeros((n, labels + 1))  # the best score of what precedes a segment that starts here
    previous = np.zeros((n, labels + 1), np.int64)
    best = np.empty((n, labels + 1))  # the same, up to the last position of a segment
    start = np.empty((n, labels + 1), np.int64)
    for t in range(n):
        for b in range(labels + 1 if t else 0):
            entry[t, b] = -np.inf
            for a in range(labels + 1):
                if best[t - 1, a] + moves[a, b] > entry[t, b]:
                    entry[t, b], previous[t, b] = best[t - 1, a] + moves[a, b], a
        best[t, labels], start[t, labels] = entry[t, labels] + outside[t], t
        for b in range(labels):
            best[t, b], start[t, b] = entry[t, b] + inside[t, b, ONLY] + lengths[b, 0], t
            tail = inside[t, b, LAST]
            for s in range(t - 1, max(t - longest, -1), -1):
                score = entry[s, b] + inside[s, b, FIRST] + tail + lengths[b, t - s]
                if score > best[t, b]:
                    best[t, b], start[t, b] = score, s
                tail += inside[s, b, INNER]
    segments, count = np.empty((n, 3), np.int64), 0
    end, label = n, best[n - 1].argmax()
    while end > 0:
        count += 1
        s = start[end - 1, label]
        segments[n - count, 0], segments[n - count, 1], segments[n - count, 2] = s, end, label
        end, label = s, previous[s, label]
    return segments[n - count :]
