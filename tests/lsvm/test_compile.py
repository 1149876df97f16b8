"""After `lsvm compile`, no built-in model compiles again."""

import json
import subprocess
import sys

import numpy as np
from numba.core.caching import NullCache

from latent_svm.kernels.jit import inner
from tests.lsvm.unrehearsed import ROOT


def test_the_rehearsals_miss_no_kernel_and_no_type():
    command = [sys.executable, "-m", "tests.lsvm.unrehearsed"]
    found = json.loads(subprocess.check_output(command, cwd=ROOT))
    assert found.pop("kernels") > 150
    assert found == {"unreached": [], "anew": [], "unkept": []}


def multiply():
    inner(np.ones(2), np.ones(2))


def test_what_the_command_compiles_is_kept(lsvm, tmp_path, monkeypatch):
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path))
    monkeypatch.setattr("lsvm.rehearsals.rehearsals", lambda: [multiply])
    assert lsvm("compile")["compiled"] == ["latent_svm.kernels.jit.inner"]
    assert lsvm("compile")["compiled"] == []


def test_it_refuses_to_compile_what_cannot_be_kept(refused, monkeypatch):
    monkeypatch.setattr(inner, "_cache", NullCache())
    assert "NUMBA_CACHE_DIR" in refused("compile")
