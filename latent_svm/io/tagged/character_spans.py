"""From texts with spans in characters to sentences of words with tags.

A text is cut by the segmenter's rules, but a word also ends at each end of a span, and no sentence
ends inside one. So every span is kept as it was marked, less any blanks at its ends.
"""

import warnings
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from itertools import pairwise

from latent_svm.io.tagged.column_file import Fault, Rows
from latent_svm.io.tagged.offsets import in_characters, miscounted
from latent_svm.io.tagged.span_records import Mark, Record, marks_of, texts_of
from latent_svm.text.cutting import JOIN, SENTENCE, atoms_of, passages
from latent_svm.text.schemes import Span, tags_of

KEEPS = ("longest", "shortest")  # which of the spans that overlap may be kept


def tagged_sentences(
    path: str,
    records: Sequence[Record],
    text_key: str,
    span_key: str | None,
    keep: str | None = None,
    are_trusted: bool = False,
) -> tuple[list[Rows], list[Fault]]:
    """Give the sentences and the faults. Without the key of the spans, there are only words.

    Unless the offsets `are_trusted`, it is a fault if too many of them fall inside words.
    """
    sentences, faults, skipped, unconfirmed = [], [], [], {}
    for number, record in enumerate(records, 1):
        try:
            if (text := texts_of(record).get(text_key)) is None:
                raise ValueError(f'it has no text; give it under the key "{text_key}".')
            if (marks := marks_of(record, span_key, text) if span_key else []) is None:
                skipped.append(number)
                continue
            marks = in_characters(text, marks)
            spans = _without_overlaps(text, marks, keep)
        except ValueError as error:
            faults.append((number, str(error)))
            continue
        unconfirmed[number] = text, [mark for mark in marks if not mark.quote]
        for words, tags in _cut(text, spans):
            sentences.append(Rows([number] * len(words), [words, tags] if span_key else [words]))
    way_out = f"If they are right, add --column tag={span_key} (in Python, tag={span_key!r})."
    if not are_trusted:
        faults += [(number, f"{fault} {way_out}") for number, fault in miscounted(unconfirmed)]
    if skipped:
        warnings.warn(
            f"{path}: {len(skipped):,} records were skipped or never annotated, and are left out. "
            f"The first is record {skipped[0]}.",
            stacklevel=2,
        )
    return sentences, faults


def _without_overlaps(text: str, marks: list[Mark], keep: str | None) -> list[Span]:
    """Trim the spans. Keep the longest or the shortest, and of two as long the first."""
    spans = dict.fromkeys(_trimmed(text, mark) for mark in marks)
    if keep is None:
        for pair in pairwise(sorted(spans)):
            if pair[1][0] < pair[0][1]:
                first, second = (f"{text[a:b]!r:.40} ({kind})" for a, b, kind in pair)
                raise ValueError(
                    f"the spans {first} and {second} overlap, and a word can have only one tag; "
                    "say which to keep with --column tag=longest or tag=shortest (in Python, "
                    "tag='longest')."
                )
    kept, taken = [], bytearray(len(text))
    for start, end, kind in sorted(spans, key=lambda s: s[1] - s[0], reverse=keep == "longest"):
        if taken.find(1, start, end) < 0:
            taken[start:end] = b"\1" * (end - start)
            kept.append((start, end, kind))
    return kept


def _trimmed(text: str, mark: Mark) -> Span:
    held = text[mark.start : mark.end]
    start = mark.end - len(held.lstrip())
    return start, start + len(held.strip()), mark.type


def _cut(text: str, spans: list[Span]) -> Iterator[tuple[list[str], list[str]]]:
    """Yield the words and tags of each sentence."""
    begins = {edge for start, end, _ in spans for edge in (start, end)}  # of words, in characters
    openings = []  # where the sentences begin
    for passage in passages(text):
        atoms = atoms_of(text, *passage)
        for start, cut in zip(atoms.starts, atoms.cuts, strict=True):
            if cut != JOIN:
                begins.add(start)
            if cut == SENTENCE:
                openings.append(start)
    starts = [a for a, b in pairwise(sorted({*begins, len(text)})) if text[a:b].strip()]
    words = [text[a:b].strip() for a, b in pairwise([*starts, len(text)])]
    by_word = [(bisect_left(starts, a), bisect_left(starts, b), kind) for a, b, kind in spans]
    tags = tags_of(by_word, len(words))
    firsts = [k for at in openings if tags[k := bisect_left(starts, at)][0] != "I"]
    for a, b in pairwise([*firsts, len(words)]):
        yield words[a:b], tags[a:b]
