"""Plain-Python models, and the objective and its optimum worked out without the solver."""

import cvxpy as cp
import numpy as np


class Bags:
    """Three classes; a sample is a bag of vectors, and the one that counts is latent."""

    def initialize(self, X, y):
        self.width = X[0].shape[1]
        self.size_joint_feature = 3 * self.width

    def joint_feature(self, x, y, h):
        psi = np.zeros((3, self.width))
        psi[y] = x[h]
        return psi.ravel()

    def loss(self, y, y_hat):
        return float(y != y_hat)

    def inference(self, x, w):
        return self._best(w.reshape(3, -1) @ x.T)

    def loss_augmented_inference(self, x, y, w):
        return self._best(w.reshape(3, -1) @ x.T + (np.arange(3) != y)[:, None])

    def latent(self, x, y, w):
        return int(np.argmax(x @ w.reshape(3, -1)[y]))

    def _best(self, table):
        return divmod(int(table.argmax()), table.shape[1])


class Classes:
    """Crammer and Singer's multiclass SVM on three classes."""

    def initialize(self, X, y):
        pass

    def joint_feature(self, x, y, h):
        return np.outer(np.arange(3) == y, x).ravel()

    def loss(self, y, y_hat):
        return float(y != y_hat)

    def inference(self, x, w):
        return int(np.argmax(w.reshape(3, -1) @ x))

    def loss_augmented_inference(self, x, y, w):
        return int(np.argmax(w.reshape(3, -1) @ x + (np.arange(3) != y)))


def bags(seed, n=30, size=3, width=4):
    rng = np.random.default_rng(seed)
    X, y = rng.normal(size=(n, size, width)), np.arange(n) % 3
    X[np.arange(n), rng.integers(size, size=n), y] += 2.5
    return X, y


def fair_latent(X, y, rng):
    """Mostly the planted instance. Choices at random would make w = 0 optimal, and tests empty."""
    best = X[np.arange(len(y)), :, y].argmax(axis=1)
    return np.where(rng.random(len(y)) < 0.85, best, rng.integers(X.shape[1], size=len(y)))


def objective(w, X, y, bounds, latent=None):
    """Of `Bags`: the true objective, or its convex bound if `latent` is given."""
    scores = np.einsum("kf,nhf->nkh", w.reshape(3, -1), X)
    own = scores[np.arange(len(y)), y]
    truth = own.max(axis=1) if latent is None else own[np.arange(len(y)), latent]
    rival = (scores.max(axis=2) + (np.arange(3) != y[:, None])).max(axis=1)
    return 0.5 * w @ w + bounds @ (rival - truth)


def optimum(X, y, bounds, latent):
    """Of the convex bound, with every constraint written out."""
    W, slack = cp.Variable((3, X.shape[2])), cp.Variable(len(y))
    rules = [
        slack[i] >= (k != y[i]) + X[i] @ W[k] - X[i, latent[i]] @ W[y[i]]
        for i in range(len(y))
        for k in range(3)
    ]
    return cp.Problem(cp.Minimize(0.5 * cp.sum_squares(W) + bounds @ slack), rules).solve(
        solver=cp.CLARABEL
    )
