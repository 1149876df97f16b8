"""What one fit leaves for the next, and the dual state that a fit begins from."""

from typing import Any, NamedTuple

import numpy as np

from latent_svm.kernels.arrays import Floats, Mask
from latent_svm.protocols import Problem
from latent_svm.solver.cccp import Descent
from latent_svm.solver.cutting_planes import Backend, CuttingPlanes, separate
from latent_svm.solver.duals import Duals, DualState, FingerprintedProblem
from latent_svm.solver.multiclass.passes import MatrixProblem
from latent_svm.solver.multiclass.shares import MulticlassDual
from latent_svm.solver.multiclass.two_classes import TwoClassDual
from latent_svm.solver.pairwise import ascend
from latent_svm.solver.penalty import Penalty
from latent_svm.solver.sequences.flows import FlowDual, SequenceProblem


class WarmStart(NamedTuple):
    duals: Duals
    previous: Any  # the problem's fingerprints or, if it gives none, the problem itself
    sweeps: int

    @classmethod
    def after(cls, run: Descent) -> "WarmStart":
        problem, state = run.problem, run.state
        previous = problem.fingerprints() if isinstance(problem, FingerprintedProblem) else problem
        return cls(state.duals(), previous, state.sweeps)

    def carried_to(self, problem: Problem) -> Mask:
        """Tell whether each sample may keep the constraints of the one that was in its place."""
        if isinstance(self.previous, Problem):
            return problem.carries_over(self.previous)
        same = np.zeros(problem.n_samples, dtype=bool)
        if isinstance(problem, FingerprintedProblem):
            n = min(problem.n_samples, len(self.previous))
            same[:n] = problem.fingerprints()[:n] == self.previous[:n]
        return same

    def stored(self) -> dict[str, Any]:
        """Return the fields by name, for `save`."""
        if isinstance(self.previous, Problem):
            raise ValueError("The dual state of a BatchModel of your own cannot be saved.")
        return self.duals._asdict() | {"outlines": self.previous, "sweeps": self.sweeps}

    @classmethod
    def restored(cls, outlines: Any, sweeps: int, **duals: Any) -> "WarmStart":
        return cls(Duals(**duals), outlines, sweeps)


def first_state(
    problem: Problem, bounds: Floats, penalty: Penalty, backend: Backend, warm: WarmStart | None
) -> DualState:
    """Return the quickest solver that suits the problem, holding what it can of `warm`."""
    duals = None if warm is None else warm.duals.of(warm.carried_to(problem) & (bounds > 0))
    plain = penalty.plain and backend is ascend
    if plain and isinstance(problem, MatrixProblem):
        solver = TwoClassDual if len(problem.cost) == 2 else MulticlassDual
        return solver(problem, bounds, duals)
    if plain and isinstance(problem, SequenceProblem) and problem.suits_flows():
        return FlowDual(problem, bounds, duals)
    state = CuttingPlanes(bounds, problem.size, penalty)
    if warm is not None and duals is not None and len(duals.alpha):
        state.adopt(problem, duals.under(bounds))
        state.sweeps = warm.sweeps
        if len(fresh := np.flatnonzero((duals.bounds == 0) & (bounds > 0))):
            separate(problem, state, state.w, fresh)
    return state
