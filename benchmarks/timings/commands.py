"""The other commands as whole processes, and the exported model in onnxruntime."""

import os
import shutil
import warnings
from functools import partial
from pathlib import Path
from unittest import mock

import numpy as np
import onnxruntime
from skl2onnx import to_onnx
from sklearn.model_selection import train_test_split
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from nsvn_cli import NSVNClassifier, save_model
from nsvn_cli.datasets import cache, catalogue
from nsvn_cli.tables.encoder import Encoder
from timings.measure import NSVN, beside, process, python, seconds, shown, table

TRAIN = """
import joblib, pandas as pd
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.model_selection import GridSearchCV, ShuffleSplit
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.svm import SVC
X = pd.read_csv("train.csv")
y = X.pop("label")
columns = make_column_transformer((OneHotEncoder(), ["town", "plan"]), remainder=SimpleImputer())
grid = {"C": [1, 10, 100], "gamma": [g / 14 for g in (0.1, 0.4, 1.6, 6.4)]}
search = GridSearchCV(SVC(), grid, cv=ShuffleSplit(1, test_size=0.25, random_state=0), n_jobs=-1)
joblib.dump(make_pipeline(columns, StandardScaler(), search).fit(X, y), "svc.joblib")
"""
PREDICT = """
import joblib, pandas as pd
pd.Series(joblib.load("svc.joblib").predict(pd.read_csv("new.csv"))).to_csv("out.csv")
"""
SCORE = """
import joblib, pandas as pd
from sklearn.metrics import classification_report
new = pd.read_csv("new.csv")
print(classification_report(new.label, joblib.load("svc.joblib").predict(new)))
"""
READ = "import pandas as pd; pd.read_csv('train.csv')"
COPY = "import pandas as pd; pd.read_csv('new.csv').label.to_csv('out.csv', index=False)"
# The settings that the search of benchmark.yaml chooses most often: C, and γ × the columns.
TUNED = {"magic": (10, 1.6), "letter": (100, 1.6), "ijcnn1": (10, 1.6), "adult": (10, 0.1)}


def commands():
    yield "command", "beside", "ours", "theirs", "faster", "our memory"

    def row(title, peer, words, code, runs=3, before=None):
        ours, peak = process(NSVN, *words.split(), runs=runs, before=before)
        return title, peer, *beside(ours, python(code, runs)[0]), f"{peak:.0f} MB"

    yield row("`--help`", "importing click", "--help", "import click", 9)
    with mock.patch.dict(os.environ, NSVN_DATA_DIR="cache"):
        empty = partial(shutil.rmtree, "cache", ignore_errors=True)
        yield row(
            "`fetch --offline`", "importing pandas", "fetch --offline", "import pandas", 3, empty
        )
    for rows in (300, 10_000):
        table(rows).to_csv("train.csv", index=False)
        yield row(f"`train`, {rows:,} rows", "an SVC search script", "train train.csv", TRAIN, 1)
        init = f"init e{rows} --data train.csv"
        yield row(f"`init --data`, {rows:,} rows", "pandas, reading it", init, READ)
    predict = "predict train.nsvn new.csv --out out.csv"
    for rows in (100, 100_000):
        table(rows, seed=1).to_csv("new.csv", index=False)
        yield row(f"`predict`, {rows:,} rows", "that SVC, by joblib", predict, PREDICT, 1)
        evaluate = "evaluate train.nsvn new.csv"
        yield row(f"`evaluate`, {rows:,} rows", "that SVC, with its scores", evaluate, SCORE, 1)
    for _ in range(49):
        table(100_000, seed=1).to_csv("new.csv", index=False, header=False, mode="a")
    yield row("`predict`, 5,000,000 rows", "pandas, copying one column", predict, COPY, 1)
    yield row("`export`", "importing skl2onnx", "export train.nsvn --out m.onnx", "import skl2onnx")


def judging():
    yield "command", "rows", "time", "× `predict`", "memory"
    table(5000).to_csv("train.csv", index=False)
    process(NSVN, "train", "train.csv")
    piece = table(100_000, seed=1).to_csv(index=False).split("\n", 1)
    for rows, text in (
        (100, table(100, seed=1).to_csv(index=False)),
        (10**6, piece[0] + "\n" + 10 * piece[1]),
    ):
        Path("new.csv").write_text(text)
        plain = None
        for words in ("predict", "predict --why", "evaluate"):
            took, peak = process(
                NSVN, *words.split(), "train.nsvn", "new.csv", runs=3 if rows < 1000 else 1
            )
            plain = plain or took
            yield f"`{words}`", f"{rows:,}", shown(took), f"{took / plain:.1f}", f"{peak:.0f} MB"
    for words in (
        "inspect",
        "inspect --out m.html",
        "export --out m.h",
        "export --out m.sql",
        "export --out m.onnx",
    ):
        took, peak = process(NSVN, *words.split(), "train.nsvn")
        yield f"`{words}`", "", shown(took), "", f"{peak:.0f} MB"


def onnx():
    yield "dataset", "ours, 2,000 rows", "SVC", "faster", "ours, one row", "SVC", "ours, kB", "SVC"
    for name, (C, gamma) in TUNED.items():
        dataset = cache.load(catalogue.entry(name))
        X = Encoder.learn(dataset.table, False, len(dataset))(dataset.table)
        X, new, y, _ = train_test_split(
            StandardScaler().fit_transform(X), dataset.y, test_size=0.2, random_state=0
        )
        save_model(NSVNClassifier(random_state=0).fit(X, y), "m.nsvn")
        process(NSVN, "export", "m.nsvn", "--out", "m.onnx")
        svc = SVC(C=C, gamma=gamma / X.shape[1], cache_size=2000).fit(X, y)
        with warnings.catch_warnings(action="ignore", category=FutureWarning):
            theirs = to_onnx(svc, X[:1].astype(np.float32)).SerializeToString()
        batch, single = [], []
        for model, dtype in (("m.onnx", float), (theirs, np.float32)):
            session = onnxruntime.InferenceSession(model)
            for times, rows in ((batch, new[:2000]), (single, new[:1])):
                feed = {session.get_inputs()[0].name: rows.astype(dtype)}
                times.append(seconds(partial(session.run, None, feed)))
        sizes = os.path.getsize("m.onnx"), len(theirs)
        yield name, *beside(*batch), *map(shown, single), *(f"{size / 1000:,.0f}" for size in sizes)
