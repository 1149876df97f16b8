"""Training a multiple-choice model: alone, under a curriculum, in folds or in a study."""

import time
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import joblib
import numpy as np

import alignment
import curricula
from alignment.features import has_user_features
from alignment.search import PackedQuestions
from curricula.learners import flipped
from curricula.studies import Part
from latent_svm.kernels import Ints
from qa_data import InputError, Question
from qa_data.questions import assign_folds, clusters
from qa_data.runtime import track
from qa_lab.evaluation import answers_of, credit, fit_curve
from qa_lab.multiple_choice.answerers import Answerer, answerer_for, kind_of
from qa_lab.multiple_choice.answerers.aligner import Aligner, starting_weights
from qa_lab.multiple_choice.choosing import Chooser, evidence_kinds
from qa_lab.multiple_choice.combined_options import plain_question
from qa_lab.multiple_choice.model import ChoiceModel
from qa_lab.multiple_choice.weighing import Weighed, all_scores, weigh
from qa_lab.reports import FitReport, QuestionReport
from qa_lab.settings import ChoiceSettings
from qa_lab.tasks import (
    Task,
    TrainingData,
    plan_for,
    run_curriculum,
    wants_curriculum,
)
from retrieval import Index

_NOT_STUDIED = ("bridge", "phrase", "rivals")


def check_learns(settings: ChoiceSettings) -> None:
    if not kind_of(settings).learns:
        raise InputError(f"The model {settings.model} learns nothing, so it takes no curriculum.")


def check_training(settings: ChoiceSettings, data: TrainingData) -> None:
    """Refuse what cannot work, and warn of what is unwise, before any text is indexed."""
    questions = data.train + data.dev
    answers_of(questions)
    kind_of(settings)
    if data.folds is not None:
        assign_folds(questions, data.folds)
    elif not data.dev:
        warnings.warn(
            "There are no dev questions, so accuracy is on train alone and confidences are not "
            "calibrated; give some with --dev.",
            stacklevel=5,
        )
    if wants_curriculum(settings):
        check_learns(settings)
        plan_for(settings, data.train if data.folds is None else questions)


def train_choice_model(
    task: Task[Any, Any], settings: ChoiceSettings, data: TrainingData, index: Index | None
) -> ChoiceModel:
    questions, n = data.train + data.dev, len(data.train)
    answerer = answerer_for(settings, index)
    plain = list(map(plain_question, questions))
    prepared = answerer.prepare(plain)
    seconds = {"prepare": time.perf_counter() - data.began}

    unseen: list[Weighed] = []
    if data.folds is not None:
        began = time.perf_counter()
        fold_of = assign_folds(questions, data.folds)
        unseen = out_of_fold(answerer, questions, prepared, fold_of)
        seconds["cross_validation"] = time.perf_counter() - began
    began = time.perf_counter()
    fitted = _fit(answerer, plain, prepared, np.arange(n), np.arange(n, len(questions)))
    seconds["train"] = time.perf_counter() - began

    answers = answers_of(questions)
    scores = all_scores(answerer, questions, answerer.read(prepared))
    right = credit(scores, answers)[0]
    parts = {"train": right[:n], "dev": right[n:]} if data.dev else {"train": right}
    report: QuestionReport = {
        "task": task.name,
        "model": settings.model,
        "features": answerer.settings.features if settings.model == "alignment" else None,
        "evidence": evidence_kinds(data.train),
        "accuracy": {name: float(part.mean()) for name, part in parts.items()},
        "questions": {name: len(part) for name, part in parts.items()},
        "seconds": seconds,
        **fitted,  # type: ignore[typeddict-item]
    }
    if not unseen:
        return ChoiceModel(Chooser(answerer, fit_curve(scores[n:], answers[n:])), task, report)
    chooser = Chooser(answerer, fit_curve([found.scores for found in unseen], answers))
    report["cross_validation"] = chooser.summary(questions, [found.scores for found in unseen])
    return ChoiceModel(chooser, task, report, chooser.checked_rows(questions, unseen))


def out_of_fold(
    answerer: Answerer, questions: Sequence[Question], prepared: Any, fold_of: Ints
) -> list[Weighed]:
    """Score each question with a model that was trained on the other folds."""
    k = int(fold_of.max()) + 1
    found: dict[int, Weighed] = {}
    plain = list(map(plain_question, questions))
    for fold in track(range(k), k, "Cross-validating"):
        inside, outside = np.flatnonzero(fold_of != fold), np.flatnonzero(fold_of == fold)
        _fit(answerer, plain, prepared, inside, dev=np.arange(0))
        weighed = weigh(answerer, [questions[k] for k in outside.tolist()])
        found.update(zip(outside.tolist(), weighed, strict=True))
    return [found[row] for row in range(len(questions))]


def _fit(
    answerer: Answerer, questions: Sequence[Question], prepared: Any, rows: Ints, dev: Ints
) -> FitReport:
    """Train on `rows`, and say how it went. `dev` may be empty; it tunes beta and is recorded."""
    settings = answerer.settings
    # A key such as "all of the above" names no plain option to learn from.
    answers = np.array([-1 if q.answer is None else q.answer for q in questions])
    rows, dev = rows[answers[rows] >= 0], dev[answers[dev] >= 0]
    if not len(rows):
        raise InputError('Every key is an option like "all of the above"; add other questions.')
    training = [questions[i] for i in rows]
    plan = plan_for(settings, training, clusters(training))
    if plan is None:
        return answerer.fit(prepared[rows], answers[rows])

    def make_learner(seed: int) -> curricula.Learner:
        held_out = (prepared[dev], answers[dev]) if len(dev) else None
        return answerer.learner(prepared[rows], answers[rows], held_out)

    categories = np.array([question.category or "other" for question in questions])
    parts = {"train": rows, "dev": dev} if any(q.category for q in questions) else {}
    groups = {split: categories[part] for split, part in parts.items() if len(part)}
    ids = [question.id for question in training]
    learner, record = run_curriculum(settings, plan, make_learner, ids, len(dev) > 0, groups)
    return {**answerer.adopt(learner, prepared), "curriculum": record}


def choice_parts(
    settings: ChoiceSettings,
    index: Index | None,
    splits: Mapping[str, Sequence[Question]],
    flip: float,
) -> tuple[list[Part], object]:
    """Return a study's parts, and what their results depend on besides questions and settings.

    The features are computed once, here. They are those of the published studies, so that new runs
    can stand beside the stored ones.
    """
    answers = {split: answers_of(questions) for split, questions in splits.items()}
    aligner = Aligner(settings.changed(without=(*settings.without, *_NOT_STUDIED)), index)
    aligner.language = replace(aligner.language, published_matching=True)
    packed = aligner.prepare([q for questions in splits.values() for q in questions])
    starts = np.cumsum([0, *map(len, splits.values())])
    data = {
        split: (packed[np.arange(starts[k], starts[k + 1])], answers[split])
        for k, split in enumerate(splits)
    }
    groups = {}
    if any(q.category for q in splits["train"]):
        groups = {split: [q.category or "other" for q in some] for split, some in splits.items()}
    part = Part(
        partial(_study_learner, settings, aligner.model, data, flip),
        groups=groups,
        clusters={split: clusters(questions) for split, questions in splits.items()},
    )
    texts = None if index is None else index.digest
    depends_on = [packed.names, aligner.versions(), texts]
    if has_user_features():  # whose values can change under the same names
        depends_on.append(joblib.hash(packed.parts))
    return [part], depends_on


def _study_learner(
    settings: ChoiceSettings,
    model: "alignment.AlignmentModel",
    data: Mapping[str, tuple[PackedQuestions, Ints]],
    flip: float,
    seed: int,
) -> Any:
    settings = settings.changed(seed=seed, n_jobs=1)
    X, y = data["train"]
    return settings.estimator(model).learner(
        X,
        flipped(y, X.count, flip, seed),
        dev=data.get("dev"),
        test=data.get("test"),
        coef_init=starting_weights(settings, model, X),
    )
