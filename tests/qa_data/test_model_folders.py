"""Pretrained models that are pinned, or that are there only in part."""

import json
import shutil
from importlib.resources import files

import pytest
import transformers
from safetensors.torch import load_file, save_file

from qa_data import InputError
from qa_data.pretrained import DEFAULT_VECTORS, SentenceVectors, find_model
from qa_data.pretrained.pins import REVISIONS

PINNED = REVISIONS[DEFAULT_VECTORS]


@pytest.fixture(scope="module")
def sharded(tmp_path_factory):
    """A tiny encoder whose weights lie in several files."""
    folder = tmp_path_factory.mktemp("sharded")
    config = transformers.BertConfig(
        hidden_size=12, num_hidden_layers=1, intermediate_size=12, num_attention_heads=2
    )
    transformers.BertModel(config).save_pretrained(folder, max_shard_size="10KB")
    for name in ("tokenizer.json", "tokenizer_config.json"):
        shutil.copy(find_model(DEFAULT_VECTORS, download=True) / name, folder)
    return folder


@pytest.fixture
def in_hub_cache(sharded, tmp_path, monkeypatch):
    """A function that puts that encoder into an empty cache, as a model's main branch."""
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path))

    def put(name, commit):
        repository = tmp_path / f"models--{name.replace('/', '--')}"
        (repository / "refs").mkdir(parents=True, exist_ok=True)
        (repository / "refs/main").write_text(commit)
        return shutil.copytree(sharded, repository / "snapshots" / commit)

    return put


def test_the_pins_are_those_of_the_shipped_weights():
    needed = set()
    for folder in (files("qa_lab") / "defaults").iterdir():
        resources = json.loads((folder / "model.json").read_text("utf-8"))["resources"]
        needed |= {version for version in resources.values() if "/" in version}
    assert needed == {f"{name} {commit[:12]}" for name, commit in REVISIONS.items()}


def test_a_pinned_model_stays_when_its_main_branch_moves(in_hub_cache, monkeypatch):
    later, asked = in_hub_cache(DEFAULT_VECTORS, "f" * 40), []
    with pytest.raises(InputError, match="not downloaded yet"):
        find_model(DEFAULT_VECTORS, download=False)

    def download(name, revision, allow_patterns):
        asked.append(revision)
        return shutil.copytree(later, later.with_name(revision))

    monkeypatch.setattr("huggingface_hub.snapshot_download", download)
    assert [find_model(DEFAULT_VECTORS, download=True).name for _ in range(2)] == [PINNED] * 2
    assert asked == [PINNED]


@pytest.mark.parametrize("lost", ["model-00002-*", "model.safetensors.index.json"])
def test_a_model_without_one_of_its_files_is_not_whole(lost, in_hub_cache):
    folder = in_hub_cache("ours/tiny", "a" * 40)
    assert find_model("ours/tiny", download=False) == folder
    [file] = folder.glob(lost)
    file.unlink()
    with pytest.raises(InputError, match="downloaded only in part"):
        find_model("ours/tiny", download=False)
    with pytest.raises(InputError, match=f"lacks {file.name}"):
        find_model(str(folder), download=False)


def test_a_vocabulary_without_its_merges_is_not_whole(in_hub_cache):
    folder = in_hub_cache("ours/tiny", "a" * 40)
    (folder / "tokenizer.json").rename(folder / "vocab.json")
    with pytest.raises(InputError, match="downloaded only in part"):
        find_model("ours/tiny", download=False)


def test_weights_that_a_file_lacks_are_not_made_up(sharded, tmp_path):
    weights = {}
    for shard in sharded.glob("*.safetensors"):
        weights |= load_file(shard)

    def without(part):
        ignored = shutil.ignore_patterns("model*")
        folder = shutil.copytree(sharded, tmp_path / part, ignore=ignored)
        kept = {name: value for name, value in weights.items() if part not in name}
        save_file(kept, folder / "model.safetensors", {"format": "pt"})
        return SentenceVectors(str(folder))

    assert without("pooler").embed(["kite"]).shape == (1, 12)
    with pytest.raises(InputError, match=r"no weights for encoder\.layer\.0\.attention"):
        without("query").embed(["kite"])
