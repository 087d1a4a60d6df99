"""Support choice: which training rows to add to a network."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator

from nsvn_cli.arrays import Array
from nsvn_cli.models.kernels.objects import Numbered
from nsvn_cli.models.losses import Loss
from nsvn_cli.models.network import Network
from nsvn_cli.models.rows import TrainingSet
from nsvn_cli.models.solvers.lasso import lasso


@dataclass(frozen=True)
class Search:
    rows: TrainingSet
    unused: Array  # the numbers of the rows that are not supports yet
    network: Network
    loss: Loss
    rng: Generator

    def similarity(self, of: Array, to: Array) -> Array:
        embed = self.network.embedding
        return self.network.kernel(embed(self.rows.X[of]), embed(self.rows.X[to]))

    def candidates(self, most: int) -> Array:
        return self.rng.choice(self.unused, min(most, len(self.unused)), replace=False)

    def first_unused(self, ranked: Array, count: int) -> Array:
        return ranked[np.isin(ranked, self.unused)][:count]


def at_random(search: Search, count: int) -> Array:
    return search.candidates(count)


def greedy(search: Search, count: int) -> Array:
    """The rows that best explain the loss's slope, from a pool of the worst-fitted ones."""
    pool_size = max(64, min(3 * count, count + 1024))
    sample = search.candidates(max(2000, min(8 * count, 4096), pool_size))
    rows = search.rows[sample]
    slope = search.loss.gradient(search.network.scores(rows.X), rows.targets)
    need = rows.weights * (np.vecdot(slope, slope) + 1e-9) + 1e-300
    pool = search.rng.choice(sample, min(pool_size, len(sample)), False, need / need.sum())

    return pool[best_columns(search.similarity(sample, pool), slope, rows.weights, count)]


def best_columns(
    K: Array, targets: Array, weights: Array, count: int, enough: float = -np.inf
) -> Array:
    """Orthogonal least squares: one by one, the columns of K that explain most of what is left.

    It stops early once the weighted sum of squares that is left falls to `enough`.
    """
    root = np.sqrt(weights).astype(K.dtype)[:, None]
    K = (K - (root * root).T @ K) * root
    gram, match = (K.T @ K).astype(float), (K.T @ (targets * root).astype(K.dtype)).astype(float)
    left = gram.diagonal() + 1e-3 * gram.diagonal().mean() + 1e-30  # each column's unexplained norm
    basis, chosen = np.zeros((count, len(gram))), np.zeros(count, int)
    unexplained = (weights @ (targets - weights @ targets) ** 2).sum()
    for j in range(count):  # a Cholesky factorisation that pivots on the gain
        gain = np.vecdot(match, match) / left
        gain[chosen[:j]] = -1
        best = chosen[j] = gain.argmax()
        if (unexplained := unexplained - gain[best]) <= enough:
            return chosen[: j + 1]
        basis[j] = (gram[best] - basis[:j, best] @ basis[:j]) / np.sqrt(left[best])
        match -= np.outer(basis[j], match[best] / np.sqrt(left[best]))
        left = np.maximum(left - basis[j] ** 2, 1e-30)
    return chosen


def shrunk(
    network: Network, X: Array, weights: Array, most: int, enough: float = -np.inf
) -> Network:
    """With the supports that best imitate the network on X, as `best_columns` chooses them."""
    K, scores = network.similarity(X), network.scores(X)
    kept = best_columns(K, scores, weights, most, enough)
    features = np.column_stack([K[:, kept], np.ones(len(K))])
    gram = features.T @ (weighted := features * weights[:, None])
    ridge = 1e-4 * gram.diagonal()[:-1].mean() + 1e-16
    w = np.linalg.solve(gram + ridge * np.eye(len(gram)), weighted.T @ scores)
    indices = None if network.indices is None else network.indices[kept]
    return replace(
        network, supports=network.supports[kept], alpha=w[:-1], bias=w[-1], indices=indices
    )


def by_l1(search: Search, count: int) -> Array:
    """The rows that λ Σ|α| keeps under the loss, with λ lowered until there are enough of them."""
    sample = search.rows.every_class(4000, search.rng)
    pool, rows = search.candidates(max(1000, 2 * count)), search.rows[sample]
    K = search.similarity(sample, pool)
    alpha, bias = lasso(K[:, :1], rows, search.loss, 1e100)
    slope = search.loss.gradient(np.tile(bias, (len(K), 1)), rows.targets)
    largest = np.abs(K.T @ (slope * rows.weights[:, None])).max()  # from here up, every α is 0
    alpha, best = np.zeros((len(pool), len(bias))), np.zeros(len(pool))
    for l1 in largest * 0.6 ** np.arange(1, 21):
        alpha, bias = lasso(K, rows, search.loss, l1, start=(alpha, bias), tolerance=1e-4)
        best = max(best, np.abs(alpha).sum(axis=1), key=np.count_nonzero)
        if np.count_nonzero(best) >= count:
            break
    return pool[np.argsort(-best)[: np.clip(np.count_nonzero(best), 1, count)]]


def of_an_svm(search: Search, count: int) -> Array:
    """The support vectors of an SVM with C = 1 and the same kernel, the largest |α| first."""
    from sklearn.svm import SVC, SVR

    rows = search.rows
    sample = search.rng.permutation(rows.every_class(max(3000, 2 * count), search.rng))
    svm = (SVR if rows.regression else SVC)(kernel="precomputed", max_iter=10**6)
    weights = rows.weights[sample] / rows.weights[sample].mean()
    K = search.similarity(sample, sample)
    svm.fit((K + K.T) / 2, rows.y[sample], sample_weight=weights)
    size = np.abs(svm.dual_coef_).sum(axis=0)
    ranked = np.lexsort((svm.support_, -size))  # equal |α| in random order, not class by class
    return search.first_unused(sample[svm.support_[ranked]], count)


def boundary(search: Search, count: int) -> Array:
    """The rows closest to another class, or the objects most like one, from each class in turn."""
    from sklearn.metrics import pairwise_distances_argmin_min

    sample = search.rows.every_class(max(10_000, count), search.rng)
    embed = search.network.embedding
    X, y = embed(search.rows.X[sample]) - embed(search.rows.X[:1]), search.rows.y[sample]
    distance, turn = np.empty(len(y)), np.empty(len(y))
    for code in np.unique(y):
        own = y == code
        if isinstance(search.network.kernel, Numbered):
            distance[own] = -search.similarity(sample[own], sample[~own]).max(axis=1)
        else:
            distance[own] = pairwise_distances_argmin_min(X[own], X[~own])[1]
        turn[own] = distance[own].argsort().argsort()
    return search.first_unused(sample[np.lexsort((distance, turn))], count)


@dataclass(frozen=True)
class Choice:
    choose: Callable[[Search, int], Array]
    random: bool = False  # whether a second draw can differ from the first
    grows: bool = False  # whether it needs a fitted network, and so adds supports in stages
    regression: bool = True


SUPPORTS = {
    "greedy": Choice(greedy, random=True, grows=True),
    "random": Choice(at_random, random=True),
    "l1": Choice(by_l1),
    "svm": Choice(of_an_svm),
    "boundary": Choice(boundary, regression=False),
}
