"""Opening a file as a `RawTable`, whatever its format. The content decides, not the name."""

import re
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from itertools import chain
from pathlib import Path

import pyarrow as pa

from nsvn_cli.errors import NSVNError
from nsvn_cli.tables.raw import RawTable, ReadOptions
from nsvn_cli.tables.readers.arff import read_arff
from nsvn_cli.tables.readers.columnar import read_feather, read_parquet
from nsvn_cli.tables.readers.delimited import read_delimited
from nsvn_cli.tables.readers.jsonlines import read_json
from nsvn_cli.tables.readers.libsvm import is_libsvm, read_libsvm
from nsvn_cli.tables.readers.packing import DAMAGE, opened, seekable, unpacked_name
from nsvn_cli.tables.readers.text import as_utf8
from nsvn_cli.tables.readers.workbook import read_workbook

FIRST_BYTES = 2**18  # enough to show the format and the layout


@contextmanager
def open_table(
    source: Path | bytes, options: ReadOptions, expected: Collection[str] = (), bounded: bool = True
) -> Iterator[RawTable]:
    """`expected` names mark a header. A reader that keeps no rows need not be `bounded`."""
    try:
        with opened(source) as stream:
            magic = stream.peek(300)
            if magic.startswith(b"PAR1"):
                yield read_parquet(seekable(stream))
            elif magic.startswith(b"ARROW1"):
                yield read_feather(seekable(stream))
            elif magic.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
                yield read_workbook(seekable(stream), options, expected)
            elif magic[257:263] in (b"ustar\0", b"ustar "):
                raise NSVNError("this is a tar archive: unpack the table in it")
            else:
                name = "" if isinstance(source, bytes) else unpacked_name(source)
                yield _read_text(
                    as_utf8(stream, options.encoding, bounded), name, options, expected
                )
    except UnicodeError as error:
        raise NSVNError(f"the text cannot be decoded ({error}): set 'encoding'") from error
    except (*DAMAGE, pa.ArrowException) as error:
        raise NSVNError(f"the file is damaged or cut short ({str(error)[:200]})") from error


def _read_text(
    texts: Iterator[bytes], name: str, options: ReadOptions, expected: Collection[str]
) -> RawTable:
    first = next(texts, b"")
    while len(first) < FIRST_BYTES and (more := next(texts, b"")):
        first += more
    texts = chain([first], texts)
    if b"\0" in first:
        raise NSVNError("this is not a table: it holds binary data")
    if re.match(rb'\s*(\[\s*)?\{\s*"', first):
        return read_json(texts, in_array=first.lstrip().startswith(b"["))
    if re.match(rb"(?i)(\s*+%.*\n)*+\s*@relation\s", first):
        return read_arff(b"".join(texts).decode())
    if is_libsvm(first):
        return read_libsvm(first, texts)
    return read_delimited(texts, name, options, expected)
