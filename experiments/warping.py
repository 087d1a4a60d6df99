"""Dynamic time warping (Sakoe and Chiba, 1978), from dtaidistance."""

from typing import Any

import numpy as np
from dtaidistance import dtw_ndim
from sklearn.neighbors import KNeighborsClassifier


def distances(A: list, B: list) -> Any:
    """Each series is a list of frames, and each frame a list of numbers."""
    series, block = (
        [np.array(own, float) for own in (*A, *B)],
        ((0, len(A)), (len(A), len(A) + len(B))),
    )
    found = dtw_ndim.distance_matrix(
        series, series[0].shape[1], block=block, compact=True, use_c=True
    )
    return np.reshape(found, (len(A), len(B)))


def likeness(A: list, B: list, width: float = 1) -> Any:
    """Warping is no metric, and this is not positive definite."""
    return np.exp(-((distances(A, B) / width) ** 2))


class Neighbours(KNeighborsClassifier):
    def fit(self, X: list, y: Any) -> "Neighbours":
        self.series_, self.metric = X, "precomputed"
        return super().fit(np.zeros((len(X), len(X))), y)

    def predict(self, X: list) -> Any:
        return super().predict(distances(X, self.series_))
