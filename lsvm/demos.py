"""What `lsvm demo` runs on the bundled samples. Each demo gives its result, and that as text."""

import logging
from dataclasses import asdict
from importlib.resources import as_file, files
from typing import Any

import qa_lab
from latent_svm.segmenter import Segmenter
from lsvm.tasks.tagged_files import TaggingSentence
from lsvm.tasks.tagging import TaggingTask
from qa_lab.reports import accuracy_line
from qa_lab.tasks import DataPaths

_SAMPLES = files("qa_lab") / "sample"
_NEW_SENTENCE = "Maren Holt, a director of Willow Bank, flew to Port Isling on Monday."
_log = logging.getLogger("qa_lab")


def questions_demo(features: str) -> tuple[dict[str, Any], list[str]]:
    _log.info("Training on the bundled sample of model-written stories.")
    with as_file(_SAMPLES / "stories.jsonl") as path:
        model = qa_lab.train("custom", path, features=features)
        held_out = qa_lab.read_split("custom", "test", path)
    question, prediction = held_out[0], model.predict(held_out[:1])[0]
    scores, right = model.evaluate(held_out), prediction.choice == question.answer
    verdict = f"{'right' if right else 'wrong'}, confidence {prediction.confidence:.0%}"
    lines = [
        *model.describe_training(),
        "",
        accuracy_line("Held-out accuracy", scores),
        "",
        f"Question: {question.question}",
        f"Options:  {' | '.join(question.options)}",
        f"Answer:   {prediction.answer} ({verdict})",
        *(f"Evidence: {evidence.text}" for evidence in prediction.evidence),
    ]
    asked = {"question": question.question, "options": question.options, "right": right}
    return {**scores, "training": model.report, "example": asdict(prediction) | asked}, lines


def tagging_demo() -> tuple[dict[str, Any], list[str]]:
    _log.info("Training on the bundled sample of model-written sentences.")
    with as_file(_SAMPLES / "names.train.conll") as path:
        model = TaggingTask.of(DataPaths.of(path), {}).train()
    with as_file(_SAMPLES / "names.test.conll") as path:
        scores = model.evaluate(model.read_questions(path))
    words = Segmenter().split(_NEW_SENTENCE)[0].words
    (example,) = model.json_lines(model.predict([TaggingSentence("new", words)]))
    lines = [*model.describe_training(), "", *model.describe_scores("held out", scores)]
    lines += ["", _NEW_SENTENCE, *(f"  {e['type']:<5}{e['text']}" for e in example["entities"])]
    return {**scores, "training": model.report, "example": example}, lines
