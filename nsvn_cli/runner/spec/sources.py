"""Loading a dataset as an experiment names it: from the catalogue, a file or a folder of images."""

import os
from dataclasses import fields, replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from nsvn_cli.datasets import cache, catalogue
from nsvn_cli.errors import NSVNError, at
from nsvn_cli.runner.spec.objects import Objects, read_matrix, read_objects
from nsvn_cli.tables.raw import ReadOptions
from nsvn_cli.tables.roles import Roles
from nsvn_cli.tables.table import Dataset, column_name
from nsvn_cli.tables.target import read_target

if TYPE_CHECKING:  # the workers need no pydantic
    from nsvn_cli.runner.spec.schema import DatasetSpec


def files_of(spec: "DatasetSpec", folder: Path) -> dict[str, Path]:
    named = {key: getattr(spec, key) for key in ("path", "test", "matrix")}
    return {key: folder / os.path.expanduser(name) for key, name in named.items() if name}


def load(name: str, spec: "DatasetSpec", folder: Path) -> tuple[Dataset, int, Objects | None]:
    """The dataset, how many of its last rows are from a test file, and what any numbers mean."""
    options = ReadOptions(**{f.name: getattr(spec, f.name) for f in fields(ReadOptions)})
    files, roles = files_of(spec, folder), Roles(None if spec.group is None else str(spec.group))
    if "path" not in files:
        if files or spec.objects or replace(options, task=None) != ReadOptions():
            raise NSVNError("'test', 'matrix', 'objects' and the reader's options need a 'path'")
        return roles.assigned(cache.load(catalogue.entry(spec.source or name))), 0, None
    if spec.source:
        raise NSVNError("give a 'source' in the catalogue or a 'path', not both")
    if spec.matrix and (spec.objects or spec.test):
        raise NSVNError("a 'matrix' covers every row of 'path': it takes no 'objects' or 'test'")
    if files["path"].is_dir():
        if spec.matrix or spec.objects:
            raise NSVNError("'matrix' and 'objects' need a table as the 'path'")
        dataset, test_rows = _images(files["path"], files.get("test"))
        return roles.assigned(dataset), test_rows, None
    from nsvn_cli.tables.load import read_dataset, read_like

    options = roles.reading(
        replace(options, task="classification") if spec.normal is not None else options
    )
    tabular = not (spec.matrix or spec.objects)
    with at(spec.path):
        dataset = read_dataset(files["path"], options, only=None if tabular else ())
    parts = {"path": dataset}
    if spec.test:
        with at(spec.test):
            parts["test"] = read_like(files["test"], options, dataset)
        dataset = dataset.joined(parts["test"])
    dataset, test_rows = roles.assigned(dataset), len(parts.get("test", ()))
    if tabular:
        return dataset, test_rows, None
    objects = _objects(spec, files, options, parts)
    return objects.numbered(dataset), test_rows, objects


def _objects(
    spec: "DatasetSpec", files: dict[str, Path], options: ReadOptions, parts: dict[str, Dataset]
) -> Objects:
    from nsvn_cli.tables.cells import height
    from nsvn_cli.tables.load import read_whole

    if spec.matrix:
        rows, count = parts["path"].data_rows, height(read_whole(files["path"], options)[1])
        with at(spec.matrix):
            return Objects(matrix=read_matrix(files["matrix"], count)[np.ix_(rows, rows)])
    items = []
    for key, part in parts.items():
        with at(getattr(spec, key)):
            if column_name(str(spec.objects), part.schema.names) == part.target.name:
                raise NSVNError(f"{part.target.name!r} is the target too: name another 'target'")
            items += read_objects(files[key], options, str(spec.objects), part.data_rows)
    return Objects(items)


def _images(folder: Path, test_folder: Path | None) -> tuple[Dataset, int]:
    from nsvn_cli.datasets.images import read_image_folder

    dataset = read_image_folder(folder)
    if not test_folder:
        return dataset, 0
    test = read_image_folder(test_folder)
    target, y = read_target(dataset.target, np.array(test.classes, object)[test.y])
    test = replace(test, y=y.astype(int), schema=replace(test.schema, target=target))
    return dataset.joined(test), len(test)
