"""Takes the accents off Latin and Greek letters, so that "cafe" matches "café"."""

import re
from unicodedata import normalize

# In other scripts a mark makes another letter or is a vowel, as in Russian, Hindi and Japanese.
_ACCENTS = re.compile(r"(?<=[A-Za-z\u0391-\u03c9])[\u0300-\u036f]+")
# Unicode does not take these apart.
_SPELLINGS = {"ø": "o", "ł": "l", "đ": "d", "ħ": "h", "æ": "ae", "œ": "oe"}
_PLAIN_LETTERS = str.maketrans(
    _SPELLINGS
    | {letter.upper(): plain.upper() for letter, plain in _SPELLINGS.items()}
    | {"ß": "ss", "\u1e9e": "SS", "\u0131": "i"}
)


def unaccented(text: str) -> str:
    """Return the text as it is typed without accents.

    An index stores its words in this form, so a change here needs a new format of index.
    """
    if text.isascii():
        return text
    return normalize("NFC", _ACCENTS.sub("", normalize("NFD", text).translate(_PLAIN_LETTERS)))
