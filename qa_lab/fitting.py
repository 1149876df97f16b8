"""Training an answerer on some rows of prepared questions, under the settings' curriculum."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

import numpy as np

import curricula
from latent_svm.arrays import Ints
from qa_data.errors import InputError
from qa_data.progress import bar
from qa_data.records import Question
from qa_data.splits import clusters
from qa_lab.answerers import kind_of
from qa_lab.answerers.base import Answerer
from qa_lab.metrics import answers_of
from qa_lab.settings import PROTOCOLS, Settings

_HARDEST = 50


def _plan(s: Settings, questions: Sequence[Question]) -> curricula.Curriculum | None:
    """None for a plain fit."""
    if s.curriculum == "none" and not (s.budget or s.leave_out):
        return None
    base = s.curriculum.split("+")[0]
    if base == "fixed" and (lacking := [q.id for q in questions if q.difficulty is None]):
        raise InputError(
            f'Question {lacking[0]} has no "difficulty", which the curriculum fixed needs; '
            "give each a number."
        )
    try:
        plan = curricula.curriculum(
            s.curriculum,
            pace=s.pace,
            steps=s.steps or PROTOCOLS[s.protocol],
            batch=s.batch or None,
            beta=sorted(s.beta)[len(s.beta) // 2],  # unless there is dev to tune on
            iw=s.iw,
            exact=s.exact,
            budget=s.budget or None,
            leave_out=s.leave_out,
            difficulty=[q.difficulty for q in questions] if base == "fixed" else None,
            fold_groups=clusters(questions),
        )
        plan.shares(len(questions))
    except ValueError as error:
        raise InputError(str(error)) from None
    return plan


def check_curriculum(s: Settings, questions: Sequence[Question]) -> None:
    """Refuse what cannot work, before any text is prepared."""
    if not kind_of(s).learns and (s.curriculum != "none" or s.budget or s.leave_out):
        raise InputError(f"The model {s.model} learns nothing, so it takes no curriculum.")
    _plan(s, questions)


def fit(
    answerer: Answerer, questions: Sequence[Question], prepared: Any, rows: Ints, dev: Ints
) -> dict[str, Any]:
    """Train on `rows`, and say how it went. `dev` may be empty; it tunes beta and is recorded."""
    s, answers = answerer.settings, answers_of(questions)
    plan = _plan(s, [questions[i] for i in rows])
    if plan is None:
        return answerer.fit(prepared[rows], answers[rows])

    def make_learner(_: int) -> curricula.Learner:
        held_out = (prepared[dev], answers[dev]) if len(dev) else None
        return answerer.learner(prepared[rows], answers[rows], held_out)

    categories = np.array([question.category or "other" for question in questions])
    parts = {"train": rows, "dev": dev} if any(q.category for q in questions) else {}
    groups = {split: categories[part] for split, part in parts.items() if len(part)}
    tuned = plan.beta is not None and len(s.beta) > 1 and len(dev) > 0
    steps = len(plan.counts(len(rows))) * (len(s.beta) if tuned else 1)
    with bar(f"Training with {plan.name}", steps) as advance:
        options: dict[str, Any] = {"groups": groups, "callback": lambda _: advance()}
        if tuned:
            learner, run = curricula.tune_beta(make_learner, plan, s.seed, betas=s.beta, **options)
        else:
            learner = make_learner(s.seed)
            run = curricula.train(learner, plan, s.seed, **options)
    ids = [questions[i].id for i in rows]
    record = {
        "name": plan.name,
        "protocol": "custom" if s.steps or s.batch or s.pace != "linear" else s.protocol,
        "beta": run.beta,
        "beta_tuned": tuned,
        "heuristics": list(run.heuristics),
        "hardest": [ids[i] for i in run.hardest(_HARDEST)],
        "steps": [
            asdict(step)
            | {key: [ids[i] for i in getattr(step, key)] for key in ("entered", "left")}
            for step in run.steps
        ],
    }
    return answerer.adopt(learner, prepared) | {"curriculum": record}
