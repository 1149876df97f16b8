"""The best spanning trees: by Chu-Liu-Edmonds, by Eisner and by Kruskal."""

import numpy as np

from latent_svm.kernels.arrays import Floats, Ints
from latent_svm.kernels.jit import kernel, leaf

_NONE = -1
_LEFT, _RIGHT = range(2)  # the columns of `below`
_USUAL, _LAST_RESORT = range(2)  # the kinds of arc
_SHORT = 100  # up to this length, a queue is sorted sooner by counting the better arcs


@kernel
def best_tree(n: int, arcs: Ints, scores: Floats, single_root: bool) -> Ints:
    """Find the arc into each of the nodes 1 .. n - 1, or an empty array if there is no tree.

    `arcs` has a row (head, dependent) for each of m arcs. This takes O(m log m) time.

    The method is Chu-Liu-Edmonds, with the heaps of Tarjan (1977). Each node takes the best arc
    that enters it. If that closes a cycle, the cycle becomes one node, and an arc into it then
    scores what it would gain over the arc that it would replace.

    For a single root, a node takes an arc from the root only when no other is left. That is the
    same as an infinite penalty on those arcs, so the tree has as few of them as it can.
    """
    # Queue 2 d + kind holds the arcs of that kind into node d, and at[queue] is the best one left.
    order, ends = _queues(2 * arcs[:, 1] + (single_root & (arcs[:, 0] == 0)), scores, 2 * n)
    heads, worth, at = arcs[:, 0][order], scores[order], ends[:-1].copy()
    # A node's queues of one kind are a skew heap. `owed[q]` has yet to be added to all below q.
    gain, owed, below = np.zeros(2 * n), np.zeros(2 * n), np.full((2 * n, 2), _NONE)
    top = np.full((2 * n, 2), _NONE)  # by node, of which those from n on are cycles, and by kind
    for q in range(2 * n):
        if at[q] < ends[q + 1]:
            top[q // 2, q % 2], gain[q] = q, worth[at[q]]

    outer, cycle_of, entering = np.arange(2 * n), np.full(2 * n, _NONE), np.full(2 * n, _NONE)
    reached_from, path = np.full(2 * n, _NONE), np.empty(2 * n, np.int64)
    reached_from[0], nodes = 0, n
    for start in range(1, n):
        node, length = _outermost(outer, start), 0
        while reached_from[node] == _NONE:
            head, taken = node, 0.0
            while head == node:  # arcs within a cycle are of no use
                kind = _LAST_RESORT if top[node, _USUAL] == _NONE else _USUAL
                q = top[node, kind]
                if q == _NONE:
                    return np.empty(0, np.int64)
                a, taken = at[q], gain[q]
                entering[node], head = order[a], _outermost(outer, heads[a])
                top[node, kind] = _without_top(q, gain, owed, below)
                at[q] += 1
                while at[q] < ends[q + 1] and _outermost(outer, heads[at[q]]) == node:
                    at[q] += 1
                if at[q] < ends[q + 1]:
                    gain[q] += worth[at[q]] - worth[a]
                    top[node, kind] = _merge(top[node, kind], q, gain, owed, below)
            for kind in range(2):
                _add(top[node, kind], -taken, gain, owed)
            reached_from[node], path[length] = start, node
            node, length = head, length + 1
            if reached_from[head] == start:
                while outer[head] == head:
                    length -= 1
                    member = path[length]
                    outer[member] = cycle_of[member] = nodes
                    for k in range(2):
                        top[nodes, k] = _merge(top[nodes, k], top[member, k], gain, owed, below)
                node, nodes = nodes, nodes + 1

    chosen = _opened(n, arcs, entering[:nodes], cycle_of)
    return chosen[:0] if single_root and (arcs[:, 0][chosen] == 0).sum() > 1 else chosen


@kernel
def _queues(queue_of: Ints, scores: Floats, count: int) -> tuple[Ints, Ints]:
    """Return the arcs by queue and then the best first, and the offsets of the queues."""
    sizes, order = np.zeros(count + 1, np.int64), np.empty(len(scores), np.int64)
    for q in queue_of:
        sizes[q + 1] += 1
    ends = np.cumsum(sizes)
    free = ends.copy()
    for a, q in enumerate(queue_of):
        order[free[q]] = a
        free[q] += 1
    arc, worth = np.empty(_SHORT, np.int64), np.empty(_SHORT)
    for q in range(count):
        size = ends[q + 1] - ends[q]
        if size <= _SHORT:
            for k in range(size):
                arc[k] = order[ends[q] + k]
                worth[k] = scores[arc[k]]
            for k in range(size):
                place, own = ends[q], worth[k]
                for other in range(size):  # it has no branch, so it vectorises
                    place += (worth[other] > own) | ((worth[other] == own) & (other < k))
                order[place] = arc[k]
        else:
            queue = order[ends[q] : ends[q + 1]].copy()
            for k, place in enumerate(np.argsort(-scores[queue], kind="mergesort")):
                order[ends[q] + k] = queue[place]
    return order, ends


@kernel
def _opened(n: int, arcs: Ints, entering: Ints, cycle_of: Ints) -> Ints:
    """Expand the cycles from the outside in.

    An arc into a cycle replaces that of the member it enters.
    """
    chosen, replaced = np.empty(n - 1, np.int64), np.zeros(len(entering), np.bool_)
    for node in range(len(entering) - 1, 0, -1):
        if not replaced[node]:
            member = arcs[entering[node], 1]
            chosen[member - 1] = entering[node]
            while member != node:
                replaced[member], member = True, cycle_of[member]
    return chosen


@leaf
def _outermost(outer: Ints, node: int) -> int:
    while outer[node] != node:
        outer[node] = outer[outer[node]]
        node = outer[node]
    return node


@leaf
def _add(a: int, amount: float, gain: Floats, owed: Floats) -> None:
    """Add `amount` to every queue of the heap whose top is a."""
    if a != _NONE:
        gain[a] += amount
        owed[a] += amount


@leaf
def _pass_down(a: int, gain: Floats, owed: Floats, below: Ints) -> None:
    _add(below[a, _LEFT], owed[a], gain, owed)
    _add(below[a, _RIGHT], owed[a], gain, owed)
    owed[a] = 0.0


@leaf
def _without_top(a: int, gain: Floats, owed: Floats, below: Ints) -> int:
    """Take a out of its heap, and return the new top."""
    _pass_down(a, gain, owed, below)
    left, right = below[a, _LEFT], below[a, _RIGHT]
    below[a, _LEFT] = below[a, _RIGHT] = _NONE
    return _merge(left, right, gain, owed, below)


@leaf
def _merge(a: int, b: int, gain: Floats, owed: Floats, below: Ints) -> int:
    """Join the heaps with these tops, and return the new top."""
    if a == _NONE or b == _NONE:
        return max(a, b)
    top = above = _NONE
    while a != _NONE:
        if gain[b] > gain[a]:
            a, b = b, a
        if above == _NONE:
            top = a
        else:
            below[above, _LEFT] = a
        _pass_down(a, gain, owed, below)
        above, a = a, below[a, _RIGHT]
        below[above, _RIGHT] = below[above, _LEFT]
    below[above, _LEFT] = b
    return top


@kernel
def best_projective_tree(n: int, arcs: Ints, scores: Floats, single_root: bool) -> Ints:
    """Find the best tree whose arcs do not cross when its nodes stand in a row (Eisner 1996).

    The arguments and the result are as for `best_tree`. This takes O(n m) time, which is cubic if
    all arcs are given, and O(n^2) memory.

    Here `half[h, e]` is the best score of h with all its descendants on one side, which reach as
    far as e. `joined[a]` is the best score of arc a, from h to d, with all the nodes between them:

        joined[a] = scores[a] + max_r half[left end, r] + half[right end, r + 1]
        half[h, e] = max over arcs a from h to some d on the way to e of joined[a] + half[d, e]
    """
    heads, dependents = arcs[:, 0], arcs[:, 1]
    lengths = np.abs(heads - dependents)
    usable = np.flatnonzero((lengths > 0) & (dependents > 0) & (heads >= single_root))
    usable = usable[np.argsort(lengths[usable], kind="mergesort")]
    half, outermost = np.full((n, n), -np.inf), np.empty((n, n), np.int32)
    joined, split = np.full(len(arcs), -np.inf), np.empty(len(arcs), np.int64)
    np.fill_diagonal(half, 0.0)
    for width in range(1, n):
        for a in usable:
            if lengths[a] > width:
                break
            h, d = heads[a], dependents[a]
            if lengths[a] == width:
                left, right = min(h, d), max(h, d)
                for r in range(left, right):
                    score = scores[a] + half[left, r] + half[right, r + 1]
                    if score > joined[a]:
                        joined[a], split[a] = score, r
            e = h + width if d > h else h - width
            if 0 <= e < n and joined[a] + half[d, e] > half[h, e]:
                half[h, e], outermost[h, e] = joined[a] + half[d, e], a

    chosen, best, waiting = np.empty(n - 1, np.int64), half[0, n - 1], [(0, n - 1)]
    if single_root:
        for a in np.flatnonzero((heads == 0) & (dependents > 0)):
            d = dependents[a]
            if scores[a] + half[d, 1] + half[d, n - 1] > best:
                best, root_arc = scores[a] + half[d, 1] + half[d, n - 1], a
                waiting = [(d, 1), (d, n - 1)]
        if n > 1 and best > -np.inf:
            chosen[dependents[root_arc] - 1] = root_arc
    if best == -np.inf:
        return chosen[:0]
    while waiting:
        h, e = waiting.pop()
        if h != e:
            a = outermost[h, e]
            d = dependents[a]
            chosen[d - 1] = a
            waiting.extend([(d, e), (min(h, d), split[a]), (max(h, d), split[a] + 1)])
    return chosen


@kernel
def arcs_in(table: Floats, n: int) -> tuple[Ints, Floats]:
    """List the arcs among the first n nodes, and their scores, leaving out those with -inf.

    `table[d, h]` is for the arc from head h to node d.
    """
    arcs, scores, m = np.empty((n * n, 2), np.int64), np.empty(n * n), 0
    for d in range(n):
        for h in range(n):
            if table[d, h] > -np.inf:
                arcs[m, 0], arcs[m, 1], scores[m] = h, d, table[d, h]
                m += 1
    return arcs[:m], scores[:m]


@kernel
def write_heads(arcs: Ints, scores: Floats, chosen: Ints, heads: Ints) -> float:
    """Write the head of each chosen arc at its dependent's place, and return their total score."""
    total = 0.0
    for a in chosen:
        heads[arcs[a, 1]] = arcs[a, 0]
        total += scores[a]
    return total


@kernel
def score_trees(
    scores: Floats, heads: Ints, sizes: Ints, projective: bool, single_root: bool, totals: Floats
) -> None:
    """Score each row of heads, or give it -inf if it is not a tree of this kind.

    Tree i has the nodes up to `sizes[i]`. `scores[i, d, h]` is for the arc from head h to node d.
    """
    for i in range(len(sizes)):
        total, roots, valid = 0.0, 0, True
        for d in range(1, sizes[i]):
            h = heads[i, d]
            total, roots = total + scores[i, d, h], roots + (h == 0)
            above, steps = h, 0
            while above != 0 and steps < sizes[i]:
                above, steps = heads[i, above], steps + 1
            valid &= above == 0
            left, right = (h, d) if h < d else (d, h)
            for inner in range(left + 1, right if projective else 0):
                valid &= left <= heads[i, inner] <= right
        totals[i] = total if valid and not (single_root and roots > 1) else -np.inf


@kernel
def best_forest(n: int, pairs: Ints, scores: Floats) -> Ints:
    """Find the forest of greatest score by Kruskal's algorithm, as row numbers in `pairs`.

    Each link scores more than 0, and the first wins a tie. It takes O(m log m) time for m pairs.
    """
    useful = np.flatnonzero(scores > 0)
    parent, links, count = np.arange(n), np.empty(min(n, len(useful)), np.int64), 0
    for p in useful[np.argsort(-scores[useful], kind="mergesort")]:
        a, b = _root(parent, pairs[p, 0]), _root(parent, pairs[p, 1])
        if a != b:
            parent[max(a, b)], links[count] = min(a, b), p
            count += 1
    return links[:count]


@kernel
def components(n: int, links: Ints) -> Ints:
    """Return the tree of each item, numbered in order of first appearance.

    `links` has a row a pair.
    """
    parent, labels, count = np.arange(n), np.empty(n, np.int64), 0
    for p in range(len(links)):
        a, b = _root(parent, links[p, 0]), _root(parent, links[p, 1])
        parent[max(a, b)] = min(a, b)
    for item in range(n):
        if parent[item] == item:
            labels[item] = count
            count += 1
        else:
            labels[item] = labels[parent[item]]  # a parent is always the earlier item
    return labels


@leaf
def _root(parent: Ints, item: int) -> int:
    while parent[item] != item:
        parent[item] = parent[parent[item]]
        item = parent[item]
    return item
