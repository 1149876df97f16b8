"""Multiple-choice question answering by latent alignment of a hypothesis to a text."""

from alignment.language import Language
from alignment.model import AlignmentModel
from alignment.preparation import prepare
from alignment.rewriting import rewrite

__all__ = ["AlignmentModel", "Language", "prepare", "rewrite"]
