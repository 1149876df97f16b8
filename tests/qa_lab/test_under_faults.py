"""Long input, damaged folders, full disks and half a download."""

import errno
import json
import shutil
import tracemalloc
from pathlib import Path

import pytest

import qa_lab
from latent_svm import LatentSSVM
from lsvm.cli import main
from qa_data import InputError, Question
from qa_data.language import SpacyParser, split_sentences
from qa_data.pretrained import DEFAULT_VECTORS
from qa_data.pretrained.pins import find_model

STORED = Path(__file__).parents[1] / "stored"
LEXICAL = ("--features", "lexical")


def test_a_long_question_on_a_long_passage():
    filler = " ".join(f"Crate {k} holds nails and rope." for k in range(3500))
    passage = f"{filler} Ida bought a blue kite. {filler}"
    asked = "The dock was busy all day. " * 700 + "What did Ida buy?"
    question = Question(id="1", passage=passage, question=asked, options=("a rope", "a blue kite"))
    model = qa_lab.load("default")
    with pytest.warns(UserWarning, match="narrowed|only the last"):
        tracemalloc.start()
        [found] = model.predict([question])
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
    assert found.answer == "a blue kite"
    assert "Ida bought a blue kite." in [evidence.text for evidence in found.evidence]
    assert peak < 700e6


def test_a_passage_over_the_limit_and_settings_nested_too_deep(refused, sample, tmp_path):
    (file := tmp_path / "a.txt").write_text("A line of words.\n" * 200_000)
    ask = ("ask", "default", "--question", "Who?", "--option", "a", "--option", "b")
    assert "a.txt has more than the limit of 2,000,000" in refused(*ask, "--passage", file)
    file.write_text("C = " + "[" * 5000 + "]" * 5000)
    train = ("train", "custom", "--data", sample, "--out", tmp_path / "m")
    assert "nested too deep" in refused(*train, "--config", file)


@pytest.mark.parametrize("kept", [0, 9, 300])
def test_a_model_that_is_cut_short_can_be_trained_anew(
    lsvm, refused, saved, sample, tmp_path, kept
):
    head = shutil.copytree(saved, tmp_path / "m") / "model.json"
    head.write_bytes(head.read_bytes()[:kept])
    assert "train anew" in refused("eval", head.parent)
    train = ("train", "custom", "--data", sample, "--features", "lexical", "--out", head.parent)
    lsvm(*train)
    head.write_text('{"format": "another program"')
    assert "not replaced" in refused(*train)


@pytest.mark.parametrize("name", ["a.xlsx", "m"])
def test_a_failed_write_names_its_path(saved, sample, tmp_path, monkeypatch, capsys, name):
    def full(path, content):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(Path, "write_bytes", full)
    train = ["train", "custom", "--data", sample, "--features", "lexical"]
    words = [*(train if name == "m" else ["predict", saved, sample]), "--out", tmp_path / name]
    assert main(list(map(str, words))) == 1
    assert f"No space left on device at {tmp_path / name};" in capsys.readouterr().err
    assert not list(tmp_path.iterdir())


def test_a_cached_model_without_its_vocabulary(tmp_path, monkeypatch):
    whole = find_model(DEFAULT_VECTORS, download=True)
    for name in ("config.json", "tokenizer_config.json", "model.safetensors"):
        (tmp_path / name).symlink_to(whole / name)
    monkeypatch.setattr(
        "huggingface_hub.try_to_load_from_cache", lambda _, f, **__: str(tmp_path / f)
    )
    with pytest.raises(InputError, match="downloaded only in part; run lsvm fetch"):
        find_model(DEFAULT_VECTORS, download=False)
    monkeypatch.setattr("huggingface_hub.snapshot_download", lambda *_, **__: whole)
    assert find_model(DEFAULT_VECTORS, download=True) == whole


def test_no_sentence_passes_the_parsers_limit():
    text = "a" * 1_100_000
    assert max(end - start for start, end in split_sentences(text)) <= 1000
    with pytest.raises(InputError, match="the parser's limit"):
        SpacyParser().annotate([text])


def test_an_edited_model_is_refused_unless_only_its_paths_changed(saved, tmp_path):
    file = shutil.copytree(saved, tmp_path / "m") / "model.json"
    head = json.loads(file.read_text())
    head["source"]["data"] = "moved.jsonl"
    file.write_text(json.dumps(head))
    assert qa_lab.load(file.parent).task.record()["data"] == "moved.jsonl"
    file.write_text(json.dumps(head | {"feature_names": head["feature_names"][::-1]}))
    with pytest.raises(InputError, match="changed after it was saved"):
        qa_lab.load(file.parent)


@pytest.mark.parametrize(
    ("earlier", "cause"),
    [
        ("format2/tagging/model", "holds a model of the task tagging"),
        ("format2/estimators/Chain", "is not replaced"),
        ("format1/index", "is not replaced"),
        ("format2/study", "is not replaced"),
    ],
)
def test_nothing_replaces_a_result_of_another_kind(refused, sample, tmp_path, earlier, cause):
    out = shutil.copytree(STORED / earlier, tmp_path / "out")
    before = {path: path.is_file() and path.read_bytes() for path in out.rglob("*")}
    assert cause in refused("train", "custom", "--data", sample, *LEXICAL, "--out", out)
    if "index" not in earlier:
        assert "is not replaced" in refused("index", sample, "--out", out)
    if "estimators" not in earlier:
        with pytest.raises(ValueError, match="is not replaced"):
            LatentSSVM.load(STORED / "format2/estimators/Chain").save(out)
    assert {path: path.is_file() and path.read_bytes() for path in out.rglob("*")} == before


def test_an_edited_table_in_a_model_is_not_replaced(sample, tmp_path):
    model = qa_lab.train("custom", sample, features="lexical", folds=2)
    model.save(tmp_path)
    model.save(tmp_path)
    (tmp_path / "out_of_fold.csv").write_text("my corrections")
    with pytest.raises(InputError, match=r"out_of_fold\.csv may have been edited"):
        model.save(tmp_path)
    assert (tmp_path / "out_of_fold.csv").read_text() == "my corrections"
