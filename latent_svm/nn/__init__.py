"""Structured losses and decoders as torch layers, over the toolkit's compiled kernels."""

try:
    import torch  # noqa: F401
except ModuleNotFoundError as error:
    if error.name != "torch":
        raise
    raise ModuleNotFoundError(
        'latent_svm.nn needs torch: pip install "latent-svm[nn]". '
        "latent_svm.decoders works on NumPy arrays without it.",
        name="torch",
    ) from None

from latent_svm.nn.chain import ChainLayer
from latent_svm.nn.parts import PartsLayer
from latent_svm.nn.tree import TreeLayer

__all__ = ["ChainLayer", "PartsLayer", "TreeLayer"]
