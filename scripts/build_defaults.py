"""Rebuild the weights that `default` names, for passages and for indexes.

The lexical and linguistic tiers learn from several data sets at once. The other two learn from
MCTest for passages, and from the textbooks for indexes.
The folder of data sets must hold `textbooks`, `multirc` and `babi`.
"""

import argparse
import json
import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

import qa_lab
from alignment.search.packed import join
from alignment.text import TIERS
from latent_svm.kernels import Floats, Ints
from qa_data import Question
from qa_data.datasets import fetch_data_set, read_babi_split
from qa_data.pretrained import DEFAULT_READER
from qa_data.questions import assign_folds
from qa_lab.evaluation import answers_of, fit_curve
from qa_lab.multiple_choice.answerers import Answerer, answerer_for
from qa_lab.multiple_choice.answerers.cascade import Cascade
from qa_lab.multiple_choice.choosing import Chooser, evidence_kinds
from qa_lab.multiple_choice.combined_options import plain_question
from qa_lab.multiple_choice.indexes import index_of
from qa_lab.multiple_choice.model import ChoiceModel
from qa_lab.multiple_choice.tasks import CustomTask
from qa_lab.multiple_choice.weighing import all_scores
from qa_lab.tasks import DataPaths, Model
from qa_lab.tasks.shipped import folder_name
from retrieval import Index

KINDS = ("passage", "index")
FOR_PASSAGES = {"C": 0.05}
MOST_OF_A_SET = {"lexical": None, "linguistic": 1500}  # the tiers that learn from several
FOR_INDEXES: dict[str, dict[str, object]] = {
    "lexical": {"C": 0.03, "type_scale": 0.0, "retrieve": "snippets"},
    "linguistic": {"C": 0.03, "type_scale": 0.0, "retrieve": "snippets"},
    "entailment": {"C": 0.03, "type_scale": 0.0},
    # On a book left out, the cheap model is as often right as the reader from this lead on.
    "reader": {"C": 0.003, "sure_lead": 1.6},
}


@dataclass(frozen=True)
class DataSet:
    """Questions, the index that they are answered from, and the fold in which each is left out."""

    name: str
    questions: list[Question]
    index: Index | None
    folds: Ints


def train_and_dev(task: str) -> list[Question]:
    return [question for split in ("train", "dev") for question in qa_lab.read_split(task, split)]


def babi_questions(data: Path, split: str) -> list[Question]:
    """Read bAbI's task 2, in which each answer needs a bridge, as a choice among its places."""
    asked = read_babi_split(data / "babi", split, 2)
    answers = [q.answer[0] if q.answer else "" for q in asked]
    places = tuple(sorted(set(answers)))
    return [
        Question(
            id=q.id,
            passage=" ".join(q.facts),
            question=q.question,
            options=places,
            answer=places.index(answer),
            group=str(q.story),
        )
        for q, answer in zip(asked, answers, strict=True)
    ]


def with_passages(data: Path, most: int | None) -> Iterator[DataSet]:
    """With `most`, only so many questions of each set are drawn."""
    sets = {
        "MCTest": train_and_dev("mctest"),
        "MultiRC": qa_lab.read_questions(data / "multirc" / "train.jsonl.gz"),
        "bAbI": babi_questions(data, "train")[:200],  # enough to give the bridges their weights
    }
    for name, whole in sets.items():
        drawn = sorted(np.random.default_rng(0).permutation(len(whole))[:most])
        questions = [whole[k] for k in drawn]
        yield DataSet(name, questions, None, assign_folds(questions, 5))


def with_indexes(data: Path, science: bool = True, most: int | None = None) -> Iterator[DataSet]:
    """Each book is a fold, so it is scored by weights that have seen none of its questions.

    With `most`, only so many questions of each are drawn.
    """
    exams = {
        book.name: (qa_lab.read_questions(book / "exam.jsonl"), book / "book")
        for book in sorted((data / "textbooks").iterdir())
    }
    if science:
        exams["science"] = (train_and_dev("science"), fetch_data_set("science-corpus").absolute())
    for fold, (name, (questions, corpus)) in enumerate(exams.items()):
        index = index_of([str(corpus)], None, -1)
        drawn = sorted(np.random.default_rng(0).permutation(len(questions))[:most])
        yield DataSet(name, [questions[k] for k in drawn], index, np.full(len(drawn), fold))


def aligners_in(answerer: Answerer) -> list[Answerer]:
    return [answerer.cheap, answerer.reading] if isinstance(answerer, Cascade) else [answerer]


def train_on_all(sets: Sequence[DataSet], settings: dict[str, object]) -> Model:
    """Train one model on all the sets, and fit its confidences to the scores of left-out folds."""
    task = CustomTask.of(DataPaths.of(), settings)
    answerers = [answerer_for(task.settings, one.index) for one in sets]
    questions = [question for one in sets for question in one.questions]
    owner = np.repeat(np.arange(len(sets)), [len(one.questions) for one in sets])
    plain = [list(map(plain_question, one.questions)) for one in sets]
    features = [
        join([aligner.prepare(some) for aligner, some in zip(alike, plain, strict=True)])
        for alike in zip(*map(aligners_in, answerers), strict=True)
    ]
    # A key such as "all of the above" names no plain option to learn from.
    y = np.array([-1 if q.answer is None else q.answer for some in plain for q in some])
    folds, learner = np.concatenate([one.folds for one in sets]), answerers[0]

    def fit(rows: Ints) -> None:
        for aligner, X in zip(aligners_in(learner), features, strict=True):
            aligner.fit(X[rows], y[rows])

    unseen: dict[int, Floats] = {}
    for fold in np.unique(folds):
        fit(np.flatnonzero((folds != fold) & (y >= 0)))
        for k in np.unique(owner[folds == fold]):
            rows, answerer = np.flatnonzero((folds == fold) & (owner == k)), answerers[k]
            answerer.restore(*learner.state())
            asked = [questions[row] for row in rows]
            scored = answerer.read(answerer.prepare(list(map(plain_question, asked))))
            unseen.update(zip(rows.tolist(), all_scores(answerer, asked, scored), strict=True))
    scores = [unseen[row] for row in range(len(questions))]

    fit(np.flatnonzero(y >= 0))
    curve = fit_curve(scores, answers_of(questions))
    chooser = Chooser(learner, curve)
    for k, one in enumerate(sets):
        own = chooser.summary(one.questions, [scores[row] for row in np.flatnonzero(owner == k)])
        low, high = own["interval"]
        print(f"{one.name}, left out: {own['accuracy']:.1%} ({low:.1%} to {high:.1%})")
    report: Any = {  # shipped weights keep only this part of a report
        "task": task.name,
        "evidence": evidence_kinds(questions),
        "cross_validation": chooser.summary(questions, scores),
    }
    return ChoiceModel(chooser, task, report)


def train_on_one(tier: str, task: str) -> Model:
    model = qa_lab.train(task, features=tier, reader=DEFAULT_READER, folds=5)
    print(f"{tier}, {task}: {model.report['cross_validation']['accuracy']:.1%} in the folds")
    model.report = {key: model.report[key] for key in ("task", "evidence", "cross_validation")}
    return model


def ship(model: Model, out: Path) -> None:
    model.save(out)
    (out / "out_of_fold.csv").unlink(missing_ok=True)  # it quotes the data
    head = json.loads((out / "model.json").read_text("utf-8"))
    head |= {"source": {"task": "custom"}, "index": None}  # the paths are the builder's own
    (out / "model.json").write_text(json.dumps(head, indent=1) + "\n", "utf-8")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, default=Path(qa_lab.__file__).parent / "defaults")
    parser.add_argument("--features", nargs="+", choices=TIERS, default=TIERS)
    parser.add_argument("--evidence", nargs="+", choices=KINDS, default=KINDS)
    given = parser.parse_args()
    if "LSVM_DATA" not in os.environ:
        parser.error("set LSVM_DATA to the folder of data sets")
    data = Path(os.environ["LSVM_DATA"])
    for tier in given.features:
        for from_index in (kind == "index" for kind in given.evidence):
            if from_index:  # the reader has seen the science exams, and the cross-encoder is slow
                most = 260 if tier == "entailment" else None
                sets = list(with_indexes(data, tier in ("lexical", "linguistic"), most))
                model = train_on_all(sets, {"features": tier, **FOR_INDEXES[tier]})
            elif tier in MOST_OF_A_SET:
                sets = list(with_passages(data, MOST_OF_A_SET[tier]))
                model = train_on_all(sets, {"features": tier, **FOR_PASSAGES})
            else:  # the reader has seen MultiRC, and the cross-encoder is slow
                model = train_on_one(tier, "mctest")
            ship(model, given.out / folder_name(tier, from_index))


if __name__ == "__main__":
    main()
