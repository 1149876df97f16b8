"""What the estimator asks of a model, and what the solver asks of a model bound to its data."""

from abc import ABC, abstractmethod
from typing import Any, NamedTuple

import numpy as np
from sklearn.base import BaseEstimator

from latent_svm.kernels.arrays import Array, Floats, Ints, Mask


class Constraints(NamedTuple):
    """Costs, and feature differences (truth minus rival) as the rows of a CSR matrix.

    Parameters
    ----------
    cost : ndarray of shape (n_constraints,)
        The loss of each rival.
    indptr, indices, values : ndarray
        The rows, as in ``scipy.sparse.csr_array``. A row's indices need no order, and repeated
        ones add up.
    """

    cost: Floats
    indptr: Ints
    indices: Array
    values: Floats


class Annealing(NamedTuple):
    """One way to find the first weights. Temperatures are in units of the cost of one mistake.

    Parameters
    ----------
    hottest, coldest : float
        The first and the last temperature.
    stages : int
        The number of temperatures, which fall by equal factors.
    steps : int
        The most passes over the data at each temperature.
    from_guess : bool
        Begin with a rough fit to the latent variables that `Problem.first_weights` chooses, and
        not at 0. With no stages, CCCP begins at that guess itself.
    noisy : bool
        Smooth the objective by noise, even if the problem can soften it.
    """

    hottest: float = 3.0
    coldest: float = 0.1
    stages: int = 9
    steps: int = 12
    from_guess: bool = False
    noisy: bool = False


GUESS = Annealing(stages=0, from_guess=True)
REHEATED_GUESS = Annealing(0.3, 0.07, stages=3, steps=8, from_guess=True)


class Problem(ABC):
    """Training data as the solver sees it: sample indices, and searches over them.

    With its latent variables fixed, the slack of a sample is ``max(0, max_k cost_k - w . d_k)``
    over its constraints k. A key names a constraint, usually by the rival structure. Keys are the
    rows of an array of any dtype, ``object`` included, and the solver only stores them.

    Attributes
    ----------
    n_samples : int
        The number of samples, which are numbered from 0.
    size : int
        The number of weights.
    exact : bool, default=True
        Whether `most_violated` always finds the maximum. If not, the gap is certified only by
        `violation_bounds`.
    has_latent : bool, default=False
        Whether there are latent variables, which `impute` then fixes.
    starts : tuple of Annealing
        The starts that a default fit tries. It keeps the one that ends lowest.
    """

    n_samples: int
    size: int
    exact: bool = True
    has_latent: bool = False
    starts: tuple[Annealing, ...] = (Annealing(), GUESS)

    @abstractmethod
    def most_violated(self, w: Floats, samples: Ints) -> tuple[Floats, Array]:
        """Return, for each sample, the greatest `cost - w . d` and the key that attains it."""

    @abstractmethod
    def constraints(self, samples: Ints, keys: Array) -> Constraints:
        """Build the constraint that `keys[j]` names for `samples[j]`, as now imputed."""

    def violation_bounds(self, w: Floats, samples: Ints) -> Floats | None:
        """If not `exact`, bound each sample's `cost - w . d`. Return None if unknown."""
        return None

    def impute(self, w: Floats, samples: Ints) -> int:
        """Fix these samples' latent variables at their best under `w`; count those that moved."""
        return 0

    def softened(
        self, w: Floats, temperature: float, bounds: Floats
    ) -> tuple[float, Floats] | None:
        """Return the sum of `bounds` times the softened slacks, and its gradient.

        A softened slack has `T log sum exp(score / T)` in place of each maximum, and may be off by
        a constant. A problem that cannot sum over its outputs returns None.
        """
        return None

    def shifted(self, w: Floats, rng: np.random.Generator) -> list[Floats]:
        """Return weights that find the same pattern as `w`, but a step to one side.

        Cooling seldom moves a pattern once it has formed, so a softened start also tries these.
        """
        return []

    def crossed(self, candidates: list[Floats], bounds: Floats) -> Floats | None:
        """Combine the best pieces of `w` and its shifts, or return None if it has no pieces."""
        return None

    def twin(self) -> "Problem | None":
        """Return a copy with latent variables of its own, or None if threads cannot share data."""
        return None

    def first_weights(self, bounds: Floats, rng: np.random.Generator) -> Floats:
        """Guess weights under which to choose the first latent variables."""
        return rng.normal(size=self.size)

    def random_weights(self, bounds: Floats, rng: np.random.Generator) -> Floats:
        """Draw another such guess, for a further start."""
        return rng.normal(size=self.size)

    def set_latent(self, latent: Any) -> None:
        """Fix every sample's latent variables at the values given."""
        raise ValueError("latent_init was given, but this model does not take one.")

    def latent(self) -> Any:
        """Return the latent variables as now fixed, in the form that `set_latent` takes."""
        raise ValueError("This model does not give its latent variables for a known y.")

    def to_coef(self, w: Floats) -> Floats:
        """Return the weights in the order that users see, if the problem works in another."""
        return w

    def from_coef(self, coef: Floats) -> Floats:
        """Undo `to_coef`."""
        return coef

    def carries_over(self, previous: "Problem") -> Mask:
        """Tell for each sample whether its keys from `previous` are still valid."""
        return np.zeros(self.n_samples, dtype=bool)


class Measures(NamedTuple):
    """A model's measures of some data: their means by name, and a credit for each sample."""

    means: dict[str, float]
    credits: Floats


class BatchModel(ABC):
    """A structured model that handles all samples at once, usually in compiled kernels.

    It holds no data: `bind` returns a `Problem` that does. Only `initialize`, `bind` and
    `predict_latent` are required. `LatentSSVM` offers these methods if its model has the one
    beside them:

    - ``decision_function``: ``decision_function(X, w, threads)``
    - ``predict_n_best``: ``predict_n_best(X, w, n)``
    - ``calibrate``: ``calibrate(X, y, w, threads)``, which returns the calibration
    - ``predict_confidence``: ``predict_confidence(X, w, calibration, threads)``
    - ``strongest_features``: ``strongest_features(w, n)``
    - ``feature_importances_``: ``feature_importances(w)``

    Attributes
    ----------
    tabular : bool, default=False
        X is one matrix, so scikit-learn checks it and records its column names.
    classifier : bool, default=False
        y is one label for each sample, and `initialize` sets ``classes_``.
    float_types : tuple, default=(numpy.float64,)
        The types in which a tabular X is passed on as it is. Any other becomes the first.
    checks_finite : bool, default=False
        In training the model itself refuses NaN and infinity in a tabular X, which spares a pass.
    takes_classes : bool, default=False
        `initialize` accepts a list of all the labels in place of y, as ``partial_fit`` may give.
    takes_part_weight : bool, default=False
        `bind` accepts ``part_weight`` as a fourth argument.
    """

    tabular = False
    classifier = False
    float_types: tuple[type, ...] = (np.float64,)
    checks_finite = False
    takes_classes = False
    takes_part_weight = False

    @abstractmethod
    def initialize(self, X: Any, y: Any) -> None:
        """Learn the sizes and labels of the training data."""

    @abstractmethod
    def bind(self, X: Any, y: Any, threads: int) -> Problem:
        """Check the data and present it to the solver."""

    @abstractmethod
    def predict_latent(self, X: Any, w: Floats, threads: int) -> tuple[Any, Any]:
        """Find each sample's best output, and its latent variables or None."""

    def weigh(self, y: Any, sample_weight: Floats) -> Floats:
        """Return the sample weights, after any that the model adds."""
        return sample_weight

    def tolerance(self, problem: Problem) -> float:
        """Give the relative duality gap that ``tol="auto"`` stands for on this training data."""
        return 1e-3

    def signs(self) -> Any:
        """Give the signs that the searches rely on: 1, -1 or 0 (free) for each entry of ``coef_``.

        Training obeys them. By default all weights are free.
        """
        return None

    def drop_unweighted(self, y: Any, part_weight: Any) -> Any:
        """Return y without the labels of weight 0, if those would otherwise affect training."""
        return y

    def predict_allowed(self, X: Any, w: Floats, allowed: Any, threads: int) -> Any:
        """Find the best outputs among those whose parts have only the `allowed` labels."""
        raise ValueError("allowed needs a Chain or a LatentChain.")

    def measures(self, X: Any, y: Any, w: Floats, threads: int) -> Measures | None:
        """Measure some data for a curriculum, or return None if `accuracies` says it all."""
        return None

    def accuracies(self, y: Any, predicted: Any) -> tuple[Floats, Floats]:
        """Return, for each sample, how many of its parts are right, and how many it has."""
        right = np.array([np.array_equal(a, b) for a, b in zip(y, predicted, strict=True)], float)
        return right, np.ones(len(right))


class CompiledModel(BatchModel, BaseEstimator):  # type: ignore[misc]
    """Its constructor's arguments are scikit-learn parameters, as in `model__cost`."""

    n_features_: int
    classes_: Array
