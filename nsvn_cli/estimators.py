"""The scikit-learn estimators: validation and names around a `Predictor`."""

import warnings
from dataclasses import replace
from typing import Any, Self

import numpy as np
from scipy.sparse import issparse
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils import Tags, check_array, check_consistent_length, column_or_1d
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from nsvn_cli.arrays import Array, thinning
from nsvn_cli.errors import NSVNError, NSVNWarning, listing
from nsvn_cli.models.embeddings.base import Identity
from nsvn_cli.models.fitting.recipe import Recipe
from nsvn_cli.predictor.fit import fit_predictor, learn_encoder
from nsvn_cli.predictor.predictor import Predictor
from nsvn_cli.tables.cells import as_text, scalar
from nsvn_cli.tables.columns import Category, Number
from nsvn_cli.tables.encoder import Encoder, left_out_lines
from nsvn_cli.tables.frames import infer_frame, is_frame, read_frame
from nsvn_cli.tables.selection import fitted
from nsvn_cli.tables.table import Dataset, Schema, Table
from nsvn_cli.targets import Task

_CHECKS = {"accept_sparse": "csr", "dtype": [np.float64, np.float32], "ensure_all_finite": False}


class _NSVN(BaseEstimator):
    _task: Task
    random_state: Any
    n_features_in_: int

    def fit(
        self, X: Any, y: Any, sample_weight: Any = None, X_val: Any = None, y_val: Any = None
    ) -> Self:
        """Fit. If `X_val` and `y_val` are given, they choose m in place of held-out rows."""
        settings = self.get_params(deep=False)
        del settings["random_state"]
        recipe = Recipe.of(settings, self._task)
        if (X_val is None) != (y_val is None):
            raise NSVNError("give both X_val and y_val, or neither")

        dataset = self._dataset(X, y)
        weights, validation = _check_weights(sample_weight, len(np.asarray(y))), None
        encoder = (
            _encoder(dataset, recipe)
            if is_frame(X)
            else Encoder(fitted(dataset.table), lookup=recipe.embedding != Identity())
        )
        if X_val is not None:
            held = encoder(read_frame(self._checked(X_val), dataset.schema, encoder.columns))
            validation = held, _code(column_or_1d(y_val), dataset.labels)
            check_consistent_length(*validation)
            _require_alike(encoder(dataset.table[thinning(len(dataset), 2000)]), held)
        self.predictor_, self.curve_ = fit_predictor(
            dataset, encoder, recipe, self.random_state,
            weights=None if weights is None else weights[: len(dataset)], validation=validation,
        )  # fmt: skip

        network = self.network_ = self.predictor_.network
        self.support_, self.n_bytes_ = network.indices, network.size
        self.support_vectors_ = _support_vectors(self.predictor_, dataset.table)
        self.dual_coef_, self.intercept_ = network.alpha.T, network.bias
        if dataset.labels is not None:
            self.classes_ = dataset.labels
        return self

    def predict(self, X: Any) -> Array:
        return self._fitted().predict(self._checked(X))

    def _dataset(self, X: Any, y: Any) -> Dataset:
        """A frame is read as `nsvn train` reads a file, and an array is taken as it is."""
        name, y = (
            getattr(y, "name", None),
            validate_data(self, y=y, y_numeric=self._task == "regression"),
        )
        if self._task != "regression":
            check_classification_targets(y)
        left_out: dict[str, str] = {}
        if is_frame(X):
            validate_data(self, X, skip_check_array=True)
            check_consistent_length(X, y)
            table, names, left_out = infer_frame(X, y if self._task == "regression" else None)
            y = y[: len(table)]
        else:
            table = Table.of(_dense(validate_data(self, X, **_CHECKS)))
            names = table.names
            check_consistent_length(table.values, y)
            if np.isinf(table.values).any():
                row, column = np.argwhere(np.isinf(table.values))[0]
                raise NSVNError(f"X holds infinity at row {row}, column {column}")

        name = name if isinstance(name, str) and name not in names else ""
        labels = None if self._task == "regression" else np.unique(y)
        texts = () if labels is None else tuple(as_text(scalar(label)) for label in labels)
        target = Category(name, values=texts) if texts else Number(name)
        schema = Schema(names + [name] * bool(name), hasattr(self, "feature_names_in_"), target)
        return Dataset(table, _code(y, labels), schema, labels, left_out)

    def _fitted(self) -> Predictor:
        if not hasattr(self, "predictor_"):
            check_is_fitted(self, "predictor_")
        return self.predictor_

    def _checked(self, X: Any) -> Any:
        """A frame or a dict is matched by name, and so is checked by the predictor."""
        if is_frame(X) or (isinstance(X, dict) and not issparse(X)):
            return X
        if hasattr(self, "feature_names_in_"):  # an array of a frame's cells may hold text
            return validate_data(self, X, reset=False, **_CHECKS | {"dtype": None})
        if (
            type(X) is np.ndarray
            and X.dtype.kind == "f"
            and X.size
            and X.shape[1:] == (self.n_features_in_,)
        ):
            return X  # the checks would take longer than a small batch
        return _dense(validate_data(self, X, reset=False, **_CHECKS))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = tags.input_tags.allow_nan = True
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
    max_bytes : None or int
        A hard limit on the size: the bytes of constant data that a prediction needs.
    random_state : None, int or RandomState

    Attributes
    ----------
    support_vectors_ : (m, n_features), shared by all classes
    support_ : their row numbers in X, or None if they have moved off the rows
    dual_coef_, intercept_ : α as (outputs, m), and b
    n_bytes_ : the size
    curve_ : dict of arrays: each "m" tried, with its "bytes" and its held-out "loss" and "error"
    predictor_ : what `save_model` stores and `load_model` returns
    network_ : its `Network`, which takes the encoded matrix with no checks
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
        max_bytes: int | None = None,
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
        self.max_bytes = max_bytes
        self.random_state = random_state

    def decision_function(self, X: Any) -> Array:
        """f(x): one value a row for two classes, else one for each class."""
        return self._fitted().decision_function(self._checked(X))

    def predict_proba(self, X: Any) -> Array:
        return self._fitted().predict_proba(self._checked(X))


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
        max_bytes: int | None = None,
        random_state: Any = None,
    ) -> None:
        self.m = m
        self.kernel = kernel
        self.supports = supports
        self.draws = draws
        self.learn = learn
        self.weight_decay = weight_decay
        self.max_bytes = max_bytes
        self.random_state = random_state


def _dense(X: Any) -> Array:
    return X.toarray() if issparse(X) else X


def _encoder(dataset: Dataset, recipe: Recipe) -> Encoder:
    encoder = learn_encoder(dataset, recipe, len(dataset))
    left_out = {
        k: why for k, why in (encoder.left_out | dataset.left_out).items() if why != "constant"
    }
    if left_out:
        warnings.warn("; ".join(left_out_lines(left_out)), NSVNWarning, stacklevel=3)
    # Numbers alone are the caller's to scale, as in an array.
    numeric = all(isinstance(column, Number) for column in encoder.columns)
    return replace(encoder, centre=None, factor=None) if numeric else encoder


def _require_alike(X: Array, held: Array) -> None:
    """Later rows may drift in some columns. In most of them, they have missed a transformation."""
    low, high = X.min(axis=0), X.max(axis=0)
    outside = ((held < low) | (held > high)).mean(axis=0) > 0.5
    squeezed = (len(held) > 20) & (
        50 * np.ptp(held, axis=0) < np.subtract(*np.quantile(X, [0.75, 0.25], 0))
    )
    if (outside | squeezed).sum() > max(1, np.count_nonzero(high > low) / 2):
        raise NSVNError(
            "most columns of X_val are on another scale than those of X. "
            "A Pipeline transforms X_val only if it is named in transform_input"
        )


def _support_vectors(predictor: Predictor, table: Table) -> Array:
    network, encoder = predictor.network, predictor.encoder
    if network.indices is not None:
        return table.values[network.indices].astype(float)
    # A column that is left out has no bearing, so any of its values will do.
    found = np.tile(table.values[0].astype(float), (len(network.supports), 1))
    used = np.isin(table.names, [column.name for column in encoder.columns])
    found[:, used] = encoder.decode(network.support_vectors)
    return found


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
