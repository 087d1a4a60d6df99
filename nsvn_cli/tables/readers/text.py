"""From a file to blocks of UTF-8 that end at line ends."""

import bz2
import codecs
import gzip
import io
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from itertools import islice
from pathlib import Path
from typing import Any

from nsvn_cli.errors import NSVNError
from nsvn_cli.tables.limits import within

BLOCK = 2**20
_BOM = codecs.BOM_UTF8


@contextmanager
def opened(source: Path | bytes) -> Iterator[io.BufferedReader]:
    """The bytes of a file, or of standard input for "-", unpacked from gzip or bzip2."""
    with ExitStack() as stack:
        stream: Any
        if isinstance(source, bytes):
            stream = io.BytesIO(source)
        else:
            stream = (
                sys.stdin.buffer if str(source) == "-" else stack.enter_context(source.open("rb"))
            )
        if not isinstance(stream, io.BufferedReader):
            stream = io.BufferedReader(stream)
            stack.callback(stream.detach)  # else it would close standard input
        if stream.peek(2).startswith(b"\x1f\x8b"):
            stream = io.BufferedReader(gzip.GzipFile(fileobj=stream))
        elif stream.peek(10)[4:10] == b"1AY&SY":
            stream = io.BufferedReader(bz2.BZ2File(stream))
        yield stream


def as_utf8(stream: io.BufferedReader, encoding: str | None, bounded: bool) -> Iterator[bytes]:
    """Whole lines, ending in \\n whatever the file's own line end. `bounded` limits the total."""
    decoder, rest, total = None, b"", 0
    while block := stream.read(BLOCK):
        block += stream.readline(BLOCK)
        total += len(block)
        if bounded:
            within("decompressed bytes", total)
        # Plain ASCII says nothing about the encoding, so the first block that is not decides.
        if decoder is None and (encoding or not block.isascii() or b"\0" in block):
            decoder = _decoder(encoding or _encoding(block))
        block = rest + (decoder.decode(block).encode().removeprefix(_BOM) if decoder else block)
        # A last CR waits, since it may be half of CRLF.
        end = max(newline := block.rfind(b"\n"), block.rfind(b"\r", newline + 1, -1)) + 1
        lines, rest = block[:end], block[end:]
        within("bytes in a line", len(rest))
        if lines:
            yield lines.replace(b"\r\n", b"\n").replace(b"\r", b"\n") if b"\r" in lines else lines
    if decoder:
        decoder.decode(b"", final=True)
    if rest:
        yield rest.removesuffix(b"\r") + b"\n"


def head(data: bytes, lines: int) -> bytes:
    """So many first lines, with their ends."""
    return b"".join(islice(io.BytesIO(data), lines))


def _encoding(sample: bytes) -> str:
    from charset_normalizer import from_bytes

    if len(sample) > BLOCK:  # it may end inside a character
        sample = (
            sample[: BLOCK // 2 * 2] if b"\0" in sample else sample.rstrip(bytes(range(128, 256)))
        )
    found = from_bytes(sample, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=1).best()
    if found is None:
        raise NSVNError("this is not text in UTF-8, UTF-16 or Windows-1252: set 'encoding'")
    return found.encoding


def _decoder(encoding: str) -> codecs.IncrementalDecoder:
    try:
        b" ".decode(encoding, "ignore")
        return codecs.getincrementaldecoder(encoding)()
    except LookupError:
        raise NSVNError(f"unknown encoding {encoding!r}") from None
