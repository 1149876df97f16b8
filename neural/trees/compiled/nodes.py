"""`Nodes` from the kernels, one run at a time."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import embedding_bag

from neural.training.tensors import Ints, placed
from neural.trees.compiled.composition import Compose
from neural.trees.compiled.hinges import Hinges, Terms
from neural.trees.compiled.layout import layout_of
from neural.trees.nodes import Nodes, Trees, warp_weights


class CompiledNodes(Nodes):
    def __init__(self, base: Tensor, relations: Tensor, trees: Sequence[Trees]) -> None:
        self._layouts = list(map(layout_of, trees))
        self._h: list[Tensor] = list(
            map(Compose.apply, _by_run(base), _by_run(relations), self._layouts)
        )

    def vectors(self, nodes: Ints) -> Tensor:
        return self._h[0][self._layouts[0].place[nodes]]

    def means(self, owners: Sequence[Ints], count: int) -> Tensor:
        found = []
        for h, layout, owner in zip(self._h, self._layouts, owners, strict=True):
            starts = torch.from_numpy(np.searchsorted(owner, np.arange(count)))
            found.append(embedding_bag(torch.from_numpy(layout.place), h, starts, mode="mean"))
        return torch.stack(found)

    def warp(self, owners: Sequence[Ints], table: Tensor, wrong: Ints, answers: Tensor) -> Tensor:
        drawn, found = wrong.shape[1], []
        sampled = table.new_tensor([[drawn], [drawn - 1]])
        weights = warp_weights(torch.arange(drawn + 1).to(table), sampled, table.shape[1]).numpy()
        for run, vectors in enumerate(_by_run(table)):
            h, layout, owner = self._h[run], self._layouts[run], owners[run]
            column = np.full(len(vectors), -1)
            column[wrong[run]] = np.arange(drawn)
            columns = column[answers[run].numpy()]
            terms = Terms(layout.first_node, owner[layout.node], columns, weights)
            sums = Hinges.apply(h, h @ vectors[wrong[run]].T, vectors[answers[run]], terms)  # type: ignore[no-untyped-call]
            sizes = np.bincount(owner, minlength=len(sums)).clip(min=1.0)
            found.append(sums / placed(sizes[:, None], sums))
        return torch.stack(found)


def _by_run(stack: Tensor) -> Sequence[Tensor]:
    """The gradient of `unbind` is a copy, which a lone run can do without."""
    return [stack.squeeze(0)] if len(stack) == 1 else stack.unbind()
