"""What an embedding is: a map from rows to the space in which the supports lie."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np

from nsvn_cli.arrays import Array
from nsvn_cli.models import tuning
from nsvn_cli.models.embeddings.scaling import Scaling
from nsvn_cli.models.parameters import Backward, Parametric

COLUMN_BYTES = 8  # its place in the row, its number of weights, their power of two, and its fill


class Embedding(Parametric):
    """As it stands this is the identity. A subclass overrides what differs."""

    levels: Array = np.zeros(0, int)  # of the categories, whose codes are the last columns of X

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

    def attribute(self, X: Array, origin: Array, G: Array) -> Array:
        """Each column's part of G · (embed(X) − embed(origin)), for one `origin` row."""
        return G * (X - origin)

    def support_rate(self, Z: Array) -> Array | float:
        """The learning rate of supports that move among the embedded rows Z."""
        return tuning.RATE * Z.std(axis=0)

    def invert(self, Z: Array) -> Array:
        """Rows that are mapped to Z."""
        return Z

    def size(self, bits: int) -> int:
        """The bytes of its constants, with weights of so many bits."""
        return 0

    @property
    def weights(self) -> Array:
        """Those that can be rounded, (rows, dimensions). `owner` has each row's column of X."""
        raise NotImplementedError

    @property
    def owner(self) -> Array:
        raise NotImplementedError

    def with_weights(self, weights: Array) -> Self:
        raise NotImplementedError


@dataclass(frozen=True)
class Identity(Embedding):
    """The paper's models compare the rows themselves."""

    stored_fields = ()
