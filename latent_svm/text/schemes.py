"""Spans written as tags: IOB1, BIO, BIOES, BILOU and BMES.

A tag is `O`, or a letter with an optional type, as in `B-PER`. Any sequence of them is read as
the CoNLL tasks' scorer, conlleval, reads it, with M, L and U taken for I, E and S.
"""

import re
from collections.abc import Iterable, Sequence
from itertools import product

import numpy as np

from latent_svm.kernels.arrays import Array, Mask

Span = tuple[int, int, str]  # start, end (which is left out) and type

# The letters for a span's first, inner and last positions, and for a span of one.
SCHEMES = {"BIO": "BIIB", "IOB1": "IIII", "BIOES": "BIES", "BILOU": "BILU", "BMES": "BMES"}
_TAG = re.compile(r"O|[BIMESLU](-.+)?")


def is_tag(label: object) -> bool:
    """Tell whether a label has the form of a tag in some scheme."""
    return isinstance(label, str) and _TAG.fullmatch(label) is not None


def spans_of(tags: Sequence[str]) -> list[Span]:
    """Find the spans that one sentence's tags mark, in any of the schemes.

    Parameters
    ----------
    tags : sequence of str
        A tag for each token. A span may begin with ``I-``, as conlleval allows.

    Returns
    -------
    list of (start, end, type)
        The end is left out, as in a slice.

    Examples
    --------
    >>> spans_of(["B-PER", "I-PER", "O", "I-LOC"])
    [(0, 2, 'PER'), (3, 4, 'LOC')]
    """
    spans: list[Span] = []
    open_type = None
    for t, tag in enumerate(tags):
        if type(tag) is str and tag == "O":  # most are, and this is far quicker
            open_type = None
            continue
        if not is_tag(tag):
            raise ValueError(f"{tag!r} is not a tag such as O, B-PER or I-PER.")
        letter, kind = tag[0], str(tag[2:])
        if letter in "IMEL" and kind == open_type:
            spans[-1] = (spans[-1][0], t + 1, kind)
        elif letter != "O":
            spans.append((t, t + 1, kind))
        open_type = kind if letter in "BIM" else None
    return spans


def tags_of(spans: Iterable[Span], length: int, scheme: str = "BIO") -> list[str]:
    """Write the tags that mark these spans. This is the inverse of `spans_of`.

    Parameters
    ----------
    spans : iterable of (start, end, type)
        They must not overlap.
    length : int
        The number of tokens.
    scheme : {"BIO", "IOB1", "BIOES", "BILOU", "BMES"}, default="BIO"
        How to write them.

    Returns
    -------
    list of str

    Examples
    --------
    >>> tags_of([(0, 2, "PER"), (3, 4, "LOC")], 4, "BIOES")
    ['B-PER', 'E-PER', 'O', 'S-LOC']
    """
    if scheme not in SCHEMES:
        raise ValueError(f"scheme must be one of {list(SCHEMES)}, not {scheme!r}.")
    first, inner, last, single = list(SCHEMES[scheme])
    tags, before = ["O"] * length, (-1, "")
    for start, end, kind in sorted(spans):
        if not max(before[0], 0) <= start < end <= length:
            raise ValueError(f"The span {(start, end, kind)} is empty, outside or overlapping.")
        letters = [single] if end == start + 1 else [first, *[inner] * (end - start - 2), last]
        if scheme == "IOB1" and before == (start, kind):
            letters[0] = "B"
        tags[start:end] = [f"{letter}-{kind}" if kind != "" else letter for letter in letters]
        before = (end, kind)
    return tags


def legal_steps(tags: Sequence[str], scheme: str) -> Mask:
    """Tell which tags may follow which. The last row and column are a sentence's start and end."""
    letters = {"O", "B", *SCHEMES[scheme]}
    closes = "E" in letters or "L" in letters
    legal = np.zeros((len(tags) + 1, len(tags) + 1), dtype=bool)
    for (a, before), (b, after) in product(enumerate([*tags, "O"]), repeat=2):
        is_open = before[0] in "BIM"
        same_type = is_open and before[2:] == after[2:]
        if scheme == "IOB1":
            fits = after[0] != "B" or same_type
        elif after[0] in "IMEL":
            fits = same_type
        else:
            fits = not (closes and is_open)
        legal[a, b] = fits and before[0] in letters and after[0] in letters
    return legal


def recognise(tags: Sequence[str], steps: Array) -> str | None:
    """Find the scheme that these data follow, if any, from how often each tag follows each.

    Real files hold a few slips, so one step in ten that touches a span may be illegal. Bare
    letters with no B to begin a longer span, such as the sizes S, M and L, are plain labels.
    """
    if not all(map(is_tag, tags)):
        return None
    if all(len(tag) == 1 for tag in tags) and not ("B" in tags and {"I", "M", "E", "L"} & {*tags}):
        return None
    slips = {scheme: steps[~legal_steps(tags, scheme)].sum() for scheme in SCHEMES}
    inside = np.array([tag != "O" for tag in (*tags, "O")])
    best = min(SCHEMES, key=slips.__getitem__)
    return best if slips[best] <= 0.1 * steps[inside[:, None] | inside].sum() else None
