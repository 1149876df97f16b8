"""`lsvm train parsing` and the other commands on its models, checked by the official scorer."""

import gzip
import json
import unicodedata
from pathlib import Path

import conllu
import pytest
from udtools import udeval

from latent_svm import Parser
from latent_svm.io import read_conllu
from latent_svm.segmenter import as_written
from lsvm.cli import main
from qa_data import InputError
from tests.lsvm import models
from tests.qa_lab.treebanks import some, treebank

CASE = Path(__file__).parents[1] / "cases" / "ranges_empty_nodes.conllu"


def official(gold, system):
    scores = udeval.evaluate(*(udeval.load_conllu_file(str(path)) for path in (gold, system)))
    return pytest.approx((scores["UAS"].f1, scores["LAS"].f1))


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    folder = tmp_path_factory.mktemp("parser")
    models.train("parsing", treebank(folder / "train.conllu", some(40))).save(folder / "model")
    return folder / "model"


def test_it_learns_heads_and_relations_and_reads_no_gold(model, tmp_path, capsys):
    gold = some(10, seed=1)
    expected = [
        dict(zip(("words", "heads", "relations"), map(list, (words, heads, names)), strict=True))
        for words, _, heads, names in (zip(*rows, strict=True) for rows in gold)
    ]
    for head, relation in (("_", "_"), ("99", "wrong")):
        blind = [[(word, tag, head, relation) for word, tag, _, _ in rows] for rows in gold]
        assert main(["predict", str(model), str(treebank(tmp_path / "new.conllu", blind))]) == 0
        assert list(map(json.loads, capsys.readouterr().out.splitlines())) == expected


def test_scores_are_those_of_the_official_scorer(model, lsvm, tmp_path):
    gold, out = treebank(tmp_path / "gold.conllu", some(6, 2, True)), tmp_path / "out.conllu"
    text = gold.read_text("utf-8").replace("nmod:poss", "nmod:gen").replace("\tobj", "\tiobj")
    gold.write_text(text + CASE.read_text("utf-8"), "utf-8")
    lsvm("predict", model, gold, "--out", out)
    scores = lsvm("eval", model, "--data", gold)
    assert (scores["uas"], scores["las"]) == official(gold, out)
    assert scores["las"] < scores["uas"] < 1

    def other_cells(path):
        rows = [line.split("\t") for line in path.read_text("utf-8").splitlines()]
        return [row[:6] + row[8:] if row[0].isdigit() else row for row in rows]

    assert other_cells(out) == other_cells(gold)
    for parsed in read_conllu(out):
        assert [h == 0 for h in parsed.heads] == [name == "root" for name in parsed.relations]


def test_the_decoder_suits_the_treebank(model, lsvm, tmp_path):
    assert models.load(model).report["decoder"] == "eisner"
    data, dev = (treebank(tmp_path / f"{n}.conllu", some(n, n, True)) for n in (40, 10))
    train = ("train", "parsing", "--data", data, "--dev", dev, "--out", tmp_path / "m")
    report = lsvm(*train, "--set", "C=0.01,0.1")
    assert (report["decoder"], report["dev"]["las"]) == ("chu-liu-edmonds", 1)
    lifted = lsvm(*train, "--set", "decoder=eisner")["dev"]
    assert lifted["uas"] == pytest.approx(1 - 5 / lifted["words"])


def test_files_as_people_save_them(model, lsvm, tmp_path):
    clean, other = treebank(tmp_path / "a.conllu", some(5, 3, True)), tmp_path / "b.conllu.gz"
    text = unicodedata.normalize("NFD", clean.read_text("utf-8"))
    text = f"\n{text}# the end".replace("\n\n", "\n \n\n").replace("\n", "\r\n")
    other.write_bytes(gzip.compress(text.encode("utf-8-sig")))
    first, second = (lsvm("eval", model, "--data", path) for path in (clean, other))
    assert (first["uas"], first["las"]) == (second["uas"], second["las"])
    lsvm("predict", model, other, "--out", out := tmp_path / "out.conllu")
    out.write_text(unicodedata.normalize("NFC", out.read_text("utf-8")), "utf-8")
    assert (first["uas"], first["las"]) == official(clean, out)


@pytest.mark.parametrize(
    "rows", [[("Hi", "INTJ", 0, "root")], [("a", "X", 0, "_"), ("b", "X", 1, "_")]]
)
def test_a_treebank_with_no_relations_to_choose_from(rows, lsvm, tmp_path):
    data = treebank(tmp_path / "a.conllu", [rows])
    lsvm("train", "parsing", "--data", data, "--out", tmp_path / "m")
    (found,) = lsvm("predict", tmp_path / "m", data)["predictions"]
    assert found["heads"] == [row[2] for row in rows]
    assert found["relations"] == ["root", "dep"][: len(rows)]


@pytest.mark.parametrize(
    ("heads", "tag", "says"),
    [
        ([0, 3, 2], "X", "line 4: the heads form a cycle"),
        ([0, 1, 0], "X", "line 5: this is the sentence's second word with the head 0"),
        ([0, 1, 4], "X", "line 5: the head is '4'"),
        ([0, "_", 1], "X", "line 4: the word has no head"),
        ([0, 1, 1], "_", "line 3: this sentence has no UPOS tags"),
        ([0] + [1] * 2000, "X", "line 3: this sentence has 2,001 words"),
    ],
)
def test_bad_sentences_are_named(heads, tag, says, refused, tmp_path, capsys):
    rows = [[("Hi", "INTJ", 0, "root")], [("a", tag, head, "dep") for head in heads]]
    data = treebank(tmp_path / "a.conllu", rows)
    assert says in refused("train", "parsing", "--data", data, "--out", tmp_path / "m")
    assert main(["check", str(data)]) == 2
    assert says in capsys.readouterr().err


def test_check_counts_what_a_treebank_holds(lsvm, tmp_path):
    report = lsvm("check", treebank(tmp_path / "trees.txt", some(10, crossing=True)))
    assert (report["task"], report["sentences"], report["crossing_arcs"]) == ("parsing", 10, 5)
    assert (report["tags"]["VERB"], report["relations"]["nmod"]) == (10, 5)


def test_other_input_is_refused(model, refused, tmp_path):
    (prose := tmp_path / "a.txt").write_text("The cat saw the map.\n")
    assert "not CoNLL-U" in refused("predict", model, prose)
    prose.write_text("")
    assert "is empty" in refused("predict", model, prose, "--text")
    assert "no sentence" in refused("predict", model, prose)


def test_prose_is_parsed_with_offsets_into_the_file(model, lsvm, tmp_path):
    text = "the cat saw\r\nthe café.\r\n\r\n\tthe key hid the old map."
    (prose := tmp_path / "a.txt").write_bytes(text.encode("cp1252"))
    command = ("predict", model, prose, "--text", "--encoding", "cp1252")
    first, second = lsvm(*command, "--out", out := tmp_path / "out.conllu")["predictions"]
    assert first["tags"] == ["DET", "NOUN", "VERB", "DET", "NOUN", "PUNCT"]
    assert (first["heads"], first["relations"][4]) == ([2, 3, 0, 5, 3, 3], "obj")
    assert [text[start:end] for start, end in second["offsets"]] == second["words"]
    written = conllu.parse(out.read_text("utf-8"))[0]
    assert written.metadata["text"] == "the cat saw the café."
    assert written[4]["misc"] == {"SpaceAfter": "No", "TokenRange": "17:21"}
    assert [word["head"] for word in written] == first["heads"]


def test_a_file_without_tags_gets_the_parsers_own(model, lsvm, tmp_path):
    gold = some(5, seed=1)
    blind = [[(word, "_", "_", "_") for word, *_ in rows] for rows in gold]
    lsvm("predict", model, treebank(tmp_path / "a.conllu", blind), "--out", tmp_path / "b.conllu")
    assert (tmp_path / "b.conllu").read_text() == treebank(tmp_path / "c.conllu", gold).read_text()


def test_scores_from_raw_text_are_those_of_the_official_scorer(lsvm, tmp_path):
    train, gold = tmp_path / "train.conllu", tmp_path / "gold.conllu"
    treebank(train, some(10)).write_text(train.read_text() + CASE.read_text("utf-8"), "utf-8")
    treebank(gold, some(4, 2, True)).write_text(gold.read_text() + CASE.read_text("utf-8"), "utf-8")
    lsvm("train", "parsing", "--data", train, "--out", model := tmp_path / "m")
    (prose := tmp_path / "a.txt").write_text(as_written([s.words for s in read_conllu(gold)])[0])
    lsvm("predict", model, prose, "--text", "--out", out := tmp_path / "out.conllu")
    scores = udeval.evaluate(*(udeval.load_conllu_file(str(path)) for path in (gold, out)))
    expected = {
        name.lower(): scores[name].f1 for name in ("Words", "Sentences", "UPOS", "UAS", "LAS")
    }
    assert lsvm("eval", model, "--data", gold)["from_text"] == pytest.approx(expected)
    assert expected["las"] < 1


def test_unfamiliar_tags_are_refused(model, tmp_path):
    parser = models.load(model)
    path = treebank(tmp_path / "a.conllu", [[("the", "DT", 2, "det"), ("cat", "NN", 0, "root")]])
    with pytest.raises(InputError, match="such as 'DT'"):
        parser.predict(parser.read_questions(path))


def test_a_curriculum_and_a_study(lsvm, tmp_path):
    shared = ("parsing", "--data", treebank(tmp_path / "a.conllu", some(30)), "--set", "steps=3")
    report = lsvm("train", *shared, "--curriculum", "spl-hard", "--out", tmp_path / "m")
    assert [step["admitted"] for step in report["curriculum"]["steps"]] == [10, 20, 30]
    study = ("study", *shared, "--curricula", "none,ca", "--seeds", 2)
    clean = lsvm(*study, "--out", tmp_path / "s")["table"]
    assert [(row["runs"], row["mean"]) for row in clean] == [(2, 1.0)] * 2
    noisy = lsvm(*study, "--flip", 0.9, "--out", tmp_path / "f")["table"]
    assert all(row["mean"] < 0.9 for row in noisy)


def test_the_command_and_the_estimator_open_each_others_folders(model, lsvm, tmp_path):
    new = treebank(tmp_path / "new.conllu", some(6, 2, True))
    expected = lsvm("predict", model, new)["predictions"]
    parses = Parser.load(model).predict(read_conllu(new))
    assert [(p.heads, p.relations) for p in parses] == [
        (e["heads"], e["relations"]) for e in expected
    ]
    Parser().fit(read_conllu(model.with_name("train.conllu"))).save(tmp_path / "m")
    assert lsvm("predict", tmp_path / "m", new)["predictions"] == expected
