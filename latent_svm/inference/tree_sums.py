"""Sums over all spanning trees: by the matrix-tree theorem, and by Eisner's inside-outside.

`scores[d, h]` is for the arc from head h to node d. The first n nodes count, and node 0 is the
root. A tree's probability is in proportion to exp(its score). Each function writes the arcs'
probabilities to `shares`, which arrives as zeros, and returns log sum exp(score), or -inf if there
is no tree.
"""

import numpy as np

from latent_svm.kernels.arrays import Floats
from latent_svm.kernels.jit import kernel, leaf

_LEAST_LOG = -500.0  # while the pivots' product is above this, what underflows does not count
_FAR = 1e8  # networks forbid arcs by scores such as -1e20, beside which the others round away


def tree_shares(n: int, scores: Floats, single_root: bool, shares: Floats) -> float:
    """Sum over all trees, in O(n^3) time. It works in logs only if the odds become too small."""
    total = _eliminate(n, scores, single_root, False, shares)
    if total > -np.inf:
        return total
    tops = scores.max(axis=1, keepdims=True)
    near = np.where(scores < tops - _FAR, -np.inf, scores)
    total = _eliminate(n, near, single_root, True, shares)
    if total > tops[1:n].sum() - _FAR / 2:  # so no tree with a far arc has any probability
        return total
    return _eliminate(n, scores, single_root, True, shares)


@kernel
def _eliminate(n: int, scores: Floats, single_root: bool, in_logs: bool, shares: Floats) -> float:
    """Find the Laplacian's determinant by removing the nodes in turn, and then its gradient.

    When node k goes, its pivot is the sum of the odds of its heads, and each of its dependents
    inherits those heads: w[d, h] += w[d, k] w[k, h] / pivot. Nothing is subtracted, so no digits
    cancel, as they do in a general determinant when a cycle outscores every tree.

    For a single root, the root's arcs count as infinitely small, so only the last pivot has one.
    """
    total, smallness = 0.0, 0.0
    nothing = -np.inf if in_logs else 0.0
    given, w, pivots = np.empty((n, n)), np.empty((n, n)), np.empty(n)
    node = np.empty(n, np.int64)  # that stands at each place
    node[0] = 0
    for d in range(1, n):
        node[d], top = d, -np.inf
        for h in range(n):
            top = scores[d, h] if scores[d, h] > top else top
        if top == -np.inf:
            return top
        total += top
        for h in range(n):
            given[d, h] = scores[d, h] - top if in_logs else np.exp(scores[d, h] - top)
            w[d, h] = given[d, h]

    for k in range(n - 1, 0, -1):
        first, pivot = int(single_root and k > 1), nothing
        for attempt in range(2):
            for h in range(first, k):
                pivot = _log_add(pivot, w[k, h]) if in_logs else pivot + w[k, h]
            if pivot == nothing and attempt == 0:  # only the root is left to it, so it goes last
                node[1], node[k] = node[k], node[1]
                for j in range(n):
                    w[1, j], w[k, j] = w[k, j], w[1, j]
                for j in range(1, n):
                    w[j, 1], w[j, k] = w[j, k], w[j, 1]
            else:
                break
        pivots[k], log_pivot = pivot, pivot if in_logs else np.log(pivot)
        total += log_pivot
        smallness += log_pivot if log_pivot < 0 else 0.0
        if pivot == nothing or (smallness < _LEAST_LOG and not in_logs):
            return -np.inf
        for d in range(1, k):
            if in_logs:
                for h in range(k):
                    w[d, h] = _log_add(w[d, h], w[d, k] + w[k, h] - pivot)
            else:
                part = w[d, k] / pivot
                for h in range(k):
                    w[d, h] += part * w[k, h]

    used = np.zeros((n, n))  # each arc's probability, in the smallest graph that has it
    for k in range(1, n):
        inherited = 0.0
        for d in range(1, k):
            part, row_sum = w[d, k] - pivots[k] if in_logs else w[d, k] / pivots[k], 0.0
            if in_logs:
                for h in range(k):
                    through = used[d, h] * _ratio(part + w[k, h], w[d, h], in_logs)
                    used[k, h] += through
                    row_sum += through
            else:
                for h in range(k):
                    through = used[d, h] * part * w[k, h] / (w[d, h] + 1e-300)
                    used[k, h] += through
                    row_sum += through
            used[d, k] = row_sum
            inherited += row_sum
        for h in range(int(single_root and k > 1), k):
            share = used[k, h] + (1 - inherited) * _ratio(w[k, h], pivots[k], in_logs)
            used[k, h] = share if share > 0 else 0.0
    for d in range(1, n):
        for h in range(n):
            own = _ratio(given[node[d], node[h]], w[d, h], in_logs)
            shares[node[d], node[h]] = used[d, h] * own
    return total


@leaf
def _ratio(part: float, whole: float, in_logs: bool) -> float:
    if in_logs:
        return float(np.exp(part - whole)) if part > -np.inf else 0.0
    return part / whole if part > 0 else 0.0


@leaf
def _log_add(a: float, b: float) -> float:
    high, low = (a, b) if a > b else (b, a)
    return float(high + np.log1p(np.exp(low - high))) if low - high > -40 else high


@kernel
def projective_tree_shares(n: int, scores: Floats, single_root: bool, shares: Floats) -> float:
    """Sum over the trees whose arcs do not cross, in O(n^3) time.

    `half[h, e]` sums over h with all its descendants on one side, which reach as far as e, and
    `between[h, d]` over the nodes that an arc from h to d spans. A single root has no other
    dependent within its arc.
    """
    half, between, terms = np.zeros((n, n)), np.zeros((n, n)), np.empty(n)
    for width in range(1, n):
        for left in range(n - width):
            right, splits = left + width, 1 if single_root and left == 0 else width
            for r in range(splits):
                terms[r] = half[left, left + r] + half[right, left + r + 1]
            between[left, right] = between[right, left] = _log_sum(terms, splits)
            for h, e, way in ((left, right, 1), (right, left, -1)):
                for r in range(width):
                    d = h + way * (r + 1)
                    terms[r] = scores[d, h] + between[h, d] + half[d, e]
                half[h, e] = _log_sum(terms, width)

    used = np.zeros((n, n))  # the probability of each half
    used[0, n - 1] = 1.0 if half[0, n - 1] > -np.inf else 0.0
    for width in range(n - 1, 0, -1):
        for left in range(n - width):
            right, splits = left + width, 1 if single_root and left == 0 else width
            for h, e, way in ((left, right, 1), (right, left, -1)):
                for r in range(width if used[h, e] > 0 else 0):
                    d = h + way * (r + 1)
                    score = scores[d, h] + between[h, d] + half[d, e]
                    through = used[h, e] * np.exp(score - half[h, e])
                    shares[d, h] += through
                    used[d, e] += through
            joined = shares[left, right] + shares[right, left]
            for r in range(left, left + splits if joined > 0 else left):
                through = joined * np.exp(half[left, r] + half[right, r + 1] - between[left, right])
                used[left, r] += through
                used[right, r + 1] += through
    return float(half[0, n - 1])


@leaf
def _log_sum(terms: Floats, count: int) -> float:
    top, total = -np.inf, 0.0
    for k in range(count):
        top = terms[k] if terms[k] > top else top
    for k in range(count):
        total += np.exp(terms[k] - top) if terms[k] - top > -40 else 0.0
    return float(top + np.log(total))
