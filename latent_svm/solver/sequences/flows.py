"""Cutting planes for sequences: each pass searches for whole rivals, and keeps their detours.

A detour is learned and weighed apart from the rest of its sequence, so long sequences need no more
passes than short ones. The certificate is that of the general solver.
"""

from abc import abstractmethod
from collections.abc import Iterator
from itertools import count
from typing import Any

import numpy as np

from latent_svm.kernels.arrays import Array, Floats, Groups, Ints, offsets_of
from latent_svm.kernels.jit import in_parallel, inner
from latent_svm.protocols import Problem
from latent_svm.solver.cutting_planes import CuttingPlanes
from latent_svm.solver.duals import Duals, DualState, Iterate
from latent_svm.solver.interior_point import MOST_WEIGHTS
from latent_svm.solver.penalty import Penalty
from latent_svm.solver.sequences.detours import (
    MOST_RIVALS,
    PLACES,
    Detours,
    Paths,
    Scratch,
    Sequences,
    combine,
    merge,
    move_towards,
    split_flow,
    sweep,
)

_FIRST_BATCH, _GROWTH = 1024, 1.3  # positions, and the ratio of all that are met to those before
_LEAST_FOLLOW, _MOST_FOLLOW = 0.1, 0.7  # how far the point searched lies towards the dual's w
_FEWEST_SWEEPS, _MOST_SWEEPS = 3, 256
_PLAIN_SWEEPS = 16  # after these, momentum is worth its cost
_SHARE = 0.7  # of the last gap: what the sweeps may leave among the known detours
_CROWDED, _SHORT = 16, 16  # entries for each weight, and positions for each sample
_FEW_WEIGHTS = 200
_CHUNK = 2**17  # weights
_PATIENCE = 100  # passes, after which Newton steps may be quicker


class SequenceProblem(Problem):
    """A problem without latent variables, whose outputs are paths through `sequences`."""

    sequences: Sequences
    threads: int

    @abstractmethod
    def best_rivals(self, w: Floats, samples: Ints) -> tuple[Floats, Groups]:
        """Do as `most_violated`, but give each rival as the states of its parts."""

    @abstractmethod
    def keys_of(self, rivals: Groups) -> Array:
        """Turn such states into keys."""

    @abstractmethod
    def states_of(self, keys: Array) -> Array:
        """Undo `keys_of`, and lay the states end to end."""

    def suits_flows(self) -> bool:
        """Tell whether `FlowDual` is likely to be quicker than the general solver.

        It is not for short sequences with many entries for each weight, such as words in pixels.
        Their rivals hardly split, and need many sweeps, which the general solver takes faster.
        Nor is it for a few features that most positions have, such as the readings of sensors.
        """
        s = self.sequences
        if len(s.values) > _CROWDED * self.size:
            are_short = len(s.truth) < _SHORT * self.n_samples
            are_full = 2 * len(s.values) > len(s.truth) * (int(s.indices.max()) + 1)
            if are_short or (are_full and self.size <= _FEW_WEIGHTS):
                return False
        return bool(np.isfinite(inner(s.values, s.values)))


class FlowDual(DualState):
    """The dual of a `SequenceProblem` under the plain penalty."""

    def __init__(self, problem: SequenceProblem, bounds: Floats, duals: Duals | None) -> None:
        self.bounds, self.penalty, self.w = bounds, Penalty(), np.zeros(problem.size)
        self._problem, s = problem, problem.sequences
        self._parts = np.diff(offsets_of((s.part >= 0).sum(axis=1))[s.first_position])
        self._detours = _room(s, 0, 0)
        self._scratch = _scratch(s)
        if duals is not None and len(duals.alpha):
            owners, keys, alpha, _ = duals.under(bounds)
            self._add(owners, problem.states_of(keys), alpha)
            combine(s, self._detours, self.w, self._scratch)

    def __len__(self) -> int:
        return len(self._detours.alpha)

    def minimise(
        self,
        problem: Problem,
        backend: Any,
        tol: float,
        rng: np.random.Generator,
        start: Iterate | None = None,
    ) -> Iterator[Iterate]:
        """Search part of the way from the best point to the dual's w, as the general solver does.

        This ends early if it stalls on few weights. Two arrays take turns to hold the weights.
        """
        samples = np.flatnonzero(self.bounds)
        if not len(self):
            self._warm_up(rng.permutation(samples), rng)
        spare, other = np.empty_like(self.w), np.empty_like(self.w)
        best, follow = start or Iterate(self.w, np.inf, 0.0), _MOST_FOLLOW
        for passes in count(1):
            finished = self._ascend(_SHARE * (best.primal - best.dual), rng)
            penalty, duals_penalty = self._part_way(best.w, follow, spare)
            dual = max(inner(self._detours.alpha, self._detours.cost) - duals_penalty, best.dual)
            primal = penalty + self._separate(spare, samples)
            follow *= 1.5 if primal < best.primal else 0.7
            follow = min(max(follow, _LEAST_FOLLOW), _MOST_FOLLOW)
            if primal < best.primal:
                best, spare, other = Iterate(spare, primal, dual), other, spare
            else:
                best = Iterate(best.w, best.primal, dual)
            yield best
            stalled = not finished or passes == _PATIENCE
            if best.gap <= tol or (stalled and len(self.w) <= MOST_WEIGHTS):
                return

    def _part_way(self, start: Floats, share: float, out: Floats) -> tuple[float, float]:
        """Do `move_towards` the dual's w in fixed chunks, whose sums no thread changes."""
        chunks = [slice(at, at + _CHUNK) for at in range(0, len(out), _CHUNK)]
        penalties = np.empty((2, len(chunks)))

        def work(first: int, last: int) -> None:
            for k, chunk in enumerate(chunks[first:last], first):
                penalties[:, k] = move_towards(start[chunk], self.w[chunk], share, out[chunk])

        in_parallel(work, len(chunks), self._problem.threads, grain=1)
        return float(penalties[0].sum()), float(penalties[1].sum())

    def _warm_up(self, order: Ints, rng: np.random.Generator) -> None:
        """Meet the samples in growing batches: rivals found at w = 0 are nearly worthless."""
        positions = max(len(self._problem.sequences.truth), 1)
        start, stop = 0, 1 + _FIRST_BATCH * len(order) // positions
        while start < len(order):
            self._sweep(rng)
            self._separate(self.w, np.sort(order[start:stop]))
            start, stop = stop, int(_GROWTH * stop) + 1

    def _separate(self, w: Floats, samples: Ints) -> float:
        """Add the detours of each sample's best rival at `w`, and return sum C_i slack_i."""
        violation, rivals = self._problem.best_rivals(w, samples)
        if not np.isfinite(violation.sum()):
            raise ValueError(
                "The model's scores hold NaN or infinity; check its features and costs."
            )
        self._add(samples, rivals.values, np.zeros(len(samples)))
        return inner(self.bounds[samples], violation.clip(min=0))

    def _add(self, owners: Ints, states: Array, alpha: Floats) -> None:
        """Take in the detours of these rivals, and forget those that have no flow."""
        s, old = self._problem.sequences, self._detours
        positions = int((s.first_position[owners + 1] - s.first_position[owners]).sum())
        new = _room(s, len(self) + positions, len(old.states) + positions)
        paths = Paths(owners, offsets_of(self._parts[owners]), states, alpha)
        n, clusters = merge(s, old, old.alpha > 0, paths, new)
        self._detours = Detours(
            new.begin[:n], new.first_state[: n + 1], new.states[: new.first_state[n]],
            new.cost[:n], new.alpha[:n], new.first[: clusters + 1], new.owner[:clusters],
        )  # fmt: skip
        self._scratch = self._scratch._replace(gain=np.empty(n))

    def _sweep(self, rng: np.random.Generator) -> float:
        """Visit the clusters in random order, and return the sum of their gaps when visited."""
        order = rng.permutation(len(self._detours.owner))
        return sweep(
            self._problem.sequences, self._detours, self.bounds, order, self.w, self._scratch
        )

    def _ascend(self, target: float, rng: np.random.Generator) -> bool:
        """Sweep until the gap over the known detours seems under `target`, and say whether it is.

        Later sweeps repeat part of the last move, as in Nesterov's method.
        """
        alpha = self._detours.alpha
        last, last_value, streak = alpha.copy(), -np.inf, 0
        for sweeps in range(1, _MOST_SWEEPS + 1):
            if self._sweep(rng) <= target and sweeps >= _FEWEST_SWEEPS:
                return True
            move, last = alpha - last, alpha.copy()
            if sweeps > _PLAIN_SWEEPS:
                value = self._dual_value()
                streak, last_value = streak + 1 if value > last_value else 0, value
                self._move(streak / (streak + 3) * move)
        return False

    def _dual_value(self) -> float:
        return inner(self._detours.alpha, self._detours.cost) - self.penalty.of(self.w)

    def _move(self, move: Floats) -> None:
        """Add to the dual weights as much of `move` as is feasible around each detour."""
        s, d = self._problem.sequences, self._detours
        lengths, starts = np.diff(d.first_state), d.first_state[:-1] - len(s.truth)
        position = np.repeat(d.begin - starts, lengths) + np.arange(lengths.sum())
        fall, rise = move.clip(-d.alpha, 0.0), move.clip(min=0.0)
        load = np.bincount(position, np.repeat(d.alpha + fall, lengths))[position]
        growth = np.bincount(position, np.repeat(rise, lengths))[position]
        bounds = np.repeat(self.bounds[d.owner], np.diff(d.first_state[d.first]))
        spare = (bounds - load).clip(min=0.0)
        fits = np.divide(spare, growth, out=np.ones(len(spare)), where=growth > spare)
        move = fall + rise * np.minimum.reduceat(fits, starts)
        d.alpha[:] += move
        combine(s, d._replace(alpha=move), self.w, self._scratch)

    def duals(self) -> Duals:
        s, d = self._problem.sequences, self._detours
        first = np.searchsorted(d.begin, s.first_position)
        flowing = np.diff(offsets_of(d.alpha > 0)[first])
        owners = np.repeat(np.arange(len(flowing)), flowing.clip(max=MOST_RIVALS))
        offsets = offsets_of(self._parts[owners])
        paths = Paths(owners, offsets, np.empty(offsets[-1], np.int32), np.empty(len(owners)))
        rounded = flowing > MOST_RIVALS
        d = d._replace(alpha=d.alpha.copy())
        split_flow(s, d, first, self.bounds, rounded, np.empty(len(s.truth)), paths)
        keys, used = self._problem.keys_of(Groups(paths.states, offsets)), paths.alpha > 0
        return Duals(owners[used], keys[used], paths.alpha[used], self.bounds)

    def feature_values(self, problem: Problem) -> Array:
        return self._problem.sequences.values

    def successor(self, problem: Problem) -> CuttingPlanes:
        """Hand over to the general solver, which has Newton steps."""
        state = CuttingPlanes(self.bounds, problem.size, self.penalty)
        state.adopt(problem, self.duals())
        return state


def _room(s: Sequences, detours: int, rows: int) -> Detours:
    """Allocate room for so many detours and rows of states, besides the truth."""
    states = np.empty((len(s.truth) + rows, s.truth.shape[1]), np.int32)
    first_state, first = np.empty(detours + 1, np.int64), np.zeros(detours + 1, np.int64)
    states[: len(s.truth)], first_state[0] = s.truth, len(s.truth)
    begin, owner = np.empty(detours, np.int64), np.empty(detours, np.int64)
    return Detours(begin, first_state, states, np.empty(detours), np.empty(detours), first, owner)


def _scratch(s: Sequences) -> Scratch:
    longest = np.diff(s.first_position).max() + 1
    entries = 2 * (np.diff(s.indptr[s.first_position]).max() + longest * len(s.first_weight))
    return Scratch(
        gain=np.empty(0),
        spare=np.empty(longest),
        totals=np.empty((2, longest)),
        choices=np.empty((2, longest), np.int64),
        rows=np.empty((2, longest), np.int64),
        scores=np.empty((longest, len(s.closes))),
        weights=np.empty(entries, np.int64),
        amounts=np.empty(entries),
        zeros=np.zeros(PLACES),
    )
