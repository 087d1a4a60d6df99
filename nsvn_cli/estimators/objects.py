"""X as a matrix of similarities, or as a list of any objects with a function that compares them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.sparse import issparse
from sklearn.utils import check_array

from nsvn_cli.arrays import Array
from nsvn_cli.errors import NSVNError
from nsvn_cli.estimators.inputs import dense
from nsvn_cli.models.kernels.base import Fixed
from nsvn_cli.models.kernels.objects import Computed, Matrix, Numbered, Precomputed, numbers
from nsvn_cli.models.parts import make_similarity
from nsvn_cli.tables.frames import is_frame


@dataclass(frozen=True, eq=False)
class Objects:
    """The training objects and any validation objects, as the rows that stand for them."""

    kernel: Numbered
    items: Sequence[Any] | Array
    X: Array
    X_val: Array | None


def objects_in(kernel: Any, X: Any, X_val: Any) -> Objects | None:
    """None if X is a table."""
    kernel, held = make_similarity(kernel, "metric")[1], [] if X_val is None else [X_val]
    if isinstance(kernel, Precomputed):
        K, *held = (dense(check_array(own, "csr", input_name="X")) for own in (X, *held))
        if K.shape[0] != K.shape[1] or any(own.shape[1] != len(K) for own in held):
            shapes = " and ".join(str(own.shape) for own in (K, *held))
            raise NSVNError(
                "a precomputed matrix has a column for each training row, so it is square in fit. "
                f"Got {shapes}"
            )
        every = np.vstack([K, *held]) if held else K
        rows = numbers(len(every))
        return Objects(Matrix(every), K, rows[: len(K)], rows[len(K) :] if held else None)
    if not isinstance(kernel, Fixed) or _is_table(X):
        return None
    items = [item for own in (X, *held) for item in listed(own)]
    first: dict[Any, int] = {}  # equal texts are one object, as equal rows are one row
    keys = (item if isinstance(item, str | bytes) else id(item) for item in items)
    rows = np.array([first.setdefault(key, i) for i, key in enumerate(keys)], float)[:, None]
    return Objects(Computed(kernel, items), items, rows[: len(X)], rows[len(X) :] if held else None)


def listed(X: Any) -> list[Any]:
    if isinstance(X, str | bytes | Mapping) or is_frame(X) or not hasattr(X, "__len__"):
        raise NSVNError(f"X must be a list of objects, not one {type(X).__name__}")
    if not len(X):
        raise NSVNError("X holds no objects")
    return list(X)


def _is_table(X: Any) -> bool:
    """A frame, or rows of numbers that all have one length."""
    if is_frame(X) or issparse(X):
        return True
    if hasattr(X, "dtype") and X.dtype != object and hasattr(X, "ndim"):
        return X.ndim == 2 and np.asarray(X).dtype.kind in "biuf"
    rows = listed(X if hasattr(X, "__len__") else np.asarray(X))
    return (
        all(isinstance(row, list | tuple | np.ndarray) for row in rows)
        and len(set(map(len, rows))) == 1
        and all(isinstance(cell, int | float | np.number | None) for cell in rows[0])
    )
