"""What an earlier version stored must open and answer as it did. See the make*.py."""

import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import qa_lab
from curricula import Study
from latent_svm import LatentSSVM, Tagger
from latent_svm.io import folders as storage
from lsvm.cli import main
from qa_lab.babi.model import NETWORKS
from qa_lab.multiple_choice.answerers import ANSWERERS
from qa_lab.quizbowl.tree_guesser import ENCODERS

EXPECTED = {
    listing.parent / name: entry
    for pattern in ("*/expected.json", "*/readers/expected.json", "*/networks/expected.json")
    for listing in sorted(Path(__file__).parent.glob(pattern))
    for name, entry in json.loads(listing.read_text("utf-8")).items()
}


def short(path):
    return path.relative_to(Path(__file__).parent).as_posix()


@pytest.mark.parametrize("folder", EXPECTED, ids=short)
def test_models(folder):
    model, (answers, confidences) = (
        qa_lab.load(folder),
        zip(*EXPECTED[folder]["answers"], strict=True),
    )
    predictions = model.predict(model.read_questions(folder.parent / EXPECTED[folder]["file"]))
    for prediction, answer, confidence in zip(predictions, answers, confidences, strict=True):
        assert prediction.answer == answer or (folder.parent.name == "readers" and confidence < 0.6)
    # Pretrained encoders round differently from one processor to another.
    slack = 0.05 if getattr(model.settings, "features", None) == "entailment" else 0.005
    slack = 0.2 if folder.parent.name == "readers" else slack  # and more so in 8 bits
    assert [p.confidence for p in predictions] == pytest.approx(confidences, abs=slack)


def test_a_stored_answerer_scores_accents_as_its_release_did():
    passage, options = "Zoë runs the café. André wrote his résumé.", ("Zoe", "André", "the resume")
    question = qa_lab.Question(
        id="1", question="Who runs the cafe?", options=options, passage=passage
    )
    [prediction] = qa_lab.load(Path(__file__).parent / "format1/lexical").predict([question])
    assert prediction.scores == pytest.approx([0.327267, 1.002725, 0.330561], abs=1e-5)


@pytest.mark.parametrize("folder", sorted(Path(__file__).parent.glob("*/estimators/*")), ids=short)
def test_estimators(folder):
    cases, svm = folder.parents[1] / "estimator-cases", LatentSSVM.load(folder)
    together = folder.parents[1].name == "format1"
    case = storage.read(cases if together else cases / folder.name)[folder.name]
    np.testing.assert_equal(svm.predict(case["X"]), case["predicted"])
    assert svm.tol_ == 1e-3
    if "confidence" in case:
        now, then = svm.predict_confidence(case["X"]), case["confidence"]
        np.testing.assert_allclose(np.concatenate(now), np.concatenate(then))


def test_what_was_stored_under_numpy_2_0_opens_despite_its_stray_array():
    folder = Path(__file__).parent / "format2/numpy-2.0"
    assert list(LatentSSVM.load(folder / "estimator").predict(np.eye(3))) == ["a", "b", "c"]
    assert Tagger.load(folder / "tagger").predict([["see", "Ada"]]) == [["O", "B-PER"]]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", ["Multiclass", "Chain"])
def test_dual_states(name):
    folder = Path(__file__).parent / "format2/dual-states" / name
    svm, data = LatentSSVM.load(folder / "estimator"), storage.read(folder / "data")["data"]
    objective = svm.objective_
    svm.set_params(tol=1e-4).fit(data["X"], data["y"])
    assert (svm.n_iter_, svm.objective_) == (1, pytest.approx(objective, rel=1e-4))


@pytest.mark.parametrize("folder", sorted(Path(__file__).parent.glob("*/study")), ids=short)
def test_studies(folder, tmp_path):
    Study(shutil.copytree(folder, tmp_path / "s")).report()
    for name in ("runs.csv", "table.csv"):
        then, now = (pd.read_csv(place / name) for place in (folder, tmp_path / "s"))
        pd.testing.assert_frame_equal(now[then.columns], then)


@pytest.mark.parametrize("folder", sorted(Path(__file__).parent.glob("*/study")), ids=short)
def test_studies_resume_with_no_run_repeated(folder, sample, tmp_path, capsys):
    words = "study custom --features lexical --seeds 2 --set steps=3 --set beta=0.1,0.5 --json"
    words += " --curricula none,random,spl-hard+ee --dry-run"
    out = shutil.copytree(folder, tmp_path / "s")
    assert main([*words.split(), "--data", str(sample), "--out", str(out)]) == 0
    estimate = json.loads(capsys.readouterr().out)
    assert (estimate["runs"], estimate["left"]) == (10, 0)


def test_every_kind_is_stored():
    heads = (json.loads((folder / "model.json").read_text("utf-8")) for folder in EXPECTED)
    assert {head["settings"]["model"] for head in heads} == {
        *ANSWERERS,
        *NETWORKS,
        *ENCODERS,
        "tfidf",
    }


def test_a_chain_of_the_first_release_takes_no_label_for_missing():
    svm = LatentSSVM.load(Path(__file__).parent / "format1/estimators/Chain")
    x = np.zeros((2, svm.model_.n_features_))
    [[first, _]] = svm.predict([x])
    assert svm.score([x], [[first, -100]]) == 0.5
