"""The one splitter: for experiments, for `nsvn train`, and for a fit's own held-out rows."""

from collections.abc import Sequence

import numpy as np
from numpy.random import Generator

from nsvn_cli.arrays import Array
from nsvn_cli.errors import NSVNError
from nsvn_cli.ties import NO_TIES, Ties


def sizes(split: Sequence[float], rows: int) -> list[int]:
    """Counts of rows, from counts or from fractions."""
    if not all(0 <= part < np.inf for part in split):
        raise NSVNError(f"the split {list(split)} has a part that is negative or not finite")
    if 0 < sum(split) <= 1 + 1e-6:
        return np.diff(np.round(np.cumsum([0, *split]) * rows).clip(0, rows)).astype(int).tolist()
    if any(part % 1 for part in split):
        raise NSVNError(f"the fractions {list(split)} add up to more than 1")
    if sum(split) > rows:
        raise NSVNError(f"the split takes {int(sum(split)):,} rows, but there are {rows:,}")
    return [int(part) for part in split]


def split(
    rows: int,
    counts: Sequence[int],
    rng: Generator | None,
    strata: Array | None = None,
    ties: Ties = NO_TIES,
) -> list[Array]:
    """The row numbers of each part: in file order without `rng`, else by time or by stratum."""
    if rng is None:
        return _cut(np.arange(rows), counts)
    strata = np.zeros(rows, int) if strata is None else strata
    if not ties:
        return _cut(_interleaved(strata, rng), counts)
    _, first, codes, size = np.unique(ties.units, True, True, True)
    if ties.times is None:
        order = _interleaved(strata[first], rng)
    else:
        order = (np.bincount(codes, ties.times.argsort().argsort()) / size).argsort()
    return _whole(codes, size, order, counts)


def _interleaved(strata: Array, rng: Generator) -> Array:
    """An order in which each stratum is spread evenly, and has a member at the start."""
    order = np.lexsort((rng.random(len(strata)), strata))
    size = np.bincount(strata)
    rank = np.arange(len(order)) - (np.cumsum(size) - size)[strata[order]]
    position = (rank + rng.random(len(size))[strata[order]]) / size[strata[order]]
    return order[np.argsort(np.where(rank, position, -1), kind="stable")]


def _whole(codes: Array, size: Array, order: Array, counts: Sequence[int]) -> list[Array]:
    """Whole groups in this order, in parts as near to the counts as the groups allow."""
    wanted = np.flatnonzero(counts)
    if len(size) < len(wanted):
        raise NSVNError(f"{len(size)} groups of rows cannot fill {len(wanted)} parts")
    ends = np.searchsorted(np.cumsum(size[order]) - size[order] / 2, np.cumsum(counts)[wanted])
    part, start = np.full(len(size), -1), 0
    for done, (number, end) in enumerate(zip(wanted, ends), 1):
        end = min(max(end, start + 1), len(size) - (len(wanted) - done))  # no part stays empty
        part[order[start:end]], start = number, end
    return [np.flatnonzero(part[codes] == number) for number in range(len(counts))]


def with_label_noise(y: Array, classes: int, rate: float, rng: Generator) -> Array:
    """Each label, with this probability, becomes one of the other classes."""
    flipped = rng.random(len(y)) < rate
    return np.where(flipped, (y + rng.integers(1, max(classes, 2), len(y))) % classes, y)


def _cut(order: Array, counts: Sequence[int]) -> list[Array]:
    return [np.sort(part) for part in np.split(order, np.cumsum(counts))[:-1]]
