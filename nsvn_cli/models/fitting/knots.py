"""Placing the curves' knots, and dropping the knots, levels and columns that earn least."""

from dataclasses import replace

import numpy as np
from numpy.random import Generator

from nsvn_cli.arrays import Array, thinning
from nsvn_cli.models import tuning
from nsvn_cli.models.embeddings.curves import Curves
from nsvn_cli.models.fitting.teacher import loss_of
from nsvn_cli.models.kernels.base import INPUTS
from nsvn_cli.models.network import Network
from nsvn_cli.models.rows import TrainingSet


def first_knots(X: Array, levels: Array) -> Curves:
    """At quantiles, in which no single value counts for more than one interval."""
    numbers, knots = X.shape[1] - len(levels), []
    most = int(np.clip(tuning.MOST_KNOTS // max(numbers, 1), 2, tuning.KNOTS))
    for column in X.T[:numbers]:
        values, counts = np.unique(column[thinning(len(X), 20_000)], return_counts=True)
        if len(values) > most:
            weight = np.minimum(counts, counts.sum() / most).cumsum()
            values = values[np.searchsorted(weight, np.linspace(0, weight[-1], most) * (1 - 1e-9))]
        values = np.unique(np.concatenate([[column.min()], values[1:-1], [column.max()]]))
        # Two knots that differ by rounding, as sin 0 and sin π do, would give a wild slope.
        values = values[
            np.append(True, np.diff(values) > tuning.CLOSEST_KNOTS * (1 + np.abs(values[1:])))
        ]
        knots.append(values if len(values) > 1 else values[:0])
    counts = np.array(list(map(len, knots)), int)
    table = np.ones((counts.sum() + levels.sum(), 1))
    return Curves(counts, np.concatenate([X[:0, 0], *knots]), levels, table)


def thinned(
    network: Network, sample: TrainingSet, size: float, price: float, rng: Generator
) -> Network:
    """With curves of at most `size` bytes, and no row that saves less loss than `price` a byte."""
    curves: Curves = network.embedding  # type: ignore[assignment]
    X, dimensions = sample.X, curves.table.shape[1]
    before = curves(X)
    # The loss rises by about (g·Δz)²/2 on each row, where g is a random mix of the outputs' slopes.
    K, backward = network.kernel.differentiate(before, network.supports)
    scores = K @ network.alpha + network.bias
    mix = loss_of(sample).hessian(scores, sample.targets) ** 0.5 * rng.choice([-1, 1], scores.shape)
    g = backward((mix @ network.alpha.T).astype(K.dtype))[INPUTS]
    outer = (g[:, :, None] * g[:, None, :]).reshape(len(g), -1) / (2 * len(g))

    while True:
        hats, (change, saved) = curves.hats(curves.positions(X)), _without_each(curves)
        bend = (hats.power(2).T @ outer)[:-1].reshape(-1, dimensions, dimensions)
        worth = np.einsum("ki,kij,kj->k", change, bend, change) / np.maximum(saved, 1e-9)
        best = curves.owner == np.bincount(curves.owner, worth).argmax()
        if (saved[best] > 0).sum() <= 1 + best[: len(curves.knots)].any():
            saved[best] = 0  # one column always stays
        order = np.flatnonzero(saved)[worth[saved > 0].argsort(kind="stable")]
        excess = curves.size(8) - size
        wanted = max(
            np.searchsorted(np.cumsum(saved[order]), excess) + 1 if excess > 0 else 0,
            (worth[order] < price).sum(),
        )
        dropped = np.zeros(len(worth) + 1, bool)
        for row in order[:wanted]:  # a knot's worth assumes its neighbours
            beside = [
                k for k in (row - 1, row + 1) if dropped[k] and curves.owner[k] == curves.owner[row]
            ]
            dropped[row] = row >= len(curves.knots) or not beside
        own = np.flatnonzero(best & dropped[:-1])
        if len(own) > 1 and len(own) >= (saved[best] > 0).sum() - 1:  # nor does it go all at once
            dropped[own[worth[own].argmax()]] = False
        curves = _without(curves, dropped[:-1])
        if curves.size(8) <= size:
            shift = (curves(X) - before).mean(axis=0)
            return replace(network, embedding=curves, supports=network.supports + shift)


def _without_each(curves: Curves) -> tuple[Array, Array]:
    """How far each row of the table would move if it alone were dropped, and the bytes saved."""
    knots, table = curves.knots.astype(float), curves.table
    rows, owner = np.arange(len(knots)), curves.owner[: len(knots)]
    first, last = np.diff(owner, prepend=-1) != 0, np.diff(owner, append=-1) != 0
    left, right = np.where(first, rows + 1, rows - 1), np.where(last, rows - 1, rows + 1)
    share = (knots - knots[left]) / np.where(first | last, np.inf, knots[right] - knots[left])
    change, levels = table.copy(), table[len(knots) :].any(axis=1)
    change[rows] -= table[left] + share[:, None] * (table[right] - table[left])
    each = (table.shape[1] + 4) * np.where(curves.counts[owner] == 2, 2, 1)
    return change, np.append(each, table.shape[1] * levels)


def _without(curves: Curves, dropped: Array) -> Curves:
    """A column that is left with one knot is constant, and goes too."""
    count, owner = len(curves.knots), curves.owner[: len(curves.knots)]
    kept = ~dropped[:count]
    kept &= np.bincount(owner, kept, len(curves.counts))[owner] > 1
    table = np.vstack([curves.table[:count][kept], curves.table[count:] * ~dropped[count:, None]])
    counts = np.bincount(owner[kept], minlength=len(curves.counts))
    return Curves(counts, curves.knots[kept], curves.levels, table)
