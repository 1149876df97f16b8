"""Options that speak of the others: "all of the above", "both A and B", "none of these".

A model sees only the plain options. These are then decided and judged from what it made of those.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from alignment.evidence import Item, Judgement, judged, verdict_of_combined
from qa_data import Question
from qa_data.language import folded
from qa_data.pretrained import Reader
from qa_lab.multiple_choice.answerers import Findings

_OTHERS = (
    r"(?: two| three| four)?(?: of)?(?: the)?(?: (?:above|these|following|preceding|others?"
    r"|answers|choices|options|statements|listed|mentioned))+"
)
_HOLD = r"(?: (?:are|is)(?: both| all)? (?:correct|true|right))?"
_SAYS = r"(?: (?:are|is|were|was) .+)?"  # "all of the above are norms"
_ALL = re.compile(rf"(?:all|any|each|both)(?:{_OTHERS}{_SAYS}| are (?:correct|true|right))")
_NONE = re.compile(rf"(?:none|neither)(?:{_OTHERS}{_SAYS}| (?:is|are) (?:correct|true|right))")
_LISTED = re.compile(
    rf"(?:(both|either|neither|only|all of) )?(?:answers |options |choices )?(.+?)"
    rf"(?: only|,? but not [a-z])?{_HOLD}"
)
_LETTERS = re.compile(r"[a-z]{1,2}\d*(?:(?:,|,? and|,? or) [a-z]{1,2}\d*)*(?: only)?")
_BETWEEN = re.compile(r"\s*(?:,? (?:and|or|nor|&) |,|&)\s*")


class Combined(NamedTuple):
    holds: bool  # whether it says that its members are right, or that they are wrong
    members: tuple[int, ...]  # plain options, by their place among all


def combined_options(options: Sequence[str]) -> dict[int, Combined]:
    """Find the combined options, by their place. There are none unless two plain ones remain."""
    texts = [" ".join(re.sub(r"[()\[\]]", "", folded(o)).split()).strip(".;!") for o in options]
    short = {k: text for k, text in enumerate(texts) if len(text) < 200}
    of_all = {
        k: bool(_ALL.fullmatch(t))
        for k, t in short.items()
        if _ALL.fullmatch(t) or _NONE.fullmatch(t)
    }
    listing = {k: found for k in short if k not in of_all and (found := _listing(k, texts))}
    alone = {k: t == "both" for k, t in short.items() if t in ("both", "neither")}
    if len(options) - len(of_all) - len(listing) - len(alone) == 2:
        of_all |= alone
    plain = tuple(k for k in range(len(options)) if k not in of_all and k not in listing)
    if len(plain) < 2 or any(not set(c.members) <= set(plain) for c in listing.values()):
        return {}
    return listing | {k: Combined(holds, plain) for k, holds in of_all.items()}


def _listing(place: int, texts: Sequence[str]) -> Combined | None:
    """Read an option that names earlier ones by letter, or by text after "both" or "neither"."""
    if not (found := _LISTED.fullmatch(texts[place])):
        return None
    known = {text: k for k, text in enumerate(texts)} if found[1] in ("both", "neither") else {}
    # Among vitamins or blood groups, a bare "A and B" is one more of them.
    about_letters = not found[1] and all(_LETTERS.fullmatch(text) for text in texts[:2])
    known |= {} if about_letters else {chr(ord("a") + k): k for k in range(min(place, 26))}
    names = set(_BETWEEN.split(found[2]))
    if len(names) < 2 or not names <= known.keys():
        return None
    return Combined(found[1] != "neither", tuple(sorted(known[name] for name in names)))


def plain_places(question: Question) -> list[int]:
    combined = combined_options(question.options)
    return [k for k in range(len(question.options)) if k not in combined]


def plain_question(question: Question) -> Question:
    """Drop the combined options. The result has no answer if the key was one of them."""
    if len(places := plain_places(question)) == len(question.options):
        return question
    answer = places.index(question.answer) if question.answer in places else None
    return replace(question, options=tuple(question.options[k] for k in places), answer=answer)


def judgements(
    reader: Reader,
    questions: Sequence[Question],
    items: Sequence[Item],
    findings: Sequence[Findings],
) -> Iterator[Judgement]:
    """Judge every option of each question. `items` and `findings` are of its plain ones."""
    groups, scores = [f.evidence for f in findings], [f.options.scores for f in findings]
    several = [bool(combined_options(question.options)) for question in questions]
    of_plain = judged(items, groups, scores, several, reader)
    for question, (plain, flag) in zip(questions, of_plain, strict=True):
        verdicts = dict(zip(plain_places(question), plain, strict=True))
        for k, (holds, members) in combined_options(question.options).items():
            verdicts[k] = verdict_of_combined(holds, [verdicts[m] for m in members])
        yield Judgement([verdicts[k] for k in range(len(verdicts))], flag)
