"""The fitted model, f(x) = Σⱼ αⱼ K(embed(x), cⱼ) + b: the one place that computes a prediction."""

from collections.abc import Callable
from dataclasses import dataclass, fields
from functools import cached_property
from math import isfinite
from typing import Any

import numpy as np

from nsvn_cli.arrays import Array, blocks
from nsvn_cli.errors import NSVNError
from nsvn_cli.models.embeddings.base import Embedding
from nsvn_cli.models.embeddings.scaling import Scaling
from nsvn_cli.models.kernels.base import Kernel
from nsvn_cli.targets import Decision


@dataclass(frozen=True, eq=False)
class Network:
    """Takes a NumPy array of (rows, columns), with less checking than the estimators do."""

    embedding: Embedding
    kernel: Kernel
    supports: Array  # (m, dimensions), embedded
    alpha: Array  # (m, outputs)
    bias: Array  # (outputs,)
    decision: Decision
    scaling: Scaling | None = None  # before the embedding. Training rows have passed it already
    indices: Array | None = None  # the training rows that the supports are, unless they moved

    def scores(self, X: Array) -> Array:
        """f(x), (rows, outputs)."""
        if len(X) <= 256:
            return self._score_block(X)
        width = len(self.supports) + X.shape[1]
        return np.concatenate([self._score_block(X[rows]) for rows in blocks(len(X), width)])

    def predict(self, X: Array) -> Array:
        """The label or value of each row."""
        return self.decision.labels(self.scores(X))

    def proba(self, X: Array) -> Array:
        """Class probabilities, (rows, classes)."""
        return self.decision.proba(self.scores(X))

    @property
    def support_vectors(self) -> Array:
        """The supports in the units of the inputs."""
        located = self.embedding.invert(self.supports)
        return located if self.scaling is None else self.scaling.invert(located)

    def _score_block(self, X: Array) -> Array:
        if not len(self.supports):
            return np.tile(self.bias, (len(X), 1))
        scores = self.similarity(X if self.scaling is None else self.scaling(X)).dot(self.alpha)
        scores += self.bias
        if not isfinite(scores.item() if scores.size == 1 else scores.sum()):
            raise NSVNError("a score is not finite: an input is NaN, or too large for the kernel")
        return scores

    @cached_property
    def similarity(self) -> Callable[[Array], Array]:
        """The paper's Ψ: each scaled row's similarity to each support."""
        embed, kernel = self.embedding.bind(self.supports.dtype), self.kernel.bind(self.supports)
        return lambda X: kernel(embed(X))

    def __getstate__(self) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in fields(self)}
