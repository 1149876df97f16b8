"""Learners for the tests: one that only reports fixed tables, and small real ones."""

import numpy as np
from sklearn.datasets import load_digits
from sklearn.linear_model import LogisticRegression

from curricula import SklearnLearner, TorchLearner
from latent_svm import LatentSSVM, Multiclass


class Fixed:
    """Its losses never change. It keeps the weights of every call."""

    def __init__(self, losses, features=None):
        self._losses, self.n_samples, self.calls = np.array(losses, float), len(losses), []
        if features is not None:
            self.features = lambda: features

    def train_pass(self, weights):
        self.calls.append(weights)

    converge = train_pass

    def losses(self):
        return self._losses

    def evaluate(self, split):
        return {"accuracy": 0.5}


def digits(n=150, classes=4):
    X, y = load_digits(n_class=classes, return_X_y=True)
    return (X[:n] / 16, y[:n]), (X[-200:] / 16, y[-200:])


def svm(seed=0, n=150, **options):
    train, dev = digits(n)
    return LatentSSVM(Multiclass(), random_state=seed, **options).learner(*train, dev=dev)


def logistic(seed=0, n=150):
    train, dev = digits(n)
    return SklearnLearner(LogisticRegression(max_iter=500), *train, dev=dev, seed=seed)


def network(seed=0, n=150, **options):
    import torch

    torch.manual_seed(seed)
    train, dev = digits(n)
    module = torch.nn.Sequential(torch.nn.Linear(64, 16), torch.nn.Tanh(), torch.nn.Linear(16, 4))
    return TorchLearner(module, train, dev=dev, seed=seed, **({"lr": 0.02} | options))
