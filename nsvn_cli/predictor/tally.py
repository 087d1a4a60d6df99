"""Every score of one model's predictions, added up a block at a time."""

from dataclasses import replace

import numpy as np

from nsvn_cli.arrays import Array
from nsvn_cli.metrics import METRICS, Z95, Score, evaluate, wilson
from nsvn_cli.predictor.card import Scores
from nsvn_cli.ranking import Ranking
from nsvn_cli.targets import Decision

_EXACT = 2**18  # distinct probabilities, beyond which the ranking's figures are a close estimate
_THRESHOLDS = (0.01, 0.02, 0.05, 0.1, 0.2, 0.3, 0.5, 0.7, 0.9)


def constant_name(regression: bool) -> str:
    return "mean" if regression else "majority class"


class Tally:
    def __init__(self, decision: Decision) -> None:
        self.decision, self.rows = decision, 0
        self.means: dict[str, Score] = {}
        self.rankings: dict[int, Ranking] = {}
        self.origin: float | None = (
            None  # of a regression's targets, so that their variance is exact
        )
        count = 0 if decision.classes is None else len(decision.classes)
        self.confusion = np.zeros((count + 1, count))  # the last row is of labels that are new

    def add(
        self, y: Array, scores: Array, weights: Array | None = None, predicted: Array | None = None
    ) -> None:
        predicted = self.decision(scores) if predicted is None else predicted
        weights = np.ones(len(y)) if weights is None else weights
        if not weights.any():
            return
        self.rows += len(y)
        if self.decision.classes is None:
            self.origin = y[0] if self.origin is None else self.origin
            for name in ("rmse", "mae"):
                self._mean(name, y, predicted, weights)
            moments = replace(METRICS["mae"], losses=np.subtract)
            self.means["y"] = self.means.get("y", Score(moments)) + evaluate(
                moments, y, np.array(self.origin), weights
            )
            return
        y, count = y.astype(int), self.confusion.shape[1]
        self._mean("error", y, predicted, weights)
        np.add.at(self.confusion, (np.minimum(y, count), predicted), weights)
        y, proba, weights = (own[y < count] for own in (y, self.decision.proba(scores), weights))
        if weights.any():
            self._mean("log_loss", y, proba, weights)
            for k in [self.decision.positive] if count == 2 else range(count):
                own = Ranking.of(y == k, proba[:, k], weights)
                self.rankings[k] = (
                    own.joined(self.rankings[k], 2 * _EXACT // count) if k in self.rankings else own
                )

    def _mean(self, name: str, y: Array, output: Array, weights: Array) -> None:
        metric = METRICS[name]
        self.means[name] = self.means.get(name, Score(metric)) + evaluate(
            metric, y, output, weights
        )

    def scores(self, name: str, size: int | None = None, worth: float = 1) -> Scores:
        """A row is `worth` this share of an independent one. Undefined scores are left out."""
        rows = self.rows * worth
        means = {key: replace(own, rows=rows) for key, own in self.means.items()}
        found = {key: (own.value, *own.interval) for key, own in means.items() if key != "y"}
        if "y" in means and (variance := means["y"].mean_square - means["y"].mean ** 2) > 0:
            value, low, high = (1 - own * own / variance for own in found["rmse"])
            found["r2"] = value, high, low
        if rankings := [own for own in self.rankings.values() if own.defined]:
            auc = float(np.mean([own.auc for own in rankings]))
            half = Z95 * float(np.mean([own.auc_variance(rows) ** 0.5 for own in rankings]))
            found["roc_auc"] = auc, max(auc - half, 0), min(auc + half, 1)
            precision = min(float(np.mean([own.average_precision for own in rankings])), 1)
            share = sum(own.positive.sum() for own in rankings) / self.confusion.sum()
            found["average_precision"] = precision, *wilson(precision, rows * share)
        found = {key: own for key, own in found.items() if np.isfinite(own[0])}
        values = {key: float(own[0]) for key, own in found.items()}
        intervals = {
            key: own[1:] if np.isfinite(own).all() else own[:1] * 2 for key, own in found.items()
        }
        return Scores(
            name,
            self.rows,
            values,
            {k: (float(a), float(b)) for k, (a, b) in intervals.items()},
            size,
        )

    def classes(self, labels: list[str]) -> list[tuple[str, int, float | None, float]]:
        """For each that occurs: its rows, its precision unless it is never predicted, its
        recall."""
        table, unit = self.confusion, self.rows / (self.confusion.sum() or 1)
        return [
            (label, round(had * unit), right / said if said else None, right / had)
            for label, right, had, said in zip(
                labels[: table.shape[1]],
                *(own.tolist() for own in (table.diagonal(), table.sum(axis=1), table.sum(axis=0))),
            )
            if had
        ]

    def thresholds(self) -> list[dict[str, float]]:
        """For two classes, what other operating points would give."""
        own = self.rankings.get(self.decision.positive) if self.confusion.shape[1] == 2 else None
        if own is None or not own.defined:
            return []
        weight = np.cumsum(own.positive + own.negative)
        figures = {"precision": own.precision, "recall": own.recall, "flagged": weight / weight[-1]}
        return [
            {"threshold": t} | {name: float(values[above - 1]) for name, values in figures.items()}
            for t in sorted({*_THRESHOLDS, self.decision.threshold or 0.5})
            if (above := np.count_nonzero(own.scores > t))
        ]
