"""The convex problem inside one CCCP round.

    P(w) = |w|^2 / 2 + sum_i C_i max(0, max_k cost_ik - w . d_ik)

Each pass asks the problem for every sample's most violated constraint at one w, which gives P(w)
exactly. Any feasible dual point gives D <= min P, so (P - D) / P certifies the relative error.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from latent_svm.arrays import Floats, Ints
from latent_svm.pairwise import ascend
from latent_svm.problem import Problem
from latent_svm.reference import solve_program
from latent_svm.working_set import WorkingSet, inner

Backend = Callable[[WorkingSet, float, int, np.random.Generator], None]
BACKENDS: dict[str, Backend] = {"dual": ascend, "cvxpy": solve_program}

_FIRST_BATCH = 64
_SWEEPS = 20
_SHARE = 0.1


@dataclass(frozen=True)
class Iterate:
    """Weights with their objective, and the best lower bound known."""

    w: Floats
    primal: float
    dual: float

    @property
    def gap(self) -> float:
        return max(0.0, 1 - self.dual / self.primal) if self.primal > 0 else 0.0


def separate(problem: Problem, state: WorkingSet, w: Floats, samples: Ints) -> float:
    """Add each sample's most violated constraint at `w` if it is new; return sum C_i slack_i."""
    violation, keys = problem.most_violated(w, samples)
    if not np.isfinite(violation).all():
        raise ValueError("The model's scores hold NaN or infinity; check its features and costs.")
    known = state.slacks(w, samples)
    new = np.flatnonzero(violation > known + 1e-11 * (1 + known))
    if len(new):
        state.add(samples[new], keys[new], problem.constraints(samples[new], keys[new]))
    return inner(state.bounds[samples], np.maximum(violation, known))


def evaluate(problem: Problem, state: WorkingSet, w: Floats) -> float:
    """P(w). The constraints met on the way join the working set."""
    return 0.5 * inner(w, w) + separate(problem, state, w, np.flatnonzero(state.bounds))


def minimise(
    problem: Problem,
    state: WorkingSet,
    backend: Backend,
    tol: float,
    rng: np.random.Generator,
    start: Iterate | None = None,
) -> Iterator[Iterate]:
    """Yield the best iterate after each pass, until its gap is within `tol`."""
    if not len(state):
        _warm_up(problem, state, backend, rng)
    best = start or Iterate(state.w.copy(), np.inf, 0.0)
    target = 0.5 * tol * abs(state.dual_value())
    while True:
        backend(state, target, _SWEEPS, rng)
        primal, dual = evaluate(problem, state, state.w), state.dual_value()
        if primal < best.primal:
            best = Iterate(state.w.copy(), primal, dual)
        else:
            best = Iterate(best.w, best.primal, dual)
        yield best
        if best.gap <= tol:
            return
        target = _SHARE * (best.primal - dual)


def _warm_up(
    problem: Problem, state: WorkingSet, backend: Backend, rng: np.random.Generator
) -> None:
    """Meet the samples in growing batches: constraints found at w = 0 are nearly worthless."""
    order = rng.permutation(np.flatnonzero(state.bounds))
    start, stop = 0, _FIRST_BATCH
    while start < len(order):
        separate(problem, state, state.w, np.sort(order[start:stop]))
        backend(state, 0.0, 2, rng)
        start, stop = stop, 2 * stop
