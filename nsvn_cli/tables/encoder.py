"""From a table to a matrix. All that it knows comes from training rows, and is plain data."""

import re
from collections import Counter
from dataclasses import dataclass, field, replace
from functools import cached_property
from unicodedata import normalize

import numpy as np

from nsvn_cli.arrays import Array, thinning, varying
from nsvn_cli.errors import NSVNError, at, listing
from nsvn_cli.tables.limits import MAX_CATEGORIES, within
from nsvn_cli.tables.table import Labels, Table

_ID_NAME = re.compile(
    r"(?i:(^|[\W_])(id|uid|index|idx|row ?(num(ber)?|no)?)$|^id[\W_])|[a-z]I[dD]$"
)


@dataclass(frozen=True, eq=False)
class Encoder:
    """The matrix holds the numbers, a flag for each that had gaps, then a column per category."""

    numbers: list[str]
    fill: Array  # for a missing number: the median. NaN refuses one.
    flagged: Array  # positions in `numbers`
    categories: dict[str, list[str]]
    centre: Array | None = None
    factor: Array | None = None
    left_out: dict[str, str] = field(default_factory=dict)  # with the reason
    stored_fields = ("numbers", "fill", "flagged", "categories", "centre", "factor", "left_out")

    @classmethod
    def learn(
        cls,
        table: Table,
        standardize: bool | str,
        file_rows: int,
        forced: frozenset[str] = frozenset(),
    ) -> "Encoder":
        """`table` holds the training rows in file order. No `forced` column is taken for an id."""
        X = table.numbers
        low, high = np.fmin.reduce(X, axis=0), np.fmax.reduce(X, axis=0)
        gaps = np.isnan(X.sum(axis=0))
        useful = varying(low, high) | (gaps & ~np.isnan(low))
        left_out = {table.names[j]: "constant" for j in np.flatnonzero(~useful)}
        # An id is whole, and has about as many values as there are rows.
        for j in np.flatnonzero((high - low >= len(X) / 2) & (X[:50] % 1 == 0).all(axis=0)):
            if table.names[j] not in forced and _is_id(table.names[j], X[:, j], file_rows):
                left_out[table.names[j]], useful[j] = "an id or row number", False
        used = np.flatnonzero(useful)

        categories = {}
        for name, labels in table.categories.items():
            distinct = np.count_nonzero(labels.counts())
            filled = np.count_nonzero(labels.coded_as([""]))
            if distinct < 2:
                left_out[name] = "constant"
            elif name not in forced and distinct > max(filled / 2, min(10, 0.9 * len(labels))):
                left_out[name] = "an id, a date or free text"
            else:
                categories[name] = _commonest(labels)
        if not len(used) and not categories:
            reasons = listing(f"{name} ({why})" for name, why in left_out.items())
            raise NSVNError(f"no column is left to learn from: {reasons or 'all are ignored'}")

        sample = X[thinning(len(X), 10_000)][:, used]
        fill = np.sort(sample, axis=0)[(~np.isnan(sample)).sum(axis=0) // 2, np.arange(len(used))]
        fill = np.where(np.isnan(fill), low[used], fill)
        names = [table.names[j] for j in used]
        encoder = cls(names, fill, np.flatnonzero(gaps[used]), categories, left_out=left_out)
        with at("with a column for each category"):
            within("columns", encoder.width)
            within("cells", encoder.width * len(table))
        return encoder._standardizing(encoder(table), standardize) if standardize else encoder

    @property
    def width(self) -> int:
        return len(self.numbers) + len(self.flagged) + sum(map(len, self.categories.values()))

    @cached_property
    def codes(self) -> dict[str, dict[str, int]]:
        """For each column of categories, the position of every spelling that it knows."""
        return {name: _spellings(values) for name, values in self.categories.items()}

    def __call__(self, table: Table) -> Array:
        X = np.zeros((len(table), self.width))
        numbers = X[:, : len(self.numbers)]
        numbers[:] = self._numbers(table)
        gaps = np.isnan(numbers)
        start = len(self.numbers) + len(self.flagged)
        if gaps.any():
            if (refused := gaps.any(axis=0) & np.isnan(self.fill)).any():
                name = self.numbers[refused.argmax()]
                raise NSVNError(f"column {name!r} has a missing value, and the model has no fill")
            X[:, len(self.numbers) : start] = gaps[:, self.flagged]
            np.copyto(numbers, self.fill, where=gaps)
        for name, values in self.categories.items():
            codes = table.categories[name].coded_as(self.codes[name])
            X[np.flatnonzero(codes >= 0), start + codes[codes >= 0]] = 1
            start += len(values)
        if self.centre is not None and self.factor is not None:
            X -= self.centre
            X *= self.factor
        return X

    def surprises(self, table: Table) -> Counter[tuple[str, str]]:
        """How many cells of each column are "empty", or "unseen" in training."""
        gaps = np.isnan(self._numbers(table)).sum(axis=0)
        found = Counter({("empty", name): int(n) for name, n in zip(self.numbers, gaps)})
        for name, values in self.codes.items():
            empty = table.categories[name].coded_as([""]) == 0
            found["empty", name] = int(empty.sum())
            found["unseen", name] = int(
                ((table.categories[name].coded_as(values) < 0) & ~empty).sum()
            )
        return +found

    def describe(self) -> list[str]:
        """How each column was read."""
        lines = [f"numbers ({len(self.numbers)}): {listing(self.numbers, 30)}"] * bool(self.numbers)
        if len(self.flagged):
            gapped = listing((self.numbers[j] for j in self.flagged), 30)
            lines.append(f"with gaps, filled by the median and flagged: {gapped}")
        if self.categories:
            sizes = (f"{name} ({len(values)})" for name, values in self.categories.items())
            lines.append(f"categories ({len(self.categories)}): {listing(sizes, 30)}")
        for why in dict.fromkeys(self.left_out.values()):
            names = [name for name, own in self.left_out.items() if own == why]
            lines.append(f"left out as {why}: {listing(names, 30)}")
        return lines

    def _numbers(self, table: Table) -> Array:
        if table.names == self.numbers:
            return table.numbers
        position = {name: j for j, name in enumerate(table.names)}
        return table.numbers[:, [position[name] for name in self.numbers]]

    def _standardizing(self, X: Array, how: bool | str) -> "Encoder":
        low, high = X.min(axis=0), X.max(axis=0)
        if how == "range":
            centre, spread = (low + high) / 2, (high - low) / 2
        else:
            centre, spread = X.mean(axis=0), X.std(axis=0)
        usable = varying(low, high) & (spread > 0)
        return replace(self, centre=centre, factor=1 / np.where(usable, spread, np.inf))


def _is_id(name: str, values: Array, file_rows: int) -> bool:
    distinct = len(np.unique(values)) / len(values)
    if not (values % 1 == 0).all() or len(values) < 10:
        return False
    span, steps = np.ptp(values) + 1, np.diff(values)
    # The bound on the span keeps sorted timestamps, which are a measurement.
    counting = span <= 1.05 * file_rows or (
        span <= 10 * file_rows and abs(np.sign(steps).mean()) > 0.95
    )
    return bool(distinct > (0.5 if _ID_NAME.search(name) else 0.9 if counting else 1))


def _spellings(values: list[str]) -> dict[str, int]:
    """With the forms that a program may save a value in, as Excel turns true into TRUE."""
    guesses: dict[str, set[int]] = {}
    for code, value in enumerate(values):
        forms = value.upper(), value.lower(), value.capitalize(), value or "?"
        for form in (*forms, normalize("NFC", value), normalize("NFD", value)):
            guesses.setdefault(form, set()).add(code)
    sure = {form: min(codes) for form, codes in guesses.items() if len(codes) == 1}
    return sure | {value: code for code, value in enumerate(values)}


def _commonest(labels: Labels) -> list[str]:
    labels = labels.sorted()
    kept = np.argsort(-labels.counts(), kind="stable")[:MAX_CATEGORIES]
    return [labels.values[code] for code in np.sort(kept)]
