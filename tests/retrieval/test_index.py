import json
import math
import shutil
import subprocess
import sys
import time
import warnings
from concurrent.futures import ThreadPoolExecutor

import pytest

from qa_data import InputError
from retrieval import Index, build_index, small
from retrieval.lucene.java import java
from tests.retrieval.textbook import FACTS, write_book


def opened(folder, size):
    """Without its copy, an index is searched by Lucene, as a large one is."""
    if size == "large":
        (folder / small.FILE).unlink()
    return Index(folder)


@pytest.fixture(scope="module", params=["small", "large"])
def index(tmp_path_factory, request):
    folder = tmp_path_factory.mktemp("retrieval")
    build_index(write_book(folder / "book.md"), folder / "index")
    return opened(folder / "index", request.param)


def lines(path, rows):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


def test_sections_and_sentences_are_both_found(index):
    [[section]], [[sentence]] = (index.search(["Balloon"], unit=u) for u in index.units)
    assert (section.title, section.source, section.page) == ("Gases", "book.md", None)
    assert sentence.text == "Helium lifts party balloons."
    assert section.text[sentence.start :].startswith(sentence.text)


def test_scores_are_bm25(tmp_path):
    texts = ["cat cat dog", "cat fish", "bird"]
    build_index(lines(tmp_path / "c.jsonl", [{"contents": t} for t in texts]), tmp_path / "i")
    idf = math.log(1 + 1.5 / 2.5)
    expected = [idf * tf / (tf + 0.9 * (0.6 + 0.4 * size / 2)) for tf, size in ((2, 3), (1, 2))]
    [hits] = Index(tmp_path / "i").search(["cats"])
    assert [hit.score for hit in hits] == pytest.approx(expected)


def test_clauses_must_each_match(index):
    queries = [
        [{"copper": 1, "iron": 1}, {"damp": 1}],
        [{"copper": 1}, {"zinc": 1}],
        [{}, {"neon": 1}],
    ]
    found = index.search(queries, unit="sentences")
    assert [[hit.text[:4] for hit in hits] for hits in found] == [["Iron"], [], ["Neon"]]


def test_awkward_queries_in_one_batch(index):
    long = " ".join(f"word{k}" for k in range(5000)) + " pumice"
    syntax = 'title:(+pumice AND -"x"~2) OR [* TO \\ /[/ ^ \0 \ud83d'
    found = index.search(["", "the of and", "zebra", syntax, long], unit="sentences")
    assert [[hit.text[:6] for hit in hits] for hits in found] == [[], [], [], *[["Pumice"]] * 2]


def test_a_query_of_5000_known_terms(tmp_path):
    words = " ".join(f"w{k}" for k in range(5000))
    build_index(lines(tmp_path / "c.jsonl", [{"contents": words}]), tmp_path / "i")
    assert len(Index(tmp_path / "i").search([words])[0]) == 1


@pytest.fixture(scope="module", params=["small", "large"])
def wordy(tmp_path_factory, request):
    """Its texts have the words w0 to w1099, w1 to w16384 in several sections, and "rare"."""
    folder = tmp_path_factory.mktemp("wordy")
    texts = [" ".join(f"w{k}" for k in some) for some in (range(1100), range(1, 16_385))]
    records = [{"id": str(k), "contents": text} for k, text in enumerate([*texts, "rare"])]
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".* does not look like English")
        build_index(lines(folder / "c.jsonl", records), folder / "i")
    return opened(folder / "i", request.param)


@pytest.mark.parametrize("count", [300, 600, 1100])
def test_every_term_of_many_clauses_counts(wordy, count):
    clauses = [{f"w{k}": 1, "rare": 1} for k in range(count)]
    [hits] = wordy.search([clauses])
    assert [hit.text[:4] for hit in hits] == ["rare", "w0 w"]
    [[alone]] = wordy.scores(["rare"])
    assert hits[0].score == pytest.approx(count * alone, rel=1e-4)
    assert wordy.search([[*clauses, {"absent": 1}]]) == [[]]


def test_a_query_past_the_limit_is_refused(wordy):
    words = [f"w{k}" for k in range(16_385)]
    [hits] = wordy.search([" ".join(words[1:])])
    assert {word for hit in hits for word in hit.text.split()} == set(words)
    with pytest.raises(InputError, match="16,385 terms that the index holds"):
        wordy.search([" ".join(words)])


@pytest.mark.parametrize("weight", [-1, math.nan, math.inf, 1e39, "2"])
def test_a_bad_weight_is_not_blamed_on_the_index(index, weight):
    with pytest.raises(InputError, match="The weight of 'iron'"):
        index.search([[{"iron": weight}]])


def test_a_clause_outside_a_list_is_refused(index):
    with pytest.raises(InputError, match="a list of mappings"):
        index.search([{"iron": 1}])


def test_results_do_not_depend_on_threads(index):
    def subjects(threads):
        queries = [f"{predicate} filler{threads}x{k}" for k in range(20) for *_, predicate in FACTS]
        found = Index(index.folder, threads).search(queries, 1, "sentences")
        return [hits[0].text.split()[0] for hits in found]

    with ThreadPoolExecutor(3) as pool:
        assert list(pool.map(subjects, (1, 2, 8))) == [[s for _, s, _ in FACTS] * 20] * 3


@pytest.mark.parametrize("index", ["large"], indirect=True)
def test_a_cached_search_starts_no_java_and_a_fresh_one_is_silent(index):
    code = "import sys, retrieval as r; r.Index(sys.argv[1]).search(['slate roof'])"
    command = [sys.executable, "-c", code + "; print('jnius' in sys.modules)", index.folder]
    runs = [subprocess.run(command, capture_output=True, text=True) for _ in range(2)]
    assert [(run.stdout, run.stderr) for run in runs] == [("True\n", ""), ("False\n", "")]


def test_duplicates_are_dropped_and_repeated_ids_lose_nothing(tmp_path):
    texts = [("a", "red fox"), ("a", "red hen"), ("b", "red  fox"), ("c", " - ")]
    file = lines(tmp_path / "c.jsonl", [{"id": name, "contents": text} for name, text in texts])
    report = build_index(file, tmp_path / "i")
    assert [report[k] for k in ("sections", "duplicates", "empty", "repeated_ids")] == [2, 1, 1, 1]
    [hits] = Index(tmp_path / "i").search(["red"])
    assert [(hit.id, hit.text) for hit in hits] == [("a", "red fox"), ("a~1", "red hen")]


def test_an_unreadable_file_among_good_ones_is_named(tmp_path):
    write_book(tmp_path / "docs" / "book.md")
    (tmp_path / "docs" / "cut.txt.gz").write_bytes(b"\x1f\x8b\x08")
    with pytest.warns(UserWarning, match=r"cut\.txt\.gz is damaged"):
        report = build_index(tmp_path / "docs", tmp_path / "i")
    assert (report["sections"], len(report["unreadable"])) == (3, 1)
    with pytest.raises(InputError, match="damaged"):
        build_index(tmp_path / "docs" / "cut.txt.gz", tmp_path / "i")
    with pytest.raises(InputError, match="not replaced"):
        build_index(tmp_path / "docs" / "book.md", tmp_path / "docs")
    assert Index(tmp_path / "i").search(["neon"])[0]


@pytest.mark.parametrize("index", ["small"], indirect=True)
def test_a_killed_build_leaves_the_old_index_whole(index, tmp_path):
    out = shutil.copytree(index.folder, tmp_path / "i")
    (tmp_path / "big.txt").write_text("".join(f"Line {k} is here.\n" for k in range(400_000)))
    command = [sys.executable, "-m", "lsvm", "index", tmp_path / "big.txt", "--out", out]
    with subprocess.Popen(command) as build:
        while not any(out.glob(".*.part/sentences/_*")) and build.poll() is None:
            time.sleep(0.02)
        build.kill()
    assert build.returncode != 0
    assert Index(out).search(["granite, never asked before"])[0][0].title == "Rocks"


@pytest.mark.parametrize("stored", ["-storeRaw", "-storeContents", "-storePositions"])
def test_pyserinis_own_index(stored, tmp_path):
    options = ["-input", "", "-collection", "JsonCollection", "-threads", "1", stored]
    indexer = java("io.anserini.index.SimpleIndexer")([*options, "-index", str(tmp_path)])
    indexer.addRawDocument(json.dumps({"id": "d1", "contents": "Owls hunt. Bats fly."}))
    indexer.close()
    if stored == "-storePositions":
        with pytest.raises(InputError, match="stores no text"):
            Index(tmp_path).search(["owl"])
        return
    [[hit]] = Index(tmp_path).search(["owl"])
    assert (hit.source, hit.text) == ("d1", "Owls hunt. Bats fly.")
    with pytest.raises(InputError, match="only sections"):
        Index(tmp_path).search(["owl"], unit="sentences")


@pytest.mark.parametrize("index", ["large"], indirect=True)
def test_missing_damaged_and_newer_indexes_are_named(index, tmp_path):
    with pytest.raises(InputError, match="no index at"):
        Index(tmp_path)
    out = shutil.copytree(index.folder, tmp_path / "i")
    next((out / "sections").glob("*.si")).write_bytes(b"cut")
    with pytest.raises(InputError, match="is damaged"):
        Index(out).search(["chalk, of a damaged index"])
    head = json.loads((out / "index.json").read_text())
    (out / "index.json").write_text(json.dumps(head | {"format_version": 99}))
    with pytest.raises(InputError, match="newer"):
        Index(out)
