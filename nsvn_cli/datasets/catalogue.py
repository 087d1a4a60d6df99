"""The datasets known by name, as data/catalogue.yaml lists them."""

import os
from dataclasses import dataclass, field
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import Any

import yaml

from nsvn_cli.errors import NSVNError, unknown


class Unavailable(NSVNError):
    """The dataset has to be fetched first."""


@dataclass(frozen=True)
class Entry:
    """One item of catalogue.yaml, which explains the fields."""

    name: str
    origin: str
    licence: str
    citation: str
    fingerprint: str = ""
    files: dict[str, list[str]] = field(default_factory=dict)
    read: dict[str, Any] = field(default_factory=dict)
    inputs: int | None = None
    classes: list[str] | None = None
    complete: bool = False
    bundled: str | None = None
    images: dict[str, Any] | None = None
    sklearn: dict[str, Any] | None = None

    @property
    def cached(self) -> Path:
        from platformdirs import user_cache_path

        folder = os.environ.get("NSVN_DATA_DIR") or user_cache_path("nsvn")
        return Path(folder) / f"{self.name}-{self.fingerprint[:12]}.npz"

    @property
    def downloadable(self) -> bool:
        return bool(self.files) and all(self.files.values())

    @property
    def state(self) -> str:
        if self.sklearn:
            return "built in"
        return "fetched" if self.cached.exists() else "bundled" if self.bundled else "not fetched"

    @property
    def how_to_get(self) -> str:
        own = f"`nsvn fetch {self.name} --from PATH`"
        return f"`nsvn fetch {self.name}` or {own}" if self.downloadable else own


@cache
def entries() -> dict[str, Entry]:
    text = files("nsvn_cli.data").joinpath("catalogue.yaml").read_text("utf-8")
    items = yaml.load(text, getattr(yaml, "CSafeLoader", yaml.SafeLoader))
    return {name: Entry(name, **item) for name, item in items.items()}


def entry(name: str) -> Entry:
    if name not in entries():
        raise unknown("dataset", name, entries())
    return entries()[name]
