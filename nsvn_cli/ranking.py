"""How well a score ranks one class above the rest, in memory that does not grow with the rows."""

from dataclasses import dataclass

import numpy as np

from nsvn_cli.arrays import Array


@dataclass(frozen=True, eq=False)
class Ranking:
    scores: Array  # distinct, and falling
    positive: Array  # the weight of that class's rows at each
    negative: Array

    @classmethod
    def of(cls, positive: Array, scores: Array, weights: Array | None = None) -> "Ranking":
        weights = np.ones(len(scores)) if weights is None else weights
        return cls._merged(scores, weights * positive, weights * ~positive)

    @classmethod
    def _merged(cls, scores: Array, positive: Array, negative: Array) -> "Ranking":
        values, codes = np.unique(-scores, return_inverse=True)
        positive, negative = (np.bincount(codes, own, len(values)) for own in (positive, negative))
        kept = positive + negative > 0
        return cls(-values[kept], positive[kept], negative[kept])

    def joined(self, other: "Ranking", most: int) -> "Ranking":
        """Beyond so many scores, neighbours are tied in runs."""
        both = self._merged(*map(np.append, vars(self).values(), vars(other).values()))
        if len(both.scores) <= most:
            return both
        depth = sum(np.cumsum(own) / (own.sum() or 1) for own in (both.positive, both.negative))
        starts = np.unique(np.floor(depth * most / 4), return_index=True)[1]
        middles = (starts + np.append(starts[1:], len(both.scores))) // 2
        parts = (np.add.reduceat(own, starts) for own in (both.positive, both.negative))
        return Ranking(both.scores[middles], *parts)

    @property
    def defined(self) -> bool:
        return bool(self.positive.any() and self.negative.any())

    @property
    def recall(self) -> Array:
        """Of the rows down to each score."""
        return np.cumsum(self.positive) / self.positive.sum()

    @property
    def precision(self) -> Array:
        return np.cumsum(self.positive) / np.cumsum(self.positive + self.negative)

    @property
    def average_precision(self) -> float:
        return float(self.precision @ self.positive / self.positive.sum())

    @property
    def auc(self) -> float:
        return float(_above(self.positive) @ self.negative / self.negative.sum())

    def auc_variance(self, rows: float) -> float:
        """By DeLong, DeLong and Clarke-Pearson (1988), if the weights stand for so many rows."""
        total, auc = self.positive.sum() + self.negative.sum(), self.auc
        sides = (_above(self.positive), self.negative), (1 - _above(self.negative), self.positive)
        return float(sum((own - auc) ** 2 @ w / w.sum() ** 2 for own, w in sides) * total / rows)


def _above(weights: Array) -> Array:
    """The share of the weight above each score, with half of what is tied with it."""
    return (np.cumsum(weights) - weights / 2) / weights.sum()
