"""A study's results, read from its folder."""

from collections.abc import Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from curricula.studies.folder import Folder
from curricula.studies.grid import Cell, cells
from curricula.studies.runs import Record, Run
from curricula.studies.statistics import Difference, difference, verdict

BASELINES = ("none", "random")
BySeed = Mapping[int, Record]


class Study:
    """The results in a folder that `study` wrote, whether or not all its runs have ended.

    `runs` has a dictionary for each run, as in `runs.csv`, and `table` one for each task and
    curriculum. Printing it shows the table and the verdicts.
    """

    def __init__(self, folder: str | PathLike[str]) -> None:
        self.folder = Path(folder)
        self._store = Folder(self.folder)
        self._grid = self._store.grid()
        self._cells = list(cells(self._grid, self._store))
        self.runs = [self._run(cell, run) for cell in self._cells for run in cell.runs]
        self.table = [row for task in self._grid["tasks"] for row in self._rows(task)]

    def report(self) -> Path:
        """Write `runs.csv`, the tables and `report.html`, and return the last."""
        from curricula.studies.report import write_report

        return write_report(self)

    def contrast(
        self,
        these: Sequence[str],
        others: Sequence[str],
        *,
        task: str | None = None,
        split: str | None = None,
        among: int = 1,
    ) -> Difference | None:
        """The paired lead of some curricula's mean over that of others: `mean`, `low` and `high`.

        The interval is corrected for being one `among` so many. None if no seed has them all.
        By default `task` is the first, and `split` the one that the table shows.
        """
        task = task or self._grid["tasks"][0]["name"]
        arms = {name: {r["seed"]: r for r in own} for name, own in self._done(task).items()}
        if unknown := [name for name in (*these, *others) if name not in arms]:
            raise ValueError(f"The study of {task} has no {unknown[0]!r}; it has {list(arms)}.")
        sides = ([arms[name] for name in names] for names in (these, others))
        return _lead(next(sides), next(sides), split or self._task(task)["judged_on"], among)

    def __str__(self) -> str:
        from curricula.studies.tables import markdown

        return markdown(self._grid, self.table, self.runs)

    def _run(self, cell: Cell, run: Run) -> dict[str, Any]:
        record, metric = self._store.record(run.key) or {}, self._grid["metric"]
        trials = [self._store.record(trial.key) for trial in cell.tuning]
        if not run.key and all(trials):
            error = next(trial["error"] for trial in trials if trial and "error" in trial)
            record = {"status": "failed", "error": f"No beta could be chosen. {error}"}
        scores, task = record.get("scores", {}), self._task(run.task)
        return {
            "task": run.task,
            "curriculum": run.curriculum,
            "seed": run.seed,
            f"dev_{metric}": scores.get("dev"),
            f"test_{metric}": scores.get("test"),
            **{
                k: record.get(k)
                for k in ("seconds", "select_seconds", "objective", "parameter_change")
            },
            "beta": run.beta,
            "protocol": task["protocol"],
            "budget": task["budget"],
            "flip": self._grid["flip"],
            "status": record.get("status", "waiting"),
            "error": record.get("error"),
        }

    def _task(self, name: str) -> Any:
        return next(task for task in self._grid["tasks"] if task["name"] == name)

    def _done(self, task: str, tuning: bool = False) -> dict[str, list[Record]]:
        """By arm, the records of its finished runs."""
        own = (cell for cell in self._cells if cell.task == task)
        return {
            cell.name: [
                record
                for run in (cell.tuning if tuning else cell.runs)
                if (record := self._store.record(run.key)) and record["status"] == "done"
            ]
            for cell in own
        }

    def _rows(self, task: Mapping[str, Any]) -> list[dict[str, Any]]:
        arms = {name: {r["seed"]: r for r in own} for name, own in self._done(task["name"]).items()}
        split, rows = task["judged_on"], []
        for name, own in arms.items():
            scores = [record["scores"][split] for record in own.values()]
            leads = {
                base: _lead([own], [arms[base]], split, len(arms) - 1)
                if base in arms.keys() - {name}
                else None
                for base in BASELINES
            }
            paper = task["published"].get(name, (None, None))
            row = {"task": task["name"], "curriculum": name, "runs": len(own)}
            row["mean"] = _mean(scores)
            row["error"] = float(np.std(scores, ddof=1) / len(own) ** 0.5) if len(own) > 1 else None
            row |= {"paper": paper[0], "paper_error": paper[1]}
            row["dev"] = _mean([record["scores"].get("dev") for record in own.values()])
            for base, lead in leads.items():
                names = (f"from_{base}{end}" for end in ("", "_low", "_high"))
                row |= zip(names, lead or [None] * 3, strict=True)
            for field in ("objective", "seconds", "select_seconds"):
                row[field] = _mean([record[field] for record in own.values()])
            row["beta"] = next((record["beta"] for record in own.values()), None)
            sign = -1 if self._grid["lower_is_better"] else 1
            said = "baseline" if name == "none" else verdict(leads["none"], leads["random"], sign)
            rows.append(row | {"verdict": said if own else "no finished run"})
        return rows


def _mean(values: Sequence[Any]) -> float | None:
    return float(np.mean(values)) if values and None not in values else None


def _lead(
    these: Sequence[BySeed], others: Sequence[BySeed], split: str, among: int
) -> Difference | None:
    """The mean of some arms less that of others, over the seeds that all have."""
    arms = [*these, *others]
    if not (seeds := sorted(set(arms[0]).intersection(*arms))):
        return None
    weights = np.repeat([1 / len(these), -1 / len(others)], [len(these), len(others)])
    tables = [arm[seed]["clusters"][split] for seed in seeds for arm in arms]
    if all(table and table[1] == tables[0][1] for table in tables):
        sums = np.array([table[0] for table in tables]).reshape(len(seeds), len(arms), -1)
        return difference(weights @ sums, np.array(tables[0][1]), among)
    scores = np.array([[arm[seed]["scores"][split] for arm in arms] for seed in seeds])
    step = min(np.diff(np.unique(scores.round(12))), default=0.0)
    return difference((scores @ weights)[:, None], np.ones(1), among, step)


def overlaps(done: Mapping[str, list[Record]]) -> tuple[list[str], Any]:
    """For each two arms, the share of the first half that both admitted, over the same seeds."""
    bits = {
        name: {
            r["seed"]: np.unpackbits(np.frombuffer(bytes.fromhex(r["first_half"]), np.uint8))
            for r in own
        }
        for name, own in done.items()
        if own and all(r["first_half"] for r in own)
    }

    def shared(a: Mapping[int, Any], b: Mapping[int, Any]) -> float:
        pairs = [(a[s], b[s]) for s in a if s in b and len(a[s]) == len(b[s])]
        shares = [2 * int((x & y).sum()) / int(x.sum() + y.sum()) for x, y in pairs]
        return float(np.mean(shares)) if shares else np.nan

    return list(bits), np.array([[shared(a, b) for b in bits.values()] for a in bits.values()])
