"""Which columns a model can learn from, and what the training rows show of each."""

import re
from collections.abc import Collection
from dataclasses import replace

import numpy as np

from nsvn_cli.arrays import Array, thinning, varying
from nsvn_cli.tables.columns import Category, Column, Date, Quantity
from nsvn_cli.tables.dates import cycles_in
from nsvn_cli.tables.limits import MAX_CATEGORIES
from nsvn_cli.tables.table import Table

FREE_TEXT = "an id or free text"
ID_NAME = re.compile(r"(?i:(^|[\W_])(id|uid|index|idx|row ?(num(ber)?|no)?)$|^id[\W_])|[a-z]I[dD]$")
_TIME_NAME = re.compile(
    r"(?i)(^|[\W_])(year|yr|date|time(stamp)?|month|week|day|hour|age)s?($|[\W_])"
)
# Whole numbers that are times: years, dates as 20240131, and seconds to nanoseconds since 1970.
_TIMES = [(1500, 2200), (19e6, 21e6), *((9e8 * 1000**k, 2.2e9 * 1000**k) for k in range(4))]


def fitted(table: Table) -> list[Column]:
    """The descriptions, with each quantity's range and fill, and the commonest categories."""
    X, columns = table.values, []
    low, high = np.fmin.reduce(X, axis=0).tolist(), np.fmax.reduce(X, axis=0).tolist()
    gaps = np.isnan(X.min(axis=0)).tolist()
    sample = np.sort(X[thinning(len(X), max(1000, min(10_000, 2**20 // max(len(low), 1))))], axis=0)
    median = sample[(~np.isnan(sample)).sum(axis=0) // 2, np.arange(len(low))]
    fill = np.nan_to_num(np.where(np.isnan(median), low, median)).tolist()
    for j, column in enumerate(table.columns):
        if isinstance(column, Category):
            counts = _counts(column, X[:, j])
            kept = np.sort(
                np.argsort(-counts, kind="stable")[: min(MAX_CATEGORIES, (counts > 0).sum())]
            )
            column = replace(column, values=tuple(column.values[code] for code in kept))
        elif isinstance(column, Quantity) and not np.isnan(low[j]):
            column = replace(column, fill=fill[j], flagged=gaps[j], low=low[j], high=high[j])
            if isinstance(column, Date):
                column = replace(column, cycles=cycles_in(X[~np.isnan(X[:, j]), j]))
        elif isinstance(column, Quantity):
            column = replace(column, fill=0.0, low=0.0, high=0.0)
        columns.append(column)
    return columns


def useless(
    table: Table, columns: list[Column], file_rows: int, forced: Collection[str]
) -> dict[str, str]:
    """The columns to leave out, with the reason. No `forced` one is taken for an id."""
    found = {}
    for own, column, values in zip(table.columns, columns, table.values.T):
        if isinstance(own, Category):
            counts = _counts(own, values)
            filled = len(values) - (counts[own.values.index("")] if "" in own.values else 0)
            constant = bool(np.count_nonzero(counts) < 2)
            named = np.count_nonzero(counts) > max(filled / 2, min(10, 0.9 * len(values)))
            why = FREE_TEXT if named else None
        else:
            assert isinstance(column, Quantity)
            constant = not (column.flagged or varying(*np.array([column.low, column.high])))
            why = "an id or row number" if _is_id(column, values, file_rows) else None
        if constant or (why and column.name not in forced):
            found[column.name] = "constant" if constant else str(why)
    return found


def _counts(column: Category, codes: Array) -> Array:
    return np.bincount(codes[codes >= 0].astype(int), minlength=len(column.values))


def _is_id(column: Quantity, values: Array, file_rows: int) -> bool:
    """`values` are in file order. An id is whole, and has about as many values as rows."""
    span = column.high - column.low + 1
    if column.kind == "date" or len(values) < 10 or span < len(values) / 2:
        return False
    if (values[:50] % 1 != 0).any() or (values % 1 != 0).any():
        return False
    distinct = len(np.unique(values)) / len(values)
    if ID_NAME.search(column.name):
        return distinct > 0.5
    if _TIME_NAME.search(column.name) or any(
        a <= column.low and column.high <= b for a, b in _TIMES
    ):
        return False
    rising = abs(np.sign(np.diff(values)).mean())
    # Serial numbers with holes rise steadily and have one length. A sorted measurement bends.
    line = np.linspace(values[0], values[-1], len(values))
    serial = (
        rising == 1 and len(str(column.low)) == len(str(column.high)) and span <= 1000 * file_rows
    )
    serial = serial and np.abs(values - line).max() < 0.1 * span
    counting = span <= 1.05 * file_rows or (span <= 10 * file_rows and rising > 0.95)
    return bool(distinct > 0.9 and (counting or serial))
