"""Features of the whole hypothesis in each document, which no choice of snippet changes."""

import re
from collections.abc import Iterator
from itertools import combinations

import numpy as np
from numpy.typing import ArrayLike

from alignment.text.comparison import Comparison
from latent_svm.kernels import Floats
from qa_data.language import NEGATIONS, word_set

_WIDTHS = (4, 8, 16, 32)  # each is twice the last


_COUNTING_FEATURES = ("list", "names", "sum", "difference", "mentions")
_CAST = word_set("people characters friends children kids boys girls animals pets names person")
_TOTALS = word_set("total all altogether together")
_REMAINDERS = word_set("left more remain remaining still")
_NEAR = 0.5  # of the best sentence's cover of the question


def windows(c: Comparison) -> Iterator[tuple[str, ArrayLike]]:
    """Yield the most of the hypothesis that a run of passage words holds, counting each once."""
    # The documents are spread out, so that no window reaches from one into the next.
    margin = _WIDTHS[-1] // 2
    starts = c.text.document_starts + (margin + 1) * np.arange(len(c.documents) + 1)
    heeded = c.option | c.question
    inside = np.zeros((heeded.sum(), starts[-1] + 2 * margin))
    inside[:, margin + np.arange(len(c.text)) + (margin + 1) * c.text.document] = c.strength[heeded]
    document = np.repeat(np.arange(len(c.documents)), np.diff(starts))
    centred = np.arange(starts[-1]) - starts[document] <= c.text.lengths[document]
    rarity = c.rarity[:, heeded].repeat(np.diff(starts), axis=0).T
    option, question = (c.share * c.option)[heeded], (c.share * c.question)[heeded]
    inside = np.maximum(inside[:, :-1], inside[:, 1:])
    for width in _WIDTHS:
        inside = np.maximum(inside[:, : -width // 2], inside[:, width // 2 :])
        window = inside[:, margin - width // 2 :][:, : starts[-1]]
        total, both = (rarity * window).sum(axis=0), (option @ window) * (question @ window)
        yield f"window.rarity-{width}", np.maximum.reduceat(total * centred, starts[:-1]) / 3
        yield f"window.both-halves-{width}", np.maximum.reduceat(both * centred, starts[:-1])


def distance(c: Comparison) -> Iterator[tuple[str, ArrayLike]]:
    """Yield the mean log distance from a question word to the nearest option word."""
    strong, lengths = c.strength > 0.7, c.text.lengths
    found = c.held[:, c.question] > 0.7
    measured = found.any(axis=1) & (c.held[:, c.option] > 0.7).any(axis=1)
    values = np.ones(len(c.documents))
    if measured.any():
        places = np.arange(len(c.text)) + len(c.text) * c.text.document  # far from the others'
        option = places[strong[c.option].any(axis=0)]
        after = np.minimum(np.searchsorted(option, places), len(option) - 1)
        way = np.minimum(abs(option[after] - places), abs(option[after - 1] - places))
        nearest = c.text.by_document(np.where(strong[c.question], way, len(c.text)), np.minimum)
        total = (np.log1p(nearest.T) * found).sum(axis=1)
        np.divide(total, found.sum(axis=1) * np.log1p(lengths), out=values, where=measured)
    yield "window.question-to-option", values


def missing(c: Comparison) -> Iterator[tuple[str, ArrayLike]]:
    """Yield how much of the option each document lacks."""
    lack = (1 - c.held) * c.option
    yield "missing.words", np.log1p(lack.sum(axis=1))
    yield "missing.share", lack @ c.share
    yield "missing.worst-word", lack.max(axis=1, initial=0.0)
    yield "missing.everything", lack @ c.share > 0.7
    yield "missing.distinct-words", np.log1p(lack @ c.distinct)
    yield "missing.number", (lack * ~np.isnan(c.words.number)).max(axis=1, initial=0.0)


def option_shape(c: Comparison) -> Iterator[tuple[str, ArrayLike]]:
    """Yield what the question and its options show without the passage."""
    mine = c.words.stem[c.option]
    yield "option.length", np.log1p(len(mine))
    yield "option.all-words", np.log1p(c.in_option.sum())
    yield "option.shared-with-others", (1 - c.distinct) @ (c.share * c.option)
    asked = c.words.stem[c.question]
    yield "option.only-repeats-question", float(len(mine) > 0 and set(mine) <= set(asked))
    yield "option.negative", float((c.words.among(NEGATIONS) & c.in_option).any())


def counts(c: Comparison) -> Iterator[tuple[str, ArrayLike]]:
    """Yield whether the option's number can be reached by counting, a sum or a difference."""
    stated = c.words.number[c.in_option & ~np.isnan(c.words.number)]
    found = {name: np.zeros(len(c.documents)) for name in _COUNTING_FEATURES}
    if c.hypothesis.kind == "how-many" and len(stated) == 1:
        for document in np.flatnonzero(c.text.lengths).tolist():
            for name, value in _reached(c, document, float(stated[0])).items():
                found[name][document] = value
    for name, values in found.items():
        yield f"counting.{name}", 2 * values


def _reached(c: Comparison, document: int, number: float) -> dict[str, float]:
    text = c.text
    cover = c.question_cover * (text.document_of_sentence == document)
    asked = {
        form for form, in_option in zip(c.words.forms, c.in_option, strict=True) if not in_option
    }
    near = np.flatnonzero((cover > 0) & (cover >= _NEAR * cover.max()))[:8]
    lists = [cover[s] for s in near if number in _list_lengths(text.sentences[s])]
    numbers = text.number[np.isin(text.sentence, near) & ~np.isnan(text.number)][:8].tolist()
    cast = len(set(text.form[text.is_name & (text.document == document)].tolist()))
    pairs = list(combinations(numbers, 2))
    summed = len(numbers) > 1 and number in (sum(numbers), *(a + b for a, b in pairs))
    worth_of_sum = 1.0 if asked & _TOTALS else 0.5
    return {
        "list": max(lists, default=0.0),
        "names": 0.5 ** abs(cast - number) if asked & _CAST else 0.0,
        "sum": worth_of_sum if summed else 0.0,
        "difference": float(bool(asked & _REMAINDERS) and number in (a - b for a, b in pairs)),
        "mentions": float(number == len(near)),
    }


def _list_lengths(sentence: str) -> set[int]:
    """Return the lengths of the sentence's lists: 3 for "a pear, two figs and a plum".

    A first comma may or may not belong to the list.
    """
    lists = re.findall(r"((?:,[^,.;]{1,40}?){0,12}),? and ", sentence[:1000])
    return {items.count(",") + 2 for items in lists}


def retrieval(c: Comparison) -> Iterator[tuple[str, ArrayLike]]:
    """Yield how well each retrieved document fits. A question's own passage gets zeros."""
    if (hits := c.retrieved) is None:
        return
    score, support = np.array([(d.score, d.support) for d in c.documents]).T
    found = score > 0
    yield "retrieval.found", found
    if not hits.shared:
        yield "retrieval.bm25", score / 5
        yield "retrieval.bm25-of-best-sections", support
        yield "retrieval.bm25-against-best", 3 * score / max(hits.best, 1e-9)
    yield "retrieval.first-hit", found & (hits.rank + np.arange(len(found)) == 0)

    yield "retrieval.bigrams", found * _bigrams(c)
    stems = c.words.stem.tolist()
    titled = c.share * np.array([list(map(title.__contains__, stems)) for title in hits.titles])
    yield "retrieval.question-in-title", titled @ c.question
    yield "retrieval.option-in-title", titled @ c.option

    held = c.share * c.held * found[:, None]
    question, option = held @ c.question, held @ c.option
    yield "retrieval.both-halves", 3 * question * option
    yield "retrieval.weaker-half", 2 * np.minimum(question, option)
    yield "retrieval.whole-option", option > 0.9


def section(c: Comparison) -> Iterator[tuple[str, ArrayLike]]:
    """Yield how far the option is found in the section that says most about the question.

    The section is thus chosen with the snippet, as in Sachan, Dubey and Xing (2016).
    """
    if (hits := c.retrieved) is not None and hits.shared:
        option = np.array([d.relevance.option if d.relevance else 0.0 for d in c.documents])
        yield "retrieval.option-in-section", 2 * option * hits.section_shares


def _bigrams(c: Comparison) -> Floats:
    """Count the hypothesis's pairs of neighbouring content words in each document."""
    mine, places = c.words.stem[c.counts], np.flatnonzero(c.text.content)
    same, document = mine[:, None] == c.text.stem[places], c.text.document[places]
    shared = np.zeros((max(0, len(mine) - 1), len(c.text)), dtype=bool)
    shared[:, places[1:]] = same[:-1, :-1] & same[1:, 1:] & (document[:-1] == document[1:])
    return np.asarray(c.text.by_document(shared).sum(axis=0) / (1 + len(shared)) ** 0.5)
