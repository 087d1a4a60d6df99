"""A dataset as an experiment poses it: given a task, and split for each repeat."""

import hashlib
import json
from dataclasses import dataclass, fields, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from nsvn_cli import splits
from nsvn_cli.arrays import Array
from nsvn_cli.errors import NSVNError, listing, unknown
from nsvn_cli.metrics import METRICS, metrics_of
from nsvn_cli.runner.spec.objects import Objects
from nsvn_cli.runner.spec.sources import load
from nsvn_cli.tables.columns import Category
from nsvn_cli.tables.encoder import Encoder
from nsvn_cli.tables.table import Dataset, column_name
from nsvn_cli.targets import Task
from nsvn_cli.ties import Ties

if TYPE_CHECKING:  # the workers need no pydantic
    from nsvn_cli.runner.spec.schema import DatasetSpec, Experiment


def digest(*parts: Any) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:16]


@dataclass(frozen=True, eq=False)
class Problem:
    dataset: Dataset  # rows from a test file come last
    objects: Objects | None
    task: Task
    metric: str
    counts: list[int]  # of training, validation and test rows; with folds, of a typical one
    folds: int  # 1 without cross-validation. Split s is fold s % folds of its round
    own_test: bool
    shuffle: bool
    groups: Array | None  # of the rows that are split
    forced: frozenset[str]
    seed: str  # datasets of one source share it, and so their splits
    # These leave the test rows as they are, so a dataset can sweep them.
    standardize: bool | str = True
    label_noise: float = 0
    train_rows: int | None = None

    def varied(self, spec: "DatasetSpec") -> "Problem":
        if spec.label_noise and self.task != "classification":
            raise NSVNError(f"label_noise needs classification, and this is {self.task}")
        if (spec.train_rows or 0) > self.counts[0]:
            raise NSVNError(
                f"train_rows is {spec.train_rows:,}, but the split has {self.counts[0]:,}"
            )
        return replace(
            self, standardize=spec.standardize, label_noise=spec.label_noise,
            train_rows=spec.train_rows,
        )  # fmt: skip

    @cached_property
    def fingerprint(self) -> str:
        own = self.dataset.fingerprint()
        return digest(own, self.objects.fingerprint) if self.objects else own

    @cached_property
    def key(self) -> str:
        groups = None if self.groups is None else hashlib.sha256(self.groups.tobytes()).hexdigest()
        plain = {f.name: getattr(self, f.name) for f in fields(self) if f.name != "objects"}
        rows = hashlib.sha256(self.dataset.data_rows.astype("<i8").tobytes()).hexdigest()
        data = [self.fingerprint, self.dataset.vocabulary(), rows]
        return digest(plain | {"dataset": data, "groups": groups, "forced": sorted(self.forced)})

    @property
    def pool(self) -> int:
        """The rows that are split."""
        return len(self.dataset) - self.own_test * self.counts[2]

    def seed_for(self, repeat: int, use: str) -> int:
        return int(digest(self.seed, repeat, use), 16) % 2**31

    def split(self, repeat: int) -> list[Array]:
        """The numbers of the training, validation and test rows."""
        every = np.arange(self.pool)
        if self.folds == 1:
            parts = self._parts(every, self.counts[: 3 - self.own_test], repeat, "split")
            train, valid, test = [*parts, np.arange(self.pool, len(self.dataset))][:3]
        else:
            sizes = splits.sizes([1 / self.folds] * self.folds, self.pool)
            test = self._parts(every, sizes, repeat // self.folds, "folds")[repeat % self.folds]
            rest, share = (
                np.setdiff1d(every, test),
                np.divide(self.counts[:2], self.pool - self.counts[2]),
            )
            train, valid = self._parts(rest, splits.sizes(list(share), len(rest)), repeat, "split")
        if self.train_rows and self.train_rows < len(train):
            # One order for every size, so that a larger sample holds the smaller. In file order,
            # it is the latest rows that are kept.
            kept = train[-self.train_rows :]
            train = (
                self._parts(train, [self.train_rows], repeat, "size", False)[0]
                if self.shuffle
                else kept
            )
        return [train, valid, test]

    def training_labels(self, rows: Array, repeat: int, use: str = "noise") -> Array:
        y = self.dataset.y[rows]
        if not self.label_noise or not len(rows):
            return y
        rng = np.random.default_rng(self.seed_for(repeat, use))
        classes, codes = np.unique(y, return_inverse=True)
        return classes[splits.with_label_noise(codes, len(classes), self.label_noise, rng)]

    def encoder(self, rows: Array) -> Encoder:
        if self.objects:
            return Encoder(self.dataset.table.columns)
        return Encoder.learn(self.dataset.table[rows], self.standardize, self.pool, self.forced)

    def _parts(
        self, rows: Array, counts: list[int], repeat: int, use: str, whole_groups: bool = True
    ) -> list[Array]:
        rng = np.random.default_rng(self.seed_for(repeat, use)) if self.shuffle else None
        strata = self.dataset.y[rows] if self.dataset.classes else None
        ties = Ties(self.groups if whole_groups else None)[rows]
        return [rows[own] for own in splits.split(len(rows), counts, rng, strata, ties)]


def pose(name: str, spec: "DatasetSpec", folder: Path, experiment: "Experiment") -> Problem:
    """Load the data, and check the spec against it. `varied` applies the rest of the spec."""
    dataset, test_rows, objects = load(name, spec, folder)
    if dataset.weights is not None:
        notes = (*dataset.notes, "the weights of its rows are not used")
        dataset = replace(dataset, weights=None, notes=notes)
    dataset.require_learnable_target()
    task: Task = "regression" if dataset.classes is None else "classification"
    if spec.normal is not None or spec.task == "novelty":
        task, dataset = "novelty", _as_novelty(dataset, spec.normal)
    if spec.task not in (None, task):
        raise NSVNError(f"its target is for {task}, not {spec.task}")
    if spec.group is not None and not spec.shuffle:
        raise NSVNError("a split is by 'group' or in file order, not both")
    metric = spec.metric or experiment.metric or metrics_of(task)[0]
    if metric not in METRICS:
        raise unknown("metric", metric, METRICS)
    if metric not in metrics_of(task):
        raise NSVNError(f"the metric {metric} is not for {task}: use {listing(metrics_of(task))}")

    counts = _counts(spec, len(dataset) - test_rows, test_rows)
    forced = frozenset(column_name(key, dataset.schema.names) for key in spec.columns)
    pool = dataset[: len(dataset) - test_rows]
    table, ties = pool.table, pool.ties
    if experiment.copies == "together" and spec.shuffle:
        used = (
            table.columns
            if objects
            else Encoder.learn(table, False, len(table), forced, True).columns
        )
        ties = ties.with_copies(table.described_by(used))
    return Problem(
        dataset, objects, task, metric, counts, spec.folds or 1, bool(test_rows), spec.shuffle,
        ties.groups, forced, digest(experiment.seed, spec.source or spec.path or name),
    )  # fmt: skip


def _counts(spec: "DatasetSpec", rows: int, test_rows: int) -> list[int]:
    if spec.folds:
        if test_rows or not spec.shuffle:
            raise NSVNError(
                "'folds' tests every row in turn: it takes no 'test' or 'shuffle: false'"
            )
        test_rows = rows // spec.folds
        rows -= test_rows
    apart = bool(spec.folds or test_rows)
    split = spec.split or ([0.75, 0.25] if apart else [0.6, 0.2, 0.2])
    if len(split) != 3 - apart:
        raise NSVNError(
            "a split has training, validation and, without a 'test' file or 'folds', test rows"
        )
    counts = [*splits.sizes(split, rows), test_rows][:3]
    if counts[0] < 2 or not counts[2]:
        raise NSVNError(
            f"the split leaves {counts[0]} rows for training and {counts[2]} for testing"
        )
    return counts


def _as_novelty(dataset: Dataset, normal: str | None) -> Dataset:
    if normal is None or dataset.classes is None:
        raise NSVNError("novelty detection needs classes, with the usual one named by 'normal'")
    if not (code := dataset.target.value(normal)) >= 0:
        raise unknown("class", normal, dataset.classes)
    target = Category(dataset.target.name, values=(normal, "novel"))
    y = (dataset.y != code).astype(int)
    return replace(dataset, y=y, schema=replace(dataset.schema, target=target))
