"""A fitted estimator as a folder: `model.json`, and the `.npz` file that it names. No pickle."""

import hashlib
import io
import json
import re
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

from latent_svm.io.model_folders import arrays_in, other_opener, task_in
from latent_svm.io.writing import (
    DAMAGE,
    begins_as,
    checksum_of,
    content_of,
    new_folder,
    read_description,
    read_whole,
)
from latent_svm.kernels.arrays import Array
from latent_svm.text.vocabulary import Vocabulary

FORMAT = "latent-svm estimator"
FORMAT_VERSION = 3  # the earlier ones only lack fields, and read as they are
_OURS = re.compile(r"(arrays-[0-9a-f]{16}\.npz|model\.json)(\.part)?")


def encode(value: Any, arrays: dict[str, Array]) -> Any:
    """`value` in JSON's types, with its arrays moved to `arrays`. TypeError if that cannot be."""
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, float) and not np.isfinite(value):
        return {"float": str(value)}
    if value is None or isinstance(value, bool | int | float | str):
        return value
    if isinstance(value, np.ndarray):
        if value.dtype.hasobject and value.ndim == 1 and set(map(type, value)) == {bytes}:
            joined, ends = np.frombuffer(b"".join(value), np.uint8), np.cumsum([*map(len, value)])
            return {"bytes": encode([joined, ends], arrays)}
        if value.dtype.hasobject:
            return {"objects": encode([value.shape, list(value.ravel())], arrays)}
        arrays[name := f"a{len(arrays)}"] = value
        return {"array": name}
    if sparse.issparse(value):
        csr = value.tocsr()
        parts = [(csr.data, csr.indices, csr.indptr), csr.shape, sparse.isspmatrix(value)]
        return {"sparse": encode(parts, arrays)}
    if isinstance(value, Vocabulary):
        return {"vocabulary": encode([value.words, value.first_word, value.hash_size], arrays)}
    if type(value) in (list, tuple, set, frozenset, dict):
        items = value.items() if isinstance(value, dict) else value
        return {type(value).__name__: [encode(item, arrays) for item in items]}
    raise TypeError(type(value).__name__)


def decode(value: Any, arrays: dict[str, Array]) -> Any:
    """Undo `encode`. Each array is taken out of `arrays`, so that none serves twice."""
    if not isinstance(value, dict):
        return value
    ((kind, content),) = value.items()
    if kind == "float":
        return float(content)
    if kind == "array":
        return arrays.pop(content)
    if kind == "objects":
        shape, items = decode(content, arrays)
        return np.fromiter(items, dtype=object, count=len(items)).reshape(shape)
    if kind == "bytes":
        joined, ends = decode(content, arrays)
        return np.array([piece.tobytes() for piece in np.split(joined, ends[:-1])], dtype=object)
    if kind == "sparse":
        parts, shape, is_matrix = decode(content, arrays)
        matrix = (sparse.csr_matrix if is_matrix else sparse.csr_array)(parts, shape=shape)
        matrix.check_format()
        return matrix
    if kind == "vocabulary":
        return Vocabulary.restored(*decode(content, arrays))
    container = {c.__name__: c for c in (list, tuple, set, frozenset, dict)}[kind]
    return container(decode(item, arrays) for item in content)


def write(folder: Path, sections: dict[str, dict[str, Any]]) -> None:
    """Store groups of named values."""
    arrays: dict[str, Array] = {}
    entries: dict[str, Any] = {section: {} for section in sections}
    for section, values in sections.items():
        for name, value in values.items():
            try:
                entries[section][name] = encode(value, arrays)
            except TypeError as error:
                raise ValueError(
                    f"{name}, in the {section}, holds a {error}, which cannot be saved without "
                    "pickle; keep numbers, text, arrays, lists and dicts there."
                ) from None
    packed = io.BytesIO()
    np.savez(packed, **arrays)  # type: ignore[arg-type]  # encode leaves no objects to pickle
    name = _name_for(packed.getvalue())
    head = {"format": FORMAT, "format_version": FORMAT_VERSION}
    head |= {"library_version": version("latent-svm"), "arrays": name, "sections": entries}
    text = json.dumps(head | {"checksum": checksum_of(head)}, indent=1) + "\n"
    with new_folder(folder, _is_estimator) as draft:
        (draft / name).write_bytes(packed.getvalue())
        (draft / "model.json").write_bytes(text.encode())


def _name_for(packed: bytes) -> str:
    return f"arrays-{hashlib.sha256(packed).hexdigest()[:16]}.npz"


def _is_estimator(folder: Path) -> bool:
    names = content_of(folder)
    if not all(map(_OURS.fullmatch, names)):
        return False
    if "model.json" not in names:
        return True
    text = (folder / "model.json").read_text("utf-8-sig", errors="replace")
    return begins_as(text, FORMAT, has_companions=len(names) > 1)


def read(folder: Path) -> dict[str, dict[str, Any]]:
    """Give back the groups of named values that `write` stored."""
    head, packed = read_whole(folder, _files)
    if "checksum" in head and head["checksum"] != checksum_of(head):
        raise damaged(folder, "model.json was changed after it was saved")
    arrays = arrays_in(packed)
    try:
        sections = {
            section: {name: decode(value, arrays) for name, value in values.items()}
            for section, values in head["sections"].items()
        }
    except DAMAGE as error:
        raise damaged(folder, f"model.json does not fit its arrays ({error})") from None
    if arrays:
        raise damaged(folder, "model.json leaves some of its arrays out")
    return sections


def _files(folder: Path) -> tuple[dict[str, Any], bytes]:
    head = read_description(folder / "model.json", FORMAT, FORMAT_VERSION)
    if head is None and (task := task_in(folder)):
        raise ValueError(other_opener(folder, task))
    if head is None:
        raise ValueError(f"{folder} has no whole model.json written by LatentSSVM.save.")
    name = str(head.get("arrays"))
    packed = (folder / name).read_bytes() if name in content_of(folder) else b""
    if _name_for(packed) != name:
        raise damaged(folder, "its arrays are missing or do not match")
    return head, packed


def damaged(folder: Path, cause: str) -> ValueError:
    return ValueError(f"{folder} is damaged: {cause}.")
