"""What several models made of some held-out rows, and the scores that follow."""

from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from nsvn_cli.arrays import Array
from nsvn_cli.errors import NSVNError
from nsvn_cli.metrics import default_metric
from nsvn_cli.predictor.card import Assessment, Scores
from nsvn_cli.predictor.predictor import Predictor
from nsvn_cli.predictor.tally import Tally
from nsvn_cli.predictor.training.baselines import Model
from nsvn_cli.predictor.training.fit import Training
from nsvn_cli.predictor.training.holdout import FOLDS
from nsvn_cli.tables.table import Dataset, Table
from nsvn_cli.targets import Decision

OURS = "nsvn"


@dataclass(frozen=True, eq=False)
class HeldOut:
    """What each model made of some rows."""

    rows: Dataset  # its ties are the rows that do not count as independent
    scores: dict[str, Array]  # log-odds or values
    sizes: dict[str, int]

    @classmethod
    def of(cls, rows: Dataset, models: dict[str, Model]) -> "HeldOut":
        scores = {name: model(rows.table) for name, (model, _) in models.items()}
        return cls(rows, scores, {name: size for name, (_, size) in models.items()})

    @property
    def weights(self) -> Array:
        return np.ones(len(self.rows)) if self.rows.weights is None else self.rows.weights

    def threshold(
        self, training: Training, rows: Array | slice = slice(None), name: str = OURS
    ) -> float | None:
        if training.goal is None:
            return training.decision.threshold
        positive = training.decision.positive
        chance = training.decision.proba(self.scores[name][rows])[:, positive]
        return training.goal.threshold(self.rows.y[rows] == positive, chance, self.weights[rows])

    def tallied(
        self, name: str, decision: Decision, predicted: Array | None = None
    ) -> tuple[Tally, Scores]:
        y, tally = self.rows.y, Tally(decision)
        predicted = decision(self.scores[name]) if predicted is None else predicted
        tally.add(y, self.scores[name], self.weights, predicted)
        if not tally.rows:
            raise NSVNError("every row that is held out has a weight of zero")
        losses = np.asarray(default_metric(decision.classes is None).losses(y, predicted), float)
        return tally, tally.scores(name, self.sizes[name], self._worth(losses))

    def _worth(self, losses: Array) -> float:
        """A row's share of an independent one, from the variance of the mean loss over groups."""
        w, groups = self.weights / self.weights.sum(), self.rows.ties.groups
        losses = losses / (losses.max() or 1)
        excess = w * (losses - w @ losses)
        apart = (
            excess
            if groups is None
            else np.bincount(np.unique(groups, return_inverse=True)[1], excess)
        )
        return min(1, excess @ losses / len(w) / (apart @ apart)) if apart @ apart > 1e-30 else 1


def ours(predictor: Predictor) -> dict[str, Model]:
    decision = predictor.network.decision

    def scores(table: Table) -> Array:
        found = predictor.scores(table)
        return (
            decision(found)[:, None] if decision.classes is None else found * decision.logit_scale
        )

    return {OURS: (scores, predictor.n_bytes_)}


def unflattered(held: HeldOut, training: Training, decision: Decision) -> Array:
    """Our predictions, each at a threshold that was chosen without its row."""
    predicted, part = decision(held.scores[OURS]), np.arange(len(held.rows)) % FOLDS
    for number in range(FOLDS if training.goal else 0):
        with suppress(NSVNError):  # the other rows alone may not reach the goal
            own = replace(decision, threshold=held.threshold(training, part != number))
            predicted[part == number] = own(held.scores[OURS][part == number])
    return predicted


def assessment(
    held: HeldOut, training: Training, decision: Decision, where: str, predicted: Array | None
) -> Assessment:
    tally, own = held.tallied(OURS, decision, predicted)
    *others, last = list(held.scores)[1:]
    models = []
    for name in others:  # each meets any goal at a threshold of its own, if it can
        threshold = decision.threshold
        with suppress(NSVNError):
            threshold = held.threshold(training, name=name)
        models.append(held.tallied(name, replace(decision, threshold=threshold))[1])
    models.append(held.tallied(last, replace(decision, threshold=None))[1])
    classes = tally.classes(held.rows.classes or [])
    return Assessment(where, [own, *models], {}, classes, _calibration(held, decision))


def _calibration(held: HeldOut, decision: Decision) -> list[tuple[float, float, int]]:
    """In up to ten runs of rows: the value, the positive class, or the likeliest class."""
    y, scores = held.rows.y, held.scores[OURS]
    if decision.classes is None:
        said, seen = scores[:, 0], y
    else:
        proba = decision.proba(scores)
        which = np.full(len(y), decision.positive) if proba.shape[1] == 2 else proba.argmax(axis=1)
        said, seen = proba[np.arange(len(y)), which], y == which
    order = np.flatnonzero(w := held.weights)
    runs = np.array_split(
        order[said[order].argsort(kind="stable")], np.clip(len(order) // 20, 1, 10)
    )
    return [
        (
            float(np.average(said[own], weights=w[own])),
            float(np.average(seen[own], weights=w[own])),
            len(own),
        )
        for own in runs
    ]
