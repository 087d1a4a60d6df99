"""A mix of models, with shares fitted on held-out rows."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from nsvn_cli.arrays import Array
from nsvn_cli.models import tuning
from nsvn_cli.models.losses import Logistic, Loss, Squared
from nsvn_cli.models.rows import TrainingSet

Scorer = Callable[[Array], Array]  # from rows to log-odds or values, (rows, outputs)


def loss_of(rows: TrainingSet) -> Loss:
    return Squared() if rows.regression else Logistic()


def mean_loss(scores: Array, rows: TrainingSet) -> float:
    return float(loss_of(rows).cost(scores, rows.targets) @ rows.weights)


@dataclass(frozen=True, eq=False)
class Mix:
    """f = base + Σ share × (member − base) + shift, where `base` is the constant model."""

    base: Array
    shares: dict[str, float]
    shift: Array

    @classmethod
    def fit(cls, scores: dict[str, Array], base: Array, held: TrainingSet) -> "Mix":
        """Few held-out rows say little, so the shares have a prior."""
        from scipy.optimize import minimize

        gains = np.array(list(scores.values()), float) - base
        prior = np.array([tuning.TEACHER_SHARES[name] for name in scores])
        prior = np.append(prior / prior.sum(), np.zeros(len(base)))
        least = min(mean_loss(own, held) for own in scores.values())
        unit = 2 * least + 1e-12 if held.regression else 1  # so that the loss is a log-likelihood
        strength, count = tuning.TEACHER_PRIOR / len(held), len(gains)

        def objective(w: Array) -> tuple[float, Array]:
            mixed = base + np.tensordot(w[:count], gains, 1) + w[count:]
            slope = loss_of(held).gradient(mixed, held.targets) * held.weights[:, None] / unit
            gradient = np.append(np.tensordot(gains, slope, 2), slope.sum(axis=0))
            value = mean_loss(mixed, held) / unit + strength * (w - prior) @ (w - prior)
            return value, gradient + 2 * strength * (w - prior)

        bounds = [(0, None)] * count + [(None, None)] * len(base)
        w = minimize(objective, prior, jac=True, bounds=bounds, options={"maxiter": 30}).x
        return cls(base, {name: s for name, s in zip(scores, w) if s > 0.02}, w[count:])

    def __call__(self, scores: dict[str, Array]) -> Array:
        gains = (share * (scores[name] - self.base) for name, share in self.shares.items())
        return self.base + self.shift + sum(gains, 0 * next(iter(scores.values())))
