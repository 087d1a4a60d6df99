"""What `nsvn evaluate` says."""

from typing import Any

import numpy as np

from nsvn_cli.errors import listing
from nsvn_cli.predictor.card import Scores
from nsvn_cli.report.model.scores import Grid, Sections, headline, number, score_grid, title_of


def evaluated(found: dict[str, Any]) -> Sections:
    own = Scores("nsvn", found["rows"], found["scores"], found["intervals"])
    metric, weighted = (
        next(iter(own.scores)),
        f", weighted by {found['weight']}" if found["weight"] else "",
    )
    lines: list[str | Grid] = [headline(own) + weighted]
    if before := found["at_training"]:
        lines.append(f"{number(metric, before[metric])} when it was trained")
    if without := found["rows_without_target"]:
        lines.append(f"rows left out because they have no target: {without:,}")
    sections: Sections = {
        title_of(metric): lines,
        "Scores": [score_grid([own, *(Scores(**other) for other in found["baselines"])])],
    }
    if labels := found.get("labels"):
        sections["Confusion"] = [_confusion(labels, np.array(found["confusion"]))]
    if rows := found.get("thresholds"):
        header = [f"for {found['positive']}", "precision", "recall", "flagged", ""]
        cells = [
            [
                f"{row['threshold']:.3g}",
                *(f"{row[k]:.1%}" for k in header[1:4]),
                "in use" * (row["threshold"] == found["threshold"]),
            ]
            for row in rows
        ]
        sections["Threshold"] = [Grid([header, *cells])]
    drift = (
        "unknown: a file of format 1 records nothing of its training data"
        if found["drift"] is None
        else "no column has drifted"
    )
    if found["drift"]:
        drift = "by the population stability index: " + listing(
            (f"{k} ({v:.2f})" for k, v in found["drift"].items()), 20
        )
    return sections | {"Drift": [drift], "Notes": found["notes"]}


def _confusion(labels: list[str], table: Any) -> str | Grid:
    names = [*labels, "a new label"][: len(table)]
    if len(labels) > 12:
        wrong = table * (1 - np.eye(*table.shape))
        worst = zip(
            *np.unravel_index(np.argsort(-wrong, axis=None, kind="stable")[:8], table.shape)
        )
        return "commonest: " + (
            ", ".join(
                f"{names[i]} as {labels[j]} ({wrong[i, j]:,.0f})" for i, j in worst if wrong[i, j]
            )
            or "none"
        )
    right = np.append(table.diagonal(), 0)

    def share(part: float, whole: float) -> str:
        return f"{part / whole:.1%}" if whole else ""

    rows = [
        [name, *(f"{own:,.0f}" for own in row), share(hit, row.sum())]
        for name, row, hit in zip(names, table, right)
    ]
    return Grid(
        [
            ["true \\ predicted", *labels, "recall"],
            *rows,
            ["precision", *map(share, right, table.sum(axis=0)), ""],
        ]
    )
