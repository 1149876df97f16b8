"""Multiple-choice question answering by latent alignment of a hypothesis to a text."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from alignment.features.preparation import prepare
from alignment.features.registry import register_feature
from alignment.hypotheses.rewriting import rewrite
from alignment.text.language import Language

if TYPE_CHECKING:
    from alignment.search.model import AlignmentModel

__all__ = ["AlignmentModel", "Language", "prepare", "register_feature", "rewrite"]


def __getattr__(name: str) -> Any:
    """Import `AlignmentModel` on first use, since scikit-learn is slow to load."""
    if name != "AlignmentModel":
        raise AttributeError(f"module 'alignment' has no attribute {name!r}")
    return import_module("alignment.search.model").AlignmentModel
