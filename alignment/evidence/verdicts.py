"""What the text says of each option, and whether a question has one right option.

Among lettered options the reader must pick one, however poor they all are. So it is asked again,
about one option at a time, whether that is correct. The thresholds were chosen on one textbook.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from alignment.evidence.attribution import share_of_option, suitability, worth
from alignment.evidence.gathering import Item, OptionEvidence, shortened_item
from alignment.evidence.narrowing import most_like
from alignment.evidence.question_words import content_words
from alignment.evidence.reading import with_titles
from alignment.hypotheses.rewriting import as_asked
from latent_svm.kernels import Floats
from qa_data.language import stem
from qa_data.pretrained import Prompt, Reader

SUPPORTED, CONTRADICTED, NOT_IN_TEXT = "supported", "contradicted", "not in the text"
NO_RIGHT_OPTION, TWO_RIGHT_OPTIONS = "no right option", "two right options"

# In the reader's log odds of "yes". Most questions have one right option, so the likeliest needs
# little to be supported, and a further one much.
_FIRST, _FURTHER = -0.3, 1.2
_DENIED = -2.0
_PASSAGE = 90  # tokens of a passage that an option is verified against
_OPPOSITES = (["false", "true"], ["no", "yes"])


class Judgement(NamedTuple):
    verdicts: list[str]  # by option
    flag: str | None


def judged(
    items: Sequence[Item],
    groups: Sequence[Sequence[OptionEvidence]],
    scores: Sequence[Floats],
    several: Sequence[bool],
    reader: Reader,
) -> Iterator[Judgement]:
    """Judge each question. `several` says whether more than one of its options may be true."""
    items = list(map(shortened_item, items))
    prompts = list(map(_prompts, items, groups, scores, several))
    said = iter(reader.verify([p for some in prompts for p in some.values() if p.evidence]))
    for item, group, own, every, asked in zip(items, groups, scores, several, prompts, strict=True):
        if _are_opposites(item[2]):
            yield _of_opposites(item, group, own)
            continue
        odds = {k: next(said) if p.evidence else -np.inf for k, p in asked.items()}
        yield _judgement(group, odds, every)


def _prompts(
    item: Item, group: Sequence[OptionEvidence], scores: Floats, several: bool
) -> dict[int, Prompt]:
    """Ask about the two best options, or about all if several may be true, as under a negation."""
    _, question, options = item
    if _are_opposites(options):
        return {}
    hypotheses, ranked = [h for h, _ in group], _ranked(options, scores)
    places = ranked if several or hypotheses[0].negated else ranked[:2]
    asked = as_asked(question, hypotheses)
    return {k: Prompt(_grounds(group[k]), asked, [options[k]]) for k in places}


def _ranked(options: Sequence[str], scores: Floats) -> list[int]:
    return sorted(range(len(options)), key=lambda k: (-scores[k], options[k]))


def _are_opposites(options: Sequence[str]) -> bool:
    return sorted(option.strip(" .!").lower() for option in options) in _OPPOSITES


def _of_opposites(item: Item, group: Sequence[OptionEvidence], scores: Floats) -> Judgement:
    """Exactly one is right, so the model's choice stands if the text speaks of the question."""
    _, question, options = item
    best = _ranked(options, scores)[0]
    asked, found = (set(map(stem, content_words(t))) for t in (question, _grounds(group[best])))
    if 3 * len(asked & found) <= len(asked):
        return Judgement([NOT_IN_TEXT] * 2, None)
    return Judgement([SUPPORTED if k == best else CONTRADICTED for k in range(2)], None)


def _grounds(option: OptionEvidence) -> str:
    """Return the option's best text, and the question's, which may give another answer."""
    hypothesis, documents = option
    if documents[0].relevance is None:
        text, sentences = documents[0].text, documents[0].sentences
        spans = most_like(text, sentences, [hypothesis.text], _PASSAGE)
        return " ".join(" ".join(text[start:end].split()) for start, end in spans)
    best = max(documents, key=lambda d: (worth(d), suitability(d)))
    return with_titles([best, *[d for d in documents if d is not best][:1]])


def _judgement(group: Sequence[OptionEvidence], odds: dict[int, float], several: bool) -> Judgement:
    """Give the verdicts, which ignore the question's negation.

    `odds` are the reader's log odds of the options that it was asked about.
    """
    negated = group[0][0].negated
    supported = [k for k in sorted(odds, key=lambda k: -odds[k]) if odds[k] >= _FIRST]
    if several:
        flag = None
    elif negated:
        flag = _flag_if_negated(list(odds.values()))
    else:
        supported = supported[:1] + [k for k in supported[1:] if odds[k] >= _FURTHER]
        flag = (NO_RIGHT_OPTION, None, TWO_RIGHT_OPTIONS)[len(supported)]

    def verdict(k: int) -> str:
        if k in supported:
            return SUPPORTED
        hypothesis, documents = group[k]
        named = any(share_of_option(hypothesis, d.text) >= 0.5 for d in documents if d.text)
        # That another option is right tells against this one only if there is room for one.
        displaced = bool(supported) and not (several or negated)
        return CONTRADICTED if named and (displaced or odds.get(k, 0) <= _DENIED) else NOT_IN_TEXT

    return Judgement(list(map(verdict, range(len(group)))), flag)


def _flag_if_negated(odds: Sequence[float]) -> str | None:
    """The right options are the false ones. Only a question with no doubtful option is flagged."""
    true, false = sum(x >= _FURTHER for x in odds), sum(x <= _DENIED for x in odds)
    if not true or true + false < len(odds) or false == 1:
        return None
    return TWO_RIGHT_OPTIONS if false else NO_RIGHT_OPTION


def verdict_of_combined(holds: bool, members: Sequence[str]) -> str:
    """Judge "all of the above", or if not `holds` "none of these", by its members' verdicts."""
    needed, fatal = (SUPPORTED, CONTRADICTED) if holds else (CONTRADICTED, SUPPORTED)
    if fatal in members:
        return CONTRADICTED
    return SUPPORTED if set(members) == {needed} else NOT_IN_TEXT
