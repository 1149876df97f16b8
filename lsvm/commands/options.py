"""The options that commands share, and the settings that they add up to."""

import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from lsvm.tasks import TASKS
from qa_data import InputError
from qa_data.files import read_text

# The flags that are short for a setting of the same name.
_READING_FLAGS = ("babi_task", "answer_format", "columns", "sheet")
_TRAINING_FLAGS = (
    "model",
    "features",
    "reader",
    "encoder",
    "unlabelled",
    "curriculum",
    "protocol",
    "budget",
    "seed",
    "device",
)

# The headings of `--help`.
FILES = "Reading files"
SETTINGS = "Settings and curricula"
CHOICE = "For multiple choice (custom, mctest, science)"
NETWORKS = "For networks and pretrained models"

TaskName = Annotated[
    str, Argument(metavar="TASK", help=f"One of {', '.join(TASKS)}; custom is your own questions.")
]
Json = Annotated[bool, Option("--json", help="Print one JSON object.")]
SavedModel = Annotated[
    Path, Argument(metavar="MODEL", help="A folder that train wrote, or default.")
]
Data = Annotated[
    Path | None,
    Option(
        metavar="PATH", help="A folder, a zip archive or a file of examples.", rich_help_panel=FILES
    ),
]
IndexFolder = Annotated[
    Path | None,
    Option(
        "--index",
        metavar="DIR",
        help="An index, for questions with no passage.",
        rich_help_panel=CHOICE,
    ),
]
Page = Annotated[Path | None, Option(metavar="FILE", help="Also write a page that draws it.")]
Table = Annotated[
    Path | None,
    Option(
        metavar="FILE",
        help="Write the predictions: to a .csv or .xlsx for questions, else in the input's format.",
    ),
]
Device = Annotated[
    str | None, Option(metavar="NAME", help="auto, cpu, cuda or mps.", rich_help_panel=NETWORKS)
]
Encoder = Annotated[
    str | None,
    Option(
        metavar="NAME",
        help="For a tagger or a parser: a Hugging Face encoder, or its folder.",
        rich_help_panel=NETWORKS,
    ),
]
BabiTask = Annotated[
    int | None,
    Option(metavar="N", min=1, help="One bAbI task; by default, all.", rich_help_panel=NETWORKS),
]
AnswerFormat = Annotated[
    str | None,
    Option(
        metavar="FORMAT",
        help="Read answers as: auto, label, text, or numbers from-0 or from-1.",
        rich_help_panel=CHOICE,
    ),
]
Columns = Annotated[
    list[str] | None,
    Option(
        "--column",
        metavar="FIELD=NAME",
        help="A column's name, or its number; repeats.",
        rich_help_panel=FILES,
    ),
]
Threshold = Annotated[
    float | None,
    Option(
        metavar="P",
        help="Mark answers with a lower confidence as abstained.",
        rich_help_panel=CHOICE,
    ),
]
Sheet = Annotated[
    str | None,
    Option(metavar="NAME", help="The sheet of a workbook to read.", rich_help_panel=CHOICE),
]
Encoding = Annotated[
    str | None,
    Option(
        metavar="NAME",
        help="The encoding of the input, such as cp1252; by default, UTF-8.",
        rich_help_panel=FILES,
    ),
]
Dev = Annotated[
    Path | None, Option(metavar="FILE", help="A file of dev examples.", rich_help_panel=FILES)
]
Test = Annotated[
    Path | None, Option(metavar="FILE", help="A file of test examples.", rich_help_panel=FILES)
]
Corpus = Annotated[
    list[Path] | None,
    Option(
        metavar="PATH",
        help="Documents to index, into --index or the cache; repeats.",
        rich_help_panel=CHOICE,
    ),
]
ModelName = Annotated[
    str | None,
    Option(
        metavar="NAME",
        help="Such as ranking, alignment, bm25, qanta+ir or memn2n.",
        rich_help_panel=SETTINGS,
    ),
]
Features = Annotated[
    str | None,
    Option(
        metavar="TIER",
        help="auto, lexical, linguistic, entailment or reader.",
        rich_help_panel=CHOICE,
    ),
]
ShippedFeatures = Annotated[
    str | None,
    Option(
        "--features",
        metavar="TIER",
        help="For default: lexical, linguistic, entailment or reader; else the best installed.",
        rich_help_panel=CHOICE,
    ),
]
ReaderName = Annotated[
    str | None,
    Option(
        metavar="NAME",
        help="For the reader tier: a Hugging Face model or folder.",
        rich_help_panel=CHOICE,
    ),
]
Protocol = Annotated[
    str | None,
    Option(
        metavar="NAME",
        help="A curriculum's pace: quick (20 steps) or paper (1% a step; 0.1% for a network).",
        rich_help_panel=SETTINGS,
    ),
]
Assignments = Annotated[
    list[str] | None,
    Option(
        "--set",
        metavar="KEY=VALUE",
        help="Any key that `lsvm settings TASK` lists; repeats.",
        rich_help_panel=SETTINGS,
    ),
]
Config = Annotated[
    Path | None, Option(metavar="FILE", help="A TOML file of settings.", rich_help_panel=SETTINGS)
]


def reading_flags(arguments: Mapping[str, Any]) -> dict[str, Any]:
    """Pick from a command's arguments the settings that say how to read a file."""
    return _given(arguments, _READING_FLAGS)


def gather(arguments: Mapping[str, Any]) -> dict[str, Any]:
    """Collect the settings of `--config`, overridden by `--set`, overridden by their own flags."""
    given: dict[str, Any] = {}
    if config := arguments.get("config"):
        try:
            given = tomllib.loads(read_text(Path(config)))
        except tomllib.TOMLDecodeError as error:
            raise InputError(f"{config} is not TOML ({error}); write lines like C = 0.1.") from None
        except RecursionError:
            raise InputError(f"{config} is nested too deep; write lines like C = 0.1.") from None
    for assignment in arguments.get("assignments") or ():
        name, equals, value = assignment.partition("=")
        if not equals:
            raise InputError(f"--set {assignment} has no value; write --set {assignment}=VALUE.")
        given[name.strip()] = value.strip()
    return given | _given(arguments, _TRAINING_FLAGS + _READING_FLAGS)


def _given(arguments: Mapping[str, Any], names: tuple[str, ...]) -> dict[str, Any]:
    return {name: arguments[name] for name in names if arguments.get(name) not in (None, (), [])}
