"""The benchmark's peers. Each takes γ per column, so that one grid serves every dataset.

scikit-learn-intelex and fastrvm are optional: they are imported when their class is named.
"""

from importlib import import_module
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.kernel_approximation import Nystroem
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

from nsvn_cli import NSVNClassifier

PAPER = {"supports": "random", "draws": 10, "learn": "weights", "weight_decay": 1e-4}
_HOMES = {
    "SVC": ("sklearn.svm", "SVC"),
    "IntelSVC": ("sklearnex.svm", "SVC"),
    "IntelSVC32": ("sklearnex.svm", "SVC"),  # the same, given float32
    "IntelSVR": ("sklearnex.svm", "SVR"),
    "RVM": ("fastrvm", "RVC"),
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(name)
    base = getattr(import_module(_HOMES[name][0]), _HOMES[name][1])
    dtype = np.float32 if name.endswith("32") else np.float64

    def fit(self: Any, X: Any, y: Any) -> Any:
        self.gamma /= X.shape[1]
        if name.endswith("SVR"):  # the same as standardising the target
            self.C, self.epsilon = self.C * y.std(), self.epsilon * y.std()
            self.tol *= y.std()
        return base.fit(self, X.astype(dtype, copy=False), y)

    def predict(self: Any, X: Any) -> Any:
        return base.predict(self, X.astype(dtype, copy=False))

    return type(name, (base,), {"fit": fit, "predict": predict, "__module__": base.__module__})


class Paper(ClassifierMixin, BaseEstimator):
    """The NSVN of table1.yaml, with an SVC's γ."""

    def __init__(self, m: int = 80, gamma: float = 1, random_state: Any = None):
        self.m, self.gamma, self.random_state = m, gamma, random_state

    def fit(self, X: Any, y: Any) -> "Paper":
        kernel = {"name": "rbf", "gamma": self.gamma / X.shape[1]}
        self.model_ = NSVNClassifier(
            self.m, kernel=kernel, loss="tanh-squared", random_state=self.random_state, **PAPER
        ).fit(X, y)
        self.classes_, self.support_vectors_ = np.unique(y), self.model_.support_vectors_
        return self

    def predict(self, X: Any) -> Any:
        return self.model_.predict(X)


class NystroemLogistic(ClassifierMixin, BaseEstimator):
    """Logistic regression on the kernel values of m random rows."""

    def __init__(self, m: int = 100, gamma: float = 1, C: float = 1, random_state: Any = None):
        self.m, self.gamma, self.C, self.random_state = m, gamma, C, random_state

    def fit(self, X: Any, y: Any) -> "NystroemLogistic":
        gamma, m = self.gamma / X.shape[1], max(self.m, 1)
        features = Nystroem(gamma=gamma, n_components=m, random_state=self.random_state)
        self.model_ = make_pipeline(features, LogisticRegression(C=self.C, max_iter=300)).fit(X, y)
        self.classes_, self.support_vectors_ = np.unique(y), features.components_
        return self

    def predict(self, X: Any) -> Any:
        return self.model_.predict(X)
