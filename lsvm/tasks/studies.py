"""From a task's name and the settings to what `curricula` can run."""

import importlib
import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from curricula import Curriculum
from curricula.studies import Arm, StudyTask, arms_of, own_task
from lsvm.tasks import TASKS
from qa_data import InputError
from qa_data.questions import SPLITS
from qa_data.runtime import digest
from qa_lab.tasks import CurriculumSettings, DataPaths, curriculum_of, protocol_of, task_type

# These change no run, or reach it through its arm, its examples or the versions of its resources.
_NOT_IN_KEY = (
    "seed", "n_jobs", "device", "abstain_below", "answer_format", "columns", "sheet", "curriculum",
    "protocol", "pace", "steps", "batch", "beta", "iw", "exact", "leave_out", "features", "parser",
    "vectors", "cross_encoder", "sentence_vectors", "reader", "within", "warm_up", "restarts",
    "encoder",
)  # fmt: skip


@dataclass(frozen=True)
class StudyRequest:
    """What every task of one study shares. `settings` are as the user gave them."""

    paths: DataPaths
    settings: Mapping[str, Any]
    curricula: Sequence[str]
    seed_count: int
    metric: str
    flip: float

    @property
    def seeds(self) -> range:
        first = CurriculumSettings.of({"seed": self.settings.get("seed", 0)}).seed
        return range(first, first + self.seed_count)


def study_task(name: str, request: StudyRequest) -> StudyTask:
    """`name` is a registered task's, or `module:function` for the user's own learner."""
    if ":" in name:
        return _users_task(name, request)
    kind = task_type(name, TASKS)
    task = kind.of(request.paths, {**kind.study_defaults, **request.settings})
    if request.metric not in task.metrics:
        known = " or ".join(task.metrics)
        raise InputError(f"The task {name} is compared by {known}; leave out --metric.")
    found = task.read_splits(*SPLITS, hold_out_test=True)
    splits = {split: examples for split, examples in found.items() if examples}
    settings, train = task.settings, splits["train"]
    arms = _arms(request.curricula, settings, train, task.fold_groups(train))
    parts, resources = task.learners(splits, request.flip)

    content = {split: list(map(task.content, examples)) for split, examples in splits.items()}
    usual = task.usual_settings()
    changed = {
        key: value
        for key, value in settings.for_study_key().model_dump().items()
        if key not in _NOT_IN_KEY and value != usual[key]
    }
    if task.method_version > 1:
        changed["method"] = task.method_version
    identity = digest(content, changed, resources)[:24]
    published = {} if settings.budget or request.flip else task.published()
    return StudyTask(name, identity, parts, arms, protocol_of(settings), published)


def _users_task(name: str, request: StudyRequest) -> StudyTask:
    unused = [key for key, path in vars(request.paths).items() if path]
    unused += [key for key in request.settings if key not in CurriculumSettings.model_fields]
    if unused:
        raise InputError(f"{name} brings its own data and model, so {unused[0]} has no effect.")
    settings = CurriculumSettings.of(request.settings)
    arms = _arms(request.curricula, settings, [], None)
    return own_task(name, _imported(name), arms, protocol_of(settings), request.seeds, request.flip)


def _arms(
    names: Sequence[str], settings: CurriculumSettings, examples: Sequence[Any], fold_groups: Any
) -> list[Arm]:
    def plan_of(name: str) -> Curriculum:
        leave_out = 0.0 if name in ("none", "superloss") else settings.leave_out
        of_arm = settings.changed(curriculum=name, leave_out=leave_out)
        return curriculum_of(of_arm, examples, fold_groups)

    return arms_of(names, plan_of, settings.beta)


def _imported(name: str) -> Callable[..., Any]:
    """Import `module:function` or `path/to/module.py:function`."""
    place, _, attribute = name.rpartition(":")
    file = Path(place) if place.endswith(".py") else None
    sys.path.insert(0, str(file.absolute().parent if file else Path.cwd()))
    try:
        function = getattr(importlib.import_module(file.stem if file else place), attribute, None)
    except (ImportError, ValueError) as error:
        raise InputError(f"{place} cannot be imported ({error}); check its name.") from None
    if not callable(function):
        raise InputError(f"{place} has no function {attribute}; name one that takes a seed.")
    return function  # type: ignore[no-any-return]
