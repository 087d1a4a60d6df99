"""From a file to predictions as CSV, a block at a time, so that memory does not grow."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from nsvn_cli.arrays import Array
from nsvn_cli.errors import NSVNError, at, listing, unknown
from nsvn_cli.files import csv_text, inert
from nsvn_cli.metrics import Score, default_metric, evaluate
from nsvn_cli.predictor.predictor import Predictor
from nsvn_cli.tables.cells import Block, Cells, as_text, distinct
from nsvn_cli.tables.columns import Column, Quantity
from nsvn_cli.tables.encoder import surprise_lines
from nsvn_cli.tables.matching import matched
from nsvn_cli.tables.raw import ReadOptions
from nsvn_cli.tables.readers.formats import open_table
from nsvn_cli.tables.table import Table
from nsvn_cli.tables.target import read_target
from nsvn_cli.tables.totals import ends_in_totals

REASONS = 3


class Reading:
    """A file as a model reads it, and a count of what was met on the way."""

    def __init__(self, predictor: Predictor) -> None:
        assert predictor.schema.target
        self.predictor, self.target, self.rows = predictor, predictor.schema.target, 0
        self.labels = list(getattr(self.target, "values", ()))
        self.new_labels: set[str] = set()
        self.surprises: Counter[tuple[str, str]] = Counter()

    def blocks(
        self, source: Path, options: ReadOptions
    ) -> Iterator[tuple[Block, Table, Column | None]]:
        schema, encoder = self.predictor.schema, self.predictor.encoder
        if options.header is None and not schema.named and not encoder.of_kind(Quantity):
            options = replace(options, header=False)  # among words alone, nothing marks a header
        place = at("standard input" if str(source) == "-" else source)
        with place, open_table(source, options, schema.names, bounded=False) as raw:
            for block, table, target in matched(raw, schema, encoder.columns, options):
                yield block, table, target
                self.rows += len(table)
                self.surprises.update(encoder.surprises(table))

    def truth(self, target: Column, block: Block, table: Table) -> Array:
        target, y = read_target(target, block[target.name], self.rows)
        if len(self.new_labels) < 100:
            self.new_labels.update(getattr(target, "values", ())[len(self.labels) :])
        if not self.labels and ends_in_totals(block, table, y):  # its sum is no target
            return np.append(y[:-1], np.nan)
        return y

    def notes(self) -> list[str]:
        new = f"Labels not seen in training, counted as errors: {listing(sorted(self.new_labels))}"
        return surprise_lines(self.surprises) + [new] * bool(self.new_labels)


class Predictions(Reading):
    def __init__(self, predictor: Predictor, proba: bool, why: bool, keep: Sequence[str]) -> None:
        super().__init__(predictor)
        self.proba, self.keep = proba, keep
        self.reasons = why * min(REASONS, len(predictor.encoder.columns))
        if proba and not self.labels:
            raise NSVNError("--proba needs a classifier, and this model is for regression")
        self.header = [*keep, "prediction", *(f"proba_{label}" for label in self.labels if proba)]
        self.header += [f"{own}_{k + 1}" for k in range(self.reasons) for own in ("why", "effect")]
        if len(set(self.header)) < len(self.header):
            raise NSVNError(f"--keep would give two columns one name: {', '.join(self.header)}")
        self.escaped = False
        self.score = Score(default_metric(not self.labels))  # on the rows that have a target
        self.unscored: str | None = None  # why the target gave no score

    def csv(self, source: Path, options: ReadOptions) -> Iterator[bytes]:
        decision = self.predictor.network.decision
        for block, table, target in self.blocks(source, options):
            for name in set(self.keep) - block.keys():
                raise unknown("column to keep", name, list(block))
            predicted = decision(scores := self.predictor.scores(table))
            columns = [self._kept(block[name]) for name in self.keep]
            columns.append(
                self._text(predicted, self.labels) if self.labels else predicted.tolist()
            )
            if self.proba:
                columns += decision.proba(scores).T.round(9).tolist()
            if self.reasons:
                columns += self._why(table, scores)
            yield self._start() + csv_text(zip(*columns)).encode()
            if target:
                self._score(target, block, table, predicted)
        yield self._start()

    def _why(self, table: Table, scores: Array) -> Iterator[list]:
        moved = self.predictor.contributions(table, scores)
        unit = 1 if self.labels else np.abs(self.predictor.network.alpha).max(initial=1e-300)
        digits, rows = 4 - int(np.log10(unit) // 1), np.arange(len(moved))
        for _ in range(self.reasons):
            most = np.abs(moved).argmax(axis=1)
            effect, moved[rows, most] = moved[rows, most].round(min(digits, 300)) + 0.0, 0
            yield self._text(np.where(effect, most, -1), [*table.names, ""])
            yield effect.tolist()

    def _start(self) -> bytes:
        if self.rows:
            return b""
        return csv_text([self._text(np.arange(len(self.header)), self.header)]).encode()

    def _kept(self, cells: Cells) -> list[str]:
        codes, found = distinct(cells)
        return self._text(codes, list(map(as_text, found)))

    def _text(self, codes: Array, texts: list[str]) -> list[str]:
        escaped = list(map(inert, texts))
        self.escaped |= escaped != texts
        return np.array(escaped, object)[codes].tolist()

    def _score(self, target: Column, block: Block, table: Table, predicted: Array) -> None:
        try:
            y = self.truth(target, block, table)
        except NSVNError as error:  # the predictions do not depend on it
            self.unscored = self.unscored or str(error)
            return
        if (known := ~np.isnan(y)).any():
            self.score += evaluate(self.score.metric, y[known], predicted[known])
