"""The operating point of a model of two classes."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from nsvn_cli.arrays import Array
from nsvn_cli.errors import NSVNError, unknown
from nsvn_cli.ranking import Ranking
from nsvn_cli.settings import require_positive
from nsvn_cli.tables.cells import as_text, scalar
from nsvn_cli.tables.columns import Category
from nsvn_cli.tables.labels import is_boolean
from nsvn_cli.tables.table import Dataset

_EDGE = 1e-12  # a threshold of 0 or 1 has no log-odds


def positive_class(dataset: Dataset, label: Any) -> int:
    """The one named; else "yes" or 1; else the first if it is rare, and the second if not."""
    target = dataset.target
    if not isinstance(target, Category) or len(target.values) != 2:
        if label is not None:
            raise NSVNError("pos_label needs a target with two classes")
        return 1
    if label is not None:
        if not (code := target.value(scalar(label))) >= 0:
            raise unknown("class in pos_label", as_text(scalar(label)), target.values)
        return int(code)
    if is_boolean(target.values):
        return int(target.value(True) != 0)
    return int(np.mean(dataset.y == 0) > 1 / 3)


@dataclass(frozen=True)
class Goal:
    """What the threshold is chosen for, on held-out rows."""

    precision: float | None = None
    recall: float | None = None
    false_positive: float | None = None  # the costs
    false_negative: float | None = None

    @classmethod
    def of(cls, setting: Any, classes: int) -> Self | float | None:
        if setting is None:
            return None
        if classes != 2:
            raise NSVNError("a threshold needs a target with two classes")
        if not isinstance(setting, Mapping):
            if (
                isinstance(setting, str)
                or not isinstance(setting, float | np.floating)
                or not 0 < setting < 1
            ):
                raise NSVNError(
                    "threshold is between 0 and 1, or a goal such as "
                    f"threshold.recall=0.8, not {setting!r}"
                )
            return float(setting)
        if set(setting) not in ({"precision"}, {"recall"}, {"false_positive", "false_negative"}):
            raise NSVNError(
                "threshold takes precision, or recall, or the costs "
                "false_positive and false_negative"
            )
        for name, value in setting.items():
            require_positive(f"threshold.{name}", value)
            if len(setting) == 1 and value > 1:
                raise NSVNError(f"threshold.{name} is a share such as 0.8, not {value!r}")
        return cls(**setting)

    def threshold(self, positive: Array, chance: Array, weights: Array) -> float:
        if not (ranking := Ranking.of(positive, chance, weights)).defined:
            raise NSVNError("the held-out rows have one class alone, so no threshold can be chosen")
        if self.false_positive and self.false_negative:
            found = _break_even(np.log(self.false_positive / self.false_negative), ranking)
        else:
            if self.recall:
                last = np.argmax(ranking.recall >= self.recall - _EDGE)
            elif (reached := ranking.precision >= (self.precision or 0) - _EDGE).any():
                last = np.flatnonzero(reached & (ranking.positive > 0))[-1]
            else:
                raise NSVNError(
                    f"no threshold has a precision of {self.precision:g} on held-out rows: "
                    f"the most is {ranking.precision.max():.3g}"
                )
            found = np.append(ranking.scores, 0)[last : last + 2].mean()
        return float(np.clip(found, _EDGE, 1 - _EDGE))


def _break_even(log_odds: float, ranking: Ranking) -> float:
    """The probability at which the rows' own log-odds, by Platt's line, are these.

    The cheapest point on the rows themselves is far noisier.
    """
    from scipy.optimize import minimize
    from scipy.special import expit, log_expit, logit

    x = logit(ranking.scores.clip(_EDGE, 1 - _EDGE))
    unit = len(x) / (ranking.positive + ranking.negative).sum()

    def cost(line: Array) -> float:  # with a prior that the probabilities are right
        f = line[0] * x + line[1]
        fit = ranking.positive @ log_expit(f) + ranking.negative @ log_expit(-f)
        return 2 * (line[0] - 1) ** 2 + 0.1 * line[1] ** 2 - unit * fit

    slope, shift = minimize(cost, [1, 0], bounds=[(0.05, None), (None, None)]).x
    return float(expit((log_odds - shift) / slope))
