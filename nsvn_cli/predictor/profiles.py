"""Each column in training, as a coarse histogram: enough to tell drift, and to draw its effect."""

from dataclasses import dataclass, field

import numpy as np

from nsvn_cli.arrays import Array
from nsvn_cli.tables.columns import Category, Column, Quantity

SAMPLE = 10_000  # the most rows that a profile is of
DRIFT = 0.2  # of the population stability index: the usual mark of a large shift


@dataclass(frozen=True)
class Profile:
    """A quantity's bins are: below its range, from each edge on, above it, and gaps. A category's
    are: unseen, each of the commonest levels, the other levels, and gaps."""

    edges: list[float]  # or the codes of those levels
    at: list[float]  # a value in each of those bins
    shares: list[float]
    typical: float  # the median, or the commonest level
    rows: int
    importance: float = 0  # its share of all that the columns move the predictions
    effects: list[list[float]] = field(default_factory=list)  # (outputs, edges)

    @classmethod
    def of(cls, column: Column, values: Array, bins: int) -> "Profile":
        if isinstance(column, Quantity):
            known = np.sort(values[~np.isnan(values)])
            known = known if len(known) else np.array([column.fill])
            edges, filled = np.unique(
                known[np.arange(bins) * len(known) // bins], return_counts=True
            )
            after = np.searchsorted(
                known, edges[filled > 1], "right"
            )  # a common value stands alone
            edges = np.union1d(edges, known[after[after < len(known)]])
            starts = np.searchsorted(known, edges)
            at, typical = known[(starts + np.append(starts[1:], len(known))) // 2], column.fill
            edges = np.append(column.low, edges[1:])
        else:
            counts = np.bincount(values[values >= 0].astype(int), minlength=1)
            edges = at = np.argsort(-counts, kind="stable")[
                : min(bins, np.count_nonzero(counts) or 1)
            ]
            typical = edges[0]
        shares = cls(edges.tolist(), [], [], 0, 0).counts(column, values) / len(values)
        return cls(
            edges.tolist(), at.tolist(), shares.round(4).tolist(), float(typical), len(values)
        )

    def bins(self, column: Column, values: Array) -> Array:
        count = len(self.edges)
        if isinstance(column, Quantity):
            found = np.where(
                values > column.high, count + 1, np.searchsorted(self.edges, values, "right")
            )
            return np.where(np.isnan(values), count + 2, found)
        assert isinstance(column, Category)
        places = np.append(np.full(len(column.values), count + 1), [count + 2, 0])
        places[np.array(self.edges, int)] = np.arange(1, count + 1)
        return places[np.nan_to_num(values, nan=-2).astype(int)]

    def counts(self, column: Column, values: Array) -> Array:
        return np.bincount(self.bins(column, values), minlength=len(self.edges) + 3)

    def drift(self, counts: Array) -> float | None:
        """The population stability index of new rows, if it is large and beyond chance."""
        new, old = counts + 0.5, np.array(self.shares) * self.rows + 0.5
        used = (new > 0.5) | (old > 0.5)
        new, old, freedom = new[used] / new[used].sum(), old[used] / old[used].sum(), used.sum() - 1
        index = float((new - old) @ np.log(new / old))
        chance = (freedom + 5 * (2 * freedom) ** 0.5) * (1 / counts.sum() + 1 / self.rows)
        return index if index > max(DRIFT, chance) else None

    def fits(self, column: Column, outputs: int) -> bool:
        codes = [*self.edges, *self.at, self.typical]
        return (
            0 < len(self.edges) == len(self.at) == len(self.shares) - 3
            and self.rows > 0 <= min(self.shares)
            and len(self.effects) <= outputs
            and all(len(own) == len(self.edges) for own in self.effects)
            and (not isinstance(column, Category) or set(codes) <= set(range(len(column.values))))
        )
