"""The paper's trainable similarity."""

from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
from numpy.random import Generator

from nsvn_cli.arrays import Array
from nsvn_cli.models import tuning
from nsvn_cli.models.kernels.base import SUPPORTS, Kernel
from nsvn_cli.models.parameters import Backward, Gradient, Parameter
from nsvn_cli.settings import require_count


@dataclass(frozen=True, eq=False)
class MLP(Kernel):
    """tanh(b₁ + w₁·sigmoid(b₀ + w₀·(x, s))): the paper's similarity, which is not symmetric."""

    hidden: int = 3
    w0: Any = field(default=None, init=False)  # (2, hidden, columns): for x, then for s
    b0: Any = field(default=None, init=False)
    w1: Any = field(default=None, init=False)
    b1: Any = field(default=0.0, init=False)
    symmetric = False
    stored_fields = ("hidden", "w0", "b0", "w1", "b1")

    def __post_init__(self) -> None:
        require_count("hidden", self.hidden, 256)

    def start(self, X: Array, rng: Generator) -> Self:
        if self.w0 is not None:
            return self
        size = float(np.sqrt(np.vecdot(X, X).mean())) or 1
        w0 = rng.normal(0, 1 / size, (2, self.hidden, X.shape[1]))
        w1 = rng.normal(0, self.hidden**-0.5, self.hidden)
        return self.with_params({"w0": w0, "b0": np.zeros(self.hidden), "w1": w1})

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
                SUPPORTS: by_support.T @ self.w0[1],
            }

        return K, backward

    def declare(self, name: str, rows: int) -> Parameter:
        # Decay on α alone restrains nothing: the MLP's own weights would grow to make up for it.
        return Parameter(getattr(self, name), prior_strength=tuning.MLP_PRIOR / rows)
