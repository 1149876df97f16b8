"""Packed arrays for questions, from the cache where it has them."""

import json
from collections.abc import Iterator, Sequence
from functools import cache
from importlib.resources import files
from pathlib import Path

from alignment.language import Language
from alignment.packed import Packed, join
from qa_data.cache import Cache, digest
from qa_data.errors import InputError
from qa_data.records import Question


def prepare(
    questions: Sequence[Question], language: Language, without: Sequence[str] = ()
) -> Packed:
    """`without` names feature groups to leave out. Answers and categories are not read."""
    if not questions:
        raise InputError("There are no questions; give at least one.")

    def compute(missing: list[str]) -> Iterator[bytes]:
        from alignment.extraction import extract  # imports NLTK, which a warm cache never needs

        items = [tuple(json.loads(item)) for item in missing]
        return (packed.to_bytes() for packed in extract(items, language, without))

    items = [json.dumps([passage_of(q), q.question, q.options]) for q in questions]
    store = Cache("features", _source_digest(), language.versions(), sorted(without))
    return join([Packed.from_bytes(value) for value in store.get(items, compute, "Aligning")])


def passage_of(question: Question) -> str:
    if not (question.passage and question.passage.strip()):
        raise InputError(f"Question {question.id} has no passage to be answered from; add one.")
    return question.passage


@cache
def _source_digest() -> str:
    """Features are keyed by the code that makes them, so an edit can never meet stale ones."""
    folders = [Path(str(files(package))) for package in ("alignment", "qa_data")]
    paths = [
        p for folder in folders for p in sorted(folder.rglob("*")) if p.suffix in (".py", ".txt")
    ]
    return digest([path.read_text("utf-8") for path in paths])
