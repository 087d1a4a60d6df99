"""From a file to a `Dataset`, and from further files to rows that match it."""

from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
import pyarrow as pa

from nsvn_cli.arrays import Array
from nsvn_cli.errors import NSVNError, listing
from nsvn_cli.tables.labels import to_labels, to_text
from nsvn_cli.tables.limits import within
from nsvn_cli.tables.numbers import NumberReader
from nsvn_cli.tables.raw import Block, RawTable, height
from nsvn_cli.tables.readers.formats import open_sheet
from nsvn_cli.tables.table import Dataset, Kind, Labels, ReadOptions, Schema, Table, column_name


def read_dataset(source: Path | bytes, options: ReadOptions) -> Dataset:
    """Read a file, and infer what `options` leave open."""
    expected = [str(name) for name in (options.target, *options.columns) if name is not None]
    with open_sheet(source, options, expected) as sheet:
        # A sparse file shows its columns only as it is read.
        block = _whole(sheet.blocks(())) if sheet.sparse else {}
        names = sorted(block, key=lambda name: int(name) if name.isdigit() else -1) or sheet.names
        if len(names) < 2:
            raise NSVNError("only one column was found. If there are more, set 'delimiter'")
        target = _target_name(options.target, names, sheet)
        kinds: dict[str, Kind | None] = dict.fromkeys(names)
        kinds |= dict.fromkeys(sheet.nominal & kinds.keys(), "category")
        kinds |= dict.fromkeys(sheet.numeric, "number")
        kinds |= {column_name(key, names): kind for key, kind in options.columns.items()}
        del kinds[target]
        candidates = {name: kind for name, kind in kinds.items() if kind in (None, "number")}
        block = block or _whole(sheet.blocks(candidates))

        reader = NumberReader(options, sheet.semicolons, trains=True)
        numbers = reader.read(block, candidates)
        found: dict[str, Kind] = {name: kind or "category" for name, kind in kinds.items()}
        schema = Schema(names, found | dict.fromkeys(numbers.names, "number"), target, sheet.named)
        reader.trains = False
        task = options.task or ("classification" if target in sheet.nominal else None)
        values = _target(block, target, task, reader)
        return _labelled(Dataset(_with_categories(numbers, block, schema), values, schema))


def read_like(source: Path | bytes, options: ReadOptions, like: Dataset) -> Dataset:
    """Read a second file of the same dataset, such as its test rows."""
    target = str(like.schema.target)
    with open_sheet(source, options, like.schema.columns) as sheet:
        block = _whole(matched(sheet, like.schema))
        if target not in block:
            raise NSVNError(f"the target column {target!r} is missing")
        reader = NumberReader(options, sheet.semicolons)
        table = to_table(block, like.schema, reader)
        values = _target(block, target, "classification" if like.classes else "regression", reader)
        return _labelled(Dataset(table, values, like.schema))


def matched(sheet: RawTable, schema: Schema, as_typed: Collection[str] = ()) -> Iterator[Block]:
    """The sheet's blocks under the schema's names: by name, or by position without a header."""
    wanted = [name for name, kind in schema.kinds.items() if kind != "ignore"]
    if sheet.sparse:
        if not all(name.isdigit() for name in wanted):
            raise NSVNError("this is a LIBSVM file, but the training data had named columns")
        return (_filled(block, schema, wanted) for block in sheet.blocks(()))
    names = sheet.names
    if not sheet.named or not (schema.named or set(wanted) <= set(names)):
        inputs = [name for name in schema.columns if name != schema.target]
        fitting = [option for option in (schema.columns, inputs) if len(option) == len(names)]
        if not fitting:
            raise NSVNError(
                f"without names to match, its {len(names)} columns must be the training data's "
                f"{len(inputs)}, with or without the target"
            )
        names = fitting[0]
    else:  # a name in another letter case will do, where that is unambiguous
        lacking = {name.casefold(): name for name in schema.columns if name not in names}
        folded = Counter(name.casefold() for name in {*names, *schema.columns})
        names = [lacking.get(n.casefold(), n) if folded[n.casefold()] == 2 else n for n in names]
    if absent := [name for name in wanted if name not in names]:
        raise NSVNError(f"missing columns: {listing(absent)}. The file has: {listing(names)}")
    pairs = list(zip(names, sheet.names))
    numbers = [
        old for new, old in pairs if schema.kinds.get(new) == "number" and new not in as_typed
    ]
    return ({new: block[old] for new, old in pairs} for block in sheet.blocks(numbers))


def to_table(block: Block, schema: Schema, reader: NumberReader, rows_before: int = 0) -> Table:
    numbers = reader.read(block, dict.fromkeys(schema.of_kind("number"), "number"), rows_before)
    return _with_categories(numbers, block, schema)


def _target_name(given: int | str | None, names: list[str], sheet: RawTable) -> str:
    if sheet.label and given not in (None, sheet.label, 1, "1"):
        raise NSVNError("a LIBSVM file's target is its label: leave 'target' out")
    return sheet.label or (names[-1] if given is None else column_name(given, names))


def _filled(block: Block, schema: Schema, wanted: list[str]) -> Block:
    if "0" in block and "0" not in schema.columns:
        raise NSVNError("its indices start from 0, but the training file's start from 1")
    return dict.fromkeys(wanted, np.zeros(height(block))) | block


def _whole(blocks: Iterator[Block]) -> Block:
    kept, rows = [], 0
    names: Block = {}
    for block in blocks:
        kept.append(block)
        rows, names = rows + height(block), names | block
        within("cells", rows * len(names))
    if not rows:
        raise NSVNError("the file has no rows of data")
    return {name: _joined(name, kept) for name in names}


def _joined(name: str, blocks: list[Block]) -> "pa.ChunkedArray | Array":
    parts = [block[name] if name in block else np.zeros(height(block)) for block in blocks]
    arrows = [part for part in parts if isinstance(part, pa.ChunkedArray)]
    if not arrows:
        return np.concatenate(parts)
    if any(part.type != arrows[0].type for part in arrows):  # numbers, but not all of them plain
        arrows = list(map(to_text, arrows))
    return pa.chunked_array([chunk for part in arrows for chunk in part.chunks])


def _with_categories(numbers: Table, block: Block, schema: Schema) -> Table:
    categories = {name: to_labels(block[name]) for name in schema.of_kind("category")}
    return replace(numbers, categories=categories)


def _target(block: Block, name: str, task: str | None, reader: NumberReader) -> Labels | Array:
    """Values for regression, else labels as typed."""
    if task == "regression":
        return reader.read(block, {name: "number"}).numbers[:, 0]
    cells = block[name]
    if task is None and len(to_labels(cells[:5000]).values) > 1000:
        task = "regression"  # spare a million values the trip through Python strings
    labels = None if task == "regression" else to_labels(cells)
    if labels is None or (task is None and len(labels.values) > min(20, max(len(labels) / 2, 2))):
        values = reader.read(block, {name: None}).numbers.ravel()
        if len(values) and not _numbered_classes(values):
            return values
    labels = labels or to_labels(cells)
    try:
        within("classes", len(labels.values))
    except NSVNError as error:
        raise NSVNError(f"the target {name!r} has {error}. Is another column the target?") from None
    return labels


def _numbered_classes(values: Array) -> bool:
    """Whether these count from 0 or 1 with none rare, as a scale's ends would be."""
    levels, counts = np.unique(values[~np.isnan(values)], return_counts=True)
    counting = len(levels) > 0 and levels[0] in (0, 1) and (np.diff(levels) == 1).all()
    return bool(counting and counts.min() >= max(2, counts.mean() / 5))


def _labelled(dataset: Dataset) -> Dataset:
    """Without the rows that have no target."""
    target = dataset.target
    absent = target.coded_as([""]) == 0 if isinstance(target, Labels) else np.isnan(target)
    if absent.all():
        raise NSVNError(f"the target {dataset.schema.target!r} is empty")
    if absent.any():
        note = f"rows left out because they have no target: {absent.sum():,}"
        dataset = replace(dataset[~absent], notes=(note,))
    if isinstance(dataset.target, Labels):
        dataset = replace(dataset, target=dataset.target.sorted())
    return dataset
