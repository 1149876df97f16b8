"""Features of two aligned words: what they share, how rare it is, and what stands around them."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import ArrayLike

from alignment.text.comparison import Comparison
from latent_svm.kernels import Floats
from qa_data.language import word_set

_WANTED_ENTITIES = {
    "who": ("PERSON", "ORG"),
    "where": ("GPE", "LOC", "FAC", "ORG"),
    "when": ("DATE", "TIME"),
    "how-many": ("CARDINAL", "QUANTITY", "MONEY", "DATE"),
}
_CUES = {
    "where": word_set("in at on to into under behind near inside outside by from"),
    "when": word_set("on at after before in during until when"),
    "why": word_set("because so to since for"),
    "how": word_set("by with using"),
    "who": word_set("named called by with"),
    "what": word_set("named called"),
}


def relations(c: Comparison) -> Iterator[tuple[str, ArrayLike]]:
    """Yield how the two words are related, scaled by the hypothesis word's share."""
    share = c.share[c.word]
    yield "match.word", (c.words.form[c.word] == c.text.form[c.target]) * share
    for name, table in c.relations.items():
        yield name, table[c.word, c.target] * share
    yield "match.count", c.pair_strength * c.counts[c.word] / 3
    yield "match.function-word", c.pair_strength * ~c.counts[c.word] / 3


def weights(c: Comparison) -> Iterator[tuple[str, ArrayLike]]:
    """Yield how rare the word is: in the passage, in the corpus and among the options."""
    found = c.pair_strength * c.counts[c.word]
    rarity = c.rarity[c.pair_document, c.word]
    yield "rarity.in-passage", found * rarity / 3
    yield "rarity.idf", found * c.idf[c.word] / 3
    yield "rarity.share", c.pair_weight * rarity
    yield "rarity.among-options", found * c.distinct[c.word] / 3
    yield "rarity.share-among-options", c.pair_weight * c.distinct[c.word]


def answer_types(c: Comparison) -> Iterator[tuple[str, ArrayLike]]:
    """Yield whether the passage word is the kind of thing asked for."""
    kind, weight = c.hypothesis.kind, c.pair_weight
    yield "type.name", weight * c.text.is_name[c.target]
    yield "type.number", weight * ~np.isnan(c.text.number[c.target])
    back = c.target - np.array([[1], [2], [3]])
    inside = back >= c.text.document_starts[c.pair_document]
    cued = c.text.among(_CUES.get(kind, frozenset()))[back * inside] & inside
    yield "type.after-cue", weight * cued.any(axis=0)
    if c.parsed:
        entity, pos = c.text.entity[c.target], c.words.pos[c.word]
        yield "type.wanted-entity", weight * np.isin(entity, _WANTED_ENTITIES.get(kind, ()))
        yield "type.same-entity", weight * ((entity != "") & (entity == c.words.entity[c.word]))
        yield "type.verb", weight * (pos == "VERB")
        yield "type.noun", weight * (pos == "NOUN")
        yield "type.adjective", weight * (pos == "ADJ")
    if c.passage.wordnet:
        asked = c.passage.wordnet.senses(c.hypothesis.focus, "NOUN").synsets
        is_a = [not asked.isdisjoint(c.passage.senses[at].ancestors) for at in c.target]
        yield "wordnet.kind-asked-for", weight * np.array(is_a, dtype=bool)


def neighbours(c: Comparison) -> Iterator[tuple[str, ArrayLike]]:
    """Yield whether the words beside the pair agree too, and whether either is negated."""
    steps = np.array([[-2], [-1], [1], [2]])
    word, target = c.word + steps, c.target + steps
    start, stop = c.text.document_starts[[c.pair_document, c.pair_document + 1]]
    inside = (word >= 0) & (word < len(c.words)) & (target >= start) & (target < stop)
    left2, left, right, right2 = c.strength[word * inside, target * inside] * inside
    weight = c.pair_weight
    yield "context.previous-word", weight * left
    yield "context.next-word", weight * right
    yield "context.trigram", weight * (left2 * left + left * right + right * right2) / 2
    denied, denies = c.text.negated[c.target], c.words.negated[c.word]
    yield "context.denied-in-passage", weight * (denied & ~denies)
    yield "context.denied-in-hypothesis", weight * (denies & ~denied)
    yield "context.denied-in-both", weight * (denies & denied)
    yield "context.in-quotation", weight * c.text.quoted[c.target]


def phrases(c: Comparison) -> Iterator[tuple[str, ArrayLike]]:
    """Yield whether the two words stand in the same phrase.

    "Episodic" has another head in "episodic buffer" than in "episodic memory".
    """
    ours = c.words.in_phrase.copy()
    ours[1:-1] &= c.in_option[1:] == c.in_option[:-1]
    sides = np.array([[0], [1]])  # before the word, and after it
    mine, theirs = ours[c.word + sides], c.text.in_phrase[c.target + sides]
    both, steps = mine & theirs, 2 * sides - 1
    same = both & (c.strength[(c.word + steps) * both, (c.target + steps) * both] > 0.7)
    weight = c.pair_weight
    yield "phrase.whole", weight * (mine.any(axis=0) & (same == mine).all(axis=0))
    other_modifier, other_head = weight * (both & ~same)
    yield "phrase.other-modifier", other_modifier
    yield "phrase.other-head", other_head
    yield "phrase.shorter", weight * (mine & ~theirs).any(axis=0)
    yield "phrase.longer", weight * (theirs & ~mine).any(axis=0)


def nearness(c: Comparison) -> Iterator[tuple[str, ArrayLike]]:
    """Yield how near the pair lies to the matches of each half of the hypothesis."""
    here, there = c.target[c.neighbours.pair], c.neighbours.place
    ahead = c.text.rank[there] - c.text.rank[here]
    distance = np.abs(ahead)
    sentences = c.text.sentence[there] - c.text.sentence[here]

    def near(half: Floats, kernel: Floats) -> Floats:
        return np.asarray(c.pair_weight * (half * c.nearest(kernel)).sum(axis=1))

    for reach in (2, 6, 18):
        yield f"nearness.other-half-within-{reach}", near(c.other_half, np.exp(-distance / reach))
    yield "nearness.own-half", near(c.own_half, np.exp(-distance / 4))
    yield "nearness.same-sentence", near(c.other_half, 1.0 * (sentences == 0))
    yield "nearness.previous-sentence", near(c.other_half, 1.0 * (sentences == -1))
    yield "nearness.next-sentence", near(c.other_half, 1.0 * (sentences == 1))
    fading = np.exp(-distance / 8)
    before, after = (near(c.other_half, side * fading) for side in (ahead <= 0, ahead >= 0))
    yield "nearness.other-half-before", before
    yield "nearness.other-half-after", after

    # "... after lunch?" wants its answer later in the story than "lunch"; "before", earlier.
    asked = {form for form, mine in zip(c.words.forms, c.in_option, strict=True) if not mine}
    direction = _direction(asked, later={"after"}, earlier={"before"})
    yield "nearness.order-asked-for", direction * (before - after)
    position = (c.target - c.text.document_starts[c.pair_document]) / c.text.lengths[
        c.pair_document
    ]
    end = _direction(asked, later={"last", "end", "finally"}, earlier={"first", "beginning"})
    yield "nearness.end-asked-for", c.pair_weight * end * (2 * position - 1)

    cover = c.question_cover[c.text.sentence[c.target]]
    best = cover / np.maximum(c.best_question_cover[c.pair_document], 1e-9)
    yield "nearness.in-best-sentence", c.pair_weight * best**4


def _direction(asked: set[str], later: set[str], earlier: set[str]) -> int:
    """Return 1 if the question points later in the story, -1 if earlier, and otherwise 0."""
    return (1 if asked & later else 0) - (1 if asked & earlier else 0)


def dependencies(c: Comparison) -> Iterator[tuple[str, ArrayLike]]:
    """Yield whether the two words play the same part in their dependency trees."""
    if not c.parsed:
        return
    weight = c.pair_weight
    padded = np.pad(c.strength, (0, 1))  # index -1, "no such word", reads 0
    mine, theirs = c.words.role[c.word], c.text.role[c.target]
    governor = padded[c.words.governor[c.word], c.text.governor[c.target]]
    yield "syntax.relation", weight * (mine == theirs)
    yield "syntax.governor", weight * governor
    yield "syntax.governor-and-relation", weight * governor * (mine == theirs)
    yield "syntax.subject-swapped", weight * governor * ((mine == "nsubj") != (theirs == "nsubj"))

    steps = np.full((len(c.matched), len(c.matched)), np.inf)
    for row, target in zip(steps, c.matched.tolist(), strict=True):
        first, distance = c.text.tree_distance[target]
        start, stop = np.searchsorted(c.matched, (first, first + len(distance)))
        row[start:stop] = distance[c.matched[start:stop] - first]
    here, there = np.searchsorted(c.matched, [c.target[c.neighbours.pair], c.neighbours.place])
    near = c.nearest(np.exp((1 - steps[here, there]) / 2))
    yield "syntax.other-half-near-in-tree", weight * (c.other_half * near).sum(axis=1)
    yield "syntax.own-half-near-in-tree", weight * (c.own_half * near).sum(axis=1)
    verbs = (c.words.pos == "VERB") & (c.other_half > 0)
    yield "syntax.verb-near-in-tree", weight * (verbs * near).max(axis=1, initial=0.0)
