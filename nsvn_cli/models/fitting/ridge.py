"""Ridge regression, linear and with a kernel, as members of the teacher. Each finds its own penalty
by cross-validation in closed form."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from nsvn_cli.arrays import Array, blocks, thinning
from nsvn_cli.models import tuning
from nsvn_cli.models.embeddings.base import Embedding
from nsvn_cli.models.embeddings.lookup import covariance, indicators
from nsvn_cli.models.fitting.teacher import mean_loss
from nsvn_cli.models.kernels.gaussian import Gaussian
from nsvn_cli.models.rows import TrainingSet

#: From a penalty to the slopes, the variance that they explain, and their degrees of freedom.
Path = Callable[[float], tuple[Array, Array, float]]


@dataclass(frozen=True, eq=False)
class Linear:
    """For classes it is rescaled to the log-odds of a linear discriminant."""

    levels: Array
    slopes: Array
    constant: Array
    evidence: float  # rows × the share of the variance that it explains on new rows

    @classmethod
    def fit(cls, rows: TrainingSet, levels: Array) -> Self:
        most = max(2000, tuning.MOST_LINEAR_CELLS // rows.X.shape[1])
        rows, numbers = rows[thinning(len(rows), most)], rows.X.shape[1] - len(levels)
        n, w, X = len(rows), rows.weights, rows.X[:, :numbers].astype(float)
        hot = 2 * indicators(rows.X[:, numbers:], levels).astype(float)
        y = rows.targets if rows.regression else (rows.targets + 1.0) / 2
        mean, centre = w @ y, np.append(w @ X, w @ hot)
        variance, weighted = w @ (y - mean) ** 2 + 1e-30, (y - mean) * w[:, None]
        match = np.vstack([X.T @ weighted, hot.T @ weighted])
        if hot.shape[1] <= tuning.MOST_DENSE_LEVELS:
            path, penalties = _exact(covariance(X, hot, w), match), np.logspace(-5, 3, 17)
        else:
            path, penalties = _iterative(X - w @ X, hot, w, match), np.logspace(0, 3, 5) / n

        def tried(penalty: float) -> tuple[Array, Array]:
            slopes, explained, freedom = path(penalty)
            return slopes, np.maximum(variance - explained, 0) / (1 - min(freedom / n, 0.99)) ** 2

        slopes, left = min(map(tried, penalties), key=lambda found: found[1].sum())
        if not rows.regression:
            slopes /= np.maximum(left, 0.05 * variance)
            share = np.clip(mean, 1e-9, 1 - 1e-9)
            mean = np.log(share / (1 - share) if len(share) == 1 else share)
        evidence = float(n * (1 - left.sum() / variance.sum()))
        return cls(levels, slopes, mean - centre @ slopes, evidence)

    def __call__(self, X: Array) -> Array:
        numbers = X.shape[1] - len(self.levels)
        scores = X[:, :numbers] @ self.slopes[:numbers] + self.constant
        return scores + 2 * (indicators(X[:, numbers:], self.levels) @ self.slopes[numbers:])


def _exact(gram: Array, match: Array) -> Path:
    scales, axes = np.linalg.eigh(gram)
    scales, match = np.maximum(scales, 0), axes.T @ match

    def path(penalty: float) -> tuple[Array, Array, float]:
        explained = ((scales + 2 * penalty) / (scales + penalty) ** 2) @ match**2
        freedom = (scales / (scales + penalty)).sum()
        return axes @ (match / (scales + penalty)[:, None]), explained, freedom

    return path


def _iterative(centred: Array, hot: Any, w: Array, match: Array) -> Path:
    """By conjugate gradients, for levels too many for a dense matrix."""
    from scipy.sparse import csr_array, diags_array, hstack
    from scipy.sparse.linalg import LinearOperator, cg

    A = hstack([csr_array(centred), hot], "csr")
    transposed, centre, own = A.T.tocsr(), w @ A, w @ A.power(2)
    probe = np.random.default_rng(0).choice([-1.0, 1.0], len(own))  # Hutchinson's, for a trace

    def path(penalty: float) -> tuple[Array, Array, float]:
        def times(v: Array) -> Array:
            return transposed @ (w * (A @ v - centre @ v)) + penalty * v

        system = LinearOperator((len(own), len(own)), times, dtype=float)
        *found, inverse = (
            cg(system, side, rtol=1e-3, maxiter=50, M=diags_array(1 / (own + penalty)))[0]
            for side in (*match.T, probe)
        )
        slopes = np.transpose(found)
        explained = (slopes * (match + penalty * slopes)).sum(axis=0)
        return slopes, explained, len(own) - penalty * probe @ inverse

    return path


@dataclass(frozen=True, eq=False)
class KernelRidge:
    """A least-squares SVM (Suykens and Vandewalle, 1999) with a Gaussian kernel, for few rows."""

    embedding: Embedding
    gamma: float
    centres: Array
    alpha: Array
    constant: Array
    loss: float  # leaving one row out

    @classmethod
    def fit(cls, rows: TrainingSet, embedding: Embedding, gammas: tuple[float, ...]) -> Self:
        Z, root = embedding(rows.X).astype(float), (rows.weights * len(rows))[:, None] ** 0.5
        mean, found = rows.weights @ rows.targets, []
        y = (rows.targets - mean) * root
        for gamma in gammas:
            centres = Z * gamma**0.5
            scales, axes = np.linalg.eigh(root * Gaussian()(centres, centres) * root.T)
            match, squares = axes.T @ y, axes**2
            for penalty in np.logspace(-4, 1.5, 12):
                inverse = 1 / (np.maximum(scales, 0) + penalty)[:, None]
                alpha = axes @ (match * inverse)
                scores = rows.targets - alpha / (squares @ inverse) / root
                for scale in (1,) if rows.regression else np.geomspace(1.5, 12, 7):  # to log-odds
                    parts = centres, scale * root * alpha, scale * mean
                    found.append(cls(embedding, gamma, *parts, mean_loss(scale * scores, rows)))
        return min(found, key=lambda own: own.loss)

    def __call__(self, X: Array) -> Array:
        Z, similarity = self.embedding(X) * self.gamma**0.5, Gaussian(True).bind(self.centres)
        parts = blocks(len(X), len(self.centres))
        return (
            np.vstack([similarity(Z[rows].astype(float)) @ self.alpha for rows in parts])
            + self.constant
        )
