"""Later data, read by the descriptions of the training data."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain

import numpy as np

from nsvn_cli.errors import NSVNError, listing
from nsvn_cli.tables.cells import Block, height
from nsvn_cli.tables.columns import Column
from nsvn_cli.tables.conventions import TELLING_ROWS, refuse_doubtful_points, settled
from nsvn_cli.tables.raw import RawTable, ReadOptions
from nsvn_cli.tables.table import Schema, Table
from nsvn_cli.tables.threads import each


def matched(
    raw: RawTable, schema: Schema, columns: Sequence[Column], options: ReadOptions
) -> Iterator[tuple[Block, Table, Column | None]]:
    """Each block under the schema's names, its inputs, and how to read its target if it has one."""
    wanted = [column.name for column in columns]
    blocks = _renamed(raw, schema, wanted)
    first: list[Block] = []
    while sum(map(height, first)) < min(TELLING_ROWS, 2**23 // len(wanted)):
        if (block := next(blocks, None)) is None:
            break
        first.append(block)
    if not first:
        return
    start = raw.join(first)
    target = [schema.target] if schema.target and schema.target.name in start else []
    own = [*columns, *target]
    if options.missing:
        own = [replace(column, missing=(*column.missing, *options.missing)) for column in own]
    telling = {c.name: start[c.name][: min(TELLING_ROWS, 2**23 // len(wanted))] for c in own}
    own = settled(own, telling, options)
    for column in own[: len(columns)]:
        refuse_doubtful_points(column, telling[column.name], raw.localised)

    before = 0
    del first, telling
    for block in chain([start], blocks):
        rows = height(block)
        values = each(lambda c: c.read(block[c.name], before), own[: len(columns)], rows)  # noqa: B023
        yield block, Table(columns, np.array(values).T), own[-1] if target else None
        before += rows


def _renamed(raw: RawTable, schema: Schema, wanted: list[str]) -> Iterator[Block]:
    """By name, or by position without a header."""
    names, known = [*raw.names, *raw.index], set(schema.names)
    if raw.numbered:
        if not all(name.isdigit() for name in wanted):
            raise NSVNError("this is a LIBSVM file, but the training data had named columns")
        return (_with_zeros(raw, block, known, wanted) for block in raw.blocks)
    if not raw.named or not (schema.named or set(wanted) <= set(names)):
        fitting = [own for own in (schema.names, schema.inputs) if len(own) == len(raw.names)]
        if not fitting:
            raise NSVNError(
                f"without names to match, its {len(raw.names)} columns must be the training data's "
                f"{len(schema.inputs)}, with or without the target"
            )
        new = fitting[0]
    else:  # a name in another letter case will do, where that is unambiguous
        lacking = {name.casefold(): name for name in known.difference(names)}
        folded = Counter(name.casefold() for name in known.union(names))
        new = [lacking.get(n.casefold(), n) if folded[n.casefold()] == 2 else n for n in names]
    old = dict(zip(new, names))
    if absent := [name for name in wanted if name not in old]:
        raise NSVNError(f"missing columns: {listing(absent)}. The data has: {listing(new)}")
    for name in wanted:
        if old[name] in raw.unusable:
            raise NSVNError(f"column {name!r} is {raw.unusable[old[name]]}")
    return ({name: raw.cells(block, own) for name, own in old.items()} for block in raw.blocks)


def _with_zeros(raw: RawTable, block: Block, known: set[str], wanted: list[str]) -> Block:
    if "0" in block and "0" not in known:
        raise NSVNError("its indices start from 0, but those of the training data start from 1")
    return {name: raw.cells(block, name) for name in wanted} | block
