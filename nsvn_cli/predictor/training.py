"""`nsvn train`: fit a predictor on a dataset, and measure it on rows that it has not seen."""

import warnings
from dataclasses import dataclass
from pathlib import Path
from time import perf_counter

import numpy as np

from nsvn_cli.datasets import splits
from nsvn_cli.datasets.encoder import Encoder
from nsvn_cli.datasets.reader import read_like
from nsvn_cli.datasets.table import Dataset, Labels, ReadOptions
from nsvn_cli.errors import NSVNError
from nsvn_cli.models.recipe import Recipe
from nsvn_cli.models.training import Data, Progress, train
from nsvn_cli.predictor.predictor import Predictor
from nsvn_cli.tasks import Array, decide, error, recalls, rmse, wilson

FEWEST_ROWS = 5


@dataclass(frozen=True)
class Assessment:
    rows: int
    score: float  # the error rate, or the RMSE
    interval: tuple[float, float]
    constant: float  # the score of the majority class, or of the mean
    linear: float
    recalls: dict[str, tuple[float, int]]  # with each class's number of rows
    seconds_per_row: float


def fit_predictor(
    dataset: Dataset,
    recipe: Recipe,
    options: ReadOptions,
    seed: int,
    file_rows: int,
    progress: Progress,
) -> Predictor:
    encoder = Encoder.learn(
        dataset.table, not recipe.kernel.scaled, file_rows, frozenset(options.columns)
    )
    classes = None if dataset.classes is None else np.array(dataset.classes)
    network = train(
        recipe, Data(encoder(dataset.table), dataset.y, classes), seed, progress=progress
    ).network
    schema = dataset.schema
    return Predictor(network, encoder, schema.columns, schema.target, schema.named, options.missing)


def read_test(path: Path, training: Dataset, options: ReadOptions) -> Dataset:
    """A test file, which needs only the columns that a model of `training` would use."""
    unused = Encoder.learn(
        training.table, False, len(training), frozenset(options.columns)
    ).left_out
    like = training[:0].without(unused)
    return like.joined(read_like(path, options, like))


def set_aside(dataset: Dataset, seed: int) -> tuple[Dataset, Dataset]:
    """Four fifths to fit on, with every class, and a fifth to test on."""
    if len(dataset) < FEWEST_ROWS:
        raise NSVNError(f"{len(dataset)} rows are too few to learn from")
    strata = dataset.y if dataset.classes else np.zeros(len(dataset), int)
    counts = splits.sizes([0.8, 0.2], len(dataset))
    fit, test = splits.stratified(strata, counts, np.random.default_rng(seed))
    return dataset[fit], dataset[test]


def assess(predictor: Predictor, training: Dataset, test: Dataset) -> Assessment:
    """`test` has the training classes' codes, and further codes for labels that are new."""
    scores = predictor.scores(test.table)
    started = perf_counter()
    predictor.scores(test.table[:10_000])
    seconds = (perf_counter() - started) / min(len(test), 10_000)
    y, linear = test.y, _linear(predictor.encoder, training, test)
    if not isinstance(test.target, Labels):
        squares = (scores[:, 0] - y) ** 2
        reach = 1.96 * squares.std() / np.sqrt(len(y))
        interval = max(squares.mean() - reach, 0) ** 0.5, (squares.mean() + reach) ** 0.5
        scored = rmse(y, scores[:, 0]), interval, rmse(y, training.y.mean()), rmse(y, linear)
        return Assessment(len(y), *scored, {}, seconds)
    rate, majority = error(y, decide(scores)), np.array(np.bincount(training.y).argmax())
    sizes = test.target.counts()
    found = {
        test.target.values[k]: (share, int(sizes[k]))
        for k, share in recalls(y, decide(scores)).items()
    }
    return Assessment(
        len(y), rate, wilson(rate, len(y)), error(y, majority), error(y, linear), found, seconds
    )


def _linear(encoder: Encoder, training: Dataset, test: Dataset) -> Array:
    """The predictions of logistic or ridge regression, fitted on at most about 50,000 rows."""
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.linear_model import LogisticRegression, Ridge
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler

    rows = np.random.default_rng(0).permutation(len(training))[:50_000]
    if training.classes:
        rows = np.union1d(rows, np.unique(training.y, return_index=True)[1])
    model = make_pipeline(
        StandardScaler(), LogisticRegression(max_iter=300) if training.classes else Ridge()
    )
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        model.fit(encoder(training.table[rows]), training.y[rows])
    return model.predict(encoder(test.table))
