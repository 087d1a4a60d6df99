"""What every file format is read into: named columns of raw cells, block by block."""

from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from nsvn_cli.arrays import Array
from nsvn_cli.errors import NSVNError
from nsvn_cli.tables.limits import within

Block = dict[str, "pa.ChunkedArray | Array"]  # Arrow cells as the file has them, or numbers


@dataclass(frozen=True)
class RawTable:
    names: list[str]
    #: Given the columns that will be read as numbers, which a format may convert as it goes.
    blocks: Callable[[Collection[str]], Iterator[Block]]
    named: bool = True
    label: str | None = None  # the format's own target
    nominal: frozenset[str] = frozenset()  # columns that the format declares to be categories
    numeric: frozenset[str] = frozenset()  # columns that begin with nothing but plain numbers
    sparse: bool = False  # blocks hold further columns, and one that a block lacks is zero there
    semicolons: bool = False  # the mark of a locale that may write a thousand as 1.000

    def __post_init__(self) -> None:
        within("columns", len(self.names))
        seen: set[str] = set()
        for name in self.names:
            if name in seen:
                raise NSVNError(f"two columns are named {name!r}: rename one, or set 'header'")
            seen.add(name)


def height(block: Block) -> int:
    return len(next(iter(block.values())))


# Arrow's own conversions import pandas wherever it is installed, which takes longer than all the
# rest of `nsvn predict`. These two go through the buffers.


def to_numpy(cells: "pa.Array | pa.ChunkedArray", out: Array | None = None) -> Array:
    """For numbers or truth values, with no nulls."""
    if cells.type == pa.bool_():
        return to_numpy(cells.cast(pa.uint8())).view(bool)
    chunks = cells.chunks if isinstance(cells, pa.ChunkedArray) else [cells]
    parts = [np.from_dlpack(chunk) for chunk in chunks if len(chunk)]
    return np.concatenate(parts or [np.zeros(0, np.uint8)], out=out)


def to_arrow(texts: list[str]) -> pa.Array:
    encoded = [text.encode() for text in texts]
    offsets = np.cumsum([0, *map(len, encoded)], dtype=np.int32)
    buffers = [None, pa.py_buffer(offsets), pa.py_buffer(b"".join(encoded))]
    return pa.Array.from_buffers(pa.string(), len(texts), buffers)
