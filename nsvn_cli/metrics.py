"""The metrics, and the one function that scores predictions by any of them."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Literal

import numpy as np

from nsvn_cli.arrays import Array
from nsvn_cli.errors import NSVNError
from nsvn_cli.ranking import Ranking
from nsvn_cli.targets import Task

Z95 = 1.959964  # for a 95% interval


def recalls(y: Array, predicted: Array) -> dict[int, float]:
    """The share found of each class that occurs in `y`."""
    sizes, found = np.bincount(y), np.bincount(y, y == predicted)
    return {int(code): float(found[code] / sizes[code]) for code in np.flatnonzero(sizes)}


def _balanced_error(y: Array, predicted: Array) -> float:
    return 1 - float(np.mean(list(recalls(y, predicted).values())))


def _log_losses(y: Array, proba: Array) -> Array:
    return -np.log(np.maximum(proba[np.arange(len(y)), y], 1e-15))


def _ranked(figure: str, y: Array, scores: Array) -> float:
    """With several classes, the mean over those present of each against the rest."""
    if len(present := np.unique(y)) < 2:
        raise NSVNError("this metric needs two classes in every part of the split")
    sides = [(1, -1)] if scores.shape[1] <= 2 else zip(present, present)
    return float(np.mean([getattr(Ranking.of(y == k, scores[:, j]), figure) for k, j in sides]))


def _r2(y: Array, predicted: Array) -> float:
    return float(1 - np.mean((y - predicted) ** 2) / y.var()) if np.ptp(y) else np.nan


@dataclass(frozen=True)
class Metric:
    title: str
    #: Each row's loss, or a single figure where the metric is not a mean over rows.
    losses: Callable[[Array, Array], Array | float]
    reads: Literal["predict", "proba", "scores"] = "predict"  # the model's output that it takes
    tasks: tuple[Task, ...] = ("classification",)
    percent: bool = False
    sign: int = 1  # −1 where higher is better
    power: float = 1  # applied to the mean


# The first metric of each task is its default.
METRICS = {
    "error": Metric("error", np.not_equal, percent=True),
    "balanced_error": Metric("balanced error", _balanced_error, percent=True),
    "log_loss": Metric("log loss", _log_losses, "proba"),
    "roc_auc": Metric(
        "ROC AUC", partial(_ranked, "auc"), "scores", ("classification", "novelty"), sign=-1
    ),
    "average_precision": Metric(
        "average precision",
        partial(_ranked, "average_precision"),
        "scores",
        ("classification", "novelty"),
        sign=-1,
    ),
    "rmse": Metric("RMSE", lambda y, f: (y - f) ** 2, tasks=("regression",), power=0.5),
    "mae": Metric("MAE", lambda y, f: np.abs(y - f), tasks=("regression",)),
    "r2": Metric("R²", _r2, tasks=("regression",), sign=-1),
}


def metrics_of(task: Task) -> list[str]:
    return [name for name, metric in METRICS.items() if task in metric.tasks]


def default_metric(regression: bool) -> Metric:
    return METRICS["rmse" if regression else "error"]


@dataclass(frozen=True)
class Score:
    """A metric on some rows. For a mean over rows, the scores of several blocks add up."""

    metric: Metric
    rows: float = 0
    mean: float = 0
    mean_square: float = 0
    weight: float = 0

    def __add__(self, other: "Score") -> "Score":
        share = other.weight / (self.weight + other.weight)
        mean = (1 - share) * self.mean + share * other.mean
        mean_square = (1 - share) * self.mean_square + share * other.mean_square
        return Score(
            self.metric, self.rows + other.rows, mean, mean_square, self.weight + other.weight
        )

    @property
    def value(self) -> float:
        return self.mean**self.metric.power

    @property
    def interval(self) -> tuple[float, float]:
        """95%, for a mean over rows."""
        if self.metric is METRICS["error"]:
            return wilson(self.mean, self.rows)
        half = Z95 * (max(self.mean_square - self.mean * self.mean, 0) / self.rows) ** 0.5
        power = self.metric.power
        return max(self.mean - half, 0) ** power, (self.mean + half) ** power


def evaluate(metric: Metric, y: Array, output: Array, weights: Array | None = None) -> Score:
    losses = np.asarray(metric.losses(y, output), float)
    mean, mean_square = (
        float(np.average(part, weights=weights)) for part in (losses, losses * losses)
    )
    return Score(metric, len(y), mean, mean_square, len(y) if weights is None else weights.sum())


def wilson(rate: float, rows: float) -> tuple[float, float]:
    """Wilson's 95% interval for an error rate."""
    centre = rate + Z95**2 / (2 * rows)
    half = Z95 * (rate * (1 - rate) / rows + Z95**2 / (4 * rows**2)) ** 0.5
    return max(centre - half, 0) / (1 + Z95**2 / rows), (centre + half) / (1 + Z95**2 / rows)
