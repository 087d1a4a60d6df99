"""Which rows the measuring fits are trained on, and which they are judged on."""

from collections.abc import Mapping

import numpy as np
from numpy.random import Generator

from nsvn_cli import splits
from nsvn_cli.arrays import Array
from nsvn_cli.errors import NSVNError
from nsvn_cli.tables.table import Dataset
from nsvn_cli.ties import Ties

FOLDS = 5
FEWEST_ROWS = 5
SIDE_SHARE = 0.15  # of the rows, for each further score
MAIN = ""

Fold = tuple[Array, dict[str, Array]]  # rows to train on, and the rows of each score


def folds(
    dataset: Dataset, ties: Ties, count: int, sides: Mapping[str, Ties], rng: Generator
) -> list[Fold]:
    """So many fifths in turn, or the latest fifth. The `sides` come out of one fit's rows."""
    if len(dataset) < FEWEST_ROWS:
        raise NSVNError(f"{len(dataset)} rows are too few to learn from")
    every = np.arange(len(dataset))

    def parts(rows: Array, shares: list[float], ties: Ties) -> list[Array]:
        strata, counts = (
            dataset.y[rows] if dataset.classes else None,
            splits.sizes(shares, len(rows)),
        )
        return [rows[own] for own in splits.split(len(rows), counts, rng, strata, ties[rows])]

    def fold(rows: Array, held: Array) -> tuple[Array, Array]:
        """A class that has no other rows stays in training."""
        if dataset.classes and ties.times is None:
            held = held[np.isin(dataset.y[held], dataset.y[np.setdiff1d(rows, held)])]
        return np.setdiff1d(rows, held), held

    rest, aside = every, {}
    for name, own in sides.items():
        if np.ptp(own.units[rest]):
            kept, held = parts(rest, [1 - SIDE_SHARE, SIDE_SHARE], own)
            if len(kept) > len(rest) / 2 and np.ptp(dataset.y[kept]):
                rest, aside[name] = kept, held
    if count == 1 or ties.times is not None:
        kept, held = fold(rest, parts(rest, [1 - 1 / FOLDS, 1 / FOLDS], ties)[1])
        found = [(kept, {MAIN: held} | aside)]
    else:
        most = max(2, min(FOLDS, len(np.unique(ties.units)))) if ties else FOLDS
        pairs = (fold(every, held) for held in parts(every, [1 / most] * most, ties)[::-1][:count])
        found = [(kept, {MAIN: held}) for kept, held in pairs if len(held)] + [
            (rest, aside)
        ] * bool(aside)
    if not any(len(held.get(MAIN, ())) for _, held in found):
        raise NSVNError("no rows can be held out without taking a whole class from training")
    return found
