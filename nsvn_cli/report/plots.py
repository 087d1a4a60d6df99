"""The plots by name, and those that have a panel for each dataset."""

from collections.abc import Callable

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from nsvn_cli.report.across import critical_difference, curves
from nsvn_cli.report.cells import dataset_title, setting
from nsvn_cli.report.figures import COLOURS, log_x, rendered
from nsvn_cli.report.panels import label, panels, styles, unit, with_legend
from nsvn_cli.report.summary import Row, Spread, Summary, numeric
from nsvn_cli.runner.results import Record


def draw(summary: Summary, form: str) -> bytes:
    """One of `PLOTS` as "svg", "pdf" or "png"."""
    return rendered(lambda: PLOTS[summary.view.plot](summary), form)


def supports(summary: Summary) -> Figure:
    """Test score against support vectors: each method's choice, and the sweep that led there."""
    groups = [g for g in summary.groups if any(row.n_support is not None for row in g)]
    figure, every = panels(summary, len(groups), "no finished method has support vectors")
    style = styles(summary)
    for axes, group in zip(every, groups):
        for row in group:
            colour, marker = style[row.method["title"]]
            if not (test := row.spread("test")):
                continue
            if row.n_support is None:
                axes.axhline(unit(row) * test.mean, color=colour, linestyle="--", linewidth=1)
                continue
            if row.method["sweep"]:
                along = _along(row, list(row.method["sweep"])[-1])
                counts = [Spread.of([point["n_support"] for point in points]) for points in along]
                x = [max(count.mean, 1) if count else np.nan for count in counts]
                _band(axes, x, along, "test", row, colour)
            axes.errorbar(
                max(row.n_support, 1), unit(row) * test.mean, unit(row) * (test.sd or 0),
                color=colour, marker=marker, markersize=7, capsize=3, zorder=3,
            )  # fmt: skip
            paper = {} if row.dataset["stand_in"] else row.paper or {}
            if {"n_support", f"test_{row.metric_name}"} <= paper.keys():
                at = max(paper["n_support"], 1), unit(row) * paper[f"test_{row.metric_name}"]
                axes.plot(*at, "*", color=colour, markersize=12, markerfacecolor="white", zorder=4)
        log_x(axes)
        costly = {"objects", "matrix"} & row.dataset["settings"].keys()
        axes.set(
            title=dataset_title(row),
            xlabel="similarities in a prediction" if costly else "support vectors",
            ylabel=f"test {label(row)}",
        )
    counted = {row.method["title"] for row in summary.rows if row.n_support is not None}
    legend = {
        name: Line2D([], [], color=colour, marker=marker)
        if name in counted
        else Line2D([], [], color=colour, linestyle="--")
        for name, (colour, marker) in style.items()
    }
    if any(row.paper and not row.dataset["stand_in"] for row in summary.rows):
        legend["the paper"] = Line2D(
            [], [], color="k", marker="*", markersize=12, markerfacecolor="white", linestyle=""
        )
    return with_legend(figure, legend)


def sweeps(summary: Summary) -> Figure:
    """Training and validation score along each swept setting, the others at their usual choice."""
    swept = [(row, name) for row in summary.rows if row.done for name in row.method["sweep"]]
    figure, every = panels(summary, len(swept), "no finished method has a sweep")
    for axes, (row, name) in zip(every, swept):
        values = row.method["sweep"][name]
        x = values if numeric(values) else list(range(len(values)))
        for part, colour, marker in (("train", COLOURS[6], "s"), ("valid", COLOURS[4], "o")):
            _band(axes, x, _along(row, name), part, row, colour, marker)
        if not numeric(values):
            axes.set_xticks(x, [setting(value)[:24] for value in values], rotation=20, ha="right")
        elif values and 0 < 10 * min(values) <= max(values):
            log_x(axes)
        axes.set(
            title=f"{dataset_title(row)}: {row.method['title']}", xlabel=name, ylabel=label(row)
        )
    legend = {
        "training": Line2D([], [], color=COLOURS[6], marker="s"),
        "validation": Line2D([], [], color=COLOURS[4], marker="o"),
    }
    return with_legend(figure, legend)


def differences(summary: Summary) -> Figure:
    """Each method minus the first: every split as a dot, and the mean with its interval."""
    groups = [g for g in summary.groups if any(row.difference for row in g)]
    figure, every = panels(summary, len(groups), "no two methods have finished the same split")
    style = styles(summary)
    for axes, group in zip(every, groups):
        rows = [(row, row.difference) for row in group if row.difference]
        for line, (row, difference) in enumerate(rows):
            colour, marker = style[row.method["title"]]
            each = [unit(row) * (ours["test"] - theirs["test"]) for ours, theirs in row.pairs[:200]]
            axes.plot(each, line + np.linspace(0.12, 0.3, len(each)), ".", color=colour, alpha=0.4)
            mean, half = unit(row) * np.array([difference.mean, difference.half_width or 0])
            axes.errorbar(mean, line, xerr=half, color=colour, marker=marker, capsize=3)
        axes.axvline(0, color="0.4", linewidth=0.8)
        axes.set_yticks(range(len(rows)), [row.method["title"] for row, _ in rows])
        text = f"test {label(group[0])} minus {group[0].method['title']}'s"
        axes.set(title=dataset_title(group[0]), xlabel=text, ylim=(len(rows) - 0.3, -0.7))
    return figure


PLOTS: dict[str, Callable[[Summary], Figure]] = {
    "supports": supports,
    "sweeps": sweeps,
    "differences": differences,
    "curves": curves,
    "ranks": critical_difference,
}


def _along(row: Row, name: str) -> list[list[Record]]:
    """For each value of one setting, the points of every split."""
    others = {key: value for key, value in row.chosen.items() if key != name}
    points = [
        point
        for record in row.done.values()
        for point in record["points"]
        if all(point["params"].get(key) == value for key, value in others.items())
    ]
    by_value: dict[str, list[Record]] = {}
    for point in points:
        by_value.setdefault(repr(point["params"].get(name)), []).append(point)
    return [by_value.get(repr(value), []) for value in row.method["sweep"][name]]


def _band(
    axes: Axes,
    x: list,
    along: list[list[Record]],
    part: str,
    row: Row,
    colour: str,
    marker: str = ".",
) -> None:
    spreads = [Spread.of([point.get(part) for point in points]) for points in along]
    table = np.array([(at, s.mean, s.sd or 0) for at, s in zip(x, spreads) if s]).reshape(-1, 3)
    at, mean, sd = table[table[:, 0].argsort()].T * [[1], [unit(row)], [unit(row)]]
    axes.plot(at, mean, color=colour, marker=marker, markersize=3.5, linewidth=1)
    axes.fill_between(
        at, np.maximum(mean - sd, 0), mean + sd, color=colour, alpha=0.13, linewidth=0
    )
