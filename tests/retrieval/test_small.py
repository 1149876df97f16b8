"""The analyser and the search that need no Java, against Lucene's own."""

import json
import pickle
import random
import shutil
import subprocess
import sys

import pytest

from qa_data import InputError
from retrieval import Index, build_index, small
from retrieval.lucene import is_whole
from retrieval.lucene.analyser import terms_by_java, terms_of
from retrieval.lucene.java import java, using_java
from tests.qa_data.test_stemming import DOCS, english_and_made_up_words


@pytest.fixture(scope="module")
def indexes(tmp_path_factory):
    """The manual's index, with its copy and without."""
    folder = tmp_path_factory.mktemp("manual")
    build_index(sorted(DOCS.glob("reference/*.md")), folder / "small")
    shutil.copytree(folder / "small", folder / "large")
    (folder / "large" / small.FILE).unlink()
    return Index(folder / "small"), Index(folder / "large")


def test_words_are_analysed_as_by_java():
    text = " ".join(english_and_made_up_words(30_000))
    assert terms_of(text) == terms_by_java(text)


def test_marks_and_other_alphabets_are_analysed_as_by_java():
    rng = random.Random(0)
    rare = [*map(chr, range(1, 0x400)), *"\u2013\u2014\u201c\u201d\u2026\u202f\u65e5", "x" * 200]
    text = "".join(
        rng.choice(rare if rng.random() < 0.1 else "aSs\u00e919_.,:;'\u2018\u2019-\n   ")
        for _ in range(40_000)
    )
    assert terms_of(text) == terms_by_java(text)


@pytest.mark.parametrize("unit", ["sections", "sentences"])
def test_hits_and_scores_are_lucenes(indexes, unit):
    rng, words = random.Random(0), (DOCS / "reference/answerer.md").read_text("utf-8").split()

    def clause():
        return {w: rng.choice([0, 0.01, 0.577, 1]) for w in rng.sample(words, rng.randint(1, 9))}

    queries = [[clause() for _ in range(rng.randint(1, 2))] for _ in range(200)]
    ours, theirs = (index.search(queries, 7, unit) for index in indexes)
    assert sum(map(len, ours)) > 700
    assert ours == theirs
    assert indexes[0].scores(queries, 3, unit) == indexes[1].scores(queries, 3, unit)


def test_rarities_and_sections_are_lucenes(indexes):
    words = ["the", "snippet", "zebra", "hits", "n't", "1,000", "Lucene's index"]
    [hits] = indexes[0].search(["option"], 30, "sentences")
    ours, theirs = ((index.idf(words), index.sections_of(hits)) for index in indexes)
    assert ours == theirs


def test_a_small_index_starts_no_java(indexes):
    code = "import sys, retrieval as r; print(len(r.Index(sys.argv[1]).search(['snippet'], 2)[0]))"
    command = [sys.executable, "-c", code + "; print('jnius' in sys.modules)", indexes[0].folder]
    assert subprocess.check_output(command, text=True).split() == ["2", "False"]


@pytest.mark.parametrize("harm", [lambda b: b[: len(b) // 2], lambda b: b[:999] + b"?" + b[1000:]])
def test_a_damaged_copy_is_named(indexes, harm, tmp_path):
    out = shutil.copytree(indexes[0].folder, tmp_path / "i")
    (out / small.FILE).write_bytes(harm((out / small.FILE).read_bytes()))
    assert not is_whole(out)
    with pytest.raises(InputError, match="is damaged"):
        Index(out).search(["snippet"])


def test_a_copy_is_refused_once_pyserini_has_added_a_document(indexes, tmp_path):
    out = shutil.copytree(indexes[0].folder, tmp_path / "i")
    with using_java(RuntimeError):
        indexer = java("io.anserini.index.SimpleIndexer")(str(out / "sections"), True)
        indexer.addRawDocument(json.dumps({"id": "new", "contents": "Cats purr."}))
        indexer.close()
    with pytest.raises(InputError, match="have changed since it was built"):
        Index(out).search(["cat"])


def test_a_copy_is_refused_under_another_index(indexes, tmp_path):
    out = shutil.copytree(indexes[0].folder, tmp_path / "i")
    shutil.copytree(DOCS.parent / "tests/stored/format1/index", out, dirs_exist_ok=True)
    with pytest.raises(InputError, match="have changed since it was built"):
        Index(out).search(["copper"])


def test_an_index_in_use_can_be_sent_to_a_worker(indexes):
    for index in indexes:
        hits = index.search(["snippet"])
        assert pickle.loads(pickle.dumps(index)).search(["snippet"]) == hits


def test_a_large_index_gets_no_copy(tmp_path, monkeypatch):
    monkeypatch.setattr(small, "MOST_CHARACTERS", 20)
    rows = [json.dumps({"contents": text}) for text in ("The owls hunt.", "The bats fly.")]
    (tmp_path / "c.jsonl").write_text("\n".join(rows))
    build_index(tmp_path / "c.jsonl", tmp_path / "i")
    assert not (tmp_path / "i" / small.FILE).exists()
    assert Index(tmp_path / "i").search(["bat"])[0][0].text == "The bats fly."
