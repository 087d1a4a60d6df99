"""Paired comparisons of two methods on the same splits."""

from dataclasses import dataclass

import numpy as np
from scipy.special import bdtr, stdtrit

from nsvn_cli.arrays import Array

LEVEL = 0.05


@dataclass(frozen=True)
class Difference:
    mean: float
    half_width: float | None = None
    p: float | None = None
    significant: bool = False


def over_splits(differences: Array, test_per_train: float, comparisons: int) -> Difference:
    """Nadeau and Bengio's interval, which allows for the overlap of repeated splits."""
    repeats, mean = len(differences), float(differences.mean())
    variance = (1 / repeats + test_per_train) * differences.var(ddof=1)
    half_width = float(stdtrit(repeats - 1, 1 - LEVEL / comparisons / 2) * np.sqrt(variance))
    # A few splits can give one difference by chance, and that is no proof of zero variance.
    trusted = half_width > 1e-12 or 2 * 0.5**repeats < LEVEL / comparisons
    return Difference(mean, half_width, significant=trusted and abs(mean) > half_width + 1e-12)


def outcomes(excess: Array) -> tuple[int, int, int]:
    """Wins, ties and losses, from differences in loss."""
    wins, losses = int((excess < -1e-12).sum()), int((excess > 1e-12).sum())
    return wins, len(excess) - wins - losses, losses


def holm(p: list[float]) -> list[float]:
    """Adjusted, so that the chance of any false finding is at most the level."""
    order = np.argsort(p)
    stepped = np.maximum.accumulate(np.array(p)[order] * np.arange(len(p), 0, -1))
    return np.minimum(stepped, 1)[order.argsort()].tolist()


def mcnemar(wrong: Array, first_wrong: Array, rows: int, comparisons: int) -> Difference:
    """The exact test, on the test rows of one split."""
    worse, better = int((wrong > first_wrong).sum()), int((wrong < first_wrong).sum())
    p = (
        min(1.0, 2 * float(bdtr(min(worse, better), worse + better, 0.5)))
        if worse + better
        else 1.0
    )
    return Difference((worse - better) / rows, p=p, significant=p < LEVEL / comparisons)
