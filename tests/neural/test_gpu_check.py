"""The check for a GPU host, on small data and with the CPU as the device."""

import json
import os
import runpy
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import torch

from tests.neural import toys
from tests.qa_lab.test_networks import script, write_bowl

ROOT = Path(__file__).parents[2]
# Runs the check, and then lists the packages that were loaded beyond what torch itself loads.
WATCHED = """
import json, runpy, sys, numpy, torch, torch._dynamo
before = set(sys.modules)
try:
    runpy.run_path("scripts/gpu_check.py", run_name="__main__")
finally:
    loaded = {name.partition(".")[0] for name in set(sys.modules) - before}
    print(json.dumps(sorted(loaded - {*sys.stdlib_module_names, "numpy", "torch"})))
"""


@pytest.fixture
def packed(tmp_path, monkeypatch):
    write_bowl(tmp_path / "quizbowl")
    (tmp_path / "babi").mkdir()
    toys.write_stories(tmp_path / "babi/qa1_x_train.txt", toys.stories(200))
    (tmp_path / "babi/qa1_x_valid.txt").write_text("1 Bo ran.\n2 Where is Bo?\tmoon\t1\n")
    monkeypatch.setenv("LSVM_DATA", str(tmp_path))
    script("pack_gpu_check.py", monkeypatch, tmp_path / "packed.npz")
    return tmp_path / "packed.npz"


def test_it_needs_only_torch_and_numpy_and_fails_a_poor_network(packed):
    command = [sys.executable, "-c", WATCHED, packed, "--device", "cpu"]
    done = subprocess.run(
        command, cwd=ROOT, env=os.environ | {"PYTHONPATH": "."}, capture_output=True, text=True
    )
    *rows, loaded = done.stdout.splitlines()[4:]
    assert [row.split()[-1] for row in rows] == ["FAILED"] * 3 + ["ok"] * 2, done.stderr
    assert (done.returncode, json.loads(loaded)) == (1, ["neural"])


@pytest.mark.parametrize(("error", "passes"), [(0, True), (1e-5, False), (np.nan, False)])
def test_a_device_that_computes_something_else_fails(packed, error, passes):
    names = runpy.run_path(ROOT / "scripts/gpu_check.py")
    make, least = names["NETWORKS"]["dan"]
    device = torch.device("cpu", 0)

    def faulty(arrays, place, dtype):
        [learner] = make(arrays, place, dtype)
        if place is device and dtype is torch.float64:
            right = learner.parameters
            learner.parameters = lambda: right() + error
        return [learner]

    names["NETWORKS"]["dan"] = faulty, least
    assert names["check"]("dan", dict(np.load(packed)), device, 1) == passes
