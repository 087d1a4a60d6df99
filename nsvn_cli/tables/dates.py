"""The spellings of a date and a time, and the cycles of the calendar."""

import re
from contextlib import suppress
from datetime import date, datetime, timedelta
from functools import lru_cache

import numpy as np

from nsvn_cli.arrays import Array
from nsvn_cli.tables.cells import EPOCH

DAY = 86_400
#: Each cycle's period in seconds, and the step to which a time is rounded down for it.
CYCLES = {"season": (365.2425 * DAY, DAY), "weekday": (7 * DAY, DAY), "hour": (DAY, 1)}

_MONTHS = "january february march april may june july august september october november december"
_MONTH = {name[:n]: k for k, name in enumerate(_MONTHS.split(), 1) for n in (3, 4, 9)}
_YEAR, _DAY = r"(?P<year>\d{4}|\d\d)", r"(?P<day>\d\d?)(st|nd|rd|th)?"
_NAME = r"(?P<name>[a-z]{3,9})\.?,?"
_WEEKDAY = re.compile(r"^(mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? ")
_DATES = [
    re.compile(form)
    for form in (
        rf"(?P<year>\d{{4}})[-/.年] ?(?P<month>\d\d?)[-/.月] ?{_DAY}[.日]?",
        rf"(?P<first>\d\d?)(?P<mark>[-/])(?P<second>\d\d?)(?P=mark){_YEAR}",
        r"(?P<first>\d\d?)\. ?(?P<second>\d\d?)\. ?(?P<year>\d{4})\.?",
        r"(?P<first>\d\d)\.(?P<second>\d\d)\.(?P<year>\d\d)",  # 1.2.10 is a version
        rf"{_DAY}\.?[ /-]?{_NAME}[ /-]?{_YEAR}",
        rf"{_NAME}[ /-]{_DAY}(,? |[/-]){_YEAR}",
        r"(?P<year>(19|20)\d\d)-(?P<month>\d\d)",
        rf"{_NAME}[ -](?P<year>\d{{4}})",
    )
]
_TIME = re.compile(
    r"(^|,? +|t)(\d\d?):([0-5]\d)(?::([0-5]\d(?:[.,]\d+)?))? ?(?:([ap])\.?m\.?)?"
    r" ?(?:z|utc|gmt)?(?:([+-])(\d\d):?(\d\d)?)?$"
)
_ISO = re.compile(r"\d{4}-\d\d-\d\d([T ]|$)|\d{8}$")


def readings(text: str) -> dict[bool, float]:
    """Seconds since 1970 in UTC, under each value of `dayfirst` that allows the text."""
    if _ISO.match(text):
        with suppress(ValueError, OverflowError):
            moment = datetime.fromisoformat(text)
            since = moment.replace(tzinfo=None) - EPOCH - (moment.utcoffset() or timedelta())
            return dict.fromkeys((True, False), since.total_seconds())
    text, seconds = text.lower().replace("\u202f", " "), 0.0
    if time := _TIME.search(text):
        _, hours, minutes, rest, half, sign, zone_hours, zone_minutes = time.groups("0")
        if int(hours) > (23 if half == "0" else 12):
            return {}
        hour = int(hours) if half == "0" else int(hours) % 12 + 12 * (half == "p")
        zone = (60 * int(zone_hours) + int(zone_minutes)) * (-1 if sign == "-" else 1)
        seconds = 3600 * hour + 60 * (int(minutes) - zone) + float(rest.replace(",", "."))
        text = text[: time.start()] or "1970-01-01"
    return {order: DAY * days + seconds for order, days in _days(text).items()}


def parse_instant(text: str, dayfirst: bool | None) -> float:
    if not (found := readings(text)):
        raise ValueError("is not a date. Mend it, or list it under 'missing'")
    if dayfirst is None:
        if len(set(found.values())) > 1:
            raise ValueError(
                "could have the day or the month first. Set 'dayfirst' to true or false"
            )
        return next(iter(found.values()))
    if dayfirst not in found:
        first = "day" if dayfirst else "month"
        raise ValueError(f"is not a date with the {first} first. Mend it, or set 'dayfirst'")
    return found[dayfirst]


def phase(seconds: Array, period: Array | float, step: Array | float) -> Array:
    """How far through a cycle each time is, from 0 to 1."""
    return seconds // step * step % period / period


def cycles_in(seconds: Array) -> tuple[str, ...]:
    """Those that the times go all the way round, so that later times fall among them."""
    return tuple(
        name
        for name, (period, step) in CYCLES.items()
        if np.ptp(seconds) >= 0.85 * period > np.diff(np.unique(seconds)).min(initial=np.inf)
        and np.ptp(phase(seconds, period, step)) > 0
    )


@lru_cache(2**14)
def _days(text: str) -> dict[bool, int]:
    text = _WEEKDAY.sub("", text)
    parts = next((m.groupdict() for form in _DATES if (m := form.fullmatch(text))), None)
    found: dict[bool, int] = {}
    for dayfirst in (True, False) if parts else ():
        assert parts
        year = int(parts["year"])
        year += 0 if len(parts["year"]) == 4 else 2000 if year < 69 else 1900
        if "first" in parts:
            day, month = (parts["first"], parts["second"])[:: 1 if dayfirst else -1]
        else:
            day, month = parts.get("day", 1), parts.get("month") or _MONTH.get(parts["name"], 0)
        with suppress(ValueError):
            found[dayfirst] = (date(year, int(month), int(day)) - EPOCH.date()).days
    return found
