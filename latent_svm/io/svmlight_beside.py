"""The files that LightGBM and XGBoost keep beside their rows, with a number on each line.

For `train.txt`, the size of each query is in `train.txt.query` or `train.txt.group`, and the weight
of each row or query is in `train.txt.weight`. A `train.query` or `train.group` may hold other
things, such as the text of the queries, so it counts only if its numbers add up to the rows.
"""

import math
from collections.abc import Sequence
from contextlib import suppress
from itertools import product
from os import PathLike
from pathlib import Path

from latent_svm.io.lines import numbered_lines

SIZES, WEIGHTS = (".query", ".group"), (".weight",)
_COMPRESSED = (".gz", ".bz2", ".xz")


def files_beside(
    path: str | PathLike[str], n_rows: int, suffixes: Sequence[str] = SIZES + WEIGHTS
) -> list[Path]:
    """Find the files that go with a file of rows. Any of them may have been compressed since."""
    given = Path(path)
    plain = given.with_suffix("") if given.suffix.lower() in _COMPRESSED else given
    found = [file for rows in dict.fromkeys([given, plain]) for file in _named(rows, suffixes)]
    if _named(given, SIZES) or _named(plain, SIZES):
        return found
    nearby = _named(plain.with_suffix(""), [suffix for suffix in suffixes if suffix in SIZES])
    return [file for file in nearby if _counts_rows(file, n_rows)] + found


def _named(rows: Path, suffixes: Sequence[str]) -> list[Path]:
    found = []
    for suffix, compressed in product(suffixes, ("", *_COMPRESSED)):
        spellings = (Path(f"{rows}{text}{compressed}") for text in (suffix, suffix.upper()))
        found += [file for file in spellings if file.is_file()][:1]  # a disk may ignore case
    return found


def _counts_rows(file: Path, n_rows: int) -> bool:
    with suppress(ValueError):
        return sum(_numbers(file, None, whole=True)) == n_rows
    return False


def queries_in(file: Path, n_rows: int, encoding: str | None) -> list[int]:
    """Give the query of each row, counted from 1."""
    sizes = list(map(int, _numbers(file, encoding, whole=True)))
    if sum(sizes) != n_rows:
        raise ValueError(
            f"{file} has query sizes that add up to {sum(sizes):,}, and there are {n_rows:,} rows "
            "beside it; write the number of rows of each query on a line, or move the file away."
        )
    return [query for query, size in enumerate(filter(None, sizes), 1) for _ in range(size)]


def weights_in(file: Path, qids: Sequence[int | None], encoding: str | None) -> list[float]:
    """Give the weight of each row. LightGBM lists them by row, and XGBoost's ranker by query."""
    weights = _numbers(file, encoding, whole=False)
    if len(weights) == len(qids):
        return weights
    queries = [] if None in qids else list(dict.fromkeys(qids))
    if not queries or len(weights) != len(queries):
        of_queries = f" in {len(queries):,} queries" if queries else ""
        raise ValueError(
            f"{file} has {len(weights):,} weights, and there are {len(qids):,} rows{of_queries} "
            "beside it; write a weight for each on a line, or move the file away."
        )
    by_query = dict(zip(queries, weights, strict=True))
    return [by_query[qid] for qid in qids]


def _numbers(file: Path, encoding: str | None, whole: bool) -> list[float]:
    numbers = []
    for line, written in numbered_lines(file, encoding):
        if not (text := written.partition("#")[0].strip()):
            continue
        try:
            number = float(text)
        except ValueError:
            number = math.nan
        if not 0 <= number < math.inf or (whole and not number.is_integer()):
            wanted = "a query's number of rows" if whole else "a weight of 0 or more, such as 0.5"
            raise ValueError(
                f"{file}, line {line}: {text[:40]!r} is not {wanted}; write one on each line, or "
                "move the file away."
            )
        numbers.append(number)
    return numbers
