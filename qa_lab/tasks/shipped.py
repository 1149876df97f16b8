"""The weights called `default`: where they are, and which tier of them this machine can run."""

import os
from collections.abc import Callable
from functools import partial
from importlib.resources import files
from pathlib import Path

from qa_data import InputError
from qa_data.runtime import require
from qa_lab.tasks.task import PathName

_PIN = "LSVM_TIER"
# The tiers that are measurably better than `lexical`, the strongest first. The rest are slower.
_FOR_PASSAGES, _FOR_INDEXES = ("reader", "entailment"), ("reader",)


def is_default(folder: PathName) -> bool:
    """Tell whether the shipped weights are meant, and not a user's model of the same name."""
    return str(folder) == "default" and not Path(folder, "model.json").exists()


def folder_name(tier: str, from_index: bool) -> str:
    kind = "index" if from_index else "passage"
    return kind if tier == "lexical" else f"{kind}-{tier}"


def default_folder(features: str | None, from_index: bool) -> Path:
    """Find the weights of a tier, or without one those of the strongest that needs no download."""
    from alignment.text import TIERS  # which a tagger or a parser never needs

    if features not in (None, *TIERS):
        raise InputError(f"No weights come with the features {features!r}; use {', '.join(TIERS)}.")
    tier = features or os.environ.get(_PIN) or _strongest(from_index)
    if tier not in TIERS:
        raise InputError(f"{_PIN} is {tier!r}, which is no tier; use {', '.join(TIERS)}.")
    return Path(str(files("qa_lab"))) / "defaults" / folder_name(tier, from_index)


def tier_notice(tier: str, from_index: bool) -> str:
    """Say why `default` took this tier, and how to get a better one."""
    why = f"as {_PIN} says" if os.environ.get(_PIN) else "the strongest on this machine"
    if tier == "reader":
        return f"This is the reader tier, {why}; --features lexical is faster and less accurate."
    notice = f"This is the {tier} tier, {why}; --features reader is much more accurate."
    if missing := _missing("reader", from_index):
        notice += f" It needs 3.2 GB of models: {' '.join(missing)}"
    return notice


def _strongest(from_index: bool) -> str:
    better = _FOR_INDEXES if from_index else _FOR_PASSAGES
    return next((tier for tier in better if not _missing(tier, from_index)), "lexical")


def _missing(tier: str, from_index: bool) -> list[str]:
    """Say how to get each part of a tier that is not on this machine. Nothing is downloaded."""
    from qa_data import language, pretrained

    def model(name: str, fetched_as: str) -> Callable[[], object]:
        return partial(pretrained.find_model, name, False, fetched_as)

    if tier == "reader":
        libraries = ["torch", "transformers", "ctranslate2"]
        parts = [model(pretrained.DEFAULT_READER, "reader")]
        if from_index:
            parts.append(model(pretrained.DEFAULT_RERANKER, "reranker"))
    else:
        libraries = ["torch", "transformers", "spacy"]
        parts = [
            model(pretrained.DEFAULT_CROSS_ENCODER, "cross-encoder"),
            model(pretrained.DEFAULT_VECTORS, "vectors"),
            language.find_parser,
            language.find_wordnet,
        ]
    return _faults([partial(require, "nlp", *libraries)]) or _faults(parts)


def _faults(checks: list[Callable[[], object]]) -> list[str]:
    faults = []
    for check in checks:
        try:
            check()
        except InputError as fault:
            faults.append(str(fault))
    return faults
