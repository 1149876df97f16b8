"""A pattern at an unknown place in a string (Yu and Joachims 2009).

The parts are the whole string, with the counts of its short words, and the places of the motif.
With an alphabet of A letters, place j is in state `j * A + letter`. The layout is the string's
letters and, on both strands, those of its reverse complement. The kernels get the motif's weights
as the first scores, and the score of the whole string as the last.
"""

from numbers import Integral
from typing import Any

import numpy as np
from scipy import sparse

from latent_svm.inputs.rows import one_row_each
from latent_svm.kernels.arrays import Array, Floats, Groups, Ints, Mask
from latent_svm.kernels.jit import kernel, leaf
from latent_svm.models.bags import NO_WITNESS, WitnessModel, check_witnesses
from latent_svm.models.motif.sites import best_site, seed_motif, site_shares
from latent_svm.parts.packing import OFF, Block
from latent_svm.protocols import Annealing
from latent_svm.text.letters import (
    BLANK,
    count_words,
    encode_letters,
    is_nucleic,
    longest_word,
    with_other_strand,
)

_MOST_WORDS = 2**24  # in the background
_SEEDS = 10  # further starts draw from this many of the most enriched words


class Motif(WitnessModel):
    r"""A pattern that the positive strings have somewhere, such as a protein's binding site in DNA.

    X is a sequence of strings, and y has two classes. A string x is positive if

    .. math:: \max_t \sum_j W[j, x_{t+j}] + u \cdot \phi(x) + b > 0

    W is the motif, a position weight matrix. The background :math:`\phi` counts the string's short
    words, divided by the square root of their number, so that the motif need not explain a
    difference in composition. ``coef_`` holds u, then b, then W as (width, letters).

    The latent variable is a row ``(start, strand)``. The site is ``x[start : start + width]``, or
    its reverse complement if the strand is 1. A negative string gets ``(-1, -1)``. `motif_logo`
    draws the sites.

    Parameters
    ----------
    width : int, default=10
        The number of letters in a site.
    background : int or None, default=3
        The order of the background, as of a Markov chain: its words have one letter more than
        this. None leaves it out.
    both_strands : bool, optional
        Also search the reverse complement, and count a word and its reverse complement as one.
        By default this is done if the alphabet is "ACGT".
    alphabet : str, default="ACGT"
        The letters. With "ACGT", "ACGU" or the 20 amino acids, case is ignored, and ambiguity
        codes such as N and X are allowed but are part of no site or word.
    pos_label : label, optional
        The class whose strings have the motif. It is needed unless the labels are 0 and 1, -1 and
        1, or False and True.
    class_weight : dict or "balanced", optional
        A factor on ``sample_weight`` for each label.

    Attributes
    ----------
    classes_ : ndarray
        The two labels, sorted.
    strands_ : int
        The number of strands that are searched.

    Examples
    --------
    >>> from latent_svm import LatentSSVM, Motif
    >>> X = ["TTGACATT", "GACACCCC", "CCTTCCTT", "TTCCCCTT"]
    >>> svm = LatentSSVM(Motif(4, both_strands=False), C=10).fit(X, [1, 1, 0, 0])
    >>> svm.predict_latent(X).tolist()
    [[2, 0], [0, 0], [-1, -1], [-1, -1]]
    """

    starts = (Annealing(0.25, 0.1, stages=2, steps=7, from_guess=True),)

    def __init__(
        self,
        width: int = 10,
        *,
        background: int | None = 3,
        both_strands: bool | None = None,
        alphabet: str = "ACGT",
        pos_label: Any = None,
        class_weight: Any = None,
    ) -> None:
        self.width = width
        self.background = background
        self.both_strands = both_strands
        self.alphabet = alphabet
        self.pos_label = pos_label
        self.class_weight = class_weight

    def initialize(self, X: Any, y: Any) -> None:
        alphabet, order = self.alphabet, self.background
        if not isinstance(self.width, Integral) or self.width < 1:
            raise ValueError(f"width must be a whole number from 1, not {self.width!r}.")
        if not isinstance(alphabet, str) or not 2 <= len(set(alphabet)) == len(alphabet):
            raise ValueError(f"alphabet must be two or more different letters, not {alphabet!r}.")
        highest = longest_word(len(alphabet), _MOST_WORDS) - 1
        if order is not None and not (isinstance(order, Integral) and 0 <= order <= highest):
            raise ValueError(f"background must be None or from 0 to {highest}, not {order!r}.")
        if self.both_strands and not is_nucleic(alphabet):
            raise ValueError('both_strands needs the alphabet "ACGT" or "ACGU".')
        super().initialize(X, y)
        both = alphabet == "ACGT" if self.both_strands is None else self.both_strands
        self.strands_: int = 2 if both else 1

    def blocks(self) -> list[Block]:
        words = 0 if self.background is None else len(self.alphabet) ** (self.background + 1)
        return [Block(1, words + 1), Block(self.width * len(self.alphabet))]

    def parts(self, X: Any) -> list[Any]:
        letters = encode_letters(X, self.alphabet)
        if self.background is None:
            whole = one_row_each(np.ones((len(letters), 1)), 1, False)
        else:
            counts = count_words(
                letters, len(self.alphabet), self.background + 1, self.strands_ == 2
            )
            shrink = sparse.diags_array(counts.sum(axis=1).clip(min=1) ** -0.5)
            whole = one_row_each(shrink @ counts, None, True)
        return [whole, np.full(len(letters), self.width)]

    def layout(self, X: Any) -> Groups:
        letters = encode_letters(X, self.alphabet)
        if (i := _first_without_a_site(letters.values, letters.offsets, self.width)) >= 0:
            raise ValueError(
                f"X[{i}] has no room for the motif: it needs width={self.width} known letters in "
                "a row."
            )
        return with_other_strand(letters) if self.strands_ == 2 else letters

    @staticmethod
    @kernel
    def decode(scores: Floats, starts: Ints, layout: Ints, states: Ints) -> bool:
        site, score = best_site(layout, scores[:-1], len(states) - 1)
        if scores[-1] + score > 0:
            _mark(states, layout, site, len(scores) - 1)
        return True

    @staticmethod
    @kernel
    def decode_positive(scores: Floats, starts: Ints, layout: Ints, states: Ints) -> bool:
        site, _ = best_site(layout, scores[:-1], len(states) - 1)
        _mark(states, layout, max(site, 0), len(scores) - 1)
        return site >= 0

    @staticmethod
    @kernel
    def positive_marginals(scores: Floats, starts: Ints, layout: Ints, shares: Floats) -> float:
        shares[-1] = 1.0
        return float(scores[-1] + site_shares(layout, scores[:-1], len(starts) - 1, shares))

    def parts_in_use(self) -> int:
        return 1 + self.width

    def to_latent(self, X: Any, states: Groups) -> Ints:
        letters, lengths = self.layout(X), np.array(list(map(len, X)))
        rows = states.values.reshape(len(lengths), -1)
        sites = _sites_of(rows, letters.values, letters.offsets, self.blocks()[1].size)
        reverse = sites > lengths
        start = np.where(reverse, 2 * lengths + 1 - self.width - sites, sites)
        return np.column_stack([start, np.where(sites == NO_WITNESS, NO_WITNESS, reverse)])

    def witness_states(self, X: Any, latent: Any, positive: Mask) -> Ints:
        limits = np.array([(len(string) - self.width + 1, self.strands_) for string in X])
        meaning = "a (start, strand) at which the motif fits"
        letters = self.letters_at(X, check_witnesses(latent, limits, positive, meaning))
        if len(wrong := np.flatnonzero(positive & (letters == BLANK).any(axis=1))):
            raise ValueError(f"latent_init[{wrong[0]}] is a site with a letter that is not known.")
        states = np.arange(self.width) * len(self.alphabet) + letters
        return np.insert(states, 0, 0, axis=1).ravel()

    def letters_at(self, X: Any, sites: Ints) -> Array:
        """Give a row with the letters of each (start, strand), as places in the alphabet."""
        letters, (start, reverse) = self.layout(X), sites.T
        first = np.where(
            reverse, letters.offsets[1:] - self.width - start, letters.offsets[:-1] + start
        )
        return np.asarray(letters.values[first[:, None] + np.arange(self.width)])

    def shifted(self, w: Floats) -> list[Floats]:
        """Move the motif a place either way. The new place has the mean weight of the lost one."""
        first, found = self.blocks()[0].size, []
        for step, new in ((1, 0), (-1, -1)):
            motif = np.roll(w[first:].reshape(self.width, -1), step, axis=0)
            motif[new] = motif[new].mean()
            found.append(np.append(w[:first], motif))
        return found

    def first_guess(self, X: Any, positive: Mask, bounds: Floats, rng: Any) -> Floats:
        return self._seeded(X, positive, bounds, 0)

    def random_guess(self, X: Any, positive: Mask, bounds: Floats, rng: Any) -> Floats:
        return self._seeded(X, positive, bounds, rng.integers(_SEEDS))

    def _seeded(self, X: Any, positive: Mask, bounds: Floats, rank: int) -> Floats:
        letters, shape = encode_letters(X, self.alphabet), (self.width, len(self.alphabet))
        motif = seed_motif(letters, positive, bounds, shape, self.strands_ == 2, rank)
        return np.append(np.zeros(self.blocks()[0].size), motif)


@leaf
def _mark(states: Ints, letters: Ints, site: int, n_weights: int) -> None:
    width = len(states) - 1
    states[0] = 0
    for j in range(width):
        states[1 + j] = j * (n_weights // width) + letters[site + j]


@kernel
def _sites_of(states: Array, letters: Array, offsets: Ints, n_weights: int) -> Ints:
    """Find where each string first has the letters that its row of `states` names."""
    sites, matches = np.full(len(states), NO_WITNESS), np.zeros(n_weights)
    for i, row in enumerate(states):
        if row[0] != OFF:
            matches[:] = 0.0
            for state in row[1:]:
                matches[state] = 1.0
            sites[i] = best_site(letters[offsets[i] : offsets[i + 1]], matches, len(row) - 1)[0]
    return sites


@kernel
def _first_without_a_site(letters: Array, offsets: Ints, width: int) -> int:
    for i in range(len(offsets) - 1):
        run, t = 0, offsets[i]
        while run < width and t < offsets[i + 1]:
            run, t = 0 if letters[t] == BLANK else run + 1, t + 1
        if run < width:
            return i
    return -1
