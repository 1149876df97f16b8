"""An encoder's word vectors as a tagger's features, and the check that it is the same encoder."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from os import PathLike, fspath
from pathlib import Path
from typing import Any, Self

import numpy as np

from latent_svm.kernels.arrays import Array
from latent_svm.pretrained import WordEncoder
from latent_svm.pretrained.folders import checksum_of_files

_NORM = 2.0  # of a typical word's scaled vector
_LARGEST = 50.0  # of one entry; a chain keeps values below 100 in 32 bits

Sentences = Sequence[Sequence[str]]


@dataclass(frozen=True)
class EncoderRecord:
    """Which encoder a tagger was trained with.

    `revision` is its commit on the hub, or else the `checksum` of its files.
    """

    name: str
    revision: str
    checksum: str
    layer: int


@dataclass
class ScaledVectors:
    """The vectors of one encoder, with each column centred and scaled as on the training words."""

    record: EncoderRecord
    centre: Array
    scale: Array
    _opened: tuple[object, WordEncoder] | None = field(default=None, repr=False)

    @classmethod
    def learned(cls, sentences: Sentences, tagger: Any) -> Self | None:
        """Open any encoder that the tagger's parameters name, and measure these words' vectors."""
        if tagger.encoder is None:
            if tagger.layer is not None:
                raise ValueError("A layer is chosen, but no encoder; name one, or leave it out.")
            return None
        if not isinstance(tagger.encoder, str | PathLike) or not fspath(tagger.encoder):
            raise ValueError(f"encoder must be a name or a folder, not {tagger.encoder!r:.60}.")
        encoder = WordEncoder(fspath(tagger.encoder), tagger.layer, tagger.device, tagger.n_jobs)
        vectors = encoder.vectors(sentences)
        count = sum(map(len, vectors))
        centre = np.sum([rows.sum(axis=0, dtype=float) for rows in vectors], axis=0) / count
        variance = sum(((rows - centre) ** 2).sum(axis=0) for rows in vectors) / count
        # The median keeps a column that hardly varies in a few sentences from being blown up.
        spread = np.sqrt((variance + 0.1 * np.median(variance) + 1e-8) * encoder.width)
        checksum = checksum_of_files(encoder.folder)
        record = EncoderRecord(encoder.name, encoder.revision, checksum, encoder.layer)
        return cls(record, centre, _NORM / spread, (_asked_by(tagger), encoder))

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_opened": None}  # another machine has other paths and devices

    def open(self, tagger: Any) -> None:
        """Find the encoder that the tagger's parameters name, and refuse any but the recorded."""
        if self._opened and self._opened[0] == _asked_by(tagger):
            return
        record = self.record
        name = fspath(tagger.encoder or record.name)
        refusal = f"This tagger was trained with the encoder {record.name} ({record.revision})"
        cure = "name a copy of that one with --encoder (in Python, encoder=), or train anew."
        if not Path(name, "config.json").is_file():
            if Path(name).is_absolute():
                raise ValueError(f"{refusal}, and there is no model in {name}; {cure}")
            if name != record.name:
                raise ValueError(f"{refusal}, and not with {name}; {cure}")
        encoder = WordEncoder(name, None, tagger.device, tagger.n_jobs, record.revision)
        is_same = encoder.revision in (record.revision, record.checksum)
        if not is_same and checksum_of_files(encoder.folder) != record.checksum:
            raise ValueError(f"{refusal}, and {name} now holds another; {cure}")
        encoder.layer = record.layer
        self._opened = _asked_by(tagger), encoder

    def of(self, sentences: Sentences, cached: bool) -> list[Array]:
        """Give each sentence's scaled vectors, from the encoder that was last opened."""
        assert self._opened is not None
        centre, scale = self.centre.astype(np.float32), self.scale.astype(np.float32)
        return [
            ((rows - centre) * scale).clip(-_LARGEST, _LARGEST).astype(np.float16)
            for rows in self._opened[1].vectors(sentences, cached)
        ]


def open_encoder(estimator: Any, encoder: str | PathLike[str] | None, device: str) -> None:
    """Find any encoder of a loaded tagger or parser, where it was or else at `encoder`."""
    estimator.set_params(encoder=encoder or estimator.encoder, device=device)
    if vectors := estimator.vectors_:
        vectors.open(estimator)
    elif encoder:
        kind = type(estimator).__name__.lower()
        raise ValueError(f"This {kind} was trained with no encoder; leave that out.")


def _asked_by(tagger: Any) -> object:
    return tagger.encoder, tagger.device, tagger.n_jobs
