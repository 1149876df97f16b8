"""The one reader of samples that are graphs.

A `Graph` takes `(nodes, edges)` or `(nodes, edges, edge_features)`. A `Tree` and a `Clustering`,
whose nodes have no features, take `(n, edges, edge_features)`.
"""

from collections.abc import Mapping, Sequence
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from latent_svm.inputs.rows import checked_matrix
from latent_svm.inputs.validation import first_item, is_list, string_columns, whole_numbers
from latent_svm.kernels.arrays import Floats, Ints


class GraphInput(NamedTuple):
    """One checked sample. The matrices are dense or sparse."""

    nodes: Any
    edges: Ints
    edge_features: Any  # None if it has none


class EdgeList(NamedTuple):
    """One checked sample whose nodes have no features."""

    n: int
    edges: Ints
    features: Any  # as given: a matrix, or a list of dicts


class GraphWords(NamedTuple):
    """What a model's documentation calls the nodes and the edges, for its error messages."""

    node: str
    edge: str
    hint: str = ""  # added where an edge names a node that does not exist


MOST_NODES = 10**8
_GRAPH = GraphWords("node", "edge")


def read_edge_lists(X: Any, words: GraphWords) -> list[EdgeList]:
    """Check samples of the form `(n, edges, edge_features)`."""
    graphs = []
    for i, x in enumerate(X):
        if not isinstance(x, tuple | list) or len(x) != 3:
            raise ValueError(f"X[{i}] must be a tuple (n, {words.edge}s, {words.edge}_features).")
        n, edges, features = x
        if not isinstance(n, Integral) or not 0 <= int(n) <= MOST_NODES:
            raise ValueError(
                f"X[{i}] must begin with its number of {words.node}s, at most {MOST_NODES:,}, "
                f"not {n!r:.40}."
            )
        graphs.append(EdgeList(int(n), _read_edges(edges, int(n), f"X[{i}]", words), features))
    return graphs


def read_graphs(X: Any, widths: tuple[int, int | None] | None = None) -> list[GraphInput]:
    """Check all shapes. `widths` are the numbers of node and edge features seen in training."""
    graphs = [_read_graph(x, f"X[{i}]") for i, x in enumerate(X)]
    others = "others have" if widths is None else "the model was fitted on"
    node_width, edge_width = widths or widths_of(graphs)
    for i, (nodes, edges, features) in enumerate(graphs):
        if nodes.shape[0] and nodes.shape[1] != node_width:
            raise ValueError(
                f"X[{i}] has {nodes.shape[1]} node features, but {others} {node_width}."
            )
        if len(edges) and (width := None if features is None else features.shape[1]) != edge_width:
            raise ValueError(
                f"X[{i}] has {width or 'no'} edge features, but {others} {edge_width or 'none'}."
            )
    return graphs


def widths_of(graphs: Sequence[GraphInput]) -> tuple[int, int | None]:
    """Return the number of features of the first node, and of the first edge or None."""
    nodes = next((graph.nodes for graph in graphs if graph.nodes.shape[0]), None)
    if nodes is None:
        raise ValueError("X holds only graphs without nodes.")
    features = next((g.edge_features for g in graphs if len(g.edges)), graphs[0].edge_features)
    has_features = features is not None and features.ndim == 2 and features.shape[1]
    return int(nodes.shape[1]), int(features.shape[1]) if has_features else None


def check_values(graphs: Sequence[GraphInput], attractive: bool) -> None:
    """Check that all features are finite, and that those of attractive edges are not negative."""
    for i, graph in enumerate(graphs):
        for kind, matrix in (("node", graph.nodes), ("edge", graph.edge_features)):
            if matrix is None:
                continue
            values = matrix.tocsr().data if sparse.issparse(matrix) else matrix
            if not np.isfinite(values).all():
                raise ValueError(f"X[{i}] holds NaN or infinity in its {kind} features.")
            if attractive and kind == "edge" and (values < 0).any():
                raise ValueError(f"X[{i}] has a negative edge feature; attractive allows none.")


def with_reversed_edges(graph: GraphInput, mirror: Floats) -> GraphInput:
    """Give each edge a twin that runs the other way, with its features times `mirror`.

    A feature that is 1 or -1 in `mirror` is shared between the two, so the weights that it learns
    are symmetric or antisymmetric. One that is 0 stays with the edge.
    """
    if not len(graph.edges):
        return graph
    factors = (1 - abs(mirror) / 2, mirror / 2)
    if sparse.issparse(graph.edge_features):
        halves = [graph.edge_features @ sparse.diags_array(f) for f in factors]
        features = sparse.vstack(halves, format="csr").sorted_indices()
    else:
        features = np.vstack([graph.edge_features * f for f in factors])
    return GraphInput(graph.nodes, np.vstack([graph.edges, graph.edges[:, ::-1]]), features)


def _read_graph(x: Any, name: str) -> GraphInput:
    is_tuple = isinstance(x, tuple | list) or (isinstance(x, np.ndarray) and x.dtype == object)
    if not is_tuple or len(x) not in (2, 3):
        raise ValueError(
            f"{name} must be (nodes, edges) or (nodes, edges, edge_features). "
            "X is a list of such graphs, and grid_graph makes one from an image."
        )
    nodes = checked_matrix(x[0], f"The node matrix of {name}", allow_empty=True)
    edges = _read_edges(x[1], nodes.shape[0], name, _GRAPH)
    if (loops := edges[:, 0] == edges[:, 1]).any():
        e = loops.argmax()
        raise ValueError(f"Edge {e} of {name} joins node {edges[e, 0]} to itself; leave it out.")
    if len(x) == 2 or x[2] is None:
        return GraphInput(nodes, edges, None)
    features = checked_matrix(x[2], f"The edge feature matrix of {name}", allow_empty=True)
    if features.shape[0] != len(edges):
        raise ValueError(
            f"{name} has {len(edges)} edges, but {features.shape[0]} rows of edge features."
        )
    return GraphInput(nodes, edges, features)


def _read_edges(given: Any, n: int, name: str, words: GraphWords) -> Ints:
    node, edge, hint = words
    try:
        array = np.asarray(given)
    except ValueError:
        raise ValueError(f"The {edge}s of {name} must each be a pair of {node} indices.") from None
    if not array.size:
        return np.empty((0, 2), dtype=np.int64)
    if array.shape[1:] != (2,):
        raise ValueError(
            f"The {edge}s of {name} must have shape (n_{edge}s, 2), with a row of two {node} "
            f"indices for each {edge}, but have shape {np.shape(given)}."
        )
    if (edges := whole_numbers(array)) is None:
        raise ValueError(f"The {edge}s of {name} must hold whole numbers: the indices of {node}s.")
    if edges.min() < 0 or edges.max() >= n:
        e, end = np.argwhere((edges < 0) | (edges >= n))[0]
        raise ValueError(
            f"{edge.capitalize()} {e} of {name} names {node} {edges[e, end]}, but there are {n} "
            f"{node}s, numbered from 0.{hint}"
        )
    return edges if edges.flags.carray else edges.copy()  # kernels are compiled for this kind


def feature_places(x: Any) -> tuple[int, ...]:
    """Tell, without a model, where a graph holds rows of features. Other samples give ()."""
    if not isinstance(x, tuple | list) or len(x) not in (2, 3) or not is_list(x[1]):
        return ()
    if isinstance(x[0], Integral):
        return (2,) if len(x) == 3 else ()
    if not is_list(x[0]):
        return ()
    if any(map(string_columns, x)):  # unlike a second bag, edges are not named as the nodes are
        ends = set(string_columns(x[1]))
        is_graph = ends.isdisjoint(string_columns(x[0])) and are_edges(x[1], "iuf")
    else:
        first = first_item(x[0])
        has_rows = first is None or first[1] > 1 or isinstance(first[0], Mapping)
        is_graph = has_rows and are_edges(x[1])
    return (0, 2)[: len(x) - 1] if is_graph else ()


def are_edges(part: Any, kinds: str = "iu") -> bool:
    """Tell whether `part` is empty, or has rows of two numbers of these NumPy kinds."""
    if sparse.issparse(part):
        return False
    try:
        edges = np.asarray(part)
    except ValueError:  # its rows differ in length
        return False
    return not len(edges) or (edges.shape[1:] == (2,) and edges.dtype.kind in kinds)
