"""Word vectors beside sparse features, in each form that `Chain` takes and as sparse entries alone.

The words are those of 1,500 Spanish sentences. Their vectors are made up: a word's own, noise, and
a little of its tag. As a program, this trains one form and prints its CPU seconds and added bytes.
"""

import json
import resource
import subprocess
import sys
import time

import numpy as np
import psutil
from scipy import sparse

from latent_svm import Chain, LatentSSVM
from latent_svm.inputs import dense_columns, dict_rows
from latent_svm.text.vocabulary import Vocabulary
from tests.benchmarks import taggers

WIDTH = 768


def sentences(data, form):
    X, y = (part[:1500] for part in taggers.spanish(data, "train"))
    rng, known = np.random.default_rng(0), {}

    def vector(token, tag):
        for name in {token["lower"], tag} - known.keys():
            known[name] = rng.normal(size=WIDTH)
        return known[token["lower"]] + 0.05 * known[tag] + rng.normal(size=WIDTH)

    vectors = [
        np.array([*map(vector, x, tags)], np.float32) / 16 for x, tags in zip(X, y, strict=True)
    ]
    if form == "dicts":
        return [
            [token | {"vector": v} for token, v in zip(*pair, strict=True)]
            for pair in zip(X, vectors, strict=True)
        ], y
    vocabulary, _ = Vocabulary.learn(X)

    def matrix(x):
        indptr, indices, values, _ = vocabulary.encode([x])
        return sparse.csr_array((values, indices, indptr), (len(x), len(vocabulary)))

    pairs = zip(map(matrix, X), vectors, strict=True)
    return [pair if form == "pairs" else sparse.hstack(pair, "csr") for pair in pairs], y


def measure(data, form, apart):
    if not apart:
        dense_columns.fit_in_32_bits = dict_rows.fit_in_32_bits = lambda _: False
    X, y = sentences(data, form)
    svm = LatentSSVM(Chain(), C=0.1, tol=0.1, random_state=0).fit(X[:20], y[:20])
    held, began = psutil.Process().memory_info().rss, time.process_time()
    svm.fit(X, y)
    peak = 1024 * resource.getrusage(resource.RUSAGE_SELF).ru_maxrss  # on Linux
    return time.process_time() - began, peak - held, svm.objective_


def test_vectors_take_a_path_of_their_own(data):
    def measured(*way):
        command = [sys.executable, "-m", __name__, json.dumps([str(data), *way])]
        row = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
        print(f"\n{way}: {row[0]:.1f} s, {row[1] / 1e6:.0f} MB, objective {row[2]:.0f}", end="")
        return np.array(row)

    plain = measured("stacked", False)
    stacked, pairs, dicts = (measured(form, True) for form in ("stacked", "pairs", "dicts"))
    assert max(stacked[0], pairs[0], dicts[0]) <= plain[0] / 2
    assert max(pairs[1], dicts[1]) <= stacked[1] <= plain[1]
    assert abs(dicts[2] / plain[2] - 1) <= 0.1


if __name__ == "__main__":
    print(json.dumps(measure(*json.loads(sys.argv[1]))))
