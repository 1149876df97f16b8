"""One hypothesis against a text: the candidates of the search, and what features share.

The candidate sentences and word pairs are fixed here, without labels or learned weights. The text
is a passage, or several short documents at once, since NumPy's calls cost more than their work.
Each document's features are those that it would have alone.
"""

import copy
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from alignment.evidence.gathering import Document, OptionEvidence
from alignment.hypotheses.rewriting import Hypothesis
from alignment.text.relations import STRENGTH, Passage
from alignment.text.words import Words, reduce_ranges
from latent_svm.kernels import Floats, Ints, Mask

MOST_SENTENCES = 30
MOST_PAIRS = 2000  # features compare each pair with all the others
MOST_WORDS = 24  # of each half of a hypothesis


class Retrieved(NamedTuple):
    """What retrieval knows of the documents, besides what each holds itself."""

    best: float  # score, of any option of the question
    rank: int  # of the first of them
    titles: list[frozenset[int]]  # their stems
    idf: Floats | None  # of the hypothesis's words, over the whole corpus
    shared: bool  # whether they are the snippets of a `SharedSource`
    section_shares: Floats  # each one's section's share of all the hypothesis's retrieval scores


class Verdict(NamedTuple):
    """The cross-encoder's chances for one snippet."""

    sentences: tuple[int, ...]
    entailed: float
    contradicted: float


class Neighbours(NamedTuple):
    """The matches around each pair, ordered by pair and then by hypothesis word."""

    pair: Ints
    place: Ints  # the match's passage word
    strength: Floats
    starts: Ints  # of each run with one pair and one hypothesis word
    cells: Ints  # by run: its place in a table of pairs by hypothesis words


class Comparison:
    """One hypothesis against some documents.

    Its tables have a row for each hypothesis word and a column for each passage word.
    """

    def __init__(
        self,
        hypothesis: Hypothesis,
        words: Words,
        rivals: Sequence[Ints],
        documents: Sequence[Document],
        passage: Passage,
        parsed: bool,
        retrieved: Retrieved | None,
    ) -> None:
        """`rivals` holds the stems of each other option's words."""
        self.hypothesis, self.words, self.rivals = hypothesis, words, rivals
        self.passage, self.text, self.parsed = passage, passage.words, parsed
        self.in_option, self.retrieved = option_mask(hypothesis, words), retrieved
        self.documents = documents
        self.verdicts: list[list[Verdict]] | None = None  # by document, in the entailment tier
        self.relations = passage.relate(words)
        self.strength: Floats = np.zeros((len(words), len(self.text)))
        related = np.zeros(self.strength.shape, dtype=bool)
        for name, table in self.relations.items():
            np.maximum(self.strength, STRENGTH[name] * table, out=self.strength)
            related |= table > 0

        # An option of function words alone ("he did") has nothing else to be matched by.
        self.counts: Mask = words.content | (self.in_option & ~words.content[self.in_option].any())
        # The option's repeats of the question ("Ann ate soup") say nothing new.
        self.echo: Mask = self.in_option & _among(words.stem, words.stem[~self.in_option])
        if not (self.counts & self.in_option & ~self.echo).any():
            self.echo[:] = False
        self.option: Mask = self.counts & self.in_option & ~self.echo
        self.question: Mask = self.counts & ~self.in_option
        self.option, self.question = (
            _last_distinct(half, words.stem) for half in (self.option, self.question)
        )

        # These two have a row for each document, and a column for each hypothesis word.
        occurrences = self.text.by_document((self.strength > 0.7).astype(np.int64), np.add).T
        self.rarity: Floats = np.log1p(1 / np.maximum(occurrences, 1)) / np.log(2)
        self.held: Floats = self.text.by_document(self.strength).T
        self.by_sentence: Floats = self.text.by_sentence(self.strength)
        spread = (self.by_sentence > 0.7).sum(axis=1)
        n = self.text.n_sentences
        self.idf: Floats = np.log((n + 1) / np.maximum(spread, 1)) / np.log(max(n, 1) + 1)
        if retrieved and retrieved.idf is not None:
            self.idf = retrieved.idf
        # Each word's share of its half of the hypothesis.
        self.share = _normalised(self.idf * self.option) + _normalised(self.idf * self.question)

        related &= (self.option | self.question)[:, None] | self._in_a_phrase()
        self.sentences = self._best_sentences(related)
        chosen = np.zeros(n, dtype=bool)
        chosen[self.sentences] = True
        # Pairs are ordered by passage word, and so by sentence.
        self.target, self.word = np.nonzero((related & chosen[self.text.sentence]).T)
        if len(self.word) > MOST_PAIRS:
            worth = self.strength[self.word, self.target] * self.share[self.word]
            worth *= (self.share @ self.by_sentence)[self.text.sentence[self.target]]
            kept = np.sort(np.argsort(-worth, kind="stable")[:MOST_PAIRS])
            self.target, self.word = self.target[kept], self.word[kept]
            self.sentences = np.unique(self.text.sentence[self.target])
        self.pair_strength: Floats = self.strength[self.word, self.target]
        self.pair_document: Ints = self.text.document[self.target]
        # A document's candidates are a range of `sentences`, and a sentence's a range of the pairs.
        self.first_candidate: Ints = np.searchsorted(self.sentences, self.text.first_sentence)
        self.first_pair: Ints = np.searchsorted(
            self.text.sentence[self.target], np.append(self.sentences, n)
        )

    def with_verdicts(self, verdicts: list[list[Verdict]]) -> "Comparison":
        """Return a copy that also holds what the cross-encoder said of its snippets."""
        judged = copy.copy(self)
        judged.verdicts = verdicts
        return judged

    def _in_a_phrase(self) -> Mask:
        """Mark the pairs of function words that stand beside a matching content word."""
        heeded = self.words.content & (self.option | self.question | self.echo)
        strong = (self.strength > 0.7) & heeded[:, None]
        beside = np.zeros_like(strong)
        beside[1:, 1:] |= strong[:-1, :-1] & self.text.goes_on
        beside[:-1, :-1] |= strong[1:, 1:] & self.text.goes_on
        return beside & ~self.words.content[:, None]

    def _best_sentences(self, related: Mask) -> Ints:
        found = np.bincount(self.text.sentence[related[self.counts].any(axis=0)]).nonzero()[0]
        if len(found) <= MOST_SENTENCES:  # as it always is if there are several documents
            return found
        promise = (self.share * self.rarity[0]) @ self.by_sentence[:, found]
        return np.sort(found[np.argsort(-promise, kind="stable")[:MOST_SENTENCES]])

    @cached_property
    def question_cover(self) -> Floats:
        """The share of the question found in each sentence."""
        return (self.share * self.question) @ self.by_sentence

    @cached_property
    def best_question_cover(self) -> Floats:
        """The share of the question found in each document's best sentence."""
        return reduce_ranges(np.maximum, self.question_cover, self.text.first_sentence)

    @cached_property
    def links(self) -> tuple[Ints, Ints]:
        """The earlier and the later of each two candidates of one document, in `sentences`."""
        document = self.text.document_of_sentence[self.sentences]
        places = np.arange(len(document))
        later, earlier = np.nonzero((document[:, None] == document) & (places[:, None] > places))
        return earlier, later

    @cached_property
    def option_cover(self) -> Floats:
        """The share of the option found in each sentence."""
        return (self.share * self.option) @ self.by_sentence

    @cached_property
    def distinct(self) -> Floats:
        """For each word, the share of the other options that lack it."""
        shared = sum(_among(self.words.stem, stems).astype(float) for stems in self.rivals)
        return np.asarray(1 - shared / len(self.rivals))

    @cached_property
    def rival_sentences(self) -> set[int]:
        """The sentences that mention a word of another option, which this hypothesis lacks."""
        stems = set(np.concatenate(self.rivals).tolist()).difference(self.words.stem.tolist())
        return {s for stem in stems for s in self.passage.mentions.sentences.get(stem, ())}

    @cached_property
    def other_half(self) -> Floats:
        """For each pair, the shares of the words in the other half of the hypothesis."""
        halves = np.array([self.share * self.option, self.share * self.question])
        return np.take(halves, self.in_option[self.word].astype(int), axis=0)

    @cached_property
    def own_half(self) -> Floats:
        """For each pair, the shares of the remaining words in its own half."""
        shares = self.share - self.other_half
        shares[np.arange(len(self.word)), self.word] = 0
        return shares

    @cached_property
    def pair_weight(self) -> Floats:
        """How well each pair matches times how much its word matters, which scales its context."""
        return self.pair_strength * self.share[self.word]

    def nearest(self, kernel: Floats) -> Floats:
        """Return each hypothesis word's best match for each pair, discounted by `kernel`.

        `kernel` has an entry for each of the `neighbours`.
        """
        best, found = np.zeros((len(self.word), len(self.words))), self.neighbours
        if len(found.pair):
            best.put(found.cells, np.maximum.reduceat(kernel * found.strength, found.starts))
        return best

    @cached_property
    def neighbours(self) -> Neighbours:
        """Each pair with every match at another word of its document."""
        table = self.strength[:, self.matched] * self.share.astype(bool)[:, None]
        words, columns = np.nonzero(table)
        if len(words) > MOST_PAIRS:  # only if pairs were dropped, so keep to those that were not
            order = np.argsort(self.word, kind="stable")
            words, columns = self.word[order], np.searchsorted(self.matched, self.target[order])
        places = self.matched[columns]
        together = self.text.document[places] == self.pair_document[:, None]
        pair, match = np.nonzero(together & (places != self.target[:, None]))
        cells = pair * len(self.words) + words[match]
        opens = np.ones(len(cells), dtype=bool)
        opens[1:] = cells[1:] != cells[:-1]
        strength = table[words, columns][match]
        return Neighbours(pair, places[match], strength, opens.nonzero()[0], cells[opens])

    @cached_property
    def matched(self) -> Ints:
        """The passage words that some pair reaches."""
        return np.bincount(self.target).nonzero()[0]


class ComparedQuestion(NamedTuple):
    """One question's hypotheses, and the comparisons of each with its documents."""

    evidence: Sequence[OptionEvidence]  # by option
    comparisons: list[list[Comparison]]  # by option; they hold its documents in order


def locate(comparisons: Sequence[Comparison], document: int) -> tuple[Comparison, int]:
    """Return the comparison that holds an option's document, and the document's number there."""
    return [(c, k) for c in comparisons for k in range(len(c.documents))][document]


def option_mask(hypothesis: Hypothesis, words: Words) -> Mask:
    return np.array([hypothesis.from_option(t.start) for t in words.tokens], dtype=bool)


def _among(values: Ints, others: Ints) -> Mask:
    return np.asarray((values[:, None] == others).any(axis=1))


def _last_distinct(half: Mask, stems: Ints) -> Mask:
    """Keep the last `MOST_WORDS` distinct words of a long half. Repeats would loosen the bound."""
    if half.sum() <= MOST_WORDS:
        return half
    places = np.flatnonzero(half)[::-1]
    firsts = np.sort(np.unique(stems[places], return_index=True)[1])
    return np.isin(np.arange(len(half)), places[firsts[:MOST_WORDS]])


def _normalised(weights: Floats) -> Floats:
    return weights / (weights.sum() or 1.0)
