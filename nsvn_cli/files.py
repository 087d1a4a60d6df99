"""Writing output safely: whole files or none, and CSV cells that stay text."""

import csv
import io
import os
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any, BinaryIO

from nsvn_cli.errors import NSVNError

_PARTIAL = ".nsvn-"
_FORMULA = re.compile(r"(?![+-](\d+\.?\d*|\.\d+)([eE][+-]?\d+)?\Z)[=+\-@\t\r]")


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """Open a file that takes the place of `path` only once it is complete."""
    with _naming(path):
        if path.exists() and not path.is_file():  # a pipe or a device is not ours to replace
            with path.open("wb") as stream:
                yield stream
            return
        require_writable(path)
        target = path.resolve()
        target.parent.mkdir(parents=True, exist_ok=True)
        partial = target.with_name(f"{_PARTIAL}{os.urandom(6).hex()}.part")
        try:
            with partial.open("xb") as stream:
                if target.exists():
                    partial.chmod(target.stat().st_mode)
                yield stream
                stream.flush()
                os.fsync(stream.fileno())
            partial.replace(target)
        finally:
            partial.unlink(missing_ok=True)


def require_writable(path: Path) -> None:
    """A rename would replace even a read-only file, so that is checked here."""
    if path.exists() and not (path.stat().st_mode & 0o222 and os.access(path, os.W_OK)):
        raise NSVNError(f"{path} is read-only: choose another name")
    if path.is_file() or not path.exists():
        folder = next(folder for folder in path.resolve().parents if folder.exists())
        try:
            TemporaryFile(prefix=_PARTIAL, dir=folder).close()
        except OSError as error:
            raise NSVNError(f"{path} cannot be written in {folder}: {error.strerror}") from error


@contextmanager
def _naming(path: Path) -> Iterator[None]:
    """A failed write names no file, or the partial one."""
    try:
        yield
    except OSError as error:
        if error.filename is None or _PARTIAL in str(error.filename):
            error.filename = str(path)
        raise


def csv_text(rows: Iterable[Iterable[Any]]) -> str:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(rows)
    return text.getvalue()


def inert(cell: str) -> str:
    """Put a ' before text that a spreadsheet would run as a formula."""
    return "'" + cell if _FORMULA.match(cell) else cell


INERT_NOTICE = "text that a spreadsheet would run as a formula was given a leading ' in the CSV"
