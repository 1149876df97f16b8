"""A task from anyone's `make_learner`."""

import inspect
import warnings
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

from curricula.studies.fingerprints import fingerprint
from curricula.studies.tasks import Arm, Part, Task


def own_task(
    name: str,
    make_learner: Callable[..., Any],
    arms: Sequence[Arm],
    protocol: str,
    seeds: Sequence[int],
    flip: float,
    groups: Mapping[str, Any] | None = None,
    clusters: Mapping[str, Any] | None = None,
) -> Task:
    """Its identity is the function's source and the content of a fresh learner, data and all."""
    module = module_of(make_learner)
    if flip and "flip" not in inspect.signature(make_learner).parameters:
        raise ValueError(
            "To flip labels, make_learner needs a parameter flip; "
            "train on curricula.flip_labels(y, flip, seed)."
        )
    maker = partial(make_learner, flip=flip) if flip else make_learner
    part = Part(maker, groups or {}, clusters or {})
    seed, learner = first_learner(part, seeds)
    one, other = (
        {key: fingerprint(value, module) for key, value in getattr(own, "__dict__", {}).items()}
        for own in (learner, part.fresh(seed))
    )
    if unsteady := [key for key in one if one[key] != other.get(key)]:
        warnings.warn(
            f"Two learners of one seed differ in {', '.join(unsteady)}, so arms may not start "
            "alike, and a change there will not be noticed; draw only from the seed.",
            stacklevel=3,
        )
    steady = {key: mark for key, mark in one.items() if key not in unsteady}
    content = [maker, type(learner), steady, part.groups, part.clusters]
    return Task(name, fingerprint(content, module), [part], arms, protocol)


def module_of(function: Any) -> str | None:
    while isinstance(function, partial):
        function = function.func
    return getattr(function, "__module__", None)


def first_learner(part: Part, seeds: Sequence[int]) -> tuple[int, Any]:
    """That of the first seed that gives one. The others' runs will be shown as failed."""
    for seed in seeds[:-1]:
        try:
            return seed, part.fresh(seed)
        except Exception:
            continue
    return seeds[-1], part.fresh(seeds[-1])
