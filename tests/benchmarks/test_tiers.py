"""The entailment tier in cross-validation, and how fast each tier answers new questions."""

import time

import pytest

import qa_lab
from alignment.text.language import TIERS
from qa_data.runtime import cache_folder
from qa_lab.multiple_choice.indexes import index_of
from tests.benchmarks.textbooks import books
from tests.benchmarks.timing import process

# Questions a second. They depend on the machine, so these are about half of the docs' figures.
LEAST_RATES = {
    "mctest": {"lexical": 22, "linguistic": 5, "entailment": 0.45, "reader": 0.4},
    "science": {"lexical": 3, "linguistic": 0.6, "entailment": 0.15, "reader": 0.2},
    "textbook": {"lexical": 5, "linguistic": 1, "entailment": 0.3, "reader": 0.3},
}


def trained(task, data, **options):
    corpus = data / "science/corpus" if task == "science" else ()
    return qa_lab.train(task, data / task, corpus=corpus, **options)


@pytest.mark.parametrize(("task", "target"), [("mctest", 0.79), ("science", 0.64)])
def test_entailment_against_the_cross_encoder_alone(task, target, data):
    ours, alone = (
        trained(task, data, folds=5, **settings).report["cross_validation"]
        for settings in ({"features": "entailment"}, {"model": "cross-encoder"})
    )
    print(f"\n{task}: {ours['accuracy']:.3f}, alone {alone['accuracy']:.3f}; {ours['calibration']}")
    assert ours["accuracy"] >= max(target, alone["accuracy"])


def questions_and_index(task, data):
    if task == "textbook":
        book = books(data)[1]
        return book.questions, book.index.folder
    index = index_of([str(data / "science/corpus")], None, -1) if task == "science" else None
    return qa_lab.read_split(task, "dev", data / task), index and index.folder


@pytest.mark.parametrize("tier", TIERS)
@pytest.mark.parametrize("task", LEAST_RATES)
def test_questions_a_second(task, tier, data, tmp_path, monkeypatch):
    """With nothing cached, once the libraries are loaded."""
    questions, index = questions_and_index(task, data)
    (tmp_path / "int8").symlink_to(cache_folder() / "int8")
    monkeypatch.setenv("LSVM_CACHE", str(tmp_path))
    model, timed = (
        qa_lab.load("default", index, features=tier),
        questions[4 : 64 if tier in TIERS[:2] else 34],
    )
    model.predict(questions[:4])
    began = time.perf_counter()
    model.predict(timed)
    rate = len(timed) / (time.perf_counter() - began)
    print(f"\n{task}, {tier}: {rate:.1f} questions a second")
    assert rate >= LEAST_RATES[task][tier]


def test_first_answer_from_a_large_index(data, tmp_path, monkeypatch):
    """A new process and a new question, three times."""
    questions, index = questions_and_index("science", data)
    monkeypatch.setenv("LSVM_CACHE", str(tmp_path))
    monkeypatch.setenv("LSVM_TIER", "lexical")
    seconds = []
    for question in questions[:3]:
        options = (word for option in question.options for word in ("--option", option))
        words = ("ask", "default", "--index", index, "--question", question.question, *options)
        seconds.append(process("-m", "lsvm", *words)[0])
    print(f"\n{', '.join(f'{s:.1f}' for s in seconds)} s")
    assert min(seconds) < 12
