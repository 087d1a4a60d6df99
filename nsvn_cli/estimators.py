"""The scikit-learn estimators: validation and names around `fit_network` and `Network`."""

from typing import Any, Self

import numpy as np
from scipy.sparse import issparse
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils import Tags, check_array, check_random_state
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from nsvn_cli.arrays import Array
from nsvn_cli.errors import NSVNError, listing
from nsvn_cli.models.fitting.fit import fit_network
from nsvn_cli.models.fitting.recipe import Recipe
from nsvn_cli.targets import Task

_CHECKS = {"accept_sparse": "csr", "dtype": [np.float64, np.float32], "ensure_all_finite": False}


class _NSVN(BaseEstimator):
    _task: Task
    random_state: Any

    def fit(
        self, X: Any, y: Any, sample_weight: Any = None, X_val: Any = None, y_val: Any = None
    ) -> Self:
        """Fit. If `X_val` and `y_val` are given, they choose m in place of held-out rows."""
        settings = self.get_params(deep=False)
        del settings["random_state"]
        recipe = Recipe.of(settings, self._task)
        if (X_val is None) != (y_val is None):
            raise NSVNError("give both X_val and y_val, or neither")

        X, y = self._labelled(X, y, reset=True)
        classes = None if recipe.regression else np.unique(y)
        weights, validation = _check_weights(sample_weight, len(y)), None
        if X_val is not None:
            X_val, y_val = self._labelled(X_val, y_val, reset=False)
            validation = X_val, _code(y_val, classes)
        seed = check_random_state(self.random_state).randint(2**31 - 1)
        network, self.curve_ = fit_network(
            recipe, X, _code(y, classes), classes, seed, weights=weights, validation=validation
        )

        self.network_, rows = network, network.indices
        self.support_ = rows
        self.support_vectors_ = network.support_vectors if rows is None else X[rows].astype(float)
        self.dual_coef_, self.intercept_ = network.alpha.T, network.bias
        if classes is not None:
            self.classes_ = classes
        return self

    def predict(self, X: Any) -> Array:
        X = self._inputs(X)
        return self.network_.predict(X)

    def _labelled(self, X: Any, y: Any, reset: bool) -> tuple[Array, Array]:
        regression = self._task == "regression"
        X, y = validate_data(self, X, y, reset=reset, y_numeric=regression, **_CHECKS)
        if not regression:
            check_classification_targets(y)
        return self._dense_and_finite(X), y

    def _inputs(self, X: Any) -> Array:
        check_is_fitted(self, "network_")
        X = self._dense_and_finite(validate_data(self, X, reset=False, **_CHECKS))
        return X if self.network_.scaling else X.astype(float, copy=False)

    def _dense_and_finite(self, X: Any) -> Array:
        X = X.toarray() if issparse(X) else X
        if not np.isfinite(X).all():
            row, column = np.argwhere(~np.isfinite(X))[0]
            name = getattr(self, "feature_names_in_", range(X.shape[1]))[column]
            kind = "NaN" if np.isnan(X[row, column]) else "infinity"
            raise NSVNError(f"X holds {kind} at row {row}, column {name!r}: impute or drop it")
        return X

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags


class NSVNClassifier(ClassifierMixin, _NSVN):
    """A Neural Support Vector Network: f(x) = Σⱼ αⱼ K(x, sⱼ) + b with few supports.

    Parameters
    ----------
    m : "auto" or int
        The most support vectors to use. "auto" chooses by the loss on held-out rows.
    kernel : str, dict, Kernel or function
        "metric", "rbf", "histogram", "linear", "polynomial", "perceptron" or "mlp", or a dict such
        as {"name": "rbf", "width": 2}. Only "metric" scales its inputs.
    loss : str, dict or MarginLoss
        "logistic", "tanh-squared", "squared", "exponential", "logitboost", "doom2" or
        "squared-hinge".
    supports : "greedy", "random", "l1", "svm" or "boundary"
        How the supports are chosen among the training rows.
    draws : int
        How many choices of supports are tried. The one with the lowest training loss is kept.
    learn : "weights", "kernel" or "all"
        α and b alone; the kernel's parameters too; or all that has a gradient, supports included.
    weight_decay : "auto" or float
        The factor of ‖α‖², which is added to the mean loss.
    class_weight : None, "balanced" or dict
    random_state : None, int or RandomState

    Attributes
    ----------
    support_vectors_ : (m, n_features), shared by all classes
    support_ : their row numbers in X, or None if they have moved off the rows
    dual_coef_, intercept_ : α as (outputs, m), and b
    curve_ : dict of arrays: each "m" tried, with its held-out "loss" and "error"
    network_ : the fitted `Network`, which predicts without scikit-learn's overhead
    """

    _task: Task = "classification"

    def __init__(
        self,
        m: int | str = "auto",
        *,
        kernel: Any = "metric",
        loss: Any = "logistic",
        supports: str = "greedy",
        draws: int = 1,
        learn: str = "all",
        weight_decay: float | str = "auto",
        class_weight: Any = None,
        random_state: Any = None,
    ) -> None:
        self.m = m
        self.kernel = kernel
        self.loss = loss
        self.supports = supports
        self.draws = draws
        self.learn = learn
        self.weight_decay = weight_decay
        self.class_weight = class_weight
        self.random_state = random_state

    def decision_function(self, X: Any) -> Array:
        """f(x): one value a row for two classes, else one for each class."""
        X = self._inputs(X)
        scores = self.network_.scores(X)
        return scores[:, 0] if scores.shape[1] == 1 else scores

    def predict_proba(self, X: Any) -> Array:
        X = self._inputs(X)
        return self.network_.proba(X)


class NSVNRegressor(RegressorMixin, _NSVN):
    """An NSVN under the squared loss. Parameters and attributes are those of `NSVNClassifier`."""

    _task: Task = "regression"

    def __init__(
        self,
        m: int | str = "auto",
        *,
        kernel: Any = "metric",
        supports: str = "greedy",
        draws: int = 1,
        learn: str = "all",
        weight_decay: float | str = "auto",
        random_state: Any = None,
    ) -> None:
        self.m = m
        self.kernel = kernel
        self.supports = supports
        self.draws = draws
        self.learn = learn
        self.weight_decay = weight_decay
        self.random_state = random_state


def _code(y: Array, classes: Array | None) -> Array:
    if classes is None:
        return y.astype(float)
    if len(new := np.setdiff1d(y, classes)):
        raise NSVNError(f"y_val has labels that y lacks: {listing(new)}")
    return np.searchsorted(classes, y)


def _check_weights(sample_weight: Any, rows: int) -> Array | None:
    if sample_weight is None:
        return None
    if np.isscalar(sample_weight):
        sample_weight = np.full(rows, sample_weight)
    weights = check_array(sample_weight, ensure_2d=False, dtype=float, input_name="sample_weight")
    if weights.shape != (rows,):
        raise NSVNError(f"sample_weight has the shape {weights.shape}, but X has {rows} rows")
    if weights.min() < 0:
        raise NSVNError(f"sample_weight is negative at row {weights.argmin()}")
    return weights
