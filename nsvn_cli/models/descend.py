"""The solver for a kernel that learns: Adam on α, b, θ and the supports, by back-propagation."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator

from nsvn_cli.errors import NSVNError
from nsvn_cli.models.kernel import Kernel
from nsvn_cli.models.losses import Loss
from nsvn_cli.models.network import Network
from nsvn_cli.models.rows import Rows
from nsvn_cli.tasks import Array

BATCH = 256
_RATE = 0.03  # for a parameter whose kernel names no pace
_MOMENTUM, _MEMORY = 0.9, 0.99


@dataclass(frozen=True)
class Objective:
    loss: Loss
    decay: float  # × ‖α‖²
    home: Kernel  # θ is pulled toward this kernel's
    pull: float  # a factor on the kernel's own pulls
    jitter: float  # the deviation of the noise added to the inputs


class _Layout:
    """Named arrays as views of one vector, so that an Adam step is a handful of NumPy calls."""

    def __init__(self, like: dict[str, Array], dtype: np.dtype) -> None:
        self.vector = np.zeros(sum(part.size for part in like.values()), dtype)
        pieces = np.split(self.vector, np.cumsum([part.size for part in like.values()]))
        self.parts = {name: piece.reshape(like[name].shape) for name, piece in zip(like, pieces)}

    def __getitem__(self, name: str) -> Array:
        return self.parts[name]

    def __setitem__(self, name: str, value: Array | float) -> None:
        self.parts[name][...] = value


def descend(
    network: Network, rows: Rows, objective: Objective, move: bool, steps: int, rng: Generator
) -> Network:
    """Train for so many steps, at a rate that falls linearly to zero."""
    kernel, dtype = network.kernel, rows.X.dtype
    K, backward = kernel.differentiate(rows.X[:BATCH], network.supports)
    learned = list(backward(K))
    move = move and "supports" in learned
    theta = {name: np.array(getattr(kernel, name), dtype) for name in learned if name != "supports"}
    logged = [name for name in theta if name in kernel.positive]

    start = {"alpha": network.alpha, "bias": network.bias, **theta}
    if move:
        start["supports"] = network.supports
    at, slope, rate, pull, home = (_Layout(start, dtype) for _ in range(5))
    for name, value in start.items():
        at[name] = np.log(value) if name in logged else value
    pace = {"supports": (_RATE * rows.X[:BATCH].std(axis=0), 0), **kernel.pace(len(rows))}
    for name in start.keys() - {"alpha", "bias"}:
        rate[name], strength = pace.get(name, (_RATE, 0))
        if name in theta:
            pull[name] = strength * objective.pull
            home[name] = (np.log if name in logged else np.asarray)(getattr(objective.home, name))
    rate["bias"] = 0.03 if rows.regression else 0.1
    rate["alpha"] = 3 * rate["bias"] / max(1, np.sqrt(np.mean(K * K)))
    pull["alpha"] = 2 * objective.decay
    # Scales wait while α finds its feet. Else a column that matters only through a curve or an
    # interaction looks useless at first, its gain collapses, and it never recovers.
    early_rate = _Layout(start, dtype)
    early_rate.vector[:] = rate.vector
    for name in logged:
        early_rate[name] = 0

    theta |= {name: at[name] for name in theta if name not in logged}
    kernel = kernel.holding(theta)
    alpha, bias, supports = at["alpha"], at["bias"], at["supports"] if move else network.supports
    momentum, energy = np.zeros_like(at.vector), np.zeros_like(at.vector)
    for step, (X, targets) in zip(range(steps), _batches(rows, objective.jitter, rng)):
        K, backward = kernel.differentiate(X, supports)
        scores = (alpha.T @ K.T).T + bias  # column-major, where a softmax is fastest
        error = objective.loss.gradient(scores, targets) / len(X)
        slope["alpha"], slope["bias"] = K.T @ error, error.sum(axis=0)
        for name, value in backward(error.dot(alpha.T)).items():
            if name in start:
                slope[name] = value * theta[name] if name in logged else value

        gradient = slope.vector + pull.vector * (at.vector - home.vector)
        momentum *= _MOMENTUM
        momentum += gradient
        energy *= _MEMORY
        energy += gradient * gradient
        bias_correction = ((1 - _MEMORY ** (step + 1)) / (1 - _MEMORY)) ** 0.5 * (
            (1 - _MOMENTUM) / (1 - _MOMENTUM ** (step + 1))
        )
        change = (rate if 4 * step >= steps else early_rate).vector * momentum
        change /= np.sqrt(energy) + 1e-8
        change *= bias_correction * (1 - step / steps)
        at.vector -= change
        for name in logged:
            np.exp(at[name], out=theta[name])

    if not np.isfinite(at.vector).all():
        raise NSVNError("training diverged: scale the inputs, or check the kernel's gradient")
    return replace(
        network,
        kernel=kernel.holding({k: v.copy() if v.ndim else float(v) for k, v in theta.items()}),
        supports=supports.copy(),
        alpha=alpha.copy(),
        bias=bias.copy(),
        origin=None if move else network.origin,
    )


def _batches(rows: Rows, jitter: float, rng: Generator) -> Iterator[tuple[Array, Array]]:
    """Endless batches, in which each row occurs in proportion to its weight."""
    count, columns = rows.X.shape
    size = min(BATCH, count)
    if jitter:  # drawing fresh noise would take longer than the step itself
        noise = rng.standard_normal((size + 1024, columns), dtype=rows.X.dtype) * jitter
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
