"""A model that is loaded and saved again from Python must serve the commands as before."""

import json
from pathlib import Path

from latent_svm import Parser, Tagger
from tests.lsvm import models

STORED = Path(__file__).parent / "format2"


def training_of(folder):
    entries = json.loads((folder / "model.json").read_text("utf-8"))
    return entries["source"], entries["settings"], entries["report"]


def test_a_tagger_reads_the_same_columns(tmp_path):
    Tagger.load(STORED / "tagging/model").save(tmp_path / "again")
    assert training_of(tmp_path / "again") == training_of(STORED / "tagging/model")
    (path := tmp_path / "a.tsv").write_text("en:Ada\tB-PER\tO\nen:ran\tO\tO\n")
    [sentence] = models.load(tmp_path / "again").read_questions(path)
    assert (list(sentence.words), list(sentence.tags)) == (["en:Ada", "en:ran"], ["O", "O"])


def test_a_tagger_that_is_fitted_again_forgets_its_file(tmp_path):
    tagger = Tagger.load(STORED / "tagging/model").fit([["Ada", "ran"]], [["B-PER", "O"]])
    tagger.save(tmp_path)
    assert training_of(tmp_path)[:2] == ({"task": "tagging"}, {})


def test_a_parser_keeps_its_data_and_its_report(tmp_path):
    Parser.load(STORED / "parsing/model").save(tmp_path)
    assert training_of(tmp_path) == training_of(STORED / "parsing/model")
