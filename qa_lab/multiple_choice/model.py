"""A model of multiple-choice questions."""

import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Self

from latent_svm.io import SavedModel, State
from qa_data import InputError, Question
from qa_data.files import check_page
from qa_lab.evaluation import Curve, answers_of
from qa_lab.multiple_choice.answer_files import (
    answer_row,
    check_score_file,
    check_table,
    write_answers,
    write_score_file,
)
from qa_lab.multiple_choice.answerers import answerer_for
from qa_lab.multiple_choice.choosing import Chooser, evidence_kinds, explanation_of
from qa_lab.multiple_choice.combined_options import plain_question
from qa_lab.multiple_choice.indexes import find_again, whereabouts
from qa_lab.multiple_choice.page import write_page
from qa_lab.multiple_choice.weighing import Weighed, all_scores, weigh
from qa_lab.reports import Choice, Explanation, QuestionReport, QuestionScores
from qa_lab.tasks import Model, Task
from retrieval import Index

Rows = Sequence[dict[str, Any]]


class ChoiceModel(Model):
    """A trained answerer. `out_of_fold` has the answers of cross-validation, saved as a table."""

    example_type = Question
    report: QuestionReport

    def __init__(
        self, chooser: Chooser, task: Task[Any, Any], report: QuestionReport, out_of_fold: Rows = ()
    ) -> None:
        super().__init__(chooser.answerer.settings, task, report)
        self.answerer = chooser.answerer
        self._chooser = chooser
        self._out_of_fold = out_of_fold

    def answer(self, examples: Sequence[Question]) -> list[Choice]:
        return list(map(self._chooser.choice, examples, self._weigh(examples)))

    def verify(self, questions: Sequence[Question]) -> list[Choice]:
        self.check_types(questions)
        if self.answerer.verifier is None:
            return super().verify(questions)
        weighed = self._weigh(questions, verify=True) if len(questions) else []
        return list(map(self._chooser.choice, questions, weighed))

    def score(self, examples: Sequence[Question]) -> QuestionScores:
        answers_of(examples)  # refuses a missing answer before the work is done
        scored = self.answerer.read(self.answerer.prepare(list(map(plain_question, examples))))
        self._warn_of_new_evidence(examples)
        return self._chooser.summary(examples, all_scores(self.answerer, examples, scored))

    def explain(
        self, question: Question, key: int | None = None, verify: bool = False
    ) -> Explanation:
        self.check_types([question])
        if key not in (None, *range(count := len(question.options))):
            raise InputError(f"The key {key!r} is no option; give a place from 0 to {count - 1}.")
        if verify and self.answerer.verifier is None:
            super().verify([question])  # refuses, and says which models can
        [weighed] = self._weigh([question], explain=True, verify=verify)
        return explanation_of(question, weighed, self._chooser, key)

    def check_output(self, option: str, path: Path) -> None:
        {"scores": check_score_file, "out": check_table, "html": check_page}[option](path)

    def write_output(
        self, option: str, path: Path, name: str, examples: list[Any], predictions: list[Any]
    ) -> None:
        if option == "scores":
            write_score_file(path, examples, predictions)
        elif option == "html":
            self._write_mistakes(path, name, examples)
        elif any(question.answer is None for question in examples):
            write_answers(path, list(map(answer_row, examples, predictions)))
        else:
            weighed = self._weigh(examples, verify=True)
            write_answers(path, self._chooser.checked_rows(examples, weighed))

    def write_beside(self, folder: Path) -> None:
        if self._out_of_fold:
            write_answers(folder / "out_of_fold.csv", self._out_of_fold)

    def state(self, folder: Path) -> State:
        entries, arrays = self.answerer.state()
        index, curve = self.answerer.index, self._chooser.curve
        place = None if index is None else whereabouts(index, folder)
        head = {"index": place, "temperature": curve.temperature, "power": curve.power}
        return head | entries, arrays

    @classmethod
    def restored(cls, task: Task[Any, Any], saved: SavedModel) -> Self:
        settings, entries = task.settings, saved.entries
        index = None
        if task.paths.index is not None:
            index = Index(task.paths.index, settings.n_jobs)
        elif entries["index"]:
            index = find_again(entries["index"], task.paths.corpus, saved.path, settings.n_jobs)
        try:
            answerer = answerer_for(settings, index)
        except InputError as error:
            raise InputError(
                f"The model {saved.path} needs the {settings.features} tier: {error}"
            ) from None
        answerer.restore(entries, saved.arrays)
        curve = Curve(float(entries["temperature"]), float(entries["power"]))
        return cls(Chooser(answerer, curve), task, entries["report"])

    def _weigh(
        self, questions: Sequence[Question], explain: bool = False, verify: bool = False
    ) -> list[Weighed]:
        weighed = weigh(self.answerer, questions, explain, verify)
        self._warn_of_new_evidence(questions)
        return weighed

    def _warn_of_new_evidence(self, questions: Sequence[Question]) -> None:
        for kind in evidence_kinds(questions):
            if self.answerer.learns and kind not in self.report["evidence"]:
                warnings.warn(
                    f"The model learned no question with evidence from its {kind}, so its answers "
                    "and confidences for those are less sure.",
                    stacklevel=4,
                )

    def _write_mistakes(self, path: Path, name: str, questions: Sequence[Question]) -> None:
        """A flagged question is shown even if the model agrees with its key."""
        checks = self._chooser.checked_keys(questions, self._weigh(questions, verify=True))
        disputed = {c.row for c in checks if c.choice.choice != questions[c.row].answer}
        shown = [questions[c.row] for c in checks if c.row in disputed or c.choice.flag]
        explained = self._weigh(shown, explain=True, verify=True)
        entries = [
            (question, explanation_of(question, weighed, self._chooser, question.answer))
            for question, weighed in zip(shown, explained, strict=True)
        ]
        counts = f"{len(disputed)} of {len(questions)}"
        if more := len(shown) - len(disputed):
            counts += f", and {more} more flagged"
        title = f"Disagreements with the key of {name}: {counts}, the most doubtful key first"
        write_page(path, title, entries, self.answerer.index, browse=True)
