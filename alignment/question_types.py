"""What kind of answer a question wants, and whether it asks for the option that is false."""

import re

from qa_data.annotation import plain
from qa_data.english import AUXILIARIES, QUESTION_WORDS, SUBORDINATORS

QUESTION_TYPES = ("what", "who", "where", "when", "why", "how", "how-many", "yes-no", "other")
_ALIASES = {"which": "what", "whom": "who", "whose": "who"}
_CONTRACTIONS = {
    "can't": "can not",
    "cannot": "can not",
    "won't": "will not",
    "shan't": "shall not",
}


def expand(question: str) -> str:
    """The question with "didn't" and "what's" written out."""
    text = " ".join(plain(question).split())
    text = re.sub(
        r"(?i)\b(can't|cannot|won't|shan't)\b",
        lambda m: _CONTRACTIONS.get(m[0].lower(), m[0]),
        text,
    )
    text = re.sub(r"(?i)(?<=\w)n't\b", " not", text)
    return re.sub(r"(?i)\b(what|who|where|when|why|how)'s\b", r"\1 is", text)


def bare(word: str) -> str:
    """A word in lower case, without the marks around it."""
    return word.strip("\"'.,;:!?()").lower()


def question_type(clause: list[str]) -> str:
    """The type of a clause that begins at its question word or auxiliary."""
    first, second = [*map(bare, clause[:2]), "", ""][:2]
    if first == "how" and second in ("many", "much", "old"):
        return "how-many"
    if first in ("what", "which") and second in ("time", "day", "year", "month", "season"):
        return "when"
    if first in QUESTION_WORDS:
        return _ALIASES.get(first, first)
    return "yes-no" if first in AUXILIARIES else "other"


def negation_at(clause: list[str], kind: str) -> int | None:
    """The position of the word that makes the question ask for a false statement.

    "Why did she not go?" takes the negation as given, and so does a "not" in a quotation or in a
    subordinate clause: "What did he do when it did not open?"
    """
    if kind in ("why", "how", "how-many", "yes-no"):
        return None
    main = True
    for position, word in enumerate(clause):
        if bare(word) == "except" or (word.isupper() and bare(word) == "not"):
            return position
        main = main and not word.startswith('"')
        main = main and (position == 0 or bare(word) not in SUBORDINATORS | {"who", "which"})
        if main and bare(word) in ("not", "never"):
            return position
    return None
