"""CCCP from several starts. It finds only a local optimum, so the lowest objective is kept.

An *attempt* tries each of the problem's starts in turn. Attempts share nothing, so they can run on
threads. If the best of them has collapsed, other kinds of start are tried.
"""

import sys
import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from dataclasses import dataclass, field, replace
from typing import Self, cast

import numpy as np

from latent_svm.kernels.arrays import Floats
from latent_svm.kernels.interrupts import is_interrupt
from latent_svm.kernels.jit import kept_threads
from latent_svm.protocols import GUESS, REHEATED_GUESS, Annealing, Problem
from latent_svm.solver.annealing import Annealer
from latent_svm.solver.cccp import Descent, SolverOptions, rough_weights
from latent_svm.solver.collapse import Baseline
from latent_svm.solver.cutting_planes import CuttingPlanes
from latent_svm.solver.duals import DualState, Iterate
from latent_svm.solver.penalty import Penalty

# A few samples can be fitted whatever their latent variables, which leads away from w = 0.
_RESCUES = ((Annealing(1.0, 0.03, 6, noisy=True), 0.25), (Annealing(), 0.25), (GUESS, 1.0))


@dataclass(frozen=True)
class Start:
    """The record of one start of a latent fit.

    Parameters
    ----------
    method : str
        Where its first latent variables came from: "softened" or "noisy" annealing from 0, the
        model's "guess", a "random guess", either of those "reheated", "given" or a "curriculum".
    objectives : list of float
        The objective after each round of CCCP.
    seconds : float
        The time that it took, with its annealing.
    stop_reason : str
        As ``stop_reason_`` of `LatentSSVM`, or "fell behind" if it was given up.
    collapsed : bool
        Whether it ended no better than weights that ignore the input.
    kept : bool
        Whether the fit has its weights.
    """

    method: str
    objectives: list[float]
    seconds: float
    stop_reason: str
    collapsed: bool
    kept: bool = False

    @classmethod
    def of(cls, method: str, run: Descent, seconds: float, baseline: Baseline) -> Self:
        """Record a descent that has ended."""
        collapsed = run.settled and baseline.has_collapsed(run.problem, run.w)
        objectives = [*(entry.objective for entry in run.history[:-1]), run.objective]
        return cls(method, objectives, seconds, run.stop_reason, collapsed)

    @property
    def objective(self) -> float:
        """The objective at which it ended."""
        return self.objectives[-1]


class Ledger:
    """The starts of all attempts, and the best descent. No other descent is held in memory."""

    def __init__(self) -> None:
        self.best: Descent | None = None
        self.stopped = False  # by the callback
        self.cancelled = threading.Event()
        self._entries: list[tuple[int, Start]] = []  # with the number of the attempt
        self._lock = threading.Lock()

    def add(self, attempt: int, start: Start, run: Descent) -> None:
        with self._lock:
            self._entries.append((attempt, start))
            self.stopped |= run.stopped
            if self._kept() is start:
                self.best = run

    def _kept(self) -> Start:
        return min(self._entries, key=lambda e: (e[1].collapsed, e[1].objective, e[0]))[1]

    def starts(self) -> list[Start]:
        """List the starts in an order that does not depend on the threads."""
        kept, entries = self._kept(), sorted(self._entries, key=lambda entry: entry[0])
        return [replace(start, kept=start is kept) for _, start in entries]

    def check(self, *_: object) -> None:
        """Raise `KeyboardInterrupt` if the attempts have been cancelled."""
        if self.cancelled.is_set():
            raise KeyboardInterrupt


@dataclass
class Attempt:
    """Starts that run one after another on one copy of the problem."""

    problem: Problem
    bounds: Floats
    penalty: Penalty
    options: SolverOptions
    baseline: Baseline
    rng: np.random.Generator
    ledger: Ledger = field(default_factory=Ledger)
    number: int = 0

    def __post_init__(self) -> None:
        self._to_beat, check = np.inf, self.ledger.check
        self._annealer = Annealer(self.problem, self.bounds, self.penalty, self.rng, check)

    def first_weights(
        self, plan: Annealing, random: bool = False, share: float = 1.0
    ) -> tuple[str, Floats]:
        """Return the name of the method, and the weights under which to impute first."""
        problem, w = self.problem, np.zeros(self.problem.size)
        if not plan.from_guess:
            w = self._annealer.anneal(plan, w, share)
            return "softened" if self._annealer.softened else "noisy", w
        guess = problem.random_weights if random else problem.first_weights
        name, w = "random guess" if random else "guess", guess(self.bounds, self.rng)
        w = self.penalty.allowed(w)
        if not plan.stages:
            return name, w
        problem.impute(w, np.flatnonzero(self.bounds))
        w = rough_weights(problem, self.bounds, self.penalty, self.rng)
        return f"reheated {name}", self._annealer.anneal(plan, w)

    def run(self, plans: Sequence[Annealing], random: bool = False, share: float = 1.0) -> None:
        """Descend from each of these starts. One that is listed again takes a random guess."""
        for k, plan in enumerate(plans):
            if not self.ledger.stopped:
                began = time.perf_counter()
                if self.options.verbose and plan.stages:
                    print(f"annealing a start in {plan.stages} stages", file=sys.stderr)
                method, w = self.first_weights(plan, random or plan in plans[:k], share)
                self.problem.impute(w, np.flatnonzero(self.bounds))
                state = CuttingPlanes(self.bounds, self.problem.size, self.penalty)
                self.descend(method, state, w, began)

    def descend(self, method: str, state: DualState, w: Floats | None, began: float) -> None:
        """Descend from the present imputation, made under `w` if given, and record the result."""
        start = None
        if w is not None and (value := state.objective_at(self.problem, w)) < self.baseline.at_zero:
            start = Iterate(w, value, 0.0)
        run = Descent(self.problem, state, start, self._to_beat)
        options = replace(self.options, callback=self.options.callback or self.ledger.check)
        try:
            run.descend(options, self.rng)
        except (KeyboardInterrupt, SystemError):  # numba may wrap the first in the second
            run.interrupted = True
            run.close()
            if np.isfinite(run.objective):  # a pass had ended
                self._record(method, run, time.perf_counter() - began)
            raise
        self._record(method, run, time.perf_counter() - began)

    def _record(self, method: str, run: Descent, seconds: float) -> None:
        start = Start.of(method, run, seconds, self.baseline)
        self.ledger.add(self.number, start, run)
        if not start.collapsed:
            self._to_beat = min(self._to_beat, start.objective)


@kept_threads()
def best_run(
    first: Attempt,
    plans: Sequence[Annealing],
    given: tuple[DualState, Floats | None] | None,
    attempts: int,
    threads: int,
) -> tuple[Descent, list[Start]]:
    """Return the best descent of this many attempts, and the record of every start.

    If the user has `given` a start, it is the first attempt's only one: a dual state, and the
    weights that the problem was imputed under or None. After Ctrl-C the best run so far is
    returned, marked `interrupted`, for the caller to keep before it raises `KeyboardInterrupt`.
    """
    ledger, rngs = first.ledger, first.rng.spawn(attempts - 1)
    untouched = first.problem.twin() if attempts > 1 else None

    def attempt(number: int) -> None:
        if number:
            problem = (untouched and untouched.twin()) or first.problem
            other = replace(first, problem=problem, rng=rngs[number - 1], number=number)
            other.run(_further(plans), random=True, share=0.5)
        elif given is None:
            first.run(plans)
        else:
            first.descend("given", *given, time.perf_counter())

    watched = first.options.callback or first.options.verbose
    try:
        if threads > 1 and untouched is not None and not watched:
            _on_threads(attempt, attempts, threads, ledger.cancelled)
        else:
            for number in range(attempts):
                attempt(number)
        for plan, share in _RESCUES:
            if all(start.collapsed for start in ledger.starts()):
                replace(first, number=attempts).run([plan], random=True, share=share)
    except (KeyboardInterrupt, SystemError) as error:
        if not is_interrupt(error) or ledger.best is None:
            raise
        ledger.best.interrupted = True

    best = cast(Descent, ledger.best)
    if not best.solved:
        best.problem.impute(best.w, np.flatnonzero(first.bounds))  # a later start may have moved it
        best.shrink_if_worse_than_nothing()
    return best, ledger.starts()


def _further(plans: Sequence[Annealing]) -> list[Annealing]:
    """List the starts of a later attempt, which always include one from a random guess."""
    has_guess = any(plan.from_guess for plan in plans)
    return list(plans) if has_guess else [*plans, REHEATED_GUESS]


def _on_threads(
    attempt: Callable[[int], None], attempts: int, threads: int, cancelled: threading.Event
) -> None:
    """Run the attempts. After an error or Ctrl-C, the others stop at their next step."""
    with ThreadPoolExecutor(threads) as pool:
        running = {pool.submit(attempt, number) for number in range(attempts)}
        try:
            while running:
                done, running = wait(running, timeout=0.05)
                for future in done:
                    future.result()
        except BaseException:
            cancelled.set()
            pool.shutdown(cancel_futures=True)
            raise
