"""A dataset whose rows are no vectors: one column of any objects, or a matrix of similarities."""

import hashlib
import json
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from nsvn_cli.arrays import Array
from nsvn_cli.errors import NSVNError
from nsvn_cli.models.kernels.base import Fixed, Kernel
from nsvn_cli.models.kernels.objects import Computed, Matrix, Numbered, Precomputed
from nsvn_cli.tables.columns import Number
from nsvn_cli.tables.raw import ReadOptions
from nsvn_cli.tables.table import Dataset, Table, column_name


@dataclass(frozen=True, eq=False)
class Objects:
    """What the numbers in such a dataset's one column stand for."""

    items: list[Any] | None = None
    matrix: Array | None = None

    @cached_property
    def fingerprint(self) -> str:
        content = _text(self.items).encode() if self.matrix is None else self.matrix.tobytes()
        return hashlib.sha256(content).hexdigest()

    def numbered(self, dataset: Dataset) -> Dataset:
        """Equal objects get one number, so that they count as copies."""
        first: dict[str, int] = {}
        own = [first.setdefault(_text(item), i) for i, item in enumerate(self.items or ())]
        numbers = np.array(own or range(len(dataset)), float)[:, None]
        return replace(dataset, table=Table([Number("object")], numbers))

    def kernel(self, kernel: Kernel) -> Numbered:
        if self.matrix is not None and isinstance(kernel, Precomputed):
            return Matrix(self.matrix)
        if self.items is not None and isinstance(kernel, Fixed):
            return Computed(kernel, self.items)
        raise NSVNError(
            "this dataset is a matrix, so its methods need 'kernel: precomputed'"
            if self.items is None
            else "this dataset holds objects, so a kernel must be the dotted name of a function"
        )

    def inputs(self, X: Array, training: Array) -> Any:
        """As scikit-learn takes them: a list, or the similarities to the training rows."""
        if self.matrix is not None:
            return Matrix(self.matrix)(X, training)
        assert self.items
        return [self.items[int(number)] for number in X[:, 0]]


def read_objects(path: Path, options: ReadOptions, column: str, rows: Array) -> list[Any]:
    """The cells of these data rows, as the format has them: text, or JSON's lists and mappings."""
    from nsvn_cli.tables.load import read_whole

    cells = (block := read_whole(path, options)[1])[column_name(column, list(block))]
    items = cells.tolist() if isinstance(cells, np.ndarray) else cells.to_pylist()
    if empty := [row for row in rows if items[row] is None or items[row] != items[row]]:
        raise NSVNError(f"column {column!r}, data row {empty[0] + 1}: the object is missing")
    return [own.strip() if isinstance(own := items[row], str) else own for row in rows]


def read_matrix(path: Path, count: int) -> Array:
    """From NumPy's .npy, or any table, with or without the names of its rows and columns."""
    if path.suffix.lower() == ".npy":
        try:
            K = np.load(path, mmap_mode="r").astype(float, casting="same_kind")
        except (ValueError, TypeError, EOFError, AttributeError) as error:
            raise NSVNError(f"this is not an array of numbers ({error})") from None
    else:
        from nsvn_cli.tables.cells import as_text, distinct
        from nsvn_cli.tables.conventions import settled
        from nsvn_cli.tables.load import read_whole

        raw, block = read_whole(path, ReadOptions(header=False))
        if len(next(iter(block.values()))) == count + 1:
            raw, block = read_whole(path, ReadOptions(header=True))
        names = [name for name in block if name not in raw.index]
        if len(names) == count + 1:
            codes, found = distinct(block[names.pop(0)])
            rows = [as_text(found[code]) for code in codes]
            names = rows if sorted(rows) == sorted(names) else names  # in the order of the rows
        columns = settled(list(map(Number, names)), block, ReadOptions())
        K = np.column_stack([column.read(block[column.name]) for column in columns])
    if K.shape != (count, count):
        raise NSVNError(f"the matrix has the shape {K.shape}, but the labels have {count:,} rows")
    if not np.isfinite(K).all():
        row, column = np.argwhere(~np.isfinite(K))[0] + 1
        raise NSVNError(f"the similarity in row {row}, column {column} is missing or infinite")
    return K


def _text(value: Any) -> str:
    return json.dumps(value, default=repr)
