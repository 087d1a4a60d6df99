"""The kernels of the paper and of the SVM literature."""

from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
from numpy.random import Generator

from nsvn_cli.errors import NSVNError, require_count, require_number, require_positive
from nsvn_cli.models.gaussian import Gaussian
from nsvn_cli.models.kernel import Backward, Gradient, Kernel
from nsvn_cli.tasks import Array, thinning


@dataclass(frozen=True)
class RBF(Gaussian):
    """exp(−γ‖x − s‖²). Unless γ is given, 1/γ = σ² = width × the median squared distance."""

    width: float | None = None
    gamma: Any = None
    positive = ("gamma",)

    def __post_init__(self) -> None:
        _require_one_scale(width=self.width, gamma=self.gamma)

    def start(self, X: Array, rng: Generator) -> Self:
        gamma = self.gamma or 1 / ((self.width or 1) * _median_distance(X, "sqeuclidean"))
        return replace(self, width=None, gamma=gamma)

    def embedding(self, S: Array) -> tuple[Array, Array, Array]:
        # Far from the origin, ‖x‖² − 2x·s + ‖s‖² would cancel.
        factor = np.sqrt(np.asarray(self.gamma, dtype=float))
        return S[0], factor, (S - S[0]) * factor

    def gradient(self, X: Array, S: Array, K: Array, G: Array) -> Gradient:
        GK = G * K
        toward = GK.T @ (X - S[0]) - GK.sum(axis=0)[:, None] * (S - S[0])
        return {"gamma": _exponent_sum(GK, K) / self.gamma, "supports": 2 * self.gamma * toward}


@dataclass(frozen=True)
class Histogram(Kernel):
    """exp(−‖x^¼ − s^¼‖₁ / σ). Unless σ is given, it is width × the median distance."""

    width: float | None = None
    sigma: Any = None
    power: float = 0.25
    positive = ("sigma",)

    def __post_init__(self) -> None:
        _require_one_scale(width=self.width, sigma=self.sigma)
        require_positive("power", self.power)

    def start(self, X: Array, rng: Generator) -> Self:
        sigma = self.sigma or (self.width or 1) * _median_distance(self._root(X), "cityblock")
        return replace(self, width=None, sigma=sigma)

    def __call__(self, X: Array, S: Array) -> Array:
        from scipy.spatial.distance import cdist

        return np.exp(cdist(self._root(X), self._root(S), "cityblock") / -self.sigma)

    def gradient(self, X: Array, S: Array, K: Array, G: Array) -> Gradient:
        # The supports stay where they are: the root has no slope at an empty bin.
        return {"sigma": -_exponent_sum(G * K, K) / self.sigma}

    def _root(self, X: Array) -> Array:
        if X.min() < 0:
            raise NSVNError(
                "the histogram kernel takes no negative inputs. "
                "In an experiment, give the dataset 'standardize: false'"
            )
        return X**self.power


@dataclass(frozen=True)
class Linear(Kernel):
    """x·s."""

    def __call__(self, X: Array, S: Array) -> Array:
        return X @ S.T

    def gradient(self, X: Array, S: Array, K: Array, G: Array) -> Gradient:
        return {"supports": G.T @ X}


@dataclass(frozen=True)
class Ridge(Kernel):
    """A profile of γ x·s + offset. Unless γ is given, it is 1 / the mean of ‖x‖²."""

    gamma: Any = None
    offset: Any = 0.0
    positive = ("gamma",)

    def __post_init__(self) -> None:
        _require_one_scale(gamma=self.gamma)
        require_number("offset", self.offset)

    def profile(self, u: Array) -> Array:
        raise NotImplementedError

    def slope(self, u: Array, K: Array) -> Array:
        raise NotImplementedError

    def start(self, X: Array, rng: Generator) -> Self:
        return replace(self, gamma=self.gamma or 1 / (float(np.vecdot(X, X).mean()) or 1))

    def __call__(self, X: Array, S: Array) -> Array:
        return self.profile(X @ (self.gamma * S.T) + self.offset)

    def gradient(self, X: Array, S: Array, K: Array, G: Array) -> Gradient:
        inner = G * self.slope(X @ (self.gamma * S.T) + self.offset, K)
        toward = inner.T @ X
        return {"gamma": np.vdot(toward, S), "offset": inner.sum(), "supports": self.gamma * toward}


@dataclass(frozen=True)
class Polynomial(Ridge):
    """(γ x·s + offset)^degree."""

    offset: Any = 1.0
    degree: int = 2

    def __post_init__(self) -> None:
        super().__post_init__()
        require_count("degree", self.degree, 20)

    def profile(self, u: Array) -> Array:
        return u * self._lower_power(u)

    def slope(self, u: Array, K: Array) -> Array:
        return self.degree * self._lower_power(u)

    def _lower_power(self, u: Array) -> Array:
        power = np.ones_like(u)
        for _ in range(self.degree - 1):  # ** is many times slower on negative numbers
            power *= u
        return power


@dataclass(frozen=True)
class Perceptron(Ridge):
    """tanh(γ x·s + offset)."""

    def profile(self, u: Array) -> Array:
        return np.tanh(u)

    def slope(self, u: Array, K: Array) -> Array:
        return 1 - K * K


@dataclass(frozen=True, eq=False)
class MLP(Kernel):
    """tanh(b₁ + w₁·sigmoid(b₀ + w₀·(x, s))): the paper's similarity, which is not symmetric."""

    hidden: int = 3
    w0: Any = field(default=None, init=False)  # (2, hidden, columns): for x, then for s
    b0: Any = field(default=None, init=False)
    w1: Any = field(default=None, init=False)
    b1: Any = field(default=0.0, init=False)
    symmetric = False

    def __post_init__(self) -> None:
        require_count("hidden", self.hidden, 256)

    def start(self, X: Array, rng: Generator) -> Self:
        if self.w0 is not None:
            return self
        size = float(np.sqrt(np.vecdot(X, X).mean())) or 1
        w0 = rng.normal(0, 1 / size, (2, self.hidden, X.shape[1]))
        w1 = rng.normal(0, self.hidden**-0.5, self.hidden)
        return self.holding({"w0": w0, "b0": np.zeros(self.hidden), "w1": w1})

    def __call__(self, X: Array, S: Array) -> Array:
        return self.differentiate(X, S)[0]

    def differentiate(self, X: Array, S: Array) -> tuple[Array, Backward]:
        # sigmoid(u) = (1 + tanh(u/2))/2, which cannot overflow
        of_rows, of_supports = self.w0[0] @ X.T / 2, (self.w0[1] @ S.T + self.b0[:, None]) / 2
        units = of_rows[:, :, None] + of_supports[:, None, :]  # (hidden, rows, supports)
        flat = np.tanh(units, out=units).reshape(self.hidden, -1)
        K = np.tanh(self.w1 / 2 @ flat + (self.b1 + self.w1.sum() / 2)).reshape(len(X), len(S))

        def backward(G: Array) -> Gradient:
            outer = G * (1 - K * K)
            inner = (1 - units * units) * outer
            by_row = inner @ np.ones(len(S)) * self.w1[:, None] / 4
            by_support = np.ones(len(X)) @ inner * self.w1[:, None] / 4
            return {
                "w0": np.stack([by_row @ X, by_support @ S]),
                "b0": by_support.sum(axis=1),
                "w1": (flat @ outer.ravel() + outer.sum()) / 2,
                "b1": outer.sum(),
                "supports": by_support.T @ self.w0[1],
            }

        return K, backward

    def pace(self, rows: int) -> dict[str, tuple[float, float]]:
        # Decay on α alone restrains nothing: the MLP's own weights would grow to make up for it.
        return dict.fromkeys(("w0", "b0", "w1", "b1"), (0.03, 1 / rows))


def _require_one_scale(**scales: float | None) -> None:
    given = {name: value for name, value in scales.items() if value is not None}
    if len(given) > 1:
        raise NSVNError(f"give {' or '.join(given)}, not both: each sets the kernel's width")
    for name, value in given.items():
        require_positive(name, value)


def _median_distance(X: Array, metric: str) -> float:
    """Over the pairs of unequal rows, among at most 1,000 rows."""
    from scipy.spatial.distance import pdist

    distances = pdist(X[thinning(len(X), 1000)], metric)
    return float(np.median(distances[distances > 0])) if distances.any() else 1.0


def _exponent_sum(weights: Array, K: Array) -> float:
    """Σ weights × log K, for a K that is an exponential."""
    return float(np.vdot(weights, np.log(np.maximum(K, 1e-300))))
