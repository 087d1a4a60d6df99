"""The SVC's best shot at accuracy: both scalings, and a grid with no edge."""

from functools import cache
from typing import Any

import numpy as np
import peers
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.model_selection import train_test_split
from sklearn.pipeline import make_pipeline

_STEPS = [(0, 0), (1, 0), (-1, 0), (0, 1), (0, -1), (1, -1), (-1, 1)]  # in C × 10 and γ × 4


class BestSVC(ClassifierMixin, BaseEstimator):
    """Under each scaling, climb from C and γ until no step gains on a quarter of the rows."""

    def __init__(self, C: float = 10, gamma: float = 0.4, random_state: Any = None) -> None:
        self.C, self.gamma, self.random_state = C, gamma, random_state

    def fit(self, X: Any, y: Any) -> "BestSVC":
        X_fit, X_val, y_fit, y_val = train_test_split(
            X, y, stratify=y, random_state=self.random_state
        )

        def machine(ours: bool, i: int, j: int) -> Any:
            svc = peers.IntelSVC(C=self.C * 10.0**i, gamma=self.gamma * 4.0**j)
            return make_pipeline(peers.Scaler(ours), svc)

        @cache
        def accuracy(point: tuple[bool, int, int]) -> float:
            return np.mean(machine(*point).fit(X_fit, y_fit).predict(X_val) == y_val)

        def climbed(ours: bool, i: int, j: int) -> tuple[bool, int, int]:
            best = max(((ours, i + di, j + dj) for di, dj in _STEPS), key=accuracy)
            return best if best == (ours, i, j) else climbed(*best)

        self.model_ = machine(*max(climbed(False, 0, 0), climbed(True, 0, 0), key=accuracy)).fit(
            X, y
        )
        self.classes_, self.support_vectors_ = np.unique(y), self.model_[-1].support_vectors_
        return self

    def predict(self, X: Any) -> Any:
        return self.model_.predict(X)
