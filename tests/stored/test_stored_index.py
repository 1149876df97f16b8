"""A stored index must find what Lucene found in it. See make_small_index.py."""

import json
from pathlib import Path

from retrieval import Index, small
from tests.stored.make_small_index import hits_of

FOLDER = Path(__file__).parent / "format2/small-index"


def test_a_small_index():
    assert (FOLDER / "index" / small.FILE).exists()
    assert hits_of(Index(FOLDER / "index")) == json.loads((FOLDER / "hits.json").read_text("utf-8"))
