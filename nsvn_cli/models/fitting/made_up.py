"""Rows for a teacher to label, after MUNGE (Buciluă, Caruana & Niculescu-Mizil, 2006)."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from nsvn_cli.arrays import Array, blocks
from nsvn_cli.models import tuning
from nsvn_cli.models.kernels.gaussian import lift_centres, lift_rows

_LEAF = 256


@dataclass(frozen=True)
class Oracle:
    """A caller's own model, which takes rows in the caller's own form."""

    #: From the number of the row that each cell comes from, to the inputs and the model's answers.
    ask: Callable[[Array], tuple[Array, Array]]
    columns: int
    labelled: bool  # whether the real rows have labels of their own


def made_up(X: Array, weights: Array, Z: Array, count: int, rng: Generator) -> Array:
    """Each is a row of X with some columns from another, which is often its neighbour in Z."""
    first, far = rng.choice(len(X), (2, count), p=weights)
    near = neighbours(Z, rng)[first, rng.integers(tuning.NEIGHBOURS, size=count)]
    second = np.where(rng.random(count) < tuning.NEIGHBOUR_SHARE, near, far)
    share = rng.uniform(*tuning.SWAPPED_SHARE, (count, 1))
    rows = X[first]
    for block in blocks(count, X.shape[1], cells=2**20):
        swapped = rng.random(rows[block].shape, np.float32) < share[block]
        np.copyto(rows[block], X[second[block]], where=swapped)
    return rows


def neighbours(Z: Array, rng: Generator) -> Array:
    """Each row's nearest, itself among them, within its leaf of a random projection tree."""
    found, parts = np.empty((len(Z), tuning.NEIGHBOURS), np.int32), [np.arange(len(Z))]
    while parts:
        own = Z[rows := parts.pop()]
        if len(rows) > _LEAF:
            a, b = own[rng.integers(len(own), size=2)]
            parts += np.array_split(rows[(own @ (a - b)).argsort(kind="stable")], 2)
        else:
            own, count = own - own[0], min(tuning.NEIGHBOURS, len(rows))
            nearest = np.argpartition(-(lift_rows(own) @ lift_centres(own)), count - 1, axis=1)
            found[rows] = rows[nearest[:, np.arange(tuning.NEIGHBOURS) % count]]
    return found
