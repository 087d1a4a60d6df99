"""The metrics, and the one function that scores predictions by any of them."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np

from nsvn_cli.arrays import Array
from nsvn_cli.errors import NSVNError
from nsvn_cli.targets import Task

_Z = 1.959964  # for a 95% interval


def recalls(y: Array, predicted: Array) -> dict[int, float]:
    """The share found of each class that occurs in `y`."""
    sizes, found = np.bincount(y), np.bincount(y, y == predicted)
    return {int(code): float(found[code] / sizes[code]) for code in np.flatnonzero(sizes)}


def _balanced_error(y: Array, predicted: Array) -> float:
    return 1 - float(np.mean(list(recalls(y, predicted).values())))


def _log_losses(y: Array, proba: Array) -> Array:
    return -np.log(np.maximum(proba[np.arange(len(y)), y], 1e-15))


def _roc_auc(y: Array, scores: Array) -> float:
    """With several classes, the mean over those present of each against the rest."""
    from sklearn.metrics import roc_auc_score

    present = np.unique(y)
    if len(present) < 2:
        raise NSVNError("ROC AUC needs two classes in every part of the split")
    if scores.shape[1] <= 2:
        return float(roc_auc_score(y, scores[:, -1]))
    return float(np.mean([roc_auc_score(y == code, scores[:, code]) for code in present]))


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
    "roc_auc": Metric("ROC AUC", _roc_auc, "scores", ("classification", "novelty"), sign=-1),
    "rmse": Metric("RMSE", lambda y, f: (y - f) ** 2, tasks=("regression",), power=0.5),
}


def metrics_of(task: Task) -> list[str]:
    return [name for name, metric in METRICS.items() if task in metric.tasks]


def default_metric(regression: bool) -> Metric:
    return METRICS["rmse" if regression else "error"]


@dataclass(frozen=True)
class Score:
    """A metric on some rows. For a mean over rows, the scores of several blocks add up."""

    metric: Metric
    rows: int = 0
    mean: float = 0
    mean_square: float = 0

    def __add__(self, other: "Score") -> "Score":
        share = other.rows / (self.rows + other.rows)
        mean = (1 - share) * self.mean + share * other.mean
        mean_square = (1 - share) * self.mean_square + share * other.mean_square
        return Score(self.metric, self.rows + other.rows, mean, mean_square)

    @property
    def value(self) -> float:
        return self.mean**self.metric.power

    @property
    def interval(self) -> tuple[float, float]:
        """95%, for a mean over rows."""
        if self.metric is METRICS["error"]:
            return wilson(self.mean, self.rows)
        half = _Z * (max(self.mean_square - self.mean * self.mean, 0) / self.rows) ** 0.5
        power = self.metric.power
        return max(self.mean - half, 0) ** power, (self.mean + half) ** power


def evaluate(metric: Metric, y: Array, output: Array, weights: Array | None = None) -> Score:
    losses = np.asarray(metric.losses(y, output), float)
    moments = (float(np.average(part, weights=weights)) for part in (losses, losses * losses))
    return Score(metric, len(y), *moments)


def wilson(rate: float, rows: int) -> tuple[float, float]:
    """Wilson's 95% interval for an error rate."""
    centre = rate + _Z**2 / (2 * rows)
    half = _Z * (rate * (1 - rate) / rows + _Z**2 / (4 * rows**2)) ** 0.5
    return max(centre - half, 0) / (1 + _Z**2 / rows), (centre + half) / (1 + _Z**2 / rows)
