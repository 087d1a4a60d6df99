"""NumPy arrays: their type, and ways to take part of a large one."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]


def blocks(rows: int, width: int, cells: int = 2**16, least: int = 256) -> Iterator[slice]:
    """Slices of rows, each small enough that its block of this width stays in the CPU's cache."""
    step = max(least, cells // max(width, 1))
    return (slice(start, start + step) for start in range(0, rows, step))


def thinning(rows: int, most: int) -> slice:
    """At most so many rows, evenly spaced: a sample that takes no random draw."""
    return slice(None, None, -(-rows // most) or 1)


def varying(low: Array, high: Array) -> Array:
    """Which columns hold more than one value, beyond rounding, given their extremes."""
    return high - low > 4 * np.finfo(float).eps * np.maximum(np.abs(low), np.abs(high))
