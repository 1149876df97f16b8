import json

import pytest

import qa_lab
from qa_lab.cli import main


@pytest.fixture(scope="session")
def saved(sample, tmp_path_factory):
    folder = tmp_path_factory.mktemp("models") / "lexical"
    qa_lab.train("custom", sample, features="lexical").save(folder)
    return folder


@pytest.fixture
def lsvm(capsys):
    """Run a command that must succeed, and return what it prints as JSON."""

    def run(*words):
        status = main([*map(str, words), "--json"])
        out, err = capsys.readouterr()
        assert status == 0, err
        return json.loads(out)

    return run


@pytest.fixture
def refused(capsys):
    """Run a command that must be refused, and return its one line."""

    def run(*words):
        assert main(list(map(str, words))) == 2
        out, err = capsys.readouterr()
        assert out == ""
        (line,) = err.splitlines()
        return line

    return run
