"""Training sentences as they were written: with a treebank's spacing, or else the likeliest one."""

from collections.abc import Iterator, Sequence
from functools import cache, lru_cache
from itertools import pairwise
from operator import not_, or_

import regex

from latent_svm.io.tagged.conllu import Token, tokens_of
from latent_svm.text.cutting import is_unspaced

_LEANS_LEFT = regex.compile(
    r"(?i)[\p{Terminal_Punctuation}\p{Pe}\p{Pf}%…]+|n['\u2019]t|['\u2019](s|m|d|re|ve|ll)"
)
_LEANS_RIGHT = regex.compile(r"(?i)[\p{Ps}\p{Pi}¿¡$£]|(\p{L}|\p{L}*(qu|ll)|un)['\u2019]")
_HYPHENATED = regex.compile(r"\p{L}-\p{L}")


def written_tokens(sentences: Sequence[Sequence[str]]) -> list[list[Token]]:
    """Give each sentence's tokens.

    A treebank with a space after every token was spaced by a program, so it counts as plain lists.
    """
    given = [tokens_of(words) for words in sentences]
    shows_spacing = any(not token.spaced for tokens in given for token in (tokens or [])[:-1])
    words = [word for sentence in sentences for word in sentence]
    hyphenated = sum("-" in word and bool(_HYPHENATED.search(word)) for word in words)
    splits_hyphens = words.count("-") > 5 * hyphenated
    # Most words repeat, and so do their tokens.
    token_of = cache(lambda word, spaced: Token(word, (word,), spaced))
    written = []
    for sentence, tokens in zip(sentences, given, strict=True):
        if not tokens:
            written.append(list(map(token_of, sentence, _likely_spaces(sentence, splits_hyphens))))
            continue
        if not shows_spacing:
            spaces = _likely_spaces([token.form for token in tokens], splits_hyphens)
            tokens = [Token(t.form, t.words, gap) for t, gap in zip(tokens, spaces, strict=True)]
        written.append([part for token in tokens for part in _parts(token)])
    return written


def as_written(sentences: Sequence[Sequence[str]]) -> tuple[str, list[list[tuple[int, int]]]]:
    """Join the sentences into one text, and give each word's offsets in it."""
    pieces, offsets, at = [], [], 0
    for tokens in written_tokens(sentences):
        spans = []
        for form, words, spaced in tokens:
            pieces.append(form + " " * spaced)
            spans += [(at, at + len(form))] * len(words)
            at += len(pieces[-1])
        offsets.append(spans)
    return "".join(pieces), offsets


def _likely_spaces(forms: Sequence[str], splits_hyphens: bool) -> Iterator[bool]:
    """Yield for each token whether a space follows it."""
    if {'"', "'", "-"}.isdisjoint(forms):  # as in most sentences
        joins = map(or_, map(_joins_right, forms), map(_joins_left, [*forms[1:], ""]))
        yield from map(not_, joins)
        return
    open_quotes: set[str] = set()
    for k, (left, right) in enumerate(pairwise([*forms, ""])):
        if left in ('"', "'"):
            open_quotes ^= {left}
        is_hyphen = "-" in (left, right) and 0 < k + (right == "-") < len(forms) - 1
        yield not (
            left in open_quotes
            or right in open_quotes
            or _joins_left(right)
            or _joins_right(left)
            or (is_hyphen and splits_hyphens)
        )


@lru_cache(maxsize=2**16)
def _joins_left(form: str) -> bool:
    return bool(_LEANS_LEFT.fullmatch(form)) or is_unspaced(form[:1])


@lru_cache(maxsize=2**16)
def _joins_right(form: str) -> bool:
    return bool(_LEANS_RIGHT.fullmatch(form)) or is_unspaced(form[-1:])


def _parts(token: Token) -> list[Token]:
    """A token that is only its words side by side, as "don't" is, becomes those words."""
    if len(token.words) == 1 or "".join(token.words) != token.form:
        return [token]
    *first, last = token.words
    return [*(Token(word, (word,), False) for word in first), Token(last, (last,), token.spaced)]
