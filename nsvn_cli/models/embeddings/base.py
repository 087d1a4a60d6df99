"""What an embedding is: a map from rows to the space in which the supports lie."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from nsvn_cli.arrays import Array
from nsvn_cli.models import tuning
from nsvn_cli.models.embeddings.scaling import Scaling
from nsvn_cli.models.parameters import Backward, Parametric


class Embedding(Parametric):
    """As it stands this is the identity. A subclass overrides what differs."""

    def scaling(self, X: Array, rows: Array) -> Scaling | None:
        """A fixed first step, learned from the training rows X[rows]."""
        return None

    def __call__(self, X: Array) -> Array:
        return self.differentiate(X)[0]

    def bind(self, dtype: np.dtype) -> Callable[[Array], Array]:
        """The map, prepared once for many calls."""
        return self

    def differentiate(self, X: Array) -> tuple[Array, Backward]:
        """Z, and the derivatives of (G * Z).sum() by attribute name, as a function of G."""
        return X, lambda G: {}

    def support_rate(self, Z: Array) -> Array | float:
        """The learning rate of supports that move among the embedded rows Z."""
        return tuning.RATE * Z.std(axis=0)

    def invert(self, Z: Array) -> Array:
        """Rows that are mapped to Z."""
        return Z


@dataclass(frozen=True)
class Identity(Embedding):
    """The paper's models compare the rows themselves."""

    stored_fields = ()
