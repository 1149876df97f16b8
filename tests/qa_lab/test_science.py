import runpy
import shutil
import sys
from pathlib import Path

import pytest

import qa_lab
from qa_data.runtime import cache_folder
from retrieval import Index, build_index
from tests.retrieval.textbook import write_book, write_questions

LEXICAL = ("--features", "lexical")


@pytest.fixture
def files(tmp_path):
    return write_questions(tmp_path / "exam.jsonl"), write_book(tmp_path / "docs" / "book.md")


@pytest.mark.parametrize(
    "settings",
    [{}, {"retrieve": "sections"}, {"model": "bm25"}, {"curriculum": "fixed+ee"}],
    ids=str,
)
def test_answers_name_their_document_and_section(settings, files, tmp_path):
    exam, book = files
    qa_lab.train("science", exam, corpus=book, features="lexical", **settings).save(tmp_path / "m")
    model, dev = qa_lab.load(tmp_path / "m"), qa_lab.read_split("science", "dev", exam)
    result, prediction = model.evaluate(dev), model.predict(dev)[2]
    assert (result["accuracy"], list(result["by_category"])) == (1, ["grade 3", "grade 4"])
    [evidence] = [e for e in prediction.evidence if e.text == "Pumice floats on the sea."]
    assert (evidence.source, evidence.section) == ("book.md", "Rocks")
    [[section]] = model.answerer.index.search(["pumice"])
    assert section.text[evidence.start : evidence.end] == evidence.text
    unknown = qa_lab.Question(id="q", question="What eats bamboo?", options=("pandas", "eels"))
    [guess] = model.predict([unknown])
    assert (guess.evidence, guess.abstained, prediction.abstained) == ([], True, False)


def test_own_questions_are_answered_from_snippets(files, tmp_path):
    exam, book = files
    qa_lab.train("custom", exam, corpus=book, features="lexical").save(tmp_path / "m")
    model = qa_lab.load(tmp_path / "m")
    assert model.settings.retrieve == "snippets"
    assert "retrieval.option-in-section" in model.answerer.names
    unknown = qa_lab.Question(id="q", question="What eats bamboo?", options=("pandas", "eels"))
    known, guess = model.predict([qa_lab.read_questions(exam)[0], unknown])
    assert (known.answer, known.abstained, guess.abstained) == ("Copper", False, True)
    with pytest.raises(qa_lab.InputError, match="bm25 takes no snippets"):
        qa_lab.train("custom", exam, corpus=book, model="bm25", retrieve="snippets")


def test_an_index_of_sections_alone_still_gives_sentences(files, tmp_path):
    exam, book = files
    build_index(book, tmp_path / "i")
    model = qa_lab.train("custom", exam, index=tmp_path / "i" / "sections", features="lexical")
    assert Index(tmp_path / "i" / "sections").units == ("sections",)
    assert model.report["accuracy"] == {"train": 1, "dev": 1}


def test_index_search_and_a_model_that_finds_its_index(lsvm, refused, files, tmp_path):
    (exam, book), home = files, tmp_path / "home"
    assert lsvm("index", book.parent, "--out", home / "i")["sentences"] == 12
    assert lsvm("search", home / "i", "damp iron", "--top", 1)["hits"][0]["title"] == "Metals"
    train = ("train", "custom", "--data", exam, "--out", home / "m", *LEXICAL)
    assert "--index" in refused(*train)
    lsvm(*train, "--index", home / "i")

    moved = home.rename(tmp_path / "moved")
    (home / "i").mkdir(parents=True)
    assert lsvm("eval", moved / "m")["accuracy"] == 1
    shutil.rmtree(home)
    other = (moved / "i").rename(tmp_path / "other")
    assert "no longer at" in refused("eval", moved / "m")
    predictions = lsvm("predict", moved / "m", exam, "--index", other)["predictions"]
    assert predictions[0]["answer"] == "Copper"
    book.write_text("Tin conducts electricity too.")
    build_index(book, moved / "i")
    with pytest.warns(UserWarning, match="has changed"):
        qa_lab.load(moved / "m")


def test_an_index_lost_from_the_cache_is_rebuilt(files, tmp_path):
    exam, book = files
    qa_lab.train("custom", exam, corpus=book, features="lexical").save(tmp_path / "m")
    shutil.rmtree(cache_folder() / "indexes")
    assert qa_lab.load(tmp_path / "m").evaluate(qa_lab.read_questions(exam))["accuracy"] == 1


def test_passages_and_an_index_together(files, sample, saved, tmp_path):
    exam, book = files
    both = tmp_path / "both.jsonl"
    both.write_text(exam.read_text() + sample.read_text())
    model = qa_lab.train("custom", both, corpus=book, index=tmp_path / "i", features="lexical")
    assert model.report["evidence"] == ["index", "passage"]
    assert model.evaluate(qa_lab.read_questions(exam))["accuracy"] == 1
    with pytest.warns(UserWarning, match="learned no question with evidence from its index"):
        qa_lab.load(saved, tmp_path / "i").predict(qa_lab.read_questions(exam))


def test_the_script_on_real_questions_and_a_real_textbook(data, tmp_path, monkeypatch, capsys):
    exams = shutil.copytree(data / "science/elementary-feb2016", tmp_path / "exams")
    [train] = exams.glob("*-[Tt]rain.tsv")
    train.chmod(0o644)
    train.write_bytes(b"".join(train.read_bytes().splitlines(True)[:100]))  # to be quick
    book = data / "science/corpus/ck12/CK-12-Life-Science-For-Middle-School.tsv.gz"
    words = ["--data", exams, "--corpus", book, "--split", "dev"]
    monkeypatch.setattr(sys, "argv", ["train_science.py", *map(str, words), *LEXICAL])
    runpy.run_path(Path(__file__).parents[2] / "scripts/train_science.py", run_name="__main__")
    lines = capsys.readouterr().out.splitlines()
    assert [line.partition(" accuracy")[0] for line in lines] == [
        "dev",
        *(f"grade {k}" for k in "345"),
    ]
    assert float(lines[0].split()[2].rstrip("%")) > 30
