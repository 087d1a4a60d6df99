"""A user's own modules. Their source is read once and travels with the jobs, so that a key, the
parent and every worker all see the same code, with no shared folder."""

import ast
import sys
from collections.abc import Iterator, Sequence
from importlib import import_module
from importlib.abc import MetaPathFinder, SourceLoader
from importlib.machinery import ModuleSpec
from importlib.metadata import distribution
from importlib.util import find_spec, spec_from_loader
from pathlib import Path
from typing import Any

from nsvn_cli.errors import NSVNError
from nsvn_cli.runner.spec.versions import providers

_PACKAGE = "__init__.py"
Sources = dict[str, tuple[str, bytes]]  # by module name: its file's path and content


class _Importer(MetaPathFinder, SourceLoader):  # type: ignore[misc]
    def __init__(self) -> None:
        self.sources: Sources = {}

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: Any = None
    ) -> ModuleSpec | None:
        return spec_from_loader(name, self) if name in self.sources else None

    def get_filename(self, name: str | None = None) -> str:
        return self.sources[str(name)][0]

    def get_data(self, path: str) -> bytes:
        return dict(self.sources.values())[path]


_IMPORTER = _Importer()


def provide(sources: Sources) -> None:
    """Make these the versions that `import` finds."""
    known = _IMPORTER.sources
    if any(known.get(name, source) != source for name, source in sources.items()):
        for name in known:
            sys.modules.pop(name, None)
    known |= sources
    if sources and _IMPORTER not in sys.meta_path:
        sys.meta_path.insert(0, _IMPORTER)


def gather(dotted: str, folder: Path) -> tuple[Sources, set[str]]:
    """The name's module and all that it imports: the user's source, and the other top-level
    names."""
    if not all(part.isidentifier() for part in dotted.split(".")):
        raise NSVNError(f"{dotted!r} is not a dotted name, such as module.Class")
    sources: Sources = {}
    others: set[str] = set()
    waiting, seen = [dotted.rpartition(".")[0]], set()
    while waiting:
        if (name := waiting.pop()) in seen:
            continue
        seen.add(name)
        parent, _, last = name.rpartition(".")
        if parent and parent not in seen:  # it goes first
            seen.remove(name)
            waiting += [name, parent]
            continue
        if parent:
            package = Path(sources[parent][0]) if parent in sources else Path()
            file = _file(package.parent, last) if package.name == _PACKAGE else None
        elif not (file := _own_file(name, folder)):
            others.add(name)
        if file:
            sources[name] = str(file), file.read_bytes() if file.exists() else b""
            waiting += _imported(name, *sources[name])
    return sources, others


def _file(folder: Path, name: str) -> Path | None:
    """A folder with no __init__.py is given an empty one."""
    for file in (folder / name / _PACKAGE, folder / f"{name}.py"):
        if file.is_file():
            return file
    return folder / name / _PACKAGE if (folder / name).is_dir() else None


def _own_file(name: str, folder: Path) -> Path | None:
    """Of a top-level module beside the experiment, on PYTHONPATH or installed as editable."""
    if (beside := _file(folder, name)) and beside.exists():
        return beside
    if name in sys.stdlib_module_names or name in ("nsvn_cli", "__main__"):
        return None
    if not (spec := find_spec(name)):
        return beside
    place = Path(next(iter(spec.submodule_search_locations or ()), spec.origin or ""))
    if name in ("numpy", "scipy", "sklearn") or any(
        (own := distribution(provider)).read_text("RECORD") and own.locate_file("") == place.parent
        for provider in providers().get(name, ())
    ):
        return None
    return _file(place.parent, name)


def _imported(name: str, path: str, source: bytes) -> Iterator[str]:
    """Every name that could be a module."""
    try:
        tree = ast.parse(source, path)
    except (SyntaxError, ValueError, RecursionError) as error:
        raise NSVNError(f"cannot import {name}: {type(error).__name__}: {error}") from error
    package = name.split(".")[: None if path.endswith(_PACKAGE) else -1]
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (own.name for own in node.names)
        elif isinstance(node, ast.ImportFrom) and node.level <= len(package):
            base = package[: len(package) + 1 - node.level] if node.level else []
            base += [node.module] if node.module else []
            yield from (".".join([*base, own.name]) for own in node.names)


def find(dotted: str) -> Any:
    """The object of this name. It is not called."""
    module, _, name = dotted.rpartition(".")
    try:
        return getattr(import_module(module), name)
    except (Exception, SystemExit) as error:  # a user's module can raise anything
        raise NSVNError(f"cannot import {dotted}: {type(error).__name__}: {error}") from error


def homes(found: Any) -> set[str]:
    """The top-level modules of an object and its bases, however they were imported."""
    kinds = getattr(found, "__mro__", [found])
    return {str(getattr(kind, "__module__", "")).partition(".")[0] for kind in kinds}
