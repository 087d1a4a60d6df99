"""Opening a file as a `RawTable`, whatever its format. The content decides, not the name."""

import csv
import io
import re
import zipfile
import zlib
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import chain
from pathlib import Path

import numpy as np
import pyarrow as pa

from nsvn_cli.errors import NSVNError, unknown
from nsvn_cli.tables.limits import LIMITS, within
from nsvn_cli.tables.raw import Block, RawTable, to_arrow
from nsvn_cli.tables.readers.delimited import read_delimited
from nsvn_cli.tables.readers.libsvm import is_libsvm, read_libsvm
from nsvn_cli.tables.readers.text import as_utf8, opened
from nsvn_cli.tables.table import ReadOptions


@contextmanager
def open_sheet(
    source: Path | bytes, options: ReadOptions, expected: Collection[str] = (), bounded: bool = True
) -> Iterator[RawTable]:
    """`expected` names mark a header. A reader that keeps no rows need not be `bounded`."""
    try:
        with opened(source) as stream:
            magic = stream.peek(4)[:4]
            if magic == b"PAR1":
                yield _read_parquet(stream)
            elif magic in (b"PK\x03\x04", b"\xd0\xcf\x11\xe0"):
                yield _read_workbook(_whole(stream), options, expected)
            else:
                texts = as_utf8(stream, options.encoding, bounded)
                first = next(texts, b"")
                texts = chain([first], texts)
                if b"\0" in first:
                    raise NSVNError("this is not a table: it holds binary data")
                if b"@" in first and re.search(rb"(?im)^[ \t]*@relation\s", first):
                    yield _read_arff(b"".join(texts).decode())
                elif is_libsvm(first):
                    yield read_libsvm(texts)
                else:
                    name = "" if isinstance(source, bytes) else source.name
                    yield read_delimited(texts, name, options, expected)
    except UnicodeError as error:
        raise NSVNError(f"the text cannot be decoded ({error}): set 'encoding'") from error
    except (EOFError, zlib.error, zipfile.BadZipFile, pa.ArrowException) as error:
        raise NSVNError(f"the file is damaged or cut short ({str(error)[:200]})") from error


def _whole(stream: io.BufferedReader) -> io.BytesIO:
    whole = io.BytesIO()
    while block := stream.read(2**24):
        within("decompressed bytes", whole.tell() + len(block))
        whole.write(block)
    whole.seek(0)
    return whole


def _read_parquet(stream: io.BufferedReader) -> RawTable:
    from pyarrow.parquet import ParquetFile

    file = ParquetFile(stream if stream.seekable() else _whole(stream), pre_buffer=False)
    schema = file.schema_arrow
    for field in schema:
        if pa.types.is_nested(field.type):
            raise NSVNError(f"column {field.name!r} holds {field.type}, not single values")
    batches = file.iter_batches(max(256, 2**20 // max(len(schema), 1)), use_threads=False)
    blocks = (dict(zip(schema.names, pa.Table.from_batches([b]).columns)) for b in batches)
    nominal = frozenset(field.name for field in schema if pa.types.is_dictionary(field.type))
    names = [name for name in schema.names if not name.startswith("__index_level_")]
    return RawTable(names, lambda _: blocks, nominal=nominal)


def _read_workbook(data: io.BytesIO, options: ReadOptions, expected: Collection[str]) -> RawTable:
    from python_calamine import CalamineError, CalamineWorkbook

    if zipfile.is_zipfile(data):
        size = sum(member.file_size for member in zipfile.ZipFile(data).infolist())
        within("decompressed bytes", size)
    data.seek(0)
    try:
        book = CalamineWorkbook.from_filelike(data)
        if options.sheet is not None and options.sheet not in book.sheet_names:
            raise unknown("sheet", options.sheet, book.sheet_names)
        names = [options.sheet] if options.sheet else book.sheet_names
        sheets = {name: book.get_sheet_by_name(name) for name in names}
    except CalamineError as error:
        raise NSVNError(f"this is not a workbook that can be read ({error})") from error
    tables = [name for name, sheet in sheets.items() if sheet.height > 1 and sheet.width > 1]
    if len(tables) > 1:
        raise NSVNError(f"several sheets hold tables. Set 'sheet' to one of: {', '.join(tables)}")
    text = io.StringIO()
    csv.writer(text, delimiter="\t", lineterminator="\n").writerows(
        [int(cell) if isinstance(cell, float) and cell.is_integer() else cell for cell in row]
        for row in sheets[(tables or names)[0]].to_python()
    )
    return read_delimited(
        iter([text.getvalue().encode()]), "", replace(options, delimiter="\t"), expected
    )


def _read_arff(text: str) -> RawTable:
    import arff

    # Weka allows a range after a numeric type and a format after a date; liac-arff does not.
    attribute = r"""(?im)^([ \t]*@attribute\s+(?:'[^']*'|"[^"]*"|\S+)\s+)"""
    text = re.sub(attribute + r"(?:integer|real|numeric)\b.*", r"\1numeric", text)
    text = re.sub(attribute + r"date\b.*", r"\1string", text)
    text = re.sub(r"(?im)^[ \t]*(@relation|@attribute)[ \t]+", r"\1 ", text)
    try:
        file = arff.loads(text, return_type=arff.DENSE_GEN)
        within("columns", len(file["attributes"]))
        rows = []
        for row in file["data"]:
            rows.append(row)
            if len(rows) * len(row) > LIMITS["cells"] // 10:
                raise NSVNError("too many cells for ARFF: save the table as CSV or Parquet")
    except NSVNError:
        raise
    except (arff.ArffException, ValueError, IndexError) as error:
        raise NSVNError(f"this is not valid ARFF: {_arff_message(error)}") from error
    block: Block = {}
    for (name, kind), cells in zip(file["attributes"], zip(*rows)):
        if kind == "NUMERIC":
            block[name] = np.array(cells, float)
        else:
            block[name] = pa.chunked_array([to_arrow([str(cell or "") for cell in cells])])
    nominal = frozenset(name for name, kind in file["attributes"] if kind != "NUMERIC")
    return RawTable(
        [name for name, _ in file["attributes"]],
        lambda _: iter([block] if rows else []),
        nominal=nominal,
    )


def _arff_message(error: Exception) -> str:
    try:
        return str(error)[:300]
    except (TypeError, ValueError):  # liac-arff formats its message with the bad line inside
        return f"{type(error).__name__} at line {getattr(error, 'line', '?')}"
