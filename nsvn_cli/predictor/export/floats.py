"""How each column becomes the one float32 that the C header takes, or why it cannot."""

from dataclasses import dataclass
from math import floor, log10

import numpy as np

from nsvn_cli.errors import NSVNError
from nsvn_cli.predictor.export.program import Curve, Line, Program
from nsvn_cli.tables.columns import Date, Quantity
from nsvn_cli.tables.dates import DAY

_HARMLESS, _TOLERABLE = 1e-3, 1e-2  # what rounding may move z by: as it is, and from an origin
_EPSILON, LARGEST = 2.0**-24, 1e38
_MOST_DAYS = 2**14  # within which a float holds a time of day to a minute


@dataclass(frozen=True)
class Frame:
    """The float is (value − origin) / unit."""

    origin: float = 0.0
    unit: float = 1.0

    def __call__(self, value: float) -> float:
        return (value - self.origin) / self.unit


def frames(program: Program) -> list[Frame]:
    found = [Frame()] * len(program.columns)
    terms: list[Line | Curve] = [*program.lines, *program.curves]
    own = {term.feature.column: term for term in terms if term.feature.kind == "value"}
    for j, column in enumerate(program.columns):
        if not isinstance(column, Quantity):
            continue
        if isinstance(column, Date):  # from a Thursday, as 1970 began, so that weekdays are kept
            found[j] = Frame(column.high // (7 * DAY) * 7 * DAY, DAY)
            if "hour" in column.cycles and found[j](column.low) < -_MOST_DAYS:
                raise _ruined(column)
        elif j in own and _harm(own[j], column, 0) > _HARMLESS:
            middle, spread = _middle(own[j])
            found[j] = Frame(round(middle, -floor(log10(spread))))
        if j in own and _harm(own[j], column, found[j].origin) > _TOLERABLE:
            raise _ruined(column)
    return found


def _ruined(column: Quantity) -> NSVNError:
    return NSVNError(
        f"a float cannot hold column {column.name!r} finely enough: "
        "rescale it, or export to ONNX or SQL"
    )


def _middle(term: Line | Curve) -> tuple[float, float]:
    if isinstance(term, Line):
        return term.centre, 1 / term.factor
    return float(np.median(term.knots)), float(np.ptp(term.knots)) / 4


def _harm(term: Line | Curve, column: Quantity, origin: float) -> float:
    """How far rounding a usual value moves z."""
    if isinstance(term, Line):
        size = 1 if term.weights is None else np.linalg.norm(term.weights)
        at, slopes = np.array([term.centre]), term.factor * (term.height or 1) * size
        fits = not term.factor or 1 / LARGEST < term.factor < LARGEST
    else:
        at, steps = term.knots[1:], np.maximum(np.diff(term.knots), 1e-300)
        slopes, fits = (
            np.linalg.norm(np.diff(term.weights, axis=0), axis=1) / steps,
            steps.max() > 1 / LARGEST,
        )
    if not fits or np.abs(at - origin).max() > LARGEST:
        return np.inf
    known = np.array([column.low, column.high, *at])
    if (
        column.kind == "number"
        and (np.abs(known) < 2**24).all()
        and np.allclose(known, known.round(), 0, 1e-3)
        and np.ptp(known) >= 1
    ):
        return 0  # whole numbers are exact
    return float(np.mean(slopes * np.abs(at - origin)) * _EPSILON)
