"""The teacher: boosted trees, a linear model and the grown network, mixed on held-out rows."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.random import Generator

from nsvn_cli.arrays import Array, thinning
from nsvn_cli.models import tuning
from nsvn_cli.models.embeddings.lookup import indicators
from nsvn_cli.models.losses import Logistic, Loss, Squared
from nsvn_cli.models.rows import TrainingSet

Scorer = Callable[[Array], Array]  # from rows to log-odds or values, (rows, outputs)


def loss_of(rows: TrainingSet) -> Loss:
    return Squared() if rows.regression else Logistic()


def mean_loss(scores: Array, rows: TrainingSet) -> float:
    return float(loss_of(rows).cost(scores, rows.targets) @ rows.weights)


@dataclass(frozen=True, eq=False)
class Trees:
    """scikit-learn's histogram boosting."""

    model: Any
    numbers: int
    ranks: list[Array]  # of each category's levels: it takes 255, so the rarest share the last
    outputs: int

    @classmethod
    def fit(
        cls,
        rows: TrainingSet,
        levels: Array,
        rng: Generator,
        held: TrainingSet | None,
        **settings: Any,
    ) -> "Trees":
        from sklearn import ensemble

        if len(rows) > tuning.MOST_TREE_ROWS:
            rows = rows[rows.every_class(tuning.MOST_TREE_ROWS, rng)]
        numbers = rows.X.shape[1] - len(levels)
        counts = (
            np.bincount(c[c >= 0].astype(int), minlength=n)
            for c, n in zip(rows.X.T[numbers:], levels)
        )
        ranks = [np.append(np.minimum((-own).argsort().argsort(), 254), np.nan) for own in counts]
        kind = "Regressor" if rows.regression else "Classifier"
        model = getattr(ensemble, f"HistGradientBoosting{kind}")(
            categorical_features=np.arange(rows.X.shape[1]) >= numbers,
            max_features=tuning.TREE_COLUMNS,
            l2_regularization=0 if rows.regression else 1,
            early_stopping=held is not None,
            random_state=int(rng.integers(2**31)),
            **settings,
        )
        trees, validation = cls(model, numbers, ranks, rows.targets.shape[1]), {}
        if held is not None:
            held = held[np.flatnonzero(held.regression | np.isin(held.y, rows.y))]
            validation = {
                "X_val": trees._inputs(held.X),
                "y_val": held.y,
                "sample_weight_val": _weights(held),
            }
        model.fit(trees._inputs(rows.X), rows.y, _weights(rows), **validation)
        return trees

    @property
    def rounds(self) -> int:
        """Up to the best on the held-out rows. Separable classes gain next to nothing for ever."""
        losses = -self.model.validation_score_
        trifle = tuning.LEAST_TEACHER_GAIN * losses[0] * hasattr(self.model, "classes_")
        return int(np.argmax(losses <= losses.min() + trifle))

    def __call__(self, X: Array) -> Array:
        if not hasattr(self.model, "classes_"):
            return self.model.predict(self._inputs(X))[:, None]
        scores = self.model.decision_function(self._inputs(X)).reshape(len(X), -1)
        if scores.shape[1] == self.outputs:
            return scores
        every = np.full((len(X), self.outputs), -15.0)  # some class had no row of any weight
        every[:, self.model.classes_] = scores if scores.shape[1] > 1 else scores * [-0.5, 0.5]
        return every

    def _inputs(self, X: Array) -> Array:
        X = X.astype(float)
        for j, rank in enumerate(self.ranks, self.numbers):
            X[:, j] = rank[X[:, j].astype(int)]
        return X


def _weights(rows: TrainingSet) -> Array | None:
    """None if they are nearly equal, which spares scikit-learn its slow weighted quantiles."""
    return rows.weights * len(rows) if np.abs(rows.weights - 1 / len(rows)).sum() > 0.15 else None


@dataclass(frozen=True, eq=False)
class Linear:
    """Ridge regression, with its penalty by generalised cross-validation. For classes it is
    rescaled to the log-odds of a linear discriminant."""

    levels: Array
    used: Array  # the commonest levels
    slopes: Array
    constant: Array
    evidence: float  # rows × the share of the variance that it explains on new rows

    @classmethod
    def fit(cls, rows: TrainingSet, levels: Array) -> "Linear":
        most = max(2000, tuning.MOST_LINEAR_CELLS // rows.X.shape[1])
        rows, numbers = rows[thinning(len(rows), most)], rows.X.shape[1] - len(levels)
        n, w, X = len(rows), rows.weights, rows.X[:, :numbers].astype(float)
        hot = 2 * indicators(rows.X[:, numbers:], levels).astype(float)
        used = np.argsort(-hot.sum(axis=0), kind="stable")[: tuning.MOST_LINEAR_LEVELS]
        hot, y = hot[:, used], rows.targets if rows.regression else (rows.targets + 1.0) / 2
        mean, centre = w @ y, np.append(w @ X, w @ hot)
        weighted, cross = X * w[:, None], hot.T @ (X * w[:, None])
        gram = np.block(
            [[X.T @ weighted, cross.T], [cross, (hot.T @ (hot * w[:, None])).toarray()]]
        )
        scales, axes = np.linalg.eigh(gram - np.outer(centre, centre))
        match = axes.T @ np.vstack([weighted.T @ (y - mean), hot.T @ ((y - mean) * w[:, None])])
        scales, variance = np.maximum(scales, 0), w @ (y - mean) ** 2 + 1e-30

        def left(penalty: float) -> Array:
            explained = ((scales + 2 * penalty) / (scales + penalty) ** 2) @ match**2
            freedom = min((scales / (scales + penalty)).sum() / n, 0.99)
            return np.maximum(variance - explained, 0) / (1 - freedom) ** 2

        penalty = min(np.logspace(-5, 3, 17), key=lambda own: left(own).sum())
        slopes = axes @ (match / (scales + penalty)[:, None])
        if not rows.regression:
            slopes /= np.maximum(left(penalty), 0.05 * variance)
            share = np.clip(mean, 1e-9, 1 - 1e-9)
            mean = np.log(share / (1 - share) if len(share) == 1 else share)
        evidence = n * (1 - left(penalty).sum() / variance.sum())
        return cls(levels, used, slopes, mean - centre @ slopes, float(evidence))

    def __call__(self, X: Array) -> Array:
        numbers = X.shape[1] - len(self.levels)
        scores = X[:, :numbers] @ self.slopes[:numbers] + self.constant
        return scores + 2 * (
            indicators(X[:, numbers:], self.levels)[:, self.used] @ self.slopes[numbers:]
        )


@dataclass(frozen=True, eq=False)
class Mix:
    """f = base + Σ share × (member − base) + shift, where `base` is the constant model."""

    base: Array
    shares: dict[str, float]
    shift: Array

    @classmethod
    def fit(
        cls,
        scores: dict[str, Array],
        prior_shares: dict[str, float],
        base: Array,
        held: TrainingSet,
    ) -> "Mix":
        """Few held-out rows say little, so the shares have a prior."""
        from scipy.optimize import minimize

        gains = np.array(list(scores.values()), float) - base
        prior = np.array([prior_shares[name] for name in scores])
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
