"""A label at each node of a graph, with weights on the two labels of each edge.

psi sums each node's features in the weights of its state, and each edge's features in the weights
of its pair of states. A table of pairs says which of them share their weights, or have none.
"""

from collections.abc import Mapping
from numbers import Integral
from typing import Any

import numpy as np

from latent_svm.inference.graphs.field import Field
from latent_svm.inference.graphs.labelling import best_labelling, memory_needed
from latent_svm.inputs.classes import check_named, classes_of, cost_matrix
from latent_svm.inputs.graphs import (
    GraphInput,
    check_values,
    read_graphs,
    widths_of,
    with_reversed_edges,
)
from latent_svm.inputs.rows import many_rows_each
from latent_svm.inputs.validation import check_weights
from latent_svm.kernels.arrays import Floats, Groups, Ints
from latent_svm.kernels.jit import kernel, leaf
from latent_svm.parts.labels import check_minus_one, labels_right, read_labels, without_unweighted
from latent_svm.parts.model import PartsModel
from latent_svm.parts.packing import OFF, Block


@leaf
def _spread(scores: Floats, starts: Ints, pairs: Ints, tables: Floats) -> None:
    """Copy each edge's scores to the pairs of states that have them, some edges at a time."""
    size = len(pairs)
    for first in range(0, len(starts), 64):
        for j in range(size):
            pair = pairs[j]
            for e in range(first, first if pair == OFF else min(first + 64, len(starts))):
                tables[np.uint64(e * size + j)] = scores[np.uint64(starts[np.uint64(e)] + pair)]


@kernel
def _decode(
    scores: Floats, starts: Ints, layout: Ints, states: Ints, memory: Floats, thorough: bool
) -> float:
    """The parts are the nodes, then the edges. The layout is k, the table of pairs, the edges."""
    k = layout[0]
    pairs, edges = layout[1 : 1 + k * k], layout[1 + k * k :].reshape(-1, 2)
    m, n = len(edges), len(states) - len(edges)
    shared = m > 1 and starts[n] == starts[n + 1]  # edges without features all score alike
    count = 1 if shared else m
    if m and pairs[-1] == k * k - 1:  # each pair has weights of its own, in order
        tables = scores[starts[n] : starts[n] + count * k * k]
    else:
        tables = np.zeros(count * k * k)
        _spread(scores, starts[n : n + count], pairs, tables)
    unary = scores[starts[0] : starts[0] + n * k].reshape(n, k)
    table = np.zeros(m, np.int64) if shared else np.arange(m)
    field = Field(unary, edges, tables.reshape(count, k, k), table)
    excess = best_labelling(field, memory, thorough, states[:n])
    for e in range(m):
        states[n + e] = pairs[states[edges[e, 0]] * k + states[edges[e, 1]]]
    return excess


class Graph(PartsModel):
    """A label for each node of a graph, with weights on the labels at the two ends of each edge.

    Each sample is ``(nodes, edges)`` or ``(nodes, edges, edge_features)``, as in pystruct. `nodes`
    and `edge_features` are matrices, dense or sparse, with a row for each node or edge, and `edges`
    has a row of two node indices for each edge. y holds a label for each node; None marks one that
    is not known. The cost of a labelling is the sum over its nodes.

    Inference is exact on forests, on small graphs, and for two labels with `attractive`. Otherwise
    it is a relaxation: ``objective_`` is then an upper bound, and ``duality_gap_`` is still true
    but may stay above ``tol``.

    ``coef_`` is a (labels, features) table, then a (pairs, edge features) table, in which labels
    (a, b) have row ``pairs_[a, b]``. Edges without features count as having one, which is 1.

    Parameters
    ----------
    directed : bool, optional
        Whether the labels (a, b) along an edge have other weights than (b, a). By default, as in
        pystruct, they do if there are edge features, though not with `attractive`.
    attractive : bool, default=False
        Edges may only penalise labels that differ: those weights are kept at or below 0, and equal
        labels have none. Edge features must not be negative.
    symmetric_edge_features, antisymmetric_edge_features : list of int, optional
        For directed edges, the columns whose weights for (b, a) are those for (a, b), or their
        negatives.
    cost : array-like or dict, optional
        The margin asked of each mistake: a matrix indexed (true, predicted) in the order of
        ``classes_``, or a sequence or dict with a cost for each true label. By default it is 1.
    class_weight : dict, array-like or "balanced", optional
        A factor on the cost of each node, by its true label. "balanced" gives all labels the same
        total in y.
    fit_intercept : bool, default=True
        Add a last node feature that is always 1. Its weight is regularised too.
    missing : label, "auto" or None, default="auto"
        The value in y that, like None, marks a node without a label, as for `Chain`.

    Attributes
    ----------
    classes_ : ndarray
        The labels, sorted.
    pairs_ : ndarray of shape (labels, labels)
        The row of each pair's weights, or -1 if it has none.

    Examples
    --------
    >>> from latent_svm import Graph, LatentSSVM
    >>> ring = [(0, 1), (1, 2), (2, 0)]
    >>> X = [([[1], [0], [0]], ring), ([[0], [-1], [0]], ring)]
    >>> svm = LatentSSVM(Graph()).fit(X, [["up"] * 3, ["down"] * 3])
    >>> svm.predict([([[0], [0], [1]], ring)])[0].tolist()
    ['up', 'up', 'up']
    """

    n_states = 1
    attractive = False
    n_edge_features_: int | None
    class_weight_: Floats
    pairs_: Ints
    mirror_: Floats

    def __init__(
        self,
        *,
        directed: bool | None = None,
        attractive: bool = False,
        symmetric_edge_features: Any = None,
        antisymmetric_edge_features: Any = None,
        cost: Any = None,
        class_weight: Any = None,
        fit_intercept: bool = True,
        missing: Any = "auto",
    ) -> None:
        self.directed = directed
        self.attractive = attractive
        self.symmetric_edge_features = symmetric_edge_features
        self.antisymmetric_edge_features = antisymmetric_edge_features
        self.cost = cost
        self.class_weight = class_weight
        self.fit_intercept = fit_intercept
        self.missing = missing

    def initialize(self, X: Any, y: Any) -> None:
        if not isinstance(self.n_states, Integral) or self.n_states < 1:
            raise ValueError(f"n_states must be a whole number from 1, not {self.n_states!r}.")
        if self.directed not in (None, False, True):
            raise ValueError(f"directed must be True, False or None, not {self.directed!r}.")
        self.n_features_, self.n_edge_features_ = widths_of(read_graphs(X))
        labels = read_labels(y, self.missing)
        self.classes_ = classes_of(labels.distinct)
        check_minus_one(self.classes_, self.missing)
        self.class_weight_ = self._class_weights(labels.numbered(self.classes_).values)
        usual = self.n_edge_features_ is not None and not self.attractive
        directed = usual if self.directed is None else self.directed
        self.pairs_ = _pair_rows(len(self.classes_) * self.n_states, directed, self.attractive)
        self.mirror_ = self._mirror(directed)

    def _class_weights(self, codes: Ints) -> Floats:
        given, k = self.class_weight, len(self.classes_)
        if isinstance(given, str):
            if given != "balanced":
                raise ValueError('class_weight must be a dict, a weight a label, or "balanced".')
            counts = np.bincount(codes[codes >= 0])
            given = counts.mean() / counts
        elif isinstance(given, Mapping):
            check_named(given, self.classes_, "class_weight")
            given = [given.get(label, 1.0) for label in self.classes_.tolist()]
        return check_weights(given, k, "class_weight")

    def _mirror(self, directed: bool) -> Floats:
        """Mark each edge feature: 1 is symmetric, -1 antisymmetric, and 0 neither."""
        mirror = np.zeros(self.n_edge_features_ or 0)
        for name, sign in (("symmetric_edge_features", 1), ("antisymmetric_edge_features", -1)):
            if (given := getattr(self, name)) is None or not (columns := np.ravel(given)).size:
                continue
            if columns.dtype.kind not in "iu" or not np.isin(columns, range(len(mirror))).all():
                raise ValueError(f"{name} must list indices of X's {len(mirror)} edge features.")
            if sign < 0 and (mirror[columns].any() or self.attractive or not directed):
                raise ValueError(
                    f"{name} cannot be symmetric too, and need edges that are directed and not "
                    "attractive."
                )
            mirror[columns] = sign * directed
        return mirror

    def _graphs(self, X: Any) -> list[GraphInput]:
        graphs = read_graphs(X, (self.n_features_, self.n_edge_features_))
        if self.mirror_.any():
            return [with_reversed_edges(graph, self.mirror_) for graph in graphs]
        return graphs

    def blocks(self) -> list[Block]:
        features = self.n_features_ + bool(self.fit_intercept)
        substates = self.n_states if isinstance(self, LatentGraph) else None
        return [
            Block(len(self.pairs_), features, substates=substates),
            Block(int(self.pairs_.max()) + 1, self.n_edge_features_),
        ]

    def signs(self) -> Ints | None:
        """With `attractive`, the edges' weights may not be positive."""
        sizes = [block.size for block in self.blocks()]
        return np.repeat([0, -1], sizes) if self.attractive else None

    def parts(self, X: Any) -> list[Any]:
        graphs = self._graphs(X)
        check_values(graphs, self.attractive)
        nodes = [graph.nodes for graph in graphs]
        table = many_rows_each(nodes, self.n_features_, self.fit_intercept, allow_empty=True)
        if self.n_edge_features_ is None:
            return [table, [len(graph.edges) for graph in graphs]]
        return [table, [graph.edge_features if len(graph.edges) else [] for graph in graphs]]

    def layout(self, X: Any) -> list[Ints]:
        front = np.append(len(self.pairs_), self.pairs_)
        return [np.append(front, graph.edges) for graph in self._graphs(X)]

    def to_states(self, X: Any, y: Any) -> Groups:
        return read_labels(y, self.missing).numbered(self.classes_)

    def drop_unweighted(self, y: Any, part_weight: Any) -> Any:
        return without_unweighted(y, part_weight)

    def from_states(self, X: Any, states: Groups) -> list[Any]:
        return list(Groups(self.classes_[states.values], states.offsets))

    def costs(self) -> Floats:
        return cost_matrix(self.cost, self.classes_) * self.class_weight_[:, None]

    decode: Any = staticmethod(_decode)

    def memory(self, X: Any) -> list[int] | None:
        k = len(self.pairs_)
        if self.attractive and k == 2:
            return None
        sizes = [memory_needed(graph.nodes.shape[0], graph.edges, k) for graph in self._graphs(X)]
        return sizes if any(sizes) else None

    def accuracies(self, y: Any, predicted: Any) -> tuple[Floats, Floats]:
        return labels_right(read_labels(y, self.missing), predicted)


class LatentGraph(Graph):
    """A graph whose labels each have several hidden sub-states, with weights of their own.

    The latent variables are each node's sub-state, from 0. ``coef_`` and ``pairs_`` are as for
    `Graph`, with ``labels * n_states`` states in place of the labels.

    Parameters
    ----------
    n_states : int, default=2
        The number of sub-states of each label.
    directed, symmetric_edge_features, antisymmetric_edge_features
        As for `Graph`.
    cost, class_weight, fit_intercept, missing
        As for `Graph`.
    """

    def __init__(
        self,
        n_states: int = 2,
        *,
        directed: bool | None = None,
        symmetric_edge_features: Any = None,
        antisymmetric_edge_features: Any = None,
        cost: Any = None,
        class_weight: Any = None,
        fit_intercept: bool = True,
        missing: Any = "auto",
    ) -> None:
        self.n_states = n_states
        self.directed = directed
        self.symmetric_edge_features = symmetric_edge_features
        self.antisymmetric_edge_features = antisymmetric_edge_features
        self.cost = cost
        self.class_weight = class_weight
        self.fit_intercept = fit_intercept
        self.missing = missing


def _pair_rows(k: int, directed: bool, attractive: bool) -> Ints:
    """Number the pairs by rows. Undirected, (a, b) and (b, a) are one, in the lower triangle."""
    weighted = np.ones((k, k), dtype=bool) if directed else np.tri(k, dtype=bool)
    if attractive:
        np.fill_diagonal(weighted, False)
    rows = np.where(weighted, weighted.cumsum().reshape(k, k) - 1, OFF)
    return rows if directed else np.maximum(rows, rows.T)
