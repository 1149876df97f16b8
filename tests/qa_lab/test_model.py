import json
import shutil
import unicodedata
from dataclasses import replace

import numpy as np
import pytest

import qa_lab
from lsvm.tasks.studies import StudyRequest, study_task
from qa_data import InputError
from qa_data.language import find_parser
from qa_lab.multiple_choice.answerers import answerer_for
from qa_lab.settings import ChoiceSettings
from qa_lab.tasks import DataPaths


@pytest.fixture(scope="module")
def held_out(sample):
    return qa_lab.read_split("custom", "test", sample)


@pytest.mark.parametrize(
    "settings",
    [
        {"features": "lexical"},
        {"features": "linguistic"},
        {"features": "lexical", "search": "beam"},
        {"features": "lexical", "search": "fixed", "without": ["window"]},
        {"features": "lexical", "solver": "cvxpy"},
        {"model": "sliding-window-distance"},
    ],
    ids=str,
)
def test_learns_and_survives_saving(sample, held_out, tmp_path, settings):
    model = qa_lab.train("custom", sample, **settings)
    assert model.evaluate(held_out)["accuracy"] >= 0.7
    model.save(tmp_path / "m")
    loaded = qa_lab.load(tmp_path / "m")
    assert loaded.predict(held_out) == model.predict(held_out)
    assert loaded.settings == model.settings


def test_evidence_points_into_the_passage(saved, held_out):
    (prediction,) = qa_lab.load(saved).predict(held_out[:1])
    assert prediction.answer == "a fishing net"
    assert "A young seal was tangled in a fishing net." in [e.text for e in prediction.evidence]
    assert all(held_out[0].passage[e.start : e.end] == e.text for e in prediction.evidence)


def test_scores_ignore_answers_tags_option_order_and_other_questions(saved, held_out):
    model = qa_lab.load(saved)
    for question, expected in zip(held_out, model.predict(held_out), strict=True):
        changed = replace(question, options=question.options[::-1], answer=None, category="single")
        (found,) = model.predict([changed])
        assert found.answer == expected.answer
        np.testing.assert_allclose(found.scores[::-1], expected.scores, atol=1e-6)


def test_tied_options_go_by_their_text(saved, held_out):
    question = replace(held_out[0], options=("zzyzx", "qqxq"), answer=0)
    model = qa_lab.load(saved)
    assert model.predict([question])[0].answer == "qqxq"
    assert model.evaluate([question])["accuracy"] == 0.5


def test_abstains_below_the_threshold(sample, held_out):
    model = qa_lab.train("custom", sample, features="lexical", abstain_below=0.6)
    tied = replace(held_out[0], options=("zzyzx", "qqxq"), answer=0)
    assert [p.abstained for p in model.predict([held_out[0], tied])] == [False, True]


def test_negated_question_picks_the_unsupported_option(saved):
    options = ("a rope", "a kettle", "a compass")
    passage = "Ida packed a rope and a compass. Then she left."
    question = qa_lab.Question(
        id="q", question="What did Ida not pack?", options=options, passage=passage
    )
    assert qa_lab.load(saved).predict([question])[0].answer == "a kettle"


def edit(folder, **entries):
    path = folder / "model.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | entries))


def cut(path):
    path.write_bytes(path.read_bytes()[:300])


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda m: cut(m / "model.json"), "model.json is cut short"),
        (lambda m: cut(m / "arrays.npz"), "arrays.npz is cut short"),
        (lambda m: (m / "arrays.npz").unlink(), "arrays.npz is missing"),
        (lambda m: edit(m, format_version=99), "format 99, newer"),
        (lambda m: edit(m, feature_names=["x"]), "do not match its feature names"),
        (lambda m: edit(m, settings=[]), "is damaged"),
        (shutil.rmtree, "There is no model at"),
    ],
)
def test_damaged_model_is_refused(saved, tmp_path, damage, message):
    damage(shutil.copytree(saved, tmp_path / "m"))
    with pytest.raises(InputError, match=message):
        qa_lab.load(tmp_path / "m")


def test_auto_is_lexical_unless_a_parser_is_chosen(sample, caplog):
    with caplog.at_level("INFO", "qa_lab"):
        assert qa_lab.train("custom", sample).settings.features == "lexical"
    assert "--features reader" in caplog.text
    assert answerer_for(ChoiceSettings(parser=find_parser())).settings.features == "linguistic"


def test_a_study_takes_the_papers_tier_if_it_is_installed(sample, monkeypatch, caplog):
    def identity(**settings):
        request = StudyRequest(DataPaths.of(sample), settings, ["none"], 1, "accuracy", 0.0)
        return study_task("custom", request).identity

    assert identity() == identity(features="linguistic") != identity(features="lexical")
    monkeypatch.setattr("latent_svm.runtime.installed.find_spec", lambda name: None)
    with caplog.at_level("INFO", "qa_lab"):
        assert identity() == identity(features="lexical")
    assert 'pip install ".[nlp]"' in caplog.text


def test_a_saved_model_takes_no_other_tier(sample, tmp_path, monkeypatch):
    qa_lab.train("custom", sample, features="linguistic").save(tmp_path / "m")
    monkeypatch.setattr("latent_svm.runtime.installed.find_spec", lambda name: None)
    with pytest.raises(InputError, match="needs the linguistic tier: spacy is not"):
        qa_lab.load(tmp_path / "m")


def test_typography_changes_no_score_and_no_offset(saved, tmp_path):
    row = {"question": "Who ran Ren\u00e9's caf\u00e9?", "options": ["Zo\u00eb", "Al"]}
    passage = "Al sang. Zo\u00eb ran Ren\u00e9's caf\u00e9 by the sea. It was shut."
    fancy = unicodedata.normalize("NFD", passage).replace("'", "\u2019").replace(" ", "\u00a0")
    lines = [json.dumps(row | {"passage": text}, ensure_ascii=False) for text in (passage, fancy)]
    (tmp_path / "q.jsonl").write_text("\n".join(lines), "utf-8")
    plain, typeset = qa_lab.load(saved).predict(qa_lab.read_questions(tmp_path / "q.jsonl"))
    np.testing.assert_allclose(typeset.scores, plain.scores, atol=1e-6)
    assert {fancy[e.start : e.end] == e.text for e in typeset.evidence} == {True}
