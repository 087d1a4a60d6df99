"""From raw cells to numbers or categories, with nothing misread in silence."""

import re
from collections.abc import Mapping

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from nsvn_cli.datasets.sheet import Block, to_arrow, to_numpy
from nsvn_cli.datasets.table import Kind, Labels, ReadOptions
from nsvn_cli.errors import NSVNError
from nsvn_cli.tasks import Array

#: Among numbers, these cells are missing. Among text only "" and "?" are: "NA" may be a country.
MISSING = frozenset(
    [
        "",
        "?",
        "NA",
        "na",
        "N/A",
        "n/a",
        "N/a",
        "n.a.",
        "NaN",
        "nan",
        "NAN",
        "NULL",
        "null",
        "Null",
        "None",
        "none",
        "<NA>",
        "#N/A",
        "-",
        "--",
        "–",
        "—",
        ".",
    ]
)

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


def to_text(cells: "pa.ChunkedArray | Array") -> pa.ChunkedArray:
    """Cells as typed, or as they would be typed, with "" for a null."""
    if isinstance(cells, np.ndarray):
        cells = pa.chunked_array([pa.array(cells, from_pandas=True)])
    text = cells.cast(pa.string())
    if cells.type == pa.bool_():
        text = pc.utf8_capitalize(text)
    return pc.coalesce(text, to_arrow([""])[0]) if text.null_count else text


def to_labels(cells: "pa.ChunkedArray | Array") -> Labels:
    raw = to_text(cells).combine_chunks().dictionary_encode()
    clean = pc.utf8_trim_whitespace(raw.dictionary)
    clean = pc.replace_substring_regex(clean, r"^\?$", "").dictionary_encode()
    return Labels(to_numpy(clean.indices)[to_numpy(raw.indices)], clean.dictionary.to_pylist())


class NumberReader:
    """Reads one file's numbers. It keeps the decimal mark, which one column can tell another."""

    def __init__(self, options: ReadOptions, semicolons: bool = False) -> None:
        self.mark: str | None = options.decimal
        self.fixed, self.semicolons = options.decimal is not None, semicolons
        self.missing = to_arrow([*MISSING, *options.missing])
        self.own_missing = bool(options.missing)

    def read(
        self, block: Block, kinds: Mapping[str, Kind | None], rows_before: int = 0
    ) -> dict[str, Array]:
        """Those of the columns in `kinds` that hold numbers. One of kind "number" has to."""
        numbers, marked = {}, {}
        for name in kinds:
            if (values := self._plain(block[name])) is not None:
                numbers[name] = values
            elif column := self._marked(name, block[name], kinds[name], rows_before):
                marked[name] = column
        if self.semicolons or self.mark == "," or any(c.mark == "," for c in marked.values()):
            for name in [name for name in numbers if _may_be_grouped(block[name])]:
                if column := self._marked(name, block[name], "number", rows_before):
                    marked[name] = column
                    del numbers[name]
        if not self.fixed:
            marks = {column.mark for column in marked.values() if column.mark}
            if marked and any((values % 1 > 0).any() for values in numbers.values()):
                marks.add(".")
            self.mark = marks.pop() if len(marks) == 1 else None if marks else self.mark
        numbers |= {name: column.values(self.mark, self.fixed) for name, column in marked.items()}
        for name, values in numbers.items():
            if np.isinf(values).any():
                row = rows_before + np.isinf(values).argmax() + 1
                raise NSVNError(f"column {name!r}, data row {row}: the number is infinite")
        return {name: numbers[name] for name in kinds if name in numbers}

    def _plain(self, cells: "pa.ChunkedArray | Array") -> Array | None:
        """The fast way, for cells that are bare numbers or missing."""
        if isinstance(cells, np.ndarray):
            return cells
        if not _is_text(cells):
            if pa.types.is_temporal(cells.type):
                return None
            return _scatter(cells.cast(pa.float64(), safe=False), cells.is_null())
        if not self.own_missing and (values := _cast(cells)) is not None:
            return _scatter(values, values.is_null())
        for part in (cells[:100], cells):
            text = pc.utf8_trim_whitespace(to_text(part))
            absent = pc.is_in(text, self.missing)
            if (values := _cast(text.filter(pc.invert(absent)))) is None:
                return None
        return _scatter(values, absent)

    def _marked(
        self, name: str, cells: pa.ChunkedArray, kind: Kind | None, rows_before: int
    ) -> "_Marked | None":
        """The slow way. None for a column of text."""
        coded = to_text(cells).combine_chunks().dictionary_encode()
        codes, typed = to_numpy(coded.indices), pc.utf8_trim_whitespace(coded.dictionary)
        column = _Marked(name, codes, typed, to_numpy(pc.is_in(typed, self.missing)), rows_before)
        numeric = column.fits["."] | column.fits[","]
        other = ~numeric & ~column.absent
        if not other.any():
            return column
        counts = np.bincount(codes)
        mostly_numbers = counts[numeric].sum() > counts[other].sum() or numeric.sum() > max(
            10, 5 * other.sum()
        )
        mixed_codes = other.sum() > 10 and counts[other].sum() > 0.1 * len(codes)
        units = (other & _matches(typed, _WITH_UNIT)).sum() > max(10, 0.8 * other.sum())
        if kind == "number" or units or (mostly_numbers and not mixed_codes):
            mend = "" if kind == "number" else f", or set 'columns.{name}' to category"
            raise column.error(other, f"is not a number. Mend it, list it under 'missing'{mend}")
        return None


class _Marked:
    """A column's distinct cells, which may have decimal commas, groups of digits or a % sign."""

    def __init__(
        self, name: str, codes: Array, typed: pa.Array, absent: Array, before: int
    ) -> None:
        self.name, self.codes, self.typed, self.absent, self.before = (
            name,
            codes,
            typed,
            absent,
            before,
        )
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
        present = pc.match_substring_regex(self.bare, _WITH[mark])
        values = _scatter(text.filter(present).cast(pa.float64()), pc.invert(present))
        values[self.absent] = np.nan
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


def _cast(text: pa.ChunkedArray) -> "pa.ChunkedArray | None":
    try:
        to_text(text[:100]).cast(pa.float64())  # a failure is slow, so let it come early
        return to_text(text).cast(pa.float64())
    except pa.ArrowInvalid:
        return None


def _scatter(present: "pa.Array | pa.ChunkedArray", absent: "pa.Array | pa.ChunkedArray") -> Array:
    if not pc.any(absent).as_py():
        return to_numpy(present).astype(float, copy=False)
    values = np.full(len(absent), np.nan)
    values[~to_numpy(absent)] = to_numpy(present.drop_null())
    return values


def _matches(cells: "pa.Array | pa.ChunkedArray", pattern: str) -> Array:
    return to_numpy(pc.match_substring_regex(cells, pattern))
