"""Commands that train a model, and list what can be set for it."""

from functools import partial
from pathlib import Path
from typing import Annotated

from typer import Argument, Context, Option

from lsvm.commands import options
from lsvm.outputs import show
from lsvm.tasks import TASKS
from qa_data import InputError
from qa_data.runtime import showing_progress


def demo(
    task: Annotated[
        str, Argument(metavar="[TASK]", help="questions (the default) or tagging.")
    ] = "questions",
    features: Annotated[
        str, Option(metavar="TIER", help="lexical, linguistic, entailment or reader.")
    ] = "lexical",
    as_json: options.Json = False,
) -> None:
    """Train and predict on a small bundled sample."""
    from lsvm.demos import questions_demo, tagging_demo

    if task not in ("questions", "tagging"):
        raise InputError(f"There is no demo of {task!r}; use questions or tagging.")
    if task == "tagging" and features != "lexical":
        raise InputError("The tagging demo has its own features; leave out --features.")
    with showing_progress():
        result, lines = tagging_demo() if task == "tagging" else questions_demo(features)
    show(as_json, result, lines)


def train(
    context: Context,
    task: options.TaskName,
    out: Annotated[Path, Option(metavar="DIR", help="The folder to write the model to.")],
    data: options.Data = None,
    dev: options.Dev = None,
    test: options.Test = None,
    corpus: options.Corpus = None,
    index: options.IndexFolder = None,
    model: options.ModelName = None,
    features: options.Features = None,
    reader: options.ReaderName = None,
    encoder: options.Encoder = None,
    unlabelled: Annotated[
        str | None,
        Option(
            metavar="FILE",
            help="Prose that the encoder tags, to teach a fast tagger that needs no encoder.",
            rich_help_panel=options.NETWORKS,
        ),
    ] = None,
    curriculum: Annotated[
        str | None,
        Option(
            metavar="NAME",
            help="Such as spl-mixed, ensemble+iw+ee or random.",
            rich_help_panel=options.SETTINGS,
        ),
    ] = None,
    protocol: options.Protocol = None,
    folds: Annotated[
        int | None,
        Option(
            metavar="K",
            help="Also cross-validate over train and dev.",
            rich_help_panel=options.CHOICE,
        ),
    ] = None,
    seed: Annotated[
        int | None,
        Option(
            metavar="N",
            help="Seeds the solver and the curriculum.",
            rich_help_panel=options.SETTINGS,
        ),
    ] = None,
    babi_task: options.BabiTask = None,
    device: options.Device = None,
    answer_format: options.AnswerFormat = None,
    columns: options.Columns = None,
    sheet: options.Sheet = None,
    encoding: options.Encoding = None,
    assignments: options.Assignments = None,
    config: options.Config = None,
    as_json: options.Json = False,
) -> None:
    """Train a model and save it."""
    from latent_svm.io import is_model
    from qa_data.files import check_destination
    from qa_lab.tasks import DataPaths, task_type

    given = options.gather(context.params)
    chosen = task_type(task, TASKS).of(
        DataPaths.of(data, dev, test, corpus or (), index, encoding), given
    )
    check_destination(out, partial(is_model, task=chosen.name))
    with showing_progress():
        trained = chosen.train(folds)
    trained.save(out)
    show(as_json, trained.report, [*trained.describe_training(), f"Saved to {out}"])


def list_settings(task: options.TaskName, as_json: options.Json = False) -> None:
    """List the keys that --set and --config take for a task."""
    from qa_lab.tasks import task_type

    kind = task_type(task, TASKS).settings_type
    settings = {
        name: {"default": default, "allowed": kind.allowed_values(name)}
        for name, default in sorted(kind.of({}).model_dump().items(), key=lambda s: s[0].lower())
    }
    lines = [f"{'KEY':<18}{'DEFAULT':<24} VALUES"]
    for name, setting in settings.items():
        default = setting["default"]
        text = ",".join(map(str, default)) if isinstance(default, tuple) else str(default)
        lines.append(f"{name:<18}{text:<24} {setting['allowed']}")
    show(as_json, settings, lines)
