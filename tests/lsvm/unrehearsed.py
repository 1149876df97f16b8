"""Print the kernels that the rehearsals never reach, that other uses compile, or that are not kept.

It counts what this process has loaded, so a cache that other tests have filled hides nothing.
"""

import inspect
import json
import pickle
import tempfile
import warnings
from importlib import import_module
from importlib.resources import files
from pathlib import Path

import numpy as np
from scipy import sparse

import latent_svm
import qa_lab
from latent_svm import LatentSSVM, Multiclass, Parser, Tagger, decoders
from latent_svm.io import read_conll
from latent_svm.kernels import always_compiled, cache
from latent_svm.kernels.compiler import Kernel
from lsvm.rehearsals import rehearsals
from tests.latent_svm.enumeration import CONVEX, LATENT, make
from tests.latent_svm.latent_cases import MAKERS, make_latent

ROOT = Path(latent_svm.__file__).parents[1]


def every_kernel():
    found = set()
    for path in (p for package in ROOT.glob("*/py.typed") for p in package.parent.rglob("*.py")):
        if any(word in path.read_text("utf-8") for word in ("kernel", "@leaf")):
            module = import_module(".".join(path.relative_to(ROOT).with_suffix("").parts))
            values = list(vars(module).values())
            values += [m for c in values if isinstance(c, type) for m in vars(c).values()]
            values = [v.__func__ if isinstance(v, staticmethod) else v for v in values]
            found |= {value for value in values if isinstance(value, Kernel)}
    return found


def loaded(kernels):
    return {(k, types) for k in kernels for types in (*k.signatures, *k._for_c.signatures)}


def reached(kernels):
    for kernel in kernels:
        yield kernel
        named = inspect.getclosurevars(kernel.py_func)
        values = [*named.globals.values(), *named.nonlocals.values()]
        yield from reached({v for v in values if isinstance(v, Kernel)} - {kernel})


def read_only(X):
    if isinstance(X, np.ndarray):
        X = X.view()
        X.flags.writeable = False
    return type(X)(map(read_only, X)) if isinstance(X, list | tuple) else X


def fit_and_predict(model, X, y):
    svm = LatentSSVM(model, C=1, max_iter=20, max_rounds=2, n_jobs=2).fit(X, y)
    with tempfile.TemporaryDirectory() as folder:
        svm.save(f"{folder}/svm")
        for copy in (svm, LatentSSVM.load(f"{folder}/svm"), pickle.loads(pickle.dumps(svm))):
            copy.predict(X), copy.predict(X[:1]), copy.score(X, y), copy.partial_fit(X, y)


def other_uses():
    cases = [make(name, 0) for name in CONVEX + LATENT] + [make_latent(name, 0) for name in MAKERS]
    for case in cases:
        fit_and_predict(case.model, case.X, case.y)
        fit_and_predict(case.model, read_only(case.X), read_only(case.y))
        if not isinstance(case.X[0], str):
            fit_and_predict(case.model, case.sparse(), case.y)
    rng = np.random.default_rng(0)
    dense, wide = rng.normal(size=(2000, 40)), sparse.random(3000, 900, 0.01, "csc", rng=rng)
    for X in (dense.T.copy().T, read_only(np.float32(dense)), dense > 0, wide, wide.astype("f4")):
        for classes in (2, 5, 200):
            y = np.arange(X.shape[0], dtype=np.int32) % classes
            LatentSSVM(Multiclass(), max_iter=20).fit(X, y).predict(X)
    scores = read_only(rng.normal(size=(2, 4, 5)).astype(np.float32))
    decoders.best_tags(scores, np.eye(5, dtype=int).T), decoders.head_probabilities(scores)
    decoders.n_best_tags(read_only(np.float64(scores)), read_only(np.eye(5)), n=3)

    sample = files("qa_lab") / "sample"
    sentences = read_conll(sample / "names.train.conll")
    words, tags = [s.words for s in sentences], [s.tags for s in sentences]
    with tempfile.TemporaryDirectory() as folder:
        Tagger().fit(words, tags).save(f"{folder}/tagger")
        Tagger.load(f"{folder}/tagger").entities([" ".join(w) for w in words] * 20)
    for s in sentences:
        s.__dict__.update(heads=[*range(len(s.words))], relations=["root", *s.tags[1:]])
    for decoder in ("eisner", "chu-liu-edmonds"):
        Parser(decoder=decoder).fit(sentences[:30]).parse([" ".join(words[-1])])
    questions = qa_lab.read_split("custom", "test", sample / "stories.jsonl")
    qa_lab.load("default").predict(questions[:2])


def names(kernels):
    return sorted(f"{kernel.__module__}.{kernel.__qualname__}" for kernel in kernels)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    kernels = every_kernel()
    with always_compiled():
        for run in rehearsals():
            run()
        rehearsed = loaded(kernels)
        other_uses()
    unreached = kernels - set(reached({kernel for kernel, _ in rehearsed}))
    anew = [f"{kernel.__qualname__}{types}" for kernel, types in loaded(kernels) - rehearsed]
    # A checksum that holds an address is another in each process, which then compiles again.
    unkept = [k for k in kernels if " at 0x" in repr([*cache._describe(k, (), {})])]
    faults = {"unreached": names(unreached), "anew": anew, "unkept": names(unkept)}
    print(json.dumps({"kernels": len(kernels)} | faults))
