"""The estimators and their parts, from Python."""

import tracemalloc
import warnings
from functools import partial

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.model_selection import GridSearchCV, ShuffleSplit
from sklearn.svm import SVC, SVR

from nsvn_cli import NSVNClassifier, NSVNRegressor, load_model, save_model
from nsvn_cli.models.losses import LOSSES
from nsvn_cli.models.parts import EMBEDDINGS, KERNELS
from nsvn_cli.models.supports import SUPPORTS
from timings.measure import beside, points, seconds, shown, table


def parts():
    yield (
        "fit, m = 50",
        "200 rows, weights",
        "20,000 rows, weights",
        "200 rows, all",
        "20,000 rows, all",
    )
    kernels = EMBEDDINGS | KERNELS
    for setting, names in (("kernel", kernels), ("loss", LOSSES), ("supports", SUPPORTS)):
        for name in names:
            times = []
            for learn in ("weights", "all"):
                settings = {"kernel": "rbf", "supports": "random", "learn": learn, setting: name}
                for rows in (200, 20_000):
                    X, y = points(rows, 10)
                    X = X - X.min() if name == "histogram" else X
                    fit = partial(NSVNClassifier(50, random_state=0, **settings).fit, X, y)
                    times.append(seconds(fit, 0.3))
            yield f"{setting} `{name}`", *map(shown, times)


def tuned(machine, X, y):
    grid = {"C": [1, 10, 100], "gamma": np.array([0.1, 0.4, 1.6, 6.4]) / X.shape[1]}
    split = ShuffleSplit(1, test_size=0.25, random_state=0)
    return partial(GridSearchCV(machine, grid, cv=split).fit, X, y)


def estimator():
    yield "call", "training rows", "ours", "scikit-learn's tuned SVM", "faster"
    for rows in (300, 10_000):
        (X, y), (new, _) = points(rows, 20), points(10_000, 20, seed=1)
        ours, search = NSVNClassifier(random_state=0), tuned(SVC(), X, y)
        yield "`fit`", f"{rows:,}", *beside(seconds(partial(ours.fit, X, y)), seconds(search))
        svc = search.func.__self__.best_estimator_
        save_model(ours, "m.nsvn")
        calls = {
            "`predict`, 10,000 rows": (ours.predict, svc.predict, new),
            "`decision_function`": (ours.decision_function, svc.decision_function, new),
            "`predict_proba`": (ours.predict_proba, svc.decision_function, new),
            "`load_model(...).predict`": (load_model("m.nsvn").predict, svc.predict, new),
            "`predict`, one row": (ours.predict, svc.predict, new[:1]),
            "`network_.predict`, one row": (ours.network_.predict, svc.predict, new[:1]),
        }
        for name, (*pair, data) in calls.items():
            yield name, f"{rows:,}", *beside(*(seconds(partial(call, data), 0.3) for call in pair))
        row, loaded = dict(zip(map(str, range(1, 21)), new[0].tolist())), load_model("m.nsvn")
        times = (
            seconds(partial(loaded.predict, row), 0.3),
            seconds(partial(svc.predict, new[:1]), 0.3),
        )
        yield "`load_model(...).predict`, one row as a dict", f"{rows:,}", *beside(*times)
        X, values = X[:4000], (X[:, 0] * X[:, 1] + 0.3 * new[:rows, 0])[:4000]
        fit = partial(NSVNRegressor(random_state=0).fit, X, values)
        yield (
            "regressor's `fit`",
            f"{len(X):,}",
            *beside(seconds(fit), seconds(tuned(SVR(), X, values))),
        )

    # The worst case of the one-row target: 100 supports, 50 columns, some of them skewed.
    X, y = points(5000, 50)
    X[:, 40:] = np.exp(X[:, 40:])
    network, svc = NSVNClassifier(100, supports="random").fit(X, y).network_, SVC().fit(X, y)
    times = (seconds(partial(model.predict, X[:1])) for model in (network, svc))
    yield "`network_.predict`, one row, m = 100, d = 50", "5,000", *beside(*times)


def frames():
    yield "call, on 8 numbers, 2 categories and a date", "time"
    X = table(100_000).assign(day=pd.date_range("2020-01-01", periods=100_000, freq="h"))
    y = X.pop("label")
    model = NSVNClassifier(random_state=0)
    yield "`fit`, 5,000 rows", shown(seconds(partial(model.fit, X[::20], y[::20])))
    inputs = {"one row as a dict": X.iloc[1].to_dict(), "a frame of one row": X[1:2]}
    inputs |= {"one row as a dict, with a gap": X.iloc[0].to_dict(), "a frame of 100,000": X}
    save_model(model, "m.nsvn")
    with warnings.catch_warnings(action="ignore"):
        for name, data in inputs.items():
            call = partial(load_model("m.nsvn").predict, data)
            yield f"a loaded model's `predict`, {name}", shown(seconds(call, 0.5))


def objects():
    yield "call", "training rows", "peer", "ours", "theirs", "faster"
    for rows in (300, 5000):
        X, y = points(rows + 1000, 5)
        K, y = rbf_kernel(X, X[:rows]), y[:rows]
        ours, svc = NSVNClassifier(kernel="precomputed", random_state=0), SVC(kernel="precomputed")
        fits = (seconds(partial(own.fit, K[:rows], y)) for own in (ours, svc))
        yield "`fit`, precomputed", f"{rows:,}", "one `SVC`", *beside(*fits)
        calls = (seconds(partial(own.predict, K[rows:]), 0.3) for own in (ours, svc))
        yield "`predict`, 1,000 rows", f"{rows:,}", "that `SVC`", *beside(*calls)

        ours.set_params(supports="l1", l1=1e-3, learn="weights")
        lasso = LogisticRegression(l1_ratio=1, C=1e3 / rows, solver="liblinear")
        fits = (seconds(partial(own.fit, K[:rows], y)) for own in (ours, lasso))
        yield "`fit`, with `l1`", f"{rows:,}", "LIBLINEAR", *beside(*fits)


def scale():
    yield "rows × 50", "fit, while memory is traced", "peak memory beyond the data"
    for rows in (100_000, 1_000_000):
        fit = partial(NSVNClassifier(random_state=0).fit, *points(rows, 50))
        tracemalloc.start()
        duration = seconds(fit, 1e-9)
        yield f"{rows:,}", shown(duration), f"{tracemalloc.get_traced_memory()[1] / 1e6:,.0f} MB"
        tracemalloc.stop()
