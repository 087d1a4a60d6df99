"""The peers of benchmark-tables.yaml. Each takes the raw columns and reports `n_bytes_`.

LightGBM is optional: it is imported when one of its models is fitted.
"""

import os
import warnings
from functools import partial
from typing import Any
from unittest.mock import patch

import numpy as np
from nsvn_cli.experiments.peers import PAPER
from sklearn.base import BaseEstimator
from sklearn.compose import (
    TransformedTargetRegressor,
    make_column_selector,
    make_column_transformer,
)
from sklearn.impute import SimpleImputer
from sklearn.metrics import log_loss
from sklearn.model_selection import train_test_split
from sklearn.neural_network import MLPClassifier, MLPRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, QuantileTransformer, StandardScaler

from nsvn_cli import NSVNClassifier, NSVNRegressor
from nsvn_cli.models import tuning

LEAF_BYTES = 8  # tighter than LightGBM's exporters pack a leaf and its split
WEIGHT_BYTES = 2  # the MLP is counted as if half precision cost it nothing


class _Peer(BaseEstimator):
    """For either task, by the type of the target."""

    def __init__(self, max_bytes: int | None = None, random_state: Any = None) -> None:
        self.max_bytes, self.random_state = max_bytes, random_state

    def fit(self, X: Any, y: Any) -> "_Peer":
        self.classifies_ = y.dtype.kind != "f"
        with warnings.catch_warnings(action="ignore"):
            self.model_, self.n_bytes_ = self._fitted(X, y)
        return self

    def predict(self, X: Any) -> Any:
        return self.model_.predict(X)

    def predict_proba(self, X: Any) -> Any:
        return self.model_.predict_proba(X)

    def _fitted(self, X: Any, y: Any) -> tuple[Any, int]:
        raise NotImplementedError

    def _split(self, X: Any, y: Any) -> list[Any]:
        strata = y if self.classifies_ else None
        return train_test_split(
            X, y, test_size=0.2, stratify=strata, random_state=self.random_state
        )

    def _loss(self, model: Any, X: Any, y: Any) -> float:
        if self.classifies_:
            return log_loss(y, model.predict_proba(X), labels=model.classes_)
        return float(np.mean((model.predict(X) - y) ** 2))


class NSVN(_Peer):
    """`constants` replace those of `tuning`, to show what a step earns."""

    def __init__(
        self, max_bytes: int | None = None, random_state: Any = None, constants: Any = None
    ) -> None:
        super().__init__(max_bytes, random_state)
        self.constants = constants

    def _fitted(self, X: Any, y: Any) -> tuple[Any, int]:
        kind = NSVNClassifier if self.classifies_ else NSVNRegressor
        with patch.dict(vars(tuning), self.constants or {}):
            model = kind(max_bytes=self.max_bytes, random_state=self.random_state).fit(X, y)
        self.support_vectors_ = model.support_vectors_
        return model, model.n_bytes_


class Paper(_Peer):
    """The NSVN of table1.yaml, with its width and m chosen on a fifth of the rows."""

    def _fitted(self, X: Any, y: Any) -> tuple[Any, int]:
        columns = make_column_transformer(
            (
                OneHotEncoder(handle_unknown="ignore"),
                make_column_selector(dtype_include="category"),
            ),
            remainder=make_pipeline(SimpleImputer(strategy="median"), StandardScaler()),
            sparse_threshold=0,
        )
        inputs = columns.fit_transform(X)
        X_fit, X_val, y_fit, y_val = self._split(inputs, y)

        def network(m: int, width: float) -> Any:
            kind = (
                partial(NSVNClassifier, loss="tanh-squared") if self.classifies_ else NSVNRegressor
            )
            kernel = {"name": "rbf", "width": width}
            return kind(m, kernel=kernel, random_state=self.random_state, **PAPER)

        def loss(point: tuple[int, float]) -> float:
            return self._loss(network(*point).fit(X_fit, y_fit), X_val, y_val)

        width = min(((45, own) for own in (4, 2, 1, 0.5, 0.25)), key=loss)[1]
        model = network(*min(((m, width) for m in (10, 45, 200)), key=loss)).fit(inputs, y)
        return make_pipeline(columns, model), model.n_bytes_


class LightGBM(_Peer):
    """Stopped on a fifth of the rows and refitted on all. In `max_bytes`, the best shape."""

    def _fitted(self, X: Any, y: Any) -> tuple[Any, int]:
        import lightgbm

        kind = lightgbm.LGBMClassifier if self.classifies_ else lightgbm.LGBMRegressor
        threads = int(
            os.environ.get("OMP_NUM_THREADS", os.cpu_count() or 1)
        )  # as the runner sets it
        shared = {"verbose": -1, "n_jobs": threads, "random_state": self.random_state}
        sampling = {"colsample_bytree": 0.7, "subsample": 0.8, "subsample_freq": 1}
        X_fit, X_val, y_fit, y_val = self._split(X, y)
        shapes = [{"num_leaves": 31, "learning_rate": 0.05, "n_estimators": 20_000, **sampling}]
        if self.max_bytes:
            leaves = self.max_bytes // LEAF_BYTES
            leaves //= len(np.unique(y)) if self.classifies_ and y.max() > 1 else 1
            rates = (0.1, 0.2, 0.35, 0.6) if self.max_bytes < 16_000 else (0.05, 0.1, 0.2, 0.35)
            shapes = [
                {"num_leaves": size, "learning_rate": rate, "n_estimators": leaves // size}
                for size in (4, 8, 16, 32)
                for rate in rates
                if size <= leaves
            ]

        def tried(shape: dict[str, Any]) -> tuple[float, dict[str, Any]]:
            stop = [lightgbm.early_stopping(50, verbose=False)]
            model = kind(**shape, **shared).fit(
                X_fit, y_fit, eval_set=[(X_val, y_val)], callbacks=stop
            )
            rounds = min(int(1.1 * model.best_iteration_), shape["n_estimators"])
            return min(model.best_score_["valid_0"].values()), shape | {"n_estimators": rounds}

        model = kind(**min(map(tried, shapes), key=lambda found: found[0])[1], **shared).fit(X, y)
        lines = model.booster_.model_to_string().split("\n")
        leaves = sum(int(line[11:]) for line in lines if line.startswith("num_leaves="))
        return model, LEAF_BYTES * leaves


class MLP(_Peer):
    """Two layers as wide as `max_bytes` allows, with the penalty chosen on a fifth of the rows."""

    def _fitted(self, X: Any, y: Any) -> tuple[Any, int]:
        numbers = make_pipeline(
            SimpleImputer(strategy="median", add_indicator=True),
            QuantileTransformer(n_quantiles=50, output_distribution="normal", random_state=0),
            StandardScaler(),
        )
        categories = OneHotEncoder(handle_unknown="ignore", min_frequency=0.01, drop="if_binary")
        columns = make_column_transformer(
            (categories, make_column_selector(dtype_include="category")),
            remainder=numbers,
            sparse_threshold=0,
        )
        inputs = columns.fit_transform(X).astype(np.float32)
        outputs = y.max() + 1 if self.classifies_ and y.max() > 1 else 1
        sizes = {
            w: WEIGHT_BYTES * (w * (inputs.shape[1] + w + outputs + 2) + outputs)
            for w in range(1, 200)
        }
        width = max((w for w, size in sizes.items() if size <= (self.max_bytes or 0)), default=1)

        def network(penalty: float) -> Any:
            model = (MLPClassifier if self.classifies_ else MLPRegressor)(
                hidden_layer_sizes=(width, width), alpha=penalty, learning_rate_init=0.004,
                batch_size=256,
                max_iter=max(40, 1_000_000 // len(y)), tol=1e-5, random_state=self.random_state,
            )  # fmt: skip
            return (
                model
                if self.classifies_
                else TransformedTargetRegressor(model, transformer=StandardScaler())
            )

        X_fit, X_val, y_fit, y_val = self._split(inputs, y)
        best = min(
            (0.003, 0.1, 1), key=lambda a: self._loss(network(a).fit(X_fit, y_fit), X_val, y_val)
        )
        return make_pipeline(columns, network(best).fit(inputs, y)), sizes[width]
