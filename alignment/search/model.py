"""Multiple choice by alignment, as a latent structured model (Sachan and Xing 2016, section 3.1).

With M_j = max_z w . psi(h_j, z), option j scores s_j = M_j, or -M_j if the question is negated,
and the slack is max(0, max_{j != y} 1 + s_j - s_y). CCCP fixes each M that has a minus sign: the
right option's, or in a negated question all the others'. A question of type t uses the weights
w_0 + type_scale * w_t.
"""

import copy
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from alignment.hypotheses.grammar import QUESTION_TYPES
from alignment.search.packed import PackedQuestions
from alignment.search.scorer import SEARCHES, FlatOptions, OptionScores, Scorer, options_of, scored
from alignment.search.scoring import pooled_features
from latent_svm import Annealing, BatchModel, Constraints, Problem
from latent_svm.kernels import Array, Floats, Ints, kernel
from latent_svm.solver import ChoiceProblem, Choices, padded, zero_one


@dataclass
class AlignmentModel(Scorer, BatchModel):
    r"""A structured model that answers a question by aligning each option with the text.

    An option is rewritten as a hypothesis :math:`h`. Its latent structure :math:`z` is a snippet
    of a few sentences, with a one-to-one alignment of the hypothesis's words to the snippet's.
    The option scores

    .. math:: \max_z \; (w_0 + \lambda w_t) \cdot \psi(h, z),

    where :math:`t` is the type of the question and :math:`\lambda` is ``type_scale``. The score
    changes its sign in a negated question. Train the model with `latent_svm.LatentSSVM`: ``X``
    comes from `prepare`, and ``y`` holds the index of each right option.

    Parameters
    ----------
    snippet_size : int
        The most sentences in a snippet.
    search : {"exact", "beam", "fixed"}
        How the best structure is found. ``"fixed"`` keeps the structures that are best under the
        starting weights, which shows what learning them is worth.
    beam_width : int
        The candidates that the beam search keeps at each step.
    type_scale : float
        How much the weights of a question's type count beside the shared ones.
    pooled : int
        A hypothesis with several documents scores the mean of this many of its best.

    Examples
    --------
    >>> from alignment import AlignmentModel, Language, prepare
    >>> from latent_svm import LatentSSVM
    >>> from qa_data import Question
    >>> question = Question(
    ...     id="1", passage="Mia ate soup.", question="What did Mia eat?", options=("figs", "soup")
    ... )
    >>> X = prepare([question], Language.of("lexical"))
    >>> LatentSSVM(AlignmentModel()).fit(X, [1]).predict(X).tolist()
    [1]
    """

    def initialize(self, X: PackedQuestions, y: Any) -> None:
        """Check the parameters before training."""
        if self.search not in SEARCHES or min(self.snippet_size, self.beam_width, self.pooled) < 1:
            raise ValueError(f"search must be in {SEARCHES}, and sizes and widths at least 1.")

    def bind(self, X: PackedQuestions, y: Any, threads: int) -> Problem:
        """Return the training problem for these questions and answers."""
        answers = np.asarray(y)
        if answers.dtype.kind not in "iu" or ((answers < 0) | (answers >= X.count)).any():
            raise ValueError("y must hold the index of one option for each question.")
        return AlignmentProblem(self, X, answers.astype(np.int64), threads)

    def predict_latent(
        self, X: PackedQuestions, w: Floats, threads: int
    ) -> tuple[Ints, list[OptionScores]]:
        """Return each question's best option, and the scores and snippets of all its options."""
        by_question = scored(self, X, w, threads)
        return np.array([question.scores.argmax() for question in by_question]), by_question

    def accuracies(self, y: Any, predicted: Any) -> tuple[Floats, Floats]:
        """Return, for each question, whether it is right, and a 1."""
        return np.equal(y, predicted).astype(float), np.ones(len(y))


class AlignmentProblem(ChoiceProblem):
    """The training problem of an `AlignmentModel`.

    A constraint's key is the rival option, then the structure of the hypothesis that is not fixed.
    """

    has_latent = True
    # The prior goes first, so that it is never given up for falling behind.
    starts = (Annealing(stages=0, from_guess=True), Annealing())

    def __init__(self, model: AlignmentModel, X: PackedQuestions, y: Ints, threads: int) -> None:
        self.model, self.X, self.y, self.threads = model, X, y, threads
        self.n_samples, self.size = len(X), (1 + len(QUESTION_TYPES)) * len(X.names)
        self.exact = model.search != "beam"
        self._offsets = np.append(0, np.cumsum(X.count))  # of the questions in _fixed
        self._fixed = np.full((self._offsets[-1], len(X.names)), np.nan)
        self._all = options_of(X, np.arange(len(X)))
        self._shape = (model.pooled, 1 + model.snippet_size + X.parts.words.max())  # of a structure
        self._searched = (np.empty(0), np.empty(0), np.empty(0, dtype=np.int64))

    def _best(self, rows: Ints, w: Floats) -> tuple[Floats, Ints]:
        """Call `model.best` for these rows of `_fixed`, reusing what was found at the same `w`."""
        if not np.array_equal(w, self._searched[0]):
            n = self._offsets[-1]
            self._searched = (w.copy(), np.full(n, np.nan), np.empty((n, *self._shape), np.int64))
        _, scores, found = self._searched
        if len(new := rows[np.isnan(scores[rows])]):
            asked = (self._all.question[new], self._all.hypothesis[new])
            scores[new], found[new] = self.model.best(self.X, *asked, w, self.threads)
        return scores[rows], found[rows]

    def first_weights(self, bounds: Floats, rng: np.random.Generator) -> Floats:
        return self.model.prior(self.X.names)

    def carries_over(self, previous: Problem) -> Array:
        """Tell which samples keep their constraints: those with the same candidates and answer."""
        same = np.zeros(self.n_samples, dtype=bool)
        if (
            isinstance(previous, AlignmentProblem)
            and previous._shape == self._shape
            and np.array_equal(previous.X.first_document, self.X.first_document)
            and all(
                a is b or np.array_equal(a, b)
                for a, b in zip(self.X.parts, previous.X.parts, strict=True)
            )
        ):
            n = min(self.n_samples, previous.n_samples)
            now, then = (
                np.array([p.X.first, p.X.count, p.X.sign, p.y])[:, :n] for p in (self, previous)
            )
            same[:n] = (now == then).all(axis=0)
        return same

    def _options(self, samples: Ints) -> tuple[FlatOptions, Array]:
        """Return the samples' hypotheses, and which of them belong to the concave part."""
        options = options_of(self.X, samples)
        right = options.option == self.y[options.question]
        return options, right == (self.X.sign[options.question] > 0)

    def _score(self, psi: Floats, questions: Ints, w: Floats) -> Floats:
        weights = self.model.by_type(self.X, w)[self.X.kind[questions]]
        return np.asarray(np.einsum("ij,ij->i", psi, weights))

    def impute(self, w: Floats, samples: Ints) -> int:
        options, concave = self._options(samples)
        questions, hypotheses = options.question[concave], options.hypothesis[concave]
        rows = self._offsets[questions] + options.option[concave]
        scores, found = self._best(rows, w)
        # Ties, and a beam that has lost the old structure, keep it. NaN means none was fixed yet.
        moved = ~(scores <= self._score(self._fixed[rows], questions, w) + 1e-10)
        self._fixed[rows[moved]] = pooled_features(
            self.X, hypotheses[moved], found[moved], self.model.snippet_size
        )
        return len(np.unique(questions[moved]))

    def most_violated(self, w: Floats, samples: Ints) -> tuple[Floats, Array]:
        (question, option, _, offsets), concave = self._options(samples)
        scores = np.empty(len(question))
        rows = self._offsets[question] + option
        scores[concave] = self._score(self._fixed[rows[concave]], question[concave], w)
        scores[~concave], found = self._best(rows[~concave], w)
        scores *= self.X.sign[question]
        right = offsets[:-1] + self.y[samples]
        truth, scores[right] = scores[right], -np.inf
        top = np.maximum.reduceat(scores, offsets[:-1])
        tops = np.flatnonzero(scores == np.repeat(top, np.diff(offsets)))
        rival = tops[np.searchsorted(tops, offsets[:-1])]
        searched = np.where(self.X.sign[samples] > 0, rival, right)
        structures = found[np.cumsum(~concave)[searched] - 1]
        return 1 + top - truth, np.column_stack([option[rival], structures.reshape(len(rival), -1)])

    def constraints(self, samples: Ints, keys: Array) -> Constraints:
        X, rival, right = self.X, keys[:, 0], self.y[samples]
        plain = X.sign[samples] > 0
        fixed, searched = np.where(plain, right, rival), np.where(plain, rival, right)
        structures = keys[:, 1:].reshape(len(keys), *self._shape)
        psi = pooled_features(X, X.first[samples] + searched, structures, self.model.snippet_size)
        d = self._fixed[self._offsets[samples] + fixed] - psi
        return Constraints(
            np.ones(len(samples)), *_rows_by_type(d, X.kind[samples], self.model.type_scale)
        )

    def choices(self, w: Floats) -> Choices:
        X, sign = self.X, self.X.sign[self._all.question]
        scores, found = self._best(np.arange(self._offsets[-1]), w)

        def vectors(samples: Ints, options: Ints) -> sparse.csr_array:
            rows = self._offsets[samples] + options
            psi = pooled_features(
                X, self._all.hypothesis[rows], found[rows], self.model.snippet_size
            )
            entries = _rows_by_type(psi * sign[rows, None], X.kind[samples], self.model.type_scale)
            return sparse.csr_array(entries[::-1], shape=(len(samples), self.size))

        table = padded(sign * scores, self._offsets)
        return Choices(table, self.y, zero_one(table), vectors)

    def relabelled(self, sample: int, option: int, w: Floats) -> Problem:
        other = copy.copy(self)
        other.y, other._fixed = self.y.copy(), self._fixed.copy()
        other.y[sample] = option
        other.impute(w, np.array([sample]))
        return other


@kernel
def _rows_by_type(psi: Floats, kinds: Ints, scale: float) -> tuple[Ints, Ints, Floats]:
    """Return CSR rows with psi in the shared weights, and `scale` times psi in its type's."""
    n, width = psi.shape
    indptr = np.zeros(n + 1, np.int64)
    indices, values = np.empty(2 * psi.size + 1, np.int64), np.empty(2 * psi.size + 1)
    used = 0
    for r in range(n):
        for offset, factor in ((0, 1.0), ((1 + kinds[r]) * width, 1.0 * scale)):
            for f in range(width):
                indices[used], values[used] = offset + f, factor * psi[r, f]
                used += values[used] != 0
        indptr[r + 1] = used
    return indptr, indices[:used], values[:used]
