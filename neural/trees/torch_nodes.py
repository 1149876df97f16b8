"""Nodes in torch's own operations, for any device. A stack takes no more of them than one run."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from neural.training.tensors import Ints, padded, placed
from neural.trees.encoder import evened, means, taken
from neural.trees.levels import compose, levels_of
from neural.trees.nodes import Nodes, Trees, warp_weights


class TorchNodes(Nodes):
    """The runs' trees are joined into one forest, in which each run has relations of its own."""

    def __init__(self, base: Tensor, relations: Tensor, trees: Sequence[Trees]) -> None:
        (runs, words, d), sizes = base.shape, [len(own.up) for own in trees]
        source, up, height, relation = map(np.concatenate, zip(*trees, strict=True))
        run = np.repeat(np.arange(runs), sizes)
        levels = levels_of(up, height, relation + relations.shape[1] * run, base)
        h = compose(base.flatten(0, 1), source + words * run, relations.flatten(0, 1), levels)
        by_run = np.split(levels.place, np.cumsum(sizes)[:-1])
        back = placed(padded(by_run, evened(by_run).shape[1], len(h) - 1).ravel(), h)
        self._h = h.index_select(0, back).view(runs, -1, d)  # with zeros for padding

    def vectors(self, nodes: Ints) -> Tensor:
        return self._h[0, placed(nodes, self._h)]

    def means(self, owners: Sequence[Ints], count: int) -> Tensor:
        return means(self._h, owners, count)

    def warp(self, owners: Sequence[Ints], table: Tensor, wrong: Ints, answers: Tensor) -> Tensor:
        h = self._h
        owner, drawn = placed(evened(owners), h), placed(wrong, h)
        rivals, columns = h @ taken(table, drawn).mT, []
        for answer in answers.unbind(2):
            own = (h * taken(taken(table, answer), owner)).sum(dim=2)
            with torch.no_grad():
                others = (drawn[:, None] != answer[..., None]).to(h.dtype)
                violated = (rivals - (own[..., None] - 1)).sign_().relu_()
                count = violated.mul_(taken(others, owner)).sum(dim=2)
                weight = warp_weights(count, others.sum(dim=2).gather(1, owner), table.shape[1])
            columns.append(weight * (count * (1 - own) + (rivals * violated).sum(dim=2)))
        return means(torch.stack(columns, dim=2), owners, answers.shape[1])
