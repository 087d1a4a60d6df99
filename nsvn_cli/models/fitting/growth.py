"""Choosing m for any kernel: score doubling sizes on held-out rows, and keep a small good one."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Self, TypeVar

import numpy as np
from numpy.random import Generator

from nsvn_cli import splits
from nsvn_cli.arrays import Array
from nsvn_cli.metrics import default_metric, evaluate
from nsvn_cli.models import tuning
from nsvn_cli.models.fitting import paper
from nsvn_cli.models.fitting.calibration import calibrated
from nsvn_cli.models.fitting.recipe import MAX_SUPPORTS
from nsvn_cli.models.fitting.regularisation import Regularisation
from nsvn_cli.models.losses import Logistic
from nsvn_cli.models.network import Network
from nsvn_cli.models.parameters import Parametric
from nsvn_cli.models.rows import TrainingSet
from nsvn_cli.models.supports import shrunk
from nsvn_cli.ties import Ties

Progress = Callable[[str, float | None], None]  # what was done, with any held-out error
Part = TypeVar("Part", bound=Parametric)


@dataclass(frozen=True, eq=False)
class Stage:
    network: Network
    losses: Array  # on each held-out row: the Brier score, or the squared error
    loss: float
    error: float  # the error rate, or the RMSE


def fit(
    trainer: paper.Trainer,
    penalty: Regularisation,
    validation: TrainingSet | None,
    progress: Progress,
) -> tuple[Network, list[Stage]]:
    """The paper's method, at a size that is chosen here unless the recipe fixes it."""
    rows, learns = trainer.rows, trainer.recipe.learns_kernel
    if (growth := Growth.of(trainer, validation)) is None:
        return paper.fit(trainer, penalty, trainer.recipe.m or usual_size(rows)), []
    stages = growth.grow(penalty, progress)
    stages = growth.prune(stages, penalty) if learns else stages
    chosen = growth.choose(stages)
    if not len(chosen.network.supports):
        return trainer.constant(rows), stages
    penalty = penalty.with_noise(chosen.loss)
    network = trainer.finish(chosen.network, penalty) if learns else chosen.network
    return trainer.polish(network, penalty), stages


def usual_size(rows: TrainingSet) -> int:
    classes = max(rows.targets.shape[1], 2)
    size = int(tuning.USUAL_SIZE * len(rows) ** 0.5 * (classes / 2) ** 0.25)
    return min(size, len(rows), tuning.LARGEST_USUAL_SIZE)


def hold_out(rows: TrainingSet, rng: Generator, ties: Ties) -> tuple[TrainingSet, TrainingSet]:
    """Rows to train on and rows to judge on, alike in their classes or their range of targets."""
    count, strata = len(rows), rows.y
    if rows.regression:  # runs of neighbouring targets
        strata = strata.argsort().argsort() // round(1 / tuning.HELD_OUT_SHARE)
    elif np.bincount(strata).max() < 3:
        return rows, rows
    held = min(round(tuning.HELD_OUT_SHARE * count), tuning.MOST_HELD_OUT)
    ties = ties[rows.indices]
    if ties and np.ptp(ties.units):
        kept, aside = splits.split(count, [count - held, held], rng, strata, ties)
        if np.ptp(rows.y[kept]):
            return rows[kept], rows[aside]
    kept, aside = splits.split(count, [count - held, held], rng, strata)
    return rows[kept], rows[aside]


@dataclass(frozen=True, eq=False)
class Growth:
    """The steps that train on `rows` and are judged on `held`."""

    trainer: paper.Trainer
    rows: TrainingSet
    held: TrainingSet

    @classmethod
    def of(cls, trainer: paper.Trainer, validation: TrainingSet | None) -> Self | None:
        """None if there is no size to choose, or too few rows to choose it on."""
        if not trainer.recipe.chooses_m:
            return None
        if validation is not None:
            return cls(trainer, trainer.rows, validation)
        enough = len(trainer.rows) >= tuning.FEWEST_ROWS
        return cls(trainer, *hold_out(trainer.rows, trainer.rng, trainer.ties)) if enough else None

    @property
    def in_time(self) -> bool:
        return self.trainer.ties.times is not None

    def grow(
        self, penalty: Regularisation, progress: Progress, rival: float = np.inf
    ) -> list[Stage]:
        """From no supports upward, through the usual size, until two doublings gain nothing, or it
        is not catching up with the held-out loss of a `rival`."""
        trainer, rows, budget = self.trainer, self.rows, self.trainer.recipe.m
        limit, end = min(budget or MAX_SUPPORTS, len(rows)), usual_size(trainer.rows)
        end = limit if limit < 1.5 * end else end
        size = float(end)
        while size / 2 >= max(3, 0.75 * rows.targets.shape[1]):
            size /= 2

        stages = [self.score(trainer.constant(rows))]
        progress("no supports", stages[0].error)
        rival = (
            tuning.OUTRUN_LOSS * rival if rival < tuning.RIVAL_SIGNAL * stages[0].loss else np.inf
        )
        while draws := trainer.draw((last := stages[-1]).network, rows, min(round(size), limit)):
            stage = self.score(trainer.best_of(draws, self._revived(last.network), rows, penalty))
            stages.append(stage)
            penalty, m = penalty.with_noise(stage.loss), len(stage.network.supports)
            progress(f"{m} supports", stage.error)
            best = self._best(stages)
            large = m >= (tuning.PLATEAU_SIZE if best else tuning.NO_SIGNAL_SIZE)
            stalled = large and len(stages) - best > 2
            stalled |= len(stages) > 2 and stage.loss > max(
                rival, (1 - tuning.OUTRUN_GAIN) * last.loss
            )
            steep = stages[best] is stage and stage.loss < (1 - tuning.STEEP_GAIN) * last.loss
            if (
                stalled
                or m >= limit
                or not (round(size) < end or budget or (steep and size < 4 * end))
            ):
                break
            size *= 2
        return stages

    def prune(self, stages: list[Stage], penalty: Regularisation) -> list[Stage]:
        """Go back down from the chosen size, for as long as halving it loses nothing.

        A small network that inherits a large one's θ and supports often beats the one that grew.
        """
        stages, penalty = list(stages), penalty.with_noise(stages[-1].loss)
        while (j := stages.index(self.choose(stages))) > 1:
            m = len(stages[j - 1].network.supports)
            some = self.rows[self.rows.sample(max(2000, 4 * m), self.trainer.rng)]
            smaller = shrunk(stages[j].network, some.X, some.weights, m)
            trial = self.score(self.trainer.descend(smaller, self.rows, penalty))
            stages[j - 1] = min(stages[j - 1], trial, key=lambda stage: stage.loss)
            if stages.index(self.choose(stages)) >= j:
                break
        return stages

    def choose(self, stages: list[Stage]) -> Stage:
        """The smallest network that is as good as the best."""
        best = stages[self._best(stages)]
        return next(stage for stage in stages if self.as_good(stage, best))

    def score(self, network: Network) -> Stage:
        network = calibrated(network, self.trainer.recipe.loss, self.rows)
        return self.judge(network, network.scores(self.held.X))

    def judge(self, network: Network, scores: Array) -> Stage:
        held = self.held
        if held.regression:
            miss = scores - held.targets
        else:  # the logistic loss's slope is the probability's error
            miss = Logistic().gradient(scores * network.decision.logit_scale, held.targets)
        losses, metric = np.vecdot(miss, miss), default_metric(held.regression)
        error = evaluate(metric, held.y, network.decision(scores), held.weights)
        return Stage(network, losses, float(held.weights @ losses), error.value)

    def as_good(self, stage: Stage, other: Stage, errors: float | None = None) -> bool:
        """To within so many standard errors of the paired difference."""
        excess = stage.loss - other.loss
        standard_error = np.linalg.norm(self.held.weights * (stage.losses - other.losses - excess))
        return bool(excess <= (errors or tuning.STANDARD_ERRORS) * standard_error)

    def _best(self, stages: list[Stage]) -> int:
        """The lowest loss, once each doubling has been charged the gain that it must bring."""
        losses, doublings = np.array([stage.loss for stage in stages]), np.arange(len(stages))
        least = 0 if self.rows.regression else tuning.ABSOLUTE_GAIN * losses[0]
        return int(np.argmin(losses * (1 + tuning.DOUBLING_GAIN) ** doublings + least * doublings))

    def _revived(self, network: Network) -> Network:
        """A scale that collapsed in a smaller network gets another chance in a larger one."""

        def revive(part: Part, start: Part) -> Part:
            least = {name: getattr(start, name) / np.e for name in part.positive}
            return part.with_params({k: np.maximum(getattr(part, k), v) for k, v in least.items()})

        if not self.trainer.recipe.learns_kernel:
            return network
        start = self.trainer.start
        embedding = revive(network.embedding, start.embedding)
        return replace(network, embedding=embedding, kernel=revive(network.kernel, start.kernel))
