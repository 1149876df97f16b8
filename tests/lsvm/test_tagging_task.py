"""`lsvm train tagging`, and the other commands on its models and files."""

import json
import subprocess
import sys
from pathlib import Path

import pytest
from seqeval.metrics import f1_score

import qa_lab
from latent_svm import LatentSSVM, Tagger
from latent_svm.io import read_conll, read_conllu
from latent_svm.tagger.encoding import TagEncoding, TrainedChain, in_scheme
from latent_svm.text import spans_of, tags_of, token_features
from lsvm.cli import main
from qa_data import InputError
from tests.lsvm import models

SAMPLE = Path(qa_lab.__file__).parent / "sample"
TRAIN, TEST = SAMPLE / "names.train.conll", SAMPLE / "names.test.conll"
CASES = Path(__file__).parents[1] / "cases"
TREEBANK = CASES / "ranges_empty_nodes.conllu"


def rewrite(source, path, columns):
    """The sample with the columns that a function gives for each sentence."""
    blocks = (map(" ".join, zip(*columns(s), strict=True)) for s in read_conll(source))
    path.write_text("".join("\n".join(rows) + "\n\n" for rows in blocks))
    return path


def hints(sentence):
    """A column that gives the tags away, in values of its own."""
    return [tag.lower() for tag in sentence.tags]


def with_hints(sentence):
    return sentence.words, hints(sentence), sentence.tags


def tags(result):
    return [row["tags"] for row in result["predictions"]]


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tagger") / "m"
    models.train("tagging", TRAIN, dev=TEST).save(folder)
    return folder


@pytest.fixture(scope="module")
def hinted(tmp_path_factory):
    folder = tmp_path_factory.mktemp("hinted")
    train, dev = (rewrite(path, folder / path.name, with_hints) for path in (TRAIN, TEST))
    models.train("tagging", train, dev=dev).save(folder / "m")
    return folder / "m"


def test_eval_scores_what_predict_gives(model, lsvm):
    scores, predicted = lsvm("eval", model), tags(lsvm("predict", model, TEST))
    gold = [sentence.tags for sentence in read_conll(TEST)]
    assert 0.7 < scores["f1"] == pytest.approx(f1_score(gold, predicted))
    assert scores["f1_interval"][0] < scores["f1"] < scores["f1_interval"][1]
    pairs = [pair for a, b in zip(gold, predicted, strict=True) for pair in zip(a, b, strict=True)]
    assert scores["accuracy"] == pytest.approx(sum(a == b for a, b in pairs) / len(pairs))
    report = models.load(model).report
    assert report["dev"]["f1"] == scores["f1"] == max(report["tuning"]["scores"])


@pytest.mark.parametrize("scheme", ["IOB1", "BIOES", "BILOU", "BMES"])
def test_tags_come_back_in_the_scheme_of_training(scheme, model, lsvm, tmp_path):
    def written(own):
        new = tags_of(spans_of(own), len(own), scheme.replace("BMES", "BIOES"))
        return [tag.replace("I-", "M-") for tag in new] if scheme == "BMES" else new

    def columns(sentence):  # three tokens or more in some spans, and spans that touch
        own = [*sentence.tags, "B-LOC", "B-LOC", "I-LOC", "I-LOC"]
        return [*sentence.words, "x", "y", "z", "w"], written(own)

    train = rewrite(TEST, tmp_path / "train", columns)
    report = lsvm("train", "tagging", "--data", train, "--set", "C=9", "--out", tmp_path / "m")
    assert report["scheme"] == scheme
    assert tags(lsvm("predict", tmp_path / "m", train)) == [s.tags for s in read_conll(train)]


def test_gold_tags_are_not_looked_at(hinted, lsvm, tmp_path):
    def predicted(columns):
        path, out = rewrite(TEST, tmp_path / "new", columns), tmp_path / "out"
        result = lsvm("predict", hinted, path, "--out", out)
        assert [s.tags for s in read_conll(out)] == tags(result)
        return tags(result), out.read_text().split()

    full = predicted(with_hints)
    assert full[0] == [sentence.tags for sentence in read_conll(TEST)]
    assert predicted(lambda s: (s.words, hints(s))) == full
    assert predicted(lambda s: (s.words, hints(s), ["junk"] * len(s.words))) == full
    with pytest.warns(UserWarning, match="from the words alone"):
        words = models.load(hinted)
        bare = [p.tags for p in words.predict(words.read_questions(TEST, answers=False))]
    assert full[0] != bare == predicted(lambda s: (s.words,))[0]
    assert predicted(lambda s: (s.words, s.tags)) == predicted(lambda s: (s.words,))


def test_which_columns_are_read(lsvm, tmp_path):
    def read(columns, *options):
        train = rewrite(TEST, tmp_path / "train", columns)
        words = ("--data", train, "--out", tmp_path / "m", "--set", "C=1", *options)
        return lsvm("train", "tagging", *words)["columns"]

    assert read(with_hints) == [2]
    assert read(with_hints, "--column", "feature=none") == []
    assert read(lambda s: (s.words, s.tags, hints(s)), "--column", "tag=2") == []
    options = ("--column", "tag=1", "--column", "word=2", "--column", "feature=3")
    assert read(lambda s: (s.tags, s.words, hints(s)), *options) == [3]
    dev = rewrite(
        TEST,
        tmp_path / "dev",
        lambda s: [[*c, last] for c, last in zip(with_hints(s), ".oO", strict=True)],
    )
    assert read(with_hints, "--dev", dev) == []  # the words score 100% too


def test_a_treebank_is_tagged_from_its_words_and_written_back(lsvm, tmp_path):
    m, blank, out = tmp_path / "m", tmp_path / "blank.conllu", tmp_path / "out.conllu"
    options = ("--column", "tag=XPOS", "--set", "C=9", "--out", m)
    assert lsvm("train", "tagging", "--data", TREEBANK, *options)["columns"] == []
    scores = lsvm("eval", m, "--data", TREEBANK)
    assert (scores["accuracy"], scores["tokens"], "f1" in scores) == (1, 13, False)
    blank.write_text(TREEBANK.read_text().replace("\tNNP\t", "\t_\t"))
    result = lsvm("predict", m, blank, "--out", out)
    assert out.read_text() == TREEBANK.read_text()
    assert tags(result) == [sentence.tags for sentence in read_conllu(TREEBANK, tag="XPOS")]


def test_prose(model, lsvm, refused, tmp_path, capsys):
    path, out = tmp_path / "new.txt", tmp_path / "out.conll"
    path.write_text("Mr. Quill flew to\nSkerrow. It rained.\n")
    assert main(["predict", str(model), str(path), "--text"]) == 0
    first, second = map(json.loads, capsys.readouterr().out.splitlines())
    assert first["tags"] == ["O", "B-PER", "O", "O", "B-LOC", "O"]
    assert 0.5 < first["entities"][1].pop("confidence") < 1
    place = {"start": 4, "end": 5, "offsets": [18, 25]}
    assert first["entities"][1] == place | {"type": "LOC", "text": "Skerrow"}
    assert second["words"] == ["It", "rained", "."]
    lsvm("predict", model, path, "--text", "--out", out)
    assert [s.tags for s in read_conll(out)] == [first["tags"], second["tags"]]
    for prose in ("Mr. Quill flew to Skerrow.", "It rained.\nMr. Quill flew to Skerrow.\nHe sat."):
        path.write_text(prose)
        assert "--text" in refused("predict", model, path)


def test_eval_writes_what_conlleval_reads(model, lsvm, tmp_path):
    lsvm("eval", model, "--out", tmp_path / "out")
    written = read_conll(tmp_path / "out")
    assert [s.columns[:2] for s in written] == [s.columns for s in read_conll(TEST)]
    assert [s.tags for s in written] == tags(lsvm("predict", model, TEST))


@pytest.mark.parametrize(
    ("content", "options", "cause"),
    [
        ("", (), "holds no sentence"),
        ("a\nb\n", (), "has one column"),
        ("a O\nb O\n", (), "at least two tags"),
        ("a _\nb _\n", (), "holds no tags"),
        ("a O\nb B-X\nc\n", (), "line 3: this row has 1 column"),
        ("a O\nb B-X\n" * 5 + "c 0\n", (), "line 11: '0' is not a tag"),
        ("O a\nB-X b\n", ("--column", "word=1"), "--column word=2 --column tag=1"),
        ("a O\nb B-X\n", ("--column", "tag=1"), "holds the words"),
        ("a O\nb B-X\n", ("--column", "tag=0"), "a number from 1 to 2"),
        ("a O\nb B-X\n", ("--column", "label=2"), "word, tag or feature"),
        ("a O\nb B-X\n", ("--column", "feature=2"), "cannot be a feature"),
        ("a n O\nb v B-PER\n", ("--dev", TEST), "lacks the columns"),
        ("a NOUN\nb VERB\n", ("--dev", TEST), "No tag of"),
        pytest.param("".join(f"a t{k}\n" for k in range(1001)), (), "limit is 1,000", id="many"),
    ],
)
def test_bad_input_is_named(content, options, cause, refused, tmp_path):
    (path := tmp_path / "train.txt").write_text(content)
    assert cause in refused("train", "tagging", "--data", path, *options, "--out", tmp_path / "m")


def test_check(lsvm, tmp_path, capsys):
    report = lsvm("check", CASES / "docstart.conll")
    assert report["columns"] == {"word": 1, "tag": 4, "features": [2, 3]}
    assert (report["sentences"], report["scheme"], report["tags"]["B-PER"]) == (3, "BIO", 2)
    assert lsvm("check", TREEBANK, "--column", "tag=XPOS")["tags"]["NNP"] == 2
    lines = TEST.read_text().splitlines()
    (path := tmp_path / "train.txt").write_text("\n".join(["Ada\tI-PER", "", *lines]))
    assert "line 1: BIO does not allow" in lsvm("check", path)["warnings"][0]
    path.write_text("\n".join(["Ada", "Lund\tO", "wrote\tB_PER", *lines]))
    assert main(["check", str(path)]) == 2
    shown = capsys.readouterr().out
    assert "line 1: this row has 1 column" in shown and "line 3: 'B_PER' is not a tag" in shown


def test_a_curriculum_and_a_study(lsvm, tmp_path):
    shared = ("tagging", "--data", TRAIN, "--test", TEST, "--set", "steps=2")
    report = lsvm("train", *shared, "--curriculum", "spl-hard", "--out", tmp_path / "m")
    assert [step["admitted"] for step in report["curriculum"]["steps"]] == [50, 100]

    def means(*options):
        words = ("--seeds", 1, "--out", tmp_path / str(len(options)), *options)
        return [row["mean"] for row in lsvm("study", *shared, *words)["table"]]

    f1 = means("--curricula", "none,teacher", "--metric", "f1")
    (accuracy,), (noisy,) = means("--curricula=none"), means("--curricula=none", "--flip", 0.5)
    assert 0.6 < min(f1) <= max(f1) < accuracy
    assert noisy < accuracy - 0.05


@pytest.mark.parametrize("most_weights", [0, 10**9])
def test_the_compact_tagger_scores_as_the_trained_one(most_weights, monkeypatch):
    monkeypatch.setattr("latent_svm.tagger.encoding._MOST_WEIGHTS", most_weights)
    train, new = ([[s.words] for s in read_conll(path)] for path in (TRAIN, TEST))
    encoding, X = TagEncoding.learned(train, 0, "BIO")
    assert not any((a != b).nnz for a, b in zip(X, encoding.inputs(train), strict=True))
    y = in_scheme([s.tags for s in read_conll(TRAIN)], "BIOES")
    svm = LatentSSVM(encoding.chain(y, "BIOES"), tol=0.1).fit(X, y)
    compact = TrainedChain.compacted(svm, encoding).svm
    assert len(compact.coef_) < len(svm.classes_) * len(encoding.vocabulary) * 0.7
    got = compact.decision_function([token_features(*s) for s in new])
    for a, b in zip(got, svm.decision_function(encoding.inputs(new)), strict=True):
        assert a == pytest.approx(b)


def test_the_demo(lsvm, refused):
    result = lsvm("demo", "tagging")
    assert result["f1"] > 0.7
    assert [entity["type"] for entity in result["example"]["entities"]] == ["PER", "ORG", "LOC"]
    assert "no demo" in refused("demo", "parsnips")


def test_words_in_another_column_and_prose_as_conllu(lsvm, refused, tmp_path):
    rows = ["Ada B-PER", "ran O", "", "so O", "Tom B-PER"]
    (numbered := tmp_path / "a.conll").write_text("\n".join(row and f"x {row}" for row in rows))
    (plain := tmp_path / "b.conll").write_text("\n".join(rows))
    lsvm("train", "tagging", "--data", numbered, "--column", "word=2", "--out", tmp_path / "m")
    assert "holds tags, and not the words" in refused("predict", tmp_path / "m", plain)
    (prose := tmp_path / "c.txt").write_text("Ada ran")
    lsvm("predict", tmp_path / "m", prose, "--text", "--out", tmp_path / "c.conllu")
    assert (tmp_path / "c.conllu").read_text().startswith("1\tAda\t_\tB-PER\t_\t_\t_\t_\t_\t_\n")


def test_the_command_and_the_estimator_open_each_others_folders(model, lsvm, tmp_path):
    train, test = (
        [[s.words for s in f], [s.tags for s in f]] for f in map(read_conll, (TRAIN, TEST))
    )
    expected = tags(lsvm("predict", model, TEST))
    assert Tagger.load(model).predict(test[0]) == expected
    Tagger().fit(*train, dev=test).save(tmp_path / "m")
    assert tags(lsvm("predict", tmp_path / "m", TEST)) == expected
    assert lsvm("eval", tmp_path / "m", "--data", TEST)["f1"] == lsvm("eval", model)["f1"]
    with pytest.raises(InputError, match=r"open it with latent_svm\.Tagger\.load"):
        qa_lab.load(model)


def test_the_scheme_can_be_set(lsvm, tmp_path):
    words = ("--data", TEST, "--set", "C=1", "--set", "scheme=none", "--out", tmp_path / "m")
    assert lsvm("train", "tagging", *words)["scheme"] is None
    assert "entities" not in lsvm("predict", tmp_path / "m", TEST)["predictions"][0]


def test_training_imports_nothing_that_answers_questions(tmp_path):
    code = "import sys, lsvm; status = lsvm.main(sys.argv[1:]); print(status, *sys.modules)"
    words = ["train", "tagging", "--data", TEST, "--out", tmp_path / "m"]
    done = subprocess.run([sys.executable, "-c", code, *words], capture_output=True, text=True)
    status, *modules = done.stdout.splitlines()[-1].split()
    assert (status, "latent_svm.tagger" in modules) == ("0", True)
    unwanted = {"alignment", "retrieval", "neural", "qa_lab.multiple_choice", "torch", "spacy"}
    assert not unwanted & set(modules)


def test_a_treebanks_spacing_is_learned_beside_a_feature_column(tmp_path):
    rows = [("No", "A", "SpaceAfter=No"), ("can", "B", "SpaceAfter=No"), ("not", "A", "_")]
    lines = [f"{k}\t{w}\t_\t{t}\tx{k}\t_\t_\t_\t_\t{m}\n" for k, (w, t, m) in enumerate(rows, 1)]
    (file := tmp_path / "a.conllu").write_text(("".join(lines) + "\n") * 5)
    tagger = models.train("tagging", file, columns=["feature=XPOS"]).tagger
    assert tagger.chains_[0].columns == 1
    assert [s.words for s in tagger.segmenter_.split("Nocannot")] == [["No", "can", "not"]]
