"""The files inside a folder or an archive, read in memory: nothing is ever extracted."""

import tarfile
import zipfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path, PurePosixPath

from nsvn_cli.errors import NSVNError
from nsvn_cli.tables.limits import within
from nsvn_cli.tables.readers.packing import DAMAGE, is_hidden


def is_container(path: Path) -> bool:
    if path.is_dir() or tarfile.is_tarfile(path):
        return True
    return zipfile.is_zipfile(path) and path.suffix.lower() not in (".xlsx", ".xlsm", ".ods")


def members(
    path: Path, wanted: Callable[[PurePosixPath], bool]
) -> Iterator[tuple[PurePosixPath, bytes]]:
    """The wanted files, hidden ones aside, by their names inside `path`."""
    total = 0
    try:
        for text, size, read in _entries(path):
            name = PurePosixPath(text)
            if not is_hidden(name) and wanted(name):
                total += size * (not path.is_dir())
                within("decompressed bytes", total)
                yield name, read()
    except (tarfile.TarError, *DAMAGE, RuntimeError) as error:
        raise NSVNError(f"the archive is damaged, cut short or locked ({error})") from error


def _entries(path: Path) -> Iterator[tuple[str, int, Callable[[], bytes]]]:
    if path.is_dir():
        for file in sorted(path.rglob("*")):
            if file.is_file():
                yield file.relative_to(path).as_posix(), file.stat().st_size, file.read_bytes
    elif tarfile.is_tarfile(path):
        with tarfile.open(path) as tar:
            for entry in tar:
                if entry.isfile() and (stream := tar.extractfile(entry)):
                    yield entry.name, entry.size, stream.read
    else:
        with zipfile.ZipFile(path) as archive:
            for info in archive.infolist():
                if not info.is_dir():
                    yield info.filename, info.file_size, partial(archive.read, info)
