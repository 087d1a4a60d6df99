"""From a file to blocks of UTF-8 that end at line ends."""

import codecs
import io
from collections.abc import Iterator
from itertools import islice

from nsvn_cli.errors import NSVNError
from nsvn_cli.tables.limits import within

BLOCK = 2**22
_ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252"]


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
        block = rest + (decoder.decode(block).removeprefix("\ufeff").encode() if decoder else block)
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


def _encoding(block: bytes) -> str:
    import chardet

    found = chardet.detect(block, max_bytes=len(block), include_encodings=_ENCODINGS)["encoding"]
    if found is None:
        raise NSVNError("this is not text in UTF-8, UTF-16 or Windows-1252: set 'encoding'")
    return found


def _decoder(encoding: str) -> codecs.IncrementalDecoder:
    try:
        b" ".decode(encoding, "ignore")
        return codecs.getincrementaldecoder(encoding)()
    except LookupError:
        raise NSVNError(f"unknown encoding {encoding!r}") from None
