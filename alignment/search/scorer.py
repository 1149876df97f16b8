"""Scores each option by its best snippet and alignment, under given weights.

This is all that answering needs of the model, so answering imports no solver or scikit-learn.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from alignment.hypotheses.grammar import QUESTION_TYPES
from alignment.search.beam_search import search_beam
from alignment.search.exact_search import search_exact
from alignment.search.packed import PackedQuestions
from alignment.search.scoring import pool, pooled_features
from latent_svm.kernels import Floats, Ints, in_parallel

SEARCHES = ("exact", "beam", "fixed")
# Where training starts: match as much as possible, in few sentences that lie close together.
_PRIOR = {
    "match.stem[question]": 1.0,
    "match.stem[option]": 1.0,
    "rarity.share[question]": 1.0,
    "rarity.share[option]": 1.0,
    "snippet.size": -0.4,
    "snippet.distance": -1.0,
    "retrieval.bm25": 1.0,
    "relevance.both-halves": 1.0,
    "relevance.reranker": 1.0,
}


class FlatOptions(NamedTuple):
    """The options of some questions, laid end to end with an entry for each."""

    question: Ints
    option: Ints
    hypothesis: Ints
    offsets: Ints  # the k-th question asked for owns entries offsets[k] .. offsets[k + 1]


def options_of(X: PackedQuestions, questions: Ints) -> FlatOptions:
    counts = X.count[questions]
    offsets = np.append(0, np.cumsum(counts))
    question = np.repeat(questions, counts)
    option = np.arange(offsets[-1]) - np.repeat(offsets[:-1], counts)
    return FlatOptions(question, option, X.first[question] + option, offsets)


class OptionScores(NamedTuple):
    """The score and the chosen snippet of each option of one question."""

    scores: Floats  # by option
    snippets: Ints  # by option and chosen sentence: its document, start and end; -1 pads


def option_scores(
    X: PackedQuestions, options: FlatOptions, scores: Floats, structures: Ints, snippet_size: int
) -> list[OptionScores]:
    """Divide what `AlignmentModel.best` returned by question, and give negated ones their sign."""
    scores = scores * X.sign[options.question]
    documents, chosen = structures[:, :, :1], structures[:, :, 1 : 1 + snippet_size]
    firsts = X.parts.first_sentence[X.first_document[options.hypothesis, None, None] + documents]
    snippets, real = np.full((*chosen.shape, 3), -1), chosen >= 0
    snippets[..., 0] = np.where(real, documents, -1)
    snippets[real, 1:] = X.spans[(firsts + chosen)[real]]
    snippets = snippets.reshape(len(scores), -1, 3)
    return [OptionScores(scores[a:b], snippets[a:b]) for a, b in pairwise(options.offsets)]


@dataclass
class Scorer:
    """The settings of the search, which `AlignmentModel` describes, and the search itself."""

    snippet_size: int = 3
    search: str = "exact"
    beam_width: int = 5
    type_scale: float = 0.3
    pooled: int = 1

    def prior(self, names: Sequence[str]) -> Floats:
        """Return the weights that training starts from, given the names of the features."""
        w = np.zeros((1 + len(QUESTION_TYPES), len(names)))
        w[0] = [_PRIOR.get(name, 0.0) for name in names]
        return w.ravel()

    def by_type(self, X: PackedQuestions, w: Floats) -> Floats:
        """Return the weights in force, with a row for each type of question."""
        blocks = w.reshape(1 + len(QUESTION_TYPES), len(X.names))
        return np.asarray(blocks[0] + self.type_scale * blocks[1:])

    def best(
        self, X: PackedQuestions, questions: Ints, hypotheses: Ints, w: Floats, threads: int
    ) -> tuple[Floats, Ints]:
        """Return the best score of each hypothesis, and the structure that attains it."""
        counts = X.first_document[hypotheses + 1] - X.first_document[hypotheses]
        offsets = np.append(0, np.cumsum(counts))
        rows = np.repeat(X.first_document[hypotheses] - offsets[:-1], counts)
        rows += np.arange(len(rows))
        size, kinds = self.snippet_size, np.repeat(X.kind[questions], counts)
        weights = self.by_type(X, self.prior(X.names) if self.search == "fixed" else w)
        scores, found = np.empty(len(rows)), np.full((len(rows), size + X.parts.words.max()), -1)

        def work(a: int, b: int) -> None:
            job = (X.parts, rows[a:b], kinds[a:b], weights, size, scores[a:b], found[a:b])
            if self.search == "beam":
                search_beam(*job, self.beam_width)
            else:
                search_exact(*job)

        in_parallel(work, len(rows), threads, grain=128)
        means, structures = pool(scores, found, offsets, self.pooled)
        if self.search == "fixed":
            psi = pooled_features(X, hypotheses, structures, size)
            means = np.einsum("ij,ij->i", psi, self.by_type(X, w)[X.kind[questions]])
        return means, structures


def scored(scorer: Scorer, X: PackedQuestions, w: Floats, threads: int) -> list[OptionScores]:
    """Return the scores and snippets of all the options of each question."""
    options = options_of(X, np.arange(len(X)))
    scores, found = scorer.best(X, options.question, options.hypothesis, w, threads)
    return option_scores(X, options, scores, found, scorer.snippet_size)
