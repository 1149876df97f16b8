"""The `lsvm` command. Each command imports what it needs, so that `--help` is instant."""

import atexit
import gc
import io
import json
import logging
import os
import sys
import warnings
from collections.abc import Iterable, Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Argument, Option

from qa_data.errors import InputError
from qa_data.progress import showing_progress
from qa_lab import wording

if TYPE_CHECKING:
    from qa_lab.model import Model

app = typer.Typer(
    help="Answer multiple-choice questions by latent alignment. Add --debug for tracebacks.",
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)

Json = Annotated[bool, Option("--json", help="Print one JSON object.")]
SavedModel = Annotated[
    Path, Argument(metavar="MODEL", help="A folder that train wrote, or default.")
]
Data = Annotated[Path | None, Option(help="A folder, a zip archive or a question file.")]
IndexFolder = Annotated[
    Path | None, Option("--index", metavar="DIR", help="An index, for questions with no passage.")
]
Page = Annotated[Path | None, Option(metavar="FILE", help="Also write a page that draws it.")]
Table = Annotated[
    Path | None, Option(metavar="TABLE", help="Write the questions and answers to a .csv or .xlsx.")
]
Device = Annotated[str | None, Option(help="For networks: auto, cpu, cuda or mps.")]
BabiTask = Annotated[int | None, Option(min=1, help="One bAbI task; by default, all.")]
AnswerFormat = Annotated[str | None, Option(help="Read answers as: auto, label or text.")]


def _show(as_json: bool, result: Any, lines: Iterable[str]) -> None:
    for line in [json.dumps(result)] if as_json else lines:
        print(wording.inert(line))
    sys.stdout.flush()


def _opened(folder: Path, index: Path | None, device: str | None, babi_task: int | None) -> "Model":
    from qa_lab.loading import load

    model = load(folder, index, device=device or "auto")
    if babi_task and model._source.task == "babi":
        model._source = replace(model._source, variant=str(babi_task))
    return model


@app.command()
def demo(
    features: Annotated[str, Option(help="lexical or linguistic.")] = "lexical",
    as_json: Json = False,
) -> None:
    """Train and answer on a small bundled sample."""
    from qa_lab.demo import run

    with showing_progress():
        result = run(features)
    _show(as_json, result, wording.demonstration(result))


@app.command()
def train(
    task: Annotated[
        str,
        Argument(
            metavar="TASK",
            help="mctest, science, quizbowl, babi, or custom for your own questions.",
        ),
    ],
    out: Annotated[Path, Option(help="The folder to write the model to.")],
    data: Data = None,
    dev: Annotated[Path | None, Option(help="A file of dev questions.")] = None,
    test: Annotated[Path | None, Option(help="A file of test questions, for eval.")] = None,
    corpus: Annotated[
        list[Path] | None, Option(help="Documents to index, into --index or the cache; repeats.")
    ] = None,
    index: IndexFolder = None,
    model: Annotated[
        str | None, Option(help="Such as alignment, bm25, qanta+ir or memn2n.")
    ] = None,
    features: Annotated[str | None, Option(help="auto, lexical, linguistic or entailment.")] = None,
    curriculum: Annotated[
        str | None, Option(metavar="NAME", help="Such as spl-mixed, ensemble+iw+ee or random.")
    ] = None,
    protocol: Annotated[
        str | None, Option(help="A curriculum's pace: quick (20 steps) or paper (1% a step).")
    ] = None,
    folds: Annotated[int | None, Option(help="Also cross-validate over train and dev.")] = None,
    seed: Annotated[int | None, Option(help="Seeds the solver and the curriculum.")] = None,
    babi_task: BabiTask = None,
    device: Device = None,
    answer_format: AnswerFormat = None,
    assignments: Annotated[
        list[str] | None, Option("--set", metavar="KEY=VALUE", help="Any setting; repeats.")
    ] = None,
    config: Annotated[Path | None, Option(help="A TOML file of settings.")] = None,
    as_json: Json = False,
) -> None:
    """Train a model and save it."""
    from qa_data.storage import check_destination
    from qa_lab import settings, store, training

    flags = {"model": model, "features": features, "seed": seed, "answer_format": answer_format}
    flags |= {
        "curriculum": curriculum,
        "protocol": protocol,
        "babi_task": babi_task,
        "device": device,
    }
    given = settings.gather(config, assignments or (), **flags)
    check_destination(out, store.is_model)
    with showing_progress():
        trained = training.train(
            task, data, dev=dev, test=test, corpus=corpus or (), index=index, folds=folds, **given
        )
    trained.save(out)
    _show(as_json, trained.report, [*wording.training(trained.report), f"Saved to {out}"])


@app.command("eval")
def evaluate(
    folder: SavedModel,
    data: Data = None,
    split: Annotated[str | None, Option(help="train, dev or test.")] = None,
    index: IndexFolder = None,
    scores: Annotated[Path | None, Option(help="Also write an MCTest score file.")] = None,
    html: Annotated[
        Path | None, Option(metavar="FILE", help="Write a page of the mistakes.")
    ] = None,
    out: Table = None,
    babi_task: BabiTask = None,
    device: Device = None,
    answer_format: AnswerFormat = None,
    as_json: Json = False,
) -> None:
    """Score a model on dev, on the split named, or on all of the file named."""
    from qa_lab.evaluation import questions_to_score
    from qa_lab.outputs import Outputs

    outputs = Outputs(folder, scores=scores, table=out, page=html)
    with showing_progress():
        model = _opened(folder, index, device, babi_task)
        outputs.check_model(model)
        name, questions = questions_to_score(model, data, split, answer_format)
        result = model.evaluate(questions)
        outputs.write_all(model, name, questions)
    _show(as_json, {"split": name} | result, wording.evaluation(name, result))


@app.command()
def predict(
    folder: SavedModel,
    file: Annotated[Path, Argument(metavar="FILE", help="Questions; they need no answers.")],
    out: Table = None,
    index: IndexFolder = None,
    babi_task: BabiTask = None,
    device: Device = None,
    as_json: Json = False,
) -> None:
    """Answer a file of questions, a JSON line each, with evidence."""
    from qa_lab.outputs import Outputs

    outputs = Outputs(folder, table=out)
    with showing_progress():
        model = _opened(folder, index, device, babi_task)
        outputs.check_model(model)
        questions = model.read_questions(file, answers=False)
        predictions = model.predict(questions)
        outputs.write_answers(questions, predictions)
    rows = list(map(asdict, predictions))
    _show(as_json, {"predictions": rows}, [f"Saved to {out}"] if out else map(json.dumps, rows))


@app.command()
def ask(
    folder: SavedModel,
    question: Annotated[str, Option(help="The question.")],
    options: Annotated[list[str], Option("--option", help="A possible answer; repeats.")],
    passage: Annotated[Path | None, Option(metavar="FILE", help="A text to answer from.")] = None,
    index: IndexFolder = None,
    html: Page = None,
    as_json: Json = False,
) -> None:
    """Answer one question, and show why."""
    from qa_data.records import Question
    from qa_data.text_files import read_text
    from qa_lab.outputs import Outputs

    if passage and index:
        raise InputError("A question is answered from --passage or from --index; give only one.")
    outputs = Outputs(folder, page=html)
    text = read_text(passage) if passage else None
    name = passage.name if passage else None
    asked = Question(id="1", question=question, options=tuple(options), passage=text, source=name)
    with showing_progress():
        explanation = _opened(folder, index, None, None).explain(asked)
    outputs.write_one(asked, explanation)
    _show(as_json, asdict(explanation), wording.explanation(asdict(explanation)))


@app.command("index")
def make_index(
    paths: Annotated[list[Path], Argument(metavar="PATH...", help="Files, folders or archives.")],
    out: Annotated[Path, Option(help="The folder to write the index to.")],
    kind: Annotated[
        str, Option("--format", help="Read every file as this, such as text or sentences.")
    ] = "auto",
    as_json: Json = False,
) -> None:
    """Index documents, to search them and to answer questions from them."""
    from retrieval import build_index

    with showing_progress():
        report = build_index(paths, out, format=kind)
    _show(as_json, report, [*wording.indexing(report), f"Saved to {out}"])


@app.command()
def search(
    folder: Annotated[Path, Argument(metavar="DIR", help="An index.")],
    query: Annotated[str, Argument(metavar="QUERY", help="Plain words.")],
    unit: Annotated[str, Option(help="sections or sentences.")] = "sections",
    top: Annotated[int, Option(min=1, help="How many hits to show.")] = 10,
    as_json: Json = False,
) -> None:
    """Search an index by BM25."""
    from retrieval import Index

    hits = list(map(asdict, Index(folder).search([query], top, unit)[0]))
    _show(as_json, {"hits": hits}, wording.hits(hits))


@app.command()
def fetch(
    name: Annotated[str | None, Argument(metavar="[NAME]", help="As listed without one.")] = None,
    as_json: Json = False,
) -> None:
    """List data sets and pretrained models, or download one for use offline."""
    from qa_lab.doctor import STAGEABLE, stage, status

    if name is not None:
        with showing_progress():
            stage(name)
    statuses = {part: status(part) for part in ([name] if name else STAGEABLE)}
    _show(as_json, statuses, wording.parts(statuses))


@app.command()
def doctor(as_json: Json = False) -> None:
    """Say which optional parts are installed, and how to add the rest."""
    from qa_lab.doctor import examine

    report = examine()
    _show(as_json, report, wording.examination(report))


class _ToStandardError(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        _say(record.getMessage())


def _say(message: object) -> None:
    print(wording.inert(" ".join(str(message).split("\n"))), file=sys.stderr)


def main(arguments: Sequence[str] | None = None) -> int:
    """Exit status 2 is bad input or usage, and 1 any other failure."""
    words = list(sys.argv[1:] if arguments is None else arguments)
    debug = "--debug" in words
    if arguments is None:  # the process is ours
        # Loading torch, spaCy and WordNet makes millions of objects, and none of them is garbage.
        gc.set_threshold(200_000, 50, 50)
        atexit.register(gc.freeze)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a console may lack a user's letters
    log, handler = logging.getLogger("qa_lab"), _ToStandardError()
    log.setLevel(logging.INFO)
    log.addHandler(handler)
    try:
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_, **__: _say(f"Warning: {message}")
            words = [word for word in words if word != "--debug"] or ["--help"]
            return int(app(words, prog_name="lsvm", standalone_mode=False) or 0)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    except Exception as error:
        if debug:
            raise
        status, message = _explain(error)
        _say(message)
        return status
    finally:
        log.removeHandler(handler)


def _explain(error: Exception) -> tuple[int, str]:
    if isinstance(error, InputError):
        return 2, str(error)
    if isinstance(error, typer.TyperException):
        return 2, f"{error.format_message().rstrip('.')}; see lsvm --help."
    if isinstance(error, FloatingPointError):
        return 1, str(error)
    if isinstance(error, OSError):
        place = f" at {error.filename}" if error.filename else ""
        return (
            1,
            f"{error.strerror or error}{place}; check the path, its rights and the free space.",
        )
    return 1, f"Failed with {type(error).__name__}: {error}; run again with --debug for details."
