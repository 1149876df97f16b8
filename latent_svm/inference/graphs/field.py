"""A pairwise Markov random field, and the ways in which its edges are looked up."""

from typing import Any, NamedTuple

import numpy as np

from latent_svm.kernels.arrays import Array, Floats, Ints
from latent_svm.kernels.jit import kernel, leaf

Index = Any  # a whole number, in whichever width it was stored


class Field(NamedTuple):
    """Labels x score `unary[i, x[i]]` a node, and `tables[table[e], x[a], x[b]]` an edge (a, b).

    No edge joins a node to itself. An arc is one end's view of an edge: arc 2e leaves a, and arc
    2e + 1 leaves b, so arc r goes from `edges.ravel()[r]` to `edges.ravel()[r ^ 1]`.
    """

    unary: Floats
    edges: Ints
    tables: Floats
    table: Ints


@leaf
def arc_table(field: Field, arc: int) -> tuple[int, int, int]:
    """Locate the arc's table in flat `tables`, and give its strides for the near and far label."""
    k = field.unary.shape[1]
    at = field.table[arc >> 1] * k * k
    return (at, 1, k) if arc & 1 else (at, k, 1)


@leaf
def total_score(field: Field, labels: Ints) -> float:
    """Return the score of one labelling."""
    total = 0.0
    for node in range(len(field.unary)):
        total += field.unary[node, labels[node]]
    for e in range(len(field.edges)):
        total += field.tables[field.table[e], labels[field.edges[e, 0]], labels[field.edges[e, 1]]]
    return total


@leaf
def first_best(scores: Floats) -> int:
    """Return the place of the greatest score."""
    best, top = 0, scores[0]
    for a in range(len(scores)):
        if scores[a] > top:
            best, top = a, scores[a]
    return best


@kernel
def arcs_by_node(n: int, edges: Ints) -> tuple[Array, Array]:
    """Index the arcs: those that leave node i are `arcs[first[i] : first[i + 1]]`."""
    ends = edges.reshape(-1)
    first, arcs = np.zeros(n + 2, np.uint32), np.empty(len(ends), np.uint32)
    for node in ends:
        first[np.uint64(node + 2)] += 1
    for i in range(n):
        first[i + 2] += first[i + 1]
    for arc in range(len(ends)):
        after = np.uint64(ends[arc] + 1)
        arcs[first[after]] = arc
        first[after] += 1
    return first[: n + 1], arcs


@kernel
def distinct_pairs(n: int, edges: Ints) -> tuple[Ints, Ints]:
    """List each pair of nodes once, and give each edge's arc among those pairs."""
    ends, (first, arcs) = edges.reshape(-1), arcs_by_node(n, edges)
    pairs, arc_of = np.empty_like(edges), np.empty(len(edges), np.int64)
    latest: Ints = np.full(n, -1)  # by higher node: the last pair that ended there
    count = 0
    for node in range(n):
        since = count
        for arc in arcs[first[node] : first[node + 1]]:
            other = ends[arc ^ 1]
            if other > node:
                if latest[other] < since:
                    pairs[count, 0], pairs[count, 1], latest[other] = node, other, count
                    count += 1
                arc_of[arc >> 1] = 2 * latest[other] + (arc & 1)
    return pairs[:count], arc_of


@kernel
def merged(field: Field) -> Field:
    """Return the same scores, with all edges between the same two nodes added up into one."""
    n, k = field.unary.shape
    pairs, arc_of = distinct_pairs(n, field.edges)
    if len(pairs) == len(field.edges):
        return field
    tables = np.zeros((len(pairs), k, k))
    for e in range(len(field.edges)):
        given, flipped = field.tables[field.table[e]], arc_of[e] & 1
        for a in range(k):
            for b in range(k):
                tables[arc_of[e] >> 1, a, b] += given[b, a] if flipped else given[a, b]
    return Field(field.unary, pairs, tables, np.arange(len(pairs)))


@kernel
def part_of(field: Field, nodes: Ints) -> Field:
    """Make a field of these nodes and the edges among them."""
    n, k = field.unary.shape
    number, unary = np.full(n, -1), np.empty((len(nodes), k))
    for i, node in enumerate(nodes):
        number[node] = i
        for a in range(k):
            unary[i, a] = field.unary[node, a]
    edges, table, count = np.empty_like(field.edges), np.empty(len(field.edges), np.int64), 0
    for e in range(len(edges)):
        edges[count, 0], edges[count, 1] = number[field.edges[e, 0]], number[field.edges[e, 1]]
        table[count] = field.table[e]
        count += min(edges[count, 0], edges[count, 1]) >= 0
    return Field(unary, edges[:count], field.tables, table[:count])
