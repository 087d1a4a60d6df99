"""Raw cells, as a format has them. Nothing here decides what they mean.

Arrow is imported only for cells that are Arrow's, so that arrays and dicts need NumPy alone.
"""

import datetime
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from decimal import Decimal
from itertools import compress
from typing import Any

import numpy as np

from nsvn_cli.arrays import Array
from nsvn_cli.errors import NSVNError

Cell = str | bool | int | float | datetime.datetime  # a gap is ""
Cells = Any  # one column: a NumPy array of any type, an Arrow ChunkedArray, or `Coded`
Block = dict[str, Cells]

EPOCH = datetime.datetime(1970, 1, 1)
_NESTED = list | dict | set | tuple | bytes | np.ndarray


class Unusable(NSVNError):
    """A column that holds no single values."""


@dataclass(frozen=True, eq=False)
class Coded:
    """A pandas Categorical's own form. The code −1 is a gap."""

    codes: Array
    values: list[Any]

    def __len__(self) -> int:
        return len(self.codes)

    def __getitem__(self, rows: slice) -> "Coded":
        return Coded(self.codes[rows], self.values)


def scalar(cell: Any) -> Cell:
    """Any library's cell as a plain one. Text loses its spaces, and times are in UTC."""
    if type(cell) is float or type(cell) is int:
        return cell if cell == cell else ""
    if type(cell) is str:
        return cell.strip()
    if isinstance(cell, np.generic):
        cell = cell.astype(cell.dtype.char + "8[us]") if cell.dtype.kind in "mM" else cell
        cell = cell.item()
    if isinstance(cell, _NESTED):
        raise Unusable(f"holding {type(cell).__name__}s, not single values")
    if cell is None or (cell == cell) is not True:  # NaN, and pandas' NA and NaT
        return ""
    if isinstance(cell, (bool, int, float)):
        return cell
    if isinstance(cell, datetime.datetime):
        return cell if (zone := cell.utcoffset()) is None else cell.replace(tzinfo=None) - zone
    if isinstance(cell, datetime.date):
        return datetime.datetime.combine(cell, datetime.time())
    if isinstance(cell, datetime.time):
        return scalar(datetime.datetime.combine(EPOCH, cell))
    if isinstance(cell, datetime.timedelta):
        return cell.total_seconds()
    return float(cell) if isinstance(cell, Decimal) else str(cell).strip()


def as_text(cell: Cell) -> str:
    """As typed, or as it would be typed."""
    if isinstance(cell, float) and cell.is_integer() and abs(cell) < 1e16:
        return str(int(cell))
    return str(cell).removesuffix(" 00:00:00") if isinstance(cell, datetime.datetime) else str(cell)


def column_of(cells: Sequence[Any]) -> Array:
    """Python's cells as a column, with their types."""
    kinds = set(map(type, cells))
    if float in kinds and kinds <= {float, type(None)}:
        return np.array(cells, float)
    return np.fromiter(cells, object, len(cells))


def distinct(cells: Cells) -> tuple[Array, list[Cell]]:
    """Each cell's code, and the cell of each code. Two codes may have equal cells."""
    if not isinstance(cells, np.ndarray):
        if isinstance(cells, Coded):
            codes, found = cells.codes.astype(np.intp) + 1, [None, *cells.values]
        else:
            codes, found = _arrow().distinct(cells)
        if not (used := np.bincount(codes, minlength=len(found)) > 0).all():
            codes, found = (np.cumsum(used) - 1)[codes], list(compress(found, used))
        return codes, list(map(scalar, found))
    if cells.dtype != object:
        values, codes = np.unique(cells, return_inverse=True)
        return codes, list(map(scalar, values))
    index: dict[tuple[type, Cell], int] = {}  # with the type, since True equals 1
    keys = ((type(cell), cell) for cell in map(scalar, cells))
    codes = np.fromiter((index.setdefault(key, len(index)) for key in keys), np.intp, len(cells))
    return codes, [cell for _, cell in index]


def texts(cells: Cells, pattern: str) -> Iterable[str]:
    """The cells that are text. Those without the pattern may be passed over, for speed."""
    if isinstance(cells, Coded):
        return texts(distinct(cells)[1], pattern)
    if not isinstance(cells, np.ndarray | list):
        return _arrow().texts(cells, pattern)
    typed = isinstance(cells, np.ndarray) and cells.dtype.kind not in "OUT"
    return () if typed else (cell.strip() for cell in cells if isinstance(cell, str))


def plain_numbers(cells: Cells, decimal: str | None, gaps: frozenset[str]) -> Array | None:
    """All at once, if every cell is a typed number, a bare one or a gap. It may be a view."""
    if not isinstance(cells, np.ndarray):
        return None if isinstance(cells, Coded) else _arrow().plain_numbers(cells, decimal, gaps)
    return cells.astype(float, copy=False) if cells.dtype.kind in "fiu" else None


def plain_instants(cells: Cells) -> Array | None:
    """Seconds since 1970 all at once, if every cell is a typed time or in ISO's form."""
    if not isinstance(cells, np.ndarray):
        return None if isinstance(cells, Coded) else _arrow().plain_instants(cells)
    if cells.dtype.kind != "M":
        return None
    return (cells.astype("M8[us]") - np.datetime64(EPOCH)) / np.timedelta64(1, "s")


def height(block: Block) -> int:
    return len(next(iter(block.values()), ()))


def joined(parts: list[Cells]) -> Cells:
    if len(parts) == 1:
        return parts[0]
    if not isinstance(parts[0], np.ndarray):
        return _arrow().joined(parts)
    return np.concatenate(parts)


def _arrow() -> Any:
    from nsvn_cli.tables import arrow

    return arrow
