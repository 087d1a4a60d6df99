"""The SVC's best shot at accuracy: both scalings, and a grid that widens where it gains."""

from functools import cache
from typing import Any

import numpy as np
import peers
from sklearn.base import BaseEstimator, ClassifierMixin, TransformerMixin
from sklearn.model_selection import train_test_split
from sklearn.pipeline import make_pipeline

from nsvn_cli.models.embeddings.scaling import Scaling

_STEPS = [(0, 0), (1, 0), (-1, 0), (0, 1), (0, -1), (1, -1), (-1, 1)]  # in C × 10 and γ × 4
_MOST_C = 1000  # beyond it, one fit can take many minutes


class Scaler(TransformerMixin, BaseEstimator):
    """The inputs as they come, which the runner has standardised, or behind nsvn's own scaling."""

    def __init__(self, ours: bool = False):
        self.ours = ours

    def fit(self, X: Any, y: Any = None) -> "Scaler":
        self.scaling_ = Scaling.learn(X, np.arange(len(X)), 0) if self.ours else np.asarray
        return self

    def transform(self, X: Any) -> Any:
        return self.scaling_(X)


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
            return make_pipeline(Scaler(ours), svc)

        @cache
        def accuracy(point: tuple[bool, int, int]) -> float:
            return np.mean(machine(*point).fit(X_fit, y_fit).predict(X_val) == y_val)

        def climbed(ours: bool, i: int, j: int) -> tuple[bool, int, int]:
            near = ((ours, i + di, j + dj) for di, dj in _STEPS)
            best = max((own for own in near if self.C * 10.0 ** own[1] <= _MOST_C), key=accuracy)
            return best if best == (ours, i, j) else climbed(*best)

        self.model_ = machine(*max(climbed(False, 0, 0), climbed(True, 0, 0), key=accuracy)).fit(
            X, y
        )
        self.classes_, self.support_vectors_ = np.unique(y), self.model_[-1].support_vectors_
        return self

    def predict(self, X: Any) -> Any:
        return self.model_.predict(X)
