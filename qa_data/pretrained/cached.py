"""What the pretrained models share: a folder, a version, a device and a cache of their outputs."""

import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from latent_svm.pretrained import runtime_of, version_of
from qa_data.pretrained.pins import find_model
from qa_data.runtime import Cache, device_name, require

Row = NDArray[np.float32]
_METHOD = 1  # keys the cache: raise it when the same input and runtime give another output


class CachedModel:
    """A model that is downloaded when it is made, and loaded when an output is first missing."""

    name_in_versions: ClassVar[str]
    inputs_at_once: ClassVar[int] = 512
    libraries: ClassVar[tuple[str, ...]] = ()  # that run it, besides torch and transformers

    def __init__(self, name: str, device: str = "auto") -> None:
        require("nlp", *self.libraries)
        self._device = device if device == "auto" else device_name(device)  # before any download
        self.name, self.folder = name, find_model(name, download=True)

    @cached_property
    def device(self) -> str:
        """The device's name. It is found late, since asking for a GPU loads torch."""
        return device_name(self._device)

    @cached_property
    def version(self) -> str:
        return version_of(self.name, self.folder)

    def versions(self) -> dict[str, str]:
        return {self.name_in_versions: self.version}

    @cached_property
    def runtime(self) -> dict[str, str]:
        return runtime_of(self._device, *self.libraries)

    def rows(
        self, inputs: Sequence[object], run: Callable[[list[Any]], Iterable[Row]], doing: str
    ) -> list[Row]:
        """Return what `run` gives for each input, which JSON must be able to hold."""

        def compute(missing: list[str]) -> Iterator[bytes]:
            for at in range(0, len(missing), self.inputs_at_once):
                for row in run(list(map(json.loads, missing[at : at + self.inputs_at_once]))):
                    yield row.astype(np.float16).tobytes()

        cache = Cache(self.name_in_versions, self.version, self.runtime, _METHOD)
        stored = cache.get(list(map(json.dumps, inputs)), compute, doing)
        return [np.frombuffer(value, np.float16).astype(np.float32) for value in stored]
