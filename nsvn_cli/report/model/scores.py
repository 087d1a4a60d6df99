"""Scores as titled lines and tables, which a terminal and a page can both show."""

from dataclasses import dataclass

from nsvn_cli.metrics import METRICS
from nsvn_cli.predictor.card import Scores


@dataclass(frozen=True)
class Grid:
    rows: list[list[str]]  # the first is the header


Sections = dict[str, list[str | Grid]]


def number(metric: str, value: float) -> str:
    if METRICS[metric].percent:
        return f"{value:.2%}"
    if metric not in ("rmse", "mae") and abs(value) < 1e3:
        return f"{round(value, 3) + 0:.3f}"
    return f"{value:,.0f}" if 1e3 <= value < 1e8 else f"{value:.4g}"


def title_of(metric: str) -> str:
    return "Error" if metric == "error" else METRICS[metric].title


def headline(own: Scores) -> str:
    metric = next(iter(own.scores))
    low, high = (number(metric, value) for value in own.intervals[metric])
    return (
        f"{number(metric, own.scores[metric])} (95% interval {low} to {high}) on {own.rows:,} rows"
    )


def score_grid(models: list[Scores]) -> Grid:
    def cell(own: Scores, metric: str) -> str:
        if metric not in own.scores:
            return ""
        low, high = own.intervals[metric]
        if METRICS[metric].percent:
            return f"{own.scores[metric]:.1%} ({100 * low:.1f}–{100 * high:.1f})"
        digits = 2 if high - low > 0.02 else 3
        ends = (
            number(metric, end)
            if metric in ("rmse", "mae")
            else f"{round(end, digits) + 0:.{digits}f}"
            for end in (low, high)
        )
        return f"{number(metric, own.scores[metric])} ({(' to ' if low < 0 else '–').join(ends)})"

    metrics, sized = list(models[0].scores), models[0].bytes is not None
    rows = [
        [own.name, *(cell(own, k) for k in metrics), *[f"{own.bytes or 0:,}"] * sized]
        for own in models
    ]
    return Grid([["", *(METRICS[k].title for k in metrics), *["bytes"] * sized], *rows])
