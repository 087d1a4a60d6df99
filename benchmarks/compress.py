"""The table of docs/compress.md: an SVM, a forest and LightGBM, each compressed to a twentieth.

python benchmarks/compress.py    # after prepare_tables.py; it needs lightgbm
"""

import warnings
from statistics import mean

import numpy as np
from joblib import Parallel, delayed
from nsvn_cli.experiments.table_peers import LEAF_BYTES, LightGBM
from sklearn import ensemble, svm
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import (
    TransformedTargetRegressor,
    make_column_selector,
    make_column_transformer,
)
from sklearn.model_selection import GridSearchCV, ShuffleSplit
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from table_data import loss, split
from tabulate import tabulate

from nsvn_cli import compress

TABLES = ["churn", "phoneme", "spambase", "compactiv", "computers"]


def columns():
    categories = (
        OneHotEncoder(handle_unknown="ignore"),
        make_column_selector(dtype_include="category"),
    )
    return make_column_transformer(categories, remainder=StandardScaler(), sparse_threshold=0)


def machine(X, y):
    """Tuned over twelve points, and counted at 4 bytes a number."""
    classes, width = y.dtype.kind != "f", columns().fit_transform(X).shape[1]
    grid = {"C": [1, 10, 100], "gamma": [g / width for g in (0.1, 0.4, 1.6, 6.4)]}
    search = GridSearchCV(
        svm.SVC() if classes else svm.SVR(),
        grid,
        cv=ShuffleSplit(1, test_size=0.25, random_state=0),
    )
    best = search.fit(
        columns().fit_transform(X), y if classes else (y - y.mean()) / y.std()
    ).best_estimator_
    last = (
        CalibratedClassifierCV(best, ensemble=False)
        if classes
        else TransformedTargetRegressor(best, transformer=StandardScaler())
    )
    return make_pipeline(columns(), last).fit(X, y), 4 * len(best.support_) * (width + 1)


def forest(X, y):
    kind = (
        ensemble.RandomForestRegressor if y.dtype.kind == "f" else ensemble.RandomForestClassifier
    )
    model = make_pipeline(columns(), kind(min_samples_leaf=2, random_state=0)).fit(X, y)
    return model, LEAF_BYTES * sum(tree.get_n_leaves() for tree in model[-1].estimators_)


def boosting(X, y):
    peer = LightGBM(random_state=0).fit(X, y)
    return peer.model_, peer.n_bytes_


TEACHERS = {"SVM": machine, "forest": forest, "LightGBM": boosting}


def row(table, teacher):
    warnings.simplefilter("ignore")
    X, y, new, truth = split(table)
    model, size = TEACHERS[teacher](X, y)
    theirs = loss(model, new, truth)
    students = [compress(model, X, labels, max_bytes=int(size) // 20) for labels in (None, y)]
    excess = [100 * (loss(own, new, truth) / theirs - 1) for own in students]
    return [
        teacher,
        table,
        theirs,
        size / 1000,
        np.mean([own.n_bytes_ for own in students]) / 1000,
        *excess,
    ]


if __name__ == "__main__":
    rows = Parallel(-1)(delayed(row)(table, teacher) for teacher in TEACHERS for table in TABLES)
    for teacher in TEACHERS:
        own = [found for found in rows if found[0] == teacher]
        rows.append(
            [teacher, "**mean**", None, None, None, *(mean(r[k] for r in own) for k in (5, 6))]
        )
    rows.sort(key=lambda found: list(TEACHERS).index(found[0]))
    headers = [
        "teacher",
        "table",
        "its loss",
        "its kB",
        "our kB",
        "excess without labels, %",
        "with labels",
    ]
    print(tabulate(rows, headers, "github", floatfmt=["", "", ".4g", ".0f", ".1f", "+.1f", "+.1f"]))
