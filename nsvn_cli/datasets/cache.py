"""The verified copies of catalogue datasets on this machine."""

import json
import zipfile
from dataclasses import asdict
from typing import Any

import numpy as np

from nsvn_cli.datasets.catalogue import Entry, Unavailable
from nsvn_cli.errors import NSVNError
from nsvn_cli.files import replacing
from nsvn_cli.tables.table import Dataset, Labels, Schema, Table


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
