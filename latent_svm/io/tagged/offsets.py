"""Whether a span's offsets count the characters of its text, as Python does."""

import re
from collections.abc import Iterator, Mapping
from itertools import accumulate, product

from latent_svm.io.tagged.column_file import Fault
from latent_svm.io.tagged.span_records import Mark
from latent_svm.text.cutting import is_unspaced

_TOKEN = re.compile(r"\w+|\S")
_SLIPS = {  # by what mends each span's start and end
    (0, 1): "most spans end one character short of a word's end; add 1 to each end.",
    (-1, 0): "most spans begin one character inside a word; take 1 from each start.",
}


def in_characters(text: str, marks: list[Mark]) -> list[Mark]:
    """Count the offsets in the way that fits the text best. If none fits, raise a ValueError."""
    sound = [found for found in _readings(text, marks) if all(_fits(text, m) for m in found)]
    if sound:
        return min(sound, key=lambda found: _stray_ends(text, found))
    start, end, _, quote = next(mark for mark in marks if not _fits(text, mark))
    unlike = f", and not {quote!r:.40}" if quote else ""
    raise ValueError(
        f"the span from {start} to {end} holds {text[start:end]!r:.40} in a text of {len(text):,} "
        f"characters{unlike}; correct its offsets."
    )


def miscounted(records: Mapping[int, tuple[str, list[Mark]]]) -> list[Fault]:
    """Find offsets that seem to be counted in another way: in all texts, or in one.

    In many languages a name takes an ending, so one end of a span may well lie inside a word.
    """
    spans = [(n, text, mark) for n, (text, marks) in records.items() for mark in marks]
    cutting = [n for n, text, mark in spans if _cuts_a_word(text, mark.start, mark.end)]
    if not cutting:
        return []
    lengths = {number: len(_TOKEN.findall(text)) for number, (text, _) in records.items()}
    if all(mark.end <= lengths[number] for number, _, mark in spans):
        cause = "some spans end inside a word, and all may count tokens"
        return [(cutting[0], f"{cause}; count offsets in characters.")]
    for (to_start, to_end), fault in _SLIPS.items():
        left = sum(_cuts_a_word(text, m.start + to_start, m.end + to_end) for _, text, m in spans)
        if 2 * len(cutting) > len(spans) and left <= 0.1 * len(cutting):
            return [(cutting[0], fault)]
    return [
        (number, "most spans begin and end inside a word; count offsets in characters, from 0.")
        for number in dict.fromkeys(cutting)
        if _stray_ends(*records[number]) > len(records[number][1])
    ]


def _readings(text: str, marks: list[Mark]) -> Iterator[list[Mark]]:
    """Yield the spans as given, and counting an emoji as two, CR LF as one, an accent as none."""
    yield marks
    if not marks or not re.search("[\U00010000-\U0010ffff\u0300-\u036f]|\r\n", text):
        return
    for emoji, line_end, accent in product((1, 2), (1, 0), (1, 0)):
        sizes = [emoji if c > "\uffff" else accent if _is_accent(c) else 1 for c in text]
        for found in re.finditer("\r\n", text):
            sizes[found.end() - 1] = line_end
        at = {offset: k for k, offset in enumerate(accumulate(sizes, initial=0))}
        yield [m._replace(start=at.get(m.start, -1), end=at.get(m.end, -1)) for m in marks]


def _fits(text: str, mark: Mark) -> bool:
    held, quote = text[mark.start : mark.end], mark.quote.casefold()
    if not 0 <= mark.start < mark.end <= len(text) or held.isspace():
        return False
    quotes = (quote.split(), quote.replace("\\n", "\n").split())  # as Label Studio writes them
    return not quote or held.casefold().split() in quotes


def _stray_ends(text: str, marks: list[Mark]) -> int:
    """Count the ends of spans that lie inside a word, or that take in a blank."""
    starts = sum(_in_a_word(text, mark.start) or text[mark.start].isspace() for mark in marks)
    ends = sum(_in_a_word(text, mark.end) or text[mark.end - 1].isspace() for mark in marks)
    return starts + ends


def _cuts_a_word(text: str, start: int, end: int) -> bool:
    return _in_a_word(text, start) or _in_a_word(text, end)


def _in_a_word(text: str, at: int) -> bool:
    pair = text[max(at - 1, 0) : at + 1]
    are_letters = all(c.isalpha() or _is_accent(c) for c in pair)
    return len(pair) == 2 and are_letters and not any(map(is_unspaced, pair))


def _is_accent(character: str) -> bool:
    return "\u0300" <= character <= "\u036f"
