"""The solver for α and b under a fixed kernel: damped Newton steps, on many draws at once."""

import warnings
from collections.abc import Callable, Iterator
from contextlib import suppress

import numpy as np

from nsvn_cli.arrays import Array, blocks
from nsvn_cli.errors import NSVNError, NSVNWarning
from nsvn_cli.models.kernels.base import Kernel
from nsvn_cli.models.losses import Loss
from nsvn_cli.models.rows import TrainingSet

MAX_STEPS = 200
TOLERANCE = 1e-8  # on the decrease that a step promises
HALVINGS = 40  # of a step that gains too little, before the search ends
_CAUTIOUS_STEPS, _CONJUGATE_STEPS = 4, 15
_CACHED_CELLS = 2**23  # kernel values kept between steps; more than these are recomputed


def newton(
    kernel: Kernel, supports: Array, draws: Array, rows: TrainingSet, loss: Loss, decay: float
) -> tuple[Array, Array]:
    """Minimise mean loss + decay × ‖α‖² for each row of `draws`, which index `supports`.

    Returns [α, b] as (draws, outputs, m + 1), and each draw's mean loss without the penalty.
    """
    count, m = draws.shape
    outputs = rows.targets.shape[1]
    group = max(1, _CACHED_CELLS // (outputs * (m + 1) ** 2))
    if count > group:  # their Hessians would not fit together
        parts = [
            newton(kernel, supports, draws[first : first + group], rows, loss, decay)
            for first in range(0, count, group)
        ]
        return np.concatenate([w for w, _ in parts]), np.concatenate([cost for _, cost in parts])

    features = _Features(kernel, supports, draws, rows.X)
    penalty = np.append(np.full(m, decay), 0)
    w = np.zeros((count, outputs, m + 1))
    final, losses, live = w.copy(), np.empty(count), np.arange(count)
    scores = _scores(features, w)
    cost = loss.cost(scores, rows.targets) @ rows.weights

    for step in range(MAX_STEPS):
        direction, promise = _direction(features, rows, loss, scores, w, penalty, step)
        change = _scores(features, direction)
        last, before = cost, cost + (w * w).sum(axis=1) @ penalty
        length = np.ones(len(live))
        for _ in range(HALVINGS):
            new_w = w + length[:, None, None] * direction
            new_scores = scores + length[:, None, None] * change
            cost = loss.cost(new_scores, rows.targets) @ rows.weights
            gain = before - cost - (new_w * new_w).sum(axis=1) @ penalty
            too_far = ~(gain >= 0.1 * length * promise - 1e-14)
            if not too_far.any():
                break
            length[too_far] /= 2
        else:  # these draws end where they are
            new_w[too_far], cost[too_far] = w[too_far], last[too_far]
        w, scores = new_w, new_scores
        final[live], losses[live] = w, cost
        going = (promise > TOLERANCE) & ~too_far
        if not going.any():
            break
        if not going.all():
            live, w, scores, cost = live[going], w[going], scores[going], cost[going]
            features.keep(going)
        if step == MAX_STEPS - 1 and losses.argmin() in live:
            warnings.warn(
                f"the NSVN had not converged after {MAX_STEPS} Newton steps; "
                "a larger weight_decay helps",
                NSVNWarning,
                stacklevel=2,
            )
    return final, losses


def require_moderate(K: Array) -> None:
    if not np.abs(K).max() < 1e100:
        raise NSVNError("the kernel's values are NaN or huge: scale the inputs")


def curvature_floor(step: int) -> float:
    """Where a loss is flat or concave, this stands in for its curvature, so that the step leads
    downhill. It starts high: a long first step strands a bounded loss on a plateau."""
    return max(4.0**-step, 1e-4)


class _Features:
    """Ψ with a row of ones, as (draws, m + 1, rows), block by block. Small ones are kept."""

    def __init__(self, kernel: Kernel, supports: Array, draws: Array, X: Array) -> None:
        self.kernel, self.supports, self.draws, self.X = kernel, supports, draws, X
        self.kept = list(self._compute()) if draws.size * len(X) <= _CACHED_CELLS else None

    def __iter__(self) -> Iterator[tuple[slice, Array]]:
        return iter(self.kept or self._compute())

    def keep(self, draws: Array) -> None:
        self.draws = self.draws[draws]
        self.kept = self.kept and [(block, psi[draws]) for block, psi in self.kept]

    def _compute(self) -> Iterator[tuple[slice, Array]]:
        used, where = np.unique(self.draws, return_inverse=True)
        ones = np.full(len(self.draws), len(used))
        where = np.column_stack([where.reshape(self.draws.shape), ones])
        similarity = self.kernel.bind(self.supports[used])
        for block in blocks(len(self.X), where.size, cells=2**18):
            K = np.ones((len(used) + 1, len(self.X[block])))
            K[:-1] = similarity(self.X[block]).T
            require_moderate(K)
            yield block, K[where]


def _scores(features: _Features, w: Array) -> Array:
    return np.concatenate([w @ psi for _, psi in features], axis=2).mT  # (draws, rows, outputs)


def _direction(
    features: _Features,
    rows: TrainingSet,
    loss: Loss,
    scores: Array,
    w: Array,
    penalty: Array,
    step: int,
) -> tuple[Array, Array]:
    """The Newton step, with one Hessian per output, and the decrease that its slope promises."""

    def by_weight(slope: Array, w: Array) -> Array:
        slope = slope.mT * rows.weights  # (draws, outputs, rows)
        return 2 * penalty * w + sum(slope[..., block] @ psi.mT for block, psi in features)

    gradient = by_weight(loss.gradient(scores, rows.targets), w)
    curvature, hessian = loss.hessian(scores, rows.targets).mT, None
    if step >= _CAUTIOUS_STEPS:  # near a minimum, the true curvature converges much faster
        with suppress(np.linalg.LinAlgError):
            exact = _hessian(features, curvature * rows.weights, penalty)
            np.linalg.cholesky(exact)
            hessian = exact
    if hessian is None:
        floored = np.maximum(curvature, curvature_floor(step))
        hessian = _hessian(features, floored * rows.weights, penalty)
    if step >= _CAUTIOUS_STEPS and loss.coupled and w.shape[1] > 1:
        direction = _conjugate(
            lambda v: by_weight(loss.hessian_product(scores, _scores(features, v)), v),
            np.linalg.inv(hessian),
            -gradient,
        )
    else:
        direction = -np.linalg.solve(hessian, gradient[..., None])[..., 0]
    return direction, -(gradient * direction).sum(axis=(1, 2))


def _conjugate(times: Callable[[Array], Array], inverses: Array, residual: Array) -> Array:
    """Conjugate gradients on the whole Hessian, preconditioned by those of the outputs. Alone they
    would take hundreds of steps to part two classes that are alike."""

    def dot(a: Array, b: Array) -> Array:
        return (a * b).sum(axis=(1, 2), keepdims=True)

    found, along, last = 0 * residual, 0 * residual, np.ones(1)
    for step in range(_CONJUGATE_STEPS):
        scaled = (inverses @ residual[..., None])[..., 0]
        size = dot(residual, scaled)
        if not step:
            enough = 1e-3 * size
        if (done := size <= enough).all():
            break
        along, last = scaled + size / last * along, size + 1e-300
        bent = times(along)
        length = np.where(done, 0, size) / np.maximum(dot(along, bent), 1e-6 * last)
        found, residual = found + length * along, residual - length * bent
    return found


def _hessian(features: _Features, bend: Array, penalty: Array) -> Array:
    hessian = np.zeros((*bend.shape[:2], len(penalty), len(penalty)))
    for block, psi in features:
        for output in range(bend.shape[1]):
            hessian[:, output] += (psi * bend[:, output, None, block]) @ psi.mT
    diagonal = np.einsum("...ii->...i", hessian)
    diagonal += 2 * penalty + 1e-12 * diagonal + 1e-30  # solvable when supports coincide
    return hessian
