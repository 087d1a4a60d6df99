"""Data in memory: described columns, their values, and a target."""

import hashlib
import json
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from nsvn_cli.arrays import Array
from nsvn_cli.errors import NSVNError, unknown
from nsvn_cli.tables.columns import UNSEEN, Category, Column, Number
from nsvn_cli.tables.labels import in_order
from nsvn_cli.ties import NO_TIES, Ties


@dataclass(frozen=True, eq=False)
class Table:
    columns: Sequence[Column]
    values: Array  # (rows, columns), as each column's description gives them

    @classmethod
    def of(cls, X: Array) -> "Table":
        """Numbers, named by their positions from 1."""
        return cls([Number(str(j + 1)) for j in range(X.shape[1])], X)

    def __len__(self) -> int:
        return len(self.values)

    def __getitem__(self, rows: Any) -> "Table":
        return Table(self.columns, self.values[rows])

    @property
    def names(self) -> list[str]:
        return [column.name for column in self.columns]

    def described_by(self, columns: Sequence[Column]) -> Array:
        """The values of these columns, with categories coded as they code them."""
        if columns is self.columns:
            return self.values
        position = {name: j for j, name in enumerate(self.names)}
        taken = [position[column.name] for column in columns]
        if taken == list(range(len(position))) and not any(c.kind == "category" for c in columns):
            return self.values
        values = self.values[:, taken]
        for j, new in enumerate(columns):
            if isinstance(old := self.columns[taken[j]], Category):
                codes = np.array([*map(new.value, old.values), new.value(""), UNSEEN], float)
                values[:, j] = codes[np.nan_to_num(values[:, j], nan=-2).astype(int)]
        return values


def column_name(key: int | str, names: list[str]) -> str:
    """A column by its name, by its position from 1, or by its name in another letter case."""
    if str(key) in names:
        return str(key)
    if str(key).isdecimal() and 1 <= int(key) <= len(names):
        return names[int(key) - 1]
    if len(alike := [name for name in names if name.casefold() == str(key).casefold()]) == 1:
        return alike[0]
    raise unknown("column", key, names)


@dataclass(frozen=True)
class Schema:
    """What a later file needs besides the inputs' descriptions, to be matched with this one."""

    names: list[str]  # every column in file order, the target too
    named: bool = True  # False if the names are positions, or LIBSVM's indices
    target: Column | None = None

    @cached_property
    def inputs(self) -> list[str]:
        return [name for name in self.names if not (self.target and name == self.target.name)]


@dataclass(frozen=True, eq=False)
class Dataset:
    table: Table
    y: Array  # values, or codes into `classes`
    schema: Schema
    labels: Array | None = None  # the classes in the type that they had
    left_out: dict[str, str] = field(default_factory=dict)  # columns, with the reason
    notes: tuple[str, ...] = ()
    weights: Array | None = None
    ties: Ties = NO_TIES
    origin: Array | None = None  # `data_rows`, unless those are simply 0, 1, 2 and so on

    @classmethod
    def of(cls, X: Array, y: Any, classes: Sequence[str] | None = None) -> "Dataset":
        table = Table.of(X)
        target = Number("target") if classes is None else Category("target", values=tuple(classes))
        schema = Schema([*table.names, "target"], False, target)
        return cls(table, np.asarray(y), schema, None if classes is None else np.array(classes))

    @classmethod
    def labelled(cls, X: Array, labels: Any) -> "Dataset":
        texts = np.asarray(labels, str).tolist()
        codes = {text: code for code, text in enumerate(in_order(set(texts)))}
        return cls.of(X, [codes[text] for text in texts], list(codes))

    def __len__(self) -> int:
        return len(self.table)

    def __getitem__(self, rows: Any) -> "Dataset":
        weights = None if self.weights is None else self.weights[rows]
        own = {"table": self.table[rows], "y": self.y[rows], "ties": self.ties[rows]}
        return replace(self, **own, weights=weights, origin=self.data_rows[rows])

    @property
    def data_rows(self) -> Array:
        """Each row's number in its file, from 0."""
        return np.arange(len(self)) if self.origin is None else self.origin

    @property
    def target(self) -> Column:
        assert self.schema.target
        return self.schema.target

    @property
    def classes(self) -> list[str] | None:
        return list(self.target.values) if isinstance(self.target, Category) else None

    def joined(self, test: "Dataset") -> "Dataset":
        """These rows, then those that were read to match them."""
        table = Table(self.table.columns, np.vstack([self.table.values, test.table.values]))
        y, notes = np.concatenate([self.y, test.y]), self.notes + test.notes
        origin = np.append(self.data_rows, test.data_rows)
        return replace(self, table=table, y=y, schema=test.schema, notes=notes, origin=origin)

    def without(self, names: Collection[str]) -> "Dataset":
        kept = [column for column in self.table.columns if column.name not in names]
        where = [j for j, name in enumerate(self.table.names) if name not in names]
        return replace(self, table=Table(kept, self.table.values[:, where]))

    def require_learnable_target(self) -> None:
        if self.classes is not None and len(self.classes) in (1, len(self)):
            what = f"only one class, {self.classes[0]!r}"
            what = "a different label in every row" if self.classes[1:] else what
            raise NSVNError(
                f"the target {self.target.name!r} holds {what}. Is another column the target?"
            )

    def fingerprint(self) -> str:
        """The SHA-256 of a row-major little-endian float64 table: numbers, categories, the target.

        Text counts as its rank among its column's values, so every faithful copy agrees.
        """
        values, text = (
            self.table.values,
            np.array([c.kind == "category" for c in self.table.columns], bool),
        )
        ranks = [np.unique(values[:, j], return_inverse=True)[1] for j in np.flatnonzero(text)]
        digest = hashlib.sha256()
        for start in range(0, len(self), 4096):
            rows = slice(start, start + 4096)
            parts = [values[rows, ~text], *(part[rows] for part in (*ranks, self.y))]
            digest.update((np.column_stack(parts) + 0.0).astype("<f8").tobytes())  # −0 is 0
        return digest.hexdigest()

    def vocabulary(self) -> str:
        """A hash of the text that the fingerprint leaves out."""
        described = [(c.name, c.kind, getattr(c, "values", ())) for c in self.table.columns]
        return hashlib.sha256(json.dumps([described, self.classes]).encode()).hexdigest()
