"""The default start, against plain CCCP as release 0.2.0 ran it, once and from ten starts.

Each problem's fits are kept in build/latent-starts, so a run can be resumed. Delete that folder to
measure again. The starts were tuned on seeds from 100 on.
"""

import json
import os
import subprocess
import sys

import numpy as np
import pytest

from tests.benchmarks.latent_problems import PROBLEMS, digits, fit
from tests.benchmarks.timing import ROOT

SEEDS = range(5)
KEPT = ROOT / "build/latent-starts"
TIE = 1.002  # each objective is known only to within tol


def fits(library, *words):
    settings = {"PYTHONPATH": f"{library}{os.pathsep}{ROOT}", "OMP_NUM_THREADS": "1"}
    command = [sys.executable, "-m", "tests.benchmarks.latent_problems", *map(str, words)]
    return json.loads(subprocess.check_output(command, cwd=library, env=os.environ | settings))


def measured(release, data, name, seed):
    file = KEPT / f"{name} {seed}.json"
    if not file.exists():
        plain = fits(release, data, name, seed, "default", "ten")
        ours = fits(ROOT, data, name, seed, "default", "true")
        file.write_text(json.dumps({"plain": plain["default"], "ten": plain["ten"]} | ours))
    return json.loads(file.read_text())


@pytest.mark.parametrize("name", PROBLEMS)
def test_latent_starts(release, data, name):
    runs = [measured(release, data, name, seed) for seed in SEEDS]

    def each(kind, measure):
        return np.array([run[kind][measure] for run in runs])

    ratios = each("default", "objective") / each("ten", "objective")
    time = each("default", "seconds").sum() / each("ten", "seconds").sum()
    cells = [
        f"{each(kind, 'objective').mean():.4g}, {100 * each(kind, 'score').mean():.1f}"
        for kind in ("plain", "ten", "default", "true")
        if kind in runs[0]
    ]
    print(f"\n| {name} | {' | '.join(cells)} | {ratios.max():.3f} | {time:.2f} |")
    assert not each("default", "collapsed").any()
    assert ratios.max() <= TIE
    assert time <= 1 / 3


@pytest.mark.parametrize("added", [-3, -0.3, 0, 1, 10, 100])
def test_latent_starts_with_a_constant_added(added):
    scores = [100 * fit(digits(None, seed, added), seed)["score"] for seed in SEEDS]
    print(f"\n{added:+}: {np.mean(scores):.1f}, from {min(scores):.1f} to {max(scores):.1f}")
    assert min(scores) >= 78
