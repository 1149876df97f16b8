"""From the records in a study's folder to a row for each run, and one for each arm."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from curricula.studies.analysis.statistics import (
    Difference,
    difference,
    findable,
    standard_error,
    verdict,
)
from curricula.studies.design.grid import Cell, cells, has_best, judged
from curricula.studies.storage.folder import Folder
from curricula.studies.storage.records import Record, Run

BASELINES = ("none", "random")
RecordsByArm = dict[str, list[Record]]
BySeed = Mapping[int, Record]


class Results:
    """The runs of a study's folder, and the table that compares its arms."""

    def __init__(self, store: Folder, grid: Mapping[str, Any]) -> None:
        self._store, self.grid = store, grid
        self._cells = list(cells(grid, store))
        self.runs = [self._row_of_run(cell, run) for cell in self._cells for run in cell.runs]
        self.table = [row for task in grid["tasks"] for row in self._rows_of_task(task)]

    def contrast(
        self,
        these: Sequence[str],
        others: Sequence[str],
        task: str | None,
        split: str | None,
        among: int,
    ) -> Difference | None:
        """See `Study.contrast`."""
        task = task or self.grid["tasks"][0]["name"]
        arms = self._finished_by_seed(task)
        if unknown := [name for name in (*these, *others) if name not in arms]:
            raise ValueError(f"The study of {task} has no {unknown[0]!r}; it has {list(arms)}.")
        split = split or self._task(task)["judged_on"]
        return mean_lead(
            [arms[name] for name in these], [arms[name] for name in others], split, among
        )

    def finished(self, task: str, tuning: bool = False) -> RecordsByArm:
        """The records of a task's finished runs, or of those that only served to choose beta."""
        found = {}
        for cell in self._cells:
            if cell.task == task:
                records = [
                    self._store.record(run.key) for run in (cell.tuning if tuning else cell.runs)
                ]
                found[cell.name] = [
                    judged(self.grid, r) for r in records if r and r["status"] == "done"
                ]
        return found

    def _finished_by_seed(self, task: str) -> dict[str, BySeed]:
        return {name: _by_seed(records) for name, records in self.finished(task).items()}

    def _row_of_run(self, cell: Cell, run: Run) -> dict[str, Any]:
        record, metric = self._store.record(run.key) or {}, self.grid["metric"]
        trials = [self._store.record(trial.key) for trial in cell.tuning]
        if not run.key and all(trials):
            error = next(trial["error"] for trial in trials if trial and "error" in trial)
            record = {"status": "failed", "error": f"No beta could be chosen. {error}"}
        if record.get("status") == "done":
            record = judged(self.grid, record)
        scores, task = record.get("scores", {}), self._task(run.task)
        return {
            "task": run.task,
            "curriculum": run.curriculum,
            "seed": run.seed,
            f"dev_{metric}": scores.get("dev"),
            f"test_{metric}": scores.get("test"),
            "seconds": record.get("seconds"),
            "select_seconds": record.get("select_seconds"),
            "objective": record.get("objective"),
            "parameter_change": record.get("parameter_change"),
            "beta": run.beta,
            "protocol": task["protocol"],
            "budget": task["budget"],
            "flip": self.grid["flip"],
            "status": record.get("status", "waiting"),
            "error": record.get("error"),
            "updates": record.get("updates"),
        }

    def _task(self, name: str) -> Any:
        return next(task for task in self.grid["tasks"] if task["name"] == name)

    def _rows_of_task(self, task: Mapping[str, Any]) -> list[dict[str, Any]]:
        arms = self._finished_by_seed(task["name"])
        return [self._row_of_arm(task, name, arms) for name in arms]

    def _at_best(self, task: Mapping[str, Any], arm: BySeed) -> BySeed:
        """Its runs at their best steps on dev; none if dev is also what they are judged on."""
        if task["judged_on"] == "dev" or not all(has_best(self.grid, r) for r in arm.values()):
            return {}
        return {seed: record["best"] for seed, record in arm.items()}

    def _row_of_arm(
        self, task: Mapping[str, Any], name: str, arms: Mapping[str, BySeed]
    ) -> dict[str, Any]:
        split, records = task["judged_on"], list(arms[name].values())
        scores = [record["scores"][split] for record in records]
        paper, paper_error = task["published"].get(name, (None, None))
        row = {
            "task": task["name"],
            "curriculum": name,
            "runs": len(records),
            "mean": _mean(scores),
            "error": standard_error(scores),
            "paper": paper,
            "paper_error": paper_error,
            "dev": _mean([record["scores"].get("dev") for record in records]),
        }
        leads = {}
        for base in BASELINES:
            if base in arms and base != name:
                leads[base] = mean_lead([arms[name]], [arms[base]], split, among=len(arms) - 1)
            mean, low, high = leads.get(base) or (None, None, None)
            row |= {f"from_{base}": mean, f"from_{base}_low": low, f"from_{base}_high": high}
        for field in ("objective", "seconds", "select_seconds"):
            row[field] = _mean([record[field] for record in records])
        row["beta"] = records[0]["beta"] if records else None
        plain = arms.get("none", {})
        stopped = self._at_best(task, plain) if any(r.get("varied") for r in plain.values()) else {}
        early = mean_lead([arms[name]], [stopped], split, len(arms) - 1) if name != "none" else None
        if not records:
            row["verdict"] = "no finished run"
        elif name == "none":
            row["verdict"] = "baseline"
        else:
            sign = -1 if self.grid["lower_is_better"] else 1
            row["verdict"] = verdict(leads.get("none"), leads.get("random"), early, sign)
        best = list(self._at_best(task, arms[name]).values())
        low, high = row["from_none_low"], row["from_none_high"]
        ends = ("from_early_stop", "from_early_stop_low", "from_early_stop_high")
        return row | {
            **dict(zip(ends, early or (None,) * 3, strict=True)),
            "at_best_step": _mean([own["scores"][split] for own in best]),
            "updates": _mean([record.get("updates") for record in records]),
            "updates_at_best_step": _mean([own["updates"] for own in best]),
            "findable": None if low is None else findable(low, high, len(arms) - 1),
        }


def _by_seed(records: Sequence[Record]) -> BySeed:
    return {record["seed"]: record for record in records}


def _mean(values: Sequence[Any]) -> float | None:
    return float(np.mean(values)) if values and None not in values else None


def mean_lead(
    these: Sequence[BySeed], others: Sequence[BySeed], split: str, among: int
) -> Difference | None:
    """The mean of some arms less that of others, over the seeds that all have."""
    arms = [*these, *others]
    if not (seeds := sorted(set(arms[0]).intersection(*arms))):
        return None
    weights = np.repeat([1 / len(these), -1 / len(others)], [len(these), len(others)])
    # Each table has the credit of each cluster, and then their sizes.
    tables = [arm[seed]["clusters"][split] for seed in seeds for arm in arms]
    if all(table and table[1] == tables[0][1] for table in tables):
        sums = np.array([table[0] for table in tables]).reshape(len(seeds), len(arms), -1)
        return difference(weights @ sums, np.array(tables[0][1]), among)
    scores = np.array([[arm[seed]["scores"][split] for arm in arms] for seed in seeds])
    step = min(np.diff(np.unique(scores.round(12))), default=0.0)
    return difference((scores @ weights)[:, None], np.ones(1), among, step)


def overlaps(finished: RecordsByArm) -> tuple[list[str], Any]:
    """For each two arms, the share of the first half that both admitted, over the same seeds."""
    halves = {}
    for name, records in finished.items():
        if records and all(record["first_half"] for record in records):
            halves[name] = {record["seed"]: _bits(record["first_half"]) for record in records}
    shares = [[_mean_overlap(a, b) for b in halves.values()] for a in halves.values()]
    return list(halves), np.array(shares)


def _bits(hexadecimal: str) -> Any:
    return np.unpackbits(np.frombuffer(bytes.fromhex(hexadecimal), np.uint8))


def _mean_overlap(a: Mapping[int, Any], b: Mapping[int, Any]) -> float:
    pairs = [(a[seed], b[seed]) for seed in a if seed in b and len(a[seed]) == len(b[seed])]
    shares = [2 * int((x & y).sum()) / int(x.sum() + y.sum()) for x, y in pairs]
    return float(np.mean(shares)) if shares else np.nan


def finished_runs(folder: Path, task: str) -> RecordsByArm:
    """By arm, the records of a task's finished runs in a study's folder."""
    store = Folder(folder)
    return Results(store, store.grid()).finished(task)
