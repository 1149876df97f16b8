"""Blocks of weights, and all samples' parts as the flat arrays that the kernels read."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from latent_svm.inputs.rows import RowGroups, many_rows_each
from latent_svm.inputs.validation import check_sparse
from latent_svm.kernels.arrays import Array, Floats, Groups, Ints, offsets_of
from latent_svm.solver.terms import CsrRows, DenseColumns

OFF = -1  # the state of a part that an output leaves out; it scores 0
UNKNOWN = -2  # the label of a part whose truth is not given; training infers it

# The columns of `PackedParts.blocks`. The weight of feature f for column c is at
# FIRST_WEIGHT + f * STRIDE + c, unless the block is PAIRED.
STATES, COLUMNS, FIRST_WEIGHT, STRIDE, KIND = range(5)
DENSE, PAIRED, FEATURELESS = range(3)


class Block(NamedTuple):
    """The weights for one kind of part in a `PartsModel`, such as nodes or edges.

    A part in state s scores the dot product of its feature row with the weights of s. In
    ``coef_`` the blocks follow each other, and each is a table with a row for each state.

    Parameters
    ----------
    states : int
        The number of states that a part can take.
    features : int, optional
        The length of a part's feature row. By default the parts have no features, and the block
        is one weight for each state, as for the transitions of a chain.
    parts_per_row : int, default=1
        The number of parts that share each feature row, each with weights of its own, as the
        labels of a multi-label sample do.
    substates : int, optional
        For the first block: how many states stand for each label. Label l is any of the states
        from ``l * substates`` on, and which one is latent.
    pairs : scipy.sparse.csr_array of shape (features, states), optional
        If given, only its stored entries have a weight, and the block lists them in that order.
    """

    states: int
    features: int | None = None
    parts_per_row: int = 1
    substates: int | None = None
    pairs: Any = None

    @property
    def per_label(self) -> int:
        """The number of states that each label stands for."""
        return 1 if self.substates is None else self.substates

    @property
    def columns(self) -> int:
        """The number of scores that one feature row gets."""
        return self.states * self.parts_per_row

    @property
    def size(self) -> int:
        """The number of weights."""
        if self.pairs is not None:
            return len(self.pairs.indices)
        return self.columns * (1 if self.features is None else self.features)


def check_blocks(blocks: Sequence[Block]) -> None:
    """Check a model's blocks, since the kernels trust their sizes."""
    if not blocks or blocks[0].features is None:
        raise ValueError("The first block must have features.")
    if any(block.pairs is not None or block.substates for block in blocks[1:]):
        raise ValueError("Only the first block may have pairs or substates.")
    for block in blocks:
        if min(block.states, block.parts_per_row, block.per_label) < 1:
            raise ValueError("A block's states, parts_per_row and substates must be at least 1.")
        if block.states % block.per_label:
            raise ValueError("A block's states must be a multiple of its substates.")
        if block.pairs is not None:
            check_sparse(block.pairs, "pairs")
            if block.pairs.format != "csr" or block.pairs.shape != (block.features, block.columns):
                raise ValueError(
                    f"pairs must be CSR, of shape ({block.features}, {block.columns})."
                )


class PackedParts(NamedTuple):
    """A sample's parts are ordered by block, then by row, then by their place in the row."""

    indptr: Ints  # the feature rows of all blocks, as CSR
    indices: Array
    values: Floats
    blocks: Ints  # a row for each block
    first_row: Ints  # sample i has rows first_row[b, i] .. first_row[b, i + 1] in block b
    first_part: Ints  # by sample
    layout: Ints
    first_layout: Ints  # by sample; it has two entries if all samples share one layout
    first_pair: Array  # by feature of a PAIRED block: where its weights begin
    pair_column: Array  # by weight of that block
    dense: DenseColumns  # of the first block


def tables_of(blocks: Sequence[Block], parts: Sequence[Any]) -> list[RowGroups]:
    """Check what `PartsModel.parts` gave. A block without features gets a table without rows."""
    if len(parts) != len(blocks):
        raise ValueError(f"parts gave {len(parts)} entries for {len(blocks)} blocks.")
    tables = []
    for block, given in zip(blocks, parts, strict=True):
        if block.features is None:
            counts = np.asarray(given)
            if counts.ndim != 1 or counts.dtype.kind not in "iu" or counts[counts.argmin()] < 0:
                raise ValueError("For a block without features, parts must give a count a sample.")
            given = RowGroups(_NO_ROWS, offsets_of(counts), 0)
        elif not isinstance(given, RowGroups):
            given = many_rows_each(given, block.features, False, allow_empty=True)
        tables.append(given)
    if len({len(table.offsets) for table in tables}) > 1:
        raise ValueError("parts gave its blocks different numbers of samples.")
    return tables


def pack(blocks: Sequence[Block], tables: Sequence[RowGroups], layout: Any) -> PackedParts:
    """Join the blocks' rows, for weights that hold each block with a row for each feature."""
    n = len(tables[0].offsets) - 1
    first_row, first_part = np.empty((len(blocks), n + 1), np.int64), np.zeros(n + 1, np.int64)
    described, weights, rows = [], 0, 0
    for b, (block, table) in enumerate(zip(blocks, tables, strict=True)):
        first_row[b] = table.offsets + rows
        first_part += table.offsets * block.parts_per_row
        described.append((block.states, block.columns, weights, block.columns, _kind(block)))
        weights, rows = weights + block.size, rows + len(table.rows.indptr) - 1
    pairs = blocks[0].pairs
    return PackedParts(
        *join_rows([table.rows for table in tables if table.rows is not _NO_ROWS]),
        np.array(described, dtype=np.int64),
        first_row,
        first_part,
        *_layouts(layout, n),
        _NO_PAIRS if pairs is None else pairs.indptr.astype(np.int32, copy=False),
        _NO_PAIRS if pairs is None else pairs.indices.astype(np.int32, copy=False),
        tables[0].dense,
    )


def join_rows(pieces: Sequence[CsrRows]) -> CsrRows:
    """Stack the rows of the pieces."""
    if len(pieces) == 1:
        return pieces[0]
    ends = np.cumsum([piece.indptr[-1] for piece in pieces])
    later = [piece.indptr[1:] + end for piece, end in zip(pieces[1:], ends, strict=False)]
    return CsrRows(
        np.concatenate([pieces[0].indptr, *later]),
        np.concatenate([piece.indices[: piece.indptr[-1]] for piece in pieces]),
        np.concatenate([piece.values[: piece.indptr[-1]] for piece in pieces]),
    )


def _kind(block: Block) -> int:
    if block.features is None:
        return FEATURELESS
    return DENSE if block.pairs is None else PAIRED


def _layouts(layout: Any, n: int) -> tuple[Ints, Ints]:
    if isinstance(layout, np.ndarray):
        shared = layout.astype(np.int64, casting="safe").ravel()
        return shared, np.array([0, len(shared)])
    each = Groups.of(layout)
    if len(each) != n or each.values.dtype.kind not in "biu":
        raise ValueError(
            "layout must give one array of whole numbers, or a list with one a sample."
        )
    return each.values.astype(np.int64), each.offsets


_NO_ROWS = CsrRows(np.zeros(1, dtype=np.int64), np.empty(0, dtype=np.uint32), np.empty(0))

_NO_PAIRS = np.empty(0, dtype=np.int32)
