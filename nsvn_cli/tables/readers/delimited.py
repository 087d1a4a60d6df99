"""CSV, TSV and space-separated text, and UCI's C4.5 dialect."""

import re
from collections.abc import Collection, Iterator
from itertools import chain

import numpy as np
import pyarrow as pa
from pyarrow import csv

from nsvn_cli.errors import NSVNError
from nsvn_cli.tables.arrow import CODED, texts
from nsvn_cli.tables.cells import Block
from nsvn_cli.tables.limits import LIMITS
from nsvn_cli.tables.raw import RawTable, ReadOptions
from nsvn_cli.tables.readers.layout import Layout, find_layout, tidy
from nsvn_cli.tables.readers.text import head


def read_delimited(
    pieces: Iterator[bytes], name: str, options: ReadOptions, expected: Collection[str]
) -> RawTable:
    first = next(pieces, b"")
    pieces = chain([first], pieces)
    if _is_c45(first, name):
        pieces = (re.sub(rb"(?m)^\|.*|\.[ \t]*$", b"", text) for text in pieces)
    first = next(pieces)
    layout = find_layout(first, options, expected)
    blocks = _blocks(chain([first[len(head(first, layout.skip)) :]], pieces), layout)
    return RawTable(layout.names, blocks, layout.named, localised=layout.delimiter == ";")


def _is_c45(text: bytes, name: str) -> bool:
    """A full stop after every row is also how labels may end, so it takes a second sign."""
    lines = [line.rstrip() for line in head(text, 100).split(b"\n") if line.strip()]
    rows = [line for line in lines if not line.startswith(b"|")]
    commented = 0 < len(rows) < len(lines)
    stopped = all(row.endswith(b".") for row in rows)
    return stopped and (commented or name.endswith((".data", ".test")))


def _blocks(pieces: Iterator[bytes], layout: Layout) -> Iterator[Block]:
    """Text waits for the next piece while a quoted cell is open, while it has too few rows to repay
    the work on each column, and if it is empty rows, which at the end of a file are no rows."""
    text, before, empty = b"", layout.skip, f"{layout.delimiter} \t\n".encode()
    for piece in chain(pieces, [None]):
        text += piece or b""
        lines = int(np.count_nonzero(np.frombuffer(text, np.uint8) == 10))
        if piece is not None and lines < min(layout.width, 1000) and len(text) < 2**26:
            continue
        if not (end := len(text.rstrip(empty))):
            continue
        end = text.index(b"\n", end) + 1
        lines -= text.count(b"\n", end)
        table, open_lines = _parse(tidy(text[:end], layout.delimiter), layout, before)
        if open_lines:
            if piece is None or len(text) > 2**26 + LIMITS["bytes in a line"]:
                raise NSVNError(
                    f'the quote (") in line {before + lines - open_lines + 1} is never closed'
                )
            continue
        if table.num_rows < lines and b'"' in text:
            _refuse_stray_quotes(table, text, layout, before)
        for extra in table.columns[len(layout.names) :]:
            for cell in texts(extra, r"\S"):
                raise NSVNError(f"the cell {cell!r} lies beyond the last column")
        text, before = text[end:], before + lines
        if table.num_rows:
            yield dict(zip(layout.names, table.columns))


def _parse(text: bytes, layout: Layout, lines_before: int) -> tuple[pa.Table, int]:
    """The rows, and the number of last lines that lie in a quote which is still open."""
    quoted, odd = b'"' in text, []
    last = "\x1e" + layout.delimiter * layout.width  # a row of its own, unless a quote swallows it

    def on_ragged(row: csv.InvalidRow) -> str:
        if row.text.strip(layout.delimiter + " \t") and not row.text.startswith("#"):
            odd.append(row)
        return "skip"

    names = [str(j) for j in range(layout.width)]
    types = [CODED if repeats else pa.string() for repeats in layout.repetitive]
    table = csv.read_csv(
        pa.BufferReader(text + last.encode() if quoted else text),
        csv.ReadOptions(column_names=names, block_size=max(len(text) // 2 + 2**16, 2**20)),
        csv.ParseOptions(
            delimiter=layout.delimiter, quote_char='"' if quoted else False,
            newlines_in_values=quoted, invalid_row_handler=on_ragged,
        ),
        csv.ConvertOptions(
            check_utf8=False, column_types=dict(zip(names, types)), null_values=[""],
            strings_can_be_null=True,
        ),
    )  # fmt: skip
    if ragged := [row for row in odd if not row.text.endswith(last)]:
        line, row = min(
            ((_line(text, f"\n{row.text}\n"), row) for row in ragged[:20]), key=lambda p: p[0]
        )
        mend = (
            'Is a quote (") left open?'
            if "\n" in row.text
            else "Mend that line, or set 'delimiter'"
        )
        raise NSVNError(
            f"line {lines_before + line} has {row.actual_columns} cells where the others have "
            f"{layout.width}: {row.text[:60]!r}. {mend}"
        )
    if not quoted:
        return table, 0
    return table, (odd[0].text if odd else table.columns[-1][-1].as_py()).count("\n")


def _refuse_stray_quotes(table: pa.Table, text: bytes, layout: Layout, lines_before: int) -> None:
    """Two stray quotes make one cell of the rows between them, and leave no row ragged."""
    for j, column in enumerate(table.columns):
        for cell in texts(column, r"\n"):
            first, second, *_ = (line.split(layout.delimiter) for line in f"{cell}\n".split("\n"))
            if len(first) == layout.width - j and len(second) in (layout.width, j + 1):
                others = [*enumerate(first[1:], j + 1), *enumerate(second[:j])]
                if 2 * sum(layout.resembles(k, own.strip()) for k, own in others) >= len(others):
                    line = lines_before + _line(text, '"' + cell.partition("\n")[0] + "\n")
                    raise NSVNError(f'the quote (") in line {line} swallows the rows below it')


def _line(text: bytes, part: str) -> int:
    return (b"\n" + text).count(b"\n", 0, (b"\n" + text).find(part.encode()) + 1)
