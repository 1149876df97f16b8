"""Strings over a small alphabet, such as DNA, as numbers: their letters, and their short words."""

from typing import Any

import numpy as np
from scipy import sparse

from latent_svm.kernels.arrays import Array, Groups, Ints, offsets_of

BLANK = -1  # a letter that is not known, such as N in DNA
_FOREIGN = -2
_NUCLEOTIDES = ("ACGT", "ACGU")  # in this order, letter k pairs with letter 3 - k
_AMINO_ACIDS = "ACDEFGHIKLMNPQRSTVWY"
_AMBIGUOUS_BASES = "NRYKMSWBDHVX"  # the IUPAC codes for more than one base, and a mask
_OTHER_RESIDUES = "BJOUXZ*"  # ambiguous or rare amino acids, and a stop


def is_nucleic(alphabet: str) -> bool:
    return alphabet in _NUCLEOTIDES


def encode_letters(X: Any, alphabet: str) -> Groups:
    """Number the letters by the alphabet. DNA, RNA and proteins may have lower case and blanks."""
    if isinstance(X, str):
        raise ValueError("X must be a sequence of strings, not one string.")
    strings = list(X)
    for i, string in enumerate(strings):
        if not isinstance(string, str):
            raise ValueError(f"X[{i}] must be a string, not a {type(string).__name__}.")
    known = {letter: code for code, letter in enumerate(alphabet)}
    if is_nucleic(alphabet) or set(alphabet) == set(_AMINO_ACIDS):
        known |= dict.fromkeys(_AMBIGUOUS_BASES if is_nucleic(alphabet) else _OTHER_RESIDUES, BLANK)
        known |= {letter.lower(): code for letter, code in known.items()}
    table = np.full(max(map(ord, known)) + 2, _FOREIGN, dtype=np.int32)
    table[list(map(ord, known))] = list(known.values())
    points = np.frombuffer("".join(strings).encode("utf-32-le", "surrogatepass"), dtype="<u4")
    letters = Groups(table.take(points, mode="clip"), offsets_of(list(map(len, strings))))
    if len(foreign := np.flatnonzero(letters.values == _FOREIGN)):
        i = np.searchsorted(letters.offsets, foreign[0], side="right") - 1
        at = foreign[0] - letters.offsets[i]
        raise ValueError(
            f"X[{i}] has {strings[i][at]!r} at position {at}, which is not in the alphabet "
            f"{alphabet!r}. Remove it, or set alphabet."
        )
    return letters


def with_other_strand(letters: Groups) -> Groups:
    """Follow each sequence with a blank and its reverse complement."""
    owner, offsets = _owners(letters), offsets_of(2 * np.diff(letters.offsets) + 1)
    at, known = np.arange(len(owner)) - letters.offsets[owner], letters.values != BLANK
    both = np.full(offsets[-1], BLANK, dtype=letters.values.dtype)
    both[offsets[owner] + at] = letters.values
    both[offsets[owner + 1] - 1 - at] = np.where(known, 3 - letters.values, BLANK)
    return Groups(both, offsets)


def count_words(letters: Groups, base: int, length: int, both_strands: bool) -> sparse.csr_array:
    """Count each sequence's words. A word's column is the word read as a number in `base`.

    With both strands, a word and its reverse complement count as the lesser of the two.
    """
    owner = _owners(letters)
    count = max(len(owner) - length + 1, 0)
    whole = owner[:count] == owner[length - 1 :]
    word, opposite = np.zeros(count, dtype=np.int32), np.zeros(count, dtype=np.int32)
    for j in range(length):
        letter: Array = letters.values[j : j + count]
        whole &= letter != BLANK
        word = word * base + letter
        if both_strands:
            opposite += (3 - letter) * base**j
    word = np.minimum(word, opposite) if both_strands else word
    entries = (np.ones(whole.sum()), (owner[:count][whole], word[whole]))
    return sparse.csr_array(entries, shape=(len(letters), base**length))


def longest_word(base: int, most_words: int) -> int:
    """Find the greatest length, from 1, at which there are no more different words than this."""
    length = 1
    while base ** (length + 1) <= most_words:
        length += 1
    return length


def _owners(letters: Groups) -> Ints:
    return np.repeat(np.arange(len(letters)), np.diff(letters.offsets))
