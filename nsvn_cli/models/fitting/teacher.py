"""A mix of models, with shares fitted on held-out rows."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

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


def scores_of(model: Any, X: Any, outputs: int) -> Array:
    """From a scikit-learn model that was fitted on values or on class codes."""
    if not hasattr(model, "classes_"):
        return model.predict(X)[:, None]
    scores = model.decision_function(X).reshape(X.shape[0], -1)
    if scores.shape[1] == outputs:
        return scores
    every = np.full((len(scores), outputs), -15.0)  # some class had no row of any weight
    every[:, model.classes_] = scores if scores.shape[1] > 1 else scores * [-0.5, 0.5]
    return every


@dataclass(frozen=True, eq=False)
class Mix:
    """f = base + Σ share × (member − base) + shift, where `base` is the constant model."""

    base: Array
    shares: dict[str, float]
    shift: Array

    @classmethod
    def fit(cls, scores: dict[str, Array], base: Array, held: TrainingSet, worth: int) -> "Mix":
        """The rows are `worth` so many independent ones. Few say little, so there is a prior."""
        from scipy.optimize import minimize

        gains = np.array(list(scores.values()), float) - base
        prior = np.array([tuning.TEACHER_SHARES[name] for name in scores])
        prior = np.append(prior / prior.sum(), np.zeros(len(base)))
        least = min(mean_loss(own, held) for own in scores.values())
        unit = 2 * least + 1e-12 if held.regression else 1  # so that the loss is a log-likelihood
        strength, count = tuning.TEACHER_PRIOR / worth, len(gains)

        def objective(w: Array) -> tuple[float, Array]:
            mixed = base + np.tensordot(w[:count], gains, 1) + w[count:]
            slope = loss_of(held).gradient(mixed, held.targets) * held.weights[:, None] / unit
            gradient = np.append(np.tensordot(gains, slope, 2), slope.sum(axis=0))
            value = mean_loss(mixed, held) / unit + strength * (w - prior) @ (w - prior)
            return value, gradient + 2 * strength * (w - prior)

        bounds = [(0, None)] * count + [(None, None)] * len(base)
        w = minimize(objective, prior, jac=True, bounds=bounds, options={"maxiter": 30}).x
        return cls(base, {name: s for name, s in zip(scores, w) if s > 0.02}, w[count:])

    def without_drift(self) -> "Mix":
        """What made up for the drift to the latest rows is not needed once the members saw them."""
        total = max(sum(self.shares.values()), 1)
        return Mix(
            self.base, {k: share / total for k, share in self.shares.items()}, 0 * self.shift
        )

    def __call__(self, scores: dict[str, Array]) -> Array:
        gains = (share * (scores[name] - self.base) for name, share in self.shares.items())
        return self.base + self.shift + sum(gains, 0 * next(iter(scores.values())))
