"""Categories as rows of a table. Their codes are the last columns of X, and −1 is an unseen one."""

from collections.abc import Callable
from copy import copy
from functools import lru_cache
from typing import Any

import numpy as np

from nsvn_cli.arrays import Array


def table_rows(codes: Array, levels: Array) -> Array:
    """Each code's row in the stacked tables of columns with so many levels, or the row after."""
    return np.where(codes < 0, levels.sum(), codes + (np.cumsum(levels) - levels)).astype(np.int32)


def marks_size(levels: Array) -> int:
    """The bytes of a bit for each level, which says whether it has a row."""
    return int((-(-levels // 8)).sum())


def lookup(table: Array, levels: Array) -> Callable[[Array], Array]:
    """The sum of the rows that a block of codes names."""
    padded, starts = padded_table(table, levels)
    return lambda codes: np.add.reduce(padded.take((codes + starts).astype(np.intp).T, axis=0))


def attributed(table: Array, levels: Array, codes: Array, origin: Array, G: Array) -> Array:
    """For each column, G · (the row that a code names − the row that `origin` names)."""
    padded, starts = padded_table(table, levels)
    own, usual = (padded[(part + starts).astype(np.intp)] for part in (codes, origin))
    return np.vecdot(own - usual, G[:, None])


def padded_table(table: Array, levels: Array) -> tuple[Array, Array]:
    """With a row of zeros before each column's own, for the code −1; and the row of each code 0."""
    starts = np.cumsum(levels) - levels
    return np.insert(table, starts, 0, axis=0), starts + np.arange(len(levels)) + 1.0


def indicators(codes: Array, levels: Array) -> Any:
    """The one-hot matrix, sparse."""
    rows = table_rows(codes, levels)
    return sparse_rows((codes >= 0).astype(np.float32), rows * (codes >= 0), int(levels.sum()))


def covariance(X: Array, hot: Any, weights: Array) -> Array:
    """Of the columns of X beside those of the sparse `hot`, under weights that sum to 1."""
    centred, share = X - weights @ X, weights @ hot
    weighted = centred * weights[:, None]
    cross, own = hot.T @ weighted, (hot.T @ (hot * weights[:, None])).toarray()
    return np.block([[centred.T @ weighted, cross.T], [cross, own - np.outer(share, share)]])


def sparse_rows(values: Array, columns: Array, width: int) -> Any:
    """A sparse matrix with equally many entries in each row."""
    return _filled(_template(*values.shape, width)[0], values.ravel(), columns.ravel())


def transposed(matrix: Any) -> Any:
    """Of one from `sparse_rows`."""
    rows, width = matrix.shape
    return _filled(_template(rows, matrix.nnz // rows, width)[1], matrix.data, matrix.indices)


@lru_cache(4)
def _template(rows: int, entries: int, width: int) -> tuple[Any, Any]:
    """SciPy's checks on a new matrix take as long as a product with a batch, so they run once."""
    from scipy.sparse import csr_array

    starts, nothing = (
        np.arange(rows + 1, dtype=np.int32) * entries,
        np.zeros(rows * entries, np.int32),
    )
    matrix = csr_array((nothing, nothing, starts), shape=(rows, width))
    return matrix, matrix.T


def _filled(template: Any, values: Array, indices: Array) -> Any:
    matrix = copy(template)
    matrix.data, matrix.indices, matrix.indptr = values, indices, template.indptr.copy()
    return matrix
