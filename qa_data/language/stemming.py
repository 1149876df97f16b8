"""Snowball's English stemmer (Porter 2), giving the stems that NLTK's gives.

NLTK takes longer to import than a question takes to answer, and a book has thousands of words.
Saved weights were learned with its stems, so its departures from Snowball are kept, and marked.
"""

import re
from functools import lru_cache

from qa_data.language.accents import unaccented

_VOWELS = "aeiouy"
_APOSTROPHES = str.maketrans("\u2018\u2019\u201b", "'''")
_CONSONANT_Y = re.compile(r"(^|[aeiouy])y")
_SYLLABLE = re.compile(r"[aeiouy][^aeiouy]")
_PREFIX = re.compile(r"gener|commun|arsen")
_HAS_VOWEL = re.compile(r"[aeiouy]").search
_SHORT_END = re.compile(r"(?:[^aeiouy][aeiouy][^aeiouywxY]|^[aeiouy][^aeiouy])\Z").search
_DOUBLES = tuple(2 * letter for letter in "bdfgmnprt")


def _rules(text: str) -> dict[str, str]:
    """Read rules like "ization>ize". A suffix alone is replaced by nothing."""
    return dict(rule.partition(">")[::2] for rule in text.split())


_IRREGULAR = (
    _rules(
        "skis>ski skies>sky dying>die lying>lie tying>tie idly>idl gently>gentl ugly>ugli "
        "early>earli only>onli singly>singl"
    )
    | {word: word for word in ("sky", "news", "howe", "atlas", "cosmos", "bias", "andes")}
    | {w + s: w for w in ("inning", "outing", "canning", "herring", "earring") for s in ("", "s")}
    | {w + s: w for w in ("proceed", "exceed", "succeed") for s in ("", "s", "ed", "ing")}
)
_SECOND = _rules(
    "ization>ize ational>ate fulness>ful ousness>ous iveness>ive tional>tion biliti>ble "
    "lessli>less entli>ent ation>ate alism>al aliti>al ousli>ous iviti>ive fulli>ful enci>ence "
    "anci>ance abli>able izer>ize ator>ate alli>al bli>ble ogi>og li"
)
_THIRD = _rules("ational>ate tional>tion alize>al icate>ic iciti>ic ative ical>ic ness ful")
_FOURTH = _rules("ement ance ence able ible ment ant ent ism ate iti ous ive ize ion al er ic")
_STEPS = [  # the pattern finds the longest suffix, and the tuple tells sooner if there is none
    (rules, tuple(rules), re.compile(rf"(?:{'|'.join(rules)})\Z"))
    for rules in (_SECOND, _THIRD, _FOURTH)
]
_INFLECTION = re.compile(r"(?:eedly|ingly|edly|eed|ing|ed)\Z")
_ONLY_AFTER = {"ogi": "l", "li": "cdeghkmnrt", "ion": "st"}
# NLTK drops R2 if it starts inside one of these suffixes, or leaves it just the last letter.
_DROP_R2 = _rules("izer ization alism aliti alli ousli ousness biliti bli icate iciti ical")
_LEAVE_E = _rules("ational ation ator iveness iviti")


@lru_cache(maxsize=1 << 16)
def stem(word: str) -> str:
    """Return the stem of a word, in lower case and without accents."""
    return accented_stem(unaccented(word))


def accented_stem(word: str) -> str:
    """Return the stem of a word in lower case, and keep its accents as NLTK does."""
    word = word.lower()
    if len(word) <= 2 or word in _IRREGULAR:
        return _IRREGULAR.get(word, word)
    if not word.isalnum():
        word = word.translate(_APOSTROPHES).removeprefix("'")
    if "y" in word:
        word = _CONSONANT_Y.sub(r"\1Y", word)
    # Suffixes are removed only from the regions R1 and R2, which start at these places.
    r1 = found.end() if (found := _PREFIX.match(word) or _SYLLABLE.search(word)) else len(word)
    r2 = found.end() if (found := _SYLLABLE.search(word, r1)) else len(word)
    word, r1, r2 = _without_inflection(_singular(word), r1, r2)
    if len(word) > 2 and word[-1] in "yY" and word[-2] not in _VOWELS:
        word = word[:-1] + "i"
    word, r2 = _without_derivation(word, r1, r2)
    last = len(word) - 1
    if word.endswith("ll") and last >= r2:
        word = word[:-1]
    elif word.endswith("e") and last >= min(r1, r2):
        word = word[:-1] if last >= r2 or (last >= 3 and not _SHORT_END(word[:-1])) else word
    return word.replace("Y", "y")


def _singular(word: str) -> str:
    if "'" in word:
        word = re.sub(r"'(?:s'?)?\Z", "", word)
    if word.endswith(("sses", "ied", "ies")):
        return word[:-2] if len(word) > 4 or word == "sses" else word[:-1]
    if word.endswith("s") and not word.endswith(("us", "ss")) and _HAS_VOWEL(word[:-2]):
        return word[:-1]
    return word


def _without_inflection(word: str, r1: int, r2: int) -> tuple[str, int, int]:
    """Remove "-ed" or "-ing", and return the word with the starts of its regions."""
    if not (found := _INFLECTION.search(word)):
        return word, r1, r2
    at = found.start()
    if found[0].startswith("eed"):
        return (word[: at + 2], r1, r2 if r2 <= at else len(word)) if at >= r1 else (word, r1, r2)
    if not _HAS_VOWEL(word[:at]):
        return word, r1, r2
    word = word[:at]
    if word.endswith(("at", "bl", "iz")):  # NLTK puts this "e" in R1, and for a long word in R2
        return word + "e", min(r1, at), min(r2, at) if at > 4 or at - r1 >= 2 else at + 1
    if word.endswith(_DOUBLES):
        return word[:-1], r1, r2
    return (word + "e", at + 1, at + 1) if r1 >= at and _SHORT_END(word) else (word, r1, r2)


def _without_derivation(word: str, r1: int, r2: int) -> tuple[str, int]:
    """Shorten suffixes like "-ization" in three steps, and return the word with the start of R2."""
    for rules, endings, suffixes in _STEPS:
        if not (word.endswith(endings) and (found := suffixes.search(word))):
            continue
        at, suffix = found.start(), found[0]
        if at < (r2 if rules is _FOURTH or suffix == "ative" else r1):
            continue
        if suffix in _ONLY_AFTER and word[at - 1] not in _ONLY_AFTER[suffix]:
            continue
        word = word[:at] + rules[suffix]
        if r2 > at and (suffix in _DROP_R2 or suffix in _LEAVE_E):
            r2 = len(word) - (rules is _SECOND and suffix in _LEAVE_E)
    return word, r2
