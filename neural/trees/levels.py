"""The vectors of a whole forest's nodes, a level at a time.

Nodes are sorted by height and then relation, so each level is a slice. On a GPU it is the number of
operations that costs, so each relation's nodes are padded to whole blocks, and a level is one
batched product.

The backward pass is written out: autograd would spend longer recording these many small steps than
taking them.
"""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from neural.training.tensors import Ints, placed
from neural.trees.nodes import LEAST_NORM

_BLOCK = 32  # nodes


def heights(parent: Ints) -> Ints:
    """Of each node above its deepest leaf. A root's parent is -1."""
    height, level = np.zeros(len(parent), dtype=np.int64), np.arange(len(parent))
    for step in range(1, len(parent) + 1):
        level = np.unique(parent[level])
        if not len(level := level[level >= 0]):
            break
        height[level] = step
    return height


class Levels(NamedTuple):
    """The order in which a forest's nodes are computed."""

    place: Ints  # of each node in that order
    parent: Tensor  # by place; that of a root, or of padding, is one past the end
    spans: list[tuple[int, int]]  # of the levels
    relation: Tensor  # by block

    def matrices(self, relations: Tensor) -> Sequence[Tensor]:
        """By level, the matrix of each block."""
        sizes = [(b - a) // _BLOCK for a, b in self.spans]
        return tuple(relations.index_select(0, self.relation).split(sizes))


def _blocks(rows: Tensor) -> Tensor:
    return rows.view(-1, _BLOCK, rows.shape[1])


def levels_of(up: Ints, height: Ints, relation: Ints, like: Tensor) -> Levels:
    """`up` is the position of each node's head less its own, or 0 for a root."""
    kinds = int(relation.max()) + 1
    key = height * kinds + relation
    counts = np.bincount(key, minlength=(height.max() + 1) * kinds)
    room = -(-counts // _BLOCK) * _BLOCK
    order = np.argsort(key.astype(np.min_scalar_type(len(counts))), kind="stable")
    place = np.empty(len(key), dtype=np.int64)
    place[order] = np.arange(len(key)) + (np.cumsum(room - counts) - room + counts).repeat(counts)
    parent, children = np.full(room.sum(), room.sum()), np.flatnonzero(up)
    parent[place[children]] = place[children + up[children]]
    table = room.reshape(-1, kinds)
    spans = list(pairwise([0, *table.sum(axis=1).cumsum().tolist()]))
    by_block = np.tile(np.arange(kinds), len(table)).repeat(room // _BLOCK)
    return Levels(place, placed(parent, like), spans, placed(by_block, like))


class _Compose(torch.autograd.Function):
    @staticmethod
    def forward(
        context: Any, base: Tensor, source: Tensor, relations: Tensor, levels: Levels
    ) -> Tensor:
        total = torch.nn.functional.pad(base, (0, 0, 0, 1)).index_select(0, source)
        h, norms = torch.empty_like(total), total.new_empty(len(total) - 1, 1)
        matrices = levels.matrices(relations)
        for level, (a, b) in enumerate(levels.spans):
            squashed, norm, own = total[a:b].tanh_(), norms[a:b], h[a:b]
            torch.linalg.vector_norm(squashed, dim=1, keepdim=True, out=norm)
            torch.div(squashed, norm.clamp_(min=LEAST_NORM), out=own)
            products = torch.bmm(_blocks(own), matrices[level]).flatten(0, 1)
            total.index_add_(0, levels.parent[a:b], products)
        h[-1].zero_()
        context.save_for_backward(h, total[:-1], norms, source, relations)
        context.levels, context.bases = levels, len(base)
        return h

    @staticmethod
    def backward(context: Any, *outer: Tensor) -> tuple[Tensor, None, Tensor, None]:
        (h, squashed, norms, source, relations), levels = context.saved_tensors, context.levels
        inner, above = torch.empty_like(h), torch.empty_like(squashed)
        inner[-1].zero_()
        matrices = levels.matrices(relations.mT)
        slope = torch.addcmul(norms.reciprocal(), squashed, h[:-1], value=-1)
        for level, (a, b) in reversed(list(enumerate(levels.spans))):
            own, parents = h[a:b], torch.index_select(inner, 0, levels.parent[a:b], out=above[a:b])
            g = torch.bmm(_blocks(parents), matrices[level]).flatten(0, 1).add_(outer[0][a:b])
            g.addcmul_(own, (g * own).sum(dim=1, keepdim=True), value=-1)
            torch.mul(g, slope[a:b], out=inner[a:b])
        by_block = torch.bmm(_blocks(h[:-1]).mT, _blocks(above))
        change = torch.zeros_like(relations).index_add_(0, levels.relation, by_block)
        of_base = inner.new_zeros(context.bases + 1, h.shape[1]).index_add_(0, source, inner)
        return of_base[:-1], None, change, None


def compose(base: Tensor, source: Ints, relations: Tensor, levels: Levels) -> Tensor:
    """Each node's b is the row `source` of `base`. The result goes by place, and ends in zeros."""
    by_place = np.full(len(levels.parent) + 1, len(base))
    by_place[levels.place] = source
    return _Compose.apply(base, placed(by_place, base), relations, levels)  # type: ignore[no-untyped-call,no-any-return]
