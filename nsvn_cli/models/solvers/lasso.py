"""The solver for section 3.2's penalty λ Σ|α|, under any loss: proximal Newton on a working set."""

import warnings

import numpy as np

from nsvn_cli.arrays import Array
from nsvn_cli.errors import NSVNWarning
from nsvn_cli.models.losses import Loss
from nsvn_cli.models.rows import TrainingSet
from nsvn_cli.models.solvers.newton import HALVINGS, TOLERANCE, curvature_floor, require_moderate

MAX_STEPS = 500
_FEWEST_ADDED = 16  # columns that a step may bring in


def lasso(
    K: Array,
    rows: TrainingSet,
    loss: Loss,
    l1: float,
    decay: float = 0,
    start: tuple[Array, Array] | None = None,
    tolerance: float = TOLERANCE,
) -> tuple[Array, Array]:
    """The α, (columns of K, outputs), and b that minimise mean loss + l1 Σ|α| + decay ‖α‖²."""
    require_moderate(K)
    outputs, weights = rows.targets.shape[1], rows.weights[:, None]
    alpha, bias = start or (np.zeros((K.shape[1], outputs)), np.zeros(outputs))

    def penalty(alpha: Array) -> float:
        return l1 * np.abs(alpha).sum() + decay * np.vdot(alpha, alpha)

    def objective(scores: Array, alpha: Array) -> float:
        return loss.cost(scores, rows.targets) @ rows.weights + penalty(alpha)

    scores = K @ alpha + bias
    for step in range(MAX_STEPS):
        slope = loss.gradient(scores, rows.targets) * weights
        bend = np.maximum(loss.hessian(scores, rows.targets), curvature_floor(step)) * weights
        steps = [_step(K, *own, l1, decay) for own in zip(alpha.T, slope.T, bend.T)]
        move, shift = (np.array(part).T for part in zip(*steps))
        moved = move.any(axis=1)
        change, before = K[:, moved] @ move[moved] + shift, objective(scores, alpha)
        promise = penalty(alpha) - penalty(alpha + move) - np.vdot(slope, change)
        for length in 0.5 ** np.arange(HALVINGS):
            after = objective(scores + length * change, alpha + length * move)
            if before - after >= 0.1 * length * max(promise, 0):
                break
        else:
            break
        alpha, bias, scores = alpha + length * move, bias + length * shift, scores + length * change
        if promise <= tolerance:
            break
    else:
        message = f"the L1 fit had not converged after {MAX_STEPS} steps; a larger l1 helps"
        warnings.warn(message, NSVNWarning, stacklevel=2)
    return alpha, bias


def _step(
    K: Array, alpha: Array, slope: Array, bend: Array, l1: float, decay: float
) -> tuple[Array, float]:
    """For one output: the changes of α and b that minimise the loss's quadratic model.

    Each α keeps its sign, or takes the one that leads downhill. The penalty is then linear, and the
    problem is non-negative least squares, whose zeros are exact.
    """
    from scipy.linalg import solve_triangular
    from scipy.optimize import nnls

    gradient, move = slope @ K + 2 * decay * alpha, np.zeros(len(alpha))
    excess, active = np.where(alpha, 0, np.abs(gradient) - l1), np.flatnonzero(alpha)
    added = np.argsort(-excess)[: max(_FEWEST_ADDED, len(active))]
    if not len(working := np.append(active, added[excess[added] > 0])):
        return move, -slope.sum() / bend.sum()
    sign, size = np.sign(np.where(alpha, alpha, -gradient)[working]), np.abs(alpha[working])
    columns = K[:, working] * sign
    mean = bend @ columns / bend.sum()  # centring takes b out of the problem
    columns = (columns - mean) * np.sqrt(bend)[:, None]
    hessian = columns.T @ columns
    hessian += (2 * decay + 1e-12 * hessian.trace() + 1e-30) * np.eye(len(working))
    root = np.linalg.cholesky(hessian)
    pull = solve_triangular(root, sign * gradient[working] + l1 - mean * slope.sum(), lower=True)
    found = nnls(root.T, root.T @ size - pull, maxiter=100 * len(working))[0]
    move[working] = sign * (found - size)
    return move, -slope.sum() / bend.sum() - mean @ (found - size)
