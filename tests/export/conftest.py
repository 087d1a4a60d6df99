"""Random models of every form, with rows that try them, and the tools that run the exports."""

import os
import shutil
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from nsvn_cli import load_model
from nsvn_cli.models.embeddings.base import Identity
from nsvn_cli.models.embeddings.projection import Projection
from nsvn_cli.models.embeddings.scaling import Scaling
from nsvn_cli.models.fitting.knots import first_knots
from nsvn_cli.models.fitting.rounding import _with_bits
from nsvn_cli.models.kernels.gaussian import RBF, Gaussian
from nsvn_cli.models.network import Network
from nsvn_cli.predictor.export.program import lowered
from nsvn_cli.predictor.predictor import Predictor
from nsvn_cli.tables.columns import Category, Number
from nsvn_cli.tables.encoder import Encoder
from nsvn_cli.tables.frames import infer_frame
from nsvn_cli.tables.table import Schema
from nsvn_cli.targets import Decision

NASTY = ['a"b', "it's", "x */ y", "-- z", "back\\slash\\", "naïve 名", "??/", "100%s", "v1", "a\nb"]
OLD = Path(__file__).parent.parent / "predictor" / "format-1"


@dataclass
class Case:
    name: str
    predictor: Predictor
    rows: pd.DataFrame

    def __post_init__(self):
        self.program = lowered(self.predictor)
        self.rows = self.rows[[column.name for column in self.program.columns]]

    def check(self, labels, numbers, tolerance):
        """`numbers` are probabilities or values. A label may differ only on a knife's edge."""
        model, numbers = self.predictor, np.array(numbers, float).reshape(len(self.rows), -1)
        expected = model.predict(self.rows)
        if model.classes is None:
            np.testing.assert_allclose(
                numbers[:, 0], expected, atol=tolerance * (np.ptp(expected) or 1)
            )
            return
        np.testing.assert_allclose(numbers, model.predict_proba(self.rows), atol=tolerance)
        assert list(labels) == expected.tolist()


def frame(rng, n):
    gaps = rng.random((3, n)) < 0.1
    seen = pd.Timestamp("1968-03-01") + pd.to_timedelta(rng.integers(0, 10**8, n), "s")
    return pd.DataFrame(
        {
            NASTY[0]: np.where(gaps[0], np.nan, rng.normal(size=n)),
            NASTY[1]: rng.choice(NASTY, n),
            NASTY[2]: rng.lognormal(0, 2, n),
            NASTY[3]: seen.where(~gaps[1]),
            NASTY[4]: 1.7e9 + rng.integers(0, 3600, n),
            NASTY[5]: np.where(gaps[2], None, rng.choice(["Basic", "plus"], n)),
            NASTY[8]: np.where(gaps[2], -999, rng.integers(0, 5, n)),
        }
    )


def random_case(seed):
    rng, form = np.random.default_rng(seed), ("curves", "projection", "rbf")[seed % 3]
    training, new = frame(rng, 200), frame(rng, 60)
    kept = (
        training.columns
        if seed < 3
        else training.columns[rng.random(7) < 0.5].union([NASTY[seed % 6]])
    )
    training[NASTY[8]] = training[NASTY[8]].replace(-999, np.nan)
    table, names, _ = infer_frame(training[kept], None)
    table = replace(table, columns=[replace(c, missing=("-999",)) for c in table.columns])
    encoder = Encoder.learn(table, form == "rbf", 200, names, lookup=form != "rbf")
    X, scaling, embedding, kernel = encoder(table), None, Identity(), RBF(gamma=0.05)
    if form != "rbf":
        scaling, kernel = Scaling.learn(X, np.arange(200), len(encoder.levels)), Gaussian()
        scaling = scaling.straight() if form == "curves" else scaling
        X, dimensions = scaling(X), rng.integers(1, 7)
        if form == "curves":
            embedding = first_knots(X.astype(np.float32), encoder.levels)
            steps = rng.normal(size=(len(embedding.table), dimensions)) * 0.05
            weights = np.sin(steps.cumsum(axis=0))
            weights[len(embedding.knots) + 1 :: 3] = 0  # levels that were dropped
            embedding = embedding.with_weights(weights)
        else:
            embedding = (
                Projection(int(dimensions)).with_params({"levels": encoder.levels}).start(X, rng)
            )

    count, m = (2, 0, 4, 2, 2)[seed % 5], (5, 20, 37, 0)[0 if seed < 3 else seed % 4]
    labels = tuple(rng.permutation(NASTY)[:count].tolist())
    decision = Decision(limits=(-1.0, 2.0))
    if count:
        threshold = rng.uniform(0.2, 0.8) if count == 2 else None
        decision = Decision(np.array(labels), rng.uniform(0.5, 2), None, seed % 2, threshold)
    alpha = rng.normal(size=(m, count if count > 2 else 1))
    bias = (
        rng.normal(size=alpha.shape[1])
        - (kernel(embedding(X), embedding(X[:m])) @ alpha).mean(axis=0)
        if m
        else np.arange(alpha.shape[1]) + 0.5
    )
    network = Network(embedding, kernel, embedding(X[:m]), alpha, bias, decision, scaling)
    if form != "rbf" and m:
        network = _with_bits(
            network, {part: int(rng.choice([8, 16])) for part in ("alpha", "supports", "embedding")}
        )
        network = replace(
            network,
            supports=network.supports.astype(float),
            alpha=network.alpha.astype(float) * rng.uniform(1, 2),
        )
    new.loc[:2, NASTY[0]], new.loc[3:5, NASTY[2]] = [1e30, -1e30, 1e-200], [1e30, -50, 0]
    new.loc[6:9, NASTY[1]], new.loc[10:12, NASTY[5]] = (
        ["unseen", None, "IT'S", "?"],
        ["PLUS", "NA", "gold"],
    )
    new.loc[13:15, NASTY[3]] = pd.to_datetime(
        ["1975-02-28 23:59:59", "1972-02-29 00:00:00", "1965-01-01 12:00:00"]
    )
    target = Category("y", values=labels) if count else Number("y")
    return Case(f"m{seed}", Predictor(network, encoder, Schema([*names, "y"], True, target)), new)


@pytest.fixture(scope="session")
def cases():
    found = [random_case(seed) for seed in range(int(os.environ.get("MODELS", 12)))]
    for name in (
        "churn",
        "standardised",
        "metric",
        "metric-on-rows",
        "rbf",
        "regression",
        "no-supports",
    ):
        rows = pd.read_csv(
            OLD / (f"{name}.csv" if name in ("churn", "standardised") else "expected.csv")
        )
        found.append(Case(f"old_{name.replace('-', '_')}", load_model(OLD / f"{name}.nsvn"), rows))
    return found


@pytest.fixture(scope="session")
def tool():
    """A program's path. Without it a test is skipped, except in CI."""

    def find(name, path=None):
        if found := shutil.which(name, path=path):
            return found
        (pytest.fail if os.environ.get("NSVN_ALL_TOOLS") else pytest.skip)(
            f"{name} is not installed"
        )

    return find
