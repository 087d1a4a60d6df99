"""What the two estimators share: validation and names around a `Predictor`."""

import warnings
from dataclasses import replace
from functools import partial
from typing import Any, Self

import numpy as np
from scipy.sparse import issparse
from sklearn.base import BaseEstimator
from sklearn.utils import Tags, check_consistent_length, column_or_1d
from sklearn.utils.validation import check_is_fitted, validate_data

from nsvn_cli.arrays import Array, thinning
from nsvn_cli.errors import NSVNError, NSVNWarning
from nsvn_cli.estimators.inputs import (
    CHECKS,
    coded,
    dataset_of,
    dense,
    require_alike,
    with_rows_described,
)
from nsvn_cli.estimators.objects import Objects, listed, objects_in
from nsvn_cli.models.embeddings.base import Identity
from nsvn_cli.models.fitting.fit import Curve
from nsvn_cli.models.fitting.recipe import Recipe
from nsvn_cli.models.kernels.base import Fixed
from nsvn_cli.models.kernels.objects import PRECOMPUTED, Computed, similarities
from nsvn_cli.predictor.precomputed import in_order, of_similarities
from nsvn_cli.predictor.predictor import Predictor
from nsvn_cli.predictor.training.assess import chosen_threshold
from nsvn_cli.predictor.training.fit import Training, described, learn_encoder
from nsvn_cli.predictor.training.outputs import HeldOut, ours
from nsvn_cli.tables.columns import Number
from nsvn_cli.tables.encoder import Encoder, left_out_lines
from nsvn_cli.tables.frames import is_frame, read_frame
from nsvn_cli.tables.selection import fitted
from nsvn_cli.tables.table import Dataset, Table
from nsvn_cli.targets import Task


class BaseNSVN(BaseEstimator):
    _task: Task
    kernel: Any
    random_state: Any
    _compare: Fixed | None = None  # after a fit on objects: their similarity
    support_: Any
    support_vectors_: Any
    n_features_in_: int
    agreement_: dict[str, float]  # after `compress`

    def fit(
        self,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        X_val: Any = None,
        y_val: Any = None,
        groups: Any = None,
        times: Any = None,
    ) -> Self:
        """Fit. Its choices are made on `X_val` and `y_val`, or else on held-out rows: whole
        `groups`, or the latest by `times`."""
        if (X_val is None) != (y_val is None):
            raise NSVNError("give both X_val and y_val, or neither")
        self._compare = None
        if objects := objects_in(self.kernel, X, X_val):
            X, X_val = objects.X, objects.X_val
        dataset = dataset_of(self, X, y, self._task == "regression")
        dataset = with_rows_described(dataset, len(np.asarray(y)), sample_weight, groups, times)
        training, encoder = self._training(dataset, is_frame(X), objects)
        if X_val is None:
            threshold = chosen_threshold(training, dataset, encoder, lambda rows, purpose: None)
            predictor, curve = training.fit(dataset, encoder)
        else:
            table = read_frame(self._checked(X_val), dataset.schema, encoder.columns)
            held = Dataset(table, coded(column_or_1d(y_val), dataset.labels), dataset.schema)
            check_consistent_length(validation := encoder(table), held.y)
            require_alike(encoder(dataset.table[thinning(len(dataset), 2000)]), validation)
            predictor, curve = training.fit(dataset, encoder, validation=(validation, held.y))
            threshold = HeldOut.of(held, ours(predictor)).threshold(training)
        predictor = predictor.deciding(training.decision.positive, threshold)
        if objects:
            return self._keep_supports(predictor, curve, dataset, objects)
        return self._keep(predictor, curve, dataset)

    def predict(self, X: Any) -> Array:
        return self._fitted().predict(self._checked(X))

    def explain(self, X: Any) -> dict[str, Array]:
        """By column: how far it moves each row's value, or the log-odds of its predicted class."""
        return self._fitted().explain(self._checked(X))

    def _training(
        self, dataset: Dataset, frame: bool, objects: Objects | None = None
    ) -> tuple[Training, Encoder]:
        settings = self.get_params(deep=False) | ({"kernel": objects.kernel} if objects else {})
        encode = _frame_encoder if frame else _array_encoder
        training = Training.of(
            settings, dataset, settings.pop("random_state"), partial(encode, rows=len(dataset))
        )
        encoder = training.encode(dataset, training.recipe)
        if left_out := {
            k: why for k, why in (encoder.left_out | dataset.left_out).items() if why != "constant"
        }:
            warnings.warn("; ".join(left_out_lines(left_out)), NSVNWarning, stacklevel=3)
        return training, encoder

    def _keep(self, predictor: Predictor, curve: Curve, dataset: Dataset, **card: Any) -> Self:
        settings = self.get_params(deep=False)
        settings["seed"] = seed if isinstance(seed := settings.pop("random_state"), int) else None
        self.predictor_, self.curve_ = described(predictor, dataset, curve, settings, **card), curve
        network = self.network_ = predictor.network
        self.support_, self.n_bytes_ = network.indices, network.size
        self.support_vectors_ = _support_vectors(predictor, dataset.table)
        self.dual_coef_, self.intercept_ = network.alpha.T, network.bias
        if dataset.labels is not None:
            self.classes_, self.threshold_ = (
                dataset.labels,
                predictor.operating_point().get("threshold"),
            )
        return self

    def _keep_supports(
        self, predictor: Predictor, curve: Curve, dataset: Dataset, objects: Objects
    ) -> Self:
        """Of all the objects, a prediction needs only the supports."""
        network, kernel, items = in_order(predictor.network), objects.kernel, objects.items
        matrix = isinstance(items, np.ndarray)
        predictor = of_similarities(network, dataset.target, len(items) if matrix else None)
        K = kernel(objects.X, network.supports) if len(network.supports) else 0 * objects.X
        table = Table(predictor.encoder.columns, K)
        filling = replace(predictor, encoder=Encoder(fitted(table)))  # only to describe the columns
        self._keep(filling, curve, replace(dataset, table=table))
        self.predictor_ = replace(self.predictor_, encoder=predictor.encoder)
        supports = [items[j] for j in self.support_]
        self.support_vectors_ = np.reshape(supports, (-1, len(items))) if matrix else supports
        self.n_features_in_ = len(items)
        if isinstance(kernel, Computed):
            self._compare = kernel.function
            del self.n_features_in_
        return self

    def _fitted(self) -> Predictor:
        if not hasattr(self, "predictor_"):
            check_is_fitted(self, "predictor_")
        return self.predictor_

    def _checked(self, X: Any) -> Any:
        """A frame or a dict is matched by name, and so is checked by the predictor."""
        if self._compare:
            if not self.support_vectors_:
                return np.zeros((len(listed(X)), 1))
            return similarities(self._compare, listed(X), self.support_vectors_)
        if self.kernel == PRECOMPUTED and is_frame(X):
            X = np.asarray(X)
        if is_frame(X) or (isinstance(X, dict) and not issparse(X)):
            return X
        if hasattr(self, "feature_names_in_"):  # an array of a frame's cells may hold text
            return validate_data(self, X, reset=False, **CHECKS | {"dtype": None})
        if (
            type(X) is np.ndarray
            and X.dtype.kind == "f"
            and X.size
            and X.shape[1:] == (self.n_features_in_,)
        ):
            return X  # the checks would take longer than a small batch
        return dense(validate_data(self, X, reset=False, **CHECKS))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.pairwise = self.kernel == PRECOMPUTED
        tags.input_tags.sparse, tags.input_tags.allow_nan = True, not tags.input_tags.pairwise
        return tags


def _frame_encoder(dataset: Dataset, recipe: Recipe, rows: int) -> Encoder:
    encoder = learn_encoder(dataset, recipe, rows)
    # Numbers alone are the caller's to scale, as in an array.
    numeric = all(isinstance(column, Number) for column in encoder.columns)
    return replace(encoder, centre=None, factor=None) if numeric else encoder


def _array_encoder(dataset: Dataset, recipe: Recipe, rows: int) -> Encoder:
    return Encoder(fitted(dataset.table), lookup=recipe.embedding != Identity())


def _support_vectors(predictor: Predictor, table: Table) -> Array:
    network, encoder = predictor.network, predictor.encoder
    if network.indices is not None:
        return table.values[network.indices].astype(float)
    # A column that is left out has no bearing, so any of its values will do.
    found = np.tile(table.values[0].astype(float), (len(network.supports), 1))
    used = np.isin(table.names, [column.name for column in encoder.columns])
    found[:, used] = encoder.decode(network.support_vectors)
    return found
