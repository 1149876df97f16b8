"""A tagger with a pretrained encoder, on Spanish names, and the confidence of its entities.

These score dev. `LSVM_SCORE_TEST=1` also scores `esp.testb`.
"""

import os
import time

import numpy as np

from latent_svm import Tagger
from latent_svm.io import read_tagged
from latent_svm.text import spans_of
from lsvm.tasks.tag_scores import score_lines, tag_scores

ENCODER = "google-bert/bert-base-multilingual-cased"


def spanish(data, split, count=None):
    sentences = read_tagged(data / f"structured/conll2002/esp.{split}.gz")[:count]
    return [s.words for s in sentences], [s.tags for s in sentences]


def f1_of(name, tagger, data, split="testa"):
    """Tag afresh, with no cached vectors, and print the score and the speed."""
    (X, y), began = spanish(data, split), time.process_time()
    predicted = tagger.predict(X)
    speed = sum(map(len, X)) / (time.process_time() - began)
    scores = tag_scores(y, predicted, "BIO")
    print(f"\n{next(score_lines(name, scores))}, {split}, C={tagger.C_}, {speed:,.0f} tokens/s")
    return scores["f1"]


def calibration_error(name, tagger, data):
    """Give the mean gap between confidence and precision on dev, over ten bins of equal size."""
    X, y = spanish(data, "testa")
    tagged = tagger.chains_[0].tag_surely([[words] for words in X], "BIO", cached=True)
    pairs = zip(tagged, y, strict=True)
    right = np.array([s in spans_of(gold) for (tags, _), gold in pairs for s in spans_of(tags)])
    sure = np.concatenate([confidences for _, confidences in tagged])
    bins = np.array_split(np.argsort(sure), 10)
    error = np.mean([abs(sure[some].mean() - right[some].mean()) for some in bins])
    print(f"\n{name}: error {error:.1%}, confidence {sure.mean():.1%}, right {right.mean():.1%}")
    return error


def test_few_sentences_with_an_encoder_and_taught_by_it(data):
    X, y = spanish(data, "train", 1500)
    plain = f1_of("templates", Tagger(n_jobs=1).fit(X, y), data)
    tagger = Tagger(encoder=ENCODER, device="cpu", n_jobs=1)
    encoded = f1_of("encoder", tagger.fit(X, y), data)
    assert calibration_error("encoder", tagger, data) < 0.06
    tagger.fit(X, y, unlabelled=spanish(data, "train")[0][1500:])
    taught = f1_of("taught", tagger, data)
    assert encoded >= plain + 0.15
    assert taught - plain >= (encoded - plain) / 3


def test_all_sentences_with_an_encoder(data):
    X, y = spanish(data, "train")
    plain, tagger = Tagger(n_jobs=1).fit(X, y), Tagger(encoder=ENCODER, device="cpu", n_jobs=1)
    assert f1_of("encoder", tagger.fit(X, y), data) >= f1_of("templates", plain, data) + 0.05
    assert calibration_error("templates", plain, data) < 0.05
    assert calibration_error("encoder", tagger, data) < 0.05
    if os.environ.get("LSVM_SCORE_TEST"):
        assert f1_of("encoder", tagger, data, "testb") >= 0.86


def test_confidence_of_few_sentences_without_an_encoder(data):
    tagger = Tagger(n_jobs=1).fit(*spanish(data, "train", 1500))
    assert calibration_error("templates", tagger, data) < 0.08
