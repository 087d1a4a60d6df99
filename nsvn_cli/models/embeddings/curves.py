"""A learned curve for each column: z(x) = Σₖ eₖ(xₖ). It is ours, not the paper's.

For a number, eₖ is linear between knots and flat beyond them (Gorishniy et al., 2022). For a
category it is a row of a table.
"""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from nsvn_cli.arrays import Array
from nsvn_cli.models import tuning
from nsvn_cli.models.embeddings.base import COLUMN_BYTES, Embedding
from nsvn_cli.models.embeddings.lookup import (
    attributed,
    lookup,
    marks_size,
    sparse_rows,
    table_rows,
    transposed,
)
from nsvn_cli.models.parameters import Backward, Gradient, Parameter


@dataclass(frozen=True, eq=False)
class Curves(Embedding):
    counts: Array  # of each number's knots: at least two, or none if it is not used
    knots: Array  # column after column, each rising
    levels: Array = field()
    table: Array  # a row for each knot, then for each level. That of an unused level is zero
    stored_fields = ("counts", "knots", "levels", "table")

    @cached_property
    def owner(self) -> Array:
        """The column of each row of the table."""
        sizes = np.append(self.counts, self.levels)
        return np.repeat(np.arange(len(sizes)), sizes)

    @cached_property
    def runs(self) -> tuple[Array, Array]:
        """The number of knots of each curve that has any, and where they start."""
        counts = self.counts[self.counts > 0]
        return counts, np.cumsum(counts) - counts

    @property
    def weights(self) -> Array:
        return self.table

    def with_weights(self, weights: Array) -> Self:
        return replace(self, table=weights)

    def size(self, bits: int) -> int:
        used = np.append(np.ones(len(self.knots), bool), self.table[len(self.knots) :].any(axis=1))
        columns = np.unique(self.owner[used])
        marks = marks_size(self.levels[columns[columns >= len(self.counts)] - len(self.counts)])
        weights = int(used.sum()) * self.table.shape[1] * bits // 8
        return weights + 4 * len(self.knots) + COLUMN_BYTES * len(columns) + marks

    def hinges(self) -> tuple[Array, Array, Array, Array]:
        """The parts of z = max(x[column], knot) @ bend + constant, in that order."""
        owner, table = self.owner[: len(self.knots)], self.table[: len(self.knots)].astype(float)
        knots, slope = self.knots.astype(float), np.zeros((len(table) + 1, table.shape[1]))
        inner = np.flatnonzero(owner[1:] == owner[:-1])
        slope[inner + 1] = (table[inner + 1] - table[inner]) / np.diff(knots)[inner, None]
        bend = np.diff(slope, axis=0)
        return owner, knots, bend, table[self.runs[1]].sum(axis=0) - knots @ bend

    def __call__(self, X: Array) -> Array:
        return self.bind(X.dtype)(X)

    def bind(self, dtype: np.dtype) -> Callable[[Array], Array]:
        """A hinge at every knot takes less time than searching for the right interval."""
        column, knots, bend, constant = self.hinges()
        knots, numbers = knots[:, None], len(self.counts)
        categories = lookup(self.table[len(self.knots) :].astype(float), self.levels)

        def embed(X: Array) -> Array:
            parts = np.ascontiguousarray(X.T, float).take(column, axis=0)
            Z = np.maximum(parts, knots, out=parts).T.dot(bend)
            Z += constant + categories(X[:, numbers:]) if len(self.levels) else constant
            return Z.astype(dtype, copy=False)

        return embed

    def attribute(self, X: Array, origin: Array, G: Array) -> Array:
        (column, knots, bend, _), n, found = self.hinges(), len(self.counts), np.zeros(X.shape)
        if len(knots):
            moved = np.maximum(X.take(column, axis=1), knots) - np.maximum(origin[:, column], knots)
            found[:, np.flatnonzero(self.counts)] = np.add.reduceat(
                moved * (G @ bend.T), self.runs[1], 1
            )
        found[:, n:] = attributed(self.table[len(knots) :], self.levels, X[:, n:], origin[:, n:], G)
        return found

    def invert(self, Z: Array) -> Array:
        """Rows of knots and levels that come near Z, found one column at a time."""
        X, left = np.zeros((len(Z), len(self.counts) + len(self.levels))), Z.astype(float)
        values = np.concatenate([self.knots, *map(np.arange, self.levels)])
        own = {j: np.flatnonzero(self.owner == j) for j in np.unique(self.owner)}
        chosen = {j: np.full(len(Z), rows[len(rows) // 2]) for j, rows in own.items()}
        left -= sum(self.table[rows] for rows in chosen.values())
        for j, rows in [*own.items()] * 2:
            left += self.table[chosen[j]]
            table = self.table[rows]
            chosen[j] = rows[(np.vecdot(table, table) - 2 * left @ table.T).argmin(axis=1)]
            left -= self.table[chosen[j]]
            X[:, j] = values[chosen[j]]
        return X

    def positions(self, X: Array) -> Array:
        """For each column in use, where each cell lies among the table's rows, as a fraction."""
        used, ends = np.flatnonzero(self.counts), np.cumsum(self.counts)
        found = np.empty((len(X), len(used) + len(self.levels)), np.float32)
        for place, j in enumerate(used):
            rows = np.arange(ends[j] - self.counts[j], ends[j])
            found[:, place] = np.interp(X[:, j], self.knots[rows], rows)
        found[:, len(used) :] = len(self.knots) + table_rows(X[:, len(self.counts) :], self.levels)
        return found

    def shares_and_lines(self, positions: Array) -> tuple[Array, Array]:
        """For each row of the table: its share of the data, and its standardised rank."""
        owner, ranks = self.owner, np.arange(len(self.owner))
        shares = self.hats(positions).sum(axis=0, dtype=float)[:-1] / len(positions)
        lines = ranks - np.bincount(owner, shares * ranks)[owner]
        spread = np.maximum(np.bincount(owner, shares * lines**2) ** 0.5, np.bincount(owner) / 4)
        return shares, lines / spread[owner]

    def hats(self, positions: Array) -> Any:
        """The sparse matrix that interpolates the table, with one more column for no row."""
        columns, numbers = positions.shape[1], positions.shape[1] - len(self.levels)
        rows = np.empty((len(positions), columns + numbers), np.int32)
        shares = np.empty(rows.shape, np.float32)
        rows[:, :columns] = positions
        rows[:, columns:] = rows[:, :numbers] + 1
        shares[:, columns:] = positions[:, :numbers] - np.floor(positions[:, :numbers])
        shares[:, :numbers], shares[:, numbers:columns] = 1 - shares[:, columns:], 1
        return sparse_rows(shares, rows, len(self.table) + 1)


@dataclass(frozen=True, eq=False)
class Ramps(Embedding):
    """Curves as they are trained, on `positions`: a change to each one's line, a ramp over each of
    its intervals, and a change to each level. A step then moves a curve smoothly."""

    curves: Curves
    shares: Array  # of the rows at each knot, which centre the changes
    lines: Array  # each knot's place on its column's line
    free: Array  # (rows of the table, 1): whether it may change
    rates: Array
    changes: Array  # as the table. A column's first row is for its line

    @classmethod
    def of(cls, curves: Curves, positions: Array) -> Self:
        knots, counts = len(curves.knots), curves.counts[curves.counts > 0]
        shares, lines = curves.shares_and_lines(positions)
        rates = np.full(len(curves.table), tuning.LEVEL_RATE)
        rates[:knots] = tuning.RAMP_RATE / counts.repeat(counts) ** 0.5
        rates[np.cumsum(counts) - counts] = tuning.LINE_RATE / positions.shape[1] ** 0.75
        free: Array = curves.table.any(axis=1) | (np.arange(len(rates)) < knots)
        shares, lines, free, rates = (
            own.astype(np.float32)[:, None] for own in (shares, lines, free, rates)
        )
        curves = curves.with_weights(curves.table.astype(np.float32))
        return cls(curves, shares[:knots], lines[:knots], free, rates, 0 * curves.table)

    def trained(self) -> Curves:
        return self.curves.with_weights(self._table()[:-1])

    def differentiate(self, X: Array) -> tuple[Array, Backward]:
        hats, (counts, firsts), knots = self.curves.hats(X), self.curves.runs, len(self.lines)

        def backward(G: Array) -> Gradient:
            found = (transposed(hats) @ G)[:-1] * self.free
            if knots:
                own = found[:knots]
                by_line = np.add.reduceat(own * self.lines, firsts)
                own -= self.shares * np.add.reduceat(own, firsts).repeat(counts, axis=0)
                own[::-1] = own[::-1].cumsum(
                    axis=0
                )  # each column now sums to 0, so none spills over
                own[firsts] = by_line
            return {"changes": found}

        return hats @ self._table(), backward

    def _table(self) -> Array:
        (counts, firsts), knots = self.curves.runs, len(self.lines)
        table = np.zeros((len(self.changes) + 1, self.changes.shape[1]), self.changes.dtype)
        table[knots:-1] = self.changes[knots:]
        if knots:
            own = self.changes[:knots].cumsum(axis=0, out=table[:knots])
            own -= np.add.reduceat(own * self.shares, firsts).repeat(counts, axis=0)
            own += self.lines * self.changes[firsts].repeat(counts, axis=0)
        table[:-1] += self.curves.table
        return table

    def declare(self, name: str, rows: int) -> Parameter:
        return Parameter(self.changes, self.rates, prior_strength=tuning.CURVE_PRIOR)

    def support_rate(self, Z: Array) -> float:
        return tuning.STUDENT_CENTRE_RATE / Z.shape[1] ** 0.5
