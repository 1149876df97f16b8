"""Texts with spans in characters, as doccano, Label Studio, Prodigy and spaCy write them.

A text is cut by the segmenter's rules, but a word also ends at each end of a span, and no sentence
ends inside one. So every span is kept as it was marked, less any blanks at its ends.
"""

import re
import warnings
from bisect import bisect_left
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, pairwise, product
from typing import Any

from latent_svm.io.conll_rows import Rows
from latent_svm.text.cutting import JOIN, SENTENCE, atoms_of, is_unspaced, passages
from latent_svm.text.schemes import tags_of

_TEXT_KEYS = ("text", "data", "content", "sentence")
_SPAN_KEYS = ("entities", "spans", "label", "labels", "ner", "ents")
_STARTS, _ENDS = ("start", "start_offset", "begin"), ("end", "end_offset")
_TYPES = ("labels", "label", "type", "tag", "entity", "entity_group")


@dataclass(frozen=True, order=True)
class _Mark:
    start: int
    end: int
    type: str
    quote: str  # what the file says that the span holds, if it does


def text_of(record: Mapping[str, Any]) -> str | None:
    """Find a record's text. Label Studio keeps it under `data`, by a name that the user chose."""
    data = record.get("data")
    fields = data if isinstance(data, dict) else record
    texts = {key: value for key, value in fields.items() if isinstance(value, str)}
    if isinstance(data, dict) and len(texts) == 1:
        return next(iter(texts.values()))
    return next((texts[key] for key in _TEXT_KEYS if key in texts), None)


def span_keys(records: Sequence[Mapping[str, Any]]) -> list[str]:
    """List the keys under which these records hold spans."""
    keys = {
        key: None
        for record in records
        for key, value in record.items()
        if isinstance(value, list) and value and key != "tokens" and _is_span(value[0])
    }
    if not keys and any("annotations" in r or "completions" in r for r in records):
        return ["annotations"]
    return list(keys) or [key for key in _SPAN_KEYS if any(r.get(key) == [] for r in records)][:1]


def tagged_sentences(
    path: str, records: Sequence[Mapping[str, Any]], key: str | None
) -> tuple[list[Rows], list[tuple[int, str]]]:
    """Give the sentences and the faults. Without the `key` of the spans, there are only words."""
    sentences: list[Rows] = []
    faults, skipped, inside, placed = [], [], [], []
    for number, record in enumerate(records, 1):
        try:
            if (text := text_of(record)) is None:
                raise ValueError('it has no text; give it under the key "text".')
            if (marks := [] if key is None else _marks(record, key)) is None:
                skipped.append(number)
                continue
            marks = _placed(text, marks)
            found = [
                Rows([number] * len(words), [words] if key is None else [words, tags])
                for words, tags in _cut(text, marks)
            ]
        except ValueError as error:
            faults.append((number, str(error)))
            continue
        sentences += found
        placed += [(text, mark) for mark in marks]
        inside += [(number, text[m.start : m.end]) for m in marks if _cuts_a_word(text, m)]
    longer = (_cuts_a_word(text, replace(mark, end=mark.end + 1)) for text, mark in placed)
    if 2 * len(inside) > len(placed) > 1 and not any(longer):
        cure = "most spans end one character short of a word's end; add 1 to each end."
        faults.append((inside[0][0], cure))
    elif 3 * (astray := sum(_is_in_a_word(text, m.start) for text, m in placed)) > len(placed) > 3:
        cure = f"{astray:,} spans begin inside a word; count offsets in characters, from 0."
        faults.append((inside[0][0], cure))
    elif inside:
        warnings.warn(
            f"{path}: {len(inside):,} spans begin or end inside a word, which is cut there. The "
            f"first is {inside[0][1]!r:.40} in record {inside[0][0]}.",
            stacklevel=2,
        )
    if skipped:
        warnings.warn(
            f"{path}: {len(skipped):,} records were skipped or never annotated, and are left out. "
            f"The first is record {skipped[0]}.",
            stacklevel=2,
        )
    return sentences, faults


def _is_span(item: Any) -> bool:
    if isinstance(item, dict):
        return all(any(key in item for key in keys) for keys in (_STARTS, _ENDS))
    return isinstance(item, list) and len(item) >= 3 and type(item[0]) is type(item[1]) is int


def _marks(record: Mapping[str, Any], key: str) -> list[_Mark] | None:
    """Give a record's spans, or None if it was not annotated."""
    items = record.get(key, record.get("completions"))
    if items is None or items == "" or record.get("answer") in ("reject", "ignore"):
        # Label Studio's short form leaves the key out where an annotator found nothing.
        return [] if not items and record.get("annotation_id") else None
    if not isinstance(items, list):
        raise ValueError(f"its {key} is {items!r:.40}, where a list of spans is expected.")
    is_task = isinstance(record.get("data"), dict)
    if is_task and all(isinstance(item, dict) and "result" in item for item in items):
        return _agreed(items)
    return sorted(set(map(_mark, items)))


def _agreed(annotations: list[dict[str, Any]]) -> list[_Mark] | None:
    """Give the spans of a task of Label Studio, which several people may have annotated."""
    done = [a for a in annotations if not a.get("was_cancelled") and not a.get("skipped")]
    versions = []
    for annotation in [a for a in done if a.get("ground_truth")] or done:
        results = [r for r in annotation["result"] or () if isinstance(r, dict)]
        spans = (r.get("value") for r in results if r.get("type", "labels").endswith("labels"))
        versions.append(sorted(set(map(_mark, spans))))
    if any(version != versions[0] for version in versions):
        raise ValueError("its annotations differ; keep one, or set its ground_truth to true.")
    return versions[0] if versions else None


def _mark(item: Any) -> _Mark:
    start = end = kind = quote = None
    if isinstance(item, dict):
        start, end, kind = (
            next((item[key] for key in keys if key in item), None)
            for keys in (_STARTS, _ENDS, _TYPES)
        )
        quote = item.get("text")
    elif isinstance(item, list) and len(item) >= 3:
        start, end, kind = item[:3]
    kind = kind[0] if isinstance(kind, list) and len(kind) == 1 else kind
    if type(start) is not int or type(end) is not int or not isinstance(kind, str) or not kind:
        raise ValueError(f"{item!r:.80} is no span; give a start, an end and the name of one type.")
    return _Mark(start, end, kind.strip(), quote if isinstance(quote, str) else "")


def _placed(text: str, marks: list[_Mark]) -> list[_Mark]:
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
    best = min(sound, key=lambda found: any(_is_ragged(text, mark) for mark in found))
    trimmed = set()
    for mark in best:
        held = text[mark.start : mark.end]
        start = mark.end - len(held.lstrip())
        trimmed.add(_Mark(start, start + len(held.strip()), mark.type, ""))
    for a, b in pairwise(sorted(trimmed)):
        if b.start < a.end:
            raise ValueError(
                f"the spans {text[a.start : a.end]!r:.40} ({a.type}) and "
                f"{text[b.start : b.end]!r:.40} ({b.type}) overlap, and a word can have only one "
                "tag; remove one of them."
            )
    return sorted(trimmed)


def _readings(text: str, marks: list[_Mark]) -> Iterator[list[_Mark]]:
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


def _fits(text: str, mark: _Mark) -> bool:
    held = text[mark.start : mark.end].split()
    quotes = (mark.quote.split(), mark.quote.replace("\\n", "\n").split())  # as Label Studio does
    is_inside = 0 <= mark.start < mark.end <= len(text)
    return is_inside and bool(held) and (not mark.quote or held in quotes)


def _cuts_a_word(text: str, mark: _Mark) -> bool:
    return _is_in_a_word(text, mark.start) or _is_in_a_word(text, mark.end)


def _is_in_a_word(text: str, at: int) -> bool:
    pair = text[max(at - 1, 0) : at + 1]
    are_letters = all(c.isalpha() or _is_accent(c) for c in pair)
    return len(pair) == 2 and are_letters and not any(map(is_unspaced, pair))


def _is_accent(character: str) -> bool:
    return "\u0300" <= character <= "\u036f"


def _is_ragged(text: str, mark: _Mark) -> bool:
    return _cuts_a_word(text, mark) or text[mark.start].isspace() or text[mark.end - 1].isspace()


def _cut(text: str, marks: list[_Mark]) -> Iterator[tuple[list[str], list[str]]]:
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
