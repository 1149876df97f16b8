"""Two labels and attractive edges: the best labelling is a minimum cut (Greig et al. 1989).

The flow is that of Boykov and Kolmogorov (2004). One search tree grows from the source and one from
the sink. Where they meet, flow is pushed along the path; the nodes that this cuts off, the orphans,
then look for another parent in their tree, so that neither tree is ever built afresh.
"""

from typing import NamedTuple

import numpy as np

from latent_svm.inference.graphs.field import Field, Index
from latent_svm.kernels.arrays import Array, Floats, Ints
from latent_svm.kernels.jit import kernel, leaf

_SINK, _SOURCE, _FREE = 0, 1, 2  # the tree that a node is in
_NONE, _ROOT = 2**32 - 1, 2**32 - 2  # in place of a parent arc, or of the next in a list
_FAR = 2**31


class _Network(NamedTuple):
    """Arcs are numbered as in `Field`. Indices are unsigned, to spare checks for wrapping."""

    surplus: Floats  # by node: the room left from the source or, if negative, to the sink
    room: Floats  # by arc
    head: Array  # by arc: the node that it enters
    first: Array  # by node: an arc that leaves it
    following: Array  # by arc: another that leaves the same node
    tree: Array
    parent: Array  # by node: the arc to its parent
    depth: Array  # by node: its distance from the terminal, as it was at time `checked`
    checked: Ints
    queue: Array  # by node: the next active node; the two last entries are the front and the back
    orphans: Array


@leaf
def is_attractive(field: Field) -> bool:
    """Tell whether there are two labels, and no edge favours different labels over equal ones."""
    t = field.tables
    if field.unary.shape[1] != 2:
        return False
    repulsive = False
    for e in range(len(t)):
        repulsive |= t[e, 0, 0] + t[e, 1, 1] < t[e, 0, 1] + t[e, 1, 0]
    return not repulsive


@kernel
def min_cut(field: Field, labels: Ints) -> None:
    """Write the best labelling of an attractive field into `labels`."""
    n, arcs = len(field.unary), 2 * len(field.edges)
    net = _Network(
        np.empty(n), np.empty(arcs), np.empty(arcs, np.uint32), np.full(n, _NONE, np.uint32),
        np.empty(arcs, np.uint32), np.empty(n, np.uint8), np.empty(n, np.uint32),
        np.empty(n, np.uint32), np.zeros(n, np.int64), np.full(n + 2, _NONE, np.uint32),
        np.empty(n, np.uint32),
    )  # fmt: skip
    _build(field, net)
    _push_across_edges(net)
    _max_flow(net)
    for node in range(n):
        labels[node] = net.tree[node] == _SOURCE


@leaf
def _build(field: Field, net: _Network) -> None:
    """Turn each table into a bonus for label 1 at each end, and a cost if the ends differ."""
    for node in range(len(field.unary)):
        net.surplus[node] = field.unary[node, 1] - field.unary[node, 0]
    t = field.tables
    for e in range(len(field.edges)):
        a, b = np.uint32(field.edges[e, 0]), np.uint32(field.edges[e, 1])
        j, arc = np.uint64(field.table[e]), 2 * e
        capacity = max(0.5 * (t[j, 0, 0] + t[j, 1, 1] - t[j, 0, 1] - t[j, 1, 0]), 0.0)
        net.surplus[a] += t[j, 1, 0] - t[j, 0, 0] + capacity
        net.surplus[b] += t[j, 0, 1] - t[j, 0, 0] + capacity
        net.room[arc], net.room[arc + 1], net.head[arc], net.head[arc + 1] = (
            capacity,
            capacity,
            b,
            a,
        )
        if capacity > 0:
            net.following[arc], net.first[a] = net.first[a], arc
            net.following[arc + 1], net.first[b] = net.first[b], arc + 1


@leaf
def _push_across_edges(net: _Network) -> None:
    """Saturate the paths of one edge between the terminals' arcs, which need no search."""
    for e in range(len(net.head) // 2):
        b, a = net.head[2 * e], net.head[2 * e + 1]
        there = min(net.surplus[a], -net.surplus[b], net.room[2 * e])
        back = min(-net.surplus[a], net.surplus[b], net.room[2 * e + 1])
        flow = max(there, 0.0) - max(back, 0.0)
        net.surplus[a] -= flow
        net.surplus[b] += flow
        net.room[2 * e] -= flow
        net.room[2 * e + 1] += flow


@leaf
def _max_flow(net: _Network) -> None:
    n = len(net.tree)
    for node in range(n):
        surplus = net.surplus[node]
        net.tree[node] = _FREE if surplus == 0 else _SOURCE if surplus > 0 else _SINK
        net.parent[node], net.depth[node] = _NONE if surplus == 0 else _ROOT, 1
    for e in range(len(net.head) // 2):  # a tree can grow only at its border
        b, a = net.head[2 * e], net.head[2 * e + 1]
        if net.tree[a] != net.tree[b]:
            _activate(net, a)
            _activate(net, b)
    time = 0
    while net.queue[n] != _NONE:
        node = net.queue[n]
        bridge = _NONE if net.tree[node] == _FREE else _grow(net, node)
        if bridge == _NONE:
            after, net.queue[node] = net.queue[node], _NONE
            net.queue[n] = _NONE if after == node else after
            continue
        time += 1
        waiting = _push(net, np.uint32(bridge))
        while waiting:
            waiting = _adopt(net, net.orphans[waiting - 1], waiting - 1, time)


@leaf
def _activate(net: _Network, node: Index) -> None:
    """Put the node at the back of the queue, unless it is in it. The last is its own next."""
    n = len(net.tree)
    if net.queue[node] == _NONE:
        net.queue[n if net.queue[n] == _NONE else net.queue[n + 1]] = node
        net.queue[node] = net.queue[n + 1] = node


@leaf
def _outward(arc: Index, tree: Index) -> Index:
    """Return whichever carries the flow: an arc from parent to child, or its reverse."""
    return np.uint32(arc ^ tree ^ 1)


@leaf
def _grow(net: _Network, node: Index) -> Index:
    """Take in free neighbours. Returns an arc from the source's tree to the sink's, or _NONE."""
    tree, arc = net.tree[node], net.first[node]
    while arc != _NONE:
        other = net.head[arc]
        if net.room[_outward(arc, tree)] > 0:
            if net.tree[other] == tree ^ 1:
                return np.int64(_outward(arc, tree))
            if net.tree[other] == _FREE or (
                net.depth[other] > net.depth[node] and net.checked[other] <= net.checked[node]
            ):
                if net.tree[other] == _FREE:
                    _activate(net, other)
                net.tree[other], net.parent[other] = tree, arc ^ 1
                net.depth[other], net.checked[other] = net.depth[node] + 1, net.checked[node]
        arc = net.following[arc]
    return _NONE


@leaf
def _push(net: _Network, bridge: Index) -> int:
    """Send all that the path through `bridge` can carry. Returns the number of orphans."""
    flow = net.room[bridge]
    for tree in (_SOURCE, _SINK):
        node = net.head[np.uint32(bridge ^ tree)]
        while net.parent[node] != _ROOT:
            flow = min(flow, net.room[np.uint32(net.parent[node] ^ tree)])
            node = net.head[net.parent[node]]
        flow = min(flow, abs(net.surplus[node]))
    net.room[bridge] -= flow
    net.room[np.uint32(bridge ^ 1)] += flow
    count = 0
    for tree in (_SOURCE, _SINK):
        node = net.head[np.uint32(bridge ^ tree)]
        while net.parent[node] != _ROOT:
            up = net.parent[node]
            net.room[np.uint32(up ^ tree)] -= flow
            net.room[np.uint32(up ^ tree ^ 1)] += flow
            if net.room[np.uint32(up ^ tree)] == 0:
                count = _orphan(net, node, count)
            node = net.head[up]
        net.surplus[node] -= flow if tree == _SOURCE else -flow
        if net.surplus[node] == 0:
            count = _orphan(net, node, count)
    return count


@leaf
def _orphan(net: _Network, node: Index, count: int) -> int:
    net.parent[node], net.orphans[np.uint64(count)] = _NONE, node
    return count + 1


@leaf
def _adopt(net: _Network, node: Index, count: int, time: int) -> int:
    """Give an orphan the parent nearest the terminal, or free it and orphan its children."""
    tree, arc, nearest = net.tree[node], net.first[node], _FAR
    best: Index = np.uint32(_NONE)
    while arc != _NONE:
        if net.tree[net.head[arc]] == tree and net.room[np.uint32(arc ^ tree)] > 0:
            depth = _depth(net, net.head[arc], time)
            if depth < nearest:
                best, nearest = arc, depth
        arc = net.following[arc]
    if nearest < _FAR:
        net.parent[node], net.depth[node], net.checked[node] = best, nearest + 1, time
        return count
    net.tree[node], arc = _FREE, net.first[node]
    while arc != _NONE:
        other = net.head[arc]
        if net.tree[other] == tree:
            if net.room[np.uint32(arc ^ tree)] > 0:
                _activate(net, other)
            if net.parent[other] == arc ^ 1:
                count = _orphan(net, other, count)
        arc = net.following[arc]
    return count


@leaf
def _depth(net: _Network, start: Index, time: int) -> Index:
    """Return the node's distance from its terminal, or _FAR if it descends from an orphan."""
    node, steps = start, 0
    while net.checked[node] != time:
        if net.parent[node] == _NONE:
            return _FAR
        if net.parent[node] == _ROOT:
            net.depth[node], net.checked[node] = 1, time
        else:
            node, steps = net.head[net.parent[node]], steps + 1
    depth, node = steps + np.int64(net.depth[node]), start
    for step in range(steps):
        net.depth[node], net.checked[node] = depth - step, time
        node = net.head[net.parent[node]]
    return depth
