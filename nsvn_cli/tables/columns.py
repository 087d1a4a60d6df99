"""A column's description: inferred at training, stored in the model, and applied to every format.

It gives each cell one float: a number, a time in seconds since 1970, or a category's code. A gap
is NaN. `value` defines that for one cell, and `read` does the same for many.
"""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cached_property
from itertools import islice
from math import inf, nan
from typing import Any, ClassVar, Self
from unicodedata import normalize

import numpy as np

from nsvn_cli.arrays import Array
from nsvn_cli.errors import NSVNError
from nsvn_cli.tables import cells as raw
from nsvn_cli.tables import dates, labels, numbers
from nsvn_cli.tables.cells import EPOCH, Cell, Cells, Unusable, as_text

UNSEEN = -1  # the code of a category that training did not have


@dataclass(frozen=True)
class Column:
    name: str
    missing: tuple[str, ...] = ()  # further marks for a gap. One that is a number matches by value
    kind: ClassVar[str]
    stored_fields: ClassVar[tuple[str, ...]]

    def value(self, cell: Cell) -> float:
        """Raises ValueError, with what is wrong with the cell."""
        raise NotImplementedError

    def read(self, cells: Cells, rows_before: int = 0) -> Array:
        if (values := self.read_plain(cells)) is not None:
            return values
        try:
            codes, distinct = raw.distinct(cells)
        except Unusable as error:
            raise NSVNError(f"column {self.name!r} is {error}") from None
        return self.read_distinct(codes, distinct, rows_before)

    def read_plain(self, cells: Cells) -> Array | None:
        """A short cut past `value`, or None."""
        return None

    def read_distinct(self, codes: Array, distinct: list[Cell], rows_before: int = 0) -> Array:
        values = np.empty(len(distinct))
        for code, cell in enumerate(distinct):
            try:
                values[code] = self.value(cell)
            except ValueError as error:
                row = rows_before + int((codes == code).argmax()) + 1
                raise self.error(row, cell, str(error)) from None
        return values[codes]

    def error(self, row: int, cell: Cell, complaint: str) -> NSVNError:
        return NSVNError(
            f"column {self.name!r}, data row {row}: {as_text(cell)[:60]!r} {complaint}"
        )

    @cached_property
    def missing_values(self) -> list[float]:
        return _as_numbers(self.missing)


@dataclass(frozen=True)
class Quantity(Column):
    """A number or a date. These fields are learned from the training rows."""

    fill: float = nan  # for a gap: the median. NaN refuses one
    flagged: bool = False  # whether training had gaps, so that the model is told of one
    low: float = -inf
    high: float = inf
    #: The field, and the reader's option, that says which of two conventions the text follows.
    convention: ClassVar[str]

    def evidence(self, cells: Cells) -> Any:
        """The convention of the first cell that follows only one."""
        shown = (found for found in self._readings(cells) if len(found) == 1)
        return next(iter(next(shown, [None])))

    def _readings(self, cells: Cells) -> Iterable[dict]:
        raise NotImplementedError

    def _is_gap(self, cell: Cell) -> bool:
        return cell in numbers.GAPS or cell in self.missing or cell in self.missing_values


@dataclass(frozen=True)
class Number(Quantity):
    decimal: str | None = None
    kind, convention = "number", "decimal"
    stored_fields = ("name", "missing", "fill", "flagged", "low", "high", "decimal")

    def value(self, cell: Cell) -> float:
        if type(cell) is not float and self._is_gap(cell):
            return nan
        if isinstance(cell, str):
            if (self.low, self.high) == (0, 1) and cell.lower() in labels.TRUTH:
                return labels.TRUTH[cell.lower()]
            if cell.lower() in ("nan", "+nan", "-nan"):
                return nan
            cell = numbers.parse_number(cell, self.decimal)
        if isinstance(cell, datetime):
            raise ValueError("is a date, not a number")
        if abs(cell) > 1.79e308:
            raise ValueError("is infinite")
        return nan if cell in self.missing_values else cell

    def read_plain(self, cells: Cells) -> Array | None:
        values = raw.plain_numbers(cells, self.decimal, numbers.GAPS.union(self.missing))
        if values is None or np.isinf(values).any():
            return None
        return (
            np.where(np.isin(values, self.missing_values), nan, values) if self.missing else values
        )

    def _readings(self, cells: Cells) -> Iterable[dict]:
        marked = (text for text in raw.texts(cells, r"\d[.,]\d") if "." in text or "," in text)
        return map(numbers.readings, islice(marked, 200))


@dataclass(frozen=True)
class Date(Quantity):
    dayfirst: bool | None = None
    cycles: tuple[str, ...] = ()
    kind, convention = "date", "dayfirst"
    stored_fields = ("name", "missing", "fill", "flagged", "low", "high", "dayfirst", "cycles")

    def value(self, cell: Cell) -> float:
        if isinstance(cell, datetime):
            seconds = datetime.__sub__(cell, EPOCH).total_seconds()  # pandas' own is slow
        elif self._is_gap(cell) or as_text(cell).startswith("0000-00-00"):
            return nan
        else:
            seconds = dates.parse_instant(as_text(cell), self.dayfirst)
        return nan if seconds in self.missing_values else seconds

    def read_plain(self, cells: Cells) -> Array | None:
        values = raw.plain_instants(cells)
        return (
            None if values is None else np.where(np.isin(values, self.missing_values), nan, values)
        )

    def _readings(self, cells: Cells) -> Iterable[dict]:
        return map(dates.readings, raw.texts(cells, r"(^|\s)\d\d?[-/.] ?\d\d?[-/.]"))

    @cached_property
    def missing_values(self) -> list[float]:
        found = [seconds for mark in self.missing for seconds in dates.readings(mark).values()]
        return found + _as_numbers(self.missing)


@dataclass(frozen=True)
class Category(Column):
    values: tuple[str, ...] = ()  # as typed. "" is the gap, if training had one
    kind = "category"
    stored_fields = ("name", "missing", "values")

    def value(self, cell: Cell) -> float:
        text = as_text(cell)
        if (code := self._codes.get(text)) is not None:
            return code
        if self.is_gap(text) or text in LOST_IN_PANDAS:
            return self._gap
        if (code := self._codes.get(normalize("NFC", text))) is not None:
            return code
        return self._meanings.get(labels.meaning(text, self._boolean), UNSEEN)

    def read_plain(self, cells: Cells) -> Array | None:
        if (
            not isinstance(cells, raw.Coded)
            or len(cells.values) > len(cells)
            or set(map(type, cells.values)) != {str}
        ):
            return None
        known = self._codes
        codes = [
            known[own] if own in known else self.value(own.strip()) for own in (*cells.values, "")
        ]
        return np.array(codes, float).take(cells.codes)

    def is_gap(self, text: str) -> bool:
        if text in ("", "?") or text in self.missing:
            return True
        return bool(self.missing_values) and labels.meaning(text, False) in self.missing_values

    def spellings(self) -> dict[str, int]:
        """The usual ways to write each category, for a runtime that can only look text up."""
        forms = {"", "?", *self.missing, *LOST_IN_PANDAS, *(labels.TRUTH if self._boolean else ())}
        for text in (*self.values, *self.missing):
            forms |= {text, normalize("NFC", text), normalize("NFD", text)}
            if isinstance(number := labels.meaning(text, self._boolean), int | float):
                forms |= {as_text(number), str(float(number))}
        cases = (str, str.lower, str.upper, str.capitalize, str.title)
        found = {case(form): self.value(case(form)) for form in sorted(forms) for case in cases}
        return {form: int(code) for form, code in found.items() if code >= 0}

    def extended(self, more: Iterable[str]) -> Self:
        return replace(self, values=(*self.values, *more))

    @cached_property
    def _codes(self) -> dict[str, int]:
        own = {text: code for code, text in enumerate(self.values) if not self.is_gap(text)}
        return {normalize("NFC", text): code for text, code in own.items()} | own

    @cached_property
    def _boolean(self) -> bool:
        return labels.is_boolean(self.values)

    @cached_property
    def _meanings(self) -> dict[Hashable, int]:
        """What two categories share names neither."""
        found: dict[Hashable, int] = {}
        for code, text in enumerate(self.values):
            key = labels.meaning(text, self._boolean)
            found[key] = UNSEEN if key in found else code
        return found

    @cached_property
    def _gap(self) -> float:
        """Where training had no gap but had "None", a gap is that category after a trip through
        pandas."""
        lost = [code for code, text in enumerate(self.values) if text in LOST_IN_PANDAS]
        return self.values.index("") if "" in self.values else lost[0] if len(lost) == 1 else nan


def _as_numbers(marks: Iterable[str]) -> list[float]:
    return [value for mark in marks for value in [*numbers.readings(mark).values()][:1]]


LOST_IN_PANDAS = numbers.PROGRAM_GAPS | {"None"}
KINDS: dict[str, type[Column]] = {kind.kind: kind for kind in (Number, Date, Category)}
