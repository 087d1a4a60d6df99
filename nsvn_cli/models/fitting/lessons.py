"""Whether a teacher is worth having, and the lessons that it gives."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from nsvn_cli.arrays import Array, blocks
from nsvn_cli.models import tuning
from nsvn_cli.models.embeddings.scaling import Scaling
from nsvn_cli.models.fitting.distillation import Shape, distil
from nsvn_cli.models.fitting.growth import Growth, Progress, Stage
from nsvn_cli.models.fitting.knots import first_knots
from nsvn_cli.models.fitting.made_up import Oracle, made_up
from nsvn_cli.models.fitting.rounding import rounded
from nsvn_cli.models.fitting.teacher import Mix, loss_of, mean_loss
from nsvn_cli.models.fitting.trial import Trial
from nsvn_cli.models.network import FEWEST_BITS, Network
from nsvn_cli.models.rows import TrainingSet


@dataclass(frozen=True, eq=False)
class Teacher:
    growth: Growth
    network: Network
    mix: Mix
    held_out: Stage  # how the mix did before its members saw all the rows
    trial: Trial
    oracle: Oracle | None = None  # answers in place of the mix, which then only sets the size

    @classmethod
    def of(cls, growth: Growth, stage: Stage, network: Network) -> Self:
        """A network that is too large, as the teacher of a smaller one."""
        nothing = 0 * network.bias
        return cls(growth, network, Mix(nothing, {"network": 1}, nothing), stage, Trial({}, {}, 0))

    @classmethod
    def mixed(cls, growth: Growth, trial: Trial, stages: list[Stage]) -> "Teacher":
        """The mix of all the members, or the linear model alone if that is as good."""
        held, network = growth.held, min(stages, key=lambda own: own.loss).network
        if len(network.supports):
            trial = replace(trial, scores=trial.scores | {"network": network.scores(held.X)})

        def of(scores: dict[str, Array]) -> "Teacher":
            worth = min(len(held), tuning.LATEST_WORTH) if growth.in_time else len(held)
            mix = Mix.fit(scores, stages[0].network.bias, held, worth)
            mix = mix.without_drift() if growth.in_time else mix
            return cls(growth, network, mix, growth.judge(network, mix(scores)), trial)

        mixed, linear = of(trial.scores), of({"linear": trial.scores["linear"]})
        if _is_weak(stages):
            errors, trusted = tuning.CLEAR_ERRORS, trial.evidence > tuning.LINEAR_EVIDENCE
        else:  # on few rows, nothing is clearly better than anything
            errors, trusted = (
                tuning.STANDARD_ERRORS,
                "kernel" not in trial.scores and not growth.in_time,
            )
        return (
            linear if trusted and growth.as_good(linear.held_out, mixed.held_out, errors) else mixed
        )

    def beats(self, stages: list[Stage]) -> bool:
        """Whether a student would do better than the networks that grew."""
        held, scores = self.growth.held, self.trial.scores
        if not self.mix.shares:
            return False
        if _is_weak(stages):  # a few held-out rows can miss what the linear model finds in the rest
            clear = not self.growth.as_good(stages[0], self.held_out, tuning.CLEAR_ERRORS)
            return clear or self.trial.evidence > tuning.LINEAR_EVIDENCE
        if self.growth.in_time and "trees" in scores:  # one spell of time can flatter any model
            return True
        # Any mix gains a little, and a student loses that again, above all a large one.
        losses = {name: mean_loss(own, held) for name, own in scores.items()}
        grown, constant = losses.pop("network"), mean_loss(stages[0].network.scores(held.X), held)
        least = 0 if held.regression else tuning.LEAST_TEACHER_GAIN * constant
        wanted = max(tuning.TEACHER_GAIN * min(grown, constant - grown), least)
        gain = grown - mean_loss(self.mix(scores), held)
        large = len(self.growth.choose(stages).network.supports) > tuning.NO_SIGNAL_SIZE
        rivals = (
            own < tuning.RIVAL_LOSS[large or k == "linear"] * grown for k, own in losses.items()
        )
        return gain > wanted and any(rivals)

    def lessons(self, count: int, real: float) -> TrainingSet:
        """Made-up rows with the teacher's targets, then the real rows with their own."""
        rng, rows = self.growth.trainer.rng, self.growth.trainer.rows
        members = {
            name: self.network.scores if name == "network" else self.trial.refits[name](rows)
            for name in (() if self.oracle else self.mix.shares)
        }
        if len(rows) > tuning.MOST_TREE_ROWS:
            rows = rows[rows.every_class(tuning.MOST_TREE_ROWS, rng)]

        def ask(X: Array) -> tuple[Array, Array]:
            return X, _as_targets(self.mix({k: f(X) for k, f in members.items()}), rows)

        cells = rows.X
        if self.oracle:
            cells = np.broadcast_to(rows.indices[:, None], (len(rows), self.oracle.columns))
        cells = made_up(cells, rows.weights, self.network.embedding(rows.X), count, rng)
        parts = (cells[part] for part in blocks(count, cells.shape[1], cells=2**20))
        inputs, answers = zip(*map(self.oracle.ask if self.oracle else ask, parts))
        weights = np.full(count, (1 - real) / count), real * rows.weights
        targets = np.vstack([*answers, rows.targets], dtype=np.float32)
        X = np.vstack([*inputs, rows.X], dtype=np.float32)
        return TrainingSet(X, targets, np.concatenate(weights), np.arange(len(X)), rows.classes)


def taught(
    teacher: Teacher, scaling: Scaling, stages: list[Stage], progress: Progress
) -> tuple[Network, list[Stage]]:
    """A student that is as large as its teacher calls for, or as the recipe allows."""
    trainer, stage, shares = teacher.growth.trainer, teacher.held_out, teacher.mix.shares
    rows, recipe, levels = trainer.rows, trainer.recipe, trainer.start.embedding.levels
    outputs, rank = rows.targets.shape[1], recipe.embedding.rank  # type: ignore[attr-defined]
    trees = tuning.BYTES_A_ROUND * teacher.trial.rounds * outputs**0.5
    grown = (
        teacher.network.supports.size + 2 * teacher.network.alpha.size if "kernel" in shares else 0
    )
    if teacher.oracle:
        grown, shares = replace(teacher.network, bits=FEWEST_BITS).size, {"oracle": 1}
    size = max(min(trees, tuning.BYTES_A_ROW * len(rows)), grown)
    size = int(np.clip(size, *tuning.STUDENT_SIZES))
    leading = 0.5 if levels.sum() > tuning.MOST_DENSE_LEVELS else 1
    if linear := shares.get("linear", 0) >= leading * sum(shares.values()):  # a weight a level
        size, rank = size + int(levels.sum()) * outputs, outputs
    if recipe.max_bytes:
        useful = max(size, min(tuning.MOST_STUDENT_GROWTH * size, tuning.BYTES_A_ROW * len(rows)))
        size = min(recipe.max_bytes, useful if teacher.trial.scores else teacher.network.size)
    count = min(tuning.MADE_UP * size, tuning.MADE_UP_A_ROW * len(rows))
    count = max(min(count, tuning.MOST_MADE_UP_CELLS // rows.X.shape[1]), tuning.FEWEST_MADE_UP)

    progress(f"labelling {count:,} made-up rows", None)
    noisy = linear or (bool(stages) and _is_weak(stages))  # real labels would only teach noise
    noisy |= bool(teacher.oracle and not teacher.oracle.labelled)
    lessons = teacher.lessons(count, 0 if noisy else tuning.REAL_SHARE)
    lessons = replace(lessons, X=scaling.straightened(lessons.X))
    constant, curves = trainer.constant(rows), first_knots(lessons.X[count:], levels)
    most = min(recipe.m or len(rows), tuning.LINEAR_SUPPORTS * outputs if linear else len(rows))
    shape = Shape.within(size, constant, curves, rank, most)
    progress(f"teaching at most {shape.supports} supports in {shape.dimensions} dimensions", None)
    strength = (tuning.NOISE_FACTOR * stage.loss if rows.regression else 1) / len(rows)
    strength *= tuning.LINEAR_STRENGTH if linear else 1
    signal = lessons.targets[:count].var(axis=0).sum() / (1 if rows.regression else 4)
    stake = min(stage.loss, float(signal))  # what a harm is measured against
    network = distil(constant, curves, lessons, shape, strength, stake, trainer.rng)
    network = rounded(network, lessons, stake, recipe.max_bytes or np.inf)

    estimate = _estimate(network, stage, lessons[: tuning.JUDGING_ROWS])
    stages = sorted([*stages, estimate], key=lambda own: len(own.network.supports))
    return replace(network, scaling=scaling.straight()), stages


def _is_weak(stages: list[Stage]) -> bool:
    return min(stage.loss for stage in stages) > (1 - tuning.WEAK_SIGNAL) * stages[0].loss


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
