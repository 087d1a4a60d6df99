"""A DataFrame, a dict of columns or an array as a table."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pyarrow as pa

from nsvn_cli.arrays import Array
from nsvn_cli.errors import NSVNError
from nsvn_cli.tables.load import matched, to_table
from nsvn_cli.tables.numbers import NumberReader
from nsvn_cli.tables.raw import Block, RawTable
from nsvn_cli.tables.table import ReadOptions, Schema, Table


def read_frame(data: Any, schema: Schema, missing: list[str]) -> Table:
    named = isinstance(data, Mapping) or hasattr(data, "columns")
    if named:
        columns = {name: data[name] for name in getattr(data, "columns", data)}
        named = all(isinstance(name, str) for name in columns) or schema.named
    elif (array := np.asarray(data)).ndim == 2:
        columns = dict(enumerate(array.T))
    else:
        raise NSVNError("give a DataFrame, a dict of columns, or a 2-D array of rows")
    cells = {str(name): column for name, column in columns.items()}
    (renamed,) = matched(RawTable(list(cells), lambda _: iter([cells]), named), schema)
    block: Block = {name: _cells(renamed[name]) for name in schema.kinds}
    return to_table(block, schema, NumberReader(ReadOptions(missing=missing)))


def _cells(column: Any) -> "pa.ChunkedArray | Array":
    values = np.asarray(column) if getattr(column, "dtype", None) == np.float64 else None
    if values is not None:
        return values
    try:
        cells = pa.array(column, from_pandas=True)
    except (pa.ArrowInvalid, pa.ArrowTypeError):  # numbers and text in one column
        cells = pa.array([None if cell is None or cell != cell else str(cell) for cell in column])
    return cells if isinstance(cells, pa.ChunkedArray) else pa.chunked_array([cells])
