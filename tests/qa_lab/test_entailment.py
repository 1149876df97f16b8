import shutil

import numpy as np
import pytest
import torch
import transformers

import qa_lab
from latent_svm.pretrained import model_in, tokenizer_in
from qa_data import InputError
from qa_data.pretrained import sentence_models
from qa_data.pretrained.pins import find_model
from qa_data.pretrained.sentence_models import DEFAULT_CROSS_ENCODER, CrossEncoder
from qa_data.pretrained.vectors import DEFAULT_VECTORS
from retrieval import build_index
from tests.qa_lab.test_explanations import check
from tests.retrieval.textbook import write_book, write_questions

PAIRS = [
    ("Ida bought a blue kite at the harbor on her way home.", "Ida got a kite."),
    ("The door was open.", "The door was shut."),
    ("Tom slept.", "Tom likes plums."),
]


def test_batched_chances_are_those_of_the_model_run_plainly():
    folder = find_model(DEFAULT_CROSS_ENCODER, download=True)
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
    model = transformers.AutoModelForSequenceClassification.from_pretrained(folder).eval()
    with torch.no_grad():
        plain = [model(**tokenizer(*p, return_tensors="pt")).logits[0].softmax(0) for p in PAIRS]
    columns = [model.config.label2id[name] for name in ("entailment", "contradiction")]
    chances = CrossEncoder().judge(PAIRS)
    np.testing.assert_allclose(chances, torch.stack(plain)[:, columns], atol=0.03)
    assert chances.round().tolist() == [[1, 0], [0, 1], [0, 0]]


def test_a_long_hypothesis_is_read_to_its_end_or_refused():
    start, premise = "On a day of wind and rain, " * 20, "Boats came and went. " * 90
    judge, seen = CrossEncoder(device="cpu"), []
    model = model_in(judge.folder, "AutoModelForSequenceClassification", "cpu")
    with model.register_forward_pre_hook(
        lambda _, __, given: seen.extend(given["input_ids"]), with_kwargs=True
    ):
        chances = judge.judge([(premise, f"{start}the door was shut."), PAIRS[0]])
    longest = max(seen, key=len)
    assert len(longest) == 512
    assert f"{start}the door was shut." in tokenizer_in(judge.folder).decode(longest)
    assert chances[1].round().tolist() == [1, 0]
    with pytest.raises(InputError, match="has room for 384"):
        judge.judge([(premise, 3 * start)])


def test_a_model_that_judges_no_entailment_is_refused(refused, sample, tmp_path):
    words = ("train", "custom", "--data", sample, "--features", "entailment", "--out", tmp_path)
    assert "trained on NLI" in refused(*words, "--set", f"cross_encoder={DEFAULT_VECTORS}")
    (bare := tmp_path.parent / "bare").mkdir()
    (bare / "config.json").write_text("{}")
    assert "no tokenizer" in refused(*words, "--set", f"cross_encoder={bare}")


@pytest.fixture(scope="module")
def few(sample, tmp_path_factory):
    path = tmp_path_factory.mktemp("few") / "few.jsonl"
    path.write_text("".join(sample.read_text("utf-8").splitlines(True)[:12]), "utf-8")
    return path


def test_the_tier_trains_under_a_curriculum_and_explains(few, tmp_path, monkeypatch):
    model = qa_lab.train("custom", few, features="entailment", curriculum="spl-mixed", steps=3)
    model.save(tmp_path / "m")
    monkeypatch.setattr(sentence_models, "encode", None)  # from here on, every score is cached
    for question in qa_lab.read_questions(few)[:4]:
        assert check(qa_lab.load(tmp_path / "m"), question).shares["entailment.best"]


def test_a_long_passage_costs_a_few_pairs_a_hypothesis(few, monkeypatch):
    model, judged = qa_lab.train("custom", few, model="cross-encoder"), []
    judge = CrossEncoder.judge
    monkeypatch.setattr(CrossEncoder, "judge", lambda s, p: judged.extend(p) or judge(s, p))
    filler = " ".join(f"On day {k} Ida saw a boat." for k in range(100))
    passage, options = f"{filler} Then Ida purchased a kite.", ("a boat", "a kite")
    asked = qa_lab.Question(id="q", passage=passage, question="What did Ida buy?", options=options)
    [prediction] = model.predict([asked])
    assert 2 <= len(judged) <= 12
    assert prediction.answer == "a kite"
    assert "kite" in prediction.evidence[-1].text


def test_reranked_sentences_are_the_evidence_and_the_model_may_be_a_folder(tmp_path):
    build_index(write_book(tmp_path / "book.md"), tmp_path / "i")
    shutil.copytree(find_model(DEFAULT_VECTORS, download=True), tmp_path / "own")
    file = write_questions(tmp_path / "q.jsonl")
    settings = {"features": "entailment", "sentence_vectors": tmp_path / "own"}
    model = qa_lab.train("custom", file, index=tmp_path / "i", **settings)
    for question in qa_lab.read_questions(file)[:3]:
        explanation = check(model, question)
        assert explanation.answer == question.options[question.answer]
        assert explanation.shares["meaning.hypothesis"]
