"""What computes a job: nsvn's own source, and the versions of the installed libraries."""

import hashlib
import re
import sys
from collections.abc import Iterable, Mapping
from functools import cache
from importlib import metadata
from pathlib import Path

import nsvn_cli
from nsvn_cli.errors import NSVNError

Versions = dict[str, str]

_ALWAYS = {"numpy": "numpy", "scipy": "scipy", "scikit-learn": "sklearn"}  # with their modules
_NOT_COMPUTING = ("cli", "report", "data", "experiments")


def versions(modules: Iterable[str] = ()) -> Versions:
    """With the libraries that provide these top-level modules, and those that they require."""
    others = set(modules) - {"nsvn_cli", *_ALWAYS.values(), *sys.stdlib_module_names}
    waiting = [name for module in others for name in providers().get(module, ())]
    found = {name: str(version(name)) for name in ("nsvn", "nsvn source", "python", *_ALWAYS)}
    while waiting:
        name = re.sub(r"[-_.]+", "-", waiting.pop()).lower()
        if name not in found and (own := version(name)):
            found[name] = own
            needs = (text for text in metadata.requires(name) or () if "extra ==" not in text)
            waiting += [re.split(r"[^\w.-]", text)[0] for text in needs]
    return found


def version(name: str) -> str | None:
    """None if it is not installed."""
    if name == "nsvn source":
        return _source()
    if name == "python":
        return "{}.{}".format(*sys.version_info)
    # A process that has run since before an upgrade still has the old code.
    if loaded := nsvn_cli if name == "nsvn" else sys.modules.get(_ALWAYS.get(name, "")):
        return loaded.__version__
    try:
        return metadata.version(name)
    except metadata.PackageNotFoundError:
        return None


def require_same(expected: Mapping[str, str], found: Mapping[str, str | None], who: str) -> None:
    for name, own in expected.items():
        if found[name] != own:
            has = f"{name} {found[name]}" if found[name] else f"no {name}"
            raise NSVNError(f"{who} has {has}, where this run has {own}")


@cache
def providers() -> Mapping[str, list[str]]:
    """The installed distributions, by top-level module."""
    return metadata.packages_distributions()


@cache
def _source() -> str:
    root, digest = Path(nsvn_cli.__file__).parent, hashlib.sha256()
    for name in sorted(path.relative_to(root).as_posix() for path in root.rglob("*.py")):
        if name.partition("/")[0] not in _NOT_COMPUTING:
            digest.update(name.encode() + (root / name).read_bytes().replace(b"\r\n", b"\n"))
    return digest.hexdigest()[:12]
