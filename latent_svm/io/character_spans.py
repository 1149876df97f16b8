"""From texts with spans in characters to sentences of words with tags.

A text is cut by the segmenter's rules, but a word also ends at each end of a span, and no sentence
ends inside one. So every span is kept as it was marked, less any blanks at its ends.
"""

import re
import warnings
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import accumulate, pairwise, product

from latent_svm.io.conll_rows import Rows
from latent_svm.io.span_records import Mark, Record, marks_of, texts_of
from latent_svm.text.cutting import JOIN, SENTENCE, atoms_of, is_unspaced, passages
from latent_svm.text.schemes import tags_of

KEEPS = ("longest", "shortest")  # which of the spans that overlap may be kept


def tagged_sentences(
    path: str,
    records: Sequence[Record],
    text_key: str,
    span_key: str | None,
    keep: str | None = None,
    are_trusted: bool = False,
) -> tuple[list[Rows], list[tuple[int, str]]]:
    """Give the sentences and the faults. Without the key of the spans, there are only words.

    Unless the offsets `are_trusted`, it is a fault if too many of them fall inside words.
    """
    sentences: list[Rows] = []
    faults, skipped = [], []
    unquoted: dict[int, list[tuple[str, Mark]]] = {}  # by record, the spans that nothing confirms
    for number, record in enumerate(records, 1):
        try:
            if (text := texts_of(record).get(text_key)) is None:
                raise ValueError(f'it has no text; give it under the key "{text_key}".')
            if (marks := marks_of(record, span_key) if span_key else []) is None:
                skipped.append(number)
                continue
            marks = _without_overlaps(text, _placed(text, marks), keep)
        except ValueError as error:
            faults.append((number, str(error)))
            continue
        unquoted[number] = [(text, mark) for mark in marks if not mark.quote]
        for words, tags in _cut(text, marks):
            sentences.append(Rows([number] * len(words), [words, tags] if span_key else [words]))
    way_out = f"If they are right, add --column tag={span_key} (in Python, tag={span_key!r})."
    if not are_trusted:
        faults += [(number, f"{fault} {way_out}") for number, fault in _miscounted(unquoted)]
    if skipped:
        warnings.warn(
            f"{path}: {len(skipped):,} records were skipped or never annotated, and are left out. "
            f"The first is record {skipped[0]}.",
            stacklevel=2,
        )
    return sentences, faults


def _miscounted(spans: dict[int, list[tuple[str, Mark]]]) -> Iterator[tuple[int, str]]:
    """Yield a fault where offsets seem to be counted in another way: in one record, or in all."""
    everywhere = [pair for pairs in spans.values() for pair in pairs]
    cutting = [number for number, pairs in spans.items() for pair in pairs if _cuts_a_word(*pair)]
    longer = (_cuts_a_word(text, replace(mark, end=mark.end + 1)) for text, mark in everywhere)
    if 2 * len(cutting) > len(everywhere) > 1 and not any(longer):
        yield cutting[0], "most spans end one character short of a word's end; add 1 to each end."
        return
    astray = [number for number, pairs in spans.items() if _are_astray(pairs)]
    if not astray and _are_astray(everywhere):
        astray = cutting[:1]
    for number in astray:
        yield number, "most spans begin or end inside a word; count offsets in characters, from 0."


def _are_astray(spans: list[tuple[str, Mark]]) -> bool:
    """In many languages a name takes an ending, so some spans must also begin inside a word."""
    cutting = sum(_cuts_a_word(text, mark) for text, mark in spans)
    begin_inside = sum(_is_in_a_word(text, mark.start) for text, mark in spans)
    return 2 * cutting > len(spans) > 1 and 3 * begin_inside > len(spans)


def _placed(text: str, marks: list[Mark]) -> list[Mark]:
    """Count the offsets in Python's characters, and trim the spans."""
    sound = [found for found in _readings(text, marks) if all(_fits(text, m) for m in found)]
    if not sound:
        mark = next(mark for mark in marks if not _fits(text, mark))
        raise ValueError(
            f"the span from {mark.start} to {mark.end} holds {text[mark.start : mark.end]!r:.40} "
            f"in a text of {len(text):,} characters"
            + (f", and not {mark.quote!r:.40}" if mark.quote else "")
            + "; correct its offsets."
        )
    trimmed = []
    for mark in min(sound, key=lambda found: sum(_is_ragged(text, mark) for mark in found)):
        held = text[mark.start : mark.end]
        start = mark.end - len(held.lstrip())
        trimmed.append(replace(mark, start=start, end=start + len(held.strip())))
    return trimmed


def _without_overlaps(text: str, marks: list[Mark], keep: str | None) -> list[Mark]:
    """Keep the longest or the shortest spans, and of two as long the first in the file."""
    kept: list[Mark] = []
    holders: dict[int, Mark] = {}  # by character
    for mark in sorted(marks, key=lambda m: m.end - m.start, reverse=keep != "shortest"):
        places = range(mark.start, mark.end)
        other = next((holders[at] for at in places if at in holders), None)
        if other is None:
            kept.append(mark)
            holders |= dict.fromkeys(places, mark)
        elif keep is None and replace(other, quote=mark.quote) != mark:
            first, second = (f"{text[m.start : m.end]!r:.40} ({m.type})" for m in (other, mark))
            raise ValueError(
                f"the spans {first} and {second} overlap, and a word can have only one tag; say "
                "which to keep with --column tag=longest or tag=shortest (in Python, "
                "tag='longest')."
            )
    return sorted(kept)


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
        yield [replace(m, start=at.get(m.start, -1), end=at.get(m.end, -1)) for m in marks]


def _fits(text: str, mark: Mark) -> bool:
    held = text[mark.start : mark.end].split()
    quotes = (mark.quote.split(), mark.quote.replace("\\n", "\n").split())  # as Label Studio does
    is_inside = 0 <= mark.start < mark.end <= len(text)
    return is_inside and bool(held) and (not mark.quote or held in quotes)


def _cuts_a_word(text: str, mark: Mark) -> bool:
    return _is_in_a_word(text, mark.start) or _is_in_a_word(text, mark.end)


def _is_in_a_word(text: str, at: int) -> bool:
    pair = text[max(at - 1, 0) : at + 1]
    are_letters = all(c.isalpha() or _is_accent(c) for c in pair)
    return len(pair) == 2 and are_letters and not any(map(is_unspaced, pair))


def _is_accent(character: str) -> bool:
    return "\u0300" <= character <= "\u036f"


def _is_ragged(text: str, mark: Mark) -> bool:
    return _cuts_a_word(text, mark) or text[mark.start].isspace() or text[mark.end - 1].isspace()


def _cut(text: str, marks: list[Mark]) -> Iterator[tuple[list[str], list[str]]]:
    """Yield the words and tags of each sentence."""
    edges = sorted({at for mark in marks for at in (mark.start, mark.end)})
    bounds: list[list[int]] = []  # of each word
    firsts = []  # the words that begin a sentence
    for passage in passages(text):
        atoms = atoms_of(text, *passage)
        for atom, start, cut in zip(atoms.texts, atoms.starts, atoms.cuts, strict=True):
            if cut == SENTENCE:
                firsts.append(len(bounds))
            if cut != JOIN:
                bounds.append([start, start])
            bounds[-1][1] = start + len(atom)
    starts = [bounds[k][0] for k in firsts]
    pieces = [
        piece
        for a, b in bounds
        for piece in pairwise([a, *edges[bisect_left(edges, a + 1) : bisect_left(edges, b)], b])
    ]
    begins = [a for a, _ in pieces]
    spans = [(bisect_left(begins, m.start), bisect_left(begins, m.end), m.type) for m in marks]
    words, tags = [text[a:b] for a, b in pieces], tags_of(spans, len(pieces))
    cuts = [k for at in starts if tags[k := bisect_left(begins, at)][0] != "I"]
    for a, b in pairwise([*cuts, len(words)]):
        yield words[a:b], tags[a:b]
