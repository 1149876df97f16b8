"""The default features of a token. They know no language, and use no list of words.

Saved taggers hold these features' names. A template may be added, but none may change its meaning.
"""

import unicodedata
from collections.abc import Iterator, Sequence
from functools import cache, lru_cache
from itertools import groupby
from typing import NamedTuple

_LONGEST_SHAPE = 8
_SHAPES = {"Lu": "X", "Lt": "X", "Ll": "x", "Nd": "d", "Mn": "", "Mc": "", "Me": "", "Cf": ""}

TokenFeatures = dict[str, list[str]]

REACH = 5  # the farthest token that a template reads
_LONGEST_NAME = 8  # in tokens


class WordForm(NamedTuple):
    """For the word "McLeod-2", `lower` is "mcleod-2", `shape` "XxXxxx-d" and `pattern` "XxXx-d"."""

    word: str
    lower: str
    shape: str
    pattern: str

    @property
    def is_capitalised(self) -> bool:
        return self.shape.startswith("X")


START, END = (WordForm(*[edge] * 4) for edge in ("<s>", "</s>"))


@lru_cache(maxsize=2**16)
def form_of(word: str) -> WordForm:
    """An accented letter is the same whether it is stored as one character or as two."""
    word = unicodedata.normalize("NFC", word)
    kinds = [kind for kind in map(_shape_of, word) if kind]
    runs = [kind for kind, _ in groupby(kinds)]
    shape, pattern = ("".join(each[:_LONGEST_SHAPE]) for each in (kinds, runs))
    return WordForm(word, word.lower(), shape, pattern)


@cache
def _shape_of(character: str) -> str:
    """A letter without case stands for its script, since Japanese, for one, mixes three."""
    category = unicodedata.category(character)
    if category in ("Lo", "Lm"):
        return f"({unicodedata.name(character, '')[:3].lower()})"
    return _SHAPES.get(category, character)


def token_features(words: Sequence[str], *columns: Sequence[str]) -> list[TokenFeatures]:
    """Describe each word of a sentence by its spelling and its neighbours, for `Chain`.

    The features suit any language and script. They are the word's prefixes, suffixes and shape,
    the two words on either side, and pairs of these. A capitalised word also gets the run of
    capitalised words that it stands in, and the five words on either side.

    Parameters
    ----------
    words : sequence of str
        One sentence, already cut into tokens.
    *columns : sequences of str
        Anything else that is known of each word, also when you predict, such as its part of
        speech. Each gives its values near the word, alone and together with the words.

    Returns
    -------
    list of dict
        For each word, lists of strings under a few keys. You can add keys of your own.

    Examples
    --------
    >>> ada, wrote = token_features(["Ada", "wrote"])
    >>> "suffix2=te" in wrote["word"], "lower=ada" in wrote["-1"]
    (True, True)
    """
    if isinstance(words, str):
        raise ValueError("words must be a list with a string for each token, not one string.")
    for cells in (words, *columns):
        if len(cells) != len(words):
            raise ValueError(f"There are {len(words)} words, but a column has {len(cells)} values.")
        if others := [cell for cell in cells if not isinstance(cell, str)]:
            raise ValueError(f"Words and their columns must be strings, not {others[0]!r:.40}.")
    forms = [*[START] * REACH, *map(form_of, words), *[END] * REACH]
    lower, patterns = [form.lower for form in forms], [form.pattern for form in forms]
    places = range(REACH, REACH + len(words))
    tokens = [
        {
            "word": list(word_features(forms[t])),
            "-1": list(neighbour_features(forms[t - 1])),
            "+1": list(neighbour_features(forms[t + 1])),
            "near": _of_window(lower[t - 2 : t + 3], patterns[t - 2 : t + 3]),
        }
        for t in places
    ]
    for t, features in name_features(forms, lower):
        tokens[t - REACH]["name"] = features
    for k, column in enumerate(columns, 1):
        values = [*[START.word] * REACH, *column, *[END.word] * REACH]
        for t, token in zip(places, tokens, strict=True):
            token[f"column{k}"] = _of_column(values[t - 3 : t + 4], lower[t - 1 : t + 2])
    return tokens


@lru_cache(maxsize=2**14)
def word_features(form: WordForm) -> tuple[str, ...]:
    """Describe a word by its own spelling."""
    word, lower, shape, pattern = form
    lengths = range(1, min(len(lower), 4) + 1)
    return (
        "any",
        f"form={word}",
        f"lower={lower}",
        f"shape={shape}",
        f"pattern={pattern}",
        *[f"prefix{n}={lower[:n]}" for n in lengths],
        *[f"suffix{n}={lower[-n:]}" for n in lengths],
    )


@lru_cache(maxsize=2**14)
def neighbour_features(form: WordForm) -> tuple[str, ...]:
    """Describe a word to the words beside it."""
    lower = form.lower
    affixes = (f"suffix2={lower[-2:]}", f"suffix3={lower[-3:]}", f"prefix3={lower[:3]}")
    fitting = 0 if len(lower) < 2 else 1 if len(lower) == 2 else 3
    return (f"lower={lower}", f"pattern={form.pattern}", *affixes[:fitting])


def _of_window(words: Sequence[str], patterns: Sequence[str]) -> list[str]:
    """The five tokens are called a to e, and the word itself is c. A capital is a pattern."""
    (a, b, c, d, e), (A, B, C, D, E) = words, patterns
    return [
        f"a={a}", f"e={e}", f"A={A}", f"E={E}",
        f"ab={a} {b}", f"bc={b} {c}", f"cd={c} {d}", f"de={d} {e}", f"bd={b} {d}",
        f"BC={B} {C}", f"CD={C} {D}", f"ABC={A} {B} {C}", f"BCD={B} {C} {D}", f"CDE={C} {D} {E}",
        f"bC={b} {C}", f"Cd={C} {d}", f"Bc={B} {c}", f"cD={c} {D}",
        f"aBC={a} {B} {C}", f"AbC={A} {b} {C}", f"CdE={C} {d} {E}", f"CDe={C} {D} {e}",
    ]  # fmt: skip


def name_features(
    forms: Sequence[WordForm], lower: Sequence[str]
) -> Iterator[tuple[int, list[str]]]:
    """Yield each place in a name, with its features. `START` and `END` pad the words."""
    for start, end in _names(forms):
        for t in range(start, end):
            yield t, _of_name(lower, start, end, t, forms[t].is_capitalised)


def _names(forms: Sequence[WordForm]) -> Iterator[tuple[int, int]]:
    """Runs of capitalised words. One or two short words may join them: "Banco de la Plata"."""
    start = end = 0
    for t, form in enumerate(forms):
        if form.is_capitalised:
            start, end = start or t, t + 1
        elif start and not (t - end < 2 and len(form.word) <= 3 and form.pattern == "x"):
            yield start, end
            start = 0


def _of_name(words: Sequence[str], start: int, end: int, t: int, is_capitalised: bool) -> list[str]:
    """Every word of a name sees its two ends and what stands around it."""
    features = [
        f"first={words[start]}",
        f"last={words[end - 1]}",
        f"before={words[start - 1]}",
        f"before2={words[start - 2]} {words[start - 1]}",
        f"after={words[end]}",
        f"length={min(end - start, 5)}{' first' * (t == start)}{' last' * (t == end - 1)}",
    ]
    if end - start <= _LONGEST_NAME:
        features.append(f"word{t - start + 1}of={' '.join(words[start:end])}")
    if is_capitalised:
        features += [f"left={word}" for word in words[t - REACH : t]]
        features += [f"right={word}" for word in words[t + 1 : t + 1 + REACH]]
    return features


def _of_column(values: Sequence[str], words: Sequence[str]) -> list[str]:
    """Here a capital is the column's value at one of the five tokens; Z and F lie beyond them."""
    (Z, A, B, C, D, E, F), (b, c, d) = values, words
    return [
        f"Z={Z}", f"A={A}", f"B={B}", f"C={C}", f"D={D}", f"E={E}", f"F={F}",
        f"AB={A} {B}", f"BC={B} {C}", f"CD={C} {D}", f"DE={D} {E}", f"BD={B} {D}",
        f"ZAB={Z} {A} {B}", f"ABC={A} {B} {C}", f"BCD={B} {C} {D}", f"CDE={C} {D} {E}",
        f"DEF={D} {E} {F}",
        f"bB={b} {B}", f"cC={c} {C}", f"dD={d} {D}",
        f"Bc={B} {c}", f"cD={c} {D}", f"bC={b} {C}", f"Cd={C} {d}",
        f"BcD={B} {c} {D}", f"bCD={b} {C} {D}", f"BCd={B} {C} {d}",
    ]  # fmt: skip


# Each of these templates is named by the letters of the values that it joins.
WINDOW_TEMPLATES = [name.partition("=")[0] for name in _of_window("abcde", "ABCDE")]
COLUMN_TEMPLATES = [name.partition("=")[0] for name in _of_column("ZABCDEF", "bcd")]
