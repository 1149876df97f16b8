"""Small jobs run no kernel, and give what the kernels give."""

import os
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pytest

from latent_svm import Chain, LatentSSVM, Tagger
from latent_svm.io import read_tagged
from latent_svm.kernels import warm_up
from latent_svm.kernels.warm_up import always_compiled, is_worth_calling
from latent_svm.models.chain import prediction
from latent_svm.text import token_features, vocabulary

ROOT = Path(__file__).parents[2]
SENTENCES = read_tagged(ROOT / "qa_lab/sample/names.train.conll")
WORDS, TAGS = [s.words for s in SENTENCES], [s.tags for s in SENTENCES]
X = list(map(token_features, WORDS))


@contextmanager
def never_compiled():
    with (
        patch.object(vocabulary, "is_worth_calling", return_value=False),
        patch.object(prediction, "is_worth_calling", return_value=False),
    ):
        yield


@pytest.mark.parametrize(
    "options", [{}, {"seen_pairs_only": True, "scheme": "none"}, {"hash_size": 512}]
)
def test_both_ways_fit_and_predict_alike(options):
    new, results = [*X[30:45], [], [{"unseen": 1}] * 3], []
    for way in (always_compiled, never_compiled):
        with way():
            svm = LatentSSVM(Chain(**options), 0.1, tol=0.1, random_state=0).fit(X[:30], TAGS[:30])
            alone = [svm.predict([x])[0] for x in new]
            assert alone == svm.predict(new)
            results.append((svm.coef_, alone, np.concatenate(svm.decision_function(new))))
    (coef, tags, scores), (their_coef, their_tags, their_scores) = results
    assert tags == their_tags
    assert np.array_equal(coef, their_coef)
    assert np.array_equal(scores, their_scores)


def test_a_kernel_is_called_once_the_work_has_paid_for_it(monkeypatch):
    class Unused:
        overloads = ()

    monkeypatch.setattr(warm_up, "_spent", 0.0)
    monkeypatch.setattr(warm_up, "_is_stored", lambda kernel: False)
    assert [is_worth_calling(Unused, 0.7) for _ in range(4)] == [False, False, True, True]
    monkeypatch.setattr(warm_up, "_spent", 0.0)
    monkeypatch.setattr(warm_up, "_is_stored", lambda kernel: True)
    assert [is_worth_calling(Unused, 0.06) for _ in range(2)] == [False, True]


def test_a_kernel_that_has_run_is_known_to_be_stored():
    with always_compiled():
        vocabulary.Vocabulary.learn(X[:1])
    assert warm_up._is_stored.__wrapped__(vocabulary._number)


FIRST_CALLS = """
from numba.core import event
from latent_svm import LatentSSVM, Tagger
from latent_svm.text import token_features

with event.install_recorder("numba:compile") as compiled:
    text = "Maren Holt flew to Port Isling."
    tagger, svm = Tagger.load("tagger"), LatentSSVM.load("chain")
    assert tagger.predict([text.split()]) and tagger.entities([text])[0]
    X = [token_features(text.split())]
    assert len(svm.predict(X)[0]) == len(svm.predict_confidence(X)[0]) == 6
assert not compiled.buffer, [found.data for _, found in compiled.buffer]
"""


def test_the_first_sentence_compiles_nothing(tmp_path):
    Tagger(0.1).fit(WORDS, TAGS).save(tmp_path / "tagger")
    svm = LatentSSVM(Chain(), 0.1, tol=0.1).fit(X[:30], TAGS[:30])
    svm.calibrate(X[30:], TAGS[30:]).save(tmp_path / "chain")
    empty = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache"), "PYTHONPATH": str(ROOT)}
    subprocess.run([sys.executable, "-c", FIRST_CALLS], cwd=tmp_path, env=empty, check=True)
