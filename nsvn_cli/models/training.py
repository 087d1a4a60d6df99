"""From data and a recipe to a fitted `Network`."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace

import numpy as np

from nsvn_cli.errors import NSVNError, unknown
from nsvn_cli.models import growth
from nsvn_cli.models.network import Network, blocks
from nsvn_cli.models.recipe import Recipe
from nsvn_cli.models.rows import Rows, copies, distinct
from nsvn_cli.models.scaling import Scaling
from nsvn_cli.models.trainer import Trainer
from nsvn_cli.tasks import Array, code_classes

Progress = Callable[[int, float], None]  # each m, with its held-out error


@dataclass(frozen=True)
class Data:
    X: Array
    y: Array  # values, or codes into `classes`
    classes: Array | None = None
    weights: Array | None = None


@dataclass(frozen=True)
class Fit:
    network: Network
    curve: dict[str, Array]  # m, and the held-out loss and error at each; empty if m was not chosen


def train(
    recipe: Recipe,
    data: Data,
    seed: int | None,
    held: Data | None = None,
    calibrate: bool = True,
    progress: Progress | None = None,
) -> Fit:
    """`held` replaces the rows that would be held out of `data` to choose m."""
    rng = np.random.default_rng(seed)
    by_class = _class_weights(recipe.class_weight, data)
    index, weights = distinct(data.X, data.y, _weights(data, by_class))
    coding = _Coding.learn(recipe, data, index, weights)
    chooses = recipe.m is None or recipe.choice.grows
    if chooses:
        times = copies(
            data.X, index, weights / (1 if by_class is None else by_class[data.y[index]])
        )
        index, weights = index.repeat(times), (weights / times).repeat(times)
    rows = coding.rows(data, index, weights)
    if not rows.regression and len(np.unique(data.y[index])) < 2:
        raise NSVNError("the training rows hold only one class, and a classifier needs two")
    trainer, unit = Trainer(recipe, rows, rng), coding.spread or 1

    stages: list[growth.Stage] = []
    if chooses and (held is not None or len(rows) >= growth.FEWEST_ROWS):
        if held is None:
            kept, aside = growth.hold_out(rows, rng)
        else:
            merged = distinct(held.X, held.y, _weights(held, by_class))
            kept, aside = rows, coding.rows(held, *merged)
        for stage in growth.grow(trainer, kept, aside, growth.usual_size(rows), recipe.m):
            stages.append(stage)
            if progress:
                progress(len(stage.network.supports), stage.error * unit)
        if recipe.learns_kernel:
            stages = growth.pruned(trainer, stages, kept, aside)
        chosen = growth.choose(stages, aside)
        trainer.noise = chosen.loss if rows.regression else 1
        if trainer.spacing and len(chosen.network.supports):
            chosen = growth.smoothed(trainer, chosen, kept, aside)
        network = trainer.finish(chosen.network, rows)
    else:
        network = trainer.extend(trainer.constant(rows), rows, recipe.m or growth.usual_size(rows))
        if recipe.learns_kernel:
            trainer.noise = growth.Stage.of(network, rows).loss if rows.regression else 1
            network = trainer.finish(network, rows)

    if calibrate:
        network = growth.calibrated(network, recipe.loss, rows)
    curve = {
        "m": np.array([len(stage.network.supports) for stage in stages], int),
        "loss": np.array([stage.loss for stage in stages]) * unit**2,
        "error": np.array([stage.error for stage in stages]) * unit,
    }
    return Fit(coding.restore(network), curve)


@dataclass(frozen=True)
class _Coding:
    """Between the caller's units and those of training."""

    scaling: Scaling | None
    classes: Array | None
    mean: float = 0.0
    spread: float = 1.0

    @classmethod
    def learn(cls, recipe: Recipe, data: Data, index: Array, weights: Array) -> "_Coding":
        scaling = Scaling.learn(data.X, index) if recipe.kernel.scaled else None
        if data.classes is not None:
            return cls(scaling, data.classes)
        y = data.y[index]
        mean = y[0] + np.average(y - y[0], weights=weights)
        return cls(scaling, None, mean, np.average((y - mean) ** 2, weights=weights) ** 0.5)

    def rows(self, data: Data, index: Array, weights: Array) -> Rows:
        # Only scaled inputs are safe in float32.
        X = np.empty((len(index), data.X.shape[1]), float if self.scaling is None else np.float32)
        for block in blocks(*X.shape):
            part = data.X[index[block]]
            X[block] = part if self.scaling is None else self.scaling(part)
        if self.classes is None:
            targets = (data.y[index, None] - self.mean) / (self.spread or 1)
        else:
            targets = code_classes(data.y[index], len(self.classes))
        targets = targets.astype(X.dtype, copy=False)
        return Rows(X, targets, weights / weights.sum(), index, self.classes is None)

    def restore(self, network: Network) -> Network:
        return replace(
            network,
            supports=network.supports.astype(float),
            alpha=np.ascontiguousarray(network.alpha, float) * self.spread,
            bias=network.bias.astype(float) * self.spread + self.mean,
            scaling=self.scaling,
            classes=self.classes,
        )


def _weights(data: Data, by_class: Array | None) -> Array:
    weights = np.ones(len(data.X)) if data.weights is None else data.weights
    if by_class is not None:
        weights = weights * by_class[data.y]
    if not weights.any():
        raise NSVNError("every row has a weight of zero")
    return weights


def _class_weights(setting: object, data: Data) -> Array | None:
    if setting is None or data.classes is None:
        return None
    if not isinstance(setting, Mapping):
        totals = np.bincount(data.y, data.weights, len(data.classes))
        return 1 / np.where(totals > 0, totals, np.inf)
    labels = data.classes.tolist()
    absent = [label for label in setting if label not in labels]
    # A fold may lack a class, so a stray label is a mistake only if it leaves a class unweighted.
    if absent and any(label not in setting for label in labels):
        raise unknown("class in class_weight", absent[0], list(map(str, labels)))
    return np.array([setting.get(label, 1.0) for label in labels], float)
