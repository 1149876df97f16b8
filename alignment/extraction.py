"""From text to packed arrays: rewrite, annotate, compare, and compute every feature."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from alignment.comparison import Comparison, option_mask
from alignment.features import FEATURES, GROUPS
from alignment.language import Language
from alignment.packed import Packed, Parts, join_parts
from alignment.question_types import QUESTION_TYPES
from alignment.relations import Passage
from alignment.rewriting import rewrite
from alignment.words import Vocabulary, Words
from latent_svm.arrays import Array
from qa_data.annotation import split_sentences
from qa_data.errors import InputError

Item = tuple[str, str, Sequence[str]]  # passage, question, options


def extract(items: Sequence[Item], language: Language, without: Sequence[str]) -> Iterator[Packed]:
    """One `Packed` for each item, which depends on no other item."""
    if unknown := sorted(set(without) - set(GROUPS)):
        raise InputError(f"{unknown[0]!r} is not a feature group; use {', '.join(GROUPS)}.")
    spans = {text: split_sentences(text) for text in dict.fromkeys(text for text, _, _ in items)}
    sentences = {text: [text[a:b] for a, b in found] for text, found in spans.items()}
    hypotheses = [
        [rewrite(question, o, text) for o in options] for text, question, options in items
    ]
    texts = [s for group in sentences.values() for s in group]
    texts += [h.text for group in hypotheses for h in group]
    tokens = dict(zip(texts, language.annotator.annotate(texts), strict=True))
    vectors: Mapping[str, Array] | None = None
    if language.vectors and "vectors" not in without:
        lemmas = sorted({token.lemma for parsed in tokens.values() for token in parsed})
        vectors = dict(zip(lemmas, language.vectors.embed(lemmas), strict=True))
    wordnet = None if "wordnet" in without else language.wordnet
    vocabulary = Vocabulary()

    def words(texts: list[str]) -> Words:
        return Words(texts, [tokens[text] for text in texts], vocabulary)

    last = None
    for (text, _, _), group in zip(items, hypotheses, strict=True):
        if text != last:
            passage = Passage(
                words(sentences[text]), wordnet, vectors, "coreference" not in without
            )
            last = text
        statements = [words([h.text]) for h in group]
        stems = [w.stem[option_mask(h, w)] for h, w in zip(group, statements, strict=True)]
        comparisons = [
            Comparison(h, statements[k], stems[:k] + stems[k + 1 :], passage, language.parses)
            for k, h in enumerate(group)
        ]
        parts, names = zip(*(_parts(c, without) for c in comparisons), strict=True)
        candidates = np.concatenate([c.sentences for c in comparisons])
        yield Packed(
            names[0],
            join_parts(parts),
            spans=np.array(spans[text], dtype=np.int64).reshape(-1, 2)[candidates],
            first=np.array([0]),
            count=np.array([len(group)]),
            kind=np.array([QUESTION_TYPES.index(group[0].kind)]),
            sign=np.array([-1 if group[0].negated else 1]),
        )


def _parts(c: Comparison, without: Sequence[str]) -> tuple[Parts, tuple[str, ...]]:
    n = len(c.sentences)
    rows = {"whole": 1, "sentence": n, "link": n * (n - 1) // 2, "pair": len(c.word)}
    tables, names = {}, []
    for kind, functions in FEATURES.items():
        found = [entry for function in functions for entry in function(c)]
        columns = {name: v for name, v in found if name.partition(".")[0] not in without}
        table = np.array(list(columns.values()), dtype=np.float32)
        tables[kind] = np.ascontiguousarray(table.reshape(len(columns), rows[kind]).T)
        halves = ("[question]", "[option]") if kind == "pair" else ("",)
        names += [name + half for half in halves for name in columns]
    paired, pair_word = np.unique(c.word, return_inverse=True)
    first_pair = np.searchsorted(c.text.sentence[c.target], c.sentences)
    parts = Parts(
        **tables,
        words=np.array([len(paired)]),
        first_sentence=np.array([0, n]),
        first_link=np.array([0, rows["link"]]),
        first_pair=np.append(first_pair, len(c.word)),
        pair_word=pair_word,
        pair_target=c.target,
        pair_half=c.in_option[c.word].astype(np.int64),
    )
    return parts, tuple(names)
