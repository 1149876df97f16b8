"""The reader tier, with a small reader in place of the default."""

import pytest
import torch

import qa_lab
from alignment import Language, prepare
from alignment.evidence import item_of
from alignment.evidence.snippet_source import snippet_around
from alignment.features import find_evidence
from alignment.text import TIERS
from latent_svm.pretrained import folders, models
from lsvm.cli import main
from qa_data.corpus import sentence_spans
from qa_data.pretrained import (
    DEFAULT_READER,
    Reader,
    readers,
    sentence_models,
    vectors,
)
from qa_lab import QUESTION_TASKS
from qa_lab.tasks import task_type
from retrieval import Index, build_index
from tests.qa_lab.test_explanations import ASK, check
from tests.retrieval.textbook import write_book, write_questions

SMALL, BASE = "google/flan-t5-small", "google/flan-t5-base"  # the first is often wrong
OPTIONS = ("figs", "a kite")
pytestmark = pytest.mark.filterwarnings("ignore:The model was trained with")


@pytest.fixture(scope="module")
def few(sample, tmp_path_factory):
    path = tmp_path_factory.mktemp("few") / "few.jsonl"
    path.write_text("".join(sample.read_text("utf-8").splitlines(True)[:24]), "utf-8")
    return path


@pytest.fixture(scope="module")
def book(tmp_path_factory):
    folder = tmp_path_factory.mktemp("book")
    build_index(write_book(folder / "book.md"), folder / "index")
    return folder / "index", write_questions(folder / "exam.jsonl")


@pytest.fixture
def prompts(monkeypatch):
    seen, read = [], Reader.read
    monkeypatch.setattr(Reader, "read", lambda self, some: seen.extend(some) or read(self, some))
    return seen


def test_the_tier_trains_under_a_curriculum_is_saved_and_explains(few, tmp_path):
    settings = {"features": "reader", "reader": SMALL, "curriculum": "spl-mixed", "steps": 3}
    model = qa_lab.train("custom", few, folds=2, sure_lead=0, **settings)
    model.save(tmp_path / "m")
    questions, again = qa_lab.read_questions(few)[:4], qa_lab.load(tmp_path / "m")
    assert again.predict(questions) == model.predict(questions)
    assert all(check(again, question).shares["reader.first-snippet"] for question in questions)


def test_the_reader_is_asked_only_where_the_cheap_model_is_unsure(prompts):
    model = qa_lab.load("default", features="reader", reader=SMALL)
    passage = "Ida bought a blue kite at the harbor. Tom was glad. Ann wept."
    plain, reworded = (
        qa_lab.Question(id="q", passage=passage, question=question, options=options)
        for question, options in (
            ("What did Ida buy at the harbor?", ("a blue kite", "some figs")),
            ("How did Tom feel?", ("happy", "angry")),
        )
    )
    assert [p.answer for p in model.predict([plain, reworded])] == ["a blue kite", "happy"]
    assert {prompt.question for prompt in prompts} == {reworded.question}
    assert [
        any(name.startswith("reader.") for name in check(model, q).shares)
        for q in (plain, reworded)
    ] == [False, True]


@pytest.mark.parametrize(
    ("question", "options", "asked", "shown"),
    [
        ("What didn't Ida buy?", ("figs", "a kite"), "What did Ida buy?", None),
        ("Ida bought all of these EXCEPT:", ("figs", "a kite"), "Ida bought all of these:", None),
        ("Which is false?", ("figs", "a kite"), "Which is true?", None),
        ("Why did Ida not swim?", ("figs", "a kite"), "Why did Ida not swim?", None),
        (
            "___ bought ___.",
            ("Ida; figs", "figs; Ida"),
            "Which is true?",
            ["Ida bought figs.", "figs bought Ida."],
        ),
    ],
)
def test_what_the_reader_is_shown(question, options, asked, shown, few, prompts):
    model = qa_lab.train("custom", few, model="reader", reader=SMALL)
    filler = " ".join(f"Invoice {k} was filed on time." for k in range(300))
    passage = f"{filler} Ida bought a kite. {filler}"
    prompts.clear()
    model.predict([qa_lab.Question(id="q", passage=passage, question=question, options=options)])
    assert (prompts[0].question, prompts[0].options) == (asked, shown or list(options))
    assert "Ida bought a kite." in prompts[0].evidence
    assert len(prompts[0].evidence.split()) < 520


def test_the_baselines_read_the_evidence_or_do_not(book, prompts):
    index, exam = book
    for name, reads in (("reader", True), ("reader-without-evidence", False)):
        prompts.clear()
        model = qa_lab.train("custom", exam, index=index, model=name, reader=BASE)
        assert all(bool(prompt.evidence) == reads for prompt in prompts)
        assert (model.report["accuracy"]["train"] == 1) == reads
        assert bool(model.predict(qa_lab.read_questions(exam)[:1])[0].evidence) == reads


@pytest.mark.parametrize("tier", TIERS)
def test_each_tier_comes_with_weights_for_passages_and_for_documents(tier, book, sample):
    own = {"features": tier, "reader": BASE if tier == "reader" else None}
    for index, file in ((None, sample), book):
        model, questions = qa_lab.load("default", index, **own), qa_lab.read_questions(file)[:3]
        assert model.settings.features == tier
        for question in questions:
            why = check(model, question)
            assert (why.answer, why.abstained) == (question.options[question.answer], False)


def test_the_commands_choose_among_the_weights(lsvm, refused, saved, capsys, tmp_path):
    (story := tmp_path / "s.txt").write_text("Ida purchased a kite.")
    words = ("ask", "default", *ASK, "--passage", str(story))
    assert main(list(words)) == 0
    assert "--features reader" in capsys.readouterr().err
    assert lsvm(*words, "--features", "reader", "--reader", SMALL)["answer"] == "a kite"
    assert "use lexical, linguistic" in refused(*words, "--features", "best")
    assert "reader tier" in refused(*words, "--features", "lexical", "--reader", SMALL)
    assert "leave out --features" in refused("eval", saved, "--features", "reader")


def test_every_pretrained_model_is_put_on_the_device_asked_for(
    monkeypatch, sample, refused, tmp_path
):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    words = ("train", "custom", "--data", sample, "--out", tmp_path / "m", "--device", "cuda")
    for tier in TIERS[1:]:
        assert "no cuda device" in refused(*words, "--features", tier, "--reader", SMALL)
    devices = []

    def on_the_cpu(folder, kind, device, precise=False):
        devices.append((kind, device))
        return models.model_in(folder, kind, "cpu", precise)

    monkeypatch.setenv("LSVM_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: True)
    for module in (sentence_models, vectors, "qa_data.pretrained.readers"):
        monkeypatch.setattr(f"{getattr(module, '__name__', module)}.model_in", on_the_cpu)
    # The cross-encoder needs a sentence to judge, and the reader is asked only when in doubt.
    asked = [
        qa_lab.Question(id=passage, passage=passage, question="Who sang?", options=("Bo", "Cy"))
        for passage in ("Bo sang.", "Al ran.")
    ]
    qa_lab.load("default", features="entailment", device="mps").predict(asked)
    qa_lab.load("default", features="reader", reader=SMALL, device="mps").predict(asked)
    assert {device for _, device in devices} == {"mps"}
    assert len(set(devices)) == 3


@pytest.mark.parametrize(
    ("text", "found", "kept"),
    [
        (
            "Rain fell. Marx wrote. He lived in London. Snow fell.",
            "London",
            "Marx wrote. He lived in London.",
        ),
        (
            "Rain fell. Marx wrote. He lived in London. Snow fell.",
            "wrote",
            "Marx wrote. He lived in London.",
        ),
        ("Marx wrote.\nHe lived in London.", "London", "He lived in London."),
        (
            "Rain fell.\nanomie\na lack of norms\nrole\na part to play",
            "norms",
            "anomie\na lack of norms",
        ),
        (
            "Rain fell.\nAnomie:\nA lack of norms.\nSnow fell.",
            "Anomie",
            "Anomie:\nA lack of norms.",
        ),
        (
            "anomie: a state. Norms are lacking. Snow fell.",
            "lacking",
            "anomie: a state. Norms are lacking.",
        ),
    ],
)
def test_a_sentence_keeps_what_it_rests_on(text, found, kept):
    spans = sentence_spans(text)
    around = snippet_around(
        text, spans, next(k for k, (a, b) in enumerate(spans) if found in text[a:b])
    )
    assert text[spans[around[0]][0] : spans[around[-1]][1]] == kept


def test_the_evidence_is_a_whole_snippet_at_its_place_in_the_section(tmp_path):
    text = "Quarries are loud. Pumice forms in eruptions. It floats on the sea. Chalk is soft."
    (tmp_path / "rocks.md").write_text(f"# Rocks\n\n{text}\n")
    build_index(tmp_path / "rocks.md", tmp_path / "i")
    index = Index(tmp_path / "i")
    [section] = index.sections_of(index.search(["chalk"], 1, "sentences")[0])
    assert (section.title, section.text) == ("Rocks", text)
    model = qa_lab.load("default", tmp_path / "i", features="reader", reader=SMALL)
    asked = qa_lab.Question(id="q", question="Which rock floats?", options=("chalk", "pumice"))
    first = check(model, asked).chosen.evidence[0]
    assert (
        first.text
        == text[first.start : first.end]
        == "Pumice forms in eruptions. It floats on the sea."
    )


def test_a_reader_that_has_seen_the_science_exams_is_named(book):
    with pytest.warns(UserWarning, match="trained on ARC"):
        qa_lab.train("science", book[1], index=book[0], model="reader", reader=SMALL)


@pytest.mark.parametrize("given", [{"features": "reader"}, {"model": "reader-without-evidence"}])
def test_the_science_exams_have_a_reader_that_has_not_seen_them(given):
    assert (
        task_type("science", QUESTION_TASKS).settings_from(given).reader
        == "HuggingFaceTB/SmolLM2-360M"
    )
    assert task_type("custom", QUESTION_TASKS).settings_from(given).reader == DEFAULT_READER


def test_a_passage_that_does_not_fit_keeps_its_best_sentence(monkeypatch):
    """Its 500 words take over 1,024 tokens, and the best of them stand near the end."""
    shown, run = [], Reader._first_logits_in_int8
    monkeypatch.setattr(
        Reader, "_first_logits_in_int8", lambda r, ids, w: shown.extend(ids) or run(r, ids, w)
    )
    filler = " ".join(f"Invoice qzx{k}jvk{k}wq was filed." for k in range(45))
    passage = f"{filler} {filler} Ida bought a kite. Zed slept."
    asked = qa_lab.Question(id="q", passage=passage, question="What did Ida buy?", options=OPTIONS)
    own = Language.of("reader", reader=SMALL, device="cpu")
    find_evidence([item_of(asked, None)], own, (), None)
    text = models.tokenizer_in(own.reader.folder).decode(shown[0])
    assert 1020 <= len(shown[0]) <= 1024
    assert "Ida bought a kite." in text and "Zed" not in text


def test_features_are_computed_anew_under_another_runtime(prompts, monkeypatch):
    asked = qa_lab.Question(id="q", passage="Bo got figs.", question="What?", options=OPTIONS)

    def readings():
        prompts.clear()
        prepare([asked], Language.of("reader", reader=SMALL))
        return len(prompts)

    assert [readings(), readings()] == [1, 0]
    installed = folders.version
    monkeypatch.setattr(folders, "version", lambda name: f"{installed(name)}.1")
    monkeypatch.setattr(readers, "CONVERTED", set())  # which spares a second conversion
    assert readings() == 1
