"""Gaussian kernels, computed as one matrix product."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.random import Generator

from nsvn_cli.arrays import Array
from nsvn_cli.models.kernels.base import (
    INPUTS,
    SUPPORTS,
    Kernel,
    exponent_sum,
    median_distance,
    require_one_scale,
)
from nsvn_cli.models.parameters import Backward, Gradient


@dataclass(frozen=True)
class RBF(Kernel):
    """exp(−γ‖x − s‖²). Unless γ is given, 1/γ = σ² = width × the median squared distance."""

    width: float | None = None
    gamma: Any = None
    positive = ("gamma",)
    stored_fields = ("gamma",)

    def __post_init__(self) -> None:
        require_one_scale(width=self.width, gamma=self.gamma)

    def start(self, X: Array, rng: Generator) -> Self:
        gamma = self.gamma or 1 / ((self.width or 1) * median_distance(X, "sqeuclidean"))
        return replace(self, width=None, gamma=gamma)

    def __call__(self, X: Array, S: Array) -> Array:
        return self.bind(S)(X)

    def bind(self, S: Array) -> Callable[[Array], Array]:
        # Far from the origin, ‖x‖² − 2x·s + ‖s‖² would cancel, so S[0] is the origin.
        factor = np.sqrt(np.asarray(self.gamma, dtype=float))
        similarity = Gaussian().bind((S - S[0]) * factor)
        return lambda X: similarity((X - S[0]) * factor)

    def gradient(self, X: Array, S: Array, K: Array, G: Array) -> Gradient:
        GK = G * K
        toward = GK.T @ (X - S[0]) - GK.sum(axis=0)[:, None] * (S - S[0])
        return {"gamma": exponent_sum(GK, K) / self.gamma, SUPPORTS: 2 * self.gamma * toward}


@dataclass(frozen=True)
class Gaussian(Kernel):
    """exp(−‖z − c‖²), for use behind an embedding, which sets the scale."""

    #: Whether exp is taken in float32, which is several times faster. The exponent is still exact,
    #: so a row scores the same alone and in a batch.
    quick: bool = False
    stored_fields = ("quick",)

    def __call__(self, X: Array, S: Array) -> Array:
        return self.bind(S)(X)

    def bind(self, S: Array) -> Callable[[Array], Array]:
        centres = lift_centres(S)
        precision = np.float32 if self.quick else None
        return lambda X: _exp_of_product(lift_rows(X), centres, precision)

    def differentiate(self, X: Array, S: Array) -> tuple[Array, Backward]:
        rows, centres = lift_rows(X), lift_centres(S)
        K = _exp_of_product(rows, centres)

        def backward(G: Array) -> Gradient:
            GK = G * K
            by_centre, by_row = GK.T @ rows, GK @ centres.T  # the lifted columns hold GK's sums
            return {
                SUPPORTS: 2 * (by_centre[:, :-2] - by_centre[:, -1:] * S),
                INPUTS: by_row[:, :-2] + 2 * by_row[:, -2:-1] * X,
            }

        return K, backward


def lift_rows(Z: Array) -> Array:
    """[z, ‖z‖², 1]: against `lift_centres`, one matrix product gives every −‖z − c‖²."""
    lifted = np.empty((len(Z), Z.shape[1] + 2), Z.dtype)
    lifted[:, :-2] = Z
    lifted[:, -2] = np.vecdot(Z, Z)
    lifted[:, -1] = 1
    return lifted


def lift_centres(C: Array) -> Array:
    """[2c, −1, −‖c‖²] as columns."""
    lifted = np.empty((C.shape[1] + 2, len(C)), C.dtype)
    lifted[:-2] = 2 * C.T
    lifted[-2] = -1
    lifted[-1] = -np.vecdot(C, C)
    return lifted


def _exp_of_product(rows: Array, centres: Array, precision: type | None = None) -> Array:
    exponent = rows.dot(centres)
    exponent = exponent.astype(precision or exponent.dtype, copy=False)
    # Subnormal numbers would slow every later product. `clip` is the quicker on many values.
    if exponent.dtype == np.float32 and exponent.size > 8192:
        exponent.clip(-40, 80, out=exponent)
    elif exponent.dtype == np.float32:
        np.maximum(exponent, -40, out=exponent)
    return np.exp(exponent, out=exponent)
