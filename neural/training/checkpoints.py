"""A network, its optimiser's moments and some JSON in one safetensors file."""

import json
import warnings
from pathlib import Path
from typing import Any

import torch
from torch import Tensor


def _tensors(network: torch.nn.Module, moments: dict[str, Tensor]) -> dict[str, Tensor]:
    return moments | {f"network/{name}": own for name, own in network.state_dict().items()}


def _on_host(tensors: dict[str, Tensor]) -> dict[str, Tensor]:
    """Those of one type travel as one, since the host waits for each copy."""
    found = {}
    for dtype in {own.dtype for own in tensors.values()}:
        alike = {name: own for name, own in tensors.items() if own.dtype == dtype}
        flat = torch.cat([own.flatten() for own in alike.values()]).cpu()
        parts = flat.split([own.numel() for own in alike.values()])
        for (name, own), part in zip(alike.items(), parts, strict=True):
            found[name] = part.view(own.shape).clone()  # safetensors refuses shared memory
    return found


def write(
    path: Path, network: torch.nn.Module, moments: dict[str, Tensor], notes: dict[str, Any]
) -> None:
    from safetensors.torch import save

    from qa_data.files import new_file

    on_host = _on_host(_tensors(network, moments))
    with new_file(path) as draft:
        draft.write_bytes(save(on_host, {"notes": json.dumps(notes)}))


def read(path: Path, network: torch.nn.Module, moments: dict[str, Tensor]) -> dict[str, Any] | None:
    """Restore both and return the notes, if there is a sound checkpoint."""
    from safetensors import SafetensorError, safe_open

    if not path.is_file():
        return None
    homes = _tensors(network, moments)
    try:
        with safe_open(path, "pt") as file:
            notes: dict[str, Any] = json.loads(file.metadata()["notes"])
            found = {name: file.get_tensor(name) for name in homes}
    except (SafetensorError, ValueError):
        warnings.warn(f"The checkpoint {path} is damaged, so training starts anew.", stacklevel=2)
        return None
    for name, home in homes.items():
        home.copy_(found[name])
    return notes
