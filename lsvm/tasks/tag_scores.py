"""A tagger's scores with their intervals, as `lsvm train` and `lsvm eval` report them."""

from collections.abc import Iterator, Sequence
from typing import Any, NotRequired, TypedDict

import numpy as np

from latent_svm.kernels import Ints
from latent_svm.metrics import entity_scores
from latent_svm.tagger import right_tokens, scored_spans
from lsvm.tasks.base import interval_text
from lsvm.tasks.tag_errors import Confusion, confusions_of
from qa_lab.evaluation import interval

Tags = list[list[str]]  # for each sentence
_RESAMPLES = 1000


class SpanScores(TypedDict, total=False):
    f1: float
    precision: float
    recall: float
    spans: int


class TagScores(SpanScores):
    """The scores of spans are there only if the tags mark spans. Intervals resample sentences."""

    accuracy: float
    interval: list[float]
    sentences: int
    tokens: int
    confusions: list[Confusion]
    f1_interval: NotRequired[list[float]]
    by_type: NotRequired[dict[str, SpanScores]]


def tag_scores(gold: Tags, predicted: Tags, scheme: str | None) -> TagScores:
    right = right_tokens(gold, predicted)
    scores = TagScores(
        accuracy=float(right.mean()),
        interval=interval(right, sentence_of_tokens(gold)),
        sentences=len(gold),
        tokens=len(right),
        confusions=confusions_of(gold, predicted, scheme),
    )
    if spans := scored_spans(gold, predicted, scheme):
        whole = entity_scores(*spans)
        by_type = {kind: _span_scores(part) for kind, part in whole.by_type.items()}
        return {
            **scores,
            **_span_scores(whole),
            "f1_interval": _f1_interval(*spans),
            "by_type": by_type,
        }
    return scores


def sentence_of_tokens(tags: Tags) -> Ints:
    return np.repeat(np.arange(len(tags)), list(map(len, tags)))


def _span_scores(found: Any) -> SpanScores:
    return SpanScores(f1=found.f1, precision=found.precision, recall=found.recall, spans=found.true)


def _f1_interval(true: Sequence[list[Any]], found: Sequence[list[Any]]) -> list[float]:
    """Give the percentile bootstrap's 95% interval, from each sentence's spans."""
    pairs = zip(true, found, strict=True)
    counts = np.array([(2 * len({*a} & {*b}), len(a) + len(b)) for a, b in pairs]).T
    rng, n = np.random.default_rng(0), len(true)
    draws = (np.bincount(rng.integers(n, size=n), minlength=n) for _ in range(_RESAMPLES))
    sums = np.array([counts @ drawn for drawn in draws])
    return list(map(float, np.quantile(sums[:, 0] / sums[:, 1].clip(min=1), [0.025, 0.975])))


def score_lines(name: str, scores: TagScores) -> Iterator[str]:
    accuracy = f"accuracy {scores['accuracy']:.2%} on {scores['tokens']:,} tokens"
    accuracy += f" {interval_text(scores['interval'])}"
    if "f1" not in scores:
        yield f"{name:<17} {accuracy}"
        return
    f1 = f"F1 {scores['f1']:.2%} on {scores['spans']:,} spans"
    yield f"{name:<17} {f1} {interval_text(scores['f1_interval'])}"
    yield f"{'':<18}{accuracy}"
    yield f"  {'':<16}{'precision':>9}{'recall':>9}{'F1':>9}{'spans':>9}"
    for kind, row in [*scores["by_type"].items(), ("all", scores)]:
        cells = "{precision:>9.2%}{recall:>9.2%}{f1:>9.2%}{spans:>9,}".format_map(row)
        yield f"  {kind:<16}{cells}"
