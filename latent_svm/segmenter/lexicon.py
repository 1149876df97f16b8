"""The words of several atoms that training saw, and where a passage seems to hold them."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import pairwise

from latent_svm.text.cutting import JOIN, Atoms, spelling_of

Span = tuple[int, int]  # of atoms

_MOST_ATOMS = 20  # in a word
_PARTS = 10


class Lexicon:
    """Words in lower case, with a tab before each atom."""

    def __init__(self, words: Iterable[str] = ()) -> None:
        self.words = frozenset(words)
        self._beginnings = {w[:k] for w in self.words for k in range(1, len(w)) if w[k] == "\t"}

    def find(self, atoms: Atoms) -> dict[Span, str]:
        """Give every run of atoms that spells a word, whether or not they overlap."""
        pieces, found = _pieces(atoms), {}
        for start, word in enumerate(pieces):
            end = start + 1
            while end < len(pieces) and word in self._beginnings:
                word, end = word + pieces[end], end + 1
                if word in self.words:
                    found[start, end] = word
        return found


def learn_lexicon(atoms: Atoms, true_cuts: Sequence[str]) -> tuple[Lexicon, list[Span]]:
    """Give the lexicon of a passage, and the spans that it finds there if it is held out.

    A word counts only if another tenth of the passage has it too. Otherwise every true word would
    be a known one in training, and new words would never be joined.
    """
    pieces, count = _pieces(atoms), len(true_cuts)
    parts: defaultdict[str, set[int]] = defaultdict(set)
    for start, end in pairwise([*(k for k, cut in enumerate(true_cuts) if cut != JOIN), count]):
        if 1 < end - start <= _MOST_ATOMS:
            parts["".join(pieces[start:end])].add(start * _PARTS // count)
    lexicon = Lexicon(parts)
    found = lexicon.find(atoms).items()
    return lexicon, [span for span, word in found if parts[word] != {span[0] * _PARTS // count}]


def _pieces(atoms: Atoms) -> list[str]:
    pieces = {text: f"\t{spelling_of(text)}" for text in set(atoms.texts)}
    return list(map(pieces.__getitem__, atoms.texts))
