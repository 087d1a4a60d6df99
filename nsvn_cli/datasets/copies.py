"""Reading a copy of a catalogue dataset, wherever it came from, and verifying it."""

import hashlib
from importlib.resources import files
from pathlib import Path, PurePath

import numpy as np

from nsvn_cli.datasets.archives import is_container, members
from nsvn_cli.datasets.catalogue import Entry
from nsvn_cli.errors import NSVNError
from nsvn_cli.tables.load import read_dataset
from nsvn_cli.tables.raw import ReadOptions
from nsvn_cli.tables.readers.packing import unpacked_name
from nsvn_cli.tables.table import Dataset


def bundled_copy(item: Entry) -> Dataset:
    return _table(item, [files("nsvn_cli.data").joinpath(str(item.bundled)).read_bytes()])


def read_copy(item: Entry, paths: list[Path]) -> Dataset:
    """`paths` has a file, folder or archive for each of the entry's files."""
    if item.images:
        return _images(item, paths[0], **item.images)
    return _table(
        item, [_find(name, path, len(paths) > 1) for name, path in zip(item.files, paths)]
    )


def _find(name: str, path: Path, one_of_several: bool) -> Path | bytes:
    """The file of this name: `path` itself, one inside it, or one beside it."""

    def fits(file: PurePath) -> bool:
        return f".{unpacked_name(file)}".endswith(f".{name}")

    if not is_container(path):
        if fits(path) or not one_of_several:
            return path
        for sibling in filter(fits, sorted(path.parent.iterdir())):
            return sibling
        raise NSVNError(f"no file named {name} is beside it")
    for _, data in members(path, fits):
        return data
    raise NSVNError(f"no file named {name} is in {path.name or path}")


def _table(item: Entry, sources: list[Path | bytes]) -> Dataset:
    options = ReadOptions(task="classification", **item.read)
    dataset = read_dataset(sources[0], options, sources[1:])
    if item.inputs:  # copies differ in their leading id columns
        dataset = dataset.without(dataset.table.names[: -item.inputs])
    if item.complete:
        dataset = dataset[~np.isnan(dataset.table.values).any(axis=1)]
    _verify(item, dataset.fingerprint(), f"{len(dataset):,} rows")
    if item.classes:  # copies spell their names and labels differently, and must share their keys
        return Dataset.of(dataset.table.values, dataset.y, item.classes)
    return dataset


def _images(item: Entry, path: Path, per_class: int, labels: dict[str, list[int]]) -> Dataset:
    from nsvn_cli.datasets.images import histograms, is_image

    if not is_container(path):
        raise NSVNError("this is neither a folder nor an archive of images")
    found = members(path, lambda name: is_image(name) and name.stem.isdecimal())
    numbered = sorted(found, key=lambda file: int(file[0].stem))
    digest = hashlib.sha256(b"".join(data for _, data in numbered)).hexdigest()
    _verify(item, digest, f"{len(numbered):,} images")
    label_of = {group: label for label, groups in labels.items() for group in groups}
    kept = histograms(file for file in numbered if int(file[0].stem) // per_class in label_of)
    target = [label_of[int(name.stem) // per_class] for name in kept]
    return Dataset.labelled(np.array(list(kept.values())), target)


def _verify(item: Entry, fingerprint: str, size: str) -> None:
    if fingerprint != item.fingerprint:
        raise NSVNError(
            f"this is not the {item.name} data: its {size} have the fingerprint "
            f"{fingerprint[:12]}, not {item.fingerprint[:12]}. "
            "To use other data, give an experiment's dataset a 'path'"
        )
