"""A linear chain on top of a network."""

from collections.abc import Callable, Sequence
from functools import partial
from numbers import Integral
from typing import Any

import numpy as np
import torch
from torch import Tensor

from latent_svm.decoders.chains import (
    OUTPUT,
    Chains,
    best_tags,
    legal_transitions,
    n_best_tags,
    tag_probabilities,
)
from latent_svm.decoders.padding import check_totals, labels_within
from latent_svm.inference.chain_batches import add_cost, add_paths, score_paths
from latent_svm.inference.chains import add_shares, forward
from latent_svm.kernels.arrays import Floats, Ints
from latent_svm.nn.loss import Losses, check_settings, not_traced, reduced
from latent_svm.nn.transfer import beside, check_scores, to_host

# Each sequence's total, and a function that adds its weighted gradient by state and by move.
_Term = tuple[Floats, Callable[[Floats, Floats, Floats], None]]


class ChainLayer(torch.nn.Module):
    """A loss and a decoder for sequences of tags, with learned transitions.

    Parameters
    ----------
    tags : int or sequence of str
        The number of tags, or their names. Names such as ``B-PER`` bring their scheme's rules.
    loss : {"likelihood", "hinge"}, default="likelihood"
        The CRF's negative log likelihood, or the structured hinge.
    reduction : {"mean", "sum", "token_mean", "none"}, default="mean"
        The sum of the weighted losses is divided by the number of sequences, by 1, or by the
        number of positions within the mask. With "none" there is a loss for each sequence.
    cost : float, default=1.0
        The margin that the hinge asks for each wrong tag.
    scheme : str, default="auto"
        The names' scheme, as for `latent_svm.decoders.legal_transitions`.
    allowed : array-like of bool, optional
        Whether tag b may follow tag a, at (a, b). It may have one more row for the first tag of a
        sequence, and column for the last. These rules join the scheme's.

    Attributes
    ----------
    transitions : Parameter of shape (tags, tags)
        The score of tag a followed by tag b. It starts at 0.
    start_transitions, end_transitions : Parameter of shape (tags,)
        The score of each tag as the first, and as the last. All three are named as in pytorch-crf,
        so `load_state_dict` takes its weights.

    Examples
    --------
    >>> layer = ChainLayer(["O", "B-PER", "I-PER"])
    >>> layer.decode(torch.tensor([[[0.0, 1.0, 2.0], [0.0, 0.0, 1.0]]]))
    tensor([[1, 2]])
    """

    def __init__(
        self,
        tags: int | Sequence[str],
        loss: str = "likelihood",
        reduction: str = "mean",
        *,
        cost: float = 1.0,
        scheme: str = "auto",
        allowed: Any = None,
    ) -> None:
        super().__init__()
        check_settings(loss, reduction, cost)
        self.loss, self.reduction, self.cost = loss, reduction, cost
        self.tags = _names_of(tags)
        k = len(self.tags)
        legal = legal_transitions(self.tags, scheme)
        if allowed is not None:
            allowed = np.asarray(to_host(allowed)[0])
            if allowed.dtype != bool or allowed.shape not in ((k, k), legal.shape):
                raise ValueError(f"allowed must hold booleans, of shape {(k, k)} or {legal.shape}.")
            legal[: len(allowed), : len(allowed)] &= allowed
        self._rules = None if legal.all() else np.where(legal, 0.0, -np.inf)
        self.start_transitions = torch.nn.Parameter(torch.zeros(k))
        self.end_transitions = torch.nn.Parameter(torch.zeros(k))
        self.transitions = torch.nn.Parameter(torch.zeros(k, k))

    def reset_parameters(self) -> None:
        """Set all transitions to 0."""
        for parameter in self.parameters():
            torch.nn.init.zeros_(parameter)

    def extra_repr(self) -> str:
        """Describe the settings, for `repr`."""
        return f"{len(self.tags)}, loss={self.loss!r}, reduction={self.reduction!r}"

    @not_traced
    def forward(
        self, scores: Tensor, tags: Any, mask: Any = None, sample_weight: Any = None
    ) -> Tensor:
        """Compute the loss, which is to be minimised.

        Parameters
        ----------
        scores : Tensor of shape (batch, length, tags)
            The score of each tag at each position, where -inf forbids it.
        tags : Tensor of shape (batch, length)
            The true tags. A position with -100 is in the chain, but its tag is unknown.
        mask : Tensor of shape (batch, length), optional
            True for the positions that count. The chain passes over the others, wherever they are.
        sample_weight : array-like of shape (batch,), optional
            A factor for each sequence's loss.

        Returns
        -------
        Tensor
            It is on the scores' device, and has 32 bits unless they have 64.
        """
        check_settings(self.loss, self.reduction, self.cost)  # they may have been set anew
        inputs = self._inputs(scores)
        arguments, (tags, weights) = self._on_host(inputs, mask, tags, sample_weight)
        losses = self._losses(Chains.of(**arguments), np.asarray(tags))
        return reduced(losses, inputs, self.reduction, sample_weight, weights)

    @not_traced
    def decode(self, scores: Tensor, mask: Any = None) -> Tensor:
        """Return the best tags, of shape (batch, length), with -100 outside the mask."""
        return beside(best_tags(**self._on_host(self._inputs(scores), mask)[0]), scores)

    @not_traced
    def n_best(self, scores: Tensor, mask: Any = None, *, n: int) -> tuple[Tensor, Tensor]:
        """Return the n best sequences, of shape (batch, n, length), and their scores.

        If there are fewer, the rest have the tags -100 and the score -inf.
        """
        tags, totals = n_best_tags(**self._on_host(self._inputs(scores), mask)[0], n=n)
        return beside(tags, scores), beside(totals, scores)

    @not_traced
    def probabilities(self, scores: Tensor, mask: Any = None) -> Tensor:
        """Return each tag's probability at each position. They carry no gradient.

        Only the likelihood trains them to be calibrated.
        """
        return beside(tag_probabilities(**self._on_host(self._inputs(scores), mask)[0]), scores)

    def _inputs(self, scores: Tensor) -> tuple[Tensor, ...]:
        check_scores(scores, "scores", "batch", "length", "tags")
        if scores.shape[2] != len(self.tags):
            raise ValueError(
                f"scores must have the shape (batch, length, {len(self.tags)}), not "
                f"{tuple(scores.shape)}."
            )
        return scores, self.transitions, self.start_transitions, self.end_transitions

    def _on_host(
        self, inputs: Sequence[Tensor], mask: Any, *others: Any
    ) -> tuple[dict[str, Any], list[Any]]:
        """Give the decoders' arguments, under the layer's rules, and the other values as arrays."""
        scores, moves, start, end, mask, *rest = to_host(*inputs, mask, *others)
        if (rules := self._rules) is not None:
            moves, start, end = (
                moves + rules[:-1, :-1],
                start + rules[-1, :-1],
                end + rules[:-1, -1],
            )
        return {
            "scores": scores,
            "transitions": moves,
            "mask": mask,
            "start": start,
            "end": end,
        }, rest

    def _losses(self, chains: Chains, tags: Any) -> Losses:
        truth, all_known = labels_within(tags, chains.mask, len(self.tags), "tags")
        term = _best if self.loss == "hinge" else _summed
        if all_known:
            true, add_true = _given(chains, truth)
        else:
            true, add_true = term(chains, _agreeing(chains, truth))
        if len(true) and true[true.argmin()] == -np.inf:
            raise ValueError(self._why_impossible(chains, truth, int(true.argmin())))
        if self.loss == "hinge":
            add_cost(chains.rows, truth, float(self.cost))
        rival, add_rival = term(chains, chains.rows)
        values = np.abs(rival - true)  # only rounding or overflow makes it negative
        check_totals(values, OUTPUT)

        def gradients(weights: Floats) -> Sequence[Floats]:
            by_state, by_move = chains.zeros()
            add_rival(weights, by_state, by_move)
            add_true(-weights, by_state, by_move)
            by_state, start, end = chains.padded(by_state)
            return by_state, by_move, start, end

        return Losses(values, gradients, len(truth))

    def _why_impossible(self, chains: Chains, truth: Ints, i: int) -> str:
        """Name the first position that no path with the true tags can reach."""
        own = slice(chains.offsets[i], chains.offsets[i + 1])
        rows = _agreeing(chains, truth)[own]
        forward(rows, chains.moves)
        t = int((rows.max(axis=1) == -np.inf).argmax())
        names = [self.tags[tag] if tag >= 0 else "an unknown tag" for tag in truth[own]]
        place = f"after {names[t - 1]}" if t else "at the start"
        place += " and at the end" if t == len(rows) - 1 else ""
        return (
            f"tags[{i}, {np.flatnonzero(chains.mask[i])[t]}] is impossible: {names[t]} {place} is "
            "forbidden or scores -inf. Correct the tag, make it -100, or change the layer's scheme."
        )


def _names_of(tags: Any) -> list[str]:
    if isinstance(tags, Integral):
        tags = [f"tag {k}" for k in range(int(tags))]
    is_ordered = isinstance(tags, Sequence | np.ndarray) and not isinstance(tags, str)
    names = list(tags) if is_ordered else []
    if not names or not all(isinstance(n, str) for n in names) or len({*names}) < len(names):
        raise ValueError("tags must be a number from 1, or a list of distinct names.")
    return [str(name) for name in names]


def _agreeing(chains: Chains, truth: Ints) -> Floats:
    rows = chains.rows.copy()
    add_cost(rows, truth, -np.inf)
    return rows


def _given(chains: Chains, path: Ints) -> _Term:
    totals = np.empty(len(chains.mask))
    score_paths(chains.rows, chains.offsets, chains.moves, path, totals)
    return totals, partial(add_paths, chains.offsets, path)


def _best(chains: Chains, rows: Floats) -> _Term:
    path, totals = chains.best(rows)
    return totals, partial(add_paths, chains.offsets, path)


def _summed(chains: Chains, rows: Floats) -> _Term:
    sums, totals = chains.summed(rows)
    return totals, partial(add_shares, chains.offsets, chains.moves, *sums)
