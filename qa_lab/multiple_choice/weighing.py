"""From what a model made of the plain options to every option's score and evidence."""

import gc
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import NamedTuple

import numpy as np

from alignment.evidence import Document, Judgement, Piece, evidence_of, on_topic, passage_evidence
from alignment.features import ScoreBreakdown
from alignment.search import OptionScores
from latent_svm.kernels import Floats
from qa_data import Question
from qa_data.corpus import sentence_spans
from qa_data.language import BASE_FORMS, FUNCTION_WORDS, NUMBERS, folded, stem, word_set
from qa_lab.evaluation import TIE
from qa_lab.multiple_choice.answerers import Answerer, Findings
from qa_lab.multiple_choice.combined_options import (
    Combined,
    combined_options,
    judgements,
    plain_places,
    plain_question,
)
from qa_lab.reports import Evidence

# In units of a model's margin: how far the weakest member of a combined option may trail the best.
# A reader is made to pick one option, so it spreads even true ones further apart.
_REACH, _REACH_WITH_READER = 1.0, 1.5
_BY_WORDS = 0.3  # of that reach: the lead or lag of an option that is decided by its words

_OBJECTS_A_COLLECTION = 200_000
_FRAMING = word_set("yes no true false many much following best most likely statement s")


class Derived(NamedTuple):
    """A combined option scores what the plain option `base` does, plus `shift`."""

    base: int
    shift: float
    members: tuple[int, ...]


class Weighed(NamedTuple):
    """The scores and the evidence of all the options of one question."""

    scores: Floats
    evidence: list[list[Evidence]]
    derived: dict[int, Derived]
    negated: bool
    in_texts: bool  # false if an index seems to be about something else
    breakdowns: Sequence[ScoreBreakdown]  # by plain option, if an explanation was asked for
    judgement: Judgement | None = None  # if verdicts were asked for, and the model can give them


def quoted(question: Question, document: Document, start: int, end: int) -> Evidence:
    return Evidence(
        text=document.text[start:end],
        source=document.source or question.source or "passage",
        section=document.section,
        page=document.page,
        start=document.offset + start,
        end=document.offset + end,
    )


@contextmanager
def _collecting_rarely() -> Iterator[None]:
    """Text becomes many small objects with no cycles. Looking for some took a fifth of the time."""
    before = gc.get_threshold()
    if not 0 < before[0] < _OBJECTS_A_COLLECTION:  # the program's choice, or another thread's
        yield
        return
    gc.set_threshold(_OBJECTS_A_COLLECTION)
    try:
        yield
    finally:
        gc.set_threshold(*before)


@_collecting_rarely()
def weigh(
    answerer: Answerer, questions: Sequence[Question], explain: bool = False, verify: bool = False
) -> list[Weighed]:
    """Ask the answerer about the plain options, and derive the combined ones from those.

    With `verify`, a model that can do so also gives each option a verdict.
    """
    plain, source = list(map(plain_question, questions)), answerer.source
    findings = answerer.explain(plain) if explain else answerer.answer(plain)
    groups = [found.evidence for found in findings]
    covered = on_topic(plain, groups, source) if source else [True] * len(plain)
    weighed = list(map(partial(_weighed, answerer), questions, findings, covered))
    if verify and answerer.verifier:
        judged = judgements(answerer.verifier, questions, answerer.items(plain), findings)
        return [w._replace(judgement=j) for w, j in zip(weighed, judged, strict=True)]
    return weighed


def all_scores(
    answerer: Answerer, questions: Sequence[Question], scored: Sequence[OptionScores]
) -> list[Floats]:
    """Add the combined options' scores to `scored`. Only their questions need evidence."""
    scores = [options.scores for options in scored]
    if rows := [k for k, q in enumerate(questions) if len(q.options) > len(scores[k])]:
        found = weigh(answerer, [questions[k] for k in rows])
        for k, weighed in zip(rows, found, strict=True):
            scores[k] = weighed.scores
    return scores


def _weighed(answerer: Answerer, question: Question, findings: Findings, covered: bool) -> Weighed:
    options, group, breakdowns = findings
    places, negated = plain_places(question), group[0][0].negated
    scores = np.zeros(len(question.options))
    scores[places] = options.scores
    evidence: list[list[Evidence]] = [[] for _ in question.options]
    aligned, was_read = {}, group[0][1][0].reading is not None
    for k, spans, given in zip(places, options.snippets.tolist(), group, strict=True):
        pieces = [Piece(*span) for span in spans if span[0] >= 0]
        aligned[k] = _quotes(question, given[1], pieces)
        if was_read:
            pieces = evidence_of(given, pieces, scores[k] >= options.scores.max() - TIE, len(spans))
        elif question.has_passage and answerer.learns:  # a baseline shows just what it scored
            pieces = passage_evidence(given[0], given[1][0], pieces, len(spans))
        evidence[k] = _quotes(question, given[1], pieces)
    derived = {}
    if combined := combined_options(question.options):
        found = {
            k: holds_option(question.question, question.options[k], aligned[k]) for k in places
        }
        fits = {k: held != negated or not any(aligned.values()) for k, held in found.items()}
        reach = answerer.margin * (_REACH_WITH_READER if was_read else _REACH)
        derived = {
            k: _derived(option, scores, fits, reach, question.has_passage)
            for k, option in combined.items()
        }
    for k, option in derived.items():
        scores[k] = scores[option.base] + option.shift
        closest = (
            e for m in option.members for e in closest_evidence(question.options[m], evidence[m])
        )
        evidence[k] = list(dict.fromkeys(closest))
    return Weighed(scores, evidence, derived, negated, covered, breakdowns)


def _quotes(
    question: Question, documents: Sequence[Document], pieces: Sequence[Piece]
) -> list[Evidence]:
    return list(dict.fromkeys(quoted(question, documents[n], a, b) for n, a, b in pieces))


def _derived(
    option: Combined, scores: Floats, fits: dict[int, bool], reach: float, has_passage: bool
) -> Derived:
    """`fits` says of each plain option whether its evidence allows it to be the answer."""
    weakest, members = min(option.members, key=scores.__getitem__), option.members
    second, best = sorted(fits, key=scores.__getitem__)[-2:]
    if not option.holds and not any(fits.values()) and scores[best] - scores[second] < reach:
        return Derived(best, _BY_WORDS * reach, members)
    # A passage is read whole. Retrieval may well have missed a member.
    enough = all if has_passage else any
    if not option.holds or not enough(fits[k] for k in members):
        return Derived(weakest, -_BY_WORDS * reach, members)
    # With more members it reaches further, or "both A and B" would always beat "all of the above".
    return Derived(weakest, reach * (len(members) / 3) ** 0.5, members)


def _stems(text: str) -> set[str]:
    words = set(re.findall(r"\w+", folded(text))) - FUNCTION_WORDS - _FRAMING
    return {str(NUMBERS.get(word, stem(BASE_FORMS.get(word, word)))) for word in words}


def _asked(question: str) -> set[str]:
    return _stems(question[sentence_spans(question)[-1][0] :]) or _stems(question)


def holds_question(question: str, evidence: Sequence[Evidence]) -> bool:
    """Tell whether the evidence has over a third of the question's words."""
    found, asked = _stems(" ".join(e.text for e in evidence)), _asked(question)
    return bool(found) and (3 * len(asked & found) > len(asked) or not asked)


def closest_evidence(option: str, evidence: Sequence[Evidence]) -> list[Evidence]:
    """Return the piece of evidence that has most of the option's words, if there is any."""
    return sorted(evidence, key=lambda e: -len(_stems(option) & _stems(e.text)))[:1]


def holds_option(question: str, option: str, evidence: Sequence[Evidence]) -> bool:
    """Tell whether the evidence has half of the words that the option adds to the question."""
    added = _stems(option) - _asked(question)
    return 2 * len(added & _stems(" ".join(e.text for e in evidence))) >= len(added)
