"""From a dataset to a predictor, for `nsvn train` and the estimators alike."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from nsvn_cli import splits
from nsvn_cli.errors import NSVNError
from nsvn_cli.models.embeddings.base import Identity
from nsvn_cli.models.fitting.fit import Curve, fit_network
from nsvn_cli.models.fitting.recipe import Recipe
from nsvn_cli.predictor.predictor import Predictor
from nsvn_cli.tables.encoder import Encoder
from nsvn_cli.tables.table import Dataset

FEWEST_ROWS = 5


def learn_encoder(
    dataset: Dataset, recipe: Recipe, file_rows: int, forced: Collection[str] = ()
) -> Encoder:
    plain = recipe.embedding == Identity()  # any other scales its inputs, and looks categories up
    return Encoder.learn(dataset.table, plain, file_rows, forced, lookup=not plain)


def fit_predictor(
    dataset: Dataset, encoder: Encoder, recipe: Recipe, random_state: Any, **options: Any
) -> tuple[Predictor, Curve]:
    """`options` are `fit_network`'s."""
    from sklearn.utils import check_random_state

    labels = dataset.labels
    if (
        isinstance(recipe.class_weight, Mapping) and labels is not None
    ):  # they may be given as typed
        typed = dict(zip(dataset.classes or (), labels.tolist()))
        weights = {typed.get(label, label): w for label, w in recipe.class_weight.items()}
        recipe = replace(recipe, class_weight=weights)
    seed = check_random_state(random_state).randint(2**31 - 1)
    network, curve = fit_network(
        recipe, encoder(dataset.table), dataset.y, labels, seed, levels=encoder.levels, **options
    )
    return Predictor(network, encoder, dataset.schema), curve


def set_aside(dataset: Dataset, seed: int) -> tuple[Dataset, Dataset]:
    """Four fifths to fit on, with every class, and a fifth to test on."""
    if len(dataset) < FEWEST_ROWS:
        raise NSVNError(f"{len(dataset)} rows are too few to learn from")
    strata, counts = dataset.y if dataset.classes else None, splits.sizes([0.8, 0.2], len(dataset))
    fit, test = splits.split(len(dataset), counts, np.random.default_rng(seed), strata)
    return dataset[fit], dataset[test]
