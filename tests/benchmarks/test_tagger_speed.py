"""`Chain` against CRFsuite on Spanish names: the same dicts, one thread each, and CPU seconds.

Every setting is scored on dev, and each side's most accurate one is compared. Test is not used.
"""

import json
import time

import numpy as np
import pycrfsuite
import pytest

from latent_svm import Chain, LatentSSVM
from latent_svm.metrics import entity_scores
from tests.benchmarks import taggers
from tests.benchmarks.timing import best_of, process

TRANSITIONS = {"feature.possible_transitions": True}
CRFSUITE = [
    *({"algorithm": "pa", "max_iterations": n} | TRANSITIONS for n in (10, 25, 50, 100)),
    {"algorithm": "pa", "max_iterations": 50, "feature.possible_states": True} | TRANSITIONS,
    {"algorithm": "ap", "max_iterations": 25} | TRANSITIONS,
    {"algorithm": "lbfgs", "max_iterations": 100, "c1": 0.1, "c2": 0.1} | TRANSITIONS,
]
OURS = [{"C": C, "tol": tol} for C in (0.1, 0.3) for tol in (0.3, 0.1, 0.03)]


@pytest.fixture(scope="module")
def spanish(data):
    return taggers.spanish(data, "train"), taggers.spanish(data, "testa")


def timed(work, *arguments, **settings):
    began = time.process_time()
    result = work(*arguments, **settings)
    return time.process_time() - began, result


def most_accurate(train_with, candidates, train, dev):
    results = []
    for settings in candidates:
        seconds, tag = timed(train_with, *train, **settings)
        f1 = 100 * entity_scores(dev[1], tag(dev[0])).f1
        print(f"{settings}: F1 {f1:.2f} in {seconds:.1f} s")
        results = [max([*results, (f1, seconds, tag)], key=lambda result: result[0])]
    return results[0]


def rates(tag, X):
    """Tokens a second: in one batch, and a sentence a call."""
    ways = (lambda: tag(X), lambda: [tag([x]) for x in X])
    return np.array([sum(map(len, X)) / min(timed(way)[0] for _ in range(3)) for way in ways])


def test_accuracy_and_speed(spanish):
    (X, y), dev = spanish
    taggers.ours(X[:50], y[:50], 1, 0.1)(X[:1])  # loads the compiled code
    print()
    f1, seconds, tag = most_accurate(taggers.ours, OURS, (X, y), dev)
    their_f1, their_seconds, their_tag = most_accurate(taggers.crfsuite, CRFSUITE, (X, y), dev)
    mine, theirs = rates(tag, dev[0]), rates(their_tag, dev[0])
    print(f"tokens a second: ours {mine.round(-3)}, CRFsuite {theirs.round(-3)}")
    assert f1 >= their_f1 - 0.5
    assert seconds <= their_seconds / 2
    assert (mine >= theirs * [2, 1]).all()


def quickest_peer(train, dev, f1, folder):
    """Raise each online learner's iterations until it reaches `f1`, or is not the quickest."""
    trainer, tagger = pycrfsuite.Trainer(verbose=False), pycrfsuite.Tagger()
    reading = timed(lambda: [trainer.append(*pair) for pair in zip(*train, strict=True)])[0]
    quickest, items = np.inf, [pycrfsuite.ItemSequence(x) for x in dev[0]]
    for algorithm in ("pa", "ap", "arow"):
        trainer.select(algorithm)
        for iterations in (3, 5, 7, 10, 13, 16, 20, 25, 35, 50):
            trainer.set_params({"max_iterations": iterations} | TRANSITIONS)
            seconds = reading + timed(trainer.train, f"{folder}/model")[0]
            with tagger.open(f"{folder}/model"):
                found = 100 * entity_scores(dev[1], [tagger.tag(x) for x in items]).f1
            print(f"{algorithm}, {iterations} iterations: F1 {found:.2f} in {seconds:.1f} s")
            if found >= f1 or seconds >= quickest:
                quickest = min(quickest, seconds)
                break
    return quickest


def test_the_quickest_learner_within_half_a_point(spanish, tmp_path):
    (X, y), dev = spanish
    taggers.ours(X[:500], y[:500], 1, 1e-3)  # loads the compiled code
    seconds, tag = best_of(3, lambda: taggers.ours(X, y, 0.3, 0.1), time.process_time)
    f1 = 100 * entity_scores(dev[1], tag(dev[0])).f1
    print(f"\nours: F1 {f1:.2f} in {seconds:.2f} s")
    theirs = quickest_peer((X, y), dev, f1 - 0.5, tmp_path)
    print(f"CRFsuite takes {theirs / seconds:.1f} times as long")
    assert theirs >= 4 * seconds


def test_peak_memory(data):
    def peak(side, settings, *modules):
        return process(taggers.__file__, data, side, json.dumps(settings), *modules)[1] / 1e6

    peer = {"algorithm": "pa", "max_iterations": 2}  # more iterations need no more memory
    mine, alone = peak("ours", {"C": 0.3, "tol": 0.1}), peak("crfsuite", peer)
    beside = peak("crfsuite", peer, "latent_svm.estimator")
    print(f"\nours {mine:.0f} MB; CRFsuite {alone:.0f} MB, or {beside:.0f} MB with our imports")
    assert mine <= 1.05 * beside


def test_half_of_the_tags_and_confidence(spanish):
    (X, y), (X_dev, y_dev) = spanish
    rng = np.random.default_rng(0)
    half = [[tag if rng.random() < 0.5 else None for tag in tags] for tags in y]
    svm = LatentSSVM(Chain(fit_intercept=False), 0.3, tol=0.1, random_state=0).fit(X, half)
    f1 = 100 * entity_scores(y_dev, svm.predict(X_dev)).f1
    svm.calibrate(X_dev[::2], y_dev[::2])
    confidence = np.concatenate(svm.predict_confidence(X_dev[1::2]))
    right = np.concatenate(svm.predict(X_dev[1::2])) == np.concatenate(y_dev[1::2])
    bins = np.minimum(10 * confidence, 9).astype(int)
    error = np.abs(np.bincount(bins, confidence - right)).sum() / len(right)
    print(f"\nhalf of the tags: F1 {f1:.2f}; expected calibration error {error:.4f}")
    assert f1 >= 68
    assert error <= 0.015
