"""Checking a tagger's data, and training its chains with their curves of confidence."""

import copy
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Self

import numpy as np

from latent_svm.estimator import LatentSSVM
from latent_svm.inputs.sentence_rows import SentenceRows
from latent_svm.io.repeats import check_held_out
from latent_svm.kernels.arrays import Array, Floats
from latent_svm.tagger.deferred import Deferred
from latent_svm.tagger.encoding import (
    Columns,
    KnownValues,
    TagEncoding,
    Tags,
    TrainedChain,
    columns_of,
    in_scheme,
    is_large,
    scheme_of,
    tags_for,
)
from latent_svm.tagger.entities import STANDARD_CURVE, fitted_curve
from latent_svm.tagger.scores import main_score
from latent_svm.tagger.vectors import ScaledVectors
from latent_svm.tuning import Hooks, Search, TunedFit, TuningData, fit_best_c, held_out_by, svm_for
from latent_svm.tuning.search import FEWEST_TO_HOLD_OUT

Split = tuple[list[Columns], Tags]
# With an encoder's vectors, rough and warm fits are less accurate, and the scores are often level.
_WITH_VECTORS = Search(head_start=0.003, ends_warm=False)


@dataclass(frozen=True)
class TaggedData:
    """Checked sentences and tags. Those of `taught` were tagged by another tagger."""

    splits: Mapping[str, Split]
    known: KnownValues
    scheme: str | None
    taught: Split = ([], [])

    @classmethod
    def checked(cls, tagger: Any, **given: Any) -> Self:
        """Check train, and that the other splits are like it but do not repeat it."""
        splits = {}
        for split, pair in given.items():
            if pair is None:
                continue
            if not isinstance(pair, tuple | list) or len(pair) != 2:
                raise ValueError(f"{split} must be a pair (X, y).")
            owner = "" if split == "train" else f"{split}'s "
            sentences = columns_of(pair[0], f"{owner}X")
            splits[split] = sentences, tags_for(sentences, pair[1], tagger.missing, f"{owner}y")
        known = KnownValues.of(*splits["train"])
        for split, (sentences, y) in list(splits.items())[1:]:
            known.check_tags(y, split)
            if not known.are_in(sentences):
                raise ValueError(f"{split} lacks the values that X has besides the words.")
        check_held_out({split: _keys(sentences) for split, (sentences, _) in splits.items()})
        return cls(splits, known, scheme_of(splits["train"][1], tagger.scheme))

    @property
    def words(self) -> list[Sequence[str]]:
        """The words of each training sentence."""
        return [words for words, *_ in self.splits["train"][0]]

    def taught_by(self, teacher: TrainedChain, unlabelled: Sequence[Columns]) -> Self:
        """Add these sentences with the teacher's tags, except any that a split has already."""
        labelled = {key for sentences, _ in self.splits.values() for key in _keys(sentences)}
        keys = dict.fromkeys(_keys(unlabelled))
        new: list[Columns] = [[key] for key in keys if key and key not in labelled]
        if not new:
            raise ValueError("The unlabelled text has no sentence that the labelled data lacks.")
        return replace(self, taught=(new, teacher.tag(new, self.scheme, cached=True)))


def fit_chains(
    tagger: Any, data: TaggedData, vectors: ScaledVectors | None, hooks: Hooks
) -> tuple[TunedFit, list[TrainedChain]]:
    """Train a chain on all columns and, if there are several, another on the words alone."""
    columns = len(data.known.others)
    encoding, inputs = _encoded(data, columns, vectors)
    fit, chain, score = _fit_chain(tagger, data, encoding, inputs, hooks)
    if not columns:
        return replace(fit, svm=chain.svm), [chain]
    # A second fit can begin from the first one's constraints if it has the same weights.
    is_warm = not (vectors or fit.curriculum or fit.svm.model.seen_pairs_only)
    encoding, inputs = encoding.of_words(inputs) if is_warm else _encoded(data, 0, vectors)
    their_fit, from_words, their_score = _fit_chain(
        tagger, data, encoding, inputs, hooks, fit.svm.C, fit.svm if is_warm else None
    )
    if "dev" in data.splits and their_score >= score:
        return replace(their_fit, svm=from_words.svm, tuning=fit.tuning), [from_words]
    return replace(fit, svm=chain.svm), [chain, from_words]


def _encoded(
    data: TaggedData, columns: int, vectors: ScaledVectors | None
) -> tuple[TagEncoding, list[Any]]:
    """Give the encoding, and X for train with what was taught and, if there is one, for dev."""
    sentences = [*data.splits["train"][0], *data.taught[0]]
    encoding, X = TagEncoding.learned(sentences, columns, data.scheme, vectors)
    return encoding, [X, encoding.inputs(data.splits["dev"][0])] if "dev" in data.splits else [X]


def _fit_chain(
    tagger: Any,
    data: TaggedData,
    encoding: TagEncoding,
    encoded: list[Any],
    hooks: Hooks,
    C: float | None = None,
    start: LatentSSVM | None = None,
) -> tuple[TunedFit, TrainedChain, float]:
    """Train a chain on what `_encoded` gave, from any fit `start`. Its score is NaN without dev.

    Without `C` the tagger's values are tried.
    """
    (labelled, gold), scheme = data.splits["train"], data.scheme
    X, gold = encoded[0], [*gold, *data.taught[1]]
    learned = encoding.learned_scheme(gold)
    y, dev = in_scheme(gold, learned), None
    if "dev" in data.splits:
        dev = encoded[1], in_scheme(data.splits["dev"][1], learned)
    judged = {}  # for each C, the arguments of `fitted_curve`

    def score(svm: LatentSSVM, rows: Array | None) -> float:
        if rows is not None:
            inputs, tags = _take(X, rows), [gold[i] for i in rows]
        elif dev is not None:
            inputs, tags = dev[0], list(data.splits["dev"][1])
        if all(tag is None for sentence in tags for tag in sentence):
            raise ValueError("The sentences held out to choose C have no tags; give dev.")
        judged[svm.C] = copy.copy(svm), inputs, tags, rows is None
        return main_score(tags, in_scheme(svm.predict(inputs), scheme), scheme)

    svm = copy.copy(start) if start else svm_for(tagger, encoding.chain(y, learned), C)
    svm.set_params(warm_start=hooks.curriculum is None)  # which also keeps the constraints
    samples = TuningData(X, y, dev, score, _keys(labelled))
    search = _WITH_VECTORS if encoding.vectors else Search(rough_fits=is_large(labelled))
    fit = fit_best_c(svm, C or tagger.C, samples, hooks, search)
    fit.svm.set_params(warm_start=False)
    if dev is None:
        on_dev = np.nan
    elif fit.tuning and not fit.curriculum:  # the search has scored this very fit
        on_dev = max(fit.tuning.scores)
    else:
        on_dev = score(fit.svm, None)
    if fit.svm.C in judged:
        curve = Deferred(job=partial(fitted_curve, *judged[fit.svm.C]))
    else:
        last = svm if fit.curriculum else copy.copy(fit.svm).set_params(warm_start=True)
        curve = curve_by_refitting(last.set_params(C=fit.svm.C), X, y, labelled)
    return fit, TrainedChain.compacted(fit.svm, encoding, curve), on_dev


def curve_by_refitting(
    svm: LatentSSVM, X: Any, y: Tags, labelled: Sequence[Columns], by_learner: bool = False
) -> Deferred[Floats]:
    """Calibrate by one more fit, with a tenth of the `labelled` sentences held out.

    They are the first of X. If they are too few for that, the curve is the standard one. A chain
    that a learner trained is calibrated `by_learner`, since a rough fit's leads depend on its way.
    """

    def refit() -> Floats:
        keys = _keys(labelled)
        if len(set(keys)) < FEWEST_TO_HOLD_OUT:
            return STANDARD_CURVE
        rows, weights = np.flatnonzero(held_out_by(keys)), np.ones(len(y))
        weights[rows] = 0
        fitted = copy.copy(svm)
        if by_learner:
            fitted.set_params(warm_start=False).learner(X, y).converge(weights)
        else:
            fitted.fit(X, y, weights)
        return fitted_curve(fitted, _take(X, rows), [y[i] for i in rows.tolist()], is_dev=False)

    return Deferred(job=refit)


def _take(X: Any, rows: Array) -> Any:
    return X.take(rows) if isinstance(X, SentenceRows) else [X[i] for i in rows]


def _keys(sentences: Sequence[Columns]) -> list[tuple[str, ...]]:
    return [tuple(words) for words, *_ in sentences]
