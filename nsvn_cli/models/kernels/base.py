"""What a kernel is: any similarity K(x, s) of a row and a support, positive definite or not."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import ClassVar

import numpy as np

from nsvn_cli.arrays import Array, thinning
from nsvn_cli.errors import NSVNError
from nsvn_cli.models.parameters import Backward, Gradient, Parametric
from nsvn_cli.settings import require_positive

# The gradient's entries for S and for X. Only a kernel behind a learned embedding needs the second.
SUPPORTS, INPUTS = "supports", "<inputs>"


class Kernel(Parametric):
    """Subclass this with `__call__`, and add `gradient` to make the kernel trainable."""

    symmetric: ClassVar[bool] = True

    def __call__(self, X: Array, S: Array) -> Array:
        """The similarities, (rows, supports)."""
        raise NotImplementedError

    def gradient(self, X: Array, S: Array, K: Array, G: Array) -> Gradient:
        """The derivatives of (G * K).sum(), by attribute name: these attributes are θ.

        An entry "supports", the derivative with respect to S, lets the supports move.
        """
        raise NotImplementedError

    def differentiate(self, X: Array, S: Array) -> tuple[Array, Backward]:
        """K, and `gradient` as a function of G. Override it to share work between the two."""
        K = self(X, S)
        return K, partial(self.gradient, X, S, K)

    def bind(self, S: Array) -> Callable[[Array], Array]:
        """K as a function of the rows alone. Override it to prepare the supports once."""
        return lambda X: self(X, S)

    @property
    def trainable(self) -> bool:
        own = type(self)
        return own.gradient is not Kernel.gradient or own.differentiate is not Kernel.differentiate


@dataclass(frozen=True)
class Fixed(Kernel):
    """Any function of two blocks of rows."""

    function: Callable[[Array, Array], Array]
    stored_fields = ()

    def __call__(self, X: Array, S: Array) -> Array:
        K = np.asarray(self.function(X, S), dtype=float)
        if K.shape != (len(X), len(S)):
            raise NSVNError(
                f"a kernel returns one value for each row and support, {(len(X), len(S))}, "
                f"but this one returned the shape {K.shape}"
            )
        return K


def require_one_scale(**scales: float | None) -> None:
    given = {name: value for name, value in scales.items() if value is not None}
    if len(given) > 1:
        raise NSVNError(f"give {' or '.join(given)}, not both: each sets the kernel's width")
    for name, value in given.items():
        require_positive(name, value)


def median_distance(X: Array, metric: str) -> float:
    """Over the pairs of unequal rows, among at most 1,000 rows."""
    from scipy.spatial.distance import pdist

    distances = pdist(X[thinning(len(X), 1000)], metric)
    return float(np.median(distances[distances > 0])) if distances.any() else 1.0


def exponent_sum(weights: Array, K: Array) -> float:
    """Σ weights × log K, for a K that is an exponential."""
    return float(np.vdot(weights, np.log(np.maximum(K, 1e-300))))
