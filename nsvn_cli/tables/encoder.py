"""From a table to the matrix that a model sees. All that it knows comes from training rows."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from types import SimpleNamespace
from typing import Any, TypeVar

import numpy as np

from nsvn_cli.arrays import Array, varying
from nsvn_cli.errors import NSVNError, at, listing
from nsvn_cli.tables.columns import UNSEEN, Category, Column, Date, Number, Quantity
from nsvn_cli.tables.dates import CYCLES, phase
from nsvn_cli.tables.limits import within
from nsvn_cli.tables.selection import fitted, useless
from nsvn_cli.tables.table import Table

Own = TypeVar("Own", bound=Column)
Surprises = dict[tuple[str, str], int]  # cells that are "empty", "unseen" or "beyond", by column


@dataclass(frozen=True, eq=False)
class Encoder:
    """The matrix holds the numbers and times, a flag for each that had gaps, a column for each
    category, then the sines and the cosines of the dates' cycles. For a model that looks categories
    up, each is one column of codes instead, at the end."""

    columns: Sequence[Column]
    centre: Array | None = None
    factor: Array | None = None
    left_out: dict[str, str] = field(default_factory=dict)  # with the reason
    lookup: bool = False

    @classmethod
    def learn(
        cls,
        table: Table,
        standardize: bool | str,
        file_rows: int,
        forced: Collection[str] = (),
        lookup: bool = False,
        select: bool = True,
    ) -> "Encoder":
        """`table` holds the training rows in file order. No `forced` column is taken for an id."""
        columns = fitted(table)
        left_out = useless(table, columns, file_rows, forced) if select else {}
        if len(left_out) == len(columns):  # with nothing else, a counter must be what is meant
            left_out = useless(
                table, columns, file_rows, [c.name for c in columns if c.kind == "number"]
            )
        if len(left_out) == len(columns):
            reasons = listing(f"{name} ({why})" for name, why in left_out.items())
            raise NSVNError(f"no column is left to learn from: {reasons or 'all are left out'}")
        encoder = cls(
            [c for c in columns if c.name not in left_out], left_out=left_out, lookup=lookup
        )
        with at("with a column for each category"):
            within("columns", encoder.width)
            within("cells", encoder.width * len(table))
        return encoder._standardizing(encoder(table), standardize) if standardize else encoder

    def of_kind(self, kind: type[Own]) -> list[Own]:
        return [column for column in self.columns if isinstance(column, kind)]

    @cached_property
    def layout(self) -> SimpleNamespace:
        """The descriptions as arrays."""
        quantities, categories = self.of_kind(Quantity), self.of_kind(Category)
        coded = np.array([isinstance(column, Category) for column in self.columns])
        dated = [(j, c) for j, c in enumerate(quantities) if isinstance(c, Date)]
        cycles = np.array([(j, *CYCLES[name]) for j, c in dated for name in c.cycles]).reshape(
            -1, 3
        )
        flagged = np.flatnonzero([column.flagged for column in quantities])
        ends = np.cumsum([len(quantities) + len(flagged), *(len(c.values) for c in categories)])
        levels = [(j, c.values) for j, c in enumerate(self.columns) if isinstance(c, Category)]
        gaps = np.full(len(coded), np.nan)
        gaps[coded] = [own.index("") if "" in own else np.nan for _, own in levels]
        held = [
            (c.low, c.high) if self.lookup and type(c) is Number else None for c in self.columns
        ]
        ranges = np.array([own or (-np.inf, np.inf) for own in held], float).T.copy()
        ranges[0, coded] = np.nan_to_num(gaps[coded] + 1)  # the gap, if there is one, sorts first
        return SimpleNamespace(
            quantities=np.flatnonzero(~coded), categories=np.flatnonzero(coded), flagged=flagged,
            fill=np.array([column.fill for column in quantities], float),
            low=np.array([c.low if isinstance(c, Date) else -np.inf for c in quantities], float),
            high=np.array([c.high if isinstance(c, Date) else np.inf for c in quantities], float),
            dated=bool(dated), cyclic=cycles[:, 0].astype(int),
            period=cycles[:, 1], step=cycles[:, 2],
            plain=all(type(column) is Number and not column.missing for column in self.columns),
            starts=ends[:-1], end=int(ends[-1]), gap_code=gaps,
            least=ranges[0], most=ranges[1],
            unseen_code=np.where(coded, UNSEEN, np.nan),
            owner=np.array([j for j, own in levels for _ in own], int),
            level=np.array([code for _, own in levels for code in range(len(own))], float),
        )  # fmt: skip

    @cached_property
    def width(self) -> int:
        own = self.layout
        coded = len(own.categories) - len(own.level) if self.lookup else 0
        return own.end + 2 * len(own.cyclic) + coded

    @property
    def levels(self) -> Array | None:
        return (
            np.array([len(c.values) for c in self.of_kind(Category)], int) if self.lookup else None
        )

    @cached_property
    def sources(self) -> Array:
        """For each column of the matrix, the table's column that it comes from."""
        own = self.layout
        flags, cycles = own.quantities[own.flagged], np.tile(own.quantities[own.cyclic], 2)
        rest = (cycles, own.categories) if self.lookup else (own.owner, cycles)
        return np.concatenate([own.quantities, flags, *rest])

    def __call__(self, table: Table) -> Array:
        values, own = table.described_by(self.columns), self.layout
        numbers = _taken(values, own.quantities) if len(own.categories) else values
        gaps = np.isnan(numbers)
        if np.count_nonzero(gaps):
            if (refused := gaps.any(axis=0) & np.isnan(own.fill)).any():
                name = self.of_kind(Quantity)[refused.argmax()].name
                raise NSVNError(f"column {name!r} has a missing value, and the model has no fill")
            numbers = np.where(gaps, own.fill, numbers)
        # A later time counts as the last that training saw, and its cycles go on.
        parts = [np.minimum(np.maximum(numbers, own.low), own.high) if own.dated else numbers]
        if len(own.flagged):
            parts.append(_taken(gaps, own.flagged))
        if len(own.categories) and not self.lookup:
            parts.append(values.take(own.owner, axis=1) == own.level)
        if len(own.cyclic):
            angles = 2 * np.pi * phase(numbers.take(own.cyclic, axis=1), own.period, own.step)
            parts += np.sin(angles), np.cos(angles)
        if len(own.categories) and self.lookup:
            parts.append(np.fmax(_taken(values, own.categories), UNSEEN))
        X = np.concatenate(parts, axis=1) if parts[1:] else parts[0]
        return X if self.centre is None else (X - self.centre) * self.factor

    def takes_as_is(self, X: Any) -> bool:
        """Whether this is an array that reading it by the descriptions would not change."""
        fits = isinstance(X, np.ndarray) and X.shape[1:] == (len(self.columns),)
        return fits and self.layout.plain and X.dtype.kind in "fiu" and bool(np.isfinite(X).all())

    def decode(self, X: Array) -> Array:
        """Values of the columns that come near these rows of the matrix."""
        own, values = self.layout, np.empty((len(X), len(self.columns)))
        if self.centre is not None and self.factor is not None:
            X = self.centre + X / np.where(self.factor, self.factor, np.inf)
        values[:, own.quantities] = X[:, : len(own.quantities)]
        if self.lookup:
            values[:, own.categories] = X[:, X.shape[1] - len(own.categories) :]
            return values
        for j, start, end in zip(own.categories, own.starts, [*own.starts[1:], own.end]):
            values[:, j] = X[:, start:end].argmax(axis=1)
        return values

    def frame(self, table: Table) -> Any:
        """The columns as trees take them: categories and gaps as such, and dates in parts."""
        try:
            import pandas as pd
        except ImportError:
            raise NSVNError("raw columns come as a pandas DataFrame: pip install pandas") from None
        found = {}
        for column, values in zip(self.columns, table.described_by(self.columns).T):
            found[column.name] = values
            if isinstance(column, Category):
                own = pd.Categorical.from_codes(
                    np.nan_to_num(values, nan=-1).astype(int), column.values
                )
                found[column.name] = own.remove_categories("") if "" in column.values else own
            for name in getattr(column, "cycles", ()):
                found[f"{column.name}_{name}"] = phase(values, *CYCLES[name])
        return pd.DataFrame(found)

    def surprises(self, table: Table) -> Surprises:
        values, own = table.described_by(self.columns), self.layout
        usual = (values >= own.least) & (values <= own.most)
        found: Surprises = {}
        if np.count_nonzero(usual) == usual.size:
            return found
        empty, unseen = np.isnan(values) | (values == own.gap_code), values == own.unseen_code
        for what, cells in (
            ("empty", empty),
            ("unseen", unseen),
            ("beyond", ~(usual | empty | unseen)),
        ):
            if np.count_nonzero(cells):
                counts = zip(self.columns, cells.sum(axis=0).tolist())
                found.update({(what, column.name): count for column, count in counts if count})
        return found

    def describe(self, also_left_out: dict[str, str], most: int = 30) -> list[str]:
        """How each column was read."""
        groups = {
            "numbers": [column.name for column in self.of_kind(Number)],
            "dates": [f"{c.name} ({', '.join(['time', *c.cycles])})" for c in self.of_kind(Date)],
            "categories": [f"{c.name} ({len(c.values)})" for c in self.of_kind(Category)],
        }
        lines = [
            f"{kind} ({len(own)}): {listing(own, most)}" for kind, own in groups.items() if own
        ]
        if gapped := [column.name for column in self.of_kind(Quantity) if column.flagged]:
            lines.append(f"with gaps, filled by the median and flagged: {listing(gapped, most)}")
        return lines + left_out_lines(self.left_out | also_left_out, most)

    def _standardizing(self, X: Array, how: bool | str) -> "Encoder":
        low, high = X.min(axis=0), X.max(axis=0)
        if max(-low.min(), high.max()) > 1e150:
            raise NSVNError("a number beyond 1e150 cannot be standardised: rescale its column")
        if how == "range":
            centre, spread = (low + high) / 2, (high - low) / 2
        else:
            centre, spread = X.mean(axis=0), X.std(axis=0)
        usable = varying(low, high) & (spread > 0)
        return replace(self, centre=centre, factor=1 / np.where(usable, spread, np.inf))


def _taken(values: Array, columns: Array) -> Array:
    """In the order in memory that they have, which is several times quicker."""
    return values.take(columns, axis=1) if values.flags.c_contiguous else values[:, columns]


def left_out_lines(left_out: dict[str, str], most: int = 30) -> list[str]:
    return [
        f"left out as {why}: {listing((name for name in left_out if left_out[name] == why), most)}"
        for why in dict.fromkeys(left_out.values())
    ]


def surprise_lines(surprises: Surprises) -> list[str]:
    lines = []
    titles = {
        "empty": "Empty cells",
        "unseen": "Categories not seen in training",
        "beyond": "Numbers beyond the training range, taken as at its edge",
    }
    for what, text in titles.items():
        if counts := {name: n for (own, name), n in surprises.items() if own == what}:
            columns = listing(f"{name} ({n:,})" for name, n in counts.items())
            lines.append(f"{text}: {sum(counts.values()):,}, in {columns}")
    return lines
