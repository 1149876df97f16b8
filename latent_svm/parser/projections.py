"""An encoder's word vectors as features of arcs and of relations.

A score h'Wd of a head's vector and a dependent's would need a weight for each pair of columns. So
the vectors are cut to their principal axes, and W to the pairs of directions (u, v) in which true
arcs differ most from the other candidates: the singular vectors of that difference. An arc's
features are the products (h.u)(d.v), with other pairs for a head on the left and on the right.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from latent_svm.kernels.arrays import Array

_AXES = 128
_PAIRS = 48  # for each side
_SCALE = 0.2  # of a product, beside the templates' ones
_NORM = 2.5  # of a typical word's axes, as features of its relation
_CONSTANT = 2.0  # a further column, by which one end of an arc can count alone


@dataclass(frozen=True)
class Projections:
    """What was learned of the training words' vectors."""

    axes: Array  # (width, axes)
    spread: Array  # the standard deviation along each axis
    of_heads: Array  # (2 sides, axes + 1, pairs)
    of_dependents: Array  # the same

    @classmethod
    def learned(cls, vectors: Sequence[Array], X: Sequence[Any], y: Sequence[list[int]]) -> Self:
        """X has each sentence's candidate arcs, as `ArcFeatures` gives them, and y its heads."""
        moments = sum(rows.T @ rows for rows in (v.astype(np.float32) for v in vectors))
        variances, axes = np.linalg.eigh(np.asarray(moments, float) / sum(map(len, vectors)))
        variances, axes = variances[::-1][:_AXES], axes[:, ::-1][:, :_AXES].astype(np.float32)
        # A few words span only a few axes, and the others must not be blown up.
        spread = np.sqrt(variances.clip(0.01 * variances.mean() + 1e-8))
        difference = np.zeros((2, len(spread) + 1, len(spread) + 1))
        for rows, (_, arcs, _), heads in zip(vectors, X, y, strict=True):
            nodes, (head, dependent) = _nodes(rows @ axes / spread), arcs.T
            excess = (head == np.take(heads, dependent - 1)) - 1 / np.bincount(dependent)[dependent]
            for side, kept in enumerate((head > dependent, head < dependent)):
                difference[side] += (nodes[head[kept]].T * excess[kept]) @ nodes[dependent[kept]]
        left, _, right = np.linalg.svd(difference)
        return cls(axes, spread, left[..., :_PAIRS], right.transpose(0, 2, 1)[..., :_PAIRS])

    @property
    def width(self) -> int:
        """The number of products that an arc has."""
        return 2 * int(self.of_heads.shape[-1])

    def with_products(self, X: Sequence[Any], vectors: Sequence[Array]) -> list[Any]:
        """Put dense columns beside the sparse features of each sentence's arcs."""
        extended = []
        for rows, (n, arcs, features) in zip(vectors, X, strict=True):
            nodes, (head, dependent) = _nodes(rows @ self.axes / self.spread), arcs.T
            products = (nodes @ self.of_heads)[:, head] * (nodes @ self.of_dependents)[:, dependent]
            sides = np.array([head > dependent, head < dependent])[..., None]
            dense = np.hstack(_SCALE * products * sides, dtype=np.float32)
            extended.append((n, arcs, (features, dense)))
        return extended

    def for_relations(self, rows: Array, heads: Sequence[int]) -> Array:
        """Give each word of a sentence its own axes, and the first half of its head's."""
        words = rows @ self.axes * float(_NORM / np.linalg.norm(self.spread))
        nodes = np.pad(words[:, : words.shape[1] // 2], ((1, 0), (0, 0)))
        return np.hstack([words, nodes[list(heads)]])


def _nodes(words: Array) -> Array:
    """Add a row of zeros for the root, and the constant column."""
    return np.column_stack([np.pad(words, ((1, 0), (0, 0))), np.full(len(words) + 1, _CONSTANT)])
