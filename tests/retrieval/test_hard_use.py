"""Forks, foreign paths and a vocabulary that outgrows Lucene's buffer. Each needs its own Java."""

import os
import subprocess
import sys

import pytest

_START = """
import multiprocessing, pathlib, sys, uuid
from retrieval import Index, build_index, small
small.MOST_CHARACTERS = 0  # so that Java searches
notes, out = pathlib.Path("notes.txt"), pathlib.Path(sys.argv[1])
notes.write_text("Iron rusts in the damp air.")
"""


def run(program, folder, name="index", **environment):
    words = [sys.executable, "-c", _START + program, name]
    done = subprocess.run(
        words, cwd=folder, env=os.environ | environment, capture_output=True, text=True, timeout=200
    )
    assert done.returncode == 0, done.stderr
    return done.stdout + done.stderr


def test_a_forked_child_is_told_to_spawn(tmp_path):
    program = """
build_index(notes, out)
fork = multiprocessing.get_context("fork")
child = fork.Process(target=Index(out).search, args=([uuid.uuid4().hex],))
child.start()
child.join()
"""
    assert 'get_context("spawn")' in run(program, tmp_path)


@pytest.mark.parametrize("locale", ["C", "C.UTF-8"])
def test_an_index_under_a_path_that_is_not_ascii(tmp_path, locale):
    program = """
build_index(notes, out)
print(Index(out).search([f"iron {uuid.uuid4().hex}"])[0][0].text)
"""
    assert "Iron rusts" in run(
        program, tmp_path, "\u00e9t\u00e9 \u65e5\U0001f4da/index", LC_ALL=locale
    )
    assert len(list(tmp_path.iterdir())) == 2


def test_more_distinct_words_than_the_heap_holds(tmp_path):
    """With the heap and the buffers at an eighth of their sizes."""
    program = """
from retrieval.lucene import folder, java
java._OPTIONS = (*java._OPTIONS, f"-Xmx{java._HEAP // 8}m")
lines = (" ".join(f"w{k}x{j}" for j in range(100)) + "." for k in range(16_000))
notes.write_text("\\n".join(lines))
folder._BUFFER //= 8
print(build_index(notes, out, format="sentences")["sections"])
folder._BUFFER = 2048
try:
    build_index(notes, out, format="sentences")
except MemoryError as error:
    print(error)
"""
    assert "16000\nJava has used up its heap" in run(program, tmp_path)
