"""Training rows in a canonical form, so that a weight of 2 and a repeated row give one model."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from nsvn_cli.arrays import Array, blocks
from nsvn_cli.errors import NSVNError
from nsvn_cli.targets import Decision
from nsvn_cli.ties import recur_by_chance


@dataclass(frozen=True, eq=False)
class TrainingSet:
    X: Array
    targets: Array  # (rows, outputs)
    weights: Array  # they sum to 1
    indices: Array  # each row's number in the caller's data
    classes: Array | None  # None for regression

    def __len__(self) -> int:
        return len(self.X)

    def __getitem__(self, index: Array | slice) -> "TrainingSet":
        weights = self.weights[index]
        parts = self.X[index], self.targets[index], weights / weights.sum(), self.indices[index]
        return TrainingSet(*parts, self.classes)

    @property
    def regression(self) -> bool:
        return self.classes is None

    @property
    def y(self) -> Array:
        """Values, or class codes."""
        return Decision(self.classes)(self.targets)

    @property
    def base(self) -> Array:
        """The best constant scores: the mean, or the log-odds of the classes."""
        if self.regression:
            return self.weights @ self.targets
        share = np.clip(self.weights @ (self.targets > 0), 1e-12, 1 - 1e-12)
        return np.log(share / (1 - share) if len(share) == 1 else share)

    def inputs_at(self, indices: Array) -> Array:
        """The rows of X that have these numbers in the caller's data."""
        order = np.argsort(self.indices)
        return self.X[order[np.searchsorted(self.indices, indices, sorter=order)]]

    def sample(self, most: int, rng: Generator) -> Array:
        """The numbers of at most so many rows, at random."""
        return rng.choice(len(self), min(most, len(self)), replace=False)

    def every_class(self, most: int, rng: Generator) -> Array:
        """A sample that misses no class, however rare."""
        sample = self.sample(most, rng)
        return sample if self.regression else np.union1d(sample, np.unique(self.y, True)[1])


def distinct(X: Array, y: Array, weights: Array) -> tuple[Array, Array]:
    """The numbers of the distinct rows of positive weight, and the total weight of each.

    They come in order along a fixed direction. That order depends on neither the order nor the
    offset of the input, which a hash's would, and it costs one number a row.
    """
    kept = np.flatnonzero(weights)
    if not len(kept):
        raise NSVNError("every row has a weight of zero")
    if len(kept) < len(X):
        X, y, weights = X[kept], y[kept], weights[kept]
    low = X.min(axis=0).astype(float)
    span = X.max(axis=0) - low
    direction = np.random.default_rng(0).uniform(1, 2, len(low)) / np.where(span > 1e-300, span, 1)
    position = np.concatenate([((X[r] - low) * direction).sum(axis=1) for r in blocks(*X.shape)])
    order = np.lexsort((y, position))

    first = np.ones(len(X), bool)
    first[1:] = (np.diff(position[order]) != 0) | (np.diff(y[order]) != 0)
    tied = np.flatnonzero(~first)
    for r in blocks(len(tied), X.shape[1]):
        first[tied[r]] = (X[order[tied[r]]] != X[order[tied[r] - 1]]).any(axis=1)
    return kept[order[first]], np.add.reduceat(weights[order], np.flatnonzero(first))


def copies(X: Array, index: Array, counts: Array) -> Array:
    """How many times to train on each distinct row: once, unless rows recur by chance.

    New rows will then be repeats too, and holding out distinct rows would ask for guesses at cases
    that the model will have seen.
    """
    whole = counts.max() > 1.5 and np.abs(counts - counts.round()).max() < 1e-6
    if not (whole and recur_by_chance(X, index, counts)):
        return np.ones(len(index), int)
    return np.ceil(counts.round() * min(1, 50_000 / counts.round().sum())).astype(int)
