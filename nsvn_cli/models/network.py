"""The fitted model, f(x) = Σⱼ αⱼ K(embed(x), cⱼ) + b: the one place that computes a prediction."""

from collections.abc import Callable
from dataclasses import dataclass, field, fields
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

FEWEST_BITS = {"embedding": 8, "supports": 8, "alpha": 8}
FIXED_BYTES = 64  # the weights' scales, the threshold, and the numbers in the formula itself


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
    bits: dict[str, int] = field(default_factory=dict)  # of the weights that were rounded

    def scores(self, X: Array) -> Array:
        """f(x), (rows, outputs)."""
        if len(X) <= 256:
            return self._score_block(X)
        width = len(self.supports) + X.shape[1] + len(getattr(self.embedding, "knots", ()))
        parts = blocks(len(X), width, cells=2**18, least=128)
        return np.concatenate([self._score_block(X[rows]) for rows in parts])

    def predict(self, X: Array) -> Array:
        """The label or value of each row."""
        return self.decision.labels(self.scores(X))

    def proba(self, X: Array) -> Array:
        """Class probabilities, (rows, classes)."""
        return self.decision.proba(self.scores(X))

    @property
    def size(self) -> int:
        """The bytes of constant data that a prediction needs, with 4 for an unrounded weight."""
        size = 4 * self.bias.size + 8 * (self.decision.classes is None)  # with the target's range
        if not len(self.supports):
            return size
        bits = {name: self.bits.get(name, 32) for name in FEWEST_BITS}
        stored = (getattr(self.kernel, name) for name in self.kernel.stored_fields or ())
        own = sum(np.size(value) for value in stored if not isinstance(value, bool))
        weights = self.supports.size * bits["supports"] + self.alpha.size * bits["alpha"]
        return (
            size
            + FIXED_BYTES
            + weights // 8
            + 4 * int(own)
            + self.embedding.size(bits["embedding"])
        )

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
        return {own.name: getattr(self, own.name) for own in fields(self)}
