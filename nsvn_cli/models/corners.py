"""A loss with a corner, such as the hinge, has no curvature to steer by. Solvers get it rounded."""

from dataclasses import dataclass

import numpy as np

from nsvn_cli.arrays import Array
from nsvn_cli.models.losses import Loss, MarginLoss

WIDTH = 0.01  # of a rounded corner, in margins
_MARGINS = np.arange(-800, 801) / 128


def smooth(loss: Loss) -> Loss:
    """The loss itself, unless its slope jumps."""
    if not isinstance(loss, MarginLoss):
        return loss
    rise = np.abs(np.diff(loss.slope(_MARGINS)))
    sudden = 2 + np.flatnonzero(rise[2:-2] > 4 * np.maximum(rise[:-4], rise[4:]) + 1e-6)
    if not len(sudden):
        return loss
    low, high = _MARGINS[sudden], _MARGINS[sudden + 1]
    for _ in range(60):
        middle = (low + high) / 2
        left, right = np.abs(np.diff(loss.slope(np.stack([low, middle, high])), axis=0))
        low, high = np.where(left > right, (low, middle), (middle, high))
    return Rounded(loss, high, loss.slope(high) - loss.slope(low))


@dataclass(frozen=True, eq=False)
class Rounded(MarginLoss):
    """At each corner, jump/2 × |u| becomes jump/2 × √(u² + WIDTH²), with u the distance from it."""

    loss: MarginLoss
    corners: Array  # the least margin that has each new slope
    jumps: Array

    def value(self, margin: Array) -> Array:
        u = margin[..., None] - self.corners
        return self.loss.value(margin) + (np.hypot(u, WIDTH) - np.abs(u)) @ self.jumps / 2

    def slope(self, margin: Array) -> Array:
        u = margin[..., None] - self.corners
        return self._without_jumps(margin) + (1 + u / np.hypot(u, WIDTH)) @ self.jumps / 2

    def curvature(self, margin: Array) -> Array:
        rest = (self._without_jumps(margin + 1e-4) - self._without_jumps(margin - 1e-4)) / 2e-4
        peaks = WIDTH**2 / np.hypot(margin[..., None] - self.corners, WIDTH) ** 3
        return rest + peaks @ self.jumps / 2

    def _without_jumps(self, margin: Array) -> Array:
        return self.loss.slope(margin) - (margin[..., None] >= self.corners) @ self.jumps
