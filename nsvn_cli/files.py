"""Writing output safely: whole files or none, and CSV cells that stay text."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

_FORMULA = re.compile(r"(?![+-](\d+\.?\d*|\.\d+)([eE][+-]?\d+)?\Z)[=+\-@\t\r]")


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """Open a file that takes the place of `path` only once it is complete."""
    if path.exists() and not path.is_file():  # a pipe or a device is not ours to replace
        with path.open("wb") as stream:
            yield stream
        return
    path = path.resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".nsvn-{os.urandom(6).hex()}.part")
    try:
        with partial.open("xb") as stream:
            if path.exists():
                partial.chmod(path.stat().st_mode)
            yield stream
            stream.flush()
            os.fsync(stream.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def inert(cell: str) -> str:
    """Put a ' before text that a spreadsheet would run as a formula."""
    return "'" + cell if _FORMULA.match(cell) else cell


INERT_NOTICE = "text that a spreadsheet would run as a formula was given a leading ' in the CSV"
