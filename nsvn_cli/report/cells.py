"""A grid of plain text, and the way that its cells are worded. Each format draws it its own way."""

import json
import math
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

from nsvn_cli.report.summary import Row, Spread


class Aside(str):
    """A cell that is ours rather than a name, and is set in italics."""


@dataclass(frozen=True)
class Grid:
    caption: str
    headers: list[str]
    rows: list[list[str]]
    right: frozenset[int] = frozenset()  # the columns that are aligned right

    def without_empty_columns(self, right: Collection[str] = ()) -> "Grid":
        kept = [j for j in range(len(self.headers)) if any(row[j] for row in self.rows)]
        headers = [self.headers[j] for j in kept]
        aligned = frozenset(j for j, header in enumerate(headers) if header in right)
        return Grid(self.caption, headers, [[row[j] for j in kept] for row in self.rows], aligned)


def setting(value: Any) -> str:
    if isinstance(value, float):
        return f"{value:g}"
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def dataset_title(row: Row) -> str:
    marked = row.dataset["stand_in"] and not row.dataset["skipped"]
    return row.dataset["title"] + " (stand-in)" * bool(marked)


def score(row: Row, value: float) -> str:
    """To as many decimals as the dataset's scores need, the same for every method."""
    scale = (row.first or row).spread("test") or row.spread("test")
    size = abs(scale.mean) if scale else 0
    if row.metric.percent:
        return f"{100 * value:.{2 if scale and size < 0.02 else 1}f}"
    return f"{value:.{max(0, 2 - math.floor(math.log10(size))) if size > 1e-12 else 3}f}"


def signed(row: Row, value: float) -> str:
    size = score(row, abs(value))
    return ("−" if value < 0 and float(size) else "+") + size


def spread(row: Row, own: Spread | None) -> str:
    if own is None:
        return ""
    return score(row, own.mean) + ("" if own.sd is None else f" ± {score(row, own.sd)}")


def p_value(p: float) -> str:
    return "p < 0.001" if p < 0.001 else f"p = {p:.2g}"


def measure(rows: list[Row]) -> str:
    """What the scores are, as in "error in %, as mean ± deviation over 30 splits"."""
    units: dict[str, dict[str, None]] = {}
    for row in rows:
        if row.done:
            unit = row.metric.title + " in %" * row.metric.percent
            units.setdefault(unit, {})[row.dataset["title"]] = None
    what = next(iter(units), "error in %")
    if len(units) > 1:
        what = " or ".join(f"{unit} ({', '.join(names)})" for unit, names in units.items())
    plans = sorted({(row.dataset["repeats"], row.dataset.get("folds") or 0) for row in rows})
    if plans == [(1, 0)]:
        return f"{what}, on one split"
    counts = [str(splits) for splits, folds in plans if not folds]
    how = [" or ".join(counts) + " splits"] * bool(counts) + [
        f"{splits // folds} × " * (splits > folds) + f"{folds} folds"
        for splits, folds in plans
        if folds
    ]
    return f"{what}, as mean ± deviation over {' or '.join(how)}"
