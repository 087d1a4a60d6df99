"""Settling what one cell cannot show: the decimal mark, and the order of day and month."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import islice

from nsvn_cli.errors import NSVNError
from nsvn_cli.tables.cells import Cells, texts
from nsvn_cli.tables.columns import Column, Date, Number
from nsvn_cli.tables.numbers import TWO_WAYS, readings
from nsvn_cli.tables.raw import ReadOptions

TELLING_ROWS = 10_000  # the first rows of a file, which settle it whatever the size of a block


def settled(
    columns: Sequence[Column], cells: Mapping[str, Cells], options: ReadOptions
) -> list[Column]:
    """Each column follows the user's option; else its own cells; else the file's other columns,
    where those depart from what was stored; else what was stored."""
    found = {column.name: column for column in columns}
    for kind in (Number, Date):
        option, own = kind.convention, [column for column in columns if type(column) is kind]
        if (given := getattr(options, option)) is None:
            shown = [column.evidence(cells[column.name]) for column in own]
        else:
            shown = [given] * len(own)
        new = {s for column, s in zip(own, shown) if s not in (None, getattr(column, option))}
        common = new.pop() if len(new) == 1 else None
        for column, setting in zip(own, shown):
            setting = common if setting is None else setting
            if setting not in (None, getattr(column, option)):
                found[column.name] = replace(column, **{option: setting})
    return list(found.values())


def refuse_doubtful_points(column: Column, cells: Cells, localised: bool) -> None:
    """With no known mark 1.250 is taken for a decimal, unless the file gives cause to doubt it."""
    if not isinstance(column, Number) or column.decimal is not None:
        return
    dotted = [
        text for text in islice(texts(cells, r"\d\.\d"), 200) if "." in text and readings(text)
    ]
    # No program writes one column of decimals both as 1.250 and as 950.
    padded = any(text.endswith("0") for text in dotted)
    whole = padded and any(
        map(re.compile(r"[1-9]\d*").fullmatch, texts(cells, r"^\s*[1-9]\d*\s*$"))
    )
    if dotted and (localised or whole):
        raise NSVNError(f"column {column.name!r}: {dotted[0]!r} {TWO_WAYS}")
