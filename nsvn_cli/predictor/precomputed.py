"""A network that was trained on objects' numbers, as a predictor of similarities."""

from dataclasses import replace

import numpy as np

from nsvn_cli.models.kernels.objects import Precomputed
from nsvn_cli.models.network import Network
from nsvn_cli.predictor.predictor import Predictor
from nsvn_cli.tables.columns import Column, Number
from nsvn_cli.tables.encoder import Encoder
from nsvn_cli.tables.table import Schema


def in_order(network: Network) -> Network:
    """With its supports in the order of the training rows."""
    assert network.indices is not None
    order = network.indices.argsort()
    parts = {name: getattr(network, name)[order] for name in ("supports", "alpha", "indices")}
    return replace(network, **parts)


def of_similarities(network: Network, target: Column, training_rows: int | None) -> Predictor:
    """It takes a column for each of the `training_rows`, or with None for each support."""
    assert network.indices is not None
    m = len(network.supports)
    names = [str(j + 1) for j in range(training_rows or m or 1)]
    used = [names[j] for j in network.indices] if training_rows and m else names[: m or 1]
    network = replace(network, kernel=Precomputed(), supports=np.zeros((m, 0)))
    return Predictor(network, Encoder(list(map(Number, used))), Schema(names, False, target))
