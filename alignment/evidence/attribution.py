"""Which of the text that a model has read is an option's evidence.

The reader gives one score to all the pieces of a snippet, so that score cannot choose among them.
A piece's worth to an option adds what is known of the piece alone: the reranker's score, and how
much of the question and of that option it holds. None of this takes another pass of a model.

In a passage, the latent snippet is learned to tell the options apart, so it often skips what they
all need, such as the sentence that the question speaks of. Its main sentence is therefore shown
with those that best complete the hypothesis.
"""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import combinations, pairwise, starmap
from typing import NamedTuple

from alignment.evidence.gathering import Document, OptionEvidence
from alignment.evidence.narrowing import Spans, by_likeness
from alignment.evidence.question_words import content_words
from alignment.hypotheses.rewriting import Hypothesis
from qa_data.language import BASE_FORMS, NUMBERS, stem

_MOST_PIECES = 2  # of an index
_CLOSE = 1.5  # how far the second piece's worth may trail the first's
_SPEAKS_OF = 0.45  # the share of an option's words; those of a neighbouring sentence stay below it
# A passage's sentences are weighed in shares of the hypothesis's words.
_REPEATED = 0.35  # what a word earns in each sentence, besides its share once
_SECOND, _FURTHER = 0.1, 0.2  # what the second sentence costs, and each after it
_ADJACENT, _BRIDGED = 0.05, 0.08  # what neighbours earn, and the two ends of an aligned bridge
_ALIGNED = 0.03  # what a sentence of the latent snippet earns
_MOST_CANDIDATES = 8


class Piece(NamedTuple):
    """A span of one of an option's documents."""

    document: int
    start: int
    end: int


def suitability(document: Document) -> float:
    """Return how well a piece of an index suits the question and the option."""
    if (relevance := document.relevance) is None:
        return -math.inf
    question, option = math.log(relevance.question + 0.15), math.log(relevance.option + 0.1)
    return 0.25 * relevance.reranked + 1.5 * question + 2 * option


def worth(document: Document) -> float:
    """Return what a piece of an index does for the option. One that was not read does nothing."""
    if document.reading is None or document.reading.number < 0:
        return -math.inf
    return 0.5 * document.reading.own + suitability(document)


def evidence_of(
    option: OptionEvidence, aligned: Sequence[Piece], chosen: bool, most: int = 3
) -> list[Piece]:
    """Return the pieces to show for an option, once the reader has read its documents.

    `aligned` is the option's latent snippet. An option that was not `chosen` gets only text that
    speaks of it, so it may get none. At `most` so many sentences of a passage are shown.
    """
    hypothesis, documents = option
    if documents[0].relevance is None:
        pieces = passage_evidence(hypothesis, documents[0], aligned, most)
        said = " ".join(documents[0].text[start:end] for _, start, end in pieces)
        return pieces if chosen or share_of_option(hypothesis, said) > 0 else []
    worths = {k: worth(d) for k, d in enumerate(documents) if chosen or _speaks_of(d)}
    least = max(worths.values(), default=0.0) - _CLOSE
    best = sorted(worths, key=lambda k: -worths[k])[:_MOST_PIECES]
    best = [k for k in best if worths[k] > least]
    if best and chosen and not _speaks_of(documents[best[0]]):
        best = list(dict.fromkeys([0, *best]))[:_MOST_PIECES]  # an inference rests on the top piece
    return [Piece(k, 0, len(documents[k].text)) for k in best]


def share_of_option(hypothesis: Hypothesis, text: str) -> float:
    """Return how many of the words that the option adds to the question are in the text."""
    asked, own, found = (
        set(map(stem, content_words(part))) for part in (*hypothesis.halves(), text)
    )
    added = own - asked or own
    return len(added & found) / len(added) if added else 1.0


def _speaks_of(document: Document) -> bool:
    relevance = document.relevance
    return relevance is not None and (relevance.for_option or relevance.option >= _SPEAKS_OF)


def passage_evidence(
    hypothesis: Hypothesis, whole: Document, aligned: Sequence[Piece], most: int
) -> list[Piece]:
    """Return at `most` so many sentences that were read, in the passage's order.

    One is the aligned sentence that holds most of the option. An aligned sentence never gives
    way to one that has no other word of the hypothesis, since the model has chosen between those.
    A sentence with just one of its words, which is mostly a name, must be beside an aligned one.
    """
    read = tuple(span for span in whole.sentences if span not in whole.unread)
    if not aligned or not read:
        return []
    spans = {(piece.start, piece.end) for piece in aligned}
    spans = spans.intersection(read) or {by_likeness(whole.text, read, [hypothesis.text])[0]}
    latent = [k for k, span in enumerate(read) if span in spans]
    stems = _stems_by_sentence(whole.text, read)
    asked, option = map(_stems, hypothesis.halves())
    shares = _shares((asked, option - asked), stems)
    held = [some.intersection(shares) for some in stems]

    def share(words: Iterable[str]) -> float:
        return math.fsum(shares[word] for word in words)

    own = [_REPEATED * share(words) + _ALIGNED * (k in latent) for k, words in enumerate(held)]

    def tie(a: int, b: int) -> float:
        apart = a in latent and b in latent and not held[a] & held[b]
        return _BRIDGED if apart and stems[a] & stems[b] else _ADJACENT * (b == a + 1)

    def value(chosen: Sequence[int]) -> float:
        covered = share({word for k in chosen for word in held[k]})
        cost = _SECOND + _FURTHER * (len(chosen) - 2) if len(chosen) > 1 else 0.0
        return covered + sum(own[k] for k in chosen) + sum(starmap(tie, pairwise(chosen))) - cost

    main = max(latent, key=lambda k: (share(held[k] - asked), own[k]))
    new = [k for k, words in enumerate(held) if not any(words <= held[j] for j in latent)]
    new = [k for k in new if len(held[k]) > 1 or k - 1 in latent or k + 1 in latent]
    others = [k for k in latent if k != main] + sorted(new, key=lambda k: -own[k])
    choices = (
        sorted([main, *some])
        for size in range(most)
        for some in combinations(others[:_MOST_CANDIDATES], size)
    )
    return [Piece(0, *read[k]) for k in max(choices, key=value)]


def _stems(text: str) -> frozenset[str]:
    words = set(content_words(text)) - {"s", "t"}  # what an apostrophe leaves
    return frozenset(str(NUMBERS.get(word, stem(BASE_FORMS.get(word, word)))) for word in words)


@lru_cache(maxsize=2)
def _stems_by_sentence(text: str, sentences: Spans) -> list[frozenset[str]]:
    return [_stems(text[start:end]) for start, end in sentences]


def _shares(
    halves: Iterable[frozenset[str]], sentences: Sequence[frozenset[str]]
) -> dict[str, float]:
    """Weigh the hypothesis's stems that occur by their rarity, and a long half's for less."""
    weights: dict[str, float] = {}
    for half in halves:
        spread = Counter(word for stems in sentences for word in stems & half)
        rarity = {word: math.log((len(sentences) + 1) / n) for word, n in spread.items()}
        weights |= {word: r / math.fsum(rarity.values()) ** 0.5 for word, r in rarity.items()}
    total = math.fsum(weights.values())
    return {word: weight / total for word, weight in weights.items()}
