"""The task `tagging`: a `latent_svm.Tagger` on a file of tagged text."""

import time
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import Annotated, Any, NotRequired

from pydantic import Field

from curricula import flip_labels
from curricula.studies import Part
from latent_svm import Tagger
from latent_svm.io import ColumnFile, SavedModel, State, read_columns
from latent_svm.segmenter import Segmenter
from latent_svm.tagger import (
    KnownValues,
    ScaledVectors,
    TagEncoding,
    TagLearner,
    chain_for,
    check_tagger,
    open_encoder,
    pack_tagger,
    scheme_of,
    unpack_tagger,
)
from latent_svm.text import SCHEMES, marks_typed_spans, spelling_of
from latent_svm.tuning import TuningReport
from lsvm.tasks.base import (
    CValues,
    FileModel,
    FileTask,
    TunedSettings,
    reading_file,
    tuning_lines,
)
from lsvm.tasks.tag_errors import confusion_lines, write_errors
from lsvm.tasks.tag_scores import Tags, TagScores, score_lines, sentence_of_tokens, tag_scores
from lsvm.tasks.tagged_checks import TaggedFileReport, inspect_tagged_file, looks_tagged
from lsvm.tasks.tagged_files import (
    ColumnChoice,
    FileForm,
    TaggingSentence,
    read_prose,
    sentences_of,
)
from lsvm.tasks.tagged_output import json_line, tagged_lines
from qa_data import InputError
from qa_data.files import check_page, read_verbatim
from qa_lab.tasks import (
    ColumnSettings,
    OptionalCount,
    Positive,
    Splits,
    TrainingData,
    as_input_error,
    one_of,
)


class TaggingSettings(TunedSettings, ColumnSettings):
    model: Annotated[str, one_of(("chain",))] = "chain"
    scheme: Annotated[str, one_of(("auto", "none", *SCHEMES))] = "auto"
    C: CValues = (0.03, 0.1, 0.3)
    tol: Positive = 0.1
    encoder: str = Field("", description="a Hugging Face model or folder")
    layer: OptionalCount = None
    unlabelled: str = Field("", description="a file of prose, for the encoder to tag")

    def new_tagger(self) -> Tagger:
        """A file's cells are all tags, even `-100`, so nothing marks a missing one."""
        return Tagger(
            self.C,
            encoder=self.encoder or None,
            layer=self.layer,
            device=self.device,
            scheme=self.scheme,
            missing=None,
            **self.solver_parameters(),
        )


class TaggingReport(TuningReport):
    task: str
    sentences: int
    tokens: int
    tags: int
    scheme: str | None
    features: int
    columns: list[int]  # that are read besides the words, counted from 1
    unhelpful_columns: list[int]
    seconds: float
    file: NotRequired[FileForm]
    encoder: NotRequired[str]
    dev: NotRequired[TagScores]
    dev_from_words: NotRequired[TagScores]


class TaggingModel(FileModel):
    """Its prediction for a sentence is the same sentence with the predicted tags."""

    example_type = TaggingSentence
    report: TaggingReport

    def __init__(self, task: "TaggingTask", tagger: Tagger, report: TaggingReport) -> None:
        reader = replace(task, segmenter=lambda: tagger.segmenter_, form=report.get("file"))
        super().__init__(task.settings, reader, report)
        self.tagger = tagger

    def answer(self, examples: Sequence[TaggingSentence]) -> list[TaggingSentence]:
        sentences, scheme = [sentence.columns for sentence in examples], self.tagger.scheme_
        with as_input_error():
            chain = chain_for(self.tagger, sentences)
            # The vectors of labelled sentences are kept, as those are scored again and again.
            tagged = chain.tag_surely(sentences, scheme, cached=bool(examples[0].tags))
        pairs = zip(examples, tagged, strict=True)
        return [replace(s, tags=tags, confidences=sure) for s, (tags, sure) in pairs]

    def score(self, examples: Sequence[TaggingSentence]) -> TagScores:
        _check_same_tags(self.tagger.known_, examples)
        sentences, scheme = [sentence.columns for sentence in examples], self.tagger.scheme_
        with as_input_error():
            predicted = chain_for(self.tagger, sentences).tag(sentences, scheme, cached=True)
        return tag_scores(_tags(examples), predicted, scheme)

    def use_encoder(self, encoder: str | None) -> None:
        with as_input_error():
            open_encoder(self.tagger, encoder, self.settings.device)

    def state(self, folder: Path) -> State:
        return pack_tagger(self.tagger)

    def json_lines(self, predictions: Sequence[TaggingSentence]) -> list[dict[str, Any]]:
        return [json_line(sentence, bool(self.tagger.scheme_)) for sentence in predictions]

    def check_output(self, option: str, path: Path) -> None:
        if option == "html":
            check_page(path)
        elif path.suffix.lower() in (".parquet", ".pq", ".xlsx"):
            raise InputError(f"Tags are written as text; end {path.name} in .conll or .jsonl.")
        else:
            super().check_output(option, path)

    def write_output(
        self, option: str, path: Path, name: str, examples: list[Any], predictions: list[Any]
    ) -> None:
        if option == "html":
            write_errors(path, name, examples, _tags(predictions), self.tagger.scheme_)
        else:
            super().write_output(option, path, name, examples, predictions)

    def output_lines(
        self, path: Path, examples: list[TaggingSentence], predictions: list[TaggingSentence]
    ) -> Iterator[str]:
        return tagged_lines(examples, _tags(predictions), self.tagger.known_, path.suffix.lower())

    def describe_training(self) -> Iterator[str]:
        report = self.report
        sizes = "{sentences:,} sentences, {tokens:,} tokens, {tags:,} tags".format_map(report)
        yield f"Task tagging: {sizes}" + (f" in {report['scheme']}" if report["scheme"] else "")
        yield from tuning_lines(report)
        if (form := report.get("file")) and (form["word"], form["tag"]) != (1, form["width"]):
            yield f"{'columns':<18}words in {form['word']}, tags in {form['tag']}"
        read = ", ".join(["the words", *(f"column {number}" for number in report["columns"])])
        if left_out := ", ".join(map(str, report["unhelpful_columns"])):
            read += f" alone, which score at least as well on dev as with column {left_out}"
        yield f"{'reads':<18}{read}"
        if "encoder" in report:
            yield f"{'encoder':<18}{report['encoder']}"
        if "dev" in report:
            yield from score_lines("dev", report["dev"])
        if "dev_from_words" in report:
            yield next(score_lines("from words alone", report["dev_from_words"]))
        yield f"{'seconds':<18}{report['seconds']:.1f}"

    def describe_scores(self, name: str, scores: TagScores) -> Iterator[str]:
        yield from score_lines(name, scores)
        yield from confusion_lines(scores["confusions"])


@dataclass(frozen=True)
class TaggingTask(FileTask[TaggingSettings]):
    name = "tagging"
    settings_type = TaggingSettings
    noun = "sentences"
    metrics = ("accuracy", "f1")
    method_version = 2

    segmenter: Callable[[], Segmenter] = Segmenter  # a model's task gives that of its tagger
    form: FileForm | None = None  # and that of its training file
    by_position: bool = False  # and says whether it is from before models remembered a form

    @property
    def _choice(self) -> ColumnChoice:
        is_remembered = "columns" in self.remembered
        return ColumnChoice(self.settings.columns, is_remembered, self.form, self.by_position)

    def _read_columns(self, path: Path, answers: bool) -> ColumnFile:
        with reading_file(path):
            return read_columns(path, self._choice.header_names(), self.paths.encoding, answers)

    def read(self, path: Path, answers: bool) -> list[TaggingSentence]:
        return sentences_of(self._read_columns(path, answers), self._choice, answers)

    def fit(self, data: TrainingData) -> TaggingModel:
        train, dev = data.train, data.dev
        tagger, known = self.settings.new_tagger(), _known_values({"train": train, "dev": dev})
        prose = self.settings.unlabelled
        if prose and not Path(prose).is_file():
            raise InputError(f"There is no file {prose}; check the path.")
        unlabelled = [read_verbatim(Path(prose))] if prose else None
        with as_input_error():
            dev_pair = ([sentence.tokens for sentence in dev], _tags(dev)) if dev else None
            X = [sentence.tokens for sentence in train]
            tagger.fit(X, _tags(train), dev=dev_pair, unlabelled=unlabelled, hooks=self.hooks(data))
        first = tagger.chains_[0]
        numbers = [place + 1 for place in train[0].origin.columns.others]
        report: TaggingReport = {
            "task": self.name,
            "sentences": len(train),
            "tokens": sum(len(sentence.words) for sentence in train),
            "tags": len(known.tags),
            "scheme": tagger.scheme_,
            "features": len(first.svm.model_.vocabulary_),
            "file": train[0].origin.form,
            "columns": numbers if first.columns else [],
            "unhelpful_columns": [] if first.columns else numbers,
            **tagger.fit_.report(),  # type: ignore[typeddict-item]
            "seconds": time.perf_counter() - data.began,
        }
        if encoder := tagger.encoder_:
            report["encoder"] = f"{encoder.name}, layer {encoder.layer}"
        elif prose:
            report["encoder"] = f"none; {tagger.encoder} tagged {Path(prose).name} for it"
        model = TaggingModel(self, tagger, report)
        if dev:
            report["dev"] = model.score(dev)
        if dev and first.columns:
            from_words = tagger.chains_[-1].tag(
                [s.columns for s in dev], tagger.scheme_, cached=True
            )
            report["dev_from_words"] = tag_scores(_tags(dev), from_words, tagger.scheme_)
        return model

    def load(self, saved: SavedModel) -> TaggingModel:
        tagger = unpack_tagger(saved).set_params(device=self.settings.device)
        task = replace(self, by_position=saved.entries["format_version"] == 1)
        return TaggingModel(task, tagger, saved.entries["report"])

    def learners(self, splits: Splits, flip: float) -> tuple[list[Part], object]:
        """The features are computed once, here, for all the runs."""
        known, gold = _known_values(splits), {split: _tags(splits[split]) for split in splits}
        columns = {split: [sentence.columns for sentence in splits[split]] for split in splits}
        scheme = scheme_of(gold["train"], self.settings.scheme)
        if self.settings.unlabelled:
            raise InputError("A study trains on labelled sentences alone; leave out unlabelled.")
        words = [sentence.words for sentence in splits["train"]]
        with as_input_error():
            vectors = ScaledVectors.learned(words, self.settings.new_tagger())
        encoding, X = TagEncoding.learned(columns.pop("train"), len(known.others), scheme, vectors)
        encoding.chain(gold["train"], scheme)  # refuses bad tags before any run starts
        scored = {split: (encoding.inputs(columns[split]), gold[split]) for split in columns}
        learner = partial(_learner, self.settings, encoding, (X, gold["train"]), scored, flip)
        clusters = {split: sentence_of_tokens(gold[split]) for split in scored}
        return [Part(learner, clusters=clusters)], vectors and vectors.record.checksum

    def read_prose(self, path: Path) -> list[TaggingSentence]:
        return read_prose(path, self.segmenter())

    def input_key(self, example: TaggingSentence) -> Hashable:
        return tuple(example.words)

    def content(self, example: TaggingSentence) -> object:
        return example.words, example.others, example.tags

    @classmethod
    def check_saved(cls, saved: SavedModel) -> None:
        check_tagger(saved)

    @classmethod
    def recognises(cls, path: Path) -> bool:
        return looks_tagged(path)

    def inspect(self, path: Path) -> tuple[TaggedFileReport, Iterable[str]]:
        return inspect_tagged_file(self._read_columns(path, answers=True), self._choice)


def _tags(sentences: Sequence[TaggingSentence]) -> Tags:
    return [sentence.tags for sentence in sentences]


def _known_values(splits: Splits) -> KnownValues:
    """Collect the values of train, and check that the other splits have its tags and columns."""
    with as_input_error():
        known = KnownValues.of([s.columns for s in splits["train"]], _tags(splits["train"]))
    for split, sentences in splits.items():
        if split == "train" or not sentences:
            continue
        _check_same_tags(known, sentences)
        ours, theirs = (s.origin.form for s in (splits["train"][0], sentences[0]))
        if ours["tag"] != theirs["tag"] and ours | {"tag": theirs["tag"]} == theirs:
            raise InputError(
                f"The train file seems to have its tags in column {ours['tag']}, and the {split} "
                f"file in column {theirs['tag']}; name the column with --column tag=NUMBER."
            )
        if not known.are_in([sentence.columns for sentence in sentences]):
            raise InputError(
                f"The {split} file lacks the columns that the train file has between its words and "
                "its tags; add them, or leave them out of training with --column feature=none."
            )
    return known


def _check_same_tags(known: KnownValues, sentences: Sequence[TaggingSentence]) -> None:
    """A score against another kind of tag would be near 0, and mean nothing."""
    if tag := known.foreign_tag(_tags(sentences)):
        origin = sentences[0].origin
        raise InputError(
            f"No tag of {origin.file.path if origin else 'these sentences'}, such as {tag!r:.40}, "
            "occurs in training; name the column with --column tag=NUMBER."
        )
    tags = set(chain(*_tags(sentences)))
    ours, theirs = spelling_of(known.tags), spelling_of(tags)
    if ours != theirs and marks_typed_spans(known.tags) and marks_typed_spans(tags):
        raise InputError(f"These tags are spelled as {theirs}; spell them as in training, {ours}.")


def _learner(
    settings: TaggingSettings,
    encoding: TagEncoding,
    train: tuple[list[Any], Tags],
    scored: Mapping[str, tuple[list[Any], Tags]],
    flip: float,
    seed: int,
) -> TagLearner:
    """Make the learner of one run, in which the share `flip` of the tokens have another tag."""
    X, y = train
    if flip:
        tags = iter(flip_labels(list(chain(*y)), flip, seed).tolist())
        y = [list(islice(tags, len(sentence))) for sentence in y]
    tagger = settings.changed(seed=seed, n_jobs=1).new_tagger()
    return TagLearner(tagger, encoding, {"train": (X, y), **scored}, credit_tokens=True)
