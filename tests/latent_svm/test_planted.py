"""Each latent model against its twin, on held-out samples of a task with a hidden structure."""

import numpy as np
import pytest

from latent_svm import (
    Chain,
    LatentChain,
    LatentMulticlass,
    LatentRanking,
    LatentSSVM,
    Multiclass,
    Ranking,
)

seeds = pytest.mark.parametrize("seed", range(3))


def held_out(model, X, y):
    svm = LatentSSVM(model, 0.1, random_state=0).fit(X[:300], y[:300])
    accuracy = svm.score(X[300:], y[300:])
    print(f"{type(model).__name__}: {accuracy:.3f}")
    return accuracy, svm


@seeds
def test_one_instance_of_a_bag_holds_the_class(seed):
    rng = np.random.default_rng(seed)
    X, y, at = rng.normal(size=(600, 12, 8)), rng.integers(4, size=600), rng.integers(12, size=600)
    X[np.arange(600), at, y] += 4
    accuracy, svm = held_out(LatentMulticlass(), X, y)
    twins = [held_out(Multiclass(), flat, y)[0] for flat in (X.mean(axis=1), X.reshape(600, -1))]
    assert accuracy > max(twins) + 0.15
    assert np.mean(svm.predict_latent(X[300:]) == at[300:]) > 0.85


@seeds
def test_one_instance_of_a_candidate_marks_it(seed):
    rng = np.random.default_rng(seed)
    X, y = rng.normal(size=(600, 4, 12, 6)), rng.integers(4, size=600)
    X[np.arange(600), y, rng.integers(12, size=600)] += 1.7
    assert held_out(LatentRanking(), X, y)[0] > held_out(Ranking(), X.mean(axis=2), y)[0] + 0.15


@seeds
def test_each_label_has_two_opposite_looks(seed):
    rng = np.random.default_rng(seed)
    y = np.cumsum(rng.random((600, 8)) < 0.3, axis=1) % 3
    X = np.eye(3, 5)[y] * rng.choice([-3, 3], size=(600, 8, 1)) + rng.normal(size=(600, 8, 5))
    assert held_out(LatentChain(2), X, y)[0] > held_out(Chain(), X, y)[0] + 0.2
