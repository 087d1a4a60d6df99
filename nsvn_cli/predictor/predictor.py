"""A fitted network with everything that is needed to read its inputs."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa

from nsvn_cli.datasets.encoder import Encoder
from nsvn_cli.datasets.numbers import NumberReader
from nsvn_cli.datasets.reader import matched, to_table
from nsvn_cli.datasets.sheet import Block, Sheet
from nsvn_cli.datasets.table import ReadOptions, Schema, Table
from nsvn_cli.errors import NSVNError
from nsvn_cli.models.network import Network, blocks
from nsvn_cli.tasks import Array, decide, probabilities


@dataclass(frozen=True, eq=False)
class Predictor:
    """Takes a DataFrame or a dict of columns by name, or a 2-D array by position."""

    network: Network
    encoder: Encoder
    columns: list[str]  # of the training data, in order
    target: str | None
    named: bool
    missing: list[str]  # the user's own marks for a missing number

    @property
    def classes(self) -> Array | None:
        return self.network.classes

    @property
    def schema(self) -> Schema:
        kinds: dict[str, Any] = dict.fromkeys(self.encoder.numbers, "number")
        kinds |= dict.fromkeys(self.encoder.categories, "category")
        return Schema(self.columns, kinds, self.target, self.named)

    def predict(self, data: Any) -> Array:
        """A label or a value for each row."""
        scores = self.scores(self._table(data))
        return scores[:, 0] if self.classes is None else self.classes[decide(scores)]

    def predict_proba(self, data: Any) -> Array:
        """(rows, classes), in the order of `classes`."""
        return self.proba(self.scores(self._table(data)))

    def scores(self, table: Table) -> Array:
        parts = blocks(max(len(table), 1), self.encoder.width, cells=2**20)
        return np.concatenate([self.network.scores(self.encoder(table[rows])) for rows in parts])

    def proba(self, scores: Array) -> Array:
        if self.classes is None:
            raise NSVNError("a regression model has no class probabilities")
        return probabilities(scores * self.network.odds)

    def _table(self, data: Any) -> Table:
        named = isinstance(data, Mapping) or hasattr(data, "columns")
        if named:
            columns = {name: data[name] for name in getattr(data, "columns", data)}
            named = all(isinstance(name, str) for name in columns) or self.named
        elif (array := np.asarray(data)).ndim == 2:
            columns = dict(enumerate(array.T))
        else:
            raise NSVNError("give a DataFrame, a dict of columns, or a 2-D array of rows")
        cells = {str(name): column for name, column in columns.items()}
        (renamed,) = matched(Sheet(list(cells), lambda _: iter([cells]), named), self.schema)
        block: Block = {name: _cells(renamed[name]) for name in self.schema.kinds}
        return to_table(block, self.schema, NumberReader(ReadOptions(missing=self.missing)))


def _cells(column: Any) -> "pa.ChunkedArray | Array":
    values = np.asarray(column) if getattr(column, "dtype", None) == np.float64 else None
    if values is not None:
        return values
    try:
        cells = pa.array(column, from_pandas=True)
    except (pa.ArrowInvalid, pa.ArrowTypeError):  # numbers and text in one column
        cells = pa.array([None if cell is None or cell != cell else str(cell) for cell in column])
    return cells if isinstance(cells, pa.ChunkedArray) else pa.chunked_array([cells])
