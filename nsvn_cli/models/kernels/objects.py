"""Similarities of anything. A model trains on the objects' numbers, and predicts from its
supports' columns of the matrix, so nothing else needs to know what an object is."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
from numpy.random import Generator

from nsvn_cli.arrays import Array
from nsvn_cli.errors import NSVNError
from nsvn_cli.models.kernels.base import Fixed, Kernel

PRECOMPUTED = "precomputed"
_REMEMBERED_CELLS = 2**26


def numbers(count: int) -> Array:
    """The rows that stand for so many objects."""
    return np.arange(count, dtype=float)[:, None]


class Numbered(Kernel):
    """K(x, s) where each row holds only an object's number."""


@dataclass(frozen=True, eq=False)
class Matrix(Numbered):
    """K[x, s], which need be neither symmetric nor positive definite."""

    K: Array

    def __call__(self, X: Array, S: Array) -> Array:
        return self.K[np.ix_(X[:, 0].astype(int), S[:, 0].astype(int))].astype(float, copy=False)


@dataclass(eq=False)
class Computed(Numbered):
    """A function of two lists of objects. It is asked only for the values that are needed."""

    function: Fixed
    objects: Sequence[Any]
    calls: int = 0  # the values that it has computed
    columns: dict[int, Array] = field(default_factory=dict)  # by support; NaN is not yet known

    def __call__(self, X: Array, S: Array) -> Array:
        (rows, by_row), (supports, by_support) = (
            np.unique(own[:, 0].astype(int), return_inverse=True) for own in (X, S)
        )
        K = np.full((len(supports), len(rows)), np.nan)
        for j, support in enumerate(supports):
            if support in self.columns:
                K[j] = self.columns[support][rows]
        lacking: dict[bytes, list[int]] = {}  # supports that lack the same rows share a call
        for j, unknown in enumerate(np.isnan(K)):
            if unknown.any():
                lacking.setdefault(unknown.tobytes(), []).append(j)
        for unknown, group in lacking.items():
            some = np.flatnonzero(np.frombuffer(unknown, bool))
            K[np.ix_(np.array(group), some)] = self._compute(rows[some], supports[group]).T
        return K[np.ix_(by_support, by_row)].T

    def _compute(self, rows: Array, supports: Array) -> Array:
        K = similarities(
            self.function, *([self.objects[i] for i in own] for own in (rows, supports))
        )
        self.calls += K.size
        for support, values in zip(supports, K.T):
            room = len(self.columns) * len(self.objects) < _REMEMBERED_CELLS
            if room and support not in self.columns:
                self.columns[support] = np.full(len(self.objects), np.nan)
            if support in self.columns:
                self.columns[support][rows] = values
        return K


def similarities(function: Fixed, objects: Any, supports: Any) -> Array:
    if not np.isfinite(K := function(objects, supports)).all():
        row, support = np.argwhere(~np.isfinite(K))[0]
        pair = f"{objects[row]!r:.60} to {supports[support]!r:.60}"
        raise NSVNError(f"the similarity of {pair} is {K[row, support]}")
    return K


@dataclass(frozen=True)
class Precomputed(Kernel):
    """A fitted model's: each row holds its similarities to the supports, which have no columns."""

    stored_fields = ()

    def start(self, X: Array, rng: Generator) -> Self:
        raise NSVNError(
            "kernel 'precomputed' takes a matrix: in Python as X, or in an experiment as the "
            "dataset's 'matrix'"
        )

    def __call__(self, X: Array, S: Array) -> Array:
        return X
