"""The fitted model, f(x) = Σⱼ αⱼ K(x, sⱼ) + b: the one place that computes a prediction."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, fields
from functools import cached_property
from math import isfinite
from typing import Any

import numpy as np

from nsvn_cli.errors import NSVNError
from nsvn_cli.models.kernel import Kernel
from nsvn_cli.models.scaling import Scaling
from nsvn_cli.tasks import Array, decide, probabilities


def blocks(rows: int, width: int, cells: int = 2**16) -> Iterator[slice]:
    """Slices of rows, each small enough that its block of this width stays in the CPU's cache."""
    step = max(256, cells // max(width, 1))
    return (slice(start, start + step) for start in range(0, rows, step))


@dataclass(frozen=True, eq=False)
class Network:
    """Takes a NumPy array of (rows, columns), with less checking than the estimators do."""

    kernel: Kernel
    supports: Array  # one row each, as the kernel places them
    alpha: Array  # (supports, outputs)
    bias: Array  # (outputs,)
    scaling: Scaling | None = None
    classes: Array | None = None  # None for regression
    odds: float = 1.0  # scores × odds are log-odds
    origin: Array | None = None  # the training rows that the supports are, unless they moved

    def scores(self, X: Array) -> Array:
        """f(x), (rows, outputs)."""
        if len(X) <= 256:
            return self._score_block(X)
        width = len(self.supports) + X.shape[1]
        return np.concatenate([self._score_block(X[rows]) for rows in blocks(len(X), width)])

    def decide(self, X: Array) -> Array:
        """The class code or value of each row."""
        return self.scores(X)[:, 0] if self.classes is None else decide(self.scores(X))

    def predict(self, X: Array) -> Array:
        """The label or value of each row."""
        return self.decide(X) if self.classes is None else self.classes[self.decide(X)]

    def proba(self, X: Array) -> Array:
        """Class probabilities, (rows, classes)."""
        return probabilities(self.scores(X) * self.odds)

    @property
    def support_vectors(self) -> Array:
        """The supports in the units of the inputs."""
        located = self.kernel.locate(self.supports)
        return located if self.scaling is None else self.scaling.invert(located)

    def _score_block(self, X: Array) -> Array:
        if not len(self.supports):
            return np.tile(self.bias, (len(X), 1))
        scores = self._similarity(X if self.scaling is None else self.scaling(X)).dot(self.alpha)
        scores += self.bias
        if not isfinite(scores.item() if scores.size == 1 else scores.sum()):
            raise NSVNError("a score is not finite: an input is NaN, or too large for the kernel")
        return scores

    @cached_property
    def _similarity(self) -> Callable[[Array], Array]:
        return self.kernel.against(self.supports)

    def __getstate__(self) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in fields(self)}
