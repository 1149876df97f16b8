"""What the tasks share whose data is a file for each split, and whose model is the toolkit's."""

import logging
from abc import abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any, NotRequired, TypedDict, TypeVar

from pydantic import Field

from latent_svm.tuning import Hooks, TuningReport, held_out_by
from qa_data import InputError
from qa_data.files import new_file
from qa_data.runtime import track
from qa_lab.reports import curriculum_lines
from qa_lab.tasks import (
    LISTED,
    Count,
    Model,
    Positive,
    Settings,
    Splits,
    Task,
    TrainingData,
    as_input_error,
    plan_for,
    run_curriculum,
)

CValues = Annotated[
    tuple[Annotated[float, Field(gt=0)], ...],
    LISTED,
    Field(min_length=1, description="one or more numbers above 0"),
]
MOST_SHOWN = 12  # of the tags, labels or warnings of a file
_log = logging.getLogger("qa_lab")


class TunedSettings(Settings):
    """The settings of a task that chooses C among several values."""

    C: CValues = (0.01, 0.1, 1.0, 10.0, 100.0)
    tol: Positive = 1e-2
    max_iter: Count = 1000

    def solver_parameters(self) -> dict[str, Any]:
        """Give the parameters that all the toolkit's estimators take, besides C."""
        names = ("tol", "max_iter", "n_jobs")
        return {name: getattr(self, name) for name in names} | {"random_state": self.seed}


class FileReport(TypedDict):
    """What `lsvm check` finds in a file of any task. Each fault is a sentence about one row."""

    task: str
    faults: list[str]
    warnings: NotRequired[list[str]]


class FileModel(Model):
    """A model whose `--out` is the input file again, with the predictions in place."""

    @abstractmethod
    def output_lines(
        self, path: Path, examples: list[Any], predictions: list[Any]
    ) -> Iterable[str]:
        """Give the lines to write to `path`."""

    def use_encoder(self, encoder: str | None) -> None:
        """Open the model's pretrained encoder, if it has one. `--encoder` says where it now is."""
        if encoder is not None:
            raise InputError("This kind of model has no encoder; leave out --encoder.")

    def check_output(self, option: str, path: Path) -> None:
        if option != "out":
            super().check_output(option, path)
        if path.is_dir() or path.suffix.lower() in (".gz", ".bz2", ".xz"):
            raise InputError(f"{path} is a folder or a compressed file; name a plain file.")

    def write_output(
        self, option: str, path: Path, name: str, examples: list[Any], predictions: list[Any]
    ) -> None:
        with new_file(path) as draft, draft.open("w", encoding="utf-8", newline="\n") as file:
            file.writelines(f"{line}\n" for line in self.output_lines(path, examples, predictions))


S = TypeVar("S", bound=TunedSettings)


class FileTask(Task[S, Model]):
    """Training takes all of `--data`. A study holds out of it the splits that have no file."""

    def read_data(self, splits: Sequence[str], hold_out_test: bool) -> Splits:
        path = self.paths.data
        if path is None:
            raise InputError(f"The task {self.name} needs your {self.noun}; name them with --data.")
        if path.is_dir():
            raise InputError(f"{path} is a folder; name a file each with --data, --dev and --test.")
        found = {"train": self.read(path, True)} if "train" in splits else {}
        for split in (split for split in splits if hold_out_test and split != "train"):
            examples = found["train"]
            held = held_out_by(list(map(self.input_key, examples)))
            found[split] = [e for e, out in zip(examples, held, strict=True) if out]
            found["train"] = [e for e, out in zip(examples, held, strict=True) if not out]
            message = "%s is %d %s held out from %s."
            _log.info(message, split.title(), len(found[split]), self.noun, path.name)
        return found

    def hooks(self, data: TrainingData) -> Hooks:
        """Make the toolkit show its progress, and follow the curriculum that the settings name."""
        plan = plan_for(self.settings, data.train)
        if plan is None:
            return Hooks(track)

        def follow_plan(make_learner: Callable[[int], Any]) -> tuple[Any, Mapping[str, Any]]:
            ids = [example.id for example in data.train]
            return run_curriculum(self.settings, plan, make_learner, ids, bool(data.dev))

        return Hooks(track, follow_plan)

    # `lsvm check`

    @classmethod
    def recognises(cls, path: Path) -> bool:
        """Tell whether a file is in this task's format."""
        return False

    def inspect(self, path: Path) -> tuple[FileReport, Iterable[str]]:
        """Give a file's report, and lines on what it holds. An InputError is its only fault."""
        count = len(self.read(path, True))
        return {"task": self.name, "faults": []}, [f"{count:,} {self.noun}"]


@contextmanager
def reading_file(path: Path) -> Iterator[None]:
    """Refuse a path that is no file, and mark a reader's errors as faults of the input."""
    if not path.is_file():
        raise InputError(f"There is no file {path}; check the path.")
    with as_input_error():
        yield


def tuning_lines(report: TuningReport) -> Iterator[str]:
    """Say how C was chosen, and which curriculum was followed."""
    line = f"{'C':<18}{report['C']:g}"
    if tuning := report.get("tuning"):
        tried = zip(tuning["C"], tuning["scores"], strict=True)
        line += f", chosen on {tuning['on']}: {', '.join(f'{s:.2%} at {C:g}' for C, s in tried)}"
    yield line
    if "curriculum" in report:
        yield from curriculum_lines(report["curriculum"])


def interval_text(bounds: Sequence[float]) -> str:
    return f"(95% interval {bounds[0]:.1%} to {bounds[1]:.1%})"


def counts_line(title: str, counts: Mapping[str, int], form: str = "{} {:,}") -> str:
    """List the first counts of a file's tags or labels, and say how many more there are."""
    shown = [form.format(name, count) for name, count in list(counts.items())[:MOST_SHOWN]]
    more = f" and {len(counts) - MOST_SHOWN:,} more" if len(counts) > MOST_SHOWN else ""
    return f"  {title:<16}{', '.join(shown) or 'none'}{more}"
