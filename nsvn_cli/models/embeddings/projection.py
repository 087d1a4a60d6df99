"""The default's embedding: a learned linear map. It is ours, not the paper's."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
from numpy.random import Generator

from nsvn_cli.arrays import Array, thinning
from nsvn_cli.models import tuning
from nsvn_cli.models.embeddings.base import Embedding
from nsvn_cli.models.embeddings.scaling import Scaling
from nsvn_cli.models.parameters import Backward, Gradient, Parameter
from nsvn_cli.settings import require_count


@dataclass(frozen=True, eq=False)
class Projection(Embedding):
    """z = xW, with W = scale × diag(gain) × axes.

    The three factors are regularised apart: the scale is free, the gains that select columns have a
    weak prior, and the axes have a strong one at the leading principal components.
    """

    rank: int = 48
    axes: Any = field(default=None, init=False)  # (columns, dimensions)
    gain: Any = field(default=None, init=False)
    scale: Any = field(default=1.0, init=False)
    positive = ("gain", "scale")
    stored_fields = ("axes", "gain", "scale")

    def __post_init__(self) -> None:
        require_count("rank", self.rank, 1024)

    def scaling(self, X: Array, rows: Array) -> Scaling:
        return Scaling.learn(X, rows)

    def start(self, X: Array, rng: Generator) -> Self:
        sample = X[thinning(len(X), 10_000)]
        axes = _principal_axes(sample, self.rank, rng)
        variance = float((sample @ axes).var(axis=0).sum()) or 1
        axes = (axes * np.sqrt(tuning.START_VARIANCE / variance)).astype(X.dtype)
        return self.with_params({"axes": axes, "gain": np.ones(X.shape[1], X.dtype)})

    @property
    def matrix(self) -> Array:
        return self.axes * (self.scale * self.gain)[:, None]

    def bind(self, dtype: np.dtype) -> Callable[[Array], Array]:
        W = self.matrix.astype(dtype)
        return lambda X: X.dot(W)

    def differentiate(self, X: Array) -> tuple[Array, Backward]:
        W = self.matrix

        def backward(G: Array) -> Gradient:
            dW = X.T @ G
            stretch = np.vecdot(dW, W)
            return {
                "axes": dW * (self.scale * self.gain)[:, None],
                "gain": stretch / self.gain,
                "scale": stretch.sum() / self.scale,
            }

        return X @ W, backward

    def declare(self, name: str, rows: int) -> Parameter:
        columns = len(self.axes)
        rate, prior = {
            "axes": (tuning.PROJECTION_RATE / columns, tuning.PROJECTION_PRIOR * columns / rows),
            "gain": (tuning.GAIN_RATE, tuning.GAIN_PRIOR / rows),
            "scale": (tuning.RATE, 0),
        }[name]
        return replace(super().declare(name, rows), learning_rate=rate, prior_strength=prior)

    def support_rate(self, Z: Array) -> float:
        return tuning.CENTRE_RATE / Z.shape[1] ** 0.5

    def invert(self, Z: Array) -> Array:
        return Z @ np.linalg.pinv(self.matrix.astype(float))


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
