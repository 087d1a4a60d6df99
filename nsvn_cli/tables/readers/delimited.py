"""CSV, TSV and space-separated text, and UCI's C4.5 dialect."""

import re
from collections import deque
from collections.abc import Collection, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from functools import reduce
from itertools import chain

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from nsvn_cli.errors import NSVNError
from nsvn_cli.tables.labels import CODED, to_text
from nsvn_cli.tables.numbers import MISSING
from nsvn_cli.tables.raw import Block, RawTable, to_arrow
from nsvn_cli.tables.readers.layout import Layout, find_layout, tidy
from nsvn_cli.tables.readers.text import head
from nsvn_cli.tables.table import ReadOptions

_PLAIN = re.compile(r"([+-]?(\d+(\.\d*)?|\.\d+)([eE][+-]?\d+)?\n)+", re.ASCII)


def read_delimited(
    texts: Iterator[bytes], name: str, options: ReadOptions, expected: Collection[str]
) -> RawTable:
    first = next(texts, b"")
    texts = chain([first], texts)
    if _is_c45(first, name):
        texts = (re.sub(rb"(?m)^\|.*|\.[ \t]*$", b"", text) for text in texts)
    first = next(texts)
    layout = find_layout(first, options, expected)
    body = _whole_rows(chain([first[len(head(first, layout.skip)) :]], texts))
    numeric = _numeric_columns(layout, options)

    def blocks(numbers: Collection[str]) -> Iterator[Block]:
        return _blocks(body, layout, numeric.intersection(numbers))

    semicolons = layout.delimiter == ";"
    return RawTable(layout.names, blocks, layout.named, numeric=numeric, semicolons=semicolons)


def _is_c45(text: bytes, name: str) -> bool:
    """A full stop after every row is also how labels may end, so it takes a second sign."""
    lines = [line.rstrip() for line in head(text, 100).split(b"\n") if line.strip()]
    rows = [line for line in lines if not line.startswith(b"|")]
    commented = 0 < len(rows) < len(lines)
    stopped = all(row.endswith(b".") for row in rows)
    return stopped and (commented or name.removesuffix(".gz").endswith((".data", ".test")))


def _numeric_columns(layout: Layout, options: ReadOptions) -> frozenset[str]:
    """Those that Arrow may convert as it parses, which halves the time on a large file."""
    columns = {
        name: [cell for cell in cells if cell not in MISSING]
        for name, cells in zip(layout.names, layout.sample)
    }
    text = {name: "\n".join(cells) + "\n" for name, cells in columns.items()}
    # Where a comma can be the decimal mark, even 1.200 is not plain.
    commas = layout.delimiter == ";" or any(re.search(r",(?<=\d,)\d", t) for t in text.values())
    if commas or options.decimal == "," or options.missing:
        return frozenset()
    return frozenset(n for n in columns if len(columns[n]) >= 80 and _PLAIN.fullmatch(text[n]))


def _whole_rows(texts: Iterator[bytes]) -> Iterator[bytes]:
    """The same text, cut only where no quoted cell is open."""
    rest = b""
    for text in texts:
        text, rest = rest + text, b""
        if b'"' in text and _count(text, '"') % 2:
            cut = text.rfind(b'"')
            while cut >= 0 and len(text) - cut < 2**16:
                cut = text.rfind(b"\n", 0, cut) + 1
                if text.count(b'"', cut) % 2:
                    text, rest = text[:cut], text[cut:]
                    break
                cut = text.rfind(b'"', 0, cut)
        yield text
    yield rest


def _count(text: bytes, character: str) -> int:
    return int(np.count_nonzero(np.frombuffer(text, np.uint8) == ord(character)))


def _blocks(texts: Iterator[bytes], layout: Layout, numbers: Collection[str]) -> Iterator[Block]:
    """In order, with a few parsed ahead on other cores."""
    types = [pa.string()] * layout.width
    for position, (name, cells) in enumerate(zip(layout.names, layout.sample)):
        if name in numbers:
            types[position] = pa.float64()
        elif 2 * len(set(cells)) < len(cells):
            types[position] = CODED
    line, threads = layout.skip, min(pa.cpu_count(), 4)
    pending: deque[Future[Block]] = deque()
    with ThreadPoolExecutor(threads) as pool:
        for text in texts:
            if text and not text.isspace():
                pending.append(pool.submit(_block, text, layout, types, line))
            line += _count(text, "\n")
            if len(pending) > 2 * threads and (block := pending.popleft().result()):
                yield block
        yield from filter(None, (future.result() for future in pending))


def _block(text: bytes, layout: Layout, types: list[pa.DataType], lines_before: int) -> Block:
    text = tidy(text, layout.delimiter)
    try:
        table = _parse(text, layout, types, lines_before)
    except pa.ArrowInvalid:  # a number that is not plain: leave it to `NumberReader`
        as_typed = [pa.string() if kind == pa.float64() else kind for kind in types]
        table = _parse(text, layout, as_typed, lines_before)

    # Arrow lets an unclosed quote in the last column run to the end of the text.
    last = str(table.column(layout.width - 1)[-1].as_py()) if table.num_rows else ""
    if last.endswith("\n") and not text.rstrip().endswith(b'"'):
        line = lines_before + _count(text, "\n") - last.count("\n") + 1
        raise NSVNError(f'the quote (") in line {line} is never closed')
    columns = table.columns
    for extra in columns[len(layout.names) :]:
        if len(filled := extra.filter(pc.invert(_blank(extra)))):
            raise NSVNError(f"the cell {filled[0].as_py()!r} lies beyond the last column")
    if all(pc.any(_blank(column)).as_py() for column in columns):
        table = table.filter(pc.invert(reduce(pc.and_, map(_blank, columns))))
    return dict(zip(layout.names, table.columns)) if table.num_rows else {}


def _parse(text: bytes, layout: Layout, types: list[pa.DataType], lines_before: int) -> pa.Table:
    names, ragged = [str(i) for i in range(layout.width)], []
    quoted = b'"' in text

    def on_ragged(row: csv.InvalidRow) -> str:
        if row.text.strip(layout.delimiter + " \t") and not row.text.startswith("#"):
            ragged.append(row)
            return "error"
        return "skip"

    try:
        return csv.read_csv(
            pa.BufferReader(text),
            csv.ReadOptions(column_names=names, block_size=len(text) + 1, use_threads=False),
            csv.ParseOptions(
                delimiter=layout.delimiter,
                quote_char='"' if quoted else False,
                newlines_in_values=quoted,
                invalid_row_handler=on_ragged,
            ),
            csv.ConvertOptions(
                column_types=dict(zip(names, types)), null_values=list(MISSING), check_utf8=False
            ),
        )
    except pa.ArrowInvalid:
        if not ragged:
            raise
    row, text = ragged[0], b"\n" + text
    line = lines_before + text.count(b"\n", 0, text.find(f"\n{row.text}\n".encode()) + 1)
    raise NSVNError(
        f"line {line} has {row.actual_columns} cells where the others have {layout.width}: "
        f"{row.text[:60]!r}. Mend that line, or set 'delimiter'"
    )


def _blank(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    if cells.type == pa.float64():
        return cells.is_null()
    return pc.is_in(pc.utf8_trim_whitespace(to_text(cells)), to_arrow([""]))
