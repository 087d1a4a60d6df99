"""Checks of the numbers that a user can set."""

from math import isfinite
from numbers import Integral, Real

from nsvn_cli.errors import NSVNError


def require_number(name: str, value: object, least: float | None = None) -> None:
    """Refuse anything but a finite number, of at least `least` if that is given."""
    if isinstance(value, bool) or not isinstance(value, Real) or not isfinite(value):
        raise NSVNError(f"{name} must be a finite number, not {value!r}")
    if least is not None and value < least:
        raise NSVNError(f"{name} must be at least {least:g}, not {value!r}")


def require_positive(name: str, value: object) -> None:
    require_number(name, value)
    if value <= 0:  # type: ignore[operator]
        raise NSVNError(f"{name} must be above 0, not {value!r}")


def require_count(name: str, value: object, most: int) -> None:
    if isinstance(value, bool) or not isinstance(value, Integral) or not 1 <= int(value) <= most:
        raise NSVNError(f"{name} must be a whole number from 1 to {most:,}, not {value!r}")
