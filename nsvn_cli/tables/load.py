"""From raw data to a `Dataset`, and from further files to rows that match it."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from nsvn_cli.arrays import Array
from nsvn_cli.errors import NSVNError, listing
from nsvn_cli.tables.cells import Block, height
from nsvn_cli.tables.columns import Category, Column
from nsvn_cli.tables.inference import Inference
from nsvn_cli.tables.limits import within
from nsvn_cli.tables.matching import matched
from nsvn_cli.tables.raw import RawTable, ReadOptions
from nsvn_cli.tables.readers.formats import open_table
from nsvn_cli.tables.roles import weights_in
from nsvn_cli.tables.table import Dataset, Schema, Table, column_name
from nsvn_cli.tables.target import infer_target, read_target
from nsvn_cli.tables.totals import TOTALS_NOTE, without_totals

Source = Path | bytes


def read_dataset(
    source: Source,
    options: ReadOptions,
    more: Sequence[Source] = (),
    only: Collection[str] | None = None,
) -> Dataset:
    """Read a file, with the rows of any `more` below it, and infer what `options` leave open.

    With `only`, any input that is not named there or in `options.columns` is ignored.
    """
    raw, whole = read_whole(source, options, more)

    def described(block: Block) -> tuple[Table, Array | None, Dataset]:
        dataset = _described(raw, block, options, only)
        return dataset.table, None if dataset.classes else dataset.y, dataset

    (*_, dataset), totals = without_totals(whole, described)
    dataset = replace(dataset, notes=(*dataset.notes, TOTALS_NOTE)) if totals else dataset
    return _labelled(dataset)


def read_whole(
    source: Source, options: ReadOptions, more: Sequence[Source] = ()
) -> tuple[RawTable, Block]:
    """All the raw cells."""
    expected = [str(name) for name in (options.target, *options.columns) if name is not None]
    blocks: list[Block] = []
    names: dict[str, object] = {}
    rows = 0
    for own in (source, *more):
        with open_table(own, options, expected) as raw:
            for block in raw.blocks:
                blocks.append(block)
                rows, names = rows + height(block), names | block
                within("columns", len(names))
                within("cells", rows * len(names))
    if not rows:
        raise NSVNError("the file has no rows of data")
    if more and any(block.keys() != names.keys() for block in blocks):
        raise NSVNError("its files have different columns")
    return raw, raw.join(blocks)


def read_like(
    source: Source,
    options: ReadOptions,
    like: Dataset,
    columns: Sequence[Column] | None = None,
    weight: str | None = None,
) -> Dataset:
    """Read a second file of the same dataset, such as its test rows: all columns, or these."""
    columns, target = like.table.columns if columns is None else columns, like.target
    values: list[Array] = []
    truth: list[Array] = []
    weights: list[Any] = []
    with open_table(source, options, like.schema.names) as raw:
        for block, table, own in matched(raw, like.schema, columns, options):
            if own is None:
                raise NSVNError(f"the target column {target.name!r} is missing")
            own = replace(own, values=target.values) if isinstance(target, Category) else own  # type: ignore[call-arg]
            target, y = read_target(own, block[target.name], sum(map(len, truth)))
            weights.append(weights_in(block, weight or raw.weight, sum(map(len, truth))))
            values.append(table.values)
            truth.append(y)
            within("cells", sum(part.size for part in values))
    if not values:
        raise NSVNError("the file has no rows of data")
    schema = replace(like.schema, target=target)
    test = Dataset(Table(columns, np.vstack(values)), np.concatenate(truth), schema)
    test = _labelled(
        test
        if any(own is None for own in weights)
        else replace(test, weights=np.concatenate(weights))
    )
    if like.classes and test.classes and (new := test.classes[len(like.classes) :]):
        if test.y.min() >= len(like.classes):
            raise NSVNError(f"none of its labels occurs in training: {listing(new)}")
        test = replace(test, notes=(*test.notes, f"labels unseen in training: {listing(new)}"))
    return test


def _described(
    raw: RawTable, block: Block, options: ReadOptions, only: Collection[str] | None
) -> Dataset:
    names = raw.names
    if raw.numbered:  # a sparse file shows its columns only as it is read
        names = sorted(block, key=lambda name: int(name) if name.isdigit() else -1)
    elif raw.absent is not None:
        names = [name for name in block if name != raw.names[-1]] + raw.names[-1:]
    asked = [str(key) for key in (options.target, *options.columns)]
    target = raw.label or raw.names[-1]
    names = names + [name for name in raw.index if name in asked]
    if len(names) < 2 and only is None:
        raise NSVNError("only one column was found. If there are more, set 'delimiter'")
    if raw.label and options.target not in (None, raw.label, 1, "1"):
        raise NSVNError("a LIBSVM file's target is its label: leave 'target' out")
    if options.target is not None and not raw.label:
        target = column_name(options.target, names)

    kinds = {column_name(key, names): str(kind) for key, kind in options.columns.items()}
    if only is not None:
        wanted = {target, *(column_name(key, names) for key in only)}
        kinds = {name: "ignore" for name in names if name not in wanted} | kinds
    file = Inference(raw, {name: block[name] for name in names}, options, kinds)
    table = file.inputs([name for name in names if name != target])
    column, y, labels = infer_target(file, target)
    notes = (*raw.notes, *file.notes)
    schema, weights = Schema(names, raw.named, column), weights_in(block, raw.weight)
    return Dataset(table, y, schema, labels, file.left_out, notes, weights)


def _labelled(dataset: Dataset) -> Dataset:
    """Without the rows that have no target."""
    absent = np.isnan(dataset.y)
    if absent.all():
        raise NSVNError(f"the target {dataset.target.name!r} is empty")
    if absent.any():
        note = f"rows left out because they have no target: {absent.sum():,}"
        dataset = replace(dataset[~absent], notes=(*dataset.notes, note))
    return replace(dataset, y=dataset.y.astype(int)) if dataset.classes else dataset
