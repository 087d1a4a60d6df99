"""What follows a fit: reasons, a smaller model, and scoring in a database."""

import sqlite3
import warnings
from functools import partial
from pathlib import Path

import duckdb
import pandas as pd
from lightgbm import LGBMClassifier
from sklearn.ensemble import RandomForestClassifier

from nsvn_cli import NSVNClassifier, compress, save_model
from timings.measure import NSVN, beside, points, process, seconds, table


def explain():
    yield "rows", "`explain`", "LightGBM's `pred_contrib`", "faster"
    (X, y), (new, _) = points(10_000, 20), points(10_000, 20, seed=1)
    ours, trees = NSVNClassifier(random_state=0).fit(X, y), LGBMClassifier(verbose=-1).fit(X, y)
    for rows in (1, 10_000):
        calls = ours.explain, partial(trees.predict, pred_contrib=True)
        yield f"{rows:,}", *beside(*(seconds(partial(call, new[:rows])) for call in calls))


def compressing():
    yield "rows × 20", "`compress` to 4 kB", "fitting the forest", "faster"
    for rows in (300, 20_000):
        X, y = points(rows, 20)
        forest = RandomForestClassifier(random_state=0, n_jobs=-1)
        theirs = seconds(partial(forest.fit, X, y))
        yield f"{rows:,}", *beside(seconds(partial(compress, forest, X, y, 4000)), theirs)


def sql():
    yield "engine", "rows", "the exported SQL", "fetching them for Python", "faster"
    X = table(5000)
    model = NSVNClassifier(max_bytes=4000, random_state=0).fit(X.drop(columns="label"), X.label)
    save_model(model, "m.nsvn")
    process(NSVN, "export", "m.nsvn", "--out", "m.sql")
    query = f"SELECT prediction FROM ({Path('m.sql').read_text('utf-8')}) AS scored"
    for rows in (100, 100_000):
        lite, duck = sqlite3.connect(":memory:"), duckdb.connect()
        (frame := table(rows, seed=1)).to_sql("m", lite)
        duck.from_df(frame).create("m")
        engines = {
            "SQLite": partial(pd.read_sql, con=lite),
            "DuckDB": lambda text, duck=duck: duck.sql(text).df(),
        }
        for name, read in engines.items():
            with warnings.catch_warnings(action="ignore"):
                theirs = seconds(lambda read=read: model.predict(read("SELECT * FROM m")))
            yield name, f"{rows:,}", *beside(seconds(partial(read, query)), theirs)
