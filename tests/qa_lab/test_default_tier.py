"""The tier that `default` takes, on machines whose Hugging Face cache is made up."""

import json

import pytest

import qa_lab
from lsvm.cli import main
from qa_data import InputError
from qa_data.pretrained import (
    DEFAULT_CROSS_ENCODER,
    DEFAULT_READER,
    DEFAULT_RERANKER,
    DEFAULT_VECTORS,
)
from qa_data.pretrained.pins import REVISIONS
from retrieval import build_index
from tests.qa_lab.test_explanations import ASK
from tests.retrieval.textbook import write_book

JUDGES = (DEFAULT_CROSS_ENCODER, DEFAULT_VECTORS)
CONFIGS = {
    DEFAULT_READER: {"is_encoder_decoder": True},
    DEFAULT_RERANKER: {"id2label": {"0": "x"}},
    DEFAULT_CROSS_ENCODER: {"id2label": {"0": "entailment", "1": "contradiction"}},
    DEFAULT_VECTORS: {},
}


@pytest.fixture
def hold(tmp_path, monkeypatch):
    """Begin with no pretrained model and no pin, and return a function that adds models."""
    monkeypatch.delenv("LSVM_TIER")
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path / "hub"))
    monkeypatch.setattr(
        "huggingface_hub.snapshot_download", lambda name, **_: pytest.fail(f"{name} is downloaded")
    )

    def add(name, weights="x"):
        folder = tmp_path / f"hub/models--{name.replace('/', '--')}/snapshots/{REVISIONS[name]}"
        folder.mkdir(parents=True)
        (folder / "model.safetensors").write_text(weights)
        for file in ("config.json", "tokenizer.json", "tokenizer_config.json"):
            (folder / file).write_text(json.dumps(CONFIGS[name]))

    return add


@pytest.fixture(scope="module")
def index(tmp_path_factory):
    folder = tmp_path_factory.mktemp("book")
    build_index(write_book(folder / "book.md"), folder / "i")
    return folder / "i"


@pytest.mark.parametrize(
    ("models", "for_passages", "for_an_index"),
    [
        ((), "lexical", "lexical"),
        ((DEFAULT_VECTORS, DEFAULT_RERANKER), "lexical", "lexical"),
        (JUDGES, "entailment", "lexical"),
        ((DEFAULT_READER,), "reader", "lexical"),
        ((DEFAULT_READER, *JUDGES), "reader", "lexical"),
        ((DEFAULT_READER, DEFAULT_RERANKER), "reader", "reader"),
    ],
)
def test_the_strongest_tier_that_needs_no_download(models, for_passages, for_an_index, hold, index):
    for name in models:
        hold(name)
    tiers = [qa_lab.load("default", place).settings.features for place in (None, index)]
    assert tiers == [for_passages, for_an_index]


def test_the_command_says_which_tier_and_how_to_get_a_better(hold, tmp_path, capsys):
    hold(DEFAULT_READER, weights="")
    (story := tmp_path / "s.txt").write_text("Ida bought a kite.")
    words = ["ask", "default", *ASK, "--passage", str(story)]
    assert main(words) == 0
    (said,) = capsys.readouterr().err.splitlines()
    assert "the lexical tier" in said and "only in part; run lsvm fetch reader." in said
    assert main([*words, "--features", "lexical"]) == 0
    assert capsys.readouterr().err == ""


def test_models_are_of_no_use_without_their_libraries(hold, monkeypatch, caplog):
    hold(DEFAULT_READER)
    monkeypatch.setattr("latent_svm.runtime.installed.find_spec", lambda name: None)
    with caplog.at_level("INFO", "qa_lab"):
        assert qa_lab.load("default").settings.features == "lexical"
    assert 'pip install ".[nlp]"' in caplog.text


def test_the_environment_pins_the_tier_and_an_argument_overrules_it(hold, monkeypatch):
    hold(DEFAULT_READER)
    monkeypatch.setenv("LSVM_TIER", "lexical")
    assert qa_lab.load("default").settings.features == "lexical"
    for given in ({"features": "reader"}, {"reader": DEFAULT_READER}):
        assert qa_lab.load("default", **given).settings.features == "reader"
    monkeypatch.setenv("LSVM_TIER", "best")
    with pytest.raises(InputError, match="LSVM_TIER is 'best'"):
        qa_lab.load("default")
