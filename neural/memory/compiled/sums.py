"""Sums over a sentence's terms, and their gradients. Terms count from 1, and 0 is padding."""

from typing import Any

from neural.training.jit import Numbers, add_to, leaf
from neural.training.tensors import Ints


@leaf
def add_rows(table: Numbers, sentence: Ints, total: Numbers) -> None:
    for term in sentence:
        if term:
            add_to(total, table[term - 1])


@leaf
def add_to_rows(table: Numbers, sentence: Ints, values: Numbers) -> None:
    for term in sentence:
        if term:
            add_to(table[term - 1], values)


@leaf
def sum_of_entries(vector: Numbers, sentence: Ints) -> Any:
    total = vector.dtype.type(0)
    for term in sentence:
        if term:
            total += vector[term - 1]
    return total


@leaf
def add_to_entries(vector: Numbers, sentence: Ints, value: float) -> None:
    for term in sentence:
        if term:
            vector[term - 1] += value
