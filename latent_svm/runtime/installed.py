"""Checks that this machine has an optional library, or a device for torch."""

from importlib.util import find_spec

from latent_svm.errors import InputError

DEVICES = ("auto", "cpu", "cuda", "mps")


def require(extra: str, *modules: str) -> None:
    """Say how to get `modules` if one is absent. Nothing is imported."""
    for module in modules:
        if find_spec(module) is None:
            raise InputError(
                f'{module} is not installed; run pip install ".[{extra}]" in a clone of latent-svm.'
            )


def device_name(asked: str) -> str:
    """Check a device's name. "auto" takes CUDA where there is one, and never Apple's GPU."""
    if asked == "cpu":
        return asked
    import torch

    present = {
        "cpu": True,
        "cuda": torch.cuda.is_available(),
        "mps": torch.backends.mps.is_available(),
    }
    if asked == "auto":
        return "cuda" if present["cuda"] else "cpu"
    if not present.get(asked):
        usable = " or ".join(kind for kind, there in present.items() if there)
        raise InputError(f"torch finds no {asked} device here; use --device {usable}.")
    return asked
