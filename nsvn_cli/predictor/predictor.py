"""A fitted network with everything that is needed to read its inputs."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from nsvn_cli.arrays import Array, blocks
from nsvn_cli.models.network import Network
from nsvn_cli.tables.encoder import Encoder
from nsvn_cli.tables.table import Schema, Table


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
        return self.network.decision.classes

    @property
    def schema(self) -> Schema:
        kinds: dict[str, Any] = dict.fromkeys(self.encoder.numbers, "number")
        kinds |= dict.fromkeys(self.encoder.categories, "category")
        return Schema(self.columns, kinds, self.target, self.named)

    def predict(self, data: Any) -> Array:
        """A label or a value for each row."""
        return self.network.decision.labels(self.scores(self._table(data)))

    def predict_proba(self, data: Any) -> Array:
        """(rows, classes), in the order of `classes`."""
        return self.network.decision.proba(self.scores(self._table(data)))

    def scores(self, table: Table) -> Array:
        parts = blocks(max(len(table), 1), self.encoder.width, cells=2**20)
        return np.concatenate([self.network.scores(self.encoder(table[rows])) for rows in parts])

    def _table(self, data: Any) -> Table:
        inputs = [name for name in self.columns if name != self.target]
        numeric = isinstance(data, np.ndarray) and data.dtype.kind in "fiub"
        if numeric and data.shape[1:] == (len(inputs),) and not self.encoder.categories:
            return Table(inputs, data.astype(float))
        from nsvn_cli.tables.frames import read_frame

        return read_frame(data, self.schema, self.missing)
