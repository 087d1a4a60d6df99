"""A spreadsheet's last row of totals, which is no observation."""

import re
from collections.abc import Callable
from typing import Any

import numpy as np

from nsvn_cli.arrays import Array
from nsvn_cli.tables.cells import Block, Cells, height, texts
from nsvn_cli.tables.table import Table

Read = tuple[Table, Array | None, Any]
TOTALS_NOTE = "the last row was left out, because it holds totals"
_LABEL = (
    r"(?i)^\s*(grand |overall )?"
    r"(totals?|sum|summe|gesamt(summe|ergebnis)?|totaal|totale|合計|总计|итого|average|mean)\s*:?\s*$"
)


def without_totals(block: Block, describe: Callable[[Block], Read]) -> tuple[Read, bool]:
    """What `describe` makes of the rows, and whether a last row of totals was left out.

    It gives the inputs, any target that is a quantity, and whatever else its caller needs.
    """
    if not _ends_in_a_label(block) and not _ends_in_sums(*(found := describe(block))[:2]):
        return found, False
    return describe({name: cells[:-1] for name, cells in block.items()}), True


def ends_in_totals(block: Block, table: Table, target: Array | None) -> bool:
    return _ends_in_a_label(block) or _ends_in_sums(table, target)


def _ends_in_a_label(block: Block) -> bool:
    def labels(cells: Cells) -> bool:
        return any(re.match(_LABEL, text) for text in texts(cells, _LABEL))

    last = height(block) - 1
    return last > 2 and any(
        labels(cells[last:]) and not labels(cells[:last]) for cells in block.values()
    )


def _ends_in_sums(table: Table, target: Array | None) -> bool:
    """Whether two columns end in the sum of their cells, or the only one that ends in a number."""
    numbers = [own for column, own in zip(table.columns, table.values.T) if column.kind == "number"]
    numbers += [] if target is None else [target]
    filled = [column for column in numbers if len(column) > 8 and not np.isnan(column[-1])]
    sums = sum(
        abs(column[-1]) > 2 * np.fmax.reduce(np.abs(column[:100][:-1]))
        and np.isclose(column[-1], np.nansum(column[:-1]), rtol=1e-3, atol=0)
        for column in filled
    )
    return sums >= 2 or sums == len(filled) == 1
