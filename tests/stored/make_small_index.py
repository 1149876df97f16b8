"""Store a small index with Lucene's hits: python -m tests.stored.make_small_index FOLDER"""

import json
import shutil
import sys
import tempfile
from dataclasses import asdict
from pathlib import Path

from retrieval import Index, build_index, small
from tests.retrieval.textbook import write_book

QUERIES = ["Which metals conduct electricity?", "glowing gases", "floating rocks and shells"]
ACCENTED = "# Lodz\n\nThe café in Łódź sells buns. A cafe by the weir sells eels.\n"
ACCENT_QUERIES = ["café", "cafe", "Łódź"]


def hits_of(index, queries=(*QUERIES, *ACCENT_QUERIES)):
    return {
        unit: [list(map(asdict, hits)) for hits in index.search(queries, 3, unit)]
        for unit in index.units
    }


def main(out, scratch):
    out.mkdir(parents=True)
    (scratch / "town.md").write_text(ACCENTED, "utf-8")
    build_index([write_book(scratch / "book.md"), scratch / "town.md"], out / "index")
    without_arrays = shutil.copytree(out / "index", scratch / "index")
    (without_arrays / small.FILE).unlink()
    (out / "hits.json").write_text(json.dumps(hits_of(Index(without_arrays))) + "\n")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(sys.argv[1]), Path(folder))
