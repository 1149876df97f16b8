"""A vector for each word of a sentence, from one layer of a frozen pretrained encoder."""

import json
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import chain, pairwise
from numbers import Integral
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from latent_svm.errors import InputError
from latent_svm.pretrained.folders import config_of, model_folder, revision_of, runtime_of
from latent_svm.pretrained.models import batches, int8_model, load_model, load_tokenizer, loading
from latent_svm.runtime import Cache, device_name, require, track

Vectors = NDArray[np.float16]  # a row for each word

_METHOD = 1  # keys the cache: raise it when the same words and runtime give other vectors
_IN_8_BITS = frozenset({"bert", "distilbert", "roberta", "xlm-roberta"})
_LONGEST_WINDOW = 256  # pieces
_LONGEST_WORD = 24  # pieces; the rest of a longer word is not read
_AT_ONCE = 512  # sentences


class WordEncoder:
    """A Hugging Face encoder, run as far as `layer`. A word's vector is the mean of its pieces'.

    Layers count from 1. By default it is the one two thirds of the way up, since the last ones
    serve the task of pretraining. `revision` asks for that commit of a model on the hub.
    """

    def __init__(
        self,
        name: str,
        layer: int | None = None,
        device: str = "auto",
        n_jobs: int | None = None,
        revision: str | None = None,
    ) -> None:
        require("nlp", "torch", "transformers")
        self.device, self.n_jobs = device_name(device), n_jobs
        self.folder = model_folder(name, revision).absolute()
        self.name = str(self.folder) if Path(name, "config.json").is_file() else name
        self.revision = revision_of(self.folder)
        kind = config_of(name, self.folder).get("model_type")
        with loading(self.folder) as transformers:
            config = transformers.AutoConfig.from_pretrained(self.folder)
        if config.is_encoder_decoder or not hasattr(config, "num_hidden_layers"):
            raise InputError(f"{name} is a {kind} model; choose an encoder of text, such as BERT.")
        layers = config.num_hidden_layers
        if layer is not None and not (isinstance(layer, Integral) and 1 <= layer <= layers):
            raise InputError(f"The layer of {name} must be from 1 to {layers}, not {layer!r}.")
        self.layer = round(2 * layers / 3) if layer is None else int(layer)
        self.width: int = config.hidden_size
        # RoBERTa's positions begin at 2.
        positions = getattr(config, "max_position_embeddings", _LONGEST_WINDOW + 2) - 2
        self._window: int = min(positions, _LONGEST_WINDOW)
        self.in_8_bits = self.device == "cpu" and kind in _IN_8_BITS

    def vectors(self, sentences: Sequence[Sequence[str]], cached: bool = True) -> list[Vectors]:
        """Encode each sentence alone. With `cached`, the vectors are kept on disk for next time."""
        if not cached:
            return list(track(self._encoded(sentences), len(sentences), "Encoding"))

        def compute(missing: list[str]) -> Iterator[bytes]:
            return (rows.tobytes() for rows in self._encoded(list(map(json.loads, missing))))

        libraries = ["ctranslate2"] if self.in_8_bits else []
        require("nlp", *libraries)
        runtime = runtime_of(self.device, *libraries)
        cache = Cache("word_encoder", self.revision, self.layer, runtime, _METHOD)
        stored = cache.get([json.dumps(list(words)) for words in sentences], compute, "Encoding")
        return [np.frombuffer(value, np.float16).reshape(-1, self.width) for value in stored]

    def _encoded(self, sentences: Sequence[Sequence[str]]) -> Iterator[Vectors]:
        tokenizer = _tokenizer(self.folder, self.revision)
        opening, closing = _special_pieces(tokenizer)
        room = self._window - len(opening) - len(closing)
        for at in range(0, len(sentences), _AT_ONCE):
            some = sentences[at : at + _AT_ONCE]
            pieces_of = _pieces(tokenizer, list(dict.fromkeys(chain(*some))))
            pieces = [[piece for word in words for piece in pieces_of[word]] for words in some]
            windows = [list(_windows(len(ids), room)) for ids in pieces]
            inputs = [
                opening + ids[start : start + room] + closing
                for ids, of_sentence in zip(pieces, windows, strict=True)
                for start, _ in of_sentence
            ]
            outputs = iter(self._run(inputs))
            for words, of_sentence in zip(some, windows, strict=True):
                rows = [next(outputs)[len(opening) :][used] for _, used in of_sentence]
                yield self._pooled(rows, [len(pieces_of[word]) for word in words])

    def _pooled(self, rows: list[Any], sizes: list[int]) -> Vectors:
        if not sizes:
            return np.zeros((0, self.width), np.float16)
        sums = np.add.reduceat(np.concatenate(rows), np.cumsum([0, *sizes[:-1]]))
        means = sums / np.array(sizes, np.float32)[:, None]
        if not np.abs(means).max() < np.finfo(np.float16).max:
            raise InputError(f"Layer {self.layer} of {self.name} overflows; choose another.")
        return np.asarray(means, np.float16)

    def _run(self, inputs: list[list[int]]) -> list[Any]:
        """Give the layer's rows for each list of pieces. Rows of padding may follow them."""
        run = self._run_in_8_bits if self.in_8_bits else self._run_in_torch
        rows: dict[int, Any] = {}
        for some in batches(list(map(len, inputs)), self.device):
            rows.update(zip(some, run([inputs[k] for k in some]), strict=True))
        return [rows[k] for k in range(len(inputs))]

    def _run_in_8_bits(self, inputs: list[list[int]]) -> Any:
        require("nlp", "ctranslate2")
        model = int8_model(self.folder, self.revision, "Encoder", self.n_jobs, self.layer)
        return np.array(model.forward_batch(inputs).last_hidden_state)

    def _run_in_torch(self, inputs: list[list[int]]) -> Any:
        import torch

        model = _model(self.folder, self.revision, self.device, self.layer)
        sizes = np.array(list(map(len, inputs)))
        mask = np.arange(sizes.max()) < sizes[:, None]
        ids = np.full(mask.shape, getattr(model.config, "pad_token_id", 0) or 0)
        ids[mask] = list(chain(*inputs))
        batch = {"input_ids": ids, "attention_mask": mask.astype(np.int64)}
        with torch.inference_mode():
            output = model(**{k: torch.tensor(v, device=model.device) for k, v in batch.items()})
        return output[0].float().cpu().numpy()


# The revision is part of these two keys, as a folder may be written again while a program runs.


@lru_cache(maxsize=2)
def _tokenizer(folder: Path, revision: str) -> Any:
    return load_tokenizer(folder)


@lru_cache(maxsize=2)
def _model(folder: Path, revision: str, device: str, layers: int) -> Any:
    return load_model(folder, "AutoModel", device, layers=layers)


def _special_pieces(tokenizer: Any) -> tuple[list[int], list[int]]:
    """Find the pieces that the tokenizer puts before a text, and those after it."""
    probe = tokenizer("a", return_special_tokens_mask=True)
    ids, is_special = probe["input_ids"], probe["special_tokens_mask"]
    return ids[: is_special.index(0)], ids[len(ids) - is_special[::-1].index(0) :]


def _pieces(tokenizer: Any, words: list[str]) -> dict[str, list[int]]:
    """Cut each word as it is cut after a space. One that gives no piece is read as unknown."""
    if not words:
        return {}
    spaced = [" " + word.encode(errors="replace").decode() for word in words]
    cut = tokenizer(spaced, add_special_tokens=False, split_special_tokens=True)["input_ids"]
    unknown = [tokenizer.unk_token_id or 0]
    return {word: ids[:_LONGEST_WORD] or unknown for word, ids in zip(words, cut, strict=True)}


def _windows(size: int, room: int) -> Iterator[tuple[int, slice]]:
    """Yield where each window starts, and which of its pieces are used: the most central ones."""
    if not size:
        return
    starts = [*range(0, size - room, max(room // 2, 1)), max(size - room, 0)]
    edges = [0, *((first + room + second) // 2 for first, second in pairwise(starts)), size]
    for start, (first, end) in zip(starts, pairwise(edges), strict=True):
        yield start, slice(first - start, end - start)
