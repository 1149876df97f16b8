"""The base class of models whose score and cost are sums over the parts of an output."""

from abc import abstractmethod
from collections.abc import Sequence
from types import SimpleNamespace
from typing import Any

import numpy as np
from scipy import sparse

from latent_svm.inputs.dense_columns import all_sparse
from latent_svm.inputs.rows import RowGroups, renumbered, weights_for
from latent_svm.inputs.validation import check_coef, check_finite_coef
from latent_svm.kernels.arrays import Floats, Groups, Ints, Mask, select_groups
from latent_svm.parts.labels import cost_guide
from latent_svm.parts.latent import LatentPartsProblem, OwnLatentProblem
from latent_svm.parts.packing import OFF, UNKNOWN, Block, PackedParts, check_blocks, pack, tables_of
from latent_svm.parts.problem import PartsProblem
from latent_svm.parts.scoring import FREE, Guide
from latent_svm.parts.search import check_obeyed, first_block, search
from latent_svm.parts.sequences import SequencePartsProblem
from latent_svm.protocols import CompiledModel, Problem
from latent_svm.solver.terms import DenseColumns


class PartsModel(CompiledModel):
    r"""A structure whose score is a sum over its parts, such as nodes, edges or segments.

    Each part p has a feature row :math:`x_p` and belongs to a `Block` of weights :math:`W`. An
    output gives each part a state :math:`s_p`, or leaves it ``OFF``, and scores

    .. math:: \\sum_p W[s_p] \\cdot x_p

    The parts of the first block carry the labels and the cost. Their states must determine those
    of all other parts, as the labels of a chain determine its transitions, unless the model sets
    ``has_latent``.

    A subclass defines ``initialize``, `blocks`, `parts`, `to_states`, `from_states` and `decode`.
    Scoring, loss augmentation, constraints, threads, ``part_weight`` and saving come from here.
    Its constructor's arguments are scikit-learn parameters.

    A latent model trains from a better start if it also has a static method
    ``marginals(scores, starts, layout, shares)``, which numba compiles. With each output's
    probability in proportion to exp(score), it adds the probability that part p is in state s to
    ``shares[starts[p] + s]``, and returns the log of the sum of exp(score). Scores can be in the
    thousands, so subtract the greatest before taking exp.

    Attributes
    ----------
    OFF : int
        The state of a part that an output leaves out. It scores 0.
    UNKNOWN : int
        The label of a part whose truth is not given. Its state is then latent.
    exact : bool, default=True
        Whether `decode` always finds the best states.
    has_latent : bool, default=False
        Set it if the first block's states leave those of other parts open. `to_latent` and
        `from_latent` then give the latent variables their form.
    """

    OFF, UNKNOWN = OFF, UNKNOWN
    takes_part_weight = True
    exact = True
    has_latent = False

    @abstractmethod
    def blocks(self) -> Sequence[Block]:
        """Describe the weights, after ``initialize``: a `Block` for each kind of part."""

    @abstractmethod
    def parts(self, X: Any) -> Sequence[Any]:
        """Give the parts of each sample, as a list with an entry for each block.

        For a block with features the entry is a list of matrices, dense or sparse: one for each
        sample, with a row for each part. For a block without, it is each sample's number of parts.
        """

    def layout(self, X: Any) -> Any:
        """Give the whole numbers that `decode` needs besides the scores, such as a graph's edges.

        Return one NumPy array for all samples, or a list with an array for each.
        """
        return np.empty(0, dtype=np.int64)

    @abstractmethod
    def to_states(self, X: Any, y: Any) -> Any:
        """Give, for each sample, an array with the true label of each part of the first block."""

    @abstractmethod
    def from_states(self, X: Any, states: Any) -> Any:
        """Turn such arrays back into outputs: the inverse of `to_states`."""

    def to_latent(self, X: Any, states: Any) -> Any:
        """Give each sample's latent variables, from an array with the states of all its parts.

        `LatentSSVM.predict_latent` returns this. By default it is those arrays.
        """
        return [np.array(sample, dtype=np.int64) for sample in states]

    def from_latent(self, X: Any, y: Any, latent: Any) -> Any:
        """Turn ``latent_init`` into such arrays: the inverse of `to_latent`."""
        if type(self).to_latent is not PartsModel.to_latent:
            raise ValueError("latent_init needs the model's from_latent, to undo its to_latent.")
        return latent

    def costs(self) -> Any:
        """Give the cost of each mistake in a part of the first block, indexed (true, predicted).

        A last row and column for ``OFF`` are optional. By default any mistake costs 1.
        """
        return None

    @staticmethod
    @abstractmethod
    def decode(scores: Floats, starts: Ints, layout: Ints, states: Ints) -> bool:
        """Write one sample's best states into `states`. This is compiled by numba.

        Parts are numbered through the blocks in turn. Part p in state s scores
        ``scores[starts[p] + s]``, and the rows of a block with features lie end to end.
        `states` arrives as all ``OFF``, and `scores` must be left as it is.
        Return True, or False if the sample has no valid output.
        """

    def memory(self, X: Any) -> Any:
        """Give how many numbers a relaxed `decode` keeps for each sample, or None if it is exact.

        A relaxed `decode` takes two more arguments, ``memory`` and ``thorough``, and returns the
        most by which the best states may outscore its own. In training's loss-augmented search,
        ``memory`` is 0 at first and then as the sample's last call left it, and only the call
        whose bound is reported is ``thorough``. Other searches are thorough, with no ``memory``.
        """
        return None

    def bind(self, X: Any, y: Any, threads: int, part_weight: Any = None) -> Problem:
        """Check the data and present it to the solver."""
        blocks = self.blocks()
        check_blocks(blocks)
        tables = tables_of(blocks, self.parts(X))
        if blocks[0].pairs is not None:  # a dense column may then lack some of its weights
            tables[0] = all_sparse(tables[0])
        offsets = tables[0].offsets * blocks[0].parts_per_row
        costs = cost_guide(blocks[0], offsets, self.to_states(X, y), self.costs(), part_weight)
        packed = pack(blocks, tables, self.layout(X))
        data = (blocks, packed, costs, threads, self.memory(X))
        if _has_own_latent(self):
            problem = OwnLatentProblem(self, *data)
            problem.X, problem.y = X, y
            return problem
        latent = self.has_latent or blocks[0].substates or (costs.labels == UNKNOWN).any()
        if not latent and not packed.dense.values.size and (closes := self._closing_states()).any():
            return SequencePartsProblem(self, blocks, packed, costs, threads, closes)
        return (LatentPartsProblem if latent else PartsProblem)(self, *data)

    def _closing_states(self) -> Mask:
        """Mark the states after which any two outputs that share one may swap their endings.

        Only a model of sequences has any: one whose other blocks have no features, and a part for
        each of the last positions.
        """
        return np.zeros(0, dtype=bool)

    def predict_latent(self, X: Any, w: Floats, threads: int) -> tuple[Any, Any]:
        """Return the best output of each sample, and its latent variables if it has any."""
        return best_outputs(self, X, *prepare(self, X, w), threads)


def _has_own_latent(model: PartsModel) -> bool:
    """Tell whether `to_latent` gives the latent variables. Otherwise any are the sub-states."""
    if type(model).to_latent is not PartsModel.to_latent:
        return model.has_latent
    return model.has_latent and not model.blocks()[0].substates


def prepare(model: PartsModel, X: Any, coef: Floats) -> tuple[PackedParts, Floats]:
    """Pack the parts of X, and the weights that they use, as the kernels read them."""
    blocks = model.blocks()
    w, blocks, tables = for_prediction(coef, blocks, tables_of(blocks, model.parts(X)))
    return pack(blocks, tables, model.layout(X)), w


def best_outputs(
    model: PartsModel, X: Any, packed: PackedParts, w: Floats, threads: int, guide: Guide = FREE
) -> tuple[Any, Any]:
    """Predict as `predict_latent` does, among the outputs that `guide` allows."""
    samples = np.arange(len(packed.first_part) - 1)
    found, _ = search(model.decode, packed, w, samples, guide, threads=threads)
    states = first_block(packed, found)
    if guide.binding:
        check_obeyed(guide, states, "No output for X[{}] has only the labels that are allowed.")
    latent = None
    if substates := model.blocks()[0].substates:
        labels, hidden = np.divmod(states.values, substates)
        states, latent = Groups(labels, states.offsets), list(Groups(hidden, states.offsets))
    if _has_own_latent(model):
        latent = model.to_latent(X, found)
    return model.from_states(X, states), latent


def for_prediction(
    coef: Floats, blocks: Sequence[Block], tables: Sequence[RowGroups]
) -> tuple[Floats, list[Block], list[RowGroups]]:
    """Select the weights that these tables use, and renumber the blocks and tables to match."""
    coef = check_coef(coef, sum(block.size for block in blocks))
    pieces, new_blocks, new_tables, at = [], [], [], 0
    for block, table in zip(blocks, tables, strict=True):
        piece, at = coef[at : at + block.size], at + block.size
        if block.features is not None and block.pairs is None:
            rows, W = weights_for(table.rows, piece.reshape(block.columns, block.features))
            piece, block = W.ravel(), block._replace(features=len(W))
            table = table._replace(rows=rows)
        elif block.features is not None and len(table.rows.indices) < block.features:
            features = table.rows.indices
            indptr, used = select_groups(block.pairs.indptr, features.astype(np.int64))
            shape = (len(features), block.columns)
            pairs = SimpleNamespace(indptr=indptr, indices=block.pairs.indices[used], shape=shape)
            piece, block = piece[used], block._replace(features=len(features), pairs=pairs)
            table = table._replace(rows=renumbered(table.rows))
        pieces.append(piece)
        new_blocks.append(block)
        new_tables.append(table)
    if (dense := tables[0].dense).values.size:  # their weights come after all the others
        first_weight = sum(map(len, pieces))
        pieces.append(_weights_by_state(coef[: blocks[0].size], blocks[0], dense))
        new_tables[0] = new_tables[0]._replace(dense=dense._replace(first_weight=first_weight))
    return check_finite_coef(np.concatenate(pieces)), new_blocks, new_tables


def _weights_by_state(coef: Floats, block: Block, dense: DenseColumns) -> Floats:
    run, pairs = slice(dense.first, dense.first + dense.values.shape[1]), block.pairs
    if pairs is None:
        return coef.reshape(block.columns, -1)[:, run].ravel()
    table = sparse.csr_array((coef, pairs.indices, pairs.indptr), pairs.shape)
    return np.ravel(table[run].toarray().T)
