"""Explains each option's score by its sentences, its aligned words and its features."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from alignment.evidence.gathering import Document
from alignment.hypotheses.rewriting import Hypothesis
from alignment.search.packed import PackedQuestions
from alignment.search.scorer import OptionScores, Scorer, option_scores, options_of
from alignment.search.scoring import pooled_features
from alignment.text.comparison import ComparedQuestion, Comparison, locate
from latent_svm.kernels import Floats, Ints

Span = tuple[int, int]


class Support(NamedTuple):
    """One chosen sentence. A link is a span of the hypothesis and one of the document."""

    document: Document
    span: Span
    links: list[tuple[Span, Span]]


class ScoreBreakdown(NamedTuple):
    """One option's hypothesis, its chosen sentences, and each feature's part of its score."""

    hypothesis: Hypothesis
    supports: list[Support]
    terms: dict[str, float]  # by feature; they add up to the option's score


def explain_scores(
    compared: ComparedQuestion, X: PackedQuestions, model: Scorer, w: Floats
) -> tuple[OptionScores, list[ScoreBreakdown]]:
    """Score one question, whose features are `X`, and break each option's score down."""
    options, size = options_of(X, np.arange(1)), model.snippet_size
    scores, structures = model.best(X, options.question, options.hypothesis, w, 1)
    psi = pooled_features(X, options.hypothesis, structures, size)
    terms = X.sign[0] * psi * model.by_type(X, w)[X.kind[0]]
    breakdowns = []
    for k, (hypothesis, _) in enumerate(compared.evidence):
        supports: list[Support] = []
        for row in structures[k]:  # a document's number or -1, and then its structure
            if row[0] >= 0:
                comparison, number = locate(compared.comparisons[k], row[0])
                supports += _supports(comparison, number, row[1:], size)
        by_name = dict(zip(X.names, terms[k].tolist(), strict=True))
        breakdowns.append(ScoreBreakdown(hypothesis, supports, by_name))
    return option_scores(X, options, scores, structures, size)[0], breakdowns


def _supports(c: Comparison, number: int, structure: Ints, size: int) -> Iterator[Support]:
    """Yield the chosen sentences of one of the comparison's documents."""
    snippet, pairs = (part[part >= 0] for part in (structure[:size], structure[size:]))
    document, first = c.documents[number], c.first_candidate[number]
    pairs = pairs + c.first_pair[first]
    for sentence in c.sentences[first + snippet]:
        start, end = document.sentences[sentence - c.text.first_sentence[number]]
        in_sentence = pairs[c.text.sentence[c.target[pairs]] == sentence]
        tokens = ((c.words.tokens[c.word[k]], c.text.tokens[c.target[k]]) for k in in_sentence)
        links = [((a.start, a.end), (start + b.start, start + b.end)) for a, b in tokens]
        yield Support(document, (start, end), links)
