"""How each word of a hypothesis relates to each word of a passage."""

import math
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import count

import numpy as np

from alignment.text.coreference import antecedents
from alignment.text.words import Words
from latent_svm.kernels import Array, Floats, Ints
from qa_data.language import FUNCTION_WORDS, Senses, WordNet

# How much each relation counts where one number must sum a pair up, as in windows and nearness.
STRENGTH = {
    "match.stem": 1.0,
    "match.number": 1.0,
    "match.misspelling": 0.8,
    "match.spelling": 0.8,  # in place of the above, for `Language.published_matching`
    "coreference.antecedent": 0.8,
    "wordnet.synonym": 0.5,
    "wordnet.hypernym": 0.3,
    "wordnet.hyponym": 0.3,
    "wordnet.antonym": 0.0,
    "vectors.cosine": 0.8,
}
_SHORTEST_MISSPELT = 6  # letters; a shorter lookalike is another word, as "story" is to "store"
_LEAST_COSINE = 0.35
_REMEMBERED = 200_000  # pairs of words, for the passage's next hypotheses


@dataclass(frozen=True)
class Mentions:
    """The stems of the content words that sentences hold, or that their pronouns stand for."""

    stems: list[set[int]]  # by sentence
    sentences: dict[int, list[int]]  # by stem, in order
    names: set[tuple[int, int]]  # each document and stem that is a name there


class Passage:
    """The words of some documents, indexed so that any word can be compared with all of them."""

    def __init__(
        self,
        words: Words,
        wordnet: WordNet | None,
        vectors: Mapping[str, Array] | None,
        coreference: bool,
        short_lookalikes: bool,
    ) -> None:
        self.words, self.wordnet, self.vectors = words, wordnet, vectors
        self.coreference = coreference
        in_use = {"match": True, "coreference": coreference, "wordnet": wordnet, "vectors": vectors}
        self.names = [name for name in STRENGTH if in_use[name.partition(".")[0]]]
        self.names.remove("match.misspelling" if short_lookalikes else "match.spelling")
        self._spelling = "match.spelling" if short_lookalikes else "match.misspelling"
        self._shortest = 0 if short_lookalikes else _SHORTEST_MISSPELT
        self._rows: dict[tuple[str, str, str], Floats] = {}

    def relate(self, other: Words) -> dict[str, Floats]:
        """Return a table in [0, 1] for each relation, of `other`'s words by the passage's."""
        tables = np.empty((len(self.names), len(other), len(self.words)))
        for k, key in enumerate(zip(other.forms, other.lemmas, other.pos.tolist(), strict=True)):
            if key not in self._rows:
                if len(self._rows) * len(self.words) > _REMEMBERED:
                    self._rows.clear()
                self._rows[key] = np.zeros((len(self.names), len(self.words)))
                self._relate(other, k, dict(zip(self.names, self._rows[key], strict=True)))
            tables[:, k] = self._rows[key]
        return dict(zip(self.names, tables, strict=True))

    def _relate(self, other: Words, k: int, rows: dict[str, Floats]) -> None:
        """Fill each relation's row for one word."""
        words, form = self.words, other.forms[k]
        rows["match.stem"][:] = same = (words.stem == other.stem[k]) | (words.form == other.form[k])
        if not other.content[k]:
            return
        unlike = ~same & words.content
        holding = words.document[same]
        if self.coreference and len(holding):
            pronouns, mentions = self._references
            rows["coreference.antecedent"][pronouns[same[mentions]]] = 1
        if not math.isnan(other.number[k]):
            rows["match.number"][:] = (words.number == other.number[k]) & unlike
            return  # one number is no evidence for another
        lacking = np.ones(words.n_documents, dtype=bool)
        lacking[holding] = False
        absent = lacking[words.document]  # from that word's document
        if len(form) > 3 and np.count_nonzero(lacking):
            for alike, at in self._lookalikes(form).items():
                likeness = _likeness(form, alike)
                if likeness and max(len(form), len(alike)) >= self._shortest:
                    rows[self._spelling][absent & (words.form == words.form[at])] = likeness
        if (self.wordnet or self.vectors) and other.is_name[k]:
            unlike &= absent  # nor is one name, where the name itself occurs
        if self.wordnet:
            senses = self.wordnet.senses(other.lemmas[k], other.pos[k])
            for name, mine, theirs in (
                ("synonym", senses.synsets, self._synsets),
                ("hyponym", senses.synsets, self._parents),
                ("hypernym", senses.parents, self._synsets),
                ("antonym", senses.opposites, self._synsets),
            ):
                places = [at for synset in mine & theirs.keys() for at in theirs[synset]]
                rows[f"wordnet.{name}"][places] = unlike[places]
        if self.vectors:
            cosine = np.einsum("ij,j->i", self._vectors, self.vectors[other.lemmas[k]])
            above = np.maximum(0, cosine - _LEAST_COSINE) / (1 - _LEAST_COSINE)
            rows["vectors.cosine"][:] = above * (unlike & ~words.is_name)

    @cached_property
    def _references(self) -> tuple[Ints, Ints]:
        """The pronouns, and a mention that each stands for. "They" may come twice."""
        found = antecedents(self.words)
        pronouns, slots = np.nonzero(found >= 0)
        return pronouns, found[pronouns, slots]

    @cached_property
    def mentions(self) -> Mentions:
        words = self.words
        places = named = np.flatnonzero(words.content)
        if self.coreference:
            pronouns, mentions = self._references
            places, named = np.append(places, pronouns), np.append(named, mentions)
        stems = [set[int]() for _ in range(words.n_sentences)]
        pairs = zip(words.sentence[places].tolist(), words.stem[named].tolist(), strict=True)
        for sentence, stem in pairs:
            stems[sentence].add(stem)
        sentences = defaultdict(list)
        for sentence, held in enumerate(stems):
            for stem in held:
                sentences[stem].append(sentence)
        names = (words.document[words.is_name].tolist(), words.stem[words.is_name].tolist())
        return Mentions(stems, dict(sentences), set(zip(*names, strict=True)))

    def _lookalikes(self, form: str) -> dict[str, int]:
        """Return the words that begin or end as this one does, each with a place that has it."""
        return self._spellings.get(form[0], {}) | self._spellings.get(form[-4:], {})

    @cached_property
    def _spellings(self) -> dict[str, dict[str, int]]:
        """Words by their first letter and by their last four. Like spellings share either."""
        forms = defaultdict[str, dict[str, int]](dict)
        for form, at in dict(zip(self.words.forms, count())).items():
            if len(form) > 3 and form not in FUNCTION_WORDS:
                forms[form[0]][form] = forms[form[-4:]][form] = at
        return forms

    @cached_property
    def _vectors(self) -> Array:
        assert self.vectors
        size = len(next(iter(self.vectors.values())))
        return np.array([self.vectors[lemma] for lemma in self.words.lemmas]).reshape(-1, size)

    @cached_property
    def senses(self) -> list[Senses]:
        assert self.wordnet
        return list(map(self.wordnet.senses, self.words.lemmas, self.words.pos))

    @cached_property
    def _synsets(self) -> dict[str, list[int]]:
        return _invert([senses.synsets for senses in self.senses])

    @cached_property
    def _parents(self) -> dict[str, list[int]]:
        return _invert([senses.parents for senses in self.senses])


def _invert(synsets: list[frozenset[str]]) -> dict[str, list[int]]:
    places = defaultdict(list)
    for at, names in enumerate(synsets):
        for name in names:
            places[name].append(at)
    return places


@lru_cache(maxsize=1 << 16)
def _likeness(a: str, b: str) -> float:
    """Return a score that is above 0 for a likely misspelling, or a compound and its part."""
    short, long = (a, b) if len(a) <= len(b) else (b, a)
    if long.startswith(short) or long.endswith(short):
        return max(0.5, len(short) / len(long))
    if len(long) < 5 or len(long) > 30 or len(long) - len(short) > 2 or a[0] != b[0]:
        return 0.0
    if len(set(a) ^ set(b)) > 3:  # far cheaper than the edit distance
        return 0.0
    shared = next(k for k in count() if a[k] != b[k])  # neither is the start of the other
    likeness = 1 - _edit_distance(a[shared:], b[shared:]) / len(long)
    return likeness if likeness >= 0.78 else 0.0


def _edit_distance(a: str, b: str) -> int:
    """Count the insertions, deletions, changes and swaps between two words (Damerau's distance)."""
    table = [list(range(len(b) + 1))]
    last_in_a: dict[str, int] = {}
    for i, x in enumerate(a, 1):
        above, row, last_in_b = table[-1], [i], 0
        for j, y in enumerate(b, 1):
            least = min(above[j] + 1, row[-1] + 1, above[j - 1] + (x != y))
            if last_in_b and (k := last_in_a.get(y)):
                least = min(least, table[k - 1][last_in_b - 1] + i - k + j - last_in_b - 1)
            row.append(least)
            last_in_b = j if x == y else last_in_b
        table.append(row)
        last_in_a[x] = i
    return table[-1][-1]
