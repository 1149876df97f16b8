"""Choosing C, as the tagger, the parser and the command do."""

import json

import numpy as np
import pytest

import curricula
from latent_svm import LatentSSVM, Multiclass
from latent_svm.io import pack_estimator, unpack_estimator
from latent_svm.tuning import Hooks, Search, TuningData, fit_best_c, held_out, held_out_by

rng = np.random.default_rng(0)
X = rng.normal(size=(200, 5))
y = (X[:, :3] + rng.normal(size=(200, 3))).argmax(axis=1)


def in_random_order(make_learner):
    curricula.train(learner := make_learner(0), curricula.curriculum("random", steps=2))
    return learner, {"name": "random"}


@pytest.mark.filterwarnings("ignore:The curriculum random cannot change")
@pytest.mark.parametrize("dev", [None, (2 * X[:20], y[:20])])
@pytest.mark.parametrize("curriculum", [None, in_random_order])
def test_the_best_c_is_trained_on_all_of_train(dev, curriculum, tmp_path):
    def score(svm, rows):
        assert (rows is None) == (dev is not None)
        return -abs(np.log10(svm.C) + 1)

    data, hooks = TuningData(X, y, dev, score, range(len(X))), Hooks(curriculum=curriculum)
    fit = fit_best_c(LatentSSVM(Multiclass(), tol=1e-6), [0.01, 0.1, 1, 10, 100], data, hooks)
    svm, report = fit.svm, fit.report()
    assert ("curriculum" in report) == (curriculum is not None)
    assert (report["C"], report["tuning"]["C"]) == (0.1, [0.01, 0.1, 1.0])
    plain = LatentSSVM(Multiclass(), C=0.1, tol=1e-6).fit(X, y)
    assert svm.coef_ == pytest.approx(plain.coef_, abs=0.01)

    entry, arrays = pack_estimator(svm)
    again = unpack_estimator(LatentSSVM, json.loads(json.dumps(entry)), arrays, tmp_path)
    assert np.array_equal(again.decision_function(X), svm.decision_function(X))


def test_on_large_data_only_a_leading_fit_is_finished():
    scored = []

    def score(svm, rows):
        scored.append((svm.C, svm.tol_ == 1e-6))
        return -abs(np.log10(svm.C) + 1)

    data = TuningData(X, y, (2 * X[:20], y[:20]), score, range(len(X)))
    svm, search = LatentSSVM(Multiclass(), tol=1e-6), Search(rough_fits=True)
    svm = fit_best_c(svm, [0.01, 0.1, 1, 10], data, Hooks(), search).svm
    assert scored == [(0.01, True), (0.1, False), (0.1, True), (1, False)]
    assert (svm.C, svm.tol) == (0.1, 1e-6) and svm.duality_gap_ <= 1e-6


@pytest.mark.parametrize(("head_start", "chosen"), [(0.0, 0.01), (0.02, 0.1)])
def test_the_middle_value_is_kept_within_its_head_start(head_start, chosen):
    scores = {0.01: 0.51, 0.1: 0.5, 1: 0.505}
    data = TuningData(X, y, None, lambda svm, _: scores[svm.C], range(len(X)))
    svm, search = LatentSSVM(Multiclass()), Search(head_start=head_start)
    assert chosen == fit_best_c(svm, list(scores), data, Hooks(), search).svm.C


@pytest.mark.parametrize(("count", "held"), [(1, 0), (2, 1), (30, 3), (5000, 500)])
def test_a_tenth_is_held_out(count, held):
    assert held_out(count).sum() == held


def test_copies_are_held_out_together():
    held = held_out_by([*range(200), *range(200)])
    assert held[:200].tolist() == held[200:].tolist() == held_out(200).tolist()
