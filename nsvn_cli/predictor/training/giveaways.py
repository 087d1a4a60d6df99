"""Columns that alone tell the target, and so were probably filled in after it was known."""

import numpy as np

from nsvn_cli.tables.encoder import Encoder
from nsvn_cli.tables.table import Dataset
from nsvn_cli.ties import Ties

_LEFT = {False: 0.05, True: 0.01}  # of the constant's error or squared error, by regression


def giveaways(dataset: Dataset, encoder: Encoder, copies: Ties) -> list[str]:
    """Those in whose order each row's target is nearly that of the next (Chatterjee, 2021)."""
    rows = np.unique(copies.units, True)[1] if copies else np.arange(len(dataset))
    rows = np.random.default_rng(0).permutation(rows)[
        : np.clip(2**22 // len(encoder.columns), 200, 5000)
    ]
    y, regression = dataset.y[rows], dataset.classes is None
    spread = y.var() if regression else 1 - np.bincount(y).max() / len(y)
    if len(rows) < 30 or not spread:
        return []
    steps = np.diff(
        y[dataset.table[rows].described_by(encoder.columns).argsort(axis=0, kind="stable")], axis=0
    )
    # A miss shows in two steps, and one step is needed from each class to the next.
    left = (
        (steps**2).sum(axis=0)
        if regression
        else np.count_nonzero(steps, axis=0) + 1 - len(np.unique(y))
    )
    return [
        c.name
        for c, own in zip(encoder.columns, left / 2 / len(y))
        if own < _LEFT[regression] * spread
    ]
