"""On Ctrl-C a command exits with 130 and saves nothing."""

import signal

import pytest

from latent_svm.solver.cccp import Descent
from lsvm.cli import main
from tests.qa_lab.svmlight_files import write_rows
from tests.qa_lab.treebanks import some, treebank


@pytest.mark.usefixtures("ctrl_c")
@pytest.mark.parametrize("task", ["tagging", "parsing", "svmlight", "custom"])
def test_ctrl_c_in_training_leaves_the_earlier_model(task, sample, tmp_path, monkeypatch):
    data = {
        "tagging": sample.with_name("names.test.conll"),
        "parsing": treebank(tmp_path / "a.conllu", some(20)),
        "svmlight": write_rows(tmp_path / "a.svm", "chain", 0),
        "custom": sample,
    }[task]
    command = ["train", task, "--data", str(data), "--out", str(tmp_path / "m")]
    command += ["--features", "lexical"] if task == "custom" else []
    assert main(command) == 0
    before = {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()}
    record, calls = Descent._record, []  # which follows each pass of any solver

    def press_at_the_third_pass(*arguments):
        calls.append(1)
        if len(calls) == 3:
            signal.raise_signal(signal.SIGINT)
        return record(*arguments)

    monkeypatch.setattr(Descent, "_record", press_at_the_third_pass)
    assert main(command) == 130
    assert before == {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()}


def test_ctrl_c_that_a_kernel_wraps(monkeypatch, sample):
    def wrapped(*_):
        raise SystemError("a kernel returned a result with an exception set") from KeyboardInterrupt

    monkeypatch.setattr("qa_data.datasets.inspect", wrapped)
    assert main(["check", str(sample)]) == 130
