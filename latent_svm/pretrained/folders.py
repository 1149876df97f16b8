"""Finds a pretrained model, on Hugging Face's hub or in a folder."""

import hashlib
import json
from importlib.metadata import version
from pathlib import Path
from typing import Any

from latent_svm.errors import InputError
from latent_svm.runtime.installed import require

_VOCABULARIES = ("tokenizer.json", "vocab.*", "*.model")
_FILES = ["*config.json", "model*.safetensors*", "merges.txt", "*_tokens*", *_VOCABULARIES]


def model_folder(
    name: str,
    revision: str | None = None,
    fetched_by: str | None = None,
    otherwise: str = "name a folder that holds the model",
) -> Path:
    """Return the folder of a Hugging Face model, given its name on the hub or its path.

    An absent model is downloaded, unless `fetched_by` names the command that the user should run
    for that. `otherwise` is what a user can do if the download fails.
    """
    require("nlp", "torch", "transformers")
    if Path(name, "config.json").is_file():
        if not _has_vocabulary(Path(name)):
            raise InputError(f"The model in {name} has no tokenizer; save that beside it.")
        if missing := _missing_weights(Path(name)):
            raise InputError(
                f"The model in {name} lacks {missing[0]}; it needs all its safetensors weights, "
                "so copy it again."
            )
        return Path(name)
    from huggingface_hub import snapshot_download, try_to_load_from_cache

    download = fetched_by is None
    try:
        config = try_to_load_from_cache(name, "config.json", revision=revision)
        if isinstance(config, str) and _is_whole(Path(config).parent, "tokenizer_config.json"):
            return Path(config).parent
        if download:
            folder = Path(snapshot_download(name, revision=revision, allow_patterns=_FILES))
            if _is_whole(folder):
                return folder
    except Exception as error:  # the hub's client raises those of several HTTP libraries
        raise InputError(
            f"{name} is neither a file nor a model that could be downloaded "
            f"({type(error).__name__}); check the name and the connection, or {otherwise}."
        ) from None
    if download:
        raise InputError(
            f"{name} lacks its vocabulary or its safetensors weights, and they could not be "
            "fetched; check the connection, or choose another model."
        )
    state = "downloaded only in part" if isinstance(config, str) else "not downloaded yet"
    raise InputError(f"{name} is {state}; run {fetched_by}.")


def _has(folder: Path, *patterns: str) -> bool:
    """Tell whether a matching file has content. A link in the hub's cache may be dead."""
    return any(f.is_file() and f.stat().st_size for p in patterns for f in folder.glob(p))


def _has_vocabulary(folder: Path) -> bool:
    """Tell whether there is a vocabulary. Without one, every word would be unknown."""
    if _has(folder, "tokenizer.json", "vocab.txt", "*.model"):
        return True
    return _has(folder, "vocab.json") and _has(folder, "merges.txt")


def _missing_weights(folder: Path) -> list[str]:
    """List the absent weights: one file, or else the shards that an index names."""
    if _has(folder, "model.safetensors"):
        return []
    index = folder / "model.safetensors.index.json"
    try:
        shards = set(json.loads(index.read_text("utf-8"))["weight_map"].values())
    except (OSError, ValueError, KeyError, TypeError, AttributeError):
        return [index.name if _has(folder, "model*.safetensors*") else "model.safetensors"]
    return sorted(shard for shard in shards if not _has(folder, shard))


def _is_whole(folder: Path, *also: str) -> bool:
    has_others = all(_has(folder, pattern) for pattern in also)
    return has_others and _has_vocabulary(folder) and not _missing_weights(folder)


def runtime_of(device: str, *libraries: str) -> dict[str, str]:
    """Return the device and the libraries that run a model. Its outputs depend on them too."""
    used = ("torch", "transformers", "tokenizers", *libraries)
    return {"device": device} | {library: version(library) for library in used}


def version_of(name: str, path: Path) -> str:
    if path.parent.name == "snapshots":
        return f"{name} {path.name[:12]}"
    return checksum_of_files(path)


def revision_of(path: Path) -> str:
    """Return the commit of a model from the hub, or else a checksum of its files."""
    return path.name if path.parent.name == "snapshots" else checksum_of_files(path)


def checksum_of_files(path: Path) -> str:
    """Return a checksum of a model's weights, configuration and vocabulary."""
    content = hashlib.sha256()
    parts = {part for pattern in _FILES for part in path.glob(pattern)}
    for part in [path] if path.is_file() else sorted(parts):
        with part.open("rb") as file:
            content.update(hashlib.file_digest(file, "sha256").digest())
    return f"sha256 {content.hexdigest()[:12]}"


def config_of(name: str, folder: Path) -> dict[str, Any]:
    try:
        return dict(json.loads((folder / "config.json").read_text("utf-8")))
    except (ValueError, TypeError):
        raise InputError(f"The config.json of {name} is damaged; copy it again.") from None
