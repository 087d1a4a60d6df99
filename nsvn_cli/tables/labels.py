"""From raw cells to text, as it was typed."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from nsvn_cli.arrays import Array
from nsvn_cli.tables.raw import to_arrow, to_numpy
from nsvn_cli.tables.table import Labels

CODED = pa.dictionary(pa.int32(), pa.string())


def to_text(cells: "pa.ChunkedArray | Array") -> pa.ChunkedArray:
    """Cells as typed, or as they would be typed, with "" for a null."""
    if isinstance(cells, np.ndarray):
        cells = pa.chunked_array([pa.array(cells, from_pandas=True)])
    text = cells.cast(pa.string())
    if cells.type == pa.bool_():
        text = pc.utf8_capitalize(text)
    return pc.coalesce(text, to_arrow([""])[0]) if text.null_count else text


def to_labels(cells: "pa.ChunkedArray | Array") -> Labels:
    codes, typed = distinct(cells)
    clean = pc.replace_substring_regex(typed, r"^\?$", "").dictionary_encode()
    if len(clean.dictionary) < len(typed):
        codes = to_numpy(clean.indices)[codes]
    return Labels(codes, clean.dictionary.to_pylist())


def distinct(cells: "pa.ChunkedArray | Array") -> tuple[Array, pa.Array]:
    """Each cell's code, and the text of each code without its spaces."""
    if not (isinstance(cells, pa.ChunkedArray) and cells.type == CODED and not cells.null_count):
        cells = to_text(cells).dictionary_encode()
    coded = cells.combine_chunks()
    return to_numpy(coded.indices), pc.utf8_trim_whitespace(coded.dictionary)
