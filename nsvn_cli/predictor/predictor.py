"""A fitted network with everything that is needed to read its inputs."""

import warnings
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from nsvn_cli.arrays import Array, blocks, thinning
from nsvn_cli.errors import NSVNError, NSVNWarning
from nsvn_cli.metrics import METRICS, evaluate
from nsvn_cli.models.network import Network
from nsvn_cli.predictor.card import Card, read_card
from nsvn_cli.predictor.explain import contributions, toward_prediction
from nsvn_cli.tables.columns import LOST_IN_PANDAS, Category
from nsvn_cli.tables.encoder import Encoder, Surprises, surprise_lines
from nsvn_cli.tables.frames import raw_table, read_frame
from nsvn_cli.tables.table import Schema, Table
from nsvn_cli.tables.target import read_target


@dataclass(frozen=True, eq=False, repr=False)
class Predictor:
    """It behaves as a fitted scikit-learn estimator does, without importing scikit-learn.

    It takes a DataFrame or a dict (of columns, or of one row) by name, or an array by position.
    """

    network: Network
    encoder: Encoder
    schema: Schema
    source: str | None = None  # the file that it was trained on
    card_text: str | None = None  # read only if it is needed

    def predict(self, X: Any) -> Array:
        """A label or a value for each row."""
        return self.network.decision.labels(self._scores(X))

    def predict_proba(self, X: Any) -> Array:
        """(rows, classes), in the order of `classes_`."""
        return self.network.decision.proba(self._scores(X))

    def decision_function(self, X: Any) -> Array:
        """f(x): one value a row, or with more than two classes one for each."""
        scores = self._scores(X)
        return scores[:, 0] if scores.shape[1] == 1 else scores

    def explain(self, X: Any) -> dict[str, Array]:
        """By column: how far it moves each row's value, or the log-odds of its predicted class."""
        table = self._table(X)
        return dict(zip(table.names, self.contributions(table, self.scores(table)).T))

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The accuracy or R², on the rows that have a target."""
        predicted, target = self.network.decision(self._scores(X)), self.schema.target
        assert target
        (cells,) = raw_table({"y": y if np.ndim(y) == 1 else np.ravel(y)}).blocks
        if len(truth := read_target(target, cells["y"])[1]) != len(predicted):
            raise NSVNError(f"X has {len(predicted):,} rows, but y has {len(truth):,}")
        known = ~np.isnan(truth)
        weights = None if sample_weight is None else np.asarray(sample_weight)[known]
        truth, predicted = truth[known], predicted[known]
        if self.classes is not None:
            return 1 - evaluate(METRICS["error"], truth, predicted, weights).mean
        ours, of_mean = (
            evaluate(METRICS["rmse"], truth, guess, weights).mean
            for guess in (predicted, np.average(truth, weights=weights))
        )
        return 1 - ours / of_mean if of_mean else float(not ours)

    def scores(self, table: Table) -> Array:
        if len(table) <= 256:
            return self.network.scores(self.encoder(table))
        parts = blocks(len(table), self.encoder.width, cells=2**20)
        return np.concatenate([self.network.scores(self.encoder(table[rows])) for rows in parts])

    def contributions(self, table: Table, scores: Array) -> Array:
        toward = toward_prediction(self.network, scores)
        return contributions(self.network, self.encoder, table.values, self._typical, toward)

    @cached_property
    def card(self) -> Card | None:
        """A file of format 1 has none."""
        return (
            None
            if self.card_text is None
            else read_card(self.card_text, self.network, self.encoder)
        )

    @cached_property
    def _typical(self) -> Array:
        if card := self.card:
            return np.array([profile.typical for profile in card.profiles])
        located = (
            self.network.support_vectors
            if len(self.network.supports)
            else np.zeros((1, self.encoder.width))
        )
        return self.encoder.decode(np.median(located, axis=0, keepdims=True))[0]

    def deciding(self, positive: int, threshold: float | None) -> "Predictor":
        decision = replace(self.network.decision, positive=positive, threshold=threshold)
        return replace(self, network=replace(self.network, decision=decision))

    def operating_point(self) -> dict[str, Any]:
        """For two classes: the label that is looked for, and the probability that it needs."""
        labels, own = getattr(self.schema.target, "values", ()), self.network.decision
        return (
            {"positive": labels[own.positive], "threshold": own.threshold or 0.5}
            if len(labels) == 2
            else {}
        )

    def _scores(self, X: Any) -> Array:
        return self.scores(self._table(X))

    def _table(self, X: Any) -> Table:
        columns, inputs = self.encoder.columns, len(self.schema.inputs)
        whole = isinstance(X, np.ndarray) and X.shape[1:] == (inputs,)
        used = X.take(self._positions, axis=1) if whole and inputs > len(columns) else X
        if whole and self.encoder.takes_as_is(used):
            table = Table(columns, used.astype(float, copy=False))
            if len(X) > 1000 and not self._notable(table[thinning(len(X), 200)]):
                return table
        else:
            table = read_frame(X, self.schema, columns)
        if surprises := self._notable(table):
            lines = surprise_lines(surprises) + [
                f"pandas reads the category {text!r} of {own.name} as empty: see keep_default_na"
                for own in self.encoder.of_kind(Category)
                if ("empty", own.name) in surprises
                for text in sorted(LOST_IN_PANDAS.intersection(own.values))
            ]
            warnings.warn("; ".join(lines), NSVNWarning, stacklevel=4)
        return table

    @cached_property
    def _positions(self) -> list[int]:
        """Of the columns in use, among the inputs."""
        place = {name: j for j, name in enumerate(self.schema.inputs)}
        return [place[column.name] for column in self.encoder.columns]

    def _notable(self, table: Table) -> Surprises:
        """Any new rows have a few numbers beyond the training range, which is no news."""
        found = self.encoder.surprises(table).items()
        return {key: n for key, n in found if key[0] != "beyond" or n > 0.05 * len(table)}

    @property
    def n_bytes_(self) -> int:
        return self.network.size

    @property
    def classes(self) -> Array | None:
        return self.network.decision.classes

    @property
    def classes_(self) -> Array:
        if self.classes is None:
            raise AttributeError("a regression model has no classes_")
        return self.classes

    @property
    def feature_names_in_(self) -> Array:
        if not self.schema.named:
            raise AttributeError("the training data had no column names")
        return np.array(self.schema.inputs, object)

    @property
    def n_features_in_(self) -> int:
        return len(self.schema.inputs)

    def fit(self, X: Any, y: Any) -> None:
        """scikit-learn's tools know an estimator by this method."""
        raise NSVNError(
            "a loaded model cannot be fitted again: use NSVNClassifier or NSVNRegressor"
        )

    def __sklearn_is_fitted__(self) -> bool:
        return True

    def __sklearn_tags__(self) -> Any:
        from sklearn.dummy import DummyClassifier, DummyRegressor

        return (DummyRegressor if self.classes is None else DummyClassifier)().__sklearn_tags__()

    def __repr__(self) -> str:
        return f"<NSVN of {self.n_features_in_} columns with {len(self.network.supports)} supports>"
