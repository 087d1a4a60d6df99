"""Boosted trees, as a member of the teacher."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.random import Generator

from nsvn_cli.arrays import Array
from nsvn_cli.models import tuning
from nsvn_cli.models.fitting.teacher import scores_of
from nsvn_cli.models.rows import TrainingSet
from nsvn_cli.models.threads import in_parts, one_thread


@dataclass(frozen=True, eq=False)
class Trees:
    """scikit-learn's histogram boosting."""

    model: Any
    numbers: int
    ranks: list[Array]  # of each category's levels: it takes 255, so the rarest share the last
    outputs: int

    @classmethod
    def stopped(
        cls, rows: TrainingSet, levels: Array, rng: Generator, held: TrainingSet
    ) -> "Trees | None":
        """Quick ones, stopped on the held-out rows. None where they would take too long."""
        outputs = rows.targets.shape[1]
        dense = len(levels) == 0 and outputs * rows.X.shape[1] > tuning.MOST_TREE_WIDTH
        if dense or outputs > tuning.MOST_TREE_OUTPUTS:
            return None
        return cls._fit(
            rows, levels, rng, held, learning_rate=tuning.TRIAL_RATE,
            max_iter=tuning.TRIAL_ROUNDS, n_iter_no_change=tuning.TRIAL_PATIENCE,
        )  # fmt: skip

    def refitted(self, rows: TrainingSet, rng: Generator) -> "Trees":
        """More of them, at a lower rate."""
        rounds = int(tuning.TREE_ROUNDS * self.rounds) + tuning.TRIAL_PATIENCE
        levels = np.array([len(rank) - 1 for rank in self.ranks], int)
        return self._fit(rows, levels, rng, None, learning_rate=tuning.TREE_RATE, max_iter=rounds)

    @classmethod
    def _fit(
        cls,
        rows: TrainingSet,
        levels: Array,
        rng: Generator,
        held: TrainingSet | None,
        **settings: Any,
    ) -> "Trees":
        from sklearn import ensemble

        if len(rows) > tuning.MOST_TREE_ROWS:
            rows = rows[rows.every_class(tuning.MOST_TREE_ROWS, rng)]
        numbers = rows.X.shape[1] - len(levels)
        counts = (
            np.bincount(c[c >= 0].astype(int), minlength=n)
            for c, n in zip(rows.X.T[numbers:], levels)
        )
        ranks = [np.append(np.minimum((-own).argsort().argsort(), 254), np.nan) for own in counts]
        kind = "Regressor" if rows.regression else "Classifier"
        model = getattr(ensemble, f"HistGradientBoosting{kind}")(
            categorical_features=np.arange(rows.X.shape[1]) >= numbers,
            max_features=tuning.TREE_COLUMNS,
            l2_regularization=0 if rows.regression else 1,
            early_stopping=held is not None,
            random_state=int(rng.integers(2**31)),
            **settings,
        )
        trees, validation = cls(model, numbers, ranks, rows.targets.shape[1]), {}
        if held is not None:
            held = held[np.flatnonzero(held.regression | np.isin(held.y, rows.y))]
            validation = {
                "X_val": trees._inputs(held.X),
                "y_val": held.y,
                "sample_weight_val": _weights(held),
            }
        with one_thread("openmp", rows.X.size < tuning.THREADED_TREE_CELLS):
            model.fit(trees._inputs(rows.X), rows.y, _weights(rows), **validation)
        return trees

    @property
    def rounds(self) -> int:
        """Up to the best on the held-out rows. Separable classes gain next to nothing for ever."""
        losses = -self.model.validation_score_
        trifle = tuning.LEAST_TEACHER_GAIN * losses[0] * hasattr(self.model, "classes_")
        return int(np.argmax(losses <= losses.min() + trifle))

    @property
    def leaves(self) -> int:
        return sum(tree.get_n_leaf_nodes() for trees in self.model._predictors for tree in trees)

    def __call__(self, X: Array) -> Array:
        return np.vstack(
            in_parts(lambda own: scores_of(self.model, self._inputs(own), self.outputs), X)
        )

    def _inputs(self, X: Array) -> Array:
        X = X.astype(float)
        for j, rank in enumerate(self.ranks, self.numbers):
            X[:, j] = rank[X[:, j].astype(int)]
        return X


def _weights(rows: TrainingSet) -> Array | None:
    """None if they are nearly equal, which spares scikit-learn its slow weighted quantiles."""
    return rows.weights * len(rows) if np.abs(rows.weights - 1 / len(rows)).sum() > 0.15 else None
