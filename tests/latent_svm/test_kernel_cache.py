"""Kept machine code is used when it is right, and only then."""

import importlib
import io
import pickle
import sys
from functools import partial

import pytest

from latent_svm.kernels import cache

OURS = """
from typing import NamedTuple
from latent_svm.kernels import kernel
from upgraded_constants import STEP

class Pair(NamedTuple):
    first: int
    second: int

@kernel
def inner(x, factor=2):
    return x * factor + STEP
"""
THEIRS = """
import upgraded_kernels
from latent_svm.kernels import kernel
from upgraded_kernels import Pair, inner

@kernel
def by_name(pair):
    return inner(pair.first)

@kernel
def by_module(pair):
    return upgraded_kernels.inner(pair.first)
"""
SOURCES = {"upgraded_constants": "STEP = 1", "upgraded_kernels": OURS, "upgraded_user": THEIRS}


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Import the three files anew. Gives a kernel's result, and whether it came from the cache."""
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    monkeypatch.setattr("numba.config.CACHE_DIR", "")
    for name, source in SOURCES.items():
        (tmp_path / f"{name}.py").write_text(source)

    def run(name="by_name", first=10):
        importlib.invalidate_caches()
        module = importlib.import_module("upgraded_user")
        function = getattr(module, name)
        try:
            result = function(module.Pair(first=first, second=first * 2))
        finally:
            for name in SOURCES:
                del sys.modules[name]
        return result, bool(function.stats.cache_hits)

    return run


@pytest.mark.parametrize("caller", ["by_name", "by_module"])
@pytest.mark.parametrize(
    ("file", "old", "new", "expected"),
    [
        ("kernels", "+ STEP", "- STEP", (19, False)),
        ("kernels", "factor=2", "factor=3", (31, False)),
        ("kernels", "first: int\n    second: int", "second: int\n    first: int", (21, False)),
        ("constants", "1", "5", (25, False)),
        ("constants", "1", "1\nUNUSED = 2", (21, True)),
    ],
)
def test_a_change_in_another_file(run, tmp_path, caller, file, old, new, expected):
    run = partial(run, caller)
    assert [run(), run()] == [(21, False), (21, True)]
    path = tmp_path / f"upgraded_{file}.py"
    path.write_text(path.read_text().replace(old, new))
    assert [run(), run()] == [expected, (expected[0], True)]


def with_a_flipped_bit(content):
    middle = len(content) // 2
    return content[:middle] + bytes([content[middle] ^ 1]) + content[middle + 1 :]


@pytest.mark.parametrize(
    "damage",
    [
        lambda content: b"",
        lambda content: content[:-9],
        lambda content: bytes(len(content)),
        lambda content: pickle.dumps((1, 2)),
        with_a_flipped_bit,
    ],
)
def test_a_damaged_entry_is_rebuilt(run, tmp_path, damage):
    run()
    for path in tmp_path.rglob("*.nbc"):
        path.write_bytes(damage(path.read_bytes()))
    assert [run(), run()] == [(21, False), (21, True)]


def test_the_code_of_another_signature_is_not_run(run, tmp_path):
    run(first=10)
    (whole,) = tmp_path.rglob("*by_name*.nbc")
    run(first=0.25)
    (fraction,) = set(tmp_path.rglob("*by_name*.nbc")) - {whole}
    fraction.write_bytes(whole.read_bytes())
    assert run(first=0.25) == (1.5, False)


def test_a_cache_that_cannot_be_written_costs_only_time(run, monkeypatch):
    def full(*_):
        raise OSError("No space left on device")

    monkeypatch.setattr("os.replace", full)
    assert [run(), run()] == [(21, False), (21, False)]


class Terminal(io.StringIO):
    def isatty(self):
        return True


class Notebook(io.StringIO):
    __module__ = "ipykernel.iostream"


@pytest.mark.parametrize(("stream", "notices"), [(Terminal, 1), (Notebook, 1), (io.StringIO, 0)])
def test_a_person_is_told_of_compiling_once(run, monkeypatch, stream, notices):
    monkeypatch.setattr(sys, "stderr", stream())
    cache._say_once.cache_clear()
    run(first=10), run(first=0.25)
    cache._say_once.cache_clear()  # as in a new process, which finds the code
    run(first=10)
    assert sys.stderr.getvalue().count("This happens once") == notices
