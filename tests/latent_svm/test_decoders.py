"""The decoders on NumPy arrays, against enumeration."""

import subprocess
import sys
from itertools import product

import numpy as np
import pytest
from scipy.special import logsumexp, softmax

from latent_svm import decoders

KINDS = [{"projective": p, "single_root": s} for p, s in product([False, True], repeat=2)]
# Whole, padded on the right and on the left, with holes, with one position, and empty.
MASK = (
    np.array(
        [[int(c) for c in row] for row in ["11111", "11100", "00111", "10101", "00100", "00000"]]
    )
    > 0
)


def all_paths(scores, moves, start, end):
    """Every sequence of tags, and its score."""
    if not len(scores):
        return np.empty((1, 0), int), np.zeros(1)
    paths = np.array(list(product(range(len(moves)), repeat=len(scores))))
    totals = scores[range(len(scores)), paths].sum(1) + moves[paths[:, :-1], paths[:, 1:]].sum(1)
    return paths, totals + start[paths[:, 0]] + end[paths[:, -1]]


def all_trees(scores, mask, projective, single_root):
    """Every tree over the words within the mask, and its score."""
    words, trees = (np.flatnonzero(mask) + 1).tolist(), []
    for heads in product([0, *words], repeat=len(words)):
        up, reached = dict(zip(words, heads, strict=True)) | {0: 0}, words
        for _ in words:
            reached = [up[node] for node in reached]
        if any(reached) or (single_root and heads.count(0) > 1):
            continue
        arcs = [sorted(arc) for arc in up.items()]
        if not (projective and any(a < c < b < d for a, b in arcs for c, d in arcs)):
            trees.append(heads)
    trees = np.array(trees, dtype=int).reshape(len(trees), -1 if words else 0)
    return trees, scores[np.flatnonzero(mask), trees].sum(1)


def assert_agrees(outputs, totals, mask, best, ranked, ranked_totals, probabilities):
    order = np.argsort(-totals)[: min(len(ranked), np.isfinite(totals).sum())]
    np.testing.assert_array_equal(best[mask], outputs[order[0]])
    np.testing.assert_array_equal(ranked[: len(order), mask], outputs[order])
    np.testing.assert_allclose(ranked_totals[: len(order)], totals[order])
    assert (best[~mask] == -100).all() and (ranked[len(order) :] == -100).all()
    assert (ranked_totals[len(order) :] == -np.inf).all()
    expected = np.zeros(probabilities.shape)
    np.add.at(expected, (np.flatnonzero(mask), outputs), softmax(totals)[:, None])
    np.testing.assert_allclose(probabilities, expected, atol=1e-8)


@pytest.mark.parametrize("scale", [1, 100, 1e4])
@pytest.mark.parametrize("seed", range(3))
def test_chains(seed, scale):
    rng = np.random.default_rng(seed)
    scores, moves, start, end = (scale * rng.normal(size=s) for s in [(6, 5, 3), (3, 3), 3, 3])
    scores[:, 2, 1] = moves[0, 1] = start[2] = -np.inf
    scores[~MASK] = np.nan
    given, edges = (scores, moves, MASK), {"start": start, "end": end}
    found = (
        decoders.best_tags(*given, **edges),
        *decoders.n_best_tags(*given, n=6, **edges),
        decoders.tag_probabilities(*given, **edges),
    )
    for i, mask in enumerate(MASK):
        assert_agrees(*all_paths(scores[i, mask], moves, start, end), mask, *(f[i] for f in found))
    alone = decoders.tag_probabilities(scores[3], moves, MASK[3], **edges)
    np.testing.assert_array_equal(alone, found[3][3])


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("scale", [1, 30, 300, 1e4])
def test_trees(kind, scale):
    rng = np.random.default_rng(int(scale))
    scores = scale * rng.normal(size=(6, 5, 6))
    scores[0, 3, 1:] = scores[0, 0, 2] = scores[1, 1, 0] = -np.inf  # word 4 can only be the top
    scores[~MASK] = np.nan
    found = (
        decoders.best_heads(scores, MASK, **kind),
        *decoders.n_best_heads(scores, MASK, n=8, **kind),
        decoders.head_probabilities(scores, MASK, **kind),
    )
    for i, mask in enumerate(MASK):
        assert_agrees(*all_trees(scores[i], mask, **kind), mask, *(f[i] for f in found))
    np.testing.assert_array_equal(decoders.best_heads(scores[3], MASK[3], **kind), found[0][3])


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("lead", [50, 400, 2000])
def test_a_cycle_that_outscores_every_tree_costs_no_digits(kind, lead):
    scores = np.random.default_rng(0).normal(size=(4, 5))
    scores[range(4), [2, 1, 4, 3]] += lead
    trees, totals = all_trees(scores, np.ones(4, bool), **kind)
    expected = np.zeros((4, 5))
    np.add.at(expected, (range(4), trees), np.exp(totals - logsumexp(totals))[:, None])
    np.testing.assert_allclose(decoders.head_probabilities(scores, **kind), expected, atol=1e-9)


@pytest.mark.parametrize("kind", KINDS)
def test_a_long_sentence_at_a_low_temperature_has_its_best_tree(kind):
    scores = 1e5 * np.random.default_rng(0).normal(size=(120, 121))
    found = decoders.head_probabilities(scores, **kind)
    np.testing.assert_allclose(found, np.eye(121)[decoders.best_heads(scores, **kind)], atol=1e-5)


@pytest.mark.parametrize(
    ("tags", "scheme"),
    [
        ("O B-X I-X", "BIO"),
        ("O B-X I-X I-Y", "IOB1"),
        ("O B-X I-X E-X S-X", "BIOES"),
        ("O B-X I-X L-X U-X", "BILOU"),
        ("B M E S", "BMES"),
        ("[PAD] O B-X I-X", "BIO"),
        ("NOUN VERB", "none"),
        ("NOUN B I", "none"),
        ("S M L", "none"),
    ],
)
def test_names_tell_their_scheme(tags, scheme):
    legal = decoders.legal_transitions(tags.split())
    np.testing.assert_array_equal(legal, decoders.legal_transitions(tags.split(), scheme))
    assert legal.all() == (scheme == "none")


def test_a_name_for_padding_has_the_rules_of_o():
    plain, order = decoders.legal_transitions(["O", "B-X", "I-X"]), [0, 0, 1, 2, 3]
    padded = decoders.legal_transitions(["<pad>", "O", "B-X", "I-X"])
    np.testing.assert_array_equal(padded, plain[np.ix_(order, order)])


@pytest.mark.parametrize(("tags", "scheme"), [("O I-X E-X", "auto"), ("NOUN VERB", "BIO")])
def test_names_that_fit_no_scheme_are_refused(tags, scheme):
    with pytest.raises(ValueError, match="do not fit"):
        decoders.legal_transitions(tags.split(), scheme)


def test_no_output_is_an_error():
    for decode in decoders.best_tags, decoders.tag_probabilities:
        with pytest.raises(ValueError, match="Sample 0 has no sequence"):
            decode(np.zeros((2, 2)), np.full((2, 2), -np.inf))
    two_tops = [[0, -np.inf, -np.inf]] * 2
    for decode, projective in product([decoders.best_heads, decoders.head_probabilities], [0, 1]):
        with pytest.raises(ValueError, match="Sample 0 has no tree"):
            decode(two_tops, projective=projective)


def test_only_the_layers_need_torch():
    program = """
import sys
import latent_svm, latent_svm.decoders
assert "torch" not in sys.modules
sys.modules["torch"] = None
import latent_svm.nn
"""
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert 'pip install "latent-svm[nn]"' in done.stderr.splitlines()[-1]
