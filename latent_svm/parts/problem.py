"""A `PartsModel` bound to its training data."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any, Protocol

import numpy as np

from latent_svm.inputs.validation import check_vector
from latent_svm.kernels.arrays import Array, Floats, Groups, Ints
from latent_svm.parts.differences import differences, for_the_solver, renumbered_blocks
from latent_svm.parts.labels import allowed_states
from latent_svm.parts.packing import Block, PackedParts
from latent_svm.parts.scoring import Guide, restricted
from latent_svm.parts.search import (
    NO_STATES,
    Relaxation,
    check_obeyed,
    first_block,
    is_relaxed,
    relaxation_of,
    search,
)
from latent_svm.solver.duals import FingerprintedProblem, digest
from latent_svm.solver.terms import NO_DENSE, FactoredProblem, Terms

_ILLEGAL = "y[{}] is not an output that the model allows."


class Decoding(Protocol):
    """What the problem needs of its model."""

    tabular: bool
    exact: bool

    @staticmethod
    def decode(scores: Floats, starts: Ints, layout: Ints, states: Ints) -> bool: ...


class PartsProblem(FactoredProblem, FingerprintedProblem):
    """A key is the states of all the rival's parts: a row if X is a matrix, and otherwise bytes."""

    relaxation: Relaxation | None = None
    renumbers_at_once = True  # or else when `terms` are first asked for, since that copies the rows

    def __init__(
        self,
        model: Decoding,
        blocks: Sequence[Block],
        packed: PackedParts,
        costs: Guide,
        threads: int,
        memory: Any = None,
    ) -> None:
        self.model, self.blocks, self.costs, self.threads = model, blocks, costs, threads
        self.packed, self.stride = packed, 0
        self._outline = renumbered_blocks(packed.blocks)[0]
        if self.renumbers_at_once:
            self.packed, self.stride = for_the_solver(packed)
        self.n_samples, self.size = len(packed.first_part) - 1, sum(b.size for b in blocks)
        self.exact, self.many_rivals = model.exact and memory is None, not model.tabular
        if memory is not None:
            self.relaxation = relaxation_of(_memory_sizes(model, memory, self.n_samples), False)
        self.key_type = np.min_scalar_type(-max(block.states for block in blocks))
        self.agreeing = restricted(costs.labels, allowed_states(blocks[0]))
        self.truth = self.completed(self.agreeing, _ILLEGAL)

    def completed(self, guide: Guide, failure: str) -> Array:
        """Return the states of all parts, from what `guide` allows those of the first block."""
        everyone, w = np.arange(self.n_samples), np.zeros(self.size)
        featureless = self.packed._replace(indptr=0 * self.packed.indptr, dense=NO_DENSE)  # w is 0
        found, _ = search(
            self.model.decode, featureless, w, everyone, guide, NO_STATES, self.threads, failure
        )
        check_obeyed(guide, first_block(self.packed, found), failure)
        return found.values

    def search(
        self, w: Floats, samples: Ints, guide: Guide, relaxation: Relaxation | None = None
    ) -> tuple[Groups, Floats]:
        """Return the best states under `guide`, and their lead over the truth."""
        given = (self.packed, w, samples, guide, self.truth, self.threads)
        return search(self.model.decode, *given, relaxation=relaxation)

    def violation_bounds(self, w: Floats, samples: Ints) -> Floats | None:
        if self.relaxation is None:
            return None
        found = self.search(w, samples, self.costs, self.relaxation._replace(thorough=True))[1]
        return found + self.relaxation.excess[samples]

    def most_violated(self, w: Floats, samples: Ints) -> tuple[Floats, Array]:
        found, violation = self.search(w, samples, self.costs, self.relaxation)
        return violation, self.keys_of(found)

    def keys_of(self, rivals: Groups) -> Array:
        """Turn the states of each rival's parts into its key."""
        states = rivals.values.astype(self.key_type)
        if self.model.tabular:
            return states.reshape(len(rivals), self.packed.first_part[1])
        raw, ends = states.tobytes(), (states.itemsize * rivals.offsets).tolist()
        return np.fromiter((raw[a:b] for a, b in pairwise(ends)), dtype=object, count=len(rivals))

    def states_of(self, keys: Array) -> Array:
        """Undo `keys_of`, and lay the states end to end."""
        states = keys if self.model.tabular else np.frombuffer(b"".join(keys), self.key_type)
        return states.astype(np.int32).ravel()

    def terms(self, samples: Ints, keys: Array) -> Terms:
        if not self.stride:
            self.packed, self.stride = for_the_solver(self.packed)
        given = (self.costs, self.truth, samples, self.states_of(keys))
        return differences(self.packed, self.stride, self.size, *given, self.threads)

    def feature_values(self) -> Array:
        return self.packed.values

    def to_coef(self, w: Floats) -> Floats:
        return self._transposed(w, to_coef=True)

    def from_coef(self, coef: Floats) -> Floats:
        return self._transposed(check_vector(coef, self.size, "coef_"), to_coef=False)

    def _transposed(self, weights: Floats, to_coef: bool) -> Floats:
        """Transpose each block: kernels have a row for each feature, and `coef_` for each state."""
        out, at = weights.copy(), 0
        for block in self.blocks:
            if block.features is not None and block.pairs is None:
                here, shape = slice(at, at + block.size), (block.features, block.columns)
                shape = shape if to_coef else shape[::-1]
                out[here].reshape(shape[::-1])[:] = weights[here].reshape(shape).T
            at += block.size
        if (dense := self.packed.dense).values.size:  # these have a row for each state in both
            first, width, block = dense.first, dense.values.shape[1], self.blocks[0]
            coef, w = (out, weights) if to_coef else (weights, out)
            in_coef = coef[: block.size].reshape(block.columns, -1)[:, first : first + width]
            in_w = w[dense.first_weight :][: in_coef.size].reshape(in_coef.shape)
            np.copyto(*((in_coef, in_w) if to_coef else (in_w, in_coef)))
        return out

    def fingerprints(self) -> Ints:
        """Fingerprint each sample's parts and layout.

        A rival is an output of any sample with the same.
        """
        p, separate = self.packed, len(self.packed.first_layout) > 2
        name = type(self.model).__name__.encode()
        common = np.array([digest(name, self._outline, b"" if separate else p.layout)])
        counts = np.diff(p.first_row).T
        if separate:
            layouts = Groups(p.layout, p.first_layout)
            return np.array([digest(common, *pair) for pair in zip(counts, layouts, strict=True)])
        distinct, which = np.unique(counts, axis=0, return_inverse=True)
        return np.array([digest(common, row, b"") for row in distinct])[which.ravel()]


def _memory_sizes(model: Decoding, memory: Any, n: int) -> Array:
    sizes = np.asarray(memory)
    if sizes.shape != (n,) or sizes.dtype.kind not in "iu" or sizes.min() < 0:
        raise ValueError("memory must give None, or a count for each sample.")
    if not is_relaxed(model.decode):
        raise ValueError("A model with memory needs a decode that takes memory and thorough.")
    return sizes
