"""What the layers share: a loss that is worked out on the host joins torch's autograd.

Each loss is a difference of two terms, one over all outputs and one over those that agree with
the labels. For the hinge each term is a maximum, and the first includes the cost of the mistakes.
For the likelihood each is a log sum exp.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import wraps
from typing import Any, TypeVar, cast

import numpy as np
import torch
from torch import Tensor

from latent_svm.kernels.arrays import Array, Floats
from latent_svm.nn.transfer import beside, to_host

F = TypeVar("F", bound=Callable[..., Any])

_LOSSES = ("hinge", "likelihood")
_REDUCTIONS = ("mean", "sum", "token_mean", "none")


@dataclass(frozen=True)
class Losses:
    """A loss for each sample, and a function from their weights to the inputs' gradients."""

    values: Floats
    gradients: Callable[[Floats], Sequence[Floats]]
    tokens: int  # what "token_mean" divides by


def not_traced(method: F) -> F:
    """Keep `torch.compile` out of a method. Torch's own decorator takes seconds to import."""

    @wraps(method)
    def call(*args: Any, **kwargs: Any) -> Any:
        run = torch.compiler.disable(method) if torch.compiler.is_compiling() else method
        return run(*args, **kwargs)

    return cast(F, call)


def check_settings(loss: str, reduction: str, cost: float = 1.0) -> None:
    """Check a layer's settings."""
    if loss not in _LOSSES:
        raise ValueError(f"loss must be one of {_LOSSES}, not {loss!r}.")
    if reduction not in _REDUCTIONS:
        raise ValueError(f"reduction must be one of {_REDUCTIONS}, not {reduction!r}.")
    if not isinstance(cost, int | float | np.number) or not 0 <= cost < np.inf:
        raise ValueError(f"cost must be a finite number that is not negative, not {cost!r}.")
    if loss != "hinge" and cost != 1:
        raise ValueError('Only the hinge has a cost. Pass loss="hinge" with it.')


def reduced(
    losses: Losses, inputs: Sequence[Tensor], reduction: str, weight: Any, weight_on_host: Any
) -> Tensor:
    """Weigh and reduce the losses, as a function of `inputs`."""
    count = len(losses.values)
    divisor = {"mean": count, "token_mean": losses.tokens}.get(reduction, 1) or 1
    as_tensor: Callable[..., Tensor] = _HostLoss.apply
    if weight is None:
        scale = None if reduction == "none" else 1 / divisor
        return as_tensor(losses, scale, *inputs)
    checked = _checked_weights(weight_on_host, count)
    each = as_tensor(losses, None, *inputs)
    is_learned = isinstance(weight, Tensor) and weight.requires_grad
    each = each * (weight.to(each) if is_learned else beside(checked, each))
    return each if reduction == "none" else each.sum() / divisor


def _checked_weights(given: Any, count: int) -> Array:
    weights = np.array(given, dtype=np.float64)
    if weights.shape != (count,):
        raise ValueError(f"sample_weight must have the shape ({count},), not {weights.shape}.")
    if not (np.isfinite(weights) & (weights >= 0)).all():
        raise ValueError("sample_weight must hold finite numbers that are not negative.")
    return weights


class _HostLoss(torch.autograd.Function):
    """Each sample's loss or, with a scale, their scaled sum."""

    @staticmethod
    def forward(ctx: Any, losses: Losses, scale: float | None, *inputs: Tensor) -> Tensor:
        ctx.losses, ctx.scale, ctx.inputs = losses, scale, inputs
        values = losses.values if scale is None else np.array(scale * np.add.reduce(losses.values))
        return beside(values, inputs[0])

    @staticmethod
    def backward(ctx: Any, upstream: Tensor) -> tuple[Tensor | None, ...]:
        if torch.is_grad_enabled():
            raise RuntimeError("A structured loss has no second derivative: drop create_graph.")
        weights = np.empty(len(ctx.losses.values))
        weights[:] = to_host(upstream)[0] if ctx.scale is None else upstream.item() * ctx.scale
        return None, None, *map(beside, ctx.losses.gradients(weights), ctx.inputs)
