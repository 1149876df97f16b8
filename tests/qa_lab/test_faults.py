"""Kills, full disks, rival processes and closed pipes."""

import errno
import os
import sqlite3
import subprocess
import sys
from pathlib import Path

import pytest

import qa_lab
from lsvm.cli import main
from qa_data.runtime import Cache
from qa_lab.multiple_choice.indexes import index_of
from retrieval import Index, build_index
from tests.retrieval.textbook import write_book

# Dies, with no clean-up, just before its n-th rename.
DIES = """
import os, sys, qa_lab, retrieval
left = [int(sys.argv[1])]
def hook(event, arguments):
    if event == "os.rename" and "work" in str(arguments[0]):
        left[0] -= 1
        left[0] or os._exit(9)
sys.addaudithook(hook)
"""


@pytest.mark.parametrize("renames", [1, 2])
def test_a_kill_while_saving_leaves_the_earlier_model(renames, saved, tmp_path):
    out = tmp_path / "work"
    qa_lab.load(saved).save(out)
    code = DIES + "qa_lab.load('default').save(sys.argv[2])"
    assert subprocess.run([sys.executable, "-c", code, str(renames), out]).returncode == 9
    assert qa_lab.load(out).report == qa_lab.load(saved).report
    for path in out.rglob("*"):
        os.utime(path, (0, 0))
    qa_lab.load("default").save(out)
    assert sorted(path.name for path in tmp_path.rglob("*")) == ["arrays.npz", "model.json", "work"]


def test_a_kill_while_indexing_leaves_the_earlier_index(tmp_path):
    build_index(write_book(tmp_path / "book.md"), out := tmp_path / "work")
    (other := tmp_path / "other.txt").write_text("Owls hoot in the dark.")
    code = DIES + "retrieval.build_index(*sys.argv[2:])"
    assert subprocess.run([sys.executable, "-c", code, "2", other, out]).returncode == 9
    assert "Helium" in Index(out).search(["balloons"])[0][0].text


def test_a_full_disk_leaves_the_earlier_model(saved, sample, tmp_path, monkeypatch, capsys):
    def full(path, *_, **__):
        raise OSError(errno.ENOSPC, "No space left on device", str(path))

    qa_lab.load(saved).save(tmp_path / "m")
    monkeypatch.setattr(Path, "write_text", full)
    words = ["train", "custom", "--data", str(sample), "--features", "lexical", "--seed", "1"]
    assert main([*words, "--out", str(tmp_path / "m")]) == 1
    assert "No space left" in capsys.readouterr().err
    assert qa_lab.load(tmp_path / "m").settings.seed == 0
    assert [path.name for path in tmp_path.iterdir()] == ["m"]


def test_two_processes_fill_one_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("LSVM_CACHE", str(tmp_path))
    code = (
        "import sys; from qa_data.runtime import Cache\n"
        "keys = [str(k) for k in range(20000)][::int(sys.argv[1])]\n"
        "found = Cache('c').get(keys, lambda some: map(str.encode, some), '')\n"
        "assert found == [*map(str.encode, keys)]"
    )
    rivals = [subprocess.Popen([sys.executable, "-c", code, step]) for step in ("1", "-1")]
    assert [rival.wait() for rival in rivals] == [0, 0]
    assert Cache("c").get(["0", "19999"], None, "") == [b"0", b"19999"]


@pytest.mark.parametrize("part", ["index.json", "sentences/*.tim"])
def test_a_damaged_index_in_the_cache_is_rebuilt(part, tmp_path):
    corpus = [str(write_book(tmp_path / "book.md"))]
    first = index_of(corpus, None, 1)
    whole = (path := next(first.folder.glob(part))).read_bytes()
    path.write_bytes(whole[:-20])
    assert index_of(corpus, None, 1).digest == first.digest
    assert abs(path.stat().st_size - len(whole)) < 5


def test_a_cache_with_any_damaged_header_is_rebuilt(tmp_path, monkeypatch):
    monkeypatch.setenv("LSVM_CACHE", str(tmp_path))

    def get(text):
        return Cache("c").get([text], lambda some: map(str.encode, some), "")

    get("a")
    whole = (path := tmp_path / "c.v1.sqlite").read_bytes()
    for at in (*range(16, 60), *range(3990, 4096, 3)):
        for byte in (b"\x09", b"\xff"):
            path.write_bytes(whole[:at] + byte + whole[at + 1 :])
            assert get("b") == [b"b"]


def test_a_full_disk_leaves_the_cache_and_the_index(tmp_path, monkeypatch):
    def full(*_, **__):
        raise OSError(errno.ENOSPC, "No space left on device")

    def small(*words, **options):
        database = connect(*words, **options)
        database.execute("PRAGMA max_page_count = 4")
        return database

    build_index(write_book(tmp_path / "book.md"), tmp_path / "i")
    before, connect = Index(tmp_path / "i").digest, sqlite3.connect
    with monkeypatch.context() as patch, pytest.raises(OSError, match="No space"):
        patch.setattr("retrieval.building.write_manifest", full)
        build_index(tmp_path / "book.md", tmp_path / "i", format="sentences")
    assert Index(tmp_path / "i").digest == before
    monkeypatch.setenv("LSVM_CACHE", str(tmp_path))
    monkeypatch.setattr(sqlite3, "connect", small)
    Cache("c").get(["a"], lambda _: [b"a"], "")
    with pytest.raises(qa_lab.InputError, match="disk is full"):
        Cache("c").get(["b"], lambda _: [b"b" * 99_999], "")
    assert Cache("c").get(["a"], None, "") == [b"a"]


def test_a_closed_pipe_ends_quietly(sample):
    words = [sys.executable, "-m", "lsvm", "check", sample]
    with subprocess.Popen(words, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.close()
        assert process.stderr.read() == b""
