"""Sequences of tags, from a score for each tag at each position and for each pair of neighbours."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from latent_svm.decoders.padding import NO_LABEL, as_mask, as_scores, check_n, check_totals
from latent_svm.inference.chain_batches import pack_rows, unpack_rows, viterbi_each
from latent_svm.inference.chains import add_shares, best_paths, sum_paths
from latent_svm.kernels.arrays import Floats, Ints, Mask
from latent_svm.text.schemes import SCHEMES, is_tag, legal_steps, recognise, spelling_of, standard

OUTPUT = "sequence of tags"


@dataclass(frozen=True)
class Chains:
    """A checked batch. The positions within its mask lie end to end."""

    rows: Floats  # they include the scores of starting and ending
    offsets: Ints
    moves: Floats
    mask: Mask  # by sequence and position
    shape: tuple[int, ...]  # of the positions as they were given

    @staticmethod
    def of(scores: Any, transitions: Any, mask: Any, start: Any, end: Any) -> "Chains":
        """Check and copy the arguments of `best_tags`."""
        scores, moves = as_scores(scores, "scores"), as_scores(transitions, "transitions")
        if scores.ndim not in (2, 3) or not scores.shape[-1]:
            raise ValueError(
                f"scores must have the shape (batch, length, tags) or (length, tags), not "
                f"{scores.shape}."
            )
        shape, k = scores.shape[:-1], scores.shape[-1]
        start = np.zeros(k) if start is None else as_scores(start, "start")
        end = np.zeros(k) if end is None else as_scores(end, "end")
        if (shapes := (moves.shape, start.shape, end.shape)) != ((k, k), (k,), (k,)):
            raise ValueError(
                f"scores has {k} tags, so transitions, start and end must have the shapes "
                f"{(k, k), (k,), (k,)}, not {shapes}."
            )
        steps = np.concatenate((moves.ravel(), start, end))
        if not steps[steps.argmax()] < np.inf:  # `max` takes several times as long to call
            raise ValueError("The transitions hold NaN or +inf. Has training diverged?")
        mask = as_mask(mask, shape)
        mask = mask if mask.ndim == 2 else mask[None]
        rows, offsets = scores.reshape(-1, k), np.empty(len(mask) + 1, np.int64)
        if (place := pack_rows(rows, mask, start, end, offsets)) >= 0:
            where = ", ".join(map(str, np.unravel_index(place, shape)))
            raise ValueError(f"scores[{where}] holds NaN or +inf.")
        return Chains(rows[: offsets[-1]], offsets, moves, mask, shape)

    def best(self, rows: Floats) -> tuple[Ints, Floats]:
        """Return the best paths through these rows, which it overwrites, and their scores."""
        path, totals = np.empty(len(rows), np.int64), np.empty(len(self.mask))
        viterbi_each(rows, self.offsets, self.moves, path, totals)
        return path, totals

    def summed(self, rows: Floats) -> tuple[tuple[Floats, Floats], Floats]:
        """Return what `add_shares` needs, and each sequence's log sum exp(score)."""
        odds, tables = np.empty(self.moves.shape), np.empty((3, *rows.shape))
        totals = np.empty(len(self.mask))
        sum_paths(rows, self.offsets, self.moves, odds, tables, totals)
        return (odds, tables), totals

    def zeros(self) -> tuple[Floats, Floats]:
        """Make empty sums by state and by move, with room for `padded`."""
        return np.zeros((self.mask.size, len(self.moves))), np.zeros(self.moves.shape)

    def padded(self, by_state: Floats) -> tuple[Floats, Floats, Floats]:
        """Put such sums in the scores' shape, in place. Also total the first rows, and the last."""
        start, end = np.zeros(len(self.moves)), np.zeros(len(self.moves))
        unpack_rows(by_state, self.mask, start, end, self.offsets)
        return by_state.reshape(*self.shape, len(start)), start, end


def best_tags(
    scores: Any, transitions: Any, mask: Any = None, *, start: Any = None, end: Any = None
) -> Ints:
    """Find the best sequence of tags, by Viterbi's algorithm.

    Parameters
    ----------
    scores : array-like of shape (batch, length, tags) or (length, tags)
        The score of each tag at each position. Here and below, -inf forbids a choice.
    transitions : array-like of shape (tags, tags)
        ``transitions[a, b]`` is the score of tag a followed by tag b.
    mask : array-like of shape (batch, length) or (length,), optional
        True for the positions that count. The chain passes over the others, wherever they are.
    start, end : array-like of shape (tags,), optional
        The score of each tag as the first, and as the last.

    Returns
    -------
    ndarray of shape (batch, length) or (length,)
        The tags, with -100 outside the mask.

    Examples
    --------
    >>> best_tags([[2, 0], [0, 1], [2, 0]], [[0, -1], [-1, 0]])
    array([0, 0, 0])
    """
    chains = Chains.of(scores, transitions, mask, start, end)
    path, totals = chains.best(chains.rows)
    check_totals(totals, OUTPUT)
    if len(path) == chains.mask.size:
        return path.reshape(chains.shape)
    tags = np.full(chains.mask.shape, NO_LABEL)
    tags[chains.mask] = path
    return tags.reshape(chains.shape)


def n_best_tags(
    scores: Any, transitions: Any, mask: Any = None, *, n: int, start: Any = None, end: Any = None
) -> tuple[Ints, Floats]:
    """Find the n best sequences of tags, the best first.

    Parameters
    ----------
    scores, transitions, mask : array-like
        As for `best_tags`.
    n : int
        How many to find. If there are fewer, the rest have the tags -100 and the score -inf.
    start, end : array-like, optional
        As for `best_tags`.

    Returns
    -------
    tags : ndarray of shape (batch, n, length) or (n, length)
    totals : ndarray of shape (batch, n) or (n,)
    """
    check_n(n)
    chains = Chains.of(scores, transitions, mask, start, end)
    count, length = chains.mask.shape
    tags, totals = np.full((count, n, length), NO_LABEL), np.full((count, n), -np.inf)
    for i, kept in enumerate(chains.mask):
        rows = chains.rows[chains.offsets[i] : chains.offsets[i + 1]]
        paths, found = best_paths(rows, chains.moves, 1, int(n))
        tags[i][: len(found), kept], totals[i, : len(found)] = paths, found
    check_totals(totals[:, 0], OUTPUT)
    return (tags, totals) if len(chains.shape) == 2 else (tags[0], totals[0])


def tag_probabilities(
    scores: Any, transitions: Any, mask: Any = None, *, start: Any = None, end: Any = None
) -> Floats:
    """Find the probability of each tag at each position, by forward-backward.

    Parameters
    ----------
    scores, transitions, mask, start, end : array-like
        As for `best_tags`. A sequence's probability is in proportion to exp(its score).

    Returns
    -------
    ndarray of the shape of `scores`
        It is 0 outside the mask.
    """
    chains = Chains.of(scores, transitions, mask, start, end)
    sums, totals = chains.summed(chains.rows)
    check_totals(totals, OUTPUT)
    by_state, by_move = chains.zeros()
    add_shares(chains.offsets, chains.moves, *sums, np.ones(len(totals)), by_state, by_move)
    return chains.padded(by_state)[0]


def legal_transitions(tags: Sequence[str], scheme: str = "auto") -> Mask:
    """Tell which tags may follow which, under their scheme.

    Parameters
    ----------
    tags : sequence of str
        The names of the tags, such as ``O``, ``B-PER`` and ``I-PER``.
    scheme : {"auto", "none", "BIO", "IOB1", "BIOES", "BILOU", "BMES"}, default="auto"
        By default the names' letters tell it, and names that mark no spans have no rules. B and I
        are read as BIO, or as IOB1 if some type has no B. Among tags that mark spans, any other
        name, such as ``[PAD]``, has the rules of ``O``.

    Returns
    -------
    ndarray of shape (tags + 1, tags + 1)
        Entry (a, b) tells whether b may follow a. The last row is for the first tag of a sequence,
        and the last column for the last.
    """
    if scheme not in (choices := ["auto", "none", *SCHEMES]):
        raise ValueError(f"scheme must be one of {choices}, not {scheme!r}.")
    free = np.ones((len(tags) + 1, len(tags) + 1), dtype=bool)
    tags = list(map(standard, tags)) if spelling_of(tags) else tags
    as_tags = [tag if is_tag(tag) else "O" for tag in tags]
    if scheme == "none" or (scheme == "auto" and not _mark_spans(tags)):
        return free
    letters = {tag[0] for tag in as_tags}
    fitting = [name for name, own in SCHEMES.items() if letters <= {"O", "B", *own}]
    if scheme == "auto" and fitting:
        if all(f"B{tag[1:]}" in as_tags for tag in as_tags if tag[0] in "IMEL"):
            scheme = fitting[0]
        elif "IOB1" in fitting:  # any other scheme would forbid a span with no B everywhere
            scheme = "IOB1"
    if scheme not in fitting or not any(map(is_tag, tags)):
        raise ValueError(
            f"The tags {list(tags)} do not fit scheme={scheme!r}. For no rules, pass scheme='none'."
        )
    return legal_steps(as_tags, scheme)


def _mark_spans(tags: Sequence[str]) -> bool:
    """Tell whether all the names are tags of spans, or some type has a B and a tag to follow it."""
    later = [tag for tag in tags if is_tag(tag) and tag.startswith(("I-", "M-", "E-", "L-"))]
    if any(f"B{tag[1:]}" in tags for tag in later):
        return True
    return recognise(tags, np.zeros((len(tags) + 1, len(tags) + 1))) is not None
