"""What keeps rows from being split at random: groups, time, and copies of one row."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from nsvn_cli.arrays import Array, blocks

_FILLED, _FEW_VALUES, _ROWS_A_CODE = 0.25, 32, 5


@dataclass(frozen=True, eq=False)
class Ties:
    groups: Array | None = None  # codes. A group stays on one side
    times: Array | None = None  # the latest rows are held out

    def __bool__(self) -> bool:
        return self.groups is not None or self.times is not None

    def __getitem__(self, rows: Any) -> "Ties":
        return Ties(*(None if own is None else own[rows] for own in (self.groups, self.times)))

    @property
    def units(self) -> Array:
        """Rows with one value here are never parted."""
        units = self.times if self.groups is None else self.groups
        assert units is not None
        return units

    def with_copies(self, X: Array) -> Self:
        """Rows with the same inputs are tied too, unless such rows recur by chance."""
        _, first, copies, counts = np.unique(_hashes(X), True, True, True)
        if len(first) == len(X) or recur_by_chance(X, first, counts):
            return self
        commonplace = counts[copies] > max(20, len(X) / 50)  # such as a row of zeros
        copies = np.where(commonplace, len(first) + np.arange(len(X)), copies)
        if not self:
            return replace(self, groups=copies)
        from scipy.sparse import coo_array
        from scipy.sparse.csgraph import connected_components

        units, nodes = np.unique(self.units, return_inverse=True)[1], 3 * len(X)
        links = coo_array((np.ones(len(X)), (units, len(X) + copies)), (nodes, nodes))
        joined = connected_components(links, directed=False)[1][units]
        chained = np.bincount(joined).max() > max(len(X) / 5, 2 * np.bincount(units).max())
        return self if chained else replace(self, groups=joined)


NO_TIES = Ties()


def recur_by_chance(X: Array, distinct: Array, counts: Array) -> bool:
    """Whether the inputs take so few values that a repeat is a new observation, not a copy.

    They do if the distinct rows fill a good part of the grid that the columns' values span.
    """
    filled = float(len(distinct))
    for column in X.T:
        values, sizes = np.unique(column[distinct], return_counts=True)
        filled *= float(sizes @ sizes) / len(distinct) ** 2
        codes = not (values % 1 > 0).any() and len(values) <= counts.sum() / _ROWS_A_CODE
        if filled < _FILLED or not (codes or len(values) <= max(_FEW_VALUES, len(distinct) / 2)):
            return False
    return True


def _hashes(X: Array) -> Array:
    factors = np.random.default_rng(0).integers(2**63, size=X.shape[1], dtype=np.uint64) * 2 + 1
    found = np.empty(len(X), np.uint64)
    for rows in blocks(*X.shape):
        bits = np.fmin(X[rows] + np.float64(0), np.inf).view(np.uint64)  # one zero, and one gap
        bits = (bits ^ bits >> 32) * factors
        found[rows] = (bits ^ bits >> 29).sum(axis=1)
    return found
