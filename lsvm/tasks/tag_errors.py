"""A tagger's errors: its commonest confusions, and a page that shows each in its sentence."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TypedDict

from jinja2 import Environment, PackageLoader, StrictUndefined

from latent_svm.tagger import scored_spans
from lsvm.tasks.tagged_files import TaggingSentence
from qa_data.files import new_file

Span = tuple[int, int, str]
Tags = Sequence[Sequence[str]]

_MOST_CONFUSIONS = 8  # that are printed
_MOST_SENTENCES = 2000  # on a page


class Confusion(TypedDict):
    """`true` is None for a span that is not in the data, and `predicted` for one that was missed.

    If they are equal, the type was right and the bounds were wrong.
    """

    true: str | None
    predicted: str | None
    count: int


@dataclass(frozen=True)
class _Errors:
    """A sentence's true and predicted spans. With plain labels, each wrong word is one."""

    true: list[Span]
    predicted: list[Span]

    def confusions(self) -> Iterator[tuple[str | None, str | None]]:
        """Pair each true span that was not found with the prediction that overlaps it most."""
        wrong = [span for span in self.predicted if span not in self.true]
        missed = [span for span in self.true if span not in self.predicted]
        for span in missed:
            overlaps = [(_overlap(span, other), other[2]) for other in wrong]
            size, kind = max(overlaps, default=(0, ""))
            yield span[2], kind if size > 0 else None
        for span in wrong:
            if all(_overlap(span, other) <= 0 for other in missed):
                yield None, span[2]


def _overlap(a: Span, b: Span) -> int:
    return min(a[1], b[1]) - max(a[0], b[0])


def _errors(gold: Tags, predicted: Tags, scheme: str | None) -> list[_Errors]:
    if spans := scored_spans(gold, predicted, scheme):
        return list(map(_Errors, *spans))
    errors = []
    for pair in zip(gold, predicted, strict=True):
        wrong = [t for t, (true, guess) in enumerate(zip(*pair, strict=True)) if true != guess]
        errors.append(_Errors(*([(t, t + 1, tags[t]) for t in wrong] for tags in pair)))
    return errors


def confusions_of(gold: Tags, predicted: Tags, scheme: str | None) -> list[Confusion]:
    """Count each kind of error, the commonest first."""
    counts = Counter(pair for e in _errors(gold, predicted, scheme) for pair in e.confusions())
    return [Confusion(true=a, predicted=b, count=count) for (a, b), count in counts.most_common()]


def confusion_lines(confusions: Sequence[Confusion]) -> Iterator[str]:
    if confusions:
        yield "  commonest errors"
    for confusion in confusions[:_MOST_CONFUSIONS]:
        yield f"  {confusion['count']:>7,}  {_worded(confusion['true'], confusion['predicted'])}"


def _worded(true: str | None, predicted: str | None) -> str:
    if true is None:
        return f"{predicted or 'span'} where there is none"
    if predicted is None:
        return f"{true or 'span'} missed"
    return f"{true or 'span'} with wrong bounds" if true == predicted else f"{true} as {predicted}"


def write_errors(
    path: Path, name: str, sentences: Sequence[TaggingSentence], predicted: Tags, scheme: str | None
) -> None:
    """Write one self-contained page of the sentences that have an error."""
    errors = _errors([sentence.tags for sentence in sentences], predicted, scheme)
    wrong = [(s, e) for s, e in zip(sentences, errors, strict=True) if e.true != e.predicted]
    entries = [
        {
            "place": sentence.id,
            "kinds": [_worded(*pair) for pair in found.confusions()],
            "true": list(_pieces(sentence.words, found.true, found.predicted)),
            "predicted": list(_pieces(sentence.words, found.predicted, found.true)),
        }
        for sentence, found in wrong[:_MOST_SENTENCES]
    ]
    kinds = Counter(_worded(*pair) for _, found in wrong for pair in found.confusions())
    loader = PackageLoader("lsvm.tasks")
    pages = Environment(loader=loader, autoescape=True, undefined=StrictUndefined)
    page = pages.get_template("tag_errors.html").render(
        name=name,
        total=len(sentences),
        wrong=len(wrong),
        kinds=kinds.most_common(),
        entries=entries,
    )
    with new_file(path) as draft:
        draft.write_text(page, "utf-8")


def _pieces(
    words: Sequence[str], spans: Sequence[Span], others: Sequence[Span]
) -> Iterator[tuple[str, str | None, bool]]:
    """Yield each stretch of a sentence, its type if it is a span, and whether `others` has it."""
    at = 0
    for start, end, kind in spans:
        yield " ".join(words[at:start]), None, False
        yield " ".join(words[start:end]), kind, (start, end, kind) in others
        at = end
    yield " ".join(words[at:]), None, False
