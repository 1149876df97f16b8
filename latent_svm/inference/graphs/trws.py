"""Sequential tree-reweighted message passing, TRW-S (Kolmogorov 2006), for any field.

It descends the dual of the linear-programming relaxation. A sweep visits the nodes in order, or in
reverse. Each node i sums its scores and messages into a belief, and sends a share g of that to each
neighbour j that is still to come:

    message_ij(b) = max_a [g belief_i(a) - message_ji(a) + table(a, b)]

This only moves score between nodes and edges, and leaves each edge with a best score of 0. What the
nodes keep is thus an upper bound on every labelling, whatever messages the sweep began with.
"""

from typing import NamedTuple

import numpy as np

from latent_svm.inference.graphs.field import (
    Field,
    Index,
    arc_table,
    arcs_by_node,
    first_best,
    total_score,
)
from latent_svm.kernels.arrays import Array, Floats, Ints
from latent_svm.kernels.jit import kernel, leaf

_TIGHT = 1e-9  # of the bound: a labelling this near it is the best
_STALLED = 1e-3  # of the gap: rounds that gain less than this have stalled
_PATIENCE = 5


class _Work(NamedTuple):
    first: Array
    arcs: Array
    ends: Ints
    tables: Floats  # flat
    messages: Floats  # a row an edge: the one last sent along it, so at first to its lower node
    labels: Ints
    belief: Floats
    given: Floats  # the belief, with the neighbours that have been labelled held at their labels


@kernel
def trws(field: Field, messages: Floats, rounds: int, labels: Ints) -> float:
    """Write a good labelling into `labels`, and return by how much the best may outscore it.

    A round is a sweep each way. `messages` has a row for each edge, and may be left from a search
    under similar scores.
    """
    n, k = field.unary.shape
    first, arcs = arcs_by_node(n, field.edges)
    flat = (field.edges.reshape(-1), field.tables.reshape(-1))
    work = _Work(first, arcs, *flat, messages, np.empty(n, np.int64), np.empty(k), np.empty(k))
    bound, best, stalled = np.inf, -np.inf, 0
    for _ in range(rounds):
        before = bound - best
        for step in (1, -1):
            bound = min(bound, _sweep(field, work, step))
            score = total_score(field, work.labels)
            if score > best:
                best = score
                for node in range(n):
                    labels[node] = work.labels[node]
        stalled = stalled + 1 if bound - best > (1 - _STALLED) * before else 0
        if bound - best <= _TIGHT * abs(bound) or stalled == _PATIENCE:
            break
    for _ in range(rounds):
        if bound - best <= _TIGHT * abs(bound) or not _climb(field, work, labels):
            break
        best = total_score(field, labels)
    return max(bound - best, 0.0)


@leaf
def _sweep(field: Field, work: _Work, step: int) -> float:
    """Send messages one way, labelling each node in passing. Returns the bound."""
    (n, k), bound = field.unary.shape, 0.0
    belief, given, messages = work.belief, work.given, work.messages
    for node in range(0 if step > 0 else n - 1, n if step > 0 else -1, step):
        ahead, behind = 0, 0
        for a in range(k):
            belief[a] = given[a] = field.unary[node, a]
        for j in range(work.first[node], work.first[node + 1]):
            arc = np.int64(work.arcs[j])
            e, other = np.uint64(arc >> 1), work.ends[arc ^ 1]
            for a in range(k):
                belief[a] += messages[e, a]
            if (other - node) * step > 0:
                ahead += 1
                for a in range(k):
                    given[a] += messages[e, a]
            else:
                behind += 1
                _add_neighbour(field, work, arc, work.labels[other])
        work.labels[node] = first_best(given)
        share = 1 / max(ahead, behind, 1)
        bound += (1 - ahead * share) * belief[first_best(belief)]
        for j in range(work.first[node], work.first[node + 1]):
            arc = np.int64(work.arcs[j])
            if (work.ends[arc ^ 1] - node) * step > 0:
                bound += _send(field, work, arc, share)
    return bound


@leaf
def _send(field: Field, work: _Work, arc: Index, share: float) -> float:
    """Replace the edge's message. It is stored less its greatest entry, which is returned."""
    k, e, (at, near, far) = len(work.belief), np.uint64(arc >> 1), arc_table(field, arc)
    outgoing, tables, messages, top = work.given, work.tables, work.messages, -np.inf
    for a in range(k):
        outgoing[a] = share * work.belief[a] - messages[e, a]
    for b in range(0, k, 4):  # four maxima at once do not wait for each other
        b1, b2, b3 = min(b + 1, k - 1), min(b + 2, k - 1), min(b + 3, k - 1)
        m0 = m1 = m2 = m3 = -np.inf
        for a in range(k):
            row = at + a * near
            m0 = max(m0, outgoing[a] + tables[np.uint64(row + b * far)])
            m1 = max(m1, outgoing[a] + tables[np.uint64(row + b1 * far)])
            m2 = max(m2, outgoing[a] + tables[np.uint64(row + b2 * far)])
            m3 = max(m3, outgoing[a] + tables[np.uint64(row + b3 * far)])
        messages[e, b], messages[e, b1], messages[e, b2], messages[e, b3] = m0, m1, m2, m3
        top = max(top, m0, m1, m2, m3)
    for b in range(k):
        messages[e, b] -= top
    return top


@leaf
def _climb(field: Field, work: _Work, labels: Ints) -> bool:
    """Give each node in turn its best label beside its neighbours'. Says whether any changed."""
    changed = False
    for node in range(len(labels)):
        for a in range(len(work.given)):
            work.given[a] = field.unary[node, a]
        for j in range(work.first[node], work.first[node + 1]):
            arc = np.int64(work.arcs[j])
            _add_neighbour(field, work, arc, labels[work.ends[arc ^ 1]])
        best = first_best(work.given)
        if work.given[best] > work.given[labels[node]]:
            labels[node], changed = best, True
    return changed


@leaf
def _add_neighbour(field: Field, work: _Work, arc: Index, label: int) -> None:
    at, near, far = arc_table(field, arc)
    for a in range(len(work.given)):
        work.given[a] += work.tables[np.uint64(at + a * near + label * far)]
