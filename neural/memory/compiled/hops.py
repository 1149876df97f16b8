"""The memories that the hops pick."""

import numpy as np
import torch
from torch import Tensor

from neural.memory.compiled.sums import add_rows, add_to_entries, sum_of_entries
from neural.memory.stories import Stories
from neural.training.jit import Numbers, as_arrays, kernel, leaf
from neural.training.tensors import Ints


def picks_and_bags(fits: Tensor, data: Stories, rows: Ints) -> tuple[Tensor, Tensor]:
    """For each row: the age picked at each hop, or -1; and each sentence of x as a bag of terms."""
    hops, size, _ = fits.shape
    [table] = as_arrays(fits)
    picks = np.empty((len(rows), hops), np.int64)
    bags = np.zeros((len(rows), 1 + hops, size), table.dtype)
    _hop(table, data.terms.numpy(), data.sentences_on_host[rows], data.sizes[rows], picks, bags)
    return torch.from_numpy(picks), torch.from_numpy(bags)


@kernel
def _hop(
    fits: Numbers, terms: Ints, sentences: Ints, sizes: Ints, picks: Ints, bags: Numbers
) -> None:
    x = np.empty(fits.shape[2], fits.dtype)
    for i in range(len(sentences)):
        memory, given, last = sentences[i, 1 : 1 + sizes[i]], terms[sentences[i, 0]], -1
        add_to_entries(bags[i, 0], given, 1)
        x.fill(0)
        for hop in range(len(fits)):
            add_rows(fits[hop], given, x)
            picks[i, hop] = last = _tournament(x, terms, memory, last)
            given = terms[memory[last] if last >= 0 else 0]
            add_to_entries(bags[i, 1 + hop], given, 1)


@leaf
def _tournament(x: Numbers, terms: Ints, memory: Ints, last: int) -> int:
    """x ends with the weights of older(x, y), older(x, y') and older(y, y'). y is the holder."""
    winner, held = -1, -np.inf
    of_holder, of_rival, of_order = x[-3], x[-2], x[-1]
    for age in range(len(memory) - 1, -1, -1):
        fit, before = sum_of_entries(x, terms[memory[age]]), np.sign(last - age)
        if fit - of_rival * before > held:
            winner, held = age, fit + of_holder * before + of_order
    return winner
