"""Data from Python: a pandas or polars frame, an Arrow table, a dict, or an array."""

import warnings
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from nsvn_cli.arrays import Array
from nsvn_cli.errors import NSVNError, NSVNWarning
from nsvn_cli.tables.cells import Block, Cells, Coded, column_of, scalar
from nsvn_cli.tables.columns import Category, Column
from nsvn_cli.tables.inference import Inference
from nsvn_cli.tables.matching import matched
from nsvn_cli.tables.raw import RawTable, ReadOptions
from nsvn_cli.tables.table import Schema, Table
from nsvn_cli.tables.totals import TOTALS_NOTE, without_totals

_NO_OPTIONS = ReadOptions()


def is_frame(data: Any) -> bool:
    return hasattr(data, "columns")


def infer_frame(frame: Any, values: Array | None) -> tuple[Table, list[str], dict[str, str]]:
    """Training data, less any row of totals: its table, its names, and the columns left out.

    `values` are the targets of a regression.
    """
    raw = raw_table(frame)

    def described(block: Block) -> tuple[Table, Array | None, Any]:
        file = Inference(raw, block, _NO_OPTIONS, {})
        return file.inputs(raw.names), values, file.left_out

    (table, _, left_out), totals = without_totals(next(iter(raw.blocks)), described)
    if totals:
        warnings.warn(TOTALS_NOTE, NSVNWarning, stacklevel=4)
    return table, raw.names, left_out


def read_frame(data: Any, schema: Schema, columns: Sequence[Column]) -> Table:
    """By the descriptions of the training data."""
    if isinstance(data, Mapping) and (row := _one_row(data, columns)) is not None:
        return row
    if schema.named and (table := _typed(data, columns)) is not None:
        return table
    unused = set(schema.names) - {column.name for column in columns} if schema.named else set()
    raw = raw_table(data, schema.named, unused)
    return next(matched(raw, schema, columns, _NO_OPTIONS))[1]


def _typed(data: Any, columns: Sequence[Column]) -> Table | None:
    """A pandas frame with these very names, and no text among its quantities, has nothing to match
    or settle. None leaves it to the general path."""
    if not (hasattr(data, "iloc") and is_frame(data)):
        return None
    place = {name: j for j, name in enumerate(data.columns.tolist())}
    if len(place) < data.shape[1] or any(column.name not in place for column in columns):
        return None
    kinds = [own.kind if isinstance(own, np.dtype) else "O" for own in data.dtypes.tolist()]
    if any(kinds[place[c.name]] not in "fiubM" for c in columns if c.kind != "category"):
        return None
    plain = [
        j
        for j, c in enumerate(columns)
        if c.kind == "number" and not c.missing and kinds[place[c.name]] in "fiu"
    ]
    taken, values = (
        [place[columns[j].name] for j in plain],
        np.empty((len(data), len(columns)), order="F"),
    )
    if (whole := taken == [*place.values()]) or len(taken) > 8:  # as quick as a few, one by one
        numbers = (data if whole else data.take(taken, axis=1)).to_numpy(float)
        if np.isinf(numbers).any():
            return None
        if len(plain) == len(columns):
            return Table(columns, numbers)
        values[:, plain] = numbers
    else:
        plain = []
    for j in sorted(set(range(len(columns))).difference(plain)):
        values[:, j] = columns[j].read(_cells(data[columns[j].name]))
    return Table(columns, values)


def raw_table(data: Any, by_name: bool = False, unused: Any = ()) -> RawTable:
    """Its columns are named if their labels are all text, or if they are wanted `by_name`."""
    if isinstance(data, list) and data and isinstance(data[0], Mapping):
        data = {key: [row.get(key) for row in data] for key in {k: 0 for row in data for k in row}}
    if isinstance(data, Mapping):
        pairs = [(key, own if _is_column(own) else [own]) for key, own in data.items()]
    elif hasattr(data, "items") and is_frame(data):
        pairs = list(data.items())
    elif is_frame(data):
        pairs = [(name, data[name]) for name in getattr(data, "column_names", data.columns)]
    else:
        array = data.toarray() if hasattr(data, "toarray") else data
        if (array := np.asarray(array, None if hasattr(array, "dtype") else object)).ndim != 2:
            raise NSVNError("give a DataFrame, a dict, or a 2-D array of rows")
        pairs, by_name = list(enumerate(array.T)), False
    if len({len(own) for _, own in pairs}) != 1:
        raise NSVNError("the columns differ in length" if pairs else "the data has no columns")

    named = by_name or all(isinstance(key, str) for key, _ in pairs)
    names = [str(key if named else j) for j, (key, _) in enumerate(pairs, 1)]
    block, declared = {}, {}
    for name, (_, own) in zip(names, pairs):
        block[name] = np.zeros(len(own)) if name in unused else _cells(own)
        kind = type(getattr(own, "dtype", getattr(own, "type", None))).__name__.lower()
        if kind.startswith(("categor", "enum", "dictionary")):
            declared[name] = Category(name)
    return RawTable(names, [block], named, declared=dict(declared), typed=True)


def _is_column(value: Any) -> bool:
    return hasattr(value, "__len__") and not isinstance(value, str)


def _one_row(row: Mapping, columns: Sequence[Column]) -> Table | None:
    """`Column.value` on each cell, with no arrays between. None leaves it to the general path."""
    try:
        cells = [row[column.name] for column in columns]
        if _is_column(cells[0]):
            return None
        cells = list(map(scalar, cells))
        if any(type(x) is str and "," in x and c.kind == "number" for c, x in zip(columns, cells)):
            return None  # it may settle the decimal mark of another cell
        return Table(columns, np.array([[c.value(x) for c, x in zip(columns, cells)]], float))
    except (KeyError, ValueError):
        return None


def _cells(column: Any) -> Cells:
    dtype = getattr(column, "dtype", None)
    if isinstance(dtype, np.dtype) and dtype.kind in "fiubMUT":
        return np.asarray(column)
    if hasattr(dtype, "ordered") and hasattr(column, "array"):
        return Coded(column.array.codes, column.dtype.categories.to_numpy(object).tolist())
    if isinstance(column, Sequence):
        return column_of(column)
    import pyarrow as pa

    from nsvn_cli.tables import arrow

    try:
        cells = column.to_arrow() if hasattr(column, "to_arrow") else column
        cells = cells if isinstance(cells, pa.ChunkedArray) else pa.array(cells, from_pandas=True)
    except (pa.ArrowException, OverflowError):  # cells of several types
        return column_of(list(column))
    return arrow.column_of(
        cells if isinstance(cells, pa.ChunkedArray) else pa.chunked_array([cells])
    )
