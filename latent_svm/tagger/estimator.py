"""The scikit-learn estimator that tags lists of words, and finds the entities of raw text."""

import copy
import warnings
from collections.abc import Sequence
from functools import partial
from os import PathLike
from typing import Any, Self, cast

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from latent_svm.estimator import LatentSSVM
from latent_svm.io.model_folders import SavedModel
from latent_svm.kernels.arrays import Array
from latent_svm.predictions import PredictionList
from latent_svm.segmenter import Segmenter, checked_texts
from latent_svm.tagger.deferred import Deferred
from latent_svm.tagger.encoding import (
    Columns,
    KnownValues,
    TagEncoding,
    TrainedChain,
    columns_of,
    in_scheme,
    tags_for,
)
from latent_svm.tagger.entities import Entity, fitted_curve
from latent_svm.tagger.scores import TagLearner, main_score
from latent_svm.tagger.storage import check_tagger, pack_tagger, restore_fit
from latent_svm.tagger.training import TaggedData, curve_by_refitting, fit_chains
from latent_svm.tagger.vectors import EncoderRecord, ScaledVectors, open_encoder
from latent_svm.text.schemes import spans_of
from latent_svm.tuning import (
    Hooks,
    TunedFit,
    Tuning,
    c_values,
    opened_model,
    restored_estimator,
    save_as_model,
)


class Tagger(BaseEstimator):  # type: ignore[misc]
    """A tag for each word: named entities, chunks or parts of speech, in any language.

    It is a `Chain` over the features of `latent_svm.text.token_features` and, if you name an
    encoder, its vectors. It is what ``lsvm train tagging`` trains.

    X is a list of sentences, each a list of words. In place of a word there may be a tuple of the
    word and other values, such as its part of speech. A second chain is then trained on the words
    alone, for text that lacks those values. y has a list of tags for each sentence.

    Parameters
    ----------
    C : float or sequence of float, default=(0.03, 0.1, 0.3)
        As for `LatentSSVM`. Of several values, `fit` takes the one with the best `score` on
        ``dev``, or else on a tenth of the sentences that it holds out to choose by. With fewer
        than 30 different sentences it takes the middle one. With 150,000 tokens or more and no
        encoder, each value after the smallest is scored on a rough fit, which is finished only if
        it leads. With an encoder, another value must lead the middle one by 0.003.
    encoder : str or path, optional
        A pretrained Hugging Face encoder: its name on the hub, or its folder. It stays frozen, and
        needs the extra ``nlp``. A fitted tagger refuses any other, or another revision.
    layer : int, optional
        The encoder's layer to read, from 1. By default it is two thirds of the way up.
    device : {"auto", "cpu", "cuda", "mps"}, default="auto"
        Where the encoder runs. "auto" takes CUDA if it is present.
    scheme : {"auto", "none", "IOB1", "BIO", "BIOES", "BILOU", "BMES"}, default="auto"
        How the tags mark spans. Predictions are always legal in it. "auto" recognises it from y.
    missing : label, "auto" or None, default="auto"
        As for `Chain`: None marks a word whose tag is not known, and by default so do -100 and "".
    tol, max_iter, n_jobs, random_state
        As for `LatentSSVM`.

    Attributes
    ----------
    C_ : float
        The value in use.
    tuning_ : record or None
        If C was chosen, the values ``C`` that were tried, their ``scores``, and ``on`` what data.
    scheme_ : str or None
        The scheme in use.
    classes_ : ndarray
        The tags that training saw, sorted.
    encoder_ : record or None
        The ``name``, ``revision`` and ``layer`` of the encoder in use.

    Examples
    --------
    >>> from latent_svm import Tagger
    >>> X = [["Ada", "Byron", "wrote"], ["then", "Tom", "ran"]]
    >>> tagger = Tagger().fit(X, [["B-PER", "I-PER", "O"], ["O", "B-PER", "O"]])
    >>> tagger.predict([["Tom", "ran"]])
    [['B-PER', 'O']]
    """

    chains_: list[TrainedChain]  # the first reads the most columns
    known_: KnownValues
    scheme_: str | None
    fit_: TunedFit  # of the first chain
    deferred_segmenter_: Deferred[Segmenter]

    def __init__(
        self,
        C: float | Sequence[float] = (0.03, 0.1, 0.3),
        *,
        encoder: str | PathLike[str] | None = None,
        layer: int | None = None,
        device: str = "auto",
        scheme: str = "auto",
        missing: Any = "auto",
        tol: float = 0.1,
        max_iter: int = 1000,
        n_jobs: int | None = None,
        random_state: int | np.random.RandomState | None = 0,
    ) -> None:
        self.C = C
        self.encoder = encoder
        self.layer = layer
        self.device = device
        self.scheme = scheme
        self.missing = missing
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
    def classes_(self) -> Array:
        return np.array(self.known_.tags)

    @property
    def encoder_(self) -> EncoderRecord | None:
        return None if self.vectors_ is None else self.vectors_.record

    @property
    def vectors_(self) -> ScaledVectors | None:
        return self.chains_[0].vectors

    @property
    def segmenter_(self) -> Segmenter:
        return self.deferred_segmenter_.get()

    def fit(
        self,
        X: Any,
        y: Any,
        *,
        dev: tuple[Any, Any] | None = None,
        unlabelled: Any = None,
        hooks: Hooks | None = None,
    ) -> Self:
        """Choose C, and train on all the sentences.

        Parameters
        ----------
        X, y : sequences
            For each sentence, its words and their tags.
        dev : tuple of (X, y), optional
            Sentences to choose C and calibrate by. They are refused if they repeat X.
        unlabelled : sequence, optional
            Raw texts, or lists of words. A tagger with the encoder tags them, and this one then
            learns from those tags and from y with no encoder, so that it is fast.
        hooks : object, optional
            How the command shows progress and runs a curriculum. In Python, use `learner`.

        Returns
        -------
        Tagger
            This estimator. If the fit fails or is interrupted, it is left as it was.
        """
        c_values(self.C)
        data, hooks = TaggedData.checked(self, train=(X, y), dev=dev), hooks or Hooks()
        segmenter = Deferred(job=partial(Segmenter.learned, data.words))
        if unlabelled is not None:
            sentences = self._unlabelled(unlabelled, data, segmenter.get())
            _, [teacher] = fit_chains(
                self, data, ScaledVectors.learned(data.words, self), Hooks(hooks.track)
            )
            fit, chains = fit_chains(self, data.taught_by(teacher, sentences), None, hooks)
        else:
            fit, chains = fit_chains(self, data, ScaledVectors.learned(data.words, self), hooks)
        self.fit_, self.chains_, self.deferred_segmenter_ = fit, chains, segmenter
        self.known_, self.scheme_ = data.known, data.scheme
        return self

    def _unlabelled(self, given: Any, data: TaggedData, segmenter: Segmenter) -> list[Columns]:
        if self.encoder is None:
            raise ValueError("Unlabelled text is tagged with an encoder; name one.")
        if data.known.others:
            raise ValueError(
                "Unlabelled text has only words; leave the other columns out of train."
            )
        if isinstance(given, str | bytes) or hasattr(given, "columns") or not np.iterable(given):
            raise ValueError("unlabelled must be a list of texts, or of lists of words.")
        sentences = []
        for item in given:
            sentences += (
                [s.words for s in segmenter.split(item)] if isinstance(item, str) else [item]
            )
        return columns_of(sentences, "unlabelled")

    def learner(
        self,
        X: Any,
        y: Any,
        *,
        dev: tuple[Any, Any] | None = None,
        test: tuple[Any, Any] | None = None,
    ) -> TagLearner:
        """Bind the data for ``curricula.train``, which leaves this tagger fitted.

        Of several values of C, the middle one is used. No second chain is trained.

        Parameters
        ----------
        X, y
            As for `fit`.
        dev, test : tuple of (X, y), optional
            Data to evaluate on during training, by ``accuracy`` and, for spans, ``f1``.

        Returns
        -------
        learner
            An object that follows the learner protocol of ``curricula``. A sample is a sentence.
        """
        c_values(self.C)
        data = TaggedData.checked(self, train=(X, y), dev=dev, test=test)
        (sentences, gold), columns = data.splits["train"], len(data.known.others)
        encoding, X = TagEncoding.learned(
            sentences, columns, data.scheme, ScaledVectors.learned(data.words, self)
        )
        inputs = {
            split: (X if split == "train" else encoding.inputs(of_split), tags)
            for split, (of_split, tags) in data.splits.items()
        }
        y = in_scheme(gold, encoding.learned_scheme(gold))
        segmenter = Deferred(job=partial(Segmenter.learned, data.words))

        def adopt(svm: LatentSSVM) -> None:
            if dev is None:
                curve = curve_by_refitting(svm, X, y, sentences, by_learner=True)
            else:
                curve = Deferred(
                    job=partial(fitted_curve, copy.copy(svm), *inputs["dev"], is_dev=True)
                )
            self.chains_ = [TrainedChain.compacted(svm, encoding, curve)]
            self.fit_, self.deferred_segmenter_ = TunedFit(self.chains_[0].svm), segmenter
            self.known_, self.scheme_ = data.known, data.scheme

        return TagLearner(self, encoding, inputs, adopt)

    def predict(self, X: Any) -> list[list[str]]:
        """Tag each word.

        Parameters
        ----------
        X : sequence
            For each sentence, its words.

        Returns
        -------
        list of lists of str
            The tags, in the scheme of training.
        """
        sentences = columns_of(X)
        return PredictionList(chain_for(self, sentences).tag(sentences, self.scheme_))

    def entities(self, texts: Any) -> list[list[Entity]]:
        """Find the entities of raw texts, which are cut into words as the training data was.

        Parameters
        ----------
        texts : sequence of str
            Texts of any length.

        Returns
        -------
        list of lists of records
            For each text its entities, in order. Each has a ``type``, a ``text``, and its ``start``
            and ``end`` as indices into the string that was passed. ``confidence`` is the
            probability that both its bounds and its type are right.
        """
        check_is_fitted(self, "chains_")
        if self.scheme_ is None:
            raise ValueError(
                "This tagger's tags mark no spans, so it finds no entities; use predict."
            )
        texts = checked_texts(texts)
        cut = [(i, s) for i, text in enumerate(texts) for s in self.segmenter_.split(text)]
        sentences = [[sentence.words] for _, sentence in cut]
        found: list[list[Entity]] = [[] for _ in texts]
        tagged = chain_for(self, sentences).tag_surely(sentences, self.scheme_)
        for (i, sentence), (tags, confidences) in zip(cut, tagged, strict=True):
            for (first, last, kind), confidence in zip(spans_of(tags), confidences, strict=True):
                start, end = sentence.offsets[first][0], sentence.offsets[last - 1][1]
                found[i].append(Entity(start, end, kind, texts[i][start:end], confidence))
        return found

    def score(self, X: Any, y: Any) -> float:
        """Measure the F1 of whole spans as conlleval does, or accuracy if the tags mark no spans.

        Parameters
        ----------
        X, y
            As for `fit`. Words whose tags are not known are left out.

        Returns
        -------
        float
            A fraction from 0 to 1.
        """
        sentences = columns_of(X)
        gold = tags_for(sentences, y, self.missing)
        predicted = chain_for(self, sentences).tag(sentences, self.scheme_, cached=True)
        self.known_.check_tags(gold, "y")
        return main_score(gold, predicted, self.scheme_)

    def save(self, folder: str | PathLike[str]) -> None:
        """Write the tagger, without pickle, for `load`, ``lsvm predict`` and ``lsvm eval``.

        Parameters
        ----------
        folder : path
            A new or empty folder, or one that holds an earlier tagger.
        """
        check_is_fitted(self, "chains_")
        save_as_model(folder, "tagging", self.fit_, *pack_tagger(self))

    @classmethod
    def load(
        cls,
        folder: str | PathLike[str],
        *,
        encoder: str | PathLike[str] | None = None,
        device: str = "auto",
    ) -> Self:
        """Read what `save` or ``lsvm train tagging`` wrote.

        Parameters
        ----------
        folder : path
            The saved tagger.
        encoder : path, optional
            A folder with a copy of its encoder, if that has moved or the hub is out of reach.
        device : str, default="auto"
            Where its encoder runs.

        Returns
        -------
        Tagger
            The fitted estimator.
        """
        with opened_model(folder, "tagging", check_tagger) as saved:
            tagger = unpack_tagger(saved, cls)
        open_encoder(tagger, encoder, device)
        return cast(Self, tagger)


def chain_for(tagger: Tagger, sentences: Sequence[Columns]) -> TrainedChain:
    """Choose the chain that reads these sentences' columns, with its encoder open."""
    check_is_fitted(tagger, "chains_")
    chain = tagger.chains_[0]
    if chain.columns and not tagger.known_.are_in(sentences):
        lack = "These sentences lack the columns that training had besides the words"
        chain = tagger.chains_[-1]
        if chain.columns:
            raise ValueError(f"{lack}; add them.")
        message = f"{lack}, so they are tagged from the words alone, which is less accurate."
        warnings.warn(message, stacklevel=3)
    if chain.vectors:
        chain.vectors.open(tagger)
    return chain


def unpack_tagger(saved: SavedModel, kind: type[Tagger] = Tagger) -> Tagger:
    """Undo `pack_tagger`."""
    tagger: Tagger = restored_estimator(kind, saved)
    restore_fit(tagger, saved)
    return tagger
