"""Entities from raw text: their offsets and their confidences."""

import pickle
from pathlib import Path

import numpy as np
import pytest

import qa_lab
from latent_svm import Chain, LatentSSVM, Tagger
from latent_svm.io import read_tagged
from latent_svm.tagger.entities import STANDARD_CURVE, span_leads
from latent_svm.text import spans_of, tags_of

SAMPLE = read_tagged(Path(qa_lab.__file__).parent / "sample/names.train.conll")
X, y = [s.words for s in SAMPLE], [s.tags for s in SAMPLE]


def test_offsets_index_the_text_as_it_was_passed():
    text = "\ufeffCafe\u0301 \U0001f469\u200d\U0001f52c shut.\r\n\r\n"
    text += "Maren  Holt flew to Port\r\nIsling."
    found, nothing = Tagger().fit(X, y).entities([text, " "])
    assert nothing == []
    assert [(e.type, e.start, e.text) for e in found[-2:]] == [
        ("PER", text.index("Maren"), "Maren  Holt"),
        ("LOC", text.index("Port"), "Port\r\nIsling"),
    ]
    assert all(text[e.start : e.end] == e.text and 0 < e.confidence < 1 for e in found)


def test_words_are_cut_as_in_training(tmp_path):
    names = ["Bakker", "Smit", "Visser", "Mulder", "Bos", "Vos", "Dekker", "Kok"]
    words = [["Toen", verb, "dhr.", name, "niet", "."] for name in names for verb in ("at", "kwam")]
    Tagger().fit(words, [["O", "O", "B-PER", "I-PER", "O", "O"]] * 16).save(tmp_path / "m")
    [found] = Tagger.load(tmp_path / "m").entities(
        ["Toen at dhr. Smit niet. Toen kwam dhr. Bos niet."]
    )
    assert [entity.text for entity in found] == ["dhr. Smit", "dhr. Bos"]


def test_odd_training_words_do_not_stop_a_save(tmp_path):
    words = [["Ada", "", " ", "a b", "\n", "\u200b", "ran"], [], [""], ["Ada", "\u0301"]]
    tags = [["B-PER" if word == "Ada" else "O" for word in sentence] for sentence in words]
    Tagger().fit(words, tags).save(tmp_path / "m")
    assert Tagger.load(tmp_path / "m").entities(["Ada ran"])[0][0].text == "Ada"


def test_what_has_no_entities_is_refused():
    with pytest.raises(ValueError, match="list of strings"):
        Tagger().fit(X[:5], y[:5]).entities("Maren Holt")
    with pytest.raises(ValueError, match="mark no spans"):
        Tagger().fit([["a", "crab"]], [["DET", "NOUN"]]).entities(["a crab"])


@pytest.mark.parametrize("scheme", ["BIOES", "BIO"])
def test_a_lead_is_over_the_best_sequence_without_the_span(scheme):
    rng = np.random.default_rng(0)
    rows = list(rng.normal(size=(12, 3, 5)))
    spans = [[(0, 3, "A")], [(0, 1, "A"), (1, 3, "B")], [(0, 3, "B")], [(1, 2, "B")]] * 3
    svm = LatentSSVM(Chain(scheme=scheme)).fit(rows, [tags_of(s, 3, scheme) for s in spans])
    new = list(rng.normal(size=(30, 3, 5)))
    found = list(span_leads(svm, new, svm.predict(new)))
    assert sum(map(len, found)) > 20
    for leads, ranked in zip(found, svm.predict_n_best(new, 1000), strict=True):
        for span, lead in leads.items():
            rival = max(score for tags, score in ranked if span not in spans_of(tags))
            assert lead == pytest.approx(ranked[0][1] - rival)


def guesswork(count, seed):
    """Each name is a person's 7 times in 10, whatever its words."""
    rng = np.random.default_rng(seed)
    words = [[f"w{seed}.{k}", *["Bo", "and"] * 20] for k in range(count)]
    kinds = np.where(rng.random((count, 20)) < 0.7, "B-PER", "B-LOC").tolist()
    return words, [["O", *(tag for kind in row for tag in (kind, "O"))] for row in kinds]


@pytest.mark.parametrize("way", ["held out", "dev", "one C", "learner"])
def test_confidence_is_the_share_that_is_right(way, tmp_path):
    (words, tags), dev = guesswork(1000, 0), guesswork(100, 1)
    tagger = Tagger(0.1) if way == "one C" else Tagger()
    if way == "learner":
        tagger.learner(words, tags).converge(np.ones(1000))
    else:
        tagger.fit(words, tags, dev=dev if way == "dev" else None)
    texts = ["w" + " Bo and" * 20]
    found = tagger.entities(texts)
    assert np.mean([entity.confidence for entity in found[0]]) == pytest.approx(0.7, abs=0.07)
    tagger.save(tmp_path / "m")
    assert Tagger.load(tmp_path / "m").entities(texts) == found
    assert pickle.loads(pickle.dumps(tagger)).entities(texts) == found


def test_too_few_sentences_take_the_standard_curve():
    assert Tagger().fit(X[:9], y[:9]).chains_[0].curve.get() is STANDARD_CURVE
