"""The commands on SVM-light files."""

import json
from pathlib import Path

import numpy as np
import pytest
from sklearn.metrics import average_precision_score, f1_score, hamming_loss

import curricula
from lsvm.cli import main
from lsvm.tasks.svmlight import with_flips
from qa_data import InputError
from tests.lsvm import models
from tests.qa_lab.svmlight_files import MODELS, write_rows

CASES = Path(__file__).parents[1] / "cases"


@pytest.fixture
def write(tmp_path):
    def write(text, name="rows.txt"):
        (tmp_path / name).write_text(text)
        return tmp_path / name

    return write


@pytest.fixture
def train(lsvm, tmp_path):
    def train(model, *words):
        files = [write_rows(tmp_path / f"{seed}.txt", model, seed) for seed in (0, 1)]
        words += ("--model", model) if model == "chain" else ()
        words += ("--data", files[0], "--dev", files[1], "--set", "C=0.01,1")
        return lsvm("train", "svmlight", *words, "--out", tmp_path / "m"), tmp_path / "m"

    return train


@pytest.mark.parametrize("model", MODELS)
def test_train_eval_and_predict(model, train, lsvm, write, tmp_path, capsys):
    report, folder = train(model)
    assert (report["model"], report["tuning"]["on"]) == (model, "dev")
    assert report["dev"][report["measure"]] == max(report["tuning"]["scores"]) > 0.85
    assert lsvm("eval", folder) == {"split": "dev"} | report["dev"]

    lines = (tmp_path / "1.txt").read_text().splitlines()
    bare = write("".join(line.partition(" ")[2] + "\n" for line in lines))
    assert main(["predict", str(folder), str(bare)]) == 0
    rows = list(map(json.loads, capsys.readouterr().out.splitlines()))
    assert [row["line"] for row in rows] == list(range(1, len(lines) + 1))
    assert set(rows[0]) == {"line", "score" if model == "ranking" else "label"}
    assert lsvm("predict", folder, tmp_path / "1.txt")["predictions"] == rows

    lsvm("predict", folder, bare, "--out", out := tmp_path / "out.txt")
    written = out.read_text().splitlines()
    assert [line.partition(" ")[2] for line in written] == bare.read_text().splitlines()
    assert lsvm("eval", folder, "--data", out)["accuracy"] == 1


def test_measures_against_scikit_learn(train, lsvm, tmp_path):
    def answers(model, field):
        report, folder = train(model)
        dev = tmp_path / "1.txt"
        gold = [line.partition(" ")[0] for line in dev.read_text().splitlines()]
        return (
            report["dev"],
            gold,
            [row[field] for row in lsvm("predict", folder, dev)["predictions"]],
        )

    found, gold, scores = answers("ranking", "score")
    queries = zip(np.int64(gold).reshape(-1, 5) > 0, np.reshape(scores, (-1, 5)), strict=True)
    precisions = [average_precision_score(y, s) if y.any() else 0 for y, s in queries]
    assert found["map"] == pytest.approx(np.mean(precisions))
    assert found["map_interval"][0] < found["map"] < found["map_interval"][1]

    found, gold, sets = answers("multilabel", "label")
    Y = [[str(k) in labels for k in range(3)] for labels in gold]
    P = [[k in labels for k in range(3)] for labels in sets]
    assert found["accuracy"] == pytest.approx(1 - hamming_loss(Y, P))
    assert found["f1"] == pytest.approx(f1_score(Y, P, average="micro"))


def test_scattered_queries_are_answered_in_the_order_of_the_file(train, lsvm, write):
    folder = train("ranking")[1]
    rows = lsvm("predict", folder, write("qid:2 1:3\nqid:1 1:1\n\nqid:2 1:2\n"))["predictions"]
    assert [row["line"] for row in rows] == [1, 2, 4]
    assert [row["score"] / rows[1]["score"] for row in rows] == pytest.approx([3, 1, 2])
    assert lsvm("predict", folder, write("1:3\n"))["predictions"] == rows[:1]


def test_columns_are_known_by_their_index(write):
    model = models.train("svmlight", write("-1 0:500\n+1 90000000:0.5\n" * 3))
    assert len(model.estimator.coef_) == 6
    assert model.encoding.scales.tolist() == [500, 1]
    new = model.read_questions(write("-1 0:400 7:9\n1 90000000:1 99999999:-9\n5 0:500\n"))
    assert [found.answer for found in model.predict(new)] == [[-1], [1], [-1]]
    assert model.evaluate(new)["accuracy"] == pytest.approx(2 / 3)
    with pytest.raises(InputError, match="no feature that training had"):
        model.predict(model.read_questions(write("1 3:1\n" * 10)))
    assert len(model.predict(model.read_questions(write("1 3:1")))) == 1


def test_a_file_that_counts_its_features_from_0_is_not_read_as_from_1(write):
    model = models.train("svmlight", write("-1 1:1\n+1 2:1\n" * 3))
    with pytest.raises(InputError, match="has the index 0, which training lacked"):
        model.predict(model.read_questions(write("-1 0:1\n+1 1:1\n")))


@pytest.mark.parametrize("labels", ["{0},{1}", "{1}"])
def test_what_cannot_fit_in_memory_is_refused_with_its_size(write, monkeypatch, labels):
    monkeypatch.setattr("lsvm.tasks.svmlight_encoding.memory_limit", lambda: 2e8)
    rows = (f"{labels.format(k // 4, k // 2)} {k + 1}:1" for k in range(4000))
    with pytest.raises(InputError, match=r"2,000 labels, 4,000 features .* 0\.[34] GB"):
        models.train("svmlight", write("\n".join(rows)))


def test_grades_that_are_all_relevant_choose_c_by_ndcg(write):
    model = models.train("svmlight", write("2 qid:1 1:1\n1 qid:1 2:1\n"))
    assert model.report["measure"] == "ndcg"
    assert model.report["train"]["map_interval"][0] < 0.5  # one query proves little


@pytest.mark.parametrize("model", MODELS)
def test_a_curriculum_and_a_study(model, train, lsvm, tmp_path):
    report = train(model, "--curriculum", "spl-hard", "--set", "steps=2")[0]
    assert report["curriculum"]["steps"][-1]["admitted"] == report["examples"]
    assert report["dev"][report["measure"]] > 0.85
    study = ["study", "svmlight", "--model", model, "--data", tmp_path / "0.txt"]
    study += ["--curricula", "none,ca", "--seeds", 1, "--set", "steps=2", "--flip", 0.05]
    study += ["--metric", "map" if model == "ranking" else "accuracy", "--out", tmp_path / "s"]
    assert [row["mean"] > 0.7 for row in lsvm(*study)["table"]] == [True, True]
    assert lsvm(*study, "--dry-run")["left"] == 0
    write_rows(tmp_path / "0.txt", model, 2)
    assert lsvm(*study, "--dry-run")["left"] == 2


def test_flips_change_their_share():
    y = np.arange(40).reshape(8, 5) % 2
    assert (with_flips(y, 0.25, 0) != y).sum() == (with_flips(list(y), 0.25, 0) != y).sum() == 10


def test_check(lsvm, write, capsys):
    report = lsvm("check", write("2 qid:1 1:1 9:1\n0 qid:1 1:2\n0 qid:4 2:1 # x\n"))
    counts = {"rows": 3, "queries": 2, "features": 3, "labels": {"0": 2, "2": 1}}
    assert report == {"task": "svmlight", "model": "ranking", **counts, "faults": []}
    assert lsvm("check", write("1:1\n2:1\n", "unlabelled"))["labels"] == {}
    assert main(["check", str(write("1 1:1\n2 1:x\n1:1\n2 1:1 1:2\n2 2:1\n"))]) == 2
    out = capsys.readouterr().out
    assert [f"line {n}:" in out for n in range(1, 6)] == [False, True, True, True, False]


@pytest.mark.parametrize(
    ("text", "model", "cause"),
    [
        ("", "auto", "has no rows"),
        ("1 1:1\n2 1:oops", "auto", "line 2: '1:oops' is not a feature"),
        ("1 1:1\n2 1:2\n1:3", "auto", "line 3: there is no label"),
        ("1 1:1\n0.5 1:2", "auto", "line 2: the label 0.5 is not a whole number"),
        ("1 1:1\n1,2 1:2", "multiclass", "line 2: there are several labels"),
        ("1 1:1\n2 1:2", "ranking", "line 1: there is no qid"),
        ("1 1:1\n2 1:2", "chain", "line 1: there is no qid"),
        ("1 1:1\n1 1:2", "auto", "has the same label"),
        ("1 qid:1 1:1\n2 qid:2 1:2", "auto", "no order to learn"),
        ("1\n2 1:0", "auto", "has no features"),
        pytest.param("".join(f"{k} 1:1\n" for k in range(1001)), "auto", "not ids", id="ids"),
        ("1 1:1\n2 1:2", "tree", "must be one of auto, multiclass"),
    ],
)
def test_bad_training_files(text, model, cause, refused, write, tmp_path):
    words = ("--data", write(text), "--model", model, "--out", tmp_path / "m")
    assert cause in refused("train", "svmlight", *words)


def test_check_reads_the_layouts_of_other_programs(lsvm, write):
    report = lsvm("check", CASES / "boats.train")
    assert (report["model"], report["queries"]) == ("ranking", 4)
    assert report["beside"] == ["boats.train.query"]
    report = lsvm("check", CASES / "counts_header.txt")
    assert (report["model"], report["rows"]) == ("multilabel", 5)
    assert lsvm("check", write("2 3 2\n1 0:1\n 2:1\n"))["model"] == "multilabel"
    assert lsvm("check", write("1 cost:3 sid:1 1:1\n-1 sid:2 2:1\n"))["weights"] == [1, 3]


def test_files_of_query_sizes_do_what_qids_do(train, lsvm, write, tmp_path):
    expected, folder = train("ranking")
    for seed, suffix in enumerate(("query", "group")):
        rows = [line.split() for line in (tmp_path / f"{seed}.txt").read_text().splitlines()]
        write("".join(" ".join([row[0], *row[2:]]) + "\n" for row in rows), f"{seed}.gbm")
        write("5\n" * (len(rows) // 5), f"{seed}.gbm.{suffix}")
    files = ("--data", tmp_path / "0.gbm", "--dev", dev := tmp_path / "1.gbm")
    found = lsvm("train", "svmlight", *files, "--set", "C=0.01,1", "--out", tmp_path / "gbm")
    assert (found["train"], found["dev"]) == (expected["train"], expected["dev"])
    lsvm("predict", folder, dev, "--out", out := tmp_path / "out.txt")
    assert lsvm("eval", folder, "--data", out)["queries"] == expected["dev"]["queries"]


@pytest.mark.parametrize("model", ["multiclass", "ranking"])
@pytest.mark.parametrize(
    "words",
    [
        ("--set", "C=0.01"),
        ("--set", "C=0.01,0.011"),
        ("--set", "C=0.01", "--curriculum", "spl-hard"),
    ],
)
def test_weights_overrule_the_majority(model, words, lsvm, write, tmp_path):
    """Three examples in four say that feature 1 is the good one, and the fourth weighs more."""

    def prefers_the_first(heavy):
        lines = []
        for k in range(40):
            good, bad, cost = (1, 2, 1) if k % 4 else (2, 1, heavy)
            for label, index in ((1, good), (0, bad)):
                lines.append(f"{label} qid:{k} cost:{cost} {index}:{1 - k / 1000}\n")
        options = ("--model", model, "--data", write("".join(lines)), *words)
        lsvm("train", "svmlight", *options, "--out", folder := tmp_path / f"m{heavy}")
        rows = lsvm("predict", folder, write("1:1\n2:1\n", "new.txt"))["predictions"]
        first, second = (row.get("label", row.get("score")) for row in rows)
        return first > second

    assert prefers_the_first(1)
    assert not prefers_the_first(9)


def test_a_studys_learners_have_the_weights(write):
    task = models.task("svmlight")
    rows = task.read(write("0 1:1\n0 1:1\n1 cost:9 1:1\n"), True)
    [part], _ = task.learners({"train": rows}, 0.0)
    curricula.train(learner := part.fresh(0), "none")
    assert learner.estimator.predict([[1.0]]).tolist() == [1]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("1 qid:1 1:1\n0 qid:1 cost:2 2:1\n", "line 2: this row's weight is not that of line 1"),
        ("1 cost:0 1:1\n0 cost:0 2:1\n", "weighs 0"),
    ],
)
def test_weights_that_training_cannot_use_are_refused(text, cause, write):
    with pytest.raises(InputError, match=cause):
        models.train("svmlight", write(text))


def test_a_ranking_whose_training_file_lost_its_queries_is_refused(refused, lsvm, write, tmp_path):
    files = ("--data", write("1 1:1\n0 2:1\n" * 3), "--dev", write("1 1:2\n0 2:2\n", "dev.txt"))
    write("2\n", "dev.txt.query")
    command = ("train", "svmlight", *files, "--set", "C=1", "--out", tmp_path / "m")
    assert "put their sizes in rows.txt.query" in refused(*command)
    assert lsvm(*command, "--model", "multiclass")["dev"]["accuracy"] == 1


def test_under_a_line_of_counts_index_0_may_be_new(write):
    model = models.train("svmlight", write("6 3 2\n" + "0 1:1\n1 2:1\n" * 3))
    [found] = model.predict(model.read_questions(write("1 3 2\n1 0:1 2:1\n")))
    assert found.answer == [1]
