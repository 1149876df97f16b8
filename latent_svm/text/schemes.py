"""Spans written as tags: IOB1, BIO, BIOES, BILOU and BMES.

A tag is `O`, or a letter with an optional type, as in `B-PER`. Any sequence of them is read as
the CoNLL tasks' scorer, conlleval, reads it, with M, L and U taken for I, E and S.

Tags may also be spelled `B_PER`, `PER-B` or `PER_B`. The name of their scheme then says so, as in
"BIO as B_PER".
"""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import product
from typing import Any

import numpy as np

from latent_svm.kernels.arrays import Array, Mask

Span = tuple[int, int, str]  # start, end (which is left out) and type
Tags = Sequence[Sequence[Any]]  # for each sentence

# The letters for a span's first, inner and last positions, and for a span of one.
SCHEMES = {"BIO": "BIIB", "IOB1": "IIII", "BIOES": "BIES", "BILOU": "BILU", "BMES": "BMES"}
_TAG = re.compile(r"O|[BIMESLU](-.+)?")
_STANDARD = "B-PER"
_SPELLINGS = {
    _STANDARD: re.compile(r"(?P<letter>[BIMESLU])-(?P<kind>.+)"),
    "B_PER": re.compile(r"(?P<letter>[BIMESLU])_(?P<kind>.+)"),
    "PER-B": re.compile(r"(?P<kind>.+)-(?P<letter>[BIMESLU])"),
    "PER_B": re.compile(r"(?P<kind>.+)_(?P<letter>[BIMESLU])"),
}
SPELLED_SCHEMES = frozenset(
    [*SCHEMES, *(f"{name} as {way}" for name in SCHEMES for way in _SPELLINGS if way != _STANDARD)]
)


def is_tag(label: object) -> bool:
    """Tell whether a label has the form of a tag in some scheme."""
    return isinstance(label, str) and _TAG.fullmatch(label) is not None


def standard(label: Any) -> Any:
    """Spell a tag as `B-PER`. Any other label stays as it is."""
    found = _parsed(label)
    return label if found is None else f"{found[1]['letter']}-{found[1]['kind']}"


def _parsed(label: object) -> tuple[str, re.Match[str]] | None:
    for spelling, pattern in _SPELLINGS.items() if isinstance(label, str) else ():
        if found := pattern.fullmatch(str(label)):
            return spelling, found
    return None


def spelling_of(labels: Iterable[Any]) -> str | None:
    """Give the one spelling of these tags, such as "B_PER", or None if they are not all tags.

    Plain labels may end as `size-S` does, so an unusual spelling needs a B, or both I and O.
    """
    distinct = set(labels)
    tags = set(map(standard, distinct))
    if not all(map(is_tag, tags)):
        return None
    spellings = {found[0] for found in map(_parsed, distinct) if found}
    if spellings <= {_STANDARD}:
        return _STANDARD
    letters = {tag[0] for tag in tags}
    return (
        spellings.pop() if len(spellings) == 1 and ("B" in letters or {*"IO"} <= letters) else None
    )


def marks_typed_spans(tags: Iterable[str]) -> bool:
    """Tell whether these are all tags of spans, and some have a type, as `B-PER` has."""
    distinct = set(tags)
    return spelling_of(distinct) is not None and any(len(tag) > 1 for tag in distinct)


def with_prefixes(gold: Tags, predicted: Tags) -> tuple[Tags, Tags]:
    """Write IO tags such as `PER` as `I-PER`, so that each run of one type is a span.

    Labels are such tags only if O is the commonest, as it is in no set of parts of speech. Any
    others are given back as they are.
    """
    counts = Counter(tag for tags in (*gold, *predicted) for tag in tags if tag is not None)
    types = counts.keys() - {"O"}
    is_outside_commonest = all(counts[kind] < counts["O"] for kind in types)
    if not is_outside_commonest or any(is_tag(standard(kind)) for kind in types - {"I"}):
        return gold, predicted
    written = {kind: f"I-{kind}" for kind in types}
    gold, predicted = ([[written.get(t, t) for t in tags] for tags in y] for y in (gold, predicted))
    return gold, predicted


def spelled(scheme: str, spelling: str) -> str:
    """Name a scheme in this spelling."""
    return scheme if spelling == _STANDARD else f"{scheme} as {spelling}"


def letters_of(scheme: str) -> str:
    """Give a scheme's entry in `SCHEMES`, whatever its spelling."""
    return SCHEMES[scheme.partition(" as ")[0]]


def tag_of(letter: str, kind: str, scheme: str) -> str:
    """Write one tag as this scheme spells it."""
    if kind == "":
        return letter
    spelling = scheme.partition(" as ")[2] or _STANDARD
    return f"{letter}{spelling[1]}{kind}" if spelling[0] == "B" else f"{kind}{spelling[3]}{letter}"


def spans_of(tags: Sequence[str]) -> list[Span]:
    """Find the spans that one sentence's tags mark, in any of the schemes.

    Parameters
    ----------
    tags : sequence of str
        A tag for each token. A span may begin with ``I-``, as conlleval allows. The spellings
        ``B_PER``, ``PER-B`` and ``PER_B`` are read too.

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
        if not is_tag(tag) and not is_tag(tag := standard(tag)):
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
        How to write them. A name such as ``"BIO as B_PER"`` or ``"BIO as PER-B"`` spells them so.

    Returns
    -------
    list of str

    Examples
    --------
    >>> tags_of([(0, 2, "PER"), (3, 4, "LOC")], 4, "BIOES")
    ['B-PER', 'E-PER', 'O', 'S-LOC']
    """
    if scheme not in SPELLED_SCHEMES:
        raise ValueError(f"scheme must be one of {list(SCHEMES)}, not {scheme!r}.")
    first, inner, last, single = list(letters_of(scheme))
    tags, before = ["O"] * length, (-1, "")
    for start, end, kind in sorted(spans):
        if not max(before[0], 0) <= start < end <= length:
            raise ValueError(f"The span {(start, end, kind)} is empty, outside or overlapping.")
        letters = [single] if end == start + 1 else [first, *[inner] * (end - start - 2), last]
        if first == "I" and before == (start, kind):
            letters[0] = "B"
        tags[start:end] = [tag_of(letter, kind, scheme) for letter in letters]
        before = (end, kind)
    return tags


def legal_steps(tags: Sequence[str], scheme: str) -> Mask:
    """Tell which tags may follow which. The last row and column are a sentence's start and end."""
    letters = {"O", "B", *letters_of(scheme)}
    closes = "E" in letters or "L" in letters
    legal = np.zeros((len(tags) + 1, len(tags) + 1), dtype=bool)
    for (a, before), (b, after) in product(enumerate([*map(standard, tags), "O"]), repeat=2):
        is_open = before[0] in "BIM"
        same_type = is_open and before[2:] == after[2:]
        if scheme.startswith("IOB1"):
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
    if (spelling := spelling_of(tags)) is None:
        return None
    if all(len(tag) == 1 for tag in tags) and not ("B" in tags and {"I", "M", "E", "L"} & {*tags}):
        return None
    slips = {scheme: steps[~legal_steps(tags, scheme)].sum() for scheme in SCHEMES}
    inside = np.array([tag != "O" for tag in (*tags, "O")])
    best = min(SCHEMES, key=slips.__getitem__)
    allowed = 0.1 * steps[inside[:, None] | inside].sum()
    return spelled(best, spelling) if slips[best] <= allowed else None
