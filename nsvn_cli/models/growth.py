"""Choosing m: double the network, score each size on held-out rows, keep the smallest good one."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator

from nsvn_cli.models.losses import Logistic, Loss
from nsvn_cli.models.network import Network
from nsvn_cli.models.recipe import MAX_SUPPORTS
from nsvn_cli.models.rows import Rows
from nsvn_cli.models.trainer import Trainer
from nsvn_cli.tasks import Array, decide, thinning

FEWEST_ROWS = 30  # below this, held-out rows would say nothing
_PRICE = 0.01  # the share of the held-out loss that a doubling must gain
# On nearly separable classes every doubling gains a large share of next to nothing, so it must
# also gain this share of the loss with no supports. In regression a small error is the aim itself.
_TRIFLE = 0.0005
_STEEP = 0.15  # the gain from the last doubling that takes growth past its usual end


@dataclass(frozen=True, eq=False)
class Stage:
    network: Network
    losses: Array  # on each held-out row: the Brier score, or the squared error
    loss: float
    error: float  # the error rate, or the RMSE

    @classmethod
    def of(cls, network: Network, rows: Rows) -> "Stage":
        scores = network.scores(rows.X)
        # The logistic loss's slope is the probability's error.
        miss = (
            scores - rows.targets
            if rows.regression
            else Logistic().gradient(scores * network.odds, rows.targets)
        )
        losses = np.vecdot(miss, miss)
        loss = float(rows.weights @ losses)
        error = loss**0.5 if rows.regression else float(rows.weights @ (decide(scores) != rows.y))
        return cls(network, losses, loss, error)

    def as_good_as(self, other: "Stage", held: Rows) -> bool:
        """To within half a standard error of the paired difference."""
        excess = self.loss - other.loss
        error = np.linalg.norm(held.weights * (self.losses - other.losses - excess))
        return bool(excess <= 0.5 * error)


def hold_out(rows: Rows, rng: Generator) -> tuple[Rows, Rows]:
    """Set a fifth aside, at most 50,000 rows, evenly over the classes or the target's range."""
    _, group = np.unique(rows.y, return_inverse=True)
    order = np.lexsort((rng.random(len(rows)), group))
    rank = np.arange(len(rows))
    if not rows.regression:  # so that the first rows of every class stay in training
        rank = rank - np.searchsorted(group[order], group[order])
    held = np.zeros(len(rows), bool)
    held[order] = rank % max(5, len(rows) // 50_000) == 2
    if not held.any():  # no class has three rows
        return rows, rows
    return rows[np.flatnonzero(~held)], rows[np.flatnonzero(held)]


def usual_size(rows: Rows) -> int:
    """About 3√n, the order at which a sample of supports does as well as all the rows."""
    classes = max(rows.targets.shape[1], 2)
    return min(int(3.2 * len(rows) ** 0.5 * (classes / 2) ** 0.25), len(rows), 2048)


def grow(trainer: Trainer, rows: Rows, held: Rows, end: int, budget: int | None) -> Iterator[Stage]:
    """Stages from no supports upward, through `end`, until two doublings gain nothing."""
    limit = min(budget or MAX_SUPPORTS, len(rows))
    end = min(end, limit)
    if limit < 1.5 * end:
        end = limit
    size = float(end)
    while size / 2 >= max(3, 0.75 * rows.targets.shape[1]):
        size /= 2

    stages = [Stage.of(trainer.constant(rows), held)]
    yield stages[0]
    while True:
        last = stages[-1]
        network = trainer.extend(last.network, rows, min(round(size), limit))
        m = len(network.supports)
        if m == len(last.network.supports):
            return
        stages.append(Stage.of(calibrated(network, trainer.recipe.loss, rows), held))
        yield stages[-1]
        if rows.regression:
            trainer.noise = stages[-1].loss
        best = _best(stages, held.regression)
        # A fine pattern can hide from a small network altogether, so an early plateau is no end.
        stalled = len(stages) - best > 2 and m >= (32 if best else 128)
        steep = stages[-1].loss < (1 - _STEEP) * last.loss and size < 4 * end
        steep &= best == len(stages) - 1
        if stalled or m >= limit or (round(size) >= end and not (steep or budget)):
            return
        size *= 2


def choose(stages: list[Stage], held: Rows) -> Stage:
    """The smallest network that is as good as the best."""
    best = stages[_best(stages, held.regression)]
    return next(stage for stage in stages if stage.as_good_as(best, held))


def pruned(trainer: Trainer, stages: list[Stage], rows: Rows, held: Rows) -> list[Stage]:
    """Go back down from the chosen size, for as long as halving it loses nothing.

    A small network that inherits a large one's metric and supports often beats the one that grew.
    """
    stages = list(stages)
    while (j := stages.index(choose(stages, held))) > 1:
        network = trainer.shrink(stages[j].network, rows, len(stages[j - 1].network.supports))
        trial = Stage.of(calibrated(network, trainer.recipe.loss, rows), held)
        stages[j - 1] = min(stages[j - 1], trial, key=lambda stage: stage.loss)
        if stages.index(choose(stages, held)) >= j:
            break
    return stages


def smoothed(trainer: Trainer, stage: Stage, rows: Rows, held: Rows) -> Stage:
    """Step the penalties up, or else down, for as long as the held-out rows clearly gain."""
    for direction in (1, -1):
        for _ in range(4):
            trainer.smoothing += direction
            network = trainer.descend(stage.network, rows)
            trial = Stage.of(calibrated(network, trainer.recipe.loss, rows), held)
            if stage.as_good_as(trial, held):
                trainer.smoothing -= direction
                break
            stage = trial
        if trainer.smoothing:
            break
    return stage


def calibrated(network: Network, loss: Loss, rows: Rows) -> Network:
    """With the factor from scores to log-odds. One positive factor changes no decision."""
    if rows.regression or not len(network.supports):
        return network
    if loss.odds:
        return replace(network, odds=loss.odds)
    from scipy.optimize import minimize_scalar

    rows = rows[thinning(len(rows), 10_000)]
    scores = network.scores(rows.X)

    def cost(log_odds: float) -> float:  # the penalty keeps separable rows from giving certainty
        odds = np.exp(log_odds)
        return Logistic().cost(odds * scores, rows.targets) @ rows.weights + 0.1 * odds / len(rows)

    return replace(network, odds=float(np.exp(minimize_scalar(cost, bounds=(-7, 5)).x)))


def _best(stages: list[Stage], regression: bool) -> int:
    """The lowest loss, once each doubling has paid its price."""
    losses, doublings = np.array([stage.loss for stage in stages]), np.arange(len(stages))
    trifle = 0 if regression else _TRIFLE * losses[0]
    return int(np.argmin(losses * (1 + _PRICE) ** doublings + trifle * doublings))
