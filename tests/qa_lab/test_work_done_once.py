"""A question's evidence is gathered once, and compared with its options once."""

import gc
import subprocess
import sys
from collections import Counter

import pytest

import qa_lab
from alignment.evidence import IndexSource, SnippetSource
from alignment.features import comparing
from latent_svm.solver import BACKENDS
from lsvm.cli import main
from qa_lab.settings import SOLVERS
from retrieval import build_index
from tests.retrieval.textbook import write_book

QUESTION, OPTIONS = "What floats on the sea?", ("granite", "pumice", "all of the above")


@pytest.fixture(scope="module")
def index(tmp_path_factory):
    folder = tmp_path_factory.mktemp("book")
    build_index(write_book(folder / "book.md"), folder / "index")
    return folder / "index"


@pytest.fixture
def calls(monkeypatch, tmp_path):
    """Counts the calls, from an empty cache."""
    monkeypatch.setenv("LSVM_CACHE", str(tmp_path / "cache"))
    counts = Counter()

    def count(owner, method, name):
        original = getattr(owner, method)
        monkeypatch.setattr(owner, method, lambda *a: counts.update([name]) or original(*a))

    count(IndexSource, "documents", "gathered")
    count(SnippetSource, "shared_documents", "gathered")
    count(comparing._Comparer, "compare", "compared")
    return counts


def test_ask_gathers_and_compares_once(index, calls, capsys):
    options = [word for option in OPTIONS for word in ("--option", option)]
    words = [
        "ask",
        "default",
        "--index",
        str(index),
        "--features",
        "lexical",
        "--question",
        QUESTION,
    ]
    assert main([*words, *options]) == 0
    assert "Pumice floats on the sea." in capsys.readouterr().out
    assert calls == {"gathered": 1, "compared": 1}


def test_ask_imports_no_slow_library_that_it_does_not_need(index):
    words = ["ask", "default", "--index", index, "--features", "lexical"]
    words += ["--question", f"Dr. Lee sails. {QUESTION}", "--option", "pumise", "--option", "gold"]
    code = "import sys, lsvm; assert lsvm.main() == 0; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code, *words], text=True).split()
    assert {"jnius", "nltk", "pandas", "scipy.optimize", "sklearn"}.isdisjoint(loaded)
    assert tuple(BACKENDS) == SOLVERS


def test_a_prediction_leaves_the_garbage_collector_as_it_was(index):
    before, model = gc.get_threshold(), qa_lab.load("default", index, features="lexical")
    model.predict([qa_lab.Question(id="q", question=QUESTION, options=OPTIONS)])
    assert gc.get_threshold() == before


def test_a_prediction_gathers_once_and_compares_only_what_the_cache_lacks(index, calls):
    model = qa_lab.load("default", index, features="lexical")
    question = qa_lab.Question(id="q", question=QUESTION, options=OPTIONS)
    first = model.predict([question])
    assert calls == {"gathered": 1, "compared": 1}
    assert model.predict([question]) == first
    assert calls == {"gathered": 2, "compared": 1}


@pytest.mark.filterwarnings("ignore:The model was trained with")
def test_the_reader_takes_the_evidence_of_the_cheap_model(index, calls):
    model = qa_lab.load("default", index, features="reader", reader="google/flan-t5-small")
    model.answerer.settings = model.answerer.settings.changed(sure_lead=0)  # it is always asked
    question = qa_lab.Question(id="q", question=QUESTION, options=OPTIONS)
    explanation = model.explain(question)
    assert "reader.first-snippet" in explanation.shares
    assert calls == {"gathered": 1, "compared": 2}  # once by each of the two models
