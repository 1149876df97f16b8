"""Cached features are never those of other code."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import grimp
import pytest

from alignment.features.preparation import source_files

ROOT = Path(__file__).parents[2]
PACKAGES = ("alignment", "qa_data", "latent_svm", "retrieval")
PREPARE = """
from alignment import Language, prepare
from qa_data import Question
question = Question(id="1", passage="Al sat.", question="Who sat?", options=("Al", "Bo"))
print(*prepare([question], Language.of("lexical")).names)
"""


def test_the_key_covers_every_module_and_word_list_that_features_use():
    graph = grimp.build_graph(*PACKAGES, cache_dir=None)
    used = graph.find_upstream_modules("alignment.features.preparation")
    assert {"alignment.text.coreference", "qa_data.pretrained.vectors"} <= used
    needed = set()
    for module in used:
        path = ROOT.joinpath(*module.split("."))
        needed.add(path / "__init__.py" if path.is_dir() else path.with_suffix(".py"))
    beside = {data for path in needed for data in path.parent.glob("[!.]*.*")}
    needed |= {data for data in beside if data.suffix not in (".py", ".pyi")}
    assert ROOT / "qa_data/language/verbs.txt" in needed
    assert {path.name for path in needed - set(source_files())} == {"py.typed"}


@pytest.fixture
def copy(tmp_path):
    for package in PACKAGES:
        shutil.copytree(ROOT / package, tmp_path / package)
    return tmp_path


def test_an_edit_is_not_hidden_by_the_cache(copy):
    def names():
        environment = os.environ | {"PYTHONPATH": str(copy), "LSVM_CACHE": str(copy / "cache")}
        command = [sys.executable, "-c", PREPARE]
        return subprocess.check_output(command, cwd=copy, env=environment, text=True).split()

    assert "missing.words" in names()
    path = copy / "alignment/features/whole.py"
    path.write_text(path.read_text("utf-8").replace("missing.words", "missing.edited"), "utf-8")
    assert "missing.edited" in names()
