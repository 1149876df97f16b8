"""`LatentSSVM`, the estimator, which checks the input and passes each call to its model."""

import copy
import sys
import warnings
from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache, partial
from numbers import Integral, Real
from os import PathLike
from pathlib import Path
from typing import Any, Self, cast

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import ClassifierTags, Tags, check_random_state
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted, validate_data

from latent_svm.inputs.column_names import check_names, first_names, names_in
from latent_svm.inputs.validation import (
    check_finite,
    check_lengths,
    check_sparse,
    check_vector,
    check_weights,
    count,
    is_plain_matrix,
)
from latent_svm.io.estimators import load_estimator, save_estimator
from latent_svm.io.repeats import check_held_out
from latent_svm.kernels.arrays import Floats, memory_limit
from latent_svm.kernels.interrupts import plain_interrupts
from latent_svm.learner import SVMLearner
from latent_svm.models.plain import as_batch_model, as_given, check_learned
from latent_svm.predictions import PredictionList
from latent_svm.protocols import BatchModel, Problem
from latent_svm.solver.cccp import Round, SolverOptions
from latent_svm.solver.cutting_planes import BACKENDS
from latent_svm.solver.penalty import Penalty, joint_signs
from latent_svm.solver.warm_start import WarmStart
from latent_svm.summary import FitSummary
from latent_svm.training import Result, Training
from latent_svm.workers.pool import count_jobs

_BYTES_A_WEIGHT = 16  # no solver holds fewer than two copies
_COLUMNS = ("n_features_in_", "feature_names_in_", "column_names_")  # what X had in training
_NO_SELECTION = (
    "Feature selection needs a model whose X is one matrix, such as Multiclass or MultiLabel. To "
    "select among the features of rows inside samples, use "
    "RowTransformer(SelectFromModel(LatentSSVM(Multiclass())))."
)


def _model_offers(method: str) -> Callable[[Any], bool]:
    """Make the test by which a method of the estimator exists only if its model has `method`."""
    return lambda svm: isinstance(svm.model, BatchModel) and hasattr(svm.model, method)


class LatentSSVM(BaseEstimator):  # type: ignore[misc]
    r"""A structural SVM, with latent variables if its model has them.

    With sample weights :math:`v_i`, it minimises

    .. math::

        \tfrac12 \|w\|^2 + C \sum_i v_i \Big( \max_{y,h} [\Delta(y_i, y) +
        w \cdot \psi(x_i, y, h)] - \max_h w \cdot \psi(x_i, y_i, h) \Big)

    The model supplies the features :math:`\psi`, the cost :math:`\Delta` and the searches.

    Parameters
    ----------
    model : structured model
        Such as `Multiclass` or `Chain`, or one of your own. It is copied; the fitted copy is
        ``model_``.
    C : float, default=1.0
        The weight of the slacks in the objective. Slacks are summed, not averaged.
    l1 : float, default=0.0
        Adds ``l1 * sum(abs(w))`` to the objective, which makes it an elastic net. The larger it
        is, the more weights are exactly 0.
    signs : int or array-like of shape (n_weights,), optional
        1 keeps a weight at 0 or above, -1 at 0 or below, and 0 leaves it free. Give one number for
        all weights, or one for each entry of ``coef_``.
    tol : float or "auto", default="auto"
        The bound on the relative duality gap of the last convex problem. "auto" leaves it to the
        model: 0.03 for a chain or `Segments` with dict features, if its tokens times its states
        come to 100,000, and otherwise 1e-3.
    latent_tol : float, default=1e-3
        CCCP stops when three rounds together have lowered the objective by less than this share.
    max_iter : int, default=1000
        The most passes over the data in one round.
    max_rounds : int, default=200
        The most CCCP rounds.
    init : {"anneal", "guess"}, default="anneal"
        How a latent model finds its first latent variables. "anneal" minimises a smoothed objective
        at a falling temperature. "guess" is plain CCCP from the model's own guess.
    n_init : int, default=1
        The number of attempts for a latent model. The later ones are more random, and the lowest
        objective is kept.
    warm_start : bool, default=False
        Keep each fit's dual state and begin the next fit from it, imputing under its weights.
    solver : {"dual", "cvxpy"}, default="dual"
        "cvxpy" is a slow reference.
    n_jobs : int, optional
        Threads for compiled inference and for attempts; -1 is every core. Under
        ``joblib.parallel_config`` with the backend "loky" or "dask", a model in plain Python is
        searched on that backend's workers. The result depends on neither.
    callback : callable, optional
        Called with a `Round` after each pass of CCCP. A true result stops training.
    verbose : int, default=0
        1 prints each start and round to standard error, and 2 each pass.
    random_state : int or RandomState, optional
        Seeds the first imputation and the order of dual steps.

    Attributes
    ----------
    coef_ : ndarray of shape (n_weights,)
        The weights. Each model says how they are arranged.
    feature_importances_ : ndarray of shape (n_features,)
        For `Multiclass`, `LatentMulticlass` and `MultiLabel`, each feature's absolute weights,
        summed over the labels. ``SelectFromModel`` and ``RFE`` read this in place of ``coef_``.
    model_ : structured model
        The fitted copy of `model`.
    objective_ : float
        The objective at ``coef_``, or an upper bound on it if inference is a relaxation.
    duality_gap_ : float
        The certified relative gap of the last convex problem. With a relaxation it may exceed
        `tol`, and with inexact inference that gives no bound it is NaN.
    tol_ : float
        The bound on the gap that the fit worked to.
    history_ : list of Round
        A record of each CCCP round of the start that was kept.
    stop_reason_ : str
        Why that start ended: "solved" without latent variables, and with them "latent variables
        settled" or "objective settled". Otherwise it is "max_rounds", "max_iter", "rounding",
        "callback" or "interrupted".
    starts_ : list of Start
        The result of each start. It is empty if there are no latent variables.
    zero_objective_ : float
        With latent variables, the objective at w = 0. Otherwise it is NaN.
    n_iter_ : int
        The passes over the data, in all rounds.
    interrupted_ : bool
        Whether Ctrl-C ended training.
    n_samples_fit_ : int
        The number of samples in the last fit.
    stream_ : dict
        After `partial_fit`, the state from which the next call continues.
    classes_ : ndarray
        The labels, where the model has them.
    n_features_in_, feature_names_in_ : int, ndarray
        As in scikit-learn. The first is set where X is one matrix, and the second also where its
        samples hold data frames. Later frames must have the same columns in the same order.

    Examples
    --------
    >>> from latent_svm import LatentSSVM, Multiclass
    >>> svm = LatentSSVM(Multiclass()).fit([[1, 0], [0, 1], [-1, -1]], ["a", "b", "c"])
    >>> svm.predict([[2, 0], [0, 3]]).tolist()
    ['a', 'b']
    """

    _warm: WarmStart | None = None

    def __init__(
        self,
        model: Any,
        C: float = 1.0,
        *,
        l1: float = 0.0,
        signs: Any = None,
        tol: float | str = "auto",
        latent_tol: float = 1e-3,
        max_iter: int = 1000,
        max_rounds: int = 200,
        init: str = "anneal",
        n_init: int = 1,
        warm_start: bool = False,
        solver: str = "dual",
        n_jobs: int | None = None,
        callback: Callable[[Round], bool | None] | None = None,
        verbose: int = 0,
        random_state: int | np.random.RandomState | None = None,
    ) -> None:
        self.model = model
        self.C = C
        self.l1 = l1
        self.signs = signs
        self.tol = tol
        self.latent_tol = latent_tol
        self.max_iter = max_iter
        self.max_rounds = max_rounds
        self.init = init
        self.n_init = n_init
        self.warm_start = warm_start
        self.solver = solver
        self.n_jobs = n_jobs
        self.callback = callback
        self.verbose = verbose
        self.random_state = random_state

    @property
    def coef_(self) -> Floats:
        """The weights, as one flat array."""
        if "coef_" not in vars(self):
            raise AttributeError("LatentSSVM has no attribute 'coef_' until it is fitted.")
        # SelectFromModel and RFE take any `coef_` for a weight a column, and look for
        # `feature_importances_` only where there is none. They offer no hook, so it hides.
        if sys._getframe(1).f_globals.get("__name__", "").startswith("sklearn.feature_selection"):
            if not hasattr(self, "feature_importances_") or not self.model_.tabular:
                raise ValueError(_NO_SELECTION)
            raise AttributeError("coef_ has no entry for each feature; use feature_importances_.")
        return cast(Floats, vars(self)["coef_"])

    @coef_.setter
    def coef_(self, weights: Floats) -> None:
        self.__dict__["coef_"] = weights

    @property
    def feature_importances_(self) -> Floats:
        """The sum of each feature's absolute weights."""
        if not _model_offers("feature_importances")(self):
            raise AttributeError(f"{type(self.model).__name__} gives no feature_importances_.")
        check_is_fitted(self, "coef_")
        return cast(Floats, self.model_.feature_importances(self.coef_))

    @plain_interrupts()
    def fit(
        self,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        *,
        latent_init: Any = None,
        coef_init: Any = None,
        part_weight: Any = None,
    ) -> Self:
        """Train the model.

        Parameters
        ----------
        X, y : sequences
            The inputs and their outputs, in the form that the model takes.
        sample_weight : array-like of shape (n_samples,), optional
            A factor on each sample's slack. 2 is a repeated sample, and 0 an absent one.
        latent_init : sequence, optional
            The latent variables of the first round, in the form that `predict_latent` gives.
        coef_init : array-like of shape (n_weights,), optional
            Weights under which to choose the first latent variables. With neither this nor
            `latent_init`, `init` decides.
            Without latent variables the optimum is unique, and `coef_init` has no effect.
        part_weight : sequence of array-like, optional
            For a `PartsModel`, a factor on the cost of each part: each position of a chain, or each
            label of a `MultiLabel`. A part with weight 0 counts as having no label.

        Returns
        -------
        LatentSSVM
            This estimator. If the fit fails, an earlier fit is left as it was.

        Raises
        ------
        KeyboardInterrupt
            On Ctrl-C. If a pass had ended, the estimator then has the best weights so far.
        """
        draft = copy.copy(self)
        training = draft._bind(X, y, sample_weight, part_weight)
        check_lengths(X, y, latent_init)
        w = self._given_start(training, latent_init, coef_init)
        result = training.fit(w, latent_init is not None, self._last_duals(), self.n_init)
        run = result.run
        check_learned(training.model, run.w, run.objective)
        self._keep(draft, training, result)
        if run.interrupted:
            raise KeyboardInterrupt
        if self.warm_start:
            self._warm = WarmStart.after(run)
        return self

    def _last_duals(self) -> WarmStart | None:
        if not self.warm_start or not hasattr(self, "coef_"):
            return None
        if self._warm is None:
            message = (
                "warm_start has no dual state to begin from, so this fit takes as long as a first "
                "one. The state is kept by a whole fit with warm_start=True, and is saved by "
                "save(folder, dual_state=True)."
            )
            warnings.warn(message, UserWarning, stacklevel=4)
        return self._warm

    @plain_interrupts()
    def partial_fit(
        self, X: Any, y: Any, sample_weight: Any = None, *, classes: Any = None
    ) -> Self:
        """Learn from one more batch, for data that is too large to hold.

        Each call solves the objective for its batch while those before keep their pull on the
        weights. ``coef_`` is an average over the calls, which leans towards the later ones. Going
        through the data twice acts like doubling C. Shuffle the data, and make batches large.

        Parameters
        ----------
        X, y, sample_weight
            As for `fit`. The first batch sets the labels and, unless they are hashed, the names
            of dict features.
        classes : array-like, optional
            For `Multiclass`, all the labels, if the first batch may lack some.

        Returns
        -------
        LatentSSVM
            This estimator. ``objective_`` and ``duality_gap_`` are those of the batch. A call
            that fails or is interrupted leaves it as it was.
        """
        earlier = getattr(self, "stream_", None)
        if earlier is None and hasattr(self, "coef_"):
            unshrunk = self.coef_ + self.l1 * np.sign(self.coef_)
            earlier = {
                "origin": unshrunk,
                "samples": getattr(self, "n_samples_fit_", count(X, "X")),
            }
        draft = copy.copy(self)
        training = draft._bind(X, y, sample_weight, None, earlier is not None, classes)
        problem, origin, seen = training.problem, np.empty(0), 0
        if earlier is not None:
            origin, seen = problem.from_coef(earlier["origin"]), earlier["samples"]
        w = self._given_start(training, None, None if earlier is None else self.coef_)
        result = replace(training, penalty=training.penalty._replace(origin=origin)).fit(w)
        run = result.run
        if run.interrupted:
            raise KeyboardInterrupt
        average = self.coef_ if seen else 0.0
        self._keep(draft, training, result)
        batch = problem.n_samples
        self.coef_ = self.coef_ + (average - self.coef_) * (seen / (seen + batch)) ** 2
        origin = run.state.unshrunk(run.w)
        self.stream_ = {"origin": problem.to_coef(origin), "samples": seen + batch}
        return self

    @plain_interrupts()
    def learner(
        self,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        *,
        dev: tuple[Any, Any] | None = None,
        test: tuple[Any, Any] | None = None,
        latent_init: Any = None,
        coef_init: Any = None,
        part_weight: Any = None,
    ) -> SVMLearner:
        """Bind the data for ``curricula.train``, which leaves this estimator fitted.

        ``n_init`` and ``warm_start`` do not apply.

        Parameters
        ----------
        X, y, sample_weight, part_weight
            As for `fit`.
        dev, test : tuple of (X, y), optional
            Data to evaluate on during training. It is refused if it repeats X.
        latent_init : sequence, optional
            The latent variables for the first choice of samples and the first step, as for `fit`.
        coef_init : array-like of shape (n_weights,), optional
            The weights for the first choice of samples and, without `latent_init`, for the first
            imputation.

        Returns
        -------
        learner
            An object that follows the learner protocol of ``curricula``.
        """
        draft = copy.copy(self)
        training = draft._bind(X, y, sample_weight, part_weight)
        problem, data = training.problem, {}
        for name, pair in (("train", (X, y)), ("dev", dev), ("test", test)):
            if pair is not None:
                check_lengths(*pair)
                data[name] = (draft._samples(training.model, pair[0], reset=False), pair[1])
        check_held_out({name: samples for name, (samples, _) in data.items()})
        if coef_init is not None:
            w = problem.from_coef(check_vector(coef_init, problem.size, "coef_init"))
        elif problem.has_latent:
            w = training.first_weights(annealed=latent_init is None)
        else:
            w = training.rng.normal(size=problem.size)
        w = training.penalty.allowed(w)
        if latent_init is None:
            problem.impute(w, np.arange(problem.n_samples))
        else:
            check_lengths(X, y, latent_init)
            _set_latent(problem, latent_init)
        return SVMLearner(self, training, w, data, partial(self._take_over, draft, training))

    def _take_over(self, draft: Self, training: Training, result: Result) -> Self:
        """Take the result of a learner's run, and return a copy that later fits leave unchanged."""
        self._keep(draft, training, result)
        return copy.copy(self)

    def _bind(
        self,
        X: Any,
        y: Any,
        sample_weight: Any,
        part_weight: Any,
        fitted: bool = False,
        classes: Any = None,
    ) -> Training:
        """Check the data and bind the model to it. With `fitted`, the model keeps its labels.

        This records the columns of X, so it is called on a draft: a copy of the estimator.
        """
        self._check_parameters()
        batch = as_batch_model(self.model_ if fitted else copy.deepcopy(self.model))
        X = self._samples(batch, X, reset=not fitted)
        weights = check_weights(sample_weight, check_lengths(X, y))
        if classes is not None and not batch.takes_classes:
            raise ValueError("classes needs a Multiclass; put every label in the first batch.")
        if fitted and classes is not None and set(classes) != set(self.classes_):
            raise ValueError("classes must be the same as at the first call.")
        if part_weight is not None:
            if not batch.takes_part_weight:
                raise ValueError("part_weight needs a PartsModel, such as Chain or MultiLabel.")
            y = batch.drop_unweighted(y, part_weight)
        if not fitted:
            batch.initialize(X, y if classes is None else list(classes))
        bounds = self.C * batch.weigh(y, weights)
        extra: Any = () if part_weight is None else (part_weight,)
        problem = batch.bind(X, y, self._threads(), *extra)
        _check_size(problem.size)
        rng = np.random.default_rng(_seed_from(self.random_state))
        tol = batch.tolerance(problem) if isinstance(self.tol, str) else self.tol
        limits = (tol, self.max_iter, self.max_rounds, self.latent_tol)
        options = SolverOptions(BACKENDS[self.solver], *limits, self.callback, self.verbose)
        penalty = self._penalty(batch, problem)
        anneals, threads = self.init == "anneal", self._threads()
        return Training(batch, problem, y, bounds, self.C, penalty, options, anneals, threads, rng)

    def _penalty(self, batch: BatchModel, problem: Problem) -> Penalty:
        signs = joint_signs(problem.size, batch.signs(), self.signs)
        if signs is None:
            return Penalty(float(self.l1))
        return Penalty(float(self.l1), problem.from_coef(signs).astype(np.int8))

    def _keep(self, draft: Self, training: Training, result: Result) -> None:
        run = result.run
        self.model_ = model = as_given(training.model)
        for outdated in (*_COLUMNS, "classes_", "calibration_", "stream_", "_warm"):
            self.__dict__.pop(outdated, None)
        self.__dict__.update(
            {name: value for name, value in vars(draft).items() if name in _COLUMNS}
        )
        if hasattr(model, "classes_"):
            self.classes_ = model.classes_
        self.coef_ = run.problem.to_coef(run.w)
        self.objective_, self.duality_gap_ = run.objective, run.duality_gap
        self.history_, self.tol_ = run.history, float(training.options.tol)
        self.n_iter_ = sum(entry.passes for entry in run.history)
        self.interrupted_, self.n_samples_fit_ = run.interrupted, run.problem.n_samples
        self.stop_reason_, self.starts_ = run.stop_reason, result.starts
        self.zero_objective_ = result.at_zero
        if message := result.shortfall(training.options):
            warnings.warn(message, ConvergenceWarning, stacklevel=4)

    def _given_start(self, training: Training, latent_init: Any, coef_init: Any) -> Floats | None:
        """Fix any latent variables that were given, or else return any weights to impute under."""
        problem = training.problem
        coef = getattr(self, "coef_", None) if self.warm_start else None
        if coef is not None and len(coef) != problem.size:
            raise ValueError(
                f"warm_start needs the last fit's {len(coef)} weights, "
                f"but X and y now call for {problem.size}."
            )
        if coef_init is not None:
            coef = check_vector(coef_init, problem.size, "coef_init")
        if latent_init is not None:
            _set_latent(problem, latent_init)
        if latent_init is not None or coef is None or not problem.has_latent:
            return None
        return training.penalty.allowed(problem.from_coef(coef))

    @plain_interrupts()
    def predict(self, X: Any, *, allowed: Any = None) -> Any:
        """Find the best output for each sample.

        Parameters
        ----------
        X : sequence
            Inputs, in the form that `fit` took.
        allowed : sequence of sequences, optional
            For a chain, what each position may be labelled: one label, a set of labels, or None
            for any.

        Returns
        -------
        sequence
            An output for each sample, in the form of ``y``.
        """
        batch, X = self._fitted(X)
        if allowed is None:
            outputs = batch.predict_latent(X, self.coef_, self._threads())[0]
        else:
            outputs = batch.predict_allowed(X, self.coef_, allowed, self._threads())
        return PredictionList(outputs) if type(outputs) is list else outputs

    @available_if(_model_offers("predict_n_best"))  # type: ignore[untyped-decorator]
    @plain_interrupts()
    def predict_n_best(self, X: Any, n: int) -> list[list[tuple[Any, float]]]:
        """Find the n best outputs of each sample. Chains and `Transducer` have this method.

        Parameters
        ----------
        X : sequence
            Inputs, in the form that `fit` took.
        n : int
            How many to find, at most 1,000. A short sentence may have fewer.

        Returns
        -------
        list of list of (labels, score)
            For each sentence, the best first.
        """
        model, X = self._fitted(X)
        return cast(list[Any], model.predict_n_best(X, self.coef_, n))

    @available_if(_model_offers("calibrate"))  # type: ignore[untyped-decorator]
    @plain_interrupts()
    def calibrate(self, X: Any, y: Any) -> Self:
        """Fit `predict_confidence` to held-out data. Only chains have this method.

        Parameters
        ----------
        X, y : sequences
            Labelled sentences that `fit` has not seen. On training data nearly all labels are
            right, and the confidence would be far too high.

        Returns
        -------
        LatentSSVM
            This estimator. `save` keeps the calibration, and `fit` discards it.
        """
        check_lengths(X, y)
        model, X = self._fitted(X)
        self.calibration_ = model.calibrate(X, y, self.coef_, self._threads())
        return self

    @available_if(_model_offers("predict_confidence"))  # type: ignore[untyped-decorator]
    @plain_interrupts()
    def predict_confidence(self, X: Any) -> list[Floats]:
        """Give the probability that each predicted label is right. It needs `calibrate` first.

        Parameters
        ----------
        X : sequence
            Inputs, in the form that `fit` took.

        Returns
        -------
        list of ndarray
            For each sentence, a number from 0 to 1 for each position.
        """
        check_is_fitted(self, "calibration_", msg="Call fit, and then calibrate on held-out data.")
        model, X = self._fitted(X)
        found = model.predict_confidence(X, self.coef_, self.calibration_, self._threads())
        return cast(list[Floats], found)

    @available_if(_model_offers("strongest_features"))  # type: ignore[untyped-decorator]
    def strongest_features(self, n: int = 10) -> Any:
        """Show each label's strongest features, and the transitions. Only chains have this method.

        Parameters
        ----------
        n : int, default=10
            The most features for each label.

        Returns
        -------
        weights
            Printing it gives two tables, and its ``plot()`` gives a matplotlib figure. Its
            ``features`` maps each label to a list of ``(name, weight)``, greatest first, and its
            ``transitions`` maps each allowed ``(label, next label)`` to a weight. A `LatentChain`
            has ``(label, sub-state)`` in place of a label.
        """
        check_is_fitted(self, "coef_")
        return self.model_.strongest_features(self.coef_, n)

    @plain_interrupts()
    def predict_latent(self, X: Any, y: Any = None) -> Any:
        """Find the latent variables behind each prediction, or the best ones for given outputs.

        Parameters
        ----------
        X : sequence
            Inputs, in the form that `fit` took.
        y : sequence, optional
            Outputs to explain in place of the predictions.

        Returns
        -------
        sequence
            The latent variables of each sample. Each model says what they are.
        """
        batch, X = self._fitted(X)
        if y is None:
            latent = batch.predict_latent(X, self.coef_, self._threads())[1]
        else:
            n = check_lengths(X, y)
            problem = batch.bind(X, y, self._threads())
            problem.impute(
                problem.from_coef(check_vector(self.coef_, problem.size, "coef_")), np.arange(n)
            )
            latent = problem.latent() if problem.has_latent else None
        if latent is None:
            raise ValueError("The model has no latent variables.")
        return latent

    @available_if(lambda self: hasattr(self.model, "decision_function"))  # type: ignore[untyped-decorator]
    @plain_interrupts()
    def decision_function(self, X: Any) -> Any:
        """Score each class, label or candidate.

        Parameters
        ----------
        X : sequence
            Inputs, in the form that `fit` took.

        Returns
        -------
        ndarray or list of ndarray
            A row of scores for each sample. With two classes it is one number, the second's lead.
            A chain gives a (positions, labels) array of max-marginals for each sentence: the score
            of the best sequence with that label there, or -inf if there is none.
        """
        batch, X = self._fitted(X)
        return batch.decision_function(X, self.coef_, self._threads())

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Measure accuracy: over positions for chains, labels for `MultiLabel`, and else samples.

        Parameters
        ----------
        X, y, sample_weight
            As for `fit`.

        Returns
        -------
        float
            The weighted share that is right.
        """
        predicted = self.predict(X)
        weights = check_weights(sample_weight, check_lengths(X, y))
        right, parts = as_batch_model(self.model_).accuracies(y, predicted)
        return float(weights @ right / (weights @ parts)) if weights @ parts else 1.0

    def summary(self) -> FitSummary:
        """Tell what happened in training.

        Returns
        -------
        summary
            Printing it shows why training stopped, the objective beside that of w = 0, and the
            result of each start. Its ``plot()`` gives a matplotlib figure of their histories.
        """
        message = "There is no record of a fit; call fit first. Releases up to 0.2.0 saved none."
        check_is_fitted(self, "stop_reason_", msg=message)
        facts = (self.objective_, self.zero_objective_, self.history_, self.starts_)
        return FitSummary(self.stop_reason_, *facts)

    def save(self, folder: str | PathLike[str], *, dual_state: bool = False) -> None:
        """Write the fitted estimator, without pickle. The callback is left out.

        Parameters
        ----------
        folder : path
            A new or empty folder, or one that `save` wrote before.
        dual_state : bool, default=False
            Also write what ``warm_start`` needs, so that a refit after `load` is as quick.
        """
        check_is_fitted(self, "coef_")
        if dual_state and self._warm is None:
            raise ValueError("There is no dual state to save; fit with warm_start=True.")
        save_estimator(self, Path(folder), self._warm if dual_state else None)

    @classmethod
    def load(cls, folder: str | PathLike[str], model: Any = None) -> Self:
        """Read what `save` wrote.

        Parameters
        ----------
        folder : path
            The saved estimator.
        model : structured model, optional
            No code is stored, so a model of your own must be passed again, as it was to `fit`.

        Returns
        -------
        LatentSSVM
            The fitted estimator.
        """
        return cast(Self, load_estimator(cls, Path(folder), model))

    def _fitted(self, X: Any) -> tuple[Any, Any]:
        """Return the fitted model as a `BatchModel`, and X as checked for it."""
        if not hasattr(self, "coef_"):  # the full check would take as long as tagging a sentence
            check_is_fitted(self, "coef_")
        batch = as_batch_model(self.model_)
        return batch, self._samples(batch, X, reset=False)

    def _samples(self, batch: BatchModel, X: Any, reset: bool) -> Any:
        if sparse.issparse(X):
            check_sparse(X, "X")
        count(X, "X")
        for outdated in _COLUMNS if reset else ():
            self.__dict__.pop(outdated, None)
        if not batch.tabular:
            check_finite(X)
            if not reset:
                check_names(X, getattr(self, "column_names_", {}))
            elif names := names_in(X):
                self.column_names_, self.feature_names_in_ = names, first_names(names)
            return X
        kinds = list(batch.float_types)
        if reset and is_plain_matrix(X, kinds, read=not batch.checks_finite):
            self.n_features_in_ = X.shape[1]
            return X
        try:
            return validate_data(self, X, reset=reset, accept_sparse="csr", dtype=kinds)
        except ValueError as error:
            raise ValueError(f"X is not valid. {error}") from None

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        tags.input_tags.sparse = True
        if getattr(self.model, "classifier", False):
            tags.estimator_type, tags.classifier_tags = "classifier", ClassifierTags()
        return tags

    def _threads(self) -> int:
        return count_jobs(self.n_jobs)

    def _check_parameters(self) -> None:
        for name in ("C", "tol", "latent_tol"):
            value = getattr(self, name)
            if name == "tol" and isinstance(value, str) and value == "auto":
                continue
            if not isinstance(value, Real) or not 0 < float(value) < np.inf:
                raise ValueError(f"{name} must be a positive number, not {value!r}.")
        if not isinstance(self.l1, Real) or not 0 <= float(self.l1) < np.inf:
            raise ValueError(f"l1 must be a number that is not negative, not {self.l1!r}.")
        for name in ("max_iter", "max_rounds", "n_init"):
            value = getattr(self, name)
            if not isinstance(value, Integral) or value < 1:
                raise ValueError(f"{name} must be a whole number of at least 1, not {value!r}.")
        if self.init not in ("anneal", "guess"):
            raise ValueError(f'init must be "anneal" or "guess", not {self.init!r}.')
        if self.solver not in BACKENDS:
            raise ValueError(f"solver must be one of {list(BACKENDS)}, not {self.solver!r}.")


def _seed_from(random_state: Any) -> int:
    """Draw a seed. That of a number is kept, since it takes a tenth of a small fit to make."""
    draw = _first_draw if isinstance(random_state, Integral) else _first_draw.__wrapped__
    return draw(random_state)


@lru_cache(maxsize=64)
def _first_draw(random_state: Any) -> int:
    return int(check_random_state(random_state).randint(2**31 - 1))


def _set_latent(problem: Problem, latent_init: Any) -> None:
    if not problem.has_latent:
        raise ValueError("latent_init was given, but the model has no latent variables.")
    problem.set_latent(latent_init)


def _check_size(size: int) -> None:
    if size >= 2**32:
        raise ValueError(f"X and y call for {size} weights; the limit is 2**32 - 1.")
    if (needed := _BYTES_A_WEIGHT * size) > 1e8 and needed > memory_limit():
        raise ValueError(
            f"X and y call for {size:,} weights, which need at least "
            f"{needed / 1e9:,.1f} GB of memory; there are {memory_limit() / 1e9:,.1f} GB."
        )
