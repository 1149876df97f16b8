"""The words of a question that are searched for, and how many of them a sentence holds.

A textbook names its topic once and then speaks of it for a paragraph, so the sentence with the
answer often has few of the question's words. Words near a sentence therefore count too.
"""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import lru_cache
from itertools import chain, filterfalse, pairwise
from typing import NamedTuple

import numpy as np

from alignment.evidence.gathering import Source
from alignment.hypotheses import Hypothesis, as_asked
from latent_svm.kernels import Floats, Ints
from qa_data.corpus import sentence_spans
from qa_data.language import FUNCTION_WORDS, folded, stem, word_set
from retrieval import Hit

Clauses = list[dict[str, float]]
_UNSEARCHED = FUNCTION_WORDS | word_set(
    "following best likely most statement statements describes describe explains explain example "
    "student students true correct correctly"
)
_WORD = re.compile(r"[^\W_]+")
_SPACED = "".join(c if c.isalnum() else " " for c in map(chr, range(128)))  # quicker for ASCII
_CONTEXT = 0.5  # the weight of a word from before the question's last sentence


QuestionWords = tuple[list[str], list[list[str]]]
_REACH = 6  # sentences
_BEFORE, _AFTER, _OTHER_PARAGRAPH = 0.8, 0.7, 0.5  # what a word keeps, a sentence away
_NEAR, _OPTION_NEAR, _IN_TITLE, _IN_SECTION = 0.85, 0.5, 0.7, 0.9


def content_words(text: str) -> list[str]:
    text = folded(text)
    found = text.translate(_SPACED).split() if text.isascii() else _WORD.findall(text)
    return list(filterfalse(_UNSEARCHED.__contains__, found))


def query_of(question: str, h: Hypothesis) -> Clauses:
    """Build a query whose hits share a word with the option and one with the question.

    The option's words share their weight, so that a long option gains little from its length.
    """
    last = set(content_words(question[sentence_spans(question)[-1][0] :]))
    rest, of_option = map(content_words, h.halves())
    asked = {word: 1.0 if word in last else _CONTEXT for word in rest}
    new = dict.fromkeys([word for word in of_option if word not in asked] or of_option)
    return [dict.fromkeys(new, round(max(1, len(new)) ** -0.5, 3)), asked]


@lru_cache(maxsize=1024)
def sentence_stems(text: str) -> dict[tuple[int, int], frozenset[str]]:
    """Return the stems of each sentence's content words, by its span."""
    return {(a, b): frozenset(map(stem, content_words(text[a:b]))) for a, b in sentence_spans(text)}


def query_for_all(asked: Sequence[str], options: Sequence[Sequence[str]], weight: float) -> Clauses:
    """Build a query of the question's words, and of every option's at `weight`."""
    weights: dict[str, float] = {}
    for option in options:
        for word in option:
            weights[word] = max(weights.get(word, 0.0), round(weight * len(option) ** -0.25, 3))
    return [weights | dict.fromkeys(asked, 1.0)]


class StemShares(NamedTuple):
    """Stems, and their shares of the question and of each option."""

    stems: dict[str, int]
    question: Floats
    options: Floats


def words_of(question: str, hypotheses: Sequence[Hypothesis]) -> QuestionWords:
    """Return the question's words, and those that each option adds to them."""
    asked = list(dict.fromkeys(content_words(as_asked(question, hypotheses))))
    known = set(map(stem, asked))
    options = [list(dict.fromkeys(content_words(h.halves()[1]))) for h in hypotheses]
    return asked, [
        [word for word in option if stem(word) not in known] or option for option in options
    ]


def stem_shares(questions: Sequence[QuestionWords], source: Source) -> list[StemShares]:
    used = sorted({word for asked, options in questions for word in chain(asked, *options)})
    idf = dict(zip(used, source.idf(used), strict=True))
    return [_stem_shares(asked, options, idf) for asked, options in questions]


def _stem_shares(
    asked: Sequence[str], options: Sequence[Sequence[str]], idf: Mapping[str, float]
) -> StemShares:
    """Weigh the stems. Rare words weigh more, and so do those that few options share."""
    rarity = {stem(word): idf[word] for words in (asked, *options) for word in sorted(words)}
    stems = {name: k for k, name in enumerate(rarity)}
    shares = np.zeros((1 + len(options), len(stems)))
    for row, words in zip(shares, (asked, *options), strict=True):
        for name in map(stem, words):
            row[stems[name]] = rarity[name]
    shares[1:] /= np.maximum(1, (shares[1:] > 0).sum(axis=0)) ** 0.5
    shares /= np.maximum(shares.sum(axis=1, keepdims=True), 1e-9)
    return StemShares(stems, shares[0], shares[1:])


class _Section(NamedTuple):
    """What `covers` needs of a section, whatever the question."""

    sentences: dict[str, list[int]]  # by stem: those that hold it
    paragraph: Ints  # by sentence
    brevity: Floats  # by sentence: what it keeps of its share of the question
    title: frozenset[str]  # its stems


@lru_cache(maxsize=1024)
def _section(title: str, text: str) -> _Section:
    stems, sentences = sentence_stems(text), defaultdict(list)
    for k, held in enumerate(stems.values()):
        for name in held:
            sentences[name].append(k)
    breaks = [found.start() for found in re.finditer("\n", text)]
    paragraph = np.searchsorted(breaks, [start for start, _ in stems])
    brevity = (1 + np.array(list(map(len, stems.values()))) / 12) ** -0.3
    return _Section(dict(sentences), paragraph, brevity, frozenset(map(stem, content_words(title))))


def covers(hits: Sequence[Hit], words: StemShares) -> tuple[Floats, Floats]:
    """Return each sentence's share of the question, less for a long one, and of each option.

    The sentences are those of all the sections, in turn.
    """
    sections = [_section(hit.title, hit.text) for hit in hits]
    sizes = np.array([len(section.paragraph) for section in sections])
    ranges, width = list(pairwise([0, *np.cumsum(sizes).tolist()])), len(words.stems)
    cells = [
        (start + k) * width + column
        for section, (start, _) in zip(sections, ranges, strict=True)
        for name, column in words.stems.items()
        for k in section.sentences.get(name, ())
    ]
    holds = np.zeros((sizes.sum(), width))
    holds.put(cells, 1)
    owner = np.repeat(np.arange(len(sections)), sizes)
    paragraph = np.concatenate([section.paragraph for section in sections])
    near = holds.copy()
    for k in range(1, min(_REACH + 1, len(holds))):
        kept = np.where(paragraph[k:] == paragraph[:-k], 1.0, _OTHER_PARAGRAPH)
        kept = (kept * (owner[k:] == owner[:-k]))[:, None]
        np.maximum(near[k:], _BEFORE**k * kept * holds[:-k], out=near[k:])
        np.maximum(near[:-k], _AFTER**k * kept * holds[k:], out=near[:-k])
    counts = np.array([[len(s.sentences.get(name, ())) for name in words.stems] for s in sections])
    titled = np.array([[name in s.title for name in words.stems] for s in sections])
    often = counts / (counts + 1 + sizes[:, None] / 20)
    topic = np.maximum(_IN_TITLE * titled, _IN_SECTION * often)
    of_question = np.maximum(np.maximum(holds, _NEAR * near), topic[owner])
    of_options = np.maximum(holds, _OPTION_NEAR * near)
    # A product's rounding depends on the row's place, so each section is multiplied alone.
    question = np.concatenate([of_question[a:b] @ words.question for a, b in ranges])
    options = np.concatenate([of_options[a:b] @ words.options.T for a, b in ranges])
    return question * np.concatenate([section.brevity for section in sections]), options
