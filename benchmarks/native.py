"""The tables of docs/exports.md: the C header beside compiled LightGBM, and beside emlearn.

    python benchmarks/native.py [EXPORTER [TABLE...]]    # lleaves, tl2cgen or m2cgen

It needs prepare_tables.py's files, gcc, lightgbm, emlearn and the exporter. lleaves needs
llvmlite<0.45. Everything is compiled first, and then timed with nothing beside it.
"""

import subprocess
import sys
import tempfile
import warnings
from contextlib import chdir
from pathlib import Path
from statistics import geometric_mean, mean

import compilers
import emlearn
import numpy as np
from joblib import Parallel, delayed
from nsvn_cli.experiments.table_peers import MLP, NSVN, LightGBM
from sklearn import ensemble, neural_network
from sklearn.base import BaseEstimator
from sklearn.model_selection import train_test_split
from table_data import EXPERIMENT, loss, split
from tabulate import tabulate


class Forest(BaseEstimator):
    """As emlearn packs it: 8 bytes a split, and 4 a leaf or 1 a class. No probability is 0."""

    def __init__(self, room, trees):
        self.room, self.trees = room, trees

    def fit(self, X, y):
        regression = y.dtype.kind == "f"
        leaves = (self.room // self.trees + 4) // (8 + (4 if regression else y.max() + 1))
        kind = ensemble.RandomForestRegressor if regression else ensemble.RandomForestClassifier
        self.model_ = kind(
            self.trees, max_leaf_nodes=max(leaves, 2), max_features=0.5, random_state=0
        ).fit(compilers.numbers(X), y)
        return self

    def predict(self, X):
        return self.model_.predict(compilers.numbers(X))

    def predict_proba(self, X):
        proba = self.model_.predict_proba(compilers.numbers(X))
        return 0.99 * proba + 0.01 / proba.shape[1]


def emlearn_code(folder, kind):
    """The bytes that its runtime takes, from a model of next to none."""
    X, y = np.arange(20)[:, None], np.arange(20) // 10
    if kind == "forest":
        source = emlearn.convert(
            ensemble.RandomForestClassifier(1).fit(X, y), method="loadable", leaf_bits=8
        )
        call = "eml_trees_predict_proba(&m, r, 1, o, 2)"
    else:
        source, call = (
            emlearn.convert(neural_network.MLPClassifier(1).fit(X, y)),
            "eml_net_infer(&m, r, 1)",
        )
    entry = f"\nint one(void *r, float *o) {{ return {call}; }}"
    compilers.compiled(
        folder,
        source.save(name="m") + entry,
        "-Os",
        "-I",
        emlearn.includedir,
        "-ffunction-sections",
    )
    subprocess.run(
        "ld -r --gc-sections -e one one.o -o kept && mv kept one.o",
        shell=True,
        cwd=folder,
        check=True,
    )
    return compilers.flash(folder)


def built(name, exporter, folder, code):
    warnings.simplefilter("ignore")
    sys.setrecursionlimit(100_000)
    X, y, new, truth = split(name)
    models, rows = [kind(random_state=0).fit(X, y).model_ for kind in (NSVN, LightGBM)], []
    for side, write, model in zip("ab", (compilers.nsvn, getattr(compilers, exporter)), models):
        (own := folder / name / side).mkdir(parents=True)
        expected = model.predict(new) if y.dtype.kind == "f" else model.predict_proba(new)[:, -1]
        rows.append((own, write(own, model, new), expected))

    flash = compilers.flash(rows[0][0])
    parts = train_test_split(X, y, random_state=0, stratify=None if y.dtype.kind == "f" else y)
    forests = [Forest(flash - code["forest"], trees) for trees in (2, 5, 12)]
    forest = min(forests, key=lambda own: loss(own.fit(*parts[::2]), *parts[1::2])).fit(X, y)
    mlp = MLP((flash - code["mlp"]) // 2, 0).fit(X, y)  # its weights take 4 bytes here, not 2
    ours, theirs, *peers = (loss(own, new, truth) for own in (*models, forest, mlp))
    return rows, [100 * (own / theirs - 1) for own in (ours, *peers)]


def main(exporter="lleaves", *names):
    names, table = names or list(EXPERIMENT.datasets), []
    with (
        tempfile.TemporaryDirectory() as folder,
        chdir(folder),
        warnings.catch_warnings(action="ignore"),
    ):
        code = {kind: emlearn_code(Path(folder), kind) for kind in ("forest", "mlp")}
        slowest_first = sorted(names, key=lambda name: -len(split(name)[1]))
        jobs = (delayed(built)(name, exporter, Path(folder), code) for name in slowest_first)
        results = dict(zip(slowest_first, Parallel(-1)(jobs)))
        for name in names:
            (sides, excesses), found = results[name], []
            for own, rows, expected in sides:
                seconds, outputs = compilers.timed(own, rows)
                if (miss := np.abs(outputs - expected).max() / np.ptp(expected)) > 1e-3:
                    print(f"{own} is off by {miss:.2g} of its range", file=sys.stderr)
                found.append((seconds * 1e6, compilers.flash(own) / 1000))
            (our_time, our_size), (their_time, their_size) = found
            table.append(
                [
                    name,
                    our_time,
                    their_time,
                    their_time / our_time,
                    our_size,
                    their_size,
                    their_size / our_size,
                    *excesses,
                ]
            )
    columns = list(zip(*table))
    faster, smaller = geometric_mean(columns[3]), geometric_mean(columns[6])
    table.append(["**overall**", None, None, faster, None, None, smaller, *map(mean, columns[7:])])
    headers = [
        "table",
        "our µs",
        "its µs",
        "× faster",
        "our kB",
        "its kB",
        "× smaller",
        "our excess, %",
        "forest's",
        "MLP's",
    ]
    print(
        tabulate(
            table,
            headers,
            "github",
            floatfmt=["", ".2f", ".1f", ".1f", ".1f", ".0f", ".0f", *["+.1f"] * 3],
        )
    )


if __name__ == "__main__":
    main(*sys.argv[1:])
