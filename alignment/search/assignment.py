"""The best one-to-one alignment inside one snippet, by shortest augmenting paths.

A word's profit plus a passage word's price is never less than the score of their pair, and equals
it for the chosen pairs. Each word starts with its best pair, and needs a path only if it collides.
"""

from functools import partial
from typing import NamedTuple

import numpy as np

from latent_svm.kernels import Floats, Ints, kernel, leaf


class Matching(NamedTuple):
    """The working arrays of `assign`. A column is a passage word with a positive pair."""

    pair: Ints  # those with a positive score
    column: Ints  # of each of those pairs
    held: Ints  # by word: its column, or -1
    profit: Floats  # by word
    owner: Ints  # by column: its word, or -1
    price: Floats  # by column
    distance: Floats  # by column: the least score that is given up on the way to it
    reached_by: Ints  # by column: the last pair on that way
    settled: Ints  # by column: 1 once its distance is final


def matching_for(words: int, pairs: int) -> Matching:
    """Allocate working arrays for any comparison with no more words and pairs than these."""
    whole, real = np.empty((5, pairs), np.int64), np.empty((2, pairs))
    held, profit = np.empty(words, np.int64), np.empty(words)
    return Matching(
        whole[0], whole[1], held, profit, whole[2], real[0], real[1], whole[3], whole[4]
    )


@partial(kernel, _nrt=False)  # a leaf that is not inlined, since it is long and seldom called
def assign(
    scores: Floats, word: Ints, target: Ints, offsets: Ints, snippet: Ints, out: Ints, m: Matching
) -> float:
    """Write each word's pair (or -1) to `out`, and return the total score.

    Sentence s owns pairs `offsets[s] .. offsets[s + 1]`, less `offsets[0]`, in order of target.
    """
    for i in range(len(out)):
        out[i], m.held[i], m.profit[i] = -1, -1, 0.0
    pairs, columns, last = 0, 0, -1
    for s in snippet:
        for k in range(offsets[s] - offsets[0], offsets[s + 1] - offsets[0]):
            if scores[k] > 0:
                columns += target[k] != last
                last = target[k]
                m.pair[pairs], m.column[pairs] = k, columns - 1
                pairs += 1
                if scores[k] > m.profit[word[k]]:
                    out[word[k]], m.profit[word[k]] = k, scores[k]
    for c in range(columns):
        m.owner[c], m.price[c] = -1, 0.0
    for e in range(pairs):
        k, c = m.pair[e], m.column[e]
        if out[word[k]] == k and m.owner[c] < 0:
            m.owner[c], m.held[word[k]] = word[k], c
    for i in range(len(out)):
        if out[i] >= 0 and m.held[i] < 0:
            _augment(i, scores, word, pairs, columns, out, m)
    total = 0.0
    for k in out:
        if k >= 0:
            total += scores[k]
    return total


@leaf
def _augment(
    new: int, scores: Floats, word: Ints, pairs: int, columns: int, out: Ints, m: Matching
) -> None:
    """Run Dijkstra's search from a word to a free column, or to a word that gives its own up."""
    for c in range(columns):
        m.distance[c], m.settled[c] = np.inf, 0
    at, so_far, end = new, 0.0, -1
    dropped, cost_of_dropping = new, m.profit[new]
    while True:
        for e in range(pairs):
            k, c = m.pair[e], m.column[e]
            if word[k] == at:
                distance = so_far + m.profit[at] + m.price[c] - scores[k]
                if distance < m.distance[c] and not m.settled[c]:
                    m.distance[c], m.reached_by[c] = distance, k
        so_far, end = cost_of_dropping, -1
        for c in range(columns):
            if m.distance[c] < so_far and not m.settled[c]:
                so_far, end = m.distance[c], c
        if end < 0 or m.owner[end] < 0:
            break
        m.settled[end], at = 1, m.owner[end]
        if so_far + m.profit[at] < cost_of_dropping:
            dropped, cost_of_dropping = at, so_far + m.profit[at]

    m.profit[new] -= so_far
    for c in range(columns):
        if m.settled[c]:
            m.price[c] += so_far - m.distance[c]
            m.profit[m.owner[c]] -= so_far - m.distance[c]
    if end < 0:
        end, m.held[dropped], out[dropped] = m.held[dropped], -1, -1
    while end >= 0:
        k = m.reached_by[end]
        m.owner[end], out[word[k]] = word[k], k
        m.held[word[k]], end = end, m.held[word[k]]
