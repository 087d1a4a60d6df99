"""From a caller's arrays to a fitted `Network`: code the rows, fit, and return to their units."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from nsvn_cli.arrays import Array, blocks
from nsvn_cli.errors import NSVNError, unknown
from nsvn_cli.models.embeddings.scaling import Scaling
from nsvn_cli.models.fitting import default, growth
from nsvn_cli.models.fitting.calibration import calibrated
from nsvn_cli.models.fitting.made_up import Oracle
from nsvn_cli.models.fitting.paper import Trainer
from nsvn_cli.models.fitting.recipe import Recipe
from nsvn_cli.models.fitting.regularisation import Regularisation
from nsvn_cli.models.network import FEWEST_BITS, Network
from nsvn_cli.models.rows import TrainingSet, copies, distinct
from nsvn_cli.targets import Decision, code_classes
from nsvn_cli.ties import NO_TIES, Ties

Curve = dict[str, Array]  # each m, with its held-out loss and error; empty if m was not chosen


def fit_network(
    recipe: Recipe,
    X: Array,
    y: Array,
    classes: Array | None,
    seed: int | None,
    *,
    weights: Array | None = None,
    validation: tuple[Array, Array] | None = None,
    ties: Ties = NO_TIES,
    oracle: Oracle | None = None,
    levels: Array | None = None,
    calibrate: bool = True,
    progress: growth.Progress = lambda done, error: None,
) -> tuple[Network, Curve]:
    """`y` holds values, or codes into `classes`. `validation` replaces the held-out rows.

    With `levels`, the last columns of X are the codes of categories that have so many.
    """
    if levels is not None:
        recipe = replace(recipe, embedding=recipe.embedding.with_params({"levels": levels}))
    by_class = _class_weights(recipe.class_weight, y, classes, weights)

    def factors(y: Array) -> Array:
        return np.ones(len(y)) if by_class is None else by_class[y]

    key = np.unique(np.column_stack([y, ties.units]), axis=0, return_inverse=True)[1] if ties else y
    index, merged = distinct(X, key.ravel(), factors(y) * (1 if weights is None else weights))
    if classes is not None and len(np.unique(y[index])) < 2:
        raise NSVNError("the training rows hold only one class, and a classifier needs two")
    if classes is None and np.abs(y).max() > 1e150:
        raise NSVNError(
            "a target beyond 1e150 cannot be squared: rescale it, or take its logarithm"
        )
    coding = Coding.learn(recipe.embedding.scaling(X, index), classes, y[index], merged)
    if recipe.chooses_m:
        times = copies(X, index, merged / factors(y[index]))
        index, merged = index.repeat(times), (merged / times).repeat(times)
    rows, unit = coding.rows(X, y, index, merged), coding.spread or 1
    held = validation and coding.rows(*validation, *distinct(*validation, factors(validation[1])))

    def told(done: str, error: float | None) -> None:
        progress(done, error and error * unit)

    trainer = replace(Trainer.of(recipe, rows, np.random.default_rng(seed)), ties=ties)
    penalty = Regularisation(recipe.weight_decay, noise=1 if rows.regression else None)
    if recipe.learns_kernel and coding.scaling:
        network, stages = default.fit(
            trainer, penalty, held, told, coding.scaling, oracle and coding.asking(oracle)
        )
    else:
        network, stages = growth.fit(trainer, penalty, held, told)
    network = coding.restore(calibrated(network, recipe.loss, rows) if calibrate else network)
    if recipe.is_default and classes is None:
        network = replace(
            network, decision=Decision(limits=(float(y[index].min()), float(y[index].max())))
        )
    usual = FEWEST_BITS if recipe.is_default else {}
    return network, {
        "m": np.array([len(stage.network.supports) for stage in stages], int),
        "bytes": np.array(
            [replace(s.network, bits=s.network.bits or usual).size for s in stages], int
        ),
        "loss": np.array([stage.loss for stage in stages]) * unit * unit,
        "error": np.array([stage.error for stage in stages]) * unit,
    }


def scaled_rows(
    X: Array, y: Array, classes: Array | None, weights: Array | None, levels: Array
) -> tuple[TrainingSet, "Coding"]:
    """As the default sees them, for other models."""
    index, merged = distinct(X, y, np.ones(len(y)) if weights is None else weights)
    coding = Coding.learn(Scaling.learn(X, index, len(levels)), classes, y[index], merged)
    times = copies(X, index, merged)
    return coding.rows(X, y, index.repeat(times), (merged / times).repeat(times)), coding


@dataclass(frozen=True)
class Coding:
    """Between the caller's units and those of training."""

    scaling: Scaling | None
    classes: Array | None
    mean: float = 0.0
    spread: float = 1.0

    @classmethod
    def learn(cls, scaling: Scaling | None, classes: Array | None, y: Array, w: Array) -> "Coding":
        if classes is not None:
            return cls(scaling, classes)
        mean = y[0] + np.average(y - y[0], weights=w)
        return cls(scaling, None, mean, np.average((y - mean) ** 2, weights=w) ** 0.5)

    def inputs(self, X: Array) -> Array:
        return X if self.scaling is None else self.scaling(X)

    def rows(self, X: Array, y: Array, index: Array, weights: Array) -> TrainingSet:
        # Only scaled inputs are safe in float32.
        inputs = np.empty((len(index), X.shape[1]), float if self.scaling is None else np.float32)
        for block in blocks(*inputs.shape):
            inputs[block] = self.inputs(X[index[block]])
        if self.classes is None:
            targets = (y[index, None] - self.mean) / (self.spread or 1)
        else:
            targets = code_classes(y[index], len(self.classes))
        targets = targets.astype(inputs.dtype, copy=False)
        return TrainingSet(inputs, targets, weights / weights.sum(), index, self.classes)

    def asking(self, oracle: Oracle) -> Oracle:
        def ask(sources: Array) -> tuple[Array, Array]:
            X, answers = oracle.ask(sources)
            if self.classes is None:
                return self.inputs(X), (answers - self.mean) / (self.spread or 1)
            return self.inputs(X), 2 * answers[:, int(len(self.classes) == 2) :] - 1

        return replace(oracle, ask=ask)

    def restore(self, network: Network) -> Network:
        alpha = np.ascontiguousarray(network.alpha, float) * self.spread
        bias = network.bias.astype(float) * self.spread + self.mean
        supports = network.supports.astype(float)
        return replace(
            network,
            supports=supports,
            alpha=alpha,
            bias=bias,
            scaling=network.scaling or self.scaling,
        )


def _class_weights(
    setting: object, y: Array, classes: Array | None, weights: Array | None
) -> Array | None:
    if setting is None or classes is None:
        return None
    if not isinstance(setting, Mapping):
        totals = np.bincount(y, weights, len(classes))
        return 1 / np.where(totals > 0, totals, np.inf)
    labels = classes.tolist()
    absent = [label for label in setting if label not in labels]
    # A fold may lack a class, so a stray label is a mistake only if it leaves a class unweighted.
    if absent and any(label not in setting for label in labels):
        raise unknown("class in class_weight", absent[0], list(map(str, labels)))
    return np.array([setting.get(label, 1.0) for label in labels], float)
