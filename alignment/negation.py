"""Whether a question asks for the option that the passage does not support."""

import re

from alignment.question_types import bare, expand
from qa_data.annotation import stem
from qa_data.english import BASE_FORMS, FUNCTION_WORDS, SUBORDINATORS

_FALSE = ("false", "incorrect", "untrue")
_DENIAL = re.compile(r"(?i)\b(?:not|never)\b(?=((?: \w+){1,3}))")


def negation_at(clause: list[str], kind: str) -> int | None:
    """The position of the word that makes the question ask for a false statement.

    A question about reasons takes its negation as given. So does a "not" in a quotation, in a
    subordinate clause ("What did he do when it did not open?") or before "to".
    """
    forms = [bare(word) for word in clause]
    if kind in ("why", "how", "how-many", "yes-no") or {"reason", "because"} & set(forms):
        return None
    main = True
    for at, (word, form) in enumerate(zip(clause, forms, strict=True)):
        if form == "except" or (form == "not" and word.isupper()):
            return at
        opens_clause = at > 0 and form in SUBORDINATORS | {"who", "which"}
        main = main and not opens_clause and not word.startswith('"')
        denies = form in ("not", "never") and forms[at + 1 : at + 2] != ["to"]
        if main and (denies or (form in _FALSE and at > 0 and forms[at - 1] in ("is", "was"))):
            return at
    return None


def is_denied(predicate: list[str], passage: str) -> bool:
    """Whether the passage itself negates the first content word of `predicate`.

    "Who could not swim?" is then a plain question, answered by "Bob could not swim."
    """

    def first_stem(words: list[str]) -> str | None:
        content = (form for form in map(bare, words) if form not in FUNCTION_WORDS)
        return next((stem(BASE_FORMS.get(form, form)) for form in content), None)

    wanted = first_stem(predicate)
    denials = _DENIAL.findall(expand(passage))
    return wanted is not None and any(first_stem(after.split()) == wanted for after in denials)
