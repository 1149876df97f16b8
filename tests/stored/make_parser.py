"""Store a small parser: python -m tests.stored.make_parser FOLDER"""

import json
import sys
import tempfile
from pathlib import Path

from tests.lsvm import models
from tests.qa_lab.treebanks import some, treebank

CASE = Path(__file__).parents[1] / "cases/ranges_empty_nodes.conllu"
PROSE = "the cat saw the map. the key hid the old cat.\n"


def main(out, scratch):
    out.mkdir(parents=True)
    train = treebank(scratch / "train.conllu", some(6))
    train.write_text(train.read_text() + CASE.read_text("utf-8"), "utf-8")
    model = models.train("parsing", train, hash_size=4096)
    model.save(out / "model")
    head = out / "model/model.json"
    head.write_text(head.read_text().replace(f"{scratch}/", ""))
    sentences = model.read_questions(treebank(out / "new.conllu", some(4, 1, True)))
    (out / "parses.json").write_text(json.dumps(model.json_lines(model.predict(sentences))) + "\n")
    (out / "prose.txt").write_text(PROSE)
    parses = model.predict(model.task.read_prose(out / "prose.txt"))
    (out / "prose.json").write_text(json.dumps(model.json_lines(parses)) + "\n")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(sys.argv[1]), Path(folder))
