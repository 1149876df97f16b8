"""What would go wrong on a GPU, found without one."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

# Operations in a training step, about a tenth above what each takes. The trees are low.
CEILINGS = {"MemNN": 190, "AdaptiveMemNN": 300, "MemN2N": 260, "Qanta": 220, "Dan": 115}
every = pytest.mark.parametrize("name", CEILINGS)


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    command = [sys.executable, "-m", "tests.neural.on_a_device", tmp_path_factory.mktemp("runs")]
    done = subprocess.run(command, cwd=Path(__file__).parents[2], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def test_the_device_notices_waits_and_misplaced_tensors(report):
    assert report["six waits"] == 6
    assert "two devices" in report["misplaced"]


@every
def test_training_looking_ahead_resuming_and_answering_agree_with_the_cpu(name, report):
    assert report[name]["difference"] < 1e-9


@every
def test_a_stack_of_unequal_runs_agrees_with_the_cpu(name, report):
    assert report[name]["in a stack"] < 1e-9


@every
def test_a_checkpoint_waits_once_for_each_type_of_number(name, report):
    assert 1 <= report[name]["checkpoint"] <= 2


def test_a_level_of_a_tree_adds_few_operations(report):
    assert 0 < report["operations a level"] <= 14


@every
@pytest.mark.parametrize("stack", ["1 runs", "4 runs"])
def test_an_epoch_waits_once_and_a_step_has_few_operations(name, stack, report):
    assert report[name][stack]["waits"] == 1
    assert 0 < report[name][stack]["operations"] <= CEILINGS[name]
