"""JSON: an object on each line, or one array of objects. A key that a row lacks is a gap."""

import json
from collections.abc import Iterator
from itertools import chain
from math import nan
from typing import Any

from nsvn_cli.errors import NSVNError
from nsvn_cli.tables.cells import Block, column_of
from nsvn_cli.tables.limits import within
from nsvn_cli.tables.raw import RawTable


def read_json(texts: Iterator[bytes], in_array: bool) -> RawTable:
    blocks = iter([_block(_parsed(b"".join(texts), 1))]) if in_array else _blocks(texts)
    first = next(blocks)
    return RawTable(list(first), chain([first], blocks), typed=True, absent=nan)


def _blocks(texts: Iterator[bytes]) -> Iterator[Block]:
    before = 0
    for text in texts:
        lines = text.split(b"\n")[:-1]
        if rows := [_parsed(line, before + n) for n, line in enumerate(lines, 1) if line.strip()]:
            yield _block(rows)
        before += len(lines)


def _parsed(text: bytes, line: int) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        line += getattr(error, "lineno", 1) - 1
        raise NSVNError(f"line {line} is not JSON with one object for each row") from error


def _block(rows: list[Any]) -> Block:
    if not all(isinstance(row, dict) for row in rows):
        raise NSVNError("in JSON, each row must be an object")
    names = dict.fromkeys(chain.from_iterable(rows))
    within("columns", len(names))
    for last in list(rows[0])[-1:]:  # the default target, whatever keys later rows add
        names[last] = names.pop(last)
    return {name: column_of([row.get(name) for row in rows]) for name in names}
