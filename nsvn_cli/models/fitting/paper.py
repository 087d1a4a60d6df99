"""The paper's method (section 3): draw m training rows as supports, minimise the loss over α and b,
and over the similarity's θ if it has any, then keep the draw with the lowest training loss."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.random import Generator

from nsvn_cli.arrays import Array
from nsvn_cli.models import tuning
from nsvn_cli.models.fitting.recipe import Recipe
from nsvn_cli.models.fitting.regularisation import Regularisation
from nsvn_cli.models.network import Network
from nsvn_cli.models.rows import TrainingSet
from nsvn_cli.models.solvers.descent import Objective, descend
from nsvn_cli.models.solvers.lasso import lasso
from nsvn_cli.models.solvers.newton import newton
from nsvn_cli.models.supports import Search
from nsvn_cli.targets import Decision
from nsvn_cli.ties import NO_TIES, Ties

_MOST_CELLS, _FEWEST_CANDIDATES = 2**25, 100  # of the kernel matrix under an L1 penalty


def fit(trainer: "Trainer", penalty: Regularisation, m: int) -> Network:
    rows = trainer.rows
    empty = trainer.constant(rows)
    if trainer.recipe.l1:
        return _sparse(trainer, trainer.recipe.l1, penalty.weight_decay or 0)
    network = trainer.best_of(trainer.draw(empty, rows, m), empty, rows, penalty)
    if not trainer.recipe.learns_kernel:
        return network
    # Each draw had a short descent. The best gets a long one, and then the exact α and b.
    penalty = penalty.with_noise(trainer.cost(network, rows))
    return trainer.polish(trainer.finish(network, penalty), penalty)


def _sparse(trainer: "Trainer", l1: float, decay: float) -> Network:
    """Section 3.2's first way: every row is a candidate, and the penalty keeps few."""
    rows, start = trainer.rows, trainer.start
    pool = np.sort(rows.sample(max(_FEWEST_CANDIDATES, _MOST_CELLS // len(rows)), trainer.rng))
    K = _add(start, rows, pool).similarity(rows.X).astype(float, copy=False)
    alpha, bias = lasso(K, rows, trainer.recipe.loss, l1, decay)
    if not (kept := alpha.any(axis=1)).any():
        return trainer.constant(rows)
    return replace(_add(start, rows, pool[kept]), alpha=alpha[kept], bias=bias)


@dataclass(frozen=True, eq=False)
class Trainer:
    """The steps of a fit. Each returns a new network, and only `rng` moves on."""

    recipe: Recipe
    rows: TrainingSet  # all of them, though a step may be given fewer
    start: Network  # no supports, and θ at its starting values
    rng: Generator
    ties: Ties = NO_TIES  # of the caller's rows

    @classmethod
    def of(cls, recipe: Recipe, rows: TrainingSet, rng: Generator) -> Self:
        embedding = recipe.embedding.start(rows.X, rng)
        kernel, alpha = recipe.kernel.start(rows.X, rng), np.zeros((0, rows.targets.shape[1]))
        weights = embedding(rows.X[:0]), alpha, alpha.sum(axis=0)
        start = Network(
            embedding, kernel, *weights, Decision(rows.classes), indices=rows.indices[:0]
        )
        return cls(recipe, rows, start, rng)

    def constant(self, rows: TrainingSet) -> Network:
        return replace(self.start, bias=rows.base)

    def draw(self, network: Network, rows: TrainingSet, m: int) -> list[Array]:
        """Choices of rows that each bring `network` to m supports, or as near as they can."""
        recipe, unused = self.recipe, np.arange(len(rows))
        if len(network.supports) and network.indices is not None:
            unused = unused[~np.isin(rows.indices, network.indices)]
        count = min(m - len(network.supports), len(unused))
        search = Search(rows, unused, self._in_loss_units(network), recipe.loss, self.rng)
        draws = [recipe.choice.choose(search, count) for _ in range(recipe.draws)] if count else []
        return [draw for draw in draws if len(draw)]

    def best_of(
        self, draws: list[Array], network: Network, rows: TrainingSet, penalty: Regularisation
    ) -> Network:
        """Train `network` with each draw added, and keep the lowest training loss."""
        if not draws:
            return network
        network = self._in_loss_units(network)
        if not self.recipe.learns_kernel:
            return self.solve(network, rows, penalty, np.array(draws))
        fits = []
        for number, draw in enumerate(draws):
            if number and not len(network.supports):  # each draw starts from a θ of its own
                fresh = self.of(self.recipe, self.rows, self.rng).start
                network = replace(fresh, bias=network.bias)
            fits.append(self.descend(_add(network, rows, draw), rows, penalty))
        return fits[0] if len(fits) == 1 else min(fits, key=lambda fit: self.cost(fit, rows))

    def solve(
        self,
        network: Network,
        rows: TrainingSet,
        penalty: Regularisation,
        draws: Array | None = None,
    ) -> Network:
        """Newton's α and b under the present θ, for the draw with the lowest training loss."""
        draws, have = np.zeros((1, 0), int) if draws is None else draws, len(network.supports)
        used, where = np.unique(draws, return_inverse=True)
        supports = _add(network, rows, used).supports
        kept = np.tile(np.arange(have), (len(draws), 1))
        members = np.hstack([kept, have + where.reshape(draws.shape)])
        embedded = replace(rows, X=network.embedding(rows.X))
        loss, decay = self.recipe.loss, penalty.decay(rows)
        w, costs = newton(network.kernel, supports, members, embedded, loss, decay)
        best = costs.argmin()
        return replace(_add(network, rows, draws[best]), alpha=w[best].T[:-1], bias=w[best].T[-1])

    def polish(self, network: Network, penalty: Regularisation) -> Network:
        """Newton's α and b on all the rows, unless that finds a worse minimum than it has."""
        decay = penalty.decay(self.rows)
        return min(
            self.solve(network, self.rows, penalty),
            network,
            key=lambda own: self.cost(own, self.rows) + decay * np.vdot(own.alpha, own.alpha),
        )

    def descend(
        self, network: Network, rows: TrainingSet, penalty: Regularisation, steps: int | None = None
    ) -> Network:
        """Back-propagation, by default for just long enough to compare networks."""
        recipe, jitter = self.recipe, penalty.jitter(rows)
        objective = Objective(
            recipe.loss, penalty.decay(rows), self.start, penalty.strength, jitter
        )
        steps = steps or self._steps(tuning.STAGE_STEPS, tuning.STAGE_ROWS)
        return descend(network, rows, objective, recipe.moves_supports, steps, self.rng)

    def finish(self, network: Network, penalty: Regularisation) -> Network:
        """The long descent, on all the rows."""
        steps = self._steps(tuning.FINAL_STEPS, tuning.FINAL_ROWS)
        return self.descend(network, self.rows, penalty, steps)

    def cost(self, network: Network, rows: TrainingSet) -> float:
        return float(self.recipe.loss.cost(network.scores(rows.X), rows.targets) @ rows.weights)

    def _steps(self, factor: float, most_rows: int) -> int:
        return int(factor * np.sqrt(np.clip(len(self.rows), 100, most_rows)))

    def _in_loss_units(self, network: Network) -> Network:
        """A constant's bias is in log-odds. A loss that implies no probability starts from 0."""
        if len(network.supports) or self.rows.regression:
            return network
        return replace(network, bias=network.bias / (self.recipe.loss.logit_scale or np.inf))


def _add(network: Network, rows: TrainingSet, chosen: Array) -> Network:
    """With these rows as further supports, at α = 0."""
    indices = None if network.indices is None else np.append(network.indices, rows.indices[chosen])
    supports = np.vstack([network.supports, network.embedding(rows.X[chosen])])
    alpha = np.vstack([network.alpha, np.zeros((len(chosen), len(network.bias)))])
    return replace(network, supports=supports, alpha=alpha, indices=indices)
