"""The alignment model, trained by the latent SVM."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import joblib
import numpy as np

import alignment
from alignment import Language, prepare
from alignment.evidence import SnippetSource
from alignment.features import (
    Found,
    cached_features,
    compare_items,
    explain_scores,
    extract_features,
    find_evidence,
)
from alignment.hypotheses import QUESTION_TYPES
from alignment.search import OptionScores, PackedQuestions, Scorer, scored
from curricula import Learner
from latent_svm.kernels import Array, Floats, Ints
from qa_data import InputError, Question
from qa_data.language import DEFAULT_PARSER
from qa_data.pretrained import DEFAULT_VECTORS, Reranker
from qa_data.runtime import bar
from qa_lab.multiple_choice.answerers.base import Answerer, Findings
from qa_lab.question_task import warn_if_changed
from qa_lab.reports import FitReport
from qa_lab.settings import ChoiceSettings
from retrieval import Index

if TYPE_CHECKING:
    from latent_svm import LatentSSVM

_RESOURCES = ("parser", "vectors", "cross_encoder", "sentence_vectors", "reader")
_USUAL_POOLED = {"entailment": 4, "reader": 2}
_log = logging.getLogger("qa_lab")


class Aligner(Answerer):
    learns = True
    takes_snippets = True

    def __init__(self, settings: ChoiceSettings, index: Index | None = None) -> None:
        paths = {name: Path(getattr(settings, name)) for name in (*_RESOURCES, "reranker")}
        local: dict[str, Any] = {k: str(p.absolute()) for k, p in paths.items() if p.exists()}
        settings = settings.changed(features=_tier(settings), **local)
        self.usual_pooled = _USUAL_POOLED.get(settings.features, self.usual_pooled)
        super().__init__(settings, index)
        names = (getattr(settings, name) for name in _RESOURCES)
        self.language = Language.of(
            settings.features, *names, device=settings.device, n_jobs=settings.n_jobs
        )
        if self.language.reader and self.language.reader.verifies:
            self.verifier = self.language.reader
        self._reranker: Reranker | None = None
        if settings.features == "reader" and index is not None:
            if settings.retrieve == "sections":
                raise InputError("The reader tier retrieves its own snippets; leave out retrieve.")
            self._reranker = Reranker(settings.reranker, settings.device, settings.n_jobs)
            self.source = SnippetSource(index, settings.hits or 12, self._reranker)
        self.scorer = Scorer(
            settings.snippet_size,
            settings.search,
            settings.beam_width,
            settings.type_scale,
            self.pooled,
        )
        self.names: tuple[str, ...] = ()
        self.weights = np.empty((1 + len(QUESTION_TYPES), 0))  # shared, then a row a question type

    @property
    def model(self) -> "alignment.AlignmentModel":
        """The structured model that is trained."""
        return alignment.AlignmentModel(**asdict(self.scorer))

    def prepare(self, questions: Sequence[Question]) -> PackedQuestions:
        return prepare(questions, self.language, self.settings.without, self.source)

    def answer(self, questions: Sequence[Question], unread: Found | None = None) -> list[Findings]:
        """`unread` is the questions' evidence, if it has been found without the reader."""
        items, resources = (
            self.items(questions),
            (self.language, self.settings.without, self.source),
        )
        evidence = find_evidence(items, *resources, unread)
        return list(
            map(Findings, self.read(cached_features(items, *resources, evidence)), evidence)
        )

    def explain(self, questions: Sequence[Question], unread: Found | None = None) -> list[Findings]:
        """The cache keeps no words, so an explanation always computes the features."""
        items, resources = (
            self.items(questions),
            (self.language, self.settings.without, self.source),
        )
        evidence, findings = find_evidence(items, *resources, unread), []
        for compared in compare_items(items, *resources, evidence):
            X = extract_features(compared, self.settings.without)
            options, breakdowns = explain_scores(compared, X, self.scorer, self._weights_for(X))
            findings.append(Findings(options, list(compared.evidence), breakdowns))
        return findings

    def fit(self, prepared: PackedQuestions, answers: Ints) -> FitReport:
        with bar("Training") as step:
            svm = self.settings.estimator(self.model, callback=lambda _: step())
            svm.fit(
                prepared, answers, coef_init=starting_weights(self.settings, self.model, prepared)
            )
        return self._keep_weights(svm, prepared)

    def learner(
        self, prepared: PackedQuestions, answers: Ints, dev: tuple[Any, Ints] | None
    ) -> Learner:
        start = starting_weights(self.settings, self.model, prepared)
        return self.settings.estimator(self.model).learner(
            prepared, answers, dev=dev, coef_init=start
        )

    def adopt(self, learner: Any, prepared: PackedQuestions) -> FitReport:
        return self._keep_weights(learner.estimator, prepared)

    def set_weights(self, shared: Mapping[str, float]) -> FitReport:
        """Set a baseline's fixed weights, in place of training."""
        self.names, self.weights = tuple(shared), np.zeros((len(self.weights), len(shared)))
        self.weights[0] = list(shared.values())
        return {}

    def _keep_weights(self, svm: "LatentSSVM", prepared: PackedQuestions) -> FitReport:
        self.names, self.weights = prepared.names, svm.coef_.reshape(-1, len(prepared.names))
        history = [
            {name: None if np.isnan(value) else value for name, value in asdict(entry).items()}
            for entry in svm.history_
        ]
        gap = None if np.isnan(svm.duality_gap_) else svm.duality_gap_
        return {"objective": svm.objective_, "duality_gap": gap, "history": history}

    def read(self, prepared: PackedQuestions) -> list[OptionScores]:
        threads = joblib.effective_n_jobs(self.settings.n_jobs)
        return scored(self.scorer, prepared, self._weights_for(prepared), threads)

    def _weights_for(self, prepared: PackedQuestions) -> Floats:
        """Order the weights as the features are. A feature that the model never saw gets 0."""
        column = {name: k for k, name in enumerate(prepared.names)}
        if unknown := [name for name in self.names if name not in column]:
            raise InputError(
                f"The model uses the feature {unknown[0]}, which this version lacks; "
                "register it if it is your own, or else upgrade latent-svm."
            )
        w = np.zeros((len(self.weights), len(column)))
        w[:, [column[name] for name in self.names]] = self.weights
        return w.ravel()

    def state(self) -> tuple[dict[str, Any], dict[str, Array]]:
        entries = {
            "resources": self.versions(),
            "question_types": QUESTION_TYPES,
            "feature_names": self.names,
        }
        return entries, {"weights": self.weights}

    def restore(self, entries: Mapping[str, Any], arrays: Mapping[str, Array]) -> None:
        self.names, self.weights = tuple(entries["feature_names"]), arrays["weights"]
        if (
            tuple(entries["question_types"]) != QUESTION_TYPES
            or self.weights.shape != (1 + len(QUESTION_TYPES), len(self.names))
            or not np.isfinite(self.weights).all()
        ):
            raise ValueError("its weights do not match its feature names")
        published_matching = "match.spelling[option]" in self.names
        self.language = replace(self.language, published_matching=published_matching)
        now, then = self.versions(), entries["resources"]
        for name in (*_RESOURCES, "reranker"):
            if name in now and name in then:  # a reranker comes and goes with the index
                warn_if_changed(name, then, now)

    def versions(self) -> dict[str, str]:
        return self.language.versions() | (self._reranker.versions() if self._reranker else {})


def starting_weights(settings: ChoiceSettings, model: Scorer, prepared: PackedQuestions) -> Array:
    """Return the weights under which the first structures and questions are chosen."""
    prior = model.prior(prepared.names)
    if settings.start == "prior":
        return prior
    return np.random.default_rng(settings.seed).normal(size=len(prior))


def _tier(settings: ChoiceSettings) -> str:
    """`linguistic` is slower than `lexical` and no better, so `auto` needs a reason to take it."""
    if settings.features != "auto":
        return settings.features
    if (settings.parser, settings.vectors) != (DEFAULT_PARSER, DEFAULT_VECTORS):
        _log.info("Using the linguistic features, since a parser or vectors were chosen.")
        return "linguistic"
    _log.info("Using the lexical features; --features reader is slower and much more accurate.")
    return "lexical"
