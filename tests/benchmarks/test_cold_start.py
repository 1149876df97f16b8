"""Whole processes with no compiled kernel, against those of release 0.2.0. Needs Linux or macOS."""

import os
import resource
import subprocess
import sys
import time

import numpy as np
import pytest

from tests.benchmarks.timing import ROOT

START = """
import time
import numpy as np
from latent_svm import Chain, LatentSSVM, Multiclass
rng = np.random.default_rng(0)
tags = rng.choice(list("ABCD"), size=(50, 6)).tolist()
sentences = [[{"w": f"{t}{rng.integers(3)}", "n": str(rng.integers(9))} for t in s] for s in tags]
rows = rng.normal(size=(150, 10))
began = np.array([time.process_time(), time.perf_counter()])
"""
END = "\nprint(*([time.process_time(), time.perf_counter()] - began))"
FITS = {
    "chain": "LatentSSVM(Chain()).fit(sentences, tags)",
    "multiclass": "LatentSSVM(Multiclass()).fit(rows, rows[:, :3].argmax(axis=1))",
}


def cold(library, folder, *words):
    """Give a process's CPU seconds, its seconds by the clock, and what it printed."""
    caches = {"NUMBA_CACHE_DIR": str(folder / "kernels"), "LSVM_CACHE": str(folder / "cache")}
    settings = os.environ | caches | {"PYTHONPATH": str(library), "OMP_NUM_THREADS": "1"}

    def clocks():
        return np.array([sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]), time.time()])

    began = clocks()
    printed = subprocess.check_output([sys.executable, *words], cwd=library, env=settings)
    return clocks() - began, printed


def ratios(name, theirs, ours):
    shown = [
        f"{a:.1f} s then, {b:.1f} s now, {b / a:.2f}" for a, b in zip(theirs, ours, strict=True)
    ]
    print(f"\n{name}: CPU {shown[0]}; by the clock {shown[1]}")
    return ours / theirs


@pytest.mark.parametrize("model", FITS)
def test_the_first_fit(release, tmp_path, model):
    code = START + FITS[model] + END
    runs = [cold(side, tmp_path / side.name, "-c", code) for side in (release, ROOT)]
    whole, _ = ratios(f"{model}, the process", *(seconds for seconds, _ in runs))
    fit, _ = ratios(f"{model}, the fit", *(np.array(out.split(), float) for _, out in runs))
    assert fit <= 0.5
    assert whole <= 0.6


def test_the_demo(release, tmp_path):
    runs = [cold(side, tmp_path / side.name, "-m", "lsvm", "demo")[0] for side in (release, ROOT)]
    assert ratios("lsvm demo", *runs)[0] <= 0.6


def test_compiling_everything(tmp_path):
    (cpu, clock), _ = cold(ROOT, tmp_path, "-m", "lsvm", "compile")
    (_, again), printed = cold(ROOT, tmp_path, "-m", "lsvm", "compile")
    print(f"\nlsvm compile: CPU {cpu:.0f} s, by the clock {clock:.0f} s, and then {again:.0f} s")
    assert printed == b"All is compiled.\n"
