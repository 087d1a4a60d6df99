"""What else a user could have fitted: boosted trees, a linear model, and a constant."""

import warnings
from collections.abc import Callable
from typing import Any

import numpy as np

from nsvn_cli.arrays import Array
from nsvn_cli.models.embeddings.lookup import indicators
from nsvn_cli.models.fitting.fit import scaled_rows
from nsvn_cli.models.fitting.growth import hold_out
from nsvn_cli.models.fitting.teacher import Scorer, mean_loss, scores_of
from nsvn_cli.models.fitting.trees import Trees
from nsvn_cli.models.rows import TrainingSet
from nsvn_cli.predictor.tally import constant_name
from nsvn_cli.tables.encoder import Encoder
from nsvn_cli.tables.table import Dataset, Table

LEAF_BYTES = 8  # with its split, which is tighter than exporters pack it
_MOST_ROWS = 50_000

Model = tuple[Callable[[Table], Array], int]  # log-odds or values, and its bytes


def baselines(dataset: Dataset, columns: Encoder) -> dict[str, Model]:
    """Each makes its choices on held-out rows, and is then fitted on all of them."""
    encoder, rng = Encoder(columns.columns, lookup=True), np.random.default_rng(0)
    levels = encoder.levels
    assert levels is not None
    rows, coding = scaled_rows(
        encoder(dataset.table), dataset.y, dataset.labels, dataset.weights, levels
    )
    fewer = rows[rows.every_class(_MOST_ROWS, rng)]
    kept, held = hold_out(fewer, rng, dataset.ties)

    found: dict[str, tuple[Scorer, int]] = {}
    if np.ptp(kept.y) and (trees := Trees.stopped(kept, levels, rng, held)):
        trees = trees.refitted(rows, rng)
        found["boosted trees"] = trees, LEAF_BYTES * trees.leaves
    strengths = (1000, 30, 1) if np.ptp(kept.y) else (1,)
    best = (
        min(strengths, key=lambda own: mean_loss(_linear(kept, levels, own)(held.X), held))
        if strengths[1:]
        else 1
    )
    outputs = rows.targets.shape[1]
    weights = rows.X.shape[1] - len(levels) + int(levels.sum()) + 1
    found["linear model"] = _linear(fewer, levels, best), 4 * weights * outputs
    found[constant_name(rows.regression)] = (lambda X: np.tile(rows.base, (len(X), 1))), 4 * outputs

    def on_tables(scorer: Scorer) -> Callable[[Table], Array]:
        return lambda table: scorer(coding.inputs(encoder(table))) * coding.spread + coding.mean

    return {name: (on_tables(scorer), size) for name, (scorer, size) in found.items()}


def _linear(rows: TrainingSet, levels: Array, penalty: float) -> Scorer:
    """Logistic or ridge regression."""
    from scipy.sparse import csr_array, hstack
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.linear_model import LogisticRegression, Ridge

    def inputs(X: Array) -> Any:
        numbers = X.shape[1] - len(levels)
        parts = (
            [csr_array(X[:, :numbers]), 2 * indicators(X[:, numbers:], levels)]
            if len(levels)
            else None
        )
        return hstack(parts, "csr", float) if parts else X.astype(float)

    model = Ridge(penalty) if rows.regression else LogisticRegression(C=1 / penalty)
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        model.fit(inputs(rows.X), rows.y, rows.weights * len(rows))
    return lambda X: scores_of(model, inputs(X), rows.targets.shape[1])
