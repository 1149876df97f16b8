"""The best snippet and alignment of each hypothesis, exactly, by branch and bound.

Letting every word take its best pair, whoever else wants the same passage word, bounds a
snippet's score from above. The assignment problem is solved only where that bound beats the best
so far and the free choices really collide.

A sentence adds no more to that bound than it would add to the snippet's last sentence alone. Those
gains form a chain, so dynamic programming bounds all the continuations of a snippet at once.
"""

from typing import NamedTuple

import numpy as np

from alignment.search.assignment import Matching, assign, matching_for
from alignment.search.packed import Parts
from alignment.search.scoring import best_pairs, largest_sizes, score_parts
from latent_svm.kernels import Array, Floats, Ints, leaf

_ROUNDING = 1e-11  # between two ways to sum one score


class _Tables(NamedTuple):
    """What is known of one comparison. The arrays may be larger than it needs."""

    sentences: Floats
    links: Floats
    pairs: Floats
    value: Floats  # by word and sentence: the word's best positive score there, or 0
    choice: Ints  # the pair that has that score, or -1
    alone: Floats  # by sentence: its bound as a snippet
    gains: Floats  # by link: the most that the later sentence adds after the earlier
    ahead: Floats  # at [k, s]: the most that k more sentences add to a snippet that ends in s
    matched: Array  # unsigned: the sentences in which one word has a positive score
    matching: Matching


def search_exact(
    p: Parts, hypotheses: Ints, kinds: Ints, w: Floats, size: int, scores: Floats, found: Ints
) -> None:
    """Fill `scores` and the structures `found`. Hypothesis j uses the weights `w[kinds[j]]`."""
    n, words, pairs = largest_sizes(p, hypotheses)
    links = n * (n - 1) // 2
    tables = _Tables(
        np.empty(n),
        np.empty(links),
        np.empty(pairs),
        np.empty((words, n)),
        np.empty((words, n), np.int64),
        np.empty(n),
        np.empty(links),
        np.empty((size, n)),
        np.empty(n, np.uint64),
        matching_for(words, pairs),
    )
    path, picks, bounds = np.empty(size, np.int64), np.empty(words, np.int64), np.empty(size)
    _search_each(p, hypotheses, kinds, w, scores, found, tables, path, picks, bounds)


@leaf
def _search_each(
    p: Parts,
    hypotheses: Ints,
    kinds: Ints,
    w: Floats,
    scores: Floats,
    found: Ints,
    t: _Tables,
    path: Ints,
    picks: Ints,
    bounds: Floats,
) -> None:
    for j in range(len(hypotheses)):
        h = hypotheses[j]
        scores[j] = score_parts(p, h, w[kinds[j]], t.sentences, t.links, t.pairs)
        n = p.first_sentence[h + 1] - p.first_sentence[h]
        if n:
            best_pairs(p, h, t.pairs, t.value, t.choice)
            _bound_continuations(t, n, p.words[h])
            scores[j] += _branch_and_bound(p, h, t, path, picks[: p.words[h]], bounds, found[j])


@leaf
def _bound_continuations(t: _Tables, n: int, words: int) -> None:
    """Fill `alone`, `gains` and `ahead`."""
    sentences, links, _, value, _, alone, gains, ahead, matched, _ = t
    for s in range(np.uint64(n)):
        alone[s], row = sentences[s], np.uint64(s * (s - 1) // 2)
        for i in range(np.uint64(words)):
            alone[s] += value[i, s]
        for a in range(np.uint64(s)):
            gains[row + a] = links[row + a] + alone[s]
    # A word that scores in both sentences of a link counts only once.
    for i in range(np.uint64(words)):
        count = 0
        for s in range(np.uint64(n)):
            matched[count] = s
            count += value[i, s] > 0
        for k in range(1, count):
            s = matched[k]
            row = np.uint64(np.int64(s) * (np.int64(s) - 1) // 2)
            for a in matched[:k]:
                gains[row + a] -= min(value[i, s], value[i, a])
    for k in range(len(ahead)):
        for s in range(np.uint64(n)):
            ahead[k, s] = 0.0
        for s in range(1, n if k else 0):
            row, later = np.uint64(s * (s - 1) // 2), ahead[k - 1, s]
            for a in range(np.uint64(s)):
                ahead[k, a] = max(ahead[k, a], gains[row + a] + later)


@leaf
def _branch_and_bound(
    p: Parts, h: int, t: _Tables, path: Ints, picks: Ints, bounds: Floats, found: Ints
) -> float:
    """Write the best structure of comparison `h` to `found`, and return its score.

    `path` is the snippet being tried, and `bounds` holds the bound of each of its prefixes.
    """
    n, size = p.first_sentence[h + 1] - p.first_sentence[h], len(path)
    # The snippet with the highest bound gives a score that the best one must reach.
    length = _most_promising(t.alone[:n], t.gains, t.ahead, path)
    floor = _snippet_score(t, path, length) + _align(p, h, t, path[:length], picks)
    best = floor - _ROUNDING * (1 + abs(floor))
    # Single sentences go first, so that they win ties.
    for shortest, longest in ((1, 1), (2, size)):
        depth, path[0] = 0 if shortest <= longest else -1, -1
        while depth >= 0:
            path[depth] += 1
            s = path[depth]
            if s == n:
                depth -= 1
                continue
            bound, more = t.alone[s], t.ahead[longest - depth - 1, s]
            if depth:
                bound = bounds[depth - 1] + t.gains[s * (s - 1) // 2 + path[depth - 1]]
            if bound + more <= best:
                continue
            of_snippet = _snippet_score(t, path, depth + 1)
            bounds[depth] = of_snippet + _unconstrained_score(t.value, path, depth + 1, len(picks))
            if bounds[depth] > best and depth + 1 >= shortest:
                score = of_snippet + _align(p, h, t, path[: depth + 1], picks)
                if score > best:
                    best = score
                    for k in range(size):
                        found[k] = path[k] if k <= depth else -1
                    for i in range(len(picks)):
                        found[size + i] = picks[i]
            if depth + 1 < longest and bounds[depth] + more > best:
                depth += 1
                path[depth] = s
    return best


@leaf
def _most_promising(alone: Floats, gains: Floats, ahead: Floats, path: Ints) -> int:
    """Write the snippet with the highest bound to `path`, and return its length."""
    size, top = len(path), 0
    for s in range(1, len(alone)):
        if alone[s] + ahead[size - 1, s] > alone[top] + ahead[size - 1, top]:
            top = s
    path[0] = top
    for length in range(1, size):
        a, most = path[length - 1], 0.0
        for s in range(a + 1, len(alone)):
            gain = gains[s * (s - 1) // 2 + a] + ahead[size - length - 1, s]
            if gain > most:
                most, path[length] = gain, s
        if most == 0:
            return length
    return size


@leaf
def _snippet_score(t: _Tables, path: Ints, length: int) -> float:
    """Return the summed scores of a snippet's sentences and links."""
    total: float = t.sentences[path[0]]
    for k in range(1, length):
        total += t.sentences[path[k]] + t.links[path[k] * (path[k] - 1) // 2 + path[k - 1]]
    return total


@leaf
def _unconstrained_score(value: Floats, path: Ints, length: int, words: int) -> float:
    """Return the score of the words if each takes its best pair, even one that collides."""
    total = 0.0
    for i in range(words):
        most = 0.0
        for k in range(length):
            most = max(most, value[i, path[k]])
        total += most
    return total


@leaf
def _align(p: Parts, h: int, t: _Tables, snippet: Ints, picks: Ints) -> float:
    """Write the snippet's best alignment to `picks`, and return its score."""
    offsets = p.first_pair[p.first_sentence[h] : p.first_sentence[h + 1] + 1]
    word, target, total = p.pair_word[offsets[0] :], p.pair_target[offsets[0] :], 0.0
    for i in range(len(picks)):
        top = snippet[0]
        for k in range(1, len(snippet)):
            if t.value[i, snippet[k]] > t.value[i, top]:
                top = snippet[k]
        picks[i], total = t.choice[i, top], total + t.value[i, top]
        for other in range(i if picks[i] >= 0 else 0):
            if picks[other] >= 0 and target[picks[other]] == target[picks[i]]:
                return assign(t.pairs, word, target, offsets, snippet, picks, t.matching)
    return total
