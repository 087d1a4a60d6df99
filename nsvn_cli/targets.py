"""How targets are coded for training, and how scores become predictions.

`y` holds class codes from 0, real values, or 1 for novel and 0 for normal.
"""

from dataclasses import dataclass
from math import log
from typing import Literal

import numpy as np

from nsvn_cli.arrays import Array
from nsvn_cli.errors import NSVNError

Task = Literal["classification", "regression", "novelty"]


def code_classes(y: Array, classes: int) -> Array:
    """Targets of ±1, (rows, outputs): one output for two classes, else one per class."""
    outputs = np.arange(classes)[1:] if classes == 2 else np.arange(classes)
    return np.where(y[:, None] == outputs, np.float32(1), np.float32(-1))


def softmax(logits: Array) -> Array:
    """Normalise along the last axis. The floor keeps float32 clear of slow subnormal numbers."""
    odds = np.exp(np.maximum(logits - logits.max(axis=-1, keepdims=True), -40))
    return odds / odds.sum(axis=-1, keepdims=True)


@dataclass(frozen=True, eq=False)
class Decision:
    """The rule from scores, (rows, outputs), to predictions. It is stored with the model."""

    classes: Array | None = None  # None for regression
    logit_scale: float = 1.0  # scores × this are log-odds
    limits: tuple[float, float] | None = None  # of a regression's predictions
    positive: int = 1  # of two classes, the one that is looked for
    threshold: float | None = None  # the probability above which that one is predicted

    @property
    def cut(self) -> float:
        """For two classes, the score above which the second is predicted."""
        if self.threshold is None:
            return 0.0
        odds = log(self.threshold / (1 - self.threshold))
        return (odds if self.positive else -odds) / self.logit_scale

    def __call__(self, scores: Array) -> Array:
        """The class code or the value of each row."""
        if self.classes is None:
            return scores[:, 0] if self.limits is None else scores[:, 0].clip(*self.limits)
        return (
            (scores[:, 0] > self.cut).astype(np.intp)
            if scores.shape[1] == 1
            else scores.argmax(axis=1)
        )

    def labels(self, scores: Array) -> Array:
        return self(scores) if self.classes is None else self.classes[self(scores)]

    def proba(self, scores: Array) -> Array:
        """(rows, classes)."""
        if self.classes is None:
            raise NSVNError("a regression model has no class probabilities")
        if scores.shape[1] == 1:
            scores = np.vstack([np.zeros(len(scores)), scores[:, 0]]).T
        return softmax(scores * self.logit_scale)
