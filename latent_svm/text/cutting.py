"""Prose cut into atoms, and what rules that suit most languages make of the gaps between them.

An atom is a run of letters, a run of digits, or one other character with its marks. In a script
that is written without spaces, each letter is an atom. Words are made of whole atoms.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import groupby
from unicodedata import normalize

import regex

JOIN, WORD, SENTENCE = "jws"  # an atom continues a word, begins one, or begins a sentence

_CLITIC = r"(?i:n['\u2019]t|['\u2019](?:s|m|d|re|ve|ll))\b"
_LETTER = r"[\w--[\p{Han}\p{Hiragana}\p{Katakana}]]"
_INVISIBLE = r"\x1c-\x1f\xad\u200b\u2060\ufeff\p{Bidi_Control}"
_CHARACTER = rf"\p{{Regional_Indicator}}{{2}} | (?![\s{_INVISIBLE}]) \X"  # with its marks
_TOKEN = regex.compile(
    rf"""(?V1x)
      [a-zA-Z]++ (?=\ )                                          # the usual word, found sooner
    | (?:https?://|www\.) \S{{0,2000}} [\w/]
    | [\w.+\-]{{1,64}} @ [\w\-]+ (?:\.[\w\-]+)+
    | (?:\p{{L}}\.){{2,20}} (?!\w)                               # U.S.
    | (?:\p{{Lu}}|Mrs?|Ms|Dra?|Sra?|St|Jr|Prof|Inc|Ltd|Corp|Co|vs) \. (?=\s)
    | \d+ (?:[.,:/]\d+)+
    | {_CLITIC}
    | (?i:[cdjlmnst]|qu) (?!{_CLITIC}) ['\u2019] (?=\p{{L}})     # French and Italian elision
    | [\#@]? {_LETTER} (?: (?!{_CLITIC}) [\-'\u2019&\xad]? {_LETTER} )*
    | \.{{2,}} | -{{2,}}
    | {_CHARACTER}
    """
)
STOP = regex.compile(r"\p{Sentence_Terminal}|\.{2,}|…")
_CLOSER = regex.compile(r"[\p{Pe}\p{Pf}\p{Pi}\"']")
_SCRIPTS = ("Han", "Hiragana", "Katakana", "Thai", "Lao", "Khmer", "Myanmar", "Tibetan")
_UNSPACED = "".join(rf"\p{{{script}}}" for script in _SCRIPTS)
_SCRIPT = regex.compile("|".join(rf"(?P<{script}>\p{{{script}}})" for script in _SCRIPTS))
_ATOM = regex.compile(
    rf"(?V1x) [\p{{L}}--[{_UNSPACED}]] [[\p{{L}}\p{{M}}\xad\u200c\u200d]--[{_UNSPACED}]]*"
    rf"| \d+ (?!\p{{M}}) | {_CHARACTER}"
)
# A script without spaces is wrapped at any letter, so there a line's end stands for no space.
_WRAP = regex.compile(rf"(?<=[{_UNSPACED}]\p{{M}}*)\r?\n(?=[{_UNSPACED}])")
_LINE = regex.compile(r"([^\n\r\v\f\x85\u2028\u2029]*)(?:\r\n|.|\Z)", regex.DOTALL)


@dataclass(frozen=True)
class Atoms:
    """The atoms of a passage. `spaced` and `cuts` describe the gap before each."""

    texts: list[str]
    starts: list[int]
    spaced: list[bool]
    cuts: list[str]  # JOIN, WORD or SENTENCE, by the rules


def passages(text: str) -> Iterator[tuple[int, int]]:
    """Yield the spans that no sentence leaves: paragraphs, or the lines of one without a stop."""
    for blank, group in groupby(_LINE.finditer(text), key=lambda line: not line[1].strip()):
        if not blank:
            lines = [line.span(1) for line in group]
            start, end = lines[0][0], lines[-1][1]
            yield from [(start, end)] if STOP.search(text, start, end) else lines


def atoms_of(text: str, start: int, end: int) -> Atoms:
    """Cut a passage of the text by the rules."""
    atoms = Atoms([], [], [], [])
    stopped, last_end, is_wrapped = False, -1, text.find("\n", start, end) >= 0
    for token in _TOKEN.finditer(text, start, end):
        word, (first, last) = token[0], token.span()
        is_atom = word.isascii() and word.isalpha()
        if is_atom and first > last_end >= 0 and not (stopped or is_wrapped):  # the usual word
            atoms.texts.append(word)
            atoms.starts.append(first)
            atoms.spaced.append(True)
            atoms.cuts.append(WORD)
            last_end = last
            continue
        is_stop = not word.isalpha() and bool(STOP.fullmatch(word))
        closes = stopped and first == last_end and bool(_CLOSER.fullmatch(word))
        goes_on = is_stop or closes or word[0].islower() or word in (",", ";")
        cut = SENTENCE if last_end < 0 or (stopped and not goes_on) else WORD
        spaced = first > last_end and not (is_wrapped and _WRAP.match(text, max(last_end, 0)))
        for atom in (token,) if is_atom else _ATOM.finditer(text, first, last):
            atoms.texts.append(atom[0])
            atoms.starts.append(atom.start())
            atoms.spaced.append(cut != JOIN and spaced)
            atoms.cuts.append(cut)
            cut = JOIN
        stopped, last_end = is_stop or closes, last
    return atoms


@lru_cache(maxsize=2**16)
def spelling_of(atom: str) -> str:
    """Give an atom in lower case, with its accents composed and without soft hyphens."""
    return normalize("NFC", atom.lower().replace("\xad", ""))


@lru_cache(maxsize=2**16)
def shape_of(atom: str) -> str:
    """Name an atom's script if that has no spaces, or else its case. A sign stands for itself."""
    if not atom[0].isalnum():
        return atom
    if atom[0].isdecimal():
        return "00"
    if script := _SCRIPT.match(atom):
        return str(script.lastgroup)
    return "Xx" if atom[0].isupper() else "xx"


def is_unspaced(character: str) -> bool:
    """Tell whether a character is of a script without spaces, or is such a script's sign."""
    is_wide = "\u3000" < character < "\u3100" or "\uff00" < character < "\uff66"
    return is_wide or bool(_SCRIPT.match(character))
