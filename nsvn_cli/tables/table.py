"""Data in memory: columns of numbers and of categories, with a target."""

import hashlib
import json
from collections.abc import Collection
from dataclasses import dataclass, field, replace
from typing import Any, Literal

import numpy as np

from nsvn_cli.arrays import Array
from nsvn_cli.errors import NSVNError, listing, unknown
from nsvn_cli.targets import Task

Kind = Literal["number", "category", "ignore"]


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    """What a user may say about a file. None leaves the matter to the reader."""

    target: int | str | None = None
    task: Task | None = None
    header: bool | None = None
    delimiter: str | None = None
    decimal: Literal[".", ","] | None = None
    encoding: str | None = None
    sheet: str | None = None
    missing: list[str] = field(default_factory=list)
    columns: dict[str, Kind] = field(default_factory=dict)

    __pydantic_config__ = {"extra": "forbid", "coerce_numbers_to_str": True}  # noqa: RUF012


@dataclass(frozen=True, eq=False)
class Labels:
    """A column of text, as codes into its distinct values. A missing cell is ""."""

    codes: Array
    values: list[str]

    @classmethod
    def of(cls, cells: Any) -> "Labels":
        values, codes = np.unique(np.asarray(cells, str), return_inverse=True)
        return cls(codes, values.tolist())

    def __len__(self) -> int:
        return len(self.codes)

    def __getitem__(self, rows: Any) -> "Labels":
        return Labels(self.codes[rows], self.values)

    def coded_as(self, values: list[str] | dict[str, int]) -> Array:
        """Each cell's position in `values`, or −1."""
        position = values if isinstance(values, dict) else {v: i for i, v in enumerate(values)}
        return np.array([position.get(value, -1) for value in self.values], np.int32)[self.codes]

    def counts(self) -> Array:
        return np.bincount(self.codes, minlength=len(self.values))

    def sorted(self) -> "Labels":
        """With only the values that occur, in order: by size if all are numbers."""
        values = sorted(self.values[code] for code in np.flatnonzero(self.counts()))
        try:  # noqa: SIM105
            values = sorted(values, key=float)
        except ValueError:
            pass
        return Labels(self.coded_as(values), values)

    def joined(self, other: "Labels") -> "Labels":
        values = list(dict.fromkeys(self.values + other.values))
        return Labels(np.concatenate([self.coded_as(values), other.coded_as(values)]), values)


@dataclass(frozen=True, eq=False)
class Table:
    names: list[str]  # of the columns of `numbers`
    numbers: Array  # (rows, columns), NaN where a cell is missing
    categories: dict[str, Labels] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.numbers)

    def __getitem__(self, rows: Any) -> "Table":
        categories = {name: labels[rows] for name, labels in self.categories.items()}
        return Table(self.names, self.numbers[rows], categories)

    def joined(self, other: "Table") -> "Table":
        categories = {
            k: labels.joined(other.categories[k]) for k, labels in self.categories.items()
        }
        return Table(self.names, np.vstack([self.numbers, other.numbers]), categories)


def column_name(key: int | str, names: list[str]) -> str:
    """A column by its name, or by its position from 1."""
    if str(key) in names:
        return str(key)
    if str(key).isdecimal() and 1 <= int(key) <= len(names):
        return names[int(key) - 1]
    raise unknown("column", key, names)


@dataclass(frozen=True)
class Schema:
    """How a file was read, so that other files can be read to match it."""

    columns: list[str]  # every column in file order, the target too
    kinds: dict[str, Kind]  # of the columns that are wanted
    target: str | None
    named: bool = True  # False if the names are positions, or LIBSVM's indices

    def of_kind(self, kind: Kind) -> list[str]:
        return [name for name, own in self.kinds.items() if own == kind]


@dataclass(frozen=True, eq=False)
class Dataset:
    table: Table
    target: Labels | Array  # classes, or values
    schema: Schema
    notes: tuple[str, ...] = ()

    @classmethod
    def of(cls, X: Array, target: Labels | Array) -> "Dataset":
        names = [str(column + 1) for column in range(X.shape[1])]
        schema = Schema([*names, "target"], dict.fromkeys(names, "number"), "target", named=False)
        return cls(Table(names, X), target, schema)

    def __len__(self) -> int:
        return len(self.table)

    def __getitem__(self, rows: Any) -> "Dataset":
        return replace(self, table=self.table[rows], target=self.target[rows])

    @property
    def y(self) -> Array:
        return self.target.codes if isinstance(self.target, Labels) else self.target

    @property
    def classes(self) -> list[str] | None:
        return self.target.values if isinstance(self.target, Labels) else None

    def joined(self, other: "Dataset") -> "Dataset":
        """These rows, then the other's. The classes here keep their codes."""
        if isinstance(self.target, Labels) and isinstance(other.target, Labels):
            target: Labels | Array = self.target.joined(other.target)
            if new := [label for label in other.target.values if label not in self.target.values]:
                if new == other.target.values:
                    raise NSVNError(f"none of its labels occurs in training: {listing(new)}")
                other = replace(
                    other, notes=(*other.notes, f"labels unseen in training: {listing(new)}")
                )
        else:
            target = np.concatenate([self.y, other.y])
        return Dataset(
            self.table.joined(other.table), target, self.schema, self.notes + other.notes
        )

    def without(self, names: Collection[str]) -> "Dataset":
        table, kinds = self.table, self.schema.kinds
        kept = [j for j, name in enumerate(table.names) if name not in names]
        categories = {k: labels for k, labels in table.categories.items() if k not in names}
        return replace(
            self,
            table=Table([table.names[j] for j in kept], table.numbers[:, kept], categories),
            schema=replace(self.schema, kinds={k: v for k, v in kinds.items() if k not in names}),
        )

    def require_learnable_target(self) -> None:
        if self.classes is not None and len(self.classes) in (1, len(self)):
            what = f"only one class, {self.classes[0]!r}"
            what = "a different label in every row" if self.classes[1:] else what
            raise NSVNError(
                f"the target {self.schema.target!r} holds {what}. Is another column the target?"
            )

    def fingerprint(self) -> str:
        """The SHA-256 of the values as a row-major little-endian float64 table, the target last.

        Text counts as its rank among its column's values, so every faithful copy agrees.
        """
        ranks = [labels.sorted().codes for labels in self.table.categories.values()]
        target = self.target.sorted().codes if isinstance(self.target, Labels) else self.target
        digest = hashlib.sha256()
        for start in range(0, len(self), 4096):
            parts = [part[start : start + 4096] for part in (self.table.numbers, *ranks, target)]
            digest.update((np.column_stack(parts) + 0.0).astype("<f8").tobytes())  # −0 is 0
        return digest.hexdigest()

    def vocabulary(self) -> str:
        """A hash of the text that the fingerprint leaves out."""
        values = {name: labels.values for name, labels in self.table.categories.items()}
        text = json.dumps([self.table.names, values, self.classes])
        return hashlib.sha256(text.encode()).hexdigest()
