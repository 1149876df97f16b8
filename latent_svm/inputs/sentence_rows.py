"""The form in which a tagger hands its sentences to a chain."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from scipy import sparse

from latent_svm.kernels.arrays import Array, Ints, Mask, offsets_of, select_groups


@dataclass(frozen=True, eq=False)
class SentenceRows:
    """Sentences whose features are all 1, as one CSR table. An item is one sentence's matrix.

    It spares a model the stacking of many small matrices, and is not checked.
    """

    indptr: Ints
    indices: Array  # uint32
    offsets: Ints  # of the rows, by sentence
    width: int

    @cached_property
    def values(self) -> Array:
        """The ones, which all fits on these rows share."""
        return np.ones(len(self.indices))

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __getitem__(self, i: int) -> sparse.csr_array:
        i = range(len(self))[i]
        indptr = self.indptr[self.offsets[i] : self.offsets[i + 1] + 1]
        indices = self.indices[indptr[0] : indptr[-1]].astype(np.int32)
        entries = (np.ones(len(indices), np.uint8), indices, (indptr - indptr[0]).astype(np.int32))
        return sparse.csr_array(entries, (len(indptr) - 1, self.width))

    def __iter__(self) -> Iterator[sparse.csr_array]:
        return (self[i] for i in range(len(self)))

    def take(self, sentences: Ints) -> Self:
        """Keep only these sentences."""
        offsets, rows = select_groups(self.offsets, sentences)
        indptr, entries = select_groups(self.indptr, rows)
        return replace(self, indptr=indptr, indices=self.indices[entries], offsets=offsets)

    def with_features(self, kept: Mask) -> Self:
        """Keep only the entries of the marked features. No row may be empty."""
        stays = kept[self.indices]
        indptr = offsets_of(np.add.reduceat(stays, self.indptr[:-1], dtype=np.int32))
        return replace(self, indptr=indptr, indices=self.indices[stays])
