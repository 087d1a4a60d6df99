"""Weights as small integers times a power of two, in as few bits as serve."""

from dataclasses import replace
from typing import Any

import numpy as np

from nsvn_cli.arrays import Array, thinning
from nsvn_cli.models import tuning
from nsvn_cli.models.fitting.teacher import loss_of
from nsvn_cli.models.kernels.gaussian import Gaussian
from nsvn_cli.models.network import Network
from nsvn_cli.models.rows import TrainingSet


def rounded(network: Network, rows: TrainingSet, loss: float, most: float) -> Network:
    """Each array gets 8 bits, or 16 if that saves a share of `loss` and fits in `most` bytes."""
    if not len(network.supports):
        return network
    rows = rows[thinning(len(rows), 2000)]
    exact = network.scores(rows.X)
    bend = loss_of(rows).hessian(exact, rows.targets) * rows.weights[:, None] / 2
    bits = dict.fromkeys(("alpha", "supports", "embedding"), 8)
    for name in bits:
        harm = (bend * (_with_bits(network, {name: 8}).scores(rows.X) - exact) ** 2).sum()
        if (
            harm > tuning.ROUNDING_HARM * loss
            and replace(network, bits=bits | {name: 16}).size <= most
        ):
            bits[name] = 16
    return replace(_with_bits(network, bits), kernel=Gaussian(quick=True))


def _with_bits(network: Network, bits: dict[str, int]) -> Network:
    embedding, arrays = network.embedding, dict[str, Any]()
    if "embedding" in bits:  # each column has a power of its own
        weights = embedding.weights
        largest = np.zeros(embedding.owner.max(initial=0) + 1)
        np.maximum.at(largest, embedding.owner, np.abs(weights).max(axis=1))
        embedding = embedding.with_weights(
            _round(weights, largest[embedding.owner, None], bits["embedding"])
        )
    for name in bits.keys() - {"embedding"}:
        own = getattr(network, name)
        arrays[name] = _round(own, np.abs(own).max(), bits[name])
    return replace(network, embedding=embedding, bits=bits, **arrays)


def step_for(largest: Any, bits: int) -> Any:
    """The least power of two whose integer multiples reach `largest` in so many bits."""
    return 2.0 ** np.ceil(np.log2(np.maximum(largest, 1e-30) / (2 ** (bits - 1) - 1)))


def _round(values: Array, largest: Array, bits: int) -> Array:
    step = step_for(largest, bits)
    return (np.round(values / step) * step).astype(np.float32)
