"""`nsvn train`'s summary: a predictor's score on rows that it has not seen, beside baselines."""

import warnings
from dataclasses import dataclass
from time import perf_counter
from typing import Any

import numpy as np

from nsvn_cli.arrays import Array
from nsvn_cli.metrics import Score, default_metric, evaluate, recalls
from nsvn_cli.models.embeddings.lookup import indicators
from nsvn_cli.predictor.predictor import Predictor
from nsvn_cli.tables.encoder import Encoder
from nsvn_cli.tables.table import Dataset


@dataclass(frozen=True)
class Assessment:
    score: Score
    constant: Score  # of the majority class, or of the mean
    linear: Score
    recalls: dict[str, tuple[float, int]]  # with each class's number of rows
    seconds_per_row: float


def assess(predictor: Predictor, training: Dataset, test: Dataset) -> Assessment:
    """`test` has the training classes' codes, and further codes for labels that are new."""
    predicted = predictor.network.decision(predictor.scores(test.table))
    started = perf_counter()
    predictor.scores(test.table[:10_000])
    seconds = (perf_counter() - started) / min(len(test), 10_000)
    constant = np.bincount(training.y).argmax() if training.classes else training.y.mean()
    outputs = predicted, np.array(constant), _linear(predictor.encoder, training, test)
    ours, *baselines = (evaluate(default_metric(not test.classes), test.y, out) for out in outputs)
    found = {}
    if test.classes:
        sizes = np.bincount(test.y)
        found = {test.classes[k]: (r, int(sizes[k])) for k, r in recalls(test.y, predicted).items()}
    return Assessment(ours, baselines[0], baselines[1], found, seconds)


def _linear(encoder: Encoder, training: Dataset, test: Dataset) -> Array:
    """The predictions of logistic or ridge regression, fitted on at most about 50,000 rows."""
    from scipy.sparse import csr_array, hstack
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.linear_model import LogisticRegression, Ridge
    from sklearn.preprocessing import StandardScaler

    rows = np.random.default_rng(0).permutation(len(training))[:50_000]
    if training.classes:
        rows = np.union1d(rows, np.unique(training.y, return_index=True)[1])
    levels = np.zeros(0, int) if encoder.levels is None else encoder.levels
    seen, unseen, numbers = (
        encoder(training.table[rows]),
        encoder(test.table),
        encoder.width - len(levels),
    )
    scale = StandardScaler().fit(seen / (reach := np.abs(seen).max(axis=0) + 1e-300)).transform

    def inputs(X: Array) -> Any:
        dense = scale(X / reach)[:, :numbers]
        return (
            hstack([csr_array(dense), indicators(X[:, numbers:], levels)], "csr")
            if len(levels)
            else dense
        )

    model = LogisticRegression(max_iter=300) if training.classes else Ridge()
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        return model.fit(inputs(seen), training.y[rows]).predict(inputs(unseen))
