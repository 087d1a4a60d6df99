"""The bell that the RBF and the metric kernel share, as one matrix product."""

from collections.abc import Callable

import numpy as np

from nsvn_cli.models.kernel import Kernel
from nsvn_cli.tasks import Array


class Gaussian(Kernel):
    """exp(−‖z − c‖²), where z is a linear map of the row and c is the support's image."""

    def embedding(self, S: Array) -> tuple[Array | None, Array, Array]:
        """(origin, map, centres): z = (x − origin) @ map. A map with no axes is a factor."""
        raise NotImplementedError

    def against(self, S: Array) -> Callable[[Array], Array]:
        origin, linear, centres = self.embedding(S)
        lifted = lift_centres(centres)
        return lambda X: bell(lift_rows((X if origin is None else X - origin).dot(linear)), lifted)

    def __call__(self, X: Array, S: Array) -> Array:
        return self.against(S)(X)


def lift_rows(Z: Array) -> Array:
    """[z, ‖z‖², 1]: against `lift_centres`, one matrix product gives every −‖z − c‖²."""
    lifted = np.empty((len(Z), Z.shape[1] + 2), Z.dtype)
    lifted[:, :-2] = Z
    lifted[:, -2] = np.vecdot(Z, Z)
    lifted[:, -1] = 1
    return lifted


def lift_centres(C: Array) -> Array:
    """[2c, −1, −‖c‖²] as columns."""
    lifted = np.empty((C.shape[1] + 2, len(C)), C.dtype)
    lifted[:-2] = 2 * C.T
    lifted[-2] = -1
    lifted[-1] = -np.vecdot(C, C)
    return lifted


def bell(rows: Array, centres: Array) -> Array:
    exponent = rows.dot(centres)
    if exponent.dtype == np.float32:  # subnormal numbers would slow every later product
        np.maximum(exponent, -40, out=exponent)
    return np.exp(exponent, out=exponent)
