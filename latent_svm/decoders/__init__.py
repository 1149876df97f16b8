"""The best tags and trees, the n best and their probabilities, from scores in NumPy arrays."""

from latent_svm.decoders.chains import best_tags, legal_transitions, n_best_tags, tag_probabilities
from latent_svm.decoders.trees import best_heads, head_probabilities, n_best_heads

__all__ = [
    "best_heads",
    "best_tags",
    "head_probabilities",
    "legal_transitions",
    "n_best_heads",
    "n_best_tags",
    "tag_probabilities",
]
