"""Writing a tagger's predictions: into the lines of the file that was read, or as new ones."""

import json
import re
from collections.abc import Iterator, Sequence
from typing import Any

from latent_svm.io import rewritten
from latent_svm.tagger import KnownValues
from latent_svm.text import spans_of
from lsvm.tasks.tagged_files import Origin, TaggingSentence


def json_line(sentence: TaggingSentence, has_spans: bool) -> dict[str, Any]:
    """An entity's `start` and `end` count words. The `offsets` of prose count characters."""
    words, offsets = sentence.words, sentence.offsets
    line: dict[str, Any] = {"words": words, "tags": sentence.tags}
    if offsets:
        line["offsets"] = offsets
    if has_spans:
        line["entities"] = [
            {"start": a, "end": b, "type": kind, "text": " ".join(words[a:b])}
            | ({"offsets": [offsets[a][0], offsets[b - 1][1]]} if offsets else {})
            | {"confidence": round(confidence, 4)}
            for (a, b, kind), confidence in zip(
                spans_of(sentence.tags), sentence.confidences, strict=True
            )
        ]
    return line


def tagged_lines(
    sentences: Sequence[TaggingSentence],
    predicted: Sequence[list[str]],
    known: KnownValues,
    suffix: str,
) -> Iterator[str]:
    """Give the input's lines with the predicted tags.

    Prose and records become a word and its tag a line, unless the `suffix` asks for another format.
    """
    origin, pairs = sentences[0].origin, zip(sentences, predicted, strict=True)
    if origin is None or origin.file.unit == "record":
        for sentence, tags in pairs:
            yield from _new_lines(sentence, tags, suffix)
        return
    place = _place_of_tags(known, origin, sentences)
    changes = [(s.origin.rows, {place: tags}) for s, tags in pairs if s.origin]
    yield from rewritten(origin.file, changes, "predicted")


def _new_lines(sentence: TaggingSentence, predicted: list[str], suffix: str) -> Iterator[str]:
    """Write one sentence. Any gold tags stay, before the predicted ones."""
    columns = {"tokens": sentence.words, "tags": sentence.tags or predicted}
    columns |= {"predicted": predicted} if sentence.tags else {}
    if suffix in (".json", ".jsonl"):
        yield json.dumps(columns, ensure_ascii=False)
        return
    for k, (word, *tags) in enumerate(zip(*columns.values(), strict=True), 1):
        word = re.sub(r"[\t\r\n]", " ", word)
        cells = [str(k), word, "_", tags[-1], *"______"] if suffix == ".conllu" else [word, *tags]
        yield "\t".join(cells)
    yield ""


def _place_of_tags(known: KnownValues, origin: Origin, sentences: Sequence[TaggingSentence]) -> int:
    """The predictions go in place of the file's own tags, or else after its last column."""
    file, columns, _ = origin
    last = file.width - 1
    if sentences[0].tags and not file.is_conllu:
        return last + 1  # `eval` keeps the gold tags, as conlleval wants them
    if columns.tag is not None:
        return columns.tag
    read = (
        columns.others[: len(known.others)] if known.are_in([s.columns for s in sentences]) else ()
    )
    if last in (columns.word, *read):
        return last + 1
    as_in_training = len(columns.others) == len(known.others) + 1
    return last if as_in_training or known.look_like_tags(file.cells(last)) else last + 1
