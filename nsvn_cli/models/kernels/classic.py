"""The paper's histogram kernel, and the dot-product kernels of the SVM literature."""

from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

import numpy as np
from numpy.random import Generator

from nsvn_cli.arrays import Array
from nsvn_cli.errors import NSVNError
from nsvn_cli.models.kernels.base import (
    SUPPORTS,
    Kernel,
    exponent_sum,
    median_distance,
    require_one_scale,
)
from nsvn_cli.models.parameters import Gradient
from nsvn_cli.settings import require_count, require_number, require_positive


@dataclass(frozen=True)
class Histogram(Kernel):
    """exp(−‖x^¼ − s^¼‖₁ / σ). Unless σ is given, it is width × the median distance."""

    width: float | None = None
    sigma: Any = None
    power: float = 0.25
    positive = ("sigma",)
    stored_fields = ("sigma", "power")

    def __post_init__(self) -> None:
        require_one_scale(width=self.width, sigma=self.sigma)
        require_positive("power", self.power)

    def start(self, X: Array, rng: Generator) -> Self:
        sigma = self.sigma or (self.width or 1) * median_distance(self._root(X), "cityblock")
        return replace(self, width=None, sigma=sigma)

    def __call__(self, X: Array, S: Array) -> Array:
        from scipy.spatial.distance import cdist

        return np.exp(cdist(self._root(X), self._root(S), "cityblock") / -self.sigma)

    def gradient(self, X: Array, S: Array, K: Array, G: Array) -> Gradient:
        # The supports stay where they are: the root has no slope at an empty bin.
        return {"sigma": -exponent_sum(G * K, K) / self.sigma}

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

    stored_fields = ()

    def __call__(self, X: Array, S: Array) -> Array:
        return X @ S.T

    def gradient(self, X: Array, S: Array, K: Array, G: Array) -> Gradient:
        return {SUPPORTS: G.T @ X}


@dataclass(frozen=True)
class DotProduct(Kernel):
    """A profile of γ x·s + offset. Unless γ is given, it is 1 / the mean of ‖x‖²."""

    gamma: Any = None
    offset: Any = 0.0
    positive = ("gamma",)
    stored_fields: ClassVar[tuple[str, ...]] = ("gamma", "offset")

    def __post_init__(self) -> None:
        require_one_scale(gamma=self.gamma)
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
        return {"gamma": np.vdot(toward, S), "offset": inner.sum(), SUPPORTS: self.gamma * toward}


@dataclass(frozen=True)
class Polynomial(DotProduct):
    """(γ x·s + offset)^degree."""

    offset: Any = 1.0
    degree: int = 2
    stored_fields = ("gamma", "offset", "degree")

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
class Perceptron(DotProduct):
    """tanh(γ x·s + offset)."""

    def profile(self, u: Array) -> Array:
        return np.tanh(u)

    def slope(self, u: Array, K: Array) -> Array:
        return 1 - K * K
