"""A dependency tree on top of a network."""

from dataclasses import replace
from typing import Any

import numpy as np
import torch
from torch import Tensor

from latent_svm.decoders.padding import check_totals, labels_within
from latent_svm.decoders.trees import (
    OUTPUT,
    Trees,
    best_heads,
    head_probabilities,
    n_best_heads,
)
from latent_svm.inference.chain_batches import add_cost
from latent_svm.inference.trees import score_trees
from latent_svm.kernels.arrays import Floats, Ints
from latent_svm.nn.loss import Losses, check_settings, not_traced, reduced
from latent_svm.nn.transfer import beside, check_scores, to_host

_AXES = ("batch", "length", "length + 1")


class TreeLayer(torch.nn.Module):
    """A loss and a decoder for dependency trees. It has no weights of its own.

    Parameters
    ----------
    loss : {"likelihood", "hinge"}, default="likelihood"
        The CRF's negative log likelihood, or the structured hinge.
    reduction : {"mean", "sum", "token_mean", "none"}, default="mean"
        As for `ChainLayer`.
    cost : float, default=1.0
        The margin that the hinge asks for each wrong head.
    projective : bool, default=False
        Allow only trees whose arcs do not cross.
    single_root : bool, default=True
        Allow the root only one dependent.

    Examples
    --------
    >>> TreeLayer().decode(torch.tensor([[[1.0, 0.0, 5.0], [2.0, 4.0, 0.0]]]))
    tensor([[2, 0]])
    """

    def __init__(
        self,
        loss: str = "likelihood",
        reduction: str = "mean",
        *,
        cost: float = 1.0,
        projective: bool = False,
        single_root: bool = True,
    ) -> None:
        super().__init__()
        check_settings(loss, reduction, cost)
        self.loss, self.reduction, self.cost = loss, reduction, cost
        self.projective, self.single_root = projective, single_root

    def extra_repr(self) -> str:
        """Describe the settings, for `repr`."""
        own = f"projective={self.projective}, single_root={self.single_root}"
        return f"loss={self.loss!r}, reduction={self.reduction!r}, {own}"

    @not_traced
    def forward(
        self, scores: Tensor, heads: Any, mask: Any = None, sample_weight: Any = None
    ) -> Tensor:
        """Compute the loss, which is to be minimised.

        Parameters
        ----------
        scores : Tensor of shape (batch, length, length + 1)
            The score of each head for each word, where -inf forbids it. As in CoNLL-U, head 0 is
            the root and head 1 the first word.
        heads : Tensor of shape (batch, length)
            The true heads. A word with -100 is in the tree, but its head is unknown.
        mask : Tensor of shape (batch, length), optional
            True for the words that count. Heads keep their numbers, wherever the others are.
        sample_weight : array-like of shape (batch,), optional
            A factor for each sentence's loss.

        Returns
        -------
        Tensor
            It is on the scores' device, and has 32 bits unless they have 64.
        """
        check_settings(self.loss, self.reduction, self.cost)  # they may have been set anew
        arguments, (heads, weights) = self._on_host(scores, mask, heads, sample_weight)
        losses = self._losses(Trees.of(**arguments), np.asarray(heads))
        return reduced(losses, [scores], self.reduction, sample_weight, weights)

    @not_traced
    def decode(self, scores: Tensor, mask: Any = None) -> Tensor:
        """Return the best heads, of shape (batch, length), with -100 outside the mask."""
        return beside(best_heads(**self._on_host(scores, mask)[0]), scores)

    @not_traced
    def n_best(self, scores: Tensor, mask: Any = None, *, n: int) -> tuple[Tensor, Tensor]:
        """Return the n best trees, of shape (batch, n, length), and their scores.

        If there are fewer, the rest have the heads -100 and the score -inf.
        """
        heads, totals = n_best_heads(**self._on_host(scores, mask)[0], n=n)
        return beside(heads, scores), beside(totals, scores)

    @not_traced
    def probabilities(self, scores: Tensor, mask: Any = None) -> Tensor:
        """Return each head's probability for each word. They carry no gradient."""
        return beside(head_probabilities(**self._on_host(scores, mask)[0]), scores)

    def _on_host(self, scores: Tensor, mask: Any, *others: Any) -> tuple[dict[str, Any], list[Any]]:
        """Give the decoders' arguments, and the other values as arrays."""
        check_scores(scores, "scores", *_AXES)
        array, mask, *rest = to_host(scores, mask, *others)
        kind = {"projective": self.projective, "single_root": self.single_root}
        return {"scores": array, "mask": mask, **kind}, rest

    def _losses(self, trees: Trees, heads: Any) -> Losses:
        known, all_known = labels_within(heads, trees.mask, trees.shape[1] + 1, "heads")
        truth = _by_place(trees, known)
        term = _best if self.loss == "hinge" else Trees.summed
        if all_known:
            true_shares, true = _arcs_of(truth), np.empty(len(truth))
            score_trees(trees.tables, truth, trees.sizes, trees.projective, trees.single_root, true)
        else:
            true_shares, true = term(trees, _with_cost(trees.tables, truth, -np.inf))
        if true.min(initial=0.0) == -np.inf:
            raise ValueError(_why_impossible(trees, truth, int(true.argmin())))
        cost = float(self.cost) if self.loss == "hinge" else 0.0
        shares, rival = term(trees, _with_cost(trees.tables, truth, cost) if cost else trees.tables)
        values = np.abs(rival - true)  # only rounding or overflow makes it negative
        check_totals(values, OUTPUT)
        shares -= true_shares
        each = trees.padded(shares)
        return Losses(values, lambda weights: [each * weights[:, None, None]], len(known))


def _by_place(trees: Trees, known: Ints) -> Ints:
    """Give the place of each node's head in the tables, or -1 if it has none or it is unknown."""
    sentence, word = trees.mask.nonzero()
    place_of = trees.nodes if trees.in_order else trees.nodes.argsort(axis=1)
    places = np.where(known < 0, -1, place_of[sentence, np.maximum(known, 0)])
    if (outside := places >= trees.sizes[sentence]).any():
        k = outside.argmax()
        raise ValueError(f"heads[{sentence[k]}, {word[k]}] is {known[k]}, a word outside the mask.")
    truth = np.full(trees.nodes.shape, -1)
    truth[sentence, place_of[sentence, word + 1]] = places
    return truth


def _with_cost(tables: Floats, truth: Ints, cost: float) -> Floats:
    changed = tables.copy()
    add_cost(changed.reshape(-1, tables.shape[-1]), truth.ravel(), cost)
    return changed


def _arcs_of(heads: Ints) -> Floats:
    arcs = np.zeros((*heads.shape, heads.shape[1]))
    sentence, word = (heads >= 0).nonzero()
    arcs[sentence, word, heads[sentence, word]] = 1.0
    return arcs


def _best(trees: Trees, tables: Floats) -> tuple[Floats, Floats]:
    heads, totals = np.empty(trees.nodes.shape, np.int64), np.empty(len(tables))
    for i, n in enumerate(trees.sizes.tolist()):
        heads[i], totals[i] = trees.best(tables[i], n)
    return _arcs_of(heads), totals


def _why_impossible(trees: Trees, truth: Ints, i: int) -> str:
    """Find the mildest change under which some tree has these heads."""
    n = trees.sizes[i]
    table, any_arc = trees.tables[i, :n, :n], np.where(np.eye(n), -np.inf, 0.0)
    any_arc[0] = -np.inf
    remedies = [
        (table, trees.single_root, "has arcs that cross. To allow that, pass projective=False"),
        (table, False, "gives the root several dependents. To allow that, pass single_root=False"),
        (any_arc, False, "needs an arc that scores -inf"),
    ]
    for scores, single_root, fault in remedies:
        milder = replace(trees, projective=False, single_root=single_root)
        if milder.best(_with_cost(scores, truth[i, :n], -np.inf), n)[1] > -np.inf:
            return f"heads[{i}] {fault}."
    return f"heads[{i}] is not a tree: it has a cycle. Head 0 is the root, and 1 the first word."
