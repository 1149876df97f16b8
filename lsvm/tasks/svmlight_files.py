"""SVM-light files as the commands read them, and as `lsvm check` describes them."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import NotRequired

from latent_svm.io import SvmlightRow, files_beside, svmlight_rows, svmlight_weights
from lsvm.tasks.base import FileReport, counts_line, reading_file
from lsvm.tasks.svmlight_labels import STRUCTURES, RowGroup, Structure, usual_model
from qa_data import InputError
from qa_data.files import stream_lines

_SUFFIXES = {".svmlight", ".libsvm", ".svm"}
_START_OF_ROW = re.compile(
    r"\s*(\S+\s+)?(qid|sid|cost|\d+):[-+.\de]+(\s+(qid|sid|cost|\d+):\S+)*\s*(#|$)", re.IGNORECASE
)


class SvmlightFileReport(FileReport):
    model: str
    rows: int
    queries: int
    features: int
    labels: dict[str, int]
    beside: NotRequired[list[str]]  # the files that gave queries or weights
    weights: NotRequired[list[float]]  # the lowest and the highest


def read_groups(path: Path, labels: bool, model: str, encoding: str | None) -> list[RowGroup]:
    """Read the examples that `model` takes: single rows, or the rows of each qid."""
    with reading_file(path):
        rows = svmlight_rows(path, labels, encoding=encoding)
    structure = STRUCTURES[usual_model(rows) if model == "auto" else model]
    if model == "chain" and rows[0].qid is None:
        raise InputError(f"{path}, line {rows[0].line}: {structure.fault(rows[0])}")
    return _groups(path, rows, structure)


def _groups(path: Path, rows: Sequence[SvmlightRow], structure: Structure) -> list[RowGroup]:
    if not structure.is_grouped or rows[0].qid is None:
        return [RowGroup(f"line {row.line}", path, [row]) for row in rows]
    by_qid = defaultdict(list)
    for row in rows:
        by_qid[row.qid].append(row)
    return [RowGroup(f"qid {qid}", path, group) for qid, group in by_qid.items()]


def looks_like_rows(path: Path) -> bool:
    """Go by the file's name, or by whether most of its first lines look like rows."""
    if not path.is_file() or _SUFFIXES & {suffix.lower() for suffix in path.suffixes}:
        return path.is_file()
    with suppress(ValueError):
        lines = (line for _, line in stream_lines(path))
        first = list(islice((line for line in lines if line.partition("#")[0].strip()), 20))
        return 2 * sum(bool(_START_OF_ROW.match(line)) for line in first) >= len(first) > 0
    return False


def inspect_rows(path: Path, encoding: str | None) -> tuple[FileReport, Iterable[str]]:
    """Give a file's report with all its faults, and lines on what it holds."""
    faults: list[str] = []
    try:
        with reading_file(path):
            rows = svmlight_rows(path, True, faults.append, encoding)
    except InputError as error:  # the fault is the whole file's
        return {"task": "svmlight", "faults": faults or [str(error)]}, []
    model, labels = usual_model(rows), Counter(label for row in rows for label in row.labels)
    if labels:  # a file with none is for predict
        faults += _faults_in_training(path, rows, STRUCTURES[model])
    report = SvmlightFileReport(
        task="svmlight",
        model=model,
        rows=len(rows),
        queries=len({row.qid for row in rows} - {None}),
        features=len({index for row in rows for index in row.indices.tolist()}),
        labels={str(label): labels[label] for label in sorted(labels)},
        faults=faults,
    )
    if (weights := svmlight_weights(rows)) is not None:
        report["weights"] = [float(weights.min()), float(weights.max())]
    if beside := files_beside(path, len(rows)):
        report["beside"] = [file.name for file in beside]
    return report, list(_lines_of(report))


def _faults_in_training(
    path: Path, rows: Sequence[SvmlightRow], structure: Structure
) -> Iterator[str]:
    for row in rows:
        if fault := structure.fault(row):
            yield f"{path}, line {row.line}: {fault}"
    try:
        structure.weights(_groups(path, rows, structure))
    except InputError as error:
        yield str(error)


def _lines_of(report: SvmlightFileReport) -> Iterator[str]:
    yield f"An SVM-light file, which trains --model {report['model']} by default"
    sizes = {"rows": report["rows"], "queries": report["queries"], "features": report["features"]}
    yield from (f"  {name:<16}{size:,}" for name, size in sizes.items() if size)
    yield counts_line("labels", report["labels"], "{} on {:,}")
    if "weights" in report:
        lowest, highest = report["weights"]
        yield f"  {'weights':<16}{lowest:g} to {highest:g}"
    if "beside" in report:
        yield f"  {'read with':<16}{', '.join(report['beside'])}"
