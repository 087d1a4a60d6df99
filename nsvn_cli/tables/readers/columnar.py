"""Parquet and Feather, whose cells have types."""

from collections.abc import Iterable
from typing import Any

import pyarrow as pa

from nsvn_cli.tables.arrow import column_of
from nsvn_cli.tables.columns import Category, Column
from nsvn_cli.tables.raw import RawTable


def read_parquet(stream: Any) -> RawTable:
    from pyarrow.parquet import ParquetFile

    file = ParquetFile(stream, pre_buffer=False)
    rows = max(1000, 2**20 // max(len(file.schema_arrow), 1))
    return _table(file.schema_arrow, file.iter_batches(rows, use_threads=False))


def read_feather(stream: Any) -> RawTable:
    file = pa.ipc.open_file(stream)
    return _table(file.schema, map(file.get_batch, range(file.num_record_batches)))


def _table(schema: pa.Schema, batches: Iterable[pa.RecordBatch]) -> RawTable:
    stored = (schema.pandas_metadata or {}).get("index_columns", ())
    index = tuple(n for n in schema.names if n in stored or n.startswith("__index_level_"))
    declared: dict[str, Column] = {
        field.name: Category(field.name) for field in schema if pa.types.is_dictionary(field.type)
    }
    tables = (pa.Table.from_batches([batch]) for batch in batches if len(batch))
    blocks = (dict(zip(table.schema.names, map(column_of, table.columns))) for table in tables)
    names = [name for name in schema.names if name not in index]
    return RawTable(names, blocks, declared=declared, index=index, typed=True)
