"""The vectors of the nodes of a batch of trees, and what QANTA reads from them."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from neural.training.tensors import Ints

LEAST_NORM = 1e-6  # that a vector is divided by


class Trees(NamedTuple):
    """One run's nodes. All but `source` are as in `Forest`."""

    source: Ints  # the row of `base` that holds the node's own word
    up: Ints
    height: Ints
    relation: Ints


class Nodes(ABC):
    """h_n = f(base_n + sum over children c of h_c W_rel(c)), with f(v) = tanh(v) / |tanh(v)|.

    Tensors have a first dimension for the run. `owners` has the group of each of a run's nodes,
    in rising order.
    """

    @abstractmethod
    def __init__(self, base: Tensor, relations: Tensor, trees: Sequence[Trees]) -> None: ...

    @abstractmethod
    def vectors(self, nodes: Ints) -> Tensor:
        """Of these nodes of the first run."""

    @abstractmethod
    def means(self, owners: Sequence[Ints], count: int) -> Tensor:
        """The mean vector of each of `count` groups."""

    @abstractmethod
    def warp(self, owners: Sequence[Ints], table: Tensor, wrong: Ints, answers: Tensor) -> Tensor:
        """The mean loss of a group's nodes under each of its `answers`.

        `answers` and the sampled `wrong` ones are rows of `table`. An answer is not its own rival.
        """


def warp_weights(violated: Tensor, sampled: Tensor, n_answers: int) -> Tensor:
    """1 + 1/2 + ... + 1/rank, shared among the violators. Their share estimates the rank."""
    rank = violated * (n_answers - 1) / sampled.clamp(min=1)
    return (torch.digamma(rank + 1) + np.euler_gamma).relu() / violated.clamp(min=1)
