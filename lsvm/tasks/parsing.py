"""The task `parsing`: a `latent_svm.Parser` on a treebank in CoNLL-U, or on prose."""

import re
import time
from collections import Counter
from collections.abc import Hashable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Annotated, Any, NotRequired, TypedDict

import numpy as np
from pydantic import Field

from curricula.learners import flipped
from curricula.studies import Part
from latent_svm import Parser, Tree
from latent_svm.io import (
    DEPREL,
    FORM,
    HEAD,
    UPOS,
    ColumnFile,
    Rows,
    SavedModel,
    State,
    heads_of,
    read_columns,
    rewritten,
)
from latent_svm.parser import (
    DECODERS,
    MOST_WORDS,
    TrainingArcs,
    check_parser,
    conllu_lines,
    crossing_arcs,
    pack_parser,
    right_arcs,
    text_scores,
    tree_fault,
    unpack_parser,
)
from latent_svm.tagger import open_encoder
from latent_svm.tuning import Hooks, TuningReport, svm_for
from lsvm.tasks.base import (
    CValues,
    FileModel,
    FileReport,
    FileTask,
    TunedSettings,
    counts_line,
    interval_text,
    tuning_lines,
)
from qa_data import InputError
from qa_data.files import read_verbatim, stream_lines
from qa_data.runtime import track
from qa_lab.evaluation import interval
from qa_lab.tasks import (
    Count,
    OptionalCount,
    Positive,
    Splits,
    TrainingData,
    as_input_error,
    one_of,
)

_FROM_TEXT = (
    "words {words:.1%}, sentences {sentences:.1%}, UPOS {upos:.1%}, UAS {uas:.1%}, LAS {las:.1%}"
)
_ROW_WITH_HEAD = re.compile(r"\d+(\s+\S+){5}\s+\d+(\s+\S+){3}\s*$")


class ParsingSettings(TunedSettings):
    """`C` is that of the heads. Accuracy hardly depends on it, so by default there is only one."""

    model: Annotated[str, one_of(("tree",))] = "tree"
    decoder: Annotated[str, one_of(DECODERS)] = "auto"
    C: CValues = (0.01,)
    relation_C: Positive = 0.1
    tol: Positive = 0.05
    candidates: Count = 10
    hash_size: OptionalCount = None
    encoder: str = Field("", description="a Hugging Face model or folder")
    layer: OptionalCount = None

    def new_parser(self) -> Parser:
        return Parser(
            self.C,
            relation_C=self.relation_C,
            encoder=self.encoder or None,
            layer=self.layer,
            device=self.device,
            decoder=self.decoder,
            candidates=self.candidates,
            hash_size=self.hash_size,
            **self.solver_parameters(),
        )


@dataclass(frozen=True)
class TreebankSentence:
    """A sentence of a file. `heads` and `relations` are empty unless they were asked for."""

    id: str
    words: list[str]
    tags: list[str]
    heads: list[int]
    relations: list[str]
    file: ColumnFile = field(repr=False)
    rows: Rows = field(repr=False)


@dataclass(frozen=True)
class Prose:
    """The whole text of a file. Its prediction is a list of parsed sentences."""

    text: str


class TreebankSize(TypedDict):
    sentences: int
    words: int
    crossing_arcs: int


class TreebankReport(FileReport, TreebankSize):
    tags: dict[str, int]
    relations: dict[str, int]


class ParseScores(TypedDict):
    accuracy: float  # the same as uas
    uas: float
    las: float
    interval: list[float]
    las_interval: list[float]
    sentences: int
    words: int
    from_text: NotRequired[dict[str, float]]  # F1 of words, sentences, upos, uas and las


class ParsingReport(TuningReport):
    task: str
    model: str
    decoder: str
    train: TreebankSize
    objective: float
    seconds: dict[str, float]
    dev: NotRequired[ParseScores]


class ParsingModel(FileModel):
    example_type = TreebankSentence
    report: ParsingReport

    def __init__(self, task: "ParsingTask", parser: Parser, report: ParsingReport) -> None:
        super().__init__(task.settings, task, report)
        self.parser = parser

    def check_types(self, examples: Sequence[Any]) -> None:
        if not all(isinstance(example, Prose) for example in examples):
            super().check_types(examples)

    def answer(self, examples: Sequence[Any]) -> list[Any]:
        with as_input_error():
            if isinstance(examples[0], Prose):
                return self.parser.parse([prose.text for prose in examples], hooks=Hooks(track))
            return self.parser.predict(examples, hooks=Hooks(track))

    def score(self, examples: Sequence[TreebankSentence]) -> ParseScores:
        attached, named = right_arcs(examples, self.answer(examples))
        sentence_of_word = np.repeat(np.arange(len(examples)), [len(s.words) for s in examples])
        scores = ParseScores(
            accuracy=float(attached.mean()),
            uas=float(attached.mean()),
            las=float(named.mean()),
            interval=interval(attached.astype(float), sentence_of_word),
            las_interval=interval(named.astype(float), sentence_of_word),
            sentences=len(examples),
            words=len(attached),
        )
        if self.parser.front_end_ is not None:
            scores["from_text"] = text_scores(self.parser, examples)
        return scores

    def use_encoder(self, encoder: str | None) -> None:
        with as_input_error():
            open_encoder(self.parser, encoder, self.settings.device)

    def state(self, folder: Path) -> State:
        return pack_parser(self.parser)

    def json_lines(self, predictions: Sequence[Any]) -> list[dict[str, Any]]:
        if predictions and isinstance(predictions[0], list):
            return [asdict(parse) for parses in predictions for parse in parses]
        return [{"words": p.words, "heads": p.heads, "relations": p.relations} for p in predictions]

    def output_lines(
        self, path: Path, examples: list[Any], predictions: list[Any]
    ) -> Iterator[str]:
        if isinstance(examples[0], Prose):
            return conllu_lines(examples[0].text, predictions[0])
        changes = [
            (sentence.rows, {UPOS: p.tags, HEAD: list(map(str, p.heads)), DEPREL: p.relations})
            for sentence, p in zip(examples, predictions, strict=True)
        ]
        return rewritten(examples[0].file, changes)

    def describe_training(self) -> Iterator[str]:
        report, train = self.report, self.report["train"]
        yield f"Task parsing, decoder {report['decoder']}"
        yield (
            f"{'train':<18}{train['sentences']:,} sentences, {train['words']:,} words, "
            f"{train['crossing_arcs'] / train['words']:.1%} with arcs that cross"
        )
        yield from tuning_lines(report)
        if "dev" in report:
            yield from self.describe_scores("dev", report["dev"])
        yield f"{'seconds':<18}{', '.join(f'{k} {s:.1f}' for k, s in report['seconds'].items())}"

    def describe_scores(self, name: str, scores: ParseScores) -> Iterator[str]:
        yield f"{name:<17} {scores['sentences']:,} sentences, {scores['words']:,} words"
        yield f"  {'UAS':<16}{scores['uas']:.2%} {interval_text(scores['interval'])}"
        yield f"  {'LAS':<16}{scores['las']:.2%} {interval_text(scores['las_interval'])}"
        if from_text := scores.get("from_text"):
            yield f"  {'from raw text':<16}" + _FROM_TEXT.format(**from_text)


class ParsingTask(FileTask[ParsingSettings]):
    name = "parsing"
    settings_type = ParsingSettings
    noun = "sentences"
    method_version = 2

    def read(self, path: Path, answers: bool) -> list[TreebankSentence]:
        sentences, faults = _read_treebank(path, answers, self.paths.encoding)
        if faults:
            raise InputError(faults[0])
        return sentences

    def fit(self, data: TrainingData) -> ParsingModel:
        parser = self.settings.new_parser()
        with as_input_error():
            parser.fit(data.train, dev=data.dev or None, hooks=self.hooks(data))
        of_heads = time.perf_counter() - data.began - sum(parser.seconds_.values())
        report: ParsingReport = {
            "task": self.name,
            "model": self.settings.model,
            "decoder": parser.decoder_,
            "train": _size_of(data.train),
            **parser.fit_.report(),  # type: ignore[typeddict-item]
            "objective": parser.fit_.svm.objective_,
            "seconds": {"heads": of_heads, **parser.seconds_},
        }
        model = ParsingModel(self, parser, report)
        if data.dev:
            report["dev"] = model.score(data.dev)
        return model

    def load(self, saved: SavedModel) -> ParsingModel:
        parser = unpack_parser(saved).set_params(device=self.settings.device)
        return ParsingModel(self, parser, saved.entries["report"])

    def learners(self, splits: Splits, flip: float) -> tuple[list[Part], object]:
        """A study trains and scores the heads alone."""
        return [Part(partial(_learner, self.settings, splits, flip))], None

    def read_prose(self, path: Path) -> list[Prose]:
        if not (text := read_verbatim(path)).strip():
            raise InputError(f"{path} is empty; check that it is the right file.")
        return [Prose(text)]

    def input_key(self, example: TreebankSentence) -> Hashable:
        return tuple(example.words)

    def content(self, example: TreebankSentence) -> object:
        return [example.words, example.tags, example.heads]

    @classmethod
    def check_saved(cls, saved: SavedModel) -> None:
        check_parser(saved)

    @classmethod
    def recognises(cls, path: Path) -> bool:
        """One of the first rows must have a head. A CoNLL-U file without heads is for tagging."""
        with suppress(OSError, ValueError):
            first = islice(stream_lines(path), 200)
            return any(_ROW_WITH_HEAD.match(line) for _, line in first)
        return False

    def inspect(self, path: Path) -> tuple[TreebankReport, Iterable[str]]:
        sentences, faults = _read_treebank(path, True, self.paths.encoding)
        report: TreebankReport = {
            "task": self.name,
            **_size_of(sentences),  # type: ignore[typeddict-item]
            "tags": dict(Counter(tag for s in sentences for tag in s.tags).most_common()),
            "relations": dict(Counter(r for s in sentences for r in s.relations).most_common()),
            "faults": faults,
        }
        lines = [
            f"A treebank of {report['sentences']:,} sentences and {report['words']:,} words",
            f"  {'arcs that cross':<16}{report['crossing_arcs']:,}",
            counts_line("tags", report["tags"]),
            counts_line("relations", report["relations"]),
        ]
        return report, lines if sentences else []


def _size_of(sentences: Sequence[TreebankSentence]) -> TreebankSize:
    return TreebankSize(
        sentences=len(sentences),
        words=sum(len(sentence.words) for sentence in sentences),
        crossing_arcs=crossing_arcs(sentences),
    )


def _read_treebank(
    path: Path, answers: bool, encoding: str | None
) -> tuple[list[TreebankSentence], list[str]]:
    """Give the sound sentences, and a message for each fault."""
    try:
        file = read_columns(path, encoding=encoding)
    except (OSError, ValueError) as error:
        raise InputError(str(error)) from None
    if not file.sentences and not file.faults:
        raise InputError(f"{path} holds no sentence.")
    if not file.is_conllu:
        cure = "." if answers else "; for plain prose, add --text."
        raise InputError(f"{path} is not CoNLL-U, which has ten columns separated by tabs{cure}")
    faults = [f"{path}, line {number}: {fault}" for number, fault in file.faults]
    if faults:  # a sentence that has lost a row would only add false ones
        return [], faults
    untagged = [rows for rows in file.sentences if set(rows.columns[UPOS]) == {"_"}]
    if untagged and answers:
        faults.append(
            f"{path}, line {untagged[0].numbers[0]}: this sentence has no UPOS tags, which the "
            f"parser learns from ({len(untagged):,} of the {len(file.sentences):,} have none). "
            "Fill in column 4, for example with a model from lsvm train tagging."
        )
    sentences = []
    for rows in file.sentences:
        try:
            sentences.append(_sentence(file, rows, answers))
        except ValueError as error:
            faults.append(str(error))
    return sentences, faults


def _sentence(file: ColumnFile, rows: Rows, answers: bool) -> TreebankSentence:
    words, first = rows.columns[FORM], rows.numbers[0]
    if len(words) > MOST_WORDS:
        raise ValueError(
            f"{file.path}, line {first}: this sentence has {len(words):,} words, and the limit is "
            f"{MOST_WORDS:,}; split it."
        )
    given = heads_of(file.path, rows) if answers else []
    if found := tree_fault(given):
        word, fault = found
        raise ValueError(f"{file.path}, line {rows.numbers[word - 1]}: {fault}")
    heads, relations = [head or 0 for head in given], rows.columns[DEPREL] if answers else []
    name = f"line {first}"
    return TreebankSentence(name, words, rows.columns[UPOS], heads, relations, file, rows)


def _learner(settings: ParsingSettings, splits: Splits, flip: float, seed: int) -> Any:
    parser = settings.changed(seed=seed).new_parser()
    arcs = TrainingArcs.of(parser, splits["train"])
    scored = {name: arcs.to_score(splits[name]) for name in splits if name != "train"}
    y = _with_random_trees(arcs, flip, seed) if flip else arcs.y
    return svm_for(parser, arcs.tree).learner(
        arcs.X, y, dev=scored.get("dev"), test=scored.get("test")
    )


def _with_random_trees(arcs: TrainingArcs, share: float, seed: int) -> list[Any]:
    """Give this share of the sentences their best tree under random weights."""
    count, model = len(arcs.y), Tree(arcs.tree.projective)
    chosen = flipped(np.zeros(count, dtype=np.int64), np.full(count, 2), share, seed)
    model.initialize(arcs.X, arcs.y)
    weights = np.random.default_rng(seed).normal(size=model.n_features_)
    trees = model.predict_latent(arcs.X, weights, 1)[0]
    return [tree if flip else gold for gold, tree, flip in zip(arcs.y, trees, chosen, strict=True)]
