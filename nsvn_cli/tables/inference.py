"""From the raw cells of training data to a description of each column."""

import re
from collections import Counter
from collections.abc import Collection

import numpy as np

from nsvn_cli.arrays import Array, thinning
from nsvn_cli.errors import NSVNError, listing
from nsvn_cli.tables import dates, labels, numbers
from nsvn_cli.tables.cells import Block, Cell, Unusable, as_text, distinct, height
from nsvn_cli.tables.columns import Category, Column, Date, Number
from nsvn_cli.tables.conventions import TELLING_ROWS, refuse_doubtful_points, settled
from nsvn_cli.tables.raw import RawTable, ReadOptions
from nsvn_cli.tables.selection import FREE_TEXT
from nsvn_cli.tables.table import Table
from nsvn_cli.tables.threads import each

_WITH_UNIT = re.compile(r"[<>~]?[+-]?[\d.,]+ ?[a-zµ°][a-zA-Z/²³]{0,4}")
_MOST_MERGED = 5000  # more distinct values than this are ids or free text

Described = tuple[Column, Array]


class Inference:
    """One file's columns, which tell each other the decimal mark, the date order and the gaps."""

    def __init__(
        self, raw: RawTable, block: Block, options: ReadOptions, kinds: dict[str, str]
    ) -> None:
        """`block` holds all the rows. `kinds` are the user's, by column."""
        self.raw, self.block, self.options, self.kinds = raw, block, options, kinds
        self.missing = tuple(options.missing)
        self.left_out = raw.unusable | {
            name: "ignored" for name in kinds if kinds[name] == "ignore"
        }
        self.shown_gaps: set[str] = set()  # such as R's NA, seen among numbers
        self.notes: list[str] = []
        self._coded: dict[str, tuple[Array, list[Cell]]] = {}
        self._waiting: dict[str, str] = {}  # the kinds of the columns that were not plain
        self._telling = {name: cells[:TELLING_ROWS] for name, cells in block.items()}
        maybe = [
            name
            for name in block
            if name not in self.left_out and self.kind(name) in (None, "number")
        ]
        guesses = settled([Number(name, self.missing) for name in maybe], self._telling, options)
        self._numbers = {column.name: column for column in guesses}

    def kind(self, name: str) -> str | None:
        """As the user or the format declares it."""
        return self.kinds.get(name) or getattr(self.raw.declared.get(name), "kind", None)

    def inputs(self, names: list[str]) -> Table:
        names = [name for name in names if name not in self.left_out]
        # Numbers come first, since they show how the file writes a gap.
        found = dict(zip(names, each(self._plain_or_number, names, height(self.block))))
        dated = [self._date(name) for name in names if self._waiting.get(name) == "date"]
        spelled = {column.name: self.coded(column.name)[1] for column in dated}
        for column in settled(dated, spelled, self.options):
            found[column.name] = column, self._strictly(column)
        found |= {n: self.category(n) for n in names if self._waiting.get(n) == "category"}

        described = [own for own in found.values() if own]
        values = np.empty((len(described), height(self.block)))
        each(lambda pair: np.copyto(pair[0], pair[1][1]), zip(values, described), values.shape[1])
        return Table([column for column, _ in described], values.T)

    def coded(self, name: str) -> tuple[Array, list[Cell]]:
        if name not in self._coded:
            self._coded[name] = distinct(self.block[name])
        return self._coded[name]

    def number(self, name: str, plain_only: bool = False) -> Described | None:
        column = self._numbers.get(name) or Number(name, self.missing, decimal=self.options.decimal)
        cells = self.block[name]
        values = column.read_plain(cells) if plain_only else self._strictly(column)
        if values is None:
            return None
        refuse_doubtful_points(column, self._telling[name], self.raw.localised)
        if len(gaps := np.flatnonzero(np.isnan(values))) and len(gaps) < len(values):
            near = distinct(cells[gaps[0] : gaps[0] + 100])[1]
            self.shown_gaps |= numbers.PROGRAM_GAPS.intersection(near)
        return column, values

    def category(self, name: str, missing: Collection[str] | None = None) -> tuple[Category, Array]:
        if missing is None:
            missing = [*self.missing, *(() if name in self.kinds else sorted(self.shown_gaps))]
        column, (codes, cells) = Category(name, tuple(dict.fromkeys(missing))), self.coded(name)
        texts = ["" if column.is_gap(text) else text for text in map(as_text, cells)]
        if len(texts) <= _MOST_MERGED:
            counts: Counter[str] = Counter()
            for text, count in zip(texts, np.bincount(codes).tolist()):
                counts[text] += count
            same = labels.merged(counts)
            if changed := [f"{old} as {new}" for old, new in same.items() if old != new]:
                self.notes.append(f"in {name}, read {listing(changed, 4)}")
            texts = [same[text] for text in texts]
        position = {text: code for code, text in enumerate(labels.in_order(set(texts)))}
        return column.extended(position), np.array([position[text] for text in texts])[codes]

    def _plain_or_number(self, name: str) -> Described | None:
        kind, cells = self.kind(name), self.block[name]
        plain = self.number(name, plain_only=True) if kind in (None, "number") else None
        if plain and (kind or not np.isnan(plain[1]).all()):
            return plain
        if kind in (None, "date") and (values := self._date(name).read_plain(cells)) is not None:
            return self._date(name), values
        try:
            if kind is None and len(cells) > TELLING_ROWS and self._all_differ(name):
                raise Unusable(FREE_TEXT)
            coded = self.coded(name)
        except Unusable as error:
            self.left_out[name] = str(error)
            return None
        kind = self._waiting[name] = kind or kind_of(*coded, self.missing)
        return self.number(name) if kind == "number" else None

    def _all_differ(self, name: str) -> bool:
        """Judging by the first rows spares a million ids the trip through Python."""
        codes, cells = distinct(self._telling[name])
        return len(cells) > 0.9 * len(codes) and kind_of(codes, cells, self.missing) == "category"

    def _date(self, name: str) -> Date:
        return Date(
            name, self.missing, dayfirst=getattr(self.raw.declared.get(name), "dayfirst", None)
        )

    def _strictly(self, column: Column) -> Array:
        try:
            return column.read_distinct(*self.coded(column.name))
        except NSVNError as error:
            if str(error).endswith("'missing'"):
                raise NSVNError(f"{error}, or set 'columns.{column.name}' to category") from None
            raise


def kind_of(codes: Array, cells: list[Cell], missing: Collection[str]) -> str:
    """A column of mostly numbers or dates is of that kind, and its other cells are errors."""
    some = thinning(len(cells), 2000)
    counts = np.bincount(codes, minlength=len(cells))[some]
    filled = [
        (c, n)
        for c, n in zip(cells[some], counts)
        if c not in numbers.GAPS and as_text(c) not in missing
    ]
    texts, counts = [as_text(cell) for cell, _ in filled], np.array([n for _, n in filled])
    numeric = np.array([bool(numbers.readings(text)) for text in texts], bool)
    if not texts or (labels.is_boolean(texts) and not numeric.all()):
        return "category"
    if numeric.all():
        return "number"
    dated = np.array([bool(dates.readings(text)) for text in texts], bool) & ~numeric
    if counts[dated].sum() > counts.sum() / 2 and dated.mean() > 0.9:
        return "date"

    others = [text for text, number in zip(texts, numeric) if not number]
    mostly = counts[numeric].sum() > counts.sum() / 2 or numeric.sum() > max(10, 5 * len(others))
    mixed_codes = len(others) > 10 and counts[~numeric].sum() > 0.1 * counts.sum()
    units = sum(bool(_WITH_UNIT.fullmatch(text)) for text in others) > max(10, 0.8 * len(others))
    return "number" if units or (mostly and not mixed_codes) else "category"
