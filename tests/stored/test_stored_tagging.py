"""A stored tagger must open and tag as it did. See make_tagging.py."""

import json
from dataclasses import asdict, replace
from pathlib import Path

import pytest

from latent_svm import Tagger
from latent_svm.tagger import TagEncoding
from tests.lsvm import models

FOLDER = Path(__file__).parent / "format2/tagging"


def test_it_tags_with_its_other_column_and_without():
    model = models.load(FOLDER / "model")
    sentences = model.read_questions(FOLDER / "new.conll")
    with_column, from_words = json.loads((FOLDER / "tags.json").read_text())
    assert [" ".join(found.tags) for found in model.predict(sentences)] == with_column
    with pytest.warns(UserWarning, match="words alone"):
        bare = model.predict([replace(sentence, others=[]) for sentence in sentences])
    assert [" ".join(found.tags) for found in bare] == from_words


def test_the_templates_still_make_every_feature_that_it_holds():
    model = models.load(FOLDER / "model")
    vocabulary = model.tagger.chains_[0].svm.model_.vocabulary_
    sentences = [sentence.columns for sentence in model.read_questions(FOLDER / "train.conll")]
    X = TagEncoding(vocabulary, 1, "BIO").inputs(sentences)
    assert len({feature for x in X for feature in x.indices}) == len(vocabulary)


def test_one_without_a_curve_or_a_segmenter_finds_entities():
    with pytest.warns(UserWarning, match="words alone"):
        [found] = Tagger.load(FOLDER / "model").entities(["Maren Holt flew to Port Isling."])
    assert found and all(0 < entity.confidence < 1 for entity in found)


def test_one_with_an_encoder_finds_the_same_entities():
    """See make_encoder_tagger.py. 8-bit vectors differ a little between machines."""
    pytest.importorskip("transformers")
    folder = Path(__file__).parent / "format3/tagging"
    expected = json.loads((folder / "entities.json").read_text())
    [found] = Tagger.load(folder / "model", encoder=folder / "encoder").entities([expected["text"]])
    assert list(map(asdict, found)) == [pytest.approx(e, abs=0.01) for e in expected["entities"]]
