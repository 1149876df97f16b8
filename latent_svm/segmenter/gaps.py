"""The gaps between atoms: at which of them training may overrule the rules, and their features.

A gap's kind is the shapes beside it and what the rules do there. Its case is the same with the
nearest word. A kind is in doubt if the rules fail there beside several different words, and a case
if they fail at it. Everywhere else the rules stand, so what training never saw is cut by them.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import pairwise

from latent_svm.segmenter.lexicon import Span
from latent_svm.text.cutting import SENTENCE, WORD, Atoms, shape_of, spelling_of

Doubts = Mapping[str, str]  # for a kind or a case, the cuts that may replace the rules' own
Name = tuple[int, str, str]  # a gap, its kind and its case

_FEWEST_CASES = 5  # that put a whole kind in doubt
_LEAST_SHARE = 0.005  # of the gaps of a kind or a case; rarer failures are taken for noise
_LONGEST_RUN = 200  # gaps in one chain
_LONG_WORD = 7  # atoms
_MARGIN = 3  # atoms that the features see on each side


class Gaps:
    """The gaps of a passage. Gap k lies before atom k, and the first is always a sentence's."""

    def __init__(self, atoms: Atoms, known: Iterable[Span]) -> None:
        """`known` has the spans that spell words of the lexicon."""
        self.cuts, edge = atoms.cuts, [""] * _MARGIN  # which an index below 0 reaches too
        self._words = [*map(spelling_of, atoms.texts), *edge]
        # Training has one long passage, so the end of one is shown as the start of a sentence.
        self._shapes = [*map(shape_of, atoms.texts), shape_of("A"), *edge]
        self._spaces = [*(" " * spaced for spaced in atoms.spaced), " ", *edge]
        # By gap, the length of the longest known word that ends there, crosses it or starts there.
        self._ends, self._crosses, self._starts = ([0] * (len(self.cuts) + 1) for _ in range(3))
        for start, end in sorted(known, key=lambda span: span[1] - span[0]):
            length = min(end - start, _LONG_WORD)
            self._starts[start] = self._ends[end] = length
            self._crosses[start + 1 : end] = [length] * (end - start - 1)

    def names(self) -> Iterator[Name]:
        """Yield each gap after the first, with its kind and its case."""
        words, shapes, spaces = self._words, self._shapes, self._spaces
        for k in range(1, len(self.cuts)):
            kind = f"{self.cuts[k]} {shapes[k - 1]}{spaces[k]}{shapes[k]}"
            nearest = k - 1 if shapes[k - 1][0].isalnum() else k if spaces[k - 1] else k - 2
            case = f"{kind}\t{words[nearest]}"
            if shapes[k] == ".":  # one inside a word says nothing of one at its end
                kind += spaces[k + 1]
            yield k, kind, case

    def lower_abbreviations(self, doubts: Doubts) -> None:
        """Read "Dhr." at the start of a sentence as "dhr.", if training saw only that."""

        def is_doubted(shape: str, word: str) -> bool:
            return f"{WORD} {shape}. " in doubts or f"{WORD} {shape}.\t{word}" in doubts

        for k, (word, after) in enumerate(pairwise(self._words)):
            opens = after == "." and self.cuts[k] == SENTENCE and self._shapes[k] == "Xx"
            if opens and self._starts[k] and is_doubted("xx", word) and not is_doubted("Xx", word):
                self._shapes[k] = "xx"

    def runs(self, gaps: Iterable[int]) -> list[list[int]]:
        """Group neighbouring gaps, which are decided together.

        A sign ends a run, so that the gap before it is judged alike at the end of a text.
        """
        runs: list[list[int]] = []
        for k in gaps:
            follows = runs and runs[-1][-1] == k - 1 and self._shapes[k - 1][0].isalnum()
            if not follows or len(runs[-1]) == _LONGEST_RUN:
                runs.append([])
            runs[-1].append(k)
        return runs

    def features(self, k: int) -> list[str]:
        """Name the atoms and shapes around a gap. Saved models depend on these names."""
        words, shapes, spaces = self._words, self._shapes, self._spaces
        a, b, c, d, e, f = (words[j] for j in range(k - _MARGIN, k + _MARGIN))
        left, gap, right = spaces[k - 1], f"{spaces[k]}|", spaces[k + 1]
        near = f"{shapes[k - 1]}{gap}{shapes[k]}"
        before, after = f"{shapes[k - 2]}{left}", f"{right}{shapes[k + 1]}"
        if d == ".":  # or, in a text without capitals, each last word would seem an abbreviation
            after = after.lower()
        ends, crosses, starts = self._ends[k], self._crosses[k], self._starts[k]
        return [
            f"rule:{self.cuts[k]}",
            f"known:{ends} {crosses} {starts}{gap}",
            f"known across:{crosses}{gap}",
            f"known before:{ends} {crosses > 0:d}{gap}",
            f"known after:{starts} {crosses > 0:d}{gap}",
            f"kind:{self.cuts[k]}{near}",
            f"shapes<:{before}{near}",
            f"shapes>:{near}{after}",
            f"shapes:{before}{near}{after}",
            f"lengths:{min(len(b), 5)}{left}{min(len(c), 5)}{near}",
            f"same:{b == c:d}{c == d:d}{d == e:d}{b == d:d}{c == e:d}{gap}",
            f"b:{b}{left}{gap}",
            f"c:{c}{gap}",
            f"d:{gap}{d}",
            f"e:{gap}{right}{e}",
            f"c and shape:{c}{gap}{shapes[k]}",
            f"shape and d:{shapes[k - 1]}{gap}{shapes[k]} {d}",
            f"ends:{c[-2:]}{gap}{d[:2]}",
            f"ab:{a} {b}{left}{gap}",
            f"bc:{b}{left}{c}{gap}",
            f"cd:{c}{gap}{d}",
            f"de:{gap}{d}{right}{e}",
            f"ef:{gap}{right}{e} {f}",
            f"bcd:{b}{left}{c}{gap}{d}",
            f"cde:{c}{gap}{d}{right}{e}",
        ]


def in_doubt(names: Iterable[Name], doubts: Doubts) -> dict[int, str]:
    """Give the gaps that are in doubt, each with the cuts that may replace the rules' own."""
    return {
        k: doubts.get(kind, "") + doubts.get(case, "")
        for k, kind, case in names
        if doubts.get(kind) or doubts.get(case)
    }


def find_doubts(
    names: Sequence[Name], cuts: Sequence[str], true_cuts: Sequence[str]
) -> dict[str, str]:
    """Compare the rules' cuts with the true cuts of a passage."""
    seen = Counter(name for _, kind, case in names for name in (kind, case))
    failures: defaultdict[tuple[str, str], Counter[str]] = defaultdict(Counter)
    for k, kind, case in names:
        if true_cuts[k] != cuts[k]:
            failures[kind, true_cuts[k]][case] += 1
    doubts: dict[str, str] = {}
    for (kind, cut), cases in failures.items():
        is_general = len(cases) >= _FEWEST_CASES and cases.total() >= _LEAST_SHARE * seen[kind]
        common = [case for case, count in cases.items() if count >= _LEAST_SHARE * seen[case]]
        for name in [kind] if is_general else common:
            doubts[name] = "".join(sorted({cut, *doubts.get(name, "")}))
    return doubts
