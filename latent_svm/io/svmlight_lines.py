"""The lines of an SVM-light file: `label qid:query cost:weight index:value ... # comment`.

scikit-learn's parser refuses unsorted indices, lets NaN through and names no line, so the lines are
split here. The tests compare the two.
"""

import math
import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import filterfalse
from os import PathLike
from pathlib import Path

import numpy as np

from latent_svm.io.lines import numbered_lines
from latent_svm.io.svmlight_beside import SIZES, WEIGHTS, files_beside, queries_in, weights_in
from latent_svm.kernels.arrays import Array, Floats

LARGEST_INDEX = 100_000_000  # a weight for each column must fit in memory

_LABELS = re.compile(r"\s*+([^\s:,]++(?:\s*+,\s*+[^\s:,]++)*+,?+(?!\S))?")
_WHOLE = re.compile(r"[-+]?[0-9]{1,18}")
_NUMBER = re.compile(r"[-+]?+(?:[0-9]++\.?+[0-9]*+|\.[0-9]++)(?:[eE][-+]?+[0-9]++)?+")
_FEATURE = re.compile(r"[0-9]{1,18}:" + _NUMBER.pattern)
_COUNTS = re.compile(r"\s*([0-9]{1,18})\s+([0-9]{1,18})(?:\s+[0-9]{1,18})?\s*")


@dataclass(frozen=True, slots=True)
class Counts:
    """The first line of Extreme Classification's files, which counts rows, features and labels."""

    line: int
    rows: int
    features: int


@dataclass(frozen=True, slots=True, eq=False)
class SvmlightRow:
    """One row, with the number of its line and the `counts` of its file, if that has them.

    `text` is all that follows its labels, with any qid and weight that a file beside it gave.
    """

    line: int
    labels: tuple[float, ...]
    qid: int | None
    weight: float | None
    indices: Array
    values: Floats
    text: str
    counts: Counts | None


def svmlight_rows(
    path: str | PathLike[str],
    labels: bool,
    on_fault: Callable[[str], object] | None = None,
    encoding: str | None = None,
) -> list[SvmlightRow]:
    """Read the rows of a file. Without `labels`, whatever stands in their place is skipped.

    A bad line is a ValueError, or else its message goes to `on_fault` and the line is left out.
    """
    rows: list[SvmlightRow] = []
    counts, n_bad, n_blank = None, 0, 0
    for number, line in numbered_lines(path, encoding):
        content = line.partition("#")[0]
        if not content.strip():
            n_blank += 1
        elif not (rows or n_bad or counts) and (found := _COUNTS.fullmatch(content)):
            counts = Counts(number, int(found[1]), int(found[2]))
        else:
            try:
                row = _parse(number, line, labels, counts)
                if rows and (row.qid is None) != (rows[0].qid is None):
                    raise ValueError(
                        f"only one of this and line {rows[0].line} has a qid; give one to every "
                        "row or to none."
                    )
                rows.append(row)
            except ValueError as error:
                message = f"{path}, line {number}: {error}"
                if on_fault is None:
                    raise ValueError(message) from None
                on_fault(message)
                n_bad += 1
    if not rows:
        raise ValueError(f"{path} has no rows, such as 1 3:0.5 7:1; check the file.")
    # A row with neither labels nor features is counted, and is a blank line.
    if counts and not 0 <= counts.rows - len(rows) - n_bad <= n_blank:
        raise ValueError(
            f"{path}, line {counts.line}: this header counts {counts.rows:,} rows, and there are "
            f"{len(rows) + n_bad:,}; if the file is whole, correct the counts or delete them."
        )
    # With lines left out, the rows no longer line up with the files beside them.
    return rows if n_bad else _with_files_beside(path, rows, encoding)


def _with_files_beside(
    path: str | PathLike[str], rows: list[SvmlightRow], encoding: str | None
) -> list[SvmlightRow]:
    """Add the queries and weights of those files. What is given twice must agree."""
    for file in files_beside(path, len(rows), SIZES):
        qids = queries_in(file, len(rows), encoding)
        if rows[0].qid is None:
            pairs = zip(rows, qids, strict=True)
            rows = [replace(row, qid=qid, text=f"qid:{qid} {row.text}") for row, qid in pairs]
        else:
            places = {qid: k for k, qid in enumerate(dict.fromkeys(row.qid for row in rows), 1)}
            _check_agreement(path, rows, "query", [places[row.qid] for row in rows], file, qids)
    for file in files_beside(path, len(rows), WEIGHTS):
        weights = weights_in(file, [row.qid for row in rows], encoding)
        _check_agreement(path, rows, "weight", [row.weight for row in rows], file, weights)
        rows = [
            replace(row, weight=weight, text=f"cost:{weight} {row.text}")
            if row.weight is None
            else row
            for row, weight in zip(rows, weights, strict=True)
        ]
    return rows


def _check_agreement(
    path: str | PathLike[str],
    rows: Sequence[SvmlightRow],
    noun: str,
    known: Sequence[float | None],
    file: Path,
    listed: Sequence[float],
) -> None:
    for row, first, second in zip(rows, known, listed, strict=True):
        if first not in (None, second):
            raise ValueError(
                f"{path}, line {row.line}: this row has one {noun} already, and {file.name} gives "
                "it another; correct that file, or move it away."
            )


def _parse(number: int, line: str, with_labels: bool, counts: Counts | None) -> SvmlightRow:
    content = line.partition("#")[0]
    head = _LABELS.match(content)
    start = head.end() if head else 0
    names = content[:start].replace(",", " ").split() if with_labels else []
    labels, words = tuple(map(_label, names)), content[start:].split()
    others = list(filterfalse(_FEATURE.fullmatch, words))
    qid, weight = _qid_and_weight(others)
    for word in others:
        words.remove(word)
    indices, values = _features(words)
    return SvmlightRow(number, labels, qid, weight, indices, values, line[start:].strip(), counts)


def _qid_and_weight(words: list[str]) -> tuple[int | None, float | None]:
    """Read the words that are not features.

    A sid is passed over, as SVM-light passes it over when it learns classes or a ranking.
    """
    given: dict[str, str] = {}
    for word in words:
        name, colon, value = word.lower().partition(":")
        if not colon or name not in ("qid", "sid", "cost"):
            raise ValueError(
                f"{_shown(word)} is not a feature; write a whole number, a colon and a finite "
                "number, as in 3:0.5, with spaces between features."
            )
        if name in given:
            raise ValueError(f"there are two of {name}:; keep one.")
        if name != "cost" and not _WHOLE.fullmatch(value):
            raise ValueError(f"{_shown(word)} needs a whole number of up to 18 digits.")
        if name == "cost" and not (_NUMBER.fullmatch(value) and 0 <= float(value) < math.inf):
            raise ValueError(f"{_shown(word)} needs a weight of 0 or more, as in cost:0.5.")
        given[name] = value
    qid, cost = given.get("qid"), given.get("cost")
    return None if qid is None else int(qid), None if cost is None else float(cost)


def _label(word: str) -> float:
    """Whole numbers are ints, however they are spelt."""
    if _WHOLE.fullmatch(word):
        return int(word)
    if not _NUMBER.fullmatch(word) or not math.isfinite(value := float(word)):
        raise ValueError(
            f"the label {_shown(word)} is not a number; number the classes, or begin the line "
            "with # if it is not a row."
        )
    return int(value) if value.is_integer() and abs(value) < 2**63 else value


def _features(words: list[str]) -> tuple[Array, Floats]:
    cells = ":".join(words).split(":") if words else []
    indices, values = list(map(int, cells[::2])), list(map(float, cells[1::2]))
    if max(indices, default=0) > LARGEST_INDEX:
        raise ValueError(
            f"the index {max(indices)} is above {LARGEST_INDEX:,}; renumber the features."
        )
    if len(set(indices)) < len(indices):
        repeated = Counter(indices).most_common(1)[0][0]
        raise ValueError(f"the index {repeated} is repeated; keep one of its values.")
    if any(map(math.isinf, values)):
        raise ValueError("a value is too large for a 64-bit number; scale the features.")
    return np.array(indices, dtype=np.int32), np.array(values)


def _shown(word: str) -> str:
    return repr(word if len(word) <= 40 else word[:40] + "...")
