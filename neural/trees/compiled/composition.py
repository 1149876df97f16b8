"""The vector of each place, with a matrix product for each group, and its gradient."""

from itertools import pairwise
from typing import Any

import numpy as np
import scipy.linalg  # noqa: F401  numba multiplies with its BLAS, which must be loaded to be limited
import torch
from threadpoolctl import ThreadpoolController
from torch import Tensor

from neural.trees.compiled.jit import Numbers, kernel
from neural.trees.compiled.layout import Layout
from neural.trees.nodes import LEAST_NORM

# The products are small, and idle threads of the BLAS would take the cores from torch's.
_BLAS = ThreadpoolController().select(user_api="blas")


class Compose(torch.autograd.Function):
    """From one run's `base` and `relations` to a row for each place."""

    @staticmethod
    def forward(context: Any, base: Tensor, relations: Tensor, layout: Layout) -> Tensor:
        h = base.index_select(0, torch.from_numpy(layout.source))
        sums, matrices = h.numpy(), relations.detach().contiguous().numpy()
        norms = np.empty(len(sums), sums.dtype)
        with _BLAS.limit(limits=1):
            for first, end in pairwise(layout.first_group.tolist()):
                level = sums[layout.first_place[first] : layout.first_place[end]]
                np.tanh(level, out=level)  # numba's is not vectorised
                _pass_up(sums, norms, matrices, layout, first, end)
        context.save_for_backward(h, relations)
        context.norms, context.layout, context.words = norms, layout, len(base)
        return h

    @staticmethod
    def backward(context: Any, *outer: Tensor) -> tuple[Tensor, Tensor, None]:
        h, relations = context.saved_tensors
        of_base, of_relations = h.new_zeros(context.words, h.shape[1]), h.new_zeros(relations.shape)
        tensors = (outer[0], h, relations, of_base, of_relations)
        with _BLAS.limit(limits=1):
            arrays = (own.detach().contiguous().numpy() for own in tensors)
            _pass_down(context.layout, context.norms, *arrays)
        return of_base, of_relations, None


@kernel
def _pass_up(
    h: Numbers, norms: Numbers, relations: Numbers, layout: Layout, first: int, end: int
) -> None:
    """Give these groups' vectors the length 1, and add their products to their parents' sums."""
    d = h.shape[1]
    for group in range(first, end):
        a, b = layout.first_place[group], layout.first_place[group + 1]
        for p in range(a, b):
            own, square = h[p], h.dtype.type(0)
            for f in range(d):
                square += own[f] * own[f]
            norms[p] = max(np.sqrt(square), LEAST_NORM)
            scale = h.dtype.type(1 / norms[p])
            for f in range(d):
                own[f] *= scale
        products = np.dot(h[a:b], relations[layout.relation[group]])
        for p in range(a, b):
            for parent in layout.parent[layout.first_node[p] : layout.first_node[p + 1]]:
                if parent >= 0:
                    _add(products[p - a], h[parent])


@kernel
def _pass_down(
    layout: Layout,
    norms: Numbers,
    outer: Numbers,
    h: Numbers,
    relations: Numbers,
    of_base: Numbers,
    of_relations: Numbers,
) -> None:
    """From the gradient by each vector, add up those by `base` and by `relations`."""
    d, of_sums = h.shape[1], np.empty(h.shape, h.dtype)
    for group in range(len(layout.relation) - 1, -1, -1):
        a, b = layout.first_place[group], layout.first_place[group + 1]
        above, relation = np.zeros((b - a, d), h.dtype), layout.relation[group]
        for p in range(a, b):
            for parent in layout.parent[layout.first_node[p] : layout.first_node[p + 1]]:
                if parent >= 0:
                    _add(of_sums[parent], above[p - a])
        _add(np.dot(h[a:b].T, above).reshape(-1), of_relations[relation].reshape(-1))
        of_vectors = np.dot(above, relations[relation].T)
        for p in range(a, b):
            own, g, out, along = h[p], of_vectors[p - a], of_sums[p], h.dtype.type(0)
            _add(outer[p], g)
            for f in range(d):
                along += g[f] * own[f]
            norm, scale = norms[p], h.dtype.type(1 / norms[p])
            for f in range(d):
                out[f] = (g[f] - along * own[f]) * (scale - norm * own[f] * own[f])
            _add(out, of_base[layout.source[p]])


@kernel
def _add(values: Numbers, to: Numbers) -> None:
    for f in range(len(values)):
        to[f] += values[f]
