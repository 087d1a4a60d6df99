"""One stage of training: add supports to a network, then solve for its parameters."""

from dataclasses import replace

import numpy as np
from numpy.random import Generator

from nsvn_cli.models.descend import Objective, descend
from nsvn_cli.models.gaussian import lift_centres, lift_rows
from nsvn_cli.models.kernel import Kernel
from nsvn_cli.models.network import Network
from nsvn_cli.models.newton import newton
from nsvn_cli.models.recipe import Recipe
from nsvn_cli.models.rows import Rows
from nsvn_cli.models.supports import Search, best_columns
from nsvn_cli.tasks import Array

_JITTER = 0.65  # × the spacing of the rows, at 300 rows
_STEP = 3.0  # the factor on every penalty of one step of smoothing


class Trainer:
    def __init__(self, recipe: Recipe, rows: Rows, rng: Generator) -> None:
        self.recipe, self.start, self.rng = recipe, rows.X, rng
        self.home = self._new_kernel()
        self.spacing = _spacing(rows, rng) if self.home.scaled and recipe.learns_kernel else 0.0
        # The stages only have to rank the sizes, so on large data they are cut short.
        self.steps = int(12 * np.sqrt(np.clip(len(rows), 100, 15_000)))
        self.final_steps = int(24 * np.sqrt(np.clip(len(rows), 100, 1_000_000)))
        #: For regression, the share of the variance left unexplained. It scales every penalty,
        #: so that exact data is fitted closely and noisy data is smoothed.
        self.noise = 1.0
        #: Steps toward a smoother fit, or below zero toward a closer one.
        self.smoothing = 0

    def constant(self, rows: Rows) -> Network:
        """No supports: the mean, or the log-odds of the classes."""
        if rows.regression:
            bias = rows.weights @ rows.targets
        else:
            share = np.clip(rows.weights @ (rows.targets > 0), 1e-12, 1 - 1e-12)
            bias = np.log(share / (1 - share) if len(share) == 1 else share)
        nothing = self.home.place(rows.X[:0])
        return Network(self.home, nothing, np.zeros((0, len(bias))), bias, origin=rows.origin[:0])

    def extend(self, network: Network, rows: Rows, m: int) -> Network:
        """The best of the draws that bring `network` to m supports, or as near as they can."""
        recipe, have = self.recipe, len(network.supports)
        unused = np.arange(len(rows))
        if have and network.origin is not None:
            unused = unused[~np.isin(rows.origin, network.origin)]
        count = min(m - have, len(unused))
        if not have and not rows.regression:
            network = replace(network, bias=network.bias / (recipe.loss.odds or np.inf))
        search = Search(rows, unused, network, recipe.loss, self.rng)
        draws = [recipe.choice.choose(search, count) for _ in range(recipe.draws)] if count else []
        if not draws or not len(draws[0]):
            return network
        if not recipe.learns_kernel:
            return self._solve(network, rows, np.array(draws))

        fits = []
        for number, draw in enumerate(draws):
            kernel = self._new_kernel() if number and not have else network.kernel
            # A scale that collapsed in a smaller network gets another chance in this one.
            kernel = kernel.holding(
                {
                    name: np.maximum(getattr(kernel, name), getattr(self.home, name) / np.e)
                    for name in kernel.positive
                }
            )
            fits.append(self.descend(_add(replace(network, kernel=kernel), rows, draw), rows))
        return fits[0] if len(fits) == 1 else min(fits, key=lambda fit: self._cost(fit, rows))

    def shrink(self, network: Network, rows: Rows, m: int) -> Network:
        """Keep the m supports that best imitate the network, and train them on."""
        some = rows[rows.sample(max(2000, 4 * m), self.rng)]
        K, scores = network.kernel(some.X, network.supports), network.scores(some.X)
        kept = best_columns(K, scores, some.weights, m)
        features = np.column_stack([K[:, kept], np.ones(len(K))])
        gram = features.T @ features
        ridge = 1e-4 * gram.diagonal()[:-1].mean() + 1e-12
        w = np.linalg.solve(gram + ridge * np.eye(m + 1), features.T @ scores)
        origin = None if network.origin is None else network.origin[kept]
        smaller = replace(
            network, supports=network.supports[kept], alpha=w[:-1], bias=w[-1], origin=origin
        )
        return self.descend(smaller, rows)

    def finish(self, network: Network, rows: Rows) -> Network:
        """Train the chosen network on all the rows."""
        if not len(network.supports):
            return self.constant(rows)
        if self.recipe.learns_kernel:
            network = self.descend(network, rows, self.final_steps)
        # Jitter is part of what the metric kernel minimises, and Newton would undo it.
        return network if self.spacing else self._solve(network, rows, np.zeros((1, 0), int))

    def _new_kernel(self) -> Kernel:
        kernel = self.recipe.kernel.start(self.start, self.rng)
        return kernel.freed() if self.recipe.moves_supports else kernel

    def _decay(self, rows: Rows) -> float:
        given = self.recipe.weight_decay
        return 0.005 * self._strength(rows) / len(rows) if given is None else given

    def _strength(self, rows: Rows) -> float:
        return (2 * self.noise if rows.regression else 1) * _STEP**self.smoothing

    def descend(self, network: Network, rows: Rows, steps: int | None = None) -> Network:
        jitter = _JITTER * self.spacing * (300 / len(rows)) ** 0.35
        jitter *= (min(self.noise, 1) * _STEP**self.smoothing) ** 0.5
        objective = Objective(
            self.recipe.loss, self._decay(rows), self.home, self._strength(rows), jitter
        )
        move = self.recipe.moves_supports
        return descend(network, rows, objective, move, steps or self.steps, self.rng)

    def _solve(self, network: Network, rows: Rows, draws: Array) -> Network:
        """Newton's solution for the draw with the lowest training loss."""
        have = len(network.supports)
        used, where = np.unique(draws, return_inverse=True)
        supports = _add(network, rows, used).supports
        kept = np.tile(np.arange(have), (len(draws), 1))
        members = np.hstack([kept, have + where.reshape(draws.shape)])
        loss, decay = self.recipe.loss, self._decay(rows)
        w, costs = newton(network.kernel, supports, members, rows, loss, decay)
        best = costs.argmin()
        return replace(_add(network, rows, draws[best]), alpha=w[best].T[:-1], bias=w[best].T[-1])

    def _cost(self, network: Network, rows: Rows) -> float:
        return float(self.recipe.loss.cost(network.scores(rows.X), rows.targets) @ rows.weights)


def _add(network: Network, rows: Rows, chosen: Array) -> Network:
    """With these rows as further supports, at α = 0."""
    return replace(
        network,
        supports=np.vstack([network.supports, network.kernel.place(rows.X[chosen])]),
        alpha=np.vstack([network.alpha, np.zeros((len(chosen), len(network.bias)))]),
        origin=None if network.origin is None else np.append(network.origin, rows.origin[chosen]),
    )


def _spacing(rows: Rows, rng: Generator) -> float:
    """The median distance from a row to its nearest neighbour, per column."""
    some, others = rows.X[rows.sample(200, rng)], rows.X[rows.sample(20_000, rng)]
    squared = -(lift_rows(some) @ lift_centres(others))
    columns = int(np.count_nonzero(np.ptp(others, axis=0))) or 1
    squared[squared < 1e-5 * columns] = np.inf  # the row itself
    nearest = float(np.median(squared.min(axis=1))) / columns
    return nearest**0.5 if np.isfinite(nearest) else 1e-3
