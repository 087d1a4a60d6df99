"""Our default, from top to bottom. It is not the paper's method: the supports are free centres
behind a learned projection, the inputs are jittered, and the size is chosen on held-out rows."""

from dataclasses import replace

import numpy as np
from numpy.random import Generator

from nsvn_cli.models import tuning
from nsvn_cli.models.fitting.growth import Growth, Progress, Stage, usual_size
from nsvn_cli.models.fitting.paper import Trainer
from nsvn_cli.models.fitting.regularisation import Regularisation
from nsvn_cli.models.kernels.gaussian import lift_centres, lift_rows
from nsvn_cli.models.network import Network
from nsvn_cli.models.rows import TrainingSet


def fit(
    trainer: Trainer, penalty: Regularisation, validation: TrainingSet | None, progress: Progress
) -> tuple[Network, list[Stage]]:
    """The rows have been scaled, and the projection starts at their principal components."""
    rows = trainer.rows
    penalty = replace(penalty, spacing=spacing(rows, trainer.rng))  # jitter the inputs
    growth = Growth.of(trainer, validation)  # hold out some rows
    if growth is None:  # m is given, or the rows are too few
        empty, m = trainer.constant(rows), trainer.recipe.m or usual_size(rows)
        network = trainer.best_of(trainer.draw(empty, rows, m), empty, rows, penalty)
        return trainer.finish(network, penalty.with_noise(trainer.cost(network, rows))), []

    stages = growth.grow(penalty, progress)  # double the supports while that pays
    stages = growth.prune(stages, penalty)  # halve them while that loses nothing
    chosen = growth.choose(stages)  # the smallest that is as good as the best
    if not len(chosen.network.supports):
        return trainer.constant(rows), stages
    chosen, penalty = smooth(growth, chosen, penalty.with_noise(chosen.loss))
    return trainer.finish(chosen.network, penalty), stages  # on all the rows


def spacing(rows: TrainingSet, rng: Generator) -> float:
    """The median distance from a row to its nearest neighbour, per column."""
    some, others = rows.X[rows.sample(200, rng)], rows.X[rows.sample(20_000, rng)]
    squared = -(lift_rows(some) @ lift_centres(others))
    columns = int(np.count_nonzero(np.ptp(others, axis=0))) or 1
    squared[squared < 1e-5 * columns] = np.inf  # the row itself
    nearest = float(np.median(squared.min(axis=1))) / columns
    return nearest**0.5 if np.isfinite(nearest) else 1e-3


def smooth(growth: Growth, stage: Stage, penalty: Regularisation) -> tuple[Stage, Regularisation]:
    """Step the penalties up, or else down, for as long as the held-out rows clearly gain."""
    for direction in (1, -1):
        for _ in range(tuning.SMOOTHING_STEPS):
            stepped = replace(penalty, smoothing=penalty.smoothing + direction)
            trial = growth.score(growth.trainer.descend(stage.network, growth.rows, stepped))
            if growth.as_good(stage, trial):
                break
            stage, penalty = trial, stepped
        if penalty.smoothing:
            break
    return stage, penalty
