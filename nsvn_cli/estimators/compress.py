"""Any fitted model, as the teacher of a small one."""

import warnings
from dataclasses import replace
from typing import Any

import numpy as np
from sklearn.utils import check_random_state

from nsvn_cli.arrays import Array
from nsvn_cli.errors import NSVNError
from nsvn_cli.estimators import NSVNClassifier, NSVNRegressor
from nsvn_cli.estimators.inputs import dataset_of, dense
from nsvn_cli.metrics import METRICS, evaluate
from nsvn_cli.models import tuning
from nsvn_cli.models.fitting.made_up import Oracle
from nsvn_cli.tables.frames import is_frame
from nsvn_cli.tables.table import Table
from nsvn_cli.targets import Decision, code_classes

_JUDGED_SHARE, _MOST_JUDGED = 0.1, 2000
_FEWEST_ROWS = 2 * tuning.FEWEST_ROWS
_MARGIN = 3.0  # the log-odds that a margin of 1, or a bare label, is taken for


def compress(
    model: Any, X: Any, y: Any = None, max_bytes: int | None = None, random_state: Any = 0
) -> Any:
    """A fitted NSVN that imitates `model`, a fitted classifier or regressor, on rows like X.

    X is as `model` takes it. Labels `y` are learned from too, if they are given. The result's
    `agreement_` compares the two on a tenth of X that it was not taught on.
    """
    if not hasattr(model, "predict"):
        raise NSVNError(
            f"compress takes a fitted model, and a {type(model).__name__} has no predict"
        )
    rows, rng = (
        X if is_frame(X) or hasattr(X, "tocsr") else np.asarray(X),
        check_random_state(random_state),
    )
    if (count := rows.shape[0]) < _FEWEST_ROWS:
        raise NSVNError(f"compress needs {_FEWEST_ROWS} rows or more, and X has {count}")
    said, classes = np.ravel(model.predict(rows)), getattr(model, "classes_", None)
    if len(said) != count:
        raise NSVNError("compress takes a model with one output for each row")
    if classes is None and said.dtype.kind != "f":
        classes = np.unique(said)
    answers = _answers(model, rows, classes)
    labels = None if classes is None else np.sort(classes)
    if not (labelled := y is not None):  # labels drawn by the model's own chances show its noise
        drawn = (answers.cumsum(axis=1)[:, :-1] < rng.random((count, 1))).sum(axis=1)
        y = said if labels is None else labels[drawn]

    small = (NSVNRegressor if labels is None else NSVNClassifier)(
        max_bytes=max_bytes, random_state=random_state
    )
    dataset = dataset_of(small, rows, y, labels is None, labels)
    judged = rng.choice(len(dataset), min(int(_JUDGED_SHARE * count), _MOST_JUDGED), replace=False)
    weights = np.isin(np.arange(len(dataset)), judged, invert=True).astype(float)
    training, encoder = small._training(dataset, is_frame(rows))
    values, every = dataset.table.described_by(encoder.columns), dataset.schema.inputs
    used = [every.index(column.name) for column in encoder.columns]

    def ask(sources: Array) -> tuple[Array, Array]:
        table = Table(encoder.columns, np.take_along_axis(values, sources[:, used], axis=0))
        return encoder(table), _answers(model, _cells(rows, sources), classes)

    oracle = Oracle(ask, len(every), labelled)
    predictor, curve = training.fit(replace(dataset, weights=weights), encoder, oracle=oracle)
    decision, scores = predictor.network.decision, predictor.scores(dataset.table[judged])
    if labels is None:
        figures = {
            name: evaluate(METRICS[name], said[judged], decision(scores)).value
            for name in ("r2", "rmse")
        }
    else:
        gap = np.abs(decision.proba(scores) - answers[judged]).sum(axis=1).mean() / 2
        figures = {
            "same_label": np.mean(decision.labels(scores) == said[judged]),
            "probability_gap": gap,
        }
    small.agreement_ = {"rows": len(judged)} | {
        k: float(v) for k, v in figures.items() if np.isfinite(v)
    }
    return small._keep(predictor, curve, dataset, agreement=small.agreement_)


def _answers(model: Any, X: Any, classes: Array | None) -> Array:
    """Values, or the probabilities of the sorted classes."""
    with warnings.catch_warnings(action="ignore"):
        if classes is None:
            found = np.reshape(model.predict(X), (-1, 1)).astype(float)
        elif hasattr(model, "predict_proba"):
            found = np.asarray(model.predict_proba(X), float)[:, np.argsort(classes)]
        else:
            codes = (
                np.searchsorted(np.sort(classes), np.ravel(model.predict(X)))
                if len(classes) > 2 or not hasattr(model, "decision_function")
                else None
            )
            margins = (
                np.reshape(model.decision_function(X), (-1, 1))
                if codes is None
                else code_classes(codes, len(classes))
            )
            found = Decision(classes, _MARGIN).proba(margins)
    if not np.isfinite(found).all():
        raise NSVNError("the model's output is not finite")
    return found


def _cells(X: Any, sources: Array) -> Any:
    """Rows in the form of X, with each cell from the row that `sources` names."""
    if not is_frame(X):
        cells = np.take_along_axis(dense(X), sources, axis=0)
        return type(X)(cells) if hasattr(X, "tocsr") else cells
    pandas = hasattr(X, "iloc")
    return type(X)({
        name: X[name].take(rows).reset_index(drop=True) if pandas else X[name].gather(rows)
        for name, rows in zip(X.columns, sources.T)
    })  # fmt: skip
