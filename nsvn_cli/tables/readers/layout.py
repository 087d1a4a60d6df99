"""The layout of delimited text, from its first lines: the delimiter, any title, the header."""

import csv
import io
import re
from collections import Counter
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import islice

from nsvn_cli.errors import NSVNError
from nsvn_cli.tables import dates
from nsvn_cli.tables.limits import within
from nsvn_cli.tables.numbers import GAPS, readings
from nsvn_cli.tables.raw import ReadOptions
from nsvn_cli.tables.readers.text import head

# In order of preference: a file with decimal commas also splits evenly at its commas.
DELIMITERS = ("\t", ";", "|", ",", " ")
_WORDS = {"tab": "\t", "\\t": "\t", "space": " "}
SAMPLE_ROWS = 120


@dataclass(frozen=True)
class Layout:
    delimiter: str
    skip: int  # lines before the data
    names: list[str]
    named: bool
    width: int  # cells in a row: one more than the names if rows end in a delimiter
    sample: list[tuple[str, ...]]  # the first cells of each column

    @cached_property
    def repetitive(self) -> list[bool]:
        """The columns of words that recur, which are cheaper to hold coded."""
        found = [2 * len(set(own)) < len(own) and not readings(max(own)) for own in self.sample]
        return found or [False] * self.width

    def resembles(self, column: int, cell: str) -> bool:
        known = self.sample[column] if self.sample else ()
        return cell in known or (_looks_numeric(cell) and any(map(_looks_numeric, known)))


def tidy(data: bytes, delimiter: str) -> bytes:
    """Drop the spaces that are not part of a cell, but would be taken for one or hide a quote."""
    if delimiter == " ":
        data = data.replace(b"\t", b" ")
        while b"  " in data:
            data = data.replace(b"  ", b" ")
        return data.replace(b" \n", b"\n").replace(b"\n ", b"\n").removeprefix(b" ")
    if b'"' in data and b' "' in data:
        return re.sub(rf'(?m)(^|{re.escape(delimiter)}) +"(?!")'.encode(), rb'\1"', data)
    return data


def find_layout(data: bytes, options: ReadOptions, expected: Collection[str]) -> Layout:
    """`expected` are column names that, if a row holds one, mark it as the header."""
    start = head(data, SAMPLE_ROWS if len(head(data, 20)) < 2**18 else 20)
    if b'"' in start:  # a row may have many lines
        start = head(data, max(data.count(b"\n", 0, 2**18), start.count(b"\n")))
    if options.delimiter is None:
        candidates: Collection[str] = [d for d in DELIMITERS if d.encode() in start] or [","]
    else:
        candidates = [_WORDS.get(options.delimiter, options.delimiter)]
    splits = {delimiter: _split(start, delimiter) for delimiter in candidates}
    evenness = {
        delimiter: _evenness([row for _, _, row in rows]) for delimiter, rows in splits.items()
    }
    # Spaces also stand inside cells, so they delimit only where nothing else comes close.
    if any(share > 0.5 for delimiter, share in evenness.items() if delimiter != " "):
        evenness.pop(" ", None)
    best = max(evenness.values())
    delimiter = next(d for d, share in evenness.items() if share >= best - 0.05)
    if not best and options.delimiter is None:  # one column
        delimiter, splits["\x1f"] = "\x1f", _split(start, "\x1f")
    rows = splits[delimiter]
    if not rows:
        raise NSVNError("the file is empty")

    cells = [row for _, _, row in rows]
    first, names, named = find_header(cells, options.header, expected)
    body = cells[first + named :]
    width = _usual_width(body or cells[first:])
    sample = list(zip(*(row for row in body if len(row) == width)))
    return Layout(
        delimiter, rows[first][1] if named else rows[first][0], names, named, width, sample
    )


def find_header(
    rows: list[list[str]], header: bool | None, expected: Collection[str]
) -> tuple[int, list[str], bool]:
    """The first row after any title, the columns' names, and whether that row gave them."""
    width = _usual_width(rows)
    within("columns", width - 1)
    first = 0
    while first < len(rows) - 1 and _is_title(rows[first], width):
        first += 1
    named = _is_header(rows[first], rows[first + 1 :], set(expected)) if header is None else header
    if not named:  # without a header below it, a row of full width is data
        first = next(i for i, row in enumerate(rows) if i == first or len(row) == width)
    body = rows[first + named :]
    width = _usual_width(body or rows[first:])

    names = _trimmed(rows[first]) if named else []
    filled = max((len(_trimmed(row)) for row in body if len(row) == width), default=0)
    if named and len(rows[first]) == width - 1 and filled == width:
        names = ["", *names]  # R writes no name above its row names
    count = max(len(names), filled) if named or len(body) > 20 else max(filled, width - 1)
    if len(names) > width:
        raise NSVNError(f"the header has {len(names)} names, but the rows have {width} cells")
    names += [""] * (count - len(names))
    return (
        first,
        [own or (f"column {i}" if named else str(i)) for i, own in enumerate(names, 1)],
        named,
    )


def _split(data: bytes, delimiter: str) -> list[tuple[int, int, list[str]]]:
    """The first rows that are not blank, each with the number of lines before it and through it."""
    if len(delimiter) != 1 or not delimiter.isascii() or delimiter in '"\r\n\0':
        raise NSVNError(f"a delimiter is one character, 'tab' or 'space', not {delimiter!r}")
    reader = csv.reader(io.StringIO(tidy(data, delimiter).decode()), delimiter=delimiter)
    rows: list[tuple[int, int, list[str]]] = []
    before = 0
    with suppress(csv.Error):  # a cell of more than 128 kB: the rows before it are the sample
        for row in islice(reader, 10 * SAMPLE_ROWS):
            if any(cells := [cell.strip() for cell in row]):
                rows.append((before, reader.line_num, cells))
            before = reader.line_num
            if len(rows) == SAMPLE_ROWS:
                break
    # The sample's end may have cut the last row, or a stray quote may have run it on.
    return rows[:-1] if rows[1:] and rows[-1][1] - rows[-1][0] > 1 else rows


def _usual_width(rows: list[list[str]]) -> int:
    return Counter(map(len, reversed(rows))).most_common(1)[0][0]  # a tie goes to the later rows


def _evenness(rows: list[list[str]]) -> float:
    """The share of rows that split into the usual number of cells, or 0 if that is one."""
    if not rows or (width := _usual_width(rows)) == 1:
        return 0
    return sum(len(row) == width for row in rows) / len(rows)


def _trimmed(row: list[str]) -> list[str]:
    return row[: next((len(row) - i for i, cell in enumerate(reversed(row)) if cell), 0)]


def _looks_numeric(cell: str) -> bool:
    return bool(readings(cell) or dates.readings(cell))


def _is_title(row: list[str], width: int) -> bool:
    cells = len(_trimmed(row))
    short = cells == 1 < width or cells <= width / 2 < width - 1
    return (short or (row[0].startswith("#") and len(row) != width)) and not _looks_numeric(row[0])


def _is_header(first: list[str], body: list[list[str]], expected: Collection[str]) -> bool:
    over_numbers, over_text, labels = [], [], []
    recurs = False  # whether a word of the first row stands again below it, as data would
    for i, top in enumerate(first):
        under = [row[i] for row in body if i < len(row) and row[i] not in GAPS]
        if top in expected and not _looks_numeric(top) and top not in under:
            return True
        if top in GAPS:
            continue
        if 2 * sum(map(_looks_numeric, under[:9])) > len(under[:9]):
            over_numbers.append(top)
        else:
            over_text.append(top)
            recurs |= top in under
            labels += [top] * (len(under) > 10 * len(set(under)))
    words = [top for top in over_numbers if not _looks_numeric(top)]
    numbers = [top for top in over_numbers if _looks_numeric(top)]
    if not over_numbers:
        return not recurs and not any(map(_looks_numeric, over_text))
    if not numbers or recurs:
        return not numbers
    if len(words) >= len(numbers):
        return True
    # Years, or the 0, 1, 2 that pandas gives to unnamed columns.
    start = int(numbers[0]) if numbers[0].isdecimal() and len(numbers[0]) < 9 else 0
    counting = numbers == [str(start + i) for i in range(len(numbers))]
    if counting and (words or labels or (start == 0 and len(numbers) > 3)):
        return True
    if words or labels:
        raise NSVNError(
            f"the first row could be a header or data: it has numbers, but also "
            f"{(words + labels)[0]!r}, unlike the rows below. Set 'header' to true or false"
        )
    return False
