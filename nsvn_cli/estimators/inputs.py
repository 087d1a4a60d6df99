"""What a caller hands to `fit`, checked as scikit-learn checks it."""

from dataclasses import replace
from typing import Any

import numpy as np
from scipy.sparse import issparse
from sklearn.utils import check_array, check_consistent_length
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import validate_data

from nsvn_cli.arrays import Array
from nsvn_cli.errors import NSVNError, listing
from nsvn_cli.tables.cells import as_text, scalar
from nsvn_cli.tables.columns import Category, Number
from nsvn_cli.tables.frames import infer_frame, is_frame, raw_table
from nsvn_cli.tables.inference import Inference
from nsvn_cli.tables.raw import ReadOptions
from nsvn_cli.tables.roles import group_codes, time_order
from nsvn_cli.tables.table import Dataset, Schema, Table
from nsvn_cli.ties import Ties

CHECKS = {"accept_sparse": "csr", "dtype": [np.float64, np.float32], "ensure_all_finite": False}


def dataset_of(
    estimator: Any, X: Any, y: Any, regression: bool, labels: Array | None = None
) -> Dataset:
    """A frame is read as `nsvn train` reads a file, and an array is taken as it is."""
    name, y = (
        getattr(y, "name", None),
        validate_data(estimator, y=y, y_numeric=regression),
    )
    if not regression:
        check_classification_targets(y)
    left_out: dict[str, str] = {}
    if is_frame(X):
        validate_data(estimator, X, skip_check_array=True)
        check_consistent_length(X, y)
        table, names, left_out = infer_frame(X, y if regression else None)
        y = y[: len(table)]
    else:
        table = Table.of(dense(validate_data(estimator, X, **CHECKS)))
        names = table.names
        check_consistent_length(table.values, y)
        if np.isinf(table.values).any():
            row, column = np.argwhere(np.isinf(table.values))[0]
            raise NSVNError(f"X holds infinity at row {row}, column {column}")

    name = name if isinstance(name, str) and name not in names else ""
    labels = None if regression else np.unique(y) if labels is None else labels
    texts = () if labels is None else tuple(as_text(scalar(label)) for label in labels)
    target = Category(name, values=texts) if texts else Number(name)
    schema = Schema(names + [name] * bool(name), hasattr(estimator, "feature_names_in_"), target)
    return Dataset(table, coded(y, labels), schema, labels, left_out)


def with_rows_described(
    dataset: Dataset, rows: int, weights: Any, groups: Any, times: Any
) -> Dataset:
    """`rows` is the caller's count, which includes any row of totals."""
    found: dict[str, Array] = {}
    for name, given in {"groups": groups, "times": times}.items():
        if given is not None:
            if len(given) != rows:
                raise NSVNError(f"{name} has {len(given):,} entries, but X has {rows:,} rows")
            raw = raw_table({name: given})
            kinds = {name: "category"} if name == "groups" else {}
            table = Inference(raw, next(iter(raw.blocks)), ReadOptions(), kinds).inputs([name])
            if not table.columns:
                raise NSVNError(f"{name} must hold one plain value for each row")
            read = group_codes if name == "groups" else time_order
            found[name] = read(table.columns[0], table.values[: len(dataset), 0])
    weights = _check_weights(weights, rows)
    return replace(
        dataset, weights=None if weights is None else weights[: len(dataset)], ties=Ties(**found)
    )


def dense(X: Any) -> Array:
    return X.toarray() if issparse(X) else X


def require_alike(X: Array, held: Array) -> None:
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


def coded(y: Array, classes: Array | None) -> Array:
    if classes is None:
        return y.astype(float)
    if len(new := np.setdiff1d(y, classes)):
        raise NSVNError(f"these labels are not among the model's classes: {listing(new)}")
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
