"""What a column's name and its cells say about it."""

import re
from collections import Counter
from collections.abc import Collection, Iterable

from latent_svm.text.schemes import is_tag, marks_typed_spans, standard

_WORD_NAMES = ("word", "words", "token", "tokens", "form", "text")  # the likeliest first
SENTENCE_NAME = re.compile(r"(?i)sent(ence)?[-_ .]?(#|id|idx|index|no\.?|nr|num|number)?")
LAYER_NAME = re.compile(  # of any annotation of the words
    r"(?i)(.*[-_ ])?([ux]?pos|ner?|chunk|tag|label|entity|class|bio|iob2?|lemma)s?([-_ ].*)?"
)
TARGET_NAME = re.compile(  # of the annotation that is to be learned
    r"(?i)(gold|(gold|true|ner?|bio|iob2?|entity)?[-_ ]?(tag|label)s?|ner?|bio|iob2?|entity)"
)
REMARK_NAME = re.compile(  # of what is seldom to be learned
    r"(?i)(.*[-_ ])?(annotator|id|comment|note|remark|source|lemma|confidence|score|start|end|"
    r"offset|predicted|prediction|feats|head|deprel|deps|misc|sentence|#|)s?"
)
BLANKS = {"", "_", "-", "*"}


def word_name(names: Collection[str]) -> str | None:
    """Find which of these names is a usual one for the words."""
    folded = {name.casefold(): name for name in names}
    return next((folded[name] for name in _WORD_NAMES if name in folded), None)


def word_key(keys: Collection[str]) -> str | None:
    """Find which of a record's keys is a usual one for its words."""
    return word_name(keys) or next((key for key in keys if key.casefold() == "sentence"), None)


def is_span_tag(cell: str) -> bool:
    """Tell whether a cell is O, or a tag such as B-PER in any spelling."""
    return is_tag(standard(cell))


def is_tag_list(value: object) -> bool:
    """Tell whether a value is two or more tags of spans: in a list, or with spaces between."""
    tags = value.split() if isinstance(value, str) else value
    return isinstance(tags, list) and len(tags) > 1 and all(map(is_span_tag, tags))


def mark_spans(cells: Iterable[str]) -> bool:
    """Tell whether a column's cells are mostly O, or nearly all tags of spans with some types."""
    counts = Counter(cells)
    if 2 * counts["O"] > counts.total() or blank_for_outside(counts):
        return True
    tags = {cell: count for cell, count in counts.items() if is_span_tag(cell)}
    return any(len(tag) > 1 for tag in tags) and sum(tags.values()) >= 0.8 * counts.total()


def blank_for_outside(labels: Collection[str]) -> str | None:
    """Find the sign, such as `-`, that stands for O among tags of spans which have no O."""
    signs = BLANKS.intersection(labels) - {""}
    if len(signs) == 1 and "O" not in labels and marks_typed_spans(set(labels) - signs):
        return signs.pop()
    return None
