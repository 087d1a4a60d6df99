"""How strongly a fit is regularised: a value that each stage takes, and never changes."""

from dataclasses import dataclass, replace
from typing import Self

from nsvn_cli.models import tuning
from nsvn_cli.models.rows import TrainingSet


@dataclass(frozen=True)
class Regularisation:
    weight_decay: float | None  # None is "auto"
    #: In regression, the share of the variance left unexplained. It scales every penalty, so that
    #: exact data is fitted closely and noisy data is smoothed. None for classes.
    noise: float | None
    spacing: float = 0  # of the rows, to jitter them by

    def with_noise(self, squared_error: float) -> Self:
        return self if self.noise is None else replace(self, noise=squared_error)

    @property
    def strength(self) -> float:
        """The factor on every penalty."""
        return 1 if self.noise is None else tuning.NOISE_FACTOR * self.noise

    def decay(self, rows: TrainingSet) -> float:
        given = self.weight_decay
        return tuning.WEIGHT_DECAY * self.strength / len(rows) if given is None else given

    def jitter(self, rows: TrainingSet) -> float:
        by_rows = (tuning.JITTER_ROWS / len(rows)) ** tuning.JITTER_DECAY
        by_noise = 1 if self.noise is None else min(self.noise, 1)
        return tuning.JITTER * self.spacing * by_rows * by_noise**0.5
