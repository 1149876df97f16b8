"""Pretrained models of whole sentences: an entailment judge, sentence vectors and a reranker."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from latent_svm.pretrained import batches, config_of, encode, int8_model, model_in, tokenizer_in
from qa_data.errors import InputError
from qa_data.pretrained.cached import CachedModel

DEFAULT_CROSS_ENCODER = "cross-encoder/nli-deberta-v3-small"
_LONGEST = 256  # tokens
_LONGEST_HYPOTHESIS = 384  # one that needs over half of `_LONGEST` has a pair of twice that


DEFAULT_RERANKER = "cross-encoder/ms-marco-MiniLM-L6-v2"
_KIND = "AutoModelForSequenceClassification"


class CrossEncoder(CachedModel):
    """Judges whether a premise entails or contradicts a hypothesis."""

    name_in_versions = "cross_encoder"

    def __init__(self, name: str = DEFAULT_CROSS_ENCODER, device: str = "auto") -> None:
        super().__init__(name, device)
        try:
            named = config_of(name, self.folder).get("id2label", {})
            labels = {label.lower(): int(k) for k, label in named.items()}
        except (ValueError, AttributeError):
            raise InputError(f"The config.json of {name} is damaged; copy it again.") from None
        if "entailment" not in labels:
            raise InputError(f'{name} has no label "entailment"; choose a model trained on NLI.')
        self._for, self._against = labels["entailment"], labels.get("contradiction")

    def judge(self, pairs: Sequence[tuple[str, str]]) -> NDArray[np.float32]:
        """Return the chances of entailment and contradiction for each premise and hypothesis."""
        if not pairs:
            return np.zeros((0, 2), np.float32)
        logits = np.array(self.rows(pairs, self._run, "Judging entailment"))
        odds = np.exp(logits - logits.max(axis=1, keepdims=True))
        against = np.zeros_like(odds[:, 0]) if self._against is None else odds[:, self._against]
        return np.asarray(
            np.column_stack([odds[:, self._for], against]) / odds.sum(axis=1)[:, None]
        )

    def _run(self, pairs: list[Any]) -> NDArray[np.float32]:
        """Return the logits. Only a premise is cut, as a hypothesis often ends in its option."""
        empty = [("", hypothesis) for _, hypothesis in pairs]
        sizes = np.array(list(map(len, tokenizer_in(self.folder)(empty)["input_ids"])))
        if sizes.max() > _LONGEST_HYPOTHESIS:
            raise InputError(
                f'The statement "{pairs[sizes.argmax()][1][:40]}..." takes {sizes.max()} tokens, '
                f"and {self.name} has room for {_LONGEST_HYPOTHESIS}; shorten its option, or use "
                "other features."
            )
        model = model_in(self.folder, "AutoModelForSequenceClassification", self.device)
        rooms = np.where(sizes > _LONGEST // 2, 2 * _LONGEST, _LONGEST)
        logits = np.empty((len(pairs), model.config.num_labels), np.float32)
        for room in set(rooms.tolist()):
            some = np.flatnonzero(rooms == room)
            logits[some] = encode(self.folder, model, [pairs[k] for k in some], room, "only_first")
        return logits


class SentenceVectors(CachedModel):
    """Embeds whole texts with an encoder."""

    name_in_versions = "sentence_vectors"

    def embed(self, texts: Sequence[str]) -> NDArray[np.float32]:
        """Return a unit vector for each text."""
        rows = np.array(self.rows(texts, self._run, "Embedding sentences"))
        return np.asarray(rows / np.linalg.norm(rows, axis=1, keepdims=True).clip(min=1e-9))

    def _run(self, texts: list[str]) -> NDArray[np.float32]:
        return encode(self.folder, model_in(self.folder, "AutoModel", self.device), texts, _LONGEST)


class Reranker(CachedModel):
    """A cross-encoder that scores how well a text answers a query."""

    name_in_versions = "reranker"
    libraries = ("ctranslate2",)

    def __init__(
        self, name: str = DEFAULT_RERANKER, device: str = "auto", n_jobs: int = -1
    ) -> None:
        super().__init__(name, device)
        config, self._n_jobs = config_of(name, self.folder), n_jobs
        if len(config.get("id2label", ())) != 1:
            raise InputError(f"{name} does not give a text one score; choose a reranker.")
        self._is_bert = config.get("model_type") == "bert"

    def score(self, pairs: Sequence[tuple[str, str]]) -> NDArray[np.float32]:
        """Return the log odds that each text answers its query."""
        return np.array(self.rows(pairs, self._run, "Reranking"), np.float32).reshape(-1)

    def _run(self, pairs: list[Any]) -> NDArray[np.float32]:
        if self.device != "cpu" or not self._is_bert:
            return encode(self.folder, model_in(self.folder, _KIND, self.device), pairs, _LONGEST)
        encoder = int8_model(self.folder, self.version, "Encoder", self._n_jobs)
        tokens = tokenizer_in(self.folder)(pairs, truncation=True, max_length=_LONGEST)
        ids, halves = tokens["input_ids"], tokens["token_type_ids"]
        (weight, bias), scores = self._last_layer, np.empty((len(pairs), 1), np.float32)
        for some in batches(list(map(len, ids)), "cpu"):
            out = encoder.forward_batch([ids[k] for k in some], None, [halves[k] for k in some])
            scores[some] = np.einsum("ij,kj->ik", np.array(out.pooler_output), weight) + bias
        return scores

    @cached_property
    def _last_layer(self) -> tuple[Any, Any]:
        """The classifier's weights and bias, which CTranslate2 does not convert."""
        layer = model_in(self.folder, _KIND, "cpu", precise=True).classifier
        return layer.weight.detach().numpy(), layer.bias.detach().numpy()
