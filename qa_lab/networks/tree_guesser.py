"""QANTA or the averaging network with its final classifier, from tossups to scores."""

from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import asdict, dataclass
from typing import Any, Self

import numpy as np
import torch
from torch import Tensor

from curricula import Curriculum
from latent_svm.arrays import Array
from neural.classifier import classify, fit_classifier, prefix_vectors
from neural.dan import Dan
from neural.devices import device_named
from neural.forests import Forest, Tree, Vocabulary
from neural.parsing import trees_of
from neural.qanta import Encoder, FixedQanta, Qanta
from neural.word_start import starting_table
from qa_data.annotation import Annotator
from qa_data.parser import Parser
from qa_data.quizbowl import Tossup
from qa_lab.networks import base
from qa_lab.settings import Settings
from qa_lab.store import warn_if_changed

ENCODERS: dict[str, type[Encoder]] = {
    "qanta": Qanta,
    "fixed-qanta": FixedQanta,
    "qanta+wiki": Qanta,
    "qanta+ir": Qanta,
    "dan": Dan,
}


def annotator_for(s: Settings) -> Annotator:
    return Annotator() if s.model == "dan" else Parser(s.parser, entities=False)


def parsed(tossups: Sequence[Tossup], s: Settings) -> list[list[Tree]]:
    trees = iter(trees_of([text for t in tossups for text in t.sentences], annotator_for(s)))
    return [[next(trees) for _ in tossup.sentences] for tossup in tossups]


@dataclass(frozen=True)
class TreeGuesser:
    settings: Settings
    vocabulary: Vocabulary
    network: Encoder
    classifier: Tensor

    def scores(self, tossups: Sequence[Tossup]) -> Array:
        """Log probabilities, a row after each sentence."""
        trees, device = parsed(tossups, self.settings), self.classifier.device
        data = self.vocabulary.pack(trees, [None] * len(trees), device)
        return classify(prefix_vectors(self.network, data), self.classifier).cpu().numpy()

    def arrays(self) -> dict[str, Array]:
        return base.arrays_of(self.network, "network.") | {
            "classifier": self.classifier.cpu().numpy()
        }

    def entries(self) -> dict[str, Any]:
        resources = annotator_for(self.settings).versions()
        return {"vocabulary": asdict(self.vocabulary), "resources": resources}

    @classmethod
    def restored(cls, s: Settings, entries: Mapping[str, Any], arrays: Mapping[str, Array]) -> Self:
        vocabulary, table = (
            Vocabulary(**entries["vocabulary"]),
            torch.tensor(arrays["network.table"]),
        )
        network = ENCODERS[s.model](vocabulary, table, torch.Generator()).to(device_named(s.device))
        warn_if_changed("parser", entries["resources"], annotator_for(s).versions())
        network = base.filled(network, arrays, "network.")
        return cls(s, vocabulary, network, network.placed(arrays["classifier"]))


class Preparation:
    """Parsed and packed questions, from which a guesser is trained."""

    def __init__(self, s: Settings, train: Sequence[Tossup], dev: Sequence[Tossup]) -> None:
        self._s, self._train, device = s, train, device_named(s.device)
        trees = parsed(train, s)
        self.vocabulary = Vocabulary.of(trees, [t.answer or "" for t in train])
        self.data: dict[str, Forest] = {
            name: self.vocabulary.pack(some, [t.answer for t in tossups], device)
            for name, tossups, some in (("train", train, trees), ("dev", dev, parsed(dev, s)))
            if tossups
        }
        dimensions = s.dimensions or Encoder.dimensions
        self._table = starting_table(self.data["train"], self.vocabulary, dimensions, s.seed)

    def _new(self, generator: torch.Generator) -> Encoder:
        network = ENCODERS[self._s.model](self.vocabulary, self._table.clone(), generator)
        return network.to(device_named(self._s.device))

    def _finished(self, network: Encoder) -> TreeGuesser:
        data, classes = self.data["train"], len(self.vocabulary.answers)
        answers = data.answer.repeat_interleave(network.placed(np.diff(data.first_sentence)))
        weights = fit_classifier(prefix_vectors(network, data), answers, classes, self._s.seed)
        return TreeGuesser(self._s, self.vocabulary, network, weights)

    def untrained(self) -> TreeGuesser:
        return self._finished(self._new(torch.Generator().manual_seed(self._s.seed)))

    def trained(
        self, plan: Curriculum | None, keeping: ExitStack
    ) -> tuple[TreeGuesser, dict[str, Any] | None]:
        ids, content = [t.id for t in self._train], [(t.sentences, t.answer) for t in self._train]
        resources = annotator_for(self._s).versions()
        folder = keeping.enter_context(base.checkpoints(self._s, [content, resources]))
        network, record = base.fit_network(self._s, plan, self._new, self.data, ids, folder)
        return self._finished(network), record
