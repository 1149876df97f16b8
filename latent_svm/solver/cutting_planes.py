"""The convex problem inside one CCCP round.

    P(w) = penalty(w) + sum_i C_i max(0, max_k cost_ik - w . d_ik)

Each pass asks the problem for every sample's most violated constraint at one w, which gives P(w)
exactly. Any feasible dual point gives D <= min P, so (P - D) / P certifies the relative error.
An inexact search gives less than P(w). That decides when to stop, but the certificate then needs an
upper bound on P(w), as a relaxation gives.

Where a sample has very many rivals, the dual's w swings from pass to pass, and constraints found at
the ends of a swing are soon useless. There the search goes only part of the way from the best point
so far (Franc and Sonnenburg 2008), and less far after each miss. Under l1 that point also takes the
dual's zeros, and so may gain nothing and teach nothing. The next search is then at the dual's w.
"""

from collections.abc import Callable, Iterator
from itertools import count
from typing import NamedTuple

import numpy as np

from latent_svm.kernels.arrays import Array, Floats, Ints
from latent_svm.kernels.jit import inner, kernel
from latent_svm.protocols import Problem
from latent_svm.solver.blocks import LONG, LONG_ROW, mean_row_length
from latent_svm.solver.duals import DualState, Iterate
from latent_svm.solver.interior_point import newton_is_quicker, solve_known, solve_program
from latent_svm.solver.pairwise import ascend
from latent_svm.solver.terms import FactoredProblem, leaders_of, threads_of
from latent_svm.solver.working_set import WorkingSet

Backend = Callable[[WorkingSet, float, int, np.random.Generator], None]
BACKENDS: dict[str, Backend] = {"dual": ascend, "cvxpy": solve_program}

_FIRST_BATCH = 64
_MOST_SWEEPS = 512
_SLOW_SWEEPS = 0.5  # the share of the gap, left by the most sweeps, that calls for Newton steps
_LITTLE = 0.1  # of the gap: new constraints that make up less than this teach nothing
_PATIENCE = 20  # passes of Newton steps without a gain; rounding is then the limit


class _Schedule(NamedTuple):
    """How a pass shares its effort between sweeps and the search."""

    least_follow: float  # how far the point searched lies from the best one, towards the dual's w
    most_follow: float
    fewest_sweeps: int
    more_below: float  # sweeps double if unknown constraints made up less of the gap than this
    fewer_above: float


_DIRECT = _Schedule(1.0, 1.0, 1, 0.5, 0.8)
_DAMPED = _Schedule(0.003, 0.5, 4, 0.15, 0.6)
_DAMPED_DEAR = _DAMPED._replace(fewest_sweeps=2)  # for long rows over a long w, as in a parser


def separate(problem: Problem, state: WorkingSet, w: Floats, samples: Ints) -> tuple[float, float]:
    """Add each sample's most violated constraint at `w` if it is new.

    Returns sum C_i slack_i, and the part of it that the known constraints had missed.
    """
    leads, rivals = leaders_of(problem, w, samples)
    violation, keys = leads[:, 0], rivals[:, 0]
    if not np.isfinite(violation.sum()):
        raise ValueError("The model's scores hold NaN or infinity; check its features and costs.")
    known = np.maximum(violation, 0.0)  # right for an exact oracle that has found nothing new
    unsure = (violation > 0) & ~state.holds(samples, keys) if problem.exact else slice(None)
    known[unsure] = state.slacks(w, samples[unsure], threads_of(problem))
    new, place = np.nonzero(leads > (known + 1e-11 * (1 + known))[:, None])
    if len(new):
        state.add(problem, samples[new], rivals[new, place])
    bounds, missed = state.bounds[samples], np.maximum(violation - known, 0.0)
    return inner(bounds, known + missed), inner(bounds, missed)


class CuttingPlanes(WorkingSet, DualState):
    """The general solver: a working set that grows by each sample's most violated constraint."""

    def minimise(
        self,
        problem: Problem,
        backend: Backend,
        tol: float,
        rng: np.random.Generator,
        start: Iterate | None = None,
    ) -> Iterator[Iterate]:
        return _passes(problem, self, backend, tol, rng, start)

    def after_imputation(self, problem: Problem, w: Floats) -> float:
        """Rebuild the constraints. Those that the search meets at `w` join the working set."""
        self.rebuild(problem)
        return self.penalty.of(w) + separate(problem, self, w, np.flatnonzero(self.bounds))[0]

    def unshrunk(self, w: Floats) -> Floats:
        return w + self.rest if len(self.rest) else w

    def feature_values(self, problem: Problem) -> Array:
        if isinstance(problem, FactoredProblem):
            return problem.feature_values()
        return self.blocks.values


def _passes(
    problem: Problem,
    state: WorkingSet,
    backend: Backend,
    tol: float,
    rng: np.random.Generator,
    start: Iterate | None,
) -> Iterator[Iterate]:
    """Yield the best iterate after each pass, until its gap is within `tol` or cannot fall.

    Only the latest iterate's weights are valid: two arrays take turns, since a long one is slow to
    allocate.
    """
    schedule = _DAMPED if isinstance(problem, FactoredProblem) and problem.many_rivals else _DIRECT
    if not len(state):
        # Over a short w, sweeps are cheap and gain slowly.
        state.sweeps = 4 if len(state.w) < LONG else schedule.fewest_sweeps
        _warm_up(problem, state, backend, rng)
    if schedule is _DAMPED and len(state.w) >= LONG and mean_row_length(state.blocks) > LONG_ROW:
        schedule, state.sweeps = _DAMPED_DEAR, max(state.sweeps // 2, _DAMPED_DEAR.fewest_sweeps)
    spare, other = np.empty_like(state.w), np.empty_like(state.w)
    best = start or Iterate(state.w, np.inf, 0.0)
    samples, dual = np.flatnonzero(state.bounds), state.dual_value()
    state.work, idle, follow, stuck = 0.0, 0, schedule.most_follow, False
    for passes in count(1):
        gap_before = best.primal - best.dual
        if state.stalled:
            w, dual = solve_known(state, 0.1 * max(tol, min(best.gap, 0.1)))
        else:
            backend(state, 0.5 * tol * abs(dual), state.sweeps, rng)
            w, dual = state.w, state.dual_value()
        _move_towards(w if np.isinf(best.primal) else best.w, w, 1.0 if stuck else follow, spare)
        searched = spare
        if state.penalty.l1:
            searched[state.w == 0] = 0.0
        slack, missed = separate(problem, state, searched, samples)
        primal, dual = state.penalty.of(searched) + slack, max(dual, best.dual)
        if not problem.exact and np.isfinite(best.primal):  # rivals found since may beat its own
            known = inner(state.bounds[samples], state.slacks(best.w, samples, threads_of(problem)))
            best = Iterate(best.w, max(best.primal, state.penalty.of(best.w) + known), best.dual)
        no_progress = primal >= best.primal and missed < _LITTLE * (best.primal - dual)
        stuck = bool(state.penalty.l1) and no_progress and not stuck
        follow *= 1.5 if primal < best.primal else 0.7
        follow = min(max(follow, schedule.least_follow), schedule.most_follow)
        if primal < best.primal:
            best, spare, other = Iterate(spare, primal, dual), other, spare
        else:
            best = Iterate(best.w, best.primal, dual)
        yield best
        idle = idle + 1 if state.stalled and best.primal - best.dual >= gap_before else 0
        if best.gap <= tol or idle == _PATIENCE:
            return
        unfinished = primal - missed - dual
        slow = state.sweeps == _MOST_SWEEPS and unfinished > _SLOW_SWEEPS * (best.primal - dual)
        if slow and state.penalty.smooth and backend is ascend:
            state.stalled |= newton_is_quicker(
                state.work, passes, best.gap, len(state) // 2, len(w)
            )
        # Share the effort by where the gap lies: in unfinished sweeps, or in missing constraints.
        if missed < schedule.more_below * (primal - dual):
            state.sweeps = min(2 * state.sweeps, _MOST_SWEEPS)
        elif missed > schedule.fewer_above * (primal - dual):
            state.sweeps = max(state.sweeps // 2, schedule.fewest_sweeps)


@kernel
def _move_towards(start: Floats, end: Floats, share: float, out: Floats) -> None:
    for j in range(len(out)):
        out[j] = end[j] + (1 - share) * (start[j] - end[j])


def _warm_up(
    problem: Problem, state: WorkingSet, backend: Backend, rng: np.random.Generator
) -> None:
    """Meet the samples in growing batches: constraints found at w = 0 are nearly worthless."""
    order = rng.permutation(np.flatnonzero(state.bounds))
    start, stop = 0, _FIRST_BATCH
    while start < len(order):
        backend(state, 0.0, state.sweeps, rng)
        separate(problem, state, state.w, np.sort(order[start:stop]))
        start, stop = stop, 2 * stop
