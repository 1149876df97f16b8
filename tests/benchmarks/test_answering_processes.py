"""Lexical answers from a textbook in new processes, against release 0.2.0.

Each side searches its own index, with their kernels compiled and their caches empty. The ratios are
printed by CPU time and by the clock, which means something only on a quiet machine.
"""

import json
import os
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pytest

import qa_lab
from tests.benchmarks.textbooks import NAMES

ROOT, RELEASE, TURNS = Path(__file__).parents[2], "11528d7", 3
ANSWER = """
import json, sys, time
import qa_lab
questions = [qa_lab.Question(**fields) for fields in json.loads(sys.argv[2])]
model = qa_lab.load("default", sys.argv[1], features="lexical")
model.predict(questions[:4])
cpu, clock = time.process_time(), time.perf_counter()
model.predict(questions[4:])
print(time.process_time() - cpu, time.perf_counter() - clock)
"""


def run(library, *words):
    """Return a process's output, and its seconds of CPU and by the clock."""

    def now():
        return np.array([sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]), time.monotonic()])

    with tempfile.TemporaryDirectory() as cache:
        settings = {"PYTHONPATH": str(library), "LSVM_CACHE": cache, "PYTHONDONTWRITEBYTECODE": ""}
        command, began = [sys.executable, *map(str, words)], now()
        output = subprocess.check_output(command, cwd=library, env=os.environ | settings)
        return output, now() - began


def ask(library, index, question):
    options = (word for option in question.options for word in ("--option", option))
    words = ("--index", index, "--features", "lexical", "--question", question.question, *options)
    return run(library, "-m", "lsvm", "ask", "default", *words)[1]


@pytest.fixture(scope="module", params=NAMES)
def book(request, release, data, tmp_path_factory):
    """The book's questions, and each side's library and index, the release's first."""
    folder = data / "textbooks" / request.param
    questions = qa_lab.read_questions(folder / "exam.jsonl")
    sides = [(library, tmp_path_factory.mktemp("book") / "index") for library in (release, ROOT)]
    for library, index in sides:
        run(library, "-m", "lsvm", "index", (folder / "book").absolute(), "--out", index)
        ask(library, index, questions[-1])  # compiles
    return questions, sides


def reported(what, theirs, ours):
    """Print both sides' figures, and return our ratio by CPU time."""
    for k, timer in enumerate(("CPU time", "the clock")):
        ratio = ours[k] / theirs[k]
        print(f"\n{what}, by {timer}: {ours[k]:.2f} against {theirs[k]:.2f}, {ratio:.2f} times")
    return ours[0] / theirs[0]


def test_lexical_rate_against_the_release(book):
    questions, sides = book
    asked = [{"id": q.id, "question": q.question, "options": q.options} for q in questions[:64]]
    turns = [
        [
            run(library, "-c", ANSWER, index, json.dumps(asked))[0].split()
            for library, index in sides
        ]
        for _ in range(TURNS)
    ]
    rates = (len(asked) - 4) / np.array(turns, dtype=float).min(axis=0)
    assert reported("questions a second", *rates) >= 3


def test_first_answer_against_the_release(book):
    questions, sides = book
    seconds = [[ask(*side, question) for side in sides] for question in questions[:TURNS]]
    assert reported("seconds to a first answer", *np.median(seconds, axis=0)) <= 0.5
