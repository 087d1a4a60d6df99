"""`nsvn predict`: from a file to CSV, a block at a time, so that memory does not grow."""

import csv
import io
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from nsvn_cli.arrays import Array
from nsvn_cli.errors import NSVNError, unknown
from nsvn_cli.files import inert
from nsvn_cli.metrics import Score, default_metric, evaluate
from nsvn_cli.predictor.predictor import Predictor
from nsvn_cli.tables.labels import to_labels
from nsvn_cli.tables.load import matched, to_table
from nsvn_cli.tables.numbers import NumberReader
from nsvn_cli.tables.raw import Block
from nsvn_cli.tables.readers.formats import open_sheet
from nsvn_cli.tables.table import Labels, ReadOptions


@dataclass
class Tally:
    score: Score  # on the rows that have a target
    rows: int = 0
    new_labels: set[str] = field(default_factory=set)
    surprises: Counter[tuple[str, str]] = field(default_factory=Counter)
    escaped: bool = False
    unscored: str | None = None  # why the target gave no score


def predict_file(
    predictor: Predictor,
    source: Path,
    options: ReadOptions,
    out: BinaryIO,
    proba: bool,
    keep: Sequence[str],
) -> Tally:
    schema, tally = predictor.schema, Tally(Score(default_metric(predictor.classes is None)))
    labels = (
        [] if predictor.classes is None else [str(label) for label in predictor.classes.tolist()]
    )
    if proba and not labels:
        raise NSVNError("--proba needs a classifier, and this model is for regression")
    header = [*keep, "prediction", *(f"proba_{label}" for label in labels if proba)]
    if len(set(header)) < len(header):
        raise NSVNError(f"--keep would give two columns one name: {', '.join(header)}")
    options = replace(options, missing=options.missing + predictor.missing)
    if options.header is None and not schema.named and not predictor.encoder.numbers:
        options = replace(options, header=False)  # among words alone, nothing marks a header

    def safe(texts: list[str]) -> list[str]:
        escaped = list(map(inert, texts))
        tally.escaped |= escaped != texts
        return escaped

    def cells(column: Labels) -> list[str]:
        return np.array(safe(column.values), object)[column.codes].tolist()

    with open_sheet(source, options, schema.columns, bounded=False) as sheet:
        reader = NumberReader(options, sheet.semicolons)
        for block in matched(sheet, schema, keep):
            for name in set(keep) - block.keys():
                raise unknown("column to keep", name, list(block))
            table = to_table(block, schema, reader, tally.rows)
            scores = predictor.scores(table)
            columns: list[Any] = [cells(to_labels(block[name])) for name in keep]
            predicted = predictor.network.decision(scores)
            columns.append(cells(Labels(predicted, labels)) if labels else predicted.tolist())
            if proba:
                columns += predictor.network.decision.proba(scores).T.round(9).tolist()
            if not tally.rows:
                _write(out, [safe(header)])
            _write(out, zip(*columns))
            if schema.target in block:
                _score(tally, block, str(schema.target), predicted, labels, reader)
            tally.rows += len(table)
            tally.surprises += predictor.encoder.surprises(table)
    if not tally.rows:
        _write(out, [safe(header)])
    return tally


def _write(out: BinaryIO, rows: Iterable[Iterable[Any]]) -> None:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(rows)
    out.write(text.getvalue().encode())


def _score(
    tally: Tally,
    block: Block,
    target: str,
    predicted: Array,
    labels: list[str],
    reader: NumberReader,
) -> None:
    if labels:
        truth = to_labels(block[target])
        y, known = truth.coded_as(labels), truth.coded_as([""]) < 0
        if len(tally.new_labels) < 100:
            tally.new_labels |= set(truth.values) - {"", *labels}
    else:
        try:
            y = reader.read(block, {target: "number"}, tally.rows).numbers[:, 0]
        except NSVNError as error:  # the predictions do not depend on it
            tally.unscored = tally.unscored or str(error)
            return
        known = ~np.isnan(y)
    if known.any():
        tally.score += evaluate(tally.score.metric, y[known], predicted[known])
