"""The errors that a user can mend, and the wording that they share."""

from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches
from math import isfinite
from numbers import Integral, Real


class NSVNError(ValueError):
    """A mistake in the input. The command line shows its message without a traceback."""


class NSVNWarning(UserWarning):
    """A result that stands, with a caveat."""


def listing(names: Iterable[object], most: int = 8) -> str:
    """Join names for a message, cutting a long list short."""
    shown = [str(name)[:60] for name in names]
    rest = f" and {len(shown) - most:,} more" if len(shown) > most else ""
    return ", ".join(shown[:most]) + rest


def unknown(what: str, name: object, valid: Collection[str]) -> NSVNError:
    """The error for a name that is not one of `valid`, with the nearest that is."""
    nearest = get_close_matches(str(name), valid, n=1)
    hint = f"Did you mean {nearest[0]!r}?" if nearest else f"Choose from: {listing(valid, 20)}."
    return NSVNError(f"unknown {what} {name!r}. {hint if valid else 'There are none.'}")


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


@contextmanager
def at(place: object) -> Iterator[None]:
    """Say where the errors raised inside happened."""
    try:
        yield
    except NSVNError as error:
        raise type(error)(f"{place}: {error}") from error
    except OSError as error:
        if isinstance(error, BrokenPipeError):
            raise
        raise NSVNError(f"{error.filename or place}: {error.strerror or error}") from error
