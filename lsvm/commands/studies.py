"""Commands that compare curricula."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Context, Exit, Option

from lsvm.commands import options
from lsvm.outputs import show
from qa_data import InputError
from qa_data.runtime import showing_progress

if TYPE_CHECKING:
    from curricula import Study


def _show_results(as_json: bool, result: "Study") -> None:
    page = result.folder / "report.html"
    whole = {"table": result.table, "runs": result.runs, "report": str(page)}
    show(as_json, whole, [*str(result).splitlines(), "", f"Saved to {page}"])


def study(
    context: Context,
    tasks: Annotated[
        list[str], Argument(metavar="TASK...", help="As for train, or module:make_learner.")
    ],
    out: Annotated[
        Path, Option(metavar="DIR", help="The study's folder; runs in it are not repeated.")
    ],
    curricula: Annotated[
        str | None, Option(metavar="A,B,C", help="Names, or main (the default), paper or all.")
    ] = None,
    seeds: Annotated[int, Option(metavar="N", min=1, help="How many runs of each.")] = 10,
    jobs: Annotated[int, Option(metavar="N", help="Local processes; -1 is every core.")] = 1,
    scheduler: Annotated[str | None, Option(metavar="ADDRESS", help="A Dask scheduler.")] = None,
    shard: Annotated[
        str | None, Option(metavar="I/N", help="Run only this part of the grid.")
    ] = None,
    budget: Annotated[
        int | None, Option(metavar="N", min=1, help="Optimiser steps for each model.")
    ] = None,
    flip: Annotated[
        float,
        Option(metavar="SHARE", min=0, max=0.99, help="The share of training labels to flip."),
    ] = 0.0,
    metric: Annotated[
        str, Option(metavar="NAME", help="What to compare, such as map for a ranking.")
    ] = "accuracy",
    keep_best: Annotated[
        bool, Option("--keep-best", help="Judge each run at its best step on dev.")
    ] = False,
    dry_run: Annotated[bool, Option("--dry-run", help="Only estimate the time.")] = False,
    data: options.Data = None,
    dev: options.Dev = None,
    test: options.Test = None,
    corpus: options.Corpus = None,
    index: options.IndexFolder = None,
    model: options.ModelName = None,
    features: options.Features = None,
    protocol: options.Protocol = None,
    seed: Annotated[int | None, Option(metavar="N", help="The first seed.")] = None,
    babi_task: options.BabiTask = None,
    device: options.Device = None,
    encoder: options.Encoder = None,
    answer_format: options.AnswerFormat = None,
    columns: options.Columns = None,
    sheet: options.Sheet = None,
    encoding: options.Encoding = None,
    assignments: options.Assignments = None,
    config: options.Config = None,
    as_json: options.Json = False,
) -> None:
    """Train under several curricula and seeds, and report whether any helps."""
    from curricula.studies import (
        Folder,
        Placement,
        checked_seeds,
        describe_grid,
        duration_in_words,
        estimate_time,
        run_missing,
        write_reports,
    )
    from lsvm.tasks.studies import StudyRequest, study_task
    from qa_lab.tasks import DataPaths, as_input_error

    given = options.gather(context.params)
    if len(tasks) > 1 and (data or dev or test):
        raise InputError("--data, --dev and --test belong to one task; give each its own study.")
    asked = curricula or (f"none,random,{given['curriculum']}" if "curriculum" in given else "main")
    names = [name.strip() for name in asked.split(",") if name.strip()]
    paths = DataPaths.of(data, dev, test, corpus or (), index, encoding)
    request = StudyRequest(paths, given, names, seeds, metric, flip)
    with as_input_error(), showing_progress():
        place, folder = Placement(jobs, scheduler, shard), Folder(out)
        folder.check()
        chosen = checked_seeds(request.seeds)
        built = [study_task(task, request) for task in tasks]
        plan = describe_grid(built, chosen, metric, flip, keep_best=keep_best)
    if dry_run:
        guess = estimate_time(built, plan, folder, place)
        time = duration_in_words(guess["seconds"])
        if scheduler:
            time += " on one worker"
        return show(
            as_json, guess, [f"{guess['left']} of {guess['runs']} runs are left: about {time}."]
        )
    with as_input_error(), folder.claimed(plan, place.shard_numbers()):
        run_missing(built, plan, folder, place, verbose=True)
        result = write_reports(out)
    _show_results(as_json, result)
    if any(run["error"] for run in result.runs):
        raise Exit(1)


def report(
    folder: Annotated[Path, Argument(metavar="DIR", help="A folder that study wrote.")],
    as_json: options.Json = False,
) -> None:
    """Write a study's page and tables again, from the runs that have ended."""
    from curricula.studies import write_reports
    from qa_lab.tasks import as_input_error

    with as_input_error():
        result = write_reports(folder)
    _show_results(as_json, result)
