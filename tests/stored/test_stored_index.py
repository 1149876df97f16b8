"""A stored index must find what Lucene found in it. See make_small_index.py."""

import json
import shutil
from pathlib import Path

import pytest

from retrieval import Index, small
from tests.stored.make_small_index import QUERIES, hits_of

STORED = Path(__file__).parent


def test_a_small_index():
    folder = STORED / "format2/small-index"
    assert (folder / "index" / small.FILE).exists()
    expected = json.loads((folder / "hits.json").read_text("utf-8"))
    assert hits_of(Index(folder / "index"), QUERIES) == expected


@pytest.mark.parametrize("by_lucene", [False, True])
@pytest.mark.parametrize(("name", "cafes"), [("format2/accents-kept", 1), ("format3/index", 2)])
def test_accents_count_as_they_did(name, cafes, by_lucene, tmp_path):
    index = shutil.copytree(STORED / name / "index", tmp_path / "index")
    if by_lucene:
        (index / small.FILE).unlink()
    assert hits_of(Index(index)) == json.loads((STORED / name / "hits.json").read_text("utf-8"))
    assert len(Index(index).search(["cafe"], unit="sentences")[0]) == cafes
