"""A `LatentSSVM` trained a pass at a time under changing sample weights, for `curricula`."""

import copy
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from scipy import sparse

from latent_svm.inputs.validation import check_weights
from latent_svm.kernels.arrays import Floats, Ints
from latent_svm.kernels.interrupts import plain_interrupts
from latent_svm.kernels.jit import inner
from latent_svm.protocols import Measures
from latent_svm.solver.cccp import Descent
from latent_svm.solver.choices import ChoiceProblem, Choices, shortlist
from latent_svm.solver.cutting_planes import CuttingPlanes, separate
from latent_svm.solver.duals import Iterate
from latent_svm.solver.look_ahead import loss_change, one_step_rise, retrained
from latent_svm.training import Result, Training

_SWEEPS = 8


class SVMLearner:
    """What `LatentSSVM.learner` returns. Weights multiply each C_i, and the dual state is kept.

    The problem comes imputed, and `w` serves only the first selection. `publish` turns a finished
    run into a fitted estimator.
    """

    pool = 4096
    relabelling_method = 2  # a study does not mix runs whose `go` was estimated in another way
    updates = 0  # passes over the admitted samples

    def __init__(
        self,
        estimator: Any,
        training: Training,
        w: Floats,
        data: Mapping[str, tuple[Any, Any]],
        publish: Callable[[Result], Any],
    ) -> None:
        problem = training.problem
        self.estimator, self.n_samples, self.splits = estimator, problem.n_samples, tuple(data)
        self.loss_scale = training.bounds
        self._training, self._problem, self._data, self._publish = training, problem, data, publish
        self._state = CuttingPlanes(np.zeros(self.n_samples), problem.size, training.penalty)
        self._all_samples, self._stale = np.arange(self.n_samples), False
        self._w = w.copy()
        self._known: Choices | None = None
        self._losses: Floats | None = None
        self._right: dict[str, tuple[Floats, Floats]] = {}  # by split, under this w
        self.classifier, self.convex = training.model.classifier, not problem.has_latent

    def study_parameters(self) -> dict[str, Any]:
        """Return all that decides a run.

        The losses reflect any further data, such as part weights.
        """
        return {
            "estimator": self.estimator.get_params(deep=False)
            | {"tol": self._training.options.tol},
            "sample_weight": self.loss_scale,
            "coef_init": self.parameters().round(6),  # processors differ in the last digits
            "losses": self.losses().round(6),
            **self._data,
        }

    def _move_to(self, w: Floats) -> None:
        self._w = w.copy()
        self._stale |= self._problem.impute(self._w, self._all_samples) > 0
        self._known = self._losses = None
        self._right = {}

    def _admit(self, weights: Any) -> None:
        bounds = self.loss_scale * check_weights(weights, self.n_samples, "weights")
        self._state.set_bounds(bounds)
        if self._stale:
            self._state.rebuild(self._problem)
            self._stale = False

    @plain_interrupts()
    def train_pass(self, weights: Any) -> None:
        """Search the admitted samples once, take a few dual sweeps, and impute."""
        self._admit(weights)
        state = self._state
        separate(self._problem, state, self._w, np.flatnonzero(state.bounds))
        self._training.options.backend(state, 0.0, _SWEEPS, self._training.rng)
        self._move_to(state.w)
        self.updates += 1

    def train_steps(
        self, weights: Any, steps: int, after_pass: Callable[[], object] = lambda: None
    ) -> None:
        """Train for `steps` passes, and leave `estimator` fitted with no certified gap."""
        for _ in range(steps):
            self.train_pass(weights)
            after_pass()
        self._publish_uncertified()

    def _publish_uncertified(self) -> None:
        run = Descent(self._problem, self._state)
        run.objective, run.stopped = self.objective(), True
        run.best = Iterate(self._w.copy(), run.objective, np.nan)
        self.estimator = self._publish(Result(run))

    @plain_interrupts()
    def converge(self, weights: Any) -> None:
        """Run CCCP to its end. `estimator` is then fitted, after Ctrl-C with the best weights."""
        self._admit(weights)
        run = Descent(self._problem, self._state)
        try:
            run.descend(self._training.options, self._training.rng)
        except (KeyboardInterrupt, SystemError):  # numba may wrap the first in the second
            run.interrupted = self._stale = True
            if np.isfinite(run.objective):  # a pass had ended
                run.close()
                self._take(run)
            raise
        self._take(run)

    def _take(self, run: Descent) -> None:
        self._stale |= run.stopped
        self._move_to(run.w)
        self.estimator = self._publish(self._training.judge(run))
        self.updates += self.estimator.n_iter_

    def snapshot(self) -> Callable[[], None]:
        """Return a function that restores the present weights, with no certified gap."""
        w, state = self._w, copy.copy(self._state)

        def restore() -> None:
            self._state, self._stale = copy.copy(state), True
            self._move_to(w)
            self._publish_uncertified()

        return restore

    @property
    def _choices(self) -> Choices:
        if self._known is None:
            if isinstance(self._problem, ChoiceProblem):
                self._known = self._problem.choices(self._w)
            else:
                self._known = shortlist(self._problem, self._w)
        return self._known

    def losses(self) -> Floats:
        if self._losses is None:
            self._losses = self._problem.most_violated(self._w, self._all_samples)[0].clip(min=0)
        return self._losses.copy()

    def objective(self) -> float:
        return self._state.penalty.of(self._w) + inner(self._state.bounds, self.losses())

    def parameters(self) -> Floats:
        return self._problem.to_coef(self._w).copy()

    def evaluate(self, split: str) -> dict[str, float]:
        if measures := self._measures(split):
            return measures.means
        right, parts = self._accuracies(split)
        return {"accuracy": float(right.sum() / parts.sum()) if parts.any() else 1.0}

    def credits(self, split: str) -> Floats:
        """Return each sample's accuracy, or the credit that the model measures in its place."""
        if measures := self._measures(split):
            return measures.credits
        right, parts = self._accuracies(split)
        return np.divide(right, parts, out=np.ones(len(parts)), where=parts > 0)

    def _split(self, split: str) -> tuple[Any, Any]:
        if split not in self._data:
            raise ValueError(f"The learner has no {split!r} split; it has {list(self._data)}.")
        return self._data[split]

    def _measures(self, split: str) -> Measures | None:
        X, y = self._split(split)
        return self._training.model.measures(X, y, self.parameters(), self._training.threads)

    def _accuracies(self, split: str) -> tuple[Floats, Floats]:
        if split == "train" and isinstance(self._problem, ChoiceProblem):
            right = self._choices.scores.argmax(axis=1) == self._choices.answer
            return right.astype(float), np.ones(self.n_samples)
        if split not in self._right:
            found = self._training.model.accuracies(self._split(split)[1], self.predict(split))
            self._right[split] = found
        return self._right[split]

    def predict(self, split: str) -> Any:
        """Return the outputs for a split's samples, under the present weights."""
        model, threads = self._training.model, self._training.threads
        return model.predict_latent(self._split(split)[0], self.parameters(), threads)[0]

    def answer_indices(self) -> Ints:
        """Return the index of each sample's right option.

        It is 0 if the options are a shortlist.
        """
        if isinstance(self._problem, ChoiceProblem):
            return self._choices.answer.copy()
        return np.zeros(self.n_samples, dtype=np.int64)

    def sample_classes(self) -> Any:
        """Return a classifier's labels, and for other models `answer_indices`."""
        return np.ravel(self._data["train"][1]) if self.classifier else self.answer_indices()

    def costs(self) -> Floats:
        scores, answer, cost, _ = self._choices
        return np.asarray(cost[self._all_samples, answer, scores.argmax(axis=1)])

    def option_scores(self) -> Floats:
        return self._choices.scores.copy()

    def option_losses(self) -> Floats:
        scores, _, cost, _ = self._choices
        tops = np.column_stack([(scores + cost[:, j]).max(axis=1) for j in range(scores.shape[1])])
        return np.where(np.isfinite(scores), tops - scores, np.nan)

    def margins(self) -> Floats:
        scores, answers = self.option_scores(), (self._all_samples, self._choices.answer)
        truth, scores[answers] = scores[answers], -np.inf
        return np.asarray(truth - scores.max(axis=1))

    def features(self) -> sparse.csr_array:
        return self._choices.vectors(self._all_samples, self._choices.answer)

    def cannot_look_ahead(self, relabelled: bool, exact: bool) -> str | None:
        if relabelled and exact and not isinstance(self._problem, ChoiceProblem):
            return "this model's outputs cannot be listed, so it cannot be retrained on each"
        return None

    def look_ahead(self, samples: Ints, options: Ints | None = None, exact: bool = False) -> Floats:
        """Return the rise in the objective from admitting each sample alone, at weight 1.

        With `options`, the total loss after admitting it with that answer, in units of C.
        """
        if exact:
            return self._retrain(samples, options)
        choices, bounds = self._choices, self.loss_scale[samples]
        if options is None:
            return one_step_rise(choices, samples, bounds)
        change = loss_change(self._state, choices, samples, options, bounds)
        return (inner(self._state.bounds, self.losses()) + change) / self._training.C

    def _retrain(self, samples: Ints, options: Ints | None) -> Floats:
        problem, max_iter = self._problem, self._training.options.max_iter
        state = copy.copy(self._state)
        state.rebuild(problem)
        results, admitted = np.empty(len(samples)), state.bounds
        state, before = retrained(problem, state, admitted, max_iter)
        for j, i in enumerate(samples):
            bounds = admitted.copy()
            bounds[i] = self.loss_scale[i]
            if options is None:
                results[j] = retrained(problem, state, bounds, max_iter)[1].primal - before.primal
                continue
            if not isinstance(problem, ChoiceProblem):
                raise ValueError(self.cannot_look_ahead(True, True))
            other, start = problem.relabelled(i, options[j], self._w), copy.copy(state)
            if admitted[i]:
                start.rebuild(other, self._all_samples != i)
            after = retrained(other, start, bounds, max_iter)[1]
            results[j] = (after.primal - state.penalty.of(after.w)) / self._training.C
        return results
