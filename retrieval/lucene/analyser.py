"""Anserini's English analyser: words by Unicode's rules, less stop words, with Porter's stems.

A call into Java costs far more than the analysis of a word, so common letters and marks are
analysed here, with the same result. A word with any other character goes to Java.
"""

import re
from functools import cache, lru_cache
from typing import Any
from unicodedata import normalize

from qa_data.language import folded, plain, unaccented, word_set
from retrieval.lucene.java import java, using_java

_LETTER = r"[A-Za-z\xc0-\xd6\xd8-\xf6\xf8-\u012f\u0131-\u017e\u03b1-\u03c9]"
_MARK = r"[\n!-@\[-`{-~\xa3\xb0\u2013\u2014\u2018\u2019\u201c\u201d\u2026]"  # or a digit
_FAMILIAR = re.compile(rf"(?:{_LETTER}|{_MARK}){{0,255}}")  # Lucene cuts a longer word
_JOINT = rf"(?<={_LETTER})[:.'\u2018\u2019](?={_LETTER})|(?<=\d)[,;.'\u2018\u2019](?=\d)"
_WORD = re.compile(rf"\w+(?:(?:{_JOINT})\w+)*")
_LETTERS = re.compile(r"[\w\u0300-\u036f]+")  # with combining accents
_POSSESSIVE = ("'s", "\u2019s")
_STOP_WORDS = word_set(
    "a an and are as at be but by for if in into is it no not of on or such that the their then "
    "there these they this to was will with"
)

# Porter's steps 2 to 4: the least measure of the stem, and what replaces each suffix.
_STEPS = [
    (least, dict(rule.partition(">")[::2] for rule in rules.split()))
    for least, rules in (
        (
            1,
            "ational>ate tional>tion enci>ence anci>ance izer>ize bli>ble alli>al entli>ent eli>e "
            "ousli>ous ization>ize ation>ate ator>ate alism>al iveness>ive fulness>ful "
            "ousness>ous aliti>al iviti>ive biliti>ble logi>log",
        ),
        (1, "icate>ic ative alize>al iciti>ic ical>ic ful ness"),
        (2, "al ance ence er ic able ible ant ement ment ent ion ou ism ate iti ous ive ize"),
    )
]
_SUFFIXES = [re.compile(f"(?:{'|'.join(rules)})$") for _, rules in _STEPS]  # finds the longest


def searchable(text: str) -> str:
    """Return the text without accents, but for a word such as "Å" that would be a stop word."""
    if text.isascii():
        return text
    pieces = text.split(" ")
    return " ".join([p if p.isascii() else _LETTERS.sub(_searchable_word, p) for p in pieces])


def _searchable_word(word: re.Match[str]) -> str:
    bare = unaccented(word[0])
    return normalize("NFC", word[0]) if bare.lower() in _STOP_WORDS else bare


@lru_cache(maxsize=1 << 12)
def query_terms(text: str) -> tuple[str, ...]:
    """Return the terms that a query's text is searched by."""
    return tuple(terms_of(folded(plain(text)).replace("\0", " ")))


def terms_of(text: str) -> list[str]:
    """Return the terms that Lucene indexes for a text."""
    return [term for piece in text.split(" ") for term in _terms_of_piece(piece)]


@lru_cache(maxsize=1 << 16)
def _terms_of_piece(piece: str) -> tuple[str, ...]:
    if not _FAMILIAR.fullmatch(piece):
        return tuple(terms_by_java(piece))
    found = (word.lower() for word in _WORD.findall(piece) if word.strip("_"))
    words = (word[:-2] if word.endswith(_POSSESSIVE) else word for word in found)
    return tuple(_porter_stem(word) for word in words if word not in _STOP_WORDS)


def terms_by_java(text: str) -> list[str]:
    """Return the terms that Anserini's own analyser finds."""
    text = text.encode(errors="replace").decode().replace("\0", " ")
    with using_java(RuntimeError):
        return list(java("io.anserini.analysis.AnalyzerUtils").analyze(_analyser(), text).toArray())


@cache
def _analyser() -> Any:
    return java("io.anserini.analysis.DefaultEnglishAnalyzer").newDefaultInstance()


@lru_cache(maxsize=1 << 16)
def _porter_stem(word: str) -> str:
    if len(word) <= 2:
        return word
    word = _without_inflection(word)
    if word.endswith("y") and "v" in _shape(word[:-1]):
        word = word[:-1] + "i"
    for (least, rules), suffixes in zip(_STEPS, _SUFFIXES, strict=True):
        if found := suffixes.search(word):
            stem = word[: found.start()]
            if _measure(stem) >= least and (found[0] != "ion" or stem.endswith(("s", "t"))):
                word = stem + rules[found[0]]
    if word.endswith("e") and _measure(word) > 0 and not _is_short(word[:-1]):
        word = word[:-1]
    return word[:-1] if word.endswith("ll") and _measure(word) > 1 else word


def _without_inflection(word: str) -> str:
    if word.endswith(("sses", "ies")):
        word = word[:-2]
    elif not word.endswith("ss"):
        word = word.removesuffix("s")
    if word.endswith("eed"):
        return word[:-1] if _measure(word[:-3]) else word
    stem = word[:-2] if word.endswith("ed") else word.removesuffix("ing")
    if stem == word or "v" not in _shape(stem):
        return word
    if stem[-1] == stem[-2:-1] and _shape(stem)[-1] == "c":
        return stem if stem[-1] in "lsz" else stem[:-1]
    return stem + "e" if stem.endswith(("at", "bl", "iz")) or _is_short(stem) else stem


def _shape(word: str) -> str:
    """Write "v" for each vowel and "c" for each consonant. A "y" after a consonant is a vowel."""
    shape = ""
    for letter in word:
        shape += "v" if letter in "aeiou" or (letter == "y" and shape[-1:] == "c") else "c"
    return shape


def _measure(stem: str) -> int:
    return _shape(stem).count("vc")


def _is_short(stem: str) -> bool:
    """Tell whether the stem is one syllable that is closed by one consonant, as "hop" is."""
    return _measure(stem) == 1 and _shape(stem).endswith("cvc") and stem[-1] not in "wxy"
