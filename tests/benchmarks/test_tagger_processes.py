"""Whole processes that train and use a tagger of Spanish names, against those of release 0.2.0.

Times are CPU seconds.
"""

import json
import os
import subprocess
import sys
from functools import cache
from typing import NamedTuple

import pytest

from tests.benchmarks.timing import ROOT

TEXT = "El Banco de la Plata abre en Madrid."

# A child's peak memory starts at its parent's, so a small process stands in between.
MEASURE = """
import resource, subprocess, sys
subprocess.run([sys.executable, *sys.argv[1:]], check=True)
used = resource.getrusage(resource.RUSAGE_CHILDREN)
print(used.ru_utime + used.ru_stime, used.ru_maxrss / (1e6 if sys.platform == "darwin" else 976.6))
"""
FIRST_SENTENCE = """
import sys, time
from latent_svm import Tagger
imported = time.process_time()
assert Tagger.load(sys.argv[1]).entities([sys.argv[2]])[0]
print(imported, time.process_time() - imported)
"""
TOKENS_A_SECOND = """
import sys, time
from latent_svm import Tagger
from latent_svm.io import read_tagged
tagger, X = Tagger.load(sys.argv[1]), [s.words for s in read_tagged(sys.argv[2])]
for tag in (tagger.predict, lambda X: [tagger.predict([words]) for words in X]):
    tag(X[:600])
    began = time.process_time()
    tag(X)
    print(sum(map(len, X)) / (time.process_time() - began))
"""


class Run(NamedTuple):
    output: str
    seconds: float
    megabytes: float


def run(library, *words, **environment):
    settings = os.environ | {"PYTHONPATH": str(library), "OMP_NUM_THREADS": "1"} | environment
    command = [sys.executable, "-c", MEASURE, *map(str, words)]
    *lines, last = subprocess.check_output(
        command, cwd=library, env=settings, text=True
    ).splitlines()
    return Run("\n".join(lines), *map(float, last.split()))


def train(library, file, out, *options):
    return run(library, "-m", "lsvm", "train", "tagging", "--data", file, "--out", out, *options)


def spanish(data, part):
    return data / f"structured/conll2002/esp.{part}.gz"


@pytest.fixture(scope="module")
def trained(release, data, tmp_path_factory):
    """Give a side's folder and run, by whether it has dev. A smaller fit compiles the kernels."""

    @cache
    def compile_kernels(library):
        train(library, spanish(data, "testa"), tmp_path_factory.mktemp("small"))

    @cache
    def of(library, with_dev):
        compile_kernels(library)
        out, options = (
            tmp_path_factory.mktemp("tagger"),
            ["--dev", spanish(data, "testa")] * with_dev,
        )
        return out, train(library, spanish(data, "train"), out, *options)

    return of


@pytest.mark.parametrize("with_dev", [True, False], ids=["dev", "held_out"])
def test_training(release, data, trained, with_dev):
    results = []
    for name, library in (("0.2.0", release), ("now", ROOT)):
        out, training = trained(library, with_dev)
        scores = run(ROOT, "-m", "lsvm", "eval", out, "--data", spanish(data, "testa"), "--json")
        results.append((training.seconds, f1 := 100 * json.loads(scores.output)["f1"]))
        print(f"\n{name}: {training.seconds:.1f} s, {training.megabytes:.0f} MB, F1 {f1:.2f}")
    (their_seconds, their_f1), (seconds, f1) = results
    print(f"ratio {seconds / their_seconds:.2f}")
    assert f1 >= their_f1 - 0.5
    assert seconds <= their_seconds / 3


def test_the_first_sentence_with_no_compiled_kernel(release, trained, tmp_path):
    (text := tmp_path / "text.txt").write_text(TEXT)
    runs = []
    for name, library in (("0.2.0", release), ("now", ROOT)):
        words = ("-m", "lsvm", "predict", trained(library, True)[0], text, "--text")
        runs.append(done := run(library, *words, NUMBA_CACHE_DIR=str(tmp_path / name)))
        print(f"\n{name}: lsvm predict takes {done.seconds:.1f} s and {done.megabytes:.0f} MB")
        done = run(library, "-c", "from latent_svm import Chain, LatentSSVM")
        print(f"importing the estimator takes {done.seconds:.1f} s and {done.megabytes:.0f} MB")
    model = trained(ROOT, True)[0]
    done = run(ROOT, "-c", FIRST_SENTENCE, model, TEXT, NUMBA_CACHE_DIR=str(tmp_path / "empty"))
    imported, seconds = map(float, done.output.split())
    print(f"Tagger: {imported:.2f} s to import, then {seconds:.2f} s, in {done.megabytes:.0f} MB")
    assert seconds <= min(1, imported)
    assert runs[1].seconds <= runs[0].seconds / 3
    assert runs[1].megabytes <= runs[0].megabytes


def test_a_batch_is_quicker_than_a_sentence_a_call(data, trained):
    done = run(ROOT, "-c", TOKENS_A_SECOND, trained(ROOT, True)[0], spanish(data, "testa"))
    batch, singly = map(float, done.output.split())
    print(f"\ntokens a second: {batch:,.0f} in a batch, {singly:,.0f} a sentence a call")
    assert batch >= singly
