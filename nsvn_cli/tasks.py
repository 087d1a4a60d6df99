"""Classification, regression and novelty detection: how targets are coded and results scored.

Everywhere below `y` holds class codes from 0, real values, or 1 for novel and 0 for normal.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from nsvn_cli.errors import NSVNError

Array = NDArray[Any]
Task = Literal["classification", "regression", "novelty"]


def varying(low: Array, high: Array) -> Array:
    """Which columns hold more than one value, beyond rounding, given their extremes."""
    return high - low > 4 * np.finfo(float).eps * np.maximum(np.abs(low), np.abs(high))


def thinning(rows: int, most: int) -> slice:
    """At most so many rows, evenly spaced: a sample that takes no random draw."""
    return slice(None, None, -(-rows // most))


def code_classes(y: Array, classes: int) -> Array:
    """Targets of ±1, (rows, outputs): one output for two classes, else one per class."""
    outputs = np.arange(classes)[1:] if classes == 2 else np.arange(classes)
    return np.where(y[:, None] == outputs, np.float32(1), np.float32(-1))


def decide(scores: Array) -> Array:
    """The class code for each row of scores."""
    return (scores[:, 0] > 0).astype(np.intp) if scores.shape[1] == 1 else scores.argmax(axis=1)


def softmax(logits: Array) -> Array:
    """Normalise along the last axis. The floor keeps float32 clear of slow subnormal numbers."""
    odds = np.exp(np.maximum(logits - logits.max(axis=-1, keepdims=True), -40))
    return odds / odds.sum(axis=-1, keepdims=True)


def probabilities(logits: Array) -> Array:
    """(rows, classes) from (rows, outputs)."""
    if logits.shape[1] == 1:
        logits = np.vstack([np.zeros(len(logits)), logits[:, 0]]).T
    return softmax(logits)


def error(y: Array, predicted: Array) -> float:
    return np.count_nonzero(y != predicted) / len(y)


def recalls(y: Array, predicted: Array) -> dict[int, float]:
    """The share found of each class that occurs in `y`."""
    sizes, found = np.bincount(y), np.bincount(y, y == predicted)
    return {int(code): float(found[code] / sizes[code]) for code in np.flatnonzero(sizes)}


def balanced_error(y: Array, predicted: Array) -> float:
    return 1 - float(np.mean(list(recalls(y, predicted).values())))


def log_loss(y: Array, proba: Array) -> float:
    return float(-np.log(np.maximum(proba[np.arange(len(y)), y], 1e-15)).mean())


def roc_auc(y: Array, scores: Array) -> float:
    """With several classes, the mean over those present of each against the rest."""
    from sklearn.metrics import roc_auc_score

    present = np.unique(y)
    if len(present) < 2:
        raise NSVNError("ROC AUC needs two classes in every part of the split")
    if scores.shape[1] <= 2:
        return float(roc_auc_score(y, scores[:, -1]))
    return float(np.mean([roc_auc_score(y == code, scores[:, code]) for code in present]))


def rmse(y: Array, predicted: Array) -> float:
    return float(np.sqrt(np.mean((y - predicted) ** 2)))


@dataclass(frozen=True)
class Metric:
    title: str
    compute: Callable[[Array, Array], float]
    reads: Literal["predict", "proba", "scores"]  # the model's method that it is computed from
    tasks: tuple[Task, ...] = ("classification",)
    percent: bool = False
    sign: int = 1  # −1 where higher is better


# The first metric of each task is its default.
METRICS = {
    "error": Metric("error", error, "predict", percent=True),
    "balanced_error": Metric("balanced error", balanced_error, "predict", percent=True),
    "log_loss": Metric("log loss", log_loss, "proba"),
    "roc_auc": Metric("ROC AUC", roc_auc, "scores", ("classification", "novelty"), sign=-1),
    "rmse": Metric("RMSE", rmse, "predict", ("regression",)),
}


def metrics_of(task: Task) -> list[str]:
    return [name for name, metric in METRICS.items() if task in metric.tasks]


def wilson(rate: float, rows: int, z: float = 1.959964) -> tuple[float, float]:
    """Wilson's 95% interval for an error rate."""
    centre = rate + z**2 / (2 * rows)
    half = z * (rate * (1 - rate) / rows + z**2 / (4 * rows**2)) ** 0.5
    return max(centre - half, 0) / (1 + z**2 / rows), (centre + half) / (1 + z**2 / rows)
