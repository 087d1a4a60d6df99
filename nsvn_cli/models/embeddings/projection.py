"""The default's embedding: a learned linear map. It is ours, not the paper's."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
from numpy.random import Generator

from nsvn_cli.arrays import Array, thinning
from nsvn_cli.models import tuning
from nsvn_cli.models.embeddings.base import COLUMN_BYTES, Embedding
from nsvn_cli.models.embeddings.lookup import (
    attributed,
    covariance,
    indicators,
    lookup,
    marks_size,
    transposed,
)
from nsvn_cli.models.embeddings.scaling import SCALING_BYTES, Scaling
from nsvn_cli.models.parameters import Backward, Gradient, Parameter
from nsvn_cli.settings import require_count

_LEVEL = 2  # what a level counts for: the step that scaling gives a column of two values


@dataclass(frozen=True, eq=False)
class Projection(Embedding):
    """z = xW, with W = scale × diag(gain) × axes. A category has a row for each level.

    The three factors are regularised apart: the scale is free, the gains that select columns have a
    weak prior, and the axes have a strong one at the leading principal components.
    """

    rank: int = 48
    axes: Any = field(default=None, init=False)  # (columns, dimensions)
    gain: Any = field(default=None, init=False)
    scale: Any = field(default=1.0, init=False)
    levels: Any = field(default_factory=lambda: np.zeros(0, int), init=False)
    positive = ("gain", "scale")
    stored_fields = ("axes", "gain", "scale", "levels")

    def __post_init__(self) -> None:
        require_count("rank", self.rank, 1024)

    def scaling(self, X: Array, rows: Array) -> Scaling:
        return Scaling.learn(X, rows, len(self.levels))

    def start(self, X: Array, rng: Generator) -> Self:
        sample, numbers = X[thinning(len(X), 10_000)], X.shape[1] - len(self.levels)
        hot = _LEVEL * indicators(sample[:, numbers:], self.levels)
        rank = max(min(self.rank, tuning.MOST_PROJECTION_WEIGHTS // (numbers + hot.shape[1])), 1)
        axes = _principal_axes(sample[:, :numbers], hot, rank, rng)
        Z = sample[:, :numbers] @ axes[:numbers] + hot @ axes[numbers:]
        axes = (axes * np.sqrt(tuning.START_VARIANCE / (Z.var(axis=0).sum() or 1))).astype(X.dtype)
        return self.with_params({"axes": axes, "gain": np.ones(X.shape[1], X.dtype)})

    @property
    def owner(self) -> Array:
        numbers = np.ones(len(self.gain) - len(self.levels), int)
        return np.repeat(np.arange(len(self.gain)), np.append(numbers, self.levels))

    @property
    def weights(self) -> Array:
        return self.axes * self._factors()

    def with_weights(self, weights: Array) -> Self:
        plain = self.with_params({"gain": np.ones_like(self.gain), "scale": 1.0})
        return plain.with_params({"axes": weights / plain._factors()})

    def size(self, bits: int) -> int:
        numbers = len(self.gain) - len(self.levels)
        columns = COLUMN_BYTES * len(self.gain) + SCALING_BYTES * numbers + marks_size(self.levels)
        return self.axes.size * bits // 8 + columns

    def bind(self, dtype: np.dtype) -> Callable[[Array], Array]:
        W, numbers = self.weights.astype(dtype), len(self.gain) - len(self.levels)
        if not len(self.levels):
            return lambda X: X.dot(W)
        categories = lookup(W[numbers:], self.levels)
        return lambda X: X[:, :numbers].dot(W[:numbers]) + categories(X[:, numbers:])

    def differentiate(self, X: Array) -> tuple[Array, Backward]:
        factors, numbers = self._factors(), len(self.gain) - len(self.levels)
        W, dense = self.axes * factors, X[:, :numbers]
        hot = indicators(X[:, numbers:], self.levels) if len(self.levels) else None

        def backward(G: Array) -> Gradient:
            dW = dense.T @ G if hot is None else np.vstack([dense.T @ G, transposed(hot) @ G])
            stretch = np.vecdot(dW, W)
            stretch = stretch if hot is None else np.bincount(self.owner, stretch)
            return {
                "axes": dW * factors,
                "gain": stretch / self.gain,
                "scale": stretch.sum() / self.scale,
            }

        return (X @ W if hot is None else dense @ W[:numbers] + hot @ W[numbers:]), backward

    def attribute(self, X: Array, origin: Array, G: Array) -> Array:
        W, n = self.weights, len(self.gain) - len(self.levels)
        categories = attributed(W[n:], self.levels, X[:, n:], origin[:, n:], G)
        return np.hstack([(G @ W[:n].T) * (X - origin)[:, :n], categories])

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
        found, numbers = (
            Z @ np.linalg.pinv(self.weights.astype(float)),
            len(self.gain) - len(self.levels),
        )
        dense, *categories = np.split(found, numbers + np.cumsum(self.levels) - self.levels, axis=1)
        return np.column_stack([dense, *(own.argmax(axis=1) for own in categories)])

    def _factors(self) -> Array:
        factors = self.scale * self.gain
        if len(self.levels):
            numbers = len(factors) - len(self.levels)
            factors = np.append(factors[:numbers], _LEVEL * factors[numbers:].repeat(self.levels))
        return factors[:, None]


def _principal_axes(X: Array, hot: Any, most: int, rng: Generator) -> Array:
    """(columns, axes) of X beside the sparse `hot`. A constant column has no part in any axis."""
    from scipy.sparse import csc_array, hstack

    share = hot.mean(axis=0) if hot.shape[1] else np.zeros(0)
    used = np.flatnonzero(np.append(np.ptp(X, axis=0) > 0, (share > 0) & (share < _LEVEL)))
    if X.shape[1] + hot.shape[1] <= 1000:
        gram = covariance(X, hot, np.full(len(X), 1 / len(X), X.dtype)).astype(float)
        leading = np.linalg.eigh(gram[np.ix_(used, used)])[1][:, ::-1][:, :most]
    else:
        from sklearn.utils.extmath import randomized_svd

        centred = X - X.mean(axis=0)
        both = hstack([csc_array(centred), hot], "csc") if hot.shape[1] else centred
        leading = randomized_svd(both[:, used], most, random_state=int(rng.integers(2**31)))[2].T
    axes = np.zeros((X.shape[1] + hot.shape[1], max(leading.shape[1], 1)))
    axes[used, : leading.shape[1]] = leading
    return axes
