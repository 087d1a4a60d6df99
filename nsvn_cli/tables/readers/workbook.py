"""Excel and OpenDocument workbooks. A cell keeps its type, and only text is ever parsed."""

import re
import zipfile
from collections.abc import Collection, Iterator
from typing import Any

from nsvn_cli.errors import NSVNError, unknown
from nsvn_cli.tables.cells import as_text, column_of, scalar
from nsvn_cli.tables.raw import RawTable, ReadOptions
from nsvn_cli.tables.readers.layout import SAMPLE_ROWS, find_header

# A formula with no value beside it. One whose saved value is empty text has the type "str".
_UNCACHED = re.compile(
    rb'<c r="([A-Z]+)(\d+)"(?![^>]*t="str")[^>]*><f[^>]*(?:/>|>[^<]*</f>)(?:<v ?/>|<v></v>)?</c>'
)


def read_workbook(stream: Any, options: ReadOptions, expected: Collection[str]) -> RawTable:
    rows = _sheet(stream, options.sheet).to_python(skip_empty_area=False)
    filled = [number for number, row in enumerate(rows) if any(cell != "" for cell in row)]
    if not filled:
        raise NSVNError("the file is empty")
    left = min(next(j for j, cell in enumerate(rows[n]) if cell != "") for n in filled)
    sample = [[as_text(scalar(cell)) for cell in rows[n][left:]] for n in filled[:SAMPLE_ROWS]]
    first, names, named = find_header(sample, options.header, expected)
    body = rows[filled[first] + named : filled[-1] + 1]

    columns = list(zip(*body))[left:]
    for extra in columns[len(names) :]:
        if stray := [cell for cell in extra if cell != ""]:
            raise NSVNError(f"the cell {stray[0]!r} lies beyond the last column")
    block = {name: _column(cells) for name, cells in zip(names, columns)}
    why = "made of formulas whose values were not saved (open the workbook and save it)"
    unusable = {
        names[j - left]: why
        for i, j in _uncached(stream)
        if filled[first] <= i <= filled[-1] and 0 <= j - left < len(names) and rows[i][j] == ""
    }
    return RawTable(
        names, [block] * bool(body), named, unusable=unusable, typed=True, localised=True
    )


def _sheet(stream: Any, name: str | None) -> Any:
    from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

    try:
        book = CalamineWorkbook.from_filelike(stream)
        if name is not None and name not in book.sheet_names:
            raise unknown("sheet", name, book.sheet_names)
        visible = [s.name for s in book.sheets_metadata if s.visible == SheetVisibleEnum.Visible]
        names = [name] if name else visible or book.sheet_names
        sheets = {name: book.get_sheet_by_name(name, load_merged_cells=False) for name in names}
    except CalamineError as error:
        raise NSVNError(f"this is not a workbook that can be read ({error})") from error
    tables = [name for name, sheet in sheets.items() if sheet.height > 1 and sheet.width > 1]
    if len(tables) > 1:
        raise NSVNError(f"several sheets hold tables. Set 'sheet' to one of: {', '.join(tables)}")
    return sheets[(tables or names)[0]]


def _column(cells: tuple[Any, ...]) -> Any:
    """A workbook has only floats, so whole ones are taken for the integers that were typed."""
    own = [None if cell == "" else cell for cell in cells]
    if all(cell % 1 == 0 for cell in own if type(cell) is float):
        own = [int(cell) if type(cell) is float else cell for cell in own]
    return column_of(own)


def _uncached(stream: Any) -> Iterator[tuple[int, int]]:
    """The row and the column of each such formula, on any sheet."""
    if zipfile.is_zipfile(stream):
        archive = zipfile.ZipFile(stream)
        for name in filter(re.compile(r"xl/worksheets/[^/]+\.xml").fullmatch, archive.namelist()):
            if b"<f" in (xml := archive.read(name)):
                for letters, row in _UNCACHED.findall(xml):
                    column = sum(26**k * (c - 64) for k, c in enumerate(reversed(letters)))
                    yield int(row) - 1, column - 1
