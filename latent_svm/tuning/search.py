"""Training a `LatentSSVM` with the C that scores best on dev, or on samples held out of train."""

import copy
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass
from numbers import Real
from typing import Any, NotRequired, Self, TypedDict

import numpy as np

from latent_svm.estimator import LatentSSVM
from latent_svm.kernels.arrays import Array, Floats

_BLOCKS = 100
_ROUGH = 0.4  # a gap at which a warm fit on much data scores about as it will in the end
FEWEST_TO_HOLD_OUT = 30  # with fewer samples, a score on a tenth of them says nothing
_ORIGIN = ("format_version", "source", "settings", "report")


@dataclass(frozen=True)
class Hooks:
    """How a caller shows the progress of a fit, and trains its last model under a curriculum.

    `track` takes some items, their number and a title, and yields the items. `curriculum` takes a
    function from a seed to a new learner, and gives the trained learner and a record of its run.
    """

    track: Callable[[Iterable[Any], int, str], Iterable[Any]] = lambda items, total, title: items
    curriculum: Callable[[Callable[[int], Any]], tuple[Any, Mapping[str, Any]]] | None = None


@dataclass(frozen=True)
class TuningData:
    """The samples of train and dev, as the estimator takes them.

    `score` measures an estimator on dev if it is given None, and otherwise on those rows of train.
    More is better. Samples with equal `keys` are copies, and are held out together. If
    there are fewer keys than samples, the later samples are never held out. Every fit weighs the
    samples of train by `sample_weight`.
    """

    X: Any
    y: Any
    dev: tuple[Any, Any] | None
    score: Callable[[LatentSSVM, Array | None], float]
    keys: Sequence[Hashable]
    sample_weight: Floats | None = None


@dataclass(frozen=True)
class Search:
    """How the values of C are compared.

    With `rough_fits`, each C after the first is judged by a rough fit, which is finished only if it
    leads. The middle value is kept unless another leads it by more than `head_start`. With
    `ends_warm`, the last fit, on all of train, starts from the best fit of the search.
    """

    rough_fits: bool = False
    head_start: float = 0.0
    ends_warm: bool = True


@dataclass(frozen=True)
class Tuning:
    """The values of C that were tried, their scores, and the data that they were scored on."""

    on: str
    C: list[float]
    scores: list[float]


class TuningReport(TypedDict):
    """The entries that a saved model's report has for a `TunedFit`."""

    C: float
    tuning: NotRequired[dict[str, Any]]  # the fields of `Tuning`
    curriculum: NotRequired[Any]  # the record that `Hooks.curriculum` gave


@dataclass(frozen=True)
class TunedFit:
    """An estimator that was trained on all of train, and how that went.

    For a fit that was loaded, `origin` has what its folder said of the training, and is saved
    again with it. The command reads a file's columns by these entries, even by the format's number.
    """

    svm: LatentSSVM
    tuning: Tuning | None = None
    curriculum: Mapping[str, Any] | None = None
    origin: Mapping[str, Any] | None = None

    @classmethod
    def restored(cls, svm: LatentSSVM, entries: Mapping[str, Any]) -> Self:
        """Make the record again from the entries of a model's folder."""
        report = entries["report"]
        tuning = Tuning(**report["tuning"]) if "tuning" in report else None
        origin = {name: entries[name] for name in _ORIGIN if name in entries}
        return cls(svm, tuning, report.get("curriculum"), origin)

    def report(self) -> TuningReport:
        report = TuningReport(C=self.svm.C)
        if self.tuning:
            report["tuning"] = asdict(self.tuning)
        if self.curriculum:
            report["curriculum"] = self.curriculum
        return report


def c_values(C: Any) -> list[float]:
    """Check one value of C or several, and sort them."""
    values = list(C) if isinstance(C, Iterable) else [C]
    if not values or not all(isinstance(c, Real) and 0 < float(c) < np.inf for c in values):
        raise ValueError(f"C must be a positive number, or a list of them, not {C!r:.60}.")
    return sorted(map(float, values))


def middle_c(C: Any) -> float:
    """Give the value of C that is used when none is chosen."""
    values = c_values(C)
    return values[len(values) // 2]


def svm_for(owner: Any, model: Any, C: Any = None) -> LatentSSVM:
    """Make an estimator with the solver's parameters of `owner`, and the middle value of C."""
    return LatentSSVM(
        model,
        middle_c(owner.C if C is None else C),
        tol=owner.tol,
        latent_tol=owner.tol / 10,
        max_iter=owner.max_iter,
        n_jobs=owner.n_jobs,
        random_state=owner.random_state,
    )


def held_out(count: int) -> Array:
    """Mark about a tenth of the samples, in runs, since neighbours tend to be alike."""
    blocks = min(count, _BLOCKS)
    chosen = np.random.default_rng(0).permutation(blocks)[: max(blocks // 10, min(blocks - 1, 1))]
    return np.isin(np.arange(count) * blocks // count, chosen)


def held_out_by(keys: Sequence[Hashable]) -> Array:
    """Mark samples as `held_out` does, but put those with equal keys on the same side."""
    places = {key: k for k, key in enumerate(dict.fromkeys(keys))}
    mask: Array = held_out(len(places))[[places[key] for key in keys]]
    return mask


def fit_best_c(
    svm: LatentSSVM, C: Any, data: TuningData, hooks: Hooks, search: Search | None = None
) -> TunedFit:
    """Choose among the values `C` by plain fits, and train a copy of `svm` with the best.

    With too few samples to choose by, the C of `svm` is kept.
    """
    search = search or Search()
    values, best, tuning = sorted(set(c_values(C))), svm, None
    can_choose = data.dev is not None or len(set(data.keys)) >= FEWEST_TO_HOLD_OUT
    if len(values) > 1 and can_choose:
        best, tuning = _compare(svm, values, data, hooks, search)
    chosen = copy.copy(svm).set_params(C=best.C)
    train = data.X, data.y, data.sample_weight
    if hooks.curriculum is not None:
        learner, record = hooks.curriculum(
            lambda seed: copy.copy(chosen).learner(*train, dev=data.dev)
        )
        return TunedFit(learner.estimator, tuning, record)
    if tuning is None or (data.dev is None and not search.ends_warm):
        best = chosen.fit(*train)
    elif data.dev is None:  # the samples that were held out join the best fit
        best.set_params(warm_start=True).fit(*train).set_params(warm_start=False)
    return TunedFit(best, tuning)


def _compare(
    svm: LatentSSVM, values: list[float], data: TuningData, hooks: Hooks, search: Search
) -> tuple[LatentSSVM, Tuning]:
    """Each fit starts from the last. A higher C is slower, so the first fall in score ends it."""
    never = len(data.y) - len(data.keys)
    held = np.pad(held_out_by(data.keys), (0, never)) if data.dev is None else None
    rows, weights = (None, None) if held is None else (np.flatnonzero(held), 1.0 - held)
    if data.sample_weight is not None:
        weights = data.sample_weight if weights is None else weights * data.sample_weight
    svm = best = copy.copy(svm).set_params(warm_start=True)
    scores: list[float] = []
    tol, middle, leading = svm.tol, middle_c(values), -np.inf

    def score_of(C: float, gap: Any) -> float:
        svm.set_params(C=C, tol=gap).fit(data.X, data.y, weights)
        return data.score(svm, rows)

    for C in hooks.track(values, len(values), "Choosing C"):
        is_probed = scores and search.rough_fits and float(tol) < _ROUGH
        if is_probed and (rough := score_of(C, _ROUGH)) < leading:
            scores.append(rough)
            break
        scores.append(score_of(C, tol))
        standing = scores[-1] + (search.head_start if middle == C else 0.0)
        if standing > leading:
            best, leading = copy.copy(svm).set_params(warm_start=False), standing
        elif standing < leading:
            break
    on = "dev" if rows is None else f"{len(rows):,} held out of train"
    return best, Tuning(on, values[: len(scores)], scores)
