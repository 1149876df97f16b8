"""Dependency trees, from a score for each head of each word."""

import heapq
from dataclasses import dataclass
from itertools import count
from typing import Any

import numpy as np

from latent_svm.decoders.padding import NO_LABEL, as_mask, as_scores, check_n, check_totals
from latent_svm.inference.chain_batches import add_cost
from latent_svm.inference.tree_sums import projective_tree_shares, tree_shares
from latent_svm.inference.trees import arcs_in, best_projective_tree, best_tree, write_heads
from latent_svm.kernels.arrays import Floats, Ints, Mask

OUTPUT = "tree"


@dataclass(frozen=True)
class Trees:
    """A checked batch, whose sentences are square tables of scores, by dependent and head.

    The root comes first, then the words within the mask, and then the others.
    """

    tables: Floats
    sizes: Ints  # the number of nodes that count, with the root
    nodes: Ints  # by sentence and place: the node's number as a head
    in_order: bool  # whether each place is that number, as with padding on the right
    mask: Mask
    shape: tuple[int, ...]  # of the words as they were given
    projective: bool
    single_root: bool

    @staticmethod
    def of(scores: Any, mask: Any, projective: bool, single_root: bool) -> "Trees":
        """Check and copy the arguments of `best_heads`."""
        scores = as_scores(scores, "scores")
        if scores.ndim not in (2, 3) or scores.shape[-1] != scores.shape[-2] + 1:
            raise ValueError(
                "scores must have the shape (batch, length, length + 1) or (length, length + 1), "
                f"by word and head, not {scores.shape}. If the root has a row too, drop that row."
            )
        shape, length = scores.shape[:-1], scores.shape[-2]
        mask = np.atleast_2d(as_mask(mask, shape))
        tables = np.empty((len(mask), length + 1, length + 1))
        kept, places = np.ones(tables.shape[:2], dtype=bool), np.arange(length + 1)
        tables[:, 1:], kept[:, 1:] = scores, mask
        tables[:, 0] = tables[:, places, places] = tables[~kept] = tables.mT[~kept] = -np.inf
        if not (valid := tables < np.inf).all():
            i, word, head = np.argwhere(~valid)[0]
            where = f"{i}, " * (len(shape) - 1) + f"{word - 1}, {head}"
            raise ValueError(f"scores[{where}] is NaN or +inf.")
        nodes = np.argsort(~kept, axis=1, kind="stable")
        if not (in_order := bool((nodes == places).all())):
            tables = _permuted(tables, nodes)
        kind = bool(projective), bool(single_root)
        return Trees(tables, kept.sum(axis=1), nodes, in_order, mask, shape, *kind)

    def best(self, table: Floats, n: int) -> tuple[Ints, float]:
        """Return the heads in the best tree of a table's first n nodes, and its score or -inf.

        The root and the other nodes have the head -1.
        """
        heads = np.full(len(table), -1)
        if n == 1:
            return heads, 0.0
        arcs, scores = arcs_in(table, n)
        decode = best_projective_tree if self.projective else best_tree
        chosen = decode(n, arcs, scores, self.single_root)
        return heads, write_heads(arcs, scores, chosen, heads) if len(chosen) else -np.inf

    def summed(self, tables: Floats) -> tuple[Floats, Floats]:
        """Return the probability of each arc in these tables, and each one's log sum exp(score)."""
        shares, totals = np.zeros(tables.shape), np.empty(len(tables))
        total = projective_tree_shares if self.projective else tree_shares
        for i, n in enumerate(self.sizes.tolist()):
            totals[i] = total(n, tables[i], self.single_root, shares[i])
        return shares, totals

    def padded(self, tables: Floats) -> Floats:
        """Put such tables in the shape and the order of the scores."""
        if not self.in_order:
            tables = _permuted(tables, self.nodes.argsort(axis=1))
        return tables[:, 1:] if len(self.shape) == 2 else tables[0, 1:]


def _permuted(tables: Floats, order: Ints) -> Floats:
    sentence = np.arange(len(tables))[:, None, None]
    return np.ascontiguousarray(tables[sentence, order[:, :, None], order[:, None, :]])


def best_heads(
    scores: Any, mask: Any = None, *, projective: bool = False, single_root: bool = True
) -> Ints:
    """Find the best tree, by Chu-Liu-Edmonds or by Eisner's algorithm.

    Parameters
    ----------
    scores : array-like of shape (batch, length, length + 1) or (length, length + 1)
        The score of each head for each word. As in CoNLL-U, head 0 is the root and head 1 the
        first word. A score of -inf forbids an arc, and a word's score for itself is ignored.
    mask : array-like of shape (batch, length) or (length,), optional
        True for the words that count. Heads keep their numbers, wherever the others are.
    projective : bool, default=False
        Allow only trees whose arcs do not cross.
    single_root : bool, default=True
        Allow the root only one dependent.

    Returns
    -------
    ndarray of shape (batch, length) or (length,)
        The heads, with -100 outside the mask.

    Examples
    --------
    >>> best_heads([[1, 0, 5], [2, 4, 0]])
    array([2, 0])
    """
    found = n_best_heads(scores, mask, n=1, projective=projective, single_root=single_root)[0]
    return found[..., 0, :]


def n_best_heads(
    scores: Any, mask: Any = None, *, n: int, projective: bool = False, single_root: bool = True
) -> tuple[Ints, Floats]:
    """Find the n best trees, the best first. Each after the first takes a search for each word.

    Parameters
    ----------
    scores, mask : array-like
        As for `best_heads`.
    n : int
        How many to find. If there are fewer, the rest have the heads -100 and the score -inf.
    projective, single_root : bool
        As for `best_heads`.

    Returns
    -------
    heads : ndarray of shape (batch, n, length) or (n, length)
    totals : ndarray of shape (batch, n) or (n,)
    """
    check_n(n)
    trees = Trees.of(scores, mask, projective, single_root)
    size, length = trees.mask.shape
    heads, totals = np.full((size, n, length), NO_LABEL), np.full((size, n), -np.inf)
    for i, nodes in enumerate(trees.sizes):
        table = np.ascontiguousarray(trees.tables[i, :nodes, :nodes])
        for rank, (found, total) in enumerate(_ranked(trees, table, n)):
            heads[i, rank, trees.mask[i]], totals[i, rank] = trees.nodes[i, found], total
    check_totals(totals[:, 0], OUTPUT)
    return (heads, totals) if len(trees.shape) == 2 else (heads[0], totals[0])


def _ranked(trees: Trees, table: Floats, n: int) -> list[tuple[Ints, float]]:
    """Divide the trees that are left by the first word at which they leave the last one found."""
    ranked: list[tuple[Ints, float]] = []
    waiting: list[tuple[float, int, Ints, Floats]] = []
    order = count()

    def offer(part: Floats) -> None:
        heads, total = trees.best(part, len(part))
        if total > -np.inf:
            heapq.heappush(waiting, (-total, next(order), heads[1:], part))

    offer(table)
    while waiting:
        negated, _, heads, part = heapq.heappop(waiting)
        ranked.append((heads, -negated))
        if len(ranked) == n:
            break
        for word, head in enumerate(heads):
            other = part.copy()
            add_cost(other[1:], heads[:word], -np.inf)
            other[word + 1, head] = -np.inf
            offer(other)
        waiting[:] = heapq.nsmallest(n - len(ranked), waiting)
    return ranked


def head_probabilities(
    scores: Any, mask: Any = None, *, projective: bool = False, single_root: bool = True
) -> Floats:
    """Find the probability of each head of each word, by matrix-tree or inside-outside.

    Parameters
    ----------
    scores, mask : array-like
        As for `best_heads`. A tree's probability is in proportion to exp(its score).
    projective, single_root : bool
        As for `best_heads`.

    Returns
    -------
    ndarray of the shape of `scores`
        It is 0 outside the mask.
    """
    trees = Trees.of(scores, mask, projective, single_root)
    shares, totals = trees.summed(trees.tables)
    check_totals(totals, OUTPUT)
    return trees.padded(shares)
