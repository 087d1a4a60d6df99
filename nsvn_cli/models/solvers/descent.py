"""The solver for a similarity that learns: back-propagation to α, b, θ and the supports."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any

import numpy as np
from numpy.random import Generator

from nsvn_cli.arrays import Array
from nsvn_cli.errors import NSVNError
from nsvn_cli.models import tuning
from nsvn_cli.models.kernels.base import INPUTS, SUPPORTS
from nsvn_cli.models.losses import Loss
from nsvn_cli.models.network import Network
from nsvn_cli.models.parameters import Parameter
from nsvn_cli.models.rows import TrainingSet
from nsvn_cli.models.solvers.adam import Adam
from nsvn_cli.models.threads import one_thread

Key = tuple[str, str]  # the owner and its attribute, so that no two names collide
_ALPHA, _BIAS, _SUPPORTS = ("network", "alpha"), ("network", "bias"), ("network", "supports")


@dataclass(frozen=True)
class Objective:
    loss: Loss
    weight_decay: float  # × ‖α‖²
    prior: Network  # its embedding and kernel hold the prior means of θ
    prior_strength: float  # a factor on those that they declare
    jitter: float  # the deviation of the noise added to the inputs
    warm_up: int = 1  # steps


def descend(
    network: Network,
    rows: TrainingSet,
    objective: Objective,
    move: bool,
    steps: int,
    rng: Generator,
) -> Network:
    """Train for so many steps. Unless they may `move`, the supports stay on their rows."""
    parameters = _declare(network, rows, objective, move)
    moving = _SUPPORTS in parameters
    anchors = None if moving or network.indices is None else rows.inputs_at(network.indices)
    adam = Adam(parameters, steps, rows.X.dtype, objective.warm_up)
    live = _with_values(network, adam.values)
    batches = _batches(rows, objective.jitter, len(network.embedding.levels), rng)
    with one_thread(
        "blas", sum(own.size for own in adam.values.values()) < tuning.THREADED_WEIGHTS
    ):
        for X, targets in islice(batches, steps):
            adam.step(gradient(live, X, targets, objective.loss, anchors))

    if not all(np.isfinite(value).all() for value in adam.values.values()):
        raise NSVNError("training diverged: scale the inputs, or check the kernel's gradient")
    network = _with_values(
        network, {k: v.copy() if v.ndim else float(v) for k, v in adam.values.items()}
    )
    if anchors is None:
        return replace(network, indices=None)
    return replace(network, supports=network.embedding(anchors))


def gradient(
    network: Network, X: Array, targets: Array, loss: Loss, anchors: Array | None
) -> dict[Key, Any]:
    """Of the mean loss on a batch. `anchors` are the rows whose embeddings are the supports."""
    Z, through_embedding = network.embedding.differentiate(X)
    S, through_anchors = network.supports, None
    if anchors is not None:
        S, through_anchors = network.embedding.differentiate(anchors)
    K, through_kernel = network.kernel.differentiate(Z, S)
    scores = (network.alpha.T @ K.T).T + network.bias  # column-major, where a softmax is fastest
    error = loss.gradient(scores, targets) / len(X)

    found = {_ALPHA: K.T @ error, _BIAS: error.sum(axis=0)}
    by_kernel = through_kernel(error.dot(network.alpha.T))
    if SUPPORTS in by_kernel:
        found[_SUPPORTS] = by_kernel.pop(SUPPORTS)
    if INPUTS in by_kernel:
        by_anchors = through_anchors(found[_SUPPORTS]) if through_anchors else {}
        for name, value in through_embedding(by_kernel.pop(INPUTS)).items():
            found["embedding", name] = value + by_anchors[name] if by_anchors else value
    for name, value in by_kernel.items():
        found["kernel", name] = value
    return found


def _declare(
    network: Network, rows: TrainingSet, objective: Objective, move: bool
) -> dict[Key, Parameter]:
    """Whatever has a gradient."""
    X, targets = rows.X[: tuning.BATCH], rows.targets[: tuning.BATCH]
    rate = tuning.REGRESSION_BIAS_RATE if rows.regression else tuning.BIAS_RATE
    alpha_rate = tuning.ALPHA_RATE * rate / max(1, np.sqrt(np.mean(network.similarity(X) ** 2)))
    decay = 2 * objective.weight_decay
    parameters = {
        _ALPHA: Parameter(network.alpha, alpha_rate, prior_strength=decay, prior_mean=0),
        _BIAS: Parameter(network.bias, rate),
    }
    for key in gradient(network, X, targets, objective.loss, None):
        owner, name = key
        if owner != "network":
            own = getattr(network, owner).declare(name, len(rows))
            mean = getattr(getattr(objective.prior, owner), name)
            strength = own.prior_strength * objective.prior_strength
            parameters[key] = replace(own, prior_strength=strength, prior_mean=mean)
        elif key == _SUPPORTS and move:
            embedding = network.embedding
            parameters[key] = Parameter(network.supports, embedding.support_rate(embedding(X)))
    return parameters


def _with_values(network: Network, values: dict[Any, Any]) -> Network:
    own: dict[str, Any] = {"network": {}, "embedding": {}, "kernel": {}}
    for (owner, name), value in values.items():
        own[owner][name] = value
    parts = {
        part: getattr(network, part).with_params(own[part]) for part in ("embedding", "kernel")
    }
    return replace(network, **own["network"], **parts)


def _batches(
    rows: TrainingSet, jitter: float, categories: int, rng: Generator
) -> Iterator[tuple[Array, Array]]:
    """Endless batches, in which each row occurs in proportion to its weight."""
    count, columns = rows.X.shape
    size = min(tuning.BATCH, count)
    if jitter:  # drawing fresh noise would take longer than the step itself
        noise = rng.standard_normal((size + 1024, columns), dtype=rows.X.dtype) * jitter
        noise[:, columns - categories :] = 0
    edges = np.cumsum(rows.weights)[:-1]
    length = size * max(16, count // size)
    while True:
        order = np.searchsorted(edges, (np.arange(length) + rng.random()) / length)
        order = order.reshape(size, -1).T if size == count else rng.permutation(order)
        for batch, offset in zip(order.reshape(-1, size), rng.integers(1024, size=length // size)):
            X = rows.X.take(batch, axis=0)
            if jitter:
                X += noise[offset : offset + size]
            yield X, rows.targets.take(batch, axis=0)
