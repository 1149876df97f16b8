"""Noticing text that is not English, by the absence of its commonest words."""

import re
import warnings
from collections.abc import Iterable

from qa_data.english import VERBS, words

# None of these is also a common word of a neighbouring language.
_TELLTALES = words(
    "the and to what which that this these with did does how why who where when his she they it "
    "you from have has had were would not are its their there can be by or at than"
)
_LETTERS_A_TELLTALE = 120  # English prose has one in about 25
_LEAST_LETTERS = 40
_SAMPLE = 2000  # characters of each text


def _evidence(word: str) -> float:
    """Terse English may lack every telltale, but seldom every common verb as well."""
    is_verb = len(word) > 3 and not VERBS.isdisjoint((word, word.removesuffix("s")))
    return 1.0 if word in _TELLTALES else 0.4 * (is_verb or word in ("of", "is"))


def warn_if_foreign(name: object, texts: Iterable[str]) -> None:
    foreign = total = 0
    for text in texts:
        found = re.findall(r"[^\W\d_]+", text[:_SAMPLE].lower())
        letters = sum(map(len, found))
        total += letters
        foreign += letters * (sum(map(_evidence, found)) * _LETTERS_A_TELLTALE < letters)
    if total >= _LEAST_LETTERS and foreign > total / 2:
        warnings.warn(
            f"Most of {name} does not look like English, the only language that the models read.",
            stacklevel=2,
        )
