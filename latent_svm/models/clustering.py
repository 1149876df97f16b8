"""Clusters as the trees of a latent spanning forest (Yu and Joachims 2009).

The parts are the candidate pairs, each a link (state 0) or OFF. A pair's label is 0 if its items
share a true cluster, and otherwise OFF. The cost of a forest h is

    (the most links within true clusters) - (those that h has) + wrong_link_cost * (its other links)

which adds over the pairs, so that Kruskal's algorithm also does the loss-augmented search.
"""

from numbers import Real
from typing import Any

import numpy as np

from latent_svm.inference.trees import best_forest, components
from latent_svm.inputs.dense_columns import all_sparse
from latent_svm.inputs.graphs import GraphWords, read_edge_lists
from latent_svm.inputs.rows import RowGroups
from latent_svm.inputs.validation import whole_numbers
from latent_svm.kernels.arrays import Array, Floats, Groups, Ints
from latent_svm.kernels.jit import kernel
from latent_svm.metrics.clusters import agreement, cluster_codes, precision_recall_f1
from latent_svm.parts.labels import cost_guide
from latent_svm.parts.latent import LatentPartsProblem
from latent_svm.parts.packing import OFF, Block, pack, tables_of
from latent_svm.parts.positions import (
    SequenceModel,
    edge_rows,
    learn_features,
    row_length,
)
from latent_svm.parts.scoring import Guide
from latent_svm.parts.search import search
from latent_svm.protocols import GUESS, Annealing, Problem

_WORDS = GraphWords("item", "pair")

_EPOCHS, _MOST_BATCHES, _STEP = 10, 100, 0.2  # of the first guess


class Clustering(SequenceModel):
    """A cluster for each item, such as the mentions in a text, learned from example clusterings.

    ``X[i]`` is ``(n, pairs, pair_features)``. ``pairs`` has a row ``(a, b)`` for each two of the
    ``n`` items that may be linked. ``pair_features`` has a row for each pair: it is a dense or
    sparse matrix, or a list of dicts as for `Chain`. ``y[i]`` has a cluster id for each item.

    A clustering scores the best forest of links that spans its clusters, so an item has to resemble
    only one other in its cluster. That forest is the latent variable, given as the indices of its
    rows in ``pairs``. Where the pairs cannot join a true cluster, training joins what they can.

    Predicted clusters are numbered from 0 in order of first appearance. ``score`` is the mean of
    the samples' B-cubed F1, weighted by their items. ``coef_`` has a weight for each feature.

    Parameters
    ----------
    wrong_link_cost : float, default=1.0
        The cost of a link between two true clusters, where a missing link costs 1. A greater value
        gives smaller clusters.
    fit_intercept : bool, default=True
        Add a last feature that is always 1, whose weight sets how readily items are linked.
    hash_size : int, optional
        As for `Chain`.

    Attributes
    ----------
    n_features_ : int
        The number of features, without the intercept.

    Examples
    --------
    >>> from latent_svm import Clustering, LatentSSVM
    >>> places = [0.0, 1.0, 2.0, 7.0, 8.0]
    >>> pairs = [(a, b) for b in range(5) for a in range(b)]
    >>> x = (5, pairs, [[places[b] - places[a]] for a, b in pairs])
    >>> svm = LatentSSVM(Clustering(), C=10).fit([x], [["a", "a", "a", "b", "b"]])
    >>> svm.predict([x])
    [array([0, 0, 0, 1, 1])]
    """

    has_latent = True

    def __init__(
        self,
        wrong_link_cost: float = 1.0,
        fit_intercept: bool = True,
        *,
        hash_size: int | None = None,
    ) -> None:
        self.wrong_link_cost = wrong_link_cost
        self.fit_intercept = fit_intercept
        self.hash_size = hash_size

    def initialize(self, X: Any, y: Any) -> None:
        cost = self.wrong_link_cost
        if not isinstance(cost, Real) or not 0 < float(cost) < np.inf:
            raise ValueError(f"wrong_link_cost must be a positive number, not {cost!r}.")
        learn_features(self, [graph.features for graph in read_edge_lists(X, _WORDS)])

    def blocks(self) -> list[Block]:
        return [Block(1, row_length(self))]

    def parts(self, X: Any) -> list[RowGroups]:
        return [all_sparse(edge_rows(self, X, _WORDS))]

    def layout(self, X: Any) -> list[Ints]:
        return [np.append(n, pairs) for n, pairs, _ in read_edge_lists(X, _WORDS)]

    def costs(self) -> Floats:
        return np.array([[0.0, 1.0], [self.wrong_link_cost, 0.0]])

    def to_states(self, X: Any, y: Any) -> list[Ints]:
        labels, graphs = [], read_edge_lists(X, _WORDS)
        for i, ((n, pairs, _), ids) in enumerate(zip(graphs, y, strict=True)):
            codes = cluster_codes(ids, f"y[{i}]")
            if len(codes) != n:
                raise ValueError(f"y[{i}] has {len(codes)} cluster ids, but X[{i}] has {n} items.")
            labels.append(np.where(codes[pairs[:, 0]] == codes[pairs[:, 1]], 0, OFF))
        return labels

    def from_states(self, X: Any, states: Groups) -> list[Ints]:
        samples = zip(read_edge_lists(X, _WORDS), states, strict=True)
        return [components(n, pairs[found == 0]) for (n, pairs, _), found in samples]

    @staticmethod
    @kernel
    def decode(scores: Floats, starts: Ints, layout: Ints, states: Ints) -> bool:
        for link in best_forest(layout[0], layout[1:].reshape(-1, 2), scores):
            states[link] = 0
        return True

    def bind(self, X: Any, y: Any, threads: int, part_weight: Any = None) -> Problem:
        if part_weight is not None:
            raise ValueError("Clustering takes no part_weight, since its true links are latent.")
        blocks = self.blocks()
        tables = tables_of(blocks, self.parts(X))
        costs = cost_guide(blocks[0], tables[0].offsets, self.to_states(X, y), self.costs(), None)
        return ForestProblem(self, blocks, pack(blocks, tables, self.layout(X)), costs, threads)

    def to_latent(self, X: Any, states: Groups) -> list[Ints]:
        return links_of(states)

    def accuracies(self, y: Any, predicted: Any) -> tuple[Floats, Floats]:
        """Return each sample's B-cubed F1, times its number of items."""
        counts = (agreement(*both, i) for i, both in enumerate(zip(y, predicted, strict=True)))
        f1 = np.array([precision_recall_f1(b_cubed)[2] for b_cubed, _, _ in counts])
        items = np.array([float(len(ids)) for ids in predicted])
        return f1 * items, items


class ForestProblem(LatentPartsProblem):
    """The truth has as many links as can be among the pairs whose label is 0, and no others."""

    starts = (GUESS, Annealing(1.0, 0.05, stages=4, steps=8))

    def completed(self, guide: Guide, failure: str) -> Array:
        """Find each sample's forest.

        Pairs that would close a cycle stay OFF whatever their label.
        """
        everyone, w = np.arange(self.n_samples), np.zeros(self.size)
        return search(self.model.decode, self.packed, w, everyone, guide)[0].values

    def first_weights(self, bounds: Floats, rng: np.random.Generator) -> Floats:
        """Run some epochs of AdaGrad on the objective itself, imputing before each step.

        A round of CCCP defends the imputed forest against all other true ones, so the links move
        little from round to round. They have to be nearly right at the start.
        """
        features, values = self.packed.indices, self.packed.values
        sizes = np.bincount(features, np.abs(values), self.size)
        counts = np.bincount(features, minlength=self.size)
        steps = _STEP * np.divide(counts, sizes, out=np.zeros(self.size), where=sizes > 0)
        w, total, squares = np.zeros(self.size), np.zeros(self.size), np.full(self.size, 1e-300)
        samples = np.flatnonzero(bounds)
        batches = min(len(samples), _MOST_BATCHES)
        for epoch in range(_EPOCHS):
            for batch in np.array_split(rng.permutation(samples), batches):
                self.impute(w, batch)
                found = self.constraints(batch, self.most_violated(w, batch)[1])
                pulls = np.repeat(bounds[batch], np.diff(found.indptr)) * found.values
                downhill = np.bincount(found.indices, pulls, self.size) - w / batches
                squares += downhill**2
                w += steps * downhill / np.sqrt(squares)
                if epoch >= _EPOCHS // 2:
                    total += w
        return total / (batches * (_EPOCHS - _EPOCHS // 2))

    def random_weights(self, bounds: Floats, rng: np.random.Generator) -> Floats:
        """Run `first_weights` again, which draws another order of the samples."""
        return self.first_weights(bounds, rng)

    def latent(self) -> list[Ints]:
        return links_of(Groups(self.truth, self.packed.first_part))

    def set_latent(self, latent: Any) -> None:
        first = self.packed.first_part
        given = Groups(np.full_like(self.truth, OFF), first)
        for i, (indices, states) in enumerate(zip(latent, given, strict=True)):
            links = whole_numbers(indices)
            if links is None or links.ndim != 1 or ((links < 0) | (links >= len(states))).any():
                raise ValueError(f"latent_init[{i}] must list indices into the pairs of X[{i}].")
            states[links] = 0
        true_ones = self.agreeing._replace(labels=np.minimum(self.costs.labels, given.values))
        forests = Groups(self.completed(true_ones, ""), first)
        for i, links in enumerate(self.latent()):
            if (forests[i] != given[i]).any() or (given[i] == 0).sum() != len(links):
                raise ValueError(f"latent_init[{i}] is not a forest that spans the true clusters.")
        self.truth = given.values


def links_of(states: Groups) -> list[Ints]:
    """Return, for each sample, the indices of the pairs that are on."""
    return [np.flatnonzero(pairs == 0) for pairs in states]
