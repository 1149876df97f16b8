"""Where doccano, Label Studio, Prodigy and spaCy keep a record's text and its spans."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

Record = Mapping[str, Any]

_TEXT_KEYS = ("text", "data", "content", "sentence")
_SPAN_KEYS = ("entities", "spans", "label", "labels", "ner", "ents")
_STARTS, _ENDS = ("start", "start_offset", "begin"), ("end", "end_offset")
_TYPES = ("labels", "label", "type", "tag", "entity_type", "entity_group", "entity")
_QUOTES = ("word", "value", "mention", "surface", "entity", "entity_text", "span", "name", "quote")
_NEAR = 1000  # characters


class Mark(NamedTuple):
    """A span that someone marked in a text. Its offsets count characters."""

    start: int
    end: int
    type: str
    quote: str = ""  # what the file says that the span holds, if it does


def text_key(records: Sequence[Record]) -> str | None:
    """Find the key of the texts. In Label Studio the user names it, so the longest is taken."""
    lengths = Counter[str]()
    for record in records:
        lengths.update({key: len(text) for key, text in texts_of(record).items()})
    if usual := [key for key in _TEXT_KEYS if key in lengths]:
        return usual[0]
    if not any(_is_task(record) or "annotation_id" in record for record in records):
        return None
    return next((key for key, _ in lengths.most_common() if not key.endswith("_at")), None)


def texts_of(record: Record) -> dict[str, str]:
    fields = record["data"] if _is_task(record) else record
    return {key: value for key, value in fields.items() if isinstance(value, str)}


def _is_task(record: Record) -> bool:
    """A task of Label Studio keeps its text under `data`, and may have several annotations."""
    return isinstance(record.get("data"), dict)


def span_keys(records: Sequence[Record]) -> list[str]:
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


def _is_span(item: Any) -> bool:
    if isinstance(item, dict):
        return all(any(key in item for key in keys) for keys in (_STARTS, _ENDS))
    return isinstance(item, list) and len(item) >= 3 and type(item[0]) is type(item[1]) is int


def marks_of(record: Record, key: str, text: str) -> list[Mark] | None:
    """Give a record's spans, or None if it was not annotated."""
    items = record.get(key, record.get("completions"))
    if items is None or items == "" or record.get("answer") in ("reject", "ignore"):
        # Label Studio's short form leaves the key out where an annotator found nothing.
        return [] if not items and record.get("annotation_id") else None
    if not isinstance(items, list):
        raise ValueError(f"its {key} is {items!r:.40}, where a list of spans is expected.")
    if _is_task(record) and all(isinstance(item, dict) and "result" in item for item in items):
        return _agreed(items, text)
    return [mark for item in items for mark in _marks(item, text)]


def _agreed(annotations: list[dict[str, Any]], text: str) -> list[Mark] | None:
    """Give the spans of a task of Label Studio, which several people may have annotated."""
    done = [a for a in annotations if not a.get("was_cancelled") and not a.get("skipped")]
    versions = []
    for annotation in [a for a in done if a.get("ground_truth")] or done:
        results = [r for r in annotation["result"] or () if isinstance(r, dict)]
        spans = (r.get("value") for r in results if r.get("type", "labels").endswith("labels"))
        versions.append([mark for span in spans for mark in _marks(span, text)])
    if any(set(version) != set(versions[0]) for version in versions):
        raise ValueError("its annotations differ; keep one, or set its ground_truth to true.")
    return versions[0] if versions else None


def _marks(item: Any, text: str) -> list[Mark]:
    """Read one span, which gives a mark for each of its types. Early doccano numbers the types."""
    fields = item if isinstance(item, dict) else {}
    if isinstance(item, list):
        fields = dict(zip(("start", "end", "label", "quote"), item, strict=False))
    start, end, kind = (
        next((fields[key] for key in keys if key in fields), None)
        for keys in (_STARTS, _ENDS, _TYPES)
    )
    kinds = kind if isinstance(kind, list) else [kind]
    names = [str(kind).strip() if isinstance(kind, str | int) else "" for kind in kinds]
    if type(start) is not int or type(end) is not int or not names or not all(names):
        raise ValueError(f"{item!r:.80} is no span; give it whole offsets and a type.")

    # Other keys than "text" may hold an ID or a normal form, which is not a quote.
    near = text[max(start - _NEAR, 0) : end + _NEAR]
    others = (value for value in map(fields.get, _QUOTES) if isinstance(value, str))
    quotes = (value for value in others if len(value) == end - start and value in near)
    quote = fields.get("text") or next((value for value in quotes if value != kind), "")
    return [Mark(start, end, name, quote if isinstance(quote, str) else "") for name in names]
