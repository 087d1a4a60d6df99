"""A dataset as an experiment poses it: loaded, given a task, and split for each repeat."""

import hashlib
import json
import os
from dataclasses import dataclass, fields, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from nsvn_cli import splits
from nsvn_cli.arrays import Array
from nsvn_cli.datasets import cache, catalogue
from nsvn_cli.errors import NSVNError, at, listing, unknown
from nsvn_cli.metrics import METRICS, metrics_of
from nsvn_cli.tables.columns import Category
from nsvn_cli.tables.encoder import Encoder
from nsvn_cli.tables.raw import ReadOptions
from nsvn_cli.tables.roles import Roles
from nsvn_cli.tables.table import Dataset, column_name
from nsvn_cli.tables.target import read_target
from nsvn_cli.targets import Task
from nsvn_cli.ties import Ties

if TYPE_CHECKING:  # the workers need no pydantic
    from nsvn_cli.runner.spec.schema import DatasetSpec, Experiment


def digest(*parts: Any) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:16]


@dataclass(frozen=True, eq=False)
class Problem:
    dataset: Dataset  # rows from a test file come last
    task: Task
    metric: str
    counts: list[int]  # of training, validation and test rows
    own_test: bool
    shuffle: bool
    groups: Array | None  # of the rows that are split
    standardize: bool | str
    label_noise: float
    forced: frozenset[str]
    seed: str  # datasets of one source share it, and so their splits

    @cached_property
    def fingerprint(self) -> str:
        return self.dataset.fingerprint()

    @cached_property
    def key(self) -> str:
        groups = None if self.groups is None else hashlib.sha256(self.groups.tobytes()).hexdigest()
        plain = {f.name: getattr(self, f.name) for f in fields(self)}
        data = [self.fingerprint, self.dataset.vocabulary()]
        return digest(plain | {"dataset": data, "groups": groups, "forced": sorted(self.forced)})

    @property
    def pool(self) -> int:
        """The rows that are split."""
        return len(self.dataset) - self.own_test * self.counts[2]

    def seed_for(self, repeat: int, use: str) -> int:
        return int(digest(self.seed, repeat, use), 16) % 2**31

    def split(self, repeat: int) -> list[Array]:
        """The numbers of the training, validation and test rows."""
        rng = np.random.default_rng(self.seed_for(repeat, "split")) if self.shuffle else None
        strata = self.dataset.y[: self.pool] if self.dataset.classes else None
        parts = splits.split(
            self.pool, self.counts[: 3 - self.own_test], rng, strata, Ties(self.groups)
        )
        return [*parts, np.arange(self.pool, len(self.dataset))][:3]

    def training_labels(self, rows: Array, repeat: int) -> Array:
        y = self.dataset.y[rows]
        if not self.label_noise:
            return y
        rng = np.random.default_rng(self.seed_for(repeat, "noise"))
        classes, codes = np.unique(y, return_inverse=True)
        return classes[splits.with_label_noise(codes, len(classes), self.label_noise, rng)]

    def encoder(self, rows: Array) -> Encoder:
        return Encoder.learn(self.dataset.table[rows], self.standardize, self.pool, self.forced)


def pose(name: str, spec: "DatasetSpec", folder: Path, experiment: "Experiment") -> Problem:
    """Load the data, and check the spec against it."""
    dataset, test_rows = _load(name, spec, folder)
    if dataset.weights is not None:
        notes = (*dataset.notes, "the weights of its rows are not used")
        dataset = replace(dataset, weights=None, notes=notes)
    dataset = _roles(spec).assigned(dataset)
    dataset.require_learnable_target()
    task: Task = "regression" if dataset.classes is None else "classification"
    if spec.normal is not None or spec.task == "novelty":
        task, dataset = "novelty", _as_novelty(dataset, spec.normal)
    if spec.task not in (None, task):
        raise NSVNError(f"its target is for {task}, not {spec.task}")
    if spec.label_noise and task != "classification":
        raise NSVNError(f"label_noise needs classification, and this is {task}")
    if spec.group is not None and not spec.shuffle:
        raise NSVNError("a split is by 'group' or in file order, not both")
    metric = spec.metric or experiment.metric or metrics_of(task)[0]
    if metric not in METRICS:
        raise unknown("metric", metric, METRICS)
    if metric not in metrics_of(task):
        raise NSVNError(f"the metric {metric} is not for {task}: use {listing(metrics_of(task))}")

    split = spec.split or ([0.75, 0.25] if test_rows else [0.6, 0.2, 0.2])
    if len(split) != (2 if test_rows else 3):
        raise NSVNError(
            "a split has training, validation and, unless there is a 'test' file, test rows"
        )
    counts = [*splits.sizes(split, len(dataset) - test_rows), test_rows][:3]
    if counts[0] < 2 or not counts[2]:
        raise NSVNError(
            f"the split leaves {counts[0]} rows for training and {counts[2]} for testing"
        )
    forced = frozenset(column_name(key, dataset.schema.names) for key in spec.columns)
    pool = dataset[: len(dataset) - test_rows]
    table, ties = pool.table, pool.ties
    if experiment.copies == "together" and spec.shuffle:
        ties = ties.with_copies(
            table.described_by(Encoder.learn(table, False, len(table), forced, True).columns)
        )
    return Problem(
        dataset, task, metric, counts, bool(test_rows), spec.shuffle, ties.groups, spec.standardize,
        spec.label_noise, forced, digest(experiment.seed, spec.source or spec.path or name),
    )  # fmt: skip


def _load(name: str, spec: "DatasetSpec", folder: Path) -> tuple[Dataset, int]:
    options = ReadOptions(**{f.name: getattr(spec, f.name) for f in fields(ReadOptions)})
    if spec.path is None:
        if spec.test or replace(options, task=None) != ReadOptions():
            raise NSVNError("'test' and the reader's options are for a dataset with a 'path'")
        return cache.load(catalogue.entry(spec.source or name)), 0
    if spec.source:
        raise NSVNError("give a 'source' in the catalogue or a 'path', not both")
    from nsvn_cli.tables.load import read_dataset, read_like

    path, test_path = (folder / os.path.expanduser(own or "") for own in (spec.path, spec.test))
    if path.is_dir():
        return _load_images(path, spec.test and test_path)
    if spec.normal is not None:
        options = replace(options, task="classification")
    options = _roles(spec).reading(options)
    with at(spec.path):
        dataset = read_dataset(path, options)
    if spec.test is None:
        return dataset, 0
    with at(spec.test):
        test = read_like(test_path, options, dataset)
    return dataset.joined(test), len(test)


def _load_images(folder: Path, test_folder: Any) -> tuple[Dataset, int]:
    from nsvn_cli.datasets.images import read_image_folder

    dataset = read_image_folder(folder)
    if not test_folder:
        return dataset, 0
    test = read_image_folder(test_folder)
    target, y = read_target(dataset.target, np.array(test.classes, object)[test.y])
    test = replace(test, y=y.astype(int), schema=replace(test.schema, target=target))
    return dataset.joined(test), len(test)


def _roles(spec: "DatasetSpec") -> Roles:
    return Roles(group=None if spec.group is None else str(spec.group))


def _as_novelty(dataset: Dataset, normal: str | None) -> Dataset:
    if normal is None or dataset.classes is None:
        raise NSVNError("novelty detection needs classes, with the usual one named by 'normal'")
    if not (code := dataset.target.value(normal)) >= 0:
        raise unknown("class", normal, dataset.classes)
    target = Category(dataset.target.name, values=(normal, "novel"))
    y = (dataset.y != code).astype(int)
    return replace(dataset, y=y, schema=replace(dataset.schema, target=target))
