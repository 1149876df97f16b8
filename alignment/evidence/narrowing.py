"""Keeps a very long question or passage within bounds.

A comparison has a table of hypothesis words by passage words for each relation, so its memory
grows with their product. Past these bounds, the words that would matter least are left out.
"""

import math
import re
import warnings
from collections import Counter
from collections.abc import Sequence

from qa_data import InputError
from qa_data.language import FUNCTION_WORDS, folded, stem

MOST_CELLS = 4_000_000  # in one table of all a question's comparisons together
_MOST_PASSAGE_TOKENS = 60_000
_MOST_TOKENS = 1000  # of a question or an option
_MOST_TOKENS_IN_ALL = 4_800  # of the questions, or of the options, in all its hypotheses
_TOKEN = re.compile(r"\w+|[^\w\s]")
Spans = tuple[tuple[int, int], ...]


def count_tokens(text: str) -> int:
    return len(_TOKEN.findall(text))


def _most_tokens(n_options: int) -> int:
    return min(_MOST_TOKENS, _MOST_TOKENS_IN_ALL // n_options)


def check_lengths(options: Sequence[str]) -> None:
    """Refuse an overlong option. None is cut, since the lost part may set it apart."""
    most = _most_tokens(len(options))
    for option in options:
        if len(option) > most and (count := count_tokens(option)) > most:
            raise InputError(
                f'The option "{option[:40]}..." has {count:,} words, and each of {len(options)} '
                f"options may have {most:,}; shorten it."
            )


def shortened(text: str, n_options: int) -> str:
    """Keep the end of a long question. Only its last content words would be aligned anyway."""
    most = _most_tokens(n_options)
    if len(text) <= most:
        return text
    starts = [token.start() for token in _TOKEN.finditer(text)]
    if len(starts) <= most:
        return text
    warnings.warn(f"Of a long question, only the last {most} words are read.", stacklevel=2)
    return text[starts[-most] :]


def room_for(statements: Sequence[str]) -> int:
    """Return how many tokens a text may have if it is compared with these statements."""
    tokens = sum(n * count_tokens(text) for text, n in Counter(statements).items())
    return min(_MOST_PASSAGE_TOKENS, MOST_CELLS // max(tokens, 1))


def narrowed(text: str, sentences: Spans, statements: Sequence[str], room: int) -> Spans:
    """Return all the sentences if they fit in `room`, and else those most like the statements."""
    if sum(end - start for start, end in sentences) <= room:
        return sentences
    if sum(count_tokens(text[start:end]) for start, end in sentences) <= room:
        return sentences
    warnings.warn(
        f"A long passage is narrowed to the {room:,} words whose sentences are most like the "
        "question and its options.",
        stacklevel=2,
    )
    return most_like(text, sentences, statements, room, whole_sentences=False)


def most_like(
    text: str, sentences: Spans, statements: Sequence[str], room: int, whole_sentences: bool = True
) -> Spans:
    """Return about `room` tokens of the sentences most like the statements, in text order."""
    kept = []
    for start, end in by_likeness(text, sentences, statements):
        size = count_tokens(text[start:end])
        kept.append((start, end if whole_sentences or size <= room else start + room))
        if (room := room - size) <= 0:
            break
    return tuple(sorted(kept))


def by_likeness(text: str, sentences: Spans, statements: Sequence[str]) -> Spans:
    """Sort the sentences: first those that share the rarest words with the statements."""
    asked = _stems(" ".join(statements))
    shared = [_stems(text[start:end]) & asked for start, end in sentences]
    spread = Counter(word for words in shared for word in words)
    worth = [math.fsum(math.log1p(len(sentences) / spread[w]) for w in words) for words in shared]
    return tuple(sentences[k] for k in sorted(range(len(sentences)), key=lambda k: -worth[k]))


def _stems(text: str) -> set[str]:
    return {stem(word) for word in set(re.findall(r"\w+", folded(text))) - FUNCTION_WORDS}
