"""Losses: a value and its derivatives with respect to the scores.

Scores and targets are (rows, outputs), and scores may have leading axes. Class targets are ±1.
"""

from dataclasses import dataclass

import numpy as np

from nsvn_cli.arrays import Array
from nsvn_cli.errors import NSVNError
from nsvn_cli.settings import require_positive
from nsvn_cli.targets import softmax


class Loss:
    """What the solvers ask of a loss."""

    #: Scores × this are log-odds. None means that the factor is fitted after training.
    logit_scale: float | None = None
    regression = False
    #: Whether one score's slope depends on the others. Such a loss has `hessian_product` too.
    coupled = False

    def cost(self, scores: Array, targets: Array) -> Array:
        """The loss of each row."""
        raise NotImplementedError

    def gradient(self, scores: Array, targets: Array) -> Array:
        raise NotImplementedError

    def hessian(self, scores: Array, targets: Array) -> Array:
        """The second derivative along each score."""
        raise NotImplementedError

    def hessian_product(self, scores: Array, change: Array) -> Array:
        """How the gradient moves with this change of the scores."""
        raise NotImplementedError


class MarginLoss(Loss):
    """A function of the margin m = y·f(x). With several classes, each is set against the rest."""

    def value(self, margin: Array) -> Array:
        raise NotImplementedError

    def slope(self, margin: Array) -> Array:
        raise NotImplementedError

    def curvature(self, margin: Array) -> Array:
        return (self.slope(margin + 1e-4) - self.slope(margin - 1e-4)) / 2e-4

    def cost(self, scores: Array, targets: Array) -> Array:
        return self.value(targets * scores).sum(axis=-1)

    def gradient(self, scores: Array, targets: Array) -> Array:
        return targets * self.slope(targets * scores)

    def hessian(self, scores: Array, targets: Array) -> Array:
        return self.curvature(targets * scores)


@dataclass(frozen=True)
class TanhSquared(MarginLoss):
    """(0.65 − tanh m)²: it rises again for large margins, so α stays bounded."""

    target: float = 0.65

    def __post_init__(self) -> None:
        require_positive("target", self.target)
        if self.target >= 1:
            raise NSVNError(f"tanh never reaches a target of {self.target}: choose one below 1")

    def value(self, margin: Array) -> Array:
        return (self.target - np.tanh(margin)) ** 2

    def slope(self, margin: Array) -> Array:
        t = np.tanh(margin)
        return 2 * (t - self.target) * (1 - t * t)

    def curvature(self, margin: Array) -> Array:
        t = np.tanh(margin)
        return (1 - t * t) * (2 + t * (4 * self.target - 6 * t))


@dataclass(frozen=True)
class Exponential(MarginLoss):
    """AdaBoost's exp(−m). Below m = −30 it follows its tangent, so that it cannot overflow."""

    logit_scale = 2.0

    def value(self, margin: Array) -> Array:
        return -self.slope(margin) * (1 + np.maximum(-30 - margin, 0))

    def slope(self, margin: Array) -> Array:
        return -np.exp(np.minimum(-margin, 30))

    def curvature(self, margin: Array) -> Array:
        return -self.slope(margin)


@dataclass(frozen=True)
class LogitBoost(MarginLoss):
    """log₂(1 + exp(−2m))."""

    logit_scale = 2.0

    def value(self, margin: Array) -> Array:
        return _softplus(-2 * margin) / np.log(2)

    def slope(self, margin: Array) -> Array:
        return (np.tanh(margin) - 1) / float(np.log(2))

    def curvature(self, margin: Array) -> Array:
        return (1 - np.tanh(margin) ** 2) / np.log(2)


@dataclass(frozen=True)
class Doom2(MarginLoss):
    """Doom II's 1 − tanh m: an outlier costs 2 at most."""

    def value(self, margin: Array) -> Array:
        return 1 - np.tanh(margin)

    def slope(self, margin: Array) -> Array:
        return np.tanh(margin) ** 2 - 1

    def curvature(self, margin: Array) -> Array:
        return -2 * np.tanh(margin) * self.slope(margin)


@dataclass(frozen=True)
class Hinge(MarginLoss):
    """The SVM's max(0, 1 − m)."""

    def value(self, margin: Array) -> Array:
        return np.maximum(1 - margin, 0)

    def slope(self, margin: Array) -> Array:
        return -1.0 * (margin < 1)


@dataclass(frozen=True)
class SquaredHinge(MarginLoss):
    """max(0, 1 − m)²: with weight decay, a linear SVM in Ψ-space."""

    def value(self, margin: Array) -> Array:
        return np.maximum(1 - margin, 0) ** 2

    def slope(self, margin: Array) -> Array:
        return -2 * np.maximum(1 - margin, 0)

    def curvature(self, margin: Array) -> Array:
        return 2.0 * (margin < 1)


@dataclass(frozen=True)
class Squared(Loss):
    """(f − y)², which for classes is (1 − m)²."""

    regression = True

    def cost(self, scores: Array, targets: Array) -> Array:
        return ((scores - targets) ** 2).sum(axis=-1)

    def gradient(self, scores: Array, targets: Array) -> Array:
        return 2 * (scores - targets)

    def hessian(self, scores: Array, targets: Array) -> Array:
        return np.full_like(scores, 2)


@dataclass(frozen=True)
class Logistic(Loss):
    """−log p(y): a sigmoid of one output, or a softmax over several. It is not in the paper."""

    logit_scale, coupled = 1.0, True

    def cost(self, scores: Array, targets: Array) -> Array:
        chances = 0.5 + 0.5 * targets  # a teacher's targets lie between ±1
        if scores.shape[-1] == 1:
            return (_softplus(-np.abs(scores)) + ((scores > 0) - chances) * scores)[..., 0]
        below = scores - scores.max(axis=-1, keepdims=True)
        return np.log(np.exp(below).sum(axis=-1)) - (below * chances).sum(axis=-1)

    def gradient(self, scores: Array, targets: Array) -> Array:
        return self._chance(scores) - (0.5 + 0.5 * targets)

    def hessian(self, scores: Array, targets: Array) -> Array:
        chance = self._chance(scores)
        return chance * (1 - chance)

    def hessian_product(self, scores: Array, change: Array) -> Array:
        chance = softmax(scores)
        return chance * (change - np.vecdot(chance, change)[..., None])

    def _chance(self, scores: Array) -> Array:
        return 0.5 + 0.5 * np.tanh(0.5 * scores) if scores.shape[-1] == 1 else softmax(scores)


def _softplus(x: Array) -> Array:
    return np.maximum(x, 0) + np.log1p(np.exp(-np.abs(x)))  # np.logaddexp is not vectorised


LOSSES: dict[str, type[Loss]] = {
    "logistic": Logistic,
    "tanh-squared": TanhSquared,
    "squared": Squared,
    "exponential": Exponential,
    "logitboost": LogitBoost,
    "doom2": Doom2,
    "hinge": Hinge,
    "squared-hinge": SquaredHinge,
}
