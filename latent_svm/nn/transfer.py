"""Tensors of any type and device as NumPy arrays, and back."""

from typing import Any

import numpy as np
import torch
from torch import Tensor

from latent_svm.kernels.arrays import Array

_IN_NUMPY = (torch.float32, torch.float64)


def check_scores(scores: Any, name: str, *axes: str) -> None:
    """Raise unless `scores` is a tensor of floats with these axes."""
    if not isinstance(scores, Tensor) or not scores.is_floating_point():
        kind = scores.dtype if isinstance(scores, Tensor) else type(scores).__name__
        raise TypeError(f"{name} must be a tensor of floats, not {kind}.")
    if scores.ndim != len(axes):
        raise ValueError(
            f"{name} must have the shape ({', '.join(axes)}), not {tuple(scores.shape)}."
        )


def to_host(*values: Any) -> list[Any]:
    """Give each tensor as an array, which must not be changed. Anything else stays as it is.

    The host waits for a device once, since that device's tensors travel together as bytes.
    """
    arrays = list(values)
    away: dict[torch.device, list[int]] = {}
    for k, value in enumerate(values):
        if isinstance(value, Tensor):
            if value.is_cpu:
                arrays[k] = _as_array(value)
            else:
                away.setdefault(value.device, []).append(k)
    for places in away.values():
        places.sort(key=lambda k: -values[k].element_size())  # so that each stays aligned
        flat = [_as_bytes(values[k]) for k in places]
        pieces = torch.cat(flat).cpu().split([len(piece) for piece in flat])
        for k, piece in zip(places, pieces, strict=True):
            arrays[k] = _as_array(piece.view(values[k].dtype).reshape(values[k].shape))
    return arrays


def _as_bytes(tensor: Tensor) -> Tensor:
    flat = tensor.detach().reshape(-1)
    if flat.stride(0) != 1:  # `contiguous` would keep the stride of a single number
        flat = flat.clone(memory_format=torch.contiguous_format)
    return flat.view(torch.uint8)


def _as_array(tensor: Tensor) -> Array:
    if tensor.dtype not in _IN_NUMPY and tensor.is_floating_point():
        tensor = tensor.detach().float()
    return tensor.numpy(force=True)


def beside(array: Array, like: Tensor) -> Tensor:
    """Put an array on a tensor's device. Floats have 32 bits, or 64 if that tensor's have."""
    if array.dtype.kind == "f" and like.dtype != torch.float64:
        array = array.astype(np.float32)
    tensor = torch.from_numpy(array)
    if like.is_cpu:
        return tensor
    return tensor.to(like.device, non_blocking=not like.is_mps)  # MPS may read it too late
