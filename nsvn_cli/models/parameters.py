"""What kernels and embeddings share: parameters that are declared to a solver, and stored."""

from collections.abc import Callable
from copy import copy
from dataclasses import dataclass
from typing import Any, ClassVar, Self

from numpy.random import Generator

from nsvn_cli.arrays import Array
from nsvn_cli.models import tuning

Gradient = dict[str, Any]  # by attribute name
Backward = Callable[[Array], Gradient]  # from the gradient with respect to the output


@dataclass(frozen=True)
class Parameter:
    """A value to train, under the penalty prior_strength/2 × ‖value − prior_mean‖².

    A positive one is trained, and penalised, in log space.
    """

    value: Any
    learning_rate: Any = tuning.RATE
    positive: bool = False
    prior_strength: float = 0
    prior_mean: Any = None  # None is the value itself


class Parametric:
    #: Parameters that must stay above zero.
    positive: ClassVar[tuple[str, ...]] = ()
    #: The attributes that a model file holds, under these names for good. None is all of them.
    stored_fields: ClassVar[tuple[str, ...] | None] = None

    def start(self, X: Array, rng: Generator) -> Self:
        """This part, with the parameters that depend on the training rows filled in."""
        return self

    def declare(self, name: str, rows: int) -> Parameter:
        """How to train this entry of the gradient, on so many rows."""
        return Parameter(getattr(self, name), positive=name in self.positive)

    def with_params(self, values: dict[str, Any]) -> Self:
        """A copy with these attributes. It shares their memory, so a solver can step in place."""
        part = copy(self)
        vars(part).update(values)
        return part
