"""From a file to blocks of text that end at line ends."""

import bz2
import codecs
import gzip
import io
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from nsvn_cli.datasets.limits import LIMITS, within
from nsvn_cli.errors import NSVNError

BLOCK = 2**21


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
        stream = io.BufferedReader(stream)
        stack.callback(stream.detach)  # else it would close standard input
        if stream.peek(2).startswith(b"\x1f\x8b"):
            stream = io.BufferedReader(gzip.GzipFile(fileobj=stream))
        elif stream.peek(10)[4:10] == b"1AY&SY":
            stream = io.BufferedReader(bz2.BZ2File(stream))
        yield stream


def decoded(stream: io.BufferedReader, encoding: str | None, bounded: bool) -> Iterator[str]:
    """Whole lines, ending in \\n whatever the file's own line end. `bounded` limits the total."""
    decoder, lines, rest, total = None, io.IncrementalNewlineDecoder(None, True), "", 0
    while block := stream.read(BLOCK):
        total += len(block)
        if bounded:
            within("decompressed bytes", total)
        # Plain ASCII says nothing about the encoding, so the first block that is not decides.
        if decoder is None and (encoding or not block.isascii() or b"\0" in block):
            if block[-1] > 127:
                block += stream.readline(LIMITS["bytes in a line"])
            decoder = _decoder(encoding or _encoding(block))
        text = rest + lines.decode(decoder.decode(block) if decoder else block.decode("ascii"))
        end = text.rfind("\n") + 1
        text, rest = text[:end], text[end:]
        within("bytes in a line", len(rest))
        if text:
            yield text.removeprefix("\ufeff")
    if rest := rest + lines.decode(decoder.decode(b"", True) if decoder else "", True):
        yield rest.removeprefix("\ufeff").removesuffix("\n") + "\n"


def _encoding(sample: bytes) -> str:
    from charset_normalizer import from_bytes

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
