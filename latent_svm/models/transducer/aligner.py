"""The first alignments, by EM over all alignments (after Ristad and Yianilos 1998).

In the model that EM fits, each letter yields a piece of output with a probability that depends on
that letter alone.
"""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from latent_svm.kernels.arrays import Array, Floats, Groups, Ints, offsets_of
from latent_svm.kernels.jit import kernel
from latent_svm.models.transducer.inventory import END, START, Source
from latent_svm.models.transducer.symbols import Symbol, Symbols, shown

Pair = tuple[Source, Symbols]

_PLAIN_STEPS, _SPARSE_STEPS = 6, 6
_LONGEST_AFFIX = 16


class _Options(NamedTuple):
    """What each letter of each input may yield: `length` symbols, after `done` of the output."""

    first_place: Ints  # by sample
    first_option: Ints  # by place
    done: Array
    length: Array


def leeway(letters: Ints, symbols: Ints) -> Ints:
    """Say by how many symbols an alignment may stray from an even pace.

    It leaves words free, and spares long strings a quadratic search.
    """
    return np.asarray(8 + np.sqrt(np.maximum(letters, symbols)), dtype=np.int64)


def align_letters(
    words: Sequence[Symbols], outputs: Sequence[Symbols], copies: bool, max_output: int | None
) -> list[list[Pair]]:
    """Give each letter of each word, and each of its ends, the piece of output that it yields."""
    numbers: dict[Symbol, int] = {}  # one numbering for both sides, so that a copy shows

    def numbered(string: Symbols) -> list[int]:
        return [numbers.setdefault(symbol, END + 1 + len(numbers)) for symbol in string]

    letters = _grouped([[START, *numbered(word), END] for word in words])
    symbols = _grouped([numbered(output) for output in outputs])
    low, high, longest = _limits(letters, symbols, max_output)
    if len(stuck := np.flatnonzero(low > high)):
        i = int(np.searchsorted(letters.offsets, stuck[0], side="right")) - 1
        raise ValueError(
            f"X[{i}], {shown(words[i])}, cannot be aligned with y[{i}], {shown(outputs[i])}, in "
            f"pieces of at most max_output={max_output} symbols; raise it, or leave it at None."
        )
    options = _Options(letters.offsets, *_list_options(low, high, longest, letters))
    ends = _best_alignments(options, letters, symbols, copies)
    alignments = []
    for word, output, cuts in zip(words, outputs, Groups(ends, letters.offsets), strict=True):
        sources: list[Source] = ["start", *((letter,) for letter in word), "end"]
        targets = [output[a:b] for a, b in pairwise([0, *cuts.tolist()])]
        alignments.append(list(zip(sources, targets, strict=True)))
    return alignments


def _grouped(strings: list[list[int]]) -> Groups:
    values = np.array([number for string in strings for number in string], dtype=np.int64)
    return Groups(values, offsets_of([len(string) for string in strings]))


def _limits(letters: Groups, symbols: Groups, max_output: int | None) -> tuple[Ints, Ints, Ints]:
    """Give each place the least and most output that is done after it, and its longest piece."""
    places = np.diff(letters.offsets)
    n, m = places - 2, np.diff(symbols.offsets)
    longest = np.repeat(-(-m // n.clip(min=1)) + 2, places)
    for end in (letters.offsets[:-1], letters.offsets[1:] - 1):
        longest[end] = np.maximum(longest[end], np.minimum(m - n + 3, _LONGEST_AFFIX))
    if max_output is not None:
        longest[:] = max_output
    longest[letters.offsets[:-1][n == 0]] = 0  # all that an empty input yields comes from its END
    read = np.arange(len(longest)) - np.repeat(letters.offsets[:-1], places)
    total, stray = np.repeat(m, places), np.repeat(leeway(n, m), places)
    even = np.minimum(total * read // np.repeat(n.clip(min=1), places), total)
    most = longest.cumsum()
    before = most - np.repeat(np.append(0, most)[letters.offsets[:-1]], places)
    after = np.repeat(most[letters.offsets[1:] - 1], places) - most
    low = np.maximum((even - stray).clip(min=0), total - after)
    return low, np.minimum(np.minimum(even + stray, total), before), longest


def _list_options(
    low: Ints, high: Ints, longest: Ints, letters: Groups
) -> tuple[Ints, Array, Array]:
    """Compute the fields `first_option`, `done` and `length`."""
    low_before, high_before = np.roll(low, 1), np.roll(high, 1)
    low_before[letters.offsets[:-1]] = high_before[letters.offsets[:-1]] = 0
    first_cell = offsets_of(high_before - low_before + 1)
    place = np.repeat(np.arange(len(low)), np.diff(first_cell))
    done = np.arange(len(place)) - (first_cell[:-1] - low_before)[place]
    shortest = (low[place] - done).clip(min=0)
    counts = (np.minimum(high[place] - done, longest[place]) - shortest + 1).clip(min=0)
    first = offsets_of(counts)
    length = np.arange(first[-1]) - np.repeat(first[:-1] - shortest, counts)
    return first[first_cell], np.repeat(done.astype(np.int32), counts), length.astype(np.int32)


def _best_alignments(options: _Options, letters: Groups, symbols: Groups, copies: bool) -> Ints:
    """Run EM, and return how much of its output is done after each place."""
    keys = _hash_options(options, letters.values, symbols.values, symbols.offsets)
    _, example, pair = np.unique(keys, return_index=True, return_inverse=True)
    place = np.searchsorted(options.first_option, example, side="right") - 1
    sample = np.searchsorted(letters.offsets, place, side="right") - 1
    letter, start = letters.values[place], symbols.offsets[sample] + options.done[example]
    pace = len(symbols.values) / max(len(letters.values) - 2 * len(letters), 1)
    prior = _prior(letter, start, options.length[example], symbols.values, pace, copies)
    weight = prior
    for step in range(_PLAIN_STEPS + _SPARSE_STEPS):
        counts = _expected_counts(options, pair, weight)
        total = np.bincount(letter, counts)[letter]
        if step >= _PLAIN_STEPS:  # a pair that only one word needs must not pay for itself
            counts *= counts / (counts + 1)
        weight = (counts + prior) / (total + 1)
    return _best_ends(options, pair, weight)


def _prior(
    letter: Ints, start: Ints, length: Ints, symbols: Ints, pace: float, copies: bool
) -> Floats:
    """Favour pieces of the usual length, frequent symbols and copies, and nothing at the ends."""
    shares = np.bincount(symbols)[symbols] / max(len(symbols), 1)
    logs = np.append(0.0, np.log(shares).cumsum())
    at_end = letter <= END
    unusual = np.where(at_end, 3.0 * (length > 0) + length, 1.5 * np.abs(length - pace) + 0.5)
    is_copy = (length == 1) & (np.append(symbols, -1)[start] == letter)
    prior = np.exp((logs[start + length] - logs[start] - unusual).clip(min=-200))
    return np.asarray(prior + is_copy * (1.0 if copies else 0.1))


@kernel
def _hash_options(options: _Options, letters: Ints, symbols: Ints, first_symbol: Ints) -> Ints:
    """Hash the letter and the piece of output of each option."""
    keys = np.empty(len(options.done), np.int64)
    for i in range(len(first_symbol) - 1):
        for place in range(options.first_place[i], options.first_place[i + 1]):
            for k in range(options.first_option[place], options.first_option[place + 1]):
                key, start = letters[place] + 1, first_symbol[i] + options.done[k]
                for j in range(start, start + options.length[k]):
                    key = key * 6364136223846793005 + symbols[j]
                keys[k] = key
    return keys


@kernel
def _onward(options: _Options, pair: Ints, weight: Floats, i: int, best: bool) -> Floats:
    """Weigh all the ways to finish sample i that begin with each option, or the best way.

    Each place is scaled on its own, so that a long string does not underflow.
    """
    first, done, length = options.first_option, options.done, options.length
    base, stop = first[options.first_place[i]], first[options.first_place[i + 1]]
    onward, rest = np.empty(stop - base), np.zeros(done[stop - 1] + length[stop - 1] + 1)
    rest[-1] = 1.0
    for place in range(options.first_place[i + 1] - 1, options.first_place[i] - 1, -1):
        top = 0.0
        for k in range(first[place], first[place + 1]):
            onward[k - base] = weight[pair[k]] * rest[done[k] + length[k]]
            top = max(top, onward[k - base])
        for k in range(first[place], first[place + 1]):
            rest[done[k] + length[k]] = 0.0
        for k in range(first[place], first[place + 1]):
            if onward[k - base] > 0:
                way = onward[k - base] = max(onward[k - base] / top, 1e-200)
                rest[done[k]] = max(rest[done[k]], way) if best else rest[done[k]] + way
    return onward


@kernel
def _expected_counts(options: _Options, pair: Ints, weight: Floats) -> Floats:
    first, done, length = options.first_option, options.done, options.length
    counts = np.zeros(len(weight))
    for i in range(len(options.first_place) - 1):
        onward = _onward(options, pair, weight, i, False)
        base, last = first[options.first_place[i]], first[options.first_place[i + 1]] - 1
        size = done[last] + length[last] + 1
        reach, total = np.zeros(size), np.zeros(size)
        reach[0] = 1.0
        for place in range(options.first_place[i], options.first_place[i + 1]):
            for k in range(first[place], first[place + 1]):
                total[done[k]] += onward[k - base]
            for k in range(first[place], first[place + 1]):
                if onward[k - base] > 0:  # it becomes the option's probability
                    onward[k - base] *= reach[done[k]] / total[done[k]]
            for k in range(first[place], first[place + 1]):
                reach[done[k]] = total[done[k]] = 0.0
            for k in range(first[place], first[place + 1]):
                reach[done[k] + length[k]] += onward[k - base]
                counts[pair[k]] += onward[k - base]
    return counts


@kernel
def _best_ends(options: _Options, pair: Ints, weight: Floats) -> Ints:
    first, ends = options.first_option, np.empty(options.first_place[-1], np.int64)
    for i in range(len(options.first_place) - 1):
        onward = _onward(options, pair, weight, i, True)
        base, done = first[options.first_place[i]], 0
        for place in range(options.first_place[i], options.first_place[i + 1]):
            top, length = 0.0, 0
            for k in range(first[place], first[place + 1]):
                # Of equals the longest wins, so that every "ll" is aligned in the same way.
                if options.done[k] == done and onward[k - base] >= top * (1 - 1e-9):
                    top, length = onward[k - base], options.length[k]
            done += length
            ends[place] = done
    return ends
