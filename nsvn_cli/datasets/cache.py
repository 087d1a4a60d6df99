"""The verified copies of catalogue datasets on this machine."""

import json
import zipfile
from typing import Any

import numpy as np

from nsvn_cli.datasets.catalogue import Entry, Unavailable
from nsvn_cli.errors import NSVNError
from nsvn_cli.files import replacing
from nsvn_cli.tables.columns import Category, Column, Number
from nsvn_cli.tables.table import Dataset, Schema, Table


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
    table, schema = dataset.table, dataset.schema
    coded = np.array([isinstance(column, Category) for column in table.columns])
    about = {
        "names": [column.name for column in table.columns if not isinstance(column, Category)],
        "categories": {c.name: c.values for c in table.columns if isinstance(c, Category)},
        "classes": dataset.classes,
        "schema": {"columns": schema.names, "target": dataset.target.name, "named": schema.named},
    }
    numbers, codes = table.values[:, ~coded], table.values[:, coded].T.astype(np.int32)
    with replacing(item.cached) as stream:
        np.savez(stream, about=json.dumps(about), numbers=numbers, codes=codes, y=dataset.y)


def _restore(item: Entry) -> Dataset:
    try:
        with item.cached.open("rb") as stream, np.load(stream) as file:
            about = json.loads(str(file["about"]))
            values, y = np.column_stack([file["numbers"], *file["codes"]]), file["y"]
        columns: list[Column] = [Number(name) for name in about["names"]]
        columns += [Category(name, values=tuple(own)) for name, own in about["categories"].items()]
        target = Category(about["schema"]["target"], values=tuple(about["classes"]))
        schema = Schema(about["schema"]["columns"], about["schema"]["named"], target)
        return Dataset(Table(columns, values), y, schema, np.array(target.values))
    except (ValueError, KeyError, EOFError, zipfile.BadZipFile) as error:
        raise NSVNError(f"{item.cached} is damaged: replace it with {item.how_to_get}") from error


def _from_sklearn(function: str, target: str = "classes", **options: Any) -> Dataset:
    from sklearn import datasets

    X, y = getattr(datasets, function)(**options)
    if target == "median":
        y = np.where(y > np.median(y), "high", "low")
    return Dataset.of(X, y) if target == "values" else Dataset.labelled(X, y)
