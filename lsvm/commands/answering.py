"""Commands that use a saved model."""

import json
import logging
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, cast

from typer import Argument, Context, Option

from lsvm.commands import options
from lsvm.outputs import checked_outputs, replacing, show
from lsvm.tasks import TASKS
from qa_data import InputError
from qa_data.files import check_page, decoding, read_text
from qa_data.questions import LONGEST_PASSAGE, label
from qa_data.runtime import showing_progress

if TYPE_CHECKING:
    from qa_lab.tasks import Model

Verify = Annotated[
    bool,
    Option(
        "--verify",
        help="Also judge each option, and flag flawed questions.",
        rich_help_panel=options.CHOICE,
    ),
]


def evaluate(
    context: Context,
    folder: options.SavedModel,
    data: options.Data = None,
    split: Annotated[str | None, Option(metavar="NAME", help="train, dev or test.")] = None,
    index: options.IndexFolder = None,
    scores: Annotated[
        Path | None,
        Option(
            metavar="FILE", help="Also write an MCTest score file.", rich_help_panel=options.CHOICE
        ),
    ] = None,
    html: Annotated[
        Path | None,
        Option(
            metavar="FILE",
            help="Write a page of a tagger's errors, or of the disagreements with the key.",
        ),
    ] = None,
    out: options.Table = None,
    babi_task: options.BabiTask = None,
    device: options.Device = None,
    encoder: options.Encoder = None,
    answer_format: options.AnswerFormat = None,
    columns: options.Columns = None,
    sheet: options.Sheet = None,
    encoding: options.Encoding = None,
    abstain_below: options.Threshold = None,
    features: options.ShippedFeatures = None,
    reader: options.ReaderName = None,
    as_json: options.Json = False,
) -> None:
    """Score a model on dev, on another split, or on a whole file."""
    from lsvm.tasks.scoring import read_to_score, scores_of
    from qa_lab.tasks import open_model

    reading = options.reading_flags(context.params)
    with showing_progress():
        model = open_model(TASKS, folder, index, device or "auto", abstain_below, features, reader)
        _use_encoder(model, encoder)
        outputs = checked_outputs(folder, scores=scores, out=out, html=html)
        for option, path in outputs.items():
            model.check_output(option, path)
        name, examples = read_to_score(model.task.for_other_files(reading), data, split, encoding)
        result, lines = scores_of(model, name, examples)
        predictions = model.predict(examples) if outputs else []
        for option, path in outputs.items():
            with replacing(path):
                model.write_output(option, path, name, examples, predictions)
    show(as_json, {"split": name} | result, lines)
    _mention_tier(folder, model, index, features or reader)


def predict(
    context: Context,
    folder: options.SavedModel,
    file: Annotated[Path, Argument(metavar="FILE", help="Examples; they need no answers.")],
    out: options.Table = None,
    text: Annotated[
        bool, Option("--text", help="For a tagger or a parser: FILE is plain prose.")
    ] = False,
    verify: Verify = False,
    index: options.IndexFolder = None,
    babi_task: options.BabiTask = None,
    device: options.Device = None,
    encoder: options.Encoder = None,
    columns: options.Columns = None,
    sheet: options.Sheet = None,
    encoding: options.Encoding = None,
    abstain_below: options.Threshold = None,
    features: options.ShippedFeatures = None,
    reader: options.ReaderName = None,
    as_json: options.Json = False,
) -> None:
    """Tag, parse, label or answer the examples of a file."""
    from qa_lab.tasks import open_model

    reading = options.reading_flags(context.params)
    with showing_progress():
        model = open_model(TASKS, folder, index, device or "auto", abstain_below, features, reader)
        _use_encoder(model, encoder)
        if out:
            checked_outputs(folder, out=out)
            model.check_output("out", out)
        task = model.task.for_other_files(reading)
        with decoding(encoding):
            examples = task.read_prose(file) if text else task.read_in(encoding, file, False)
        predictions = model.verify(examples) if verify else model.predict(examples)
        if out:
            with replacing(out):
                model.write_output("out", out, file.name, examples, predictions)
    rows = model.json_lines(predictions)
    show(as_json, {"predictions": rows}, [f"Saved to {out}"] if out else map(json.dumps, rows))
    _mention_tier(folder, model, index, features or reader)


def ask(
    folder: options.SavedModel,
    question: Annotated[str, Option(metavar="TEXT", help="The question.")],
    answers: Annotated[
        list[str], Option("--option", metavar="TEXT", help="A possible answer; repeats.")
    ],
    key: Annotated[
        str | None, Option(metavar="LETTER", help="Your answer, to weigh against the model's.")
    ] = None,
    passage: Annotated[Path | None, Option(metavar="FILE", help="A text to answer from.")] = None,
    verify: Verify = False,
    index: options.IndexFolder = None,
    encoding: options.Encoding = None,
    html: options.Page = None,
    device: options.Device = None,
    abstain_below: options.Threshold = None,
    features: options.ShippedFeatures = None,
    reader: options.ReaderName = None,
    as_json: options.Json = False,
) -> None:
    """Answer one question, and show why."""
    from qa_data import Question
    from qa_data.language import warn_if_foreign
    from qa_lab.multiple_choice import ChoiceModel, write_page
    from qa_lab.reports import explanation_lines
    from qa_lab.tasks import open_model

    if passage and index:
        raise InputError("A question is answered from --passage or from --index; give only one.")
    places = {label(k): k for k in range(len(answers))}
    if key is not None and key.upper() not in places:
        raise InputError(f"--key {key} names no option; give one of {', '.join(places)}.")
    if html:
        checked_outputs(folder, html=html)
        check_page(html)
    with decoding(encoding):
        text = read_text(passage, LONGEST_PASSAGE, "index it with lsvm index") if passage else None
    if passage and not (text or "").strip():
        raise InputError(f"{passage} is empty; check that it is the right file.")
    name = passage.name if passage else None
    asked = Question(id="1", question=question, options=tuple(answers), passage=text, source=name)
    warn_if_foreign(name or "the question", [text or question])
    with showing_progress():
        model = open_model(TASKS, folder, index, device or "auto", abstain_below, features, reader)
        explanation = model.explain(asked, None if key is None else places[key.upper()], verify)
    if html:
        with replacing(html):
            searched = cast(ChoiceModel, model).answerer.index  # no other model explains
            write_page(html, "Why this answer", [(asked, explanation)], searched, browse=False)
    show(as_json, asdict(explanation), explanation_lines(explanation))
    _mention_tier(folder, model, index, features or reader)


def _use_encoder(model: "Model", encoder: str | None) -> None:
    from lsvm.tasks.base import FileModel

    if isinstance(model, FileModel):
        model.use_encoder(encoder)
    elif encoder is not None:
        raise InputError("This kind of model has no encoder; leave out --encoder.")


def _mention_tier(folder: Path, model: "Model", index: Path | None, asked: str | None) -> None:
    """Say which tier `default` took, unless it was asked for."""
    from qa_lab.tasks import is_default, tier_notice

    if asked is None and is_default(folder):
        logging.getLogger("qa_lab").info(tier_notice(model.settings.features, index is not None))
