"""A chain's tag scheme, and the transitions between labels that it allows."""

import warnings
from typing import Any

import numpy as np

from latent_svm.inputs.classes import check_named
from latent_svm.kernels.arrays import Array, Groups, Ints, Mask
from latent_svm.parts.labels import (
    Labels,
)
from latent_svm.parts.packing import UNKNOWN
from latent_svm.text.schemes import (
    SCHEMES,
    SPELLED_SCHEMES,
    is_tag,
    legal_steps,
    letters_of,
    recognise,
    spans_of,
    spelled,
    spelling_of,
    standard,
    tag_of,
    tags_of,
)


def with_tags_for_gaps(labels: Labels, scheme: str | None) -> Array:
    """List the classes. If tags are missing, the scheme's tags that never occur are added."""
    tags = labels.distinct.tolist()
    if scheme is None or not (labels.codes == UNKNOWN).any():
        return labels.distinct
    letters = set(letters_of(scheme))
    outside = [] if "M" in letters else ["O"]  # words that are cut by BMES cover the sentence
    kinds = {standard(tag)[2:] for tag in tags if tag != "O"}
    return np.unique(
        [*outside, *tags, *(tag_of(c, kind, scheme) for kind in kinds for c in letters)]
    )


def find_scheme(labels: Labels, asked: Any) -> str | None:
    """Return the scheme to hold these labels to. `asked` is None, "auto", "none" or a name."""
    if asked not in (None, "auto", "none", *SPELLED_SCHEMES):
        raise ValueError(f"scheme must be None or one of {['auto', 'none', *SCHEMES]}: {asked!r}.")
    tags = labels.distinct.tolist()
    if asked == "none":
        return None
    if asked in SPELLED_SCHEMES:
        letters, spelling = {"O", "B", *letters_of(asked)}, spelling_of(tags)
        read = list(map(standard, tags)) if spelling else tags
        for label, tag in zip(tags, read, strict=True):
            if not is_tag(tag) or tag[0] not in letters:
                raise ValueError(f"scheme is {asked}, but y holds the label {label!r}.")
        return spelled(asked, spelling) if spelling and asked in SCHEMES else str(asked)
    counts = np.zeros((len(tags) + 1, len(tags) + 1))
    np.add.at(counts, _steps(labels)[:2], 1)
    scheme = recognise(tags, counts)
    if scheme is None and any(is_tag(tag) and "-" in tag for tag in tags):
        message = (
            f"y has tags like those of spans, but follows none of {list(SCHEMES)}, so any tag may "
            'follow any. Name a scheme, or pass scheme="none".'
        )
        warnings.warn(message, UserWarning, stacklevel=2)
    return scheme


def made_legal(labels: Labels, scheme: str | None) -> tuple[Labels, Ints]:
    """Return the same spans in legal tags, and the sentences that had to change."""
    if scheme is None:
        return labels, np.empty(0, dtype=np.int64)
    tags = labels.distinct.tolist()
    if others := [tag for tag in tags if not is_tag(standard(tag))]:
        raise ValueError(f"y holds the label {others[0]!r}, which is not a {scheme} tag.")
    before, after, sentence = _steps(labels)
    changed = np.unique(sentence[~legal_steps(tags, scheme)[before, after]])
    if not len(changed):
        return labels, changed
    sentences, code = (
        Groups(labels.codes.copy(), labels.offsets),
        {t: k for k, t in enumerate(tags)},
    )
    for i in changed:
        new = _retagged([None if k == UNKNOWN else tags[k] for k in sentences[i]], scheme)
        sentences[i][:] = [UNKNOWN if t is None else code.setdefault(t, len(code)) for t in new]
    codes = sentences.values
    used = np.bincount(codes[codes != UNKNOWN], minlength=len(code)) > 0
    places = np.append(used.cumsum() - 1, [UNKNOWN, UNKNOWN])
    return Labels(np.array(list(code))[used], places[codes], labels.offsets), changed


def _retagged(tags: list[Any], scheme: str) -> list[Any]:
    """Retag a sentence legally.

    A tag beside a missing one may belong to a span that runs into the gap, so it is kept only if it
    needs no change.
    """
    new = tags_of(spans_of([tag or "O" for tag in tags]), len(tags), scheme)
    near_a_gap = [None in tags[max(t - 1, 0) : t + 2] for t in range(len(tags))]
    return [
        None if near and old != tag else tag
        for old, tag, near in zip(tags, new, near_a_gap, strict=True)
    ]


def _steps(labels: Labels) -> tuple[Ints, Ints, Ints]:
    """Return each pair of known neighbours, and its sentence.

    The last code is a sentence's edge.
    """
    n = len(labels.offsets) - 1
    path = np.insert(labels.codes, labels.offsets, len(labels.distinct))
    sentence = np.repeat(np.arange(n), np.diff(labels.offsets) + 1)
    known = (path[:-1] != UNKNOWN) & (path[1:] != UNKNOWN)
    return path[:-1][known], path[1:][known], sentence[known]


def allowed_steps(classes: Array, scheme: str | None, forbidden: Any) -> Mask | None:
    """Remove the forbidden pairs from the scheme's legal steps. None means that all are allowed."""
    if scheme is None and forbidden is None:
        return None
    labels = classes.tolist()
    allowed = (
        np.ones((len(labels) + 1,) * 2, bool) if scheme is None else legal_steps(labels, scheme)
    )
    pairs = [] if forbidden is None else list(forbidden)
    if not all(isinstance(pair, list | tuple) and len(pair) == 2 for pair in pairs):
        raise ValueError("forbidden must be a list of pairs (label, next label).")
    named = {label: None for pair in pairs for label in pair if label is not None}
    check_named(named, classes, "forbidden")
    place = {label: k for k, label in enumerate([*labels, None])}
    for before, after in pairs:
        if before in place and after in place:
            allowed[place[before], place[after]] = False
    return allowed
