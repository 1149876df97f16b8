"""What `predict --text` and `eval` give for a tagger."""

import json

import pytest

from latent_svm import Tagger
from lsvm.cli import main
from lsvm.tasks.tag_errors import confusion_lines, confusions_of


@pytest.fixture(scope="module")
def tagger(tmp_path_factory):
    folder, names = tmp_path_factory.mktemp("tagger"), ["Bakker", "Smit", "Visser", "Bos", "Kok"]
    words = [["Toen", verb, "dhr.", name, "niet", "."] for name in names for verb in ("at", "kwam")]
    Tagger().fit(words, [["O", "O", "B-PER", "I-PER", "O", "O"]] * 10).save(folder)
    return str(folder)


def test_prose_is_cut_as_in_training_and_has_offsets_into_the_file(tagger, tmp_path, capsys):
    text = "Toen at \U0001f980 niet.\r\n\r\nToen at dhr.\r\nSmit niet."
    (tmp_path / "a.txt").write_bytes(text.encode("utf-8-sig"))
    assert not main(["predict", tagger, str(tmp_path / "a.txt"), "--text"])
    _, line = map(json.loads, capsys.readouterr().out.splitlines())
    assert [text[start:end] for start, end in line["offsets"]] == line["words"]
    [entity] = line["entities"]
    assert (entity["start"], entity["end"], entity["text"]) == (2, 4, "dhr. Smit")
    assert text[slice(*entity["offsets"])] == "dhr.\r\nSmit"
    assert 0.5 < entity["confidence"] <= 1


def test_each_error_is_counted_under_its_kind():
    gold = [["B-LOC", "O", "B-PER", "I-PER", "O", "B-ORG", "O", "B-PER", "O", "B-LOC"]]
    found = [["B-ORG", "O", "B-PER", "O", "O", "O", "B-LOC", "B-PER", "O", "B-ORG"]]
    assert [
        " ".join(line.split()) for line in confusion_lines(confusions_of(gold, found, "BIO"))
    ] == [
        "commonest errors",
        "2 LOC as ORG",
        "1 PER with wrong bounds",
        "1 ORG missed",
        "1 LOC where there is none",
    ]
    plain = confusions_of([["NOUN", "VERB"]], [["NOUN", "NOUN"]], None)
    assert plain == [{"true": "VERB", "predicted": "NOUN", "count": 1}]


def test_the_page_shows_errors_as_text_and_replaces_only_a_page(tagger, tmp_path, capsys):
    data, page = tmp_path / "a.conll", tmp_path / "a.html"
    data.write_text("Toen O\nat B-'><img>\ndhr. B-PER\nSmit I-PER\n<img> O\n\nKwam O\nniet O\n")
    command = ["eval", tagger, "--data", str(data), "--html", str(page)]
    assert not main(command) and not main(command)
    assert "<img> missed" in capsys.readouterr().out
    assert "<img" not in page.read_text() and "&lt;img&gt;" in page.read_text()
    page.write_text("mine")
    assert main(command) and page.read_text() == "mine"
