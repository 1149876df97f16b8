"""Where a paragraph's sentences end, by the rules of an untrained Punkt (Kiss and Strunk 2006).

The spans are those of NLTK's Punkt, which takes longer to import than a question takes to answer.
"""

from collections.abc import Iterator
from itertools import pairwise

import regex  # as NLTK does: to `re`, a raised digit is a letter, and so an initial

from qa_data.language.english import word_set

ABBREVIATIONS = word_set("mr mrs ms dr prof st jr sr mt vs etc e.g i.e a.m p.m u.s fig approx")
_APART = r"""[?!"'\xab\xbb()\[\]{}*:;@]"""  # marks that are never part of a word
_RUN = r"-{2,}|\.{2,}|(?:\.\s){2,}\."
_WORD_END = rf"\s|$|{_APART}|{_RUN}"
_TOKEN = regex.compile(rf"""{_RUN}|[^\s"`()\[\]{{}}:;&#*@,-]\S*?(?=,?(?:{_WORD_END}))|\S""")
_MARK = regex.compile(rf"[.?!](?=({_APART}|\s+(\S+)))")  # with what follows it
_INITIAL = regex.compile(r"[^\W\d]\.")
_NUMBER = regex.compile(r"-?[.,]?\d[\d,.-]*")
_CLOSERS = regex.compile(r"""(["'\xab\xbb)\]}]+?)(?:\s+|(?=--)|$)""")


def sentences_in(paragraph: str) -> list[tuple[int, int]]:
    """Return the spans of the sentences. The paragraph has plain quotes and plain spaces."""
    starts, ends = [0], []
    for mark, word_start in _candidates(paragraph):
        tokens = _TOKEN.findall(paragraph, word_start, mark.end(1))
        if any(_ends_sentence(*pair) for pair in pairwise(tokens)):
            ends.append(mark.end())
            starts.append(mark.start(2) if mark[2] else mark.end())
    ends.append(len(paragraph.rstrip()))
    for k in range(1, len(starts)):  # closing quotes and brackets go with the sentence before
        if closers := _CLOSERS.match(paragraph, starts[k], ends[k]):
            ends[k - 1], starts[k] = closers.end(1), closers.end()
    return [(start, end) for start, end in zip(starts, ends, strict=True) if start < end]


def _candidates(paragraph: str) -> Iterator[tuple[regex.Match[str], int]]:
    """Yield the last mark of each word that may end a sentence, and where that word starts."""
    last, start = None, 0
    for mark in _MARK.finditer(paragraph):
        since = last.start() if last else 0
        space = max(paragraph.rfind(blank, since + 1, mark.start()) for blank in " \v\f")
        if last and (space >= 0 or start == since):
            yield last, start
        last, start = mark, space + 1 if space >= 0 else start
    if last:
        yield last, start


def _ends_sentence(token: str, following: str) -> bool:
    if token in ("?", "!", "."):
        return True
    if not token.endswith(".") or token.endswith(".."):
        return False
    if token[:-1].lower().rpartition("-")[2] in ABBREVIATIONS:
        return False
    goes_on = following[0].islower() or following in tuple(";:,.!?")
    if _INITIAL.fullmatch(token):
        return not (goes_on or following[0].isupper())
    return not (goes_on and _NUMBER.fullmatch(token))
