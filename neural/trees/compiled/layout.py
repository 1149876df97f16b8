"""The order in which a batch's nodes are computed."""

from typing import NamedTuple

import numpy as np

from neural.training.tensors import Ints
from neural.trees.nodes import Trees


class Layout(NamedTuple):
    """Leaves with one word and one relation share a *place*; any other node has its own.

    Places are sorted by height and then relation. A *group* is those with both the same.
    """

    place: Ints  # by node
    source: Ints  # by place
    node: Ints  # the nodes, sorted by place
    parent: Ints  # of each of those: a place, or -1
    first_node: Ints  # by place: its range of `node` and `parent`
    relation: Ints  # by group
    first_place: Ints  # by group


def layout_of(trees: Trees) -> Layout:
    source, up, height, relation = trees
    every, kinds = np.arange(len(up)), relation.max() + 1
    group = height * kinds + relation
    key = group * max(len(up), source.max() + 1) + np.where(height == 0, source, every)
    node = np.sort(key * len(up) + every) % len(up)  # a stable argsort, but quicker
    first_node, place = _starts(key[node]), np.empty_like(node)
    place[node] = np.repeat(np.arange(len(first_node) - 1), np.diff(first_node))
    parent = np.where(up != 0, place[every + up], -1)[node]
    of_place = node[first_node[:-1]]
    first_place = _starts(group[of_place])
    relations = relation[of_place[first_place[:-1]]]
    return Layout(place, source[of_place], node, parent, first_node, relations, first_place)


def _starts(values: Ints) -> Ints:
    """Where each run of equal values begins, and then their end."""
    return np.flatnonzero(np.concatenate([[True], values[1:] != values[:-1], [True]]))
