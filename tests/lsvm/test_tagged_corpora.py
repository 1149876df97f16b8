"""The commands on annotated corpora in the forms that people have them."""

import json
from pathlib import Path

import pytest

from latent_svm.io import read_tagged
from lsvm.cli import main

CASES = Path(__file__).parents[1] / "cases/tagged"
WORDS, TAGS = map(list, zip(*json.loads((CASES / "sentences.json").read_text()), strict=True))


@pytest.fixture
def trained(lsvm, tmp_path):
    def train(path, *options):
        lsvm("train", "tagging", "--data", path, "--set", "C=9", "--out", tmp_path / "m", *options)
        return tmp_path / "m"

    return train


@pytest.mark.parametrize(
    ("name", "shown", "out"),
    [
        ("tags_then_annotator.iob2", "words in 2, tags in 3\n", "out.iob2"),
        ("two_layers.tsv", "words in 1, tags in 2\n", "out.tsv"),
        ("sentence_number_first.tsv", "words in 2, tags in 3\n", "out.tsv"),
        ("comment_id_domain.conll", "words in 1, tags in 4, a feature in 2", "out.conll"),
        ("tokens.csv", "words in 2 (Word), tags in 4 (Tag), a feature in 3 (POS)", "out.csv"),
        ("tokens.jsonl", "words in 1 (tokens), tags in 2 (ner_tags)", "out.jsonl"),
        ("tokens.jsonl", "A JSON file of 12 sentences", "out.conll"),
    ],
)
def test_every_command_reads_the_same_columns(name, shown, out, trained, lsvm, tmp_path, capsys):
    assert main(["check", str(CASES / name)]) == 0
    assert shown in capsys.readouterr().out
    model = trained(CASES / name)
    assert lsvm("eval", model, "--data", CASES / name)["f1"] == 1
    lsvm("predict", model, CASES / name, "--out", tmp_path / out)
    assert [(s.words, s.tags) for s in read_tagged(tmp_path / out)] == [
        *zip(WORDS, TAGS, strict=True)
    ]
    if Path(name).suffix == Path(out).suffix != ".jsonl":
        assert (tmp_path / out).read_text().split() == (CASES / name).read_text().split()
    assert b"\r" not in (tmp_path / out).read_bytes()


def test_one_slip_keeps_the_scheme(lsvm):
    report = lsvm("check", CASES / "no_blank_lines_one_slip.bio")
    assert (report["scheme"], report["illegal_tags"]) == ("BIO", 1)


def test_another_spelling_has_entities(trained, lsvm, refused):
    model = trained(path := CASES / "underscore_tags.conll")
    assert lsvm("eval", model, "--data", path)["f1"] == 1
    first = lsvm("predict", model, path)["predictions"][0]
    assert (first["tags"][:2], first["entities"][0]["type"]) == (["B_PER", "I_PER"], "PER")
    assert "spelled as B-PER" in refused("eval", model, "--data", CASES / "tokens.jsonl")


def test_a_model_reads_a_new_file_as_it_read_its_own(trained, lsvm, refused, tmp_path):
    (new := tmp_path / "new.tsv").write_text("Tilde\tB-PER\tO\nsold\tO\tB-LOC\n")
    assert read_tagged(new)[0].tags == ["O", "B-LOC"]
    assert lsvm("eval", trained(CASES / "two_layers.tsv"), "--data", new)["f1"] == 1
    words = ("--data", CASES / "two_layers.tsv", "--dev", new, "--out", tmp_path / "other")
    assert "--column tag=" in refused("train", "tagging", *words)


def test_texts_with_spans(trained, lsvm, tmp_path):
    records = [
        {"text": f"{name} ran. So did I.", "label": [[0, 3, "PER"]]} for name in ("Ada", "Tom")
    ]
    (path := tmp_path / "all.jsonl").write_text("\n".join(map(json.dumps, records)))
    assert lsvm("check", path)["tags"] == {"O": 12, "B-PER": 2}
    model = trained(path)
    path.write_text(json.dumps({"text": "Ada ran.", "label": [[0, 3, "X"], [0, 7, "Y"]]}))
    (predicted,) = lsvm("predict", model, path)["predictions"]
    assert predicted["tags"] == ["B-PER", "O", "O"]


def test_check_refuses_a_file_with_two_likely_columns(lsvm, tmp_path, capsys):
    pairs = enumerate(zip(WORDS[0], TAGS[0], strict=True))
    rows = (f"{word}\t{tag}\tx{k}\n" for k, (word, tag) in pairs)
    (path := tmp_path / "a.tsv").write_text("".join(rows))
    assert main(["check", str(path)]) == 2
    assert "--column tag=2" in capsys.readouterr().out
    assert lsvm("check", path, "--column", "tag=2")["scheme"] == "BIO"


def test_a_model_remembers_which_overlapping_spans_to_keep(trained, lsvm, refused, tmp_path):
    record = {"text": "Tarn Mills shut.", "label": [[0, 4, "LOC"], [0, 10, "ORG"]]}
    (path := tmp_path / "all.jsonl").write_text(json.dumps(record))
    assert "tag=longest" in refused("train", "tagging", "--data", path, "--out", tmp_path / "m")
    scores = lsvm("eval", trained(path, "--column", "tag=longest"), "--data", path)
    assert (scores["f1"], list(scores["by_type"])) == (1, ["ORG"])


def test_tags_before_the_words(trained, lsvm, tmp_path):
    blocks = ("".join(map("{1}\t{0}\n".format, *pair)) for pair in zip(WORDS, TAGS, strict=True))
    (path := tmp_path / "train.txt").write_text("\n".join(blocks))
    assert lsvm("check", path)["columns"] == {"word": 2, "tag": 1, "features": []}
    lsvm("predict", trained(path), path, "--out", tmp_path / "out.txt")
    assert (tmp_path / "out.txt").read_text() == path.read_text()


def test_a_model_of_the_first_format_reads_columns_by_position(lsvm, tmp_path):
    model = Path(__file__).parents[1] / "stored/format2/tagging/model"
    (path := tmp_path / "a.tsv").write_text("en:Ada\tB-PER\tO\nen:ran\tO\tO\n")
    assert lsvm("eval", model, "--data", path)["spans"] == 0
    path.write_text("7\ten:Ada\tO\n7\ten:ran\tO\n")
    assert lsvm("predict", model, path)["predictions"][0]["words"] == ["7", "7"]


def test_prodigys_records_are_not_taken_for_quiz_bowl(lsvm, tmp_path):
    record = {"text": "Tarn Mills shut.", "answer": "accept"}
    (path := tmp_path / "a.jsonl").write_text(json.dumps(record))
    assert lsvm("check", path)["files"][0]["format"] == "quiz bowl"
    path.write_text(json.dumps(record | {"spans": [{"start": 0, "end": 10, "label": "ORG"}]}))
    assert lsvm("check", path)["task"] == "tagging"


@pytest.mark.parametrize(("outside", "spans"), [("O", 2), ("V", None)])
def test_io_tags_are_scored_as_entities(outside, spans, trained, lsvm, tmp_path):
    """With V outside the names, the O that is left is a part of speech."""
    rows = "Ada person-actor,Byron person-actor,ran _,to _,see _,it O,,Oslo location-GPE,slept _"
    (path := tmp_path / "a.txt").write_text(rows.replace(",", "\n").replace("_", outside))
    scores = lsvm("eval", trained(path), "--data", path)
    assert (scores["accuracy"], scores.get("spans"), scores.get("f1")) == (1, spans, spans and 1)
