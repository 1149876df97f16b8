"""The graphs that the searches walk: all outputs of an input, or all alignments of a pair.

An edge is a pair of the inventory at a place of an input. A step is an edge that is part of an
alignment with the true output, with the number of output symbols that are done before it.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from latent_svm.kernels.arrays import Array, Groups, Ints, offsets_of, select_groups
from latent_svm.kernels.jit import kernel, leaf
from latent_svm.models.transducer.aligner import leeway
from latent_svm.models.transducer.features import Features, Spans, feature_rows
from latent_svm.models.transducer.inventory import COPY, END, Inventory, PairTable
from latent_svm.models.transducer.symbols import Symbols, letters_of
from latent_svm.solver.terms import CsrRows

FINISH = -1  # the junction at which every path ends


class Lattice(NamedTuple):
    """The edges of some inputs, ordered by place, with their features."""

    first_place: Ints  # by sample
    first_edge: Ints  # by place
    pair: Ints  # by edge
    span: Ints  # by edge
    place: Ints  # by span
    piece: Ints  # by span
    rows: CsrRows


class Graph(NamedTuple):
    """A node is an edge that leads to a junction, and a junction has arcs to later nodes."""

    first_node: Ints  # by sample
    start: Ints  # by sample: the junction at which its paths begin
    edge: Ints  # by node
    junction: Ints  # by node
    first_arc: Ints  # by junction
    target: Array  # by arc: a node
    cost: Array  # by arc


class Steps(NamedTuple):
    """The steps of some pairs of strings, ordered by place and then by `done`."""

    first_step: Ints  # by sample; a pair that cannot be aligned has none
    edge: Ints
    done: Ints


def find_spans(inventory: Inventory, inputs: Sequence[Symbols]) -> Spans:
    """Find every piece of the inventory in these inputs."""
    words = [inventory.read(string) for string in inputs]
    letters = tuple(letter for word in words for letter in word)
    beginnings = {piece[:k] for piece in inventory.pieces for k in range(1, len(piece))}
    found = []
    for place, letter in enumerate(letters):
        found.append((place, letter))
        stop = place + 1
        while letters[place:stop] in beginnings:
            stop += 1
            if piece := inventory.pieces.get(letters[place:stop]):
                found.append((place, piece))
    places, pieces = np.array(found, dtype=np.int64).T.copy()
    offsets = offsets_of([len(word) for word in words])
    return Spans(Groups(np.array(letters, dtype=np.int64), offsets), places, pieces)


def build_lattice(inventory: Inventory, inputs: Sequence[Symbols], features: Features) -> Lattice:
    """List the edges of these inputs."""
    spans = find_spans(inventory, inputs)
    by_span, pair = select_groups(inventory.table.first_pair, spans.piece)
    first_span = np.searchsorted(spans.place, np.arange(len(spans.letters.values) + 1))
    span = np.repeat(np.arange(len(spans.piece)), np.diff(by_span))
    rows = feature_rows(inventory, spans, features)
    return Lattice(
        spans.letters.offsets, by_span[first_span], pair, span, spans.place, spans.piece, rows
    )


def all_outputs(lattice: Lattice, table: PairTable) -> Graph:
    """Make the graph of all outputs. Its nodes are the edges, and its junctions the places."""
    edges = np.arange(len(lattice.pair))
    following = lattice.place[lattice.span] + table.length[lattice.pair]
    following[lattice.piece[lattice.span] == END] = FINISH
    return Graph(
        lattice.first_edge[lattice.first_place],
        lattice.first_place[:-1].copy(),
        edges,
        following,
        lattice.first_edge,
        edges.astype(np.int32),
        np.zeros(len(edges), dtype=np.int8),
    )


def all_alignments(lattice: Lattice, table: PairTable, steps: Steps) -> Graph:
    """Make the graph of all alignments. A junction is a place with an amount of output done."""
    pair, span = lattice.pair[steps.edge], lattice.span[steps.edge]
    stride = steps.done.max() + np.diff(table.first_output).max() + 1
    source = lattice.place[span] * stride + steps.done
    junctions, first = np.unique(source, return_index=True)
    moved = table.length[pair] * stride + np.diff(table.first_output)[pair]
    following = np.searchsorted(junctions, source + moved)
    following[lattice.piece[span] == END] = FINISH
    return Graph(
        steps.first_step,
        np.searchsorted(first, steps.first_step[:-1]),
        steps.edge,
        following,
        np.append(first, len(source)),
        np.arange(len(source), dtype=np.int32),
        np.zeros(len(source), dtype=np.int8),
    )


def with_costs(lattice: Lattice, outputs: Graph, alignments: Graph) -> Graph:
    """Join the two graphs, so that each path of `outputs` is there once, with its cost.

    A path follows the alignments for as long as it can. The edge with which it leaves them costs
    1, and so does each later edge that is part of no alignment.
    """
    steps, edges = alignments.first_node, outputs.first_node
    step_node = np.arange(steps[-1]) + np.repeat(edges[:-1], np.diff(steps))
    edge_node = np.arange(edges[-1]) + np.repeat(steps[1:], np.diff(edges))
    edge, junction = np.empty((2, steps[-1] + edges[-1]), dtype=np.int64)
    edge[step_node], edge[edge_node] = alignments.edge, outputs.edge
    shift = len(alignments.first_arc) - 1
    junction[step_node] = alignments.junction
    junction[edge_node] = np.where(outputs.junction == FINISH, FINISH, outputs.junction + shift)

    place = lattice.place[lattice.span[alignments.edge[alignments.first_arc[:-1]]]]
    first_arc, leaving = select_groups(lattice.first_edge, place)
    target, cost = edge_node[leaving], np.ones(len(leaving), dtype=np.int8)
    shifts = np.repeat(first_arc[:-1] - lattice.first_edge[place], np.diff(alignments.first_arc))
    target[shifts + alignments.edge], cost[shifts + alignments.edge] = step_node, 0
    is_foreign = np.bincount(alignments.edge, minlength=edges[-1]) == 0
    return Graph(
        steps + edges,
        alignments.start,
        edge,
        junction,
        np.append(first_arc[:-1], first_arc[-1] + outputs.first_arc),
        np.concatenate([target, edge_node], dtype=np.int32),
        np.concatenate([cost, is_foreign], dtype=np.int8),
    )


def find_steps(
    inventory: Inventory, lattice: Lattice, inputs: Sequence[Symbols], outputs: Sequence[Symbols]
) -> Steps:
    """Find the steps of all alignments of each input with its output."""
    numbers = {symbol: k for k, symbol in enumerate(inventory.symbols)}
    symbols = [numbers.setdefault(s, len(numbers)) for output in outputs for s in output]
    as_copied = [
        numbers.get(letter, -1) if letter is not None else -1
        for string in inputs
        for letter in (None, *letters_of(string, inventory.copies), None)
    ]
    lengths = np.array([len(output) for output in outputs])
    strings = (np.array(symbols, dtype=np.int64), offsets_of(lengths), np.array(as_copied))
    stray = leeway(np.diff(lattice.first_place) - 2, lengths)
    return Steps(*_find_steps(lattice, inventory.table, *strings, stray))


@kernel
def _find_steps(
    lattice: Lattice,
    table: PairTable,
    symbols: Ints,
    first_symbol: Ints,
    as_copied: Ints,
    leeways: Ints,
) -> tuple[Ints, Ints, Ints]:
    first_step, found = np.zeros(len(leeways) + 1, np.int64), [(0, 0)][:0]
    for i, stray in enumerate(leeways):
        output = symbols[first_symbol[i] : first_symbol[i + 1]]
        _add_steps(lattice, table, i, output, as_copied, stray, found)
        while len(found) == first_step[i] and stray < len(output):
            stray *= 2
            _add_steps(lattice, table, i, output, as_copied, stray, found)
        first_step[i + 1] = len(found)
    edge, done = np.empty(len(found), np.int64), np.empty(len(found), np.int64)
    for i in range(len(leeways)):  # each sample's were found from its end
        for k in range(first_step[i], first_step[i + 1]):
            edge[k], done[k] = found[first_step[i] + first_step[i + 1] - 1 - k]
    return first_step, edge, done


@kernel
def _add_steps(
    lattice: Lattice,
    table: PairTable,
    i: int,
    output: Ints,
    as_copied: Ints,
    stray: int,
    found: list[tuple[int, int]],
) -> None:
    """Append the steps of sample i that keep within `stray` symbols of an even pace, last first."""
    base, places, m = lattice.first_place[i], lattice.first_place[i + 1], len(output)
    places -= base
    low = np.empty(places + 1, np.int64)  # cell c of a row stands for low + c symbols done
    for row in range(places + 1):
        low[row] = min(m * max(row - 1, 0) // max(places - 2, 1), m) - stray
    reached = np.zeros((places + 1, 2 * stray + 1), np.bool_)
    reached[0, stray] = True
    possible = [(0, 0, 0, 0, 0)][:0]
    for row in range(places):
        for cell in range(2 * stray + 1):
            if not reached[row, cell]:
                continue
            done = low[row] + cell
            for edge in range(lattice.first_edge[base + row], lattice.first_edge[base + row + 1]):
                pair = lattice.pair[edge]
                to_row = row + table.length[pair]
                to_cell = _match(table, pair, output, done, as_copied[base + row]) - low[to_row]
                if to_cell + low[to_row] >= 0 and 0 <= to_cell <= 2 * stray:
                    reached[to_row, to_cell] = True
                    possible.append((edge, row, cell, to_row, to_cell))
    finishes = np.zeros(reached.shape, np.bool_)
    finishes[places, stray] = True
    for k in range(len(possible) - 1, -1, -1):
        edge, row, cell, to_row, to_cell = possible[k]
        if finishes[to_row, to_cell]:
            finishes[row, cell] = True
            found.append((edge, low[row] + cell))


@leaf
def _match(table: PairTable, pair: int, output: Ints, done: int, copied: int) -> int:
    """Return how much is done after this pair, or -1 if it is not what the output has next."""
    for k in range(table.first_output[pair], table.first_output[pair + 1]):
        symbol = copied if table.outputs[k] == COPY else table.outputs[k]
        if done == len(output) or output[done] != symbol:
            return -1
        done += 1
    return done
