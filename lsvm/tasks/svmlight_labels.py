"""What each `--model` makes of the labels of an SVM-light file, and how it is measured."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise
from pathlib import Path
from typing import Any, ClassVar, TypedDict

import numpy as np

from latent_svm import Chain, LatentSSVM, Multiclass, MultiLabel, Ranking
from latent_svm.io import SvmlightRow, svmlight_weights
from latent_svm.kernels import Array, Floats
from latent_svm.metrics import ranking_scores
from qa_data import InputError
from qa_lab.evaluation import interval, mean_interval

_MANY_CLASSES = 1000  # above this, labels that are mostly unique are taken for a mistake


@dataclass(frozen=True, slots=True)
class RowGroup:
    """The rows that share a qid or, for a model that takes rows one by one, a single row."""

    id: str
    path: Path
    rows: Sequence[SvmlightRow]


def rows_of(groups: Sequence[RowGroup]) -> list[SvmlightRow]:
    return [row for group in groups for row in group.rows]


def by_group(values: Any, groups: Sequence[RowGroup]) -> list[Any]:
    """Cut a list or matrix with an entry for each row into one for each group."""
    starts = accumulate((len(group.rows) for group in groups), initial=0)
    return [values[a:b] for a, b in pairwise(starts)]


class RowScores(TypedDict, total=False):
    """The measures that suit a model. All have `accuracy`, `interval` and `rows`."""

    accuracy: float
    interval: list[float]
    f1: float
    exact_match: float
    map: float
    map_interval: list[float]
    ndcg: float
    ndcg_at_10: float
    rows: int
    queries: int
    sequences: int


class Structure(ABC):
    """A way to read the labels. The toolkit's model knows a label by its place in `classes`."""

    noun: ClassVar[str] = "rows"  # what its examples are
    is_grouped: ClassVar[bool] = False
    output: ClassVar[str] = "label"
    has_table: ClassVar[bool] = False  # of rows by labels, as its y

    @abstractmethod
    def model(self) -> Any: ...

    @abstractmethod
    def targets(self, rows: Sequence[SvmlightRow], classes: Sequence[int]) -> Array:
        """Give an entry of y for each row."""

    @abstractmethod
    def answers(self, svm: LatentSSVM, X: Any, classes: Sequence[int]) -> list[Any]:
        """Give the output for each row."""

    @abstractmethod
    def scores(
        self, groups: Sequence[RowGroup], answers: list[Any], classes: Sequence[int]
    ) -> RowScores: ...

    def fault(self, row: SvmlightRow) -> str | None:
        """Say why a row cannot be trained on or scored, if it cannot."""
        if self.is_grouped and row.qid is None:
            return (
                "there is no qid to group the rows; write one after the label, as in 2 qid:7, or "
                "put the sizes of the groups in a .query file beside this one."
            )
        if not row.labels:
            return "there is no label; add one, or use predict, which needs none."
        if len(row.labels) > 1:
            return "there are several labels; keep one, or train with --model multilabel."
        return None

    def classes(self, groups: Sequence[RowGroup]) -> list[Any]:
        rows, path = rows_of(groups), groups[0].path
        if len({frozenset(row.labels) for row in rows}) < 2:
            raise InputError(f"Every training row of {path} has the same label; add some others.")
        return sorted({label for row in rows for label in row.labels})

    def weights(self, groups: Sequence[RowGroup]) -> Floats | None:
        """Give the weight of each example in training, or None if the file gives none."""
        weights = svmlight_weights(rows_of(groups))
        if weights is None:
            return None
        if not weights.any():
            raise InputError(
                f"Every training row of {groups[0].path} weighs 0; raise some weights."
            )
        if not self.is_grouped:
            return weights
        of_groups = by_group(weights, groups)
        for group, found in zip(groups, of_groups, strict=True):
            if found.min() < found.max():
                odd = group.rows[int(np.argmax(found != found[0]))]
                raise InputError(
                    f"{group.path}, line {odd.line}: this row's weight is not that of line "
                    f"{group.rows[0].line}, and {self.noun} are weighed whole; give the rows of "
                    f"{group.id} one weight, or remove every cost: and any .weight file."
                )
        return np.array([found[0] for found in of_groups])

    def measure(self, groups: Sequence[RowGroup]) -> str:
        """Name the score by which C is chosen for this training data."""
        return "accuracy"


class OneClass(Structure):
    def model(self) -> Any:
        return Multiclass()

    def fault(self, row: SvmlightRow) -> str | None:
        return super().fault(row) or _not_a_class(row)

    def classes(self, groups: Sequence[RowGroup]) -> list[Any]:
        classes = super().classes(groups)
        if len(classes) > max(_MANY_CLASSES, len(rows_of(groups)) / 2):
            raise InputError(
                f"{groups[0].path} has {len(classes):,} different labels, most of them on one row; "
                "check that they are classes, and not ids or amounts."
            )
        return classes

    def targets(self, rows: Sequence[SvmlightRow], classes: Sequence[int]) -> Array:
        """A label that training lacked gets a number that is never predicted."""
        places = {label: k for k, label in enumerate(classes)}
        return np.array([places.get(int(row.labels[0]), len(classes)) for row in rows])

    def answers(self, svm: LatentSSVM, X: Any, classes: Sequence[int]) -> list[Any]:
        places = np.concatenate(svm.predict(X)) if self.is_grouped else svm.predict(X)
        return [classes[k] for k in places.tolist()]

    def scores(
        self, groups: Sequence[RowGroup], answers: list[Any], classes: Sequence[int]
    ) -> RowScores:
        right = 1.0 * np.equal([row.labels[0] for row in rows_of(groups)], answers)
        group = np.repeat(np.arange(len(groups)), [len(group.rows) for group in groups])
        return {"accuracy": float(right.mean()), "interval": interval(right, group)}


class ClassSequence(OneClass):
    noun = "sequences"
    is_grouped = True

    def model(self) -> Any:
        return Chain()


class LabelSet(Structure):
    has_table = True

    def model(self) -> Any:
        return MultiLabel()

    def fault(self, row: SvmlightRow) -> str | None:
        return _not_a_class(row)

    def targets(self, rows: Sequence[SvmlightRow], classes: Sequence[int]) -> Array:
        """A label that training lacked is left out."""
        places: dict[float, int] = {label: k for k, label in enumerate(classes)}
        Y = np.zeros((len(rows), len(classes)), dtype=np.uint8)
        for i, row in enumerate(rows):
            Y[i, [places[label] for label in row.labels if label in places]] = 1
        return Y

    def answers(self, svm: LatentSSVM, X: Any, classes: Sequence[int]) -> list[Any]:
        return [[classes[k] for k in np.flatnonzero(on).tolist()] for on in svm.predict(X)]

    def scores(
        self, groups: Sequence[RowGroup], answers: list[Any], classes: Sequence[int]
    ) -> RowScores:
        """Accuracy is over every pair of a row and a label, as in `LatentSSVM.score`."""
        pairs = [(set(r.labels), set(a)) for r, a in zip(rows_of(groups), answers, strict=True)]
        labels = len({label for true, _ in pairs for label in true}.union(classes))
        right = np.array([1 - len(true ^ found) / labels for true, found in pairs])
        shared = sum(len(true & found) for true, found in pairs)
        total = sum(len(true) + len(found) for true, found in pairs)
        return {
            "accuracy": float(right.mean()),
            "interval": mean_interval(right),
            "f1": 2 * shared / max(total, 1),
            "exact_match": float((right == 1).mean()),
        }

    def measure(self, groups: Sequence[RowGroup]) -> str:
        return "f1"


class Order(Structure):
    noun = "queries"
    is_grouped = True
    output = "score"

    def model(self) -> Any:
        return Ranking()  # an intercept would change no order

    def classes(self, groups: Sequence[RowGroup]) -> list[Any]:
        if all(grades.min() == grades.max() for grades in _grades(groups)):
            raise InputError(
                f"No training query of {groups[0].path} has two different grades, so there is no "
                "order to learn; check the labels and the qids."
            )
        return []

    def targets(self, rows: Sequence[SvmlightRow], classes: Sequence[int]) -> Array:
        return np.array([row.labels[0] for row in rows], dtype=float)

    def answers(self, svm: LatentSSVM, X: Any, classes: Sequence[int]) -> list[Any]:
        return list(np.concatenate(svm.decision_function(X)).tolist())

    def scores(
        self, groups: Sequence[RowGroup], answers: list[Any], classes: Sequence[int]
    ) -> RowScores:
        grades, scores = _grades(groups), by_group(answers, groups)
        found = ranking_scores(grades, scores)
        first = found.by_query["accuracy"][~np.isnan(found.by_query["accuracy"])]
        return {
            "accuracy": found.accuracy,
            "interval": interval(first, np.arange(len(first))) if len(first) else [0.0, 1.0],
            "map": found.map,
            "map_interval": mean_interval(found.by_query["map"]),
            "ndcg": found.ndcg,
            "ndcg_at_10": ranking_scores(grades, scores, k=10).ndcg,
        }

    def measure(self, groups: Sequence[RowGroup]) -> str:
        """MAP tells orders apart only if a query has grades on both sides of 0."""
        grades = _grades(groups)
        if any(query.min() <= 0 < query.max() for query in grades):
            return "map"
        return "ndcg" if any(query.max() > 0 for query in grades) else "accuracy"


STRUCTURES: dict[str, Structure] = {
    "multiclass": OneClass(),
    "multilabel": LabelSet(),
    "ranking": Order(),
    "chain": ClassSequence(),
}


def usual_model(rows: Sequence[SvmlightRow]) -> str:
    """Choose for `--model auto`.

    A missing label is more likely a mistake than an empty set, except under a line of counts.
    """
    if any(len(row.labels) > 1 or (row.counts and not row.labels) for row in rows):
        return "multilabel"
    return "multiclass" if rows[0].qid is None else "ranking"


def _grades(groups: Sequence[RowGroup]) -> list[Floats]:
    return [np.array([row.labels[0] for row in group.rows], dtype=float) for group in groups]


def _not_a_class(row: SvmlightRow) -> str | None:
    for label in row.labels:
        if not isinstance(label, int):
            return f"the label {label} is not a whole number; only --model ranking takes such."
    return None
