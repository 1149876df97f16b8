"""A `PartsModel` whose data leaves some states open, with its first guesses at them."""

import copy
from functools import cached_property
from typing import Any, Self

import numpy as np
from scipy import sparse

from latent_svm.inference.shifts import best_mix, shifted_tables
from latent_svm.inputs.dense_columns import all_sparse
from latent_svm.inputs.rows import RowGroups, row_matrix
from latent_svm.kernels.arrays import Array, Floats, Groups, Ints, Mask, offsets_of, select_groups
from latent_svm.kernels.jit import inner, kernel
from latent_svm.parts.labels import allowed_states, one_for_each_part
from latent_svm.parts.marginals import add_features, in_batches, sum_outputs
from latent_svm.parts.packing import OFF, STRIDE, UNKNOWN, Block, pack, tables_of
from latent_svm.parts.problem import PartsProblem
from latent_svm.parts.scoring import restricted
from latent_svm.parts.search import (
    check_obeyed,
    first_block,
    search,
)
from latent_svm.protocols import REHEATED_GUESS, Annealing
from latent_svm.solver.annealing import true_objective
from latent_svm.solver.cccp import rough_weights
from latent_svm.solver.penalty import Penalty
from latent_svm.solver.terms import CsrRows

_MOST_PIECES = 32  # each costs several passes
_FROM_CENTRES = Annealing(0.2, 0.03, stages=4, steps=12, from_guess=True)


class LatentPartsProblem(PartsProblem):
    """A problem whose data leaves some states open: sub-states, or labels that are not given.

    The latent variables are the first block's sub-states or, if it has none, its states.
    """

    has_latent = True

    @property
    def starts(self) -> tuple[Annealing, ...]:  # type: ignore[override]
        """Sub-states begin best as clusters, and missing labels as the known ones suggest."""
        block = self.blocks[0]
        if block.substates and block.parts_per_row == 1:
            return (_FROM_CENTRES,) * (4 if block.substates > 1 else 1)
        if not getattr(self.model, "has_latent", False) and not block.substates:
            return (REHEATED_GUESS,)
        return Annealing(), REHEATED_GUESS

    def impute(self, w: Floats, samples: Ints) -> int:
        found, gain = self.search(w, samples, self.agreeing)
        moved = np.repeat(gain > 1e-10, np.diff(found.offsets))
        self.truth[select_groups(self.packed.first_part, samples)[1][moved]] = found.values[moved]
        return int((gain > 1e-10).sum())

    def softened(
        self, w: Floats, temperature: float, bounds: Floats
    ) -> tuple[float, Floats] | None:
        if (marginals := getattr(self.model, "marginals", None)) is None:
            return None
        costs = self.costs._replace(table=self.costs.table / temperature)
        value, gradient, w = 0.0, np.zeros(self.size), w / temperature
        for samples in in_batches(self.packed, np.flatnonzero(bounds)):
            (rivals, shares), (truths, true_shares) = (
                sum_outputs(marginals, self.packed, w, samples, guide, self.threads)
                for guide in (costs, self.agreeing)
            )
            value += temperature * inner(bounds[samples], rivals - truths)
            change = shares.values - true_shares.values
            add_features(self.packed, samples, change, bounds[samples], gradient)
        return value, gradient

    def twin(self) -> Self:
        other = copy.copy(self)
        other.truth, other.relaxation = self.truth.copy(), copy.deepcopy(self.relaxation)
        return other

    def latent(self) -> list[Ints]:
        found = first_block(self.packed, Groups(self.truth, self.packed.first_part))
        substates = self.blocks[0].substates
        return list(Groups(found.values % substates, found.offsets) if substates else found)

    def set_latent(self, latent: Any) -> None:
        block, labels = self.blocks[0], self.costs.labels
        given = one_for_each_part(
            latent, self.packed.first_row[0] * block.parts_per_row, "latent_init"
        )
        if block.substates:
            valid = np.isin(given, np.arange(block.substates))
            states = np.where(labels < 0, labels, labels * block.per_label + valid * given)
        else:
            valid = np.isin(given, np.arange(OFF, block.states)) & (
                (labels == UNKNOWN) | (given == labels)
            )
            states = given
        if not valid.all():
            raise ValueError("latent_init must hold a sub-state, or a state that y allows, a part.")
        exactly = allowed_states(Block(block.states))
        self.truth = self.completed(restricted(states, exactly), "latent_init[{}] is not allowed.")

    def first_weights(self, bounds: Floats, rng: np.random.Generator) -> Floats:
        """Guess the first block's weights from its parts alone. The other weights are 0."""
        block = self.blocks[0]
        if block.substates and block.parts_per_row == 1:
            guess = self._centres(bounds, rng)
        elif (self.costs.labels == UNKNOWN).any():
            guess = self._fit_to_known_parts(bounds, rng)
        else:
            return super().first_weights(bounds, rng)
        return np.append(guess, np.zeros(self.size - block.size))

    def random_weights(self, bounds: Floats, rng: np.random.Generator) -> Floats:
        """Cluster the sub-states anew, if there are any."""
        if self.blocks[0].substates:
            return self.first_weights(bounds, rng)
        return super().random_weights(bounds, rng)

    def _first_table(self) -> RowGroups:
        p, block = self.packed, self.blocks[0]
        indptr = p.indptr[: p.first_row[0, -1] + 1]
        features = p.indices[: indptr[-1]] // int(block.columns // p.blocks[0, STRIDE])
        rows = CsrRows(indptr, features, p.values[: indptr[-1]])
        return RowGroups(rows, p.first_row[0], block.features or 0, p.dense)

    def _centres(self, bounds: Floats, rng: np.random.Generator) -> Floats:
        """Run k-means on the directions of each label's rows."""
        block, known = self.blocks[0], np.flatnonzero(self.costs.labels >= 0)
        indptr, indices, values = all_sparse(self._first_table()).rows
        rows = sparse.csr_array((values, indices, indptr), (len(indptr) - 1, block.features))
        rows, labels = rows[known], self.costs.labels[known]
        share, places = (
            np.repeat(bounds, np.diff(self.packed.first_row[0]))[known],
            range(len(known)),
        )
        substates = rng.integers(block.per_label, size=len(known))
        for _ in range(10):
            members = (share, (places, labels * block.per_label + substates))
            W = (rows.T @ sparse.csr_array(members, (len(known), block.states))).toarray()
            W /= np.linalg.norm(W, axis=0).clip(min=1e-300)
            scores = (rows @ W).reshape(len(known), -1, block.per_label)
            substates = scores[places, labels].argmax(axis=1)
        if block.pairs is None:
            return self.from_coef(np.append(W.T, np.zeros(self.size - W.size)))[: W.size]
        features = np.repeat(np.arange(len(W)), np.diff(block.pairs.indptr))
        return np.asarray(W[features, block.pairs.indices])

    def _fit_to_known_parts(self, bounds: Floats, rng: np.random.Generator) -> Floats:
        """Fit a rough SVM that labels each part independently.

        Rows with no known part are emptied.
        """
        block, table = self.blocks[0], self._first_table()
        rows, dense = table.rows, table.dense
        known = (self.costs.labels != UNKNOWN).reshape(-1, block.parts_per_row).any(axis=1)
        lengths = np.diff(rows.indptr)
        kept = np.repeat(known, lengths)
        emptied = CsrRows(offsets_of(lengths * known), rows.indices[kept], rows.values[kept])
        dense = dense._replace(values=dense.values * known[: len(dense.values), None])
        table = table._replace(rows=emptied, dense=dense)
        layout = np.array([block.states, (self.costs.labels == OFF).any()])
        packed = pack([block], [table], layout)
        problem = PartsProblem(_EachOnItsOwn(), [block], packed, self.costs, self.threads)
        return rough_weights(problem, bounds, Penalty(), rng)


class OwnLatentProblem(LatentPartsProblem):
    """A problem whose model has a form of its own for the latent variables of X and y."""

    model: Any
    X: Any
    y: Any

    def latent(self) -> Any:
        return self.model.to_latent(self.X, Groups(self.truth.copy(), self.packed.first_part))

    def set_latent(self, latent: Any) -> None:
        first, given = self.packed.first_part, self.model.from_latent(self.X, self.y, latent)
        states = one_for_each_part(given, first, "latent_init")
        if states.dtype.kind not in "iu":
            raise ValueError("latent_init must give each part a state, which is a whole number.")
        if (wrong := self._impossible(states)).any():
            sample = np.searchsorted(first, wrong.argmax(), side="right") - 1
            raise ValueError(f"latent_init[{sample}] is not an output that the model allows.")
        labelled = first_block(self.packed, Groups(states, first))
        check_obeyed(self.agreeing, labelled, "latent_init[{}] does not agree with y.")
        self.truth = states.astype(np.int32)

    @cached_property
    def _places(self) -> tuple[slice, Any, Ints] | None:
        """Find the later block with most rows, as its weights, its rows and their offsets."""
        rows = np.diff(self.packed.first_row[:, [0, -1]]).ravel()
        later = [b for b, block in enumerate(self.blocks) if b and block.features is not None]
        if not later:
            return None
        b = max(later, key=rows.__getitem__)
        first = sum(block.size for block in self.blocks[:b])
        table = tables_of(self.blocks, self.model.parts(self.X))[b]
        matrix = row_matrix(table.rows, table.width)
        return slice(first, first + self.blocks[b].size), matrix, table.offsets

    def shifted(self, w: Floats, rng: np.random.Generator) -> list[Floats]:
        if self._places is None:
            return []
        at, matrix, offsets = self._places
        tables = shifted_tables(matrix, offsets, w[at].reshape(matrix.shape[1], -1), rng)
        return [np.concatenate([w[: at.start], W.ravel(), w[at.stop :]]) for W in tables]

    def crossed(self, candidates: list[Floats], bounds: Floats) -> Floats | None:
        """If all blocks have the same states, take each state's weights from one candidate."""
        states, table = self.blocks[0].states, np.array(candidates)
        alike = all(block.states == states and block.pairs is None for block in self.blocks)
        if not alike or not 1 < states <= _MOST_PIECES:
            return None
        weights = np.arange(self.size)

        def mixed(choice: Ints) -> Floats:
            return np.asarray(table[choice[weights % states], weights])

        def objective(choice: Ints) -> float:
            return true_objective(self, mixed(choice), bounds)

        return mixed(best_mix(objective, len(candidates), states))

    def _impossible(self, states: Array) -> Mask:
        """Mark the states that do not exist, or that `decode` avoids though they alone score.

        The parts of a block without features share their scores, so only their range is checked.
        """
        p, blocks, tables, weights = self.packed, [], [], []
        counts = np.diff(p.first_row) * [[block.parts_per_row] for block in self.blocks]
        owner = np.repeat(np.tile(np.arange(len(counts)), self.n_samples), counts.T.ravel())
        for b, block in enumerate(self.blocks):
            offsets = p.first_row[b] - p.first_row[b, 0]
            if block.features is None:
                tables.append(np.diff(offsets))
                weights.append(np.zeros(block.size))
            else:
                scores = np.where(states[owner == b, None] == np.arange(block.states), 1.0, -1.0)
                tables.append(np.split(scores.reshape(-1, block.columns), offsets[1:-1]))
                weights.append(np.eye(block.columns).ravel())
                block = Block(block.states, block.columns, block.parts_per_row)
            blocks.append(block)
        packed = pack(blocks, tables_of(blocks, tables), p.layout)
        packed, everyone = packed._replace(first_layout=p.first_layout), np.arange(self.n_samples)
        found = search(self.model.decode, packed, np.concatenate(weights), everyone)[0].values
        limits, shared = np.array([(b.states, b.features is None) for b in blocks])[owner].T
        return np.asarray((states < OFF) | (states >= limits) | ((found != states) & (shared == 0)))


class _EachOnItsOwn:
    tabular, exact = False, True

    @staticmethod
    @kernel
    def decode(scores: Floats, starts: Ints, layout: Ints, states: Ints) -> bool:
        count, may_be_off = layout
        for part, start in enumerate(starts):
            best = scores[start : start + count].argmax()
            if scores[start + best] > 0 or not may_be_off:
                states[part] = best
        return True
