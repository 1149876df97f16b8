"""A parser's two stages: a `Tree` finds the heads, and a `Chain` names the relations.

As in McDonald, Lerman and Pereira (2006), the dependents of each word are tagged as one chain, so
that a relation can depend on the one before. A sentence is any object with the lists `words` and
`tags`, and for training `heads` and `relations`.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from numbers import Integral
from typing import Any, Self

import numpy as np

from latent_svm.estimator import LatentSSVM
from latent_svm.io.tagged.column_file import Sentence
from latent_svm.kernels.arrays import Array, Mask
from latent_svm.models.chain.model import Chain
from latent_svm.models.tree import Tree
from latent_svm.parser.projections import Projections
from latent_svm.tagger import ScaledVectors
from latent_svm.text import ArcFeatures, dependents_of, projective_heads, relation_features
from latent_svm.text.heads import node_in_cycle
from latent_svm.tuning import svm_for

Vectors = Sequence[Array] | None  # for each sentence a row a word, if there is an encoder

MOST_WORDS = 2000  # in a sentence
DECODERS = ("auto", "eisner", "chu-liu-edmonds")
UNNAMED = ("_", None)  # relations and tags
# Eisner's algorithm loses every arc that crosses. It gains about 1% of the others, and the other
# decoder finds only some of those that cross.
_MOST_CROSSING = 0.02


def checked_sentences(sentences: Any, name: str, with_trees: bool) -> list[Any]:
    """Give the sentences as a list, or raise ValueError for the first that a parser cannot use."""
    if isinstance(sentences, str) or not np.iterable(sentences):
        raise ValueError(f"{name} must be a list of sentences, such as read_conllu gives.")
    listed = [s if with_trees else _with_blank_tags(s) for s in sentences]
    if with_trees and not listed:
        raise ValueError(f"{name} holds no sentence.")
    for i, sentence in enumerate(listed):
        if fault := _sentence_fault(sentence, with_trees):
            raise ValueError(f"{name}[{i}] {fault}")
    return listed


def lacks_tags(sentence: Any) -> bool:
    return set(sentence.tags) == {"_"}


def _with_blank_tags(sentence: Any) -> Any:
    """Give `_` for tags to a list of words, or to a sentence whose tags are absent or all None."""
    is_list = isinstance(sentence, list | tuple) and not hasattr(sentence, "words")
    words = sentence if is_list else getattr(sentence, "words", None)
    tags = getattr(sentence, "tags", None)
    is_blank = tags is None or (np.iterable(tags) and all(tag is None for tag in tags))
    if is_blank and isinstance(words, list | tuple):
        return Sentence(list(words), ["_"] * len(words), getattr(sentence, "columns", []))
    return sentence


def _sentence_fault(sentence: Any, with_tree: bool) -> str | None:
    fields = ("words", "tags", "heads", "relations")[: 4 if with_tree else 2]
    for field in fields:
        values: Any = getattr(sentence, field, None)
        if isinstance(values, str) or not hasattr(values, "__len__"):
            return f"has no list .{field}; give sentences such as read_conllu gives."
        if len(values) != len(sentence.words):
            return f"has {len(sentence.words)} words, but {len(values)} {field}."
    count = len(sentence.words)
    if not 0 < count <= MOST_WORDS:
        return f"has {count:,} words; a sentence must have from 1 to {MOST_WORDS:,}."
    named = [name for name in sentence.relations if name is not None] if with_tree else []
    if not all(isinstance(text, str) for text in (*sentence.words, *sentence.tags, *named)):
        return "has a word, a tag or a relation that is not a string."
    if with_tree and lacks_tags(sentence):
        return "has no part-of-speech tags, which training needs; a Tagger can give them."
    if with_tree and (fault := tree_fault(list(sentence.heads))):
        return f"cannot be used at word {fault[0]}: {fault[1]}"
    return None


def tree_fault(heads: Sequence[Any]) -> tuple[int, str] | None:
    """Give the number of a word that keeps these heads from being a tree, and the reason."""
    for word, head in enumerate(heads, 1):
        if head is None:
            return word, "the word has no head; add it, or use predict, which needs none."
        if not isinstance(head, Integral) or not 0 <= int(head) <= len(heads):
            return word, f"the head is {head!r:.20}; write a word's number, or 0 for the root."
    if (word := node_in_cycle(np.array([-1, *heads]))) >= 0:
        return word, f"the heads form a cycle through word {word}; they must form a tree."
    for word in [word for word, head in enumerate(heads, 1) if head == 0][1:]:
        return word, "this is the sentence's second word with the head 0; only one may be the root."
    return None


def crossing_arcs(sentences: Sequence[Any]) -> int:
    """Count the heads that must change for all these trees to be projective."""
    return sum(int(np.not_equal(s.heads, projective_heads(s.heads)).sum()) for s in sentences)


def right_arcs(gold: Sequence[Any], parses: Sequence[Any]) -> tuple[Mask, Mask]:
    """Tell for each word whether its head is right, and whether its relation is right too.

    Punctuation counts, and a relation's subtype does not, as in the CoNLL 2018 task.
    """
    attached = np.equal([h for s in gold for h in s.heads], [h for s in parses for h in s.heads])
    return attached, attached & np.equal(_without_subtypes(gold), _without_subtypes(parses))


def _without_subtypes(sentences: Sequence[Any]) -> list[str]:
    return [str(name).partition(":")[0] for sentence in sentences for name in sentence.relations]


@dataclass(frozen=True)
class TrainingArcs:
    """The training sentences as a `Tree` takes them."""

    tree: Tree
    features: ArcFeatures
    X: list[Any]
    y: list[list[int]]
    encoder: ScaledVectors | None = None
    projections: Projections | None = None

    @classmethod
    def of(cls, parser: Any, sentences: Sequence[Any]) -> Self:
        if parser.decoder not in DECODERS:
            raise ValueError(f"decoder must be one of {list(DECODERS)}, not {parser.decoder!r}.")
        words = sum(len(sentence.words) for sentence in sentences)
        projective = parser.decoder == "eisner" or (
            parser.decoder == "auto" and crossing_arcs(sentences) <= _MOST_CROSSING * words
        )
        y = [projective_heads(s.heads) if projective else list(s.heads) for s in sentences]
        features = ArcFeatures(parser.candidates, parser.hash_size)
        X, texts = features.fit_transform(sentences, y), [s.words for s in sentences]
        if (encoder := ScaledVectors.learned(texts, parser)) is None:
            return cls(Tree(projective), features, X, y)
        vectors = encoder.of(texts, cached=True)
        projections = Projections.learned(vectors, X, y)
        X = projections.with_products(X, vectors)
        return cls(Tree(projective), features, X, y, encoder, projections)

    def to_score(self, sentences: Sequence[Any]) -> tuple[Any, Any]:
        """Give X and y for other sentences, whose candidates are chosen without their heads."""
        X = self.features.transform(sentences)
        if self.projections:
            X = self.projections.with_products(X, self._vectors(sentences))
        return X, [sentence.heads for sentence in sentences]

    def relation_vectors(self, sentences: Sequence[Any]) -> list[Array] | None:
        """Give what a `Labeller` learns from besides the templates, if there is an encoder."""
        if self.projections is None:
            return None
        trees = [sentence.heads for sentence in sentences]
        return list(map(self.projections.for_relations, self._vectors(sentences), trees))

    def _vectors(self, sentences: Sequence[Any]) -> list[Array]:
        assert self.encoder is not None
        return self.encoder.of([sentence.words for sentence in sentences], cached=True)


@dataclass(frozen=True)
class Labeller:
    """Only the root's dependent gets `root`. With fewer than two other names there is no `svm`."""

    svm: LatentSSVM | None
    root: str
    commonest: str

    @classmethod
    def trained(cls, parser: Any, sentences: Sequence[Any], vectors: Vectors) -> Self:
        X, y = [], []
        for k, sentence in enumerate(sentences):
            for siblings, rows in _chains(
                sentence, sentence.heads, vectors[k] if vectors else None
            ):
                names = [sentence.relations[word - 1] for word in siblings]
                X.append([r for r, name in zip(rows, names, strict=True) if name not in UNNAMED])
                y.append([name for name in names if name not in UNNAMED])
        others = Counter(name for names in y for name in names)
        tops = (sentence.relations[list(sentence.heads).index(0)] for sentence in sentences)
        roots = Counter(name for name in tops if name not in UNNAMED)
        svm = None
        if len(others) > 1:
            # Every word has one feature for its tag, whose weights act as an intercept.
            chain = Chain(scheme="none", seen_pairs_only=True, fit_intercept=False)
            svm = svm_for(parser, chain, parser.relation_C).fit(X, y)
        return cls(
            svm,
            max(roots, key=roots.__getitem__, default="root"),
            max(others, key=others.__getitem__, default="dep"),
        )

    def label(
        self, sentences: Sequence[Any], trees: Sequence[list[int]], vectors: Vectors
    ) -> list[list[str]]:
        """Name the relation of each word to its head in these trees."""
        relations = [[self.commonest if head else self.root for head in heads] for heads in trees]
        chains = [
            (names, siblings, rows)
            for k, names in enumerate(relations)
            for siblings, rows in _chains(sentences[k], trees[k], vectors[k] if vectors else None)
        ]
        if self.svm is not None and chains:
            found = self.svm.predict([rows for _, _, rows in chains])
            for (names, siblings, _), labels in zip(chains, found, strict=True):
                for word, label in zip(siblings, labels, strict=True):
                    names[word - 1] = label
        return relations


def _chains(
    sentence: Any, heads: list[int], vectors: Array | None
) -> Iterator[tuple[list[int], list[Any]]]:
    """Yield the numbers and the features of the dependents of each word that has some."""
    rows: list[Any] = relation_features(sentence.words, sentence.tags, heads)
    if vectors is not None:
        rows = [dict.fromkeys(row, 1) | {"vector": v} for row, v in zip(rows, vectors, strict=True)]
    for siblings in filter(None, dependents_of(heads)[1:]):
        yield siblings, [rows[word - 1] for word in siblings]
