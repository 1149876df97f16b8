"""Word vectors, from a sentence encoder that reads one word at a time, or from a file.

A file is GloVe's text, or word2vec's text or binary (`.bin`) form, plain or gzipped.
"""

import gzip
import zlib
from collections.abc import Iterator, Sequence
from functools import cached_property
from io import BufferedIOBase
from itertools import chain
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from latent_svm.pretrained import encode, model_in, runtime_of, version_of
from qa_data.errors import InputError
from qa_data.language.english import FUNCTION_WORDS, VERBS
from qa_data.pretrained.pins import find_model
from qa_data.runtime import Cache, device_name

DEFAULT_VECTORS = "sentence-transformers/all-MiniLM-L6-v2"
# The centre is the mean of a fixed list, so that no word's vector depends on the text at hand.
_CENTRE = sorted(VERBS | FUNCTION_WORDS)


class WordVectors:
    def __init__(self, name: str = DEFAULT_VECTORS, device: str = "auto") -> None:
        self._name, self._device = name, device if device == "auto" else device_name(device)
        self._is_file = Path(name).is_file()
        self._path = Path(name) if self._is_file else find_model(name, download=True)

    def versions(self) -> dict[str, str]:
        return {"vectors": self._version}

    @cached_property
    def _version(self) -> str:
        return version_of(self._name, self._path)

    @cached_property
    def runtime(self) -> dict[str, str]:
        return {} if self._is_file else runtime_of(self._device)

    def embed(self, words: Sequence[str]) -> NDArray[np.float32]:
        """Return a centred unit vector for each word. A word that a file lacks gets zeros."""
        cached = Cache("vectors", self._version, self.runtime)
        stored = cached.get([*_CENTRE, *words], self._compute, "Embedding words")
        rows = np.array([np.frombuffer(value, np.float16) for value in stored], dtype=np.float32)
        known = np.abs(rows).max(axis=1, keepdims=True) > 0
        centre = rows[: len(_CENTRE)].sum(axis=0) / max(1, known[: len(_CENTRE)].sum())
        rows = ((rows - centre) * known)[len(_CENTRE) :]
        unit: NDArray[np.float32] = rows / np.maximum(np.linalg.norm(rows, axis=1), 1e-9)[:, None]
        return unit.astype(np.float32)

    def _compute(self, words: list[str]) -> Iterator[bytes]:
        rows = read_vectors(self._path, words) if self._is_file else self._encode(words)
        for row in rows:
            yield (row / max(float(np.linalg.norm(row)), 1e-9)).astype(np.float16).tobytes()

    def _encode(self, words: list[str]) -> Iterator[NDArray[np.float32]]:
        model = model_in(self._path, "AutoModel", device_name(self._device), precise=True)
        for at in range(0, len(words), 4096):
            yield from encode(self._path, model, words[at : at + 4096], longest=12)


def read_vectors(path: Path, words: Sequence[str]) -> NDArray[np.float32]:
    """Read the vectors of these words alone, with zeros for one that the file lacks."""
    wanted = {word.encode(): row for row, word in enumerate(words)}
    binary = ".bin" in path.suffixes
    number = 0
    try:
        with gzip.open(path) if path.suffix == ".gz" else path.open("rb") as file:
            first = file.readline().removeprefix(b"\xef\xbb\xbf")
            fields = first.split()
            has_header = len(fields) == 2 and all(field.isdigit() for field in fields)
            size = int(fields[1]) if has_header else len(fields) - 1
            if size < 2:
                raise ValueError
            table = np.zeros((len(words), size), dtype=np.float32)
            lines = file if has_header else chain([first], file)
            texts = (line.strip().rsplit(b" ", size) for line in lines if line.strip())
            for word, *values in _binary(file, size) if binary else texts:
                if not binary and len(values) != size:
                    raise ValueError
                if word in wanted:
                    row = np.frombuffer(values[0], "<f4") if binary else [float(v) for v in values]
                    table[wanted[word]] = row
                number += 1
            if (has_header and number != int(fields[0])) or not np.isfinite(table).all():
                raise ValueError
    except (ValueError, EOFError, gzip.BadGzipFile, zlib.error):
        raise InputError(
            f"{path} is cut short or not in GloVe or word2vec format (after {number} vectors); "
            "download it again."
        ) from None
    return table


def _binary(file: BufferedIOBase, size: int) -> Iterator[list[bytes]]:
    while True:
        word = b"".join(iter(lambda: file.read(1).strip(b" "), b"")).strip()
        vector = file.read(4 * size)
        if not word and not vector:
            return
        if len(vector) != 4 * size:
            raise EOFError
        yield [word, vector]
