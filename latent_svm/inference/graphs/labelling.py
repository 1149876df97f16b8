"""Label a field by the best method that applies to it.

Trees, also those that hang from a cycle, are folded away exactly. The core that is left is solved
by a cut if it is attractive, by trying everything if it is small, and otherwise by a relaxation.
"""

import numpy as np

from latent_svm.inference.graphs.field import (
    Field,
    arc_table,
    distinct_pairs,
    first_best,
    merged,
    part_of,
)
from latent_svm.inference.graphs.min_cut import is_attractive, min_cut
from latent_svm.inference.graphs.trws import trws
from latent_svm.kernels.arrays import Floats, Ints
from latent_svm.kernels.jit import kernel, leaf

_MOST_LABELLINGS = 2**16
_FEW_ROUNDS, _MANY_ROUNDS = 2, 200


@kernel
def best_labelling(field: Field, memory: Floats, thorough: bool, labels: Ints) -> float:
    """Write the labels, and return by how much the best ones may outscore them: 0 if exact.

    `memory` keeps the relaxation's messages from one call to the next. It is empty, or as long as
    `memory_needed` says. Unless `thorough`, the relaxation only moves those a little further.
    """
    n, k = field.unary.shape
    if len(field.edges) >= n and is_attractive(field):  # with so many edges, little would fold
        min_cut(field, labels)
        return 0.0
    field = merged(field)
    steps, nodes = peel(n, field.edges)
    field, excess = Field(field.unary.copy(), field.edges, field.tables, field.table), 0.0
    fold_leaves(field, steps)
    for node in range(n):
        labels[node] = first_best(field.unary[node])  # final for the roots
    if len(nodes):
        core, found = part_of(field, nodes), np.zeros(len(nodes), np.int64)
        if is_attractive(core):
            min_cut(core, found)
        elif _is_small(len(nodes), k):
            try_all(core, found)
        else:
            size = len(core.edges) * k
            messages = (memory[:size] if len(memory) else np.zeros(size)).reshape(-1, k)
            excess = trws(core, messages, _MANY_ROUNDS if thorough else _FEW_ROUNDS, found)
        for i, node in enumerate(nodes):
            labels[node] = found[i]
    unfold_leaves(field, steps, labels)
    return excess


@kernel
def memory_needed(n: int, edges: Ints, k: int) -> int:
    """Count the numbers that the relaxation keeps for this graph: 0 if it is solved exactly."""
    pairs = distinct_pairs(n, edges)[0]
    steps, core = peel(n, pairs)
    return 0 if _is_small(len(core), k) else (len(pairs) - len(steps)) * k


@leaf
def _is_small(nodes: int, k: int) -> bool:
    return bool(float(k) ** nodes <= _MOST_LABELLINGS)


@kernel
def peel(n: int, edges: Ints) -> tuple[Ints, Ints]:
    """List the arcs from each leaf to its neighbour in order of removal, and the core's nodes.

    The core is what remains once each leaf has been folded into its neighbour, and each of its
    nodes has two neighbours or more. A forest has no core. No two edges may join the same nodes.
    """
    ends = edges.reshape(-1)
    degree, remaining = np.zeros(n, np.int64), np.zeros(n, np.int64)
    for arc in range(len(ends)):
        degree[ends[arc]] += 1
        remaining[ends[arc]] ^= arc  # once a node has one arc left, this is it
    steps, count = np.empty(n, np.int64), 0
    for start in range(n):
        node = start
        while degree[node] == 1:
            arc = remaining[node]
            steps[count], degree[node] = arc, 0
            node = ends[arc ^ 1]
            degree[node] -= 1
            remaining[node] ^= arc ^ 1
            count += 1
    return steps[:count], np.nonzero(degree)[0]


@kernel
def fold_leaves(field: Field, steps: Ints) -> None:
    """Add to each node's scores, in place, the best that the leaves folded into it can bring."""
    unary, ends, tables = field.unary, field.edges.reshape(-1), field.tables.reshape(-1)
    for arc in steps:
        (at, near, far), child, parent = arc_table(field, arc), ends[arc], ends[arc ^ 1]
        for b in range(unary.shape[1]):
            best = -np.inf
            for a in range(unary.shape[1]):
                best = max(best, unary[child, a] + tables[np.uint64(at + a * near + b * far)])
            unary[parent, b] += best


@kernel
def unfold_leaves(field: Field, steps: Ints, labels: Ints) -> None:
    """Label the leaves of a folded field, given the labels of the roots and of the core."""
    folded, ends, tables = field.unary, field.edges.reshape(-1), field.tables.reshape(-1)
    for arc in steps[::-1]:
        (at, near, far), child, best = arc_table(field, arc), ends[arc], -np.inf
        for a in range(folded.shape[1]):
            score = folded[child, a] + tables[at + a * near + labels[ends[arc ^ 1]] * far]
            if score > best:
                best, labels[child] = score, a


@kernel
def try_all(field: Field, labels: Ints) -> None:
    """Write the best labelling into `labels`.

    This takes a few additions for each labelling, however many edges there are. A labelling is a
    number in base k, with node i as digit i. The scores of all labellings of the first i + 1 nodes
    come from those of the first i, and what node i adds is built up in the same way.
    """
    n, k = field.unary.shape
    between = np.zeros((n, n, k, k))
    for e in range(len(field.edges)):
        i, j = field.edges[e, 0], field.edges[e, 1]
        for a in range(k):
            for b in range(k):
                between[i, j, a, b] += field.tables[field.table[e], a, b]
                between[j, i, b, a] += field.tables[field.table[e], a, b]
    totals, added = np.empty(k**n), np.empty(k ** (n - 1))
    totals[0], size = 0.0, 1
    for i in range(n):
        for a in range(k - 1, -1, -1):  # label 0 comes last, since it overwrites what all read
            added[0], known = field.unary[i, a], 1
            for j in range(i):
                for b in range(k - 1, -1, -1):
                    _extend(added, known, b, between[i, j, a, b])
                known *= k
            for code in range(np.uint64(size)):
                totals[np.uint64(a * size) + code] = totals[code] + added[code]
        size *= k
    best = totals.argmax()
    for i in range(n):
        best, labels[i] = divmod(best, k)


@leaf
def _extend(scores: Floats, size: int, digit: int, by: float) -> None:
    for code in range(np.uint64(size)):
        scores[np.uint64(digit * size) + code] = scores[code] + by
