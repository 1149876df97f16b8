"""The dynamic programs over a graph: its best path, and the sum over all its paths.

A path's score is that of its edges, and of the links between neighbouring pairs. A path is stored
as its edges, counted from its sample's first, in a slot for each place; spare slots hold -1.
"""

import numpy as np

from latent_svm.kernels.arrays import Array, Floats, Ints
from latent_svm.kernels.jit import kernel, leaf
from latent_svm.models.transducer.features import VALUE
from latent_svm.models.transducer.inventory import PairTable
from latent_svm.models.transducer.lattice import FINISH, Graph, Lattice

_NO_PAIR = -1  # what comes before the first edge
_TIE = 1e-12  # the first of equals wins, whatever the rounding
_NEGLIGIBLE = 1e-14  # a probability


@leaf
def links(table: PairTable, before: int, after: int) -> tuple[int, int, int]:
    """Return the weights that join two pairs.

    They are for the two output symbols that meet, and for each pair beside the other's symbol.
    """
    sounds, tail, head = table.sounds, table.tail[before], table.head[after]
    by_pair = sounds * sounds
    return (
        tail * sounds + head,
        by_pair + 2 * after * sounds + tail,
        by_pair + (2 * before + 1) * sounds + head,
    )


@leaf
def _link_score(table: PairTable, w: Floats, before: int, after: int) -> float:
    if before == _NO_PAIR:
        return 0.0
    a, b, c = links(table, before, after)
    return float(VALUE * (w[np.uint64(a)] + w[np.uint64(b)] + w[np.uint64(c)]))


@leaf
def _edges_of(lattice: Lattice, i: int) -> tuple[int, int]:
    first_edge, first_place = lattice.first_edge, lattice.first_place
    return first_edge[first_place[i]], first_edge[first_place[i + 1]]


@kernel
def _edge_scores(lattice: Lattice, table: PairTable, w: Floats, i: int, sums: Floats) -> Floats:
    """Score the edges of sample i. `sums` has room for the columns of each of a span's rows."""
    base, stop = _edges_of(lattice, i)
    scores, indptr, indices = np.zeros(stop - base), lattice.rows.indptr, lattice.rows.indices
    for edge in range(base, stop):
        span, pair = lattice.span[edge], lattice.pair[edge]
        if edge == base or span != lattice.span[edge - 1]:
            for row in range(3):
                columns = np.uint64(table.columns[lattice.piece[span], row])
                for column in range(columns):
                    sums[row, column] = 0.0
                for k in range(indptr[3 * span + row], indptr[3 * span + row + 1]):
                    first = np.uint64(indices[k])
                    for column in range(columns):
                        sums[row, column] += w[first + column]
        for term in range(table.first_term[pair], table.first_term[pair + 1]):
            scores[edge - base] += VALUE * sums[table.term_row[term], table.term_column[term]]
    return scores


@kernel
def _add_edges(
    lattice: Lattice, table: PairTable, amounts: Floats, i: int, sums: Floats, out: Floats
) -> None:
    """Add to `out` these amounts of the features of sample i's edges. `sums` stays all 0."""
    base, stop = _edges_of(lattice, i)
    indptr, indices = lattice.rows.indptr, lattice.rows.indices
    for edge in range(base, stop):
        span, pair = lattice.span[edge], lattice.pair[edge]
        for term in range(table.first_term[pair], table.first_term[pair + 1]):
            sums[table.term_row[term], table.term_column[term]] += VALUE * amounts[edge - base]
        if edge == stop - 1 or span != lattice.span[edge + 1]:
            for row in range(3):
                columns = np.uint64(table.columns[lattice.piece[span], row])
                for k in range(indptr[3 * span + row], indptr[3 * span + row + 1]):
                    first = np.uint64(indices[k])
                    for column in range(columns):
                        out[first + column] += sums[row, column]
                for column in range(columns):
                    sums[row, column] = 0.0


@leaf
def _gains(
    lattice: Lattice,
    table: PairTable,
    graph: Graph,
    w: Floats,
    onward: Floats,
    first_node: int,
    before: int,
    junction: int,
    out: Floats,
) -> tuple[int, int]:
    """Set `out` to the value of taking each arc of a junction. Return their number and the best."""
    if junction == FINISH:
        out[0] = 0.0
        return 1, 0
    first, best = graph.first_arc[junction], 0
    count = graph.first_arc[junction + 1] - first
    for k in range(count):
        node = graph.target[np.uint64(first + k)]
        link = _link_score(table, w, before, lattice.pair[np.uint64(graph.edge[np.uint64(node)])])
        out[k] = graph.cost[np.uint64(first + k)] + link + onward[np.uint64(node - first_node)]
        if out[k] > out[best] + _TIE:
            best = k
    return count, best


@leaf
def _soften(gains: Floats, count: int, best: int, temperature: float) -> float:
    """Return T log sum exp(gains / T), and leave in `gains` the share of each."""
    top, total = gains[best], 0.0
    for k in range(count):
        lag = (gains[k] - top) / temperature
        gains[k] = np.exp(lag) if lag > -36 else 0.0
        total += gains[k]
    for k in range(count):
        gains[k] /= total
    return float(top + temperature * np.log(total))


@kernel
def _onward(
    lattice: Lattice,
    table: PairTable,
    graph: Graph,
    w: Floats,
    scores: Floats,
    i: int,
    temperature: float,
    gains: Floats,
) -> Floats:
    """Value the paths that begin with each node of sample i: the best, or their softened sum."""
    first, base = graph.first_node[i], _edges_of(lattice, i)[0]
    onward = np.empty(graph.first_node[i + 1] - first)
    for node in range(graph.first_node[i + 1] - 1, first - 1, -1):
        edge, junction = graph.edge[node], graph.junction[node]
        pair = lattice.pair[edge]
        count, best = _gains(lattice, table, graph, w, onward, first, pair, junction, gains)
        rest = _soften(gains, count, best, temperature) if temperature else gains[best]
        onward[node - first] = scores[edge - base] + rest
    return onward


@kernel
def _scratch(table: PairTable) -> tuple[Floats, Floats]:
    """Allocate `sums` for `_edge_scores`, and `gains` for the arcs of any junction."""
    most_columns, most_letters = 1, 1
    for piece in range(len(table.columns)):
        most_columns = max(most_columns, table.columns[piece, 0], table.columns[piece, 2])
        most_letters = max(most_letters, table.length[table.first_pair[piece]])
    return np.zeros((3, most_columns)), np.empty(most_columns * most_letters)


@kernel
def best_paths(
    lattice: Lattice,
    table: PairTable,
    graph: Graph,
    w: Floats,
    samples: Ints,
    present: Array,
    first_slot: Ints,
    paths: Array,
    leads: Floats,
    costs: Floats,
) -> None:
    """Write each sample's best path, its cost, and its value less the score of its `present` one.

    `present` has a slot for every place of the lattice, and `paths` for those of these samples.
    """
    sums, gains = _scratch(table)
    for j, i in enumerate(samples):
        scores = _edge_scores(lattice, table, w, i, sums)
        onward = _onward(lattice, table, graph, w, scores, i, 0.0, gains)
        first, base = graph.first_node[i], _edges_of(lattice, i)[0]
        pair, junction, slot, lead, cost = _NO_PAIR, graph.start[i], first_slot[j], 0.0, 0.0
        while junction != FINISH:
            _, best = _gains(lattice, table, graph, w, onward, first, pair, junction, gains)
            arc = graph.first_arc[junction] + best
            edge, junction = graph.edge[graph.target[arc]], graph.junction[graph.target[arc]]
            lead += scores[edge - base] + _link_score(table, w, pair, lattice.pair[edge])
            cost += graph.cost[arc]
            pair, paths[slot] = lattice.pair[edge], edge - base
            slot += 1
        pair = _NO_PAIR
        for edge in present[lattice.first_place[i] : lattice.first_place[i + 1]]:
            if edge >= 0:
                lead -= scores[edge] + _link_score(table, w, pair, lattice.pair[base + edge])
                pair = lattice.pair[base + edge]
        leads[j], costs[j] = lead + cost, cost


@kernel
def regrets(
    lattice: Lattice, table: PairTable, graph: Graph, w: Floats, i: int
) -> tuple[float, Ints, Floats]:
    """Return sample i's best score, and what each arc loses beside the best from its junction.

    The arcs are grouped by what comes before them: first nothing, and then each node.
    """
    sums, gains = _scratch(table)
    scores = _edge_scores(lattice, table, w, i, sums)
    onward = _onward(lattice, table, graph, w, scores, i, 0.0, gains)
    first, top = graph.first_node[i], 0.0
    offsets, losses = np.zeros(len(onward) + 2, np.int64), [0.0][:0]
    for group in range(len(onward) + 1):
        node = first + group - 1
        pair = lattice.pair[graph.edge[node]] if group else _NO_PAIR
        junction = graph.junction[node] if group else graph.start[i]
        count, best = _gains(lattice, table, graph, w, onward, first, pair, junction, gains)
        top = top if group else gains[best]
        for k in range(count):
            losses.append(0.0 if k == best else max(gains[best] - gains[k], _TIE))
        offsets[group + 1] = len(losses)
    return top, offsets, np.array(losses)


@kernel
def softened_lead(
    lattice: Lattice,
    table: PairTable,
    rivals: Graph,
    alignments: Graph,
    w: Floats,
    temperature: float,
    bounds: Floats,
) -> tuple[float, Floats]:
    """Sum, with factors `bounds`, the rivals' softened value less that of the alignments.

    Its gradient is returned with it.
    """
    sums, gains = _scratch(table)
    zeros, total, gradient = np.zeros(sums.shape), 0.0, np.zeros(len(w))
    for i, bound in enumerate(bounds):
        if bound == 0:
            continue
        scores = _edge_scores(lattice, table, w, i, sums)
        amounts = np.zeros(len(scores))
        for graph, by in ((rivals, bound), (alignments, -bound)):
            onward = _onward(lattice, table, graph, w, scores, i, temperature, gains)
            given = (lattice, table, graph, w, onward, i, temperature)
            total += by * _spread(*given, by, gains, amounts, gradient)
        _add_edges(lattice, table, amounts, i, zeros, gradient)
    return total, gradient


@kernel
def _spread(
    lattice: Lattice,
    table: PairTable,
    graph: Graph,
    w: Floats,
    onward: Floats,
    i: int,
    temperature: float,
    by: float,
    shares: Floats,
    amounts: Floats,
    gradient: Floats,
) -> float:
    """Add `by` times each edge's probability to `amounts`, and each link's to the gradient.

    Returns the softened value of all the paths of sample i.
    """
    first, base, reach = graph.first_node[i], _edges_of(lattice, i)[0], np.zeros(len(onward))
    start = graph.start[i]
    count, best = _gains(lattice, table, graph, w, onward, first, _NO_PAIR, start, shares)
    value = _soften(shares, count, best, temperature)
    for k in range(count):
        reach[graph.target[graph.first_arc[start] + k] - first] = shares[k]
    for node in range(first, graph.first_node[i + 1]):
        edge, junction, probability = graph.edge[node], graph.junction[node], reach[node - first]
        amounts[edge - base] += by * probability
        if probability < _NEGLIGIBLE or junction == FINISH:
            continue
        pair = lattice.pair[edge]
        count, best = _gains(lattice, table, graph, w, onward, first, pair, junction, shares)
        _soften(shares, count, best, temperature)
        for k in range(count):
            following = graph.target[graph.first_arc[junction] + k]
            reach[following - first] += probability * shares[k]
            for weight in links(table, pair, lattice.pair[graph.edge[following]]):
                gradient[weight] += by * VALUE * probability * shares[k]
    return value


@kernel
def differences(
    lattice: Lattice, table: PairTable, samples: Ints, truth: Array, rivals: Array
) -> tuple[Ints, Array, Array, Array]:
    """Give the terms of each sample's true path less its rival: `indptr`, `row`, `column`, `sign`.

    What the two paths share is left out.
    """
    indptr, found = np.zeros(len(samples) + 1, np.int64), [(0, 0, 0)][:0]
    link_row, slot = len(lattice.rows.indptr) - 2, 0
    for j, i in enumerate(samples):
        start, stop = lattice.first_place[i], lattice.first_place[i + 1]
        true, rival = truth[start:stop], rivals[slot : slot + stop - start]
        base, slot = _edges_of(lattice, i)[0], slot + stop - start
        for path, other, sign in ((true, rival, 1), (rival, true, -1)):
            at = 0  # the first edge of the other path that is not before this one
            for k, edge in enumerate(path):
                if edge < 0:
                    break
                while at + 1 < len(other) and 0 <= other[at] < edge:
                    at += 1
                pair, span = lattice.pair[base + edge], lattice.span[base + edge]
                if other[at] != edge:
                    for term in range(table.first_term[pair], table.first_term[pair + 1]):
                        row = 3 * span + table.term_row[term]
                        found.append((row, table.term_column[term], sign))
                if k and (other[at] != edge or other[at - 1] != path[k - 1]):
                    for weight in links(table, lattice.pair[base + path[k - 1]], pair):
                        found.append((link_row, weight, sign))
        indptr[j + 1] = len(found)
    rows, columns = np.empty(len(found), np.int32), np.empty(len(found), np.int32)
    signs = np.empty(len(found), np.float32)
    for k, (row, column, sign) in enumerate(found):
        rows[k], columns[k], signs[k] = row, column, sign
    return indptr, rows, columns, signs
