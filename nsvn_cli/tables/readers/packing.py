"""The bytes of a file or of standard input, out of whatever they are packed in."""

import bz2
import gzip
import io
import lzma
import sys
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path, PurePath, PurePosixPath
from typing import Any

from nsvn_cli.errors import NSVNError, listing
from nsvn_cli.tables.limits import within

DAMAGE = (EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile, gzip.BadGzipFile)
SUFFIXES = (".gz", ".bz2", ".xz", ".zip")
_OPENERS: dict[bytes, Any] = {b"\x1f\x8b": gzip.open, b"\xfd7zXZ": lzma.open}
_OPENERS |= {b"BZh%d1AY" % level: bz2.open for level in range(1, 10)}


@contextmanager
def opened(source: Path | bytes) -> Iterator[io.BufferedReader]:
    """A workbook, which is a zip too, stays as it is."""
    with ExitStack() as stack:
        stream: Any = io.BytesIO(source) if isinstance(source, bytes) else sys.stdin.buffer
        if isinstance(source, Path) and str(source) != "-":
            stream = stack.enter_context(source.open("rb"))
        if not isinstance(stream, io.BufferedReader):
            stream = io.BufferedReader(stream)
            stack.callback(stream.detach)  # else it would close standard input
        for magic, opener in _OPENERS.items():
            if stream.peek(8).startswith(magic):
                stream = io.BufferedReader(opener(stream))
        if stream.peek(4).startswith(b"PK\x03\x04"):
            stream = _unzipped(seekable(stream))
        yield stream


def seekable(stream: Any) -> Any:
    if stream.seekable():
        return stream
    whole = io.BytesIO()
    while block := stream.read(2**24):
        within("decompressed bytes", whole.tell() + len(block))
        whole.write(block)
    whole.seek(0)
    return io.BufferedReader(whole)


def unpacked_name(path: PurePath) -> str:
    return path.stem if path.suffix.lower() in SUFFIXES else path.name


def is_hidden(name: PurePath) -> bool:
    return any(part.startswith((".", "__MACOSX")) and part != ".." for part in name.parts)


def _unzipped(stream: Any) -> io.BufferedReader:
    archive = zipfile.ZipFile(stream)
    if {"[Content_Types].xml", "mimetype"} & set(archive.namelist()):
        within("decompressed bytes", sum(member.file_size for member in archive.infolist()))
        stream.seek(0)
        return stream
    files = [n for n in archive.namelist() if n[-1:] != "/" and not is_hidden(PurePosixPath(n))]
    if len(files) != 1:
        raise NSVNError(f"this zip holds {len(files)} files, so unpack the table: {listing(files)}")
    try:
        return io.BufferedReader(archive.open(files[0]))  # type: ignore[arg-type,type-var]
    except RuntimeError as error:
        raise NSVNError(
            f"this zip is locked, or packed in a way that is not read ({error})"
        ) from error
