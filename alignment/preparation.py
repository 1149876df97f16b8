"""Packed arrays for questions, from the cache where it has them."""

import json
from collections.abc import Iterator, Sequence
from functools import cache
from importlib.resources import files
from pathlib import Path

from alignment.evidence import EvidenceSource, item_of
from alignment.language import Language
from alignment.packed import Packed, join
from qa_data.cache import Cache, digest
from qa_data.errors import InputError
from qa_data.records import Question

_LANGUAGE_FILES = (
    "annotation.py", "corpus/sections.py", "encoders.py", "english.py", "entailment.py",
    "parser.py", "vector_files.py", "vectors.py", "verbs.txt", "wordnet.py",
)  # fmt: skip
_AFTER_FEATURES = (
    "assignment",
    "beam_search",
    "exact_search",
    "explanation",
    "model",
    "pooling",
    "scoring",
)


def prepare(
    questions: Sequence[Question],
    language: Language,
    without: Sequence[str] = (),
    source: EvidenceSource | None = None,
) -> Packed:
    """`without` names feature groups to leave out. Answers and categories are not read.

    A question that has no passage gets its text from `source`.
    """
    if not questions:
        raise InputError("There are no questions; give at least one.")

    def compute(missing: list[str]) -> Iterator[bytes]:
        from alignment.extraction import extract  # imports NLTK, which a warm cache never needs

        items = [tuple(json.loads(item)) for item in missing]
        return (packed.to_bytes() for packed in extract(items, language, without, source))

    items = [json.dumps(item_of(question, source)) for question in questions]
    method = (_source_digest(), language.versions(), sorted(without), source and source.identity())
    store = Cache("features", *method)
    return join([Packed.from_bytes(value) for value in store.get(items, compute, "Aligning")])


@cache
def _source_digest() -> str:
    """Features are keyed by the code that makes them, so an edit can never meet stale ones."""
    paths = sorted(Path(__file__).parent.rglob("*.py"))
    paths = [path for path in paths if path.stem not in _AFTER_FEATURES]
    paths += [Path(str(files("qa_data") / name)) for name in _LANGUAGE_FILES]
    return digest([path.read_text("utf-8") for path in paths])
