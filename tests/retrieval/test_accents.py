"""Accents do not count in a search, and hits keep them."""

import json
from dataclasses import replace

import pytest

import qa_lab
from qa_data.language import stem, unaccented
from retrieval import Index, build_index, small
from retrieval.lucene.java import java

TEXTS = {
    "café": "The café sells buns.",
    "plain": "A naive fiancee sang.",
    "Łódź": "Straße und Œuvre. Cloth came from Łódź. Wool came too.",
    "unit": "An atom spans one Å.",
    "greek": "Το νερό βράζει.",  # noqa: RUF001
    "work": "काम",
    "less": "कम",
    "rice": "ข้าว",
    "white": "ขาว",
    "gas": "ガス",
    "dregs": "カス",
    "my": "мой",
    "mine": "мои",
}


@pytest.fixture(scope="module", params=["small", "large"])
def index(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("accents")
    rows = [json.dumps({"id": name, "contents": text}) for name, text in TEXTS.items()]
    (folder / "c.jsonl").write_text("\n".join(rows))
    build_index(folder / "c.jsonl", folder / "i")
    if request.param == "large":
        (folder / "i" / small.FILE).unlink()
    return Index(folder / "i")


@pytest.mark.parametrize("unit", ["sections", "sentences"])
def test_a_word_is_found_with_or_without_its_accents(index, unit):
    sought = dict.fromkeys(["cafe", "CAFÉS", "cafe\u0301"], "café")
    sought |= {"naïve": "plain", "fiancée": "plain", "Å": "unit", "νερο": "greek"}
    found = index.search(list(sought), unit=unit)
    assert [[hit.text for hit in hits] for hits in found] == [[TEXTS[k]] for k in sought.values()]


@pytest.mark.parametrize("unit", ["sections", "sentences"])
def test_marks_that_make_letters_count(index, unit):
    words = list(TEXTS.values())[5:]
    assert list(map(unaccented, words)) == words
    assert [[h.text for h in hits] for hits in index.search(words, unit=unit)] == [
        [word] for word in words
    ]


def test_hits_keep_their_text_and_place(index):
    first, second = (hits[0] for hits in index.search(["strasse", "lodz"], unit="sentences"))
    assert (first.text, second.text) == ("Straße und Œuvre.", "Cloth came from Łódź.")
    assert index.sections_of([second])[0].text[second.start :].startswith(second.text)


def test_spellings_share_their_rarity_and_add_their_weights(index):
    assert index.idf(["fiancée"]) == index.idf(["fiancee"])
    both, double = index.scores([[{"cafe": 1, "café": 1}], [{"cafe": 2}]])
    assert both == double != []


def test_a_unit_that_is_opened_alone_ignores_accents_too(index):
    found = Index(index.folder / "sections").search(["café", "cafe"])
    assert [hits[0].text for hits in found] == [TEXTS["café"]] * 2


def test_pyserinis_index_keeps_its_accents(tmp_path):
    options = ["-input", "", "-collection", "JsonCollection", "-threads", "1", "-storeRaw"]
    indexer = java("io.anserini.index.SimpleIndexer")([*options, "-index", str(tmp_path)])
    indexer.addRawDocument(json.dumps({"id": "d1", "contents": TEXTS["café"]}))
    indexer.close()
    assert list(map(len, Index(tmp_path).search(["café", "cafe"]))) == [1, 0]


def test_stems_have_no_accents():
    assert {stem(word) for word in ("cafe", "Cafés", "cafe\u0301")} == {"cafe"}


def test_a_question_is_answered_whichever_side_has_the_accents(tmp_path):
    facts = ["Zoë runs the café.", "Andre runs the creche.", "Björn runs the château."]
    (tmp_path / "a.txt").write_text("\n\n".join(facts), "utf-8")
    build_index(tmp_path / "a.txt", tmp_path / "i")
    questions = [
        qa_lab.Question(id=k, question=f"Who runs the {k}?", options=("Zoe", "André", "Bjorn"))
        for k in ("cafe", "crèche", "chateau")
    ]
    model = qa_lab.load("default", features="lexical", index=tmp_path / "i")
    assert [p.answer for p in model.predict(questions)] == ["Zoe", "André", "Bjorn"]
    passage = " ".join(facts)
    why = qa_lab.load("default", features="lexical").explain(replace(questions[0], passage=passage))
    links = {link.word: link.aligned_to for link in why.chosen.alignment}
    assert (links["Zoe"], links["cafe"]) == ("Zoë", "café")
