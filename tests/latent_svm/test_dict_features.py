import json
import pickle
import sys
from collections import Counter, OrderedDict, defaultdict
from pathlib import Path
from types import MappingProxyType

import numpy as np
import pycrfsuite
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

from latent_svm import Chain, LatentSSVM, Segments
from latent_svm.kernels.warm_up import always_compiled
from latent_svm.text.vocabulary import Vocabulary
from tests.latent_svm.test_warm_up import never_compiled

CASES = Path(__file__).parents[1] / "cases"


def named(X, vocabulary=None):
    """What the encoder makes of each token. With kernels and without, it must be the same."""
    found = []
    for way in (always_compiled, never_compiled):
        with way():
            known, learned = (vocabulary, None) if vocabulary else Vocabulary.learn(X)
            found += [known.encode(X), *([learned] if learned else [])]
    for other in found[1:]:
        assert all(map(np.array_equal, found[0], other))
    (indptr, indices, values, _), vocabulary = found[0], known
    tokens = [defaultdict(float) for _ in indptr[1:]]
    for token, feature, value in zip(
        np.repeat(np.arange(len(tokens)), np.diff(indptr)), indices, values, strict=True
    ):
        tokens[token][vocabulary.name(feature)] += value
    return tokens


names = st.text("aé字🙂 .=", max_size=11)
leaves = names | st.booleans() | st.integers(-3, 3) | st.floats(-2, 2)
values = st.recursive(
    leaves | st.lists(names, max_size=3, unique=True) | st.sets(names, max_size=3),
    lambda inner: st.dictionaries(names.filter(bool), inner, max_size=3),
    max_leaves=6,
)
tokens = st.dictionaries(names.filter(bool), values, max_size=5) | st.lists(names, unique=True)


@given(st.lists(tokens, max_size=5))
def test_the_meaning_is_crfsuites(sentence):
    theirs = pycrfsuite.ItemSequence(sentence).items()
    assert named([sentence]) == [{k: v for k, v in token.items() if v} for token in theirs]


def test_a_file_of_dicts_with_lists_and_vectors():
    case = json.loads((CASES / "dict_features.json").read_text("utf-8"))
    start = {"bias": 1, "start": 1}
    assert named(case["X"]) == [
        start | {"word:orla": 1, "title": 1, "length": 4, "endings:a": 1, "endings:la": 1},
        {"bias": 1, "word:rows": 1, "length": 4, "endings:s": 1, "endings:ws": 1},
        start | {"word:7": 1, "length": 1, "vector[0]": 0.5, "vector[1]": -1.25},
    ]
    assert LatentSSVM(Chain()).fit(case["X"], case["y"]).predict(case["X"]) == case["y"]


@pytest.mark.parametrize(
    ("token", "meaning"),
    [
        ({"v": np.array([0.5, 0, 2], np.float32)}, {"v[0]": 0.5, "v[2]": 2}),
        (
            {"a": np.bool_(True), "b": np.int8(3), np.str_("c"): np.str_("d")},
            {"a": 1, "b": 3, "c:d": 1},
        ),
        (OrderedDict(a=1), {"a": 1}),
        (Counter("aab"), {"a": 2, "b": 1}),
        (MappingProxyType({"a": ("x", "y")}), {"a:x": 1, "a:y": 1}),
        (("a", "b", "a"), {"a": 2, "b": 1}),
        (["a", "a"], {"a": 2}),
        ({b"k": "é".encode()}, {"k:é": 1}),
        ({"k": "\udc80"}, {"k:\\udc80": 1}),
        ({"k": -1, "k:v": 2, "j": {"k": {"v": 0.5}}}, {"k": -1, "k:v": 2, "j:k:v": 0.5}),
        ({"long": "x" * 3_000_000}, {"long:" + "x" * 3_000_000: 1}),
        ({str(k): k for k in range(1, 70_000)}, {str(k): k for k in range(1, 70_000)}),
    ],
    ids=range(12),
)
def test_less_usual_tokens_are_read_and_left_as_they_were(token, meaning):
    sentence = [{"before": 1}, token, ["after"]]
    assert named([sentence]) == [{"before": 1}, meaning, {"after": 1}]
    assert sentence[1] is token


def test_many_batches_and_no_leaked_references():
    rng, word = np.random.default_rng(0), "".join(["wo", "rd"])
    X = [
        [{word: f"w{k}", "n": float(k % 7)} for k in row]
        for row in rng.integers(50_000, size=(900, 70))
    ]
    before = sys.getrefcount(word), sys.getrefcount(X[0][0])
    found = named(X)
    assert (sys.getrefcount(word), sys.getrefcount(X[0][0])) == before
    flat = [token for sentence in X for token in sentence]
    assert found == [{f"word:{t['word']}": 1} | ({"n": t["n"]} if t["n"] else {}) for t in flat]


def test_names_not_seen_in_training_are_left_out():
    vocabulary = pickle.loads(pickle.dumps(Vocabulary.learn([[["a", "b"]]])[0]))
    assert named([[["c", "b"], ["c"], ["a"]]], vocabulary) == [{"b": 1}, {}, {"a": 1}]


@pytest.mark.parametrize("way", [always_compiled, never_compiled])
def test_hashing_never_changes_and_spreads_evenly(way):
    """Stored models depend on the first of these. The oracle is SplitMix64 in Python's integers."""

    def digest(name):
        h, raw = 0x9E3779B97F4A7C15, name.encode()
        for at in range(0, len(raw), 8):
            h ^= int.from_bytes(raw[at : at + 8], "little")
            h = (h ^ h >> 30) * 0xBF58476D1CE4E5B9 % 2**64
            h = (h ^ h >> 27) * 0x94D049BB133111EB % 2**64
            h ^= h >> 31
        return h

    words = [f"word:número {k}" for k in range(20_000)]
    with way():
        _, indices, signs, _ = Vocabulary.hashing(100).encode([[words]])
    assert indices.tolist() == [digest(word) % 100 for word in words]
    assert signs.tolist() == [-1 if digest(word) >> 63 else 1 for word in words]
    assert 140 < np.bincount(indices).min() < np.bincount(indices).max() < 260


def corpus(seed, n=30):
    rng = np.random.default_rng(seed)
    words = [rng.integers(12, size=rng.integers(1, 6)) for _ in range(n)]
    X = [[{"w": str(k), "size": k / 6, "odd": bool(k % 2)} for k in row] for row in words]
    return X, [["abc"[(k + (rng.random() < 0.2)) % 3] for k in row] for row in words]


def test_dicts_give_the_weights_that_their_matrices_give():
    X, y = corpus(0)
    svm = LatentSSVM(Chain(fit_intercept=True), tol=1e-9).fit(X, y)
    columns = [svm.model_.vocabulary_.name(k) for k in range(svm.model_.n_features_)]
    matrices = [
        sparse.csr_array([[token.get(name, 0) for name in columns] for token in items])
        for items in (pycrfsuite.ItemSequence(x).items() for x in X)
    ]
    other = LatentSSVM(Chain(fit_intercept=True), tol=1e-9).fit(matrices, y)
    np.testing.assert_allclose(svm.coef_, other.coef_, atol=1e-3)
    with pytest.raises(ValueError, match="fitted on matrices"):
        other.predict(X)
    with pytest.raises(ValueError, match=r"X\[0\]\[0\] cannot be read"):
        svm.predict([matrix.toarray() for matrix in matrices])


@pytest.mark.parametrize("options", [{}, {"hash_size": 64}, {"seen_pairs_only": True}])
@pytest.mark.parametrize("kind", [Chain, Segments])
def test_the_vocabulary_is_saved_and_a_sentence_a_call_changes_nothing(kind, options, tmp_path):
    (X, y), (new, _) = corpus(1), corpus(2)
    if kind is Segments:
        y = [[(t, t + 1, tag) for t, tag in enumerate(tags) if tag != "c"] for tags in y]
    svm = LatentSSVM(kind(**options), random_state=0).fit(X, y)
    assert svm.score(X, y) > 0.7
    svm.save(tmp_path)
    for back in (LatentSSVM.load(tmp_path), pickle.loads(pickle.dumps(svm))):
        assert [back.predict([x])[0] for x in new] == svm.predict(new)


def holding_itself():
    token = {}
    token["again"] = token
    return token


@pytest.mark.parametrize(
    ("X", "says"),
    [
        ([[{"a": 1}], [{"a": 1}, {"b": None}]], r"X\[1\]\[1\] .* 'b' is None"),
        ([[{"a": 1}], [{"a": {"b": np.nan}}]], r"X\[1\]\[0\] .* 'a:b' is nan"),
        ([[{"a": 1}], [{"a": 10**400}]], r"X\[1\]\[0\] .* too large"),
        ([[{"a": 1}], [{3: 1}]], "3 stands where the name of a feature"),
        ([[{"a": 1}], [holding_itself()]], "nested"),
        ([["Ada"], ["ran"]], "it is a str.*token_features"),
        ([{"a": 1}, {"a": 2}], r"X\[0\] is a dict, where a sentence"),
        ([[{"a": 1}], None], r"X\[1\] is a NoneType"),
        ([[{"a": 0}], [{}]], "no feature"),
    ],
)
def test_bad_features_are_named_with_their_place(X, says):
    with pytest.raises(ValueError, match=says):
        LatentSSVM(Chain()).fit(X, [["a"], ["b"]])
