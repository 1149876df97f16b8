"""The scikit-learn estimator that parses sentences and raw text."""

import time
from collections.abc import Sequence
from functools import cache
from numbers import Real
from os import PathLike
from typing import Any, NamedTuple, Self, cast

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from latent_svm.estimator import LatentSSVM
from latent_svm.io.model_folders import SavedModel
from latent_svm.io.repeats import check_held_out
from latent_svm.io.tagged.conllu import ParsedSentence, with_tags, with_tree
from latent_svm.kernels.arrays import Array
from latent_svm.parser.front_end import FrontEnd
from latent_svm.parser.projections import Projections
from latent_svm.parser.raw_text import TextParse
from latent_svm.parser.storage import check_parser, pack_parser, restore_fit
from latent_svm.parser.trees import (
    MOST_WORDS,
    UNNAMED,
    Labeller,
    TrainingArcs,
    checked_sentences,
    lacks_tags,
    right_arcs,
)
from latent_svm.segmenter import TextSentence, checked_texts
from latent_svm.tagger import ScaledVectors, open_encoder
from latent_svm.text import ArcFeatures
from latent_svm.tuning import (
    Hooks,
    OuterLearner,
    TunedFit,
    Tuning,
    TuningData,
    c_values,
    fit_best_c,
    opened_model,
    restored_estimator,
    save_as_model,
    svm_for,
)

_BATCH = 500  # sentences whose features are held at once


class _OtherSteps(NamedTuple):
    """What a parser learns besides the heads."""

    labeller: Labeller
    front_end: FrontEnd
    tags: frozenset[str]
    seconds: dict[str, float]


class Parser(BaseEstimator):  # type: ignore[misc]
    """A dependency parser for raw text, or for sentences of words, in any language.

    A `Tree` finds the heads, and a `Chain` names the relations. From the same treebank it learns
    to cut text and to tag parts of speech. It is what ``lsvm train parsing`` trains.

    A sentence for training has the lists ``words``, ``tags``, ``heads`` and ``relations``,
    as those of `latent_svm.io.read_conllu` do. It may have up to 2,000 words. There is no y.

    Parameters
    ----------
    C : float or sequence of float, default=0.01
        That of the heads, as for `LatentSSVM`. Several values are chosen among as for `Tagger`,
        by the share of right heads.
    relation_C : float, default=0.1
        That of the relations.
    encoder, layer, device
        As for `Tagger`. The encoder's vectors serve the tags, the heads and the relations.
    decoder : {"auto", "eisner", "chu-liu-edmonds"}, default="auto"
        Eisner's algorithm allows no arcs that cross. "auto" takes it unless more than 2% of the
        training arcs do.
    candidates, hash_size
        As for `latent_svm.text.ArcFeatures`.
    tol, max_iter, n_jobs, random_state
        As for `LatentSSVM`.

    Attributes
    ----------
    C_, tuning_
        As for `Tagger`.
    decoder_ : str
        The decoder in use.

    Examples
    --------
    >>> from types import SimpleNamespace
    >>> from latent_svm import Parser
    >>> tags, relations = ["DET", "NOUN", "VERB"], ["det", "nsubj", "root"]
    >>> known = SimpleNamespace(
    ...     words=["the", "dog", "ran"], tags=tags, heads=[2, 3, 0], relations=relations
    ... )
    >>> new = SimpleNamespace(words=["a", "cat", "slept"], tags=tags)
    >>> (parse,) = Parser().fit([known]).predict([new])
    >>> parse.heads, parse.relations
    ([2, 3, 0], ['det', 'nsubj', 'root'])
    """

    features_: ArcFeatures
    fit_: TunedFit  # of the heads
    labeller_: Labeller
    tags_: frozenset[str]  # that training saw
    front_end_: FrontEnd | None  # a parser that 0.2.0 stored has none
    projections_: Projections | None  # of an encoder's vectors
    seconds_: dict[str, float]  # that training spent on each step after the heads

    def __init__(
        self,
        C: float | Sequence[float] = 0.01,
        *,
        relation_C: float = 0.1,
        encoder: str | PathLike[str] | None = None,
        layer: int | None = None,
        device: str = "auto",
        decoder: str = "auto",
        candidates: int = 10,
        hash_size: int | None = None,
        tol: float = 0.05,
        max_iter: int = 1000,
        n_jobs: int | None = None,
        random_state: int | np.random.RandomState | None = 0,
    ) -> None:
        self.C = C
        self.relation_C = relation_C
        self.encoder = encoder
        self.layer = layer
        self.device = device
        self.decoder = decoder
        self.candidates = candidates
        self.hash_size = hash_size
        self.tol = tol
        self.max_iter = max_iter
        self.n_jobs = n_jobs
        self.random_state = random_state

    @property
    def C_(self) -> float:
        return self.fit_.svm.C

    @property
    def tuning_(self) -> Tuning | None:
        return self.fit_.tuning

    @property
    def decoder_(self) -> str:
        return "eisner" if self.fit_.svm.model_.projective else "chu-liu-edmonds"

    @property
    def vectors_(self) -> ScaledVectors | None:
        return self.front_end_.encoder if self.front_end_ else None

    def fit(self, X: Any, y: None = None, *, dev: Any = None, hooks: Hooks | None = None) -> Self:
        """Learn the heads, and then the relations, the tags and the boundaries.

        Parameters
        ----------
        X : sequence
            The sentences. Each word needs a head. A relation that is ``_`` or None is not learned.
        y : None
            There is none, since the sentences hold their trees.
        dev : sequence, optional
            Sentences to choose C by. They are refused if they repeat X.
        hooks : object, optional
            How the command shows progress and runs a curriculum. In Python, use `learner`.

        Returns
        -------
        Parser
            This estimator. If the fit fails or is interrupted, it is left as it was.
        """
        _refuse_y(y)
        splits = self._checked(train=X, dev=dev)
        arcs, fit = self._fit_heads(splits, hooks or Hooks())
        self._keep(arcs, fit, self._fit_others(splits["train"], arcs, hooks or Hooks()))
        return self

    def _checked(self, **given: Any) -> dict[str, list[Any]]:
        c_values(self.C)
        if not isinstance(self.relation_C, Real) or not 0 < self.relation_C < np.inf:
            raise ValueError(f"relation_C must be a positive number, not {self.relation_C!r}.")
        splits = {
            split: checked_sentences(sentences, "X" if split == "train" else split, True)
            for split, sentences in given.items()
            if sentences is not None or split == "train"
        }
        for split, sentences in list(splits.items())[1:]:
            _check_tags(_tags_in(splits["train"]), sentences, split)
        check_held_out({split: _keys(sentences) for split, sentences in splits.items()})
        return splits

    def _fit_heads(
        self, splits: dict[str, list[Any]], hooks: Hooks
    ) -> tuple[TrainingArcs, TunedFit]:
        train = splits["train"]
        arcs = TrainingArcs.of(self, train)
        dev = arcs.to_score(splits["dev"]) if "dev" in splits else None

        def score(svm: LatentSSVM, rows: Array | None) -> float:
            held = [] if rows is None else [train[i] for i in rows]
            return svm.score(*(dev or arcs.to_score(held)))

        data = TuningData(arcs.X, arcs.y, dev, score, _keys(train))
        return arcs, fit_best_c(svm_for(self, arcs.tree), self.C, data, hooks)

    def _fit_others(self, train: Sequence[Any], arcs: TrainingArcs, hooks: Hooks) -> _OtherSteps:
        began = time.perf_counter()
        labeller = Labeller.trained(self, train, arcs.relation_vectors(train))
        labelled, front_end = time.perf_counter(), FrontEnd.trained(self, train, hooks)
        seconds = {"relations": labelled - began, "words and tags": time.perf_counter() - labelled}
        return _OtherSteps(labeller, front_end, _tags_in(train), seconds)

    def _keep(self, arcs: TrainingArcs, fit: TunedFit, others: _OtherSteps) -> None:
        self.features_, self.projections_, self.fit_ = arcs.features, arcs.projections, fit
        self.labeller_, self.front_end_, self.tags_, self.seconds_ = others

    def learner(self, X: Any, *, dev: Any = None, test: Any = None) -> OuterLearner:
        """Bind the data for ``curricula.train``, which leaves this parser fitted.

        The curriculum applies to the heads, with the middle value of C. All else is learned
        from all the sentences.

        Parameters
        ----------
        X : sequence
            As for `fit`.
        dev, test : sequence, optional
            Sentences to evaluate on during training. Their ``accuracy`` is that of the heads.

        Returns
        -------
        learner
            An object that follows the learner protocol of ``curricula``. A sample is a sentence.
        """
        splits = self._checked(train=X, dev=dev, test=test)
        train = splits.pop("train")
        arcs = TrainingArcs.of(self, train)
        rest = cache(lambda: self._fit_others(train, arcs, Hooks()))
        others = {split: arcs.to_score(sentences) for split, sentences in splits.items()}
        svm = svm_for(self, arcs.tree)
        inner = svm.learner(arcs.X, arcs.y, dev=others.get("dev"), test=others.get("test"))
        return OuterLearner(inner, self, lambda svm: self._keep(arcs, TunedFit(svm), rest()))

    def predict(self, X: Any, *, hooks: Hooks | None = None) -> list[ParsedSentence]:
        """Parse each sentence. Only its ``words`` and ``tags`` are looked at.

        Parameters
        ----------
        X : sequence
            The sentences. One that has no tags, or is a plain list of words, gets the parser's own.
            They are refused if most of their tags did not occur in training.
        hooks : object, optional
            How the command shows progress.

        Returns
        -------
        list of sentences
            New ones, with ``heads`` and ``relations`` as `latent_svm.io.read_conllu` gives them.
        """
        check_is_fitted(self, "labeller_")
        sentences = checked_sentences(X, "X", False)
        _check_tags(self.tags_, [s for s in sentences if not lacks_tags(s)], "these sentences")
        parses: list[ParsedSentence] = []
        starts = range(0, len(sentences), _BATCH)
        for start in (hooks or Hooks()).track(starts, len(starts), "Parsing"):
            parses += self._parsed(sentences[start : start + _BATCH])
        return parses

    def _parsed(self, batch: list[Any]) -> list[ParsedSentence]:
        vectors, of_relations = None, None
        if encoder := self.front_end_ and self.front_end_.encoder:
            encoder.open(self)
            vectors = encoder.of([sentence.words for sentence in batch], cached=False)
        if untagged := [k for k, sentence in enumerate(batch) if lacks_tags(sentence)]:
            words = [list(batch[k].words) for k in untagged]
            tags = self._front_end().tag(words, vectors and [vectors[k] for k in untagged])
            for k, own in zip(untagged, tags, strict=True):
                batch[k] = with_tags(batch[k], own)
        X = self.features_.transform(batch)
        if self.projections_ and vectors:
            X = self.projections_.with_products(X, vectors)
        trees = [heads.tolist() for heads in self.fit_.svm.predict(X)]
        if self.projections_ and vectors:
            of_relations = list(map(self.projections_.for_relations, vectors, trees))
        return list(map(with_tree, batch, trees, self.labeller_.label(batch, trees, of_relations)))

    def _front_end(self) -> FrontEnd:
        if self.front_end_ is None:
            raise ValueError(
                "This parser was stored by release 0.2.0 and has no tagger, so it reads only words "
                "with their part-of-speech tags; give those, as in CoNLL-U, or train it again."
            )
        return self.front_end_

    def parse(self, texts: Any, *, hooks: Hooks | None = None) -> list[list[TextParse]]:
        """Cut each text into sentences and words, tag them and parse them.

        Parameters
        ----------
        texts : sequence of str
            The texts. No sentence goes past a blank line, and one of over 2,000 words is divided.
        hooks : object, optional
            How the command shows progress.

        Returns
        -------
        list of lists of sentences
            Each has the lists ``words``, ``offsets``, ``tags``, ``heads`` and ``relations``. A
            word's offsets are its start and end in the text. The words of a token that does not
            spell them, as "de" and "el" of "del", share that token's.
        """
        check_is_fitted(self, "labeller_")
        segmenter = self._front_end().segmenter
        cut = [segmenter.split(text, MOST_WORDS) for text in checked_texts(texts)]
        parses = iter(self.predict([s.words for sentences in cut for s in sentences], hooks=hooks))

        def parsed(sentence: TextSentence, tree: Any) -> TextParse:
            return TextParse(tree.words, sentence.offsets, tree.tags, tree.heads, tree.relations)

        return [[parsed(sentence, next(parses)) for sentence in sentences] for sentences in cut]

    def score(self, X: Any, y: None = None) -> float:
        """Measure the labelled attachment score (LAS), as the CoNLL 2018 task does.

        Parameters
        ----------
        X, y
            As for `fit`. A word whose relation is not given needs only the right head.

        Returns
        -------
        float
            The share of words with the right head and relation.
        """
        _refuse_y(y)
        gold = checked_sentences(X, "X", True)
        attached, named = right_arcs(gold, self.predict(gold))
        unnamed = [name in UNNAMED for sentence in gold for name in sentence.relations]
        return float(np.where(unnamed, attached, named).mean())

    def save(self, folder: str | PathLike[str]) -> None:
        """Write the parser, without pickle, for `load`, ``lsvm predict`` and ``lsvm eval``.

        Parameters
        ----------
        folder : path
            A new or empty folder, or one that holds an earlier parser.
        """
        check_is_fitted(self, "labeller_")
        save_as_model(folder, "parsing", self.fit_, *pack_parser(self))

    @classmethod
    def load(
        cls,
        folder: str | PathLike[str],
        *,
        encoder: str | PathLike[str] | None = None,
        device: str = "auto",
    ) -> Self:
        """Read what `save` or ``lsvm train parsing`` wrote.

        Parameters
        ----------
        folder : path
            The saved parser.
        encoder, device
            As for `Tagger.load`.

        Returns
        -------
        Parser
            The fitted estimator.
        """
        with opened_model(folder, "parsing", check_parser) as saved:
            parser = unpack_parser(saved, cls)
        open_encoder(parser, encoder, device)
        return cast(Self, parser)


def _refuse_y(y: Any) -> None:
    if y is not None:
        raise ValueError("A Parser takes no y; give each sentence its .heads and .relations.")


def _keys(sentences: Sequence[Any]) -> list[tuple[str, ...]]:
    return [tuple(sentence.words) for sentence in sentences]


def _tags_in(sentences: Sequence[Any]) -> frozenset[str]:
    return frozenset(tag for sentence in sentences for tag in sentence.tags)


def _check_tags(known: frozenset[str], sentences: Sequence[Any], name: str) -> None:
    unseen = [tag for sentence in sentences for tag in sentence.tags if tag not in known]
    if 2 * len(unseen) > sum(len(sentence.tags) for sentence in sentences):
        raise ValueError(
            f"Most part-of-speech tags of {name}, such as {unseen[0]!r}, did not occur in "
            "training; give tags of the same kind, which CoNLL-U has in column 4."
        )


def unpack_parser(saved: SavedModel, kind: type[Parser] = Parser) -> Parser:
    """Undo `pack_parser`."""
    parser: Parser = restored_estimator(kind, saved)
    restore_fit(parser, saved)
    return parser
