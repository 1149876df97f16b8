"""What `lsvm eval` adds to `Model.evaluate`: finding the questions, and MCTest's score files."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby
from pathlib import Path
from typing import Any

from qa_data.errors import InputError
from qa_data.records import Question
from qa_data.storage import new_file
from qa_data.text_files import suffix_of
from qa_lab.choice_model import Choice
from qa_lab.model import Model
from qa_lab.tasks import Source, in_category


def questions_to_score(
    model: Model, data: Path | None, split: str | None, answer_format: str | None
) -> tuple[str, list[Any]]:
    """The split named, or all of the file named, or dev; and a name for them."""
    answer_format = answer_format or model.settings.answer_format
    source = model._source
    if data is not None:
        if split is None and data.is_file() and suffix_of(data) not in (".zip", ".tar", ".tgz"):
            questions = source.read_file(data, True, answer_format)
            return data.name, in_category(questions, model.settings.category)
        if source.data is None or data.resolve() != Path(source.data).resolve():
            other = Source.of(source.task, data)
            source = replace(other, variant=other.variant or source.variant)
    elif source.data is not None and not Path(source.data).exists():
        if source.task == "custom":
            raise InputError(
                f"The model's data is no longer at {source.data}; name it with --data."
            )
        source = replace(source, data=None)
    questions = source.require(split or "dev", answer_format)
    return split or "dev", in_category(questions, model.settings.category)


def check_score_file(path: Path, model: Path) -> None:
    """Only an earlier score file is replaced, and nothing is put inside the model."""
    if path.resolve().is_relative_to(model.resolve()):
        raise InputError(f"{path} is inside the model's folder; write the scores elsewhere.")
    if path.is_file() and not re.fullmatch(rb"(?:[-+.e\d]+(?:, |\s+))*", path.read_bytes()):
        raise InputError(f"{path} exists and is not a score file; choose another name.")


def write_scores(path: Path, questions: Sequence[Question], predictions: Sequence[Choice]) -> None:
    """A line a story, a tab between questions, and a comma between options."""
    pairs = zip(questions, predictions, strict=True)
    lines = [
        "\t".join(", ".join(f"{score:.9g}" for score in p.scores) for _, p in story) + "\n"
        for _, story in groupby(pairs, key=lambda pair: (pair[0].source, pair[0].passage))
    ]
    with new_file(path) as draft:
        draft.write_text("".join(lines), "utf-8")
