"""Parses of raw text: their record, their lines in CoNLL-U, and their scores beside a treebank."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Any

from latent_svm.segmenter import TextSentence, as_written


@dataclass(frozen=True)
class TextParse(TextSentence):
    """A parsed sentence of a text. A head is a word's number from 1, or 0 for the root."""

    tags: list[str]
    heads: list[int]
    relations: list[str]


def conllu_lines(text: str, parses: Sequence[TextParse]) -> Iterator[str]:
    """Write a text's sentences. A token's offsets go in MISC, as `TokenRange=start:end`."""
    starts = {start for parse in parses for start, _ in parse.offsets}
    for number, parse in enumerate(parses, 1):
        rows, written = [], []
        for (start, end), group in groupby(range(len(parse.words)), parse.offsets.__getitem__):
            words = list(group)
            form = " ".join(text[start:end].split()) if words[1:] else parse.words[words[0]]
            written.append(form if end in starts else f"{form} ")
            misc = "SpaceAfter=No|" * (end in starts) + f"TokenRange={start}:{end}"
            if words[1:]:
                rows.append([f"{words[0] + 1}-{words[-1] + 1}", form, *["_"] * 7, misc])
                misc = "_"
            for k in words:
                word, head = [str(k + 1), parse.words[k], "_", parse.tags[k]], str(parse.heads[k])
                rows.append([*word, "_", "_", head, parse.relations[k], "_", misc])
        yield f"# sent_id = {number}"
        yield f"# text = {''.join(written).rstrip()}"
        yield from map("\t".join, rows)
        yield ""


def text_scores(parser: Any, sentences: Sequence[Any]) -> dict[str, float]:
    """Parse a treebank's text as one paragraph, and give the F1 scores of the CoNLL 2018 task."""
    text, offsets = as_written([sentence.words for sentence in sentences])
    gold = [
        TextParse(s.words, spans, s.tags, s.heads, s.relations)
        for s, spans in zip(sentences, offsets, strict=True)
    ]
    true, found = _claims(gold), _claims(parser.parse([text])[0])
    return {
        name: 2 * len(true[name] & found[name]) / (len(true[name]) + len(found[name]))
        for name in true
    }


def _claims(parses: Sequence[TextParse]) -> dict[str, set[Any]]:
    """List what these parses say of their text, by the score that judges it."""
    claims: dict[str, set[Any]] = defaultdict(set)
    for parse in parses:
        nodes = [None, *zip(parse.offsets, map(str.lower, parse.words), strict=True)]
        arcs = [(word, nodes[head]) for word, head in zip(nodes[1:], parse.heads, strict=True)]
        names = [name.partition(":")[0] for name in parse.relations]
        claims["words"].update(nodes[1:])
        claims["sentences"].add((parse.offsets[0][0], parse.offsets[-1][1]))
        claims["upos"].update(zip(nodes[1:], parse.tags, strict=True))
        claims["uas"].update(arcs)
        claims["las"].update(zip(arcs, names, strict=True))
    return claims
