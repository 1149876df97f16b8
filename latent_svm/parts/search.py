"""The best output of each sample, as the model's decoder finds it from the parts' scores."""

from collections.abc import Callable
from functools import cache
from inspect import signature
from typing import Any, NamedTuple

import numba
import numpy as np
from numba import types

from latent_svm.kernels.arrays import Array, Floats, Groups, Ints, offsets_of
from latent_svm.kernels.compiler import address_of
from latent_svm.kernels.jit import in_parallel, kernel, leaf
from latent_svm.parts.packing import COLUMNS, OFF, STATES, PackedParts
from latent_svm.parts.scoring import FREE, Guide, add_guide, copy_featureless, room, score_parts

_PARTS_PER_THREAD = 4096  # fewer are not worth handing over

_FLOATS, _INTS = types.float64[::1], types.int64[::1]
_PLAIN = types.boolean(_FLOATS, _INTS, _INTS, _INTS)
_RELAXED = types.float64(_FLOATS, _INTS, _INTS, _INTS, _FLOATS, types.boolean)
_DEMAND = (
    "decode(scores, starts, layout, states) must compile with numba, and return True or False."
)


class Relaxation(NamedTuple):
    """What a relaxed decoder is given besides the usual arguments, and what it returns."""

    memory: Floats
    first: Ints  # sample i keeps memory[first[i] : first[i + 1]]
    thorough: bool
    excess: Floats  # by sample: how far the best output may outscore the one last found


def relaxation_of(sizes: Array, thorough: bool) -> Relaxation:
    """Make a fresh `Relaxation` with this much memory for each sample."""
    return Relaxation(np.zeros(sizes.sum()), offsets_of(sizes), thorough, np.zeros(len(sizes)))


NO_STATES = np.empty(0, dtype=np.int32)


def search(
    decode: Callable[..., Any],
    packed: PackedParts,
    w: Floats,
    samples: Ints,
    guide: Guide = FREE,
    truth: Array = NO_STATES,
    threads: int = 1,
    failure: str = "The model allows no output for X[{}].",
    relaxation: Relaxation | None = None,
) -> tuple[Groups, Floats]:
    """Return the best states of all parts of these samples, and by how much they outscore `truth`.

    Without a `relaxation`, a relaxed decoder starts afresh and is thorough.
    """
    offsets = offsets_of(packed.first_part[samples + 1] - packed.first_part[samples])
    found, lead = np.empty(offsets[-1], dtype=np.int32), np.empty(len(samples))
    plain = relaxed = None
    if is_relaxed(decode):
        relaxed, no_memory = as_argument(decode, _RELAXED, _DEMAND), 0 * packed.first_part[1:]
        relaxation = relaxation or relaxation_of(no_memory, True)
    else:
        plain = as_argument(decode, _PLAIN, _DEMAND)
    shared = (plain, relaxed, relaxation, packed, w, guide, truth, found)

    def work(a: int, b: int) -> None:
        failed = _search(*shared, samples[a:b], offsets[a:b], lead[a:b])
        if failed >= 0:
            raise ValueError(failure.format(failed))

    parts = _PARTS_PER_THREAD if relaxed is None else _PARTS_PER_THREAD // 4  # a relaxation is slow
    grain = 1 + parts * len(samples) // (1 + len(found))
    in_parallel(work, len(samples), threads, grain)
    return Groups(found, offsets), lead


def first_block(packed: PackedParts, found: Groups) -> Groups:
    """Select the states of the first block's parts from those of all parts."""
    offsets = packed.first_row[0] * (packed.blocks[0, COLUMNS] // packed.blocks[0, STATES])
    return Groups(_fronts(found.values, found.offsets, offsets), offsets)


def check_obeyed(guide: Guide, states: Groups, failure: str) -> None:
    """Raise if a binding guide was broken, which means that no output obeys it."""
    if len(broken := np.flatnonzero(guide.table[guide.labels, states.values])):
        raise ValueError(failure.format(np.searchsorted(states.offsets, broken[0], "right") - 1))


@kernel
def _fronts(values: Array, offsets: Ints, kept: Ints) -> Ints:
    out = np.empty(kept[-1], dtype=np.int64)
    for i in range(len(kept) - 1):
        for p in range(kept[i + 1] - kept[i]):
            out[kept[i] + p] = values[offsets[i] + p]
    return out


@kernel
def _search(
    decode: Any,
    relax: Any,
    r: Any,
    p: PackedParts,
    w: Floats,
    guide: Guide,
    truth: Array,
    found: Array,
    samples: Ints,
    offsets: Ints,
    lead: Floats,
) -> int:
    """Search the samples. Return the first for which the decoder gave no valid states, or -1.

    Either `decode` is None, or `relax` and its `Relaxation` are. numba drops the unused branch.
    """
    most_scores, most_parts = room(p, samples)
    scores, starts = np.empty(most_scores), np.empty(most_parts, np.int64)
    states = np.empty(most_parts, np.int64)
    shared = copy_featureless(p, w, scores)
    separate_layouts = len(p.first_layout) > 2
    layout = p.layout[: p.first_layout[1]]
    for j in range(len(samples)):
        i = samples[j]
        parts = p.first_part[i + 1] - p.first_part[i]
        used = score_parts(p, w, i, scores, shared, starts)
        if len(guide.labels):
            add_guide(p, guide, i, scores, shared, used, 1.0)
        for part in range(parts):
            states[part] = OFF
        if separate_layouts:
            layout = p.layout[p.first_layout[i] : p.first_layout[i + 1]]
        given, valid = (scores[:used], starts[:parts], layout, states[:parts]), True
        if decode is not None:
            valid = decode(*given) if parts else True
        if relax is not None:
            memory = r.memory[r.first[i] : r.first[i + 1]]
            r.excess[i] = relax(*given, memory, r.thorough) if parts else 0.0
        if not valid or not _keep_states(p, i, states, found, offsets[j]):
            return int(i)
        lead[j] = _lead(scores, starts, states, parts, truth, p.first_part[i])
    return -1


@leaf
def _keep_states(p: PackedParts, i: int, states: Ints, found: Array, at: int) -> bool:
    """Copy a sample's states to `found`, and say whether all of them exist."""
    first, valid = 0, True
    for b in range(len(p.blocks)):
        limit = p.blocks[b, STATES]
        count = (p.first_row[b, i + 1] - p.first_row[b, i]) * (p.blocks[b, COLUMNS] // limit)
        for part in range(np.uint64(first), np.uint64(first + count)):
            valid &= OFF <= states[part] < limit
            found[np.uint64(at) + part] = states[part]
        first += count
    return valid


@leaf
def _lead(scores: Floats, starts: Ints, states: Ints, parts: int, truth: Array, at: int) -> float:
    total = 0.0
    for part in range(parts if len(truth) else 0):
        rival, true = states[part], truth[at + part]
        if rival != true:
            total += 0.0 if rival == OFF else scores[starts[part] + rival]
            total -= 0.0 if true == OFF else scores[starts[part] + true]
    return total


@cache
def is_relaxed(decode: Callable[..., Any]) -> bool:
    """Tell whether `decode` also takes `memory` and `thorough`, and bounds its error."""
    return "memory" in signature(decode).parameters


@cache
def as_argument(function: Callable[..., Any], form: Any, demand: str) -> Any:
    """Compile a model's function, which may be a plain one, with the signature `form`.

    A jitted function as an argument would make numba compile the search again in every process. An
    address with a declared signature has one type for all decoders, so the disk cache holds.
    """
    if numba.config.DISABLE_JIT:
        return function
    try:
        return address_of(function, form)
    except (numba.NumbaError, TypeError) as error:
        raise ValueError(f"{demand}\n{error}") from None


def search_is_loaded() -> bool:
    """Tell whether this process has the search's machine code."""
    return bool(getattr(_search, "overloads", True))
