"""The scaling in front of a learned embedding, which spares the user from scaling anything."""

from dataclasses import dataclass

import numpy as np

from nsvn_cli.arrays import Array, thinning, varying
from nsvn_cli.models import tuning


@dataclass(frozen=True, eq=False)
class Scaling:
    """u = (x − centre) × factor, then asinh(u) × height where `heavy_tailed`, then − shift."""

    centre: Array
    factor: Array
    heavy_tailed: Array
    height: Array
    shift: Array
    stored_fields = ("centre", "factor", "heavy_tailed", "height", "shift")

    @classmethod
    def learn(cls, X: Array, rows: Array) -> "Scaling":
        """From X[rows], a few columns at a time, so that X is never copied whole."""
        step = max(1, 2**22 // len(rows))
        parts = [_learn(X[:, j : j + step][rows]) for j in range(0, X.shape[1], step)]
        centre, factor, heavy, height, shift = map(np.concatenate, zip(*parts))
        return cls(centre, factor, np.flatnonzero(heavy), height[heavy], shift)

    def __call__(self, X: Array) -> Array:
        U = X - self.centre
        U *= self.factor
        if len(heavy := self.heavy_tailed):
            U[:, heavy] = np.arcsinh(U.take(heavy, axis=1)) * self.height
        U -= self.shift
        return U

    def invert(self, U: Array) -> Array:
        U, heavy = U + self.shift, self.heavy_tailed
        U[:, heavy] = np.sinh(np.clip(U[:, heavy] / self.height, -40, 40))
        return self.centre + U * _reciprocal(self.factor)


def _learn(X: Array) -> tuple[Array, ...]:
    U = np.array(X.T, dtype=float, order="C")  # (columns, rows)
    low, high = U.min(axis=1), U.max(axis=1)
    two_valued = ((low[:, None] == U) | (high[:, None] == U)).all(axis=1)
    # The median is a value of the column, so subtracting it is exact however far from 0 it lies.
    sample = np.sort(U[:, thinning(len(X), 5000)], axis=1)
    centre = sample[:, sample.shape[1] // 2]
    U -= centre[:, None]
    # The mean distance suits a column of mostly zeros; the quantile survives a wild outlier.
    typical = np.abs(U).mean(axis=1)
    bulk = np.quantile(np.abs(sample - centre[:, None]), 0.9, axis=1)
    spread = np.where((bulk > 0) & (bulk < typical), bulk, typical)
    factor = _reciprocal(spread) * varying(low, high)
    U *= factor[:, None]

    squares = (U - U.mean(axis=1, keepdims=True)) ** 2
    heavy = ~two_valued & (
        np.vecdot(squares, squares) / len(X) > tuning.HEAVY_KURTOSIS * squares.mean(1) ** 2
    )
    U[heavy] = np.arcsinh(U[heavy])

    # By its deviation alone, a rare category or a mostly blank pixel would be blown up.
    reach = np.ptp(U, axis=1) / 2
    height = _reciprocal(np.where(two_valued, reach, np.maximum(U.std(axis=1), reach / 4)))
    return centre, np.where(heavy, factor, factor * height), heavy, height, U.mean(axis=1) * height


def _reciprocal(values: Array) -> Array:
    return np.divide(1, values, out=np.zeros_like(values), where=np.abs(values) > 1e-300)
