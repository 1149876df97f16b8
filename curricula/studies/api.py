"""`study`, which runs a study, and `Study`, which holds its results."""

import warnings
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from numbers import Integral
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from curricula.selection.compositions import ADMIT_ALL, BY_DIFFICULTY, Curriculum, curriculum
from curricula.selection.diversity import BETAS
from curricula.studies.comparison import mean_lead, read_results
from curricula.studies.folder import Folder
from curricula.studies.grid import describe_grid
from curricula.studies.page import write_report
from curricula.studies.runner import Placement, run_missing
from curricula.studies.statistics import Difference
from curricula.studies.tables import markdown
from curricula.studies.tasks import arms_of, own_task


class Study:
    """The results in a folder that :func:`study` wrote, whether or not all its runs have ended.

    Printing it shows the table and the verdicts.

    Parameters
    ----------
    folder : str or path
        The study's folder.

    Attributes
    ----------
    folder : pathlib.Path
        The same folder.
    runs : list of dict
        A row for each run, as in ``runs.csv``.
    table : list of dict
        A row for each task and curriculum, as in ``table.csv``.
    """

    def __init__(self, folder: str | PathLike[str]) -> None:
        self.folder = Path(folder)
        self._tasks = read_results(self.folder)
        tasks = self._tasks.values()
        self.runs = [run.as_row(task.grid.metric) for task in tasks for run in task.runs]
        self.table = [arm.as_row() for task in tasks for arm in task.arms]

    def report(self) -> Path:
        """Write ``runs.csv``, the tables and ``report.html`` into the folder.

        Returns
        -------
        pathlib.Path
            The path of ``report.html``.
        """
        return write_report(list(self._tasks.values()), self.folder)

    def contrast(
        self,
        these: Sequence[str],
        others: Sequence[str],
        *,
        task: str | None = None,
        split: str | None = None,
        among: int = 1,
    ) -> Difference | None:
        """Compare the mean score of some curricula with that of others, paired by seed.

        Parameters
        ----------
        these, others : sequence of str
            The names of the curricula on each side.
        task : str, optional
            The task to compare them on. By default, the first.
        split : {"dev", "test"}, optional
            The split to compare them on. By default, the one that the table shows.
        among : int, default=1
            How many comparisons are being made. The interval is widened so that they all hold
            together with 95% confidence.

        Returns
        -------
        named tuple or None
            The lead of ``these`` as ``mean``, and its interval as ``low`` and ``high``, which are
            None with a single seed. The result is None if no seed has finished for all of them.
        """
        task = task or next(iter(self._tasks))
        if task not in self._tasks:
            raise ValueError(f"The study has no task {task!r}; it has {list(self._tasks)}.")
        arms = self._tasks[task].by_seed
        if unknown := [name for name in (*these, *others) if name not in arms]:
            raise ValueError(f"The study of {task} has no {unknown[0]!r}; it has {list(arms)}.")
        split = split or self._tasks[task].task.judged_on
        return mean_lead(
            [arms[name] for name in these], [arms[name] for name in others], split, among
        )

    def __str__(self) -> str:
        return markdown(list(self._tasks.values()))


def study(
    make_learner: Callable[..., Any],
    curricula: Sequence[str | Curriculum],
    seeds: int | Sequence[int] = 10,
    metric: str = "accuracy",
    out: str | PathLike[str] = "runs",
    *,
    name: str = "study",
    jobs: int = 1,
    scheduler: str | None = None,
    shard: str | None = None,
    flip: float = 0.0,
    beta: float | Sequence[float] = BETAS,
    groups: Mapping[str, Any] | None = None,
    clusters: Mapping[str, Any] | None = None,
    lower_is_better: bool | None = None,
    version: str = "",
    verbose: bool = True,
    keep_best: bool = False,
    **options: Any,
) -> Study:
    """Train under each curriculum and seed, and say whether any curriculum helps.

    Each run is saved in ``out`` as it ends, and one that is there already is not repeated, so
    the same call resumes a study that was cut short. The tables and ``report.html`` are
    written there too.

    Parameters
    ----------
    make_learner : callable
        From a seed to a fresh :class:`Learner` with a dev or a test split.
    curricula : sequence of str or Curriculum
        Names, or what :func:`curriculum` returns. Include the controls ``"none"`` and
        ``"random"``. The names ``"main"``, ``"paper"`` and ``"all"`` each stand for a set.
    seeds : int or sequence of int, default=10
        How many seeds, or which.
    metric : str, default="accuracy"
        A key of the learner's ``evaluate``.
    out : str or path, default="runs"
        The study's folder.
    name : str, default="study"
        What the report calls the task.
    jobs : int, default=1
        The number of local processes, or -1 for one on every core.
    scheduler : str, optional
        The address of a Dask scheduler, whose workers then do the runs.
    shard : str, optional
        ``"I/N"`` does only the I-th of N parts of the runs.
    flip : float, default=0.0
        The share of training labels to flip, passed on as ``make_learner(seed, flip=flip)``.
    beta : float or sequence of float, default=(0.1, 0.3, 0.5)
        The weight of diversity for names with ``+ee``. Of several, one is chosen on dev with
        two other seeds.
    groups : mapping of str to array-like, optional
        For ``"train"`` and ``"test"``, a label for each sample, by which progress is plotted.
    clusters : mapping of str to array-like, optional
        For ``"test"``, a label that is shared by samples that are not independent.
    lower_is_better : bool, optional
        By default this is true of a metric that is named as a loss or an error.
    version : str, default=""
        Change it to run everything again, after a change that the study cannot see, such as
        one to an installed library. It is required if two learners of one seed differ.
    verbose : bool, default=True
        Print a line to standard error as each run ends.
    keep_best : bool, default=False
        Judge every run at its best step on dev, in place of its end. No run is repeated for it.
        The control ``"none"`` is compared in both ways in any case.
    **options
        Passed to :func:`curriculum`, such as ``steps`` and ``budget``.

    Returns
    -------
    Study
        The results.

    Examples
    --------
    >>> from tempfile import TemporaryDirectory
    >>> from sklearn.datasets import load_iris
    >>> from sklearn.naive_bayes import GaussianNB
    >>> from curricula import SklearnLearner, study
    >>> def make_learner(seed):
    ...     X, y = load_iris(return_X_y=True)
    ...     return SklearnLearner(GaussianNB(), X[::2], y[::2], test=(X[1::2], y[1::2]), seed=seed)
    >>> with TemporaryDirectory() as out:
    ...     result = study(make_learner, ["none", "random"], 2, out=out, steps=2, verbose=False)
    >>> [row["verdict"] for row in result.table]
    ['baseline', 'no clear effect']
    """
    place = Placement(jobs, scheduler, shard)
    chosen = checked_seeds(seeds)
    folder = Folder(Path(out))
    folder.check()

    def plan_of(name: str) -> Curriculum:
        base, usable = name.partition("+")[0], dict(options)
        if base not in BY_DIFFICULTY:
            usable.pop("difficulty", None)
        if base in ADMIT_ALL:
            usable.pop("leave_out", None)
        return curriculum(name, **usable)

    arms = arms_of(curricula, plan_of, np.ravel(beta).tolist())
    plans = [arm.plan for arm in arms]
    paces = {(p.pace, p.steps, p.start, p.batch) for p in plans}
    if len(paces) > 1 or len({(p.budget, p.warm_up) for p in plans}) > 1:
        warnings.warn("The curricula differ in pace, so they get unequal training.", stacklevel=2)
    protocol = "quick" if paces == {("linear", 20, None, None)} else "custom"
    task = own_task(name, make_learner, arms, protocol, chosen, flip, groups, clusters, version)
    task = replace(task, lower_is_better=lower_is_better)
    grid = describe_grid([task], chosen, metric, flip, lower_is_better, keep_best)
    with folder.claimed(grid, place.shard_numbers()):
        run_missing([task], grid, folder, place, verbose)
        result = write_reports(folder.path)
    if failed := [run for run in result.runs if run["error"]]:
        warnings.warn(f"{len(failed)} runs failed, one with {failed[0]['error']}", stacklevel=2)
    return result


def checked_seeds(seeds: Any) -> list[int]:
    """Turn a count of seeds, or the seeds themselves, into a checked list."""
    given = range(int(seeds)) if isinstance(seeds, Integral) else seeds
    chosen = [int(seed) for seed in given]
    repeated = len(set(chosen)) < len(chosen)
    if not chosen or repeated or min(chosen) < 0 or max(chosen) >= 2**32:
        raise ValueError("seeds must be a count above 0, or different whole numbers from 0.")
    return chosen


def write_reports(folder: Path) -> Study:
    """Write the tables and the page of the study in this folder, and return its results.

    They are written again if another shard saved a run meanwhile, so that the last report is whole.
    """
    latest, written = Study(folder), None
    while latest.runs != written:
        latest.report()
        latest, written = Study(folder), latest.runs
    return latest
