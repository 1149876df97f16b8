"""The vector of each place, with a matrix product for each group, and its gradient."""

from typing import Any

import numpy as np
import scipy.linalg  # noqa: F401  numba multiplies with its BLAS, which must be loaded to be limited
import torch
from threadpoolctl import ThreadpoolController
from torch import Tensor

from neural.training.jit import Numbers, add_to, as_arrays, kernel, leaf
from neural.trees.compiled.layout import Layout
from neural.trees.compiled.tanh import tanh_in_place
from neural.trees.nodes import LEAST_NORM

# The products are small, and idle threads of the BLAS would take the cores from torch's.
_BLAS = ThreadpoolController().select(user_api="blas")


class Compose(torch.autograd.Function):
    """From one run's `base` and `relations` to a row for each place."""

    @staticmethod
    def forward(context: Any, base: Tensor, relations: Tensor, layout: Layout) -> Tensor:
        h = base.index_select(0, torch.from_numpy(layout.source))
        sums, matrices = as_arrays(h, relations)
        norms = np.empty(len(sums), sums.dtype)
        with _BLAS.limit(limits=1):
            _pass_up(layout, norms, sums, matrices)
        context.save_for_backward(h, relations)
        context.norms, context.layout, context.words = norms, layout, len(base)
        return h

    @staticmethod
    def backward(context: Any, *outer: Tensor) -> tuple[Tensor, Tensor, None]:
        h, relations = context.saved_tensors
        of_base, of_relations = h.new_zeros(context.words, h.shape[1]), h.new_zeros(relations.shape)
        tensors = (outer[0], h, relations, of_base, of_relations)
        with _BLAS.limit(limits=1):
            _pass_down(context.layout, context.norms, *as_arrays(*tensors))
        return of_base, of_relations, None


@kernel
def _pass_up(layout: Layout, norms: Numbers, h: Numbers, relations: Numbers) -> None:
    """Group by group, turn the sums into vectors, and add their products to their parents' sums."""
    room = _room_for_a_group(layout, h)
    for group, relation in enumerate(layout.relation):
        a, b = layout.first_place[group], layout.first_place[group + 1]
        _activate(h[a:b], norms[a:b])
        _add_to_parents(layout, a, np.dot(h[a:b], relations[relation], room[: b - a]), h)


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
    of_sums, room = np.empty(h.shape, h.dtype), _room_for_a_group(layout, h)
    of_one = np.empty(relations.shape[1:], h.dtype)
    for group in range(len(layout.relation) - 1, -1, -1):
        a, b = layout.first_place[group], layout.first_place[group + 1]
        above, relation = room[: b - a], layout.relation[group]
        _sum_over_parents(layout, a, of_sums, above)
        add_to(of_relations[relation].reshape(-1), np.dot(h[a:b].T, above, of_one).reshape(-1))
        np.dot(above, relations[relation].T, of_sums[a:b])
        _through_activation(h[a:b], norms[a:b], outer[a:b], of_sums[a:b])
    _add_to_sources(layout, of_sums, of_base)


@kernel
def _room_for_a_group(layout: Layout, h: Numbers) -> Numbers:
    return np.empty((np.diff(layout.first_place).max(), h.shape[1]), h.dtype)


@leaf
def _activate(sums: Numbers, norms: Numbers) -> None:
    """In place, tanh(v) / |tanh(v)| of each row. `norms` gets the divisors."""
    tanh_in_place(sums)
    for p in range(len(sums)):
        own, square = sums[p], sums.dtype.type(0)
        for f in range(len(own)):
            square += own[f] * own[f]
        norms[p] = max(np.sqrt(square), LEAST_NORM)
        scale = sums.dtype.type(1) / norms[p]
        for f in range(len(own)):
            own[f] *= scale


@leaf
def _through_activation(h: Numbers, norms: Numbers, outer: Numbers, gradients: Numbers) -> None:
    """Add `outer` to the gradients by the vectors, and turn them into those by the sums."""
    for p in range(len(h)):
        own, g, along = h[p], gradients[p], h.dtype.type(0)
        add_to(g, outer[p])
        for f in range(len(own)):
            along += g[f] * own[f]
        norm, scale = norms[p], h.dtype.type(1) / norms[p]
        for f in range(len(own)):
            g[f] = (g[f] - along * own[f]) * (scale - norm * own[f] * own[f])


@leaf
def _add_to_parents(layout: Layout, first: int, products: Numbers, h: Numbers) -> None:
    """`products` are those of the places from `first` on."""
    for k in range(len(products)):
        for node in range(layout.first_node[first + k], layout.first_node[first + k + 1]):
            if layout.parent[node] >= 0:
                add_to(h[layout.parent[node]], products[k])


@leaf
def _sum_over_parents(layout: Layout, first: int, values: Numbers, sums: Numbers) -> None:
    """`sums` are those of the places from `first` on."""
    for k in range(len(sums)):
        sums[k].fill(0)
        for node in range(layout.first_node[first + k], layout.first_node[first + k + 1]):
            if layout.parent[node] >= 0:
                add_to(sums[k], values[layout.parent[node]])


@leaf
def _add_to_sources(layout: Layout, values: Numbers, sums: Numbers) -> None:
    for p in range(len(values)):
        add_to(sums[layout.source[p]], values[p])
