"""CSV, TSV and space-separated text, and UCI's C4.5 dialect."""

import re
from collections.abc import Collection, Iterator
from functools import reduce
from itertools import chain

import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from nsvn_cli.datasets.layout import Layout, find_layout, tidy
from nsvn_cli.datasets.limits import within
from nsvn_cli.datasets.sheet import Block, Sheet, to_arrow
from nsvn_cli.datasets.table import ReadOptions
from nsvn_cli.errors import NSVNError


def read_delimited(
    texts: Iterator[str], name: str, options: ReadOptions, expected: Collection[str]
) -> Sheet:
    first = next(texts, "")
    texts = chain([first], texts)
    if _is_c45(first, name):
        texts = (re.sub(r"^\|.*|\.[ \t]*$", "", text, flags=re.MULTILINE) for text in texts)
    first = next(texts)
    layout = find_layout(first, options, expected)
    body = "".join(first.split("\n", layout.skip)[layout.skip :])
    blocks = _blocks(_whole_rows(chain([body], texts)), layout)
    return Sheet(layout.names, blocks, layout.named, semicolons=layout.delimiter == ";")


def _is_c45(text: str, name: str) -> bool:
    """A full stop after every row is also how labels may end, so it takes a second sign."""
    lines = [line.rstrip() for line in text[: 2**16].split("\n")[:-1] if line.strip()]
    rows = [line for line in lines if not line.startswith("|")]
    commented = 0 < len(rows) < len(lines)
    stopped = all(row.endswith(".") for row in rows)
    return stopped and (commented or name.removesuffix(".gz").endswith((".data", ".test")))


def _whole_rows(texts: Iterator[str]) -> Iterator[str]:
    """The same text, cut only where no quoted cell is open."""
    rest = ""
    for text in texts:
        text, rest = rest + text, ""
        if '"' in text and text.count('"') % 2:
            cut = text.rfind('"')
            while cut >= 0 and len(text) - cut < 2**16:
                cut = text.rfind("\n", 0, cut) + 1
                if text.count('"', cut) % 2:
                    text, rest = text[:cut], text[cut:]
                    break
                cut = text.rfind('"', 0, cut)
        yield text
    yield rest


def _blocks(texts: Iterator[str], layout: Layout) -> Iterator[Block]:
    line = layout.skip
    for text in texts:
        if text.strip():
            table = _parse(tidy(text, layout.delimiter), layout, line)
            if table.num_rows:
                yield dict(zip(layout.names, table.columns))
        line += text.count("\n")


def _parse(text: str, layout: Layout, lines_before: int) -> pa.Table:
    within("columns", layout.width - 1)
    names, ragged = [str(i) for i in range(layout.width)], []

    def on_ragged(row: csv.InvalidRow) -> str:
        if row.text.strip(layout.delimiter + " \t") and not row.text.startswith("#"):
            ragged.append(row)
            return "error"
        return "skip"

    data = text.encode()
    try:
        table = csv.read_csv(
            pa.BufferReader(data),
            csv.ReadOptions(column_names=names, block_size=len(data) + 1, use_threads=False),
            csv.ParseOptions(
                delimiter=layout.delimiter, newlines_in_values=True, invalid_row_handler=on_ragged
            ),
            csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string()), check_utf8=False),
        )
    except pa.ArrowInvalid:
        if not ragged:
            raise
        row = ragged[0]
        line = lines_before + ("\n" + text).count(
            "\n", 0, ("\n" + text).find(f"\n{row.text}\n") + 1
        )
        raise NSVNError(
            f"line {line} has {row.actual_columns} cells where the others have {layout.width}: "
            f"{row.text[:60]!r}. Mend that line, or set 'delimiter'"
        ) from None

    # Arrow lets an unclosed quote in the last column run to the end of the text.
    last = table.columns[-1][-1].as_py() if table.num_rows else ""
    if last.endswith("\n") and not text.rstrip().endswith('"'):
        line = lines_before + text.count("\n") - last.count("\n") + 1
        raise NSVNError(f'the quote (") in line {line} is never closed')
    for extra in table.columns[len(layout.names) :]:
        if not pc.all(_blank(extra)).as_py():
            cell = extra.filter(pc.invert(_blank(extra)))[0].as_py()
            raise NSVNError(f"the cell {cell!r} lies beyond the last column: set 'header'")
    if table.num_rows and pc.any(_blank(table.column(0))).as_py():
        table = table.filter(pc.invert(reduce(pc.and_, map(_blank, table.columns))))
    return table


def _blank(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    return pc.is_in(pc.utf8_trim_whitespace(cells), to_arrow([""]))
