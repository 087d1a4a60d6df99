"""Columns side by side on several cores. Arrow and NumPy release the GIL."""

import os
from collections.abc import Callable, Iterable
from typing import Any


def each(function: Callable[[Any], Any], columns: Iterable[Any], rows: int) -> list[Any]:
    if rows < 20_000:
        return list(map(function, columns))
    from concurrent.futures import ThreadPoolExecutor

    with ThreadPoolExecutor(min(os.cpu_count() or 1, 8)) as pool:
        return list(pool.map(function, columns))
