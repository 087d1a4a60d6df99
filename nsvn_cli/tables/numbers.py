"""From raw cells to numbers, with nothing misread in silence."""

import re
from collections.abc import Mapping

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from nsvn_cli.arrays import Array
from nsvn_cli.errors import NSVNError
from nsvn_cli.tables.labels import distinct, to_text
from nsvn_cli.tables.raw import Block, height, to_arrow, to_numpy
from nsvn_cli.tables.table import Kind, ReadOptions, Table

#: Among numbers, these cells are missing. Among text only "" and "?" are: "NA" may be a country.
MISSING = frozenset([
    "", "?", "NA", "na", "N/A", "n/a", "N/a", "n.a.", "NaN", "nan", "NAN", "<NA>", "#N/A",
    "NULL", "null", "Null", "None", "none", "-", "--", "–", "—", ".",
])  # fmt: skip

_NAN = to_arrow(["nan"])[0]

_ORNAMENT = "[$€£¥\u00a0\u202f'’ ]"  # currency signs, and the marks that only ever group digits
# Rewritten in this order. Accounts write a negative number in brackets, or with the sign last.
_REWRITES = ((_ORNAMENT, ""), ("−", "-"), (r"^\((.*)\)$", r"-\1"), (r"^(.*\d)-$", r"-\1"))
_EXPONENT = r"([eE][+-]?\d+)?%?$"
_WITH = {
    ".": r"^[+-]?((\d+|[1-9]\d{0,2}(,\d{2})*(,\d{3})+)(\.\d*)?|\.\d+)" + _EXPONENT,
    ",": r"^[+-]?((\d+|[1-9]\d{0,2}(\.\d{3})+)(,\d*)?|,\d+)" + _EXPONENT,
}
_SPACED = r"\d[ \x{a0}\x{202f}](\d{1,2}|\d{4,})(\D|$)"  # "1 2" is not twelve
_WITH_UNIT = r"^[<>~]?[+-]?[\d.,]+ ?[a-zµ°][a-zA-Z/²³]{0,4}$"
_NUMERIC = re.compile(f"{_WITH['.']}|{_WITH[',']}|^[+-]?[iI]nf(inity)?$")


def looks_numeric(cell: str) -> bool:
    if _NUMERIC.match(cell):
        return True
    for pattern, replacement in _REWRITES:
        cell = re.sub(pattern, replacement, cell)
    return bool(_NUMERIC.match(cell))


class NumberReader:
    """Reads one file's numbers. It keeps the decimal mark, which one column can tell another."""

    def __init__(
        self, options: ReadOptions, semicolons: bool = False, trains: bool = False
    ) -> None:
        self.mark: str | None = options.decimal
        self.fixed, self.semicolons, self.trains = options.decimal is not None, semicolons, trains
        self.missing = to_arrow([*MISSING, *options.missing])

    def read(self, block: Block, kinds: Mapping[str, Kind | None], rows_before: int = 0) -> Table:
        """Those of the columns in `kinds` that hold numbers. One of kind "number" has to."""
        matrix = np.empty((len(kinds), height(block)))
        columns: dict[str, Array] = {}
        marked = {}
        for name, kind in kinds.items():
            values = matrix[len(columns)]
            if self._plain(block[name], values):
                columns[name] = values
            elif column := self._marked(name, block[name], kind, rows_before):
                columns[name], marked[name] = values, column
        if self.semicolons or self.mark == "," or any(c.mark == "," for c in marked.values()):
            for name in [name for name in columns if name not in marked]:
                if _may_be_grouped(block[name]) and (
                    column := self._marked(name, block[name], "number", rows_before)
                ):
                    marked[name] = column
        if marked and not self.fixed:
            marks = {column.mark for column in marked.values() if column.mark}
            if any((v % 1 > 0).any() for name, v in columns.items() if name not in marked):
                marks.add(".")
            self.mark = marks.pop() if len(marks) == 1 else None if marks else self.mark
        for name, values in columns.items():
            if name in marked:
                values[:] = marked[name].values(self.mark, self.fixed)
            if np.isinf(values).any():
                row = rows_before + np.isinf(values).argmax() + 1
                raise NSVNError(f"column {name!r}, data row {row}: the number is infinite")
        return Table(list(columns), matrix[: len(columns)].T)

    def _plain(self, cells: "pa.ChunkedArray | Array", out: Array) -> bool:
        """The fast way, if every cell is a bare number or missing."""
        if isinstance(cells, np.ndarray):
            out[:] = cells
            return True
        if pa.types.is_temporal(cells.type):
            return False
        if _is_text(cells):
            try:
                for part in (cells[:100], cells):  # a failure is slow, so let it come early
                    text = pc.utf8_trim_whitespace(to_text(part))
                    numbers = _as_numbers(text, pc.is_in(text, self.missing))
            except pa.ArrowInvalid:
                return False
        else:
            numbers = cells.cast(pa.float64(), safe=False)
            numbers = pc.coalesce(numbers, _NAN.cast(pa.float64())) if cells.null_count else numbers
        to_numpy(numbers, out)
        return True

    def _marked(
        self, name: str, cells: pa.ChunkedArray, kind: Kind | None, rows_before: int
    ) -> "_Marked | None":
        """The slow way. None for a column of text."""
        codes, typed = distinct(cells)
        column = _Marked(name, codes, typed, pc.is_in(typed, self.missing), rows_before)
        numeric = column.fits["."] | column.fits[","]
        other = ~numeric & ~column.absent
        if not other.any():
            return column
        if kind is None and not _matches(typed, r"\d").any():
            return None
        counts = np.bincount(codes, minlength=len(typed))
        mostly_numbers = counts[numeric].sum() > counts[other].sum() or numeric.sum() > max(
            10, 5 * other.sum()
        )
        mixed_codes = other.sum() > 10 and counts[other].sum() > 0.1 * len(codes)
        units = (other & _matches(typed, _WITH_UNIT)).sum() > max(10, 0.8 * other.sum())
        if kind == "number" or units or (mostly_numbers and not mixed_codes):
            mend = f", or set 'columns.{name}' to category" * self.trains
            raise column.error(other, f"is not a number. Mend it, list it under 'missing'{mend}")
        return None


class _Marked:
    """A column's distinct cells, which may have decimal commas, groups of digits or a % sign."""

    def __init__(
        self, name: str, codes: Array, typed: pa.Array, is_absent: pa.Array, before: int
    ) -> None:
        self.name, self.codes, self.typed, self.before = name, codes, typed, before
        self.is_absent = is_absent
        self.absent = absent = to_numpy(is_absent)
        self.bare, usable = typed, ~absent
        if (usable & ~_matches(typed, r"^-?[\d.,]+$")).any():
            usable &= ~_matches(typed, _SPACED)
            for pattern, replacement in _REWRITES:
                self.bare = pc.replace_substring_regex(self.bare, pattern, replacement)
        self.fits = {mark: usable & _matches(self.bare, form) for mark, form in _WITH.items()}
        possible = [mark for mark, fits in self.fits.items() if (fits | absent).all()]
        self.mark = possible[0] if len(possible) == 1 else None

    def values(self, file_mark: str | None, fixed: bool) -> Array:
        mark = file_mark if fixed else self.mark or file_mark
        if mark is None and (doubtful := _matches(self.bare, "[.,]") & ~self.absent).any():
            if (self.fits["."] == self.fits[","]).all():
                raise self.error(doubtful, "can be read two ways. Set 'decimal' to '.' or ','")
            mark = "." if self.fits["."].sum() >= self.fits[","].sum() else ","
        mark = mark or "."
        if (wrong := ~self.fits[mark] & ~self.absent).any():
            raise self.error(wrong, f"is not a number with the decimal mark {mark!r}")
        text = pc.replace_substring_regex(self.bare, "[,%]" if mark == "." else "[.%]", "")
        text = pc.replace_substring(text, ",", ".")
        values = to_numpy(_as_numbers(text, self.is_absent))
        return np.where(_matches(self.bare, "%"), values / 100, values)[self.codes]

    def error(self, bad: Array, complaint: str) -> NSVNError:
        row = int(bad[self.codes].argmax())
        cell = self.typed[int(self.codes[row])].as_py()[:60]
        return NSVNError(
            f"column {self.name!r}, data row {self.before + row + 1}: {cell!r} {complaint}"
        )


def _is_text(cells: pa.ChunkedArray) -> bool:
    kind = cells.type
    numeric = pa.types.is_integer(kind) or pa.types.is_floating(kind) or pa.types.is_decimal(kind)
    return not (numeric or pa.types.is_temporal(kind))


def _may_be_grouped(cells: "pa.ChunkedArray | Array") -> bool:
    """Whether a column with points could also be one of decimal commas, as 1.250 could."""
    if isinstance(cells, np.ndarray) or not _is_text(cells):
        return False
    return all(
        not _matches(part, r"\.(\d{0,2}|\d{4,})(\D|$)|(^|\D)0?\.|\d{4}\.").any()
        for part in (to_text(cells[:100]), to_text(cells))
    ) and bool(_matches(to_text(cells), r"\d\.").any())


def _as_numbers(
    text: "pa.Array | pa.ChunkedArray", absent: "pa.Array | pa.ChunkedArray"
) -> pa.Array:
    return (pc.if_else(absent, _NAN, text) if pc.any(absent).as_py() else text).cast(pa.float64())


def _matches(cells: "pa.Array | pa.ChunkedArray", pattern: str) -> Array:
    return to_numpy(pc.match_substring_regex(cells, pattern))
