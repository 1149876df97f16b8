"""A `PartsModel` of sequences, as the solver for sequences reads it."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from latent_svm.kernels.arrays import Floats, Groups, Ints, Mask
from latent_svm.parts.packing import FIRST_WEIGHT, OFF, Block, PackedParts
from latent_svm.parts.problem import Decoding, PartsProblem
from latent_svm.parts.scoring import Guide
from latent_svm.solver.sequences.detours import Sequences
from latent_svm.solver.sequences.flows import SequenceProblem


class SequencePartsProblem(PartsProblem, SequenceProblem):
    """A problem whose model names its closing states."""

    renumbers_at_once = False

    def __init__(
        self,
        model: Decoding,
        blocks: Sequence[Block],
        packed: PackedParts,
        costs: Guide,
        threads: int,
        closes: Mask,
    ) -> None:
        super().__init__(model, blocks, packed, costs, threads)
        self.closes = closes

    def best_rivals(self, w: Floats, samples: Ints) -> tuple[Floats, Groups]:
        found, violation = self.search(w, samples, self.costs)
        return violation, found

    @cached_property
    def sequences(self) -> Sequences:  # type: ignore[override]
        """Place each block's parts at the last positions, if it has fewer than there are."""
        p, counts = self.packed, np.diff(self.packed.first_row)
        ends, positions = counts.cumsum(axis=0), p.first_row[0]
        to_end = np.repeat(positions[1:], counts[0]) - np.arange(positions[-1])
        part = np.empty((positions[-1], len(counts)), np.int32)
        for b, (count, end) in enumerate(zip(counts, ends, strict=True)):
            exists = to_end <= np.repeat(count, counts[0])
            part[:, b] = np.where(exists, np.repeat(end, counts[0]) - to_end, -1)
        truth = self.truth[part + np.repeat(p.first_part[:-1], counts[0])[:, None]]
        truth[part < 0] = OFF
        return Sequences(
            p.indptr, p.indices, p.values, p.first_pair, p.pair_column,
            p.blocks[:, FIRST_WEIGHT].copy(), positions, part, truth, self.closes,
            self.costs.table, self.costs.weights,
        )  # fmt: skip
