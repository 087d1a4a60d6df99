"""The datasets known by name, and the verified copies of them in the user's cache."""

import json
import os
import zipfile
from dataclasses import asdict, dataclass, field
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import Any

import numpy as np
import yaml

from nsvn_cli.datasets.table import Dataset, Labels, Schema, Table
from nsvn_cli.errors import NSVNError, unknown
from nsvn_cli.files import replacing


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


def load(item: Entry) -> Dataset:
    """From what is on this machine. It never uses the network."""
    if item.sklearn:
        return _from_sklearn(**item.sklearn)
    if item.cached.exists():
        return _restore(item)
    if item.bundled:
        from nsvn_cli.datasets.copies import bundled_copy

        return bundled_copy(item)
    raise Unavailable(f"get the data with {item.how_to_get}")


def store(item: Entry, dataset: Dataset) -> None:
    table = dataset.table
    about = {
        "names": table.names,
        "categories": {name: labels.values for name, labels in table.categories.items()},
        "classes": dataset.classes,
        "schema": asdict(dataset.schema),
    }
    codes = np.array([labels.codes for labels in table.categories.values()])
    with replacing(item.cached) as stream:
        np.savez(stream, about=json.dumps(about), numbers=table.numbers, codes=codes, y=dataset.y)


def _restore(item: Entry) -> Dataset:
    try:
        with item.cached.open("rb") as stream, np.load(stream) as file:
            about, codes = json.loads(str(file["about"])), file["codes"]
            categories = {
                name: Labels(own, values)
                for (name, values), own in zip(about["categories"].items(), codes)
            }
            table = Table(about["names"], file["numbers"], categories)
            return Dataset(table, Labels(file["y"], about["classes"]), Schema(**about["schema"]))
    except (ValueError, KeyError, EOFError, zipfile.BadZipFile) as error:
        raise NSVNError(f"{item.cached} is damaged: replace it with {item.how_to_get}") from error


def _from_sklearn(function: str, target: str = "classes", **options: Any) -> Dataset:
    from sklearn import datasets

    X, y = getattr(datasets, function)(**options)
    if target == "median":
        y = np.where(y > np.median(y), "high", "low")
    return Dataset.of(X, y if target == "values" else Labels.of(y).sorted())
