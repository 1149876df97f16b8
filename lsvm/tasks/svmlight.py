"""The task `svmlight`: classes, label sets, rankings and chains, in the format of SVM-light."""

import time
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Annotated, Any, NotRequired, Self

import numpy as np

from curricula import flip_labels
from curricula.studies import Part
from latent_svm import LatentSSVM, MultiLabel
from latent_svm.io import (
    SavedModel,
    State,
    SvmlightRow,
    check_sorted,
    need,
    pack_estimator,
    unpack_estimator,
)
from latent_svm.kernels import Array, Floats
from latent_svm.tuning import TuningData, TuningReport, fit_best_c, middle_c
from lsvm.tasks.base import (
    FileModel,
    FileReport,
    FileTask,
    TunedSettings,
    interval_text,
    tuning_lines,
)
from lsvm.tasks.svmlight_encoding import RowEncoding
from lsvm.tasks.svmlight_files import inspect_rows, looks_like_rows, read_groups
from lsvm.tasks.svmlight_labels import (
    STRUCTURES,
    RowGroup,
    RowScores,
    by_group,
    rows_of,
    usual_model,
)
from qa_data import InputError
from qa_lab.tasks import Positive, Splits, TrainingData, one_of

_MEASURES = {
    "map": "MAP",
    "ndcg": "NDCG",
    "ndcg_at_10": "NDCG@10",
    "accuracy": "accuracy",
    "f1": "F1",
    "exact_match": "exact match",
}


class SvmlightSettings(TunedSettings):
    """A trained model's `model` is never auto: it is the one that the file called for."""

    model: Annotated[str, one_of(("auto", *STRUCTURES))] = "auto"
    tol: Positive = 1e-3
    scale: bool = True

    def new_estimator(self) -> LatentSSVM:
        model = STRUCTURES[self.model].model()
        return LatentSSVM(model, middle_c(self.C), **self.solver_parameters())


@dataclass(frozen=True, slots=True)
class RowAnswers:
    """`answer` has a label, a list of labels or a score for each of the `lines` of a group."""

    id: str
    lines: list[int]
    answer: list[Any]


class SvmlightReport(TuningReport):
    task: str
    model: str
    examples: int
    features: int
    measure: str  # by which C is chosen
    train: RowScores
    dev: NotRequired[RowScores]
    seconds: float


class SvmlightModel(FileModel):
    example_type = RowGroup
    report: SvmlightReport

    def __init__(
        self, task: "SvmlightTask", encoding: RowEncoding, svm: LatentSSVM, report: SvmlightReport
    ) -> None:
        super().__init__(task.settings, task, report)
        self.encoding, self.structure, self.estimator = encoding, encoding.structure, svm

    def answer(self, examples: Sequence[RowGroup]) -> list[RowAnswers]:
        answers = by_group(self.encoding.answers(self.estimator, examples), examples)
        return [
            RowAnswers(group.id, [row.line for row in group.rows], answer)
            for group, answer in zip(examples, answers, strict=True)
        ]

    def score(self, examples: Sequence[RowGroup]) -> RowScores:
        return self.encoding.scores(self.estimator, examples)

    def state(self, folder: Path) -> State:
        entry, arrays = pack_estimator(self.estimator)
        columns = {"indices": self.encoding.indices, "scales": self.encoding.scales}
        return {"classes": self.encoding.classes, "estimator": entry}, arrays | columns

    def json_lines(self, predictions: Sequence[RowAnswers]) -> list[dict[str, Any]]:
        output = self.structure.output
        return [{"line": line, output: answer} for line, answer in _in_file_order(predictions)]

    def output_lines(
        self, path: Path, examples: list[RowGroup], predictions: list[RowAnswers]
    ) -> Iterator[str]:
        """Each row stays as it was, with the answer in place of its label."""
        rows = {row.line: row for row in rows_of(examples)}
        for line, answer in _in_file_order(predictions):
            head = ",".join(map(str, answer)) if isinstance(answer, list) else str(answer)
            if not head and not rows[line].text.partition("#")[0]:
                head = "1:0"  # a line with neither labels nor features would not be a row
            yield f"{head} {rows[line].text}".rstrip()

    def describe_training(self) -> Iterator[str]:
        report = self.report
        sizes = [
            f"{report['examples']:,} {self.structure.noun}",
            f"{report['features']:,} features",
        ]
        if self.encoding.classes:
            sizes.append(f"{len(self.encoding.classes):,} labels")
        yield f"Task svmlight, model {report['model']}: {', '.join(sizes)}"
        if "tuning" in report:
            yield f"{'measure':<18}{_MEASURES[report['measure']]}"
        yield from tuning_lines(report)
        yield from self.describe_scores("train", report["train"])
        if "dev" in report:
            yield from self.describe_scores("dev", report["dev"])
        yield f"{'seconds':<18}{report['seconds']:.1f}"

    def describe_scores(self, name: str, scores: Mapping[str, Any]) -> Iterable[str]:
        first, *others = (
            f"{title} {scores[key]:.2%}" for key, title in _MEASURES.items() if key in scores
        )
        noun, bounds = self.structure.noun, scores.get("map_interval", scores["interval"])
        first += f" on {scores[noun]:,} {noun} {interval_text(bounds)}"
        return [f"{name:<17} {', '.join([first, *others])}"]


def _in_file_order(predictions: Sequence[RowAnswers]) -> list[tuple[int, Any]]:
    """The rows of a query may be scattered over the file."""
    return sorted(pair for p in predictions for pair in zip(p.lines, p.answer, strict=True))


class SvmlightTask(FileTask[SvmlightSettings]):
    name = "svmlight"
    settings_type = SvmlightSettings
    metrics = ("accuracy", "map", "ndcg")
    method_version = 2

    def read(self, path: Path, answers: bool) -> list[RowGroup]:
        return read_groups(path, answers, self.settings.model, self.paths.encoding)

    def fit(self, data: TrainingData) -> SvmlightModel:
        task = self._with_model_for(data.train, data.dev)
        settings, structure = task.settings, STRUCTURES[task.settings.model]
        encoding = RowEncoding.learned(structure, data.train, settings.scale)
        X, y = encoding.labelled(data.train)
        dev = encoding.labelled(data.dev) if data.dev else None
        measure = structure.measure(data.train)

        def score(svm: LatentSSVM, held: Array | None) -> float:
            groups = data.dev if held is None else [data.train[i] for i in held]
            scores: Mapping[str, Any] = encoding.scores(svm, groups)
            return float(scores[measure])

        keys, weights = list(map(self.input_key, data.train)), structure.weights(data.train)
        examples = TuningData(X, y, dev, score, keys, sample_weight=weights)
        fit = fit_best_c(settings.new_estimator(), settings.C, examples, self.hooks(data))
        report: SvmlightReport = {
            "task": self.name,
            "model": settings.model,
            "examples": len(data.train),
            "features": len(encoding.indices),
            "measure": measure,
            **fit.report(),  # type: ignore[typeddict-item]
            "train": encoding.scores(fit.svm, data.train),
            "seconds": time.perf_counter() - data.began,
        }
        if data.dev:
            report["dev"] = encoding.scores(fit.svm, data.dev)
        return SvmlightModel(task, encoding, fit.svm, report)

    def load(self, saved: SavedModel) -> SvmlightModel:
        entries, arrays, structure = saved.entries, saved.arrays, STRUCTURES[self.settings.model]
        encoding = RowEncoding(structure, entries["classes"], arrays["indices"], arrays["scales"])
        return SvmlightModel(self, encoding, _stored_estimator(saved), entries["report"])

    def learners(self, splits: Splits, flip: float) -> tuple[list[Part], object]:
        settings = self._with_model_for(splits["train"], splits.get("dev", [])).settings
        encoding = RowEncoding.learned(STRUCTURES[settings.model], splits["train"], settings.scale)
        data = {split: encoding.labelled(groups) for split, groups in splits.items()}
        weights = encoding.structure.weights(splits["train"])
        return [Part(partial(_learner, settings, data, weights, flip))], None

    def input_key(self, example: RowGroup) -> Hashable:
        """Copies have the same features, apart from those that are 0."""
        return hash(tuple(map(_features, example.rows)))

    def content(self, example: RowGroup) -> object:
        return [(row.labels, row.text) for row in example.rows]

    def _with_model_for(self, train: Sequence[RowGroup], dev: Sequence[RowGroup]) -> Self:
        """Copy this task, with the model that suits these rows in place of auto."""
        if self.settings.model != "auto":
            return self
        model = usual_model(rows_of(train))
        if model == "multiclass" and dev and dev[0].rows[0].qid is not None:
            raise InputError(
                f"{dev[0].path} has queries, and {train[0].path} has none; put their sizes in "
                f"{train[0].path.name}.query, or give --model multiclass if the labels are classes."
            )
        return type(self)(self.paths, self.settings.changed(model=model))

    @classmethod
    def check_saved(cls, saved: SavedModel) -> None:
        model, classes = _stored_estimator(saved).model_, saved.entries["classes"]
        kind = type(STRUCTURES[saved.entries["settings"]["model"]].model())
        need(type(model) is kind, "its estimator is not the model that its settings name")
        fits = model.n_features_ == len(saved.arrays["indices"])
        need(fits, "its weights do not match its features")
        check_sorted(classes, "classes")
        count = model.n_labels_ if kind is MultiLabel else len(getattr(model, "classes_", ()))
        fits = len(classes) == count and all(type(label) is int for label in classes)
        need(fits, "its weights do not match its classes")

    @classmethod
    def recognises(cls, path: Path) -> bool:
        return looks_like_rows(path)

    def inspect(self, path: Path) -> tuple[FileReport, Iterable[str]]:
        return inspect_rows(path, self.paths.encoding)


def _features(row: SvmlightRow) -> tuple[bytes, bytes]:
    order = row.indices.argsort()
    order = order[row.values[order] != 0]
    return row.indices[order].tobytes(), row.values[order].tobytes()


def _stored_estimator(saved: SavedModel) -> Any:
    return unpack_estimator(LatentSSVM, saved.entries["estimator"], saved.arrays, saved.path)


def _learner(
    settings: SvmlightSettings,
    data: Mapping[str, tuple[Any, Any]],
    weights: Floats | None,
    flip: float,
    seed: int,
) -> Any:
    X, y = data["train"]
    svm = settings.changed(seed=seed, n_jobs=1).new_estimator()
    y = with_flips(y, flip, seed)
    return svm.learner(X, y, weights, dev=data.get("dev"), test=data.get("test"))


def with_flips(y: Any, share: float, seed: int) -> Any:
    """Change a share of the labels, the grades or the entries of a multi-label matrix."""
    if not share:
        return y
    if isinstance(y, list):
        ends = np.cumsum([len(group) for group in y])
        return np.split(flip_labels(np.concatenate(y), share, seed), ends[:-1])
    return flip_labels(y.ravel(), share, seed).reshape(y.shape)
