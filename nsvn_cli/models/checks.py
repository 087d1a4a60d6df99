"""Finite-difference checks for a kernel's gradient and a loss's derivatives."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from nsvn_cli.arrays import Array, thinning
from nsvn_cli.errors import NSVNError, at
from nsvn_cli.models.corners import Rounded
from nsvn_cli.models.kernels.base import INPUTS, SUPPORTS, Kernel
from nsvn_cli.models.losses import Loss
from nsvn_cli.models.parts import make_loss, make_similarity
from nsvn_cli.targets import code_classes

_MOST_ENTRIES = 300  # of one derivative


def check_kernel(kernel: Any, X: Array | None = None) -> None:
    """Raise an error that names the first entry of the gradient that is wrong.

    The supports include rows of X, so the check covers zero distance.
    """
    rng = np.random.default_rng(0)
    X = rng.uniform(0.1, 1, (8, 3)) if X is None else np.asarray(X, float)[:20]
    kernel = make_similarity(kernel)[1].start(X, rng)
    if not kernel.trainable:
        raise NSVNError("this kernel has no gradient to check")
    S = np.vstack([X[:2], (X[:2] + X[-2:]) / 2])
    G, arguments = rng.normal(size=(len(X), len(S))), {INPUTS: X, SUPPORTS: S}
    for name, claimed in kernel.differentiate(X, S)[1](G).items():

        def total(value: Array, name: str = name) -> float:
            if name in arguments:
                return float((G * kernel(*(arguments | {name: value}).values())).sum())
            return float((G * kernel.with_params({name: value})(X, S)).sum())

        _compare(
            name, claimed, total, arguments[name] if name in arguments else getattr(kernel, name)
        )


def check_loss(loss: Any) -> None:
    """Raise an error if the slope or the curvature is wrong, for two classes or for three."""
    loss, rng = make_loss(loss), np.random.default_rng(0)
    for classes in (2, 3):
        targets = code_classes(np.arange(12) % classes, classes).astype(float)
        scores = rng.normal(0, 1.5, targets.shape)

        def cost(at: Array, targets: Array = targets) -> float:
            return float(loss.cost(at, targets).sum())

        def first_slope(at: Array, rest: Array = scores[:, 1:], targets: Array = targets) -> float:
            return float(loss.gradient(np.hstack([at, rest]), targets)[:, 0].sum())

        _compare("slope", loss.gradient(scores, targets), cost, scores)
        _compare("curvature", loss.hessian(scores, targets)[:, :1], first_slope, scores[:, :1])


def check_own(kernel: Kernel | None, loss: Loss, X: Array) -> None:
    """Check those that are not built in. A wrong derivative would train a poor model in silence."""
    loss = loss.loss if isinstance(loss, Rounded) else loss
    for part, check in ((kernel, partial(check_kernel, X=X)), (loss, check_loss)):
        if part is not None and not type(part).__module__.startswith("nsvn_cli."):
            with at(type(part).__name__):
                check(part)  # type: ignore[operator]


def _compare(name: str, claimed: Any, function: Callable[[Array], float], point: Any) -> None:
    point = np.array(point, float)
    if np.shape(claimed) != point.shape:
        raise NSVNError(f"the derivative {name!r} has shape {np.shape(claimed)}, not {point.shape}")
    some = np.arange(point.size)[thinning(point.size, _MOST_ENTRIES)]
    claimed, measured = np.ravel(claimed)[some], np.empty(len(some))
    for i, index in enumerate(some):
        step = np.zeros_like(point)
        size = step.flat[index] = 1e-6 * max(abs(point.flat[index]), 1e-2)
        measured[i] = (function(point + step) - function(point - step)) / (2 * size)
    if not np.allclose(claimed, measured, rtol=1e-4, atol=1e-5):
        gap = np.abs(claimed - measured).max()
        raise NSVNError(f"the derivative {name!r} is off by {gap:.3g} from finite differences")
