"""The scores of parts, the features of structures, and the pooling of a hypothesis's documents.

A structure is a row of integers: `size` snippet sentences in rising order, then for each word of
the hypothesis its pair. Both count from the hypothesis's own first, and -1 means none. The weights
are in this order: whole, sentence, link, pair of a question word, pair of an option word.

A hypothesis scores the mean of its best `pooled` documents, so with `pooled` = 1 the document is
one more latent choice. A pooled structure has a row for each document chosen: its number within
the hypothesis, or -1, and then its own structure.
"""

import numpy as np

from alignment.search.packed import PackedQuestions, Parts
from latent_svm.kernels import Array, Floats, Ints, leaf


@leaf
def _row_score(table: Array, row: int, w: Floats, at: int) -> float:
    total = 0.0
    for f in range(np.uint64(table.shape[1])):
        total += table[np.uint64(row), f] * w[np.uint64(at) + f]
    return total


@leaf
def largest_sizes(p: Parts, comparisons: Ints) -> tuple[int, int, int]:
    """Return the most sentences, words and pairs that any of these has."""
    sentences = words = pairs = 0
    for h in comparisons:
        s0, s1 = p.first_sentence[h], p.first_sentence[h + 1]
        sentences, words = max(sentences, s1 - s0), max(words, p.words[h])
        pairs = max(pairs, p.first_pair[s1] - p.first_pair[s0])
    return sentences, words, pairs


@leaf
def score_parts(
    p: Parts, h: int, w: Floats, sentences: Floats, links: Floats, pairs: Floats
) -> float:
    """Write the scores of the sentences, links and pairs of comparison `h`, and return its own."""
    whole, _, first_sentence, sentence, first_link, link, first_pair, pair, _, _, half = p
    s0, s1 = first_sentence[h], first_sentence[h + 1]
    l0, p0 = first_link[h], first_pair[s0]
    at = whole.shape[1]
    for k in range(np.uint64(s1 - s0)):
        sentences[k] = _row_score(sentence, s0 + k, w, at)
    at += sentence.shape[1]
    for k in range(np.uint64(first_link[h + 1] - l0)):
        links[k] = _row_score(link, l0 + k, w, at)
    at += link.shape[1]
    for k in range(np.uint64(first_pair[s1] - p0)):
        pairs[k] = _row_score(pair, p0 + k, w, at + half[p0 + k] * pair.shape[1])
    return _row_score(whole, h, w, 0)


@leaf
def best_pairs(p: Parts, h: int, scores: Floats, value: Floats, choice: Ints) -> None:
    """For each word and sentence, write its best positive score (or 0), and that pair (or -1)."""
    offsets = p.first_pair[p.first_sentence[h] : p.first_sentence[h + 1] + 1]
    word = p.pair_word[offsets[0] :]
    for i in range(np.uint64(p.words[h])):
        for s in range(np.uint64(len(offsets) - 1)):
            value[i, s], choice[i, s] = 0.0, -1
    for s in range(np.uint64(len(offsets) - 1)):
        for k in range(np.uint64(offsets[s] - offsets[0]), np.uint64(offsets[s + 1] - offsets[0])):
            if scores[k] > value[word[k], s]:
                value[word[k], s], choice[word[k], s] = scores[k], k


@leaf
def _add_row(table: Array, row: int, psi: Floats, j: int, at: int) -> None:
    for f in range(table.shape[1]):
        psi[j, at + f] += table[row, f]


@leaf
def _add_features(
    p: Parts, comparisons: Ints, structures: Ints, size: int, rows: Ints, psi: Floats
) -> None:
    """Add each psi(comparison, structure) to its row of `psi`."""
    whole, _, first_sentence, sentence, first_link, link, first_pair, pair, _, _, half = p
    link_at = whole.shape[1] + sentence.shape[1]
    pair_at = link_at + link.shape[1]
    for j, h in enumerate(comparisons):
        _add_row(whole, h, psi, rows[j], 0)
        for k in range(size):
            b = structures[j, k]
            if b >= 0:
                _add_row(sentence, first_sentence[h] + b, psi, rows[j], whole.shape[1])
                if k:
                    row = first_link[h] + b * (b - 1) // 2 + structures[j, k - 1]
                    _add_row(link, row, psi, rows[j], link_at)
        for k in range(size, structures.shape[1]):
            if structures[j, k] >= 0:
                row = first_pair[first_sentence[h]] + structures[j, k]
                _add_row(pair, row, psi, rows[j], pair_at + half[row] * pair.shape[1])


def pool(scores: Floats, found: Ints, offsets: Ints, pooled: int) -> tuple[Floats, Ints]:
    """Return each hypothesis's mean score over its best documents, and its pooled structure.

    Hypothesis j owns the entries `offsets[j] .. offsets[j + 1]`. Ties go to the earlier.
    """
    n = len(offsets) - 1
    means, structures = np.zeros(n), np.full((n, pooled, 1 + found.shape[1]), -1)
    _pool(scores.copy(), found, offsets, means, structures)
    return means, structures


@leaf
def _pool(left: Floats, found: Ints, offsets: Ints, means: Floats, structures: Ints) -> None:
    """Fill `means` and `structures`, striking each chosen document's score out of `left`."""
    for j in range(len(means)):
        count = min(structures.shape[1], offsets[j + 1] - offsets[j])
        for k in range(count):
            best = offsets[j]
            for d in range(offsets[j] + 1, offsets[j + 1]):
                best = d if left[d] > left[best] else best
            means[j] += left[best] / count
            left[best], structures[j, k, 0] = -np.inf, best - offsets[j]
            for c in range(found.shape[1]):
                structures[j, k, 1 + c] = found[best, c]


def pooled_features(X: PackedQuestions, hypotheses: Ints, structures: Ints, size: int) -> Floats:
    """Return psi(hypothesis, pooled structure), with a row for each hypothesis."""
    used = structures[:, :, 0] >= 0
    comparisons = (X.first_document[hypotheses, None] + structures[:, :, 0])[used]
    chosen, rows = np.ascontiguousarray(structures[used][:, 1:]), np.nonzero(used)[0].copy()
    psi = np.zeros((len(hypotheses), len(X.names)))
    _add_features(X.parts, comparisons, chosen, size, rows, psi)
    if len(rows) > len(hypotheses):
        psi /= used.sum(axis=1)[:, None]
    return psi
