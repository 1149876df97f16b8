"""Turns questions into packed arrays, from the cache where it has them.

The cache is keyed by the files that make the features, so an edit never meets stale ones. A user's
feature may depend on files and objects that no key could cover, so it is always computed afresh.
"""

import hashlib
import json
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path

from alignment.evidence.gathering import Item, Source, item_of
from alignment.features.comparing import Found, compare_items
from alignment.features.registry import extract_features, has_user_features
from alignment.search.packed import PackedQuestions, join
from alignment.text.language import Language
from qa_data import InputError, Question
from qa_data.runtime import Cache, digest, track

_ROOT = Path(__file__).parents[2]
_ERRORS = _ROOT / "latent_svm/errors.py"
_FOLDERS = (
    "alignment",
    "retrieval",
    "qa_data",
    "latent_svm/io",
    "latent_svm/kernels",
    "latent_svm/pretrained",
    "latent_svm/runtime",
)
_SUFFIXES = (".py", ".pyi", ".txt")


def prepare(
    questions: Sequence[Question],
    language: Language,
    without: Sequence[str] = (),
    source: Source | None = None,
) -> PackedQuestions:
    """Turn questions into the arrays that an `AlignmentModel` reads.

    Each option is rewritten as a statement and compared with the question's passage. Answers and
    categories are not read. The result for each question is kept in the cache.

    Parameters
    ----------
    questions : sequence of qa_data.Question
        At least one question.
    language : Language
        The resources that the features are computed with.
    without : sequence of str
        Groups of features to leave out, such as ``"wordnet"``.
    source : EvidenceSource, optional
        Finds documents for the questions that have no passage.

    Returns
    -------
    PackedQuestions
        A sequence of the questions, to be given to a learner as ``X``. Its ``names`` are those of
        the features, and indexing it with an array selects questions.

    Examples
    --------
    >>> from alignment import Language, prepare
    >>> from qa_data import Question
    >>> question = Question(
    ...     id="1", passage="Mia ate soup.", question="What did Mia eat?", options=("soup", "figs")
    ... )
    >>> len(prepare([question], Language.of("lexical")))
    1
    """
    if not questions:
        raise InputError("There are no questions; give at least one.")
    return cached_features([item_of(q, source) for q in questions], language, without, source)


def cached_features(
    items: Sequence[Item],
    language: Language,
    without: Sequence[str],
    source: Source | None,
    evidence: Found | None = None,
) -> PackedQuestions:
    """Return the items' features from the cache, and compute those that it lacks.

    A caller that has found the `evidence` already passes it, so that it is not gathered again.
    """
    if has_user_features():
        compared = compare_items(items, language, without, source, evidence)
        return join([extract_features(c, without) for c in track(compared, len(items), "Aligning")])
    keys = list(map(json.dumps, items))
    row_of = {key: row for row, key in enumerate(keys)}

    def compute(missing: list[str]) -> Iterator[bytes]:
        rows = [row_of[key] for key in missing]
        found = evidence and [evidence[row] for row in rows]
        for compared in compare_items(
            [items[row] for row in rows], language, without, source, found
        ):
            yield extract_features(compared, without).to_bytes()

    resources = (language.versions(), language.runtimes(), language.published_matching)
    method = (source_digest(), resources, sorted(without), source and source.identity())
    store = Cache("features", *method)
    return join(
        [PackedQuestions.from_bytes(value) for value in store.get(keys, compute, "Aligning")]
    )


def source_files() -> list[Path]:
    """List the files that make features, by whole folders so that no new file is missed."""
    paths = (path for folder in _FOLDERS for path in (_ROOT / folder).rglob("*"))
    return sorted(path for path in [*paths, _ERRORS] if path.suffix in _SUFFIXES)


@cache
def source_digest() -> str:
    """Return a key that changes with the content of any of those files."""
    return digest([hashlib.sha256(path.read_bytes()).hexdigest() for path in source_files()])
