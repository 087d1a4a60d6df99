"""Columns that say something of the rows themselves: their group, their time or their weight."""

import re
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from nsvn_cli.arrays import Array
from nsvn_cli.errors import NSVNError
from nsvn_cli.tables.cells import Block
from nsvn_cli.tables.columns import Category, Column, Number
from nsvn_cli.tables.raw import ReadOptions
from nsvn_cli.tables.selection import ID_NAME
from nsvn_cli.tables.table import Dataset, Table, column_name
from nsvn_cli.ties import Ties

_ENTITY_NAME = re.compile(
    r"(?i)^(person|patient|subject|participant|customer|client|user|account|household|speaker|"
    r"device|machine|firm|player)[ _]?(no|nr|num|number|code|name)?$"
)


@dataclass(frozen=True)
class Roles:
    """Each is a name, or a position from 1. Only the time stays an input."""

    group: str | None = None
    time: str | None = None
    weight: str | None = None

    def reading(self, options: ReadOptions) -> ReadOptions:
        kinds = {self.group: "category", self.weight: "number"}
        columns = options.columns | {name: kind for name, kind in kinds.items() if name}
        return replace(options, columns=columns)  # type: ignore[arg-type]

    def named(self, names: list[str]) -> Self:
        found = {role: key and column_name(key, names) for role, key in vars(self).items()}
        if found["weight"] and found["weight"] in (found["group"], found["time"]):
            raise NSVNError(
                f"column {found['weight']!r} cannot be the weight and have another role"
            )
        return replace(self, **found)

    def assigned(self, dataset: Dataset) -> Dataset:
        table, own = dataset.table, self.named(dataset.schema.names)
        found = {}
        for role, name in vars(own).items():
            if name and name not in table.names:
                why = dataset.left_out.get(name, "the target")
                raise NSVNError(f"the {role} column {name!r} is {why}")
            if name:
                found[role] = table.columns[j := table.names.index(name)], table.values[:, j]
        ties = Ties(
            group_codes(*found["group"]) if own.group else None,
            time_order(*found["time"]) if own.time else None,
        )
        weights = _checked(own.weight, found["weight"][1]) if own.weight else dataset.weights
        gone = {name: f"the {role}" for role, name in vars(own).items() if name and role != "time"}
        dataset = replace(dataset, ties=ties, weights=weights, left_out=dataset.left_out | gone)
        return dataset.without(gone) if gone else dataset


def weights_in(block: Block, name: str | None, rows_before: int = 0) -> Array | None:
    """In later data, which need not have them."""
    if name is None or name not in block:
        return None
    return _checked(name, Number(name).read(block[name], rows_before), rows_before)


def _checked(name: str, weights: Array, rows_before: int = 0) -> Array:
    if not (usable := weights >= 0).all():
        row = rows_before + usable.argmin() + 1
        raise NSVNError(f"column {name!r}, data row {row}: a weight is negative or empty")
    return weights


def group_codes(column: Column, values: Array) -> Array:
    """A row with a gap is a group of its own."""
    gap = (
        column.values.index("") if isinstance(column, Category) and "" in column.values else np.nan
    )
    return np.unique(np.where(values == gap, np.nan, values), return_inverse=True, equal_nan=False)[
        1
    ]


def time_order(column: Column, values: Array) -> Array:
    """A row with a gap counts as the earliest."""
    if isinstance(column, Category):
        raise NSVNError(f"the time column {column.name!r} holds neither dates nor numbers")
    values = np.fmax(values, np.fmin.reduce(values))
    if not np.ptp(values) > 0:
        raise NSVNError(f"the time column {column.name!r} has no later rows to hold out")
    return values


def likely_ties(table: Table) -> dict[str, Ties]:
    """By column: the dates that are most like an event's, and the repeated entities, if any."""
    dated, repeated = [], []
    for column, values in zip(table.columns, table.values.T):
        named = ID_NAME.search(column.name) or _ENTITY_NAME.match(column.name)
        if column.kind == "date" and len(np.unique(values)) > 5:
            dated.append(
                (np.nanmedian(values), column.name, Ties(times=time_order(column, values)))
            )
        elif column.kind == "category" or (named and not (values % 1 > 0).any()):
            sizes = np.bincount(codes := group_codes(column, values))
            many = len(sizes) >= (10 if named else max(30, len(table) / 50))
            even = sizes.max() < (0.3 if named else 0.04) * len(table)
            if many and even and (sizes[codes] > 1).mean() > (0.5 if named else 0.9):
                repeated.append(((bool(named), len(sizes)), column.name, Ties(codes)))
    return dict(max(own, key=lambda found: found[0])[1:] for own in (dated, repeated) if own)  # type: ignore[misc]
