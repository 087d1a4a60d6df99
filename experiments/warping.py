"""Dynamic time warping (Sakoe and Chiba, 1978) from dtaidistance, and the nearest neighbours by
it."""

from typing import Any

import numpy as np
from dtaidistance import dtw_ndim
from sklearn.neighbors import KNeighborsClassifier

_KNOWN: dict[tuple[bytes, bytes], float] = {}  # so that a sweep over `width` warps each pair once


def distances(A: list, B: list) -> Any:
    """Each series is a list of frames, and each frame a list of numbers."""
    A, B = ([(own := np.array(series, float), own.tobytes()) for series in S] for S in (A, B))
    for a, i in A:
        for b, j in B:
            if (i, j) not in _KNOWN:
                _KNOWN[i, j] = _KNOWN[j, i] = dtw_ndim.distance_fast(a, b, use_pruning=False)
    return np.array([[_KNOWN[i, j] for _, j in B] for _, i in A])


def likeness(A: list, B: list, width: float = 1) -> Any:
    """Warping is no metric, and this is not positive definite."""
    return np.exp(-((distances(A, B) / width) ** 2))


class Neighbours(KNeighborsClassifier):
    def fit(self, X: list, y: Any) -> "Neighbours":
        self.series_, self.metric = X, "precomputed"
        return super().fit(np.zeros((len(X), len(X))), y)

    def predict(self, X: list) -> Any:
        return super().predict(distances(X, self.series_))
