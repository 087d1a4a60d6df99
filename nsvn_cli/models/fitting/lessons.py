"""Whether a teacher is worth having, and the lessons that it gives."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from nsvn_cli.arrays import Array, blocks
from nsvn_cli.models import tuning
from nsvn_cli.models.embeddings.scaling import Scaling
from nsvn_cli.models.fitting.distillation import Shape, distil
from nsvn_cli.models.fitting.growth import Growth, Progress, Stage
from nsvn_cli.models.fitting.made_up import made_up
from nsvn_cli.models.fitting.rounding import rounded
from nsvn_cli.models.fitting.teacher import Linear, Mix, Scorer, Trees, loss_of
from nsvn_cli.models.network import Network
from nsvn_cli.models.rows import TrainingSet


@dataclass(frozen=True, eq=False)
class Trial:
    """What other models make of the held-out rows."""

    scores: dict[str, Array]
    loss: float  # the trees', as a `Stage` measures it
    rounds: int  # of the trees
    evidence: float  # of a linear signal

    @classmethod
    def of(cls, growth: Growth, progress: Progress) -> Self | None:
        rows, held, trainer = growth.rows, growth.held, growth.trainer
        if len(trainer.rows) < tuning.FEWEST_TAUGHT_ROWS or not trainer.recipe.is_default:
            return None
        levels, outputs = trainer.start.embedding.levels, rows.targets.shape[1]
        linear = Linear.fit(rows, levels)
        trial = cls({"linear": linear(held.X)}, np.inf, 0, linear.evidence)
        dense = len(levels) == 0 and outputs * rows.X.shape[1] > tuning.MOST_TREE_WIDTH
        if dense or outputs > tuning.MOST_TREE_OUTPUTS:
            return trial
        trees = Trees.fit(
            rows, levels, trainer.rng, held, learning_rate=tuning.TRIAL_RATE,
            max_iter=tuning.TRIAL_ROUNDS, n_iter_no_change=tuning.TRIAL_PATIENCE,
        )  # fmt: skip
        stage = growth.judge(trainer.start, scores := trees(held.X))
        progress("boosted trees", stage.error)
        if not trees.rounds:
            return trial
        return cls(trial.scores | {"trees": scores}, stage.loss, trees.rounds, linear.evidence)


@dataclass(frozen=True, eq=False)
class Teacher:
    growth: Growth
    network: Network
    mix: Mix
    held_out: Stage  # how the mix did before its members saw all the rows
    rounds: int = 0  # of the trial's trees
    is_better: bool = False
    weak: bool = False  # whether the real labels are mostly noise, which a student would only learn

    @classmethod
    def of(cls, growth: Growth, stage: Stage, network: Network) -> Self:
        """A network that is too large, as the teacher of a smaller one."""
        nothing = 0 * network.bias
        return cls(growth, network, Mix(nothing, {"network": 1}, nothing), stage)

    @classmethod
    def mixed(cls, growth: Growth, trial: Trial, stages: list[Stage], progress: Progress) -> Self:
        held, scores, grown = growth.held, dict(trial.scores), min(stages, key=lambda own: own.loss)
        rival = min(growth.judge(grown.network, own).loss for own in scores.values())
        if m := len(grown.network.supports):
            scores["network"] = grown.network.scores(held.X)
        constant, explained = stages[0], stages[0].loss - grown.loss
        weak = explained < tuning.WEAK_SIGNAL * constant.loss
        linear = weak and trial.evidence > tuning.LINEAR_EVIDENCE
        prior = tuning.WEAK_SHARES if linear else tuning.TEACHER_SHARES
        mix = Mix.fit(scores, prior, constant.network.bias, held)
        judged = growth.judge(grown.network, mix(scores))
        progress("a teacher", judged.error)

        if weak:  # a few held-out rows can miss what the linear model finds in all the others
            better = linear or not growth.as_good(constant, judged, tuning.CLEAR_ERRORS)
        else:  # any mix gains a little, and a student loses that again, above all a large one
            least = 0 if held.regression else tuning.LEAST_TEACHER_GAIN * constant.loss
            better = grown.loss - judged.loss > max(
                tuning.TEACHER_GAIN * min(grown.loss, explained), least
            )
            better &= rival < tuning.RIVAL_LOSS[m > tuning.NO_SIGNAL_SIZE] * grown.loss
        return cls(
            growth, grown.network, mix, judged, trial.rounds, better and bool(mix.shares), weak
        )

    def members(self) -> dict[str, Scorer]:
        """Fitted again, on all the rows."""
        trainer, found = self.growth.trainer, dict[str, Scorer](network=self.network.scores)
        rows, levels = trainer.rows, trainer.start.embedding.levels
        if "linear" in self.mix.shares:
            found["linear"] = Linear.fit(rows, levels)
        if "trees" in self.mix.shares:
            rounds = int(tuning.TREE_ROUNDS * self.rounds) + tuning.TRIAL_PATIENCE
            settings = {"learning_rate": tuning.TREE_RATE, "max_iter": rounds}
            found["trees"] = Trees.fit(rows, levels, trainer.rng, None, **settings)
        return {name: found[name] for name in self.mix.shares}

    def lessons(self, count: int) -> TrainingSet:
        """Made-up rows with the teacher's targets, then the real rows with their own."""
        rng, rows = self.growth.trainer.rng, self.growth.trainer.rows
        if len(rows) > tuning.MOST_TREE_ROWS:
            rows = rows[rows.every_class(tuning.MOST_TREE_ROWS, rng)]
        X = made_up(rows.X, rows.weights, self.network.embedding(rows.X), count, rng)
        members, parts = self.members(), blocks(len(X), X.shape[1], cells=2**20)
        scores = np.vstack(
            [self.mix({k: f(X[part]) for k, f in members.items()}) for part in parts]
        )
        real = 0 if self.weak else tuning.REAL_SHARE
        weights = np.full(count, (1 - real) / count), real * rows.weights
        targets = np.vstack([_as_targets(scores, rows), rows.targets], dtype=np.float32)
        X = np.vstack([X, rows.X])
        return TrainingSet(X, targets, np.concatenate(weights), np.arange(len(X)), rows.classes)


def taught(
    teacher: Teacher, scaling: Scaling, stages: list[Stage], progress: Progress
) -> tuple[Network, list[Stage]]:
    """A student that is as large as its teacher calls for, or as the recipe allows."""
    trainer, stage = teacher.growth.trainer, teacher.held_out
    rows, recipe, levels = trainer.rows, trainer.recipe, trainer.start.embedding.levels
    trees = tuning.BYTES_A_ROUND * teacher.rounds * rows.targets.shape[1] ** 0.5
    size = int(np.clip(min(trees, tuning.BYTES_A_ROW * len(rows)), *tuning.STUDENT_SIZES))
    if recipe.max_bytes:
        size = min(recipe.max_bytes, 3 * size if teacher.is_better else teacher.network.size)
    most = min(recipe.m or len(rows), len(rows))
    shape = Shape.within(size, trainer.constant(rows), rows, levels, recipe.embedding.rank, most)  # type: ignore[attr-defined]
    count = min(tuning.MADE_UP * size, 50 * len(rows), tuning.MOST_MADE_UP_CELLS // rows.X.shape[1])
    count = max(count, tuning.FEWEST_MADE_UP)

    progress(f"labelling {count:,} made-up rows", None)
    lessons = teacher.lessons(count)
    lessons = replace(lessons, X=scaling.straightened(lessons.X))
    progress(f"teaching {shape.supports} supports in {shape.dimensions} dimensions", None)
    strength = (tuning.NOISE_FACTOR * stage.loss if rows.regression else 1) / len(rows)
    constant, real = trainer.constant(rows), lessons.X[count:]
    network = distil(constant, lessons, real, levels, shape, strength, trainer.rng)
    network = rounded(network, lessons, stage.loss, recipe.max_bytes or np.inf)

    estimate = _estimate(network, stage, lessons[: tuning.JUDGING_ROWS])
    stages = sorted([*stages, estimate], key=lambda own: len(own.network.supports))
    return replace(network, scaling=scaling.straight()), stages


def _as_targets(scores: Array, rows: TrainingSet) -> Array:
    """Values, or probabilities on the scale from −1 to 1."""
    return scores if rows.regression else 2 * loss_of(rows).gradient(scores, 0 * scores)


def _estimate(network: Network, teacher: Stage, lessons: TrainingSet) -> Stage:
    """The student has seen every row, so its teacher's held-out figures, plus its shortfall."""
    scores = network.scores(lessons.X)
    miss = (_as_targets(scores, lessons) - lessons.targets) / (1 if lessons.regression else 2)
    loss = teacher.loss + float(np.vecdot(miss, miss).mean())
    if lessons.regression:
        return Stage(network, teacher.losses, loss, loss**0.5)
    chances = (1 + lessons.targets) / 2
    chances = chances if chances.shape[1] > 1 else np.hstack([1 - chances, chances])
    regret = chances.max(axis=1) - chances[np.arange(len(scores)), network.decision(scores)]
    return Stage(network, teacher.losses, loss, teacher.error + float(regret.mean()))
