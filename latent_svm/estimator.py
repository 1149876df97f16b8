"""The scikit-learn face of the learner."""

import copy
import sys
import warnings
from collections.abc import Callable
from numbers import Integral, Real
from typing import Any, Self

import joblib
import numpy as np
from sklearn.base import BaseEstimator
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted

from latent_svm.arrays import Floats
from latent_svm.cccp import Limits, Round, Run
from latent_svm.cutting_planes import BACKENDS
from latent_svm.model import BatchModel
from latent_svm.plain import PlainModel
from latent_svm.problem import Problem
from latent_svm.validation import check_lengths, check_vector, check_weights
from latent_svm.working_set import WorkingSet


class LatentSSVM(BaseEstimator):  # type: ignore[misc]
    """A structural SVM, with latent variables if its model has them.

    It minimises `0.5 * |w|^2 + C * sum_i v_i * slack_i`, where v is `sample_weight` and

        slack_i = max_{y,h} [cost(y_i, y) + w . psi(x_i, y, h)] - max_h w . psi(x_i, y_i, h).

    Parameters
    ----------
    model : a structured model. It is copied; the fitted copy is `model_`.
    C : the price of slack. Slacks are summed, not averaged.
    tol : bound on the relative duality gap, and the least relative gain worth another round.
    max_iter : most passes over the data in a round.
    max_rounds : most CCCP rounds.
    warm_start : begin from the last fit's weights and dual state.
    solver : "dual", or "cvxpy" for the slow reference.
    n_jobs : threads for compiled inference; -1 is every core. The result does not depend on it.
    callback : called with a `Round` after each pass; a true result stops training.
    verbose : print each round to standard error.
    random_state : seeds the first imputation and the order of dual steps.

    Attributes
    ----------
    coef_ : the weights, flat.
    objective_ : the objective at `coef_`.
    duality_gap_ : certified relative gap of the last convex problem; NaN if inference is inexact.
    history_ : a `Round` for each CCCP round.
    n_iter_ : passes over the data, in all rounds.
    """

    def __init__(
        self,
        model: Any,
        C: float = 1.0,
        *,
        tol: float = 1e-3,
        max_iter: int = 1000,
        max_rounds: int = 50,
        warm_start: bool = False,
        solver: str = "dual",
        n_jobs: int | None = None,
        callback: Callable[[Round], bool | None] | None = None,
        verbose: int = 0,
        random_state: int | np.random.RandomState | None = None,
    ) -> None:
        self.model = model
        self.C = C
        self.tol = tol
        self.max_iter = max_iter
        self.max_rounds = max_rounds
        self.warm_start = warm_start
        self.solver = solver
        self.n_jobs = n_jobs
        self.callback = callback
        self.verbose = verbose
        self.random_state = random_state

    def fit(
        self,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        *,
        latent_init: Any = None,
        coef_init: Any = None,
    ) -> Self:
        """Train. The first imputation is `latent_init`, or made under `coef_init` or at random."""
        self._check_parameters()
        n = check_lengths(X, y, latent_init)
        bounds = self.C * check_weights(sample_weight, n)
        model = copy.deepcopy(self.model)
        batch = _as_batch(model)
        batch.initialize(X, y)
        problem = batch.bind(X, y, self._threads())
        rng = np.random.default_rng(check_random_state(self.random_state).randint(2**31 - 1))

        last = getattr(self, "_last", None) if self.warm_start else None
        if last is not None and last.problem.size != problem.size:
            raise ValueError(
                f"warm_start needs the last fit's {last.problem.size} weights, "
                f"but X and y now call for {problem.size}."
            )
        start = None if last is None else last.w
        if coef_init is not None:
            start = check_vector(coef_init, problem.size, "coef_init")
        _first_imputation(problem, bounds, latent_init, start, rng)
        if last is None:
            state = WorkingSet(bounds, problem.size)
        else:
            state, self._last = last.state, None
            state.rebuild(problem, problem.carries_over(last.problem))
            state.set_bounds(bounds)

        run = Run(problem, state)
        self._descend(run, rng)
        self.model_ = model
        self.coef_ = run.w
        self.objective_, self.duality_gap_ = run.objective, run.duality_gap
        self.history_ = run.history
        self.n_iter_ = sum(entry.passes for entry in run.history)
        self._last = run if self.warm_start else None
        return self

    def _descend(self, run: Run, rng: np.random.Generator) -> None:
        limits = Limits(self.tol, self.max_iter, self.max_rounds)
        for entry in run.passes(BACKENDS[self.solver], limits, rng):
            if self.verbose and run.history and entry is run.history[-1]:
                print(
                    f"round {entry.number}: objective {entry.objective:.6g}, "
                    f"gap {entry.duality_gap:.1e}, {entry.passes} passes, "
                    f"{entry.latent_changes} latent changes",
                    file=sys.stderr,
                )
            if self.callback is not None and self.callback(entry):
                return
        if not run.solved:
            message = f"The gap is {run.best.gap:.1e} after max_iter={self.max_iter} passes"
            cure = "raise max_iter or tol, lower C, or scale the features"
            warnings.warn(f"{message}; {cure}.", ConvergenceWarning, stacklevel=3)
        elif not run.settled:
            message = f"The objective was still falling after max_rounds={self.max_rounds}"
            warnings.warn(f"{message}; raise max_rounds.", ConvergenceWarning, stacklevel=3)

    def predict(self, X: Any) -> Any:
        """The best output for each sample."""
        return self._infer(X)[0]

    def predict_latent(self, X: Any) -> Any:
        """The latent variables behind each prediction."""
        return self._infer(X)[1]

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The share of outputs that are right."""
        weights = check_weights(sample_weight, check_lengths(X, y))
        predicted = self.predict(X)
        right, parts = _as_batch(self.model_).accuracies(y, predicted)
        return float(weights @ right / (weights @ parts))

    def _infer(self, X: Any) -> tuple[Any, Any]:
        check_is_fitted(self, "coef_")
        return _as_batch(self.model_).predict_latent(X, self.coef_, self._threads())

    def _threads(self) -> int:
        return int(joblib.effective_n_jobs(self.n_jobs or 1))

    def _check_parameters(self) -> None:
        for name in ("C", "tol"):
            value = getattr(self, name)
            if not isinstance(value, Real) or not 0 < float(value) < np.inf:
                raise ValueError(f"{name} must be a positive number, not {value!r}.")
        for name in ("max_iter", "max_rounds"):
            value = getattr(self, name)
            if not isinstance(value, Integral) or value < 1:
                raise ValueError(f"{name} must be a whole number of at least 1, not {value!r}.")
        if self.solver not in BACKENDS:
            raise ValueError(f"solver must be one of {list(BACKENDS)}, not {self.solver!r}.")


def _as_batch(model: Any) -> BatchModel:
    return model if isinstance(model, BatchModel) else PlainModel(model)


def _first_imputation(
    problem: Problem, bounds: Floats, latent: Any, w: Floats | None, rng: np.random.Generator
) -> None:
    if latent is not None:
        if not problem.has_latent:
            raise ValueError("latent_init was given, but the model has no latent variables.")
        problem.set_latent(latent)
    elif problem.has_latent:
        problem.impute(rng.normal(size=problem.size) if w is None else w, np.flatnonzero(bounds))
