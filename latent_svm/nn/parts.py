"""Any `PartsModel` on top of a network.

The network's scores stand where the model's weights would: each row of parts gets one feature of
its own, whose weights are that row's scores. The toolkit's searches and sums then work unchanged.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from sklearn.base import clone
from torch import Tensor

from latent_svm.decoders.padding import check_totals
from latent_svm.inputs.rows import RowGroups
from latent_svm.kernels.arrays import Floats, Groups, Ints, Mask
from latent_svm.nn.loss import Losses, check_settings, not_traced, reduced
from latent_svm.nn.transfer import beside, check_scores, to_host
from latent_svm.parts.labels import allowed_states, cost_guide
from latent_svm.parts.marginals import add_features, sum_outputs
from latent_svm.parts.model import PartsModel, best_outputs
from latent_svm.parts.packing import OFF, Block, PackedParts, check_blocks, pack, tables_of
from latent_svm.parts.scoring import FREE, Guide, restricted
from latent_svm.parts.search import check_obeyed, first_block, search
from latent_svm.solver.terms import CsrRows

# Networks often mask by -1e9 or the least float, beside which the other scores would round away.
_FORBIDDING = -1e6
_IMPOSSIBLE = "y[{}] is impossible: the model forbids it, or it scores -inf."


class PartsLayer(torch.nn.Module):
    """A loss and a decoder for any `PartsModel`, whose parts a network scores.

    The network scores the blocks that have features. Those without, such as a chain's transitions,
    are the layer's own weights. Unknown labels and latent states are inferred.

    Parameters
    ----------
    model : PartsModel
        The structure, with its costs. The layer keeps a copy.
    X, y
        Training data as the model takes them, from which it learns its labels. Here and later, the
        features in X serve only to count the parts.
    loss : {"hinge", "likelihood"}, default="hinge"
        The likelihood needs a model with ``marginals``.
    reduction : {"mean", "sum", "token_mean", "none"}, default="mean"
        As for `ChainLayer`. The tokens are the parts of the first block.

    Attributes
    ----------
    widths : list of int
        For each block with features, the number of scores that each of its rows needs.
    weights : ParameterList
        The weights of each block without features.
    """

    def __init__(
        self, model: PartsModel, X: Any, y: Any, loss: str = "hinge", reduction: str = "mean"
    ) -> None:
        super().__init__()
        check_settings(loss, reduction)
        self.loss, self.reduction = loss, reduction
        if not isinstance(model, PartsModel):
            raise TypeError(f"model must be a PartsModel, not {type(model).__name__}.")
        self.model = clone(model)
        self.model.initialize(X, y)
        blocks = self.model.blocks()
        check_blocks(blocks)
        if loss == "likelihood":
            self._marginals()
        self.widths = [block.columns for block in blocks if block.features is not None]
        self.weights = torch.nn.ParameterList(
            torch.zeros(block.columns) for block in blocks if block.features is None
        )

    @not_traced
    def forward(
        self, scores: Tensor | Sequence[Tensor], X: Any, y: Any, sample_weight: Any = None
    ) -> Tensor:
        """Compute the loss, which is to be minimised.

        Parameters
        ----------
        scores : Tensor of shape (rows, width), or a list with one for each of `widths`
            The scores of a block's rows, with the samples end to end. A state is forbidden
            by -inf, or by any score of -1e6 or less.
        X, y
            The batch, as the model takes it.
        sample_weight : array-like of shape (batch,), optional
            A factor for each sample's loss.

        Returns
        -------
        Tensor
        """
        check_settings(self.loss, self.reduction)  # they may have been set anew
        inputs = self._inputs(scores)
        *arrays, weights = to_host(*inputs, sample_weight)
        batch = _Batch.of(self.model, X, arrays)
        first = batch.blocks[0]
        offsets = batch.packed.first_row[0] * first.parts_per_row
        costs = cost_guide(first, offsets, self.model.to_states(X, y), self.model.costs(), None)
        agreeing = restricted(costs.labels, allowed_states(first))
        true = batch.best(agreeing, _IMPOSSIBLE)
        if self.loss == "hinge":
            losses = _hinge(batch, true, costs)
        else:
            losses = _likelihood(batch, self._marginals(), agreeing)
        check_totals(losses.values, "output")
        return reduced(losses, inputs, self.reduction, sample_weight, weights)

    @not_traced
    def decode(self, scores: Tensor | Sequence[Tensor], X: Any) -> Any:
        """Return each sample's best output, in the form of y."""
        batch = _Batch.of(self.model, X, to_host(*self._inputs(scores)))
        batch.check_possible()
        return best_outputs(self.model, X, batch.packed, batch.w, 1)[0]

    @not_traced
    def probabilities(self, scores: Tensor | Sequence[Tensor], X: Any) -> Tensor:
        """Return the probabilities of the first block's states, in the shape of its scores."""
        inputs = self._inputs(scores)
        batch = _Batch.of(self.model, X, to_host(*inputs))
        batch.check_possible()
        _, shares = sum_outputs(self._marginals(), batch.packed, batch.w, batch.samples, FREE, 1)
        total = batch.expected(shares, np.ones(len(shares)))
        return beside(batch.by_block(total)[0], inputs[0])

    def _marginals(self) -> Any:
        if (marginals := getattr(self.model, "marginals", None)) is None:
            name = type(self.model).__name__
            raise ValueError(f"{name} has no marginals, so it offers only the hinge and decode.")
        return marginals

    def _inputs(self, scores: Any) -> list[Tensor]:
        """List a tensor for each block."""
        given = list(scores) if isinstance(scores, list | tuple) else [scores]
        if len(given) != len(self.widths):
            raise ValueError(
                f"scores must hold {len(self.widths)} tensors, one for each block with features, "
                f"not {len(given)}."
            )
        for tensor in given:
            check_scores(tensor, "scores", "rows", "width")
        theirs, own = iter(given), iter(self.weights)
        return [next(own if block.features is None else theirs) for block in self.model.blocks()]


@dataclass(frozen=True)
class _Batch:
    """The samples' parts, with all the scores end to end as weights."""

    model: PartsModel
    blocks: list[Block]
    packed: PackedParts
    w: Floats
    forbidden: Mask
    samples: Ints

    @staticmethod
    def of(model: PartsModel, X: Any, scores: Sequence[Any]) -> "_Batch":
        blocks = list(model.blocks())
        tables = tables_of(blocks, model.parts(X))
        for b, block in enumerate(blocks):
            if block.features is not None:
                n = int(tables[b].offsets[-1])
                if scores[b].shape != (n, block.columns):
                    raise ValueError(
                        f"For this X, the scores of block {b} must have the shape "
                        f"{(n, block.columns)}, not {scores[b].shape}."
                    )
                rows = CsrRows(np.arange(n + 1), np.arange(n, dtype=np.uint32), np.ones(n))
                tables[b] = RowGroups(rows, tables[b].offsets, n)
                blocks[b] = block._replace(features=n, pairs=None)
        packed = pack(blocks, tables, model.layout(X))
        w = np.concatenate([own.ravel() for own in scores], dtype=np.float64)
        if not w.max(initial=0.0) < np.inf:
            raise ValueError("The scores or the layer's weights hold NaN or +inf.")
        if (forbidden := w <= _FORBIDDING).any():  # a model's decoder need not cope with infinities
            costs = model.costs()
            largest = np.abs(w[~forbidden]).max(initial=10.0) + (
                0 if costs is None else np.max(costs)
            )
            w[forbidden] = -4 * largest * np.diff(packed.first_part).max()
        return _Batch(model, blocks, packed, w, forbidden, np.arange(len(packed.first_part) - 1))

    def best(self, guide: Guide, failure: str) -> tuple[Ints, Ints, Groups]:
        """Give the best outputs' places in `w`, each one's sample, and the first block's states."""
        found, _ = search(self.model.decode, self.packed, self.w, self.samples, guide)
        labels = first_block(self.packed, found)
        if guide.binding:
            check_obeyed(guide, labels, failure)
        places, owners, before, first_weight = [], [], found.offsets[:-1].copy(), 0
        for block, first_row in zip(self.blocks, self.packed.first_row, strict=True):
            first = (first_row - first_row[0]) * block.parts_per_row
            parts, owner = np.arange(first[-1]), np.repeat(self.samples, np.diff(first))
            states = found.values[before[owner] + parts - first[owner]]
            slots = parts % block.parts_per_row if block.features is None else parts
            places.append((first_weight + slots * block.states + states)[states != OFF])
            owners.append(owner[states != OFF])
            before, first_weight = before + np.diff(first), first_weight + block.size
        place, sample = np.concatenate(places), np.concatenate(owners)
        if self.forbidden[place].any():
            raise ValueError(failure.format(sample[self.forbidden[place]].min()))
        return place, sample, labels

    def check_possible(self) -> None:
        if self.forbidden.any():
            self.best(FREE, "Every output for X[{}] scores -inf.")

    def expected(self, shares: Groups, weights: Floats) -> Floats:
        total = np.zeros(len(self.w))
        add_features(self.packed, self.samples, shares.values, weights, total)
        return np.where(self.forbidden, 0.0, total)

    def by_block(self, values: Floats) -> list[Floats]:
        """Give an array like `w` the shapes of the scores and the layer's weights."""
        pieces = np.split(values, np.cumsum([block.size for block in self.blocks])[:-1])
        return [
            piece if block.features is None else piece.reshape(-1, block.columns)
            for block, piece in zip(self.blocks, pieces, strict=True)
        ]


def _hinge(batch: _Batch, true: tuple[Ints, Ints, Groups], costs: Guide) -> Losses:
    places, owners, labels = batch.best(costs, "The search found no finite output for X[{}].")
    signs = np.repeat([1.0, -1.0], [len(places), len(true[0])])
    places, owners = np.concatenate([places, true[0]]), np.concatenate([owners, true[1]])
    values = np.zeros(len(batch.samples))
    np.add.at(values, owners, signs * batch.w[places])
    by_part = costs.table[costs.labels, labels.values]
    np.add.at(values, np.repeat(batch.samples, np.diff(labels.offsets)), by_part)
    signs *= values[owners] > 0  # an inexact search may find less than the truth

    def gradients(weights: Floats) -> list[Floats]:
        total = np.zeros(len(batch.w))
        np.add.at(total, places, signs * weights[owners])
        return batch.by_block(total)

    return Losses(np.maximum(values, 0.0), gradients, len(by_part))


def _likelihood(batch: _Batch, marginals: Any, agreeing: Guide) -> Losses:
    (rival, shares), (true, true_shares) = (
        sum_outputs(marginals, batch.packed, batch.w, batch.samples, guide, 1)
        for guide in (FREE, agreeing)
    )
    difference = Groups(shares.values - true_shares.values, shares.offsets)
    return Losses(
        np.maximum(rival - true, 0.0),
        lambda weights: batch.by_block(batch.expected(difference, weights)),
        len(agreeing.labels),
    )
