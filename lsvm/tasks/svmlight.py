"""The task `svmlight`: classes, label sets, rankings and chains, in the format of SVM-light."""

import re
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Annotated, Any, NotRequired, Self, cast

import numpy as np
from scipy import sparse

from curricula import flip_labels
from curricula.studies import Part
from latent_svm import LatentSSVM, MultiLabel
from latent_svm.io import (
    SavedModel,
    State,
    SvmlightRow,
    check_sorted,
    files_beside,
    need,
    pack_estimator,
    svmlight_matrix,
    svmlight_rows,
    svmlight_weights,
    unpack_estimator,
)
from latent_svm.kernels import Array, Floats, memory_limit
from latent_svm.tuning import TuningData, TuningReport, fit_best_c, middle_c
from lsvm.tasks.base import (
    FileModel,
    FileReport,
    FileTask,
    TunedSettings,
    counts_line,
    interval_text,
    tuning_lines,
)
from lsvm.tasks.svmlight_labels import (
    STRUCTURES,
    RowGroup,
    RowScores,
    Structure,
    by_group,
    rows_of,
    usual_model,
)
from qa_data import InputError
from qa_data.files import stream_lines
from qa_lab.tasks import Positive, Splits, TrainingData, as_input_error, one_of

_SUFFIXES = {".svmlight", ".libsvm", ".svm"}
_START_OF_ROW = re.compile(
    r"\s*(\S+\s+)?(qid|sid|cost|\d+):[-+.\de]+(\s+(qid|sid|cost|\d+):\S+)*\s*(#|$)", re.IGNORECASE
)
_MEASURES = {
    "map": "MAP",
    "ndcg": "NDCG",
    "ndcg_at_10": "NDCG@10",
    "accuracy": "accuracy",
    "f1": "F1",
    "exact_match": "exact match",
}
_FEWEST_UNKNOWN = 10  # features, none of which training had, that show a file to be the wrong one
_BYTES_A_WEIGHT = 32  # the solver holds at least four vectors of float64
_BYTES_A_LABEL = 17  # in a table of rows by labels: the target, the score and the prediction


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


class SvmlightFileReport(FileReport):
    model: str
    rows: int
    queries: int
    features: int
    labels: dict[str, int]
    beside: NotRequired[list[str]]  # the files that gave queries or weights
    weights: NotRequired[list[float]]  # the lowest and the highest


class SvmlightReport(TuningReport):
    task: str
    model: str
    examples: int
    features: int
    measure: str  # by which C is chosen
    train: RowScores
    dev: NotRequired[RowScores]
    seconds: float


@dataclass(frozen=True)
class RowEncoding:
    """Column j is the feature `indices[j]`, divided by `scales[j]`.

    Only the features that training had get a column, so large indices cost no memory.
    """

    structure: Structure
    classes: list[int]
    indices: Array
    scales: Floats

    @classmethod
    def learned(cls, structure: Structure, groups: Sequence[RowGroup], scale: bool) -> Self:
        """With `scale`, a feature that goes beyond 1 is divided by its largest magnitude."""
        _check_labels(structure, groups)
        X = svmlight_matrix(rows_of(groups))
        X.eliminate_zeros()
        if not X.nnz:
            raise InputError(f"{groups[0].path} has no features; write them as in 1 3:0.5 7:1.")
        indices, columns = np.unique(X.indices, return_inverse=True)
        scales = np.ones(len(indices))
        if scale:
            np.maximum.at(scales, columns, abs(X.data))
        classes = structure.classes(groups)
        _check_memory(groups[0].path, X.shape[0], len(indices), len(classes), structure.has_table)
        return cls(structure, classes, indices, scales)

    def inputs(self, groups: Sequence[RowGroup]) -> Any:
        given = svmlight_matrix(rows_of(groups))
        columns = np.searchsorted(self.indices, given.indices).clip(max=len(self.indices) - 1)
        values = np.where(self.indices[columns] == given.indices, given.data, 0.0)
        if np.count_nonzero(given.data) >= _FEWEST_UNKNOWN and not values.any():
            raise InputError(
                f"{groups[0].path} has no feature that training had; number its features as in "
                "the training file."
            )
        if self.indices[0] > 0 and given.data[given.indices == 0].any():
            raise InputError(
                f"{groups[0].path} has the index 0, which training lacked, so it may count its "
                "features from 0; add 1 to each index or, if the two count alike, remove index 0."
            )
        X = sparse.csr_array(
            (values / self.scales[columns], columns, given.indptr),
            (given.shape[0], len(self.indices)),
        )
        X.eliminate_zeros()
        return self._shaped(X, groups)

    def labelled(self, groups: Sequence[RowGroup]) -> tuple[Any, Any]:
        _check_labels(self.structure, groups)
        y = self.structure.targets(rows_of(groups), self.classes)
        return self.inputs(groups), self._shaped(y, groups)

    def answers(self, svm: LatentSSVM, groups: Sequence[RowGroup]) -> list[Any]:
        """Predict a label, a list of labels or a score for each row."""
        return self.structure.answers(svm, self.inputs(groups), self.classes)

    def scores(self, svm: LatentSSVM, groups: Sequence[RowGroup]) -> RowScores:
        _check_labels(self.structure, groups)
        scores = self.structure.scores(groups, self.answers(svm, groups), self.classes)
        counts = {self.structure.noun: len(groups), "rows": len(rows_of(groups))}
        return cast(RowScores, {**scores, **counts})

    def _shaped(self, rows: Any, groups: Sequence[RowGroup]) -> Any:
        return by_group(rows, groups) if self.structure.is_grouped else rows


def _check_labels(structure: Structure, groups: Sequence[RowGroup]) -> None:
    for group in groups:
        for row in group.rows:
            if fault := structure.fault(row):
                raise InputError(f"{group.path}, line {row.line}: {fault}")


def _check_memory(path: Path, rows: int, features: int, labels: int, has_table: bool) -> None:
    """With `has_table`, training holds every label of every row at once."""
    needed = labels * (features * _BYTES_A_WEIGHT + has_table * rows * _BYTES_A_LABEL)
    if needed > (most := memory_limit()):
        raise InputError(
            f"{path} has {labels:,} labels, {features:,} features and {rows:,} rows, which need "
            f"at least {needed / 1e9:,.1f} GB of memory, and there are {most / 1e9:,.1f} GB; "
            "leave out the rarest labels or features."
        )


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
        rows = _read_rows(path, answers, None, self.paths.encoding)
        model = usual_model(rows) if self.settings.model == "auto" else self.settings.model
        if model == "chain" and rows[0].qid is None:
            raise InputError(f"{path}, line {rows[0].line}: {STRUCTURES[model].fault(rows[0])}")
        return _groups(path, rows, STRUCTURES[model])

    def fit(self, data: TrainingData) -> SvmlightModel:
        task = self._with_model_for(data.train)
        settings, structure = task.settings, STRUCTURES[task.settings.model]
        encoding = RowEncoding.learned(structure, data.train, settings.scale)
        X, y = encoding.labelled(data.train)
        dev, measure = (
            encoding.labelled(data.dev) if data.dev else None,
            structure.measure(data.train),
        )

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
        settings = self._with_model_for(splits["train"]).settings
        encoding = RowEncoding.learned(STRUCTURES[settings.model], splits["train"], settings.scale)
        data = {split: encoding.labelled(groups) for split, groups in splits.items()}
        weights = encoding.structure.weights(splits["train"])
        return [Part(partial(_learner, settings, data, weights, flip))], None

    def input_key(self, example: RowGroup) -> Hashable:
        """Copies have the same features, apart from those that are 0."""
        return hash(tuple(map(_features, example.rows)))

    def content(self, example: RowGroup) -> object:
        return [(row.labels, row.text) for row in example.rows]

    def _with_model_for(self, groups: Sequence[RowGroup]) -> Self:
        """Copy this task, with the model that suits these rows in place of auto."""
        if self.settings.model != "auto":
            return self
        model = usual_model([row for group in groups for row in group.rows])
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
        """Go by the file's name, or by whether most of its first lines look like rows."""
        if not path.is_file() or _SUFFIXES & {suffix.lower() for suffix in path.suffixes}:
            return path.is_file()
        with suppress(ValueError):
            lines = (line for _, line in stream_lines(path))
            first = list(islice((line for line in lines if line.partition("#")[0].strip()), 20))
            return 2 * sum(bool(_START_OF_ROW.match(line)) for line in first) >= len(first) > 0
        return False

    def inspect(self, path: Path) -> tuple[FileReport, Iterable[str]]:
        faults: list[str] = []
        try:
            rows = _read_rows(path, True, faults.append, self.paths.encoding)
        except InputError as error:  # no row is sound
            return {"task": self.name, "faults": faults or [str(error)]}, []
        model, labels = usual_model(rows), Counter(x for row in rows for x in row.labels)
        if labels:  # a file with none is for predict
            found = ((row.line, STRUCTURES[model].fault(row)) for row in rows)
            faults += [f"{path}, line {line}: {fault}" for line, fault in found if fault]
            try:
                STRUCTURES[model].weights(_groups(path, rows, STRUCTURES[model]))
            except InputError as error:
                faults.append(str(error))
        report = SvmlightFileReport(
            task=self.name,
            model=model,
            rows=len(rows),
            queries=len({row.qid for row in rows} - {None}),
            features=len({index for row in rows for index in row.indices.tolist()}),
            labels={str(label): labels[label] for label in sorted(labels)},
            faults=faults,
        )
        sizes = {"rows": len(rows), "queries": report["queries"], "features": report["features"]}
        lines = [
            f"An SVM-light file, which trains --model {model} by default",
            *(f"  {name:<16}{size:,}" for name, size in sizes.items() if size),
            counts_line("labels", report["labels"], "{} on {:,}"),
        ]
        if (weights := svmlight_weights(rows)) is not None:
            report["weights"] = [float(weights.min()), float(weights.max())]
            lines.append(f"  {'weights':<16}{weights.min():g} to {weights.max():g}")
        if beside := [file.name for file in files_beside(path)]:
            report["beside"] = beside
            lines.append(f"  {'read with':<16}{', '.join(beside)}")
        return report, lines


def _read_rows(
    path: Path, labels: bool, on_fault: Callable[[str], object] | None, encoding: str | None
) -> list[SvmlightRow]:
    if path.is_dir() or not path.exists():
        raise InputError(f"There is no file {path}; check the path.")
    with as_input_error():
        return svmlight_rows(path, labels, on_fault, encoding)


def _groups(path: Path, rows: Sequence[SvmlightRow], structure: Structure) -> list[RowGroup]:
    if not structure.is_grouped or rows[0].qid is None:
        return [RowGroup(f"line {row.line}", path, [row]) for row in rows]
    by_qid = defaultdict(list)
    for row in rows:
        by_qid[row.qid].append(row)
    return [RowGroup(f"qid {qid}", path, group) for qid, group in by_qid.items()]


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
