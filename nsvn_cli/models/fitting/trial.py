"""What other models make of the held-out rows, and how to fit each on all the rows."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Self

import numpy as np

from nsvn_cli.arrays import Array
from nsvn_cli.models import tuning
from nsvn_cli.models.fitting.growth import Growth, Progress
from nsvn_cli.models.fitting.ridge import KernelRidge, Linear
from nsvn_cli.models.fitting.teacher import Scorer
from nsvn_cli.models.fitting.trees import Trees
from nsvn_cli.models.rows import TrainingSet


@dataclass(frozen=True, eq=False)
class Trial:
    scores: dict[str, Array]
    refits: dict[str, Callable[[TrainingSet], Scorer]]
    evidence: float  # of a linear signal
    loss: float = np.inf  # the trees', as a `Stage` measures it
    rounds: int = 0  # of the trees

    @classmethod
    def linear(cls, growth: Growth) -> Self:
        fit = partial(Linear.fit, levels=growth.trainer.start.embedding.levels)
        model = fit(growth.rows)
        return cls({"linear": model(growth.held.X)}, {"linear": fit}, model.evidence)

    @classmethod
    def of(cls, growth: Growth, progress: Progress) -> Self | None:
        rows, held, trainer = growth.rows, growth.held, growth.trainer
        if len(trainer.rows) < tuning.FEWEST_TAUGHT_ROWS or not trainer.recipe.is_default:
            return None
        trial, embedding = cls.linear(growth), trainer.start.embedding
        if len(trainer.rows) <= tuning.MOST_KERNEL_ROWS:
            kernel = KernelRidge.fit(rows, embedding, tuning.KERNEL_GAMMAS)
            trial.scores["kernel"] = kernel(held.X)
            trial.refits["kernel"] = partial(
                KernelRidge.fit, embedding=embedding, gammas=(kernel.gamma,)
            )
        if (trees := Trees.stopped(rows, embedding.levels, trainer.rng, held)) is None:
            return trial
        stage = growth.judge(trainer.start, scores := trees(held.X))
        progress("boosted trees", stage.error)
        if not trees.rounds:
            return trial
        trial.scores["trees"] = scores
        trial.refits["trees"] = partial(trees.refitted, rng=trainer.rng)
        return replace(trial, loss=stage.loss, rounds=trees.rounds)
