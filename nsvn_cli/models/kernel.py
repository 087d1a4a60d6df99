"""What a kernel is: any similarity K(x, s) of a row and a support, positive definite or not."""

from collections.abc import Callable
from copy import copy
from dataclasses import dataclass
from functools import partial
from typing import Any, ClassVar, Self

import numpy as np
from numpy.random import Generator

from nsvn_cli.errors import NSVNError
from nsvn_cli.tasks import Array

Gradient = dict[str, Any]
Backward = Callable[[Array], Gradient]


class Kernel:
    """Subclass this with `__call__`, and add `gradient` to make the kernel trainable."""

    #: Parameters that must stay above zero. They are trained in log space.
    positive: ClassVar[tuple[str, ...]] = ()
    #: Whether the network scales the columns before this kernel sees them.
    scaled: ClassVar[bool] = False
    symmetric: ClassVar[bool] = True

    def start(self, X: Array, rng: Generator) -> Self:
        """This kernel, with the parameters that depend on the training rows filled in."""
        return self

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

    def against(self, S: Array) -> Callable[[Array], Array]:
        """K as a function of the rows alone. Override it to prepare the supports once."""
        return lambda X: self(X, S)

    def pace(self, rows: int) -> dict[str, tuple[float, float]]:
        """For any entry of the gradient: its step size, and its pull toward its starting value."""
        return {}

    def freed(self) -> "Kernel":
        """The form to train when the supports may move."""
        return self

    def place(self, X: Array) -> Array:
        """Supports that lie on these rows."""
        return X

    def locate(self, S: Array) -> Array:
        """The inverse of `place`."""
        return S

    @property
    def trainable(self) -> bool:
        own = type(self)
        return own.gradient is not Kernel.gradient or own.differentiate is not Kernel.differentiate

    def holding(self, theta: dict[str, Any]) -> Self:
        """A copy with these attributes. It shares their memory, so a solver can step in place."""
        kernel = copy(self)
        for name, value in theta.items():
            object.__setattr__(kernel, name, value)
        return kernel


@dataclass(frozen=True)
class Fixed(Kernel):
    """Any function of two blocks of rows."""

    function: Callable[[Array, Array], Array]

    def __call__(self, X: Array, S: Array) -> Array:
        K = np.asarray(self.function(X, S), dtype=float)
        if K.shape != (len(X), len(S)):
            raise NSVNError(
                f"a kernel returns one value for each row and support, {(len(X), len(S))}, "
                f"but this one returned the shape {K.shape}"
            )
        return K
