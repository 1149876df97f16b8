"""From the scores of the options to a choice with its confidence, evidence and explanation."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from alignment.features import GROUPS, ScoreBreakdown
from latent_svm.kernels import Floats
from qa_data import Question
from qa_data.questions import clusters, label
from qa_lab.evaluation import TIE, Curve, answers_of, calibration, credit, tally
from qa_lab.multiple_choice.answer_files import answer_row
from qa_lab.multiple_choice.answerers import Answerer
from qa_lab.multiple_choice.combined_options import plain_places
from qa_lab.multiple_choice.weighing import Weighed, holds_option, holds_question, quoted
from qa_lab.reports import Case, Choice, Explanation, KeyCheck, Link, QuestionScores, Standing


def evidence_kinds(questions: Sequence[Question]) -> list[str]:
    return sorted({"passage" if q.has_passage else "index" for q in questions})


@dataclass(frozen=True)
class Chooser:
    """A trained answerer, and the curve that turns its scores into confidences."""

    answerer: Answerer
    curve: Curve

    def summary(self, questions: Sequence[Question], scores: Sequence[Floats]) -> QuestionScores:
        answers = answers_of(questions)
        right, gain = credit(scores, answers)
        summary = tally(right, clusters(questions), [q.category for q in questions], gain)
        summary["calibration"] = calibration(scores, answers, self.curve)
        return summary

    def choice(self, question: Question, weighed: Weighed) -> Choice:
        best = _best_option(question, weighed.scores)
        confidence = float(self.curve.probabilities(weighed.scores)[best])
        found = weighed.in_texts and any(weighed.evidence)  # for any option
        verdicts, flag = weighed.judgement or ([], None)
        return Choice(
            id=question.id,
            answer=question.options[best],
            choice=best,
            label=label(best),
            confidence=confidence,
            abstained=confidence < self.answerer.settings.abstain_below or not found,
            scores=weighed.scores.tolist(),
            evidence=weighed.evidence[best],
            covered=found and (not question.has_passage or _in_passage(question, weighed, best)),
            verdicts=verdicts,
            flag=flag if weighed.in_texts else None,  # the index is at fault, not the question
        )

    def checked_keys(
        self, questions: Sequence[Question], weighed: Sequence[Weighed]
    ) -> list[KeyCheck]:
        """Compare each known answer with the model's choice, and put the most doubtful first."""
        checks = []
        for row, (question, found, key) in enumerate(
            zip(questions, weighed, answers_of(questions), strict=True)
        ):
            chance = float(self.curve.probabilities(found.scores)[key])
            checks.append(KeyCheck(row, self.choice(question, found), chance, found.evidence[key]))
        return sorted(checks, key=lambda check: check.probability)

    def checked_rows(
        self, questions: Sequence[Question], weighed: Sequence[Weighed]
    ) -> list[dict[str, Any]]:
        checks = self.checked_keys(questions, weighed)
        return [answer_row(questions[check.row], check.choice, check) for check in checks]


def _best_option(question: Question, scores: Floats) -> int:
    """A tie goes to the first option by text, so that the options' order does not matter."""
    tied: list[int] = np.flatnonzero(scores >= scores.max() - TIE).tolist()
    return min(tied, key=lambda k: question.options[k])


def _in_passage(question: Question, weighed: Weighed, best: int) -> bool:
    """The answer to a negated question is rightly absent, as are a combined option's own words."""
    evidence, absent = weighed.evidence[best], weighed.negated or best in weighed.derived
    has_answer = absent or holds_option(question.question, question.options[best], evidence)
    return has_answer and holds_question(question.question, evidence)


def explanation_of(
    question: Question, weighed: Weighed, chooser: Chooser, key: int | None = None
) -> Explanation:
    """Make the case for the chosen option and the runner-up, and for `key` if it is another."""
    plain = dict(zip(plain_places(question), weighed.breakdowns, strict=True))
    chances = chooser.curve.probabilities(weighed.scores).tolist()

    def terms(k: int) -> dict[str, float]:
        if k in plain:
            return plain[k].terms
        return plain[weighed.derived[k].base].terms | {"combined.option": weighed.derived[k].shift}

    def case(k: int) -> Case:
        members = [plain[k]] if k in plain else [plain[m] for m in weighed.derived[k].members]
        text, links = _linked(question, members, weighed, k)
        score = sum(terms(k).values())
        return Case(
            label(k), question.options[k], score, text, weighed.evidence[k], links, chances[k]
        )

    prediction = chooser.choice(question, weighed)
    choice = prediction.choice
    others = (k for k in range(len(question.options)) if k != choice)
    second = min(others, key=lambda k: (-weighed.scores[k], question.options[k]))
    verdicts = dict(enumerate(prediction.verdicts))
    disputed = None if key == choice else key
    ahead, behind = terms(choice), terms(second if disputed is None else disputed)
    shares = {name: ahead.get(name, 0.0) - behind.get(name, 0.0) for name in ahead | behind}
    return Explanation(
        id=question.id,
        question=question.question,
        answer=question.options[choice],
        confidence=prediction.confidence,
        abstained=prediction.abstained,
        negated=weighed.negated,
        chosen=case(choice),
        runner_up=case(second),
        key=None if disputed is None else case(disputed),
        lead=sum(ahead.values()) - sum(behind.values()),
        shares=_largest_first(shares),
        reasons=_largest_first(_by_group(shares)),
        options=[
            Standing(label(k), text, chances[k], verdicts.get(k))
            for k, text in enumerate(question.options)
        ],
        in_texts=weighed.in_texts,
        flag=prediction.flag,
    )


def _largest_first(shares: Mapping[str, float]) -> dict[str, float]:
    return {n: shares[n] for n in sorted(shares, key=lambda n: -abs(shares[n])) if shares[n]}


def _by_group(shares: Mapping[str, float]) -> dict[str, float]:
    """Add up each group's shares, under its words. Alone, its features often offset each other.

    A user's feature in a group of its own is spelled out: `mine.same-case` as "mine: same case".
    """
    words = GROUPS | {"combined": 'the rule for options like "all of the above"'}
    totals: dict[str, float] = defaultdict(float)
    for name, share in shares.items():
        plain = name.removesuffix("[question]").removesuffix("[option]")
        spelled = plain.replace(".", ": ", 1).replace("-", " ")
        totals[words.get(plain.partition(".")[0], spelled)] += share
    return totals


def _linked(
    question: Question, members: Sequence[ScoreBreakdown], weighed: Weighed, option: int
) -> tuple[str, list[Link]]:
    """Join the members' hypotheses into one text, and list its links to the option's evidence."""
    places = {evidence: k for k, evidence in enumerate(weighed.evidence[option])}
    text, links = "", []
    for member in members:
        statement = member.hypothesis.text
        for support in member.supports:
            if (at := places.get(quoted(question, support.document, *support.span))) is not None:
                found, start = support.document.text, support.span[0]
                links += [
                    Link(statement[a:b], len(text) + a, found[c:d], at, c - start)
                    for (a, b), (c, d) in support.links
                ]
        text += f"{statement} "
    return text[:-1], list(dict.fromkeys(links))
