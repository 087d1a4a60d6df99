"""The default kernel: an RBF in a learned metric. It is ours, not the paper's."""

from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
from numpy.random import Generator

from nsvn_cli.errors import require_count
from nsvn_cli.models.gaussian import Gaussian, bell, lift_centres, lift_rows
from nsvn_cli.models.kernel import Backward, Gradient
from nsvn_cli.tasks import Array, thinning


@dataclass(frozen=True, eq=False)
class Metric(Gaussian):
    """exp(−‖(x − s)W‖²), with W = scale × diag(gain) × projection.

    The three factors are regularised apart: the scale is free, the gains that select columns are
    held loosely, and the projection is held firmly at the leading principal components.
    """

    rank: int = 48
    projection: Any = field(default=None, init=False)  # (columns, rank)
    gain: Any = field(default=None, init=False)
    scale: Any = field(default=1.0, init=False)
    # Whether a support is any point c of the projected space, in place of sW.
    free: bool = field(default=False, init=False)
    positive = ("gain", "scale")
    scaled = True

    def __post_init__(self) -> None:
        require_count("rank", self.rank, 1024)

    def start(self, X: Array, rng: Generator) -> Self:
        if self.projection is not None:
            return self
        sample = X[thinning(len(X), 10_000)]
        axes = _principal_axes(sample, self.rank, rng)
        variance = float((sample @ axes).var(axis=0).sum()) or 1
        projection = (axes * np.sqrt(0.5 / variance)).astype(X.dtype)
        return self.holding({"projection": projection, "gain": np.ones(X.shape[1], X.dtype)})

    def embedding(self, S: Array) -> tuple[None, Array, Array]:
        W = self._map().astype(S.dtype)
        return None, W, S if self.free else S @ W

    def differentiate(self, X: Array, S: Array) -> tuple[Array, Backward]:
        W = self._map()
        Z, C = X @ W, S if self.free else S @ W
        rows, centres = lift_rows(Z), lift_centres(C)
        K = bell(rows, centres)

        def backward(G: Array) -> Gradient:
            GK = G * K
            by_centre, by_row = GK.T @ rows, GK @ centres.T  # the lifted columns hold GK's sums
            dC = 2 * (by_centre[:, :-2] - by_centre[:, -1:] * C)
            dW = X.T @ (by_row[:, :-2] + 2 * by_row[:, -2:-1] * Z)
            if not self.free:
                dW += S.T @ dC
            stretch = np.vecdot(dW, W)
            return {
                "projection": dW * (self.scale * self.gain)[:, None],
                "gain": stretch / self.gain,
                "scale": stretch.sum() / self.scale,
                "supports": dC if self.free else dC @ W.T,
            }

        return K, backward

    def pace(self, rows: int) -> dict[str, tuple[float, float]]:
        columns, rank = self.projection.shape
        return {
            "projection": (0.05 / columns, 600 * columns / rows),
            "gain": (0.02, 3 / rows),
            "scale": (0.03, 0),
            "supports": (0.1 / rank**0.5, 0),
        }

    def freed(self) -> Self:
        return self.holding({"free": True})

    def place(self, X: Array) -> Array:
        return X @ self._map() if self.free else X

    def locate(self, S: Array) -> Array:
        return S @ np.linalg.pinv(self._map().astype(float)) if self.free else S

    def _map(self) -> Array:
        return self.projection * (self.scale * self.gain)[:, None]


def _principal_axes(X: Array, most: int, rng: Generator) -> Array:
    """(columns, axes). A constant column has no part in any axis."""
    used = np.flatnonzero(np.ptp(X, axis=0) > 0)
    centred = X[:, used] - X[:, used].mean(axis=0)
    if len(used) <= 1000:
        leading = np.linalg.eigh((centred.T @ centred).astype(float))[1][:, ::-1][:, :most]
    else:
        from sklearn.utils.extmath import randomized_svd

        leading = randomized_svd(centred, most, random_state=int(rng.integers(2**31)))[2].T
    axes = np.zeros((X.shape[1], max(leading.shape[1], 1)))
    axes[used, : leading.shape[1]] = leading
    return axes
