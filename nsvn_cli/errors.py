"""The errors that a user can mend, and the wording that they share."""

from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches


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
