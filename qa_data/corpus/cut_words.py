"""Mends words that were cut at a line's end: "polli-nation" is one word, "warm-blooded" two."""

import re
from collections.abc import Callable, Sequence
from functools import cache, partial
from typing import Any

from qa_data.language.english import word_set

CUT = "\ufffe"  # stands for a hyphen at the end of a PDF's line
_RARE = 50  # the count that the word list gives to a spelling that it has hardly met
_CUT_WORD = re.compile(rf"\b(\w+)(?:{CUT} ?|-\n(?=[a-z]))(?=(\w+))")  # the tail may be cut again
# These are words too, but seldom stand in a compound with a hyphen.
_PREFIXES = word_set("in re de dis under over out pre pro sub inter super fore micro photo con per")
_SUFFIXES = word_set("less ness able ably ship hood ward wards wise some ate ion ions ism age ally")


def mender(texts: Sequence[str]) -> Callable[[str], str]:
    """Return a function that mends the cut words in any of a document's texts."""
    whole = _CUT_WORD.sub("_", " ".join(texts)).lower()  # so that no half counts as a word
    used = {*re.findall(r"\w+", whole), *re.findall(r"(?=\b(\w+-\w+))", whole)}
    mend = partial(_mended, used)
    return lambda text: _CUT_WORD.sub(mend, text).replace(CUT, "-")


def _mended(used: set[str], cut: re.Match[str]) -> str:
    """Return a cut word's first half, with its hyphen if that stays.

    The document's own spelling decides. Otherwise two words that seldom join stay two.
    """
    head, tail, uses = cut[1].lower(), cut[2].lower(), _english()
    joined = head + tail
    if tail in ("and", "or") and joined not in uses:  # "pre- and post-war"
        return f"{cut[1]}- "
    are_words = min(uses[head], uses[tail]) > _RARE
    in_chain = cut.string.endswith("-", 0, cut.start())  # such as "mother-in-law"
    if len(head) == 1 or cut[2].istitle() or f"{head}-{tail}" in used or not joined.isalpha():
        stays = True
    elif joined in used or (not in_chain and (head in _PREFIXES or tail in _SUFFIXES)):
        stays = False
    else:
        is_adjective = tail.endswith("ed") and len(tail) > 5  # such as "warm-blooded"
        stays = are_words and uses[joined] <= (5 * _RARE if is_adjective else _RARE)
    return f"{cut[1]}-" if stays else cut[1]


@cache
def _english() -> Any:
    from spellchecker import SpellChecker

    return SpellChecker()
