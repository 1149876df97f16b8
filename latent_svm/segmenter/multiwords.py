"""Tokens that stand for several words, as "del" does for "de" and "el"."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Self

from latent_svm.io.tagged.conllu import Token

_LONGEST_ENDING = 8  # characters
_SHORTEST_STEM = 2
_FEWEST_FORMS = 3  # that must share an ending
_LEAST_SHARE = 0.7  # of the forms with an ending, that must be split alike


@dataclass(frozen=True)
class Multiwords:
    """The words of known tokens, and of others by their endings. All are in lower case.

    An ending's first piece completes the stem, so "rlo" has the pieces "r" and "lo".
    """

    forms: dict[str, list[str]]
    endings: dict[str, list[str]]

    @classmethod
    def learned(cls, tokens: Iterable[Token]) -> Self:
        """Take each form's commonest reading, and the endings on which most forms agree."""
        counts = Counter[tuple[str, tuple[str, ...]]]()
        for token, count in Counter(tokens).items():
            counts[token.form.lower(), tuple(map(str.lower, token.words))] += count
        readings = {form: words for (form, words), _ in reversed(counts.most_common())}
        several = {form: list(words) for form, words in readings.items() if len(words) > 1}
        votes: defaultdict[str, Counter[tuple[str, ...]]] = defaultdict(Counter)
        before: defaultdict[str, set[str]] = defaultdict(set)  # the letters that precede an ending
        for form, (first, *others) in several.items():
            for ending in _endings(form):
                if first.startswith(stem := form.removesuffix(ending)):
                    votes[ending][first.removeprefix(stem), *others] += 1
                    before[ending].add(stem[-1])
        totals = Counter(ending for form in readings if votes for ending in _endings(form))
        endings = {
            ending: list(pieces)
            for ending, counted in votes.items()
            for pieces, count in counted.most_common(1)
            if count >= max(_FEWEST_FORMS, _LEAST_SHARE * totals[ending])
            and len(before[ending]) > 1  # or else a longer ending says the same more safely
        }
        whole = (form for form in readings if endings and form not in several)
        kept = {form: [form] for form in whole if any(e in endings for e in _endings(form))}
        return cls(several | kept, endings)

    def words_of(self, token: str) -> list[str]:
        """Give a token's words, in its own case."""
        form = token.lower()
        words = self.forms.get(form)
        if words is None and self.endings:
            for ending in filter(self.endings.__contains__, _endings(form)):
                rest, *others = self.endings[ending]
                words = [form.removesuffix(ending) + rest, *others]
        if words is None or len(words) == 1:
            return [token]
        if token.isupper() and len(token) > 1:
            return [word.upper() for word in words]
        first, *others = words
        if token[: len(first)].lower() == first:
            return [token[: len(first)], *others]
        return [first.capitalize() if token[0].isupper() else first, *others]


def _endings(form: str) -> Iterator[str]:
    """Yield the form's endings, the longest last."""
    return (form[-k:] for k in range(1, min(_LONGEST_ENDING, len(form) - _SHORTEST_STEM) + 1))
