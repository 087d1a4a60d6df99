"""The scaling in front of a learned embedding, which spares the user from scaling anything."""

from dataclasses import dataclass, replace

import numpy as np

from nsvn_cli.arrays import Array, thinning, varying
from nsvn_cli.models import tuning

SCALING_BYTES = 24  # for a column: its limits, its centre, two factors and its shift


@dataclass(frozen=True, eq=False)
class Scaling:
    """u = (clip(x) − centre) × factor, then asinh(u) × height if `heavy_tailed`, then − shift."""

    low: Array
    high: Array
    centre: Array
    factor: Array
    heavy_tailed: Array
    height: Array
    shift: Array
    stored_fields = ("low", "high", "centre", "factor", "heavy_tailed", "height", "shift")

    @classmethod
    def learn(cls, X: Array, rows: Array, categories: int) -> "Scaling":
        """From X[rows], a few columns at a time, so that X is never copied whole. Codes pass."""
        step, numbers = max(1, 2**22 // len(rows)), X[:, : X.shape[1] - categories]
        parts = [_learn(numbers[:, j : j + step][rows]) for j in range(0, numbers.shape[1], step)]
        parts.append(
            tuple(np.full(categories, own) for own in (-1.0, np.inf, 0.0, 1.0, False, 1.0, 0.0))
        )
        low, high, centre, factor, heavy, height, shift = map(np.concatenate, zip(*parts))
        return cls(low, high, centre, factor, np.flatnonzero(heavy), height[heavy], shift)

    def __call__(self, X: Array) -> Array:
        U = np.array(X, float, order="F" if X.shape[1] < 64 else "K")  # short rows are slow
        np.maximum(U, self.low, out=U)
        np.minimum(U, self.high, out=U)
        U -= self.centre
        U *= self.factor
        if len(heavy := self.heavy_tailed):
            U[:, heavy] = np.arcsinh(U.take(heavy, axis=1)) * self.height
        U -= self.shift
        return U

    def invert(self, U: Array) -> Array:
        return self.centre + self.straightened(U) * _reciprocal(self.factor)

    def straightened(self, U: Array) -> Array:
        """What `straight` gives for the rows for which this gives U."""
        U, heavy = U + self.shift.astype(U.dtype), self.heavy_tailed
        U[:, heavy] = np.sinh(np.clip(U[:, heavy] / self.height, -40, 40))
        return U

    def straight(self) -> "Scaling":
        """With no asinh and no shift, so that it can be folded into the knots of curves."""
        return replace(
            self, heavy_tailed=self.heavy_tailed[:0], height=self.height[:0], shift=0 * self.shift
        )


def _limits(U: Array, sample: Array) -> tuple[Array, Array]:
    """Each column's extremes, but a wild value or a sentinel counts as just beyond the others."""
    limits = np.array([U.min(axis=1), U.max(axis=1)])
    for j, own in enumerate(sample):
        values = own[np.append(True, own[1:] != own[:-1])]
        if len(values) < 5:
            continue
        low, high = values[edge := max(1, len(values) // 20)], values[-1 - edge]
        reach = tuning.WILD * (high - low)
        if limits[0, j] < low - reach:
            limits[0, j] = U[j][U[j] >= low - reach].min() - (high - low) / 4
        if limits[1, j] > high + reach:
            limits[1, j] = U[j][U[j] <= high + reach].max() + (high - low) / 4
    return limits[0], limits[1]


def _learn(X: Array) -> tuple[Array, ...]:
    U = np.array(X.T, dtype=float, order="C")  # (columns, rows)
    sample = np.sort(U[:, thinning(len(X), 5000)], axis=1)
    low, high = _limits(U, sample)
    for own in (U, sample):
        own.clip(low[:, None], high[:, None], out=own)
    two_valued = ((low[:, None] == U) | (high[:, None] == U)).all(axis=1)
    # The median is a value of the column, so subtracting it is exact however far from 0 it lies.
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
    factor = np.where(heavy, factor, factor * height)
    return low, high, centre, factor, heavy, height, U.mean(axis=1) * height


def _reciprocal(values: Array) -> Array:
    return np.divide(1, values, out=np.zeros_like(values), where=np.abs(values) > 1e-300)
