"""What `cells` does, for Arrow's arrays.

Arrow's own conversions import pandas wherever it is installed, which takes longer than all the rest
of `nsvn predict`. Those here go through the buffers.
"""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from nsvn_cli.arrays import Array

CODED = pa.dictionary(pa.int32(), pa.string())


def to_numpy(cells: "pa.Array | pa.ChunkedArray") -> Array:
    """For numbers or truth values, with no nulls."""
    if cells.type == pa.bool_():
        return to_numpy(cells.cast(pa.uint8())).view(bool)
    chunks = cells.chunks if isinstance(cells, pa.ChunkedArray) else [cells]
    parts = [np.from_dlpack(chunk) for chunk in chunks if len(chunk)]
    return np.concatenate(parts or [np.zeros(0, np.uint8)])


def to_arrow(texts: Iterable[str]) -> pa.Array:
    encoded = [text.encode() for text in texts]
    offsets = np.cumsum([0, *map(len, encoded)], dtype=np.int32)
    buffers = [None, pa.py_buffer(offsets), pa.py_buffer(b"".join(encoded))]
    return pa.Array.from_buffers(pa.string(), len(encoded), buffers)


_constant = cache(to_arrow)
_NAN = to_arrow(["nan"])[0]


def column_of(cells: pa.ChunkedArray) -> "pa.ChunkedArray | Array":
    """A typed column as text, coded text, numbers or truth values, or else as NumPy's."""
    kind = cells.type
    if pa.types.is_dictionary(kind):
        cells = column_of(cells.cast(kind.value_type))
        return cells.dictionary_encode() if _is_text(cells) else cells
    if pa.types.is_time(kind):
        return _counted(cells.cast(pa.time64("us"), safe=False), "M8[us]")
    if pa.types.is_duration(kind):
        return _counted(cells, f"m8[{kind.unit}]") / np.timedelta64(1, "s")
    if pa.types.is_temporal(kind) and not pa.types.is_interval(kind):
        return _counted(cells.cast(pa.timestamp("us"), safe=False), "M8[us]")
    if pa.types.is_decimal(kind) or kind == pa.float32():  # by the digits, so that 0.1 stays 0.1
        return cells.cast(pa.string()).cast(pa.float64())
    if pa.types.is_primitive(kind) and not pa.types.is_null(kind):
        return cells
    if not isinstance(kind, pa.BaseExtensionType):
        with suppress(pa.ArrowInvalid, pa.ArrowNotImplementedError):
            return cells.cast(pa.string())
    return np.fromiter(cells.to_pylist(), object, len(cells))


def distinct(cells: pa.ChunkedArray) -> tuple[Array, list]:
    coded = (cells if cells.type == CODED else cells.dictionary_encode()).combine_chunks()
    values, codes = coded.dictionary.to_pylist(), coded.indices
    if codes.null_count:
        codes = pc.coalesce(codes, to_arrow([str(len(values))])[0].cast(codes.type))
        values.append(None)
    return to_numpy(codes), values


def texts(cells: pa.ChunkedArray, pattern: str) -> Iterator[str]:
    for chunk in cells.chunks if _is_text(cells) else ():
        text = chunk.cast(pa.string())
        found = text.filter(pc.match_substring_regex(text, pattern))
        for start in range(0, len(found), 32):  # the caller seldom needs many
            yield from map(str.strip, found[start : start + 32].to_pylist())


def plain_numbers(
    cells: pa.ChunkedArray, decimal: str | None, gaps: frozenset[str]
) -> Array | None:
    if cells.type == pa.bool_() or cells.type == CODED:
        return None
    if not _is_text(cells):
        return _floats(cells)

    def parsed(text: pa.ChunkedArray, tidy: bool) -> Array:
        if tidy:
            text = pc.ascii_trim_whitespace(text)
            text = pc.if_else(pc.is_in(text, _constant(gaps)), _NAN, text)
        return _floats(_marks_swapped(text) if decimal == "," else text)

    for tidy in (False, True):
        with suppress(pa.ArrowInvalid):
            if len(cells) > 2000:  # a failure is slow, so let it come early
                parsed(cells[:1000], tidy)
            return parsed(cells, tidy)
    return None


def plain_instants(cells: pa.ChunkedArray) -> Array | None:
    if cells.type == pa.string():
        with suppress(pa.ArrowInvalid):
            cells[:100].cast(pa.timestamp("us"))
            return _floats(cells.cast(pa.timestamp("us")).cast(pa.int64())) / 1e6
    return None


def joined(parts: list[pa.ChunkedArray]) -> pa.ChunkedArray:
    if any(part.type != parts[0].type for part in parts):  # coded in one file, and not in another
        parts = [part.cast(pa.string()) for part in parts]
    return pa.chunked_array([chunk for part in parts for chunk in part.chunks], parts[0].type)


def _is_text(cells: "pa.ChunkedArray | Array") -> bool:
    return isinstance(cells, pa.ChunkedArray) and cells.type in (pa.string(), CODED)


def _marks_swapped(text: pa.ChunkedArray) -> pa.ChunkedArray:
    """Commas for points and points for commas. Arrow's own replacement is slow."""
    chunks = []
    for chunk in text.chunks:
        *rest, data = chunk.buffers()
        swapped = [*rest, pa.py_buffer(bytes(data or b"").translate(bytes.maketrans(b",.", b".,")))]
        chunks.append(pa.Array.from_buffers(pa.string(), len(chunk), swapped, offset=chunk.offset))
    return pa.chunked_array(chunks, pa.string())


def _floats(cells: pa.ChunkedArray) -> Array:
    numbers = cells.cast(pa.float64(), safe=False)
    return to_numpy(pc.coalesce(numbers, _NAN.cast(pa.float64())) if cells.null_count else numbers)


def _counted(cells: pa.ChunkedArray, dtype: str) -> Array:
    """Arrow's times as NumPy's, whose NaT is the lowest integer."""
    never = _constant((str(-(2**63)),))[0].cast(pa.int64())
    return to_numpy(pc.coalesce(cells.cast(pa.int64()), never)).astype(np.int64).view(dtype)
