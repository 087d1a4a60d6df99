"""`nsvn train`: fit a predictor on a dataset, and find rows to measure it on."""

from pathlib import Path

import numpy as np

from nsvn_cli import splits
from nsvn_cli.errors import NSVNError
from nsvn_cli.models.embeddings.base import Identity
from nsvn_cli.models.fitting.fit import fit_network
from nsvn_cli.models.fitting.growth import Progress
from nsvn_cli.models.fitting.recipe import Recipe
from nsvn_cli.predictor.predictor import Predictor
from nsvn_cli.tables.encoder import Encoder
from nsvn_cli.tables.load import read_like
from nsvn_cli.tables.table import Dataset, ReadOptions

FEWEST_ROWS = 5


def fit_predictor(
    dataset: Dataset,
    recipe: Recipe,
    options: ReadOptions,
    seed: int,
    file_rows: int,
    progress: Progress,
) -> Predictor:
    standardize = recipe.embedding == Identity()  # any other scales its own inputs
    encoder = Encoder.learn(dataset.table, standardize, file_rows, frozenset(options.columns))
    classes = None if dataset.classes is None else np.array(dataset.classes)
    network, _ = fit_network(
        recipe, encoder(dataset.table), dataset.y, classes, seed, progress=progress
    )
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
    strata = dataset.y if dataset.classes else None
    counts = splits.sizes([0.8, 0.2], len(dataset))
    fit, test = splits.split(len(dataset), counts, np.random.default_rng(seed), strata)
    return dataset[fit], dataset[test]
