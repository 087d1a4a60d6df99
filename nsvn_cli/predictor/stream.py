"""`nsvn predict`: from a file to CSV, a block at a time, so that memory does not grow."""

import csv
import io
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from nsvn_cli.arrays import Array
from nsvn_cli.errors import NSVNError, at, unknown
from nsvn_cli.files import inert
from nsvn_cli.metrics import Score, default_metric, evaluate
from nsvn_cli.predictor.predictor import Predictor
from nsvn_cli.tables.cells import Cells, as_text, distinct
from nsvn_cli.tables.columns import Column, Quantity
from nsvn_cli.tables.matching import matched
from nsvn_cli.tables.raw import ReadOptions
from nsvn_cli.tables.readers.formats import open_table
from nsvn_cli.tables.target import read_target


class Predictions:
    """The output, and a tally of what was met on the way."""

    def __init__(self, predictor: Predictor, proba: bool, keep: Sequence[str]) -> None:
        self.predictor, self.proba, self.keep = predictor, proba, keep
        self.labels = list(getattr(predictor.schema.target, "values", ()))
        if proba and not self.labels:
            raise NSVNError("--proba needs a classifier, and this model is for regression")
        self.header = [*keep, "prediction", *(f"proba_{label}" for label in self.labels if proba)]
        if len(set(self.header)) < len(self.header):
            raise NSVNError(f"--keep would give two columns one name: {', '.join(self.header)}")
        self.rows, self.escaped = 0, False
        self.score = Score(default_metric(not self.labels))  # on the rows that have a target
        self.unscored: str | None = None  # why the target gave no score
        self.new_labels: set[str] = set()
        self.surprises: Counter[tuple[str, str]] = Counter()

    def csv(self, source: Path, options: ReadOptions) -> Iterator[bytes]:
        predictor, schema, encoder = self.predictor, self.predictor.schema, self.predictor.encoder
        if options.header is None and not schema.named and not encoder.of_kind(Quantity):
            options = replace(options, header=False)  # among words alone, nothing marks a header
        place = at("standard input" if str(source) == "-" else source)
        with place, open_table(source, options, schema.names, bounded=False) as raw:
            for block, table, target in matched(raw, schema, encoder.columns, options):
                for name in set(self.keep) - block.keys():
                    raise unknown("column to keep", name, list(block))
                scores = predictor.scores(table)
                predicted = predictor.network.decision(scores)
                columns = [self._kept(block[name]) for name in self.keep]
                columns.append(
                    self._text(predicted, self.labels) if self.labels else predicted.tolist()
                )
                if self.proba:
                    columns += predictor.network.decision.proba(scores).T.round(9).tolist()
                yield self._start() + _csv(zip(*columns))
                if target:
                    self._score(target, block[target.name], predicted)
                self.rows += len(table)
                self.surprises.update(encoder.surprises(table))
        yield self._start()

    def _start(self) -> bytes:
        return b"" if self.rows else _csv([self._text(np.arange(len(self.header)), self.header)])

    def _kept(self, cells: Cells) -> list[str]:
        codes, found = distinct(cells)
        return self._text(codes, list(map(as_text, found)))

    def _text(self, codes: Array, texts: list[str]) -> list[str]:
        escaped = list(map(inert, texts))
        self.escaped |= escaped != texts
        return np.array(escaped, object)[codes].tolist()

    def _score(self, target: Column, cells: Cells, predicted: Array) -> None:
        try:
            target, y = read_target(target, cells, self.rows)
        except NSVNError as error:  # the predictions do not depend on it
            self.unscored = self.unscored or str(error)
            return
        if len(self.new_labels) < 100:
            self.new_labels.update(getattr(target, "values", ())[len(self.labels) :])
        if (known := ~np.isnan(y)).any():
            self.score += evaluate(self.score.metric, y[known], predicted[known])


def _csv(rows: Iterable[Iterable[Any]]) -> bytes:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(rows)
    return text.getvalue().encode()
