from functools import cache
from itertools import combinations

import numpy as np
from scipy.optimize import linear_sum_assignment

import qa_lab
from alignment import AlignmentModel
from alignment.search.scorer import options_of
from tests.benchmarks.timing import best_of, process


@cache
def subsets(n, k):
    return np.array(list(combinations(range(n), k)), dtype=int).reshape(-1, k)


def numpy_search(p, h, w, size):
    """The same search in vectorised NumPy: every bound at once, then SciPy in order of bound."""
    widths = [table.shape[1] for table in (p.whole, p.sentence, p.link, p.pair)]
    w_whole, w_sentence, w_link, w_question, w_option = np.split(w, np.cumsum(widths))
    s0, s1 = p.first_sentence[h : h + 2]
    if s0 == s1:
        return p.whole[h] @ w_whole
    rows = slice(p.first_pair[s0], p.first_pair[s1])
    sentences = p.sentence[s0:s1] @ w_sentence
    links = p.link[p.first_link[h] : p.first_link[h + 1]] @ w_link
    pairs = np.where(p.pair_half[rows], p.pair[rows] @ w_option, p.pair[rows] @ w_question)
    owner = np.repeat(np.arange(s1 - s0), np.diff(p.first_pair[s0 : s1 + 1]))
    _, first, column = np.unique(p.pair_target[rows], return_index=True, return_inverse=True)
    table = np.zeros((len(first), p.words[h]))
    table[column, p.pair_word[rows]] = pairs.clip(min=0)
    free = np.zeros((s1 - s0, p.words[h]))
    np.maximum.at(free, owner[first], table)
    best = -np.inf
    for k in range(1, min(size, s1 - s0) + 1):
        S = subsets(s1 - s0, k)
        own = sentences[S].sum(1) + links[S[:, 1:] * (S[:, 1:] - 1) // 2 + S[:, :-1]].sum(1)
        bound = own + free[S].max(1).sum(1)
        for j in np.argsort(-bound):
            if bound[j] <= best:
                break
            gains = table[(owner[first, None] == S[j]).any(1)]
            best = max(best, own[j] + gains[linear_sum_assignment(gains, maximize=True)].sum())
    return p.whole[h] @ w_whole + best


def test_compiled_inference_against_numpy(benchmark, packed, mctest):
    w = qa_lab.train("mctest", mctest, features="linguistic").answerer.weights.ravel()
    model = AlignmentModel()
    question, _, hypotheses, _ = options_of(packed, np.arange(len(packed)))
    weights = model.by_type(packed, w)[packed.kind[question]]
    slow, expected = best_of(
        3, lambda: [numpy_search(packed.parts, h, weights[h], 3) for h in hypotheses]
    )
    one, _ = best_of(20, lambda: model.best(packed, question, hypotheses, w, 1))
    scores, _ = benchmark(model.best, packed, question, hypotheses, w, 2)
    two = benchmark.stats.stats.min
    np.testing.assert_allclose(scores, expected, atol=1e-9)
    print(f"\nNumPy {slow:.3f} s; compiled {one:.4f} s on one thread, {two:.4f} s on two")
    print(f"ratios {slow / one:.0f} and {slow / two:.0f}")
    assert slow / one >= 20
    assert slow / two >= 30


def test_whole_commands(mctest, tmp_path):
    """Seconds depend on the machine, so the limits are about three times the docs' figures."""
    train = ("-m", "lsvm", "train", "mctest", "--data", mctest, "--out", tmp_path / "m")
    process(*train)
    seconds, peak = min(process(*train) for _ in range(3))
    print(f"\nwarm lsvm train mctest: {seconds:.2f} s, {peak / 1e9:.2f} GB")
    help_seconds, _ = min(process("-m", "lsvm", "--help") for _ in range(3))
    print(f"lsvm --help: {help_seconds:.2f} s")
    assert seconds < 13
    assert help_seconds < 0.5
    assert peak < 0.7e9
