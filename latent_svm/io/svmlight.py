"""A file in the format of SVM-light, LIBSVM and LETOR, as a matrix with labels and queries."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from os import PathLike, fspath

import numpy as np
from scipy import sparse

from latent_svm.io.svmlight_lines import LARGEST_INDEX, SvmlightRow, svmlight_rows
from latent_svm.kernels.arrays import Array, Floats, Ints, offsets_of


@dataclass(frozen=True, eq=False)
class SvmlightData:
    """The rows of a file, in its order. `read_svmlight` describes the fields."""

    path: str
    zero_based: bool
    X: sparse.csr_array
    qid: Ints | None = field(repr=False)
    labels: list[tuple[float, ...]] = field(repr=False)
    lines: list[int] = field(repr=False)
    sample_weight: Floats | None = field(repr=False)

    @property
    def y(self) -> Array:
        for line, labels in zip(self.lines, self.labels, strict=True):
            if len(labels) != 1:
                raise ValueError(
                    f"{self.path}, line {line}: there are {len(labels)} labels, and y needs one; "
                    "for a multi-label file, use labels."
                )
        return np.array(self.labels).ravel()

    def by_query(self) -> tuple[list[sparse.csr_array], list[Array]]:
        """X and y with an entry for each qid, in the order in which the qids first appear."""
        if self.qid is None:
            raise ValueError(
                f"{self.path} has no qid; write one after each label, as in 2 qid:7, or put the "
                "sizes of the queries in a .query file beside it."
            )
        queries, y = defaultdict(list), self.y
        for row, qid in enumerate(self.qid.tolist()):
            queries[qid].append(row)
        return [self.X[rows] for rows in queries.values()], [y[rows] for rows in queries.values()]


def read_svmlight(
    path: str | PathLike[str],
    *,
    like: SvmlightData | None = None,
    labels: bool = True,
    encoding: str | None = None,
) -> SvmlightData:
    """Read a file in the format of SVM-light, LIBSVM and LETOR.

    A line is ``label qid:query cost:weight index:value ... # comment``, and any part may be absent.
    Several labels are written ``1,3``, and ``sid:`` is passed over. Indices may come in any order,
    and go up to 100,000,000. The first column is index 0 if the file has that index, and otherwise
    index 1. Extreme Classification's first line of counts sets the columns, which start at 0.

    As in LightGBM and XGBoost, ``train.txt.query`` or ``train.txt.group`` gives the size of each
    query of ``train.txt``, and ``train.txt.weight`` gives a weight for each row or query.

    Parameters
    ----------
    path : str or path
        The file. It may be compressed by gzip, bzip2 or xz.
    like : data, optional
        What this function returned for the training file. X then has the same columns, and
        features outside them are dropped. Always give it for dev and test files.
    labels : bool, default=True
        If false, whatever stands in place of the labels is skipped, and no row has any.
    encoding : str, optional
        As for `read_conll`.

    Returns
    -------
    data
        ``X`` is a sparse matrix, and ``zero_based`` says whether its first column is index 0.
        ``labels`` has a tuple for each row, and ``y`` is the same as an array if every row has one
        label. ``qid`` is an array, or None. ``by_query()`` gives X and y with an entry for each
        qid, as `Ranking` and `Chain` take them. ``lines`` has each row's line number.
        ``sample_weight`` has each row's weight, for `fit`, or is None if the file gives none.

    Raises
    ------
    ValueError
        For the first bad line, with its number, or if the file has index 0 and `like` has not.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "train.txt")
    ...     _ = path.write_text("2 qid:7 1:0.5 3:1\\n0 qid:7 2:4\\n")
    ...     data = read_svmlight(path)
    >>> data.X.toarray().tolist(), data.y.tolist(), data.qid.tolist()
    ([[0.5, 0.0, 1.0], [0.0, 4.0, 0.0]], [2, 0], [7, 7])
    """
    rows = svmlight_rows(path, labels, encoding=encoding)
    X = svmlight_matrix(rows)
    has_zero = bool((X.indices == 0).any())
    zero_based = has_zero if like is None else like.zero_based
    counts = rows[0].counts
    if like is None and counts and X.shape[1] <= counts.features <= LARGEST_INDEX:
        zero_based = True
        X.resize(len(rows), counts.features)
    if like is not None:
        if has_zero and not zero_based:
            raise ValueError(
                f"{path} has the index 0, which {like.path} lacks, so it may count its features "
                "from 0; add 1 to each index or, if the two count alike, remove index 0."
            )
        X.resize(len(rows), like.X.shape[1] + (not zero_based))
    qid = None if rows[0].qid is None else np.array([row.qid for row in rows])
    found, lines = [row.labels for row in rows], [row.line for row in rows]
    X = X if zero_based else X[:, 1:]
    return SvmlightData(fspath(path), zero_based, X, qid, found, lines, svmlight_weights(rows))


def svmlight_weights(rows: Sequence[SvmlightRow]) -> Floats | None:
    """Give each row's weight, which is 1 by default, or None if no row has one."""
    if all(row.weight is None for row in rows):
        return None
    return np.array([1.0 if row.weight is None else row.weight for row in rows])


def svmlight_matrix(rows: Sequence[SvmlightRow]) -> sparse.csr_array:
    """Make one or more rows a matrix, in which column j is index j."""
    indices = np.concatenate([row.indices for row in rows])
    values = np.concatenate([row.values for row in rows])
    starts: Array = offsets_of(np.array([len(row.indices) for row in rows]))
    if len(indices) < 2**31:
        starts = starts.astype(np.int32)  # much of scikit-learn takes no wider indices
    X = sparse.csr_array((values, indices, starts), (len(rows), indices.max(initial=0) + 1))
    X.sort_indices()
    return X
