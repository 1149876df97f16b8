"""A label at each position of a sequence, with first-order transitions, decoded by Viterbi.

psi sums each position's features in the weights of its state, and counts the transitions. A plain
chain has one state a label; in a latent one, label l has states `l * n_states ...`.
"""

import warnings
from collections.abc import Set
from numbers import Integral
from typing import Any

import numpy as np

from latent_svm.inference.chains import (
    best_paths,
    forbid_steps,
    path_shares,
    viterbi,
)
from latent_svm.inputs.classes import classes_of, cost_matrix
from latent_svm.kernels.arrays import Floats, Groups, Ints, Mask
from latent_svm.kernels.jit import kernel
from latent_svm.models.chain.confidence import fit_calibration, probability
from latent_svm.models.chain.prediction import best_of_few, max_marginals, score_tables
from latent_svm.models.chain.transitions import (
    allowed_steps,
    find_scheme,
    made_legal,
    with_tags_for_gaps,
)
from latent_svm.models.chain.weights import ChainWeights, chain_weights
from latent_svm.parts.labels import (
    check_minus_one,
    labels_right,
    missing_marks,
    one_for_each_part,
    read_labels,
    without_unweighted,
)
from latent_svm.parts.model import best_outputs, prepare
from latent_svm.parts.packing import Block
from latent_svm.parts.positions import (
    SequenceModel,
    learn_features,
    learn_pairs,
    loosened,
    position_rows,
    row_length,
)
from latent_svm.parts.scoring import restricted
from latent_svm.protocols import Problem

MOST_SEQUENCES = 1000


class Chain(SequenceModel):
    """A label for each position of a sequence, with weights on neighbouring labels.

    X is a sequence of sentences. Each is a matrix with a row for each position, or a list with
    each token's features as a dict or a list of strings, as sklearn-crfsuite takes them. A pair
    of a sparse matrix and an array stands for the two side by side. y holds a sequence of labels
    for each sentence; None marks a position whose label is not known.

    Predictions are lists of labels if the features are dicts or `scheme` is given, and
    otherwise arrays. ``coef_`` is a (labels, features) table, then a (labels, labels) table of
    transitions indexed (from, to). The cost of a sequence is the sum over its positions.

    Parameters
    ----------
    cost : array-like or dict, optional
        The margin asked of each mistake: a matrix indexed (true, predicted) in the order of
        ``classes_``, or a sequence or dict with a cost for each true label. By default it is 1.
    fit_intercept : bool, default=True
        Add a last feature that is always 1. Its weight is regularised too.
    scheme : {"auto", "none", "IOB1", "BIO", "BIOES", "BILOU", "BMES"}, optional
        Train and predict only over tag sequences that are legal in this scheme. By default, or with
        "auto", it is recognised from y.
    forbidden : list of (label, label), optional
        Transitions that may not occur. None stands for the start or the end of a sentence.
    missing : label, "auto" or None, default="auto"
        The value in y that, like None, marks a position without a label. "auto" takes -100 and ""
        for such marks, and refuses a -1 that may be one. With None, all other values are labels.
    seen_pairs_only : bool, default=False
        Give a weight only to the (feature, label) pairs that occur in training, as CRFsuite does
        by default. The model is smaller. ``coef_`` then begins with the entries of ``pairs_``.
    hash_size : int, optional
        Hash dict features into this many columns, and store no names.

    Attributes
    ----------
    classes_ : ndarray
        The labels, sorted.
    scheme_ : str or None
        The scheme in use.

    Examples
    --------
    >>> from latent_svm import Chain, LatentSSVM
    >>> X = [[{"word": word} for word in text.split()] for text in ("Ada Byron wrote", "Ada ran")]
    >>> svm = LatentSSVM(Chain()).fit(X, [["B-PER", "I-PER", "O"], ["B-PER", "O"]])
    >>> svm.predict([[{"word": "Ada"}, {"word": "wrote"}]])
    [['B-PER', 'O']]
    """

    n_states = 1
    scheme_: str | None = None
    allowed_: Mask | None = None  # by (state, next state); the last of each is a sentence's edge

    def __init__(
        self,
        cost: Any = None,
        fit_intercept: bool = True,
        *,
        scheme: str | None = None,
        forbidden: Any = None,
        missing: Any = "auto",
        seen_pairs_only: bool = False,
        hash_size: int | None = None,
    ) -> None:
        self.cost = cost
        self.fit_intercept = fit_intercept
        self.scheme = scheme
        self.forbidden = forbidden
        self.missing = missing
        self.seen_pairs_only = seen_pairs_only
        self.hash_size = hash_size

    def initialize(self, X: Any, y: Any) -> None:
        if not isinstance(self.n_states, Integral) or self.n_states < 1:
            raise ValueError(f"n_states must be a whole number from 1, not {self.n_states!r}.")
        learn_features(self, X)
        labels = read_labels(y, self.missing)
        check_minus_one(labels.distinct, self.missing)
        self.scheme_ = find_scheme(labels, self.scheme)
        labels, changed = made_legal(labels, self.scheme_)
        if len(changed):
            message = (
                f"{len(changed)} of the sentences, y[{changed[0]}] first, have tags that "
                f"{self.scheme_} does not allow. Their spans are read as conlleval reads them."
            )
            warnings.warn(message, UserWarning, stacklevel=5)
        self.classes_ = classes_of(with_tags_for_gaps(labels, self.scheme_))
        self.allowed_ = allowed_steps(self.classes_, self.scheme_, self.forbidden)
        if self.allowed_ is not None:
            label = np.arange(len(self.classes_) * self.n_states + 1) // self.n_states
            self.allowed_ = self.allowed_[np.ix_(label, label)]
        learn_pairs(self, X, labels.numbered(self.classes_), len(self.classes_), self.n_states)

    def blocks(self) -> list[Block]:
        states = len(self.classes_) * self.n_states
        substates = self.n_states if isinstance(self, LatentChain) else None
        return [Block(states, row_length(self), 1, substates, self.pairs_), Block(states * states)]

    def parts(self, X: Any) -> list[Any]:
        table = position_rows(self, X)
        return [table, np.maximum(table.offsets[1:] - table.offsets[:-1] - 1, 0)]

    def layout(self, X: Any) -> Ints:
        states = np.array([len(self.classes_) * self.n_states])
        return states if self.allowed_ is None else np.concatenate([states, self.allowed_.ravel()])

    def to_states(self, X: Any, y: Any) -> Groups:
        return made_legal(read_labels(y, self.missing), self.scheme_)[0].numbered(self.classes_)

    def tolerance(self, problem: Problem) -> float:
        return loosened(super().tolerance(problem), self, problem)

    def _closing_states(self) -> Mask:
        return np.full(len(self.classes_), type(self) is Chain)  # a subclass may tie distant labels

    def drop_unweighted(self, y: Any, part_weight: Any) -> Any:
        return without_unweighted(y, part_weight)

    def from_states(self, X: Any, states: Groups) -> list[Any]:
        sentences = Groups(self.classes_[states.values], states.offsets)
        if self.vocabulary_ is None and None in (self.scheme, self.scheme_):
            return list(sentences)
        return [labels.tolist() for labels in sentences]

    def costs(self) -> Floats:
        return cost_matrix(self.cost, self.classes_)

    @staticmethod
    @kernel
    def decode(scores: Floats, starts: Ints, layout: Ints, states: Ints) -> bool:
        """The parts are the positions, and then the transitions between them."""
        n, k = (len(states) + 1) // 2, layout[0]
        positions = scores[starts[0] : starts[0] + n * k].copy().reshape(n, k)
        first_move = starts[n] if n > 1 else 0
        moves = scores[first_move : first_move + k * k].reshape(k, k)
        if len(layout) > 1:
            moves = forbid_steps(positions, moves, layout[1:].reshape(k + 1, k + 1))
        best = viterbi(positions, moves, states)
        for t in range(n - 1):
            states[n + t] = states[t] * k + states[t + 1]
        return best > -np.inf

    @staticmethod
    @kernel
    def marginals(scores: Floats, starts: Ints, layout: Ints, shares: Floats) -> float:
        """The transitions' scores come first, and then those of the positions."""
        k = layout[0]
        positions, moves = scores[k * k :].copy().reshape(-1, k), scores[: k * k].reshape(k, k)
        if len(layout) > 1:
            moves = forbid_steps(positions, moves, layout[1:].reshape(k + 1, k + 1))
        by_state, by_move = shares[k * k :].reshape(-1, k), shares[: k * k].reshape(k, k)
        return path_shares(positions, moves, by_state, by_move)

    def predict_latent(self, X: Any, w: Floats, threads: int) -> tuple[Any, Any]:
        """Return the best labels of each sentence, and their sub-states if they have any."""
        if type(self) is Chain and (states := best_of_few(self, X, w)) is not None:
            return self.from_states(X, states), None
        return super().predict_latent(X, w, threads)

    def decision_function(self, X: Any, w: Floats, threads: int) -> list[Floats]:
        """Score the best sequence with each label at each position: the max-marginals."""
        found = (max_marginals(*tables) for tables in score_tables(self, X, w))
        shape = (len(self.classes_), self.n_states)
        return [by_state.reshape(len(by_state), *shape).max(axis=2) for by_state in found]

    def predict_n_best(self, X: Any, coef: Floats, n: int) -> list[list[tuple[Any, float]]]:
        """Return, for each sentence, up to n pairs (labels, score), the best first."""
        if not isinstance(n, Integral) or not 1 <= n <= MOST_SEQUENCES:
            raise ValueError(f"n must be a whole number from 1 to {MOST_SEQUENCES}, not {n!r}.")
        lists = []
        for positions, moves in score_tables(self, X, coef):
            labels, scores = best_paths(positions, moves, int(self.n_states), int(n))
            sequences = self.from_states(X, Groups.of(labels))
            lists.append(list(zip(sequences, scores.tolist(), strict=True)))
        return lists

    def predict_allowed(self, X: Any, w: Floats, allowed: Any, threads: int) -> Any:
        """Return the best sequences in which each position has one of its `allowed` labels."""
        packed, w = prepare(self, X, w)
        choices: dict[frozenset[Any] | None, int] = {None: 0}  # each distinct choice, and its row

        def row_of(choice: Any) -> int:
            if isinstance(choice, Set | list | tuple | np.ndarray):
                return choices.setdefault(frozenset(choice), len(choices))
            return 0 if choice in missing_marks(self.missing) else row_of([choice])

        try:
            numbered = [[row_of(choice) for choice in sentence] for sentence in allowed]
        except TypeError:
            raise ValueError(
                "allowed must hold, for each position, None, a label or a set."
            ) from None
        rows = one_for_each_part(numbered, packed.first_row[0], "allowed")
        labels = self.classes_.tolist()
        table = np.zeros(
            (len(choices), len(labels) * self.n_states + 1), dtype=bool
        )  # OFF comes last
        for choice, row in choices.items():
            if choice is not None and (unseen := choice - set(labels)):
                raise ValueError(f"allowed names {next(iter(unseen))!r}, which is not a label.")
            marks = [choice is None or label in choice for label in labels]
            table[row, :-1] = np.repeat(marks, self.n_states)
        return best_outputs(self, X, packed, w, threads, restricted(rows, table))[0]

    def calibrate(self, X: Any, y: Any, w: Floats, threads: int) -> Floats:
        """Fit the curve that `predict_confidence` uses to held-out sentences."""
        max_marginals = self.decision_function(X, w, threads)
        return fit_calibration(max_marginals, read_labels(y, self.missing), self.classes_)

    def predict_confidence(self, X: Any, w: Floats, curve: Floats, threads: int) -> list[Floats]:
        """Give the probability that each position's best label is right."""
        return [probability(scores, curve) for scores in self.decision_function(X, w, threads)]

    def strongest_features(self, w: Floats, n: int) -> ChainWeights:
        """List the n greatest positive weights of each state, and the allowed transitions."""
        labels = self.classes_.tolist()
        if isinstance(self, LatentChain):
            labels = [(label, k) for label in labels for k in range(self.n_states)]
        return chain_weights(self, labels, self.allowed_, w, n)

    def accuracies(self, y: Any, predicted: Any) -> tuple[Floats, Floats]:
        return labels_right(read_labels(y, self.missing), predicted)


class LatentChain(Chain):
    """A chain whose labels each have several hidden sub-states, with weights of their own.

    The latent variables are each position's sub-state, from 0. ``coef_`` is as for `Chain`, with
    ``labels * n_states`` states in place of the labels.

    Parameters
    ----------
    n_states : int, default=2
        The number of sub-states of each label.
    cost, fit_intercept, scheme, forbidden, missing, seen_pairs_only, hash_size
        As for `Chain`.
    """

    def __init__(
        self,
        n_states: int = 2,
        cost: Any = None,
        fit_intercept: bool = True,
        *,
        scheme: str | None = None,
        forbidden: Any = None,
        missing: Any = "auto",
        seen_pairs_only: bool = False,
        hash_size: int | None = None,
    ) -> None:
        super().__init__(
            cost,
            fit_intercept,
            scheme=scheme,
            forbidden=forbidden,
            missing=missing,
            seen_pairs_only=seen_pairs_only,
            hash_size=hash_size,
        )
        self.n_states = n_states
