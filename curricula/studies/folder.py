"""A study on disk: `study.json` describes its grid, and `runs/` has a file for each run."""

import hashlib
import json
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, field, fields
from pathlib import Path
from typing import Any, NamedTuple, TypedDict

from filelock import FileLock, Timeout

from latent_svm.io import new_file, read_description

FORMAT = "latent-svm study"
FORMAT_VERSION = 1
_PATIENCE = 0.2  # seconds, since a study that starts holds each lock for a moment to test it


@dataclass(frozen=True)
class GridArm:
    """A curriculum as `study.json` describes it."""

    name: str
    settings: str  # a digest of its options
    betas: list[float | None]  # of several, one is chosen on dev


@dataclass(frozen=True)
class GridTask:
    """A task as `study.json` describes it."""

    name: str
    identity: str  # a digest of its data and settings
    protocol: str
    budget: int | None
    judged_on: str  # "test", or "dev" if the task has no test split
    published: dict[str, tuple[float, float]]  # the paper's mean and error, by curriculum
    arms: list[GridArm]
    skipped: dict[str, str]  # the reason for each curriculum that cannot run on this task
    notes: list[str] = field(default_factory=list)


@dataclass(frozen=True, kw_only=True)
class StudyGrid:
    """The content of `study.json`. It is plain data, so a report needs no learner."""

    method: int
    library_version: str
    metric: str
    lower_is_better: bool
    seeds: list[int]
    tuning_seeds: list[int]
    flip: float
    keep_best: bool = False
    tasks: list[GridTask]

    @property
    def sign(self) -> int:
        """The sign of a gain: -1 if lower is better, and otherwise 1."""
        return -1 if self.lower_is_better else 1


class StudyRun(NamedTuple):
    """A run trains one curriculum on one task with one seed."""

    key: str  # a digest of all that decides its result, and the name of its file
    task: str
    curriculum: str
    seed: int
    beta: float | None
    tuning: bool  # whether it only serves to choose beta, and so never sees test


class RunRecord(TypedDict, total=False):
    """The content of a run's file, which also repeats the fields of its `StudyRun`."""

    seed: int
    beta: float | None
    status: str  # "done" or "failed"
    error: str
    traceback: str
    warnings: list[str]
    scores: dict[str, float]  # by split
    clusters: dict[str, list[list[float]] | None]  # by split, the clusters' credits and their sizes
    updates: int | None
    best: "RunRecord"  # the scores, clusters and updates at the best step on dev
    lower_is_better: bool  # how that step was chosen
    varied: bool  # whether the score on dev ever changed
    objective: float
    seconds: float
    select_seconds: float
    parameter_change: float | None
    curve: list[float]  # the score on dev after each step
    first_half: str  # in hexadecimal, a bit for each sample that was among the first half admitted
    picks: dict[str, int]  # how many samples each heuristic of an ensemble favoured most
    admitted_by_group: list[dict[str, int]]  # by step
    test_by_group: dict[str, dict[str, float]]  # by step, and then by group


def failure(error: str, details: str = "") -> RunRecord:
    """Make the record of a run that failed."""
    return {"status": "failed", "error": error, "traceback": details}


def write_text(path: Path, text: str) -> None:
    """Write a file whole or not at all, even if several machines write it at once."""
    with new_file(path) as draft:
        draft.write_text(text, "utf-8", newline="")


def write_tables(folder: Path, texts: dict[str, str]) -> None:
    """Write these files, and keep under another name any that the user has edited."""
    checksums = folder / ".tables"  # the checksum of each as it was last written
    known = checksums.read_text("ascii", "replace").split() if checksums.exists() else []
    new = [hashlib.sha256(text.encode()).hexdigest() for text in texts.values()]
    for name, text in texts.items():
        if (path := folder / name).is_file():
            checksum = hashlib.sha256(content := path.read_bytes()).hexdigest()
            if checksum not in known + new:
                with new_file(path.with_stem(f"{path.stem}.edited-{checksum[:6]}")) as draft:
                    draft.write_bytes(content)
        write_text(path, text)
    write_text(checksums, "\n".join(new))


class Folder:
    """A study's folder, whose files it reads and writes."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._known: dict[str, RunRecord] = {}  # the finished runs, which never change

    def check(self) -> None:
        """Refuse a folder that holds anything but a study."""
        if self.path.is_file():
            raise ValueError(f"{self.path} is a file; name a folder for the study.")
        names = [p.name for p in self.path.glob("[!.]*")]
        if "study.json" in names:
            self.grid()
        elif names:
            raise ValueError(f"{self.path} is not empty and not a study; choose another folder.")

    def grid(self) -> StudyGrid:
        """Read `study.json`, and refuse one that is damaged or of a newer format."""
        path = self.path / "study.json"
        if not path.is_file():
            raise ValueError(f"There is no study at {self.path}; name a folder that one wrote.")
        if stored := read_description(path, FORMAT, FORMAT_VERSION):
            with suppress(ValueError, KeyError, TypeError):
                return _grid_of(stored)
        raise ValueError(f"{path} is damaged or not ours; restore it, or choose another folder.")

    @contextmanager
    def claimed(self, grid: StudyGrid, shard: tuple[int, int]) -> Iterator[None]:
        """Make the folder, and refuse it if a study is running there, but for this one's shards.

        Two studies would replace each other's `study.json`, and one would report the other's runs.
        """
        self.path.mkdir(parents=True, exist_ok=True)
        digest = hashlib.sha256(json.dumps(asdict(grid), sort_keys=True).encode()).hexdigest()
        ours, (index, count) = f".running-{digest[:12]}", shard
        with _held(self.path / f"{ours}-{index % count}-of-{count}"):
            for lock in self.path.glob(".running-*"):
                if not lock.name.startswith(ours):
                    with _held(lock):  # it is free only if its study was killed
                        pass
            yield

    def start(self, grid: StudyGrid) -> None:
        """Write the grid of the runs that are asked for."""
        head = {"format": FORMAT, "format_version": FORMAT_VERSION}
        write_text(self.path / "study.json", json.dumps(head | asdict(grid), indent=1) + "\n")
        (self.path / "runs").mkdir(exist_ok=True)

    def record(self, key: str) -> RunRecord | None:
        """Read a run's record, or give None if the run has not ended or its file is damaged."""
        if key not in self._known:
            try:
                record: RunRecord = json.loads(
                    (self.path / "runs" / f"{key}.json").read_text("utf-8")
                )
                if record["status"] != "done":
                    return record
                self._known[key] = record
            except (FileNotFoundError, NotADirectoryError, ValueError, KeyError, TypeError):
                return None
        return self._known[key]

    def is_done(self, key: str) -> bool:
        return (self.record(key) or {}).get("status") == "done"

    def save(self, run: StudyRun, record: RunRecord) -> None:
        text = json.dumps({**run._asdict(), **record})
        write_text(self.path / "runs" / f"{run.key}.json", text + "\n")


@contextmanager
def _held(lock: Path) -> Iterator[None]:
    """Hold the lock of a running study, and then remove its file."""
    try:
        held = FileLock(lock).acquire(_PATIENCE)
    except Timeout:
        raise ValueError(
            f"Another study is running in {lock.parent}; wait for it, or choose another folder. "
            f"If none is, delete {lock}."
        ) from None
    with held:
        try:
            yield
        finally:
            with suppress(OSError):  # on Windows, filelock removes it
                lock.unlink()


def _grid_of(stored: dict[str, Any]) -> StudyGrid:
    tasks = []
    for task in stored["tasks"]:
        arms = [_with_fields(GridArm, arm) for arm in task["arms"]]
        tasks.append(_with_fields(GridTask, task | {"arms": arms}))
    grid: StudyGrid = _with_fields(StudyGrid, stored | {"tasks": tasks})
    return grid


def _with_fields(kind: Any, stored: dict[str, Any]) -> Any:
    """Fill a dataclass from JSON. Values keep their types, since a key tells 0 from 0.0."""
    return kind(
        **{known.name: stored[known.name] for known in fields(kind) if known.name in stored}
    )
