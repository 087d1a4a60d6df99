"""What `nsvn train` prints."""

import textwrap
from pathlib import Path
from typing import TYPE_CHECKING

import click

from nsvn_cli.cli.terminal import printable, tell

if TYPE_CHECKING:
    from nsvn_cli.models.fitting.fit import Curve
    from nsvn_cli.predictor.assess import Assessment
    from nsvn_cli.predictor.predictor import Predictor
    from nsvn_cli.tables.table import Dataset


def show(
    dataset: "Dataset",
    notes: tuple[str, ...],
    predictor: "Predictor",
    curve: "Curve",
    result: "Assessment",
    test: Path | None,
    out: Path,
) -> None:
    supports, speed = len(predictor.network.supports), result.seconds_per_row * 1e6
    task = f"classification, {len(dataset.classes)} classes" if dataset.classes else "regression"
    sections = {
        "Data": [f"{len(dataset):,} rows", *notes],
        "Target": [f"{dataset.target.name}: {task}"],
        "Columns": predictor.encoder.describe(dataset.left_out),
        **_scores(result, f"rows of {test}" if test else "rows set aside"),
        "Sizes": _sizes(curve, dataset.classes is None),
        "Model": [
            f"{predictor.n_bytes_:,} bytes, {supports:,} support vectors, {speed:.2g} µs a row",
            f"{out}, a file of {out.stat().st_size / 1000:,.1f} kB",
        ],
    }
    for title, lines in sections.items():
        for number, line in enumerate(lines):
            lead = f"{'' if number else title:9}"
            click.echo(
                textwrap.fill(printable(line), 98, initial_indent=lead, subsequent_indent=" " * 11)
            )


def show_progress(regression: bool, done: str, error: float | None) -> None:
    tell(f"  {done}" + ("" if error is None else f": held-out {_error(error, regression)}"))


def _error(error: float, regression: bool) -> str:
    return f"RMSE {error:.4g}" if regression else f"error {error:.2%}"


def _sizes(curve: "Curve", regression: bool) -> list[str]:
    """The sizes that were tried and did better than every smaller one."""
    best, found = float("inf"), []
    for size, loss, error in sorted(zip(curve["bytes"], curve["loss"], curve["error"])):
        if loss < best:
            best, brier = loss, "" if regression else f", Brier score {loss:.3g}"
            found.append(f"{size:,} bytes: held-out {_error(error, regression)}{brier}")
    return found[-4:]


def _scores(result: "Assessment", where: str) -> dict[str, list[str]]:
    classes = bool(result.recalls)
    shown = "{:.2%}".format if classes else "{:.4g}".format
    low, high = map(shown, result.score.interval)
    rows_of = f"{result.score.rows:,} {where}"
    scores = {
        "Error" if classes else "RMSE": [
            f"{shown(result.score.value)} (95% interval {low} to {high}) on {rows_of}",
            f"{shown(result.linear.value)} for a linear model",
            f"{shown(result.constant.value)} for the {'majority class' if classes else 'mean'}",
        ]
    }
    found = [f"{label}: {share:.1%} of {rows:,}" for label, (share, rows) in result.recalls.items()]
    return scores | {"Recall": found if len(found) <= 10 else ["; ".join(found)]}
