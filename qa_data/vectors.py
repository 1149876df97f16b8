"""Word vectors: from a sentence encoder, one word at a time, or from a GloVe or word2vec file."""

import hashlib
from collections.abc import Iterator, Sequence
from functools import cache, cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from qa_data.cache import Cache
from qa_data.english import FUNCTION_WORDS, VERBS
from qa_data.errors import InputError
from qa_data.extras import require
from qa_data.vector_files import read_vectors

DEFAULT_VECTORS = "sentence-transformers/all-MiniLM-L6-v2"
_ENCODER_FILES = ["config.json", "model.safetensors", "tokenizer*", "vocab.*", "special_tokens*"]
# The centre is the mean of a fixed list, so that no word's vector depends on the text at hand.
_CENTRE = sorted(VERBS | FUNCTION_WORDS)


def find_encoder(name: str, download: bool) -> Path:
    """The folder of a Hugging Face model, given its name on the hub or its path."""
    require("nlp", "torch", "transformers")
    if Path(name, "config.json").is_file():
        return Path(name)
    from huggingface_hub import snapshot_download, try_to_load_from_cache

    try:
        for file in ("model.safetensors", "tokenizer_config.json", "config.json"):
            found = try_to_load_from_cache(name, file)
            if not isinstance(found, str):
                break
        else:
            return Path(str(found)).parent
        if download:
            return Path(snapshot_download(name, allow_patterns=_ENCODER_FILES))
    except Exception as error:  # the hub's client raises those of several HTTP libraries
        raise InputError(
            f"The word vectors {name} are neither a file nor a model that could be downloaded "
            f"({type(error).__name__}); check the name and the connection, "
            "or use --features lexical."
        ) from None
    raise InputError(f"The word vectors {name} are not downloaded yet; run lsvm fetch vectors.")


class WordVectors:
    def __init__(self, name: str = DEFAULT_VECTORS) -> None:
        self._name = name
        self._is_file = Path(name).is_file()
        self._path = Path(name) if self._is_file else find_encoder(name, download=True)

    def versions(self) -> dict[str, str]:
        return {"vectors": self._version}

    @cached_property
    def _version(self) -> str:
        if self._path.parent.name == "snapshots":
            return f"{self._name} {self._path.name[:12]}"
        content = hashlib.sha256()
        for path in [self._path] if self._is_file else sorted(self._path.glob("*.safetensors")):
            with path.open("rb") as file:
                content.update(hashlib.file_digest(file, "sha256").digest())
        return f"sha256 {content.hexdigest()[:12]}"

    def embed(self, words: Sequence[str]) -> NDArray[np.float32]:
        """Centred unit vectors, a row a word. A word that a file lacks gets zeros."""
        cached = Cache("vectors", self._version)
        stored = cached.get([*_CENTRE, *words], self._compute, "Embedding words")
        rows = np.array([np.frombuffer(value, np.float16) for value in stored], dtype=np.float32)
        known = np.abs(rows).max(axis=1, keepdims=True) > 0
        centre = rows[: len(_CENTRE)].sum(axis=0) / max(1, known[: len(_CENTRE)].sum())
        rows = ((rows - centre) * known)[len(_CENTRE) :]
        unit: NDArray[np.float32] = rows / np.maximum(np.linalg.norm(rows, axis=1), 1e-9)[:, None]
        return unit.astype(np.float32)

    def _compute(self, words: list[str]) -> Iterator[bytes]:
        rows = read_vectors(self._path, words) if self._is_file else _encode(self._path, words)
        for row in rows:
            yield (row / max(float(np.linalg.norm(row)), 1e-9)).astype(np.float16).tobytes()


def _encode(folder: Path, words: list[str]) -> Iterator[NDArray[np.float32]]:
    import torch

    tokenizer, encoder = _load(folder)
    for at in range(0, len(words), 256):
        batch = tokenizer(
            words[at : at + 256], padding=True, truncation=True, max_length=12, return_tensors="pt"
        )
        with torch.inference_mode():
            states = encoder(**batch).last_hidden_state
            pooled = (states * batch["attention_mask"][..., None]).sum(dim=1)
        yield from pooled.float().numpy()


@cache
def _load(folder: Path) -> tuple[Any, Any]:
    import transformers

    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    try:
        tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
        return tokenizer, transformers.AutoModel.from_pretrained(
            folder, use_safetensors=True
        ).eval()
    except Exception as error:  # transformers, tokenizers and safetensors each have their own
        raise InputError(
            f"The encoder in {folder} cannot be loaded ({type(error).__name__}); "
            "it needs safetensors weights, so download it again or choose another."
        ) from None
