"""A passage or a hypothesis as arrays with an entry for each word. Punctuation is left out."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from itertools import count, pairwise

import numpy as np

from latent_svm.kernels import Array, Floats, Ints, Mask
from qa_data.language import (
    AUXILIARIES,
    FUNCTION_WORDS,
    IRREGULAR_VERBS,
    NEGATIONS,
    NUMBERS,
    Token,
    folded,
    plain,
)

_NEGATION_REACH = 4  # words after "not" that it is taken to deny
_DENIALS = NEGATIONS | {"except"}
_SETS_ASIDE = {"of": "instead", "than": "rather"}  # by the second word


@dataclass
class WordIds:
    """Numbers strings, so that words compare as arrays. Only equality means anything."""

    numbers: dict[str, int] = field(default_factory=lambda: defaultdict(count().__next__))

    def __call__(self, strings: Iterable[str]) -> Ints:
        return np.fromiter(map(self.numbers.__getitem__, strings), np.int64)


class Words:
    """The words of some documents, each a list of sentences, laid end to end.

    Words and sentences are numbered throughout. Nothing is carried from one document to the next.
    """

    def __init__(
        self,
        documents: Sequence[Sequence[str]],
        tokens: Mapping[str, list[Token]],
        vocabulary: WordIds,
    ) -> None:
        self.tokens: list[Token] = []
        self.written: list[str] = []
        self.sentences = [sentence for document in documents for sentence in document]
        self.n_sentences, self.n_documents = len(self.sentences), len(documents)
        self.first_sentence: Ints = np.cumsum([0, *map(len, documents)])  # by document
        self.forms: list[str] = []
        sentence, heads, negated, quoted = [], [], [], []
        openers, in_quotes, before = set(self.first_sentence.tolist()), False, ""
        for number, original in enumerate(self.sentences):
            text, parsed = plain(original), tokens[original]
            if number in openers:
                in_quotes, before = False, ""
            place: dict[int, int] = {}
            denied = 0
            for k, token in enumerate(parsed):
                word = text[token.start : token.end]
                if not (form := _form(word)):
                    if word == '"':
                        in_quotes = not in_quotes
                    denied = 0
                    continue
                place[k] = len(self.tokens)
                self.tokens.append(token)
                self.written.append(word)
                self.forms.append(form)
                quoted.append(in_quotes)
                negated.append(denied > 0)
                denies = form in _DENIALS or _SETS_ASIDE.get(form) == before
                denied, before = _NEGATION_REACH if denies else denied - 1, form
            sentence += [number] * len(place)
            heads += [-1 if (head := parsed[k].head) == k else place.get(head, -1) for k in place]

        self.lemmas = [token.lemma for token in self.tokens]
        self.sentence: Ints = np.array(sentence, dtype=np.int64)
        self.sentence_starts: Ints = np.searchsorted(self.sentence, np.arange(self.n_sentences + 1))
        self.document_starts: Ints = self.sentence_starts[self.first_sentence]
        self.lengths: Ints = np.diff(self.document_starts)  # of the documents
        self.document: Ints = np.repeat(np.arange(self.n_documents), self.lengths)
        self.head: Ints = np.array(heads, dtype=np.int64)  # -1 for a root, or without a parser
        self.negated: Mask = np.array(negated, dtype=bool)
        self.quoted: Mask = np.array(quoted, dtype=bool)
        self.form = vocabulary(self.forms)
        self.stem = vocabulary([token.stem for token in self.tokens])
        self.pos = _labels([token.pos for token in self.tokens])
        self.relation = _labels([token.relation for token in self.tokens])
        self.entity = _labels([token.entity for token in self.tokens])
        self._among: dict[frozenset[str], Mask] = {}
        self.content: Mask = ~self.among(FUNCTION_WORDS)
        self.number: Floats = np.fromiter(map(_value, self.forms), float, len(self))
        self._holding: dict[tuple[frozenset[str], int], Mask] = {}

    def __len__(self) -> int:
        return len(self.forms)

    def among(self, words: frozenset[str]) -> Mask:
        if words not in self._among:
            self._among[words] = np.fromiter(map(words.__contains__, self.forms), bool, len(self))
        return self._among[words]

    def holding(self, words: frozenset[str], within: int = 1000) -> Mask:
        """Mark the sentences that have one of these words among their first `within`."""
        if (words, within) not in self._holding:
            spans = pairwise(self.sentence_starts.tolist())
            held = [not words.isdisjoint(self.forms[a : min(b, a + within)]) for a, b in spans]
            self._holding[words, within] = np.array(held, dtype=bool)
        return self._holding[words, within]

    def by_sentence(self, table: Array) -> Array:
        """Return each sentence's largest entry in a non-negative table with a column a word."""
        return reduce_ranges(np.maximum, table, self.sentence_starts)

    def by_document(self, table: Array, combine: np.ufunc = np.maximum) -> Array:
        return reduce_ranges(combine, table, self.document_starts)

    @cached_property
    def document_of_sentence(self) -> Ints:
        return np.repeat(np.arange(self.n_documents), np.diff(self.first_sentence))

    @cached_property
    def goes_on(self) -> Mask:
        """For each word but the last, whether the next is in the same document."""
        return np.asarray(self.document[1:] == self.document[:-1])

    @cached_property
    def in_phrase(self) -> Mask:
        """Whether each word is in one phrase with the word before. It has a last entry of False.

        A phrase is a run of content words with no mark between them.
        """
        joined = np.zeros(len(self) + 1, dtype=bool)
        joined[1:-1] = [0 <= b.start - a.end <= 1 for a, b in pairwise(self.tokens)]
        joined[1:-1] &= self.content[1:] & self.content[:-1] & (np.diff(self.sentence) == 0)
        return joined

    @cached_property
    def is_name(self) -> Mask:
        """Which words are names: capitalised mid-sentence, tagged so, or opening subjects."""
        opens = np.diff(self.sentence, prepend=-1) > 0
        opens |= np.diff(self.quoted.astype(int), prepend=0) > 0
        capital = np.array([word[0].isupper() for word in self.written], dtype=bool)
        # Without a tagger, "Anna owned" has a name if "anna" never occurs.
        verb = [w.endswith("ed") or w in IRREGULAR_VERBS or w in AUXILIARIES for w in self.forms]
        before_verb = np.zeros(len(verb), dtype=bool)
        before_verb[:-1] = np.array(verb[1:], dtype=bool) & self.goes_on
        form = np.unique(self.form * self.n_documents + self.document, return_inverse=True)[1]
        acts = before_verb & (self.pos == "") & ~_like_any(form, ~capital)
        sure = capital & (~opens | (self.pos == "PROPN") | acts)
        return np.asarray(capital & self.content & _like_any(form, sure))

    @cached_property
    def rank(self) -> Ints:
        """Each word's position, counted in content words."""
        return np.cumsum(self.content)

    @cached_property
    def governor(self) -> Ints:
        """The nearest content word above each word, passing over prepositions and conjuncts."""
        above = self.head.copy()
        joined = (self.relation == "conj") & (self.pos != "VERB")
        for _ in range(6):
            has = above >= 0
            step = has & (joined | (self.pos[above] == "ADP"))
            joined = step & joined & (self.relation[above] == "conj")
            above[step] = self.head[above[step]]
        return above

    @cached_property
    def role(self) -> Array:
        """The dependency relation, with conjuncts inheriting and near-equivalents merged."""
        relation = self.relation.astype("U12")
        for k in np.flatnonzero((relation == "conj") & (self.head >= 0)):
            relation[k] = relation[self.head[k]]
        relation[np.isin(relation, ("nsubjpass", "attr", "oprd", "acomp"))] = "dobj"
        return relation

    @cached_property
    def tree_distance(self) -> "TreeDistances":
        return TreeDistances(self)


class TreeDistances:
    """Path lengths in the dependency tree, worked out for a sentence when it is first asked for."""

    def __init__(self, words: Words) -> None:
        self._head, self._sentence = words.head, words.sentence
        self._rows: dict[int, tuple[int, Floats]] = {}

    def __getitem__(self, word: int) -> tuple[int, Floats]:
        """Return the first word of `word`'s sentence, and the distance to each word in it."""
        if word not in self._rows:
            first, last = np.searchsorted(self._sentence, self._sentence[word] + np.arange(2))
            head = self._head[first:last] - first
            distance = np.full(last - first, np.inf)
            at, steps = word - first, 0
            while at >= 0 and distance[at] == np.inf:
                distance[at], at, steps = steps, head[at], steps + 1
            while (todo := np.isinf(distance) & (head >= 0)).any():
                reached = distance[head[todo]] + 1
                if np.isinf(reached).all():
                    break
                distance[todo] = reached
            self._rows[word] = (first, distance)
        return self._rows[word]


def reduce_ranges(combine: np.ufunc, table: Array, starts: Ints) -> Array:
    """Apply `combine` to the columns from each of `starts` to the next. An empty range gives 0."""
    filled = starts[1:] > starts[:-1]
    if 0 < np.count_nonzero(filled) == len(filled):
        return np.asarray(combine.reduceat(table, starts[:-1], axis=-1, dtype=table.dtype))
    result = np.zeros((*table.shape[:-1], len(filled)), table.dtype)
    if filled.any():
        result[..., filled] = combine.reduceat(table, starts[:-1][filled], axis=-1)
    return result


def _labels(names: list[str]) -> Array:
    """Without a parser they are all empty, and zeros are quicker to make."""
    return np.array(names, dtype=str) if any(names) else np.zeros(len(names), "U1")


def _like_any(kinds: Ints, chosen: Mask) -> Mask:
    """Mark each word whose kind is that of a chosen word. Kinds are numbered without gaps."""
    found = np.zeros(len(kinds), dtype=bool)
    found[kinds[chosen]] = True
    return found[kinds]


@lru_cache(maxsize=1 << 16)
def _form(token: str) -> str:
    """Return a word in lower case, or nothing for a mark."""
    return folded(token) if any(map(str.isalnum, token)) else ""


@lru_cache(maxsize=1 << 16)
def _value(form: str) -> float:
    digits = form.replace(",", "")
    if digits.replace(".", "", 1).isdecimal():
        return float(digits)
    return NUMBERS.get(form, np.nan)
