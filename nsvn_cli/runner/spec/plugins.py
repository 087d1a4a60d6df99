"""A user's own modules. Their source is read once and travels with the jobs, so that a key, the
parent and every worker all see the same code, with no shared folder."""

import sys
from collections.abc import Sequence
from importlib import import_module
from importlib.abc import MetaPathFinder, SourceLoader
from importlib.machinery import ModuleSpec, PathFinder
from importlib.util import find_spec, spec_from_loader
from pathlib import Path
from typing import Any

from nsvn_cli.errors import NSVNError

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


def gather(dotted: str, folder: Path) -> Sources:
    """The source of the name's module and of those it imports, unless it is an installed one."""
    from modulefinder import ModuleFinder

    module = dotted.rpartition(".")[0]
    if not all(part.isidentifier() for part in dotted.split(".")):
        raise NSVNError(f"{dotted!r} is not a dotted name, such as module.Class")
    top = module.partition(".")[0]
    roots, beside = [str(folder)], PathFinder.find_spec(top, [str(folder)])
    if not (beside and beside.origin):  # on PYTHONPATH, or installed as editable?
        if top in sys.stdlib_module_names or top in ("nsvn_cli", "__main__"):
            return {}
        origin = Path(getattr(find_spec(top), "origin", None) or "")
        if not origin.is_file() or {"site-packages", "dist-packages"} & set(origin.parts):
            return {}
        roots = [str(origin.parents[origin.name == "__init__.py"])]
    finder = ModuleFinder(roots, excludes=["nsvn_cli"])
    try:
        finder.import_hook(module)
    except (ImportError, SyntaxError, ValueError, AttributeError) as error:
        raise NSVNError(f"cannot import {module}: {type(error).__name__}: {error}") from error
    files = {name: found.__file__ or "" for name, found in finder.modules.items()}  # type: ignore[attr-defined]
    return {
        name: (file, Path(file).read_bytes())
        for name, file in files.items()
        if file.endswith(".py")
    }


def find(dotted: str) -> Any:
    """The object of this name. It is not called."""
    module, _, name = dotted.rpartition(".")
    try:
        return getattr(import_module(module), name)
    except (Exception, SystemExit) as error:  # a user's module can raise anything
        raise NSVNError(f"cannot import {dotted}: {type(error).__name__}: {error}") from error


def version(dotted: str) -> str:
    """Of the package that an imported name is from."""
    return str(getattr(sys.modules.get(dotted.partition(".")[0]), "__version__", ""))
