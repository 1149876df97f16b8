"""The feature map psi(hypothesis, snippet, alignment), a sum over four kinds of part.

A feature function takes a `Comparison` and yields `(name, values)`, the same names for any input.
A name is `group.detail`. Values have one entry for each part of the function's kind:

    whole     each document, whatever its snippet; one number stands for all
    sentence  each candidate sentence; summed over the snippet
    link      each two candidate sentences; summed over neighbours in the snippet
    pair      each candidate word pair; summed over the alignment, question and option words apart
"""

import inspect
from collections.abc import Callable, Iterator, Sequence

import numpy as np
from numpy.typing import ArrayLike

from alignment.features import bridges, pretrained, snippets, whole, word_pairs
from alignment.hypotheses.grammar import QUESTION_TYPES
from alignment.search.packed import PackedQuestions, Parts, join_parts, same_names
from alignment.text.comparison import ComparedQuestion, Comparison
from latent_svm.kernels import Array

Feature = Callable[[Comparison], Iterator[tuple[str, ArrayLike]]]

FEATURES: dict[str, tuple[Feature, ...]] = {
    "whole": (
        whole.windows,
        whole.distance,
        whole.missing,
        whole.option_shape,
        whole.counts,
        whole.retrieval,
        whole.section,
        pretrained.verdicts,
        pretrained.relevance,
        pretrained.readings,
    ),
    "sentence": (snippets.sentences, pretrained.entailing_sentences),
    "link": (snippets.links, bridges.bridges),
    "pair": (
        word_pairs.relations,
        word_pairs.weights,
        word_pairs.answer_types,
        word_pairs.neighbours,
        word_pairs.phrases,
        word_pairs.nearness,
        word_pairs.dependencies,
    ),
}

# What each group weighs, in the words that an explanation shows. It adds up a group's features.
GROUPS = {
    "match": "words that match the text",
    "rarity": "how rare the matching words are",
    "wordnet": "synonyms and related words",
    "vectors": "words of like meaning",
    "coreference": "pronouns that stand for the words",
    "type": "the kind of word that is asked for",
    "context": "the words and negations around a match",
    "phrase": "whether whole phrases match",
    "nearness": "how near the option is to the question's words",
    "syntax": "the words' parts in their sentences",
    "snippet": "the number, length and order of the sentences",
    "discourse": "words that tie one sentence to another",
    "bridge": "a name or thing that leads from the question to the option",
    "rivals": "other options in the same sentences",
    "window": "how much of the statement stands in one place",
    "missing": "words that match the text",  # alone, it only offsets `match`
    "option": "the option's own wording",
    "retrieval": "how well the search finds the statement",
    "counting": "counts and sums",
    "entailment": "whether the text implies the statement",
    "meaning": "sentences of like meaning",
    "relevance": "how well the evidence suits the question",
    "reader": "the language model's reading",
}
_BUILT_IN = dict(FEATURES)


def register_feature(kind: str, function: Feature) -> None:
    """Add a feature function of your own to every alignment model of this process.

    Register it before training, and again before you use a saved model that learned from it. The
    function may depend on anything, so no features are cached while it is registered.

    Parameters
    ----------
    kind : {"whole", "sentence", "link", "pair"}
        What the function gives a value to: each of ``c.documents``, each candidate in
        ``c.sentences``, each two candidates in ``c.links``, or each pair of a hypothesis word in
        ``c.word`` and a passage word in ``c.target``. One number stands for all.
    function : callable
        It takes a comparison ``c`` of a hypothesis with a text, and yields ``(name, values)``,
        with the same names for any input. It replaces an earlier function of the same module and
        name, so a notebook's cell can be run again.
    """
    if kind not in FEATURES:
        raise ValueError(f"The kind {kind!r} is unknown; use {', '.join(FEATURES)}.")
    if not callable(function):
        raise TypeError(f"A feature must be a function, not {function!r:.40}.")
    for other, functions in FEATURES.items():
        FEATURES[other] = tuple(f for f in functions if not _is_redefined(f, function))
    FEATURES[kind] += (function,)


def _is_redefined(old: Feature, new: Feature) -> bool:
    """Lambdas, a factory's closures and the methods of two objects share a name, yet differ."""
    if inspect.ismethod(new):
        return old == new
    before, now = (f"{f.__module__}.{getattr(f, '__qualname__', '<unnamed>')}" for f in (old, new))
    return old is new or (before == now and "<" not in now)


def has_user_features() -> bool:
    """Tell whether the feature functions are other than those that come with the package."""
    return FEATURES != _BUILT_IN


def extract_features(question: ComparedQuestion, without: Sequence[str]) -> PackedQuestions:
    """Compute the features of one question, except the groups named in `without`."""
    group, comparisons = question
    flat = [c for some in comparisons for c in some]
    parts, names = zip(*(_parts(c, without) for c in flat), strict=True)
    spans = [np.array([s for d in c.documents for s in d.sentences], np.int64) for c in flat]
    spans = [table.reshape(-1, 2)[c.sentences] for table, c in zip(spans, flat, strict=True)]
    return PackedQuestions(
        same_names(names),
        join_parts(parts),
        spans=np.concatenate(spans),
        first_document=np.cumsum([0, *(len(documents) for _, documents in group)]),
        first=np.array([0]),
        count=np.array([len(group)]),
        kind=np.array([QUESTION_TYPES.index(group[0][0].kind)]),
        sign=np.array([-1 if group[0][0].negated else 1]),
    )


def _parts(c: Comparison, without: Sequence[str]) -> tuple[Parts, tuple[str, ...]]:
    n = c.first_candidate[1:] - c.first_candidate[:-1]
    first_link = np.concatenate([[0], (n * (n - 1) // 2).cumsum()])
    rows = {"whole": len(n), "sentence": n.sum(), "link": first_link[-1], "pair": len(c.word)}
    tables, names = {}, []
    for kind, functions in FEATURES.items():
        found = [entry for function in functions for entry in _entries(function, c)]
        columns = [e for e in found if e[0].partition(".")[0] not in without] if without else found
        tables[kind] = _table(kind, int(rows[kind]), columns)
        halves = ("[question]", "[option]") if kind == "pair" else ("",)
        names += [name + half for half in halves for name, _ in columns]
    if len(set(names)) < len(names):
        raise ValueError(f"Two features are named {max(names, key=names.count)}; rename yours.")
    paired = np.zeros((len(n), len(c.words)), dtype=bool)
    paired[c.pair_document, c.word] = True
    parts = Parts(
        **tables,
        words=paired.sum(axis=1),
        first_sentence=c.first_candidate,
        first_link=first_link,
        first_pair=c.first_pair,
        pair_word=paired.cumsum(axis=1)[c.pair_document, c.word] - 1,
        pair_target=c.target - c.text.document_starts[c.pair_document],
        pair_half=c.in_option[c.word].astype(np.int64),
    )
    return parts, tuple(names)


def _entries(function: Feature, c: Comparison) -> list[tuple[str, ArrayLike]]:
    entries = list(function(c) or ())
    for entry in entries:
        if not (isinstance(entry, (tuple, list)) and len(entry) == 2 and isinstance(entry[0], str)):
            name = getattr(function, "__name__", function)
            raise ValueError(f"The feature {name} must yield (name, values), not {entry!r:.40}.")
    return entries


def _table(kind: str, rows: int, columns: Sequence[tuple[str, ArrayLike]]) -> Array:
    table = np.empty((rows, len(columns)), dtype=np.float32)
    for k, (name, values) in enumerate(columns):
        try:
            table[:, k] = values
        except (TypeError, ValueError):
            raise ValueError(
                f"The {kind} feature {name} must give one number, or here {rows} of them, and not "
                f"{values!r:.60}."
            ) from None
    if not np.isfinite(table).all():
        name = columns[int(np.isfinite(table).all(axis=0).argmin())][0]
        raise ValueError(f"The feature {name} gave NaN or infinity; make it finite for any text.")
    return table
