"""Loads and runs pretrained models: in torch on any device, or in 8 bits on a CPU.

CTranslate2 runs the 8-bit weights faster than torch runs the full ones, even summed in float32.
"""

import platform
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any

import joblib
import numpy as np
from numpy.typing import NDArray

from latent_svm.errors import InputError
from latent_svm.io.writing import DestinationError, new_folder
from latent_svm.pretrained.folders import runtime_of
from latent_svm.runtime.cache import cache_folder, digest
from latent_svm.runtime.progress import bar

_BATCH_TOKENS = {"cpu": 2048, "mps": 8192, "cuda": 32768}
_OLDEST = (4, 9, 1)  # with transformers 5, older ones flatten the probabilities of Flan-T5


@contextmanager
def loading(folder: Path) -> Iterator[Any]:
    """Yield transformers, silenced, and turn its failures into one error."""
    import transformers

    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    try:
        yield transformers
    except (InputError, MemoryError):
        raise
    except Exception as error:  # transformers, tokenizers and safetensors each have their own
        if isinstance(error, OSError) and error.errno:  # such as a full disk
            raise
        raise InputError(
            f"The model in {folder} cannot be loaded ({type(error).__name__}); "
            "it needs safetensors weights, so download it again or choose another."
        ) from None


def load_tokenizer(folder: Path) -> Any:
    with loading(folder) as transformers:
        tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
    if len(tokenizer) <= len(tokenizer.all_special_ids):
        raise InputError(f"The tokenizer in {folder} knows no words; download the model again.")
    return tokenizer


tokenizer_in = cache(load_tokenizer)


def fastest_type(device: str) -> Any:
    """Return half precision on a GPU or a CPU with instructions for it, and else float32."""
    import torch

    if device == "cpu":
        native = getattr(torch.cpu, "_is_avx512_bf16_supported", lambda: False)()
        return torch.bfloat16 if native else torch.float32
    # bfloat16 has the range that T5 needs. In float16, transformers guards T5 itself.
    wide = device == "cuda" and torch.cuda.is_bf16_supported(including_emulation=False)
    return torch.bfloat16 if wide else torch.float16


def load_model(
    folder: Path, kind: str, device: str, precise: bool = False, layers: int | None = None
) -> Any:
    """Load a model as the transformers class `kind`, or only its first `layers`.

    With `precise`, a CPU keeps to float32.
    """
    import torch

    dtype = torch.float32 if precise and device == "cpu" else fastest_type(device)
    with loading(folder) as transformers:
        model, loaded = getattr(transformers, kind).from_pretrained(
            folder,
            use_safetensors=True,
            dtype=dtype,
            output_loading_info=True,
            **_cut(folder, layers),
        )
    # transformers makes up the weights that it does not find. A bare encoder's pooler is not used.
    if missing := sorted(key for key in loaded["missing_keys"] if not key.startswith("pooler.")):
        raise InputError(
            f"The model in {folder} has no weights for {missing[0]}; download it again or "
            "choose another."
        )
    return model.eval().to(device)


model_in = cache(load_model)


def _cut(folder: Path, layers: int | None) -> dict[str, Any]:
    """Give the arguments with which `from_pretrained` builds only the first layers."""
    if layers is None:
        return {}
    import transformers

    config = transformers.AutoConfig.from_pretrained(folder)
    config.num_hidden_layers = layers
    return {"config": config}


def encode(
    folder: Path, model: Any, texts: Sequence[Any], longest: int, cut: str = "longest_first"
) -> NDArray[np.float32]:
    """Return a classifier's logits, or else the last layer's sum, for texts or pairs of texts.

    `cut` is the tokenizer's rule for which text of a pair is cut.
    """
    import torch

    tokenizer = tokenizer_in(folder)
    tokens = tokenizer(list(texts), truncation=cut, max_length=longest)
    rows: dict[int, Any] = {}
    for some in batches(list(map(len, tokens["input_ids"])), model.device.type):
        padded = tokenizer.pad({name: [v[k] for k in some] for name, v in tokens.items()})
        batch = {name: torch.tensor(v, device=model.device) for name, v in padded.items()}
        with torch.inference_mode():
            out = model(**batch)[0].float()
            out = out if out.ndim == 2 else (out * batch["attention_mask"][..., None]).sum(dim=1)
        rows.update(zip(some, out.cpu().numpy(), strict=True))
    return np.array([rows[k] for k in range(len(texts))])


def batches(lengths: Sequence[int], device: str) -> Iterator[list[int]]:
    """Yield batches of positions with like lengths, so that little is padding."""
    order = sorted(range(len(lengths)), key=lengths.__getitem__, reverse=True)
    while order:
        size = max(1, _BATCH_TOKENS[device] // lengths[order[0]])
        yield order[:size]
        order = order[size:]


def _clips_sums() -> bool:
    """Tell whether this is an x86 processor without VNNI, which clips sums of 8-bit products."""
    from llvmlite.binding import get_host_cpu_features

    if platform.machine().lower() not in ("x86_64", "amd64"):
        return False
    features = get_host_cpu_features()
    return not (features.get("avxvnni") or features.get("avx512vnni"))


@cache
def int8_model(
    folder: Path, model_version: str, kind: str, n_jobs: int | None, layers: int | None = None
) -> Any:
    """Load a model as the CTranslate2 class `kind`. The first use converts it, into the cache."""
    import ctranslate2

    runtime = runtime_of("cpu", "ctranslate2")
    # pip does not hold the bounds of an extra that an upgrade leaves unnamed.
    if tuple(map(int, re.findall(r"\d+", runtime["ctranslate2"]))) < _OLDEST:
        raise InputError(
            f"CTranslate2 {runtime['ctranslate2']} can convert models wrongly; run "
            f'pip install "ctranslate2>={".".join(map(str, _OLDEST))}".'
        )

    # Clipping adds error to an encoder's vectors. It added none to Flan-T5's probabilities, which
    # would take nearly twice as long in float32.
    sums = "float32" if kind == "Encoder" and _clips_sums() else "int8"

    def opened() -> Any:
        threads = joblib.effective_n_jobs(n_jobs) if n_jobs else 0  # 0 leaves it to OpenMP
        return getattr(ctranslate2, kind)(str(place), compute_type=sums, intra_threads=threads)

    class Converter(ctranslate2.converters.TransformersConverter):  # type: ignore[misc]
        def load_model(self, model_class: Any, path: str, **options: Any) -> Any:
            if layers is not None:  # the converter itself would make up any missing weights
                load_model(folder, "AutoModel", "cpu", precise=True, layers=layers)
                options["dtype"] = "float32"
            return model_class.from_pretrained(path, **options | _cut(folder, layers))

    key = digest(model_version, runtime, *([] if layers is None else [layers]))
    place = cache_folder() / "int8" / key[:16]
    with suppress(RuntimeError, ValueError):  # it is not there yet, or it is damaged
        return opened()
    try:
        with new_folder(place, lambda _: True) as draft, bar("Converting"), loading(folder):
            Converter(str(folder)).convert(str(draft), quantization="int8", force=True)
    except DestinationError as error:
        raise InputError(str(error)) from None
    return opened()
