"""Small steps gain nothing from threads, and on a busy machine they wait for each other at every
one. Two fits side by side then take ten times as long."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import Any

import numpy as np

from nsvn_cli.arrays import Array


def one_thread(library: str, small: bool) -> Any:
    """A context for "blas" or "openmp", which must be loaded already."""
    return _pools(library).limit(limits=1 if small else None)


def in_parts(function: Callable[[Array], Array], X: Array) -> list[Array]:
    """A part of the rows for each thread that OpenMP may have. These threads never meet."""

    def alone(part: Array) -> Array:
        with one_thread("openmp", True):
            return function(part)

    allowed = min((pool["num_threads"] for pool in _pools("openmp").info()), default=1)
    with ThreadPoolExecutor(count := min(allowed, 1 + len(X) // 2000)) as pool:
        return list(pool.map(alone, np.array_split(X, count)))


@cache
def _pools(library: str) -> Any:
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController().select(user_api=library)
