"""The solver for a similarity that learns: back-propagation to α, b, θ and the supports."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any

import numpy as np
from numpy.random import Generator

from nsvn_cli.arrays import Array, thinning
from nsvn_cli.errors import NSVNError
from nsvn_cli.models import tuning
from nsvn_cli.models.kernels.base import INPUTS, SUPPORTS
from nsvn_cli.models.losses import Loss
from nsvn_cli.models.network import Network
from nsvn_cli.models.parameters import Parameter
from nsvn_cli.models.rows import TrainingSet
from nsvn_cli.models.solvers.adam import Adam
from nsvn_cli.models.threads import one_thread

_JUDGED_ROWS = 1000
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
    """Train for so many steps. Unless they may `move`, the supports stay on their rows.

    If that ends worse than it began, the network comes back as it was.
    """
    parameters = _declare(network, rows, objective, move)
    moving = _SUPPORTS in parameters
    anchors = None if moving or network.indices is None else rows.inputs_at(network.indices)
    adam = Adam(parameters, steps, rows.X.dtype, objective.warm_up)
    live, first_penalty = _with_values(network, adam.values), adam.penalty
    batches = _batches(rows, objective.jitter, network, rng)
    with one_thread(
        "blas", sum(own.size for own in adam.values.values()) < tuning.THREADED_WEIGHTS
    ):
        for X, targets in islice(batches, steps):
            adam.step(gradient(live, X, targets, objective.loss, anchors))

    if not all(np.isfinite(value).all() for value in adam.values.values()):
        raise NSVNError("training diverged: scale the inputs, or check the kernel's gradient")
    values = {k: v.copy() if v.ndim else float(v) for k, v in adam.values.items()}
    trained = _with_values(network, values)
    if anchors is None:
        trained = replace(trained, indices=None)
    else:
        trained = replace(trained, supports=trained.embedding(anchors))
    worse = _least_rise(network, trained, rows, objective) + adam.penalty > first_penalty
    return network if worse else trained


def _least_rise(old: Network, new: Network, rows: TrainingSet, objective: Objective) -> float:
    """Of the mean loss. Where that is a sample's, or has jitter, less two standard errors."""
    some = rows[thinning(len(rows), _JUDGED_ROWS)]
    X, exact = some.X, len(some) == len(rows) and not objective.jitter
    if objective.jitter:
        X = X + _noise(X, len(X), objective.jitter, old, np.random.default_rng(0))
    before, after = (objective.loss.cost(own.scores(X), some.targets) for own in (old, new))
    mean = float(some.weights @ (after - before))
    return (
        mean if exact else mean - 2 * float(np.linalg.norm(some.weights * (after - before - mean)))
    )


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


def _noise(X: Array, count: int, jitter: float, network: Network, rng: Generator) -> Array:
    noise = rng.standard_normal((count, X.shape[1]), dtype=X.dtype) * jitter
    noise[:, X.shape[1] - len(network.embedding.levels) :] = 0  # categories stay as they are
    return noise


def _batches(
    rows: TrainingSet, jitter: float, network: Network, rng: Generator
) -> Iterator[tuple[Array, Array]]:
    """Endless batches, in which each row occurs in proportion to its weight."""
    count = len(rows)
    size = min(tuning.BATCH, count)
    if jitter:  # drawing fresh noise would take longer than the step itself
        noise = _noise(rows.X, size + 1024, jitter, network, rng)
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
