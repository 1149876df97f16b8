"""A stored parser must open and parse as it did. See make_parser.py."""

import json
import zlib
from pathlib import Path

import pytest

from latent_svm import Parser
from latent_svm.text import relation_features
from lsvm.cli import main
from tests.lsvm import models

FOLDER = Path(__file__).parent / "format2/parsing"
WITH_TAGGER = Path(__file__).parent / "format3/parsing"


@pytest.mark.parametrize("folder", [FOLDER, WITH_TAGGER])
def test_it_parses_as_it_did(folder):
    model = models.load(folder / "model")
    parses = model.predict(model.read_questions(folder / "new.conllu"))
    assert model.json_lines(parses) == json.loads((folder / "parses.json").read_text())


def test_it_parses_prose_as_it_did(capsys):
    command = ["predict", str(WITH_TAGGER / "model"), str(WITH_TAGGER / "prose.txt"), "--text"]
    assert main(command) == 0
    parses = list(map(json.loads, capsys.readouterr().out.splitlines()))
    assert parses == json.loads((WITH_TAGGER / "prose.json").read_text())


def test_one_without_a_tagger_says_so_even_when_saved_again(tmp_path):
    Parser.load(FOLDER / "model").save(tmp_path / "again")
    for parser in map(Parser.load, (FOLDER / "model", tmp_path / "again")):
        with pytest.raises(ValueError, match=r"has no tagger.*train it again"):
            parser.parse(["the cat saw the map."])
        with pytest.raises(ValueError, match="has no tagger"):
            parser.predict([["the", "cat"]])


def test_its_features_are_what_they_were():
    """One changed template would leave these few parses alone, and harm every stored parser."""
    model = models.load(FOLDER / "model")
    sentences = model.read_questions(FOLDER / "new.conllu")
    arcs = [rows.indices.tolist() for _, _, rows in model.parser.features_.transform(sentences)]
    names = [relation_features(s.words, s.tags, s.heads) for s in sentences]
    assert [zlib.crc32(json.dumps(part).encode()) for part in (arcs, names)] == [
        1432068622,
        3308991281,
    ]
