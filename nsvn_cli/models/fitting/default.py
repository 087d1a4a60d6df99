"""Our default, from top to bottom. It is not the paper's method: the supports are free centres
behind a learned embedding, and a teacher may label made-up rows for it."""

from dataclasses import replace

import numpy as np
from numpy.random import Generator

from nsvn_cli.errors import NSVNError
from nsvn_cli.models.embeddings.scaling import Scaling
from nsvn_cli.models.fitting.distillation import least_size
from nsvn_cli.models.fitting.growth import Growth, Progress, Stage, usual_size
from nsvn_cli.models.fitting.lessons import Teacher, taught
from nsvn_cli.models.fitting.made_up import Oracle
from nsvn_cli.models.fitting.paper import Trainer
from nsvn_cli.models.fitting.regularisation import Regularisation
from nsvn_cli.models.fitting.rounding import rounded
from nsvn_cli.models.fitting.trial import Trial
from nsvn_cli.models.kernels.gaussian import lift_centres, lift_rows
from nsvn_cli.models.network import Network
from nsvn_cli.models.rows import TrainingSet


def fit(
    trainer: Trainer,
    penalty: Regularisation,
    validation: TrainingSet | None,
    progress: Progress,
    scaling: Scaling,
    oracle: Oracle | None,
) -> tuple[Network, list[Stage]]:
    """The rows have passed `scaling`, and the projection starts at their principal components."""
    rows, recipe, constant = trainer.rows, trainer.recipe, trainer.constant(trainer.rows)
    budget = recipe.max_bytes or np.inf
    if budget < (least := least_size(constant)):
        raise NSVNError(f"no model fits in {budget:,} bytes: the least that can is {least}")
    penalty = replace(penalty, spacing=spacing(rows, len(recipe.embedding.levels), trainer.rng))
    stages: list[Stage] = []

    if (growth := Growth.of(trainer, validation)) is None:  # m is given, or the rows are too few
        draws = trainer.draw(constant, rows, recipe.m or usual_size(rows))
        network = trainer.best_of(draws, constant, rows, penalty)
        network = trainer.finish(network, penalty.with_noise(trainer.cost(network, rows)))
        if not recipe.is_default:
            return network, stages
        growth = Growth(trainer, rows, rows)
        chosen = growth.score(network)
    else:
        trial = Trial.of(growth, progress)  # quick boosted trees and a linear model
        rival = trial.loss if trial else np.inf
        stages = growth.grow(penalty, progress, rival)  # double the supports while that pays
        if oracle:
            teacher = Teacher.mixed(growth, trial or Trial.linear(growth), stages)
            return taught(replace(teacher, oracle=oracle), scaling, stages, progress)
        if trial and (teacher := Teacher.mixed(growth, trial, stages)).beats(stages):
            progress("a teacher", teacher.held_out.error)
            return taught(teacher, scaling, stages, progress)  # curves in place of the projection
        stages = growth.prune(stages, penalty)  # halve the supports while that loses nothing
        chosen = growth.choose(stages)  # the smallest that is as good as the best
        if not len(chosen.network.supports):
            return constant, stages
        network = trainer.finish(chosen.network, penalty.with_noise(chosen.loss))  # on all the rows

    network = rounded(network, rows, chosen.loss, budget) if recipe.is_default else network
    if network.size <= budget:
        return network, stages
    return taught(Teacher.of(growth, chosen, network), scaling, stages, progress)


def spacing(rows: TrainingSet, categories: int, rng: Generator) -> float:
    """The median distance from a row to its nearest neighbour, per column of numbers."""
    if not (numbers := rows.X.shape[1] - categories):
        return 0
    some, others = (rows.X[rows.sample(most, rng), :numbers] for most in (200, 20_000))
    squared = -(lift_rows(some) @ lift_centres(others))
    columns = int(np.count_nonzero(np.ptp(others, axis=0))) or 1
    squared[squared < 1e-5 * columns] = np.inf  # the row itself
    nearest = float(np.median(squared.min(axis=1))) / columns
    return nearest**0.5 if np.isfinite(nearest) else 1e-3
