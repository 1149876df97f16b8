import os
import subprocess
import sys

import numpy as np
import pytest
from scipy import sparse

from latent_svm import Chain, LatentChain, LatentSSVM, Multiclass, MultiLabel
from tests.latent_svm.enumeration import CONVEX, LATENT, make
from tests.latent_svm.toy_models import Bags

every_model = pytest.mark.parametrize("name", CONVEX + LATENT)


def innermost(X):
    return innermost(X[0]) if isinstance(X, list | tuple) else X


def narrower(X):
    if isinstance(X, tuple):  # a graph
        return (narrower(X[0]), *X[1:])
    return [narrower(x) for x in X] if isinstance(X, list) else X[:, :2]


@every_model
def test_errors_name_the_argument(name):
    case = make(name, 0)
    X, y, svm = case.X, case.y, LatentSSVM(case.model)
    for argument, call in [
        ("X", lambda: svm.fit(X[:0], y[:0])),
        ("X", lambda: svm.fit(np.ones(12), y)),
        ("y", lambda: svm.fit(X, y[:5])),
        ("y", lambda: svm.fit(X, None)),
        ("y", lambda: svm.fit(X, np.full(12, np.nan))),
        ("sample_weight", lambda: svm.fit(X, y, -np.ones(12))),
        ("sample_weight", lambda: svm.fit(X, y, np.zeros(12))),
        ("sample_weight", lambda: svm.fit(X, y, np.ones(11))),
        ("sample_weight", lambda: svm.fit(X, y, np.full(12, np.nan))),
        ("coef_init", lambda: svm.fit(X, y, coef_init=np.ones(1000))),
        ("latent_init", lambda: svm.fit(X, y, latent_init=np.full(12, 99))),
        ("X", lambda: svm.fit(X, y).predict(narrower(X))),
    ]:
        with pytest.raises(ValueError, match=rf"\b{argument}\b"):
            call()
    for value in (np.nan, np.inf):
        innermost(X)[0, 0] = value
        with pytest.raises(ValueError, match=r"\bX\b"):
            svm.fit(X, y)


@pytest.mark.parametrize(
    ("model", "X", "y"),
    [
        (Multiclass(), np.ones((3, 2)), ["a"] * 3),
        (Chain(), [np.ones((2, 2))], [[1, 1]]),
        (MultiLabel(), np.ones((3, 2)), np.zeros((3, 2))),
    ],
)
def test_a_single_class(model, X, y):
    with pytest.raises(ValueError, match="y holds only one class"):
        LatentSSVM(model).fit(X, y)


@pytest.mark.parametrize(
    ("argument", "svm"),
    [
        ("C", LatentSSVM(Multiclass(), 0)),
        ("tol", LatentSSVM(Multiclass(), tol=np.nan)),
        ("n_init", LatentSSVM(Multiclass(), n_init=0)),
        ("solver", LatentSSVM(Multiclass(), solver="sgd")),
        ("model", LatentSSVM("chain")),
        ("model", LatentSSVM(Multiclass)),
        ("cost", LatentSSVM(Multiclass(np.ones((3, 3))))),
        ("cost", LatentSSVM(Multiclass([1, 2]))),
        ("class_weight", LatentSSVM(Multiclass(class_weight="even"))),
        ("class_weight", LatentSSVM(Multiclass(class_weight={0: -1}))),
        ("n_states", LatentSSVM(LatentChain(0))),
    ],
)
def test_bad_parameters(argument, svm):
    with pytest.raises(ValueError, match=rf"\b{argument}\b"):
        svm.fit(np.eye(3), [0, 1, 2])


@pytest.mark.parametrize("edges", [[(0, 3)], [(0, 1, 2)], [(0, 0)], "ring"])
def test_bad_edges(edges):
    with pytest.raises(ValueError, match="edges"):
        LatentSSVM(MultiLabel(edges)).fit(np.eye(3), np.eye(3))


def test_huge_values():
    with pytest.raises(ValueError, match="too large"):
        LatentSSVM(Multiclass()).fit(1e200 * np.eye(3), [0, 1, 2])


@pytest.mark.parametrize("form", [sparse.csr_array, sparse.csc_array])
@pytest.mark.parametrize(("part", "value"), [("indices", 10**6), ("indices", -1), ("indptr", 99)])
def test_malformed_sparse_matrices(form, part, value):
    X = form(np.eye(3))
    getattr(X, part)[1] = value
    for model, samples, y in ((Multiclass(), X, [0, 1, 2]), (Chain(), [X], [[0, 1, 2]])):
        with pytest.raises(ValueError, match="malformed"):
            LatentSSVM(model).fit(samples, y)


_BOUNDS = """
from latent_svm import Chain, LatentSSVM, Multiclass
from latent_svm.solver import blocks
from latent_svm.solver.multiclass import samples, steps
from tests.latent_svm.enumeration import CONVEX, LATENT, make
blocks.LONG = steps.LONG = samples._SMALL = 0
for name in CONVEX + LATENT:
    svm = LatentSSVM(make(name, 0).model, tol=0.05, max_rounds=2, warm_start=True, random_state=0)
    for seed, n in enumerate((12, 6, 15)):
        case = make(name, seed, n)
        svm.fit(case.sparse(), case.y, [0, 1, 2] * (n // 3)).predict(case.X)
case = make("Multiclass", 0, 12)
for X in (case.X, case.sparse()):
    svm = LatentSSVM(Multiclass(), warm_start=True, random_state=0).fit(X, [0, 1] * 6)
    svm.set_params(C=10).fit(X, [0, 1] * 6)
X, y = [[{"word": "Ada"}, {"word": "ran"}]], [["PER", "O"]]
assert LatentSSVM(Chain()).fit(X, y).predict(X) == y
"""


def test_kernels_stay_inside_their_arrays():
    """Uncompiled, every index is checked by NumPy. The data has empty rows and single rivals."""
    env = os.environ | {"NUMBA_DISABLE_JIT": "1"}
    done = subprocess.run([sys.executable, "-c", _BOUNDS], env=env, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize(
    ("model", "X", "y", "message"),
    [
        (Multiclass(), np.eye(3), ["a", np.nan, "b"], "y holds None, NaN"),
        (Multiclass(), np.eye(3), [[0], [1, 2], [0]], "y is ragged"),
        (Chain(), {0: np.eye(2)}, [[0, 1]], "X must be a sequence"),
        (Chain(), sparse.coo_array(np.eye(2)), [[0], [1]], "X must be a sequence"),
        (Bags, np.ones((3, 1, 2)), [0, 1, 2], "with brackets"),
    ],
)
def test_near_misses_are_named(model, X, y, message):
    with pytest.raises(ValueError, match=message):
        LatentSSVM(model).fit(X, y)
